// sparsa._core: batches of small systems.
#include <algorithm>

#include "module.hpp"

namespace sparsa::python {
namespace {

/// One number for each member, as the bytes of an array.
template <class T, class Field>
py::bytes column_of(const BatchReport& report, Field field) {
  std::vector<T> column(report.members.size());
  std::ranges::transform(report.members, column.begin(), field);
  return {reinterpret_cast<const char*>(column.data()), column.size() * sizeof(T)};
}

/// The words that occur, and each member's as a byte that counts among them.
py::tuple words_of(const BatchReport& report, std::string_view BatchOutcome::*field) {
  std::vector<std::string_view> words;
  const py::bytes codes = column_of<std::uint8_t>(report, [&](const BatchOutcome& member) {
    const auto code = std::ranges::find(words, member.*field) - words.begin();
    if (code == std::ssize(words)) words.push_back(member.*field);
    return static_cast<std::uint8_t>(code);
  });
  return py::make_tuple(words, codes);
}

py::dict batch_fields(const BatchReport& report) {
  py::dict fields;
  fields["message"] = report.message;
  fields["device"] = report.device;
  fields["solve_seconds"] = report.solve_seconds;
  fields["converged"] = column_of<std::uint8_t>(report, &BatchOutcome::converged);
  fields["iterations"] = column_of<Index>(report, &BatchOutcome::iterations);
  fields["residuals"] = column_of<double>(report, &BatchOutcome::residual);
  fields["errors"] = column_of<double>(report, &BatchOutcome::error);
  fields["reasons"] = words_of(report, &BatchOutcome::reason);
  fields["methods"] = words_of(report, &BatchOutcome::method);
  return fields;
}

/// After a failure x holds every answer, and the package raises with it.
BatchReport solve_batch_into(const BatchSolver& solver, const Array& values, const Array& b,
                             const Array& x, const Array* x0) {
  try {
    return solver.solve_into(values.view, b.view, x.view,
                             x0 != nullptr ? std::optional<ConstView>(x0->view) : std::nullopt);
  } catch (const BatchConvergenceError& error) {
    return error.batch_report();
  }
}

}  // namespace

void define_batch(py::module_& m) {
  py::class_<BatchReport>(m, "BatchReport").def("fields", &batch_fields);
  py::class_<BatchSolver>(m, "BatchSolver")
      .def_static(
          "make", [](const Csr& a, const SolverOptions& o) { return BatchSolver(a, o); }, NoGil())
      .def("solve_into", &solve_batch_into, NoGil())
      .def("value_count", &BatchSolver::value_count)
      .def("device", [](const BatchSolver& s) { return number_of(s.device()); });
}

}  // namespace sparsa::python
