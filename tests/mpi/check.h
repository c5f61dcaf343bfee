/* A failed check ends all ranks, since the others would wait for this one. */
#pragma once

#include <mpi.h>
#include <stdio.h>

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      MPI_Abort(MPI_COMM_WORLD, 1);                                           \
    }                                                                         \
  } while (0)

#ifdef __cplusplus
extern "C"
#endif
    void
    check_c_interface(MPI_Comm comm, const char* device);
