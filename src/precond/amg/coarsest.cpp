#include "precond/amg/coarsest.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "precond/amg/kernels/adjoint.hpp"
#include "precond/amg/kernels/dense_inverse.hpp"

namespace sparsa::detail {

using namespace kernels;

Index Coarsest::most_rows(Device device, Index finest_nnz) {
  constexpr double most = 512;
  const double affordable = std::cbrt(50.0 * static_cast<double>(finest_nnz));
  return static_cast<Index>(device.is_cpu() ? std::clamp(affordable, 64.0, most) : most);
}

void Coarsest::load(const BlockMatrix& a, const Scaling& scaling, Rounding rounding,
                    bool definite) {
  const Device device = a.device();
  n_ = static_cast<int>(a.rows());
  if (!inverse_) {
    panels_ = Buffer(device, 2 * panel_pivots * n_, size_of(a.dtype));
    replaced_ = Buffer::of<std::uint8_t>(device, n_);
    inverse_ = Buffer(device, n_ * n_, size_of(a.dtype));
  }
  inverse_.fill(0);
  with_wide(a.dtype, [&]<class T>(T) {
    T* dense = inverse_.as<T>();
    T* rows = panels_.as<T>();
    T* columns = rows + panel_pivots * n_;
    const auto* scale = scaling.scale.as<double>();
    sweep(device, a.row_extent(),
          ScatterScaled<T>{a.ref<const T>(), scale, scaling.coupling.as<double>(), n_, dense});
    constexpr int segment = EliminatePanel<T>::segment;
    const Extent cells{.rows = n_ * ((n_ + segment - 1) / segment),
                       .lanes = kernels::subgroup_size,
                       .cost = segment};
    for (int first = 0; first < n_; first += panel_pivots) {
      map(device, n_,
          PreparePanel<T>{dense, n_, first, scale, scaling.mass.as<double>(), rounding, definite,
                          rows, columns, replaced_.as<std::uint8_t>()});
      sweep(device, cells, EliminatePanel<T>{dense, n_, first, rows, columns});
    }
  });
}

void Coarsest::release_pins(Dtype dtype) const {
  if (n_ == 0) return;
  const Device device = inverse_.device();
  const auto replaced = fetch(replaced_.as<std::uint8_t>(), device, n_);
  std::vector<int> pins;
  for (int k = 0; k < n_; ++k) {
    if (replaced[k] != 0) pins.push_back(k);
  }
  const auto release = [&]<class T>(T) {
    using Square = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
    Square inverse(n_, n_);
    copy_bytes(inverse.data(), {}, inverse_.as(), device, inverse_.bytes());
    // The column of a replaced pivot is a null vector.
    const Square null = Square(inverse(Eigen::all, pins)).householderQr().householderQ() *
                        Square::Identity(n_, std::ssize(pins));
    inverse -= null * (null.adjoint() * inverse).eval();
    inverse += (null - inverse * null).eval() * null.adjoint();
    copy_bytes(inverse_.as(), device, inverse.data(), {}, inverse_.bytes());
  };
  if (!pins.empty()) is_complex(dtype) ? release(std::complex<double>()) : release(0.0);
}

void Coarsest::load_adjoint(const Coarsest& source, const Scaling& scaling, Dtype dtype) {
  if (!source) return;
  n_ = source.n_;
  if (!inverse_) inverse_ = Buffer(source.inverse_.device(), n_ * n_, size_of(widened(dtype)));
  with_wide(dtype, [&]<class T>(T) {
    map(inverse_.device(), n_ * n_,
        MirrorDense<T>{source.inverse_.as<T>(), scaling.scale.as<double>(), n_, inverse_.as<T>()});
  });
}

void Coarsest::apply(Dtype dtype, const void* b, void* x, int columns) const {
  with_scalar(dtype, [&]<class V>(V) {
    sweep(
        inverse_.device(),
        {.rows = n_, .columns = columns, .lanes = kernels::subgroup_size, .cost = n_},
        ApplyInverse<V>{inverse_.as<Wide<V>>(), n_, static_cast<const V*>(b), static_cast<V*>(x)});
  });
}

}  // namespace sparsa::detail
