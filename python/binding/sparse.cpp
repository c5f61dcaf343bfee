// sparsa._core: Csr and Coo.
#include "given_order.hpp"
#include "module.hpp"
#include "sparse/pattern_cells.hpp"
#include "sparse/spare_values.hpp"

namespace sparsa::python {
namespace {

template <class Matrix, ConstView (Matrix::*stored)() const>
Array stored_array(const Matrix& matrix) {
  const ConstView view = (matrix.*stored)();
  const View unwritten(const_cast<void*>(view.data), view.dtype, view.device, view.rows);
  return {unwritten, 1, false, std::make_shared<Matrix>(matrix)};
}

/// What Csr and Coo share.
template <class Matrix>
py::class_<Matrix> define_matrix(py::module_& m, const char* name) {
  return py::class_<Matrix>(m, name)
      .def_static(
          "from_arrays",
          [](Index rows, Index cols, const Array& values, const Array& first, const Array& second,
             std::optional<int> device) {
            if (!device) return Matrix(rows, cols, values.view, first.view, second.view);
            const auto moved = [&](const Array& a) { return Buffer(a.view, device_at(*device)); };
            return Matrix(rows, cols, moved(values), moved(first), moved(second));
          },
          NoGil())
      .def_property_readonly("shape", [](const Matrix& a) { return std::pair(a.rows(), a.cols()); })
      .def_property_readonly("nnz", &Matrix::nnz)
      .def_property_readonly("dtype", [](const Matrix& a) { return static_cast<int>(a.dtype()); })
      .def_property_readonly("device", [](const Matrix& a) { return number_of(a.device()); })
      .def("values", &stored_array<Matrix, &Matrix::values>)
      .def(
          "to", [](const Matrix& a, int device) { return a.to(device_at(device)); }, NoGil())
      .def(
          "astype", [](const Matrix& a, int dtype) { return a.astype(Dtype(dtype)); }, NoGil())
      .def(
          "spmv",
          [](const Matrix& a, Scalar alpha, const Array& x, Scalar beta, const Array& y, int op,
             int algorithm) {
            spmv(alpha, a, x.view, beta, y.view, {Op(op), Algorithm(algorithm)});
          },
          NoGil())
      .def(
          "write", [](const Matrix& a, const std::string& path) { write(path, a); }, NoGil());
}

}  // namespace

void define_sparse(py::module_& m) {
  auto coo = define_matrix<Coo>(m, "Coo");
  auto csr = define_matrix<Csr>(m, "Csr");
  coo.def("row_indices", &stored_array<Coo, &Coo::row_indices>)
      .def("col_indices", &stored_array<Coo, &Coo::col_indices>)
      .def(
          "to_csr", [](const Coo& a) { return Csr(a); }, NoGil());
  csr.def("columns", &stored_array<Csr, &Csr::columns>)
      .def("offsets", &stored_array<Csr, &Csr::offsets>)
      .def_static(
          "from_dense", [](const Array& dense) { return Csr::from_dense(dense.view); }, NoGil())
      .def(
          "to_coo", [](const Csr& a) { return Coo(a); }, NoGil())
      .def(
          "to_dense", [](const Csr& a) { return own(a.to_dense(), 2); }, NoGil())
      .def(
          "with_values", [](const Csr& a, const Array& v) { return a.with_values(v.view); },
          NoGil())
      .def(
          "stored_positions", [](const Csr& a) { return own_list(stored_positions(a)); }, NoGil())
      .def(
          "count_in_cells",
          [](const Csr& a, int height, int width) {
            return own_list(detail::count_in_cells(a, height, width));
          },
          NoGil())
      .def("with_spare_values", &detail::with_spare_values)
      .def("transpose", &Csr::transpose, NoGil())
      .def("adjoint", &Csr::adjoint, NoGil())
      .def(
          "prepare_spmv",
          [](const Csr& a, int algorithm) {
            const SpmvPlanInfo plan = prepare_spmv(a, {Op::none, Algorithm(algorithm)});
            return std::pair(plan.route, plan.bytes);
          },
          NoGil());
}

}  // namespace sparsa::python
