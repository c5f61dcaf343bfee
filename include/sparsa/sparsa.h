/* The C99 interface of sparsa. These rules hold for every function.
 *
 * Errors    A call returns a status. After a failure sparsa_error_message() names the cause, and
 *           no output has changed, except where a function tells of SPARSA_CONVERGENCE_ERROR. A
 *           pointer may be NULL only where its function says so. No call throws or aborts.
 * Handles   A function whose last parameter is `result` makes a new object, which the caller frees.
 *           It does not need the objects that it was made from, so all may be freed in any order.
 *           Nothing needs to be initialised or finalised.
 * Arrays    Arrays are passed as views. No function keeps a view or changes an input array.
 * Structs   Clear a struct and set `struct_size` to its sizeof before a call reads or fills it.
 *           Later releases may add fields at the end, where zero means what their absence did.
 *           Text in a struct ends with a NUL.
 * Threads   Any thread may call any function. Threads may share any object, and at a solver they
 *           take turns. Do not free or change an object while another thread uses it.
 * GPUs      Work is queued on the legacy default stream, and a call returns before that work ends
 *           unless it hands a result to the host.
 */
#if defined(__cplusplus) && !defined(SPARSA_C_LINKAGE)
#include "c_linkage.h"
#elif !defined(SPARSA_H)
#define SPARSA_H

#include <stdint.h>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Status ---- */

typedef int32_t sparsa_status;
enum {
  SPARSA_OK = 0,
  /* A wrong pointer, struct size, shape, index, value, option or device, or a malformed file. */
  SPARSA_VALUE_ERROR = 1,
  /* A wrong element type. */
  SPARSA_TYPE_ERROR = 2,
  /* The system refused to open, read or write a file; errno says why. */
  SPARSA_FILE_ERROR = 3,
  /* Host or device memory ran out. */
  SPARSA_MEMORY_ERROR = 4,
  /* A GPU that was asked for is not there, or a call to it failed. */
  SPARSA_DEVICE_ERROR = 5,
  /* A solve did not meet its tolerance. */
  SPARSA_CONVERGENCE_ERROR = 6,
  /* Anything else, such as an exception from a callback written in C++. */
  SPARSA_OTHER_ERROR = 7,
  /* An operator's function or an observer failed. The message gives the status that it returned. */
  SPARSA_CALLBACK_ERROR = 8
};

/* The message of this thread's latest failure, or "" before the first. The library owns the text,
 * which lasts until the thread's next failure or its end. */
const char* sparsa_error_message(void);

/* The library's version, as "major.minor.patch". The text is static. */
const char* sparsa_version(void);

/* ---- Devices ---- */

/* The CPU, or a GPU as sparsa_device_find or sparsa_devices gives it. */
typedef int32_t sparsa_device;
enum { SPARSA_CPU = 0 };

typedef struct sparsa_device_info {
  int64_t struct_size;
  int64_t memory_in_use; /* bytes that the library's live objects hold there */
  char name[32];         /* "cpu", "cuda:N" or "vulkan:N" */
  char description[256]; /* for people: the model and its memory, or the number of threads */
} sparsa_device_info;

typedef struct sparsa_device_properties {
  int64_t struct_size;
  int64_t memory;             /* all its bytes */
  int32_t processors;         /* a GPU's multiprocessors, or the threads used on the CPU */
  int32_t compute_capability; /* 90 for 9.0; 0 without CUDA */
  char model[256];            /* such as "NVIDIA H100 80GB HBM3" */
} sparsa_device_properties;

/* Finds "cpu", "cuda" (this thread's current GPU), "cuda:N", "vulkan" (the first that is usable),
 * "vulkan:N" or "auto". "auto" is what the variable SPARSA_DEVICE names, else "cuda", else "vulkan"
 * unless that is a software driver, else "cpu". An absent GPU is a SPARSA_DEVICE_ERROR whose
 * message says why. */
sparsa_status sparsa_device_find(const char* name, sparsa_device* device);

/* Lists the CPU, then the GPUs that "auto" may choose: CUDA's, or failing those Vulkan's. Sets
 * `count` to their number and writes at most `capacity` of them; `devices` may be NULL if that is
 * 0. */
sparsa_status sparsa_devices(sparsa_device* devices, int64_t capacity, int64_t* count);

/* Writes why sparsa_devices lists no GPU, or "" if it lists one. The text is cut to `capacity`
 * bytes with its NUL, so that must be at least 1. */
sparsa_status sparsa_why_no_gpu(char* reason, int64_t capacity);

/* Fills `info`. */
sparsa_status sparsa_device_describe(sparsa_device device, sparsa_device_info* info);

/* Fills `properties`. */
sparsa_status sparsa_device_get_properties(sparsa_device device,
                                           sparsa_device_properties* properties);

/* Waits for the work that the library has queued on the device. */
sparsa_status sparsa_device_synchronize(sparsa_device device);

/* Returns memory that the library keeps for reuse to the system. */
sparsa_status sparsa_device_release_memory(sparsa_device device);

/* Makes the library's later work wait for what is now queued on `stream`, a cudaStream_t, which may
 * be NULL. Does not block the host, and does nothing on the CPU. */
sparsa_status sparsa_device_wait_for_stream(sparsa_device device, void* stream);

/* Makes later work on `stream` wait for what the library has queued; otherwise as
 * sparsa_device_wait_for_stream. */
sparsa_status sparsa_device_signal_stream(sparsa_device device, void* stream);

/* ---- Dense arrays ---- */

/* Four scalar types, two types for indices, and one for keys. A complex element is its real part,
 * then its imaginary part. */
typedef int32_t sparsa_dtype;
enum {
  SPARSA_FLOAT32 = 1,
  SPARSA_FLOAT64 = 2,
  SPARSA_COMPLEX64 = 3,
  SPARSA_COMPLEX128 = 4,
  SPARSA_INT32 = 5,
  SPARSA_INT64 = 6,
  SPARSA_UINT32 = 7
};

typedef int32_t sparsa_layout;
enum { SPARSA_ROW_MAJOR = 0, SPARSA_COLUMN_MAJOR = 1 };

/* Memory that someone else owns. Element (i, j) is `i * row_stride + j * col_stride` elements past
 * `data`; strides may be negative. A vector has one column, so n doubles on the host are
 *     sparsa_view v = {sizeof v, data, SPARSA_FLOAT64, SPARSA_CPU, n, 1, 1, 1};
 * `data` may be NULL if there are no elements. It will never grow, so a callback may copy one. */
typedef struct sparsa_view {
  int64_t struct_size;
  void* data;
  sparsa_dtype dtype;
  sparsa_device device;
  int64_t rows;
  int64_t cols;
  int64_t row_stride;
  int64_t col_stride;
} sparsa_view;

/* A vector or matrix of scalars that owns its memory. */
typedef struct sparsa_dense sparsa_dense;

/* Makes zeros, stored without gaps. */
sparsa_status sparsa_dense_create(int64_t rows, int64_t cols, sparsa_dtype dtype,
                                  sparsa_device device, sparsa_layout layout,
                                  sparsa_dense** result);

/* Fills `view`, through which the array may be read and written until it is freed. */
sparsa_status sparsa_dense_view(sparsa_dense* dense, sparsa_view* view);

/* Frees an array. Accepts NULL. */
sparsa_status sparsa_dense_free(sparsa_dense* dense);

/* Copies between views of one shape, across devices, strides and types. Integers convert to
 * scalars and to int64, and reals to complex; any other change of kind is a type error. */
sparsa_status sparsa_copy(const sparsa_view* from, const sparsa_view* to);

/* ---- Dense operations ----
 * The operands of a call share one scalar type and one device, may have any strides, and may
 * overlap. Where beta is zero the output's old content is not read. */

/* A coefficient for any scalar type. With real data its imaginary part must be zero. */
typedef struct sparsa_scalar {
  double real;
  double imag;
} sparsa_scalar;

/* What a product does to its matrix first. */
typedef int32_t sparsa_op;
enum { SPARSA_OP_NONE = 0, SPARSA_OP_TRANSPOSE = 1, SPARSA_OP_ADJOINT = 2 };

/* y += alpha x, for vectors or matrices of one shape. */
sparsa_status sparsa_axpy(sparsa_scalar alpha, const sparsa_view* x, const sparsa_view* y);

/* x *= alpha, for a vector or a matrix. */
sparsa_status sparsa_scal(sparsa_scalar alpha, const sparsa_view* x);

/* The sum of conj(x_i) y_i over vectors or matrices of one shape. */
sparsa_status sparsa_dot(const sparsa_view* x, const sparsa_view* y, sparsa_scalar* sum);

