// The multifrontal factors, without refinement, against Eigen's dense ones.
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <numeric>
#include <random>

#include "direct/derived/lu.hpp"
#include "sparse/sparse_data.hpp"
#include "support/models.hpp"
#include "support/thread_count.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

TEST_SUITE_BEGIN("multifrontal");

namespace {

using DenseModel = Eigen::MatrixXcd;
enum class Diagonal { dominant, random, half_zero, zero, tiny };

/// A grid's pattern with random values, and a dense block that makes one front large.
Model pivoting_model(Index side, Index dense, Diagonal diagonal, Symmetry symmetry, Dtype dtype,
                     unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const auto draw = [&] { return coefficient({uniform(random), uniform(random)}, dtype); };
  const Index n = side * side;
  Model model{n, n};
  const auto link = [&](Index i, Index j) {
    const Scalar value = draw();
    model.add(i, j, value);
    model.add(j, i,
              symmetry == Symmetry::general     ? draw()
              : symmetry == Symmetry::hermitian ? std::conj(value)
                                                : value);
  };
  for (Index i = 0; i < n; ++i) {
    if (i % side > 0) link(i, i - 1);
    if (i >= side) link(i, i - side);
    if (i >= side && i % side > 0) link(i, i - side - 1);
    for (Index j = 0; j < i && i < dense; ++j) link(i, j);
    const Scalar own = symmetry == Symmetry::hermitian ? uniform(random) : draw();
    if (diagonal == Diagonal::dominant) model.add(i, i, 12 + 2 * double(i < dense ? dense : 0));
    if (diagonal == Diagonal::random) model.add(i, i, own);
    if (diagonal == Diagonal::half_zero && i % 2 == 0) model.add(i, i, own);
    if (diagonal == Diagonal::tiny) model.add(i, i, own * std::pow(10.0, -double(random() % 14)));
  }
  return model;
}

DenseModel dense_of(const Csr& a) {
  const Values values = values_of(a.to_dense(Layout::row_major));
  return Eigen::Map<const DenseModel>(values.data(), a.cols(), a.rows()).transpose();
}

std::vector<FrontStorage> storages_on(Device device) {
  std::vector all{FrontStorage::by_levels, FrontStorage::streamed};
  if (device.is_cpu()) all.push_back(FrontStorage::by_tasks);
  return all;
}

Dense solved_by(Factorizer& factors, const Dense& b, Op op) {
  Dense x = Dense::empty(b.rows(), b.cols(), b.dtype(), b.device());
  Dense work = Dense::empty(b.rows(), b.cols(), b.dtype(), b.device(), Layout::column_major);
  factors.solve(b, x, work, op);
  return x;
}

void check_solves(Factorizer& factors, const DenseModel& a, Dtype dtype) {
  const Index n = a.rows();
  const Values b = random_values(2 * n, dtype, 7);
  for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
    const Values x =
        values_of(solved_by(factors, make_dense(n, 2, b, dtype, factors.device()), op));
    // Both are by rows, so these are their transposes.
    const Eigen::Map<const DenseModel> found(x.data(), 2, n);
    DenseModel flipped = a;
    if (op == Op::none) flipped.transposeInPlace();
    if (op == Op::adjoint) flipped = a.conjugate();
    const DenseModel residual =
        found.lazyProduct(flipped) - Eigen::Map<const DenseModel>(b.data(), 2, n);
    CHECK(residual.norm() <= 1e-11 * found.norm() * a.cwiseAbs().maxCoeff());
  }
}

void check_lu(const Factorizer& factors, const DenseModel& a) {
  const LuFactors lu = export_lu(factors);
  const DenseModel lower = dense_of(lu.lower);
  const DenseModel upper = dense_of(lu.upper);
  CHECK(lower.isLowerTriangular(0));
  CHECK(upper.isUpperTriangular(0));
  CHECK(lower.diagonal().isOnes(0));
  const Eigen::VectorXcd x = Eigen::VectorXcd::LinSpaced(a.rows(), 1, 2);
  Eigen::VectorXcd by_steps(a.rows());
  by_steps(lu.column_steps) = x;
  const Eigen::VectorXcd product = lower * (upper * by_steps);
  CHECK((product(lu.row_steps) - a * x).norm() <= 1e-10 * (a * x).norm());
}

template <class Check>
void for_each_model(Index side, Index dense, const Check& check) {
  unsigned seed = 0;
  for (const Dtype dtype : {Dtype::float64, Dtype::complex128}) {
    for (const Symmetry symmetry :
         {Symmetry::general, Symmetry::hermitian, Symmetry::complex_symmetric}) {
      if (symmetry == Symmetry::complex_symmetric && dtype == Dtype::float64) continue;
      for (const Diagonal diagonal : {Diagonal::dominant, Diagonal::random, Diagonal::half_zero,
                                      Diagonal::zero, Diagonal::tiny}) {
        INFO(name_of(dtype), ", symmetry ", int(symmetry), ", diagonal ", int(diagonal));
        check(pivoting_model(side, dense, diagonal, symmetry, dtype, ++seed), symmetry, dtype);
      }
    }
  }
}

}  // namespace

