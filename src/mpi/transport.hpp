// The transport over MPI. It reaches MPI through a description, and so needs neither its header nor
// its library: libsparsa_mpi describes the MPI that it links, and Python the one that mpi4py
// loaded.
#pragma once

#include <cstdint>
#include <sparsa/distributed.hpp>

#define SPARSA_MPI_FUNCTIONS(X) \
  X(MPI_Allgather)              \
  X(MPI_Cancel)                 \
  X(MPI_Comm_dup)               \
  X(MPI_Comm_free)              \
  X(MPI_Comm_rank)              \
  X(MPI_Comm_set_errhandler)    \
  X(MPI_Comm_size)              \
  X(MPI_Comm_split_type)        \
  X(MPI_Comm_test_inter)        \
  X(MPI_Error_string)           \
  X(MPI_Finalized)              \
  X(MPI_Get_count)              \
  X(MPI_Initialized)            \
  X(MPI_Iprobe)                 \
  X(MPI_Irecv)                  \
  X(MPI_Isend)                  \
  X(MPI_Test)                   \
  X(MPI_Test_cancelled)         \
  X(MPI_Wait)

namespace sparsa::detail {

/// What differs between MPIs. Handles are ints in MPICH and its kin, and pointers in the others.
struct MpiLibrary {
  struct Function {
    const char* name = nullptr;
    void* address = nullptr;
  };
#define SPARSA_FIELD(function) Function function{#function};
  SPARSA_MPI_FUNCTIONS(SPARSA_FIELD)
#undef SPARSA_FIELD

  bool handles_are_pointers = false;
  std::uintptr_t byte = 0;
  std::uintptr_t comm_null = 0;
  std::uintptr_t errors_return = 0;
  std::uintptr_t info_null = 0;
  int any_source = 0;
  int comm_type_shared = 0;
  /// Of MPI_SOURCE, among the ints of an MPI_Status.
  int source_position = 0;
};

/// Collective. Both also divide the cores among the ranks that share them.
std::unique_ptr<Transport> mpi_transport(const MpiLibrary& mpi, std::uintptr_t comm);
SPARSA_API mpi::Ranks mpi_ranks(const MpiLibrary& mpi, std::uintptr_t comm);

}  // namespace sparsa::detail
