#include "sparse/spgemm/product_size.hpp"

#include "core/message.hpp"
#include "device/capacity.hpp"
#include "device/launch.hpp"
#include "sparse/spgemm/kernels/product_size.hpp"

namespace sparsa::detail {

Index product_room(Device device, Index entry_bytes) { return total_memory(device) / entry_bytes; }

void check_product_fits(Device device, Index entries, Index entry_bytes) {
  if (entries <= product_room(device, entry_bytes)) return;
  fail<MemoryError>("the product has at least ", entries, " entries, which do not fit: each takes ",
                    entry_bytes, " bytes, and ", device.name(), " has ", total_memory(device),
                    " bytes");
}

void check_product_may_fit(const Pattern& a, const Pattern& b, Index entry_bytes) {
  // Below this the product itself is soon counted, and the bound is not worth a pass.
  constexpr Index few_entries = Index{1} << 30;
  if (a.rows * b.longest_row <= few_entries) return;
  const double least =
      reduce(a.device, a.row_extent(), kernels::LeastProductEntries{a.ref(), b.ref()}).value[0];
  check_product_fits(a.device, static_cast<Index>(least), entry_bytes);
}

Buffer allocate_entries(Device device, Index entries, Index element_bytes) {
  try {
    return {device, entries, element_bytes};
  } catch (const MemoryError& error) {
    fail<MemoryError>("the product has ", entries, " entries, which do not fit: ", error.what());
  }
}

}  // namespace sparsa::detail
