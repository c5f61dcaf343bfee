/* Assembles a 1-D Poisson problem from triplets and solves it, on the GPU if there is one.
 *     cc solve.c $(pkg-config --cflags --libs sparsa) */
#include <sparsa/sparsa.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 5 };

static void check(sparsa_status status) {
  if (status == SPARSA_OK) return;
  fprintf(stderr, "%s\n", sparsa_error_message());
  exit(EXIT_FAILURE);
}

static sparsa_view vector(void* data, sparsa_dtype dtype, int64_t size) {
  const sparsa_view view = {sizeof view, data, dtype, SPARSA_CPU, size, 1, 1, 1};
  return view;
}

int main(void) {
  int32_t rows[3 * N];
  int32_t cols[3 * N];
  double values[3 * N];
  int64_t count = 0;
  for (int i = 0; i < N; ++i) {
    for (int j = i - 1; j <= i + 1; ++j) {
      if (j < 0 || j >= N) continue;
      rows[count] = i;
      cols[count] = j;
      values[count++] = i == j ? 2 : -1;
    }
  }
  const sparsa_view values_view = vector(values, SPARSA_FLOAT64, count);
  const sparsa_view rows_view = vector(rows, SPARSA_INT32, count);
  const sparsa_view cols_view = vector(cols, SPARSA_INT32, count);
  sparsa_coo* triplets = NULL;
  sparsa_csr* a = NULL;
  check(sparsa_coo_create(N, N, &values_view, &rows_view, &cols_view, 0, &triplets));
  check(sparsa_csr_from_coo(triplets, &a));

  sparsa_solver_options* options = NULL;
  sparsa_solver* solver = NULL;
  check(sparsa_solver_options_create(&options));
  check(sparsa_solver_options_set(options, "rtol", "1e-10"));
  check(sparsa_solver_create(a, options, &solver));

  double b[N] = {0, 0, 0, 0, 6};
  double x[N] = {0};
  const sparsa_view b_view = vector(b, SPARSA_FLOAT64, N);
  const sparsa_view x_view = vector(x, SPARSA_FLOAT64, N);
  sparsa_report report = {.struct_size = sizeof report};
  check(sparsa_solver_solve(solver, &b_view, &x_view, NULL, &report));
  printf("%s\nx = %g %g %g %g %g\n", report.message, x[0], x[1], x[2], x[3], x[4]);

  sparsa_solver_free(solver);
  sparsa_solver_options_free(options);
  sparsa_csr_free(a);
  sparsa_coo_free(triplets);
  return EXIT_SUCCESS;
}
