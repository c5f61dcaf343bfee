// Eigenpairs from the Krylov-Schur method on (A - shift M)^-1 M, and the choice of the shift.
#include <algorithm>
#include <sparsa/algebra.hpp>

#include "core/message.hpp"
#include "eigen/krylov/transformation.hpp"
#include "eigen/methods.hpp"
#include "eigen/verify.hpp"

namespace sparsa::detail {
namespace {

/// The share of a value's size by which a shift must differ from it, to be factored.
constexpr double least_nudge = 0x1p-42;

/// The greatest ratio of a row of A to one of M that is not empty.
double largest_value(const EigenProblem& problem) {
  if (!problem.m) return std::max(problem.a.rows().largest, problem.typical_value);
  const std::vector<double> stiffness = problem.a.row_norms();
  const std::vector<double> mass = problem.m->row_norms();
  double largest = problem.typical_value;
  for (Index i = 0; i < problem.rows; ++i) {
    if (mass[i] > 0) largest = std::max(largest, stiffness[i] / mass[i]);
  }
  return largest;
}

/// The first shift `from` - d that can be factored, where d grows from `least` by at least `factor`
/// each time until it passes `most`.
ShiftedInverse first_below(const EigenProblem& problem, Scalar from, double least, double most,
                           double factor, bool positive) {
  factor = std::max(factor, std::pow(most / least, 1.0 / 16));
  for (double distance = least;; distance *= factor) {
    const Scalar shift = from - distance;
    if (Inverse inverse = shifted_inverse(problem, shift, 1, positive)) return {shift, 1, inverse};
    if (!(distance < most)) return {};
  }
}

/// A shift that is an eigenvalue cannot be factored, so it is always moved a little.
ShiftedInverse inverse_near(const EigenProblem& problem, Scalar sigma) {
  const double least = least_nudge * std::max(std::abs(sigma), problem.small_value);
  const double most = problem.uneven() ? least_nudge * largest_value(problem) : 0;
  ShiftedInverse inverse =
      first_below(problem, sigma, least, std::max(most, 0x1p30 * least), 0x1p10, false);
  if (!inverse.apply)
    fail("A - sigma M is singular at and near sigma; A and M may share a null vector");
  return inverse;
}

/// Empty unless A is positive semidefinite.
ShiftedInverse inverse_below_zero(const EigenProblem& problem) {
  const double least = least_nudge * problem.small_value;
  // Rounding in large rows of A can make a zero eigenvalue negative. Rows of tiny mass add little.
  const double most =
      problem.uneven() ? least_nudge * problem.typical_value * problem.a.rows().spread() : least;
  return first_below(problem, 0, least, most, 0x1p10, true);
}

/// A shift just outside the wanted end of a Hermitian spectrum, as Cholesky's method confirms.
ShiftedInverse inverse_outside(const EigenProblem& problem, const Allowance& allowance) {
  if (problem.which == Which::smallest) {
    if (ShiftedInverse at_zero = inverse_below_zero(problem); at_zero.apply) return at_zero;
    // Estimating the end by Lanczos would need M^-1, or would see only the large rows.
    if (!problem.definite || problem.uneven()) {
      const double typical = problem.typical_value;
      return first_below(problem, 0, 1e-4 * typical, 100 * largest_value(problem), 16, true);
    }
  }
  if (!problem.definite || (problem.which == Which::magnitude && !peaks_at_the_top(problem)))
    return {};
  const double sign = problem.which == Which::smallest ? 1 : -1;
  const Inverse inverse_of_mass = problem.m ? mass_inverse(problem) : Inverse();
  if (problem.m && !inverse_of_mass) return {};
  KrylovSearch survey = plain_search(problem, inverse_of_mass);
  survey.k = 1;
  survey.merit = [sign](Scalar value) { return -sign * value.real(); };
  survey.border = {};
  const InvariantSubspace end = krylov_schur(survey, {allowance.stopping, 300});
  if (end.values.empty()) return {};
  const double edge = std::ranges::max(end.values, {}, survey.merit).real();
  double margin = std::max(end.first_residual / 16,
                           least_nudge * std::max(std::abs(edge), problem.typical_value));
  for (int attempt = 0; attempt < 8; ++attempt, margin *= 16) {
    const double shift = edge - sign * margin;
    if (Inverse inverse = shifted_inverse(problem, shift, sign, true))
      return {shift, sign, inverse};
  }
  return {};
}

Candidates around(const EigenProblem& problem, ShiftedInverse inverse, const Allowance& allowance) {
  if (problem.m && !problem.definite) {
    inverse.reach = 1e8 * std::max(largest_value(problem), std::abs(inverse.shift));
  }
  return searched(problem, inverted_search(problem, inverse), allowance);
}

/// For a singular M. With a shift beyond all finite eigenvalues, the transformed spectrum resembles
/// that of M^-1 A, and the infinite eigenvalues map to zero.
Candidates from_afar(const EigenProblem& problem, const Allowance& allowance) {
  double distance = 4 * largest_value(problem);
  for (Index spent = 0;;) {
    ShiftedInverse inverse =
        inverse_near(problem, problem.which == Which::smallest ? -distance : distance);
    inverse.reach = 1e4 * distance;
    KrylovSearch search = inverted_search(problem, inverse);
    search.spread = HUGE_VAL;
    Candidates found = searched(problem, search, allowance.after(spent));
    found.report.iterations = spent += found.report.iterations;
    double farthest = 0;
    for (const Scalar value : found.values) farthest = std::max(farthest, std::abs(value));
    if (found.report.gave_up() || !(farthest > distance / 2 && farthest < 1e5 * distance)) {
      return found;
    }
    distance = 4 * farthest;
  }
}

/// From sigma to the nearest and the farthest of the values, which may be none.
std::pair<double, double> distances_of(const EigenProblem& problem, const Candidates& found) {
  if (found.values.empty()) return {0, 0};
  const auto distance = [&](Scalar value) { return std::abs(value - *problem.sigma); };
  const auto [nearest, farthest] = std::ranges::minmax(found.values, {}, distance);
  return {distance(nearest), distance(farthest)};
}

/// Whether it failed in a way that a shift too near an eigenvalue would explain.
bool is_spoilt(const EigenProblem& problem, Candidates& found) {
  if (found.report.gave_up()) return found.report.reason == Reason::breakdown;
  return !has_converged(problem, found);
}

/// A shift very near an eigenvalue makes every solve huge. If that value is repeated or the
/// operator is not normal, rounding then spoils the pairs, so the search is repeated from further
/// away.
Candidates keeping_clear(const EigenProblem& problem, Candidates found,
                         const Allowance& allowance) {
  const Scalar centre = *problem.sigma;
  const double size = std::max(std::abs(centre), problem.small_value);
  double tried = 0;
  for (const double least : {0x1p-28 * size, 0x1p-18 * size}) {
    const auto [nearest, farthest] = distances_of(problem, found);
    const double clearance = std::max(1e-3 * farthest, least);
    if (clearance < 2 * tried || nearest > clearance / 10 || !is_spoilt(problem, found)) continue;
    tried = clearance;
    Candidates again = around(problem, inverse_near(problem, centre - clearance),
                              allowance.after(found.report.iterations));
    const Index spent = found.report.iterations + again.report.iterations;
    // Hermitian values are sound even if their vectors are not, and may show that the shift has
    // moved too far.
    const bool strayed = problem.definite && std::ssize(found.values) == problem.k &&
                         distances_of(problem, again).second > 1.001 * farthest + clearance / 1000;
    if (!strayed) found = std::move(again);
    found.report.iterations = spent;
  }
  return found;
}

Candidates near_sigma(const EigenProblem& problem, const Allowance& allowance) {
  const Scalar sigma = *problem.sigma;
  Index spent = 0;
  if (problem.inverse != nullptr) {
    Candidates found = around(problem, {sigma, 1, given_inverse(problem)}, allowance);
    if (!problem.has_matrices() || !is_spoilt(problem, found)) return found;
    spent = found.report.iterations;
  }
  Candidates found = around(problem, inverse_near(problem, sigma), allowance.after(spent));
  found.report.iterations += spent;
  return keeping_clear(problem, std::move(found), allowance);
}

bool has_semidefinite_mass(const EigenProblem& problem) {
  if (!problem.m) return true;
  const Csr& m = *problem.m->matrix();
  if (norm(m - m.adjoint()) > 1e-12 * norm(m)) return false;
  std::vector<double> padding = problem.m->units();
  for (double& each : padding) each = each > 0 ? 1e-10 * each : 1;
  const Csr padded =
      add(0.5, m, 0.5, m.adjoint()) + diagonal_matrix(padding, m.dtype(), m.device());
  return static_cast<bool>(factored_inverse(padded, true));
}

/// Whether each x^H (A - shift M) x has an imaginary part of at most `slope` times its real one. If
/// M is semidefinite, so then has each eigenvalue less the shift.
bool is_sectorial(const EigenProblem& problem, double shift, double slope) {
  const Csr a = shifted_matrix(problem, shift, 1).astype(Dtype::complex128);
  return std::ranges::all_of(std::array{1.0, -1.0}, [&](double side) {
    const Scalar turn(slope, side);
    return (side < 0 && problem.real) ||
           factored_inverse(add(turn, a, conj(turn), a.adjoint()), true);
  });
}

/// The leftmost or rightmost values of a problem that is not Hermitian, if its spectrum opens from
/// near zero towards the other side. They are then among the nearest to the sector's tip.
std::optional<Candidates> within_sector(const EigenProblem& problem, const Allowance& allowance) {
  if (!problem.wants_a_side() || !problem.has_matrices() ||
      !factors_within(*problem.a.matrix(), 10) || !has_semidefinite_mass(problem)) {
    return std::nullopt;
  }
  const double sign = problem.which == Which::smallest ? 1 : -1;
  for (const double distance :
       {0.0, 1e-5 * problem.small_value, 1e-2 * problem.typical_value, problem.typical_value}) {
    if (!is_sectorial(problem, -sign * distance, 10 * sign)) continue;
    ShiftedInverse inverse = inverse_near(problem, -sign * distance);
    inverse.slope = 10 * sign;
    return around(problem, inverse, allowance);
  }
  return std::nullopt;
}

Candidates at_an_end(const EigenProblem& problem, const Allowance& allowance) {
  if (!problem.hermitian) {
    if (std::optional<Candidates> found = within_sector(problem, allowance)) return *found;
    // A distant shift would do no better than the plain Krylov method, unless a singular M stopped
    // that.
    if (!problem.m || mass_inverse(problem)) return given_up("", Reason::refused);
  } else if (const ShiftedInverse inverse = inverse_outside(problem, allowance); inverse.apply) {
    // Those wanted are the nearest. Rounding may put a value beyond the shift, but not near it.
    EigenProblem near = problem;
    near.which = Which::magnitude;
    near.sigma = inverse.shift;
    Candidates found = around(near, inverse, allowance);
    return inverse.sign < 0 ? found : keeping_clear(near, std::move(found), allowance);
  }
  return problem.definite ? given_up("", Reason::refused) : from_afar(problem, allowance);
}

}  // namespace

bool peaks_at_the_top(const EigenProblem& problem) {
  return !problem.zero && inverse_below_zero(problem).apply;
}

Candidates by_shift_invert(const EigenProblem& problem, const Allowance& allowance) {
  Candidates found = problem.sigma ? near_sigma(problem, allowance) : at_an_end(problem, allowance);
  found.report.method = "shift_invert";
  if (found.exhaustive && !problem.one_sided && has_converged(problem, found)) {
    fail("k is ", problem.k, ", but M is singular, and only ", found.values.size(),
         " eigenvalues are finite");
  }
  return found;
}

}  // namespace sparsa::detail
