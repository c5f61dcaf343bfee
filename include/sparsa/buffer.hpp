// Memory for the caller's own kernels and copies.
#pragma once

#include <memory>
#include <sparsa/view.hpp>

namespace sparsa {

/// Elements of any Dtype, integers included, without gaps. It moves, and is copied only by `to`.
/// It may be used on any Stream at once, and freed while work on it is still queued.
class SPARSA_API Buffer {
 public:
  Buffer() = default;
  /// Zeros.
  explicit Buffer(Index size, Dtype dtype = Dtype::float64, Device device = {});
  /// A copy of `source`, which has one column, on `device`.
  Buffer(ConstView source, Device device);
  /// Memory that is not cleared.
  static Buffer empty(Index size, Dtype dtype = Dtype::float64, Device device = {});
  /// Zeros on the host, pinned so that a Stream of `device` copies them while the host goes on.
  /// Freeing them waits for the GPU. If `device` is the CPU they are ordinary memory.
  static Buffer pinned(Index size, Dtype dtype, Device device);

  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer() = default;

  Index size() const { return view_.rows; }
  Dtype dtype() const { return view_.dtype; }
  Device device() const { return view_.device; }

  Buffer to(Device device) const { return {view_, device}; }

  View view() { return view_; }
  ConstView view() const { return view_; }
  operator View() & { return view_; }
  operator ConstView() const { return view_; }

  /// The address on the buffer's device. Throws TypeError unless the elements are of type T.
  template <Element T>
  T* data() {
    return static_cast<T*>(address(dtype_of<T>));
  }
  template <Element T>
  const T* data() const {
    return static_cast<const T*>(address(dtype_of<T>));
  }

 private:
  void* address(Dtype wanted) const;

  std::shared_ptr<void> memory_;
  View view_;
};

}  // namespace sparsa
