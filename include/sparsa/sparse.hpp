// Sparse matrices. They own their memory and never change, so copies share it and any number of
// threads may use one. Rows and columns are each under 2^31; entries are not limited.
#pragma once

#include <memory>
#include <sparsa/dense.hpp>

namespace sparsa {

namespace detail {
struct CooData;
struct CsrData;
}  // namespace detail

class Coo;

/// Compressed sparse rows, stored with sorted columns and no duplicates.
class SPARSA_API Csr {
 public:
  /// 0 x 0.
  Csr();

  /// Validates and copies three arrays, which are on one device; the matrix is on that device.
  /// Indices are int32 or int64 and count from `index_base`, 0 or 1. A row's columns may come in
  /// any order, and duplicates are summed. Integer values become float64.
  Csr(Index rows, Index cols, ConstView values, ConstView columns, ConstView offsets,
      int index_base = 0);

  /// Duplicates are summed, in the order given.
  explicit Csr(const Coo& triplets);

  /// The elements that are not zero.
  static Csr from_dense(ConstView dense);

  // No move operations: a matrix that was moved from stays usable.
  Csr(const Csr&) = default;
  Csr& operator=(const Csr&) = default;
  ~Csr() = default;

  Index rows() const;
  Index cols() const;
  /// Stored entries, explicit zeros included.
  Index nnz() const;
  Dtype dtype() const;
  Device device() const;

  /// The stored arrays, valid while this matrix or a copy lives. Columns are int32 and offsets
  /// int64, both from 0.
  ConstView values() const;
  ConstView columns() const;
  ConstView offsets() const;

  /// This pattern with other values, converted to this matrix's type and device. They come in the
  /// order, and the number, in which the constructor got them, duplicates included. For a matrix
  /// that the library made (read, transposed, from dense) that is the order of `values()`.
  Csr with_values(ConstView values) const;

  Csr to(Device device) const;
  Csr astype(Dtype dtype) const;
  Csr transpose() const;
  Csr adjoint() const;
  Dense to_dense(Layout layout = Layout::row_major) const;

 private:
  friend struct detail::Access;
  explicit Csr(std::shared_ptr<const detail::CsrData> data) : data_(std::move(data)) {}
  std::shared_ptr<const detail::CsrData> data_;
};

/// Triplets, kept in the order given. Duplicates stand for their sum.
class SPARSA_API Coo {
 public:
  /// 0 x 0.
  Coo();

  /// Validates and copies three arrays, which are on one device; the matrix is on that device.
  /// Indices are int32 or int64 and count from `index_base`, 0 or 1. Integer values become float64.
  Coo(Index rows, Index cols, ConstView values, ConstView row_indices, ConstView col_indices,
      int index_base = 0);

  explicit Coo(const Csr& matrix);

  Coo(const Coo&) = default;
  Coo& operator=(const Coo&) = default;
  ~Coo() = default;

  Index rows() const;
  Index cols() const;
  /// Triplets, duplicates included.
  Index nnz() const;
  Dtype dtype() const;
  Device device() const;

  /// The stored arrays, valid while this matrix or a copy lives. Indices are int32, from 0.
  ConstView values() const;
  ConstView row_indices() const;
  ConstView col_indices() const;

  Coo to(Device device) const;
  Coo astype(Dtype dtype) const;

 private:
  friend struct detail::Access;
  explicit Coo(std::shared_ptr<const detail::CooData> data) : data_(std::move(data)) {}
  std::shared_ptr<const detail::CooData> data_;
};

}  // namespace sparsa
