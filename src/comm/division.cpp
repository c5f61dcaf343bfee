#include "comm/halo.hpp"

namespace sparsa::detail {

void share(const HaloPtr& halo, const Buffer& items, Index bytes_each) {
  if (halo) halo->share(items.as(), bytes_each);
}

Buffer with_ghosts(const HaloPtr& halo, const Buffer& items, Index bytes_each) {
  if (!halo) return items;
  const Device device = halo->device();
  Buffer all(device, halo->known(), bytes_each);
  copy_bytes(all.as(), device, items.as(), device, halo->own() * bytes_each);
  halo->share(all.as(), bytes_each);
  return all;
}

Block with_ghosts(const HaloPtr& halo, const Block& items, int rows_each) {
  if (!items.buffer) return items;
  Block all = items;
  all.buffer =
      with_ghosts(halo, items.buffer, rows_each * items.view.cols * size_of(items.view.dtype));
  all.view.data = all.buffer.as();
  return all;
}

void combine(const HaloPtr& halo, double* values, Index count, Index sums) {
  if (halo) halo->channel->all_reduce(values, 1, count, sums);
}

Reducer reducer_of(const HaloPtr& halo) {
  return halo ? make_reducer(halo->channel, halo->device()) : Reducer();
}

kernels::NamesRef names_of(const HaloPtr& halo) {
  return halo ? halo->names() : kernels::NamesRef();
}

}  // namespace sparsa::detail
