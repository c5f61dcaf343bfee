// A linear map, which is all that a Krylov method knows of a matrix or a preconditioner.
#pragma once

#include <sparsa/view.hpp>

#include "device/kernels/elementwise.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {

/// Its operands are packed n x k blocks on its device, of its type, that do not overlap.
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// Makes the work space for blocks of this many columns, so that `apply` allocates nothing.
  virtual void reserve(int /*columns*/) {}

  /// Takes a sample block, of the magnitude of later inputs or up to 1e20 times larger. An operator
  /// that works in lower precision sets its scaling from it.
  virtual void calibrate(ConstView /*x*/) {}

  /// y = A x
  virtual void apply(ConstView x, View y) = 0;

  /// y = A x, and for each column <w, y> and <y, y> into `dots`, on the device.
  virtual void apply_dots(ConstView x, View y, ConstView w, kernels::Dots* dots,
                          const Reducer& reducer);

  /// z = A r, and what CG needs of it for each column into `dots`, on the device.
  virtual void precondition(ConstView r, View z, ConstView q, kernels::CgDots* dots,
                            const Reducer& reducer);

  /// The elements of an operator that is diagonal, which a method may fuse into its own kernels.
  virtual const void* diagonal() const { return nullptr; }

  /// Whether `apply` only launches kernels, so that a graph can capture it.
  virtual bool capturable() const { return true; }
  /// The same across ranks, where it may also send messages `between_graphs`.
  virtual bool capturable_in_parts() const { return diagonal() != nullptr; }
};

/// y = x, and z = x + factor y, on packed blocks. Each is one launch, which a graph can hold.
void copy_block(ConstView x, View y);
void add_blocks(ConstView x, double factor, ConstView y, View z);

}  // namespace sparsa::detail
