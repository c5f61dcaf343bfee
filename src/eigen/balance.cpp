#include "eigen/balance.hpp"

#include <algorithm>
#include <numbers>
#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>

#include "core/poll.hpp"
#include "eigen/inverse.hpp"
#include "eigen/methods.hpp"
#include "eigen/reducible.hpp"
#include "eigen/verify.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

/// A matrix on the host, with the binary logarithm of the magnitude of each entry.
struct Logarithmic {
  explicit Logarithmic(const Csr& given)
      : matrix(given.to(Device())), pattern(matrix_of(matrix).pattern->ref()) {
    for (const Scalar value : to_std_vector<Scalar>(matrix.values())) {
      poll_at(std::ssize(entries));
      entries.push_back(std::log2(std::abs(value)));
    }
  }

  /// Calls visit(row, column, position) for each entry beside the diagonal that is not zero.
  template <class Visit>
  void each_coupling(const Visit& visit) const {
    for (Index i = 0; i < matrix.rows(); ++i) {
      poll_at(i);
      for (Index p = pattern.begin(i); p < pattern.end(i); ++p) {
        if (pattern.columns[p] != i && entries[p] > -HUGE_VAL) visit(i, pattern.columns[p], p);
      }
    }
  }

  /// Of the entries beside the diagonal of D^-1 A D. The less it is, the nearer that is to normal.
  double squares(const std::vector<double>& d) const {
    double sum = 0;
    each_coupling(
        [&](Index i, Index j, Index p) { sum += std::exp2(2 * (entries[p] + d[j] - d[i])); });
    return sum;
  }

  Csr similar(const std::vector<double>& d) const {
    std::vector<Scalar> values = to_std_vector<Scalar>(matrix.values());
    each_coupling([&](Index i, Index j, Index p) { values[p] *= std::exp2(d[j] - d[i]); });
    return {matrix.rows(), matrix.cols(), packed_copy(values, {}, matrix.dtype()), matrix.columns(),
            matrix.offsets()};
  }

  Csr matrix;
  kernels::PatternRef pattern;
  std::vector<double> entries;
};

/// The D that comes nearest, by least squares, to giving each entry its mirror image's magnitude.
/// It may change a little from each row to the next and hugely in all, which sweeps cannot find.
std::vector<double> symmetrising(const Logarithmic& a) {
  const Index n = a.matrix.rows();
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<double> degrees(n);
  std::vector<double> pull(n);
  a.each_coupling([&](Index i, Index j, Index p) {
    const Index mirror = a.pattern.find(j, static_cast<int>(i));
    if (mirror < 0 || a.entries[mirror] == -HUGE_VAL) return;
    rows.push_back(i);
    columns.push_back(j);
    ++degrees[i];
    pull[i] += (a.entries[p] - a.entries[mirror]) / 2;
  });
  if (std::ranges::all_of(pull, [](double each) { return std::abs(each) < 1e-9; })) {
    return std::vector<double>(n);
  }
  // A small shift makes the Laplacian of each connected part nonsingular.
  for (double& degree : degrees) degree = degree > 0 ? degree * (1 + 1e-13) : 1;
  const Csr laplacian = diagonal_matrix(degrees, Dtype::float64, {}) -
                        Csr(Coo(n, n, std::vector(rows.size(), 1.0), rows, columns));
  std::vector<double> d(n);
  try {
    Solver(laplacian, {.method = "cg",
                       .device = "cpu",
                       .rtol = 1e-8,
                       .maxiter = 200,
                       .nullspace = "none",
                       .verify = "residual"})
        .solve_into(pull, d);
  } catch (const ConvergenceError& error) {
    // The unconverged answer may still be a good scaling, and is tested like any other.
    copy_unchecked(error.x(), d);
  }
  return d;
}

/// Osborne's sweeps, which give each row the norm of its column while that gains much.
void equalise(const Logarithmic& a, std::vector<double>& d) {
  const Logarithmic flipped(a.matrix.transpose());
  double usual = 0;
  double count = 0;
  a.each_coupling([&](Index, Index, Index p) { usual += (a.entries[p] - usual) / ++count; });
  const auto line = [&](const Logarithmic& lines, Index i, double sign) {
    double sum = 0;
    for (Index p = lines.pattern.begin(i); p < lines.pattern.end(i); ++p) {
      sum += std::exp2(2 * (lines.entries[p] + sign * (d[lines.pattern.columns[p]] - d[i])));
    }
    // Opposite an empty row or column the scale would shrink without limit, so use a typical size.
    return sum > 0 ? sum : std::exp2(2 * usual);
  };
  for (int sweep = 0, moved = 1; sweep < 50 && moved > 0; ++sweep) {
    moved = 0;
    for (Index i = 0; i < a.matrix.rows(); ++i) {
      poll_at(i);
      // With the diagonal in both, a row that it dominates is left alone.
      const double step = std::log2(line(a, i, 1) / line(flipped, i, -1)) / 4;
      if (!std::isfinite(step) || std::abs(step) < 0.75) continue;
      d[i] += step;
      ++moved;
    }
  }
}

bool lacks_rows(const EigenOperand& m) { return std::ranges::count(m.row_norms(), 0.0) > 0; }

