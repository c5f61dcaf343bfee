// sparsa._core: dense operations.
#include "module.hpp"

namespace sparsa::python {

void define_blas(py::module_& m) {
  m.def(
      "axpy", [](Scalar alpha, const Array& x, const Array& y) { axpy(alpha, x.view, y.view); },
      NoGil());
  m.def(
      "scal", [](Scalar alpha, const Array& x) { scal(alpha, x.view); }, NoGil());
  m.def(
      "dot", [](const Array& x, const Array& y) { return dot(x.view, y.view); }, NoGil());
  m.def(
      "nrm2", [](const Array& x) { return nrm2(x.view); }, NoGil());
  m.def(
      "gemv",
      [](Scalar alpha, const Array& a, const Array& x, Scalar beta, const Array& y, int op) {
        gemv(alpha, a.view, x.view, beta, y.view, Op(op));
      },
      NoGil());
  m.def(
      "gemm",
      [](Scalar alpha, const Array& a, const Array& b, Scalar beta, const Array& c, int op_a,
         int op_b) { gemm(alpha, a.view, b.view, beta, c.view, Op(op_a), Op(op_b)); },
      NoGil());
}

}  // namespace sparsa::python
