#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "sparse/construct.hpp"
#include "sparse/kernels/assembly.hpp"
#include "sparse/spare_values.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {
namespace detail {
namespace {

Csr fill_values(const Assembled& assembled, ConstView values, Dtype dtype) {
  const Matrix matrix = allocate_values(assembled.pattern, dtype);
  assembled.assembly.apply(values, matrix.value_view());
  return make_csr(matrix, assembled.assembly);
}

/// Shares the values if they are already in order.
Csr from_triplets(const Assembled& assembled, Dtype dtype, const Buffer& values) {
  if (!assembled.assembly.order) return make_csr({assembled.pattern, dtype, values});
  return fill_values(assembled, {values.as(), dtype, values.device(), assembled.assembly.given},
                     dtype);
}

Csr from_arrays(Index rows, Index cols, ConstView values, ConstView columns, ConstView offsets,
                int base) {
  check_construction(rows, cols, values, base);
  check_index_array(columns, "columns", values);
  check_index_array(offsets, "offsets", values);
  if (columns.rows != values.rows) {
    fail("the lengths disagree: columns has ", columns.rows, " elements but values has ",
         values.rows);
  }
  if (offsets.rows != rows + 1) {
    fail("offsets must have ", rows + 1, " elements for ", rows, " rows, but has ", offsets.rows);
  }
  return fill_values(import_csr(rows, cols, columns, offsets, base), values,
                     storage_type(values.dtype));
}

}  // namespace

Csr make_csr(Matrix matrix, Assembly assembly) {
  auto data = std::make_shared<CsrData>();
  data->matrix = std::move(matrix);
  data->assembly = std::move(assembly);
  return Access::wrap(std::move(data));
}

Csr with_spare_values(const Csr& a, Index count) {
  Assembly assembly = Access::data(a).assembly;
  assembly.spare = count;
  return make_csr(matrix_of(a), std::move(assembly));
}

Csr make_csr(Matrix matrix) {
  const Index nnz = matrix.nnz();
  return make_csr(std::move(matrix), {nnz, {}, {}});
}

Csr adopt_csr(Index rows, Index cols, Index nnz, Dtype dtype, Buffer offsets, Buffer columns,
              Buffer values) {
  return make_csr({make_pattern(rows, cols, nnz, std::move(offsets), std::move(columns)), dtype,
                   std::move(values)});
}

Csr adopt_triplets(Index rows, Index cols, Index count, Dtype dtype, const Buffer& row_indices,
                   const Buffer& col_indices, const Buffer& values) {
  const Assembled assembled = assemble_triplets(rows, cols, count, row_indices, col_indices);
  return make_csr(matrix_of(from_triplets(assembled, dtype, values)));
}

const Csr& with_op(const Csr& a, Op op) {
  if (op == Op::none) return a;  // NOLINT(bugprone-return-const-ref-from-parameter)
  const bool conjugated = op == Op::adjoint && is_complex(a.dtype());
  return Access::data(a).flipped.at(conjugated ? 1 : 0).get([&] {
    return make_csr(transposed(matrix_of(a), conjugated));
  });
}

}  // namespace detail

using namespace detail;

Csr::Csr()
    : Csr(adopt_csr(0, 0, 0, Dtype::float64, Buffer::of<Index>({}, 1).fill(0),
                    Buffer::of<int>({}, 0), Buffer::of<double>({}, 0))) {}

Csr::Csr(Index rows, Index cols, ConstView values, ConstView columns, ConstView offsets,
         int index_base)
    : Csr(from_arrays(rows, cols, values, columns, offsets, index_base)) {}

Csr::Csr(const Coo& triplets) {
  const CooData& list = Access::data(triplets);
  *this = from_triplets(
      assemble_triplets(list.rows, list.cols, list.count, list.row_indices, list.col_indices),
      list.dtype, list.values);
}

Csr Csr::from_dense(ConstView dense) {
  check_view(dense, "the dense matrix");
  check_dimensions(dense.rows, dense.cols);
  const Device device = dense.device;
  const Block elements = packed_copy(dense, device, storage_type(dense.dtype));
  const Dtype dtype = elements.view.dtype;
  const Buffer marks = Buffer::of<Index>(device, dense.size() + 1);
  with_scalar(dtype, [&]<class T>(T) {
    map(device, dense.size(), kernels::MarkNonzero<T>{elements.as<T>(), marks.as<Index>()});
  });
  const auto [positions, count] = list_marked(marks, dense.size());

  const Buffer rows = Buffer::of<int>(device, count);
  const Buffer columns = Buffer::of<int>(device, count);
  map(device, count,
      kernels::SplitPositions{positions.as<Index>(), dense.cols, rows.as<int>(),
                              columns.as<int>()});
  const Block values(device, dtype, count);
  gather(elements, positions, values);
  return adopt_triplets(dense.rows, dense.cols, count, dtype, rows, columns, values.buffer);
}

Index Csr::rows() const { return data_->matrix.rows(); }
Index Csr::cols() const { return data_->matrix.cols(); }
Index Csr::nnz() const { return data_->matrix.nnz(); }
Dtype Csr::dtype() const { return data_->matrix.dtype; }
Device Csr::device() const { return data_->matrix.device(); }

ConstView Csr::values() const { return data_->matrix.value_view(); }

ConstView Csr::columns() const {
  return {data_->matrix.pattern->columns.as(), Dtype::int32, device(), nnz()};
}

ConstView Csr::offsets() const {
  return {data_->matrix.pattern->offsets.as(), Dtype::int64, device(), rows() + 1};
}

Csr Csr::with_values(ConstView values) const {
  values = data_->assembly.check(values, dtype());
  return fill_values({data_->matrix.pattern, data_->assembly}, values, dtype());
}

Csr Csr::to(Device device) const {
  if (device == this->device()) return *this;
  const Matrix& here = data_->matrix;
  return make_csr({pattern_on(here.pattern, device), here.dtype, here.values.on(device)},
                  data_->assembly.on(device));
}

Csr Csr::astype(Dtype dtype) const {
  if (dtype == this->dtype()) return *this;
  check_scalar_type(dtype, "dtype");
  check_convertible(this->dtype(), dtype, "the matrix");
  return make_csr({data_->matrix.pattern, dtype, packed_copy(values(), device(), dtype).buffer},
                  data_->assembly);
}

Csr Csr::transpose() const { return with_op(*this, Op::transpose); }

Csr Csr::adjoint() const { return with_op(*this, Op::adjoint); }

Dense Csr::to_dense(Layout layout) const {
  Dense result(rows(), cols(), dtype(), device(), layout);
  const View target = result.view();
  with_scalar(dtype(), [&]<class T>(T) {
    sweep(device(), data_->matrix.pattern->row_extent(),
          kernels::ScatterToDense<T>{data_->matrix.ref<T>(), static_cast<T*>(target.data),
                                     target.row_stride, target.col_stride});
  });
  return result;
}

}  // namespace sparsa