/// 1 / the diagonal of the matrix that a search will invert, which takes the units out of the rows.
Vector row_factors(const EigenProblem& problem) {
  const bool inverts_mass =
      !problem.sigma && problem.which != Which::smallest && !lacks_rows(*problem.m);
  std::vector<double> factors = (inverts_mass ? *problem.m : problem.a).units();
  for (double& factor : factors)
    factor = factor > 0 ? std::ldexp(1.0, -std::ilogb(factor) & ~1) : 1;
  return Vector(factors).astype(problem.dtype).to(problem.device);
}

/// Each vector will then cost a factorisation, which only a long chain of parts is worth.
std::optional<StrongParts> parts_to_decouple(const EigenProblem& problem) {
  // The dense method keeps them apart itself.
  if (is_small(problem)) return std::nullopt;
  const Csr both = shifted_matrix(problem, std::numbers::pi * problem.typical_value, 1);
  StrongParts parts(both);
  if (parts.depth < 8 || !factors_within(both, parts.depth < 50 ? 0.05 : 10)) return std::nullopt;
  return parts;
}

/// Undoing D may amplify a vector's rounding errors, and decoupling drops its downstream
/// components. The eigenvalue is still right, so inverse iteration recovers the vector.
void restore_vector(const EigenProblem& problem, Scalar value, View x, PairMeasure& pair) {
  const Block now = packed_copy(x, x.device, value.imag() == 0 ? problem.dtype : Dtype::complex128);
  const double nudge = 0x1p-42 * std::max(std::abs(value), problem.small_value);
  const Csr shifted = shifted_matrix(problem, value - nudge, 1);
  const Inverse inverse =
      factors_within(shifted, 30) ? factored_inverse(shifted, false) : Inverse();
  for (int pass = 0; inverse && pass < 4 && !pair.converged(); ++pass) {
    try {
      inverse(problem.mass_times(now), now);
    } catch (const ConvergenceError&) {
      return;
    }
    scal(1 / nrm2(now), now);
    copy_unchecked(now, x);
    pair = measure(problem, {value}, packed_copy(x))[0];
  }
}

}  // namespace

std::optional<Balanced> balanced(const EigenProblem& problem) {
  // Where M has no entries, only A shows the units.
  const bool scales_rows = problem.m && (problem.m->rows().spread() > 1e3 ||
                                         (problem.uneven() && lacks_rows(*problem.m)));
  const Vector factors = scales_rows ? row_factors(problem) : Vector();
  const std::optional<StrongParts> parts = parts_to_decouple(problem);
  const bool is_changed = scales_rows || parts;
  const auto taken = [&](const EigenOperand& operand) {
    const Csr matrix = scales_rows ? scale_rows(*operand.matrix(), factors) : *operand.matrix();
    return Logarithmic(parts ? parts->decoupled(matrix) : matrix);
  };
  const Logarithmic a = taken(problem.a);
  const std::vector<double> none(problem.rows);
  std::vector<double> d = symmetrising(a);
  if (!(a.squares(d) < a.squares(none))) d = none;
  equalise(a, d);

  // Round to powers of two: scaling errors would perturb a stiff problem's small eigenvalues.
  const double origin = d[0];
  for (double& each : d) each = std::round(each - origin);

  const auto [least, most] = std::ranges::minmax(d);
  if (most - least < 10 && !is_changed) return std::nullopt;
  std::optional<EigenOperand> m;
  if (problem.m) {
    const Logarithmic mass = taken(*problem.m);
    if (!(mass.squares(d) <= 4 * mass.squares(none) + std::pow(norm(mass.matrix), 2))) d = none;
    if (d == none && !is_changed) return std::nullopt;
    m = problem.m->replaced(mass.similar(d));
  }
  return Balanced{problem.with(problem.a.replaced(a.similar(d)), m), d};
}

Candidates unbalanced(const EigenProblem& problem, const Balanced& balance, Candidates found) {
  has_converged(balance.problem, found);
  std::vector<double> residuals;
  const std::vector<Index> good = converged_among(found.pairs, residuals);
  Candidates back{
      .vectors = Block(problem.device, Dtype::complex128, problem.rows, std::ssize(good)),
      .report = found.report,
      .exhaustive = found.exhaustive && good.size() == found.values.size()};
  const std::vector<double>& d = balance.logarithms;
  for (const Index j : good) {
    std::vector<Scalar> x = to_std_vector<Scalar>(found.vectors.view.columns(j));
    double peak = -HUGE_VAL;
    for (Index i = 0; i < problem.rows; ++i)
      peak = std::max(peak, std::log2(std::abs(x[i])) + d[i]);
    for (Index i = 0; i < problem.rows; ++i) x[i] *= std::exp2(std::min(d[i] - peak, 1000.0));
    scal(1 / nrm2(x), x);
    copy_unchecked(x, back.vectors.view.columns(std::ssize(back.values)));
    back.values.push_back(found.values[j] *
                          (problem.value_scale() / balance.problem.value_scale()));
  }

  has_converged(problem, back);
  for (Index j = 0; j < std::ssize(good); ++j) {
    if (back.pairs[j].converged()) continue;
    restore_vector(problem, back.values[j], back.vectors.view.columns(j), back.pairs[j]);
  }
  return back;
}

}  // namespace sparsa::detail
