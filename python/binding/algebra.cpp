// sparsa._core: what is computed from sparse matrices, and the gallery.
#include "module.hpp"
#include "reference.hpp"

namespace sparsa::python {
namespace {

void define_products(py::module_& m) {
  m.def(
      "spmm",
      [](Scalar alpha, const Csr& a, const Array& x, Scalar beta, const Array& y, int op,
         int algorithm) {
        spmm(alpha, a, x.view, beta, y.view, {Op(op), Algorithm(algorithm)});
      },
      NoGil());
  m.def(
      "sddmm",
      [](Scalar alpha, const Array& x, const Array& y, Scalar beta, const Csr& a, int op_x,
         int op_y) {
        return sddmm(alpha, x.view, y.view, beta, a, {Op(op_x), Op(op_y)});
      },
      NoGil());
  m.def(
      "spgemm",
      [](const Csr& a, const Csr& b, int algorithm) { return spgemm(a, b, Algorithm(algorithm)); },
      NoGil());
  m.def("triple_product", &triple_product, NoGil());
  py::class_<ProductPlan>(m, "ProductPlan")
      .def_static(
          "make",
          [](const Csr& a, const Csr& b, const Csr* c) {
            return c != nullptr ? ProductPlan(a, b, *c) : ProductPlan(a, b);
          },
          NoGil())
      .def(
          "compute",
          [](const ProductPlan& plan, const Csr& a, const Csr& b, const Csr* c) {
            return c != nullptr ? plan.compute(a, b, *c) : plan.compute(a, b);
          },
          NoGil());
  m.def(
      "reference_spgemm", [](const Csr& a, const Csr& b) { return reference_product(a, b); },
      NoGil());
  m.def(
      "reference_spmm",
      [](const Csr& a, const Array& x) { return own(reference_product(a, x.view), 2); }, NoGil());
}

void define_sums(py::module_& m) {
  m.def("add", &add, NoGil());
  py::class_<SumPlan>(m, "SumPlan")
      .def_static(
          "make", [](const Csr& a, const Csr& b) { return SumPlan(a, b); }, NoGil())
      .def(
          "compute",
          [](const SumPlan& plan, Scalar alpha, const Csr& a, Scalar beta, const Csr& b) {
            return plan.compute(alpha, a, beta, b);
          },
          NoGil());
  m.def(
      "scale", [](Scalar alpha, const Csr& a) { return alpha * a; }, NoGil());
  m.def(
      "scale_rows", [](const Csr& a, const Array& by) { return scale_rows(a, by.view); }, NoGil());
  m.def(
      "scale_columns", [](const Csr& a, const Array& by) { return scale_columns(a, by.view); },
      NoGil());
  m.def(
      "norm", [](const Csr& a, int kind) { return norm(a, Norm(kind)); }, NoGil());
}

void define_parts(py::module_& m) {
  m.def(
      "diagonal", [](const Csr& a, Index offset) { return own(diagonal(a, offset), 1); }, NoGil());
  m.def(
      "submatrix",
      [](const Csr& a, const Array& rows, const Array& columns) {
        return submatrix(a, rows.view, columns.view);
      },
      NoGil());
  m.def(
      "block",
      [](const Csr& a, Index row_begin, Index row_end, Index column_begin, Index column_end) {
        return submatrix(a, IndexRange{row_begin, row_end}, IndexRange{column_begin, column_end});
      },
      NoGil());
  m.def(
      "permute",
      [](const Csr& a, const Array& rows, const Array& columns) {
        return permute(a, rows.view, columns.view);
      },
      NoGil());
}

void define_graph(py::module_& m) {
  m.def(
      "reverse_cuthill_mckee", [](const Csr& a) { return own_list(reverse_cuthill_mckee(a)); },
      NoGil());
  m.def(
      "connected_components",
      [](const Csr& a) {
        Components components = connected_components(a);
        return std::pair(components.count, own_list(std::move(components.labels)));
      },
      NoGil());
}

void define_gallery(py::module_& m) {
  using Sizes = std::vector<Index>;
  m.def(
      "poisson",
      [](const Sizes& grid, int dtype, int device) {
        return gallery::poisson(grid, Dtype(dtype), device_at(device));
      },
      NoGil());
  m.def(
      "convection",
      [](const Sizes& grid, double peclet, int dtype, int device) {
        return gallery::convection(grid, peclet, Dtype(dtype), device_at(device));
      },
      NoGil());
  m.def(
      "elasticity",
      [](const Sizes& cells, double young_modulus, double poisson_ratio, int dtype, int device) {
        gallery::Elasticity problem = gallery::elasticity(cells, young_modulus, poisson_ratio,
                                                          Dtype(dtype), device_at(device));
        return std::pair(problem.matrix, own(std::move(problem.coordinates), 2));
      },
      NoGil());
}

}  // namespace

void define_algebra(py::module_& m) {
  define_products(m);
  define_sums(m);
  define_parts(m);
  define_graph(m);
  define_gallery(m);
}

}  // namespace sparsa::python
