// Ranks over the MPI that this library links.
#include <sparsa/mpi.hpp>

#include "mpi/shim/linked_mpi.hpp"

namespace sparsa::mpi {

Ranks ranks(MPI_Comm comm) {
  return detail::mpi_ranks(detail::linked_mpi(), detail::handle_bits(comm));
}

}  // namespace sparsa::mpi
