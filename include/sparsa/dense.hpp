// Dense vectors and matrices that own their memory. A copy is deep.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <sparsa/view.hpp>
#include <vector>

namespace sparsa {

/// A matrix of scalars, stored without gaps.
class SPARSA_API Dense {
 public:
  Dense() = default;
  /// Zeros.
  Dense(Index rows, Index cols, Dtype dtype = Dtype::float64, Device device = {},
        Layout layout = Layout::row_major);
  /// A copy of `source`, on its device. Integers become float64.
  explicit Dense(ConstView source, Layout layout = Layout::row_major);
  /// Memory that is not cleared, for a result that will be written whole.
  static Dense empty(Index rows, Index cols, Dtype dtype = Dtype::float64, Device device = {},
                     Layout layout = Layout::row_major);

  Dense(const Dense& other);
  Dense(Dense&& other) noexcept;
  Dense& operator=(Dense other) noexcept;
  ~Dense() = default;

  Index rows() const { return view_.rows; }
  Index cols() const { return view_.cols; }
  Dtype dtype() const { return view_.dtype; }
  Device device() const { return view_.device; }
  Layout layout() const { return layout_; }

  Dense to(Device device) const;
  Dense astype(Dtype dtype) const;

  View view() { return view_; }
  ConstView view() const { return view_; }
  operator View() & { return view_; }
  operator ConstView() const { return view_; }

  /// The elements in storage order. Throws unless they are of type T and on the host.
  template <Element T>
  std::span<T> span() {
    return {static_cast<T*>(host_data(dtype_of<T>)), static_cast<std::size_t>(view_.size())};
  }
  template <Element T>
  std::span<const T> span() const {
    return {static_cast<T*>(host_data(dtype_of<T>)), static_cast<std::size_t>(view_.size())};
  }

 private:
  void* host_data(Dtype wanted) const;

  std::shared_ptr<void> memory_;
  View view_{nullptr, Dtype::float64, Device(), 0, 0, 0, 1};
  Layout layout_ = Layout::row_major;
};

/// A vector of scalars.
class SPARSA_API Vector {
 public:
  Vector() : Vector(0) {}
  /// Zeros.
  explicit Vector(Index size, Dtype dtype = Dtype::float64, Device device = {})
      : column_(size, 1, dtype, device) {}
  /// A copy of `source`, which has one column, on its device. Integers become float64.
  explicit Vector(ConstView source);
  Vector(std::initializer_list<double> values) : Vector(ConstView(values)) {}
  static Vector ones(Index size, Dtype dtype = Dtype::float64, Device device = {});
  /// Memory that is not cleared, for a result that will be written whole.
  static Vector empty(Index size, Dtype dtype = Dtype::float64, Device device = {});

  Index size() const { return column_.rows(); }
  Dtype dtype() const { return column_.dtype(); }
  Device device() const { return column_.device(); }

  Vector to(Device device) const;
  Vector astype(Dtype dtype) const;

  View view() { return column_.view(); }
  ConstView view() const { return column_.view(); }
  operator View() & { return view(); }
  operator ConstView() const { return view(); }

  /// The elements. Throws unless they are of type T and on the host.
  template <Element T>
  std::span<T> span() {
    return column_.span<T>();
  }
  template <Element T>
  std::span<const T> span() const {
    return column_.span<T>();
  }

 private:
  Dense column_;
};

/// The elements of any view, on any device, row by row and converted to T as `copy` does.
template <Element T>
std::vector<T> to_std_vector(ConstView source) {
  const bool valid = source.rows > 0 && source.cols > 0;
  std::vector<T> result(valid ? static_cast<std::size_t>(source.size()) : 0);
  copy(source, {result.data(), dtype_of<T>, Device(), source.rows, source.cols, source.cols, 1});
  return result;
}

}  // namespace sparsa
