#include "sparse/operands.hpp"

#include "core/message.hpp"
#include "dense/views.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {

void check_same_kind(const Csr& a, const char* a_name, const Csr& b, const char* b_name) {
  check_operand(b.values(), b_name, a.values(), a_name);
}

void check_planned(const Pattern& planned, const Csr& given, const char* name) {
  const Pattern& pattern = *matrix_of(given).pattern;
  if (pattern.device != planned.device) {
    fail(name, " is on ", pattern.device.name(), " but the plan is on ", planned.device.name(),
         "; they must be on one device");
  }
  if (same_pattern(planned, pattern)) return;
  const bool alike =
      pattern.rows == planned.rows && pattern.cols == planned.cols && pattern.nnz == planned.nnz;
  fail("the pattern of ", name, " has changed since the plan was made: it was ",
       shape_text(planned.rows, planned.cols), " with ", planned.nnz, " entries, and ",
       alike ? "now they are in other places"
             : join("is ", shape_text(pattern.rows, pattern.cols), " with ", pattern.nnz),
       "; make a new plan");
}

void check_mapped(ConstView in, const char* in_name, View out, const char* out_name, Index rows,
                  Dtype dtype) {
  check_view(in, in_name);
  check_convertible(in.dtype, dtype, in_name);
  if (in.rows != rows) fail(in_name, " has ", in.rows, " rows but the matrix has ", rows);
  check_output(out, out_name);
  if (out.dtype != dtype) {
    fail<TypeError>(out_name, " is ", name_of(out.dtype), " but the matrix is ", name_of(dtype));
  }
  if (out.rows != in.rows || out.cols != in.cols) {
    fail(out_name, " is ", shape_text(out), " but ", in_name, " is ", shape_text(in));
  }
}

Csr updated(const Csr& first, const Csr& next) {
  check_convertible(next.dtype(), first.dtype(), "the new matrix");
  const CsrData& known = Access::data(first);
  const Csr here = next.to(first.device());
  check_planned(*known.matrix.pattern, here, "the matrix");
  const Csr converted = here.astype(first.dtype());
  return make_csr({known.matrix.pattern, first.dtype(), matrix_of(converted).values},
                  known.assembly);
}

}  // namespace sparsa::detail