/* The 2-norm of a vector, or the Frobenius norm of a matrix, without overflow in its squares. */
sparsa_status sparsa_nrm2(const sparsa_view* x, double* norm);

/* y = alpha op(A) x + beta y. */
sparsa_status sparsa_gemv(sparsa_scalar alpha, const sparsa_view* a, const sparsa_view* x,
                          sparsa_scalar beta, const sparsa_view* y, sparsa_op op);

/* C = alpha op_a(A) op_b(B) + beta C. */
sparsa_status sparsa_gemm(sparsa_scalar alpha, const sparsa_view* a, const sparsa_view* b,
                          sparsa_scalar beta, const sparsa_view* c, sparsa_op op_a, sparsa_op op_b);

/* ---- Sparse matrices ----
 * They own their memory and never change. Rows and columns are each under 2^31; entries are not
 * limited. */

/* Compressed sparse rows, stored with sorted columns and no duplicates. */
typedef struct sparsa_csr sparsa_csr;

/* Triplets, kept in the order given. Duplicates stand for their sum. */
typedef struct sparsa_coo sparsa_coo;

typedef struct sparsa_matrix_info {
  int64_t struct_size;
  int64_t rows;
  int64_t cols;
  int64_t nnz; /* stored entries, explicit zeros included */
  sparsa_dtype dtype;
  sparsa_device device;
} sparsa_matrix_info;

/* Validates and copies three vectors, which are on one device; the matrix is on that device.
 * Indices are int32 or int64 and count from `index_base`, 0 or 1. A row's columns may come in any
 * order, and duplicates are summed. Integer values become float64. */
sparsa_status sparsa_csr_create(int64_t rows, int64_t cols, const sparsa_view* values,
                                const sparsa_view* columns, const sparsa_view* offsets,
                                int32_t index_base, sparsa_csr** result);

/* Compresses triplets. Duplicates are summed, in the order given. */
sparsa_status sparsa_csr_from_coo(const sparsa_coo* a, sparsa_csr** result);

/* Takes the elements that are not zero. */
sparsa_status sparsa_csr_from_dense(const sparsa_view* dense, sparsa_csr** result);

/* A's pattern with other values, converted to its type and device. They come in the order, and the
 * number, in which the matrix was given them, duplicates included. For a matrix that the library
 * made (read, computed, from dense) that is the order of sparsa_csr_arrays. */
sparsa_status sparsa_csr_with_values(const sparsa_csr* a, const sparsa_view* values,
                                     sparsa_csr** result);

/* A with the given scalar type, on the given device. */
sparsa_status sparsa_csr_convert(const sparsa_csr* a, sparsa_dtype dtype, sparsa_device device,
                                 sparsa_csr** result);

/* op(A) as a matrix of its own. */
sparsa_status sparsa_csr_transpose(const sparsa_csr* a, sparsa_op op, sparsa_csr** result);

/* A as a dense matrix on its device. */
sparsa_status sparsa_csr_to_dense(const sparsa_csr* a, sparsa_layout layout, sparsa_dense** result);

/* Gives A's shape, type and device. */
sparsa_status sparsa_csr_describe(const sparsa_csr* a, sparsa_matrix_info* info);

/* Fills views of the stored arrays, which must not be written and last until A is freed. Columns
 * are int32 and offsets int64, both from 0. Any of the three may be NULL. */
sparsa_status sparsa_csr_arrays(const sparsa_csr* a, sparsa_view* values, sparsa_view* columns,
                                sparsa_view* offsets);

/* Frees a matrix. Accepts NULL. */
sparsa_status sparsa_csr_free(sparsa_csr* a);

/* Validates and copies three vectors, which are on one device; the matrix is on that device.
 * Indices are int32 or int64 and count from `index_base`, 0 or 1. Integer values become float64. */
sparsa_status sparsa_coo_create(int64_t rows, int64_t cols, const sparsa_view* values,
                                const sparsa_view* row_indices, const sparsa_view* col_indices,
                                int32_t index_base, sparsa_coo** result);

/* A's entries, row by row. */
sparsa_status sparsa_coo_from_csr(const sparsa_csr* a, sparsa_coo** result);

/* A with the given scalar type, on the given device. */
sparsa_status sparsa_coo_convert(const sparsa_coo* a, sparsa_dtype dtype, sparsa_device device,
                                 sparsa_coo** result);

/* Gives A's shape, type and device. Its `nnz` counts duplicates. */
sparsa_status sparsa_coo_describe(const sparsa_coo* a, sparsa_matrix_info* info);

/* Fills views of the stored arrays, which must not be written and last until A is freed. Indices
 * are int32, from 0. Any of the three may be NULL. */
sparsa_status sparsa_coo_arrays(const sparsa_coo* a, sparsa_view* values, sparsa_view* row_indices,
                                sparsa_view* col_indices);

/* Frees a matrix. Accepts NULL. */
sparsa_status sparsa_coo_free(sparsa_coo* a);

/* ---- Sparse products ---- */

typedef int32_t sparsa_algorithm;
enum {
  /* The fastest route that repeats bit for bit. */
  SPARSA_ALGORITHM_AUTO = 0,
  /* cuSPARSE with CUDA, which need not repeat, and the plain CSR loop on the CPU. */
  SPARSA_ALGORITHM_VENDOR = 1
};

typedef struct sparsa_spmv_plan_info {
  int64_t struct_size;
  int64_t bytes;  /* memory that the plan holds beside the matrix */
  char route[32]; /* for people: "csr", "slices" or "cusparse"; later releases may add names */
} sparsa_spmv_plan_info;

/* y = alpha op(A) x + beta y, under the rules of the dense operations. The first product with a
 * given `op` and `algorithm` builds a plan, which the matrix keeps for later ones. */
sparsa_status sparsa_csr_spmv(sparsa_scalar alpha, const sparsa_csr* a, const sparsa_view* x,
                              sparsa_scalar beta, const sparsa_view* y, sparsa_op op,
                              sparsa_algorithm algorithm);

/* As sparsa_csr_spmv, for triplets. */
sparsa_status sparsa_coo_spmv(sparsa_scalar alpha, const sparsa_coo* a, const sparsa_view* x,
                              sparsa_scalar beta, const sparsa_view* y, sparsa_op op,
                              sparsa_algorithm algorithm);

/* Builds the plan now, so that the first product costs no more than the rest, and fills `info`,
 * which may be NULL. */
sparsa_status sparsa_csr_prepare_spmv(const sparsa_csr* a, sparsa_op op, sparsa_algorithm algorithm,
                                      sparsa_spmv_plan_info* info);

/* Y = alpha op(A) X + beta Y, for any number of columns; otherwise as sparsa_csr_spmv. */
sparsa_status sparsa_csr_spmm(sparsa_scalar alpha, const sparsa_csr* a, const sparsa_view* x,
                              sparsa_scalar beta, const sparsa_view* y, sparsa_op op,
                              sparsa_algorithm algorithm);

/* alpha op_x(X) op_y(Y) + beta A, computed only where A stores an entry. The operands share one
 * scalar type and one device. Where beta is zero A's values are not read. */
sparsa_status sparsa_csr_sddmm(sparsa_scalar alpha, const sparsa_view* x, const sparsa_view* y,
                               sparsa_scalar beta, const sparsa_csr* a, sparsa_op op_x,
                               sparsa_op op_y, sparsa_csr** result);

/* ---- Sparse algebra ----
 * The operands of a call share one scalar type and one device, where the result is too. A result
 * keeps entries that come out as zero. */

/* A B. The vendor's algorithm is cuSPARSE with CUDA; on the CPU both are one. */
sparsa_status sparsa_csr_spgemm(const sparsa_csr* a, const sparsa_csr* b,
                                sparsa_algorithm algorithm, sparsa_csr** result);

/* R A P, as R (A P). */
sparsa_status sparsa_csr_triple_product(const sparsa_csr* r, const sparsa_csr* a,
                                        const sparsa_csr* p, sparsa_csr** result);

/* alpha A + beta B, on the union of the patterns. */
sparsa_status sparsa_csr_add(sparsa_scalar alpha, const sparsa_csr* a, sparsa_scalar beta,
                             const sparsa_csr* b, sparsa_csr** result);

/* alpha A. */
sparsa_status sparsa_csr_scale(sparsa_scalar alpha, const sparsa_csr* a, sparsa_csr** result);

/* diag(factors) A, for a vector of factors. */
sparsa_status sparsa_csr_scale_rows(const sparsa_csr* a, const sparsa_view* factors,
                                    sparsa_csr** result);

