#include "precond/amg/cycle_level.hpp"

namespace sparsa::detail {

using kernels::CycleWeights;

namespace {

/// Places in a level's table of weights.
enum : int { opening, residual, restriction, prolongation, smoothing };
constexpr int table_size = smoothing + 2;
static_assert(table_size <= kernels::StoreWeights::most);

}  // namespace

CycleLevel::CycleLevel(Device device, Dtype dtype, Index rows)
    : b(device, dtype, rows, 0),
      x(b),
      spare(b),
      weights_(Buffer::of<CycleWeights>(device, table_size)) {}

// From x = 0 the first step gives w b, which is never stored: what follows reads b instead.
void CycleLevel::set_smoothing(const std::vector<double>& weights, double correction) {
  steps_ = static_cast<int>(weights.size());
  const double first = steps_ > 0 ? weights[0] : 0;
  const double implied = steps_ == 1 ? first : 1;
  kernels::StoreWeights store{{}, weights_.as<CycleWeights>()};
  auto& table = store.table;
  if (steps_ > 1) table[opening] = {-first * weights[1], 0, first + weights[1]};
  table[residual] = {-implied, 0, 1};
  table[restriction] = {1, 0, 0};
  table[prolongation] = {correction, implied, 0};
  for (int k = 0; k < steps_; ++k) table[smoothing + k] = {-weights[k], 1, weights[k]};
  map(weights_.device(), table_size, store);
}

void CycleLevel::reserve(int columns) {
  for (Block* block : {&b, &x, &spare}) {
    const View old = block->view;
    if (old.cols < columns) *block = Block(old.device, old.dtype, old.rows, columns);
  }
  for (CycleMatrix* matrix : {&a, &p, &r}) matrix->reserve(columns);
}

void* CycleLevel::run(const CycleLevel* last, int columns) const {
  void* rhs = b.view.data;
  void* now = x.view.data;
  void* other = spare.view.data;
  if (inverse) {
    inverse.apply(b.view.dtype, rhs, now, columns);
    return now;
  }
  const auto* weights = weights_.as<CycleWeights>();
  if (steps_ == 0) {
    r.apply(weights + restriction, rhs, nullptr, nullptr, this[1].b.view.data, columns);
    p.apply(weights + prolongation, this[1].run(last, columns), nullptr, nullptr, now, columns);
    return now;
  }
  if (steps_ > 1) a.apply(weights + opening, rhs, nullptr, rhs, now, columns);
  if (this != last) {
    const CycleLevel& next = this[1];
    void* smoothed = steps_ > 1 ? now : rhs;
    // next b = R (b - A x);  x += P (next x)
    a.apply(weights + residual, smoothed, nullptr, rhs, other, columns);
    r.apply(weights + restriction, other, nullptr, nullptr, next.b.view.data, columns);
    p.apply(weights + prolongation, next.run(last, columns), smoothed, nullptr, now, columns);
  }
  for (int step = steps_ - 1; step >= 0; --step) {
    // x += w (b - A x)
    a.apply(weights + smoothing + step, now, now, rhs, other, columns);
    std::swap(now, other);
  }
  return now;
}

Index CycleLevel::bytes() const {
  return a.bytes() + p.bytes() + r.bytes() + inverse.bytes() + 3 * b.buffer.bytes();
}

}  // namespace sparsa::detail
