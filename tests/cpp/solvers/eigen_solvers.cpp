#include <random>
#include <sparsa/eigen.hpp>

#include "cpp/common.hpp"

TEST_SUITE_BEGIN("eigen solvers");

namespace {

using RealSparse = Eigen::SparseMatrix<double>;
using ComplexSparse = Eigen::SparseMatrix<std::complex<float>, Eigen::RowMajor, std::int64_t>;

template <class Matrix>
using DenseLike = Eigen::Matrix<typename Matrix::Scalar, Eigen::Dynamic, Eigen::Dynamic>;

// Each element is stored with the given chance.
template <class Block>
Block random_elements(Index rows, Index cols, double chance, std::mt19937& random) {
  std::uniform_real_distribution<typename Block::RealScalar> uniform(-1, 1);
  Block block = Block::Zero(rows, cols);
  for (auto& each : std::span(block.data(), block.size())) {
    if (!std::bernoulli_distribution(chance)(random)) continue;
    each = uniform(random);
    if constexpr (Eigen::NumTraits<typename Block::Scalar>::IsComplex) each.imag(uniform(random));
  }
  return block;
}

template <class Block>
Block dominant_elements(Index n, bool hermitian, std::mt19937& random) {
  auto a = random_elements<Block>(n, n, std::min(1.0, 4.0 / static_cast<double>(n)), random);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; hermitian && j < i; ++j) a(j, i) = Eigen::numext::conj(a(i, j));
  }
  for (Index i = 0; i < n; ++i) a(i, i) = a.row(i).cwiseAbs().sum() + 1;
  return a;
}

template <class Block>
bool to_rounding(const Block& x, const std::type_identity_t<Block>& expected) {
  return x.isApprox(expected, 200 * std::numeric_limits<typename Block::RealScalar>::epsilon());
}

template <class Tested>
void set_device(Tested& solver, Device device) {
  if constexpr (requires { solver.options(); }) {
    solver.options().device = device.name();
  } else {
    solver.setDevice(device);
  }
}

// The ways in which Eigen lets any of its sparse solvers be called. `stored` is what it reads of
// `a`.
template <class Tested, class Matrix, class Block>
void check_concept(Tested& solver, Matrix stored, const Block& a, std::mt19937& random) {
  const Index n = a.rows();
  const auto expected = random_elements<Block>(n, 6, 1, random);
  const Block b = a.lazyProduct(expected);
  REQUIRE(solver.compute(stored).info() == Eigen::Success);
  CHECK(solver.rows() == n);
  Block x = solver.solve(b);
  CHECK(solver.info() == Eigen::Success);
  CHECK(to_rounding(x, expected));

  // Into its own right-hand side, and into a strided vector.
  x = b;
  x = solver.solve(x);
  CHECK(to_rounding(x, expected));
  Block row = Block::Zero(2, n);
  row.row(1).transpose() = solver.solve(b.col(2));
  CHECK(to_rounding<Block>(row.row(1).transpose(), expected.col(2)));

  const Eigen::SparseMatrix<typename Matrix::Scalar> sparse_b = b.sparseView();
  const Eigen::SparseMatrix<typename Matrix::Scalar> sparse_x = solver.solve(sparse_b);
  CHECK(to_rounding<Block>(sparse_x, expected));

  // An analysis reads no values, and serves several matrices, even if they are not compressed.
  Matrix zeros = stored;
  zeros *= 0;
  solver.analyzePattern(zeros);
  stored.reserve(std::vector<int>(n, 2));
  for (int turn = 0; turn < 2; ++turn) {
    CHECK(solver.factorize(stored).info() == Eigen::Success);
    stored *= 2;
  }
  x = solver.solve(b);
  CHECK(to_rounding<Block>(x + x, expected));
}

