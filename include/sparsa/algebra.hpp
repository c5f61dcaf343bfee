// Sums, scalings, norms and parts of sparse matrices. Each runs on the matrix's device and repeats
// bit for bit. Two sparse operands share one scalar type and one device. A result has sorted rows,
// and keeps entries that come out as zero.
#pragma once

#include <memory>
#include <sparsa/sparse.hpp>

namespace sparsa {

/// alpha A + beta B, on the union of the patterns. A coefficient of zero multiplies like any other.
SPARSA_API Csr add(Scalar alpha, const Csr& a, Scalar beta, const Csr& b);

SPARSA_API Csr operator+(const Csr& a, const Csr& b);
SPARSA_API Csr operator-(const Csr& a, const Csr& b);

/// These share A's pattern. A complex alpha with a real matrix is a TypeError.
SPARSA_API Csr operator*(Scalar alpha, const Csr& a);
SPARSA_API Csr operator*(const Csr& a, Scalar alpha);
SPARSA_API Csr operator-(const Csr& a);

/// The pattern of A + B, found once, so that new values cost only the arithmetic. Results share
/// that pattern. Copies share the plan, and any number of threads may use one.
class SPARSA_API SumPlan {
 public:
  SumPlan(const Csr& a, const Csr& b);

  SumPlan(const SumPlan&) = default;
  SumPlan& operator=(const SumPlan&) = default;
  ~SumPlan() = default;

  /// alpha A + beta B for matrices with the planned patterns, in any one scalar type. Throws
  /// ValueError for another pattern. Matrices from `with_values` are recognised without a
  /// comparison.
  Csr compute(Scalar alpha, const Csr& a, Scalar beta, const Csr& b) const;
  /// A + B.
  Csr compute(const Csr& a, const Csr& b) const { return compute(1, a, 1, b); }

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// diag(factors) A and A diag(factors). `factors` is a vector of A's type on A's device, with any
/// stride. The result shares A's pattern.
SPARSA_API Csr scale_rows(const Csr& a, ConstView factors);
SPARSA_API Csr scale_columns(const Csr& a, ConstView factors);

/// The elements (i, i + offset), with zeros where none is stored, in A's type and on its device.
/// A diagonal that lies outside the matrix is empty.
SPARSA_API Vector diagonal(const Csr& a, Index offset = 0);

/// `one` is the largest sum of magnitudes in a column, `infinity` the largest in a row, and `max`
/// the largest magnitude of an entry.
enum class Norm { frobenius, one, infinity, max };

/// Computed in double precision, without overflow or underflow in squares. It is NaN if an entry
/// is, and 0 for a matrix without entries.
SPARSA_API double norm(const Csr& a, Norm kind = Norm::frobenius);

/// B(i, j) = A(rows[i], columns[j]). The lists are int32 or int64 vectors on any device. They count
/// from 0, in any order, and may repeat an index. One that is out of range is a ValueError.
SPARSA_API Csr submatrix(const Csr& a, ConstView rows, ConstView columns);

/// From `begin` up to, but not including, `end`.
struct IndexRange {
  Index begin = 0;
  Index end = 0;
};

/// A block of A. Each range must have 0 <= begin <= end <= A's size.
SPARSA_API Csr submatrix(const Csr& a, IndexRange rows, IndexRange columns);

/// B(i, j) = A(rows[i], columns[j]), where each list must hold every index once.
SPARSA_API Csr permute(const Csr& a, ConstView rows, ConstView columns);

}  // namespace sparsa
