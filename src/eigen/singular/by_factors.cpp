// The smallest singular triplets, from the factors of [-d I, B; B^H, d I]. With S = B^H B + d^2, a
// solve for (0, v) gives B S^-1 v above and d S^-1 v below.
#include <algorithm>
#include <numeric>
#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>
#include <sparsa/spmv.hpp>

#include "direct/regularise.hpp"
#include "eigen/inverse.hpp"
#include "eigen/singular/problem.hpp"
#include "eigen/small.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

/// Powers of two that bring each row down to the lightest.
std::vector<double> evening_factors(const EigenOperand& side) {
  std::vector<double> factors = side.row_norms();
  for (double& factor : factors) {
    factor = factor > 0 ? std::ldexp(1.0, std::ilogb(side.rows().least) - std::ilogb(factor)) : 1;
  }
  return factors;
}

/// Factors for the unknowns of the augmented matrix, if it is B's columns that make it uneven. The
/// factorisation's own scaling would take that for a matter of the rows, and pivot badly.
std::optional<Csr> column_units(const SingularProblem& problem) {
  const auto as_matrix = [&](const std::vector<double>& factors) {
    return diagonal_matrix(factors, problem.dtype, problem.device);
  };
  // Even columns leave some rows light by chance, but most of them near the heaviest.
  const auto left_over = [&](const EigenOperand& side, const EigenOperand& other) {
    const Csr evened = scale_columns(*side.matrix(), diagonal(as_matrix(evening_factors(other))));
    const OperandRows sizes = side.replaced(evened).rows();
    return sizes.largest / sizes.typical;
  };
  if (!(left_over(problem.b, problem.adjoint) < left_over(problem.adjoint, problem.b)))
    return std::nullopt;
  std::vector<double> factors = evening_factors(problem.adjoint);
  factors.insert(factors.begin(), problem.rows, 1);
  return as_matrix(factors);
}

Inverse scaled_inverse(const Csr& a, const Csr& units) {
  const Vector factors = diagonal(units);
  const Inverse inverse = factored_inverse(scale_rows(scale_columns(a, factors), factors), false);
  if (!inverse) return {};
  return [inverse, units](ConstView b, View x) {
    const Block scaled = scaled_rows(units, b);
    inverse(scaled, scaled);
    spmv(1, units, scaled, 0, x);
  };
}

class DampedSearch {
 public:
  explicit DampedSearch(const SingularProblem& problem)
      : problem_(problem),
        both_(problem.device, problem.dtype, problem.rows + problem.cols),
        upper_(both_.view.transposed().columns(0, problem.rows).transposed()),
        lower_(both_.view.transposed().columns(problem.rows, problem.cols).transposed()) {}

  /// Raises the damping until the factors are stable.
  bool factor(double damping) {
    const Csr host = problem_.b.matrix()->to(Device());
    const std::optional<Csr> units = problem_.uneven() ? column_units(problem_) : std::nullopt;
    const double factor = std::max(0x1p5, std::pow(problem_.large / problem_.small, 1.0 / 12));
    for (damping_ = damping;; damping_ *= factor) {
      matrix_ = make_csr(augmented(matrix_of(host), -damping_)).to(problem_.device);
      if (damping_ == damping && !factors_within(matrix_, 60)) return false;
      inverse_ = units ? scaled_inverse(matrix_, *units) : factored_inverse(matrix_, false);
      if (inverse_ && is_stable()) return true;
      if (damping_ > 0x1p-26 * problem_.large) return false;
    }
  }

  Triplets run(const Allowance& allowance) const {
    KrylovSearch search = problem_.search(
        problem_.options.k, problem_.small,
        [d = damping_](double value) { return std::sqrt(std::max(0.0, d / value - d * d)); });
    search.apply = [&](ConstView x, View y) {
      solve_for(x);
      copy_unchecked(lower_, y);
    };
    search.inverted = true;
    search.spread = 1e3;
    search.merit = [](Scalar value) { return value.real(); };
    search.aim = [&](Scalar value, double) { return 1e-7 * problem_.rtol * std::abs(value); };
    InvariantSubspace found = krylov_schur(search, allowance);
    found.report.method = "shift_invert";

    Arnoldi right(problem_.device, problem_.dtype, problem_.cols);
    right.reserve(search.k);
    for (const Index j : best_positions(search, found))
      append_cleaned(found.basis.vector(j), right);
    if (!problem_.uneven() && right.size() > 0) separate(right);

    // Larger values first, so that their rounding errors are projected out of the smaller ones'
    // vectors.
    std::vector<Index> partners(right.size());
    std::iota(partners.rbegin(), partners.rend(), 0);
    Arnoldi left(problem_.device, problem_.dtype, problem_.rows);
    left.reserve(search.k);
    std::vector<double> values;
    values.reserve(partners.size());
    for (const Index j : partners) values.push_back(append_partner(right.vector(j), left));
    return problem_.collected(left, right, values, partners, std::move(found.report));
  }

