// sparsa._core: factorisations.
#include "module.hpp"
#include "precond/incomplete/threshold_lu.hpp"

namespace sparsa::python {
namespace {

auto tuple_of(LuFactors lu) {
  return std::tuple(lu.lower, lu.upper, own_list(std::move(lu.row_steps)),
                    own_list(std::move(lu.column_steps)));
}

}  // namespace

void define_direct(py::module_& m) {
  updatable_class<Factorization>(m, "Factorization")
      .def_static(
          "make",
          [](const Csr& a, int kind, bool allow_singular, bool refine, bool reorder,
             const Array& permutation) {
            std::vector<Index> order(permutation.view.rows);
            copy(permutation.view, order);
            return Factorization(a, {FactorKind(kind), allow_singular, refine, reorder, order});
          },
          NoGil())
      .def(
          "solve_into",
          [](const Factorization& f, int op, const Array& b, const Array& x) {
            f.solve_into(b.view, x.view, Op(op));
          },
          NoGil())
      .def(
          "solve_half_into",
          [](const Factorization& f, int op, const Array& b, const Array& x) {
            f.solve_half_into(b.view, x.view, Op(op));
          },
          NoGil())
      .def(
          "inertia",
          [](const Factorization& f) {
            const Inertia signs = f.inertia();
            return std::tuple(signs.positive, signs.negative, signs.zero);
          },
          NoGil())
      .def(
          "slogdet",
          [](const Factorization& f) {
            const LogDeterminant found = f.slogdet();
            return std::tuple(found.sign, found.logarithm);
          },
          NoGil())
      .def("selected_inverse", &Factorization::selected_inverse, NoGil())
      .def("rank_deficiency", &Factorization::rank_deficiency, NoGil())
      .def(
          "kind", [](const Factorization& f) { return name_of(f.kind()); }, NoGil())
      .def("as_operator", &Factorization::as_operator, NoGil())
      .def(
          "lu", [](const Factorization& f) { return tuple_of(f.lu()); }, NoGil())
      .def("entries", &Factorization::entries, NoGil())
      .def("engine", &Factorization::engine, NoGil())
      .def("singular", &Factorization::singular, NoGil());
  m.def(
      "incomplete_lu",
      [](const Csr& a, double drop, double fill, double pivot, bool reorder) {
        return tuple_of(detail::incomplete_lu(a, {drop, fill, pivot, reorder}));
      },
      NoGil());
  m.def(
      "schur_complement",
      [](const Csr& a, const Array& keep) { return own(schur_complement(a, keep.view), 2); },
      NoGil());
}

}  // namespace sparsa::python
