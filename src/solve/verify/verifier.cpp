#include "solve/verify/verifier.hpp"

#include <algorithm>
#include <cmath>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "direct/sensitivity.hpp"
#include "operator/ghost_product.hpp"
#include "solve/verify/kernels/error_signs.hpp"

namespace sparsa::detail {

using kernels::ColumnCheck;
using kernels::RowKind;
using kernels::Wide;

namespace {

using Input = kernels::MeasureInput<double>;

Block block_for(const Matrix& a, Dtype dtype, int columns) {
  return {a.device(), dtype, a.rows(), columns};
}

}  // namespace

Verifier::Verifier(Operator& a, const Matrix& matrix, const Analysis& analysis,
                   Nullspace* nullspace, Nullspace* left_nullspace, const Reducer& reducer,
                   int columns)
    : a_(a),
      stored_(analysis.halo ? &dynamic_cast<DividedOperator&>(a).whole()
                            : dynamic_cast<MatrixOperator*>(&a)),
      matrix_(matrix),
      analysis_(analysis),
      nullspace_(nullspace),
      left_nullspace_(left_nullspace),
      reducer_(reducer),
      columns_(columns),
      b_(block_for(matrix, widened(matrix.dtype), columns)),
      r_(block_for(matrix, widened(matrix.dtype), columns)),
      x_(with_room(matrix.dtype)),
      handed_(block_for(matrix, matrix.dtype, columns)),
      correction_(with_room(matrix.dtype)),
      denominators_(Buffer::of<kernels::Denominator>(matrix.device(), matrix.rows() * columns)),
      checks_(Buffer::of<ColumnCheck>(matrix.device(), columns)) {
  a.reserve(columns);
  if (stored_ != nullptr) stored_->reserve(columns);
  reserve();
}

Block Verifier::with_room(Dtype dtype) const {
  Block block(matrix_.device(), dtype, matrix_.cols(), columns_);
  block.view.rows = matrix_.rows();
  return block;
}

void Verifier::share(const Block& block) const {
  detail::share(analysis_.halo, block.buffer, columns_ * size_of(block.view.dtype));
}

void Verifier::reserve() {
  for (Nullspace* known : {nullspace_, left_nullspace_}) {
    if (known != nullptr) known->reserve(columns_);
  }
}

void Verifier::follow_matrix() {
  if (fields_) fields_->invalidate();
}

void Verifier::measure_input(bool guessed) {
  extended_ = by_fields_ = false;
  reserve();
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    sweep(x_.view.device, extent_of(x_),
          kernels::MeasureInput<T>{b_.as<Wide<T>>(), guessed ? x_.as<T>() : nullptr,
                                   analysis_.weights.as<double>(), names_of(analysis_.halo).first,
                                   checks_.as<ColumnCheck>()},
          reducer_);
    if (beyond_range() != nullptr) {
      const ConstView parts = beyond_range()->counted(beyond_range()->coefficients(b_));
      sweep(parts.device, extent_of(parts),
            kernels::MeasureNullPart<Wide<T>>{elements<Wide<T>>(parts), checks_.as<ColumnCheck>()},
            reducer_);
    }
  });
  if (guessed && nullspace_ != nullptr) nullspace_->project(x_);
  solve_dirichlet_rows(x_);
}

Verifier::Checks Verifier::load(ConstView b, std::optional<ConstView> x0,
                                std::optional<Index> first_column, bool conjugated) {
  copy_unchecked(b, b_, conjugated);
  if (x0) {
    copy_unchecked(*x0, x_, conjugated);
  } else {
    x_.buffer.fill(0);
  }
  measure_input(x0.has_value());
  Checks checks = measure(!x0 && analysis_.dirichlet_row < 0 ? Product::zero : Product::plain);
  require_finite(checks, x0, first_column);
  if (!x0) return checks;

  // This also makes 0 the answer to b = 0, whatever the guess.
  const double too_far = 1 / std::sqrt(epsilon_of(matrix_.dtype));
  std::uint32_t dropped = 0;
  for (int c = 0; c < columns_; ++c) {
    const ColumnCheck& check = checks[c];
    const bool near = check.r.plain < too_far * check.b.plain && std::isfinite(check.r.weighted);
    if (!near || check.found.flagged(Input::bad_x) >= 0) dropped |= 1U << c;
  }
  return dropped != 0 ? start_over(dropped) : audit(checks);
}

