---@meta _
-- Made from sparsa.h by scripts/bindings. Do not edit.
-- This file is for editors, and is never run. Add its folder to `workspace.library`, and write
--     local lib = ffi.load("sparsa") --[[@as sparsa]]

--- ```text
--- The C99 interface of sparsa. These rules hold for every function.
---
--- Errors    A call returns a status. After a failure sparsa_error_message() names the cause, and
---           no output has changed, except where a function tells of SPARSA_CONVERGENCE_ERROR. A
---           pointer may be NULL only where its function says so. No call throws or aborts.
--- Handles   A function whose last parameter is `result` makes a new object, which the caller frees.
---           It does not need the objects that it was made from, so all may be freed in any order.
---           Nothing needs to be initialised or finalised.
--- Arrays    Arrays are passed as views. No function keeps a view or changes an input array.
--- Structs   Clear a struct and set `struct_size` to its sizeof before a call reads or fills it.
---           Later releases may add fields at the end, where zero means what their absence did.
---           Text in a struct ends with a NUL.
--- Threads   Any thread may call any function. Threads may share any object, and at a solver they
---           take turns. Do not free or change an object while another thread uses it.
--- GPUs      Work is queued on the legacy default stream, and a call returns before that work ends
---           unless it hands a result to the host.
--- ```
---@class sparsa
local sparsa = {}

---@alias sparsa_status integer

sparsa.SPARSA_OK = 0
--- A wrong pointer, struct size, shape, index, value, option or device, or a malformed file.
sparsa.SPARSA_VALUE_ERROR = 1
--- A wrong element type.
sparsa.SPARSA_TYPE_ERROR = 2
--- The system refused to open, read or write a file; errno says why.
sparsa.SPARSA_FILE_ERROR = 3
--- Host or device memory ran out.
sparsa.SPARSA_MEMORY_ERROR = 4
--- A GPU that was asked for is not there, or a call to it failed.
sparsa.SPARSA_DEVICE_ERROR = 5
--- A solve did not meet its tolerance.
sparsa.SPARSA_CONVERGENCE_ERROR = 6
--- Anything else, such as an exception from a callback written in C++.
sparsa.SPARSA_OTHER_ERROR = 7
--- An operator's function or an observer failed. The message gives the status that it returned.
sparsa.SPARSA_CALLBACK_ERROR = 8

--- The CPU, or a GPU as sparsa_device_find or sparsa_devices gives it.
---@alias sparsa_device integer

sparsa.SPARSA_CPU = 0

--- Four scalar types, two types for indices, and one for keys. A complex element is its real part,
--- then its imaginary part.
---@alias sparsa_dtype integer

sparsa.SPARSA_FLOAT32 = 1
sparsa.SPARSA_FLOAT64 = 2
sparsa.SPARSA_COMPLEX64 = 3
sparsa.SPARSA_COMPLEX128 = 4
sparsa.SPARSA_INT32 = 5
sparsa.SPARSA_INT64 = 6
sparsa.SPARSA_UINT32 = 7

---@alias sparsa_layout integer

sparsa.SPARSA_ROW_MAJOR = 0
sparsa.SPARSA_COLUMN_MAJOR = 1

--- What a product does to its matrix first.
---@alias sparsa_op integer

sparsa.SPARSA_OP_NONE = 0
sparsa.SPARSA_OP_TRANSPOSE = 1
sparsa.SPARSA_OP_ADJOINT = 2

---@alias sparsa_algorithm integer

--- The fastest route that repeats bit for bit.
sparsa.SPARSA_ALGORITHM_AUTO = 0
--- cuSPARSE with CUDA, which need not repeat, and the plain CSR loop on the CPU.
sparsa.SPARSA_ALGORITHM_VENDOR = 1

---@alias sparsa_norm integer

sparsa.SPARSA_NORM_FROBENIUS = 0
--- the largest sum of magnitudes in a column
sparsa.SPARSA_NORM_ONE = 1
--- the largest in a row
sparsa.SPARSA_NORM_INFINITY = 2
--- the largest magnitude of an entry
sparsa.SPARSA_NORM_MAX = 3

---@alias sparsa_sort_order integer

sparsa.SPARSA_ASCENDING = 0
sparsa.SPARSA_DESCENDING = 1

--- A vector or matrix of scalars that owns its memory.
---@class sparsa_dense: ffi.cdata*

--- Compressed sparse rows, stored with sorted columns and no duplicates.
---@class sparsa_csr: ffi.cdata*

--- Triplets, kept in the order given. Duplicates stand for their sum.
---@class sparsa_coo: ffi.cdata*

---@class sparsa_product_plan: ffi.cdata*

---@class sparsa_sum_plan: ffi.cdata*

--- Analyses a triangle T once, then solves op(T) x = b on the matrix's device. Threads may share
--- one; they take turns.
---@class sparsa_triangular_solver: ffi.cdata*

--- A square matrix, ordered and factored once in double precision, for any number of solves. Threads
--- may share one; they take turns.
---@class sparsa_factorization: ffi.cdata*

--- A linear map that the caller computes, in place of a matrix or a preconditioner.
---@class sparsa_operator: ffi.cdata*

--- A copy of the lists that go with a report. It never changes. Positions count from 0.
---@class sparsa_details: ffi.cdata*

---@class sparsa_solver_options: ffi.cdata*

--- Set up once for a matrix, then used for any number of solves.
---@class sparsa_solver: ffi.cdata*

--- Set up once for a pattern. It never changes, so threads may use one at the same time.
---@class sparsa_batch_solver: ffi.cdata*

--- A linear operator M that stands for the inverse of A, and, "ilu" apart, is Hermitian if A is.
--- Threads may share one; they take turns.
---@class sparsa_preconditioner: ffi.cdata*

---@class sparsa_lstsq_options: ffi.cdata*

---@class sparsa_eigen_options: ffi.cdata*

--- Elements of any type, integers included, without gaps.
---@class sparsa_buffer: ffi.cdata*

--- Work that runs in order on one device.
---@class sparsa_stream: ffi.cdata*

--- A mark behind the work that had been queued when it was made. On the CPU it reads a clock.
---@class sparsa_event: ffi.cdata*

--- A stream, with scratch and library handles of its own. On the CPU it changes nothing.
---@class sparsa_context: ffi.cdata*

--- PTX, a cubin or a fatbin, loaded on one GPU.
---@class sparsa_module: ffi.cdata*

--- A function of a module, which it keeps loaded.
---@class sparsa_kernel: ffi.cdata*

---@class sparsa_device_info: ffi.cdata*
---@field struct_size integer
--- bytes that the library's live objects hold there
---@field memory_in_use integer
--- "cpu", "cuda:N" or "vulkan:N"
---@field name ffi.cdata*
--- for people: the model and its memory, or the number of threads
---@field description ffi.cdata*

---@class sparsa_device_properties: ffi.cdata*
---@field struct_size integer
--- all its bytes
---@field memory integer
--- a GPU's multiprocessors, or the threads used on the CPU
---@field processors integer
--- 90 for 9.0; 0 without CUDA
---@field compute_capability integer
--- such as "NVIDIA H100 80GB HBM3"
---@field model ffi.cdata*

--- Memory that someone else owns. Element (i, j) is `i * row_stride + j * col_stride` elements past
--- `data`; strides may be negative. A vector has one column, so n doubles on the host are
---
--- ```text
---     sparsa_view v = {sizeof v, data, SPARSA_FLOAT64, SPARSA_CPU, n, 1, 1, 1};
--- ```
---
--- `data` may be NULL if there are no elements. It will never grow, so a callback may copy one.
---@class sparsa_view: ffi.cdata*
---@field struct_size integer
---@field data ffi.cdata*
---@field dtype sparsa_dtype
---@field device sparsa_device
---@field rows integer
---@field cols integer
---@field row_stride integer
---@field col_stride integer

--- A coefficient for any scalar type. With real data its imaginary part must be zero.
---@class sparsa_scalar: ffi.cdata*
---@field real number
---@field imag number

---@class sparsa_matrix_info: ffi.cdata*
---@field struct_size integer
---@field rows integer
---@field cols integer
--- stored entries, explicit zeros included
---@field nnz integer
---@field dtype sparsa_dtype
---@field device sparsa_device

---@class sparsa_spmv_plan_info: ffi.cdata*
---@field struct_size integer
--- memory that the plan holds beside the matrix
---@field bytes integer
--- for people: "csr", "slices" or "cusparse"; later releases may add names
---@field route ffi.cdata*

--- The texts are never freed.
---@class sparsa_factorization_info: ffi.cdata*
---@field struct_size integer
--- "cholesky", "ldlt" or "lu".
---@field kind ffi.cdata*
--- "host", "gpu", or "streamed" for a GPU whose factors are in the host's memory.
---@field engine ffi.cdata*
--- Those of L, and of U if that differs.
---@field entries integer
--- Not 0 if the matrix is singular to working precision.
---@field singular integer

---@class sparsa_operator_info: ffi.cdata*
---@field struct_size integer
---@field rows integer
---@field cols integer
---@field dtype sparsa_dtype
---@field device sparsa_device
--- 1 or 0
---@field hermitian integer
--- 1 or 0
---@field has_adjoint integer

--- How one right-hand side ended.
---@class sparsa_outcome: ffi.cdata*
---@field struct_size integer
--- 1 or 0
---@field converged integer
---@field iterations integer
--- \|b - A x| / |b|, recomputed in double precision; 0 where b is zero
---@field residual number
--- On success "tolerance" or "precision_limit". On failure "precision_limit", "maxiter",
--- "time_limit", "indefinite", "breakdown", "diverged", "stagnation", "inconsistent" or
--- "cancelled".
---@field reason ffi.cdata*
---@field error number

--- One method and preconditioner that a solve tried, from the best answer of those before it.
---@class sparsa_attempt: ffi.cdata*
---@field struct_size integer
---@field iterations integer
--- the relative residual of the best answer at its end
---@field residual number
--- with any set-up that the solve did for it
---@field seconds number
---@field method ffi.cdata*
--- also "operator", "equilibration" or "regularised"
---@field preconditioner ffi.cdata*
--- As an outcome's; or "slow" if it was left for a cheaper one, or "refused" if it could not be
--- set up.
---@field reason ffi.cdata*