/* A diag(factors), for a vector of factors. */
sparsa_status sparsa_csr_scale_columns(const sparsa_csr* a, const sparsa_view* factors,
                                       sparsa_csr** result);

/* The elements (i, i + offset) as a vector, with zeros where none is stored. A diagonal that lies
 * outside the matrix is empty. */
sparsa_status sparsa_csr_diagonal(const sparsa_csr* a, int64_t offset, sparsa_dense** result);

typedef int32_t sparsa_norm;
enum {
  SPARSA_NORM_FROBENIUS = 0,
  SPARSA_NORM_ONE = 1,      /* the largest sum of magnitudes in a column */
  SPARSA_NORM_INFINITY = 2, /* the largest in a row */
  SPARSA_NORM_MAX = 3       /* the largest magnitude of an entry */
};

/* Computed in double precision. It is NaN if an entry is, and 0 for a matrix without entries. */
sparsa_status sparsa_csr_norm(const sparsa_csr* a, sparsa_norm kind, double* norm);

/* B(i, j) = A(rows[i], columns[j]). The lists are int32 or int64 vectors on any device. They count
 * from 0, in any order, and may repeat an index. */
sparsa_status sparsa_csr_submatrix(const sparsa_csr* a, const sparsa_view* rows,
                                   const sparsa_view* columns, sparsa_csr** result);

/* A block of A. Each range has 0 <= begin <= end <= A's size, and is without its end. */
sparsa_status sparsa_csr_submatrix_range(const sparsa_csr* a, int64_t row_begin, int64_t row_end,
                                         int64_t column_begin, int64_t column_end,
                                         sparsa_csr** result);

/* As sparsa_csr_submatrix, but each list must hold every index once. */
sparsa_status sparsa_csr_permute(const sparsa_csr* a, const sparsa_view* rows,
                                 const sparsa_view* columns, sparsa_csr** result);

/* ---- Plans ----
 * A plan finds a result's pattern once, so that new values cost only the arithmetic. It computes
 * with matrices of the planned patterns and device, in any one scalar type; another pattern is a
 * SPARSA_VALUE_ERROR. The matrices that it was made from may be freed. Threads may share it. */

typedef struct sparsa_product_plan sparsa_product_plan;
typedef struct sparsa_sum_plan sparsa_sum_plan;

/* Plans A B if `c` is NULL, and otherwise the triple product A B C. */
sparsa_status sparsa_product_plan_create(const sparsa_csr* a, const sparsa_csr* b,
                                         const sparsa_csr* c, sparsa_product_plan** result);

/* The planned product. `c` is NULL if it was so for the plan. */
sparsa_status sparsa_product_plan_compute(const sparsa_product_plan* plan, const sparsa_csr* a,
                                          const sparsa_csr* b, const sparsa_csr* c,
                                          sparsa_csr** result);

/* Frees a plan. Accepts NULL. */
sparsa_status sparsa_product_plan_free(sparsa_product_plan* plan);

/* Plans A + B. */
sparsa_status sparsa_sum_plan_create(const sparsa_csr* a, const sparsa_csr* b,
                                     sparsa_sum_plan** result);

/* alpha A + beta B. */
sparsa_status sparsa_sum_plan_compute(const sparsa_sum_plan* plan, sparsa_scalar alpha,
                                      const sparsa_csr* a, sparsa_scalar beta, const sparsa_csr* b,
                                      sparsa_csr** result);

/* Frees a plan. Accepts NULL. */
sparsa_status sparsa_sum_plan_free(sparsa_sum_plan* plan);

/* ---- Graphs ----
 * A square matrix joins i and j if it stores (i, j) or (j, i). An output is an int64 vector with an
 * element for each row, on any device, and counts from 0. */

/* An order for which sparsa_csr_permute(a, order, order) has a narrow band. */
sparsa_status sparsa_csr_reverse_cuthill_mckee(const sparsa_csr* a, const sparsa_view* order);

/* Counts the components, and numbers each vertex's in the order of their lowest vertices. `labels`
 * may be NULL. */
sparsa_status sparsa_csr_connected_components(const sparsa_csr* a, const sparsa_view* labels,
                                              int64_t* count);

/* ---- The gallery ----
 * Model problems. `grid` holds `dimensions` sizes, 1 to 3 of them, each at least 1. Points are
 * numbered with the last axis running fastest. */

/* The negative Laplacian, with zero values outside the grid: 2 `dimensions` on the diagonal and -1
 * for each neighbour. */
sparsa_status sparsa_gallery_poisson(const int64_t* grid, int32_t dimensions, sparsa_dtype dtype,
                                     sparsa_device device, sparsa_csr** result);

/* The matrix of sparsa_gallery_poisson plus upwind differences for a flow along every axis, with
 * this cell Peclet number. */
sparsa_status sparsa_gallery_convection(const int64_t* grid, int32_t dimensions, double peclet,
                                        sparsa_dtype dtype, sparsa_device device,
                                        sparsa_csr** result);

/* Linear elasticity in a box of cells[0] x cells[1] x cells[2] unit cubes, clamped at x = 0.
 * Unknown 3 i + c is node i's displacement along axis c. Unless `coordinates` is NULL it receives a
 * new float64 array, with a row (x, y, z) for each node. */
sparsa_status sparsa_gallery_elasticity(const int64_t* cells, double young_modulus,
                                        double poisson_ratio, sparsa_dtype dtype,
                                        sparsa_device device, sparsa_dense** coordinates,
                                        sparsa_csr** result);

/* ---- Triangular systems ---- */

/* Analyses a triangle T once, then solves op(T) x = b on the matrix's device. Threads may share
 * one; they take turns. */
typedef struct sparsa_triangular_solver sparsa_triangular_solver;

/* T is A's lower triangle, or its upper one if `lower` is 0; the other is ignored. Unless
 * `unit_diagonal` is 0, T's diagonal is taken as ones. A diagonal entry that T needs and that is
 * zero, absent or not finite is a SPARSA_VALUE_ERROR that names its row. A may be freed at once. */
sparsa_status sparsa_triangular_solver_create(const sparsa_csr* a, int32_t lower,
                                              int32_t unit_diagonal, sparsa_op op,
                                              sparsa_triangular_solver** result);

/* Solves one system for each column of b, which may be of any type that converts to the matrix's.
 * x has the matrix's type and b's shape. Both may be on any device, and they may overlap. */
sparsa_status sparsa_triangular_solver_solve(const sparsa_triangular_solver* solver,
                                             const sparsa_view* b, const sparsa_view* x);

/* New values for the whole of A, in the order that sparsa_csr_with_values takes. If they are
 * refused, the solver keeps the old ones. */
sparsa_status sparsa_triangular_solver_update(sparsa_triangular_solver* solver,
                                              const sparsa_view* values);

/* As sparsa_triangular_solver_update, with the values of a matrix that has the same pattern. */
sparsa_status sparsa_triangular_solver_update_csr(sparsa_triangular_solver* solver,
                                                  const sparsa_csr* a);

/* As sparsa_solver_matrix: the whole of A, which also gives the size, the type and the device. */
sparsa_status sparsa_triangular_solver_matrix(const sparsa_triangular_solver* solver,
                                              sparsa_csr** result);

/* The longest chain of rows that each need the one before. */
sparsa_status sparsa_triangular_solver_levels(const sparsa_triangular_solver* solver,
                                              int64_t* levels);

/* Frees a solver. Accepts NULL. */
sparsa_status sparsa_triangular_solver_free(sparsa_triangular_solver* solver);

/* ---- Factorisations ---- */

/* A square matrix, ordered and factored once in double precision, for any number of solves. Threads
 * may share one; they take turns. */
typedef struct sparsa_factorization sparsa_factorization;

/* The texts are never freed. */
typedef struct sparsa_factorization_info {
  int64_t struct_size;
  /* "cholesky", "ldlt" or "lu". */
  const char* kind;
  /* "host", "gpu", or "streamed" for a GPU whose factors are in the host's memory. */
  const char* engine;
  /* Those of L, and of U if that differs. */
  int64_t entries;
  /* Not 0 if the matrix is singular to working precision. */
  int64_t singular;
} sparsa_factorization_info;

/* `kind` is "cholesky", "ldlt", "lu", or "auto" or NULL for one that suits. A singular matrix is a
 * SPARSA_VALUE_ERROR if `allow_singular` is 0. Unless `refine` is 0, each solve is refined and
 * checked. If `reorder` is 0, columns are eliminated in the order given. Factors that cannot fit
 * are a SPARSA_MEMORY_ERROR. */
sparsa_status sparsa_factorization_create(const sparsa_csr* a, const char* kind,
                                          int32_t allow_singular, int32_t refine, int32_t reorder,
                                          sparsa_factorization** result);

