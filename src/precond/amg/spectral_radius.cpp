#include "precond/amg/spectral_radius.hpp"

#include <algorithm>
#include <vector>

#include "dense/tridiagonal.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

constexpr int lanczos_steps = 8;

Tridiagonal tridiagonal_of(const std::vector<LanczosStep>& steps) {
  Tridiagonal t;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    const double square = k > 0 ? steps[k].vv / steps[k - 1].vv : 0;
    // The Krylov space is exhausted, and the later vectors are rounding errors.
    if (k > 0 && !(square > 1e-10)) break;
    t.diagonal.push_back(steps[k].vav / steps[k].vv);
    t.squares.push_back(square);
  }
  return t;
}

}  // namespace

SpectralRadius::SpectralRadius(Device device)
    : steps_(Buffer::of<LanczosStep>(device, lanczos_steps)),
      plain_product_(Buffer::of<CycleWeights>(device, 1)) {
  const CycleWeights weights{1, 0, 0};
  copy_bytes(plain_product_.as(), device, &weights, Device(), sizeof(weights));
}

double SpectralRadius::estimate(const CycleMatrix& a, View first, View second, View third) const {
  const Device device = first.device;
  const Extent extent{first.rows};
  auto* steps = steps_.as<LanczosStep>();
  const Reducer reducer = reducer_of(a.halo());
  with_scalar(first.dtype, [&]<class V>(V) {
    auto* v = static_cast<V*>(first.data);
    auto* previous = static_cast<V*>(second.data);
    auto* av = static_cast<V*>(third.data);
    map(device, extent.rows, LanczosStart<V>{v, previous, a.first_column()});
    for (int k = 0; k < lanczos_steps; ++k) {
      a.apply(plain_product_.as<CycleWeights>(), v, nullptr, nullptr, av, 1);
      sweep(device, extent, LanczosDots<V>{v, av, steps + k}, reducer);
      if (k + 1 == lanczos_steps) break;
      sweep(device, extent, LanczosAdvance<V>{steps + k, k == 0, v, av, previous});
      std::swap(v, previous);
    }
  });

  const Tridiagonal found = tridiagonal_of(fetch(steps, device, lanczos_steps));
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 16; ++halving) {
    const double middle = (low + high) / 2;
    (found.all_below(middle) ? high : low) = middle;
  }
  // So few steps miss an eigenvector that lives on one row among millions, such as a pinned node's.
  // Smoothers tolerate an estimate that is 10% low.
  return a.least_radius() > 1.1 * high ? std::min(a.least_radius(), 1.0) : high;
}

}  // namespace sparsa::detail
