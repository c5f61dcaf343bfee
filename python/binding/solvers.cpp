// sparsa._core: solvers, preconditioners and their reports.
#include "callbacks.hpp"
#include "options.hpp"
#include "solve/set_options.hpp"

namespace sparsa::python {
namespace {

py::dict fields_of(const Outcome& outcome) {
  py::dict fields;
  fields["converged"] = outcome.converged;
  fields["reason"] = outcome.reason;
  fields["iterations"] = outcome.iterations;
  fields["residual"] = outcome.residual;
  fields["error"] = outcome.error;
  return fields;
}

py::dict hierarchy_fields(const Hierarchy& hierarchy) {
  py::list levels;
  for (const Hierarchy::Level& level : hierarchy.levels) {
    py::dict fields;
    fields["rows"] = level.rows;
    fields["nnz"] = level.nnz;
    fields["block_size"] = level.block_size;
    fields["method"] = level.method;
    levels.append(fields);
  }
  py::dict stages;
  for (const Hierarchy::Stage& stage : hierarchy.stages) stages[stage.name.c_str()] = stage.seconds;
  py::dict fields;
  fields["levels"] = levels;
  fields["operator_complexity"] = hierarchy.operator_complexity;
  fields["grid_complexity"] = hierarchy.grid_complexity;
  fields["smoother"] = hierarchy.smoother;
  fields["precision"] = hierarchy.precision;
  fields["bytes"] = hierarchy.bytes;
  fields["stages"] = stages;
  return fields;
}

py::dict attempt_fields(const Attempt& attempt) {
  py::dict fields;
  fields["method"] = attempt.method;
  fields["preconditioner"] = attempt.preconditioner;
  fields["iterations"] = attempt.iterations;
  fields["residual"] = attempt.residual;
  fields["reason"] = attempt.reason;
  fields["seconds"] = attempt.seconds;
  return fields;
}

py::dict report_fields(const Report& report) {
  py::dict fields = fields_of(report);
  fields["message"] = report.message;
  fields["method"] = report.method;
  fields["preconditioner"] = report.preconditioner;
  fields["rationale"] = report.rationale;
  py::list attempts;
  for (const Attempt& attempt : report.attempts) attempts.append(attempt_fields(attempt));
  fields["attempts"] = attempts;
  fields["device"] = report.device;
  fields["setup_seconds"] = report.setup_seconds;
  fields["solve_seconds"] = report.solve_seconds;
  fields["history"] = report.history;
  fields["tolerance"] = report.tolerance;
  py::list columns;
  for (const Outcome& column : report.columns) columns.append(fields_of(column));
  fields["columns"] = columns;
  fields["hierarchy"] = hierarchy_fields(report.hierarchy);
  fields["reuse"] = report.reuse;
  fields["tree"] = report.tree.text();
  return fields;
}

template <class System>
Solver make_solver(const System& a, SolverOptions& options, py::handle callback) {
  options.callback = calling_progress(callback);
  return Solver(a, options);
}

LinearOperator multiplying(const Csr& a, bool hermitian) {
  const auto product = [&](Op op) {
    return [a, op](ConstView x, View y) {
      if (x.cols == 1) return spmv(1, a, x, 0, y, {.op = op});
      spmm(1, a, x, 0, y, {.op = op});
    };
  };
  if (hermitian) return {a.rows(), a.dtype(), a.device(), product(Op::none), true};
  return {a.rows(), a.rows(), a.dtype(), a.device(), product(Op::none), product(Op::adjoint)};
}

/// After a failure x holds the best iterate, and the package raises with it.
Report solve_into(Solver& solver, const Array& b, const Array& x, const Array* x0, int op) {
  try {
    return solver.solve_into(
        b.view, x.view, x0 != nullptr ? std::optional<ConstView>(x0->view) : std::nullopt, Op(op));
  } catch (const ConvergenceError& error) {
    return error.report();
  }
}

void define_operator(py::module_& m) {
  py::class_<LinearOperator>(m, "LinearOperator")
      .def_static("calling",
                  [](Index rows, int dtype, int device, py::handle function, bool hermitian) {
                    return LinearOperator(rows, Dtype(dtype), device_at(device),
                                          calling_operator(function), hermitian);
                  })
      .def_static("calling_both",
                  [](Index rows, Index cols, int dtype, int device, py::handle function,
                     py::handle adjoint) {
                    return LinearOperator(rows, cols, Dtype(dtype), device_at(device),
                                          calling_operator(function), calling_operator(adjoint));
                  })
      .def_static("multiplying", &multiplying)
      .def(
          "apply_into",
          [](const LinearOperator& a, const Array& x, const Array& y) {
            a.apply_into(x.view, y.view);
          },
          NoGil())
      .def_property_readonly("device",
                             [](const LinearOperator& a) { return number_of(a.device()); })
      .def(
          "adjoint_into",
          [](const LinearOperator& a, const Array& x, const Array& y) {
            a.adjoint().apply_into(x.view, y.view);
          },
          NoGil())
      .def_property_readonly("hermitian", &LinearOperator::hermitian);
}

/// Copies of the options that were given as arrays, by name.
std::map<std::string, Array> arrays_of(const SolverOptions& options) {
  std::map<std::string, Array> arrays;
  if (const auto* vectors = std::get_if<Dense>(&options.nullspace)) {
    arrays.emplace("nullspace", own(Dense(vectors->view()), 2));
  }
  if (options.near_nullspace) {
    arrays.emplace("near_nullspace", own(Dense(options.near_nullspace->view()), 2));
  }
  if (options.coordinates) {
    arrays.emplace("coordinates", own(Dense(options.coordinates->view()), 2));
  }
  if (options.fields) arrays.emplace("fields", own(Dense(options.fields->view()), 2));
  for (const auto& [key, value] : options.tree.entries()) {
    if (const auto* array = std::get_if<std::shared_ptr<const Dense>>(&value)) {
      arrays.emplace("preconditioner." + key, own(Dense((*array)->view()), 2));
    }
  }
  return arrays;
}

void define_options(py::module_& m) {
  options_class(m, "SolverOptions", detail::solver_options())
      .def("set_operator",
           [](SolverOptions& o, std::string_view name, const LinearOperator& given) {
             detail::set_operator(o, name, given);
           })
      .def(
          "set_array",
          [](SolverOptions& o, std::string_view name, const Array& a) {
            detail::set_array(o, name, Dense(a.view));
          },
          NoGil())
      .def(
          "set_matrix",
          [](SolverOptions& o, std::string_view name, const Csr& a) {
            detail::set_matrix(o, name, a);
          },
          NoGil())
      .def(
          "check", [](const SolverOptions& o) { detail::check_options(o); }, NoGil())
      .def("arrays", &arrays_of, NoGil());
  m.def("kind_of_parameter",
        [](std::string_view name) { return word_for(detail::kind_of_parameter(name)); });
  m.attr("most_tree_entries") = Node::max_entries;
}

// A solve takes the GIL while it holds the solver's lock, so no call may wait for that lock with
// the GIL held.
void define_solver(py::module_& m) {
  py::class_<Report>(m, "Report").def("fields", &report_fields);
  updatable_class<Solver>(m, "Solver")
      .def_static("make", &make_solver<Csr>, NoGil())
      .def_static("make", &make_solver<LinearOperator>, NoGil())
      .def("solve_into", &solve_into, NoGil())
      .def(
          "observe", [](Solver& s, py::handle observer) { s.observe(calling_observer(observer)); },
          NoGil())
      .def("report", &Solver::report, NoGil())
      .def("as_operator", &Solver::as_operator, NoGil())
      .def(
          "device", [](const Solver& s) { return number_of(s.device()); }, NoGil());
}

void define_preconditioner(py::module_& m) {
  py::class_<Hierarchy>(m, "Hierarchy").def("fields", &hierarchy_fields);
  updatable_class<Preconditioner>(m, "Preconditioner")
      .def_static("make", &preconditioner, NoGil())
      .def(
          "apply_into",
          [](const Preconditioner& p, const Array& r, const Array& z) {
            p.apply_into(r.view, z.view);
          },
          NoGil())
      .def(
          "as_operator", [](const Preconditioner& p) -> LinearOperator { return p; }, NoGil())
      .def("hierarchy", &Preconditioner::hierarchy, NoGil())
      .def(
          "device", [](const Preconditioner& p) { return number_of(p.device()); }, NoGil());
}

void define_triangular_solver(py::module_& m) {
  updatable_class<TriangularSolver>(m, "TriangularSolver")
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
      .def("levels", &TriangularSolver::levels, NoGil());
}

}  // namespace

void define_solvers(py::module_& m) {
  define_operator(m);
  define_options(m);
  define_solver(m);
  define_preconditioner(m);
  define_triangular_solver(m);
}

}  // namespace sparsa::python