TEST_CASE("fronts are pivoted so that they solve, and give LU, the determinant and the inertia") {
  for_each_model(12, 75, [](const Model& model, Symmetry symmetry, Dtype dtype) {
    const DenseModel dense = dense_of(model.csr(dtype));
    const Eigen::PartialPivLU<DenseModel> reference(dense);
    const Eigen::ArrayXcd pivots = reference.matrixLU().diagonal();
    const Scalar sign =
        (pivots / pivots.abs()).prod() * double(reference.permutationP().determinant());
    const Index negative =
        symmetry != Symmetry::hermitian
            ? 0
            : (dense.selfadjointView<Eigen::Lower>().eigenvalues().array() < 0).count();
    on_each_device([&](Device device) {
      const Csr a = model.csr(dtype, device);
      for (const FrontStorage storage : storages_on(device)) {
        Factorizer factors(device, {.storage = storage}, nullptr);
        factors.factor(matrix_of(a), survey(matrix_of(a)));
        CHECK(factors.symmetry() == symmetry);
        check_solves(factors, dense, dtype);
        check_lu(factors, dense);
        CHECK(std::abs(factors.slogdet().logarithm - pivots.abs().log().sum()) < 1e-7);
        CHECK(std::abs(factors.slogdet().sign - sign) < 1e-7);
        if (symmetry != Symmetry::hermitian) continue;
        CHECK(factors.inertia().negative == negative);
        CHECK(factors.inertia().positive == model.rows - negative);
      }
    });
  });
}

TEST_CASE("fronts of several panels solve, however strict the threshold") {
  for_each_model(26, 400, [](const Model& model, Symmetry symmetry, Dtype dtype) {
    const DenseModel dense = dense_of(model.csr(dtype));
    const Values x = random_values(model.rows, dtype, 3);
    const Eigen::VectorXcd b = dense * Eigen::Map<const Eigen::VectorXcd>(x.data(), model.rows);
    on_each_device([&](Device device) {
      const Csr a = model.csr(dtype, device);
      // With no matching, so that many pivots are delayed.
      const auto tree = std::make_shared<AssemblyTree>(analyse_pattern(matrix_of(a).pattern));
      Multifrontal factors(tree, device, dtype, symmetry, storages_on(device).back());
      for (const double limit : {1e4, 10.0, 1e4}) {
        REQUIRE(factors.factor(matrix_of(a), {limit, 0, 1e-290, 1}));
        Vector found = make_vector({b.begin(), b.end()}, dtype, device);
        factors.solve(found, Op::none);
        const Values values = values_of(found);
        const Eigen::Map<const Eigen::VectorXcd> answer(values.data(), model.rows);
        CHECK((dense * answer - b).norm() <= 1e-14 * limit * b.norm());
      }
    });
  });
}

TEST_CASE("a column that is zero within its block finds a pivot outside it") {
  constexpr Index n = 200;
  for (const Symmetry symmetry : {Symmetry::general, Symmetry::hermitian}) {
    // One dense front with stored zeros, in which each fifth line is tied only to a distant one.
    Model model{n, n};
    for (Index k = 0; k < n * n; ++k) {
      const Index i = k / n;
      const Index j = k % n;
      const bool tied = (i % 5 == 0 && j == (i + 101) % n) || (j % 5 == 0 && i == (j + 101) % n);
      const bool free = i % 5 != 0 && j % 5 != 0;
      model.add(i, j, tied ? 1 : !free ? 0 : i == j ? 2 : std::cos(double(i * j)) / n);
    }
    const Values x = random_values(n, Dtype::float64, 3);
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    on_each_device([&](Device device) {
      const Csr a = model.csr(Dtype::float64, device);
      const auto tree = std::make_shared<AssemblyTree>(
          analyse_pattern(matrix_of(a).pattern, {.permutation = order}));
      Multifrontal factors(tree, device, a.dtype(), symmetry, FrontStorage::by_levels);
      REQUIRE(factors.factor(matrix_of(a), {1e4, 0, 1e-290, 1}));
      Vector found = a * make_vector(x, a.dtype(), device);
      factors.solve(found, Op::none);
      CHECK_CLOSE(found, x, 1e-10);
    });
  }
}

TEST_CASE("factors have the same bits on any number of threads, and again after an update") {
  for (const Symmetry symmetry : {Symmetry::general, Symmetry::hermitian}) {
    const Model model = pivoting_model(70, 420, Diagonal::half_zero, symmetry, Dtype::float64, 1);
    on_each_device([&](Device device) {
      const Csr a = model.csr(Dtype::float64, device);
      const Dense b =
          make_dense(model.rows, 1, random_values(model.rows, a.dtype(), 2), a.dtype(), device);
      std::optional<Dense> first;
      for (const int threads : {1, 2, 5}) {
        const ThreadCount count(threads);
        Factorizer factors(device, {.storage = storages_on(device).back()}, nullptr);
        factors.factor(matrix_of(a), survey(matrix_of(a)));
        const Dense x = solved_by(factors, b, Op::none);
        CHECK(same_bits(x, first.value_or(x)));
        first = x;

        const Index allocations = memory_use(device).allocations;
        const Index arrangement = factors.arrangement();
        factors.factor(matrix_of(a), survey(matrix_of(a)));
        CHECK(memory_use(device).allocations == allocations);
        CHECK(factors.arrangement() == arrangement);
        CHECK(same_bits(solved_by(factors, b, Op::none), x));
      }
    });
  }
}
