// sparsa_mpi.h over the C++ interface.
#include <sparsa/sparsa_mpi.h>

#include <sparsa/mpi.hpp>

#include "capi/arguments.hpp"
#include "capi/report.hpp"
#include "capi/solver_options.hpp"

struct sparsa_mpi_ranks {
  sparsa::mpi::Ranks value;
};
struct sparsa_mpi_matrix {
  sparsa::mpi::Matrix value;
};
struct sparsa_mpi_solver {
  sparsa::mpi::Solver value;
};

using namespace sparsa::capi;

namespace {

/// As `created`, where a bad argument on one rank fails all.
template <class Handle, class Make>
void create_together(const sparsa::mpi::Ranks& ranks, Handle** result, const Make& make) {
  std::unique_ptr<Handle> made;
  ranks.together([&] {
    check_pointer(result, "result");
    made.reset(new Handle{make()});  // NOLINT(modernize-make-unique): it is an aggregate
  });
  *result = made.release();
}

}  // namespace

sparsa_status sparsa_mpi_ranks_create(MPI_Comm comm, sparsa_mpi_ranks** result) {
  return guarded(__func__, [&] {
    const sparsa::mpi::Ranks ranks = sparsa::mpi::ranks(comm);
    create_together(ranks, result, [&] { return sparsa::mpi::Ranks(ranks); });
  });
}

sparsa_status sparsa_mpi_ranks_describe(const sparsa_mpi_ranks* ranks,
                                        sparsa_mpi_ranks_info* info) {
  return guarded(__func__, [&] {
    const sparsa::mpi::Ranks& described = object(ranks, "ranks");
    sparsa_mpi_ranks_info& filled = sized(info, "info");
    const sparsa::mpi::Traffic traffic = described.traffic();
    filled.rank = described.rank();
    filled.size = described.size();
    filled.exchanges = traffic.exchanges;
    filled.messages = traffic.messages;
    filled.bytes = traffic.bytes;
    filled.reductions = traffic.reductions;
  });
}

sparsa_status sparsa_mpi_ranks_device(const sparsa_mpi_ranks* ranks, const char* name,
                                      sparsa_device* device) {
  return guarded(__func__, [&] {
    check_pointer(name, "name");
    check_pointer(device, "device");
    *device = from_device(object(ranks, "ranks").device(name));
  });
}

sparsa_status sparsa_mpi_ranks_free(sparsa_mpi_ranks* ranks) { return freed(ranks); }

sparsa_status sparsa_mpi_matrix_create(const sparsa_mpi_ranks* ranks, int64_t rows, int64_t cols,
                                       const sparsa_view* values, const sparsa_view* columns,
                                       const sparsa_view* offsets, int32_t index_base,
                                       sparsa_mpi_matrix** result) {
  return guarded(__func__, [&] {
    const sparsa::mpi::Ranks& all = object(ranks, "ranks");
    create_together(all, result, [&] {
      return sparsa::mpi::Matrix(all, rows, cols, to_view(values, "values"),
                                 to_view(columns, "columns"), to_view(offsets, "offsets"),
                                 index_base);
    });
  });
}

sparsa_status sparsa_mpi_matrix_describe(const sparsa_mpi_matrix* a, sparsa_matrix_info* info,
                                         int64_t* first_row) {
  return guarded(__func__, [&] {
    const sparsa::mpi::Matrix& matrix = object(a, "a");
    sparsa_matrix_info& filled = sized(info, "info");
    filled.rows = matrix.rows();
    filled.cols = matrix.cols();
    filled.nnz = matrix.nnz();
    filled.dtype = from_dtype(matrix.dtype());
    filled.device = from_device(matrix.device());
    if (first_row != nullptr) *first_row = matrix.first_row();
  });
}

sparsa_status sparsa_mpi_matrix_multiply(const sparsa_mpi_matrix* a, const sparsa_view* x,
                                         const sparsa_view* y) {
  return guarded(__func__, [&] {
    const sparsa::mpi::Matrix& matrix = object(a, "a");
    matrix.ranks().together([&] { matrix.multiply(to_view(x, "x"), to_view(y, "y")); });
  });
}

sparsa_status sparsa_mpi_matrix_free(sparsa_mpi_matrix* a) { return freed(a); }

sparsa_status sparsa_mpi_solver_create(const sparsa_mpi_matrix* a,
                                       const sparsa_solver_options* options,
                                       sparsa_mpi_solver** result) {
  return guarded(__func__, [&] {
    const sparsa::mpi::Matrix& matrix = object(a, "a");
    create_together(matrix.ranks(), result,
                    [&] { return sparsa::mpi::Solver(matrix, given_or_default(options)); });
  });
}

sparsa_status sparsa_mpi_solver_solve(sparsa_mpi_solver* solver, const sparsa_view* b,
                                      const sparsa_view* x, const sparsa_view* x0,
                                      sparsa_report* report) {
  return guarded(__func__, [&] {
    sparsa::mpi::Solver& solving = object(solver, "solver");
    sparsa::View rhs, answer;
    std::optional<sparsa::ConstView> start;
    solving.ranks().together([&] {
      check_optional(report, "report");
      rhs = to_view(b, "b");
      answer = to_view(x, "x");
      if (x0 != nullptr) start = to_view(x0, "x0");
    });
    try {
      fill_report(solving.solve_into(rhs, answer, start), report);
    } catch (const sparsa::ConvergenceError& error) {
      fill_report(error.report(), report);
      throw;
    }
  });
}

sparsa_status sparsa_mpi_solver_update(sparsa_mpi_solver* solver, const sparsa_view* values) {
  return guarded(__func__, [&] {
    sparsa::mpi::Solver& updated = object(solver, "solver");
    updated.ranks().together([&] { updated.update(to_view(values, "values")); });
  });
}

sparsa_status sparsa_mpi_solver_describe(const sparsa_mpi_solver* solver,
                                         sparsa_solver_info* info) {
  return guarded(__func__, [&] {
    const sparsa::mpi::Solver& described = object(solver, "solver");
    sparsa_solver_info& filled = sized(info, "info");
    filled.rows = described.rows();
    filled.dtype = from_dtype(described.dtype());
    filled.device = from_device(described.device());
  });
}

sparsa_status sparsa_mpi_solver_report(const sparsa_mpi_solver* solver, sparsa_report* report) {
  return guarded(__func__,
                 [&] { fill_report(object(solver, "solver").report(), &sized(report, "report")); });
}

sparsa_status sparsa_mpi_solver_details(const sparsa_mpi_solver* solver, sparsa_details** result) {
  return created(__func__, result, [&] { return object(solver, "solver").report(); });
}

sparsa_status sparsa_mpi_solver_free(sparsa_mpi_solver* solver) { return freed(solver); }
