#include "solve/value_map.hpp"

#include "core/message.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

void check_block(ConstView view, const char* name, ConstView b, Dtype dtype) {
  check_view(view, name);
  check_convertible(view.dtype, dtype, name);
  if (view.rows != b.rows || view.cols != b.cols) {
    fail(name, " is ", shape_text(view), " but b is ", shape_text(b));
  }
}

}  // namespace

void check_solve(ConstView b, View x, std::optional<ConstView> x0, Index rows, Dtype dtype) {
  check_block(b, "b", b, dtype);
  if (b.rows != rows) fail("b has ", b.rows, " rows but the matrix has ", rows);
  if (x0) check_block(*x0, "x0", b, dtype);
  check_output(x, "x");
  if (x.dtype != dtype) {
    fail<TypeError>("x is ", name_of(x.dtype), " but the matrix is ", name_of(dtype));
  }
  check_block(x, "x", b, dtype);
}

void check_square(const Csr& a) {
  if (a.rows() != a.cols()) {
    fail("the matrix must be square, but is ", shape_text(a.rows(), a.cols()),
         "; lstsq takes any shape");
  }
}

ValueMap::ValueMap(const Csr& a)
    : pattern_(matrix_of(a).pattern), dtype_(a.dtype()), assembly_(Access::data(a).assembly) {}

ConstView ValueMap::ready(ConstView values, Block& room) const {
  const Device device = pattern_->device;
  if (is_packed(values) && values.dtype == dtype_ && values.device == device) return values;
  if (!room.buffer) room = Block(device, dtype_, values.rows);
  copy_unchecked(values, room);
  return room;
}

ConstView ValueMap::stored(ConstView values) {
  values = assembly_.check(values, dtype_);
  if (!assembly_.order) return ready(values, stored_);
  if (!stored_.buffer) stored_ = Block(pattern_->device, dtype_, pattern_->nnz);
  assembly_.apply(ready(values, given_), stored_);
  return stored_;
}

ConstView ValueMap::stored(const Csr& a) {
  check_convertible(a.dtype(), dtype_, "the new matrix");
  if (!same_pattern(*pattern_, *matrix_of(a).pattern)) {
    fail("the new matrix (", shape_text(a.rows(), a.cols()), ", ", a.nnz(),
         " entries) has another pattern than the first (",
         shape_text(pattern_->rows, pattern_->cols), ", ", pattern_->nnz,
         " entries); set up anew for it");
  }
  return ready(a.values(), stored_);
}

Csr ValueMap::matrix(ConstView stored) const {
  const Matrix copy = allocate_values(pattern_, dtype_);
  copy_unchecked(stored, copy.value_view());
  return make_csr(copy, assembly_);
}

}  // namespace sparsa::detail