/* The same with an order of the caller's: an int32 or int64 vector, on any device, of the column to
 * eliminate at each step, counted from 0. */
sparsa_status sparsa_factorization_create_permuted(const sparsa_csr* a, const char* kind,
                                                   int32_t allow_singular, int32_t refine,
                                                   const sparsa_view* permutation,
                                                   sparsa_factorization** result);

/* Solves op(A) x = b for each column of b, which may be of any type that converts to the matrix's.
 * x has the matrix's type and b's shape. Both may be on any device, and they may overlap. */
sparsa_status sparsa_factorization_solve(const sparsa_factorization* factors, sparsa_op op,
                                         const sparsa_view* b, const sparsa_view* x);

/* The same, without refinement, for op(G) x = b, where G G^H is a definite A or its negative. With
 * SPARSA_OP_ADJOINT, white noise gives an x whose covariance is A's inverse. */
sparsa_status sparsa_factorization_solve_half(const sparsa_factorization* factors, sparsa_op op,
                                              const sparsa_view* b, const sparsa_view* x);

/* Counts the eigenvalues of each sign. The factors must be Hermitian. */
sparsa_status sparsa_factorization_inertia(const sparsa_factorization* factors, int64_t* positive,
                                           int64_t* negative, int64_t* zero);

/* The determinant is sign * exp(logarithm). That of a singular matrix has a sign of 0. */
sparsa_status sparsa_factorization_slogdet(const sparsa_factorization* factors, sparsa_scalar* sign,
                                           double* logarithm);

/* The rows less the rank, to working precision. */
sparsa_status sparsa_factorization_rank_deficiency(const sparsa_factorization* factors,
                                                   int64_t* deficiency);

/* The inverse's entries where the matrix stores one, and on the diagonal. */
sparsa_status sparsa_factorization_selected_inverse(const sparsa_factorization* factors,
                                                    sparsa_csr** result);

/* Factors new values, in the order that sparsa_csr_with_values takes, and keeps the analysis. If
 * they are refused, the old ones still hold. */
sparsa_status sparsa_factorization_update(sparsa_factorization* factors, const sparsa_view* values);

/* As sparsa_factorization_update, with the values of a matrix that has the same pattern. */
sparsa_status sparsa_factorization_update_csr(sparsa_factorization* factors, const sparsa_csr* a);

/* As sparsa_solver_matrix. It also gives the size, the type and the device. */
sparsa_status sparsa_factorization_matrix(const sparsa_factorization* factors, sparsa_csr** result);

/* Makes copies of the factors, whatever their kind, which the caller frees. A(i, j) is the element
 * (row_steps[i], column_steps[j]) of their product, and `lower` has a diagonal of ones. The lists
 * are int64 vectors with an element for each row, on any device, and count from 0. A singular
 * matrix may give those of a nearby one, or a SPARSA_VALUE_ERROR. */
sparsa_status sparsa_factorization_lu(const sparsa_factorization* factors,
                                      const sparsa_view* row_steps, const sparsa_view* column_steps,
                                      sparsa_csr** lower, sparsa_csr** upper);

/* Fills `info`, which an update may change. */
sparsa_status sparsa_factorization_describe(const sparsa_factorization* factors,
                                            sparsa_factorization_info* info);

/* Frees a factorisation. Accepts NULL. */
sparsa_status sparsa_factorization_free(sparsa_factorization* factors);

/* Fills `complement` with A(keep, keep) - A(keep, rest) A(rest, rest)^-1 A(rest, keep). `keep` is
 * an int32 or int64 vector of distinct indices from 0. Both may be on any device. */
sparsa_status sparsa_csr_schur_complement(const sparsa_csr* a, const sparsa_view* keep,
                                          const sparsa_view* complement);

/* ---- Operators ---- */

/* A linear map that the caller computes, in place of a matrix or a preconditioner. */
typedef struct sparsa_operator sparsa_operator;

typedef struct sparsa_operator_info {
  int64_t struct_size;
  int64_t rows;
  int64_t cols;
  sparsa_dtype dtype;
  sparsa_device device;
  int64_t hermitian;   /* 1 or 0 */
  int64_t has_adjoint; /* 1 or 0 */
} sparsa_operator_info;

/* Sets y = A x, on the thread that solves. Both are row-major blocks without gaps, of one or more
 * columns, of the operator's type and on its device. They do not overlap, they are valid only
 * during the call, and x must not be changed. On a GPU it queues its work on the legacy default
 * stream, or orders its own stream against that. Any status but SPARSA_OK ends the solve with
 * SPARSA_CALLBACK_ERROR, and leaves the solver usable. It must not use that solver or longjmp. */
typedef sparsa_status (*sparsa_operator_function)(void* context, const sparsa_view* x,
                                                  const sparsa_view* y);

/* A square operator. Unless `hermitian` is 0, it is its own adjoint, and method "auto" may take cg
 * and minres. `context`, which may be NULL, is passed to the function and must last as long as
 * solvers made with the operator solve. */
sparsa_status sparsa_operator_create(int64_t rows, sparsa_dtype dtype, sparsa_device device,
                                     int32_t hermitian, sparsa_operator_function function,
                                     void* context, sparsa_operator** result);

/* An operator of any shape. `adjoint`, which may be NULL, sets y = A^H x, and gets the same
 * `context`, which is as sparsa_operator_create's. Least squares and singular values need it. A
 * solver takes only square operators. */
sparsa_status sparsa_operator_create_rectangular(int64_t rows, int64_t cols, sparsa_dtype dtype,
                                                 sparsa_device device,
                                                 sparsa_operator_function function,
                                                 sparsa_operator_function adjoint, void* context,
                                                 sparsa_operator** result);

/* Sets y = A x by A's function, after checking that x and y are as it expects them. */
sparsa_status sparsa_operator_apply(const sparsa_operator* a, const sparsa_view* x,
                                    const sparsa_view* y);

/* A^H, with A's `context`. If A has no adjoint, that is a SPARSA_VALUE_ERROR. */
sparsa_status sparsa_operator_adjoint(const sparsa_operator* a, sparsa_operator** result);

/* Gives what A was made with. */
sparsa_status sparsa_operator_describe(const sparsa_operator* a, sparsa_operator_info* info);

/* Frees an operator. Accepts NULL. */
sparsa_status sparsa_operator_free(sparsa_operator* a);

/* ---- Reports ---- */

/* How one right-hand side ended. */
typedef struct sparsa_outcome {
  int64_t struct_size;
  int64_t converged; /* 1 or 0 */
  int64_t iterations;
  double residual; /* |b - A x| / |b|, recomputed in double precision; 0 where b is zero */
  /* On success "tolerance" or "precision_limit". On failure "precision_limit", "maxiter",
   * "time_limit", "indefinite", "breakdown", "diverged", "stagnation", "inconsistent" or
   * "cancelled". */
  char reason[32];
  double
      error; /* an estimate of x's largest error over its largest element; NaN if none was made */
} sparsa_outcome;

/* One method and preconditioner that a solve tried, from the best answer of those before it. */
typedef struct sparsa_attempt {
  int64_t struct_size;
  int64_t iterations;
  double residual; /* the relative residual of the best answer at its end */
  double seconds;  /* with any set-up that the solve did for it */
  char method[32];
  char preconditioner[32]; /* also "operator", "equilibration" or "regularised" */
  /* As an outcome's; or "slow" if it was left for a cheaper one, or "refused" if it could not be
   * set up. */
  char reason[32];
} sparsa_attempt;

/* How a solve ended. `converged`, `residual` and `reason` are the outcome of the worst column, and
 * `iterations` is the most that any took. */
typedef struct sparsa_report {
  int64_t struct_size;
  int64_t converged;
  int64_t iterations;
  double residual;
  char reason[32];
  int64_t columns;      /* right-hand sides, eigenpairs asked for, or members of a batch */
  double setup_seconds; /* the solver's creation or its latest update */
  double solve_seconds;
  char method[32]; /* this and the preconditioner are those of the last attempt */
  char preconditioner[32];
  char device[32];
  char message[1024]; /* the outcome as a sentence, with advice after a failure */
  /* What the latest update, or a solve after it, did with the preconditioner: "keep", "refresh" or
   * "rebuild". Empty before the first update. */
  char reuse[32];
  int64_t attempts;       /* none if the starting guess was good enough */
  char rationale[2048];   /* why the method and the preconditioner were chosen, as a sentence */
  double tolerance;       /* the relative residual that rtol and atol came to; 0 where b is zero */
  double normal_residual; /* of least squares; otherwise 0 */
  double error;           /* the greatest of the outcomes' */
} sparsa_report;