--- How a solve ended. `converged`, `residual` and `reason` are the outcome of the worst column, and
--- `iterations` is the most that any took.
---@class sparsa_report: ffi.cdata*
---@field struct_size integer
---@field converged integer
---@field iterations integer
---@field residual number
---@field reason ffi.cdata*
--- right-hand sides, eigenpairs asked for, or members of a batch
---@field columns integer
--- the solver's creation or its latest update
---@field setup_seconds number
---@field solve_seconds number
--- this and the preconditioner are those of the last attempt
---@field method ffi.cdata*
---@field preconditioner ffi.cdata*
---@field device ffi.cdata*
--- the outcome as a sentence, with advice after a failure
---@field message ffi.cdata*
--- What the latest update, or a solve after it, did with the preconditioner: "keep", "refresh" or
--- "rebuild". Empty before the first update.
---@field reuse ffi.cdata*
--- none if the starting guess was good enough
---@field attempts integer
--- why the method and the preconditioner were chosen, as a sentence
---@field rationale ffi.cdata*
--- the relative residual that rtol and atol came to; 0 where b is zero
---@field tolerance number
--- of least squares; otherwise 0
---@field normal_residual number
--- the greatest of the outcomes'
---@field error number

--- What a multigrid preconditioner says of itself. Any other kind has no levels.
---@class sparsa_hierarchy: ffi.cdata*
---@field struct_size integer
---@field levels integer
--- entries of all levels over those of the first
---@field operator_complexity number
--- the same for rows
---@field grid_complexity number
--- what it holds on its device
---@field bytes integer
---@field smoother ffi.cdata*
--- of the cycle
---@field precision ffi.cdata*
--- for people: a table of the levels, and the time of each stage
---@field description ffi.cdata*
--- of the latest set-up or refresh
---@field stages integer

--- One level of a hierarchy.
---@class sparsa_level: ffi.cdata*
---@field struct_size integer
---@field rows integer
---@field nnz integer
--- unknowns for each node
---@field block_size integer
--- How the next level was made: "aggregation", "unsmoothed" or "classical". The last level has
--- "dense" if it is solved exactly, and "smoother" if it is only smoothed.
---@field method ffi.cdata*

--- One stage of a hierarchy's set-up, over all levels.
---@class sparsa_stage: ffi.cdata*
---@field struct_size integer
---@field seconds number
---@field name ffi.cdata*

--- What a solver works in.
---@class sparsa_solver_info: ffi.cdata*
---@field struct_size integer
---@field rows integer
---@field dtype sparsa_dtype
---@field device sparsa_device

---@class sparsa_batch_solver_info: ffi.cdata*
---@field struct_size integer
--- the length of a row of `values`
---@field value_count integer
--- of one member
---@field rows integer
---@field device sparsa_device

--- How one member ended. The texts are never freed. It stands in arrays, and will never grow.
---@class sparsa_batch_outcome: ffi.cdata*
---@field struct_size integer
--- 1 or 0
---@field converged integer
---@field iterations integer
--- \|b - A x| / |b|, recomputed in double precision; 0 where b is zero
---@field residual number
--- On success "tolerance" or "precision_limit". On failure "singular", "not_finite",
--- "precision_limit", "maxiter", "indefinite", "breakdown", "diverged" or "stagnation".
---@field reason ffi.cdata*
--- The last that it had: "cg", "bicgstab", "direct", "solver" or "none".
---@field method ffi.cdata*

--- Where the results go. Views may be on any device, of any type that the results convert to. All
--- but `values` may be NULL. After SPARSA_CONVERGENCE_ERROR the leading `count` places hold the
--- pairs that did converge, and the report and details are given too.
---@class sparsa_spectrum: ffi.cdata*
---@field struct_size integer
--- its length is k, the number asked for
---@field values sparsa_view
--- k columns: the eigenvectors, or the left singular vectors
---@field vectors sparsa_view
--- k columns: the right singular vectors
---@field right_vectors sparsa_view
--- k relative ones, on the host, recomputed in double precision
---@field residuals ffi.cdata*
---@field report sparsa_report
--- is set to the number that converged
---@field count integer
--- receives a new object, which the caller frees
---@field details ffi.cdata*

---@class sparsa_dim3: ffi.cdata*
---@field x integer
---@field y integer
---@field z integer

---@class sparsa_launch_config: ffi.cdata*
---@field struct_size integer
--- blocks; if x is 0, a launch does nothing; y and z are at least 1
---@field grid sparsa_dim3
--- threads in each
---@field block sparsa_dim3
--- dynamic shared memory for each, up to all that the GPU has
---@field shared_bytes integer

--- The bytes of one parameter's value. For a pointer those are the pointer's own, so a view is
---
--- ```text
---     sparsa_kernel_argument a = {&view.data, sizeof view.data};
--- ```
---@class sparsa_kernel_argument: ffi.cdata*
---@field data ffi.cdata*
---@field size integer

--- Sets y = A x, on the thread that solves. Both are row-major blocks without gaps, of one or more
--- columns, of the operator's type and on its device. They do not overlap, they are valid only
--- during the call, and x must not be changed. On a GPU it queues its work on the legacy default
--- stream, or orders its own stream against that. Any status but SPARSA_OK ends the solve with
--- SPARSA_CALLBACK_ERROR, and leaves the solver usable. It must not use that solver or longjmp.
---@alias sparsa_operator_function nil|ffi.cdata*|fun(context: ffi.cdata*, x: sparsa_view, y: sparsa_view): sparsa_status

--- Called every few iterations, on the thread that solves, with the method's running estimate of
--- the relative residual. Returning 0 cancels the solve. It must not use that solver or longjmp.
---@alias sparsa_callback nil|ffi.cdata*|fun(context: ffi.cdata*, iterations: integer, residual: number): integer

--- Sees an iterate: a row-major block on the solver's device, which is valid only during the call
--- and must not be changed. Any status but SPARSA_OK ends the solve with SPARSA_CALLBACK_ERROR.
--- Otherwise it is as sparsa_callback.
---@alias sparsa_observer nil|ffi.cdata*|fun(context: ffi.cdata*, iterations: integer, residual: number, x: sparsa_view): sparsa_status

--- The message of this thread's latest failure, or "" before the first. The library owns the text,
--- which lasts until the thread's next failure or its end.
---@return ffi.cdata*
function sparsa.sparsa_error_message() end

--- The library's version, as "major.minor.patch". The text is static.
---@return ffi.cdata*
function sparsa.sparsa_version() end

