/* sparsa_mpi.h, on the 1-D Poisson matrix, whose product with 1, 2, ..., n is 0, ..., 0, n + 1. */
#include <math.h>
#include <sparsa/sparsa_mpi.h>
#include <string.h>

#include "check.h"

enum { MOST = 16 };

static sparsa_view vector(void* data, sparsa_dtype dtype, int64_t size) {
  const sparsa_view view = {sizeof view, data, dtype, SPARSA_CPU, size, 1, 1, 1};
  return view;
}

/* For a call to which the last rank alone gave something bad. */
static int refused(sparsa_status status, int size, const char* cause) {
  char expected[128];
  snprintf(expected, sizeof expected, "rank %d: %s", size - 1, cause);
  return status == SPARSA_VALUE_ERROR &&
         strstr(sparsa_error_message(), size > 1 ? expected : cause) != NULL;
}

void check_c_interface(MPI_Comm comm, const char* device) {
  sparsa_mpi_ranks* ranks = NULL;
  CHECK(sparsa_mpi_ranks_create(MPI_COMM_NULL, &ranks) == SPARSA_VALUE_ERROR);
  CHECK(ranks == NULL);
  CHECK(sparsa_mpi_ranks_create(comm, &ranks) == SPARSA_OK);
  sparsa_mpi_ranks_info who = {.struct_size = sizeof who};
  CHECK(sparsa_mpi_ranks_describe(ranks, &who) == SPARSA_OK);
  const int last = who.rank == who.size - 1;

  /* Rank r has 4 r + 3 rows. Indices count from 1. */
  const int64_t rows = 4 * who.rank + 3, first = who.rank * (2 * who.rank + 1);
  const int64_t n = who.size * (2 * who.size + 1);
  int64_t columns[3 * MOST], offsets[MOST + 1] = {1}, nnz = 0;
  double values[3 * MOST], exact[MOST], b[MOST], x[MOST];
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t row = first + i + 1;
    for (int64_t column = row - 1; column <= row + 1; ++column) {
      if (column < 1 || column > n) continue;
      columns[nnz] = column;
      values[nnz++] = column == row ? 2 : -1;
    }
    offsets[i + 1] = nnz + 1;
    exact[i] = (double)row;
  }
  const sparsa_view v = vector(values, SPARSA_FLOAT64, nnz), c = vector(columns, SPARSA_INT64, nnz);
  const sparsa_view o = vector(offsets, SPARSA_INT64, rows + 1);
  const sparsa_view known = vector(exact, SPARSA_FLOAT64, rows);
  const sparsa_view rhs = vector(b, SPARSA_FLOAT64, rows), answer = vector(x, SPARSA_FLOAT64, rows);

  sparsa_mpi_matrix* a = NULL;
  CHECK(refused(sparsa_mpi_matrix_create(ranks, rows, n, &v, last ? NULL : &c, &o, 1, &a), who.size,
                "columns is NULL"));
  CHECK(refused(sparsa_mpi_matrix_create(ranks, rows, n, &v, &c, &o, 1, last ? NULL : &a), who.size,
                "result is NULL"));
  CHECK(a == NULL);
  CHECK(sparsa_mpi_matrix_create(ranks, rows, n, &v, &c, &o, 1, &a) == SPARSA_OK);
  sparsa_matrix_info shape = {.struct_size = sizeof shape};
  int64_t first_row = -1;
  CHECK(sparsa_mpi_matrix_describe(a, &shape, &first_row) == SPARSA_OK);
  CHECK(shape.rows == rows);
  CHECK(shape.cols == n);
  CHECK(shape.nnz == nnz);
  CHECK(first_row == first);
  CHECK(refused(sparsa_mpi_matrix_multiply(a, &known, last ? NULL : &rhs), who.size, "y is NULL"));
  CHECK(sparsa_mpi_matrix_multiply(a, &known, &rhs) == SPARSA_OK);
  for (int64_t i = 0; i < rows; ++i) CHECK(b[i] == (first + i + 1 == n ? n + 1 : 0));
  CHECK(sparsa_mpi_ranks_describe(ranks, &who) == SPARSA_OK);
  CHECK((who.bytes > 0) == (who.size > 1));

  sparsa_solver_options* options = NULL;
  sparsa_mpi_solver* solver = NULL;
  sparsa_device place = -1;
  CHECK(sparsa_mpi_ranks_device(ranks, device, &place) == SPARSA_OK);
  CHECK(sparsa_solver_options_create(&options) == SPARSA_OK);
  CHECK(sparsa_solver_options_set(options, "device", device) == SPARSA_OK);
  CHECK(sparsa_solver_options_set(options, "rtol", "1e-12") == SPARSA_OK);
  CHECK(sparsa_mpi_solver_create(a, options, &solver) == SPARSA_OK);
  sparsa_mpi_matrix_free(a);
  sparsa_mpi_ranks_free(ranks);
  sparsa_solver_options_free(options);
  sparsa_solver_info info = {.struct_size = sizeof info};
  CHECK(sparsa_mpi_solver_describe(solver, &info) == SPARSA_OK);
  CHECK(info.rows == rows);
  CHECK(info.dtype == SPARSA_FLOAT64);
  CHECK(info.device == place);

  sparsa_report report = {.struct_size = last ? 1 : sizeof report};
  CHECK(refused(sparsa_mpi_solver_solve(solver, &rhs, &answer, NULL, &report), who.size,
                "report->struct_size is 1"));
  CHECK(refused(sparsa_mpi_solver_update(solver, last ? NULL : &v), who.size, "values is NULL"));
  for (int64_t k = 0; k < nnz; ++k) values[k] *= 2;
  CHECK(sparsa_mpi_solver_update(solver, &v) == SPARSA_OK);
  CHECK(sparsa_mpi_solver_solve(solver, &rhs, &answer, NULL, NULL) == SPARSA_OK);
  for (int64_t i = 0; i < rows; ++i) CHECK(fabs(2 * x[i] - exact[i]) < 1e-7);

  int64_t count = 0;
  report.struct_size = sizeof report;
  CHECK(sparsa_mpi_solver_report(solver, &report) == SPARSA_OK);
  CHECK(report.converged);
  sparsa_details* details = NULL;
  CHECK(sparsa_mpi_solver_details(solver, &details) == SPARSA_OK);
  CHECK(sparsa_details_history(details, NULL, 0, &count) == SPARSA_OK);
  sparsa_details_free(details);
  CHECK(count == report.iterations + 1);
  CHECK(sparsa_mpi_solver_solve(NULL, &rhs, &answer, NULL, NULL) == SPARSA_VALUE_ERROR);
  sparsa_mpi_solver_free(solver);
}
