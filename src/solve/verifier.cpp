#include "solve/verifier.hpp"

#include <algorithm>
#include <cmath>

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "kernels/equilibrate.hpp"
#include "ranks/ghost_product.hpp"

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

Verifier::Verifier(Operator& a, const Matrix& matrix, const Inspection& inspection,
                   Nullspace* nullspace, Nullspace* left_nullspace, const Reducer& reducer,
                   int columns)
    : a_(a),
      stored_(inspection.halo ? &dynamic_cast<DividedOperator&>(a).whole()
                              : dynamic_cast<MatrixOperator*>(&a)),
      matrix_(matrix),
      inspection_(inspection),
      nullspace_(nullspace),
      left_nullspace_(left_nullspace),
      reducer_(reducer),
      columns_(columns),
      b_(block_for(matrix, widened(matrix.dtype), columns)),
      x_(matrix.device(), matrix.dtype, matrix.cols(), columns),
      residual_(block_for(matrix, matrix.dtype, columns)),
      correction_(block_for(matrix, matrix.dtype, columns)),
      checks_(Buffer::of<ColumnCheck>(matrix.device(), columns)) {
  x_.view.rows = matrix.rows();
  a.reserve(columns);
  if (stored_ != nullptr) stored_->reserve(columns);
  for (Nullspace* known : {nullspace, left_nullspace}) {
    if (known != nullptr) known->reserve(columns);
  }
}

Verifier::Checks Verifier::load(ConstView b, std::optional<ConstView> x0,
                                std::optional<Index> first_column, bool conjugated) {
  copy_unchecked(b, b_, conjugated);
  if (x0) {
    copy_unchecked(*x0, x_, conjugated);
  } else {
    x_.buffer.fill(0);
  }
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    sweep(x_.view.device, extent_of(x_),
          kernels::MeasureInput<T>{b_.as<Wide<T>>(), x0 ? x_.as<T>() : nullptr,
                                   inspection_.weights.as<double>(), checks_.as<ColumnCheck>()},
          reducer_);
    if (beyond_range() != nullptr) {
      const ConstView parts = beyond_range()->counted(beyond_range()->coefficients(b_));
      sweep(parts.device, extent_of(parts),
            kernels::MeasureNullPart<Wide<T>>{elements<Wide<T>>(parts), checks_.as<ColumnCheck>()},
            reducer_);
    }
    if (x0 && nullspace_ != nullptr) nullspace_->project(x_);
  });
  solve_dirichlet_rows(x_);
  Checks checks = measure(!x0 && inspection_.dirichlet_row < 0 ? Product::zero : Product::plain);
  require_finite(checks, x0, first_column);
  if (!x0) return checks;

  // This also makes 0 the answer to b = 0, whatever the guess.
  const double too_far = 1 / std::sqrt(epsilon_of(matrix_.dtype));
  std::uint32_t dropped = 0;
  for (int c = 0; c < columns_; ++c) {
    const ColumnCheck& check = checks[c];
    const bool near = check.r < too_far * check.b && std::isfinite(check.weighted_r);
    if (!near || check.found.flagged(Input::bad_x) >= 0) dropped |= 1U << c;
  }
  return audit(dropped != 0 ? start_over(dropped) : checks);
}

Verifier::Checks Verifier::start_over(std::uint32_t columns) {
  for (int c = 0; c < columns_; ++c) {
    if ((columns >> c & 1) != 0) fill(x_.view.columns(c), 0);
  }
  solve_dirichlet_rows(x_);
  return measure(Product::plain);
}

void Verifier::set_aside(int column) {
  if (!aside_.buffer) aside_ = block_for(matrix_, matrix_.dtype, columns_);
  copy_unchecked(x_.view.columns(column), aside_.view.columns(column));
}

void Verifier::take_back(int column) {
  copy_unchecked(aside_.view.columns(column), x_.view.columns(column));
}

void Verifier::solve_dirichlet_rows(View x) {
  if (inspection_.dirichlet_row < 0) return;
  with_scalar(x.dtype, [&]<class T>(T) {
    sweep(x.device, extent_of(x),
          kernels::SetDirichletRows<T>{matrix_.ref<T>(), inspection_.kinds.as<RowKind>(),
                                       inspection_.diagonal.as<T>(), b_.as<Wide<T>>(),
                                       elements<T>(x)});
  });
}

void Verifier::require_finite(const Checks& checks, std::optional<ConstView> x0,
                              std::optional<Index> first_column) const {
  for (int c = 0; c < columns_; ++c) {
    // What was flagged may be on another rank, or a finite guess that overflowed in the matrix's
    // type.
    const auto search = [&](const char* name, ConstView block, int flag) {
      if (checks[c].found.flagged(flag) < 0) return;
      const Block wide = packed_copy(block.columns(c), matrix_.device(), Dtype::complex128);
      const kernels::FindNotFinite find{wide.as<double>()};
      if (const Index part = reduce(matrix_.device(), {2 * block.rows}, find).flagged(0);
          part >= 0) {
        fail(name, " has a value that is not finite, at row ", part / 2,
             first_column ? join(", column ", *first_column + c) : "", " (from 0)");
      }
      // The other ranks stop here.
      sum_over(inspection_.halo, 0);
    };
    search("b", b_, Input::bad_b);
    if (x0) search("x0", *x0, Input::bad_x);
  }
}

