// A linear map that the caller computes, in place of a matrix or a preconditioner.
#pragma once

#include <functional>
#include <memory>
#include <sparsa/view.hpp>

namespace sparsa {
namespace detail {
class Lender;
}

/// An operator that is known only by its products. Copies share the functions.
class SPARSA_API LinearOperator {
 public:
  /// Sets y = A x. Both are row-major blocks without gaps, of one or more columns, of the
  /// operator's type and on its device. They do not overlap, and are valid only during the call. On
  /// a GPU it queues its work on the legacy default stream, or waits for that stream before and for
  /// its own work after.
  ///
  /// An exception from it reaches the caller of `solve` and leaves the solver usable. It must not
  /// use that solver.
  using Function = std::function<void(ConstView x, View y)>;

  /// A square one. `hermitian` lets method "auto" take cg and minres, and makes it its own adjoint.
  /// Throws ValueError for a negative size or an empty function, and TypeError for an integer type.
  LinearOperator(Index rows, Dtype dtype, Device device, Function function, bool hermitian = false);

  /// One of any shape. `adjoint`, which may be empty, sets y = A^H x. Least squares and singular
  /// values need it.
  LinearOperator(Index rows, Index cols, Dtype dtype, Device device, Function function,
                 Function adjoint = {});

  /// Calls the function, after checking that x and y are as it expects.
  void apply_into(ConstView x, View y) const;

  bool has_adjoint() const { return adjoint_ != nullptr; }
  /// A^H. Throws ValueError unless `has_adjoint()`.
  LinearOperator adjoint() const;

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Dtype dtype() const { return dtype_; }
  Device device() const { return device_; }
  bool hermitian() const { return hermitian_; }

 private:
  friend class detail::Lender;
  Index rows_;
  Index cols_;
  Dtype dtype_;
  Device device_;
  std::shared_ptr<const Function> function_;
  std::shared_ptr<const Function> adjoint_;
  bool hermitian_ = false;
  std::shared_ptr<detail::Lender> lender_;
};

}  // namespace sparsa
