#include "precond/amg/cycle.hpp"

#include "device/dispatch.hpp"
#include "operator/operator.hpp"

namespace sparsa::detail {
namespace {

/// Calls work(T{}, V{}) for the types of the solver's vectors and of the cycle's.
template <class Work>
void with_types(Dtype outer, Dtype inner, const Work& work) {
  with_scalar(outer, [&]<class T>(T) {
    if (is_single(inner)) return work(T{}, kernels::Narrow<T>{});
    work(T{}, kernels::Wide<T>{});
  });
}

}  // namespace

Cycle::Cycle(Device device) : device_(device), radius_(device) { separate_gains(); }

void Cycle::separate_gains() {
  gains_ = Buffer::of<double>(device_, kernels::max_columns);
  fill({gains_.as(), Dtype::float64, device_, kernels::max_columns}, 1);
}

void Cycle::extend(Dtype dtype, Index rows) { levels_.emplace_back(device_, dtype, rows); }

void Cycle::clear() {
  levels_.clear();
  columns_ = 0;
}

double Cycle::radius(std::size_t depth) {
  CycleLevel& level = levels_[depth];
  if (columns_ > 0) return radius_.estimate(level.a, level.b, level.x, level.spare);
  // The level gets its own vectors only when the set-up's peak of memory is past.
  level.a.reserve(1);
  const auto vector = [&] { return Block(device_, level.b.view.dtype, level.b.view.rows); };
  return radius_.estimate(level.a, vector(), vector(), vector());
}

int Cycle::width_for(Index columns) const {
  constexpr int four = kernels::Pack<float>::size;
  const bool pads = columns > 2 && !levels_.empty() && levels_[0].b.view.dtype == Dtype::float32;
  return static_cast<int>(pads ? (columns + four - 1) / four * four : columns);
}

void Cycle::reserve(int columns) {
  columns = width_for(columns);
  if (columns <= columns_) return;
  for (CycleLevel& level : levels_) level.reserve(columns);
  columns_ = columns;
}

void Cycle::calibrate(const Gate& gate, ConstView r, const Reducer& reducer) const {
  with_scalar(r.dtype, [&]<class T>(T) {
    sweep(device_, extent_of(r),
          kernels::FindGain<T>{gate.scale, gate.in, elements<T>(r), gains_.as<double>()}, reducer);
  });
}

void Cycle::run(const Gate& gate, ConstView r, View z, ConstView q, kernels::CgDots* dots,
                const Reducer& reducer) const {
  const CycleLevel& top = levels_.front();
  const auto* gains = gains_.as<double>();
  const int width = width_for(r.cols);
  with_types(r.dtype, top.b.view.dtype, [&]<class T, class V>(T, V) {
    sweep(device_, {r.rows, width},
          kernels::EnterCycle<T, V>{
              gate.scale, gate.in, gains, elements<T>(r), static_cast<int>(r.cols), top.b.as<V>(),
              static_cast<const kernels::Wide<T>*>(gate.phases), gate.conjugated});
    const auto* x = static_cast<const V*>(top.run(&levels_.back(), width));
    sweep(device_, extent_of(r),
          kernels::LeaveCycle<T, V>{{elements<T>(r), elements<T>(q), dots},
                                    gate.scale,
                                    gate.out,
                                    gains,
                                    x,
                                    width,
                                    elements<T>(z),
                                    gate.conjugated},
          reducer);
  });
}

}  // namespace sparsa::detail