void Verifier::weigh_residual() {
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    sweep(x_.view.device, extent_of(x_),
          kernels::WeighRows<T>{inspection_.weights.as<double>(), false, checks_.as<ColumnCheck>(),
                                residual_.as<T>(), residual_.as<T>()});
  });
}

void Verifier::add_correction(std::uint32_t columns, bool weighted, View correction, View x) {
  if (nullspace_ != nullptr) nullspace_->project(correction);
  with_scalar(x.dtype, [&]<class T>(T) {
    sweep(x.device, extent_of(x),
          kernels::ApplyCorrection<T>{checks_.as<ColumnCheck>(), columns, weighted,
                                      elements<T>(correction), elements<T>(x)},
          reducer_);
  });
  if (inspection_.dirichlet_rows_last) solve_dirichlet_rows(x);
}

View Verifier::preview(std::uint32_t columns, bool weighted,
                       const std::function<void(View)>& write) {
  for (Block* block : {&preview_x_, &preview_correction_}) {
    if (!block->buffer) *block = block_for(matrix_, matrix_.dtype, columns_);
  }
  write(preview_correction_);
  copy_unchecked(x_, preview_x_);
  add_correction(columns, weighted, preview_correction_, preview_x_);
  return preview_x_;
}

Verifier::Checks Verifier::correct(std::uint32_t columns, bool weighted) {
  add_correction(columns, weighted, correction_, x_);
  Checks checks = audit(measure(Product::plain));
  for (ColumnCheck& check : checks) {
    // The residual does not show an unknown whose column is empty.
    if (std::isinf(check.largest_x)) check.r = check.reducible = INFINITY;
  }
  return checks;
}

Verifier::Checks Verifier::audit(Checks checks) {
  const double noise = 16 * epsilon_of(Dtype::float64) * inspection_.largest_norm;
  const bool doubtful = std::ranges::any_of(checks, [&](const ColumnCheck& check) {
    return check.r < noise * (check.scale * check.largest_x);
  });
  return doubtful ? measure(Product::accurate) : std::move(checks);
}

void Verifier::undo(int column) {
  copy_unchecked(correction_.view.columns(column), x_.view.columns(column));
}

void Verifier::share_x() const {
  share(inspection_.halo, x_.buffer, columns_ * size_of(matrix_.dtype));
}

Verifier::Checks Verifier::measure(Product product) {
  if (product != Product::zero) share_x();
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    using Step = kernels::ResidualStep<T>;
    const Step step{b_.as<Wide<T>>(), inspection_.weights.as<double>(), residual_.as<T>(),
                    checks_.as<ColumnCheck>()};
    if (product == Product::zero) {
      const kernels::RowProduct<kernels::NoRows, Step> copy{step, {}, nullptr, nullptr, nullptr};
      sweep(x_.view.device, extent_of(x_), copy, reducer_);
    } else if (product == Product::accurate) {
      sweep(x_.view.device, extent_of(x_),
            kernels::AccurateResidual<T>{step, matrix_.ref<T>(), x_.as<T>()}, reducer_);
    } else if (stored_ != nullptr) {
      stored_->plan().multiply<T>(x_.as<T>(), columns_, step, stored_->scratch(), reducer_);
    } else {
      a_.apply(x_, residual_);
      sweep(x_.view.device, extent_of(x_), kernels::ResidualOfProduct<T>{step}, reducer_);
    }
    if (beyond_range() != nullptr) {
      // Twice, since a method diverges on the little that rounding leaves of a large null part.
      beyond_range()->project(residual_);
      beyond_range()->project(residual_);
    }
    if (beyond_range() != nullptr || inspection_.dirichlet_row >= 0) {
      sweep(x_.view.device, extent_of(x_),
            kernels::ConfineResidual<T>{inspection_.kinds.as<RowKind>(), residual_.as<T>(),
                                        checks_.as<ColumnCheck>()},
            reducer_);
    }
  });
  return fetch_checks();
}

Verifier::Checks Verifier::measure_terms() {
  share_x();
  with_scalar(matrix_.dtype, [&]<class T>(T) {
    if (stored_ == nullptr) {
      sweep(x_.view.device, extent_of(x_), kernels::MixSigns<T>{x_.as<T>(), correction_.as<T>()});
      a_.apply(correction_, residual_);
    }
    sweep(matrix_.device(), matrix_.pattern->row_extent(columns_),
          kernels::MeasureTerms<T>{
              matrix_.ref<T>(), inspection_.weights.as<double>(), b_.as<Wide<T>>(), x_.as<T>(),
              stored_ == nullptr ? residual_.as<T>() : nullptr, checks_.as<ColumnCheck>()},
          reducer_);
  });
  return fetch_checks();
}

Verifier::Checks Verifier::fetch_checks() const {
  return fetch(checks_.as<ColumnCheck>(), checks_.device(), columns_);
}

}  // namespace sparsa::detail