--- Finds "cpu", "cuda" (this thread's current GPU), "cuda:N", "vulkan" (the first that is usable),
--- "vulkan:N" or "auto". "auto" is what the variable SPARSA_DEVICE names, else "cuda", else "vulkan"
--- unless that is a software driver, else "cpu". An absent GPU is a SPARSA_DEVICE_ERROR whose
--- message says why.
---@param name string? # `const char*`
---@param device ffi.cdata*? # `sparsa_device*`
---@return sparsa_status
function sparsa.sparsa_device_find(name, device) end

--- Lists the CPU, then the GPUs that "auto" may choose: CUDA's, or failing those Vulkan's. Sets
--- `count` to their number and writes at most `capacity` of them; `devices` may be NULL if that is
--- 0.
---@param devices ffi.cdata*? # `sparsa_device*`
---@param capacity integer # `int64_t`
---@param count ffi.cdata*? # `int64_t*`
---@return sparsa_status
function sparsa.sparsa_devices(devices, capacity, count) end

--- Writes why sparsa_devices lists no GPU, or "" if it lists one. The text is cut to `capacity`
--- bytes with its NUL, so that must be at least 1.
---@param reason ffi.cdata*? # `char*`
---@param capacity integer # `int64_t`
---@return sparsa_status
function sparsa.sparsa_why_no_gpu(reason, capacity) end

--- Fills `info`.
---@param device sparsa_device # `sparsa_device`
---@param info sparsa_device_info? # `sparsa_device_info*`
---@return sparsa_status
function sparsa.sparsa_device_describe(device, info) end

--- Fills `properties`.
---@param device sparsa_device # `sparsa_device`
---@param properties sparsa_device_properties? # `sparsa_device_properties*`
---@return sparsa_status
function sparsa.sparsa_device_get_properties(device, properties) end

--- Waits for the work that the library has queued on the device.
---@param device sparsa_device # `sparsa_device`
---@return sparsa_status
function sparsa.sparsa_device_synchronize(device) end

--- Returns memory that the library keeps for reuse to the system.
---@param device sparsa_device # `sparsa_device`
---@return sparsa_status
function sparsa.sparsa_device_release_memory(device) end

--- Makes the library's later work wait for what is now queued on `stream`, a cudaStream_t, which may
--- be NULL. Does not block the host, and does nothing on the CPU.
---@param device sparsa_device # `sparsa_device`
---@param stream ffi.cdata*? # `void*`
---@return sparsa_status
function sparsa.sparsa_device_wait_for_stream(device, stream) end

--- Makes later work on `stream` wait for what the library has queued; otherwise as
--- sparsa_device_wait_for_stream.
---@param device sparsa_device # `sparsa_device`
---@param stream ffi.cdata*? # `void*`
---@return sparsa_status
function sparsa.sparsa_device_signal_stream(device, stream) end

--- Makes zeros, stored without gaps.
---@param rows integer # `int64_t`
---@param cols integer # `int64_t`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param layout sparsa_layout # `sparsa_layout`
---@param result ffi.cdata*? # `sparsa_dense**`
---@return sparsa_status
function sparsa.sparsa_dense_create(rows, cols, dtype, device, layout, result) end

--- Fills `view`, through which the array may be read and written until it is freed.
---@param dense sparsa_dense? # `sparsa_dense*`
---@param view sparsa_view? # `sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_dense_view(dense, view) end

--- Frees an array. Accepts NULL.
---@param dense sparsa_dense? # `sparsa_dense*`
---@return sparsa_status
function sparsa.sparsa_dense_free(dense) end

--- Copies between views of one shape, across devices, strides and types. Integers convert to
--- scalars and to int64, and reals to complex; any other change of kind is a type error.
---@param from sparsa_view? # `const sparsa_view*`
---@param to sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_copy(from, to) end

--- y += alpha x, for vectors or matrices of one shape.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param x sparsa_view? # `const sparsa_view*`
---@param y sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_axpy(alpha, x, y) end

--- x \*= alpha, for a vector or a matrix.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param x sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_scal(alpha, x) end

--- The sum of conj(x_i) y_i over vectors or matrices of one shape.
---@param x sparsa_view? # `const sparsa_view*`
---@param y sparsa_view? # `const sparsa_view*`
---@param sum sparsa_scalar? # `sparsa_scalar*`
---@return sparsa_status
function sparsa.sparsa_dot(x, y, sum) end

--- The 2-norm of a vector, or the Frobenius norm of a matrix, without overflow in its squares.
---@param x sparsa_view? # `const sparsa_view*`
---@param norm ffi.cdata*? # `double*`
---@return sparsa_status
function sparsa.sparsa_nrm2(x, norm) end

--- y = alpha op(A) x + beta y.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param a sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@param beta sparsa_scalar # `sparsa_scalar`
---@param y sparsa_view? # `const sparsa_view*`
---@param op sparsa_op # `sparsa_op`
---@return sparsa_status
function sparsa.sparsa_gemv(alpha, a, x, beta, y, op) end

--- C = alpha op_a(A) op_b(B) + beta C.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param a sparsa_view? # `const sparsa_view*`
---@param b sparsa_view? # `const sparsa_view*`
---@param beta sparsa_scalar # `sparsa_scalar`
---@param c sparsa_view? # `const sparsa_view*`
---@param op_a sparsa_op # `sparsa_op`
---@param op_b sparsa_op # `sparsa_op`
---@return sparsa_status
function sparsa.sparsa_gemm(alpha, a, b, beta, c, op_a, op_b) end

--- Validates and copies three vectors, which are on one device; the matrix is on that device.
--- Indices are int32 or int64 and count from `index_base`, 0 or 1. A row's columns may come in any
--- order, and duplicates are summed. Integer values become float64.
---@param rows integer # `int64_t`
---@param cols integer # `int64_t`
---@param values sparsa_view? # `const sparsa_view*`
---@param columns sparsa_view? # `const sparsa_view*`
---@param offsets sparsa_view? # `const sparsa_view*`
---@param index_base integer # `int32_t`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_create(rows, cols, values, columns, offsets, index_base, result) end

--- Compresses triplets. Duplicates are summed, in the order given.
---@param a sparsa_coo? # `const sparsa_coo*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_from_coo(a, result) end

--- Takes the elements that are not zero.
---@param dense sparsa_view? # `const sparsa_view*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_from_dense(dense, result) end

--- A's pattern with other values, converted to its type and device. They come in the order, and the
--- number, in which the matrix was given them, duplicates included. For a matrix that the library
--- made (read, computed, from dense) that is the order of sparsa_csr_arrays.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param values sparsa_view? # `const sparsa_view*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_with_values(a, values, result) end

--- A with the given scalar type, on the given device.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_convert(a, dtype, device, result) end

--- op(A) as a matrix of its own.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param op sparsa_op # `sparsa_op`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_transpose(a, op, result) end

--- A as a dense matrix on its device.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param layout sparsa_layout # `sparsa_layout`
---@param result ffi.cdata*? # `sparsa_dense**`
---@return sparsa_status
function sparsa.sparsa_csr_to_dense(a, layout, result) end

--- Gives A's shape, type and device.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param info sparsa_matrix_info? # `sparsa_matrix_info*`
---@return sparsa_status
function sparsa.sparsa_csr_describe(a, info) end

--- Fills views of the stored arrays, which must not be written and last until A is freed. Columns
--- are int32 and offsets int64, both from 0. Any of the three may be NULL.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param values sparsa_view? # `sparsa_view*`
---@param columns sparsa_view? # `sparsa_view*`
---@param offsets sparsa_view? # `sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_csr_arrays(a, values, columns, offsets) end

--- Frees a matrix. Accepts NULL.
---@param a sparsa_csr? # `sparsa_csr*`
---@return sparsa_status
function sparsa.sparsa_csr_free(a) end

--- Validates and copies three vectors, which are on one device; the matrix is on that device.
--- Indices are int32 or int64 and count from `index_base`, 0 or 1. Integer values become float64.
---@param rows integer # `int64_t`
---@param cols integer # `int64_t`
---@param values sparsa_view? # `const sparsa_view*`
---@param row_indices sparsa_view? # `const sparsa_view*`
---@param col_indices sparsa_view? # `const sparsa_view*`
---@param index_base integer # `int32_t`
---@param result ffi.cdata*? # `sparsa_coo**`
---@return sparsa_status
function sparsa.sparsa_coo_create(rows, cols, values, row_indices, col_indices, index_base, result) end

--- A's entries, row by row.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param result ffi.cdata*? # `sparsa_coo**`
---@return sparsa_status
function sparsa.sparsa_coo_from_csr(a, result) end

--- A with the given scalar type, on the given device.
---@param a sparsa_coo? # `const sparsa_coo*`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_coo**`
---@return sparsa_status
function sparsa.sparsa_coo_convert(a, dtype, device, result) end

--- Gives A's shape, type and device. Its `nnz` counts duplicates.
---@param a sparsa_coo? # `const sparsa_coo*`
---@param info sparsa_matrix_info? # `sparsa_matrix_info*`
---@return sparsa_status
function sparsa.sparsa_coo_describe(a, info) end

--- Fills views of the stored arrays, which must not be written and last until A is freed. Indices
--- are int32, from 0. Any of the three may be NULL.
---@param a sparsa_coo? # `const sparsa_coo*`
---@param values sparsa_view? # `sparsa_view*`
---@param row_indices sparsa_view? # `sparsa_view*`
---@param col_indices sparsa_view? # `sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_coo_arrays(a, values, row_indices, col_indices) end

--- Frees a matrix. Accepts NULL.
---@param a sparsa_coo? # `sparsa_coo*`
---@return sparsa_status
function sparsa.sparsa_coo_free(a) end

--- y = alpha op(A) x + beta y, under the rules of the dense operations. The first product with a
--- given `op` and `algorithm` builds a plan, which the matrix keeps for later ones.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param a sparsa_csr? # `const sparsa_csr*`
---@param x sparsa_view? # `const sparsa_view*`
---@param beta sparsa_scalar # `sparsa_scalar`
---@param y sparsa_view? # `const sparsa_view*`
---@param op sparsa_op # `sparsa_op`
---@param algorithm sparsa_algorithm # `sparsa_algorithm`
---@return sparsa_status
function sparsa.sparsa_csr_spmv(alpha, a, x, beta, y, op, algorithm) end

--- As sparsa_csr_spmv, for triplets.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param a sparsa_coo? # `const sparsa_coo*`
---@param x sparsa_view? # `const sparsa_view*`
---@param beta sparsa_scalar # `sparsa_scalar`
---@param y sparsa_view? # `const sparsa_view*`
---@param op sparsa_op # `sparsa_op`
---@param algorithm sparsa_algorithm # `sparsa_algorithm`
---@return sparsa_status
function sparsa.sparsa_coo_spmv(alpha, a, x, beta, y, op, algorithm) end

--- Builds the plan now, so that the first product costs no more than the rest, and fills `info`,
--- which may be NULL.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param op sparsa_op # `sparsa_op`
---@param algorithm sparsa_algorithm # `sparsa_algorithm`
---@param info sparsa_spmv_plan_info? # `sparsa_spmv_plan_info*`
---@return sparsa_status
function sparsa.sparsa_csr_prepare_spmv(a, op, algorithm, info) end

--- Y = alpha op(A) X + beta Y, for any number of columns; otherwise as sparsa_csr_spmv.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param a sparsa_csr? # `const sparsa_csr*`
---@param x sparsa_view? # `const sparsa_view*`
---@param beta sparsa_scalar # `sparsa_scalar`
---@param y sparsa_view? # `const sparsa_view*`
---@param op sparsa_op # `sparsa_op`
---@param algorithm sparsa_algorithm # `sparsa_algorithm`
---@return sparsa_status
function sparsa.sparsa_csr_spmm(alpha, a, x, beta, y, op, algorithm) end

--- alpha op_x(X) op_y(Y) + beta A, computed only where A stores an entry. The operands share one
--- scalar type and one device. Where beta is zero A's values are not read.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param x sparsa_view? # `const sparsa_view*`
---@param y sparsa_view? # `const sparsa_view*`
---@param beta sparsa_scalar # `sparsa_scalar`
---@param a sparsa_csr? # `const sparsa_csr*`
---@param op_x sparsa_op # `sparsa_op`
---@param op_y sparsa_op # `sparsa_op`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_sddmm(alpha, x, y, beta, a, op_x, op_y, result) end

--- A B. The vendor's algorithm is cuSPARSE with CUDA; on the CPU both are one.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param b sparsa_csr? # `const sparsa_csr*`
---@param algorithm sparsa_algorithm # `sparsa_algorithm`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_spgemm(a, b, algorithm, result) end

--- R A P, as R (A P).
---@param r sparsa_csr? # `const sparsa_csr*`
---@param a sparsa_csr? # `const sparsa_csr*`
---@param p sparsa_csr? # `const sparsa_csr*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_triple_product(r, a, p, result) end

--- alpha A + beta B, on the union of the patterns.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param a sparsa_csr? # `const sparsa_csr*`
---@param beta sparsa_scalar # `sparsa_scalar`
---@param b sparsa_csr? # `const sparsa_csr*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_add(alpha, a, beta, b, result) end

--- alpha A.
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param a sparsa_csr? # `const sparsa_csr*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_scale(alpha, a, result) end

--- diag(factors) A, for a vector of factors.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param factors sparsa_view? # `const sparsa_view*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_scale_rows(a, factors, result) end

--- A diag(factors), for a vector of factors.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param factors sparsa_view? # `const sparsa_view*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_scale_columns(a, factors, result) end

--- The elements (i, i + offset) as a vector, with zeros where none is stored. A diagonal that lies
--- outside the matrix is empty.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param offset integer # `int64_t`
---@param result ffi.cdata*? # `sparsa_dense**`
---@return sparsa_status
function sparsa.sparsa_csr_diagonal(a, offset, result) end

--- Computed in double precision. It is NaN if an entry is, and 0 for a matrix without entries.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param kind sparsa_norm # `sparsa_norm`
---@param norm ffi.cdata*? # `double*`
---@return sparsa_status
function sparsa.sparsa_csr_norm(a, kind, norm) end

--- B(i, j) = A(rows\[i\], columns\[j\]). The lists are int32 or int64 vectors on any device. They count
--- from 0, in any order, and may repeat an index.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param rows sparsa_view? # `const sparsa_view*`
---@param columns sparsa_view? # `const sparsa_view*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_submatrix(a, rows, columns, result) end

--- A block of A. Each range has 0 <= begin <= end <= A's size, and is without its end.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param row_begin integer # `int64_t`
---@param row_end integer # `int64_t`
---@param column_begin integer # `int64_t`
---@param column_end integer # `int64_t`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_submatrix_range(a, row_begin, row_end, column_begin, column_end, result) end

--- As sparsa_csr_submatrix, but each list must hold every index once.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param rows sparsa_view? # `const sparsa_view*`
---@param columns sparsa_view? # `const sparsa_view*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_csr_permute(a, rows, columns, result) end

--- Plans A B if `c` is NULL, and otherwise the triple product A B C.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param b sparsa_csr? # `const sparsa_csr*`
---@param c sparsa_csr? # `const sparsa_csr*`
---@param result ffi.cdata*? # `sparsa_product_plan**`
---@return sparsa_status
function sparsa.sparsa_product_plan_create(a, b, c, result) end

--- The planned product. `c` is NULL if it was so for the plan.
---@param plan sparsa_product_plan? # `const sparsa_product_plan*`
---@param a sparsa_csr? # `const sparsa_csr*`
---@param b sparsa_csr? # `const sparsa_csr*`
---@param c sparsa_csr? # `const sparsa_csr*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_product_plan_compute(plan, a, b, c, result) end

--- Frees a plan. Accepts NULL.
---@param plan sparsa_product_plan? # `sparsa_product_plan*`
---@return sparsa_status
function sparsa.sparsa_product_plan_free(plan) end

--- Plans A + B.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param b sparsa_csr? # `const sparsa_csr*`
---@param result ffi.cdata*? # `sparsa_sum_plan**`
---@return sparsa_status
function sparsa.sparsa_sum_plan_create(a, b, result) end

--- alpha A + beta B.
---@param plan sparsa_sum_plan? # `const sparsa_sum_plan*`
---@param alpha sparsa_scalar # `sparsa_scalar`
---@param a sparsa_csr? # `const sparsa_csr*`
---@param beta sparsa_scalar # `sparsa_scalar`
---@param b sparsa_csr? # `const sparsa_csr*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_sum_plan_compute(plan, alpha, a, beta, b, result) end

--- Frees a plan. Accepts NULL.
---@param plan sparsa_sum_plan? # `sparsa_sum_plan*`
---@return sparsa_status
function sparsa.sparsa_sum_plan_free(plan) end

--- An order for which sparsa_csr_permute(a, order, order) has a narrow band.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param order sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_csr_reverse_cuthill_mckee(a, order) end

--- Counts the components, and numbers each vertex's in the order of their lowest vertices. `labels`
--- may be NULL.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param labels sparsa_view? # `const sparsa_view*`
---@param count ffi.cdata*? # `int64_t*`
---@return sparsa_status
function sparsa.sparsa_csr_connected_components(a, labels, count) end

--- The negative Laplacian, with zero values outside the grid: 2 `dimensions` on the diagonal and -1
--- for each neighbour.
---@param grid ffi.cdata*? # `const int64_t*`
---@param dimensions integer # `int32_t`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_gallery_poisson(grid, dimensions, dtype, device, result) end

--- The matrix of sparsa_gallery_poisson plus upwind differences for a flow along every axis, with
--- this cell Peclet number.
---@param grid ffi.cdata*? # `const int64_t*`
---@param dimensions integer # `int32_t`
---@param peclet number # `double`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_gallery_convection(grid, dimensions, peclet, dtype, device, result) end

--- Linear elasticity in a box of cells\[0\] x cells\[1\] x cells\[2\] unit cubes, clamped at x = 0.
--- Unknown 3 i + c is node i's displacement along axis c. Unless `coordinates` is NULL it receives a
--- new float64 array, with a row (x, y, z) for each node.
---@param cells ffi.cdata*? # `const int64_t*`
---@param young_modulus number # `double`
---@param poisson_ratio number # `double`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param coordinates ffi.cdata*? # `sparsa_dense**`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_gallery_elasticity(cells, young_modulus, poisson_ratio, dtype, device, coordinates, result) end

--- T is A's lower triangle, or its upper one if `lower` is 0; the other is ignored. Unless
--- `unit_diagonal` is 0, T's diagonal is taken as ones. A diagonal entry that T needs and that is
--- zero, absent or not finite is a SPARSA_VALUE_ERROR that names its row. A may be freed at once.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param lower integer # `int32_t`
---@param unit_diagonal integer # `int32_t`
---@param op sparsa_op # `sparsa_op`
---@param result ffi.cdata*? # `sparsa_triangular_solver**`
---@return sparsa_status
function sparsa.sparsa_triangular_solver_create(a, lower, unit_diagonal, op, result) end

--- Solves one system for each column of b, which may be of any type that converts to the matrix's.
--- x has the matrix's type and b's shape. Both may be on any device, and they may overlap.
---@param solver sparsa_triangular_solver? # `const sparsa_triangular_solver*`
---@param b sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_triangular_solver_solve(solver, b, x) end

--- New values for the whole of A, in the order that sparsa_csr_with_values takes. If they are
--- refused, the solver keeps the old ones.
---@param solver sparsa_triangular_solver? # `sparsa_triangular_solver*`
---@param values sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_triangular_solver_update(solver, values) end

--- As sparsa_triangular_solver_update, with the values of a matrix that has the same pattern.
---@param solver sparsa_triangular_solver? # `sparsa_triangular_solver*`
---@param a sparsa_csr? # `const sparsa_csr*`
---@return sparsa_status
function sparsa.sparsa_triangular_solver_update_csr(solver, a) end

--- As sparsa_solver_matrix: the whole of A, which also gives the size, the type and the device.
---@param solver sparsa_triangular_solver? # `const sparsa_triangular_solver*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_triangular_solver_matrix(solver, result) end

--- The longest chain of rows that each need the one before.
---@param solver sparsa_triangular_solver? # `const sparsa_triangular_solver*`
---@param levels ffi.cdata*? # `int64_t*`
---@return sparsa_status
function sparsa.sparsa_triangular_solver_levels(solver, levels) end

--- Frees a solver. Accepts NULL.
---@param solver sparsa_triangular_solver? # `sparsa_triangular_solver*`
---@return sparsa_status
function sparsa.sparsa_triangular_solver_free(solver) end

--- `kind` is "cholesky", "ldlt", "lu", or "auto" or NULL for one that suits. A singular matrix is a
--- SPARSA_VALUE_ERROR if `allow_singular` is 0. Unless `refine` is 0, each solve is refined and
--- checked. If `reorder` is 0, columns are eliminated in the order given. Factors that cannot fit
--- are a SPARSA_MEMORY_ERROR.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param kind string? # `const char*`
---@param allow_singular integer # `int32_t`
---@param refine integer # `int32_t`
---@param reorder integer # `int32_t`
---@param result ffi.cdata*? # `sparsa_factorization**`
---@return sparsa_status
function sparsa.sparsa_factorization_create(a, kind, allow_singular, refine, reorder, result) end

--- The same with an order of the caller's: an int32 or int64 vector, on any device, of the column to
--- eliminate at each step, counted from 0.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param kind string? # `const char*`
---@param allow_singular integer # `int32_t`
---@param refine integer # `int32_t`
---@param permutation sparsa_view? # `const sparsa_view*`
---@param result ffi.cdata*? # `sparsa_factorization**`
---@return sparsa_status
function sparsa.sparsa_factorization_create_permuted(a, kind, allow_singular, refine, permutation, result) end

--- Solves op(A) x = b for each column of b, which may be of any type that converts to the matrix's.
--- x has the matrix's type and b's shape. Both may be on any device, and they may overlap.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param op sparsa_op # `sparsa_op`
---@param b sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_factorization_solve(factors, op, b, x) end

--- The same, without refinement, for op(G) x = b, where G G^H is a definite A or its negative. With
--- SPARSA_OP_ADJOINT, white noise gives an x whose covariance is A's inverse.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param op sparsa_op # `sparsa_op`
---@param b sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_factorization_solve_half(factors, op, b, x) end

--- Counts the eigenvalues of each sign. The factors must be Hermitian.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param positive ffi.cdata*? # `int64_t*`
---@param negative ffi.cdata*? # `int64_t*`
---@param zero ffi.cdata*? # `int64_t*`
---@return sparsa_status
function sparsa.sparsa_factorization_inertia(factors, positive, negative, zero) end

--- The determinant is sign \* exp(logarithm). That of a singular matrix has a sign of 0.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param sign sparsa_scalar? # `sparsa_scalar*`
---@param logarithm ffi.cdata*? # `double*`
---@return sparsa_status
function sparsa.sparsa_factorization_slogdet(factors, sign, logarithm) end

--- The rows less the rank, to working precision.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param deficiency ffi.cdata*? # `int64_t*`
---@return sparsa_status
function sparsa.sparsa_factorization_rank_deficiency(factors, deficiency) end

--- The inverse's entries where the matrix stores one, and on the diagonal.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_factorization_selected_inverse(factors, result) end

--- Factors new values, in the order that sparsa_csr_with_values takes, and keeps the analysis. If
--- they are refused, the old ones still hold.
---@param factors sparsa_factorization? # `sparsa_factorization*`
---@param values sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_factorization_update(factors, values) end

--- As sparsa_factorization_update, with the values of a matrix that has the same pattern.
---@param factors sparsa_factorization? # `sparsa_factorization*`
---@param a sparsa_csr? # `const sparsa_csr*`
---@return sparsa_status
function sparsa.sparsa_factorization_update_csr(factors, a) end

--- As sparsa_solver_matrix. It also gives the size, the type and the device.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_factorization_matrix(factors, result) end

--- Makes copies of the factors, whatever their kind, which the caller frees. A(i, j) is the element
--- (row_steps\[i\], column_steps\[j\]) of their product, and `lower` has a diagonal of ones. The lists
--- are int64 vectors with an element for each row, on any device, and count from 0. A singular
--- matrix may give those of a nearby one, or a SPARSA_VALUE_ERROR.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param row_steps sparsa_view? # `const sparsa_view*`
---@param column_steps sparsa_view? # `const sparsa_view*`
---@param lower ffi.cdata*? # `sparsa_csr**`
---@param upper ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_factorization_lu(factors, row_steps, column_steps, lower, upper) end

--- Fills `info`, which an update may change.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param info sparsa_factorization_info? # `sparsa_factorization_info*`
---@return sparsa_status
function sparsa.sparsa_factorization_describe(factors, info) end

--- Frees a factorisation. Accepts NULL.
---@param factors sparsa_factorization? # `sparsa_factorization*`
---@return sparsa_status
function sparsa.sparsa_factorization_free(factors) end

--- Fills `complement` with A(keep, keep) - A(keep, rest) A(rest, rest)^-1 A(rest, keep). `keep` is
--- an int32 or int64 vector of distinct indices from 0. Both may be on any device.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param keep sparsa_view? # `const sparsa_view*`
---@param complement sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_csr_schur_complement(a, keep, complement) end

--- A square operator. Unless `hermitian` is 0, it is its own adjoint, and method "auto" may take cg
--- and minres. `context`, which may be NULL, is passed to the function and must last as long as
--- solvers made with the operator solve.
---@param rows integer # `int64_t`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param hermitian integer # `int32_t`
---@param function_ sparsa_operator_function # `sparsa_operator_function`
---@param context ffi.cdata*? # `void*`
---@param result ffi.cdata*? # `sparsa_operator**`
---@return sparsa_status
function sparsa.sparsa_operator_create(rows, dtype, device, hermitian, function_, context, result) end

--- An operator of any shape. `adjoint`, which may be NULL, sets y = A^H x, and gets the same
--- `context`, which is as sparsa_operator_create's. Least squares and singular values need it. A
--- solver takes only square operators.
---@param rows integer # `int64_t`
---@param cols integer # `int64_t`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param function_ sparsa_operator_function # `sparsa_operator_function`
---@param adjoint sparsa_operator_function # `sparsa_operator_function`
---@param context ffi.cdata*? # `void*`
---@param result ffi.cdata*? # `sparsa_operator**`
---@return sparsa_status
function sparsa.sparsa_operator_create_rectangular(rows, cols, dtype, device, function_, adjoint, context, result) end

--- Sets y = A x by A's function, after checking that x and y are as it expects them.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param x sparsa_view? # `const sparsa_view*`
---@param y sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_operator_apply(a, x, y) end

--- A^H, with A's `context`. If A has no adjoint, that is a SPARSA_VALUE_ERROR.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param result ffi.cdata*? # `sparsa_operator**`
---@return sparsa_status
function sparsa.sparsa_operator_adjoint(a, result) end

--- Gives what A was made with.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param info sparsa_operator_info? # `sparsa_operator_info*`
---@return sparsa_status
function sparsa.sparsa_operator_describe(a, info) end

--- Frees an operator. Accepts NULL.
---@param a sparsa_operator? # `sparsa_operator*`
---@return sparsa_status
function sparsa.sparsa_operator_free(a) end

--- Fills the outcome of one of the report's `columns`.
---@param details sparsa_details? # `const sparsa_details*`
---@param column integer # `int64_t`
---@param outcome sparsa_outcome? # `sparsa_outcome*`
---@return sparsa_status
function sparsa.sparsa_details_outcome(details, column, outcome) end

--- Fills one of the report's `attempts`, in the order that they were made.
---@param details sparsa_details? # `const sparsa_details*`
---@param index integer # `int64_t`
---@param attempt sparsa_attempt? # `sparsa_attempt*`
---@return sparsa_status
function sparsa.sparsa_details_attempt(details, index, attempt) end

--- The method's estimates of the relative residual in the worst column, at the start and after each
--- iteration. Sets `count` to their number and writes at most `capacity` of them to host memory;
--- `history` may be NULL if that is 0.
---@param details sparsa_details? # `const sparsa_details*`
---@param history ffi.cdata*? # `double*`
---@param capacity integer # `int64_t`
---@param count ffi.cdata*? # `int64_t*`
---@return sparsa_status
function sparsa.sparsa_details_history(details, history, capacity, count) end

--- The preconditioner that ran, as a line "key=value" for each call of sparsa_solver_options_set
--- that would state it. Sets `count` to the number of characters with the final null, and writes at
--- most `capacity`; `text` may be NULL if that is 0.
---@param details sparsa_details? # `const sparsa_details*`
---@param text ffi.cdata*? # `char*`
---@param capacity integer # `int64_t`
---@param count ffi.cdata*? # `int64_t*`
---@return sparsa_status
function sparsa.sparsa_details_tree(details, text, capacity, count) end

--- Fills `hierarchy`.
---@param details sparsa_details? # `const sparsa_details*`
---@param hierarchy sparsa_hierarchy? # `sparsa_hierarchy*`
---@return sparsa_status
function sparsa.sparsa_details_hierarchy(details, hierarchy) end

--- Fills one of the hierarchy's `levels`, from the finest.
---@param details sparsa_details? # `const sparsa_details*`
---@param index integer # `int64_t`
---@param level sparsa_level? # `sparsa_level*`
---@return sparsa_status
function sparsa.sparsa_details_level(details, index, level) end

--- Fills one of the hierarchy's `stages`.
---@param details sparsa_details? # `const sparsa_details*`
---@param index integer # `int64_t`
---@param stage sparsa_stage? # `sparsa_stage*`
---@return sparsa_status
function sparsa.sparsa_details_stage(details, index, stage) end

--- Frees details. Accepts NULL.
---@param details sparsa_details? # `sparsa_details*`
---@return sparsa_status
function sparsa.sparsa_details_free(details) end

--- Makes the default options.
---@param result ffi.cdata*? # `sparsa_solver_options**`
---@return sparsa_status
function sparsa.sparsa_solver_options_create(result) end

--- Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR, whose message gives the
--- nearest right one.
---
--- ```text
---   method          "auto", "cg", "bicgstab", "gmres", "minres", "cocg" or "direct"; "auto" moves
---                   on from a choice that fails or is too slow, and a stated one is never changed
---   preconditioner  "auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg",
---                   "direct", "solver", "product", "sum" or another of the manual's types
---   device          a device's name; "auto" keeps a matrix that is on a GPU there, and takes a GPU
---                   for one on the host that is large enough to gain from it
---   rtol, atol      converged means |b - A x| <= max(rtol |b|, atol) and a small estimated error;
---                   by default atol is 0 and rtol 1e-8, or 1e-5 in single precision, and a right x
---                   counts even if rounding keeps its residual higher
---   verify          "error", or "residual" to call x converged by its residual alone
---   maxiter         over all attempts; by default ten times the number of rows, and at least 1000
---   restart         the length of a cycle of gmres: from 1 to 1000, by default at most 30
---   deflation       how many of its vectors are kept from the last cycle: from 0 to 8
---   warm_start      "auto" improves a solve's start by the last answers where that pays; or "none"
---   time_limit      seconds for each solve, checked between batches of iterations and attempts
---   nullspace       of a singular matrix: "auto", "none" or "constant"; x is orthogonal to it
--- ```
---
--- These concern amg:
---
--- ```text
---   block_size      unknowns for each node, which are numbered together; 0 detects it
---   coarsening      "auto", "aggregation", "unsmoothed" or "classical"
---   smoother        "auto", "chebyshev" or "l1_jacobi"
---   precision       of the cycle: "single", "double", or "auto": single until a solve stagnates
---   reuse           what an update does to the hierarchy: "auto", "keep", "refresh" or "rebuild"
--- ```
---
--- Dotted keys, such as "preconditioner.degree" or "preconditioner.parts.0.type", give the
--- preconditioner its parameters and children. Here and in the next three functions they may come
--- in any order, and are checked when a solver is made.
---@param options sparsa_solver_options? # `sparsa_solver_options*`
---@param name string? # `const char*`
---@param value string? # `const char*`
---@return sparsa_status
function sparsa.sparsa_solver_options_set(options, name, value) end

--- Sets an option to a copy of an array on any device, or to its default if `array` is NULL.
---
--- ```text
---   nullspace       up to 16 vectors, as columns, that A annihilates
---   near_nullspace  for amg, up to 16 that it nearly annihilates
---   coordinates     in its place: a row of 2 or 3 for each node, to make the rigid-body modes;
---                   with a gradient, a row for each vertex
---   fields          an integer label for each unknown: the same for those of one physical field
--- ```
---@param options sparsa_solver_options? # `sparsa_solver_options*`
---@param name string? # `const char*`
---@param array sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_solver_options_set_array(options, name, array) end

--- Sets an option to a sparse matrix, which may be freed at once, or unsets it if `given` is NULL.
--- Across ranks it has this rank's rows, with columns numbered over all ranks.
---
--- ```text
---   gradient        for edge elements: edges by vertices, with -1 at each edge's start and 1 at its
---                   end; the vertices are the rows of "coordinates"
--- ```
---@param options sparsa_solver_options? # `sparsa_solver_options*`
---@param name string? # `const char*`
---@param given sparsa_csr? # `const sparsa_csr*`
---@return sparsa_status
function sparsa.sparsa_solver_options_set_csr(options, name, given) end

--- Sets an option to an operator, which may be freed at once, or to its default if `given` is NULL.
---
--- ```text
---   preconditioner  stands for the inverse of A, and has A's size and type; with device "auto", a
---                   solver then works on its device
--- ```
---@param options sparsa_solver_options? # `sparsa_solver_options*`
---@param name string? # `const char*`
---@param given sparsa_operator? # `const sparsa_operator*`
---@return sparsa_status
function sparsa.sparsa_solver_options_set_operator(options, name, given) end

--- Sets the callback, or removes it if `callback` is NULL. `context`, which may be NULL, is
--- passed to it and must last as long as solvers made with these options solve.
---@param options sparsa_solver_options? # `sparsa_solver_options*`
---@param callback sparsa_callback # `sparsa_callback`
---@param context ffi.cdata*? # `void*`
---@return sparsa_status
function sparsa.sparsa_solver_options_set_callback(options, callback, context) end

--- Frees options. Accepts NULL.
---@param options sparsa_solver_options? # `sparsa_solver_options*`
---@return sparsa_status
function sparsa.sparsa_solver_options_free(options) end

--- Sets up a solver. `options` may be NULL for the defaults. They and A may be freed at once. A
--- matrix that the options do not suit is a SPARSA_VALUE_ERROR whose message says why.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param options sparsa_solver_options? # `const sparsa_solver_options*`
---@param result ffi.cdata*? # `sparsa_solver**`
---@return sparsa_status
function sparsa.sparsa_solver_create(a, options, result) end

--- As sparsa_solver_create, for an operator. The solver works on its device, by a Krylov method, and
--- takes a stated method on trust. The preconditioner must not need entries. It has no update and
--- no nullspace.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param options sparsa_solver_options? # `const sparsa_solver_options*`
---@param result ffi.cdata*? # `sparsa_solver**`
---@return sparsa_status
function sparsa.sparsa_solver_from_operator(a, options, result) end

--- Solves one system for each column of b, starting from x0, or from zero if that is NULL. b and x0
--- may be on any device and of any type that converts to the matrix's. x has the matrix's type and
--- b's shape, may be on any device, and may be the same memory as b or x0. `report` may be NULL.
--- After SPARSA_CONVERGENCE_ERROR, x holds the best iterate and `report` is filled too.
---@param solver sparsa_solver? # `sparsa_solver*`
---@param b sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@param x0 sparsa_view? # `const sparsa_view*`
---@param report sparsa_report? # `sparsa_report*`
---@return sparsa_status
function sparsa.sparsa_solver_solve(solver, b, x, x0, report) end

--- As sparsa_solver_solve, for op(A) x = b with the same set-up. Unless the matrix is Hermitian, the
--- caller's operators need their adjoints.
---@param solver sparsa_solver? # `sparsa_solver*`
---@param op sparsa_op # `sparsa_op`
---@param b sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@param x0 sparsa_view? # `const sparsa_view*`
---@param report sparsa_report? # `sparsa_report*`
---@return sparsa_status
function sparsa.sparsa_solver_solve_op(solver, op, b, x, x0, report) end

--- New values for the same pattern, in the order that sparsa_csr_with_values takes. The matrix that
--- the solver was made from is not changed. If they are refused, the solver keeps the old ones.
---@param solver sparsa_solver? # `sparsa_solver*`
---@param values sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_solver_update(solver, values) end

--- As sparsa_solver_update, with the values of a matrix that has the same pattern.
---@param solver sparsa_solver? # `sparsa_solver*`
---@param a sparsa_csr? # `const sparsa_csr*`
---@return sparsa_status
function sparsa.sparsa_solver_update_csr(solver, a) end

--- Later solves call `observer`, unless it is NULL, after every iteration, and so wait for the
--- device each time. `context`, which may be NULL, is passed to it. The iterate of gmres moves only
--- when a cycle ends, and more than 32 columns are solved and shown 32 at a time.
---@param solver sparsa_solver? # `sparsa_solver*`
---@param observer sparsa_observer # `sparsa_observer`
---@param context ffi.cdata*? # `void*`
---@return sparsa_status
function sparsa.sparsa_solver_observe(solver, observer, context) end

--- The matrix with its latest values, on the device of the work. Later updates do not change it. A
--- solver of an operator has none, which is a SPARSA_VALUE_ERROR.
---@param solver sparsa_solver? # `const sparsa_solver*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_solver_matrix(solver, result) end

--- Gives the size, the type, and the device that the option came to.
---@param solver sparsa_solver? # `const sparsa_solver*`
---@param info sparsa_solver_info? # `sparsa_solver_info*`
---@return sparsa_status
function sparsa.sparsa_solver_describe(solver, info) end

--- Fills the report of the latest solve. Before the first, only the set-up's fields are set.
---@param solver sparsa_solver? # `const sparsa_solver*`
---@param report sparsa_report? # `sparsa_report*`
---@return sparsa_status
function sparsa.sparsa_solver_report(solver, report) end

--- The details of the latest solve, and the hierarchy as it now is.
---@param solver sparsa_solver? # `const sparsa_solver*`
---@param result ffi.cdata*? # `sparsa_details**`
---@return sparsa_status
function sparsa.sparsa_solver_details(solver, result) end

--- The solver as an operator, for sparsa_solver_options_set_operator. With a stated method and
--- maxiter, and no time limit or callback, it takes up to so many steps, unchecked; otherwise it
--- solves. It sees the solver's updates, and the solver may be freed at once.
---@param solver sparsa_solver? # `const sparsa_solver*`
---@param result ffi.cdata*? # `sparsa_operator**`
---@return sparsa_status
function sparsa.sparsa_operator_from_solver(solver, result) end

--- Frees a solver. Accepts NULL.
---@param solver sparsa_solver? # `sparsa_solver*`
---@return sparsa_status
function sparsa.sparsa_solver_free(solver) end

--- The values and the type of `pattern` are ignored. Of `options`, which may be NULL, it reads
--- method ("auto", "cg", "bicgstab" or "direct"), device, rtol, atol and maxiter; a stated
--- preconditioner, nullspace, time_limit or callback is a SPARSA_VALUE_ERROR.
---@param pattern sparsa_csr? # `const sparsa_csr*`
---@param options sparsa_solver_options? # `const sparsa_solver_options*`
---@param result ffi.cdata*? # `sparsa_batch_solver**`
---@return sparsa_status
function sparsa.sparsa_batch_solver_create(pattern, options, result) end

--- `values`, b, x and x0 have a row for each member, and may be on any device. A row of `values` is
--- in the order that sparsa_csr_with_values takes. x has a type that holds both `values` and b, and
--- may overlap any input. x0 may be NULL. `outcomes` is NULL or has room on the host for every
--- member, with the struct_size of the first set. `report`, which may be NULL, gets the outcome and
--- method of the worst member, `columns`, `message`, `device` and `solve_seconds`. If any member
--- fails the status is SPARSA_CONVERGENCE_ERROR, and every output is filled all the same.
---@param solver sparsa_batch_solver? # `const sparsa_batch_solver*`
---@param values sparsa_view? # `const sparsa_view*`
---@param b sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@param x0 sparsa_view? # `const sparsa_view*`
---@param outcomes sparsa_batch_outcome? # `sparsa_batch_outcome*`
---@param report sparsa_report? # `sparsa_report*`
---@return sparsa_status
function sparsa.sparsa_batch_solver_solve(solver, values, b, x, x0, outcomes, report) end

--- Gives the sizes of a member, and the device that the option came to.
---@param solver sparsa_batch_solver? # `const sparsa_batch_solver*`
---@param info sparsa_batch_solver_info? # `sparsa_batch_solver_info*`
---@return sparsa_status
function sparsa.sparsa_batch_solver_describe(solver, info) end

--- Frees a solver. Accepts NULL.
---@param solver sparsa_batch_solver? # `sparsa_batch_solver*`
---@return sparsa_status
function sparsa.sparsa_batch_solver_free(solver) end

--- `kind` is "amg", "jacobi", "block_jacobi", "chebyshev", "ilu" or "ic". Of `options`, which may be
--- NULL, it reads device, nullspace and those of amg. They and A may be freed at once.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param kind string? # `const char*`
---@param options sparsa_solver_options? # `const sparsa_solver_options*`
---@param result ffi.cdata*? # `sparsa_preconditioner**`
---@return sparsa_status
function sparsa.sparsa_preconditioner_create(a, kind, options, result) end

--- z = M r, for each column of r, which may be of any type that converts to the matrix's. z has the
--- matrix's type and r's shape. Both may be on any device, and they may be the same memory.
---@param m sparsa_preconditioner? # `const sparsa_preconditioner*`
---@param r sparsa_view? # `const sparsa_view*`
---@param z sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_preconditioner_apply(m, r, z) end

--- As sparsa_solver_update, except that reuse "auto" never keeps the hierarchy.
---@param m sparsa_preconditioner? # `sparsa_preconditioner*`
---@param values sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_preconditioner_update(m, values) end

--- As sparsa_preconditioner_update, with the values of a matrix that has the same pattern.
---@param m sparsa_preconditioner? # `sparsa_preconditioner*`
---@param a sparsa_csr? # `const sparsa_csr*`
---@return sparsa_status
function sparsa.sparsa_preconditioner_update_csr(m, a) end

--- As sparsa_solver_matrix. It also gives the size, the type and the device.
---@param m sparsa_preconditioner? # `const sparsa_preconditioner*`
---@param result ffi.cdata*? # `sparsa_csr**`
---@return sparsa_status
function sparsa.sparsa_preconditioner_matrix(m, result) end

--- Details that hold only the hierarchy, as it now is.
---@param m sparsa_preconditioner? # `const sparsa_preconditioner*`
---@param result ffi.cdata*? # `sparsa_details**`
---@return sparsa_status
function sparsa.sparsa_preconditioner_details(m, result) end

--- M as an operator, for sparsa_solver_options_set_operator. It sees m's updates, and m may be
--- freed at once.
---@param m sparsa_preconditioner? # `const sparsa_preconditioner*`
---@param result ffi.cdata*? # `sparsa_operator**`
---@return sparsa_status
function sparsa.sparsa_operator_from_preconditioner(m, result) end

--- The same for the inverse that a factorisation applies.
---@param factors sparsa_factorization? # `const sparsa_factorization*`
---@param result ffi.cdata*? # `sparsa_operator**`
---@return sparsa_status
function sparsa.sparsa_operator_from_factorization(factors, result) end

--- Frees a preconditioner. Accepts NULL.
---@param m sparsa_preconditioner? # `sparsa_preconditioner*`
---@return sparsa_status
function sparsa.sparsa_preconditioner_free(m) end

--- Makes the default options.
---@param result ffi.cdata*? # `sparsa_lstsq_options**`
---@return sparsa_status
function sparsa.sparsa_lstsq_options_create(result) end

--- Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR.
---
--- ```text
---   method   "lsmr", the default, or "lsqr"
---   damp     by default 0
---   scaling  "columns" iterates on columns of unit norm, and so of many x finds the least in a
---            weighted norm; "auto" does that only where it pays and x is unique; "none" never
---   device   as a solver's
---   rtol     converged means |r| <= rtol |b|, or a normal residual of at most rtol |r|, and a small
---            estimated error; by default 1e-8, or 1e-5 in single precision
---   maxiter  by default ten times the lesser dimension, and at least 100000
--- ```
---@param options sparsa_lstsq_options? # `sparsa_lstsq_options*`
---@param name string? # `const char*`
---@param value string? # `const char*`
---@return sparsa_status
function sparsa.sparsa_lstsq_options_set(options, name, value) end

--- Frees options. Accepts NULL.
---@param options sparsa_lstsq_options? # `sparsa_lstsq_options*`
---@return sparsa_status
function sparsa.sparsa_lstsq_options_free(options) end

--- For each column of b, sets that of x to what minimises |r|, and of many such to the least. A has
--- any shape and rank. The work is in x's type, to which A, b and x0 must convert; the arrays may be
--- on any device. x0, a starting guess, `options` and `report` may be NULL. Unless `details` is NULL
--- it receives a new object, which the caller frees. After SPARSA_CONVERGENCE_ERROR, x holds the
--- best iterate, and those two are given too.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param b sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@param x0 sparsa_view? # `const sparsa_view*`
---@param options sparsa_lstsq_options? # `const sparsa_lstsq_options*`
---@param report sparsa_report? # `sparsa_report*`
---@param details ffi.cdata*? # `sparsa_details**`
---@return sparsa_status
function sparsa.sparsa_csr_lstsq(a, b, x, x0, options, report, details) end

--- As sparsa_csr_lstsq, for an operator that has an adjoint, on its device. x has its precision.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param b sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@param x0 sparsa_view? # `const sparsa_view*`
---@param options sparsa_lstsq_options? # `const sparsa_lstsq_options*`
---@param report sparsa_report? # `sparsa_report*`
---@param details ffi.cdata*? # `sparsa_details**`
---@return sparsa_status
function sparsa.sparsa_operator_lstsq(a, b, x, x0, options, report, details) end

--- For each element t of `times`, real or complex and in any order, computes exp(t A) b. x gets the
--- results one under another, so it has b's columns, and b's rows once for each time. The work is on
--- A's device and in x's type, to which A, b and the times must convert; the arrays may be on any
--- device. Overflow is a SPARSA_VALUE_ERROR. So is a time that would take more than `max_products`
--- products with A to reach; 0 stands for a million.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param b sparsa_view? # `const sparsa_view*`
---@param times sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@param max_products integer # `int64_t`
---@return sparsa_status
function sparsa.sparsa_csr_expm_multiply(a, b, times, x, max_products) end

--- As sparsa_csr_expm_multiply, for an operator. x has its precision. One that is Hermitian takes
--- far fewer products.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param b sparsa_view? # `const sparsa_view*`
---@param times sparsa_view? # `const sparsa_view*`
---@param x sparsa_view? # `const sparsa_view*`
---@param max_products integer # `int64_t`
---@return sparsa_status
function sparsa.sparsa_operator_expm_multiply(a, b, times, x, max_products) end

--- Makes the default options.
---@param result ffi.cdata*? # `sparsa_eigen_options**`
---@return sparsa_status
function sparsa.sparsa_eigen_options_create(result) end

--- Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR.
---
--- ```text
---   which    "smallest" or "largest", by real part, or "magnitude"; for eigs also
---            "smallest_imaginary" and "largest_imaginary". By default "smallest" for eigsh,
---            "magnitude" for eigs and "largest" for svds.
---   sigma    "1.5" or "1.5+2j": asks for the nearest to this instead; with which "above" or
---            "below", for the nearest on that side, which may be fewer than k
---   method   "auto", "dense", "krylov", "shift_invert" or "lobpcg"
---   rtol     a pair has converged if |A x - lambda M x| <= rtol |lambda| |M x|, or if that is only
---            rounding; by default 1e-8, or 1e-5 in single precision
---   maxiter  steps of a Krylov method, each with one product or solve, or of lobpcg
---   basis    the most vectors in a Krylov basis
---   device, time_limit, and for lobpcg preconditioner: as a solver's
--- ```
---@param options sparsa_eigen_options? # `sparsa_eigen_options*`
---@param name string? # `const char*`
---@param value string? # `const char*`
---@return sparsa_status
function sparsa.sparsa_eigen_options_set(options, name, value) end

--- Sets "M", which makes the problem A x = lambda M x; NULL undoes that. The options share the
--- matrix.
---@param options sparsa_eigen_options? # `sparsa_eigen_options*`
---@param name string? # `const char*`
---@param given sparsa_csr? # `const sparsa_csr*`
---@return sparsa_status
function sparsa.sparsa_eigen_options_set_csr(options, name, given) end

--- Sets "M"; "inverse", which applies that of A - sigma M, or without sigma that of M, in place of
--- our solvers; or lobpcg's "preconditioner". NULL restores the default.
---@param options sparsa_eigen_options? # `sparsa_eigen_options*`
---@param name string? # `const char*`
---@param given sparsa_operator? # `const sparsa_operator*`
---@return sparsa_status
function sparsa.sparsa_eigen_options_set_operator(options, name, given) end

--- Copies "x0", guesses at the vectors as columns; or for lobpcg "near_nullspace" or "coordinates",
--- which are as a solver's. NULL restores the default.
---@param options sparsa_eigen_options? # `sparsa_eigen_options*`
---@param name string? # `const char*`
---@param array sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_eigen_options_set_array(options, name, array) end

--- As sparsa_solver_options_set_callback.
---@param options sparsa_eigen_options? # `sparsa_eigen_options*`
---@param callback sparsa_callback # `sparsa_callback`
---@param context ffi.cdata*? # `void*`
---@return sparsa_status
function sparsa.sparsa_eigen_options_set_callback(options, callback, context) end

--- Frees options. Accepts NULL.
---@param options sparsa_eigen_options? # `sparsa_eigen_options*`
---@return sparsa_status
function sparsa.sparsa_eigen_options_free(options) end

--- Finds k eigenvalues of a real symmetric or complex Hermitian A, each as often as it occurs. They
--- rise, and their vectors are orthonormal, under M if there is one. `options` may be NULL. A k out
--- of range, an A or M that is not Hermitian and an M with a negative eigenvalue are each a
--- SPARSA_VALUE_ERROR.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param options sparsa_eigen_options? # `const sparsa_eigen_options*`
---@param spectrum sparsa_spectrum? # `sparsa_spectrum*`
---@return sparsa_status
function sparsa.sparsa_csr_eigsh(a, options, spectrum) end

--- As sparsa_csr_eigsh, for an operator, on its device.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param options sparsa_eigen_options? # `const sparsa_eigen_options*`
---@param spectrum sparsa_spectrum? # `sparsa_spectrum*`
---@return sparsa_status
function sparsa.sparsa_operator_eigsh(a, options, spectrum) end

--- As sparsa_csr_eigsh, for any square A. Values and vectors are complex, the best first, and each
--- vector has unit norm.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param options sparsa_eigen_options? # `const sparsa_eigen_options*`
---@param spectrum sparsa_spectrum? # `sparsa_spectrum*`
---@return sparsa_status
function sparsa.sparsa_csr_eigs(a, options, spectrum) end

--- As sparsa_csr_eigs, for an operator, on its device.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param options sparsa_eigen_options? # `const sparsa_eigen_options*`
---@param spectrum sparsa_spectrum? # `sparsa_spectrum*`
---@return sparsa_status
function sparsa.sparsa_operator_eigs(a, options, spectrum) end

--- Finds the k largest or smallest singular values of an A of any shape, falling, and orthonormal
--- vectors with A v = s u. `options` may be NULL, and have no M, sigma or inverse.
---@param a sparsa_csr? # `const sparsa_csr*`
---@param options sparsa_eigen_options? # `const sparsa_eigen_options*`
---@param spectrum sparsa_spectrum? # `sparsa_spectrum*`
---@return sparsa_status
function sparsa.sparsa_csr_svds(a, options, spectrum) end

--- As sparsa_csr_svds, for an operator that has an adjoint, on its device.
---@param a sparsa_operator? # `const sparsa_operator*`
---@param options sparsa_eigen_options? # `const sparsa_eigen_options*`
---@param spectrum sparsa_spectrum? # `sparsa_spectrum*`
---@return sparsa_status
function sparsa.sparsa_operator_svds(a, options, spectrum) end

--- Makes `size` zeros.
---@param size integer # `int64_t`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_buffer**`
---@return sparsa_status
function sparsa.sparsa_buffer_create(size, dtype, device, result) end

--- Makes zeros on the host, pinned so that a stream of `device` copies them while the host goes on.
--- Freeing them waits for the GPU. If `device` is the CPU they are ordinary memory.
---@param size integer # `int64_t`
---@param dtype sparsa_dtype # `sparsa_dtype`
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_buffer**`
---@return sparsa_status
function sparsa.sparsa_buffer_pinned(size, dtype, device, result) end

--- Fills `view`, through which the buffer may be read and written until it is freed.
---@param buffer sparsa_buffer? # `sparsa_buffer*`
---@param view sparsa_view? # `sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_buffer_view(buffer, view) end

--- Frees a buffer. Accepts NULL.
---@param buffer sparsa_buffer? # `sparsa_buffer*`
---@return sparsa_status
function sparsa.sparsa_buffer_free(buffer) end

--- Makes a stream. Threads may share it.
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_stream**`
---@return sparsa_status
function sparsa.sparsa_stream_create(device, result) end

--- Sets `handle` to the stream's cudaStream_t, which lasts until it is freed; NULL on the CPU.
---@param stream sparsa_stream? # `const sparsa_stream*`
---@param handle ffi.cdata*? # `void**`
---@return sparsa_status
function sparsa.sparsa_stream_handle(stream, handle) end

--- Queues a sparsa_copy between views that are on the host or on the stream's device. Pinned memory
--- belongs to the copy until the stream has passed it; other host memory is free on return. Only
--- views of one type and without gaps are copied beside other streams.
---@param stream sparsa_stream? # `const sparsa_stream*`
---@param from sparsa_view? # `const sparsa_view*`
---@param to sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_stream_copy(stream, from, to) end

--- Makes the stream's later work wait for `event`, which may be of another device.
---@param stream sparsa_stream? # `const sparsa_stream*`
---@param event sparsa_event? # `const sparsa_event*`
---@return sparsa_status
function sparsa.sparsa_stream_wait(stream, event) end

--- Sets `done` to 1 if all that was queued has ended, else to 0.
---@param stream sparsa_stream? # `const sparsa_stream*`
---@param done ffi.cdata*? # `int32_t*`
---@return sparsa_status
function sparsa.sparsa_stream_done(stream, done) end

--- Waits until all that was queued has ended.
---@param stream sparsa_stream? # `const sparsa_stream*`
---@return sparsa_status
function sparsa.sparsa_stream_synchronize(stream) end

--- Frees a stream. Its work goes on. Accepts NULL.
---@param stream sparsa_stream? # `sparsa_stream*`
---@return sparsa_status
function sparsa.sparsa_stream_free(stream) end

--- Makes a mark behind a stream's work.
---@param stream sparsa_stream? # `const sparsa_stream*`
---@param result ffi.cdata*? # `sparsa_event**`
---@return sparsa_status
function sparsa.sparsa_event_on_stream(stream, result) end

--- Makes a mark behind the library's work on a device, and so behind that of every stream.
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_event**`
---@return sparsa_status
function sparsa.sparsa_event_on_device(device, result) end

--- Sets `handle` to the event's cudaEvent_t, which lasts until it is freed; NULL on the CPU.
---@param event sparsa_event? # `const sparsa_event*`
---@param handle ffi.cdata*? # `void**`
---@return sparsa_status
function sparsa.sparsa_event_handle(event, handle) end

--- Sets `done` to 1 if the work before the event has ended, else to 0.
---@param event sparsa_event? # `const sparsa_event*`
---@param done ffi.cdata*? # `int32_t*`
---@return sparsa_status
function sparsa.sparsa_event_done(event, done) end

--- Waits until the work before the event has ended.
---@param event sparsa_event? # `const sparsa_event*`
---@return sparsa_status
function sparsa.sparsa_event_synchronize(event) end

--- Waits for both events, which are of one device, and gives the time from `start` to `event`.
---@param event sparsa_event? # `const sparsa_event*`
---@param start sparsa_event? # `const sparsa_event*`
---@param seconds ffi.cdata*? # `double*`
---@return sparsa_status
function sparsa.sparsa_event_seconds_since(event, start, seconds) end

--- Frees an event. Accepts NULL.
---@param event sparsa_event? # `sparsa_event*`
---@return sparsa_status
function sparsa.sparsa_event_free(event) end

--- Makes a context on `stream`, a cudaStream_t that outlives it, or on a new one if that is NULL.
---@param device sparsa_device # `sparsa_device`
---@param stream ffi.cdata*? # `void*`
---@param result ffi.cdata*? # `sparsa_context**`
---@return sparsa_status
function sparsa.sparsa_context_create(device, stream, result) end

--- Until it leaves, the calling thread's work on the device is queued on the context's stream,
--- beside that of other threads' contexts. It starts after what the library had queued before. While
--- the caller captures that stream as a CUDA graph, products, preconditioners and solves that have
--- run once before are captured. A context is open in one thread at a time.
---@param context sparsa_context? # `const sparsa_context*`
---@return sparsa_status
function sparsa.sparsa_context_enter(context) end

--- Leaves the context that this thread entered last. The library's later work waits for its work.
---@param context sparsa_context? # `const sparsa_context*`
---@return sparsa_status
function sparsa.sparsa_context_leave(context) end

--- Sets `stream` to its cudaStream_t, which is NULL on the CPU, and `capturing` to whether that is
--- being captured.
---@param context sparsa_context? # `const sparsa_context*`
---@param stream ffi.cdata*? # `void**`
---@param capturing ffi.cdata*? # `int32_t*`
---@return sparsa_status
function sparsa.sparsa_context_stream(context, stream, capturing) end

--- Frees a context. Accepts NULL.
---@param context sparsa_context? # `sparsa_context*`
---@return sparsa_status
function sparsa.sparsa_context_free(context) end

--- Loads the `bytes` bytes at `image`, which are not kept. A faulty image is a SPARSA_VALUE_ERROR
--- with the driver's log. The CPU, or a GPU that it has no code for, is a SPARSA_DEVICE_ERROR.
---@param image ffi.cdata*? # `const void*`
---@param bytes integer # `int64_t`
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_module**`
---@return sparsa_status
function sparsa.sparsa_module_create(image, bytes, device, result) end

--- As sparsa_module_create, for the content of a file.
---@param path string? # `const char*`
---@param device sparsa_device # `sparsa_device`
---@param result ffi.cdata*? # `sparsa_module**`
---@return sparsa_status
function sparsa.sparsa_module_from_file(path, device, result) end

--- Finds a kernel by its symbol, which is the plain name of an extern "C" kernel. If there is none
--- such, the message lists the kernels.
---@param module sparsa_module? # `const sparsa_module*`
---@param name string? # `const char*`
---@param result ffi.cdata*? # `sparsa_kernel**`
---@return sparsa_status
function sparsa.sparsa_module_kernel(module, name, result) end

--- Frees a module. Once its kernels are freed too it is unloaded, which waits for the GPU. Accepts
--- NULL.
---@param module sparsa_module? # `sparsa_module*`
---@return sparsa_status
function sparsa.sparsa_module_free(module) end

--- Fills `config` with the fewest blocks that have a thread for each item of `size`, and no shared
--- memory. The kernel must skip the other threads. With `block` NULL, blocks have at most 256
--- threads, shaped to suit `size`. In both, a y or z that is left as 0 counts as 1.
---@param size sparsa_dim3? # `const sparsa_dim3*`
---@param block sparsa_dim3? # `const sparsa_dim3*`
---@param config sparsa_launch_config? # `sparsa_launch_config*`
---@return sparsa_status
function sparsa.sparsa_launch_config_covering(size, block, config) end

--- Lists the bytes of each parameter. Sets `count` to their number and writes at most `capacity` of
--- them; `sizes` may be NULL if that is 0.
---@param kernel sparsa_kernel? # `const sparsa_kernel*`
---@param sizes ffi.cdata*? # `int64_t*`
---@param capacity integer # `int64_t`
---@param count ffi.cdata*? # `int64_t*`
---@return sparsa_status
function sparsa.sparsa_kernel_parameter_sizes(kernel, sizes, capacity, count) end

--- Queues the kernel on a stream of its device, or behind the library's work if `stream` is NULL.
--- The `count` arguments are copied; `arguments` may be NULL if there are none. An impossible
--- `config`, or arguments of the wrong number or size, are a SPARSA_VALUE_ERROR.
---@param kernel sparsa_kernel? # `const sparsa_kernel*`
---@param stream sparsa_stream? # `const sparsa_stream*`
---@param config sparsa_launch_config? # `const sparsa_launch_config*`
---@param arguments sparsa_kernel_argument? # `const sparsa_kernel_argument*`
---@param count integer # `int64_t`
---@return sparsa_status
function sparsa.sparsa_kernel_launch(kernel, stream, config, arguments, count) end

--- Frees a kernel. Accepts NULL.
---@param kernel sparsa_kernel? # `sparsa_kernel*`
---@return sparsa_status
function sparsa.sparsa_kernel_free(kernel) end

--- Sorts a vector of uint32, int32 or float32 in place, with the same result on every device. Equal
--- keys keep their order and their bits; -0 equals +0, and NaNs equal one another and exceed every
--- number. Unless `values` is NULL each value moves with its key: it is a vector of any type on the
--- keys' device, and lies apart from them.
---@param keys sparsa_view? # `const sparsa_view*`
---@param values sparsa_view? # `const sparsa_view*`
---@param order sparsa_sort_order # `sparsa_sort_order`
---@return sparsa_status
function sparsa.sparsa_sort(keys, values, order) end

--- Reads a Matrix Market, Rutherford-Boeing or Harwell-Boeing file, plain or gzipped, as float64 or
--- complex128 on the host. With one of `sparse` and `dense` NULL, the other receives the matrix,
--- whatever the file stores. With both, the one that suits the file receives it and the other is set
--- to NULL. The caller frees it. Bad content is a SPARSA_VALUE_ERROR that gives the line.
---@param path string? # `const char*`
---@param sparse ffi.cdata*? # `sparsa_csr**`
---@param dense ffi.cdata*? # `sparsa_dense**`
---@return sparsa_status
function sparsa.sparsa_read(path, sparse, dense) end

--- Writes Matrix Market from any device, gzipped if the name ends in ".gz". Values read back to the
--- same bits. An existing file is replaced only once the new one is whole.
---@param path string? # `const char*`
---@param a sparsa_csr? # `const sparsa_csr*`
---@return sparsa_status
function sparsa.sparsa_write_csr(path, a) end

--- As sparsa_write_csr, for triplets.
---@param path string? # `const char*`
---@param a sparsa_coo? # `const sparsa_coo*`
---@return sparsa_status
function sparsa.sparsa_write_coo(path, a) end

--- As sparsa_write_csr, for a dense vector or matrix.
---@param path string? # `const char*`
---@param dense sparsa_view? # `const sparsa_view*`
---@return sparsa_status
function sparsa.sparsa_write_dense(path, dense) end
