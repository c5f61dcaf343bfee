/* Each rank assembles 100 rows of a 1-D Poisson matrix, and all solve together.
 *     cc solve.c $(pkg-config --cflags --libs sparsa-mpi) && mpirun -n 2 ./a.out */
#include <sparsa/sparsa_mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 100 };

/* A call that fails does so on all ranks, so none is left waiting. */
static void check(sparsa_status status) {
  if (status == SPARSA_OK) return;
  fprintf(stderr, "%s\n", sparsa_error_message());
  MPI_Finalize();
  exit(EXIT_FAILURE);
}

static sparsa_view vector(void* data, sparsa_dtype dtype, int64_t size) {
  const sparsa_view view = {sizeof view, data, dtype, SPARSA_CPU, size, 1, 1, 1};
  return view;
}

int main(int argc, char** argv) {
  int rank, size, provided;
  /* sparsa runs threads, though only the calling one uses MPI. */
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  const int64_t all_rows = (int64_t)size * ROWS;
  int64_t columns[3 * ROWS], offsets[ROWS + 1] = {0}, count = 0;
  double values[3 * ROWS], b[ROWS], x[ROWS];
  for (int i = 0; i < ROWS; ++i) {
    const int64_t row = (int64_t)rank * ROWS + i;
    for (int64_t column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column >= all_rows) continue;
      columns[count] = column;
      values[count++] = column == row ? 2 : -1;
    }
    offsets[i + 1] = count;
    b[i] = 2;
  }

  const sparsa_view value_view = vector(values, SPARSA_FLOAT64, count);
  const sparsa_view column_view = vector(columns, SPARSA_INT64, count);
  const sparsa_view offset_view = vector(offsets, SPARSA_INT64, ROWS + 1);
  const sparsa_view b_view = vector(b, SPARSA_FLOAT64, ROWS);
  const sparsa_view x_view = vector(x, SPARSA_FLOAT64, ROWS);
  sparsa_mpi_ranks* ranks;
  sparsa_mpi_matrix* a;
  sparsa_mpi_solver* solver;
  check(sparsa_mpi_ranks_create(MPI_COMM_WORLD, &ranks));
  check(sparsa_mpi_matrix_create(ranks, ROWS, all_rows, &value_view, &column_view, &offset_view, 0,
                                 &a));
  check(sparsa_mpi_solver_create(a, NULL, &solver));
  check(sparsa_mpi_solver_solve(solver, &b_view, &x_view, NULL, NULL));
  if (rank == 0) printf("x = %.0f %.0f %.0f ...\n", x[0], x[1], x[2]);

  sparsa_mpi_solver_free(solver);
  sparsa_mpi_matrix_free(a);
  sparsa_mpi_ranks_free(ranks);
  MPI_Finalize();
  return 0;
}
