/* Assembles a 1-D Poisson matrix from triplets, multiplies, solves, and handles an error.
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

static void show(const char* name, const double* v) {
  printf("%s = %g %g %g %g %g\n", name, v[0], v[1], v[2], v[3], v[4]);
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

  double exact[N] = {1, 2, 3, 4, 5};
  double b[N] = {0};
  const sparsa_view exact_view = vector(exact, SPARSA_FLOAT64, N);
  const sparsa_view b_view = vector(b, SPARSA_FLOAT64, N);
  const sparsa_scalar one = {1, 0};
  const sparsa_scalar zero = {0, 0};
  check(sparsa_csr_spmv(one, a, &exact_view, zero, &b_view, SPARSA_OP_NONE, SPARSA_ALGORITHM_AUTO));
  show("b", b);

  sparsa_solver_options* options = NULL;
  sparsa_solver* solver = NULL;
  check(sparsa_solver_options_create(&options));
  check(sparsa_solver_options_set(options, "device", "auto"));
  check(sparsa_solver_options_set(options, "rtol", "1e-10"));
  check(sparsa_solver_create(a, options, &solver));

  double x[N] = {0};
  const sparsa_view x_view = vector(x, SPARSA_FLOAT64, N);
  sparsa_report report = {.struct_size = sizeof report};
  check(sparsa_solver_solve(solver, &b_view, &x_view, NULL, &report));
  printf("%s\ndevice = %s\n", report.message, report.device);
  show("x", x);

  const sparsa_view too_short = vector(b, SPARSA_FLOAT64, N - 1);
  const sparsa_status status = sparsa_solver_solve(solver, &too_short, &x_view, NULL, NULL);
  if (status != SPARSA_OK) printf("error %d: %s\n", (int)status, sparsa_error_message());

  sparsa_solver_free(solver);
  sparsa_solver_options_free(options);
  sparsa_csr_free(a);
  sparsa_coo_free(triplets);
  return EXIT_SUCCESS;
}