 private:
  bool is_stable() const {
    const Block v(problem_.device, problem_.dtype, problem_.cols);
    fill_hashed(v, -3);
    try {
      solve_for(v);
    } catch (const ConvergenceError&) {
      return false;
    }
    return true;
  }

  /// In place. The lower part of an answer may be d times the upper, so it is only the refinement
  /// within the inverse that gives it its digits.
  void solve() const { inverse_(both_, both_); }

  void solve_for(ConstView v) const {
    fill(upper_, 0);
    copy_unchecked(v, lower_);
    solve();
  }

  /// Removes the components of large singular values that rounding leaves, and that B would
  /// amplify.
  void append_cleaned(View v, Arnoldi& right) const {
    if (problem_.uneven()) {
      solve_for(v);
      if (right.append(lower_) > 0) return;
    } else if (const Block product = problem_.b.times(v); nrm2(product) < 1e-9 * problem_.large) {
      // Among many null vectors, that share is S^-1 B^H B v.
      copy_unchecked(product, upper_);
      fill(lower_, 0);
      solve();
      if (nrm2(lower_) < 1e-9) axpy(-1, lower_, v);
    }
    right.append(v);
  }

  /// The search cannot separate values far below the damping, but B can. They come out ascending.
  void separate(Arnoldi& right) const {
    const Index count = right.size();
    Arnoldi images(problem_.device, problem_.dtype, problem_.rows);
    images.reserve(count);
    Projection triangle(count, count);
    for (Index j = 0; j < count; ++j) {
      const Block product = problem_.b.times(right.vector(j));
      images.append(product);
      if (images.size() > 0) triangle.place(0, j, images.products(product));
    }
    const Block gram = packed_copy(triangle.adjoint() * triangle, Device(), problem_.dtype);
    right.restart(0, Projection(graded_eigen(gram).vectors));
  }

  /// Appends the left vector for a right one, and returns their value.
  double append_partner(ConstView v, Arnoldi& left) const {
    const Block u = problem_.b.times(v);
    double value = nrm2(u);
    if (problem_.uneven()) {
      // In a large row, B v is all cancellation error. A solve gives the same vector without it.
      solve_for(v);
      copy_unchecked(upper_, u);
      value = damping_ * nrm2(upper_) / nrm2(lower_);
    }
    if (!(value > problem_.rounding() / 4 * problem_.small)) {
      // Any null vector of B^H will do, and solves for a right-hand side above amplify those.
      fill_hashed(upper_, -left.size() - 4);
      for (int pass = 0; pass < 2; ++pass) {
        fill(lower_, 0);
        solve();
      }
      copy_unchecked(upper_, u);
    }
    // B v / s magnifies the rounding of v. Solves mend what that leaves of B^H u = s v.
    const double aim = std::max(problem_.rtol * value, problem_.rounding() * problem_.small) / 8;
    for (double before = HUGE_VAL;;) {
      left.purge(u, left.size(), false);
      scal(1 / std::max(nrm2(u), 1e-300), u);
      const Block excess = problem_.adjoint.times(u);
      axpy(-value, v, excess);
      const double size = nrm2(excess);
      if (!(size > aim && size < 0.8 * before)) break;
      before = size;
      solve_for(excess);
      axpy(-1, upper_, u);
    }
    left.append(u);
    // The Rayleigh quotient's error is the square of the vectors' error; the ratio's is linear in
    // it.
    return problem_.uneven() ? std::abs(dot(u, problem_.b.times(v))) : value;
  }

  const SingularProblem& problem_;
  Block both_;
  View upper_;
  View lower_;
  double damping_ = 0;
  Csr matrix_;
  Inverse inverse_;
};

}  // namespace

std::optional<Triplets> by_factors(const SingularProblem& problem, double damping,
                                   const Allowance& allowance) {
  DampedSearch search(problem);
  if (!search.factor(damping)) return std::nullopt;
  try {
    return search.run(allowance);
  } catch (const ConvergenceError&) {
    return std::nullopt;
  }
}

}  // namespace sparsa::detail
