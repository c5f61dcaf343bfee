#include "eigen/singular/problem.hpp"

#include <algorithm>
#include <numeric>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "eigen/verify.hpp"

namespace sparsa::detail {
namespace {

Index checked_count(const MatrixOrOperator& a, const EigenOptions& options, WhichWord which) {
  if (options.m || options.sigma || options.inverse) fail("svds takes no M, sigma or inverse");
  if (which != WhichWord::automatic) {
    check_choice("which for svds", options.which, {"largest", "smallest"});
  }
  check_choice("method for svds", options.method, {"auto", "krylov"});
  const auto [rows, cols] = shape_in(a);
  const Index count = std::min(rows, cols);
  if (options.k < 1 || options.k > count) {
    fail("k must be from 1 to ", count, ", as A is ", shape_text(rows, cols), ", but is ",
         options.k);
  }
  check_guess(options, count, widened(dtype_in(a)));
  return count;
}

/// The basis vectors at these positions, packed.
Block gathered(const Arnoldi& basis, const std::vector<Index>& positions) {
  const View like = basis.vector(0);
  Projection choice(basis.size(), std::ssize(positions));
  for (Index j = 0; j < choice.cols(); ++j) choice(positions[j], j) = 1;
  Block block(like.device, like.dtype, like.rows, choice.cols());
  basis.combine(choice, block);
  return block;
}

/// One half of the residuals, B v - s u or B^H u - s v.
struct Half {
  /// `products` are those of `operand` with `from`, and should be the values times `to`.
  Half(const EigenOperand& operand, const std::vector<Scalar>& values, ConstView from, ConstView to)
      : operand(operand),
        values(values),
        to(to),
        products(operand.times(from)),
        norms(residual_norms(values, products, to)) {}

  /// For each residual, whether it is negligible, or is at rounding level relative both to the
  /// entries that formed it (`sizes`) and to the rows where it lies.
  std::vector<bool> excused(const std::vector<double>& sizes, double rounding) const {
    std::vector<double> factors = operand.row_norms();
    const double light = operand.rows().typical;
    for (double& factor : factors) factor = light / std::max(factor, light);
    const Csr weights = diagonal_matrix(factors, to.dtype, to.device);
    const Block even_products = scaled_rows(weights, products);
    const Block even_to = scaled_rows(weights, to);
    const std::vector<double> even = residual_norms(values, even_products, even_to);
    // A value that is itself rounding may as well be zero.
    const auto as_zero = residual_norms(std::vector<Scalar>(values.size()), even_products, even_to);
    std::vector<bool> verdicts;
    for (std::size_t j = 0; j < values.size(); ++j) {
      const double slight = 1e-2 * values[j].real();
      verdicts.push_back(norms[j] <= std::max(slight, rounding * sizes[j]) &&
                         std::min(even[j], as_zero[j]) <= std::max(slight, rounding * light));
    }
    return verdicts;
  }

  const EigenOperand& operand;
  const std::vector<Scalar>& values;
  ConstView to;
  Block products;
  std::vector<double> norms;
};

}  // namespace

SingularProblem::SingularProblem(const MatrixOrOperator& a, const EigenOptions& options)
    : options(options),
      stated(checked_options(options)),
      cols(checked_count(a, options, stated.which)),
      rows(std::max(shape_in(a).first, shape_in(a).second)),
      wide(shape_in(a).first < rows),
      device(working_device(a, options)),
      given(dtype_in(a)),
      dtype(widened(given)),
      rtol(options.rtol.value_or(is_single(given) ? 1e-5 : 1e-8)),
      b(a, "A", device, dtype, false),
      adjoint(b.adjoint()),
      large(b.rows().largest),
      small(large) {
  if (wide) std::swap(b, adjoint);
}

void SingularProblem::measure_both_sides() {
  b.measure_rows();
  adjoint.measure_rows();
  large = std::max(b.rows().largest, adjoint.rows().largest);
  small = std::min(large, 1e3 * std::min(b.rows().least, adjoint.rows().least));
  if (!uneven()) small = large;
}

void SingularProblem::replace(const EigenOperand& matrix) {
  b = matrix;
  adjoint = b.adjoint();
  measure_both_sides();
}

double SingularProblem::rounding() const { return rounding_share(b.coarse()); }

KrylovSearch SingularProblem::search(Index k, double size,
                                     const std::function<double(double)>& singular) const {
  KrylovSearch made{
      device, dtype, cols, k, true, options.basis, options.x0 ? &*options.x0 : nullptr};
  made.alike = [this, size, singular](Scalar first, Scalar second) {
    const double value = singular(std::abs(first));
    return std::abs(value - singular(std::abs(second))) <=
           std::max(rtol * value, rounding() * size) / 10;
  };
  return made;
}

Triplets SingularProblem::collected(const Arnoldi& left, const Arnoldi& right,
                                    const std::vector<double>& values,
                                    const std::vector<Index>& partners, MethodReport report) const {
  Triplets found{.report = std::move(report)};
  if (left.size() != std::ssize(values) || values.empty()) {
    found.left = Block(device, dtype, rows, 0);
    found.right = Block(device, dtype, cols, 0);
    return found;
  }
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return values[i]; });
  if (std::ssize(order) > options.k) order.erase(order.begin(), order.end() - options.k);
  std::vector<Index> rights;
  for (const Index i : order) {
    found.values.emplace_back(values[i]);
    rights.push_back(partners[i]);
  }
  found.left = gathered(left, order);
  found.right = gathered(right, rights);
  found.measures = measure(found);
  return found;
}

std::vector<PairMeasure> SingularProblem::measure(const Triplets& found) const {
  const std::vector<Scalar>& values = found.values;
  if (values.empty()) return {};
  const Half forward(b, values, found.right, found.left);
  const Half backward(adjoint, values, found.left, found.right);
  std::vector<double> sizes(values.size(), std::max(large, values.front().real()));
  if (uneven()) {
    const std::vector<double> left_sizes = sizes_at(b, found.left);
    const std::vector<double> right_sizes = sizes_at(adjoint, found.right);
    const std::vector<bool> forward_excused = forward.excused(right_sizes, 10 * rounding());
    const std::vector<bool> backward_excused = backward.excused(left_sizes, 10 * rounding());
    const double heaviest = std::max(std::ranges::max(left_sizes), std::ranges::max(right_sizes));
    const double typical = std::min(b.rows().typical, adjoint.rows().typical);
    for (std::size_t j = 0; j < sizes.size(); ++j) {
      const double excuse =
          forward_excused[j] && backward_excused[j] ? 10 * heaviest : 1e4 * typical;
      sizes[j] = std::min(sizes[j], std::max(values[j].real(), excuse));
    }
  }
  std::vector<PairMeasure> measures;
  for (std::size_t j = 0; j < values.size(); ++j) {
    const double norm = std::hypot(forward.norms[j], backward.norms[j]);
    measures.push_back(judge(rtol, rounding(), norm, values[j].real(), sizes[j]));
  }
  return measures;
}

std::vector<Index> best_positions(const KrylovSearch& search, const InvariantSubspace& subspace) {
  std::vector<Index> positions(subspace.values.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, std::greater(),
                           [&](Index i) { return search.merit(subspace.values[i]); });
  positions.resize(std::min<std::size_t>(positions.size(), search.k));
  return positions;
}

}  // namespace sparsa::detail
