#include "precond/renumbered.hpp"

namespace sparsa::detail {

Renumbered::Renumbered(Renumbering numbering, const Matrix& a, const Make& make)
    : numbering_(std::move(numbering)), a_(allocate_values(numbering_.pattern(), a.dtype)) {
  take_values(a);
  inner_ = make(a_);
  reserve(1);
}

Operator& Renumbered::product() {
  if (!product_) product_ = std::make_unique<MatrixOperator>(SpmvPlan(a_));
  return *product_;
}

void Renumbered::take_values(const Matrix& a) {
  numbering_.copy_values(a, a_);
  if (product_) product_->plan().refresh();
}

bool Renumbered::refresh(const Matrix& a) {
  take_values(a);
  return inner_->refresh(a_);
}

bool Renumbered::keep(const Matrix& a) {
  take_values(a);
  return inner_->keep(a_);
}

void Renumbered::reserve(int columns) {
  inner_->reserve(columns);
  if (!room_.buffer || room_.view.cols < columns)
    room_ = Block(a_.device(), a_.dtype, a_.rows(), columns);
}

View Renumbered::room_for(ConstView x) const {
  return {room_.view.data, x.dtype, x.device, x.rows, x.cols, x.cols, 1};
}

void Renumbered::calibrate(ConstView x) {
  numbering_.to_new(x, room_for(x));
  inner_->calibrate(room_for(x));
}

// y holds the renumbered x until it gets the result.
void Renumbered::apply(ConstView x, View y) {
  numbering_.to_new(x, y);
  inner_->apply(y, room_for(x));
  numbering_.to_old(room_for(x), y);
}

void Renumbered::apply_adjoint(ConstView x, View y) {
  numbering_.to_new(x, y);
  inner_->apply_adjoint(y, room_for(x));
  numbering_.to_old(room_for(x), y);
}

}  // namespace sparsa::detail
