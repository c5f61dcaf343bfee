#include "eigen/lobpcg/shifted_preconditioner.hpp"

#include <sparsa/algebra.hpp>
#include <utility>

#include "core/message.hpp"
#include "eigen/inverse.hpp"
#include "eigen/kernels/spectrum_floor.hpp"
#include "solve/select/costs.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

constexpr int most_changes = 8;
/// In nominal seconds, as in solve/select/costs.cpp: an iteration's small problem, and an entry of
/// the factors or a row of a vector in one solve on the host.
constexpr double small_problem = 3e-4;
constexpr double solved_entry = 2e-9;
constexpr double solved_row = 2e-8;
constexpr double iterations_with_factors = 15;

const Csr* mass_matrix(const EigenProblem& problem) {
  return problem.m ? problem.m->matrix() : nullptr;
}

}  // namespace

SpectrumFloor::SpectrumFloor(const EigenProblem& problem) {
  const Matrix& a = matrix_of(*problem.a.matrix());
  const Csr* m = mass_matrix(problem);
  const Vector masses = m != nullptr ? diagonal(*m) : Vector();
  with_wide(a.dtype, [&]<class T>(T) {
    using Find = kernels::FindSpectrumFloor<T>;
    const Find find{a.ref<T>(), m != nullptr ? elements<T>(masses.view()) : nullptr};
    const auto totals = reduce(a.device(), a.pattern->row_extent(), find);
    edge = Find::least(totals, Find::edge_below);
    centre = Find::least(totals, Find::centre_below);
    has_empty_row = totals.value[Find::empty_rows] > 0;
  });
}

ShiftedPreconditioner::ShiftedPreconditioner(const EigenProblem& problem)
    : problem_(problem),
      automatic_(problem.stated.preconditioner == nullptr),
      type_(automatic_ ? &amg_type : problem.stated.preconditioner),
      typical_(problem.typical_value *
               std::max(1.0, problem.a.rows().bulk / (problem.m ? problem.m->rows().bulk : 1))),
      slight_(1e-9 * typical_),
      least_distance_(1e-12 * typical_) {
  if (const auto* given = std::get_if<LinearOperator>(&problem.options.preconditioner)) {
    function_ = [given](ConstView r, View z) { apply_converted(*given, r, z); };
    return;
  }
  if (type_ == &none_type) return;
  const auto do_without = [&](const char* reason) {
    if (!automatic_) fail("preconditioner \"", name(), "\" ", reason);
    type_ = &none_type;
  };
  if (problem.a.matrix() == nullptr) {
    do_without("needs the entries of a matrix, and an operator has none");
    return;
  }
  const SpectrumFloor floor(problem);
  if (problem.m && mass_matrix(problem) == nullptr) {
    floor.centre > 0 && !floor.has_empty_row
        ? build(0)
        : do_without("needs A to have a positive diagonal, or M to be a matrix");
    return;
  }

  floor_ = floor;
  if (floor.centre <= 0 || (!problem.m && floor.edge > slight_)) {
    build(floor.edge - std::max(slight_, 1e-7 * std::abs(floor.edge)));
  } else {
    // With a positive diagonal the matrix is most likely semidefinite, whatever its discs say.
    build(floor.has_empty_row ? -slight_ : 0);
  }
}

Csr ShiftedPreconditioner::shifted(double shift) const {
  return shifted_matrix(problem_, shift, 1);
}

void ShiftedPreconditioner::build(double shift) {
  const EigenOptions& options = problem_.options;
  made_.reset();
  made_ =
      preconditioner(shift == 0 ? *problem_.a.matrix() : shifted(shift), std::string(type_->name),
                     {.device = problem_.device.name(),
                      .near_nullspace = options.near_nullspace,
                      .coordinates = options.coordinates});
  shift_ = shift;
  function_ = [this](ConstView r, View z) { made_->apply_into(r, z); };
}