/* What a multigrid preconditioner says of itself. Any other kind has no levels. */
typedef struct sparsa_hierarchy {
  int64_t struct_size;
  int64_t levels;
  double operator_complexity; /* entries of all levels over those of the first */
  double grid_complexity;     /* the same for rows */
  int64_t bytes;              /* what it holds on its device */
  char smoother[32];
  char precision[32];     /* of the cycle */
  char description[4096]; /* for people: a table of the levels, and the time of each stage */
  int64_t stages;         /* of the latest set-up or refresh */
} sparsa_hierarchy;

/* One level of a hierarchy. */
typedef struct sparsa_level {
  int64_t struct_size;
  int64_t rows;
  int64_t nnz;
  int64_t block_size; /* unknowns for each node */
  /* How the next level was made: "aggregation", "unsmoothed" or "classical". The last level has
   * "dense" if it is solved exactly, and "smoother" if it is only smoothed. */
  char method[32];
} sparsa_level;

/* One stage of a hierarchy's set-up, over all levels. */
typedef struct sparsa_stage {
  int64_t struct_size;
  double seconds;
  char name[64];
} sparsa_stage;

/* A copy of the lists that go with a report. It never changes. Positions count from 0. */
typedef struct sparsa_details sparsa_details;

/* Fills the outcome of one of the report's `columns`. */
sparsa_status sparsa_details_outcome(const sparsa_details* details, int64_t column,
                                     sparsa_outcome* outcome);

/* Fills one of the report's `attempts`, in the order that they were made. */
sparsa_status sparsa_details_attempt(const sparsa_details* details, int64_t index,
                                     sparsa_attempt* attempt);

/* The method's estimates of the relative residual in the worst column, at the start and after each
 * iteration. Sets `count` to their number and writes at most `capacity` of them to host memory;
 * `history` may be NULL if that is 0. */
sparsa_status sparsa_details_history(const sparsa_details* details, double* history,
                                     int64_t capacity, int64_t* count);

/* The preconditioner that ran, as a line "key=value" for each call of sparsa_solver_options_set
 * that would state it. Sets `count` to the number of characters with the final null, and writes at
 * most `capacity`; `text` may be NULL if that is 0. */
sparsa_status sparsa_details_tree(const sparsa_details* details, char* text, int64_t capacity,
                                  int64_t* count);

/* Fills `hierarchy`. */
sparsa_status sparsa_details_hierarchy(const sparsa_details* details, sparsa_hierarchy* hierarchy);

/* Fills one of the hierarchy's `levels`, from the finest. */
sparsa_status sparsa_details_level(const sparsa_details* details, int64_t index,
                                   sparsa_level* level);

/* Fills one of the hierarchy's `stages`. */
sparsa_status sparsa_details_stage(const sparsa_details* details, int64_t index,
                                   sparsa_stage* stage);

/* Frees details. Accepts NULL. */
sparsa_status sparsa_details_free(sparsa_details* details);

/* ---- Solving A x = b ---- */

typedef struct sparsa_solver_options sparsa_solver_options;

/* Set up once for a matrix, then used for any number of solves. */
typedef struct sparsa_solver sparsa_solver;

/* Called every few iterations, on the thread that solves, with the method's running estimate of
 * the relative residual. Returning 0 cancels the solve. It must not use that solver or longjmp. */
typedef int32_t (*sparsa_callback)(void* context, int64_t iterations, double residual);

/* Sees an iterate: a row-major block on the solver's device, which is valid only during the call
 * and must not be changed. Any status but SPARSA_OK ends the solve with SPARSA_CALLBACK_ERROR.
 * Otherwise it is as sparsa_callback. */
typedef sparsa_status (*sparsa_observer)(void* context, int64_t iterations, double residual,
                                         const sparsa_view* x);

/* What a solver works in. */
typedef struct sparsa_solver_info {
  int64_t struct_size;
  int64_t rows;
  sparsa_dtype dtype;
  sparsa_device device;
} sparsa_solver_info;

/* Makes the default options. */
sparsa_status sparsa_solver_options_create(sparsa_solver_options** result);

/* Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR, whose message gives the
 * nearest right one.
 *   method          "auto", "cg", "bicgstab", "gmres", "minres", "cocg" or "direct"; "auto" moves
 *                   on from a choice that fails or is too slow, and a stated one is never changed
 *   preconditioner  "auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg",
 *                   "direct", "solver", "product", "sum" or another of the manual's types
 *   device          a device's name; "auto" keeps a matrix that is on a GPU there, and takes a GPU
 *                   for one on the host that is large enough to gain from it
 *   rtol, atol      converged means |b - A x| <= max(rtol |b|, atol) and a small estimated error;
 *                   by default atol is 0 and rtol 1e-8, or 1e-5 in single precision, and a right x
 *                   counts even if rounding keeps its residual higher
 *   verify          "error", or "residual" to call x converged by its residual alone
 *   maxiter         over all attempts; by default ten times the number of rows, and at least 1000
 *   restart         the length of a cycle of gmres: from 1 to 1000, by default at most 30
 *   deflation       how many of its vectors are kept from the last cycle: from 0 to 8
 *   warm_start      "auto" improves a solve's start by the last answers where that pays; or "none"
 *   time_limit      seconds for each solve, checked between batches of iterations and attempts
 *   nullspace       of a singular matrix: "auto", "none" or "constant"; x is orthogonal to it
 * These concern amg:
 *   block_size      unknowns for each node, which are numbered together; 0 detects it
 *   coarsening      "auto", "aggregation", "unsmoothed" or "classical"
 *   smoother        "auto", "chebyshev" or "l1_jacobi"
 *   precision       of the cycle: "single", "double", or "auto": single until a solve stagnates
 *   reuse           what an update does to the hierarchy: "auto", "keep", "refresh" or "rebuild"
 * Dotted keys, such as "preconditioner.degree" or "preconditioner.parts.0.type", give the
 * preconditioner its parameters and children. Here and in the next three functions they may come
 * in any order, and are checked when a solver is made. */
sparsa_status sparsa_solver_options_set(sparsa_solver_options* options, const char* name,
                                        const char* value);

/* Sets an option to a copy of an array on any device, or to its default if `array` is NULL.
 *   nullspace       up to 16 vectors, as columns, that A annihilates
 *   near_nullspace  for amg, up to 16 that it nearly annihilates
 *   coordinates     in its place: a row of 2 or 3 for each node, to make the rigid-body modes;
 *                   with a gradient, a row for each vertex
 *   fields          an integer label for each unknown: the same for those of one physical field */
sparsa_status sparsa_solver_options_set_array(sparsa_solver_options* options, const char* name,
                                              const sparsa_view* array);

/* Sets an option to a sparse matrix, which may be freed at once, or unsets it if `given` is NULL.
 * Across ranks it has this rank's rows, with columns numbered over all ranks.
 *   gradient        for edge elements: edges by vertices, with -1 at each edge's start and 1 at its
 *                   end; the vertices are the rows of "coordinates" */
sparsa_status sparsa_solver_options_set_csr(sparsa_solver_options* options, const char* name,
                                            const sparsa_csr* given);

/* Sets an option to an operator, which may be freed at once, or to its default if `given` is NULL.
 *   preconditioner  stands for the inverse of A, and has A's size and type; with device "auto", a
 *                   solver then works on its device */
sparsa_status sparsa_solver_options_set_operator(sparsa_solver_options* options, const char* name,
                                                 const sparsa_operator* given);

/* Sets the callback, or removes it if `callback` is NULL. `context`, which may be NULL, is
 * passed to it and must last as long as solvers made with these options solve. */
sparsa_status sparsa_solver_options_set_callback(sparsa_solver_options* options,
                                                 sparsa_callback callback, void* context);

/* Frees options. Accepts NULL. */
sparsa_status sparsa_solver_options_free(sparsa_solver_options* options);

/* Sets up a solver. `options` may be NULL for the defaults. They and A may be freed at once. A
 * matrix that the options do not suit is a SPARSA_VALUE_ERROR whose message says why. */
sparsa_status sparsa_solver_create(const sparsa_csr* a, const sparsa_solver_options* options,
                                   sparsa_solver** result);

/* As sparsa_solver_create, for an operator. The solver works on its device, by a Krylov method, and
 * takes a stated method on trust. The preconditioner must not need entries. It has no update and
 * no nullspace. */
sparsa_status sparsa_solver_from_operator(const sparsa_operator* a,
                                          const sparsa_solver_options* options,
                                          sparsa_solver** result);

