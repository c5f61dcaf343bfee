#include "core/message.hpp"
#include "dense/views.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

namespace {

std::shared_ptr<const CooData> make_data(Index rows, Index cols, Dtype dtype, Index count,
                                         Buffer row_indices, Buffer col_indices, Buffer values) {
  auto data = std::make_shared<CooData>();
  data->rows = rows;
  data->cols = cols;
  data->count = count;
  data->dtype = dtype;
  data->row_indices = std::move(row_indices);
  data->col_indices = std::move(col_indices);
  data->values = std::move(values);
  return data;
}

}  // namespace

Coo::Coo() : Coo(Csr()) {}

Coo::Coo(Index rows, Index cols, ConstView values, ConstView row_indices, ConstView col_indices,
         int index_base) {
  check_construction(rows, cols, values, index_base);
  check_index_array(row_indices, "row_indices", values);
  check_index_array(col_indices, "col_indices", values);
  if (row_indices.rows != values.rows || col_indices.rows != values.rows) {
    fail("the lengths disagree: values has ", values.rows, " elements, row_indices ",
         row_indices.rows, " and col_indices ", col_indices.rows);
  }
  const Dtype dtype = storage_type(values.dtype);
  const Buffer narrow_rows = import_indices(row_indices, "row_indices", rows, index_base);
  const Buffer narrow_cols = import_indices(col_indices, "col_indices", cols, index_base);
  data_ = make_data(rows, cols, dtype, values.rows, narrow_rows, narrow_cols,
                    packed_copy(values, values.device, dtype).buffer);
}

Coo::Coo(const Csr& matrix) {
  const Matrix& a = matrix_of(matrix);
  data_ = make_data(a.rows(), a.cols(), a.dtype, a.nnz(), expand_rows(*a.pattern),
                    a.pattern->columns, a.values);
}

Index Coo::rows() const { return data_->rows; }
Index Coo::cols() const { return data_->cols; }
Index Coo::nnz() const { return data_->count; }
Dtype Coo::dtype() const { return data_->dtype; }
Device Coo::device() const { return data_->values.device(); }

ConstView Coo::values() const { return {data_->values.as(), dtype(), device(), nnz()}; }

ConstView Coo::row_indices() const {
  return {data_->row_indices.as(), Dtype::int32, device(), nnz()};
}

ConstView Coo::col_indices() const {
  return {data_->col_indices.as(), Dtype::int32, device(), nnz()};
}

Coo Coo::to(Device device) const {
  if (device == this->device()) return *this;
  return Coo(make_data(rows(), cols(), dtype(), nnz(), data_->row_indices.on(device),
                       data_->col_indices.on(device), data_->values.on(device)));
}

Coo Coo::astype(Dtype dtype) const {
  if (dtype == this->dtype()) return *this;
  check_scalar_type(dtype, "dtype");
  check_convertible(this->dtype(), dtype, "the matrix");
  return Coo(make_data(rows(), cols(), dtype, nnz(), data_->row_indices, data_->col_indices,
                       packed_copy(values(), device(), dtype).buffer));
}

}  // namespace sparsa
