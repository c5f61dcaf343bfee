// sparsa._core: solvers and their reports.
#include "module.hpp"

namespace sparsa::python {
namespace {

py::dict fields_of(const Outcome& outcome) {
  py::dict fields;
  fields["converged"] = outcome.converged;
  fields["reason"] = outcome.reason;
  fields["iterations"] = outcome.iterations;
  fields["residual"] = outcome.residual;
  return fields;
}

py::dict report_fields(const Report& report) {
  py::dict fields = fields_of(report);
  fields["message"] = report.message;
  fields["method"] = report.method;
  fields["preconditioner"] = report.preconditioner;
  fields["device"] = report.device;
  fields["setup_seconds"] = report.setup_seconds;
  fields["solve_seconds"] = report.solve_seconds;
  fields["history"] = report.history;
  py::list columns;
  for (const Outcome& column : report.columns) columns.append(fields_of(column));
  fields["columns"] = columns;
  return fields;
}

Solver make_solver(const Csr& a, const std::vector<std::pair<std::string, std::string>>& settings) {
  SolverOptions options;
  for (const auto& [name, value] : settings) options.set(name, value);
  options.progress = check_signals;
  return Solver(a, options);
}

/// After a failure x holds the best iterate, and the package raises with it.
Report solve_into(Solver& solver, const Array& b, const Array& x, const Array* x0,
                  bool on_main_thread) {
  watches_signals = on_main_thread;
  try {
    return solver.solve_into(b.view, x.view,
                             x0 != nullptr ? std::optional<ConstView>(x0->view) : std::nullopt);
  } catch (const ConvergenceError& error) {
    return error.report();
  }
}

// A solve takes the GIL while it holds the solver's lock, so no call may wait for that lock with
// the GIL held.
void define_solver(py::module_& m) {
  py::class_<Report>(m, "Report").def("fields", &report_fields);
  py::class_<Solver>(m, "Solver")
      .def_static("make", &make_solver, NoGil())
      .def("solve_into", &solve_into, NoGil())
      .def(
          "update_values", [](Solver& s, const Array& values) { s.update(values.view); }, NoGil())
      .def(
          "update_matrix", [](Solver& s, const Csr& a) { s.update(a); }, NoGil())
      .def("report", &Solver::report, NoGil())
      .def(
          "device", [](const Solver& s) { return s.device().index(); }, NoGil());
}

void define_triangular_solver(py::module_& m) {
  py::class_<TriangularSolver>(m, "TriangularSolver")
      .def_static(
          "make",
          [](const Csr& a, bool lower, bool unit_diagonal, int op) {
            return TriangularSolver(a, {lower, unit_diagonal, Op(op)});
          },
          NoGil())
      .def(
          "solve_into",
          [](const TriangularSolver& s, const Array& b, const Array& x) {
            s.solve_into(b.view, x.view);
          },
          NoGil())
      .def(
          "update_values", [](TriangularSolver& s, const Array& values) { s.update(values.view); },
          NoGil())
      .def(
          "update_matrix", [](TriangularSolver& s, const Csr& a) { s.update(a); }, NoGil())
      .def("levels", &TriangularSolver::levels, NoGil());
}

}  // namespace

void define_solvers(py::module_& m) {
  define_solver(m);
  define_triangular_solver(m);
}

}  // namespace sparsa::python