/* Solves one system for each column of b, starting from x0, or from zero if that is NULL. b and x0
 * may be on any device and of any type that converts to the matrix's. x has the matrix's type and
 * b's shape, may be on any device, and may be the same memory as b or x0. `report` may be NULL.
 * After SPARSA_CONVERGENCE_ERROR, x holds the best iterate and `report` is filled too. */
sparsa_status sparsa_solver_solve(sparsa_solver* solver, const sparsa_view* b, const sparsa_view* x,
                                  const sparsa_view* x0, sparsa_report* report);

/* As sparsa_solver_solve, for op(A) x = b with the same set-up. Unless the matrix is Hermitian, the
 * caller's operators need their adjoints. */
sparsa_status sparsa_solver_solve_op(sparsa_solver* solver, sparsa_op op, const sparsa_view* b,
                                     const sparsa_view* x, const sparsa_view* x0,
                                     sparsa_report* report);

/* New values for the same pattern, in the order that sparsa_csr_with_values takes. The matrix that
 * the solver was made from is not changed. If they are refused, the solver keeps the old ones. */
sparsa_status sparsa_solver_update(sparsa_solver* solver, const sparsa_view* values);

/* As sparsa_solver_update, with the values of a matrix that has the same pattern. */
sparsa_status sparsa_solver_update_csr(sparsa_solver* solver, const sparsa_csr* a);

/* Later solves call `observer`, unless it is NULL, after every iteration, and so wait for the
 * device each time. `context`, which may be NULL, is passed to it. The iterate of gmres moves only
 * when a cycle ends, and more than 32 columns are solved and shown 32 at a time. */
sparsa_status sparsa_solver_observe(sparsa_solver* solver, sparsa_observer observer, void* context);

/* The matrix with its latest values, on the device of the work. Later updates do not change it. A
 * solver of an operator has none, which is a SPARSA_VALUE_ERROR. */
sparsa_status sparsa_solver_matrix(const sparsa_solver* solver, sparsa_csr** result);

/* Gives the size, the type, and the device that the option came to. */
sparsa_status sparsa_solver_describe(const sparsa_solver* solver, sparsa_solver_info* info);

/* Fills the report of the latest solve. Before the first, only the set-up's fields are set. */
sparsa_status sparsa_solver_report(const sparsa_solver* solver, sparsa_report* report);

/* The details of the latest solve, and the hierarchy as it now is. */
sparsa_status sparsa_solver_details(const sparsa_solver* solver, sparsa_details** result);

/* The solver as an operator, for sparsa_solver_options_set_operator. With a stated method and
 * maxiter, and no time limit or callback, it takes up to so many steps, unchecked; otherwise it
 * solves. It sees the solver's updates, and the solver may be freed at once. */
sparsa_status sparsa_operator_from_solver(const sparsa_solver* solver, sparsa_operator** result);

/* Frees a solver. Accepts NULL. */
sparsa_status sparsa_solver_free(sparsa_solver* solver);

/* ---- Batches ----
 * Many small systems, the members, that share a pattern. One that fails spoils no other. */

/* Set up once for a pattern. It never changes, so threads may use one at the same time. */
typedef struct sparsa_batch_solver sparsa_batch_solver;

typedef struct sparsa_batch_solver_info {
  int64_t struct_size;
  int64_t value_count; /* the length of a row of `values` */
  int32_t rows;        /* of one member */
  sparsa_device device;
} sparsa_batch_solver_info;

/* How one member ended. The texts are never freed. It stands in arrays, and will never grow. */
typedef struct sparsa_batch_outcome {
  int64_t struct_size;
  int64_t converged; /* 1 or 0 */
  int64_t iterations;
  double residual; /* |b - A x| / |b|, recomputed in double precision; 0 where b is zero */
  /* On success "tolerance" or "precision_limit". On failure "singular", "not_finite",
   * "precision_limit", "maxiter", "indefinite", "breakdown", "diverged" or "stagnation". */
  const char* reason;
  /* The last that it had: "cg", "bicgstab", "direct", "solver" or "none". */
  const char* method;
} sparsa_batch_outcome;

/* The values and the type of `pattern` are ignored. Of `options`, which may be NULL, it reads
 * method ("auto", "cg", "bicgstab" or "direct"), device, rtol, atol and maxiter; a stated
 * preconditioner, nullspace, time_limit or callback is a SPARSA_VALUE_ERROR. */
sparsa_status sparsa_batch_solver_create(const sparsa_csr* pattern,
                                         const sparsa_solver_options* options,
                                         sparsa_batch_solver** result);

/* `values`, b, x and x0 have a row for each member, and may be on any device. A row of `values` is
 * in the order that sparsa_csr_with_values takes. x has a type that holds both `values` and b, and
 * may overlap any input. x0 may be NULL. `outcomes` is NULL or has room on the host for every
 * member, with the struct_size of the first set. `report`, which may be NULL, gets the outcome and
 * method of the worst member, `columns`, `message`, `device` and `solve_seconds`. If any member
 * fails the status is SPARSA_CONVERGENCE_ERROR, and every output is filled all the same. */
sparsa_status sparsa_batch_solver_solve(const sparsa_batch_solver* solver,
                                        const sparsa_view* values, const sparsa_view* b,
                                        const sparsa_view* x, const sparsa_view* x0,
                                        sparsa_batch_outcome* outcomes, sparsa_report* report);

/* Gives the sizes of a member, and the device that the option came to. */
sparsa_status sparsa_batch_solver_describe(const sparsa_batch_solver* solver,
                                           sparsa_batch_solver_info* info);

/* Frees a solver. Accepts NULL. */
sparsa_status sparsa_batch_solver_free(sparsa_batch_solver* solver);

/* ---- Preconditioners ---- */

/* A linear operator M that stands for the inverse of A, and, "ilu" apart, is Hermitian if A is.
 * Threads may share one; they take turns. */
typedef struct sparsa_preconditioner sparsa_preconditioner;

/* `kind` is "amg", "jacobi", "block_jacobi", "chebyshev", "ilu" or "ic". Of `options`, which may be
 * NULL, it reads device, nullspace and those of amg. They and A may be freed at once. */
sparsa_status sparsa_preconditioner_create(const sparsa_csr* a, const char* kind,
                                           const sparsa_solver_options* options,
                                           sparsa_preconditioner** result);

/* z = M r, for each column of r, which may be of any type that converts to the matrix's. z has the
 * matrix's type and r's shape. Both may be on any device, and they may be the same memory. */
sparsa_status sparsa_preconditioner_apply(const sparsa_preconditioner* m, const sparsa_view* r,
                                          const sparsa_view* z);

/* As sparsa_solver_update, except that reuse "auto" never keeps the hierarchy. */
sparsa_status sparsa_preconditioner_update(sparsa_preconditioner* m, const sparsa_view* values);

/* As sparsa_preconditioner_update, with the values of a matrix that has the same pattern. */
sparsa_status sparsa_preconditioner_update_csr(sparsa_preconditioner* m, const sparsa_csr* a);

/* As sparsa_solver_matrix. It also gives the size, the type and the device. */
sparsa_status sparsa_preconditioner_matrix(const sparsa_preconditioner* m, sparsa_csr** result);

/* Details that hold only the hierarchy, as it now is. */
sparsa_status sparsa_preconditioner_details(const sparsa_preconditioner* m,
                                            sparsa_details** result);

/* M as an operator, for sparsa_solver_options_set_operator. It sees m's updates, and m may be
 * freed at once. */
sparsa_status sparsa_operator_from_preconditioner(const sparsa_preconditioner* m,
                                                  sparsa_operator** result);

/* The same for the inverse that a factorisation applies. */
sparsa_status sparsa_operator_from_factorization(const sparsa_factorization* factors,
                                                 sparsa_operator** result);

/* Frees a preconditioner. Accepts NULL. */
sparsa_status sparsa_preconditioner_free(sparsa_preconditioner* m);

/* ---- Least squares ----
 * |r|^2 is |b - A x|^2 + damp^2 |x|^2, and the normal residual is its gradient,
 * A^H (b - A x) - damp^2 x, with each element divided by the norm of its column. In a report,
 * `residual` need not be small, `normal_residual` is over |r|, and `preconditioner` is the scaling:
 * "columns" or "none". The history is of |r| / |b|. */

typedef struct sparsa_lstsq_options sparsa_lstsq_options;

/* Makes the default options. */
sparsa_status sparsa_lstsq_options_create(sparsa_lstsq_options** result);

/* Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR.
 *   method   "lsmr", the default, or "lsqr"
 *   damp     by default 0
 *   scaling  "columns" iterates on columns of unit norm, and so of many x finds the least in a
 *            weighted norm; "auto" does that only where it pays and x is unique; "none" never
 *   device   as a solver's
 *   rtol     converged means |r| <= rtol |b|, or a normal residual of at most rtol |r|, and a small
 *            estimated error; by default 1e-8, or 1e-5 in single precision
 *   maxiter  by default ten times the lesser dimension, and at least 100000 */
