#include "dense/wide_blocks.hpp"

#include "dense/kernels/random.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {

void fill_hashed(View block, Index seed) {
  with_wide(block.dtype, [&]<class T>(T) {
    map(block.device, block.size(), kernels::FillHashed<T>{elements<T>(block), seed});
  });
}

}  // namespace sparsa::detail