template <class Tested>
void check_as_eigen_does(int triangles) {
  using Matrix = typename Tested::MatrixType;
  using Block = DenseLike<Matrix>;
  on_each_device([&](Device device) {
    std::mt19937 random(7);
    Tested solver;
    set_device(solver, device);
    for (const Index n : {1, 9, 150}) {
      const bool whole = triangles == (Eigen::Lower | Eigen::Upper);
      const auto a = dominant_elements<Block>(n, !whole, random);
      // The triangle that is not to be read holds other values.
      Block stored = a;
      for (Index i = 0; i < n && !whole; ++i) {
        for (Index j = 0; j < i; ++j)
          (triangles == Eigen::Lower ? stored(j, i) : stored(i, j)) *= 3;
      }
      check_concept(solver, Matrix(stored.sparseView()), a, random);

      const auto expected = random_elements<Block>(n, 2, 1, random);
      solver.compute(stored.sparseView());
      const Block transposed = a.transpose();
      Block b = transposed.lazyProduct(expected);
      CHECK(to_rounding<Block>(solver.transpose().solve(b), expected));
      b = Block(transposed.conjugate()).lazyProduct(expected);
      CHECK(to_rounding<Block>(solver.adjoint().solve(b), expected));
    }
  });
}

RealSparse eigen_poisson() { return to_eigen<RealSparse>(gallery::poisson({40, 40})); }

RealSparse two_by_two(double a, double b, double c, double d) {
  return Eigen::MatrixXd{{a, b}, {c, d}}.sparseView();
}

}  // namespace

TEST_CASE("Eigen's names solve as Eigen's classes do") {
  constexpr int both = Eigen::Lower | Eigen::Upper;
  check_as_eigen_does<eigen::SimplicialLDLT<RealSparse>>(Eigen::Lower);
  check_as_eigen_does<eigen::SimplicialLLT<ComplexSparse, Eigen::Upper>>(Eigen::Upper);
  check_as_eigen_does<eigen::SparseLU<RealSparse, Eigen::COLAMDOrdering<int>>>(both);
  check_as_eigen_does<eigen::ConjugateGradient<RealSparse>>(Eigen::Lower);
  check_as_eigen_does<eigen::BiCGSTAB<ComplexSparse>>(both);
}

TEST_CASE("the iterative interface has Eigen's limits, guess and figures") {
  const RealSparse a = eigen_poisson();
  const Eigen::MatrixXd expected = Eigen::VectorXd::LinSpaced(a.rows(), 1, 2);
  const Eigen::MatrixXd b = a * expected;
  on_each_device([&](Device device) {
    eigen::ConjugateGradient<RealSparse> solver;
    set_device(solver, device);
    solver.options().preconditioner = "amg";
    CHECK(solver.tolerance() == std::numeric_limits<double>::epsilon());
    Eigen::MatrixXd x = solver.compute(a).solve(b);
    CHECK(solver.info() == Eigen::Success);
    CHECK(to_rounding(x, expected));
    CHECK(solver.report().device == device.name());
    const Index most = solver.iterations();

    x = solver.setTolerance(1e-4).solve(b);
    CHECK(solver.iterations() < most / 2);
    CHECK(solver.error() <= 1e-4);
    CHECK(solver.error() == doctest::Approx((b - a * x).norm() / b.norm()).scale(0));
    x = solver.solveWithGuess(b, expected);
    CHECK(solver.iterations() == 0);
    CHECK(to_rounding(x, expected));

    x = solver.setTolerance(1e-10).setMaxIterations(2).solve(b);
    CHECK(solver.info() == Eigen::NoConvergence);
    CHECK(solver.maxIterations() == 2);
    const double first = solver.error();
    x = solver.solveWithGuess(b, x);
    CHECK(solver.error() < first / 2);
    x = solver.setMaxIterations(-1).solve(b);
    CHECK(solver.info() == Eigen::Success);
    CHECK(solver.lastErrorMessage().empty());

    CHECK(solver.factorize(2 * a).report().reuse != "");
    CHECK(solver.compute(a).report().reuse == "");
  });
}

TEST_CASE("the direct interface gives determinants") {
  eigen::SparseLU<RealSparse> lu(two_by_two(1, 2, 3, 4));
  CHECK(lu.determinant() == doctest::Approx(-2));
  CHECK(lu.absDeterminant() == doctest::Approx(2));
  CHECK(lu.logAbsDeterminant() == doctest::Approx(std::log(2)));
  CHECK(lu.signDeterminant() == -1);
  CHECK(std::isnan(lu.compute(two_by_two(1, 2, 2, 4)).determinant()));
}

