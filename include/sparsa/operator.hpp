// A linear map that the caller computes, in place of a matrix or a preconditioner.
#pragma once

#include <functional>
#include <memory>
#include <sparsa/view.hpp>

namespace sparsa {

/// A square operator, known only by its product. Copies share the function.
class SPARSA_API LinearOperator {
 public:
  /// Sets y = A x. Both are row-major blocks without gaps, of `rows` rows and one or more columns,
  /// of the operator's type and on its device. They do not overlap, and are valid only during the
  /// call. On a GPU it queues its work on the legacy default stream, or waits for that stream
  /// before and for its own work after.
  ///
  /// An exception from it reaches the caller of `solve` and leaves the solver usable. It must not
  /// use that solver.
  using Function = std::function<void(ConstView x, View y)>;

  /// `hermitian` lets method "auto" take cg and minres. Throws ValueError for a negative size or an
  /// empty function, and TypeError for an integer type.
  LinearOperator(Index rows, Dtype dtype, Device device, Function function, bool hermitian = false);

  /// Calls the function, after checking that x and y are as it expects.
  void apply_into(ConstView x, View y) const;

  Index rows() const { return rows_; }
  Dtype dtype() const { return dtype_; }
  Device device() const { return device_; }
  bool hermitian() const { return hermitian_; }

 private:
  Index rows_;
  Dtype dtype_;
  Device device_;
  std::shared_ptr<const Function> function_;
  bool hermitian_;
};

}  // namespace sparsa
