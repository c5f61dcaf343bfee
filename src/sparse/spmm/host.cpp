// Products with dense blocks on the CPU: each row, in turn, times a few columns at a time.
#include "device/dispatch.hpp"
#include "sparse/spmm/packs.hpp"
#include "sparse/spmm/plan.hpp"

namespace sparsa::detail {
namespace {

/// `Adjacent` says that x's column stride is 1, so that the compiler can use vector instructions.
template <class T, bool Adjacent>
struct HostProduct {
  kernels::CsrRef<T> a;
  kernels::StridedRef<const T> x;
  kernels::BlockTarget<T> target;

  /// Columns [first, end) of one row: `Width` at a time, and the rest in narrower groups.
  template <int Width = 64 / sizeof(T)>
  void multiply(Index row, Index first, Index end) const {
    for (; first + Width <= end; first += Width) {
      T sums[Width] = {};
      for (Index k = a.begin(row); k < a.end(row); ++k) {
        const T value = a.values[k];
        const T* factors = x.at(a.columns[k], first);
#pragma GCC unroll 16
        for (int j = 0; j < Width; ++j) sums[j] += value * factors[Adjacent ? j : j * x.col_stride];
      }
      for (int j = 0; j < Width; ++j) {
        T& element = *target.y.at(row, first + j);
        element = target.result(sums[j], element);
      }
    }
    if constexpr (Width > 1) {
      if (first < end) multiply<Width / 2>(row, first, end);
    }
  }
};

template <class T, bool Adjacent>
void multiply_panels(Scalar alpha, const Matrix& a, ConstView x, Scalar beta, View y) {
  const HostProduct<T, Adjacent> product{
      a.ref<T>(),
      input_ref<T>(x),
      {output_ref<T>(y), to_kernel<T>(alpha), to_kernel<T>(beta), false}};
  // Each column of a column-major block is a memory stream, and the prefetcher tracks only a few.
  constexpr Index panel = Adjacent ? 128 : 8;
  Extent extent = a.pattern->row_extent();
  extent.rows *= (y.cols + panel - 1) / panel;
  extent.cost *= std::min(panel, y.cols);
  cpu::Chunks(extent).visit([&](Index, Index begin, Index end) {
    const HostProduct<T, Adjacent> local = product;
    Index row = begin % y.rows;
    Index first = begin / y.rows * panel;
    for (Index item = begin; item < end; ++item) {
      local.multiply(row, first, std::min(first + panel, y.cols));
      if (++row < y.rows) continue;
      row = 0;
      first += panel;
    }
  });
}

}  // namespace

void spmm_on_host(Scalar alpha, const Matrix& a, ConstView x, Scalar beta, View y) {
  with_scalar(a.dtype, [&]<class T>(T) {
    if (x.col_stride == 1) {
      multiply_panels<T, true>(alpha, a, x, beta, y);
    } else {
      multiply_panels<T, false>(alpha, a, x, beta, y);
    }
  });
}

}  // namespace sparsa::detail