TEST_CASE("info tells of a failure, and no earlier matrix is used") {
  const Eigen::MatrixXd b = Eigen::MatrixXd::Ones(2, 1);
  const auto fails = [&](const auto& solver, Eigen::ComputationInfo info, const char* word) {
    const Eigen::MatrixXd x = solver.solve(b);
    CHECK(solver.info() == info);
    CHECK_MESSAGE(solver.lastErrorMessage().find(word) != std::string::npos,
                  solver.lastErrorMessage());
    return x.hasNaN();
  };
  eigen::SparseLU<RealSparse> lu(two_by_two(1, 2, 3, 4));
  CHECK(lu.factorize(two_by_two(1, 2, 2, 4)).info() == Eigen::NumericalIssue);
  CHECK(fails(lu, Eigen::NumericalIssue, "singular"));
  CHECK(fails(lu.compute(RealSparse(2, 3)), Eigen::InvalidInput, "2 x 3"));
  CHECK(fails(lu.analyzePattern(two_by_two(1, 2, 3, 4)), Eigen::InvalidInput, "factorize"));
  lu.factorize(two_by_two(1, 2, 3, 4));
  CHECK(Eigen::MatrixXd(lu.solve(Eigen::MatrixXd(b / 0.0))).hasNaN());
  CHECK(lu.info() == Eigen::NumericalIssue);
  // Another pattern needs no new analysis by the caller.
  CHECK(to_rounding<Eigen::MatrixXd>(lu.factorize(two_by_two(0, 1, 1, 0)).solve(b), b));
  CHECK(lu.info() == Eigen::Success);
  CHECK(Eigen::MatrixXd(lu.compute(RealSparse()).solve(Eigen::MatrixXd(0, 1))).size() == 0);
  CHECK(lu.info() == Eigen::Success);

  eigen::SimplicialLLT<RealSparse> llt;
  CHECK(fails(llt.compute(two_by_two(1, 0, 2, 1)), Eigen::NumericalIssue, "definite"));
  CHECK(fails(llt.compute(two_by_two(-1, 0, 0, -1)), Eigen::NumericalIssue, "negative"));

  eigen::ConjugateGradient<RealSparse> cg(two_by_two(1, 0, -1, 1));
  CHECK_FALSE(fails(cg, Eigen::NumericalIssue, "singular"));
  cg.options().method = "gc";
  CHECK(fails(cg, Eigen::NumericalIssue, "gc"));
}

TEST_CASE("the preconditioner speeds up Eigen's own Krylov methods") {
  const RealSparse a = eigen_poisson();
  const Eigen::VectorXd expected = Eigen::VectorXd::LinSpaced(a.rows(), 1, 2);
  const Eigen::VectorXd b = a * expected;
  on_each_device([&](Device device) {
    // Without one, each takes over 100 iterations.
    Eigen::ConjugateGradient<RealSparse, Eigen::Lower, eigen::Preconditioner<double, Eigen::Lower>>
        cg;
    set_device(cg.preconditioner(), device);
    const RealSparse lower = a.triangularView<Eigen::Lower>();
    Eigen::VectorXd x = cg.compute(lower).solve(b);
    CHECK(cg.info() == Eigen::Success);
    CHECK(cg.iterations() < 40);
    CHECK(to_rounding(x, expected));

    Eigen::BiCGSTAB<RealSparse, eigen::Preconditioner<double>> bicgstab;
    set_device(bicgstab.preconditioner(), device);
    bicgstab.preconditioner().options().preconditioner = "ilu";
    const RealSparse twice = 2 * a;
    x = bicgstab.setTolerance(1e-12).compute(twice).factorize(a).solve(b);
    CHECK(bicgstab.info() == Eigen::Success);
    CHECK(bicgstab.iterations() < 80);
    CHECK(x.isApprox(expected, 1e-9));

    bicgstab.preconditioner().options().preconditioner = "nothing";
    CHECK(bicgstab.compute(a).info() == Eigen::NumericalIssue);
  });
}

TEST_SUITE_END();
