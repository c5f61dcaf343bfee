// Solves over MPI. Link sparsa::mpi. <sparsa/distributed.hpp> describes the classes.
#pragma once

#include <mpi.h>

#include <sparsa/distributed.hpp>

namespace sparsa::mpi {

/// Collective. The ranks of an intracommunicator, on a duplicate of it, so `comm` may be freed at
/// once. They, and all that is made with them, may be destroyed before or after MPI_Finalize.
///
/// GPU memory passes through the host, or goes straight to the MPI if SPARSA_MPI_CUDA_AWARE is 1.
/// Unless OMP_NUM_THREADS is set, ranks that share cores divide them from now on.
SPARSA_API Ranks ranks(MPI_Comm comm);

}  // namespace sparsa::mpi
