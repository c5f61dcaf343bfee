/* The boundary between the core and a GPU back end: one table of C functions. It is private to the
 * project, and both sides must be of one version. Devices are numbered from 0; -1 is the host.
 * Work on a device runs in the order in which it was given. */
#ifndef SPARSA_BACKEND_H
#define SPARSA_BACKEND_H

#include <stdint.h>

#include "sparsa_backend_launch.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SPARSA_BACKEND_VERSION = 6 };
/* The default stream, as an address, where null would mean something else. */
enum { SPARSA_BACKEND_DEFAULT_STREAM = 1 };
enum {
  SPARSA_BACKEND_OK,
  SPARSA_BACKEND_NO_MEMORY,
  SPARSA_BACKEND_FAILED,
  SPARSA_BACKEND_BAD_INPUT
};

/* Scalar types and operations are numbered as the public Dtype and Op. */

/* "auto" takes only GPUs of the first standing that a layer has, and none of the last two. */
enum {
  SPARSA_GPU_DISCRETE,
  SPARSA_GPU_INTEGRATED,
  SPARSA_GPU_REPEATED, /* one that is listed before, under another driver */
  SPARSA_GPU_SOFTWARE  /* the driver imitates a GPU on the CPU */
};

struct sparsa_gpu_facts {
  char model[256];
  char driver[256];
  int64_t memory;
  int32_t processors;
  int32_t compute_capability;
  int32_t standing;
};

/* A stable sort in place of 32-bit keys, and of fewer than 2^32 values of 4 or 8 bytes unless
 * `value_bytes` is 0. */
struct sparsa_sort_call {
  void* keys;
  void* values;
  int64_t count;
  int32_t value_bytes;
  const void* ranking; /* a kernels::KeyRanking */
};

/* The shape of a launch of a module's function, or the most of each that it allows. */
struct sparsa_grid {
  int64_t blocks[3];
  int64_t threads[3];
  int64_t shared_bytes;
};

struct sparsa_function {
  void* handle;
  struct sparsa_grid most;
  int64_t most_threads;
};

/* CSR with 32-bit offsets in `rows_or_offsets`, or sorted COO with row indices there. */
struct sparsa_vendor_matrix {
  int32_t dtype;
  int32_t is_coo;
  int64_t rows, cols, entries;
  const int32_t* rows_or_offsets;
  const int32_t* columns;
  const void* values;
};

/* y = alpha A x + beta y, for blocks of one layout, without gaps and aligned to 16 bytes. */
struct sparsa_spmm_call {
  int64_t columns;
  int32_t column_major;
  double alpha[2], beta[2];
  const void* x;
  void* y;
};

/* A column-major operand, before `op`; for a vector, `stride` is the step between elements. */
struct sparsa_blas_operand {
  void* data;
  int64_t stride;
  int32_t op;
};

enum sparsa_blas_routine {
  SPARSA_BLAS_AXPY, /* c += alpha a, of m elements */
  SPARSA_BLAS_SCAL, /* c *= alpha */
  SPARSA_BLAS_DOT,  /* result = conj(a) . b */
  SPARSA_BLAS_NRM2, /* result = |a| */
  SPARSA_BLAS_GEMV, /* c = alpha op(a) b + beta c, where op(a) is m x k */
  SPARSA_BLAS_GEMM  /* c = alpha op(a) op(b) + beta c, where c is m x n */
};

/* No size is 0. Complex numbers are pairs of doubles, whatever `dtype` is. A back end gets only
 * GEMV and GEMM. */
struct sparsa_blas_call {
  enum sparsa_blas_routine routine;
  int32_t dtype;
  int64_t m, n, k;
  double alpha[2], beta[2];
  struct sparsa_blas_operand a, b, c;
  double result[2];
};

/* In these tables each int is a status. After a failure, `last_error` has the calling thread's
 * message. */

/* Faster ways than the core's own kernels. */
struct sparsa_backend_sorting {
  /* Replaces each number by the sum of those before it. */
  int (*scan)(int device, int64_t* numbers, int64_t count);
  /* A stable sort by the keys' low `bits`, from the first arrays into the second. */
  int (*sort_pairs)(int device, const int32_t* keys, const int64_t* values, int32_t* sorted_keys,
                    int64_t* sorted_values, int64_t count, int bits);
  int (*sort)(int device, const struct sparsa_sort_call*);
};

/* Execution contexts, on the given stream or, for null, on a new one. Between entering one and
 * leaving it, the calling thread's work on its device goes to that stream, after the work before
 * and before the work after. `join_executions` makes the thread's later work wait for that of all
 * others. While the caller captures the stream, calls that would wait fail. */
struct sparsa_backend_executions {
  int (*create_execution)(int device, void* stream, void** execution, void** its_stream);
  int (*free_execution)(int device, void* execution);
  int (*enter_execution)(void* execution);
  int (*leave_execution)(void* execution);
  int (*join_executions)(int device);
  int (*is_captured)(int device, void* stream, int* captured);
  /* The thread's later kernels do nothing while the int at `running` is 0; null ends that. */
  void (*gate_launches)(const int* running);
};

