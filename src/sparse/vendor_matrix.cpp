#include "sparse/vendor_matrix.hpp"

#include <algorithm>

#include "dense/views.hpp"
#include "device/launch.hpp"
#include "sparse/kernels/assembly.hpp"

namespace sparsa::detail {

VendorPanel make_panel(const Matrix& a, Index begin, Index end) {
  const Device device = a.device();
  const Index* offsets = a.pattern->offsets.as<Index>();
  const Index first = begin == 0 ? 0 : fetch(offsets + begin, device);
  const Index last = end == a.rows() ? a.nnz() : fetch(offsets + end, device);
  const Buffer narrow = Buffer::of<int>(device, end - begin + 1);
  map(device, end - begin + 1, kernels::NarrowOffsets{offsets + begin, narrow.as<int>()});
  return {begin,
          narrow,
          {static_cast<int>(a.dtype), 0, end - begin, a.cols(), last - first, narrow.as<int>(),
           a.pattern->columns.as<int>() + first, a.values.as<char>() + first * size_of(a.dtype)}};
}

void align_arrays(VendorPanel& panel) {
  const auto align = [&]<class T>(const T*& array, Dtype dtype) {
    if (is_aligned_to_16(array)) return;
    const ConstView given(array, dtype, panel.index.device(), panel.matrix.entries);
    array = panel.copies.emplace_back(packed_copy(given).buffer).as<T>();
  };
  align(panel.matrix.columns, Dtype::int32);
  align(panel.matrix.values, static_cast<Dtype>(panel.matrix.dtype));
}

std::vector<VendorPanel> make_panels(const Matrix& a, Index most_entries) {
  if (a.nnz() <= most_entries) return {make_panel(a, 0, a.rows())};
  const Buffer on_host = a.pattern->offsets.on(Device());
  const Index* offsets = on_host.as<Index>();
  const Index* past = offsets + a.rows() + 1;
  std::vector<VendorPanel> panels;
  for (Index begin = 0; begin < a.rows();) {
    const Index after_one_row = *std::upper_bound(offsets, past, offsets[begin]);
    const Index limit = std::max(offsets[begin] + most_entries, after_one_row);
    const Index end = std::upper_bound(offsets, past, limit) - offsets - 1;
    panels.push_back(make_panel(a, begin, end));
    begin = end;
  }
  return panels;
}

}  // namespace sparsa::detail
