#include "precond/amg/coarsening/block_product.hpp"

#include <algorithm>

#include "device/launch.hpp"
#include "precond/amg/across_ranks.hpp"
#include "precond/amg/coarsening/kernels/blocks_algebra.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

template <class T, int Height>
void multiply_by_columns(const BlockMatrix& a, const BlockMatrix& b, const BlockMatrix& c) {
  using Kernel = BlockProductByColumns<T, Height>;
  const int blocks = std::min(Kernel::lanes / c.width, int{Kernel::most_blocks});
  const auto shares = static_cast<int>(std::min(c.nodes->mean_row() / blocks + 1, 64.0));
  const Kernel kernel{a.ref<const T>(), b.ref<const T>(), c.ref<T>(), blocks, shares};
  gpu::launch(a.device(), kernel, {c.nodes->rows * shares, 1, 1, nullptr, 0, 0});
}

/// False unless the blocks are made of tiles of this size.
template <class T, int Height, int Depth, int Width>
bool multiply_by_tiles(const BlockMatrix& a, const BlockMatrix& b, const BlockMatrix& c) {
  if (a.height % Height != 0 || a.width % Depth != 0 || b.width % Width != 0) return false;
  const BlockProductByTiles<T, Height, Depth, Width> kernel{a.ref<const T>(), b.ref<const T>(),
                                                            c.ref<T>()};
  cpu::sweep({.rows = c.nodes->rows, .cost = 1024, .uneven = true}, kernel, nullptr);
  return true;
}

template <class T>
void multiply_on_host(const BlockMatrix& a, const BlockMatrix& b, const BlockMatrix& c) {
  if constexpr (!complex_type<T>) {
    // Those of elasticity, in space and in a plane.
    if (multiply_by_tiles<T, 3, 3, 6>(a, b, c) || multiply_by_tiles<T, 3, 3, 3>(a, b, c) ||
        multiply_by_tiles<T, 2, 2, 3>(a, b, c) || multiply_by_tiles<T, 3, 2, 3>(a, b, c)) {
      return;
    }
  }
  if (!multiply_by_tiles<T, 2, 2, 2>(a, b, c)) multiply_by_tiles<T, 1, 1, 1>(a, b, c);
}

}  // namespace

void multiply_blocks(const BlockMatrix& a, const BlockMatrix& b, const BlockMatrix& c) {
  if (c.nodes->nnz == 0) return;
  with_wide(a.dtype, [&]<class T>(T) {
    if (a.device().is_cpu()) {
      multiply_on_host<T>(a, b, c);
    } else if (a.height <= 3) {
      multiply_by_columns<T, 3>(a, b, c);
    } else {
      multiply_by_columns<T, 6>(a, b, c);
    }
  });
}

BlockProduct::BlockProduct(const BlockMatrix& a, const BlockMatrix& b) {
  if (a.halo) overlap_.emplace(*b.nodes, *b.halo, a.halo);
  const BlockMatrix right = with_rows(b, overlap_);
  if (a.scalar() && b.scalar()) {
    Matrix c;
    scalar_.emplace(a.as_matrix(), right.as_matrix(), c);
    c_ = {c.pattern, 1, 1, c.dtype, c.values};
  } else {
    c_ = BlockMatrix::allocate(Product(*a.nodes, *right.nodes).pattern(), a.height, b.width,
                               a.dtype);
    multiply_blocks(a, right, c_);
  }
  result_ = overlap_ ? settled(c_, overlap_->columns()) : c_;
}

void BlockProduct::recompute(const BlockMatrix& a, const BlockMatrix& b) const {
  const BlockMatrix right = with_rows(b, overlap_);
  if (!scalar_) return multiply_blocks(a, right, c_);
  scalar_->compute(a.as_matrix(), right.as_matrix(), c_.as_matrix());
}

}  // namespace sparsa::detail