Verifier::Checks Verifier::start_from(ConstView guess) {
  copy_unchecked(guess, x_);
  if (nullspace_ != nullptr) nullspace_->project(x_);
  solve_dirichlet_rows(x_);
  return measure();
}

void Verifier::load_homogeneous() {
  b_.buffer.fill(0);
  fill(x_, 1);
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    sweep(x_.view.device, extent_of(x_), kernels::MixSigns<T>{x_.as<T>(), x_.as<T>()});
  });
  measure_input(true);
  extend();
}

void Verifier::extend() {
  if (extended_) return;
  if (stored_ != nullptr) {
    if (!old_low_.buffer) {
      low_ = with_room(b_.view.dtype);
      old_low_ = block_for(matrix_, b_.view.dtype, columns_);
    }
    low_.buffer.fill(0);
  }
  extended_ = true;
  if (stored_ != nullptr) measure();
}

Verifier::Checks Verifier::start_over(std::uint32_t columns) {
  for (int c = 0; c < columns_; ++c) {
    if ((columns >> c & 1) == 0) continue;
    fill(x_.view.columns(c), 0);
    if (low_.buffer) fill(low_.view.columns(c), 0);
  }
  solve_dirichlet_rows(x_);
  return measure();
}

void Verifier::set_aside(int column) {
  if (!aside_.buffer) aside_ = block_for(matrix_, matrix_.dtype, columns_);
  copy_unchecked(x_.view.columns(column), aside_.view.columns(column));
}

void Verifier::take_back(int column) {
  copy_unchecked(aside_.view.columns(column), x_.view.columns(column));
}

void Verifier::solve_dirichlet_rows(View x) {
  if (analysis_.dirichlet_row < 0) return;
  with_scalar(x.dtype, [&]<class T>(T) {
    sweep(
        x.device, extent_of(x),
        kernels::SetDirichletRows<T>{matrix_.ref<T>(), analysis_.kinds.as<RowKind>(),
                                     analysis_.diagonal.as<T>(), b_.as<Wide<T>>(), elements<T>(x)});
  });
}

void Verifier::require_finite(const Checks& checks, std::optional<ConstView> x0,
                              std::optional<Index> first_column) const {
  for (int c = 0; c < columns_; ++c) {
    // The flagged value may be on another rank, or be a finite guess that overflowed in the
    // matrix's type.
    const auto search = [&](const char* name, ConstView block, int flag) {
      if (checks[c].found.flagged(flag) < 0) return;
      const Block wide = packed_copy(block.columns(c), matrix_.device(), Dtype::complex128);
      const kernels::FindNotFinite find{wide.as<double>()};
      if (const Index part = reduce(matrix_.device(), {2 * block.rows}, find).flagged(0);
          part >= 0) {
        fail(name, " has a value that is not finite, at row ", part / 2,
             first_column ? join(", column ", *first_column + c) : "", " (from 0)");
      }
      // Collective, so that the other ranks learn of a failure here.
      sum_over(analysis_.halo, 0);
    };
    search("b", b_, Input::bad_b);
    if (x0) search("x0", *x0, Input::bad_x);
  }
}

Verifier::Checks Verifier::hand_over(bool weighted) {
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    sweep(x_.view.device, extent_of(x_),
          kernels::HandOver<T>{weighted ? analysis_.weights.as<double>() : nullptr,
                               r_.as<Wide<T>>(), handed_.as<T>(), checks_.as<ColumnCheck>()},
          reducer_);
  });
  return fetch_checks();
}

void Verifier::add_correction(std::uint32_t columns, bool weighted, View correction, View x,
                              bool extended) {
  if (nullspace_ != nullptr) nullspace_->project(correction);
  with_scalar(x.dtype, [&]<class T>(T) {
    sweep(x.device, extent_of(x),
          kernels::ApplyCorrection<T>{
              checks_.as<ColumnCheck>(), columns, weighted, elements<T>(correction), elements<T>(x),
              extended ? low_.as<Wide<T>>() : nullptr, old_low_.as<Wide<T>>()},
          reducer_);
  });
  if (analysis_.dirichlet_rows_last) solve_dirichlet_rows(x);
}