/* The caller's streams. They run beside one another, and in order with all other work on their
 * device, `deallocate` included. A null stream stands for that other work. */
struct sparsa_backend_streams {
  int (*create_stream)(int device, void** stream);
  int (*free_stream)(int device, void* stream);
  int (*poll_stream)(int device, void* stream, int wait, int* done);
  int (*record_event)(int device, void* stream, void** event);
  int (*free_event)(int device, void* event);
  int (*poll_event)(int device, void* event, int wait, int* done);
  int (*wait_for_event)(int device, void* stream, void* event);
  int (*time_events)(int device, void* start, void* end, double* seconds);
};

/* The caller's modules. An image is whole, aligned, and followed by a NUL. */
struct sparsa_backend_modules {
  int (*load_module)(int device, const void* image, void** module);
  int (*free_module)(int device, void* module);
  int (*find_function)(int device, void* module, const char* name, struct sparsa_function*);
  /* 0 past the last parameter. */
  int (*parameter_size)(int device, void* function, int64_t position, int64_t* bytes);
  int (*launch_function)(int device, void* stream, void* function, const struct sparsa_grid*,
                         const void* const* arguments);
};

/* The vendor's libraries, each loaded on first use. */
struct sparsa_backend_vendor {
  /* A B, for CSR operands with at least one product. `begin_spgemm` computes it in
   * scratch memory, or fails with NO_MEMORY; `copy_spgemm` fills the offsets and the other arrays.
   */
  int (*begin_spgemm)(int device, const struct sparsa_vendor_matrix* a,
                      const struct sparsa_vendor_matrix* b, int64_t scratch_budget,
                      int32_t* offsets, void** product, int64_t* entries);
  int (*copy_spgemm)(int device, void* product, int32_t* columns, void* values);
  int (*free_spgemm)(int device, void* product);

  /* x and y need only exist for the plan. */
  int (*plan_spmv)(int device, const struct sparsa_vendor_matrix*, void* x, void* y, void** plan,
                   int64_t* bytes);
  int (*spmv)(int device, void* plan, const double* alpha, const void* x, const double* beta,
              void* y);
  int (*free_spmv)(int device, void* plan);
  int (*blas)(int device, struct sparsa_blas_call*);
  int (*spmm)(int device, const struct sparsa_vendor_matrix*, const struct sparsa_spmm_call*);
};

/* What every back end has. */
struct sparsa_backend {
  int32_t version;
  const char* (*last_error)(void);

  int (*device_count)(int* count);
  int (*current_device)(int* device);
  /* Fails, with the reason, for a device that the kernels cannot run on; the model and the driver
   * are filled in even then. */
  int (*describe)(int device, struct sparsa_gpu_facts*);
  /* Work on a device goes to the calling thread's context, if that is on it, and otherwise to the
   * device's primary one. This names that context; after a reset it has another name. */
  int (*context_id)(int device, uint64_t* id);
  int (*synchronize)(int device);
  int (*wait_for_stream)(int device, void* stream);
  int (*signal_stream)(int device, void* stream);

  int (*allocate)(int device, int64_t bytes, void** memory);
  int (*deallocate)(int device, void* memory);
  int (*release_memory)(int device);
  /* Memory from no pool, which other processes can map. Both calls may wait for the device. */
  int (*allocate_unpooled)(int device, int64_t bytes, void** memory);
  int (*free_unpooled)(int device, void* memory);
  int (*copy)(void* to, int to_device, const void* from, int from_device, int64_t bytes);
  int (*fill)(int device, void* memory, int byte, int64_t bytes);
  /* `host` is the side that is on the host, or null. It returns before its end only if that is null
   * or pinned. `stream` is one of the caller's, or null. */
  int (*copy_on_stream)(int device, void* stream, void* to, const void* from, int64_t bytes,
                        const void* host);
  int (*allocate_pinned)(int device, int64_t bytes, void** memory);
  int (*free_pinned)(int device, void* memory);

  /* Null if there is none of that name. Needs no device. For Vulkan a kernel is a detail::Shader,
   * which may be the caller's own too. */
  const void* (*find_kernel)(const char* name);
  int (*launch)(int device, const void* kernel, const void* bytes, const struct sparsa_launch*);

  /* Between these two, the calling thread's work is recorded and not run, and it may not allocate
   * or wait. In a replay, kernels do nothing while the device's int at `running` is 0. A
   * graph that a wait has spoiled comes out null. */
  int (*begin_capture)(int device, const int* running);
  int (*end_capture)(int device, void** graph);
  int (*replay)(int device, void* graph);
  int (*free_graph)(int device, void* graph);

  /* The optional parts. Each is whole, or null. No solver needs one. */
  const struct sparsa_backend_sorting* sorting;
  const struct sparsa_backend_executions* executions;
  const struct sparsa_backend_streams* streams;
  const struct sparsa_backend_modules* modules;
  const struct sparsa_backend_vendor* vendor;
};

/* The only symbol that a back end exports. */
__attribute__((visibility("default"))) const struct sparsa_backend* sparsa_backend_table(void);

#ifdef __cplusplus
}
#endif

#endif
