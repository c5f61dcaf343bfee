// What stands behind the public Csr and Coo.
#pragma once

#include <array>
#include <sparsa/sparse.hpp>

#include "sparse/assembly.hpp"

namespace sparsa::detail {

class SpmmPlan;
class SpmvPlan;
class VendorSpmm;
class VendorSpmv;

struct CsrData {
  Matrix matrix;
  Assembly assembly;

  /// The transpose and the adjoint, where a product has needed them.
  std::array<Lazy<Csr>, 2> flipped;
  Lazy<std::shared_ptr<const SpmvPlan>> spmv;
  /// For cuSPARSE's CSR and COO routines.
  std::array<Lazy<std::shared_ptr<const VendorSpmv>>, 2> vendor_spmv;
  Lazy<std::shared_ptr<const SpmmPlan>> spmm;
  Lazy<std::shared_ptr<const VendorSpmm>> vendor_spmm;
};

struct CooData {
  Index rows = 0;
  Index cols = 0;
  Index count = 0;
  Dtype dtype = Dtype::float64;
  Buffer row_indices;
  Buffer col_indices;
  Buffer values;
  Lazy<Csr> assembled;
};

struct Access {
  static const CsrData& data(const Csr& matrix) { return *matrix.data_; }
  static const CooData& data(const Coo& matrix) { return *matrix.data_; }
  static Csr wrap(std::shared_ptr<const CsrData> data) { return Csr(std::move(data)); }
};

inline const Matrix& matrix_of(const Csr& a) { return Access::data(a).matrix; }

Csr make_csr(Matrix matrix, Assembly assembly);
/// One whose values are given in the stored order.
Csr make_csr(Matrix matrix);

/// op(A), which A keeps once it is made.
const Csr& with_op(const Csr& a, Op op);
/// Our own plan for A x, which A keeps too.
const SpmvPlan& spmv_plan_of(const Csr& a);

}  // namespace sparsa::detail
