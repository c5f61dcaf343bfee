// sparsa._core: solves across ranks, over the MPI that mpi4py has loaded.
#include <sparsa/distributed.hpp>

#include "callbacks.hpp"
#include "loaded_mpi.hpp"
#include "module.hpp"

namespace sparsa::python {
namespace {

using mpi::Ranks;

Ranks ranks_over(const std::string& module, std::uintptr_t comm,
                 const std::map<std::string, std::intptr_t>& facts) {
  return detail::mpi_ranks(loaded_mpi(module, facts), comm);
}

/// Throws on all ranks if any names the type of an error that it met.
void agree_on_failure(const Ranks& ranks, const std::string& type, const std::string& message) {
  ranks.together([&] {
    if (type == "ValueError") throw ValueError(message);
    if (type == "TypeError") throw TypeError(message);
    if (type == "MemoryError") throw MemoryError(message);
    if (type == "DeviceError") throw DeviceError(message);
    if (!type.empty()) throw Error(type + ": " + message);
  });
}

mpi::Solver make_distributed(const Ranks& ranks, Index rows, Index cols, const Array& values,
                             const Array& columns, const Array& offsets, SolverOptions& options,
                             py::handle callback) {
  options.callback = calling_progress(callback);
  return mpi::Solver({ranks, rows, cols, values.view, columns.view, offsets.view}, options);
}

/// After a failure x holds the best iterate, and the package raises with it.
Report solve_distributed(mpi::Solver& solver, const Array& b, const Array& x, const Array* x0) {
  try {
    return solver.solve_into(b.view, x.view,
                             x0 != nullptr ? std::optional<ConstView>(x0->view) : std::nullopt);
  } catch (const ConvergenceError& error) {
    return error.report();
  }
}

}  // namespace

void define_distributed(py::module_& m) {
  py::class_<Ranks>(m, "Ranks")
      .def_static("over", &ranks_over, NoGil())
      .def("agree_on_failure", &agree_on_failure, NoGil())
      .def("traffic", [](const Ranks& ranks) {
        const mpi::Traffic sent = ranks.traffic();
        return py::make_tuple(sent.exchanges, sent.messages, sent.bytes, sent.reductions);
      });
  py::class_<mpi::Solver>(m, "DistributedSolver")
      .def_static("make", &make_distributed, NoGil())
      .def("solve_into", &solve_distributed, NoGil())
      .def(
          "update", [](mpi::Solver& s, const Array& values) { s.update(values.view); }, NoGil())
      .def("report", &mpi::Solver::report, NoGil());
}

}  // namespace sparsa::python