View Verifier::preview(std::uint32_t columns, bool weighted,
                       const std::function<void(View)>& write) {
  for (Block* block : {&preview_x_, &preview_correction_}) {
    if (!block->buffer) *block = block_for(matrix_, matrix_.dtype, columns_);
  }
  write(preview_correction_);
  copy_unchecked(x_, preview_x_);
  add_correction(columns, weighted, preview_correction_, preview_x_, false);
  return preview_x_;
}

Verifier::Checks Verifier::correct(std::uint32_t columns, bool weighted) {
  add_correction(columns, weighted, correction_, x_, extended_);
  Checks checks = measure();
  for (ColumnCheck& check : checks) {
    // The residual does not show an unknown whose column is empty.
    if (std::isinf(check.largest_x)) check.r.plain = INFINITY;
  }
  return checks;
}

Verifier::Checks Verifier::undo(std::uint32_t columns) {
  for (int c = 0; c < columns_; ++c) {
    if ((columns >> c & 1) == 0) continue;
    copy_unchecked(correction_.view.columns(c), x_.view.columns(c));
    if (extended_ && low_.buffer) copy_unchecked(old_low_.view.columns(c), low_.view.columns(c));
  }
  return measure();
}

Verifier::Checks Verifier::measure() {
  return extended_ && stored_ != nullptr ? measure(Product::accurate)
                                         : audit(measure(Product::plain));
}

Verifier::Checks Verifier::audit(Checks checks) {
  const double noise = 16 * epsilon_of(Dtype::float64) * analysis_.largest_norm;
  const bool doubtful = std::ranges::any_of(checks, [&](const ColumnCheck& check) {
    return check.r.plain < noise * (check.scale.plain * check.largest_x);
  });
  return doubtful ? measure(Product::accurate) : std::move(checks);
}

Verifier::Checks Verifier::measure(Product product) {
  share(x_);
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    using Step = kernels::ResidualStep<T>;
    const Device device = x_.view.device;
    const auto* weights = analysis_.weights.as<double>();
    const Step step{b_.as<Wide<T>>(), weights, r_.as<Wide<T>>(), checks_.as<ColumnCheck>()};
    if (product == Product::zero) {
      const kernels::RowProduct<kernels::NoRows, Step> copy{step, {}, nullptr, nullptr, nullptr};
      sweep(device, extent_of(x_), copy, reducer_);
    } else if (product == Product::accurate) {
      if (extended_) share(low_);
      const bool has_hubs =
          matrix_.pattern->longest_row > kernels::AccurateResidual<T>::longest_unshared;
      sweep(device, has_hubs ? matrix_.pattern->row_extent(columns_) : extent_of(x_),
            kernels::AccurateResidual<T>{step, matrix_.ref<T>(), x_.as<T>(),
                                         extended_ ? low_.as<Wide<T>>() : nullptr},
            reducer_);
    } else if (stored_ != nullptr) {
      stored_->plan().multiply<T>(x_.as<T>(), columns_, step, stored_->scratch(), reducer_);
    } else {
      a_.apply(x_, handed_);
      sweep(device, extent_of(x_), kernels::ResidualOfProduct<T>{step, handed_.as<T>()}, reducer_);
    }
    if (beyond_range() != nullptr) {
      // Twice: rounding leaves a trace of a large null component, on which a method diverges.
      beyond_range()->project(r_);
      beyond_range()->project(r_);
    }
    sweep(device, extent_of(x_),
          kernels::ConfineResidual<T>{analysis_.kinds.as<RowKind>(), weights, x_.as<T>(),
                                      r_.as<Wide<T>>(), checks_.as<ColumnCheck>()},
          reducer_);
  });
  return fetch_checks();
}