sparsa_status sparsa_lstsq_options_set(sparsa_lstsq_options* options, const char* name,
                                       const char* value);

/* Frees options. Accepts NULL. */
sparsa_status sparsa_lstsq_options_free(sparsa_lstsq_options* options);

/* For each column of b, sets that of x to what minimises |r|, and of many such to the least. A has
 * any shape and rank. The work is in x's type, to which A, b and x0 must convert; the arrays may be
 * on any device. x0, a starting guess, `options` and `report` may be NULL. Unless `details` is NULL
 * it receives a new object, which the caller frees. After SPARSA_CONVERGENCE_ERROR, x holds the
 * best iterate, and those two are given too. */
sparsa_status sparsa_csr_lstsq(const sparsa_csr* a, const sparsa_view* b, const sparsa_view* x,
                               const sparsa_view* x0, const sparsa_lstsq_options* options,
                               sparsa_report* report, sparsa_details** details);

/* As sparsa_csr_lstsq, for an operator that has an adjoint, on its device. x has its precision. */
sparsa_status sparsa_operator_lstsq(const sparsa_operator* a, const sparsa_view* b,
                                    const sparsa_view* x, const sparsa_view* x0,
                                    const sparsa_lstsq_options* options, sparsa_report* report,
                                    sparsa_details** details);

/* ---- The matrix exponential ---- */

/* For each element t of `times`, real or complex and in any order, computes exp(t A) b. x gets the
 * results one under another, so it has b's columns, and b's rows once for each time. The work is on
 * A's device and in x's type, to which A, b and the times must convert; the arrays may be on any
 * device. Overflow is a SPARSA_VALUE_ERROR. So is a time that would take more than `max_products`
 * products with A to reach; 0 stands for a million. */
sparsa_status sparsa_csr_expm_multiply(const sparsa_csr* a, const sparsa_view* b,
                                       const sparsa_view* times, const sparsa_view* x,
                                       int64_t max_products);

/* As sparsa_csr_expm_multiply, for an operator. x has its precision. One that is Hermitian takes
 * far fewer products. */
sparsa_status sparsa_operator_expm_multiply(const sparsa_operator* a, const sparsa_view* b,
                                            const sparsa_view* times, const sparsa_view* x,
                                            int64_t max_products);

/* ---- Eigenvalues and singular values ---- */

typedef struct sparsa_eigen_options sparsa_eigen_options;

/* Where the results go. Views may be on any device, of any type that the results convert to. All
 * but `values` may be NULL. After SPARSA_CONVERGENCE_ERROR the leading `count` places hold the
 * pairs that did converge, and the report and details are given too. */
typedef struct sparsa_spectrum {
  int64_t struct_size;
  const sparsa_view* values;        /* its length is k, the number asked for */
  const sparsa_view* vectors;       /* k columns: the eigenvectors, or the left singular vectors */
  const sparsa_view* right_vectors; /* k columns: the right singular vectors */
  double* residuals; /* k relative ones, on the host, recomputed in double precision */
  sparsa_report* report;
  int64_t count;            /* is set to the number that converged */
  sparsa_details** details; /* receives a new object, which the caller frees */
} sparsa_spectrum;

/* Makes the default options. */
sparsa_status sparsa_eigen_options_create(sparsa_eigen_options** result);

/* Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR.
 *   which    "smallest" or "largest", by real part, or "magnitude"; for eigs also
 *            "smallest_imaginary" and "largest_imaginary". By default "smallest" for eigsh,
 *            "magnitude" for eigs and "largest" for svds.
 *   sigma    "1.5" or "1.5+2j": asks for the nearest to this instead; with which "above" or
 *            "below", for the nearest on that side, which may be fewer than k
 *   method   "auto", "dense", "krylov", "shift_invert" or "lobpcg"
 *   rtol     a pair has converged if |A x - lambda M x| <= rtol |lambda| |M x|, or if that is only
 *            rounding; by default 1e-8, or 1e-5 in single precision
 *   maxiter  steps of a Krylov method, each with one product or solve, or of lobpcg
 *   basis    the most vectors in a Krylov basis
 *   device, time_limit, and for lobpcg preconditioner: as a solver's */
sparsa_status sparsa_eigen_options_set(sparsa_eigen_options* options, const char* name,
                                       const char* value);

/* Sets "M", which makes the problem A x = lambda M x; NULL undoes that. The options share the
 * matrix. */
sparsa_status sparsa_eigen_options_set_csr(sparsa_eigen_options* options, const char* name,
                                           const sparsa_csr* given);

/* Sets "M"; "inverse", which applies that of A - sigma M, or without sigma that of M, in place of
 * our solvers; or lobpcg's "preconditioner". NULL restores the default. */
sparsa_status sparsa_eigen_options_set_operator(sparsa_eigen_options* options, const char* name,
                                                const sparsa_operator* given);

/* Copies "x0", guesses at the vectors as columns; or for lobpcg "near_nullspace" or "coordinates",
 * which are as a solver's. NULL restores the default. */
sparsa_status sparsa_eigen_options_set_array(sparsa_eigen_options* options, const char* name,
                                             const sparsa_view* array);

/* As sparsa_solver_options_set_callback. */
sparsa_status sparsa_eigen_options_set_callback(sparsa_eigen_options* options,
                                                sparsa_callback callback, void* context);

/* Frees options. Accepts NULL. */
sparsa_status sparsa_eigen_options_free(sparsa_eigen_options* options);

/* Finds k eigenvalues of a real symmetric or complex Hermitian A, each as often as it occurs. They
 * rise, and their vectors are orthonormal, under M if there is one. `options` may be NULL. A k out
 * of range, an A or M that is not Hermitian and an M with a negative eigenvalue are each a
 * SPARSA_VALUE_ERROR. */
sparsa_status sparsa_csr_eigsh(const sparsa_csr* a, const sparsa_eigen_options* options,
                               sparsa_spectrum* spectrum);

/* As sparsa_csr_eigsh, for an operator, on its device. */
sparsa_status sparsa_operator_eigsh(const sparsa_operator* a, const sparsa_eigen_options* options,
                                    sparsa_spectrum* spectrum);

/* As sparsa_csr_eigsh, for any square A. Values and vectors are complex, the best first, and each
 * vector has unit norm. */
sparsa_status sparsa_csr_eigs(const sparsa_csr* a, const sparsa_eigen_options* options,
                              sparsa_spectrum* spectrum);

/* As sparsa_csr_eigs, for an operator, on its device. */
sparsa_status sparsa_operator_eigs(const sparsa_operator* a, const sparsa_eigen_options* options,
                                   sparsa_spectrum* spectrum);

/* Finds the k largest or smallest singular values of an A of any shape, falling, and orthonormal
 * vectors with A v = s u. `options` may be NULL, and have no M, sigma or inverse. */
sparsa_status sparsa_csr_svds(const sparsa_csr* a, const sparsa_eigen_options* options,
                              sparsa_spectrum* spectrum);

/* As sparsa_csr_svds, for an operator that has an adjoint, on its device. */
sparsa_status sparsa_operator_svds(const sparsa_operator* a, const sparsa_eigen_options* options,
                                   sparsa_spectrum* spectrum);

/* ---- Buffers, streams and events ----
 * Streams run beside one another, but never beside the library's other work on their device: that
 * waits for what every stream has been given, and their later work waits for it. Freeing counts as
 * such work, so any object may be freed while work on it is still queued. On the CPU each call has
 * ended when it returns. */

/* Elements of any type, integers included, without gaps. */
typedef struct sparsa_buffer sparsa_buffer;

/* Work that runs in order on one device. */
typedef struct sparsa_stream sparsa_stream;

/* A mark behind the work that had been queued when it was made. On the CPU it reads a clock. */
typedef struct sparsa_event sparsa_event;

/* Makes `size` zeros. */
sparsa_status sparsa_buffer_create(int64_t size, sparsa_dtype dtype, sparsa_device device,
                                   sparsa_buffer** result);

/* Makes zeros on the host, pinned so that a stream of `device` copies them while the host goes on.
 * Freeing them waits for the GPU. If `device` is the CPU they are ordinary memory. */
sparsa_status sparsa_buffer_pinned(int64_t size, sparsa_dtype dtype, sparsa_device device,
                                   sparsa_buffer** result);

/* Fills `view`, through which the buffer may be read and written until it is freed. */
sparsa_status sparsa_buffer_view(sparsa_buffer* buffer, sparsa_view* view);

