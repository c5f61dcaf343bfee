// sparsa.h: triangular solvers.
#include <sparsa/triangular.hpp>

#include "capi/arguments.hpp"

struct sparsa_triangular_solver {
  sparsa::TriangularSolver value;
};

using namespace sparsa::capi;

sparsa_status sparsa_triangular_solver_create(const sparsa_csr* a, int32_t lower,
                                              int32_t unit_diagonal, sparsa_op op,
                                              sparsa_triangular_solver** result) {
  return created(__func__, result, [&] {
    return sparsa::TriangularSolver(object(a, "a"), {lower != 0, unit_diagonal != 0, to_op(op)});
  });
}

sparsa_status sparsa_triangular_solver_solve(const sparsa_triangular_solver* solver,
                                             const sparsa_view* b, const sparsa_view* x) {
  return guarded(__func__,
                 [&] { object(solver, "solver").solve_into(to_view(b, "b"), to_view(x, "x")); });
}

sparsa_status sparsa_triangular_solver_update(sparsa_triangular_solver* solver,
                                              const sparsa_view* values) {
  return guarded(__func__, [&] { object(solver, "solver").update(to_view(values, "values")); });
}

sparsa_status sparsa_triangular_solver_update_csr(sparsa_triangular_solver* solver,
                                                  const sparsa_csr* a) {
  return guarded(__func__, [&] { object(solver, "solver").update(object(a, "a")); });
}

sparsa_status sparsa_triangular_solver_matrix(const sparsa_triangular_solver* solver,
                                              sparsa_csr** result) {
  return created(__func__, result, [&] { return object(solver, "solver").matrix(); });
}

sparsa_status sparsa_triangular_solver_levels(const sparsa_triangular_solver* solver,
                                              int64_t* levels) {
  return guarded(__func__, [&] { required(levels, "levels") = object(solver, "solver").levels(); });
}

sparsa_status sparsa_triangular_solver_free(sparsa_triangular_solver* solver) {
  return freed(solver);
}