bool ShiftedPreconditioner::factors_pay(const Pace& pace, double shift) {
  const Matrix& a = matrix_of(*problem_.a.matrix());
  const Costs costs(a);
  const auto width = static_cast<double>(pace.values.size());
  const auto solve = [&](double entries) {
    return width * (entries * solved_entry + double(a.rows()) * solved_row);
  };
  const double each = small_problem + width * costs.iteration({cg_method, amg_type}) +
                      (factors_ ? solve(double(estimate_->entries)) : 0);
  // An early convergence rate is unreliable, so limit what a factorisation may cost.
  const double stake = each * std::min(pace.remaining - iterations_with_factors,
                                       8 * static_cast<double>(pace.iterations));
  if (!estimate_) {
    if (stake < costs.direct_guess() + iterations_with_factors * solve(4 * double(a.nnz()))) {
      return false;
    }
    estimate_ = estimate_factors(matrix_of(shifted(shift)));
  }
  const auto entries = static_cast<double>(estimate_->entries);
  return estimate_->fits && stake > costs.direct(entries, estimate_->flops) +
                                        (factors_ ? 0 : iterations_with_factors * solve(entries));
}

/// Tries shifts ever further below `top`. A factorisation succeeds just if none of the spectrum is
/// below its shift.
bool ShiftedPreconditioner::factor(double top, double distance) {
  // The present shift is likely to do, if lowered enough for a singular matrix.
  double fallback = shift_ - (factors_ ? 0 : std::max(least_distance_, 1e-4 * distance));
  for (int tries = 0; tries < 24; ++tries) {
    double shift = top - distance;
    if (fallback < top && shift < fallback + distance) {
      if (factors_) return false;
      shift = std::exchange(fallback, HUGE_VAL);
    } else {
      distance *= 8;
    }
    try {
      factors_ = std::make_unique<Direct>(matrix_of(shifted(shift)),
                                          FactorizationOptions{.kind = FactorKind::cholesky},
                                          estimate_->analysis);
    } catch (const ValueError&) {
      continue;
    } catch (const MemoryError&) {
      break;
    }
    made_.reset();
    shift_ = shift;
    function_ = [this](ConstView r, View z) { factors_->apply(r, z); };
    return true;
  }
  estimate_->fits = false;
  return false;
}

bool ShiftedPreconditioner::review(const Pace& pace) {
  if (!floor_ || changes_ >= most_changes) return false;
  const double top = std::min(pace.values.front(), floor_->centre);
  const double distance =
      std::max({pace.values.back() - pace.values.front(), 4 * pace.fall, least_distance_});
  const bool too_high = top < shift_ - 0.01 * distance - slight_;
  const bool too_low = top - shift_ > 16 * distance + slight_;

  if (automatic_ && (!factors_ || too_low) && factors_pay(pace, top - distance)) {
    ++changes_;
    return factor(top, distance);
  }
  if (factors_ || !(too_high || (too_low && pace.remaining > 60))) return false;
  ++changes_;
  const double shift = top - 2 * distance;
  build(problem_.m ? shift : std::max(shift, floor_->edge - slight_));
  return true;
}

bool ShiftedPreconditioner::tied_at_zero(double lower, double upper) const {
  return upper - lower <= 1e-12 * typical_ && problem_.rtol * std::abs(upper) <= 1e-11 * typical_;
}

void ShiftedPreconditioner::keep_clear_of(double value) {
  const double clearance = 1e-5 * typical_;
  if (!floor_ || slight_ >= clearance) return;
  slight_ = clearance;
  least_distance_ = clearance;
  if (value - shift_ >= clearance) return;
  shift_ = value - clearance;
  if (factors_) {
    factors_->refresh(matrix_of(shifted(shift_)));
  } else {
    build(shift_);
  }
}

bool ShiftedPreconditioner::retreat() {
  if (!automatic_ || type_ == &none_type) return false;
  if (floor_ && made_ && shift_ > floor_->edge + slight_) {
    build(floor_->edge - slight_);
    return true;
  }
  function_ = nullptr;
  made_.reset();
  factors_.reset();
  floor_.reset();
  type_ = &none_type;
  return true;
}

}  // namespace sparsa::detail