/* Frees a buffer. Accepts NULL. */
sparsa_status sparsa_buffer_free(sparsa_buffer* buffer);

/* Makes a stream. Threads may share it. */
sparsa_status sparsa_stream_create(sparsa_device device, sparsa_stream** result);

/* Sets `handle` to the stream's cudaStream_t, which lasts until it is freed; NULL on the CPU. */
sparsa_status sparsa_stream_handle(const sparsa_stream* stream, void** handle);

/* Queues a sparsa_copy between views that are on the host or on the stream's device. Pinned memory
 * belongs to the copy until the stream has passed it; other host memory is free on return. Only
 * views of one type and without gaps are copied beside other streams. */
sparsa_status sparsa_stream_copy(const sparsa_stream* stream, const sparsa_view* from,
                                 const sparsa_view* to);

/* Makes the stream's later work wait for `event`, which may be of another device. */
sparsa_status sparsa_stream_wait(const sparsa_stream* stream, const sparsa_event* event);

/* Sets `done` to 1 if all that was queued has ended, else to 0. */
sparsa_status sparsa_stream_done(const sparsa_stream* stream, int32_t* done);

/* Waits until all that was queued has ended. */
sparsa_status sparsa_stream_synchronize(const sparsa_stream* stream);

/* Frees a stream. Its work goes on. Accepts NULL. */
sparsa_status sparsa_stream_free(sparsa_stream* stream);

/* Makes a mark behind a stream's work. */
sparsa_status sparsa_event_on_stream(const sparsa_stream* stream, sparsa_event** result);

/* Makes a mark behind the library's work on a device, and so behind that of every stream. */
sparsa_status sparsa_event_on_device(sparsa_device device, sparsa_event** result);

/* Sets `handle` to the event's cudaEvent_t, which lasts until it is freed; NULL on the CPU. */
sparsa_status sparsa_event_handle(const sparsa_event* event, void** handle);

/* Sets `done` to 1 if the work before the event has ended, else to 0. */
sparsa_status sparsa_event_done(const sparsa_event* event, int32_t* done);

/* Waits until the work before the event has ended. */
sparsa_status sparsa_event_synchronize(const sparsa_event* event);

/* Waits for both events, which are of one device, and gives the time from `start` to `event`. */
sparsa_status sparsa_event_seconds_since(const sparsa_event* event, const sparsa_event* start,
                                         double* seconds);

/* Frees an event. Accepts NULL. */
sparsa_status sparsa_event_free(sparsa_event* event);

/* A stream, with scratch and library handles of its own. On the CPU it changes nothing. */
typedef struct sparsa_context sparsa_context;

/* Makes a context on `stream`, a cudaStream_t that outlives it, or on a new one if that is NULL. */
sparsa_status sparsa_context_create(sparsa_device device, void* stream, sparsa_context** result);

/* Until it leaves, the calling thread's work on the device is queued on the context's stream,
 * beside that of other threads' contexts. It starts after what the library had queued before. While
 * the caller captures that stream as a CUDA graph, products, preconditioners and solves that have
 * run once before are captured. A context is open in one thread at a time. */
sparsa_status sparsa_context_enter(const sparsa_context* context);

/* Leaves the context that this thread entered last. The library's later work waits for its work. */
sparsa_status sparsa_context_leave(const sparsa_context* context);

/* Sets `stream` to its cudaStream_t, which is NULL on the CPU, and `capturing` to whether that is
 * being captured. */
sparsa_status sparsa_context_stream(const sparsa_context* context, void** stream,
                                    int32_t* capturing);

/* Frees a context. Accepts NULL. */
sparsa_status sparsa_context_free(sparsa_context* context);

/* ---- Modules and kernels ---- */

/* PTX, a cubin or a fatbin, loaded on one GPU. */
typedef struct sparsa_module sparsa_module;

/* A function of a module, which it keeps loaded. */
typedef struct sparsa_kernel sparsa_kernel;

typedef struct sparsa_dim3 {
  int64_t x;
  int64_t y;
  int64_t z;
} sparsa_dim3;

typedef struct sparsa_launch_config {
  int64_t struct_size;
  sparsa_dim3 grid;     /* blocks; if x is 0, a launch does nothing; y and z are at least 1 */
  sparsa_dim3 block;    /* threads in each */
  int64_t shared_bytes; /* dynamic shared memory for each, up to all that the GPU has */
} sparsa_launch_config;

/* The bytes of one parameter's value. For a pointer those are the pointer's own, so a view is
 *     sparsa_kernel_argument a = {&view.data, sizeof view.data}; */
typedef struct sparsa_kernel_argument {
  const void* data;
  int64_t size;
} sparsa_kernel_argument;

/* Loads the `bytes` bytes at `image`, which are not kept. A faulty image is a SPARSA_VALUE_ERROR
 * with the driver's log. The CPU, or a GPU that it has no code for, is a SPARSA_DEVICE_ERROR. */
sparsa_status sparsa_module_create(const void* image, int64_t bytes, sparsa_device device,
                                   sparsa_module** result);

/* As sparsa_module_create, for the content of a file. */
sparsa_status sparsa_module_from_file(const char* path, sparsa_device device,
                                      sparsa_module** result);

/* Finds a kernel by its symbol, which is the plain name of an extern "C" kernel. If there is none
 * such, the message lists the kernels. */
sparsa_status sparsa_module_kernel(const sparsa_module* module, const char* name,
                                   sparsa_kernel** result);

/* Frees a module. Once its kernels are freed too it is unloaded, which waits for the GPU. Accepts
 * NULL. */
sparsa_status sparsa_module_free(sparsa_module* module);

/* Fills `config` with the fewest blocks that have a thread for each item of `size`, and no shared
 * memory. The kernel must skip the other threads. With `block` NULL, blocks have at most 256
 * threads, shaped to suit `size`. In both, a y or z that is left as 0 counts as 1. */
sparsa_status sparsa_launch_config_covering(const sparsa_dim3* size, const sparsa_dim3* block,
                                            sparsa_launch_config* config);

/* Lists the bytes of each parameter. Sets `count` to their number and writes at most `capacity` of
 * them; `sizes` may be NULL if that is 0. */
sparsa_status sparsa_kernel_parameter_sizes(const sparsa_kernel* kernel, int64_t* sizes,
                                            int64_t capacity, int64_t* count);

/* Queues the kernel on a stream of its device, or behind the library's work if `stream` is NULL.
 * The `count` arguments are copied; `arguments` may be NULL if there are none. An impossible
 * `config`, or arguments of the wrong number or size, are a SPARSA_VALUE_ERROR. */
sparsa_status sparsa_kernel_launch(const sparsa_kernel* kernel, const sparsa_stream* stream,
                                   const sparsa_launch_config* config,
                                   const sparsa_kernel_argument* arguments, int64_t count);

/* Frees a kernel. Accepts NULL. */
sparsa_status sparsa_kernel_free(sparsa_kernel* kernel);

/* ---- Sorting ---- */

typedef int32_t sparsa_sort_order;
enum { SPARSA_ASCENDING = 0, SPARSA_DESCENDING = 1 };

/* Sorts a vector of uint32, int32 or float32 in place, with the same result on every device. Equal
 * keys keep their order and their bits; -0 equals +0, and NaNs equal one another and exceed every
 * number. Unless `values` is NULL each value moves with its key: it is a vector of any type on the
 * keys' device, and lies apart from them. */
sparsa_status sparsa_sort(const sparsa_view* keys, const sparsa_view* values,
                          sparsa_sort_order order);

/* ---- Files ---- */

/* Reads a Matrix Market, Rutherford-Boeing or Harwell-Boeing file, plain or gzipped, as float64 or
 * complex128 on the host. With one of `sparse` and `dense` NULL, the other receives the matrix,
 * whatever the file stores. With both, the one that suits the file receives it and the other is set
 * to NULL. The caller frees it. Bad content is a SPARSA_VALUE_ERROR that gives the line. */
sparsa_status sparsa_read(const char* path, sparsa_csr** sparse, sparsa_dense** dense);

/* Writes Matrix Market from any device, gzipped if the name ends in ".gz". Values read back to the
 * same bits. An existing file is replaced only once the new one is whole. */
sparsa_status sparsa_write_csr(const char* path, const sparsa_csr* a);

/* As sparsa_write_csr, for triplets. */
sparsa_status sparsa_write_coo(const char* path, const sparsa_coo* a);

/* As sparsa_write_csr, for a dense vector or matrix. */
sparsa_status sparsa_write_dense(const char* path, const sparsa_view* dense);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#endif
