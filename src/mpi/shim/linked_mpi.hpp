// Describes the MPI whose header this is compiled with.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <type_traits>

#include "mpi/transport.hpp"

namespace sparsa::detail {

template <class Handle>
std::uintptr_t handle_bits(Handle handle) {
  static_assert(sizeof(Handle) == sizeof(MPI_Comm));
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uintptr_t>(handle);
  } else {
    return static_cast<unsigned>(handle);
  }
}

inline MpiLibrary linked_mpi() {
  static_assert(sizeof(MPI_Request) == sizeof(MPI_Comm) && sizeof(MPI_Status) <= 16 * sizeof(int));
  MpiLibrary mpi;
#define SPARSA_TAKE(function) mpi.function.address = reinterpret_cast<void*>(&::function);
  SPARSA_MPI_FUNCTIONS(SPARSA_TAKE)
#undef SPARSA_TAKE
  mpi.handles_are_pointers = std::is_pointer_v<MPI_Comm>;
  mpi.byte = handle_bits(MPI_BYTE);
  mpi.comm_null = handle_bits(MPI_COMM_NULL);
  mpi.errors_return = handle_bits(MPI_ERRORS_RETURN);
  mpi.info_null = handle_bits(MPI_INFO_NULL);
  mpi.any_source = MPI_ANY_SOURCE;
  mpi.comm_type_shared = MPI_COMM_TYPE_SHARED;
  mpi.source_position = offsetof(MPI_Status, MPI_SOURCE) / sizeof(int);
  return mpi;
}

}  // namespace sparsa::detail
