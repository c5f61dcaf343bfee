#include "dense/combine.hpp"

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {

using kernels::ColumnFactors;
using kernels::RowFactors;

std::vector<ColumnSize> combine(const std::vector<ColumnFactors>& factors, ConstView x, View y,
                                RowFactors weights) {
  const Device device = x.device;
  const Buffer sent = Buffer::of<ColumnFactors>(device, x.cols);
  copy_bytes(sent.as(), device, factors.data(), Device(), x.cols * Index{sizeof(ColumnFactors)});
  const Buffer totals = Buffer::of<ColumnSize>(device, x.cols);
  with_scalar(x.dtype, [&]<class T>(T) {
    const kernels::CombineColumns<T> kernel{sent.as<ColumnFactors>(), elements<T>(x),
                                            elements<T>(y), weights};
    static_assert(sizeof(typename decltype(kernel)::Totals) == sizeof(ColumnSize));
    sweep_into(device, extent_of(x), kernel, totals.as<double>());
  });
  std::vector<ColumnSize> sizes = fetch(totals.as<ColumnSize>(), device, x.cols);
  for (ColumnSize& size : sizes) size.norm = std::sqrt(size.norm);
  return sizes;
}

std::vector<ColumnSize> combine(double of_x, ConstView x, double of_y, View y, RowFactors weights) {
  return combine(std::vector(x.cols, ColumnFactors{of_x, of_y}), x, y, weights);
}

std::vector<ColumnSize> scale_each(const std::vector<double>& factors, View x) {
  std::vector<ColumnFactors> pairs(factors.size());
  std::ranges::transform(factors, pairs.begin(), [](double f) { return ColumnFactors{f, 0}; });
  return combine(pairs, x, x);
}

std::vector<ColumnSize> sizes_of(ConstView x, RowFactors weights) {
  return combine(1, x, 0, View(), weights);
}

std::vector<double> unit_scales(ConstView x, const char* name) {
  std::vector<double> scales;
  for (const ColumnSize& size : sizes_of(x)) {
    if (!std::isfinite(size.largest)) fail(name, " has a value that is not finite");
    scales.push_back(kernels::unit_scale(size.largest));
  }
  return scales;
}

double norm_of(ConstView vector) {
  const double scale = kernels::unit_scale(sizes_of(vector)[0].largest);
  return sizes_of(vector, {.all = scale})[0].norm / scale;
}

}  // namespace sparsa::detail
