// Running kernels, as device/kernels/kernel.hpp describes them, on either back end.
#pragma once

#include <functional>
#include <sparsa/view.hpp>
#include <typeinfo>
#include <vector>

#include "device/buffer.hpp"
#include "device/cpu/launch.hpp"
#include "device/launch_gpu.hpp"

namespace sparsa::detail {

/// Where a reduction's local totals become global ones. With no hook they already are, and the
/// kernel finishes in the same launch.
struct Reducer {
  /// Gets, on the device, `count` totals for each column, of which the first `sums` are sums and
  /// the rest maxima, and replaces them by those over all ranks.
  std::function<void(double* totals, int columns, int count, int sums)> hook;
  /// Room for those totals, if there is a hook.
  Buffer totals;
};

template <class K>
void map(Device device, Index count, const K& kernel) {
  if (count <= 0) return;
  if (device.is_cpu()) {
    cpu::map(count, kernel);
  } else {
    gpu::launch(device, kernel, {count, 1, 1, nullptr, 0, 0});
  }
}

template <class K>
void teams(Device device, Extent extent, const K& kernel) {
  if (extent.rows <= 0) return;
  if (device.is_cpu()) {
    cpu::teams(extent, kernel);
  } else {
    gpu::launch(device, kernel, {extent.rows, 1, 1, nullptr, 0, 0});
  }
}

/// A sweep that leaves its totals, if it has any, at `totals`; or finishes, if that is null.
template <class K>
void sweep_into(Device device, Extent extent, const K& kernel, double* totals) {
  if (device.is_cpu()) {
    cpu::sweep(extent, kernel, totals);
  } else {
    gpu::launch(device, kernel, {extent.rows, extent.columns, extent.lanes, totals, 0, 0});
  }
}

template <class K>
requires(!kernels::Reducing<K>) void sweep(Device device, Extent extent, const K& kernel) {
  if (extent.rows > 0) sweep_into(device, extent, kernel, nullptr);
}

/// A reduction whose result stays on the device, where the kernel's `finish` uses it.
template <kernels::Finishing K>
void sweep(Device device, Extent extent, const K& kernel, const Reducer& reducer) {
  double* totals = reducer.hook ? reducer.totals.as<double>() : nullptr;
  sweep_into(device, extent, kernel, totals);
  if (totals == nullptr) return;
  reducer.hook(totals, extent.columns, K::Totals::count, K::Totals::sums);
  if (device.is_cpu()) {
    cpu::finish(extent.columns, kernel, reinterpret_cast<const typename K::Totals*>(totals));
  } else {
    gpu::launch(device, kernel, {0, extent.columns, 1, totals, 1, 0});
  }
}

/// A reduction over one column whose result comes to the host.
template <kernels::Reducing K>
typename K::Totals reduce(Device device, Extent extent, const K& kernel) {
  typename K::Totals totals;
  if (extent.rows <= 0) return totals;
  if (device.is_cpu()) {
    cpu::sweep(extent, kernel, totals.value);
  } else {
    gpu::launch(device, kernel, {extent.rows, 1, extent.lanes, totals.value, 0, sizeof(totals)});
  }
  return totals;
}

inline Extent extent_of(ConstView block) { return {block.rows, static_cast<int>(block.cols)}; }

template <class T>
const T* elements(ConstView block) {
  return static_cast<const T*>(block.data);
}

template <class T>
T* elements(View block) {
  return static_cast<T*>(block.data);
}

}  // namespace sparsa::detail
