// Eigenpairs from the Krylov-Schur method, on A, on M^-1 A, or on (A - shift M)^-1 M.
#include <algorithm>

#include "device/message.hpp"
#include "eigenvalues/inverse.hpp"
#include "eigenvalues/krylov_schur.hpp"
#include "eigenvalues/methods.hpp"
#include "eigenvalues/verify.hpp"
#include "matrix/sparse_data.hpp"
#include "solve/costs.hpp"

namespace sparsa::detail {
namespace {

/// The size of an eigenvalue that is neither large nor small.
double typical_value(const EigenProblem& problem) {
  const double size = problem.a.typical_row() / (problem.m ? problem.m->typical_row() : 1);
  return size > 0 && size < HUGE_VAL ? size : 1;
}

/// `eigenvalue` gives the problem's value for one of the operator's.
KrylovSearch search_for(const EigenProblem& problem,
                        const std::function<Scalar(Scalar)>& eigenvalue) {
  KrylovSearch search{problem.device, problem.dtype,     problem.rows,
                      problem.k,      problem.hermitian, &problem.options};
  if (problem.m && problem.hermitian) {
    search.metric = [&](ConstView x, View y) { problem.m->apply(x, y); };
  }
  search.merit = [&, eigenvalue](Scalar value) { return problem.merit(eigenvalue(value)); };
  search.alike = [&, eigenvalue](Scalar a, Scalar b) {
    return std::abs(eigenvalue(a) - eigenvalue(b)) <=
           std::max(problem.rtol * std::abs(eigenvalue(a)),
                    rounding_share(problem) * typical_value(problem)) /
               10;
  };
  return search;
}

KrylovSearch plain_search(const EigenProblem& problem) {
  KrylovSearch search = search_for(problem, std::identity());
  search.queued = !problem.m && problem.a.matrix() != nullptr;
  search.apply = [&](ConstView x, View y) { problem.a.apply(x, y); };
  if (problem.m) {
    search.apply = [&, inverse = mass_inverse(problem)](ConstView x, View y) {
      inverse(problem.a.times(x), y);
    };
  }
  // The search measures a residual under M^-1, and the final test does not.
  const double margin = problem.m ? 1e-3 : problem.hermitian ? 0.5 : 0.1;
  search.aim = [&, margin](Scalar value, double largest) {
    return margin *
           std::max(problem.rtol * std::abs(value),
                    rounding_share(problem) / 20 * std::max(typical_value(problem), largest));
  };
  return search;
}

/// The matrix B with A V = M V B, for an orthonormal basis of an invariant subspace.
Projection projection_on(const EigenProblem& problem, const Arnoldi& basis) {
  const Index size = basis.size();
  const auto tested = [&](const Arnoldi& tests, const EigenOperand& operand) {
    Projection products(size, size);
    for (Index j = 0; j < size; ++j) {
      products.place(0, j, tests.products(operand.times(basis.vector(j))));
    }
    return products;
  };
  if (problem.hermitian || !problem.m) return tested(basis, problem.a);

  // V^H M V may be singular, so this is by least squares: with M V = Q R, B = R^-1 Q^H A V.
  Arnoldi range(problem.device, problem.dtype, problem.rows);
  range.reserve(size);
  for (Index j = 0; j < size; ++j) {
    if (range.append(problem.m->times(basis.vector(j))) == 0) return {};
  }
  const Projection r = tested(range, *problem.m);
  Projection b = tested(range, problem.a);
  for (Index j = 0; j < size; ++j) {
    for (Index i = size - 1; i >= 0; --i) {
      for (Index l = i + 1; l < size; ++l) b(i, j) -= r(i, l) * b(l, j);
      b(i, j) /= r(i, i);
    }
  }
  return b;
}

/// The Rayleigh-Ritz step with A and M themselves, which also mends what locking has neglected.
Candidates best_pairs(const EigenProblem& problem, const InvariantSubspace& subspace,
                      bool exact_values) {
  const Arnoldi& basis = subspace.basis;
  const Index size = basis.size();
  Candidates found{{}, {}, subspace.report};
  found.report.preconditioner = "none";
  if (size == 0) return found;

  Projection projected(size, size);
  if (exact_values && problem.hermitian && subspace.of_one_space) {
    for (Index j = 0; j < size; ++j) projected(j, j) = subspace.values[j];
  } else {
    projected = projection_on(problem, basis);
  }

  if (projected.rows() == 0) return found;
  auto form = SchurForm::of(projected, !is_complex(problem.dtype), problem.hermitian);
  if (!form) return found;
  const Projection coordinates = wanted_pairs(problem, *form, found.values);
  found.vectors = Block(problem.device, problem.hermitian ? problem.dtype : Dtype::complex128,
                        problem.rows, coordinates.cols());
  basis.combine(coordinates, found.vectors);
  return found;
}

Candidates given_up(const char* reason) {
  Candidates none;
  none.report.reason = reason;
  none.report.preconditioner = "none";
  return none;
}

bool each_converged(const EigenProblem& problem, const Candidates& found) {
  return std::ranges::all_of(measure(problem, found.values, found.vectors),
                             &PairMeasure::converged);
}

bool has_converged(const EigenProblem& problem, const Candidates& found) {
  return std::ssize(found.values) == problem.k && each_converged(problem, found);
}

/// Rounding leaves a basis some of the far end of the spectrum, which A then magnifies, most of all
/// in penalty rows. One more solve for each vector removes it.
InvariantSubspace purified(const KrylovSearch& search, const InvariantSubspace& rough) {
  InvariantSubspace pure{Arnoldi(search.device, search.dtype, search.rows, search.metric)};
  pure.report = rough.report;
  pure.basis.reserve(rough.basis.size());
  const Block image(search.device, search.dtype, search.rows);
  for (Index j = 0; j < rough.basis.size(); ++j) {
    search.apply(rough.basis.vector(j), image);
    pure.basis.append(image);
  }
  return pure;
}

Candidates searched(const EigenProblem& problem, const KrylovSearch& search, Allowance allowance) {
  try {
    const InvariantSubspace subspace = krylov_schur(search, allowance);
    Candidates found = best_pairs(problem, subspace, !search.inverted && !problem.m);
    if (!search.inverted || !found.report.reason.empty() || has_converged(problem, found)) {
      return found;
    }
    const InvariantSubspace pure = purified(search, subspace);
    if (pure.basis.size() < subspace.basis.size()) return found;
    Candidates mended = best_pairs(problem, pure, false);
    return has_converged(problem, mended) ? std::move(mended) : std::move(found);
  } catch (const ConvergenceError& error) {
    Candidates none = given_up("breakdown");
    none.report.rationale = join("A solve with ", search.inverted ? "A - sigma M" : "M",
                                 " failed, and was ", error.what(), ".");
    return none;
  }
}

/// (sign (A - shift M))^-1
struct ShiftedInverse {
  Scalar shift;
  double sign = 1;
  Inverse apply = {};
};

Candidates inverted_search(const EigenProblem& problem, const ShiftedInverse& inverse,
                           Allowance allowance) {
  KrylovSearch search = search_for(problem, [&](Scalar value) {
    return inverse.shift + inverse.sign / (std::abs(value) > 1e-150 ? value : 1e-150);
  });
  search.inverted = true;
  search.spread = 1e3;
  search.apply = [&](ConstView x, View y) { inverse.apply(problem.mass_times(x), y); };
  // A times this residual is the true one, so it must be small; and its last digits come quickly.
  search.aim = [&](Scalar value, double) { return 1e-7 * problem.rtol * std::abs(value); };
  return searched(problem, search, allowance);
}

/// A shift that is an eigenvalue cannot be factored, so it is always moved a little.
ShiftedInverse inverse_near(const EigenProblem& problem, Scalar sigma) {
  double nudge = 0x1p-42 * std::max(std::abs(sigma), typical_value(problem));
  for (int attempt = 0; attempt < 4; ++attempt, nudge *= 0x1p10) {
    const Scalar shift = sigma - nudge;
    if (Inverse inverse = shifted_inverse(problem, shift, 1, false)) return {shift, 1, inverse};
  }
  fail("A - sigma M is singular at and near sigma; A and M may share a null vector");
}

/// Empty unless A is positive semidefinite.
ShiftedInverse inverse_below_zero(const EigenProblem& problem) {
  const double shift = -0x1p-42 * typical_value(problem);
  return {shift, 1, shifted_inverse(problem, shift, 1, true)};
}

/// A shift just outside the wanted end of a Hermitian spectrum, as Cholesky's method confirms.
ShiftedInverse inverse_outside(const EigenProblem& problem, Allowance allowance) {
  if (problem.which != Which::largest) {
    ShiftedInverse at_zero = inverse_below_zero(problem);
    if (at_zero.apply && problem.which == Which::smallest) return at_zero;
    // Only a semidefinite matrix is sure to have its largest magnitudes at one end.
    if (!at_zero.apply && problem.which == Which::magnitude) return {};
  }
  const double sign = problem.which == Which::smallest ? 1 : -1;
  KrylovSearch survey = plain_search(problem);
  survey.k = 1;
  survey.merit = [sign](Scalar value) { return -sign * value.real(); };
  const InvariantSubspace end = krylov_schur(survey, {allowance.watch, 300});
  if (end.values.empty()) return {};
  const double edge = std::ranges::max(end.values, {}, survey.merit).real();
  double margin =
      std::max(end.first_residual / 16, 0x1p-42 * std::max(std::abs(edge), typical_value(problem)));
  for (int attempt = 0; attempt < 8; ++attempt, margin *= 16) {
    const double shift = edge - sign * margin;
    if (Inverse inverse = shifted_inverse(problem, shift, sign, true))
      return {shift, sign, inverse};
  }
  return {};
}

/// From sigma to the nearest and the farthest of the values, which may be none.
std::pair<double, double> distances_of(const EigenProblem& problem, const Candidates& found) {
  if (found.values.empty()) return {0, 0};
  const auto distance = [&](Scalar value) { return std::abs(value - *problem.sigma); };
  const auto [nearest, farthest] = std::ranges::minmax(found.values, {}, distance);
  return {distance(nearest), distance(farthest)};
}

/// Whether it failed in a way that a shift too near an eigenvalue would explain.
bool is_spoilt(const EigenProblem& problem, const Candidates& found) {
  if (!found.report.reason.empty()) return found.report.reason == "breakdown";
  return !each_converged(problem, found);
}

Candidates near_sigma(const EigenProblem& problem, Allowance allowance) {
  const Scalar sigma = *problem.sigma;
  if (problem.options.inverse) {
    return inverted_search(problem, {sigma, 1, given_inverse(problem, problem.a.scale())},
                           allowance);
  }
  // Where the shift is nearly an eigenvalue, every solve is huge. If that value is repeated, or the
  // matrix is not normal, their rounding spoils the pairs; so the search keeps more distance.
  Candidates found = inverted_search(problem, inverse_near(problem, sigma), allowance);
  const double size = std::max(std::abs(sigma), typical_value(problem));
  double tried = 0;
  for (const double least : {0x1p-28 * size, 0x1p-18 * size}) {
    const auto [nearest, farthest] = distances_of(problem, found);
    const double clearance = std::max(1e-3 * farthest, least);
    if (clearance < 2 * tried || nearest > clearance / 10 || !is_spoilt(problem, found)) continue;
    tried = clearance;
    Allowance rest = allowance;
    if (rest.iterations) *rest.iterations -= found.report.iterations;
    Candidates again = inverted_search(problem, inverse_near(problem, sigma - clearance), rest);
    const Index spent = found.report.iterations + again.report.iterations;
    // Hermitian values are sound even if their vectors are not, and may show that it has strayed.
    const bool strayed = problem.hermitian && std::ssize(found.values) == problem.k &&
                         distances_of(problem, again).second > 1.001 * farthest + clearance / 1000;
    if (!strayed) found = std::move(again);
    found.report.iterations = spent;
  }
  return found;
}

}  // namespace

Candidates by_krylov(const EigenProblem& problem, Allowance allowance) {
  KrylovSearch search = plain_search(problem);
  if (const Csr* a = problem.a.matrix(); a != nullptr && allowance.has_successor) {
    // Now and then: would factors cost less than has been spent? For eigs, the dense method does.
    const double step = Costs(matrix_of(*a), 32).iteration({"gmres", "none"});
    search.too_slow = [&, a, step, due = Index{1500}](Index steps) mutable {
      if (steps < due) return false;
      if (!problem.hermitian) return true;
      due *= 2;
      if (!factors_within(*a, step * static_cast<double>(steps))) return false;
      if (problem.which != Which::magnitude || inverse_below_zero(problem).apply) return true;
      due = std::numeric_limits<Index>::max();
      return false;
    };
  }
  Candidates found = searched(problem, search, allowance);
  found.report.method = problem.hermitian ? "lanczos" : "arnoldi";
  return found;
}

Candidates by_shift_invert(const EigenProblem& problem, Allowance allowance) {
  Candidates found = given_up("refused");
  if (problem.sigma) {
    found = near_sigma(problem, allowance);
  } else if (const ShiftedInverse inverse = inverse_outside(problem, allowance); inverse.apply) {
    found = inverted_search(problem, inverse, allowance);
  }
  found.report.method = "shift_invert";
  return found;
}

}  // namespace sparsa::detail
