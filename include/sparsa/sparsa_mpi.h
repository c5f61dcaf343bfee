/* Solves whose rows are divided among the ranks of MPI. Link libsparsa_mpi too. The rules of
 * sparsa.h hold, and these.
 *
 * Rows        Each rank has consecutive rows, in the order of the ranks, and may have none. Every
 *             array, those of a solver's options included, has this rank's rows alone.
 * Collective  All ranks make such a call, in the same order, from one thread on each. If it fails
 *             on one, all return its status, and the message says "rank N: " unless all gave the
 *             same. A bad first parameter is the exception: it gives no way to tell others.
 * Handles     They may be freed before or after MPI_Finalize, in any order.
 */
#ifndef SPARSA_MPI_H
#define SPARSA_MPI_H

#include <mpi.h>

#include "sparsa.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Ranks ---- */

typedef struct sparsa_mpi_ranks sparsa_mpi_ranks;

typedef struct sparsa_mpi_ranks_info {
  int64_t struct_size;
  int32_t rank;
  int32_t size;
  /* What this rank has sent so far, for all that was made with these ranks. */
  int64_t exchanges; /* rounds in which it traded data with its neighbours */
  int64_t messages;
  int64_t bytes;
  int64_t reductions; /* over all ranks; their messages are not counted above */
} sparsa_mpi_ranks_info;

/* Collective. Works on a duplicate of `comm`, an intracommunicator, which may be freed at once.
 * GPU memory passes through the host, or goes straight to the MPI if SPARSA_MPI_CUDA_AWARE is 1.
 * Unless OMP_NUM_THREADS is set, ranks that share cores divide them from now on. */
sparsa_status sparsa_mpi_ranks_create(MPI_Comm comm, sparsa_mpi_ranks** result);

/* Fills `info`. */
sparsa_status sparsa_mpi_ranks_describe(const sparsa_mpi_ranks* ranks, sparsa_mpi_ranks_info* info);

/* As sparsa_device_find, but "cuda", "vulkan", and "auto" where it means a GPU, go by the rank on
 * the node. */
sparsa_status sparsa_mpi_ranks_device(const sparsa_mpi_ranks* ranks, const char* name,
                                      sparsa_device* device);

/* Frees ranks. Accepts NULL. */
sparsa_status sparsa_mpi_ranks_free(sparsa_mpi_ranks* ranks);

/* ---- Matrices ---- */

/* A square matrix, which never changes. */
typedef struct sparsa_mpi_matrix sparsa_mpi_matrix;

/* Collective. This rank's `rows`, as for sparsa_csr_create, but with columns numbered over all
 * ranks. `cols` is the sum of all ranks' rows, and may be 2^31 or more. All ranks have one scalar
 * type, and all or none use a GPU. */
sparsa_status sparsa_mpi_matrix_create(const sparsa_mpi_ranks* ranks, int64_t rows, int64_t cols,
                                       const sparsa_view* values, const sparsa_view* columns,
                                       const sparsa_view* offsets, int32_t index_base,
                                       sparsa_mpi_matrix** result);

/* Gives this rank's rows and entries, with the columns of all. `first_row`, which may be NULL, gets
 * the number of its first row over all ranks, from 0. */
sparsa_status sparsa_mpi_matrix_describe(const sparsa_mpi_matrix* a, sparsa_matrix_info* info,
                                         int64_t* first_row);

/* Collective. y = A x. They may be on any device and have any number of columns. x converts to the
 * matrix's type, which y has. */
sparsa_status sparsa_mpi_matrix_multiply(const sparsa_mpi_matrix* a, const sparsa_view* x,
                                         const sparsa_view* y);

/* Frees a matrix. Accepts NULL. */
sparsa_status sparsa_mpi_matrix_free(sparsa_mpi_matrix* a);

/* ---- Solvers ---- */

typedef struct sparsa_mpi_solver sparsa_mpi_solver;

/* Collective. As sparsa_solver_create. All ranks give the same options, except the device and the
 * callback. An operator as the preconditioner is refused. */
sparsa_status sparsa_mpi_solver_create(const sparsa_mpi_matrix* a,
                                       const sparsa_solver_options* options,
                                       sparsa_mpi_solver** result);

/* Collective. As sparsa_solver_solve. b has as many columns on every rank, and all or none give x0.
 * The report is the same on all ranks, but for the device and the times. */
sparsa_status sparsa_mpi_solver_solve(sparsa_mpi_solver* solver, const sparsa_view* b,
                                      const sparsa_view* x, const sparsa_view* x0,
                                      sparsa_report* report);

/* Collective. New values, in the order and number in which sparsa_mpi_matrix_create got them. If
 * they are refused on any rank, all keep the old ones. */
sparsa_status sparsa_mpi_solver_update(sparsa_mpi_solver* solver, const sparsa_view* values);

/* Gives this rank's rows, the scalar type and the device. */
sparsa_status sparsa_mpi_solver_describe(const sparsa_mpi_solver* solver, sparsa_solver_info* info);

/* As sparsa_solver_report. */
sparsa_status sparsa_mpi_solver_report(const sparsa_mpi_solver* solver, sparsa_report* report);

/* As sparsa_solver_details. */
sparsa_status sparsa_mpi_solver_details(const sparsa_mpi_solver* solver, sparsa_details** result);

/* Frees a solver. Accepts NULL. */
sparsa_status sparsa_mpi_solver_free(sparsa_mpi_solver* solver);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
