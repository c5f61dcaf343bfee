#include "solve/wide_blocks.hpp"

#include "kernels/eigenpairs.hpp"
#include "matrix/operator.hpp"

namespace sparsa::detail {

void fill_hashed(View block, Index seed) {
  with_wide(block.dtype, [&]<class T>(T) {
    map(block.device, block.size(), kernels::FillHashed<T>{elements<T>(block), seed});
  });
}

}  // namespace sparsa::detail
