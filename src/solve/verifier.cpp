#include "solve/verifier.hpp"

#include "device/dispatch.hpp"
#include "device/message.hpp"

namespace sparsa::detail {

using kernels::ColumnCheck;
using kernels::RowKind;
using kernels::Wide;

namespace {

Block block_for(const Matrix& a, Dtype dtype, int columns) {
  return {a.device(), dtype, a.rows(), columns};
}

}  // namespace

Verifier::Verifier(MatrixOperator& a, const Inspection& inspection, Nullspace* nullspace,
                   const Reducer& reducer, int columns)
    : a_(a),
      inspection_(inspection),
      nullspace_(nullspace),
      reducer_(reducer),
      columns_(columns),
      b_(block_for(a.matrix(), widened(a.matrix().dtype), columns)),
      x_(block_for(a.matrix(), a.matrix().dtype, columns)),
      residual_(block_for(a.matrix(), a.matrix().dtype, columns)),
      correction_(block_for(a.matrix(), a.matrix().dtype, columns)),
      checks_(Buffer::of<ColumnCheck>(a.matrix().device(), columns)) {
  a.reserve(columns);
  if (nullspace != nullptr) nullspace->reserve(columns);
}

Verifier::Checks Verifier::load(ConstView b, std::optional<ConstView> x0,
                                std::optional<Index> first_column) {
  copy_unchecked(b, b_);
  if (x0) {
    copy_unchecked(*x0, x_);
  } else {
    x_.buffer.fill(0);
  }
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    sweep(x_.view.device, extent_of(x_),
          kernels::MeasureInput<T>{b_.as<Wide<T>>(), x0 ? x_.as<T>() : nullptr,
                                   inspection_.weights.as<double>(), checks_.as<ColumnCheck>()},
          reducer_);
    if (knows_range()) {
      const ConstView parts = nullspace_->coefficients(b_);
      sweep(parts.device, extent_of(parts),
            kernels::MeasureNullPart<Wide<T>>{elements<Wide<T>>(parts), checks_.as<ColumnCheck>()},
            reducer_);
    }
    if (x0 && nullspace_ != nullptr) nullspace_->project(x_);
    if (inspection_.dirichlet_row >= 0) {
      sweep(
          x_.view.device, extent_of(x_),
          kernels::SetDirichletRows<T>{inspection_.kinds.as<RowKind>(),
                                       inspection_.diagonal.as<T>(), b_.as<Wide<T>>(), x_.as<T>()});
    }
  });
  Checks checks = measure(!x0 && inspection_.dirichlet_row < 0);

  using Input = kernels::MeasureInput<double>;
  for (int c = 0; c < columns_; ++c) {
    for (const auto& [which, name] :
         {std::pair{Input::bad_b, "b"}, std::pair{Input::bad_x, "x0"}}) {
      const Index row = checks[c].found.flagged(which);
      if (row < 0) continue;
      fail(name, " has a value that is not finite, at row ", row,
           first_column ? join(", column ", *first_column + c) : "", " (from 0)");
    }
    // The answer to b = 0 is 0, whatever the guess.
    if (x0 && checks[c].b == 0) {
      fill(x_.view.columns(c), 0);
      checks[c].r = checks[c].weighted_r = checks[c].reducible = 0;
    }
  }
  return checks;
}

Verifier::Checks Verifier::correct(std::uint32_t columns) {
  if (nullspace_ != nullptr) nullspace_->project(correction_);
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    sweep(x_.view.device, extent_of(x_),
          kernels::ApplyCorrection<T>{checks_.as<ColumnCheck>(), columns, correction_.as<T>(),
                                      x_.as<T>()});
  });
  return measure(false);
}

void Verifier::undo(int column) {
  copy_unchecked(correction_.view.columns(column), x_.view.columns(column));
}

Verifier::Checks Verifier::measure(bool from_zero) {
  with_scalar(x_.view.dtype, [&]<class T>(T) {
    using Step = kernels::ResidualStep<T>;
    const Step step{b_.as<Wide<T>>(), inspection_.weights.as<double>(), residual_.as<T>(),
                    checks_.as<ColumnCheck>()};
    if (from_zero) {
      const kernels::RowProduct<kernels::NoRows, Step> copy{step, {}, nullptr, nullptr, nullptr};
      sweep(x_.view.device, extent_of(x_), copy, reducer_);
    } else {
      a_.plan().multiply<T>(x_.as<T>(), columns_, step, a_.scratch(), reducer_);
    }
    if (knows_range()) {
      // Twice, since a method diverges on the little that rounding leaves of a large null part.
      nullspace_->project(residual_);
      nullspace_->project(residual_);
    }
    if (knows_range() || inspection_.dirichlet_row >= 0) {
      sweep(x_.view.device, extent_of(x_),
            kernels::ConfineResidual<T>{inspection_.kinds.as<RowKind>(), residual_.as<T>(),
                                        checks_.as<ColumnCheck>()},
            reducer_);
    }
  });
  return fetch_checks();
}

Verifier::Checks Verifier::measure_terms() {
  const Matrix& a = a_.matrix();
  with_scalar(a.dtype, [&]<class T>(T) {
    sweep(a.device(), a.pattern->row_extent(columns_),
          kernels::MeasureTerms<T>{a.ref<T>(), b_.as<Wide<T>>(), x_.as<T>(),
                                   checks_.as<ColumnCheck>()},
          reducer_);
  });
  return fetch_checks();
}

Verifier::Checks Verifier::fetch_checks() const {
  return fetch(checks_.as<ColumnCheck>(), checks_.device(), columns_);
}

}  // namespace sparsa::detail
