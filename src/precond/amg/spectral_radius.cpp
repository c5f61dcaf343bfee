#include "precond/amg/spectral_radius.hpp"

#include <algorithm>
#include <vector>

#include "comm/halo.hpp"
#include "dense/tridiagonal.hpp"
#include "device/dispatch.hpp"
#include "precond/amg/smoother.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

constexpr int lanczos_steps = 8;
/// After so many a large level is looked at. Short stencils are by then past `radius_near_bound`,
/// and end within a few percent of 1.
constexpr int first_look = 3;
constexpr Index rows_worth_a_look = 100'000;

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

double largest_ritz_value(const LanczosStep* steps, Device device, int count) {
  const Tridiagonal found = tridiagonal_of(fetch(steps, device, count));
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 16; ++halving) {
    const double middle = (low + high) / 2;
    (found.all_below(middle) ? high : low) = middle;
  }
  return high;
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
  const bool looks = (a.halo() ? a.halo()->all() : first.rows) >= rows_worth_a_look;
  const double radius = with_scalar(first.dtype, [&]<class V>(V) {
    auto* v = static_cast<V*>(first.data);
    auto* previous = static_cast<V*>(second.data);
    auto* av = static_cast<V*>(third.data);
    map(device, extent.rows, LanczosStart<V>{v, previous, a.first_column()});
    for (int k = 0; k < lanczos_steps; ++k) {
      a.apply(plain_product_.as<CycleWeights>(), v, nullptr, nullptr, av, 1);
      sweep(device, extent, LanczosDots<V>{v, av, steps + k}, reducer);
      if (k + 1 == lanczos_steps) break;
      if (k + 1 == first_look && looks &&
          largest_ritz_value(steps, device, first_look) > radius_near_bound)
        return 1.0;
      sweep(device, extent, LanczosAdvance<V>{steps + k, k == 0, v, av, previous});
      std::swap(v, previous);
    }
    return largest_ritz_value(steps, device, lanczos_steps);
  });
  if (1.1 * radius >= 1) return radius;
  // So few steps miss an eigenvector that lives on one row among millions, such as a pinned node's.
  // Smoothers tolerate an estimate that is 10% low.
  const double least = a.least_radius();
  return least > 1.1 * radius ? std::min(least, 1.0) : radius;
}

}  // namespace sparsa::detail
