// The matrices of multigrid's set-up: in double precision, and in blocks as
// sparse/kernels/blocks.hpp lays them out.
#pragma once

#include <optional>

#include "comm/division.hpp"
#include "device/dispatch.hpp"
#include "sparse/kernels/blocks.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

struct BlockMatrix {
  PatternPtr nodes;
  int height = 1;
  int width = 1;
  Dtype dtype = Dtype::float64;
  Buffer values;
  /// Of the nodes that are its columns, if these are one rank's rows. All that takes such a matrix
  /// is collective.
  HaloPtr halo = nullptr;

  /// With values that are not yet set.
  static BlockMatrix allocate(PatternPtr nodes, int height, int width, Dtype dtype);
  /// The same, in this one's pattern and division.
  BlockMatrix with_new_values(Dtype type) const {
    BlockMatrix result = allocate(nodes, height, width, type);
    result.halo = halo;
    return result;
  }

  explicit operator bool() const { return nodes != nullptr; }
  bool scalar() const { return height == 1 && width == 1; }
  Device device() const { return nodes->device; }
  Index rows() const { return nodes->rows * height; }
  Index cols() const { return nodes->cols * width; }
  Index nnz() const { return nodes->nnz * height * width; }
  Index bytes() const;
  /// For a sweep over the scalar rows whose lanes share each row's blocks.
  Extent row_extent() const;
  /// Pattern's for a large scalar matrix, and else `row_extent`.
  Extent summary_extent() const;
  /// Of a matrix that is `scalar`.
  Matrix as_matrix() const { return {nodes, dtype, values}; }

  template <class T>
  kernels::BlockRef<T> ref() const {
    return {nodes->ref(), height, width, values.as<T>()};
  }
};

/// The largest size of block that the pattern fills nearly whole, or else whose rows reach the
/// same nodes; or 1.
int detect_block_size(const Pattern& pattern);

/// Turns matrices of one pattern into blocks. It copies only where the type or the layout differs.
class Blocking {
 public:
  Blocking(const PatternPtr& pattern, int size, HaloPtr halo = nullptr);

  /// Valid until the next call.
  BlockMatrix operator()(const Matrix& a);
  /// Frees the copy.
  void shed() { copy_ = {}; }
  Index bytes() const;

 private:
  /// The given one, but with whole nodes as its ghosts.
  PatternPtr entries_;
  HaloPtr halo_;
  PatternPtr nodes_;
  int size_;
  BlockMatrix copy_;
};

BlockMatrix adjoint(const BlockMatrix& a);

}  // namespace sparsa::detail
