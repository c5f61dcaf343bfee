! Made from sparsa.h by scripts/bindings. Do not edit.
!
! The C99 interface of sparsa. These rules hold for every function.
!
! Errors    A call returns a status. After a failure sparsa_error_message() names the cause, and
!           no output has changed, except where a function tells of SPARSA_CONVERGENCE_ERROR. A
!           pointer may be NULL only where its function says so. No call throws or aborts.
! Handles   A function whose last parameter is `result` makes a new object, which the caller frees.
!           It does not need the objects that it was made from, so all may be freed in any order.
!           Nothing needs to be initialised or finalised.
! Arrays    Arrays are passed as views. No function keeps a view or changes an input array.
! Structs   Clear a struct and set `struct_size` to its sizeof before a call reads or fills it.
!           Later releases may add fields at the end, where zero means what their absence did.
!           Text in a struct ends with a NUL.
! Threads   Any thread may call any function. Threads may share any object, and at a solver they
!           take turns. Do not free or change an object while another thread uses it.
! GPUs      Work is queued on the legacy default stream, and a call returns before that work ends
!           unless it hands a result to the host.
!
! In Fortran a handle is a type(c_ptr), and a struct starts cleared, with its struct_size set. Leave
! an argument out to pass NULL. End the text that you pass with c_null_char, and read the library's
! with sparsa_text.
module sparsa
  use, intrinsic :: iso_c_binding
  implicit none
  private :: sparsa_text_in, sparsa_text_at

  !> The text in a field, or at a pointer, as a string.
  interface sparsa_text
    module procedure sparsa_text_in, sparsa_text_at
  end interface

  ! sparsa_status
  integer(c_int32_t), parameter :: SPARSA_OK = 0
  !> A wrong pointer, struct size, shape, index, value, option or device, or a malformed file.
  integer(c_int32_t), parameter :: SPARSA_VALUE_ERROR = 1
  !> A wrong element type.
  integer(c_int32_t), parameter :: SPARSA_TYPE_ERROR = 2
  !> The system refused to open, read or write a file; errno says why.
  integer(c_int32_t), parameter :: SPARSA_FILE_ERROR = 3
  !> Host or device memory ran out.
  integer(c_int32_t), parameter :: SPARSA_MEMORY_ERROR = 4
  !> A GPU that was asked for is not there, or a call to it failed.
  integer(c_int32_t), parameter :: SPARSA_DEVICE_ERROR = 5
  !> A solve did not meet its tolerance.
  integer(c_int32_t), parameter :: SPARSA_CONVERGENCE_ERROR = 6
  !> Anything else, such as an exception from a callback written in C++.
  integer(c_int32_t), parameter :: SPARSA_OTHER_ERROR = 7
  !> An operator's function or an observer failed. The message gives the status that it returned.
  integer(c_int32_t), parameter :: SPARSA_CALLBACK_ERROR = 8

  ! sparsa_device. The CPU, or a GPU as sparsa_device_find or sparsa_devices gives it
  integer(c_int32_t), parameter :: SPARSA_CPU = 0

  ! sparsa_dtype. Four scalar types, two types for indices, and one for keys. A complex element is its real part,
  ! then its imaginary part
  integer(c_int32_t), parameter :: SPARSA_FLOAT32 = 1
  integer(c_int32_t), parameter :: SPARSA_FLOAT64 = 2
  integer(c_int32_t), parameter :: SPARSA_COMPLEX64 = 3
  integer(c_int32_t), parameter :: SPARSA_COMPLEX128 = 4
  integer(c_int32_t), parameter :: SPARSA_INT32 = 5
  integer(c_int32_t), parameter :: SPARSA_INT64 = 6
  integer(c_int32_t), parameter :: SPARSA_UINT32 = 7

  ! sparsa_layout
  integer(c_int32_t), parameter :: SPARSA_ROW_MAJOR = 0
  integer(c_int32_t), parameter :: SPARSA_COLUMN_MAJOR = 1

  ! sparsa_op. What a product does to its matrix first
  integer(c_int32_t), parameter :: SPARSA_OP_NONE = 0
  integer(c_int32_t), parameter :: SPARSA_OP_TRANSPOSE = 1
  integer(c_int32_t), parameter :: SPARSA_OP_ADJOINT = 2

  ! sparsa_algorithm
  !> The fastest route that repeats bit for bit.
  integer(c_int32_t), parameter :: SPARSA_ALGORITHM_AUTO = 0
  !> cuSPARSE with CUDA, which need not repeat, and the plain CSR loop on the CPU.
  integer(c_int32_t), parameter :: SPARSA_ALGORITHM_VENDOR = 1

  ! sparsa_norm
  integer(c_int32_t), parameter :: SPARSA_NORM_FROBENIUS = 0
  !> the largest sum of magnitudes in a column
  integer(c_int32_t), parameter :: SPARSA_NORM_ONE = 1
  !> the largest in a row
  integer(c_int32_t), parameter :: SPARSA_NORM_INFINITY = 2
  !> the largest magnitude of an entry
  integer(c_int32_t), parameter :: SPARSA_NORM_MAX = 3

  ! sparsa_sort_order
  integer(c_int32_t), parameter :: SPARSA_ASCENDING = 0
  integer(c_int32_t), parameter :: SPARSA_DESCENDING = 1

  type, bind(C) :: sparsa_device_info
    integer(c_int64_t) :: struct_size = 304
    !> bytes that the library's live objects hold there
    integer(c_int64_t) :: memory_in_use = 0
    !> "cpu", "cuda:N" or "vulkan:N"
    character(kind=c_char) :: name(32) = c_null_char
    !> for people: the model and its memory, or the number of threads
    character(kind=c_char) :: description(256) = c_null_char
  end type

  type, bind(C) :: sparsa_device_properties
    integer(c_int64_t) :: struct_size = 280
    !> all its bytes
    integer(c_int64_t) :: memory = 0
    !> a GPU's multiprocessors, or the threads used on the CPU
    integer(c_int32_t) :: processors = 0
    !> 90 for 9.0; 0 without CUDA
    integer(c_int32_t) :: compute_capability = 0
    !> such as "NVIDIA H100 80GB HBM3"
    character(kind=c_char) :: model(256) = c_null_char
  end type

  !> Memory that someone else owns. Element (i, j) is `i * row_stride + j * col_stride` elements past
  !> `data`; strides may be negative. A vector has one column, so n doubles on the host are
  !>     sparsa_view v = {sizeof v, data, SPARSA_FLOAT64, SPARSA_CPU, n, 1, 1, 1};
  !> `data` may be NULL if there are no elements. It will never grow, so a callback may copy one.
  type, bind(C) :: sparsa_view
    integer(c_int64_t) :: struct_size = 56
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: dtype = 0
    integer(c_int32_t) :: device = 0
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int64_t) :: row_stride = 0
    integer(c_int64_t) :: col_stride = 0
  end type

  !> A coefficient for any scalar type. With real data its imaginary part must be zero.
  type, bind(C) :: sparsa_scalar
    real(c_double) :: real = 0
    real(c_double) :: imag = 0
  end type

  type, bind(C) :: sparsa_matrix_info
    integer(c_int64_t) :: struct_size = 40
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    !> stored entries, explicit zeros included
    integer(c_int64_t) :: nnz = 0
    integer(c_int32_t) :: dtype = 0
    integer(c_int32_t) :: device = 0
  end type

  type, bind(C) :: sparsa_spmv_plan_info
    integer(c_int64_t) :: struct_size = 48
    !> memory that the plan holds beside the matrix
    integer(c_int64_t) :: bytes = 0
    !> for people: "csr", "slices" or "cusparse"; later releases may add names
    character(kind=c_char) :: route(32) = c_null_char
  end type

  !> The texts are never freed.
  type, bind(C) :: sparsa_factorization_info
    integer(c_int64_t) :: struct_size = 40
    !> "cholesky", "ldlt" or "lu".
    type(c_ptr) :: kind = c_null_ptr
    !> "host", "gpu", or "streamed" for a GPU whose factors are in the host's memory.
    type(c_ptr) :: engine = c_null_ptr
    !> Those of L, and of U if that differs.
    integer(c_int64_t) :: entries = 0
    !> Not 0 if the matrix is singular to working precision.
    integer(c_int64_t) :: singular = 0
  end type

  type, bind(C) :: sparsa_operator_info
    integer(c_int64_t) :: struct_size = 48
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int32_t) :: dtype = 0
    integer(c_int32_t) :: device = 0
    !> 1 or 0
    integer(c_int64_t) :: hermitian = 0
    !> 1 or 0
    integer(c_int64_t) :: has_adjoint = 0
  end type

  !> How one right-hand side ended.
  type, bind(C) :: sparsa_outcome
    integer(c_int64_t) :: struct_size = 72
    !> 1 or 0
    integer(c_int64_t) :: converged = 0
    integer(c_int64_t) :: iterations = 0
    !> |b - A x| / |b|, recomputed in double precision; 0 where b is zero
    real(c_double) :: residual = 0
    !> On success "tolerance" or "precision_limit". On failure "precision_limit", "maxiter",
    !> "time_limit", "indefinite", "breakdown", "diverged", "stagnation", "inconsistent" or
    !> "cancelled".
    character(kind=c_char) :: reason(32) = c_null_char
    real(c_double) :: error = 0
  end type

  !> One method and preconditioner that a solve tried, from the best answer of those before it.
  type, bind(C) :: sparsa_attempt
    integer(c_int64_t) :: struct_size = 128
    integer(c_int64_t) :: iterations = 0
    !> the relative residual of the best answer at its end
    real(c_double) :: residual = 0
    !> with any set-up that the solve did for it
    real(c_double) :: seconds = 0
    character(kind=c_char) :: method(32) = c_null_char
    !> also "operator", "equilibration" or "regularised"
    character(kind=c_char) :: preconditioner(32) = c_null_char
    !> As an outcome's; or "slow" if it was left for a cheaper one, or "refused" if it could not be
    !> set up.
    character(kind=c_char) :: reason(32) = c_null_char
  end type

  !> How a solve ended. `converged`, `residual` and `reason` are the outcome of the worst column, and
  !> `iterations` is the most that any took.
  type, bind(C) :: sparsa_report
    integer(c_int64_t) :: struct_size = 3320
    integer(c_int64_t) :: converged = 0
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: residual = 0
    character(kind=c_char) :: reason(32) = c_null_char
    !> right-hand sides, eigenpairs asked for, or members of a batch
    integer(c_int64_t) :: columns = 0
    !> the solver's creation or its latest update
    real(c_double) :: setup_seconds = 0
    real(c_double) :: solve_seconds = 0
    !> this and the preconditioner are those of the last attempt
    character(kind=c_char) :: method(32) = c_null_char
    character(kind=c_char) :: preconditioner(32) = c_null_char
    character(kind=c_char) :: device(32) = c_null_char
    !> the outcome as a sentence, with advice after a failure
    character(kind=c_char) :: message(1024) = c_null_char
    !> What the latest update, or a solve after it, did with the preconditioner: "keep", "refresh" or
    !> "rebuild". Empty before the first update.
    character(kind=c_char) :: reuse(32) = c_null_char
    !> none if the starting guess was good enough
    integer(c_int64_t) :: attempts = 0
    !> why the method and the preconditioner were chosen, as a sentence
    character(kind=c_char) :: rationale(2048) = c_null_char
    !> the relative residual that rtol and atol came to; 0 where b is zero
    real(c_double) :: tolerance = 0
    !> of least squares; otherwise 0
    real(c_double) :: normal_residual = 0
    !> the greatest of the outcomes'
    real(c_double) :: error = 0
  end type

  !> What a multigrid preconditioner says of itself. Any other kind has no levels.
  type, bind(C) :: sparsa_hierarchy
    integer(c_int64_t) :: struct_size = 4208
    integer(c_int64_t) :: levels = 0
    !> entries of all levels over those of the first
    real(c_double) :: operator_complexity = 0
    !> the same for rows
    real(c_double) :: grid_complexity = 0
    !> what it holds on its device
    integer(c_int64_t) :: bytes = 0
    character(kind=c_char) :: smoother(32) = c_null_char
    !> of the cycle
    character(kind=c_char) :: precision(32) = c_null_char
    !> for people: a table of the levels, and the time of each stage
    character(kind=c_char) :: description(4096) = c_null_char
    !> of the latest set-up or refresh
    integer(c_int64_t) :: stages = 0
  end type

  !> One level of a hierarchy.
  type, bind(C) :: sparsa_level
    integer(c_int64_t) :: struct_size = 64
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: nnz = 0
    !> unknowns for each node
    integer(c_int64_t) :: block_size = 0
    !> How the next level was made: "aggregation", "unsmoothed" or "classical". The last level has
    !> "dense" if it is solved exactly, and "smoother" if it is only smoothed.
    character(kind=c_char) :: method(32) = c_null_char
  end type

  !> One stage of a hierarchy's set-up, over all levels.
  type, bind(C) :: sparsa_stage
    integer(c_int64_t) :: struct_size = 80
    real(c_double) :: seconds = 0
    character(kind=c_char) :: name(64) = c_null_char
  end type

  !> What a solver works in.
  type, bind(C) :: sparsa_solver_info
    integer(c_int64_t) :: struct_size = 24
    integer(c_int64_t) :: rows = 0
    integer(c_int32_t) :: dtype = 0
    integer(c_int32_t) :: device = 0
  end type

  type, bind(C) :: sparsa_batch_solver_info
    integer(c_int64_t) :: struct_size = 24
    !> the length of a row of `values`
    integer(c_int64_t) :: value_count = 0
    !> of one member
    integer(c_int32_t) :: rows = 0
    integer(c_int32_t) :: device = 0
  end type

  !> How one member ended. The texts are never freed. It stands in arrays, and will never grow.
  type, bind(C) :: sparsa_batch_outcome
    integer(c_int64_t) :: struct_size = 48
    !> 1 or 0
    integer(c_int64_t) :: converged = 0
    integer(c_int64_t) :: iterations = 0
    !> |b - A x| / |b|, recomputed in double precision; 0 where b is zero
    real(c_double) :: residual = 0
    !> On success "tolerance" or "precision_limit". On failure "singular", "not_finite",
    !> "precision_limit", "maxiter", "indefinite", "breakdown", "diverged" or "stagnation".
    type(c_ptr) :: reason = c_null_ptr
    !> The last that it had: "cg", "bicgstab", "direct", "solver" or "none".
    type(c_ptr) :: method = c_null_ptr
  end type

  !> Where the results go. Views may be on any device, of any type that the results convert to. All
  !> but `values` may be NULL. After SPARSA_CONVERGENCE_ERROR the leading `count` places hold the
  !> pairs that did converge, and the report and details are given too.
  type, bind(C) :: sparsa_spectrum
    integer(c_int64_t) :: struct_size = 64
    !> its length is k, the number asked for
    type(c_ptr) :: values = c_null_ptr
    !> k columns: the eigenvectors, or the left singular vectors
    type(c_ptr) :: vectors = c_null_ptr
    !> k columns: the right singular vectors
    type(c_ptr) :: right_vectors = c_null_ptr
    !> k relative ones, on the host, recomputed in double precision
    type(c_ptr) :: residuals = c_null_ptr
    type(c_ptr) :: report = c_null_ptr
    !> is set to the number that converged
    integer(c_int64_t) :: count = 0
    !> receives a new object, which the caller frees
    type(c_ptr) :: details = c_null_ptr
  end type

  type, bind(C) :: sparsa_dim3
    integer(c_int64_t) :: x = 0
    integer(c_int64_t) :: y = 0
    integer(c_int64_t) :: z = 0
  end type

  type, bind(C) :: sparsa_launch_config
    integer(c_int64_t) :: struct_size = 64
    !> blocks; if x is 0, a launch does nothing; y and z are at least 1
    type(sparsa_dim3) :: grid = sparsa_dim3()
    !> threads in each
    type(sparsa_dim3) :: block = sparsa_dim3()
    !> dynamic shared memory for each, up to all that the GPU has
    integer(c_int64_t) :: shared_bytes = 0
  end type

  !> The bytes of one parameter's value. For a pointer those are the pointer's own, so a view is
  !>     sparsa_kernel_argument a = {&view.data, sizeof view.data};
  type, bind(C) :: sparsa_kernel_argument
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: size = 0
  end type

  abstract interface

    !> Sets y = A x, on the thread that solves. Both are row-major blocks without gaps, of one or more
    !> columns, of the operator's type and on its device. They do not overlap, they are valid only
    !> during the call, and x must not be changed. On a GPU it queues its work on the legacy default
    !> stream, or orders its own stream against that. Any status but SPARSA_OK ends the solve with
    !> SPARSA_CALLBACK_ERROR, and leaves the solver usable. It must not use that solver or longjmp.
    function sparsa_operator_function(context, x, y) bind(C)
      import
      type(c_ptr), value :: context
      type(sparsa_view) :: x
      type(sparsa_view) :: y
      integer(c_int32_t) :: sparsa_operator_function
    end function

    !> Called every few iterations, on the thread that solves, with the method's running estimate of
    !> the relative residual. Returning 0 cancels the solve. It must not use that solver or longjmp.
    function sparsa_callback(context, iterations, residual) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: iterations
      real(c_double), value :: residual
      integer(c_int32_t) :: sparsa_callback
    end function

    !> Sees an iterate: a row-major block on the solver's device, which is valid only during the call
    !> and must not be changed. Any status but SPARSA_OK ends the solve with SPARSA_CALLBACK_ERROR.
    !> Otherwise it is as sparsa_callback.
    function sparsa_observer(context, iterations, residual, x) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: iterations
      real(c_double), value :: residual
      type(sparsa_view) :: x
      integer(c_int32_t) :: sparsa_observer
    end function

  end interface

  interface

    !> The message of this thread's latest failure, or "" before the first. The library owns the text,
    !> which lasts until the thread's next failure or its end.
    function sparsa_error_message() bind(C)
      import
      type(c_ptr) :: sparsa_error_message
    end function

    !> The library's version, as "major.minor.patch". The text is static.
    function sparsa_version() bind(C)
      import
      type(c_ptr) :: sparsa_version
    end function

    !> Finds "cpu", "cuda" (this thread's current GPU), "cuda:N", "vulkan" (the first that is usable),
    !> "vulkan:N" or "auto". "auto" is what the variable SPARSA_DEVICE names, else "cuda", else "vulkan"
    !> unless that is a software driver, else "cpu". An absent GPU is a SPARSA_DEVICE_ERROR whose
    !> message says why.
    function sparsa_device_find(name, device) bind(C)
      import
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int32_t), intent(inout), optional :: device
      integer(c_int32_t) :: sparsa_device_find
    end function

    !> Lists the CPU, then the GPUs that "auto" may choose: CUDA's, or failing those Vulkan's. Sets
    !> `count` to their number and writes at most `capacity` of them; `devices` may be NULL if that is
    !> 0.
    function sparsa_devices(devices, capacity, count) bind(C)
      import
      integer(c_int32_t), intent(inout), optional :: devices(*)
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout), optional :: count
      integer(c_int32_t) :: sparsa_devices
    end function

    !> Writes why sparsa_devices lists no GPU, or "" if it lists one. The text is cut to `capacity`
    !> bytes with its NUL, so that must be at least 1.
    function sparsa_why_no_gpu(reason, capacity) bind(C)
      import
      character(kind=c_char), intent(inout), optional :: reason(*)
      integer(c_int64_t), value :: capacity
      integer(c_int32_t) :: sparsa_why_no_gpu
    end function

    !> Fills `info`.
    function sparsa_device_describe(device, info) bind(C)
      import
      integer(c_int32_t), value :: device
      type(sparsa_device_info), intent(inout), optional :: info
      integer(c_int32_t) :: sparsa_device_describe
    end function

    !> Fills `properties`.
    function sparsa_device_get_properties(device, properties) bind(C)
      import
      integer(c_int32_t), value :: device
      type(sparsa_device_properties), intent(inout), optional :: properties
      integer(c_int32_t) :: sparsa_device_get_properties
    end function

    !> Waits for the work that the library has queued on the device.
    function sparsa_device_synchronize(device) bind(C)
      import
      integer(c_int32_t), value :: device
      integer(c_int32_t) :: sparsa_device_synchronize
    end function

    !> Returns memory that the library keeps for reuse to the system.
    function sparsa_device_release_memory(device) bind(C)
      import
      integer(c_int32_t), value :: device
      integer(c_int32_t) :: sparsa_device_release_memory
    end function

    !> Makes the library's later work wait for what is now queued on `stream`, a cudaStream_t, which may
    !> be NULL. Does not block the host, and does nothing on the CPU.
    function sparsa_device_wait_for_stream(device, stream) bind(C)
      import
      integer(c_int32_t), value :: device
      type(c_ptr), value :: stream
      integer(c_int32_t) :: sparsa_device_wait_for_stream
    end function

    !> Makes later work on `stream` wait for what the library has queued; otherwise as
    !> sparsa_device_wait_for_stream.
    function sparsa_device_signal_stream(device, stream) bind(C)
      import
      integer(c_int32_t), value :: device
      type(c_ptr), value :: stream
      integer(c_int32_t) :: sparsa_device_signal_stream
    end function

    !> Makes zeros, stored without gaps.
    function sparsa_dense_create(rows, cols, dtype, device, layout, result) bind(C)
      import
      integer(c_int64_t), value :: rows
      integer(c_int64_t), value :: cols
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      integer(c_int32_t), value :: layout
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_dense_create
    end function

    !> Fills `view`, through which the array may be read and written until it is freed.
    function sparsa_dense_view(dense, view) bind(C)
      import
      type(c_ptr), value :: dense
      type(sparsa_view), intent(inout), optional :: view
      integer(c_int32_t) :: sparsa_dense_view
    end function

    !> Frees an array. Accepts NULL.
    function sparsa_dense_free(dense) bind(C)
      import
      type(c_ptr), value :: dense
      integer(c_int32_t) :: sparsa_dense_free
    end function

    !> Copies between views of one shape, across devices, strides and types. Integers convert to
    !> scalars and to int64, and reals to complex; any other change of kind is a type error.
    function sparsa_copy(from, to) bind(C)
      import
      type(sparsa_view), optional :: from
      type(sparsa_view), optional :: to
      integer(c_int32_t) :: sparsa_copy
    end function

    !> y += alpha x, for vectors or matrices of one shape.
    function sparsa_axpy(alpha, x, y) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: y
      integer(c_int32_t) :: sparsa_axpy
    end function

    !> x *= alpha, for a vector or a matrix.
    function sparsa_scal(alpha, x) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(sparsa_view), optional :: x
      integer(c_int32_t) :: sparsa_scal
    end function

    !> The sum of conj(x_i) y_i over vectors or matrices of one shape.
    function sparsa_dot(x, y, sum) bind(C)
      import
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: y
      type(sparsa_scalar), intent(inout), optional :: sum
      integer(c_int32_t) :: sparsa_dot
    end function

    !> The 2-norm of a vector, or the Frobenius norm of a matrix, without overflow in its squares.
    function sparsa_nrm2(x, norm) bind(C)
      import
      type(sparsa_view), optional :: x
      real(c_double), intent(inout), optional :: norm
      integer(c_int32_t) :: sparsa_nrm2
    end function

    !> y = alpha op(A) x + beta y.
    function sparsa_gemv(alpha, a, x, beta, y, op) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(sparsa_view), optional :: a
      type(sparsa_view), optional :: x
      type(sparsa_scalar), value :: beta
      type(sparsa_view), optional :: y
      integer(c_int32_t), value :: op
      integer(c_int32_t) :: sparsa_gemv
    end function

    !> C = alpha op_a(A) op_b(B) + beta C.
    function sparsa_gemm(alpha, a, b, beta, c, op_a, op_b) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(sparsa_view), optional :: a
      type(sparsa_view), optional :: b
      type(sparsa_scalar), value :: beta
      type(sparsa_view), optional :: c
      integer(c_int32_t), value :: op_a
      integer(c_int32_t), value :: op_b
      integer(c_int32_t) :: sparsa_gemm
    end function

    !> Validates and copies three vectors, which are on one device; the matrix is on that device.
    !> Indices are int32 or int64 and count from `index_base`, 0 or 1. A row's columns may come in any
    !> order, and duplicates are summed. Integer values become float64.
    function sparsa_csr_create(rows, cols, values, columns, offsets, index_base, result) bind(C)
      import
      integer(c_int64_t), value :: rows
      integer(c_int64_t), value :: cols
      type(sparsa_view), optional :: values
      type(sparsa_view), optional :: columns
      type(sparsa_view), optional :: offsets
      integer(c_int32_t), value :: index_base
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_create
    end function

    !> Compresses triplets. Duplicates are summed, in the order given.
    function sparsa_csr_from_coo(a, result) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_from_coo
    end function

    !> Takes the elements that are not zero.
    function sparsa_csr_from_dense(dense, result) bind(C)
      import
      type(sparsa_view), optional :: dense
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_from_dense
    end function

    !> A's pattern with other values, converted to its type and device. They come in the order, and the
    !> number, in which the matrix was given them, duplicates included. For a matrix that the library
    !> made (read, computed, from dense) that is the order of sparsa_csr_arrays.
    function sparsa_csr_with_values(a, values, result) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: values
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_with_values
    end function

    !> A with the given scalar type, on the given device.
    function sparsa_csr_convert(a, dtype, device, result) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_convert
    end function

    !> op(A) as a matrix of its own.
    function sparsa_csr_transpose(a, op, result) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t), value :: op
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_transpose
    end function

    !> A as a dense matrix on its device.
    function sparsa_csr_to_dense(a, layout, result) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t), value :: layout
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_to_dense
    end function

    !> Gives A's shape, type and device.
    function sparsa_csr_describe(a, info) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_matrix_info), intent(inout), optional :: info
      integer(c_int32_t) :: sparsa_csr_describe
    end function

    !> Fills views of the stored arrays, which must not be written and last until A is freed. Columns
    !> are int32 and offsets int64, both from 0. Any of the three may be NULL.
    function sparsa_csr_arrays(a, values, columns, offsets) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), intent(inout), optional :: values
      type(sparsa_view), intent(inout), optional :: columns
      type(sparsa_view), intent(inout), optional :: offsets
      integer(c_int32_t) :: sparsa_csr_arrays
    end function

    !> Frees a matrix. Accepts NULL.
    function sparsa_csr_free(a) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_csr_free
    end function

    !> Validates and copies three vectors, which are on one device; the matrix is on that device.
    !> Indices are int32 or int64 and count from `index_base`, 0 or 1. Integer values become float64.
    function sparsa_coo_create(rows, cols, values, row_indices, col_indices, index_base, &
                               result) bind(C)
      import
      integer(c_int64_t), value :: rows
      integer(c_int64_t), value :: cols
      type(sparsa_view), optional :: values
      type(sparsa_view), optional :: row_indices
      type(sparsa_view), optional :: col_indices
      integer(c_int32_t), value :: index_base
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_coo_create
    end function

    !> A's entries, row by row.
    function sparsa_coo_from_csr(a, result) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_coo_from_csr
    end function

    !> A with the given scalar type, on the given device.
    function sparsa_coo_convert(a, dtype, device, result) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_coo_convert
    end function

    !> Gives A's shape, type and device. Its `nnz` counts duplicates.
    function sparsa_coo_describe(a, info) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_matrix_info), intent(inout), optional :: info
      integer(c_int32_t) :: sparsa_coo_describe
    end function

    !> Fills views of the stored arrays, which must not be written and last until A is freed. Indices
    !> are int32, from 0. Any of the three may be NULL.
    function sparsa_coo_arrays(a, values, row_indices, col_indices) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), intent(inout), optional :: values
      type(sparsa_view), intent(inout), optional :: row_indices
      type(sparsa_view), intent(inout), optional :: col_indices
      integer(c_int32_t) :: sparsa_coo_arrays
    end function

    !> Frees a matrix. Accepts NULL.
    function sparsa_coo_free(a) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_coo_free
    end function

    !> y = alpha op(A) x + beta y, under the rules of the dense operations. The first product with a
    !> given `op` and `algorithm` builds a plan, which the matrix keeps for later ones.
    function sparsa_csr_spmv(alpha, a, x, beta, y, op, algorithm) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(c_ptr), value :: a
      type(sparsa_view), optional :: x
      type(sparsa_scalar), value :: beta
      type(sparsa_view), optional :: y
      integer(c_int32_t), value :: op
      integer(c_int32_t), value :: algorithm
      integer(c_int32_t) :: sparsa_csr_spmv
    end function

    !> As sparsa_csr_spmv, for triplets.
    function sparsa_coo_spmv(alpha, a, x, beta, y, op, algorithm) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(c_ptr), value :: a
      type(sparsa_view), optional :: x
      type(sparsa_scalar), value :: beta
      type(sparsa_view), optional :: y
      integer(c_int32_t), value :: op
      integer(c_int32_t), value :: algorithm
      integer(c_int32_t) :: sparsa_coo_spmv
    end function

    !> Builds the plan now, so that the first product costs no more than the rest, and fills `info`,
    !> which may be NULL.
    function sparsa_csr_prepare_spmv(a, op, algorithm, info) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t), value :: op
      integer(c_int32_t), value :: algorithm
      type(sparsa_spmv_plan_info), intent(inout), optional :: info
      integer(c_int32_t) :: sparsa_csr_prepare_spmv
    end function

    !> Y = alpha op(A) X + beta Y, for any number of columns; otherwise as sparsa_csr_spmv.
    function sparsa_csr_spmm(alpha, a, x, beta, y, op, algorithm) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(c_ptr), value :: a
      type(sparsa_view), optional :: x
      type(sparsa_scalar), value :: beta
      type(sparsa_view), optional :: y
      integer(c_int32_t), value :: op
      integer(c_int32_t), value :: algorithm
      integer(c_int32_t) :: sparsa_csr_spmm
    end function

    !> alpha op_x(X) op_y(Y) + beta A, computed only where A stores an entry. The operands share one
    !> scalar type and one device. Where beta is zero A's values are not read.
    function sparsa_csr_sddmm(alpha, x, y, beta, a, op_x, op_y, result) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: y
      type(sparsa_scalar), value :: beta
      type(c_ptr), value :: a
      integer(c_int32_t), value :: op_x
      integer(c_int32_t), value :: op_y
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_sddmm
    end function

    !> A B. The vendor's algorithm is cuSPARSE with CUDA; on the CPU both are one.
    function sparsa_csr_spgemm(a, b, algorithm, result) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      integer(c_int32_t), value :: algorithm
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_spgemm
    end function

    !> R A P, as R (A P).
    function sparsa_csr_triple_product(r, a, p, result) bind(C)
      import
      type(c_ptr), value :: r
      type(c_ptr), value :: a
      type(c_ptr), value :: p
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_triple_product
    end function

    !> alpha A + beta B, on the union of the patterns.
    function sparsa_csr_add(alpha, a, beta, b, result) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(c_ptr), value :: a
      type(sparsa_scalar), value :: beta
      type(c_ptr), value :: b
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_add
    end function

    !> alpha A.
    function sparsa_csr_scale(alpha, a, result) bind(C)
      import
      type(sparsa_scalar), value :: alpha
      type(c_ptr), value :: a
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_scale
    end function

    !> diag(factors) A, for a vector of factors.
    function sparsa_csr_scale_rows(a, factors, result) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: factors
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_scale_rows
    end function

    !> A diag(factors), for a vector of factors.
    function sparsa_csr_scale_columns(a, factors, result) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: factors
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_scale_columns
    end function

    !> The elements (i, i + offset) as a vector, with zeros where none is stored. A diagonal that lies
    !> outside the matrix is empty.
    function sparsa_csr_diagonal(a, offset, result) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int64_t), value :: offset
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_diagonal
    end function

    !> Computed in double precision. It is NaN if an entry is, and 0 for a matrix without entries.
    function sparsa_csr_norm(a, kind, norm) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t), value :: kind
      real(c_double), intent(inout), optional :: norm
      integer(c_int32_t) :: sparsa_csr_norm
    end function

    !> B(i, j) = A(rows[i], columns[j]). The lists are int32 or int64 vectors on any device. They count
    !> from 0, in any order, and may repeat an index.
    function sparsa_csr_submatrix(a, rows, columns, result) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: rows
      type(sparsa_view), optional :: columns
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_submatrix
    end function

    !> A block of A. Each range has 0 <= begin <= end <= A's size, and is without its end.
    function sparsa_csr_submatrix_range(a, row_begin, row_end, column_begin, column_end, &
                                        result) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int64_t), value :: row_begin
      integer(c_int64_t), value :: row_end
      integer(c_int64_t), value :: column_begin
      integer(c_int64_t), value :: column_end
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_submatrix_range
    end function

    !> As sparsa_csr_submatrix, but each list must hold every index once.
    function sparsa_csr_permute(a, rows, columns, result) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: rows
      type(sparsa_view), optional :: columns
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_csr_permute
    end function

    !> Plans A B if `c` is NULL, and otherwise the triple product A B C.
    function sparsa_product_plan_create(a, b, c, result) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      type(c_ptr), value :: c
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_product_plan_create
    end function

    !> The planned product. `c` is NULL if it was so for the plan.
    function sparsa_product_plan_compute(plan, a, b, c, result) bind(C)
      import
      type(c_ptr), value :: plan
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      type(c_ptr), value :: c
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_product_plan_compute
    end function

    !> Frees a plan. Accepts NULL.
    function sparsa_product_plan_free(plan) bind(C)
      import
      type(c_ptr), value :: plan
      integer(c_int32_t) :: sparsa_product_plan_free
    end function

    !> Plans A + B.
    function sparsa_sum_plan_create(a, b, result) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_sum_plan_create
    end function

    !> alpha A + beta B.
    function sparsa_sum_plan_compute(plan, alpha, a, beta, b, result) bind(C)
      import
      type(c_ptr), value :: plan
      type(sparsa_scalar), value :: alpha
      type(c_ptr), value :: a
      type(sparsa_scalar), value :: beta
      type(c_ptr), value :: b
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_sum_plan_compute
    end function

    !> Frees a plan. Accepts NULL.
    function sparsa_sum_plan_free(plan) bind(C)
      import
      type(c_ptr), value :: plan
      integer(c_int32_t) :: sparsa_sum_plan_free
    end function

    !> An order for which sparsa_csr_permute(a, order, order) has a narrow band.
    function sparsa_csr_reverse_cuthill_mckee(a, order) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: order
      integer(c_int32_t) :: sparsa_csr_reverse_cuthill_mckee
    end function

    !> Counts the components, and numbers each vertex's in the order of their lowest vertices. `labels`
    !> may be NULL.
    function sparsa_csr_connected_components(a, labels, count) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: labels
      integer(c_int64_t), intent(inout), optional :: count
      integer(c_int32_t) :: sparsa_csr_connected_components
    end function

    !> The negative Laplacian, with zero values outside the grid: 2 `dimensions` on the diagonal and -1
    !> for each neighbour.
    function sparsa_gallery_poisson(grid, dimensions, dtype, device, result) bind(C)
      import
      integer(c_int64_t), intent(in), optional :: grid(*)
      integer(c_int32_t), value :: dimensions
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_gallery_poisson
    end function

    !> The matrix of sparsa_gallery_poisson plus upwind differences for a flow along every axis, with
    !> this cell Peclet number.
    function sparsa_gallery_convection(grid, dimensions, peclet, dtype, device, result) bind(C)
      import
      integer(c_int64_t), intent(in), optional :: grid(*)
      integer(c_int32_t), value :: dimensions
      real(c_double), value :: peclet
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_gallery_convection
    end function

    !> Linear elasticity in a box of cells[0] x cells[1] x cells[2] unit cubes, clamped at x = 0.
    !> Unknown 3 i + c is node i's displacement along axis c. Unless `coordinates` is NULL it receives a
    !> new float64 array, with a row (x, y, z) for each node.
    function sparsa_gallery_elasticity(cells, young_modulus, poisson_ratio, dtype, device, &
                                       coordinates, result) bind(C)
      import
      integer(c_int64_t), intent(in), optional :: cells(*)
      real(c_double), value :: young_modulus
      real(c_double), value :: poisson_ratio
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: coordinates
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_gallery_elasticity
    end function

    !> T is A's lower triangle, or its upper one if `lower` is 0; the other is ignored. Unless
    !> `unit_diagonal` is 0, T's diagonal is taken as ones. A diagonal entry that T needs and that is
    !> zero, absent or not finite is a SPARSA_VALUE_ERROR that names its row. A may be freed at once.
    function sparsa_triangular_solver_create(a, lower, unit_diagonal, op, result) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t), value :: lower
      integer(c_int32_t), value :: unit_diagonal
      integer(c_int32_t), value :: op
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_triangular_solver_create
    end function

    !> Solves one system for each column of b, which may be of any type that converts to the matrix's.
    !> x has the matrix's type and b's shape. Both may be on any device, and they may overlap.
    function sparsa_triangular_solver_solve(solver, b, x) bind(C)
      import
      type(c_ptr), value :: solver
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: x
      integer(c_int32_t) :: sparsa_triangular_solver_solve
    end function

    !> New values for the whole of A, in the order that sparsa_csr_with_values takes. If they are
    !> refused, the solver keeps the old ones.
    function sparsa_triangular_solver_update(solver, values) bind(C)
      import
      type(c_ptr), value :: solver
      type(sparsa_view), optional :: values
      integer(c_int32_t) :: sparsa_triangular_solver_update
    end function

    !> As sparsa_triangular_solver_update, with the values of a matrix that has the same pattern.
    function sparsa_triangular_solver_update_csr(solver, a) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_triangular_solver_update_csr
    end function

    !> As sparsa_solver_matrix: the whole of A, which also gives the size, the type and the device.
    function sparsa_triangular_solver_matrix(solver, result) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_triangular_solver_matrix
    end function

    !> The longest chain of rows that each need the one before.
    function sparsa_triangular_solver_levels(solver, levels) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), intent(inout), optional :: levels
      integer(c_int32_t) :: sparsa_triangular_solver_levels
    end function

    !> Frees a solver. Accepts NULL.
    function sparsa_triangular_solver_free(solver) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t) :: sparsa_triangular_solver_free
    end function

    !> `kind` is "cholesky", "ldlt", "lu", or "auto" or NULL for one that suits. A singular matrix is a
    !> SPARSA_VALUE_ERROR if `allow_singular` is 0. Unless `refine` is 0, each solve is refined and
    !> checked. If `reorder` is 0, columns are eliminated in the order given. Factors that cannot fit
    !> are a SPARSA_MEMORY_ERROR.
    function sparsa_factorization_create(a, kind, allow_singular, refine, reorder, result) bind(C)
      import
      type(c_ptr), value :: a
      character(kind=c_char), intent(in), optional :: kind(*)
      integer(c_int32_t), value :: allow_singular
      integer(c_int32_t), value :: refine
      integer(c_int32_t), value :: reorder
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_factorization_create
    end function

    !> The same with an order of the caller's: an int32 or int64 vector, on any device, of the column to
    !> eliminate at each step, counted from 0.
    function sparsa_factorization_create_permuted(a, kind, allow_singular, refine, permutation, &
                                                  result) bind(C)
      import
      type(c_ptr), value :: a
      character(kind=c_char), intent(in), optional :: kind(*)
      integer(c_int32_t), value :: allow_singular
      integer(c_int32_t), value :: refine
      type(sparsa_view), optional :: permutation
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_factorization_create_permuted
    end function

    !> Solves op(A) x = b for each column of b, which may be of any type that converts to the matrix's.
    !> x has the matrix's type and b's shape. Both may be on any device, and they may overlap.
    function sparsa_factorization_solve(factors, op, b, x) bind(C)
      import
      type(c_ptr), value :: factors
      integer(c_int32_t), value :: op
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: x
      integer(c_int32_t) :: sparsa_factorization_solve
    end function

    !> The same, without refinement, for op(G) x = b, where G G^H is a definite A or its negative. With
    !> SPARSA_OP_ADJOINT, white noise gives an x whose covariance is A's inverse.
    function sparsa_factorization_solve_half(factors, op, b, x) bind(C)
      import
      type(c_ptr), value :: factors
      integer(c_int32_t), value :: op
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: x
      integer(c_int32_t) :: sparsa_factorization_solve_half
    end function

    !> Counts the eigenvalues of each sign. The factors must be Hermitian.
    function sparsa_factorization_inertia(factors, positive, negative, zero) bind(C)
      import
      type(c_ptr), value :: factors
      integer(c_int64_t), intent(inout), optional :: positive
      integer(c_int64_t), intent(inout), optional :: negative
      integer(c_int64_t), intent(inout), optional :: zero
      integer(c_int32_t) :: sparsa_factorization_inertia
    end function

    !> The determinant is sign * exp(logarithm). That of a singular matrix has a sign of 0.
    function sparsa_factorization_slogdet(factors, sign, logarithm) bind(C)
      import
      type(c_ptr), value :: factors
      type(sparsa_scalar), intent(inout), optional :: sign
      real(c_double), intent(inout), optional :: logarithm
      integer(c_int32_t) :: sparsa_factorization_slogdet
    end function

    !> The rows less the rank, to working precision.
    function sparsa_factorization_rank_deficiency(factors, deficiency) bind(C)
      import
      type(c_ptr), value :: factors
      integer(c_int64_t), intent(inout), optional :: deficiency
      integer(c_int32_t) :: sparsa_factorization_rank_deficiency
    end function

    !> The inverse's entries where the matrix stores one, and on the diagonal.
    function sparsa_factorization_selected_inverse(factors, result) bind(C)
      import
      type(c_ptr), value :: factors
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_factorization_selected_inverse
    end function

    !> Factors new values, in the order that sparsa_csr_with_values takes, and keeps the analysis. If
    !> they are refused, the old ones still hold.
    function sparsa_factorization_update(factors, values) bind(C)
      import
      type(c_ptr), value :: factors
      type(sparsa_view), optional :: values
      integer(c_int32_t) :: sparsa_factorization_update
    end function

    !> As sparsa_factorization_update, with the values of a matrix that has the same pattern.
    function sparsa_factorization_update_csr(factors, a) bind(C)
      import
      type(c_ptr), value :: factors
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_factorization_update_csr
    end function

    !> As sparsa_solver_matrix. It also gives the size, the type and the device.
    function sparsa_factorization_matrix(factors, result) bind(C)
      import
      type(c_ptr), value :: factors
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_factorization_matrix
    end function

    !> Makes copies of the factors, whatever their kind, which the caller frees. A(i, j) is the element
    !> (row_steps[i], column_steps[j]) of their product, and `lower` has a diagonal of ones. The lists
    !> are int64 vectors with an element for each row, on any device, and count from 0. A singular
    !> matrix may give those of a nearby one, or a SPARSA_VALUE_ERROR.
    function sparsa_factorization_lu(factors, row_steps, column_steps, lower, upper) bind(C)
      import
      type(c_ptr), value :: factors
      type(sparsa_view), optional :: row_steps
      type(sparsa_view), optional :: column_steps
      type(c_ptr), intent(inout), optional :: lower
      type(c_ptr), intent(inout), optional :: upper
      integer(c_int32_t) :: sparsa_factorization_lu
    end function

    !> Fills `info`, which an update may change.
    function sparsa_factorization_describe(factors, info) bind(C)
      import
      type(c_ptr), value :: factors
      type(sparsa_factorization_info), intent(inout), optional :: info
      integer(c_int32_t) :: sparsa_factorization_describe
    end function

    !> Frees a factorisation. Accepts NULL.
    function sparsa_factorization_free(factors) bind(C)
      import
      type(c_ptr), value :: factors
      integer(c_int32_t) :: sparsa_factorization_free
    end function

    !> Fills `complement` with A(keep, keep) - A(keep, rest) A(rest, rest)^-1 A(rest, keep). `keep` is
    !> an int32 or int64 vector of distinct indices from 0. Both may be on any device.
    function sparsa_csr_schur_complement(a, keep, complement) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: keep
      type(sparsa_view), optional :: complement
      integer(c_int32_t) :: sparsa_csr_schur_complement
    end function

    !> A square operator. Unless `hermitian` is 0, it is its own adjoint, and method "auto" may take cg
    !> and minres. `context`, which may be NULL, is passed to the function and must last as long as
    !> solvers made with the operator solve.
    function sparsa_operator_create(rows, dtype, device, hermitian, function, context, &
                                    result) bind(C)
      import
      integer(c_int64_t), value :: rows
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      integer(c_int32_t), value :: hermitian
      type(c_funptr), value :: function
      type(c_ptr), value :: context
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_operator_create
    end function

    !> An operator of any shape. `adjoint`, which may be NULL, sets y = A^H x, and gets the same
    !> `context`, which is as sparsa_operator_create's. Least squares and singular values need it. A
    !> solver takes only square operators.
    function sparsa_operator_create_rectangular(rows, cols, dtype, device, function, adjoint, &
                                                context, result) bind(C)
      import
      integer(c_int64_t), value :: rows
      integer(c_int64_t), value :: cols
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      type(c_funptr), value :: function
      type(c_funptr), value :: adjoint
      type(c_ptr), value :: context
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_operator_create_rectangular
    end function

    !> Sets y = A x by A's function, after checking that x and y are as it expects them.
    function sparsa_operator_apply(a, x, y) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: y
      integer(c_int32_t) :: sparsa_operator_apply
    end function

    !> A^H, with A's `context`. If A has no adjoint, that is a SPARSA_VALUE_ERROR.
    function sparsa_operator_adjoint(a, result) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_operator_adjoint
    end function

    !> Gives what A was made with.
    function sparsa_operator_describe(a, info) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_operator_info), intent(inout), optional :: info
      integer(c_int32_t) :: sparsa_operator_describe
    end function

    !> Frees an operator. Accepts NULL.
    function sparsa_operator_free(a) bind(C)
      import
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_operator_free
    end function

    !> Fills the outcome of one of the report's `columns`.
    function sparsa_details_outcome(details, column, outcome) bind(C)
      import
      type(c_ptr), value :: details
      integer(c_int64_t), value :: column
      type(sparsa_outcome), intent(inout), optional :: outcome
      integer(c_int32_t) :: sparsa_details_outcome
    end function

    !> Fills one of the report's `attempts`, in the order that they were made.
    function sparsa_details_attempt(details, index, attempt) bind(C)
      import
      type(c_ptr), value :: details
      integer(c_int64_t), value :: index
      type(sparsa_attempt), intent(inout), optional :: attempt
      integer(c_int32_t) :: sparsa_details_attempt
    end function

    !> The method's estimates of the relative residual in the worst column, at the start and after each
    !> iteration. Sets `count` to their number and writes at most `capacity` of them to host memory;
    !> `history` may be NULL if that is 0.
    function sparsa_details_history(details, history, capacity, count) bind(C)
      import
      type(c_ptr), value :: details
      real(c_double), intent(inout), optional :: history(*)
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout), optional :: count
      integer(c_int32_t) :: sparsa_details_history
    end function

    !> The preconditioner that ran, as a line "key=value" for each call of sparsa_solver_options_set
    !> that would state it. Sets `count` to the number of characters with the final null, and writes at
    !> most `capacity`; `text` may be NULL if that is 0.
    function sparsa_details_tree(details, text, capacity, count) bind(C)
      import
      type(c_ptr), value :: details
      character(kind=c_char), intent(inout), optional :: text(*)
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout), optional :: count
      integer(c_int32_t) :: sparsa_details_tree
    end function

    !> Fills `hierarchy`.
    function sparsa_details_hierarchy(details, hierarchy) bind(C)
      import
      type(c_ptr), value :: details
      type(sparsa_hierarchy), intent(inout), optional :: hierarchy
      integer(c_int32_t) :: sparsa_details_hierarchy
    end function

    !> Fills one of the hierarchy's `levels`, from the finest.
    function sparsa_details_level(details, index, level) bind(C)
      import
      type(c_ptr), value :: details
      integer(c_int64_t), value :: index
      type(sparsa_level), intent(inout), optional :: level
      integer(c_int32_t) :: sparsa_details_level
    end function

    !> Fills one of the hierarchy's `stages`.
    function sparsa_details_stage(details, index, stage) bind(C)
      import
      type(c_ptr), value :: details
      integer(c_int64_t), value :: index
      type(sparsa_stage), intent(inout), optional :: stage
      integer(c_int32_t) :: sparsa_details_stage
    end function

    !> Frees details. Accepts NULL.
    function sparsa_details_free(details) bind(C)
      import
      type(c_ptr), value :: details
      integer(c_int32_t) :: sparsa_details_free
    end function

    !> Makes the default options.
    function sparsa_solver_options_create(result) bind(C)
      import
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_solver_options_create
    end function

    !> Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR, whose message gives the
    !> nearest right one.
    !>   method          "auto", "cg", "bicgstab", "gmres", "minres", "cocg" or "direct"; "auto" moves
    !>                   on from a choice that fails or is too slow, and a stated one is never changed
    !>   preconditioner  "auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg",
    !>                   "direct", "solver", "product", "sum" or another of the manual's types
    !>   device          a device's name; "auto" keeps a matrix that is on a GPU there, and takes a GPU
    !>                   for one on the host that is large enough to gain from it
    !>   rtol, atol      converged means |b - A x| <= max(rtol |b|, atol) and a small estimated error;
    !>                   by default atol is 0 and rtol 1e-8, or 1e-5 in single precision, and a right x
    !>                   counts even if rounding keeps its residual higher
    !>   verify          "error", or "residual" to call x converged by its residual alone
    !>   maxiter         over all attempts; by default ten times the number of rows, and at least 1000
    !>   restart         the length of a cycle of gmres: from 1 to 1000, by default at most 30
    !>   deflation       how many of its vectors are kept from the last cycle: from 0 to 8
    !>   warm_start      "auto" improves a solve's start by the last answers where that pays; or "none"
    !>   time_limit      seconds for each solve, checked between batches of iterations and attempts
    !>   nullspace       of a singular matrix: "auto", "none" or "constant"; x is orthogonal to it
    !> These concern amg:
    !>   block_size      unknowns for each node, which are numbered together; 0 detects it
    !>   coarsening      "auto", "aggregation", "unsmoothed" or "classical"
    !>   smoother        "auto", "chebyshev" or "l1_jacobi"
    !>   precision       of the cycle: "single", "double", or "auto": single until a solve stagnates
    !>   reuse           what an update does to the hierarchy: "auto", "keep", "refresh" or "rebuild"
    !> Dotted keys, such as "preconditioner.degree" or "preconditioner.parts.0.type", give the
    !> preconditioner its parameters and children. Here and in the next three functions they may come
    !> in any order, and are checked when a solver is made.
    function sparsa_solver_options_set(options, name, value) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      character(kind=c_char), intent(in), optional :: value(*)
      integer(c_int32_t) :: sparsa_solver_options_set
    end function

    !> Sets an option to a copy of an array on any device, or to its default if `array` is NULL.
    !>   nullspace       up to 16 vectors, as columns, that A annihilates
    !>   near_nullspace  for amg, up to 16 that it nearly annihilates
    !>   coordinates     in its place: a row of 2 or 3 for each node, to make the rigid-body modes;
    !>                   with a gradient, a row for each vertex
    !>   fields          an integer label for each unknown: the same for those of one physical field
    function sparsa_solver_options_set_array(options, name, array) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      type(sparsa_view), optional :: array
      integer(c_int32_t) :: sparsa_solver_options_set_array
    end function

    !> Sets an option to a sparse matrix, which may be freed at once, or unsets it if `given` is NULL.
    !> Across ranks it has this rank's rows, with columns numbered over all ranks.
    !>   gradient        for edge elements: edges by vertices, with -1 at each edge's start and 1 at its
    !>                   end; the vertices are the rows of "coordinates"
    function sparsa_solver_options_set_csr(options, name, given) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_ptr), value :: given
      integer(c_int32_t) :: sparsa_solver_options_set_csr
    end function

    !> Sets an option to an operator, which may be freed at once, or to its default if `given` is NULL.
    !>   preconditioner  stands for the inverse of A, and has A's size and type; with device "auto", a
    !>                   solver then works on its device
    function sparsa_solver_options_set_operator(options, name, given) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_ptr), value :: given
      integer(c_int32_t) :: sparsa_solver_options_set_operator
    end function

    !> Sets the callback, or removes it if `callback` is NULL. `context`, which may be NULL, is
    !> passed to it and must last as long as solvers made with these options solve.
    function sparsa_solver_options_set_callback(options, callback, context) bind(C)
      import
      type(c_ptr), value :: options
      type(c_funptr), value :: callback
      type(c_ptr), value :: context
      integer(c_int32_t) :: sparsa_solver_options_set_callback
    end function

    !> Frees options. Accepts NULL.
    function sparsa_solver_options_free(options) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int32_t) :: sparsa_solver_options_free
    end function

    !> Sets up a solver. `options` may be NULL for the defaults. They and A may be freed at once. A
    !> matrix that the options do not suit is a SPARSA_VALUE_ERROR whose message says why.
    function sparsa_solver_create(a, options, result) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: options
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_solver_create
    end function

    !> As sparsa_solver_create, for an operator. The solver works on its device, by a Krylov method, and
    !> takes a stated method on trust. The preconditioner must not need entries. It has no update and
    !> no nullspace.
    function sparsa_solver_from_operator(a, options, result) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: options
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_solver_from_operator
    end function

    !> Solves one system for each column of b, starting from x0, or from zero if that is NULL. b and x0
    !> may be on any device and of any type that converts to the matrix's. x has the matrix's type and
    !> b's shape, may be on any device, and may be the same memory as b or x0. `report` may be NULL.
    !> After SPARSA_CONVERGENCE_ERROR, x holds the best iterate and `report` is filled too.
    function sparsa_solver_solve(solver, b, x, x0, report) bind(C)
      import
      type(c_ptr), value :: solver
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: x0
      type(sparsa_report), intent(inout), optional :: report
      integer(c_int32_t) :: sparsa_solver_solve
    end function

    !> As sparsa_solver_solve, for op(A) x = b with the same set-up. Unless the matrix is Hermitian, the
    !> caller's operators need their adjoints.
    function sparsa_solver_solve_op(solver, op, b, x, x0, report) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), value :: op
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: x0
      type(sparsa_report), intent(inout), optional :: report
      integer(c_int32_t) :: sparsa_solver_solve_op
    end function

    !> New values for the same pattern, in the order that sparsa_csr_with_values takes. The matrix that
    !> the solver was made from is not changed. If they are refused, the solver keeps the old ones.
    function sparsa_solver_update(solver, values) bind(C)
      import
      type(c_ptr), value :: solver
      type(sparsa_view), optional :: values
      integer(c_int32_t) :: sparsa_solver_update
    end function

    !> As sparsa_solver_update, with the values of a matrix that has the same pattern.
    function sparsa_solver_update_csr(solver, a) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_solver_update_csr
    end function

    !> Later solves call `observer`, unless it is NULL, after every iteration, and so wait for the
    !> device each time. `context`, which may be NULL, is passed to it. The iterate of gmres moves only
    !> when a cycle ends, and more than 32 columns are solved and shown 32 at a time.
    function sparsa_solver_observe(solver, observer, context) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_funptr), value :: observer
      type(c_ptr), value :: context
      integer(c_int32_t) :: sparsa_solver_observe
    end function

    !> The matrix with its latest values, on the device of the work. Later updates do not change it. A
    !> solver of an operator has none, which is a SPARSA_VALUE_ERROR.
    function sparsa_solver_matrix(solver, result) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_solver_matrix
    end function

    !> Gives the size, the type, and the device that the option came to.
    function sparsa_solver_describe(solver, info) bind(C)
      import
      type(c_ptr), value :: solver
      type(sparsa_solver_info), intent(inout), optional :: info
      integer(c_int32_t) :: sparsa_solver_describe
    end function

    !> Fills the report of the latest solve. Before the first, only the set-up's fields are set.
    function sparsa_solver_report(solver, report) bind(C)
      import
      type(c_ptr), value :: solver
      type(sparsa_report), intent(inout), optional :: report
      integer(c_int32_t) :: sparsa_solver_report
    end function

    !> The details of the latest solve, and the hierarchy as it now is.
    function sparsa_solver_details(solver, result) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_solver_details
    end function

    !> The solver as an operator, for sparsa_solver_options_set_operator. With a stated method and
    !> maxiter, and no time limit or callback, it takes up to so many steps, unchecked; otherwise it
    !> solves. It sees the solver's updates, and the solver may be freed at once.
    function sparsa_operator_from_solver(solver, result) bind(C)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_operator_from_solver
    end function

    !> Frees a solver. Accepts NULL.
    function sparsa_solver_free(solver) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t) :: sparsa_solver_free
    end function

    !> The values and the type of `pattern` are ignored. Of `options`, which may be NULL, it reads
    !> method ("auto", "cg", "bicgstab" or "direct"), device, rtol, atol and maxiter; a stated
    !> preconditioner, nullspace, time_limit or callback is a SPARSA_VALUE_ERROR.
    function sparsa_batch_solver_create(pattern, options, result) bind(C)
      import
      type(c_ptr), value :: pattern
      type(c_ptr), value :: options
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_batch_solver_create
    end function

    !> `values`, b, x and x0 have a row for each member, and may be on any device. A row of `values` is
    !> in the order that sparsa_csr_with_values takes. x has a type that holds both `values` and b, and
    !> may overlap any input. x0 may be NULL. `outcomes` is NULL or has room on the host for every
    !> member, with the struct_size of the first set. `report`, which may be NULL, gets the outcome and
    !> method of the worst member, `columns`, `message`, `device` and `solve_seconds`. If any member
    !> fails the status is SPARSA_CONVERGENCE_ERROR, and every output is filled all the same.
    function sparsa_batch_solver_solve(solver, values, b, x, x0, outcomes, report) bind(C)
      import
      type(c_ptr), value :: solver
      type(sparsa_view), optional :: values
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: x0
      type(sparsa_batch_outcome), intent(inout), optional :: outcomes(*)
      type(sparsa_report), intent(inout), optional :: report
      integer(c_int32_t) :: sparsa_batch_solver_solve
    end function

    !> Gives the sizes of a member, and the device that the option came to.
    function sparsa_batch_solver_describe(solver, info) bind(C)
      import
      type(c_ptr), value :: solver
      type(sparsa_batch_solver_info), intent(inout), optional :: info
      integer(c_int32_t) :: sparsa_batch_solver_describe
    end function

    !> Frees a solver. Accepts NULL.
    function sparsa_batch_solver_free(solver) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t) :: sparsa_batch_solver_free
    end function

    !> `kind` is "amg", "jacobi", "block_jacobi", "chebyshev", "ilu" or "ic". Of `options`, which may be
    !> NULL, it reads device, nullspace and those of amg. They and A may be freed at once.
    function sparsa_preconditioner_create(a, kind, options, result) bind(C)
      import
      type(c_ptr), value :: a
      character(kind=c_char), intent(in), optional :: kind(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_preconditioner_create
    end function

    !> z = M r, for each column of r, which may be of any type that converts to the matrix's. z has the
    !> matrix's type and r's shape. Both may be on any device, and they may be the same memory.
    function sparsa_preconditioner_apply(m, r, z) bind(C)
      import
      type(c_ptr), value :: m
      type(sparsa_view), optional :: r
      type(sparsa_view), optional :: z
      integer(c_int32_t) :: sparsa_preconditioner_apply
    end function

    !> As sparsa_solver_update, except that reuse "auto" never keeps the hierarchy.
    function sparsa_preconditioner_update(m, values) bind(C)
      import
      type(c_ptr), value :: m
      type(sparsa_view), optional :: values
      integer(c_int32_t) :: sparsa_preconditioner_update
    end function

    !> As sparsa_preconditioner_update, with the values of a matrix that has the same pattern.
    function sparsa_preconditioner_update_csr(m, a) bind(C)
      import
      type(c_ptr), value :: m
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_preconditioner_update_csr
    end function

    !> As sparsa_solver_matrix. It also gives the size, the type and the device.
    function sparsa_preconditioner_matrix(m, result) bind(C)
      import
      type(c_ptr), value :: m
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_preconditioner_matrix
    end function

    !> Details that hold only the hierarchy, as it now is.
    function sparsa_preconditioner_details(m, result) bind(C)
      import
      type(c_ptr), value :: m
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_preconditioner_details
    end function

    !> M as an operator, for sparsa_solver_options_set_operator. It sees m's updates, and m may be
    !> freed at once.
    function sparsa_operator_from_preconditioner(m, result) bind(C)
      import
      type(c_ptr), value :: m
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_operator_from_preconditioner
    end function

    !> The same for the inverse that a factorisation applies.
    function sparsa_operator_from_factorization(factors, result) bind(C)
      import
      type(c_ptr), value :: factors
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_operator_from_factorization
    end function

    !> Frees a preconditioner. Accepts NULL.
    function sparsa_preconditioner_free(m) bind(C)
      import
      type(c_ptr), value :: m
      integer(c_int32_t) :: sparsa_preconditioner_free
    end function

    !> Makes the default options.
    function sparsa_lstsq_options_create(result) bind(C)
      import
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_lstsq_options_create
    end function

    !> Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR.
    !>   method   "lsmr", the default, or "lsqr"
    !>   damp     by default 0
    !>   scaling  "columns" iterates on columns of unit norm, and so of many x finds the least in a
    !>            weighted norm; "auto" does that only where it pays and x is unique; "none" never
    !>   device   as a solver's
    !>   rtol     converged means |r| <= rtol |b|, or a normal residual of at most rtol |r|, and a small
    !>            estimated error; by default 1e-8, or 1e-5 in single precision
    !>   maxiter  by default ten times the lesser dimension, and at least 100000
    function sparsa_lstsq_options_set(options, name, value) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      character(kind=c_char), intent(in), optional :: value(*)
      integer(c_int32_t) :: sparsa_lstsq_options_set
    end function

    !> Frees options. Accepts NULL.
    function sparsa_lstsq_options_free(options) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int32_t) :: sparsa_lstsq_options_free
    end function

    !> For each column of b, sets that of x to what minimises |r|, and of many such to the least. A has
    !> any shape and rank. The work is in x's type, to which A, b and x0 must convert; the arrays may be
    !> on any device. x0, a starting guess, `options` and `report` may be NULL. Unless `details` is NULL
    !> it receives a new object, which the caller frees. After SPARSA_CONVERGENCE_ERROR, x holds the
    !> best iterate, and those two are given too.
    function sparsa_csr_lstsq(a, b, x, x0, options, report, details) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: x0
      type(c_ptr), value :: options
      type(sparsa_report), intent(inout), optional :: report
      type(c_ptr), intent(inout), optional :: details
      integer(c_int32_t) :: sparsa_csr_lstsq
    end function

    !> As sparsa_csr_lstsq, for an operator that has an adjoint, on its device. x has its precision.
    function sparsa_operator_lstsq(a, b, x, x0, options, report, details) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: x
      type(sparsa_view), optional :: x0
      type(c_ptr), value :: options
      type(sparsa_report), intent(inout), optional :: report
      type(c_ptr), intent(inout), optional :: details
      integer(c_int32_t) :: sparsa_operator_lstsq
    end function

    !> For each element t of `times`, real or complex and in any order, computes exp(t A) b. x gets the
    !> results one under another, so it has b's columns, and b's rows once for each time. The work is on
    !> A's device and in x's type, to which A, b and the times must convert; the arrays may be on any
    !> device. Overflow is a SPARSA_VALUE_ERROR. So is a time that would take more than `max_products`
    !> products with A to reach; 0 stands for a million.
    function sparsa_csr_expm_multiply(a, b, times, x, max_products) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: times
      type(sparsa_view), optional :: x
      integer(c_int64_t), value :: max_products
      integer(c_int32_t) :: sparsa_csr_expm_multiply
    end function

    !> As sparsa_csr_expm_multiply, for an operator. x has its precision. One that is Hermitian takes
    !> far fewer products.
    function sparsa_operator_expm_multiply(a, b, times, x, max_products) bind(C)
      import
      type(c_ptr), value :: a
      type(sparsa_view), optional :: b
      type(sparsa_view), optional :: times
      type(sparsa_view), optional :: x
      integer(c_int64_t), value :: max_products
      integer(c_int32_t) :: sparsa_operator_expm_multiply
    end function

    !> Makes the default options.
    function sparsa_eigen_options_create(result) bind(C)
      import
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_eigen_options_create
    end function

    !> Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR.
    !>   which    "smallest" or "largest", by real part, or "magnitude"; for eigs also
    !>            "smallest_imaginary" and "largest_imaginary". By default "smallest" for eigsh,
    !>            "magnitude" for eigs and "largest" for svds.
    !>   sigma    "1.5" or "1.5+2j": asks for the nearest to this instead; with which "above" or
    !>            "below", for the nearest on that side, which may be fewer than k
    !>   method   "auto", "dense", "krylov", "shift_invert" or "lobpcg"
    !>   rtol     a pair has converged if |A x - lambda M x| <= rtol |lambda| |M x|, or if that is only
    !>            rounding; by default 1e-8, or 1e-5 in single precision
    !>   maxiter  steps of a Krylov method, each with one product or solve, or of lobpcg
    !>   basis    the most vectors in a Krylov basis
    !>   device, time_limit, and for lobpcg preconditioner: as a solver's
    function sparsa_eigen_options_set(options, name, value) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      character(kind=c_char), intent(in), optional :: value(*)
      integer(c_int32_t) :: sparsa_eigen_options_set
    end function

    !> Sets "M", which makes the problem A x = lambda M x; NULL undoes that. The options share the
    !> matrix.
    function sparsa_eigen_options_set_csr(options, name, given) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_ptr), value :: given
      integer(c_int32_t) :: sparsa_eigen_options_set_csr
    end function

    !> Sets "M"; "inverse", which applies that of A - sigma M, or without sigma that of M, in place of
    !> our solvers; or lobpcg's "preconditioner". NULL restores the default.
    function sparsa_eigen_options_set_operator(options, name, given) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_ptr), value :: given
      integer(c_int32_t) :: sparsa_eigen_options_set_operator
    end function

    !> Copies "x0", guesses at the vectors as columns; or for lobpcg "near_nullspace" or "coordinates",
    !> which are as a solver's. NULL restores the default.
    function sparsa_eigen_options_set_array(options, name, array) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in), optional :: name(*)
      type(sparsa_view), optional :: array
      integer(c_int32_t) :: sparsa_eigen_options_set_array
    end function

    !> As sparsa_solver_options_set_callback.
    function sparsa_eigen_options_set_callback(options, callback, context) bind(C)
      import
      type(c_ptr), value :: options
      type(c_funptr), value :: callback
      type(c_ptr), value :: context
      integer(c_int32_t) :: sparsa_eigen_options_set_callback
    end function

    !> Frees options. Accepts NULL.
    function sparsa_eigen_options_free(options) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int32_t) :: sparsa_eigen_options_free
    end function

    !> Finds k eigenvalues of a real symmetric or complex Hermitian A, each as often as it occurs. They
    !> rise, and their vectors are orthonormal, under M if there is one. `options` may be NULL. A k out
    !> of range, an A or M that is not Hermitian and an M with a negative eigenvalue are each a
    !> SPARSA_VALUE_ERROR.
    function sparsa_csr_eigsh(a, options, spectrum) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: options
      type(sparsa_spectrum), intent(inout), optional :: spectrum
      integer(c_int32_t) :: sparsa_csr_eigsh
    end function

    !> As sparsa_csr_eigsh, for an operator, on its device.
    function sparsa_operator_eigsh(a, options, spectrum) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: options
      type(sparsa_spectrum), intent(inout), optional :: spectrum
      integer(c_int32_t) :: sparsa_operator_eigsh
    end function

    !> As sparsa_csr_eigsh, for any square A. Values and vectors are complex, the best first, and each
    !> vector has unit norm.
    function sparsa_csr_eigs(a, options, spectrum) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: options
      type(sparsa_spectrum), intent(inout), optional :: spectrum
      integer(c_int32_t) :: sparsa_csr_eigs
    end function

    !> As sparsa_csr_eigs, for an operator, on its device.
    function sparsa_operator_eigs(a, options, spectrum) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: options
      type(sparsa_spectrum), intent(inout), optional :: spectrum
      integer(c_int32_t) :: sparsa_operator_eigs
    end function

    !> Finds the k largest or smallest singular values of an A of any shape, falling, and orthonormal
    !> vectors with A v = s u. `options` may be NULL, and have no M, sigma or inverse.
    function sparsa_csr_svds(a, options, spectrum) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: options
      type(sparsa_spectrum), intent(inout), optional :: spectrum
      integer(c_int32_t) :: sparsa_csr_svds
    end function

    !> As sparsa_csr_svds, for an operator that has an adjoint, on its device.
    function sparsa_operator_svds(a, options, spectrum) bind(C)
      import
      type(c_ptr), value :: a
      type(c_ptr), value :: options
      type(sparsa_spectrum), intent(inout), optional :: spectrum
      integer(c_int32_t) :: sparsa_operator_svds
    end function

    !> Makes `size` zeros.
    function sparsa_buffer_create(size, dtype, device, result) bind(C)
      import
      integer(c_int64_t), value :: size
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_buffer_create
    end function

    !> Makes zeros on the host, pinned so that a stream of `device` copies them while the host goes on.
    !> Freeing them waits for the GPU. If `device` is the CPU they are ordinary memory.
    function sparsa_buffer_pinned(size, dtype, device, result) bind(C)
      import
      integer(c_int64_t), value :: size
      integer(c_int32_t), value :: dtype
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_buffer_pinned
    end function

    !> Fills `view`, through which the buffer may be read and written until it is freed.
    function sparsa_buffer_view(buffer, view) bind(C)
      import
      type(c_ptr), value :: buffer
      type(sparsa_view), intent(inout), optional :: view
      integer(c_int32_t) :: sparsa_buffer_view
    end function

    !> Frees a buffer. Accepts NULL.
    function sparsa_buffer_free(buffer) bind(C)
      import
      type(c_ptr), value :: buffer
      integer(c_int32_t) :: sparsa_buffer_free
    end function

    !> Makes a stream. Threads may share it.
    function sparsa_stream_create(device, result) bind(C)
      import
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_stream_create
    end function

    !> Sets `handle` to the stream's cudaStream_t, which lasts until it is freed; NULL on the CPU.
    function sparsa_stream_handle(stream, handle) bind(C)
      import
      type(c_ptr), value :: stream
      type(c_ptr), intent(inout), optional :: handle
      integer(c_int32_t) :: sparsa_stream_handle
    end function

    !> Queues a sparsa_copy between views that are on the host or on the stream's device. Pinned memory
    !> belongs to the copy until the stream has passed it; other host memory is free on return. Only
    !> views of one type and without gaps are copied beside other streams.
    function sparsa_stream_copy(stream, from, to) bind(C)
      import
      type(c_ptr), value :: stream
      type(sparsa_view), optional :: from
      type(sparsa_view), optional :: to
      integer(c_int32_t) :: sparsa_stream_copy
    end function

    !> Makes the stream's later work wait for `event`, which may be of another device.
    function sparsa_stream_wait(stream, event) bind(C)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: event
      integer(c_int32_t) :: sparsa_stream_wait
    end function

    !> Sets `done` to 1 if all that was queued has ended, else to 0.
    function sparsa_stream_done(stream, done) bind(C)
      import
      type(c_ptr), value :: stream
      integer(c_int32_t), intent(inout), optional :: done
      integer(c_int32_t) :: sparsa_stream_done
    end function

    !> Waits until all that was queued has ended.
    function sparsa_stream_synchronize(stream) bind(C)
      import
      type(c_ptr), value :: stream
      integer(c_int32_t) :: sparsa_stream_synchronize
    end function

    !> Frees a stream. Its work goes on. Accepts NULL.
    function sparsa_stream_free(stream) bind(C)
      import
      type(c_ptr), value :: stream
      integer(c_int32_t) :: sparsa_stream_free
    end function

    !> Makes a mark behind a stream's work.
    function sparsa_event_on_stream(stream, result) bind(C)
      import
      type(c_ptr), value :: stream
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_event_on_stream
    end function

    !> Makes a mark behind the library's work on a device, and so behind that of every stream.
    function sparsa_event_on_device(device, result) bind(C)
      import
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_event_on_device
    end function

    !> Sets `handle` to the event's cudaEvent_t, which lasts until it is freed; NULL on the CPU.
    function sparsa_event_handle(event, handle) bind(C)
      import
      type(c_ptr), value :: event
      type(c_ptr), intent(inout), optional :: handle
      integer(c_int32_t) :: sparsa_event_handle
    end function

    !> Sets `done` to 1 if the work before the event has ended, else to 0.
    function sparsa_event_done(event, done) bind(C)
      import
      type(c_ptr), value :: event
      integer(c_int32_t), intent(inout), optional :: done
      integer(c_int32_t) :: sparsa_event_done
    end function

    !> Waits until the work before the event has ended.
    function sparsa_event_synchronize(event) bind(C)
      import
      type(c_ptr), value :: event
      integer(c_int32_t) :: sparsa_event_synchronize
    end function

    !> Waits for both events, which are of one device, and gives the time from `start` to `event`.
    function sparsa_event_seconds_since(event, start, seconds) bind(C)
      import
      type(c_ptr), value :: event
      type(c_ptr), value :: start
      real(c_double), intent(inout), optional :: seconds
      integer(c_int32_t) :: sparsa_event_seconds_since
    end function

    !> Frees an event. Accepts NULL.
    function sparsa_event_free(event) bind(C)
      import
      type(c_ptr), value :: event
      integer(c_int32_t) :: sparsa_event_free
    end function

    !> Makes a context on `stream`, a cudaStream_t that outlives it, or on a new one if that is NULL.
    function sparsa_context_create(device, stream, result) bind(C)
      import
      integer(c_int32_t), value :: device
      type(c_ptr), value :: stream
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_context_create
    end function

    !> Until it leaves, the calling thread's work on the device is queued on the context's stream,
    !> beside that of other threads' contexts. It starts after what the library had queued before. While
    !> the caller captures that stream as a CUDA graph, products, preconditioners and solves that have
    !> run once before are captured. A context is open in one thread at a time.
    function sparsa_context_enter(context) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int32_t) :: sparsa_context_enter
    end function

    !> Leaves the context that this thread entered last. The library's later work waits for its work.
    function sparsa_context_leave(context) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int32_t) :: sparsa_context_leave
    end function

    !> Sets `stream` to its cudaStream_t, which is NULL on the CPU, and `capturing` to whether that is
    !> being captured.
    function sparsa_context_stream(context, stream, capturing) bind(C)
      import
      type(c_ptr), value :: context
      type(c_ptr), intent(inout), optional :: stream
      integer(c_int32_t), intent(inout), optional :: capturing
      integer(c_int32_t) :: sparsa_context_stream
    end function

    !> Frees a context. Accepts NULL.
    function sparsa_context_free(context) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int32_t) :: sparsa_context_free
    end function

    !> Loads the `bytes` bytes at `image`, which are not kept. A faulty image is a SPARSA_VALUE_ERROR
    !> with the driver's log. The CPU, or a GPU that it has no code for, is a SPARSA_DEVICE_ERROR.
    function sparsa_module_create(image, bytes, device, result) bind(C)
      import
      type(c_ptr), value :: image
      integer(c_int64_t), value :: bytes
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_module_create
    end function

    !> As sparsa_module_create, for the content of a file.
    function sparsa_module_from_file(path, device, result) bind(C)
      import
      character(kind=c_char), intent(in), optional :: path(*)
      integer(c_int32_t), value :: device
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_module_from_file
    end function

    !> Finds a kernel by its symbol, which is the plain name of an extern "C" kernel. If there is none
    !> such, the message lists the kernels.
    function sparsa_module_kernel(module, name, result) bind(C)
      import
      type(c_ptr), value :: module
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_ptr), intent(inout), optional :: result
      integer(c_int32_t) :: sparsa_module_kernel
    end function

    !> Frees a module. Once its kernels are freed too it is unloaded, which waits for the GPU. Accepts
    !> NULL.
    function sparsa_module_free(module) bind(C)
      import
      type(c_ptr), value :: module
      integer(c_int32_t) :: sparsa_module_free
    end function

    !> Fills `config` with the fewest blocks that have a thread for each item of `size`, and no shared
    !> memory. The kernel must skip the other threads. With `block` NULL, blocks have at most 256
    !> threads, shaped to suit `size`. In both, a y or z that is left as 0 counts as 1.
    function sparsa_launch_config_covering(size, block, config) bind(C)
      import
      type(sparsa_dim3), optional :: size
      type(sparsa_dim3), optional :: block
      type(sparsa_launch_config), intent(inout), optional :: config
      integer(c_int32_t) :: sparsa_launch_config_covering
    end function

    !> Lists the bytes of each parameter. Sets `count` to their number and writes at most `capacity` of
    !> them; `sizes` may be NULL if that is 0.
    function sparsa_kernel_parameter_sizes(kernel, sizes, capacity, count) bind(C)
      import
      type(c_ptr), value :: kernel
      integer(c_int64_t), intent(inout), optional :: sizes(*)
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout), optional :: count
      integer(c_int32_t) :: sparsa_kernel_parameter_sizes
    end function

    !> Queues the kernel on a stream of its device, or behind the library's work if `stream` is NULL.
    !> The `count` arguments are copied; `arguments` may be NULL if there are none. An impossible
    !> `config`, or arguments of the wrong number or size, are a SPARSA_VALUE_ERROR.
    function sparsa_kernel_launch(kernel, stream, config, arguments, count) bind(C)
      import
      type(c_ptr), value :: kernel
      type(c_ptr), value :: stream
      type(sparsa_launch_config), optional :: config
      type(sparsa_kernel_argument), optional :: arguments(*)
      integer(c_int64_t), value :: count
      integer(c_int32_t) :: sparsa_kernel_launch
    end function

    !> Frees a kernel. Accepts NULL.
    function sparsa_kernel_free(kernel) bind(C)
      import
      type(c_ptr), value :: kernel
      integer(c_int32_t) :: sparsa_kernel_free
    end function

    !> Sorts a vector of uint32, int32 or float32 in place, with the same result on every device. Equal
    !> keys keep their order and their bits; -0 equals +0, and NaNs equal one another and exceed every
    !> number. Unless `values` is NULL each value moves with its key: it is a vector of any type on the
    !> keys' device, and lies apart from them.
    function sparsa_sort(keys, values, order) bind(C)
      import
      type(sparsa_view), optional :: keys
      type(sparsa_view), optional :: values
      integer(c_int32_t), value :: order
      integer(c_int32_t) :: sparsa_sort
    end function

    !> Reads a Matrix Market, Rutherford-Boeing or Harwell-Boeing file, plain or gzipped, as float64 or
    !> complex128 on the host. With one of `sparse` and `dense` NULL, the other receives the matrix,
    !> whatever the file stores. With both, the one that suits the file receives it and the other is set
    !> to NULL. The caller frees it. Bad content is a SPARSA_VALUE_ERROR that gives the line.
    function sparsa_read(path, sparse, dense) bind(C)
      import
      character(kind=c_char), intent(in), optional :: path(*)
      type(c_ptr), intent(inout), optional :: sparse
      type(c_ptr), intent(inout), optional :: dense
      integer(c_int32_t) :: sparsa_read
    end function

    !> Writes Matrix Market from any device, gzipped if the name ends in ".gz". Values read back to the
    !> same bits. An existing file is replaced only once the new one is whole.
    function sparsa_write_csr(path, a) bind(C)
      import
      character(kind=c_char), intent(in), optional :: path(*)
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_write_csr
    end function

    !> As sparsa_write_csr, for triplets.
    function sparsa_write_coo(path, a) bind(C)
      import
      character(kind=c_char), intent(in), optional :: path(*)
      type(c_ptr), value :: a
      integer(c_int32_t) :: sparsa_write_coo
    end function

    !> As sparsa_write_csr, for a dense vector or matrix.
    function sparsa_write_dense(path, dense) bind(C)
      import
      character(kind=c_char), intent(in), optional :: path(*)
      type(sparsa_view), optional :: dense
      integer(c_int32_t) :: sparsa_write_dense
    end function

  end interface

contains

  function sparsa_text_in(field) result(text)
    character(kind=c_char), intent(in) :: field(*)
    character(:), allocatable :: text
    integer :: length
    length = 0
    do while (field(length + 1) /= c_null_char)
      length = length + 1
    end do
    allocate (character(length) :: text)
    if (length > 0) text = transfer(field(:length), text)
  end function

  function sparsa_text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer, contiguous :: field(:)
    text = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, field, [huge(0)])
    text = sparsa_text_in(field)
  end function

end module
