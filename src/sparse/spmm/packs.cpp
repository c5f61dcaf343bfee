#include "sparse/spmm/packs.hpp"

#include <algorithm>
#include <bit>

#include "device/dispatch.hpp"

namespace sparsa::detail {
namespace {

Index pack_size(Dtype dtype) { return kernels::pack_bytes / size_of(dtype); }

Index groups_of(Index count, Index size) { return (count + size - 1) / size; }

}  // namespace

bool is_made_of_packs(ConstView view) {
  const Index size = pack_size(view.dtype);
  return view.col_stride == 1 && view.cols % size == 0 && view.row_stride % size == 0 &&
         reinterpret_cast<std::uintptr_t>(view.data) % kernels::pack_bytes == 0;
}

Block make_pack_rows(Device device, Dtype dtype, Index rows, Index cols) {
  return {device, dtype, rows, groups_of(cols, pack_size(dtype)) * pack_size(dtype)};
}

Index columns_at_once(Index rows) {
  constexpr Index least = 128;
  constexpr Index elements = Index{1} << 24;
  return least * std::max<Index>(1, elements / least / std::max<Index>(rows, kernels::slice_rows));
}

Block copy_to_pack_rows(ConstView source) {
  Block block = make_pack_rows(source.device, source.dtype, source.rows, source.cols);
  const Index most = columns_at_once(source.rows);
  for (Index first = 0; first < source.cols; first += most) {
    const Index count = std::min(most, source.cols - first);
    with_scalar(source.dtype, [&]<class T>(T) {
      using Kernel = kernels::PackRows<T>;
      // A warp takes four packs from each of eight rows: whole sectors of either layout.
      const Cover cover(source.rows, count, kernels::Pack<T>::size, Kernel::count, 4);
      sweep(source.device, cover.extent(),
            Kernel{cover.tiling, input_ref<T>(source.columns(first, count)),
                   output_ref<T>(block.view.columns(first, count))});
    });
  }
  return block;
}

Cover::Cover(Index rows, Index columns, int size, int count, int most_cells) {
  const Index pieces = groups_of(columns, size);
  // Up to four cells share a row even if some then have fewer pieces, so that their loads coalesce.
  const Index wanted = std::max(groups_of(pieces, count), std::min<Index>(pieces, 4));
  cells = static_cast<int>(std::min<Index>(wanted, most_cells));
  const auto panels = static_cast<unsigned>(groups_of(pieces, Index{cells} * count));
  tiling = {static_cast<unsigned>(rows), static_cast<int>(columns),
            static_cast<int>(std::bit_width(panels - 1))};
}

}  // namespace sparsa::detail