void Verifier::measure_bound() {
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    const T* diagonal = analysis_.diagonal.as<T>();
    sweep(matrix_.device(), extent_of(x_),
          kernels::DivideByDiagonal<T>{diagonal, b_.as<Wide<T>>(), correction_.as<T>()});
    share(correction_);
    sweep(matrix_.device(), matrix_.pattern->row_extent(columns_),
          kernels::MeasureBound<T>{matrix_.ref<T>(), diagonal, correction_.as<T>(),
                                   r_.as<Wide<T>>(), checks_.as<ColumnCheck>()},
          reducer_);
  });
}

void Verifier::probe_terms(double floor) {
  // One random probe underestimates |A| |x| a thousandfold in about one row in a thousand.
  constexpr unsigned probes = 3;
  if (!probed_) probed_ = Buffer::of<double>(matrix_.device(), x_.view.size());
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    for (unsigned salt = 0; salt < probes; ++salt) {
      sweep(x_.view.device, extent_of(x_),
            kernels::ScatterSizes<T>{x_.as<T>(), checks_.as<ColumnCheck>(), floor, salt,
                                     correction_.as<T>()});
      a_.apply(correction_, handed_);
      sweep(x_.view.device, extent_of(x_),
            kernels::GatherSizes<T>{handed_.as<T>(), salt == 0, probed_.as<double>()});
    }
  });
}

Verifier::Checks Verifier::measure_backward(const Floors& floors) {
  if (stored_ == nullptr) {
    probe_terms(floors.of_operator);
    return measure_backward(nullptr, probed_.as<double>());
  }
  if (!by_fields_) {
    Checks checks = measure_backward(nullptr, nullptr);
    by_fields_ = std::ranges::any_of(checks, [&](const ColumnCheck& check) {
      return check.signs.backward > floors.needed_above;
    });
    if (!by_fields_) return checks;
  }
  if (!fields_) fields_.emplace(matrix_, analysis_, columns_);
  return measure_backward(fields_->floors(x_, b_, checks_.as<ColumnCheck>()), nullptr);
}

Verifier::Checks Verifier::measure_backward(const double* floors, const double* probed) {
  // An operator's residual is only as accurate as its products.
  const double mask = !extended_          ? 0
                      : probed != nullptr ? epsilon_of(matrix_.dtype)
                                          : kernels::mask_level(is_single(matrix_.dtype));
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    sweep(matrix_.device(), matrix_.pattern->summary_extent(columns_),
          kernels::MeasureBackward<T>{{matrix_.ref<T>(), x_.as<T>(), floors},
                                      probed,
                                      analysis_.weights.as<double>(),
                                      b_.as<Wide<T>>(),
                                      mask,
                                      r_.as<Wide<T>>(),
                                      denominators_.as<kernels::Denominator>(),
                                      checks_.as<ColumnCheck>()},
          reducer_);
  });
  return fetch_checks();
}

Verifier::Checks Verifier::measure_change(double threshold, double noise) {
  if (nullspace_ != nullptr) nullspace_->project(correction_);
  share(correction_);
  if (stored_ == nullptr) a_.apply(correction_, handed_);
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    sweep(matrix_.device(), matrix_.pattern->summary_extent(columns_),
          kernels::MeasureChange<T>{matrix_.ref<T>(), x_.as<T>(), correction_.as<T>(),
                                    stored_ == nullptr ? handed_.as<T>() : nullptr,
                                    r_.as<Wide<T>>(), denominators_.as<kernels::Denominator>(),
                                    threshold, noise, checks_.as<ColumnCheck>()},
          reducer_);
  });
  return fetch_checks();
}

Verifier::Checks Verifier::measure_along(ConstView left_null_vector) {
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    sweep(x_.view.device, extent_of(x_),
          kernels::MeasureAlong<T>{elements<T>(left_null_vector), b_.as<Wide<T>>(),
                                   checks_.as<ColumnCheck>()},
          reducer_);
  });
  return fetch_checks();
}

bool Verifier::may_be_null() const {
  return !is_single(matrix_.dtype) || rounding_explains(matrix_, x_, x_, analysis_.halo);
}

Verifier::Checks Verifier::fetch_checks() const {
  return fetch(checks_.as<ColumnCheck>(), checks_.device(), columns_);
}

}  // namespace sparsa::detail
