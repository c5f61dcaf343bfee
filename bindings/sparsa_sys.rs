// Made from sparsa.h by scripts/bindings. Do not edit.

//! ```text
//! The C99 interface of sparsa. These rules hold for every function.
//!
//! Errors    A call returns a status. After a failure sparsa_error_message() names the cause, and
//!           no output has changed, except where a function tells of SPARSA_CONVERGENCE_ERROR. A
//!           pointer may be NULL only where its function says so. No call throws or aborts.
//! Handles   A function whose last parameter is `result` makes a new object, which the caller frees.
//!           It does not need the objects that it was made from, so all may be freed in any order.
//!           Nothing needs to be initialised or finalised.
//! Arrays    Arrays are passed as views. No function keeps a view or changes an input array.
//! Structs   Clear a struct and set `struct_size` to its sizeof before a call reads or fills it.
//!           Later releases may add fields at the end, where zero means what their absence did.
//!           Text in a struct ends with a NUL.
//! Threads   Any thread may call any function. Threads may share any object, and at a solver they
//!           take turns. Do not free or change an object while another thread uses it.
//! GPUs      Work is queued on the legacy default stream, and a call returns before that work ends
//!           unless it hands a result to the host.
//! ```

#![allow(non_camel_case_types)]

use std::mem::{size_of, zeroed};
use std::os::raw::{c_char, c_void};

pub type sparsa_status = i32;
pub const SPARSA_OK: sparsa_status = 0;
/// A wrong pointer, struct size, shape, index, value, option or device, or a malformed file.
pub const SPARSA_VALUE_ERROR: sparsa_status = 1;
/// A wrong element type.
pub const SPARSA_TYPE_ERROR: sparsa_status = 2;
/// The system refused to open, read or write a file; errno says why.
pub const SPARSA_FILE_ERROR: sparsa_status = 3;
/// Host or device memory ran out.
pub const SPARSA_MEMORY_ERROR: sparsa_status = 4;
/// A GPU that was asked for is not there, or a call to it failed.
pub const SPARSA_DEVICE_ERROR: sparsa_status = 5;
/// A solve did not meet its tolerance.
pub const SPARSA_CONVERGENCE_ERROR: sparsa_status = 6;
/// Anything else, such as an exception from a callback written in C++.
pub const SPARSA_OTHER_ERROR: sparsa_status = 7;
/// An operator's function or an observer failed. The message gives the status that it returned.
pub const SPARSA_CALLBACK_ERROR: sparsa_status = 8;

/// The CPU, or a GPU as sparsa_device_find or sparsa_devices gives it.
pub type sparsa_device = i32;
pub const SPARSA_CPU: sparsa_device = 0;

/// Four scalar types, two types for indices, and one for keys. A complex element is its real part,
/// then its imaginary part.
pub type sparsa_dtype = i32;
pub const SPARSA_FLOAT32: sparsa_dtype = 1;
pub const SPARSA_FLOAT64: sparsa_dtype = 2;
pub const SPARSA_COMPLEX64: sparsa_dtype = 3;
pub const SPARSA_COMPLEX128: sparsa_dtype = 4;
pub const SPARSA_INT32: sparsa_dtype = 5;
pub const SPARSA_INT64: sparsa_dtype = 6;
pub const SPARSA_UINT32: sparsa_dtype = 7;

pub type sparsa_layout = i32;
pub const SPARSA_ROW_MAJOR: sparsa_layout = 0;
pub const SPARSA_COLUMN_MAJOR: sparsa_layout = 1;

/// What a product does to its matrix first.
pub type sparsa_op = i32;
pub const SPARSA_OP_NONE: sparsa_op = 0;
pub const SPARSA_OP_TRANSPOSE: sparsa_op = 1;
pub const SPARSA_OP_ADJOINT: sparsa_op = 2;

pub type sparsa_algorithm = i32;
/// The fastest route that repeats bit for bit.
pub const SPARSA_ALGORITHM_AUTO: sparsa_algorithm = 0;
/// cuSPARSE with CUDA, which need not repeat, and the plain CSR loop on the CPU.
pub const SPARSA_ALGORITHM_VENDOR: sparsa_algorithm = 1;

pub type sparsa_norm = i32;
pub const SPARSA_NORM_FROBENIUS: sparsa_norm = 0;
/// the largest sum of magnitudes in a column
pub const SPARSA_NORM_ONE: sparsa_norm = 1;
/// the largest in a row
pub const SPARSA_NORM_INFINITY: sparsa_norm = 2;
/// the largest magnitude of an entry
pub const SPARSA_NORM_MAX: sparsa_norm = 3;

pub type sparsa_sort_order = i32;
pub const SPARSA_ASCENDING: sparsa_sort_order = 0;
pub const SPARSA_DESCENDING: sparsa_sort_order = 1;

/// A vector or matrix of scalars that owns its memory.
#[repr(C)]
pub struct sparsa_dense {
    _opaque: [u8; 0],
}

/// Compressed sparse rows, stored with sorted columns and no duplicates.
#[repr(C)]
pub struct sparsa_csr {
    _opaque: [u8; 0],
}

/// Triplets, kept in the order given. Duplicates stand for their sum.
#[repr(C)]
pub struct sparsa_coo {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct sparsa_product_plan {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct sparsa_sum_plan {
    _opaque: [u8; 0],
}

/// Analyses a triangle T once, then solves op(T) x = b on the matrix's device. Threads may share
/// one; they take turns.
#[repr(C)]
pub struct sparsa_triangular_solver {
    _opaque: [u8; 0],
}

/// A square matrix, ordered and factored once in double precision, for any number of solves. Threads
/// may share one; they take turns.
#[repr(C)]
pub struct sparsa_factorization {
    _opaque: [u8; 0],
}

/// A linear map that the caller computes, in place of a matrix or a preconditioner.
#[repr(C)]
pub struct sparsa_operator {
    _opaque: [u8; 0],
}

/// A copy of the lists that go with a report. It never changes. Positions count from 0.
#[repr(C)]
pub struct sparsa_details {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct sparsa_solver_options {
    _opaque: [u8; 0],
}

/// Set up once for a matrix, then used for any number of solves.
#[repr(C)]
pub struct sparsa_solver {
    _opaque: [u8; 0],
}

/// Set up once for a pattern. It never changes, so threads may use one at the same time.
#[repr(C)]
pub struct sparsa_batch_solver {
    _opaque: [u8; 0],
}

/// A linear operator M that stands for the inverse of A, and, "ilu" apart, is Hermitian if A is.
/// Threads may share one; they take turns.
#[repr(C)]
pub struct sparsa_preconditioner {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct sparsa_lstsq_options {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct sparsa_eigen_options {
    _opaque: [u8; 0],
}

/// Elements of any type, integers included, without gaps.
#[repr(C)]
pub struct sparsa_buffer {
    _opaque: [u8; 0],
}

/// Work that runs in order on one device.
#[repr(C)]
pub struct sparsa_stream {
    _opaque: [u8; 0],
}

/// A mark behind the work that had been queued when it was made. On the CPU it reads a clock.
#[repr(C)]
pub struct sparsa_event {
    _opaque: [u8; 0],
}

/// A stream, with scratch and library handles of its own. On the CPU it changes nothing.
#[repr(C)]
pub struct sparsa_context {
    _opaque: [u8; 0],
}

/// PTX, a cubin or a fatbin, loaded on one GPU.
#[repr(C)]
pub struct sparsa_module {
    _opaque: [u8; 0],
}

/// A function of a module, which it keeps loaded.
#[repr(C)]
pub struct sparsa_kernel {
    _opaque: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_device_info {
    pub struct_size: i64,
    /// bytes that the library's live objects hold there
    pub memory_in_use: i64,
    /// "cpu", "cuda:N" or "vulkan:N"
    pub name: [c_char; 32],
    /// for people: the model and its memory, or the number of threads
    pub description: [c_char; 256],
}
const _: () = assert!(size_of::<sparsa_device_info>() == 304);
impl Default for sparsa_device_info {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_device_properties {
    pub struct_size: i64,
    /// all its bytes
    pub memory: i64,
    /// a GPU's multiprocessors, or the threads used on the CPU
    pub processors: i32,
    /// 90 for 9.0; 0 without CUDA
    pub compute_capability: i32,
    /// such as "NVIDIA H100 80GB HBM3"
    pub model: [c_char; 256],
}
const _: () = assert!(size_of::<sparsa_device_properties>() == 280);
impl Default for sparsa_device_properties {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// Memory that someone else owns. Element (i, j) is `i * row_stride + j * col_stride` elements past
/// `data`; strides may be negative. A vector has one column, so n doubles on the host are
///
/// ```text
///     sparsa_view v = {sizeof v, data, SPARSA_FLOAT64, SPARSA_CPU, n, 1, 1, 1};
/// ```
///
/// `data` may be NULL if there are no elements. It will never grow, so a callback may copy one.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_view {
    pub struct_size: i64,
    pub data: *mut c_void,
    pub dtype: sparsa_dtype,
    pub device: sparsa_device,
    pub rows: i64,
    pub cols: i64,
    pub row_stride: i64,
    pub col_stride: i64,
}
const _: () = assert!(size_of::<sparsa_view>() == 56);
impl Default for sparsa_view {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// A coefficient for any scalar type. With real data its imaginary part must be zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_scalar {
    pub real: f64,
    pub imag: f64,
}
const _: () = assert!(size_of::<sparsa_scalar>() == 16);
impl Default for sparsa_scalar {
    fn default() -> Self {
        unsafe { zeroed() }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_matrix_info {
    pub struct_size: i64,
    pub rows: i64,
    pub cols: i64,
    /// stored entries, explicit zeros included
    pub nnz: i64,
    pub dtype: sparsa_dtype,
    pub device: sparsa_device,
}
const _: () = assert!(size_of::<sparsa_matrix_info>() == 40);
impl Default for sparsa_matrix_info {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_spmv_plan_info {
    pub struct_size: i64,
    /// memory that the plan holds beside the matrix
    pub bytes: i64,
    /// for people: "csr", "slices" or "cusparse"; later releases may add names
    pub route: [c_char; 32],
}
const _: () = assert!(size_of::<sparsa_spmv_plan_info>() == 48);
impl Default for sparsa_spmv_plan_info {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// The texts are never freed.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_factorization_info {
    pub struct_size: i64,
    /// "cholesky", "ldlt" or "lu".
    pub kind: *const c_char,
    /// "host", "gpu", or "streamed" for a GPU whose factors are in the host's memory.
    pub engine: *const c_char,
    /// Those of L, and of U if that differs.
    pub entries: i64,
    /// Not 0 if the matrix is singular to working precision.
    pub singular: i64,
}
const _: () = assert!(size_of::<sparsa_factorization_info>() == 40);
impl Default for sparsa_factorization_info {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_operator_info {
    pub struct_size: i64,
    pub rows: i64,
    pub cols: i64,
    pub dtype: sparsa_dtype,
    pub device: sparsa_device,
    /// 1 or 0
    pub hermitian: i64,
    /// 1 or 0
    pub has_adjoint: i64,
}
const _: () = assert!(size_of::<sparsa_operator_info>() == 48);
impl Default for sparsa_operator_info {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// How one right-hand side ended.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_outcome {
    pub struct_size: i64,
    /// 1 or 0
    pub converged: i64,
    pub iterations: i64,
    /// |b - A x| / |b|, recomputed in double precision; 0 where b is zero
    pub residual: f64,
    /// On success "tolerance" or "precision_limit". On failure "precision_limit", "maxiter",
    /// "time_limit", "indefinite", "breakdown", "diverged", "stagnation", "inconsistent" or
    /// "cancelled".
    pub reason: [c_char; 32],
    pub error: f64,
}
const _: () = assert!(size_of::<sparsa_outcome>() == 72);
impl Default for sparsa_outcome {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// One method and preconditioner that a solve tried, from the best answer of those before it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_attempt {
    pub struct_size: i64,
    pub iterations: i64,
    /// the relative residual of the best answer at its end
    pub residual: f64,
    /// with any set-up that the solve did for it
    pub seconds: f64,
    pub method: [c_char; 32],
    /// also "operator", "equilibration" or "regularised"
    pub preconditioner: [c_char; 32],
    /// As an outcome's; or "slow" if it was left for a cheaper one, or "refused" if it could not be
    /// set up.
    pub reason: [c_char; 32],
}
const _: () = assert!(size_of::<sparsa_attempt>() == 128);
impl Default for sparsa_attempt {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// How a solve ended. `converged`, `residual` and `reason` are the outcome of the worst column, and
/// `iterations` is the most that any took.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_report {
    pub struct_size: i64,
    pub converged: i64,
    pub iterations: i64,
    pub residual: f64,
    pub reason: [c_char; 32],
    /// right-hand sides, eigenpairs asked for, or members of a batch
    pub columns: i64,
    /// the solver's creation or its latest update
    pub setup_seconds: f64,
    pub solve_seconds: f64,
    /// this and the preconditioner are those of the last attempt
    pub method: [c_char; 32],
    pub preconditioner: [c_char; 32],
    pub device: [c_char; 32],
    /// the outcome as a sentence, with advice after a failure
    pub message: [c_char; 1024],
    /// What the latest update, or a solve after it, did with the preconditioner: "keep", "refresh" or
    /// "rebuild". Empty before the first update.
    pub reuse: [c_char; 32],
    /// none if the starting guess was good enough
    pub attempts: i64,
    /// why the method and the preconditioner were chosen, as a sentence
    pub rationale: [c_char; 2048],
    /// the relative residual that rtol and atol came to; 0 where b is zero
    pub tolerance: f64,
    /// of least squares; otherwise 0
    pub normal_residual: f64,
    /// the greatest of the outcomes'
    pub error: f64,
}
const _: () = assert!(size_of::<sparsa_report>() == 3320);
impl Default for sparsa_report {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// What a multigrid preconditioner says of itself. Any other kind has no levels.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_hierarchy {
    pub struct_size: i64,
    pub levels: i64,
    /// entries of all levels over those of the first
    pub operator_complexity: f64,
    /// the same for rows
    pub grid_complexity: f64,
    /// what it holds on its device
    pub bytes: i64,
    pub smoother: [c_char; 32],
    /// of the cycle
    pub precision: [c_char; 32],
    /// for people: a table of the levels, and the time of each stage
    pub description: [c_char; 4096],
    /// of the latest set-up or refresh
    pub stages: i64,
}
const _: () = assert!(size_of::<sparsa_hierarchy>() == 4208);
impl Default for sparsa_hierarchy {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// One level of a hierarchy.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_level {
    pub struct_size: i64,
    pub rows: i64,
    pub nnz: i64,
    /// unknowns for each node
    pub block_size: i64,
    /// How the next level was made: "aggregation", "unsmoothed" or "classical". The last level has
    /// "dense" if it is solved exactly, and "smoother" if it is only smoothed.
    pub method: [c_char; 32],
}
const _: () = assert!(size_of::<sparsa_level>() == 64);
impl Default for sparsa_level {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// One stage of a hierarchy's set-up, over all levels.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_stage {
    pub struct_size: i64,
    pub seconds: f64,
    pub name: [c_char; 64],
}
const _: () = assert!(size_of::<sparsa_stage>() == 80);
impl Default for sparsa_stage {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// What a solver works in.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_solver_info {
    pub struct_size: i64,
    pub rows: i64,
    pub dtype: sparsa_dtype,
    pub device: sparsa_device,
}
const _: () = assert!(size_of::<sparsa_solver_info>() == 24);
impl Default for sparsa_solver_info {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_batch_solver_info {
    pub struct_size: i64,
    /// the length of a row of `values`
    pub value_count: i64,
    /// of one member
    pub rows: i32,
    pub device: sparsa_device,
}
const _: () = assert!(size_of::<sparsa_batch_solver_info>() == 24);
impl Default for sparsa_batch_solver_info {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// How one member ended. The texts are never freed. It stands in arrays, and will never grow.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_batch_outcome {
    pub struct_size: i64,
    /// 1 or 0
    pub converged: i64,
    pub iterations: i64,
    /// |b - A x| / |b|, recomputed in double precision; 0 where b is zero
    pub residual: f64,
    /// On success "tolerance" or "precision_limit". On failure "singular", "not_finite",
    /// "precision_limit", "maxiter", "indefinite", "breakdown", "diverged" or "stagnation".
    pub reason: *const c_char,
    /// The last that it had: "cg", "bicgstab", "direct", "solver" or "none".
    pub method: *const c_char,
}
const _: () = assert!(size_of::<sparsa_batch_outcome>() == 48);
impl Default for sparsa_batch_outcome {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// Where the results go. Views may be on any device, of any type that the results convert to. All
/// but `values` may be NULL. After SPARSA_CONVERGENCE_ERROR the leading `count` places hold the
/// pairs that did converge, and the report and details are given too.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_spectrum {
    pub struct_size: i64,
    /// its length is k, the number asked for
    pub values: *const sparsa_view,
    /// k columns: the eigenvectors, or the left singular vectors
    pub vectors: *const sparsa_view,
    /// k columns: the right singular vectors
    pub right_vectors: *const sparsa_view,
    /// k relative ones, on the host, recomputed in double precision
    pub residuals: *mut f64,
    pub report: *mut sparsa_report,
    /// is set to the number that converged
    pub count: i64,
    /// receives a new object, which the caller frees
    pub details: *mut *mut sparsa_details,
}
const _: () = assert!(size_of::<sparsa_spectrum>() == 64);
impl Default for sparsa_spectrum {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_dim3 {
    pub x: i64,
    pub y: i64,
    pub z: i64,
}
const _: () = assert!(size_of::<sparsa_dim3>() == 24);
impl Default for sparsa_dim3 {
    fn default() -> Self {
        unsafe { zeroed() }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_launch_config {
    pub struct_size: i64,
    /// blocks; if x is 0, a launch does nothing; y and z are at least 1
    pub grid: sparsa_dim3,
    /// threads in each
    pub block: sparsa_dim3,
    /// dynamic shared memory for each, up to all that the GPU has
    pub shared_bytes: i64,
}
const _: () = assert!(size_of::<sparsa_launch_config>() == 64);
impl Default for sparsa_launch_config {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>() as i64, ..unsafe { zeroed() } }
    }
}

/// The bytes of one parameter's value. For a pointer those are the pointer's own, so a view is
///
/// ```text
///     sparsa_kernel_argument a = {&view.data, sizeof view.data};
/// ```
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct sparsa_kernel_argument {
    pub data: *const c_void,
    pub size: i64,
}
const _: () = assert!(size_of::<sparsa_kernel_argument>() == 16);
impl Default for sparsa_kernel_argument {
    fn default() -> Self {
        unsafe { zeroed() }
    }
}

/// Sets y = A x, on the thread that solves. Both are row-major blocks without gaps, of one or more
/// columns, of the operator's type and on its device. They do not overlap, they are valid only
/// during the call, and x must not be changed. On a GPU it queues its work on the legacy default
/// stream, or orders its own stream against that. Any status but SPARSA_OK ends the solve with
/// SPARSA_CALLBACK_ERROR, and leaves the solver usable. It must not use that solver or longjmp.
pub type sparsa_operator_function =
    Option<unsafe extern "C" fn(context: *mut c_void, x: *const sparsa_view,
                                y: *const sparsa_view) -> sparsa_status>;

/// Called every few iterations, on the thread that solves, with the method's running estimate of
/// the relative residual. Returning 0 cancels the solve. It must not use that solver or longjmp.
pub type sparsa_callback =
    Option<unsafe extern "C" fn(context: *mut c_void, iterations: i64, residual: f64) -> i32>;

/// Sees an iterate: a row-major block on the solver's device, which is valid only during the call
/// and must not be changed. Any status but SPARSA_OK ends the solve with SPARSA_CALLBACK_ERROR.
/// Otherwise it is as sparsa_callback.
pub type sparsa_observer =
    Option<unsafe extern "C" fn(context: *mut c_void, iterations: i64, residual: f64,
                                x: *const sparsa_view) -> sparsa_status>;

#[link(name = "sparsa")]
extern "C" {
    /// The message of this thread's latest failure, or "" before the first. The library owns the text,
    /// which lasts until the thread's next failure or its end.
    pub fn sparsa_error_message() -> *const c_char;

    /// The library's version, as "major.minor.patch". The text is static.
    pub fn sparsa_version() -> *const c_char;

    /// Finds "cpu", "cuda" (this thread's current GPU), "cuda:N", "vulkan" (the first that is usable),
    /// "vulkan:N" or "auto". "auto" is what the variable SPARSA_DEVICE names, else "cuda", else "vulkan"
    /// unless that is a software driver, else "cpu". An absent GPU is a SPARSA_DEVICE_ERROR whose
    /// message says why.
    pub fn sparsa_device_find(name: *const c_char, device: *mut sparsa_device) -> sparsa_status;

    /// Lists the CPU, then the GPUs that "auto" may choose: CUDA's, or failing those Vulkan's. Sets
    /// `count` to their number and writes at most `capacity` of them; `devices` may be NULL if that is
    /// 0.
    pub fn sparsa_devices(devices: *mut sparsa_device, capacity: i64,
                          count: *mut i64) -> sparsa_status;

    /// Writes why sparsa_devices lists no GPU, or "" if it lists one. The text is cut to `capacity`
    /// bytes with its NUL, so that must be at least 1.
    pub fn sparsa_why_no_gpu(reason: *mut c_char, capacity: i64) -> sparsa_status;

    /// Fills `info`.
    pub fn sparsa_device_describe(device: sparsa_device,
                                  info: *mut sparsa_device_info) -> sparsa_status;

    /// Fills `properties`.
    pub fn sparsa_device_get_properties(device: sparsa_device,
                                        properties: *mut sparsa_device_properties) -> sparsa_status;

    /// Waits for the work that the library has queued on the device.
    pub fn sparsa_device_synchronize(device: sparsa_device) -> sparsa_status;

    /// Returns memory that the library keeps for reuse to the system.
    pub fn sparsa_device_release_memory(device: sparsa_device) -> sparsa_status;

    /// Makes the library's later work wait for what is now queued on `stream`, a cudaStream_t, which may
    /// be NULL. Does not block the host, and does nothing on the CPU.
    pub fn sparsa_device_wait_for_stream(device: sparsa_device,
                                         stream: *mut c_void) -> sparsa_status;

    /// Makes later work on `stream` wait for what the library has queued; otherwise as
    /// sparsa_device_wait_for_stream.
    pub fn sparsa_device_signal_stream(device: sparsa_device, stream: *mut c_void) -> sparsa_status;

    /// Makes zeros, stored without gaps.
    pub fn sparsa_dense_create(rows: i64, cols: i64, dtype: sparsa_dtype, device: sparsa_device,
                               layout: sparsa_layout,
                               result: *mut *mut sparsa_dense) -> sparsa_status;

    /// Fills `view`, through which the array may be read and written until it is freed.
    pub fn sparsa_dense_view(dense: *mut sparsa_dense, view: *mut sparsa_view) -> sparsa_status;

    /// Frees an array. Accepts NULL.
    pub fn sparsa_dense_free(dense: *mut sparsa_dense) -> sparsa_status;

    /// Copies between views of one shape, across devices, strides and types. Integers convert to
    /// scalars and to int64, and reals to complex; any other change of kind is a type error.
    pub fn sparsa_copy(from: *const sparsa_view, to: *const sparsa_view) -> sparsa_status;

    /// y += alpha x, for vectors or matrices of one shape.
    pub fn sparsa_axpy(alpha: sparsa_scalar, x: *const sparsa_view,
                       y: *const sparsa_view) -> sparsa_status;

    /// x \*= alpha, for a vector or a matrix.
    pub fn sparsa_scal(alpha: sparsa_scalar, x: *const sparsa_view) -> sparsa_status;

    /// The sum of conj(x_i) y_i over vectors or matrices of one shape.
    pub fn sparsa_dot(x: *const sparsa_view, y: *const sparsa_view,
                      sum: *mut sparsa_scalar) -> sparsa_status;

    /// The 2-norm of a vector, or the Frobenius norm of a matrix, without overflow in its squares.
    pub fn sparsa_nrm2(x: *const sparsa_view, norm: *mut f64) -> sparsa_status;

    /// y = alpha op(A) x + beta y.
    pub fn sparsa_gemv(alpha: sparsa_scalar, a: *const sparsa_view, x: *const sparsa_view,
                       beta: sparsa_scalar, y: *const sparsa_view, op: sparsa_op) -> sparsa_status;

    /// C = alpha op_a(A) op_b(B) + beta C.
    pub fn sparsa_gemm(alpha: sparsa_scalar, a: *const sparsa_view, b: *const sparsa_view,
                       beta: sparsa_scalar, c: *const sparsa_view, op_a: sparsa_op,
                       op_b: sparsa_op) -> sparsa_status;

    /// Validates and copies three vectors, which are on one device; the matrix is on that device.
    /// Indices are int32 or int64 and count from `index_base`, 0 or 1. A row's columns may come in any
    /// order, and duplicates are summed. Integer values become float64.
    pub fn sparsa_csr_create(rows: i64, cols: i64, values: *const sparsa_view,
                             columns: *const sparsa_view, offsets: *const sparsa_view,
                             index_base: i32, result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Compresses triplets. Duplicates are summed, in the order given.
    pub fn sparsa_csr_from_coo(a: *const sparsa_coo, result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Takes the elements that are not zero.
    pub fn sparsa_csr_from_dense(dense: *const sparsa_view,
                                 result: *mut *mut sparsa_csr) -> sparsa_status;

    /// A's pattern with other values, converted to its type and device. They come in the order, and the
    /// number, in which the matrix was given them, duplicates included. For a matrix that the library
    /// made (read, computed, from dense) that is the order of sparsa_csr_arrays.
    pub fn sparsa_csr_with_values(a: *const sparsa_csr, values: *const sparsa_view,
                                  result: *mut *mut sparsa_csr) -> sparsa_status;

    /// A with the given scalar type, on the given device.
    pub fn sparsa_csr_convert(a: *const sparsa_csr, dtype: sparsa_dtype, device: sparsa_device,
                              result: *mut *mut sparsa_csr) -> sparsa_status;

    /// op(A) as a matrix of its own.
    pub fn sparsa_csr_transpose(a: *const sparsa_csr, op: sparsa_op,
                                result: *mut *mut sparsa_csr) -> sparsa_status;

    /// A as a dense matrix on its device.
    pub fn sparsa_csr_to_dense(a: *const sparsa_csr, layout: sparsa_layout,
                               result: *mut *mut sparsa_dense) -> sparsa_status;

    /// Gives A's shape, type and device.
    pub fn sparsa_csr_describe(a: *const sparsa_csr,
                               info: *mut sparsa_matrix_info) -> sparsa_status;

    /// Fills views of the stored arrays, which must not be written and last until A is freed. Columns
    /// are int32 and offsets int64, both from 0. Any of the three may be NULL.
    pub fn sparsa_csr_arrays(a: *const sparsa_csr, values: *mut sparsa_view,
                             columns: *mut sparsa_view, offsets: *mut sparsa_view) -> sparsa_status;

    /// Frees a matrix. Accepts NULL.
    pub fn sparsa_csr_free(a: *mut sparsa_csr) -> sparsa_status;

    /// Validates and copies three vectors, which are on one device; the matrix is on that device.
    /// Indices are int32 or int64 and count from `index_base`, 0 or 1. Integer values become float64.
    pub fn sparsa_coo_create(rows: i64, cols: i64, values: *const sparsa_view,
                             row_indices: *const sparsa_view, col_indices: *const sparsa_view,
                             index_base: i32, result: *mut *mut sparsa_coo) -> sparsa_status;

    /// A's entries, row by row.
    pub fn sparsa_coo_from_csr(a: *const sparsa_csr, result: *mut *mut sparsa_coo) -> sparsa_status;

    /// A with the given scalar type, on the given device.
    pub fn sparsa_coo_convert(a: *const sparsa_coo, dtype: sparsa_dtype, device: sparsa_device,
                              result: *mut *mut sparsa_coo) -> sparsa_status;

    /// Gives A's shape, type and device. Its `nnz` counts duplicates.
    pub fn sparsa_coo_describe(a: *const sparsa_coo,
                               info: *mut sparsa_matrix_info) -> sparsa_status;

    /// Fills views of the stored arrays, which must not be written and last until A is freed. Indices
    /// are int32, from 0. Any of the three may be NULL.
    pub fn sparsa_coo_arrays(a: *const sparsa_coo, values: *mut sparsa_view,
                             row_indices: *mut sparsa_view,
                             col_indices: *mut sparsa_view) -> sparsa_status;

    /// Frees a matrix. Accepts NULL.
    pub fn sparsa_coo_free(a: *mut sparsa_coo) -> sparsa_status;

    /// y = alpha op(A) x + beta y, under the rules of the dense operations. The first product with a
    /// given `op` and `algorithm` builds a plan, which the matrix keeps for later ones.
    pub fn sparsa_csr_spmv(alpha: sparsa_scalar, a: *const sparsa_csr, x: *const sparsa_view,
                           beta: sparsa_scalar, y: *const sparsa_view, op: sparsa_op,
                           algorithm: sparsa_algorithm) -> sparsa_status;

    /// As sparsa_csr_spmv, for triplets.
    pub fn sparsa_coo_spmv(alpha: sparsa_scalar, a: *const sparsa_coo, x: *const sparsa_view,
                           beta: sparsa_scalar, y: *const sparsa_view, op: sparsa_op,
                           algorithm: sparsa_algorithm) -> sparsa_status;

    /// Builds the plan now, so that the first product costs no more than the rest, and fills `info`,
    /// which may be NULL.
    pub fn sparsa_csr_prepare_spmv(a: *const sparsa_csr, op: sparsa_op, algorithm: sparsa_algorithm,
                                   info: *mut sparsa_spmv_plan_info) -> sparsa_status;

    /// Y = alpha op(A) X + beta Y, for any number of columns; otherwise as sparsa_csr_spmv.
    pub fn sparsa_csr_spmm(alpha: sparsa_scalar, a: *const sparsa_csr, x: *const sparsa_view,
                           beta: sparsa_scalar, y: *const sparsa_view, op: sparsa_op,
                           algorithm: sparsa_algorithm) -> sparsa_status;

    /// alpha op_x(X) op_y(Y) + beta A, computed only where A stores an entry. The operands share one
    /// scalar type and one device. Where beta is zero A's values are not read.
    pub fn sparsa_csr_sddmm(alpha: sparsa_scalar, x: *const sparsa_view, y: *const sparsa_view,
                            beta: sparsa_scalar, a: *const sparsa_csr, op_x: sparsa_op,
                            op_y: sparsa_op, result: *mut *mut sparsa_csr) -> sparsa_status;

    /// A B. The vendor's algorithm is cuSPARSE with CUDA; on the CPU both are one.
    pub fn sparsa_csr_spgemm(a: *const sparsa_csr, b: *const sparsa_csr,
                             algorithm: sparsa_algorithm,
                             result: *mut *mut sparsa_csr) -> sparsa_status;

    /// R A P, as R (A P).
    pub fn sparsa_csr_triple_product(r: *const sparsa_csr, a: *const sparsa_csr,
                                     p: *const sparsa_csr,
                                     result: *mut *mut sparsa_csr) -> sparsa_status;

    /// alpha A + beta B, on the union of the patterns.
    pub fn sparsa_csr_add(alpha: sparsa_scalar, a: *const sparsa_csr, beta: sparsa_scalar,
                          b: *const sparsa_csr, result: *mut *mut sparsa_csr) -> sparsa_status;

    /// alpha A.
    pub fn sparsa_csr_scale(alpha: sparsa_scalar, a: *const sparsa_csr,
                            result: *mut *mut sparsa_csr) -> sparsa_status;

    /// diag(factors) A, for a vector of factors.
    pub fn sparsa_csr_scale_rows(a: *const sparsa_csr, factors: *const sparsa_view,
                                 result: *mut *mut sparsa_csr) -> sparsa_status;

    /// A diag(factors), for a vector of factors.
    pub fn sparsa_csr_scale_columns(a: *const sparsa_csr, factors: *const sparsa_view,
                                    result: *mut *mut sparsa_csr) -> sparsa_status;

    /// The elements (i, i + offset) as a vector, with zeros where none is stored. A diagonal that lies
    /// outside the matrix is empty.
    pub fn sparsa_csr_diagonal(a: *const sparsa_csr, offset: i64,
                               result: *mut *mut sparsa_dense) -> sparsa_status;

    /// Computed in double precision. It is NaN if an entry is, and 0 for a matrix without entries.
    pub fn sparsa_csr_norm(a: *const sparsa_csr, kind: sparsa_norm,
                           norm: *mut f64) -> sparsa_status;

    /// B(i, j) = A(rows\[i\], columns\[j\]). The lists are int32 or int64 vectors on any device. They count
    /// from 0, in any order, and may repeat an index.
    pub fn sparsa_csr_submatrix(a: *const sparsa_csr, rows: *const sparsa_view,
                                columns: *const sparsa_view,
                                result: *mut *mut sparsa_csr) -> sparsa_status;

    /// A block of A. Each range has 0 <= begin <= end <= A's size, and is without its end.
    pub fn sparsa_csr_submatrix_range(a: *const sparsa_csr, row_begin: i64, row_end: i64,
                                      column_begin: i64, column_end: i64,
                                      result: *mut *mut sparsa_csr) -> sparsa_status;

    /// As sparsa_csr_submatrix, but each list must hold every index once.
    pub fn sparsa_csr_permute(a: *const sparsa_csr, rows: *const sparsa_view,
                              columns: *const sparsa_view,
                              result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Plans A B if `c` is NULL, and otherwise the triple product A B C.
    pub fn sparsa_product_plan_create(a: *const sparsa_csr, b: *const sparsa_csr,
                                      c: *const sparsa_csr,
                                      result: *mut *mut sparsa_product_plan) -> sparsa_status;

    /// The planned product. `c` is NULL if it was so for the plan.
    pub fn sparsa_product_plan_compute(plan: *const sparsa_product_plan, a: *const sparsa_csr,
                                       b: *const sparsa_csr, c: *const sparsa_csr,
                                       result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Frees a plan. Accepts NULL.
    pub fn sparsa_product_plan_free(plan: *mut sparsa_product_plan) -> sparsa_status;

    /// Plans A + B.
    pub fn sparsa_sum_plan_create(a: *const sparsa_csr, b: *const sparsa_csr,
                                  result: *mut *mut sparsa_sum_plan) -> sparsa_status;

    /// alpha A + beta B.
    pub fn sparsa_sum_plan_compute(plan: *const sparsa_sum_plan, alpha: sparsa_scalar,
                                   a: *const sparsa_csr, beta: sparsa_scalar, b: *const sparsa_csr,
                                   result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Frees a plan. Accepts NULL.
    pub fn sparsa_sum_plan_free(plan: *mut sparsa_sum_plan) -> sparsa_status;

    /// An order for which sparsa_csr_permute(a, order, order) has a narrow band.
    pub fn sparsa_csr_reverse_cuthill_mckee(a: *const sparsa_csr,
                                            order: *const sparsa_view) -> sparsa_status;

    /// Counts the components, and numbers each vertex's in the order of their lowest vertices. `labels`
    /// may be NULL.
    pub fn sparsa_csr_connected_components(a: *const sparsa_csr, labels: *const sparsa_view,
                                           count: *mut i64) -> sparsa_status;

    /// The negative Laplacian, with zero values outside the grid: 2 `dimensions` on the diagonal and -1
    /// for each neighbour.
    pub fn sparsa_gallery_poisson(grid: *const i64, dimensions: i32, dtype: sparsa_dtype,
                                  device: sparsa_device,
                                  result: *mut *mut sparsa_csr) -> sparsa_status;

    /// The matrix of sparsa_gallery_poisson plus upwind differences for a flow along every axis, with
    /// this cell Peclet number.
    pub fn sparsa_gallery_convection(grid: *const i64, dimensions: i32, peclet: f64,
                                     dtype: sparsa_dtype, device: sparsa_device,
                                     result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Linear elasticity in a box of cells\[0\] x cells\[1\] x cells\[2\] unit cubes, clamped at x = 0.
    /// Unknown 3 i + c is node i's displacement along axis c. Unless `coordinates` is NULL it receives a
    /// new float64 array, with a row (x, y, z) for each node.
    pub fn sparsa_gallery_elasticity(cells: *const i64, young_modulus: f64, poisson_ratio: f64,
                                     dtype: sparsa_dtype, device: sparsa_device,
                                     coordinates: *mut *mut sparsa_dense,
                                     result: *mut *mut sparsa_csr) -> sparsa_status;

    /// T is A's lower triangle, or its upper one if `lower` is 0; the other is ignored. Unless
    /// `unit_diagonal` is 0, T's diagonal is taken as ones. A diagonal entry that T needs and that is
    /// zero, absent or not finite is a SPARSA_VALUE_ERROR that names its row. A may be freed at once.
    pub fn sparsa_triangular_solver_create(a: *const sparsa_csr, lower: i32, unit_diagonal: i32,
                                           op: sparsa_op,
                                           result: *mut *mut sparsa_triangular_solver) -> sparsa_status;

    /// Solves one system for each column of b, which may be of any type that converts to the matrix's.
    /// x has the matrix's type and b's shape. Both may be on any device, and they may overlap.
    pub fn sparsa_triangular_solver_solve(solver: *const sparsa_triangular_solver,
                                          b: *const sparsa_view,
                                          x: *const sparsa_view) -> sparsa_status;

    /// New values for the whole of A, in the order that sparsa_csr_with_values takes. If they are
    /// refused, the solver keeps the old ones.
    pub fn sparsa_triangular_solver_update(solver: *mut sparsa_triangular_solver,
                                           values: *const sparsa_view) -> sparsa_status;

    /// As sparsa_triangular_solver_update, with the values of a matrix that has the same pattern.
    pub fn sparsa_triangular_solver_update_csr(solver: *mut sparsa_triangular_solver,
                                               a: *const sparsa_csr) -> sparsa_status;

    /// As sparsa_solver_matrix: the whole of A, which also gives the size, the type and the device.
    pub fn sparsa_triangular_solver_matrix(solver: *const sparsa_triangular_solver,
                                           result: *mut *mut sparsa_csr) -> sparsa_status;

    /// The longest chain of rows that each need the one before.
    pub fn sparsa_triangular_solver_levels(solver: *const sparsa_triangular_solver,
                                           levels: *mut i64) -> sparsa_status;

    /// Frees a solver. Accepts NULL.
    pub fn sparsa_triangular_solver_free(solver: *mut sparsa_triangular_solver) -> sparsa_status;

    /// `kind` is "cholesky", "ldlt", "lu", or "auto" or NULL for one that suits. A singular matrix is a
    /// SPARSA_VALUE_ERROR if `allow_singular` is 0. Unless `refine` is 0, each solve is refined and
    /// checked. If `reorder` is 0, columns are eliminated in the order given. Factors that cannot fit
    /// are a SPARSA_MEMORY_ERROR.
    pub fn sparsa_factorization_create(a: *const sparsa_csr, kind: *const c_char,
                                       allow_singular: i32, refine: i32, reorder: i32,
                                       result: *mut *mut sparsa_factorization) -> sparsa_status;

    /// The same with an order of the caller's: an int32 or int64 vector, on any device, of the column to
    /// eliminate at each step, counted from 0.
    pub fn sparsa_factorization_create_permuted(a: *const sparsa_csr, kind: *const c_char,
                                                allow_singular: i32, refine: i32,
                                                permutation: *const sparsa_view,
                                                result: *mut *mut sparsa_factorization) -> sparsa_status;

    /// Solves op(A) x = b for each column of b, which may be of any type that converts to the matrix's.
    /// x has the matrix's type and b's shape. Both may be on any device, and they may overlap.
    pub fn sparsa_factorization_solve(factors: *const sparsa_factorization, op: sparsa_op,
                                      b: *const sparsa_view,
                                      x: *const sparsa_view) -> sparsa_status;

    /// The same, without refinement, for op(G) x = b, where G G^H is a definite A or its negative. With
    /// SPARSA_OP_ADJOINT, white noise gives an x whose covariance is A's inverse.
    pub fn sparsa_factorization_solve_half(factors: *const sparsa_factorization, op: sparsa_op,
                                           b: *const sparsa_view,
                                           x: *const sparsa_view) -> sparsa_status;

    /// Counts the eigenvalues of each sign. The factors must be Hermitian.
    pub fn sparsa_factorization_inertia(factors: *const sparsa_factorization, positive: *mut i64,
                                        negative: *mut i64, zero: *mut i64) -> sparsa_status;

    /// The determinant is sign \* exp(logarithm). That of a singular matrix has a sign of 0.
    pub fn sparsa_factorization_slogdet(factors: *const sparsa_factorization,
                                        sign: *mut sparsa_scalar,
                                        logarithm: *mut f64) -> sparsa_status;

    /// The rows less the rank, to working precision.
    pub fn sparsa_factorization_rank_deficiency(factors: *const sparsa_factorization,
                                                deficiency: *mut i64) -> sparsa_status;

    /// The inverse's entries where the matrix stores one, and on the diagonal.
    pub fn sparsa_factorization_selected_inverse(factors: *const sparsa_factorization,
                                                 result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Factors new values, in the order that sparsa_csr_with_values takes, and keeps the analysis. If
    /// they are refused, the old ones still hold.
    pub fn sparsa_factorization_update(factors: *mut sparsa_factorization,
                                       values: *const sparsa_view) -> sparsa_status;

    /// As sparsa_factorization_update, with the values of a matrix that has the same pattern.
    pub fn sparsa_factorization_update_csr(factors: *mut sparsa_factorization,
                                           a: *const sparsa_csr) -> sparsa_status;

    /// As sparsa_solver_matrix. It also gives the size, the type and the device.
    pub fn sparsa_factorization_matrix(factors: *const sparsa_factorization,
                                       result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Makes copies of the factors, whatever their kind, which the caller frees. A(i, j) is the element
    /// (row_steps\[i\], column_steps\[j\]) of their product, and `lower` has a diagonal of ones. The lists
    /// are int64 vectors with an element for each row, on any device, and count from 0. A singular
    /// matrix may give those of a nearby one, or a SPARSA_VALUE_ERROR.
    pub fn sparsa_factorization_lu(factors: *const sparsa_factorization,
                                   row_steps: *const sparsa_view, column_steps: *const sparsa_view,
                                   lower: *mut *mut sparsa_csr,
                                   upper: *mut *mut sparsa_csr) -> sparsa_status;

    /// Fills `info`, which an update may change.
    pub fn sparsa_factorization_describe(factors: *const sparsa_factorization,
                                         info: *mut sparsa_factorization_info) -> sparsa_status;

    /// Frees a factorisation. Accepts NULL.
    pub fn sparsa_factorization_free(factors: *mut sparsa_factorization) -> sparsa_status;

    /// Fills `complement` with A(keep, keep) - A(keep, rest) A(rest, rest)^-1 A(rest, keep). `keep` is
    /// an int32 or int64 vector of distinct indices from 0. Both may be on any device.
    pub fn sparsa_csr_schur_complement(a: *const sparsa_csr, keep: *const sparsa_view,
                                       complement: *const sparsa_view) -> sparsa_status;

    /// A square operator. Unless `hermitian` is 0, it is its own adjoint, and method "auto" may take cg
    /// and minres. `context`, which may be NULL, is passed to the function and must last as long as
    /// solvers made with the operator solve.
    pub fn sparsa_operator_create(rows: i64, dtype: sparsa_dtype, device: sparsa_device,
                                  hermitian: i32, function: sparsa_operator_function,
                                  context: *mut c_void,
                                  result: *mut *mut sparsa_operator) -> sparsa_status;

    /// An operator of any shape. `adjoint`, which may be NULL, sets y = A^H x, and gets the same
    /// `context`, which is as sparsa_operator_create's. Least squares and singular values need it. A
    /// solver takes only square operators.
    pub fn sparsa_operator_create_rectangular(rows: i64, cols: i64, dtype: sparsa_dtype,
                                              device: sparsa_device,
                                              function: sparsa_operator_function,
                                              adjoint: sparsa_operator_function,
                                              context: *mut c_void,
                                              result: *mut *mut sparsa_operator) -> sparsa_status;

    /// Sets y = A x by A's function, after checking that x and y are as it expects them.
    pub fn sparsa_operator_apply(a: *const sparsa_operator, x: *const sparsa_view,
                                 y: *const sparsa_view) -> sparsa_status;

    /// A^H, with A's `context`. If A has no adjoint, that is a SPARSA_VALUE_ERROR.
    pub fn sparsa_operator_adjoint(a: *const sparsa_operator,
                                   result: *mut *mut sparsa_operator) -> sparsa_status;

    /// Gives what A was made with.
    pub fn sparsa_operator_describe(a: *const sparsa_operator,
                                    info: *mut sparsa_operator_info) -> sparsa_status;

    /// Frees an operator. Accepts NULL.
    pub fn sparsa_operator_free(a: *mut sparsa_operator) -> sparsa_status;

    /// Fills the outcome of one of the report's `columns`.
    pub fn sparsa_details_outcome(details: *const sparsa_details, column: i64,
                                  outcome: *mut sparsa_outcome) -> sparsa_status;

    /// Fills one of the report's `attempts`, in the order that they were made.
    pub fn sparsa_details_attempt(details: *const sparsa_details, index: i64,
                                  attempt: *mut sparsa_attempt) -> sparsa_status;

    /// The method's estimates of the relative residual in the worst column, at the start and after each
    /// iteration. Sets `count` to their number and writes at most `capacity` of them to host memory;
    /// `history` may be NULL if that is 0.
    pub fn sparsa_details_history(details: *const sparsa_details, history: *mut f64, capacity: i64,
                                  count: *mut i64) -> sparsa_status;

    /// The preconditioner that ran, as a line "key=value" for each call of sparsa_solver_options_set
    /// that would state it. Sets `count` to the number of characters with the final null, and writes at
    /// most `capacity`; `text` may be NULL if that is 0.
    pub fn sparsa_details_tree(details: *const sparsa_details, text: *mut c_char, capacity: i64,
                               count: *mut i64) -> sparsa_status;

    /// Fills `hierarchy`.
    pub fn sparsa_details_hierarchy(details: *const sparsa_details,
                                    hierarchy: *mut sparsa_hierarchy) -> sparsa_status;

    /// Fills one of the hierarchy's `levels`, from the finest.
    pub fn sparsa_details_level(details: *const sparsa_details, index: i64,
                                level: *mut sparsa_level) -> sparsa_status;

    /// Fills one of the hierarchy's `stages`.
    pub fn sparsa_details_stage(details: *const sparsa_details, index: i64,
                                stage: *mut sparsa_stage) -> sparsa_status;

    /// Frees details. Accepts NULL.
    pub fn sparsa_details_free(details: *mut sparsa_details) -> sparsa_status;

    /// Makes the default options.
    pub fn sparsa_solver_options_create(result: *mut *mut sparsa_solver_options) -> sparsa_status;

    /// Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR, whose message gives the
    /// nearest right one.
    ///
    /// ```text
    ///   method          "auto", "cg", "bicgstab", "gmres", "minres", "cocg" or "direct"; "auto" moves
    ///                   on from a choice that fails or is too slow, and a stated one is never changed
    ///   preconditioner  "auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg",
    ///                   "direct", "solver", "product", "sum" or another of the manual's types
    ///   device          a device's name; "auto" keeps a matrix that is on a GPU there, and takes a GPU
    ///                   for one on the host that is large enough to gain from it
    ///   rtol, atol      converged means |b - A x| <= max(rtol |b|, atol) and a small estimated error;
    ///                   by default atol is 0 and rtol 1e-8, or 1e-5 in single precision, and a right x
    ///                   counts even if rounding keeps its residual higher
    ///   verify          "error", or "residual" to call x converged by its residual alone
    ///   maxiter         over all attempts; by default ten times the number of rows, and at least 1000
    ///   restart         the length of a cycle of gmres: from 1 to 1000, by default at most 30
    ///   deflation       how many of its vectors are kept from the last cycle: from 0 to 8
    ///   warm_start      "auto" improves a solve's start by the last answers where that pays; or "none"
    ///   time_limit      seconds for each solve, checked between batches of iterations and attempts
    ///   nullspace       of a singular matrix: "auto", "none" or "constant"; x is orthogonal to it
    /// ```
    ///
    /// These concern amg:
    ///
    /// ```text
    ///   block_size      unknowns for each node, which are numbered together; 0 detects it
    ///   coarsening      "auto", "aggregation", "unsmoothed" or "classical"
    ///   smoother        "auto", "chebyshev" or "l1_jacobi"
    ///   precision       of the cycle: "single", "double", or "auto": single until a solve stagnates
    ///   reuse           what an update does to the hierarchy: "auto", "keep", "refresh" or "rebuild"
    /// ```
    ///
    /// Dotted keys, such as "preconditioner.degree" or "preconditioner.parts.0.type", give the
    /// preconditioner its parameters and children. Here and in the next three functions they may come
    /// in any order, and are checked when a solver is made.
    pub fn sparsa_solver_options_set(options: *mut sparsa_solver_options, name: *const c_char,
                                     value: *const c_char) -> sparsa_status;

    /// Sets an option to a copy of an array on any device, or to its default if `array` is NULL.
    ///
    /// ```text
    ///   nullspace       up to 16 vectors, as columns, that A annihilates
    ///   near_nullspace  for amg, up to 16 that it nearly annihilates
    ///   coordinates     in its place: a row of 2 or 3 for each node, to make the rigid-body modes;
    ///                   with a gradient, a row for each vertex
    ///   fields          an integer label for each unknown: the same for those of one physical field
    /// ```
    pub fn sparsa_solver_options_set_array(options: *mut sparsa_solver_options, name: *const c_char,
                                           array: *const sparsa_view) -> sparsa_status;

    /// Sets an option to a sparse matrix, which may be freed at once, or unsets it if `given` is NULL.
    /// Across ranks it has this rank's rows, with columns numbered over all ranks.
    ///
    /// ```text
    ///   gradient        for edge elements: edges by vertices, with -1 at each edge's start and 1 at its
    ///                   end; the vertices are the rows of "coordinates"
    /// ```
    pub fn sparsa_solver_options_set_csr(options: *mut sparsa_solver_options, name: *const c_char,
                                         given: *const sparsa_csr) -> sparsa_status;

    /// Sets an option to an operator, which may be freed at once, or to its default if `given` is NULL.
    ///
    /// ```text
    ///   preconditioner  stands for the inverse of A, and has A's size and type; with device "auto", a
    ///                   solver then works on its device
    /// ```
    pub fn sparsa_solver_options_set_operator(options: *mut sparsa_solver_options,
                                              name: *const c_char,
                                              given: *const sparsa_operator) -> sparsa_status;

    /// Sets the callback, or removes it if `callback` is NULL. `context`, which may be NULL, is
    /// passed to it and must last as long as solvers made with these options solve.
    pub fn sparsa_solver_options_set_callback(options: *mut sparsa_solver_options,
                                              callback: sparsa_callback,
                                              context: *mut c_void) -> sparsa_status;

    /// Frees options. Accepts NULL.
    pub fn sparsa_solver_options_free(options: *mut sparsa_solver_options) -> sparsa_status;

    /// Sets up a solver. `options` may be NULL for the defaults. They and A may be freed at once. A
    /// matrix that the options do not suit is a SPARSA_VALUE_ERROR whose message says why.
    pub fn sparsa_solver_create(a: *const sparsa_csr, options: *const sparsa_solver_options,
                                result: *mut *mut sparsa_solver) -> sparsa_status;

    /// As sparsa_solver_create, for an operator. The solver works on its device, by a Krylov method, and
    /// takes a stated method on trust. The preconditioner must not need entries. It has no update and
    /// no nullspace.
    pub fn sparsa_solver_from_operator(a: *const sparsa_operator,
                                       options: *const sparsa_solver_options,
                                       result: *mut *mut sparsa_solver) -> sparsa_status;

    /// Solves one system for each column of b, starting from x0, or from zero if that is NULL. b and x0
    /// may be on any device and of any type that converts to the matrix's. x has the matrix's type and
    /// b's shape, may be on any device, and may be the same memory as b or x0. `report` may be NULL.
    /// After SPARSA_CONVERGENCE_ERROR, x holds the best iterate and `report` is filled too.
    pub fn sparsa_solver_solve(solver: *mut sparsa_solver, b: *const sparsa_view,
                               x: *const sparsa_view, x0: *const sparsa_view,
                               report: *mut sparsa_report) -> sparsa_status;

    /// As sparsa_solver_solve, for op(A) x = b with the same set-up. Unless the matrix is Hermitian, the
    /// caller's operators need their adjoints.
    pub fn sparsa_solver_solve_op(solver: *mut sparsa_solver, op: sparsa_op, b: *const sparsa_view,
                                  x: *const sparsa_view, x0: *const sparsa_view,
                                  report: *mut sparsa_report) -> sparsa_status;

    /// New values for the same pattern, in the order that sparsa_csr_with_values takes. The matrix that
    /// the solver was made from is not changed. If they are refused, the solver keeps the old ones.
    pub fn sparsa_solver_update(solver: *mut sparsa_solver,
                                values: *const sparsa_view) -> sparsa_status;

    /// As sparsa_solver_update, with the values of a matrix that has the same pattern.
    pub fn sparsa_solver_update_csr(solver: *mut sparsa_solver,
                                    a: *const sparsa_csr) -> sparsa_status;

    /// Later solves call `observer`, unless it is NULL, after every iteration, and so wait for the
    /// device each time. `context`, which may be NULL, is passed to it. The iterate of gmres moves only
    /// when a cycle ends, and more than 32 columns are solved and shown 32 at a time.
    pub fn sparsa_solver_observe(solver: *mut sparsa_solver, observer: sparsa_observer,
                                 context: *mut c_void) -> sparsa_status;

    /// The matrix with its latest values, on the device of the work. Later updates do not change it. A
    /// solver of an operator has none, which is a SPARSA_VALUE_ERROR.
    pub fn sparsa_solver_matrix(solver: *const sparsa_solver,
                                result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Gives the size, the type, and the device that the option came to.
    pub fn sparsa_solver_describe(solver: *const sparsa_solver,
                                  info: *mut sparsa_solver_info) -> sparsa_status;

    /// Fills the report of the latest solve. Before the first, only the set-up's fields are set.
    pub fn sparsa_solver_report(solver: *const sparsa_solver,
                                report: *mut sparsa_report) -> sparsa_status;

    /// The details of the latest solve, and the hierarchy as it now is.
    pub fn sparsa_solver_details(solver: *const sparsa_solver,
                                 result: *mut *mut sparsa_details) -> sparsa_status;

    /// The solver as an operator, for sparsa_solver_options_set_operator. With a stated method and
    /// maxiter, and no time limit or callback, it takes up to so many steps, unchecked; otherwise it
    /// solves. It sees the solver's updates, and the solver may be freed at once.
    pub fn sparsa_operator_from_solver(solver: *const sparsa_solver,
                                       result: *mut *mut sparsa_operator) -> sparsa_status;

    /// Frees a solver. Accepts NULL.
    pub fn sparsa_solver_free(solver: *mut sparsa_solver) -> sparsa_status;

    /// The values and the type of `pattern` are ignored. Of `options`, which may be NULL, it reads
    /// method ("auto", "cg", "bicgstab" or "direct"), device, rtol, atol and maxiter; a stated
    /// preconditioner, nullspace, time_limit or callback is a SPARSA_VALUE_ERROR.
    pub fn sparsa_batch_solver_create(pattern: *const sparsa_csr,
                                      options: *const sparsa_solver_options,
                                      result: *mut *mut sparsa_batch_solver) -> sparsa_status;

    /// `values`, b, x and x0 have a row for each member, and may be on any device. A row of `values` is
    /// in the order that sparsa_csr_with_values takes. x has a type that holds both `values` and b, and
    /// may overlap any input. x0 may be NULL. `outcomes` is NULL or has room on the host for every
    /// member, with the struct_size of the first set. `report`, which may be NULL, gets the outcome and
    /// method of the worst member, `columns`, `message`, `device` and `solve_seconds`. If any member
    /// fails the status is SPARSA_CONVERGENCE_ERROR, and every output is filled all the same.
    pub fn sparsa_batch_solver_solve(solver: *const sparsa_batch_solver, values: *const sparsa_view,
                                     b: *const sparsa_view, x: *const sparsa_view,
                                     x0: *const sparsa_view, outcomes: *mut sparsa_batch_outcome,
                                     report: *mut sparsa_report) -> sparsa_status;

    /// Gives the sizes of a member, and the device that the option came to.
    pub fn sparsa_batch_solver_describe(solver: *const sparsa_batch_solver,
                                        info: *mut sparsa_batch_solver_info) -> sparsa_status;

    /// Frees a solver. Accepts NULL.
    pub fn sparsa_batch_solver_free(solver: *mut sparsa_batch_solver) -> sparsa_status;

    /// `kind` is "amg", "jacobi", "block_jacobi", "chebyshev", "ilu" or "ic". Of `options`, which may be
    /// NULL, it reads device, nullspace and those of amg. They and A may be freed at once.
    pub fn sparsa_preconditioner_create(a: *const sparsa_csr, kind: *const c_char,
                                        options: *const sparsa_solver_options,
                                        result: *mut *mut sparsa_preconditioner) -> sparsa_status;

    /// z = M r, for each column of r, which may be of any type that converts to the matrix's. z has the
    /// matrix's type and r's shape. Both may be on any device, and they may be the same memory.
    pub fn sparsa_preconditioner_apply(m: *const sparsa_preconditioner, r: *const sparsa_view,
                                       z: *const sparsa_view) -> sparsa_status;

    /// As sparsa_solver_update, except that reuse "auto" never keeps the hierarchy.
    pub fn sparsa_preconditioner_update(m: *mut sparsa_preconditioner,
                                        values: *const sparsa_view) -> sparsa_status;

    /// As sparsa_preconditioner_update, with the values of a matrix that has the same pattern.
    pub fn sparsa_preconditioner_update_csr(m: *mut sparsa_preconditioner,
                                            a: *const sparsa_csr) -> sparsa_status;

    /// As sparsa_solver_matrix. It also gives the size, the type and the device.
    pub fn sparsa_preconditioner_matrix(m: *const sparsa_preconditioner,
                                        result: *mut *mut sparsa_csr) -> sparsa_status;

    /// Details that hold only the hierarchy, as it now is.
    pub fn sparsa_preconditioner_details(m: *const sparsa_preconditioner,
                                         result: *mut *mut sparsa_details) -> sparsa_status;

    /// M as an operator, for sparsa_solver_options_set_operator. It sees m's updates, and m may be
    /// freed at once.
    pub fn sparsa_operator_from_preconditioner(m: *const sparsa_preconditioner,
                                               result: *mut *mut sparsa_operator) -> sparsa_status;

    /// The same for the inverse that a factorisation applies.
    pub fn sparsa_operator_from_factorization(factors: *const sparsa_factorization,
                                              result: *mut *mut sparsa_operator) -> sparsa_status;

    /// Frees a preconditioner. Accepts NULL.
    pub fn sparsa_preconditioner_free(m: *mut sparsa_preconditioner) -> sparsa_status;

    /// Makes the default options.
    pub fn sparsa_lstsq_options_create(result: *mut *mut sparsa_lstsq_options) -> sparsa_status;

    /// Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR.
    ///
    /// ```text
    ///   method   "lsmr", the default, or "lsqr"
    ///   damp     by default 0
    ///   scaling  "columns" iterates on columns of unit norm, and so of many x finds the least in a
    ///            weighted norm; "auto" does that only where it pays and x is unique; "none" never
    ///   device   as a solver's
    ///   rtol     converged means |r| <= rtol |b|, or a normal residual of at most rtol |r|, and a small
    ///            estimated error; by default 1e-8, or 1e-5 in single precision
    ///   maxiter  by default ten times the lesser dimension, and at least 100000
    /// ```
    pub fn sparsa_lstsq_options_set(options: *mut sparsa_lstsq_options, name: *const c_char,
                                    value: *const c_char) -> sparsa_status;

    /// Frees options. Accepts NULL.
    pub fn sparsa_lstsq_options_free(options: *mut sparsa_lstsq_options) -> sparsa_status;

    /// For each column of b, sets that of x to what minimises |r|, and of many such to the least. A has
    /// any shape and rank. The work is in x's type, to which A, b and x0 must convert; the arrays may be
    /// on any device. x0, a starting guess, `options` and `report` may be NULL. Unless `details` is NULL
    /// it receives a new object, which the caller frees. After SPARSA_CONVERGENCE_ERROR, x holds the
    /// best iterate, and those two are given too.
    pub fn sparsa_csr_lstsq(a: *const sparsa_csr, b: *const sparsa_view, x: *const sparsa_view,
                            x0: *const sparsa_view, options: *const sparsa_lstsq_options,
                            report: *mut sparsa_report,
                            details: *mut *mut sparsa_details) -> sparsa_status;

    /// As sparsa_csr_lstsq, for an operator that has an adjoint, on its device. x has its precision.
    pub fn sparsa_operator_lstsq(a: *const sparsa_operator, b: *const sparsa_view,
                                 x: *const sparsa_view, x0: *const sparsa_view,
                                 options: *const sparsa_lstsq_options, report: *mut sparsa_report,
                                 details: *mut *mut sparsa_details) -> sparsa_status;

    /// For each element t of `times`, real or complex and in any order, computes exp(t A) b. x gets the
    /// results one under another, so it has b's columns, and b's rows once for each time. The work is on
    /// A's device and in x's type, to which A, b and the times must convert; the arrays may be on any
    /// device. Overflow is a SPARSA_VALUE_ERROR. So is a time that would take more than `max_products`
    /// products with A to reach; 0 stands for a million.
    pub fn sparsa_csr_expm_multiply(a: *const sparsa_csr, b: *const sparsa_view,
                                    times: *const sparsa_view, x: *const sparsa_view,
                                    max_products: i64) -> sparsa_status;

    /// As sparsa_csr_expm_multiply, for an operator. x has its precision. One that is Hermitian takes
    /// far fewer products.
    pub fn sparsa_operator_expm_multiply(a: *const sparsa_operator, b: *const sparsa_view,
                                         times: *const sparsa_view, x: *const sparsa_view,
                                         max_products: i64) -> sparsa_status;

    /// Makes the default options.
    pub fn sparsa_eigen_options_create(result: *mut *mut sparsa_eigen_options) -> sparsa_status;

    /// Sets one option. An unknown name or a bad value is a SPARSA_VALUE_ERROR.
    ///
    /// ```text
    ///   which    "smallest" or "largest", by real part, or "magnitude"; for eigs also
    ///            "smallest_imaginary" and "largest_imaginary". By default "smallest" for eigsh,
    ///            "magnitude" for eigs and "largest" for svds.
    ///   sigma    "1.5" or "1.5+2j": asks for the nearest to this instead; with which "above" or
    ///            "below", for the nearest on that side, which may be fewer than k
    ///   method   "auto", "dense", "krylov", "shift_invert" or "lobpcg"
    ///   rtol     a pair has converged if |A x - lambda M x| <= rtol |lambda| |M x|, or if that is only
    ///            rounding; by default 1e-8, or 1e-5 in single precision
    ///   maxiter  steps of a Krylov method, each with one product or solve, or of lobpcg
    ///   basis    the most vectors in a Krylov basis
    ///   device, time_limit, and for lobpcg preconditioner: as a solver's
    /// ```
    pub fn sparsa_eigen_options_set(options: *mut sparsa_eigen_options, name: *const c_char,
                                    value: *const c_char) -> sparsa_status;

    /// Sets "M", which makes the problem A x = lambda M x; NULL undoes that. The options share the
    /// matrix.
    pub fn sparsa_eigen_options_set_csr(options: *mut sparsa_eigen_options, name: *const c_char,
                                        given: *const sparsa_csr) -> sparsa_status;

    /// Sets "M"; "inverse", which applies that of A - sigma M, or without sigma that of M, in place of
    /// our solvers; or lobpcg's "preconditioner". NULL restores the default.
    pub fn sparsa_eigen_options_set_operator(options: *mut sparsa_eigen_options,
                                             name: *const c_char,
                                             given: *const sparsa_operator) -> sparsa_status;

    /// Copies "x0", guesses at the vectors as columns; or for lobpcg "near_nullspace" or "coordinates",
    /// which are as a solver's. NULL restores the default.
    pub fn sparsa_eigen_options_set_array(options: *mut sparsa_eigen_options, name: *const c_char,
                                          array: *const sparsa_view) -> sparsa_status;

    /// As sparsa_solver_options_set_callback.
    pub fn sparsa_eigen_options_set_callback(options: *mut sparsa_eigen_options,
                                             callback: sparsa_callback,
                                             context: *mut c_void) -> sparsa_status;

    /// Frees options. Accepts NULL.
    pub fn sparsa_eigen_options_free(options: *mut sparsa_eigen_options) -> sparsa_status;

    /// Finds k eigenvalues of a real symmetric or complex Hermitian A, each as often as it occurs. They
    /// rise, and their vectors are orthonormal, under M if there is one. `options` may be NULL. A k out
    /// of range, an A or M that is not Hermitian and an M with a negative eigenvalue are each a
    /// SPARSA_VALUE_ERROR.
    pub fn sparsa_csr_eigsh(a: *const sparsa_csr, options: *const sparsa_eigen_options,
                            spectrum: *mut sparsa_spectrum) -> sparsa_status;

    /// As sparsa_csr_eigsh, for an operator, on its device.
    pub fn sparsa_operator_eigsh(a: *const sparsa_operator, options: *const sparsa_eigen_options,
                                 spectrum: *mut sparsa_spectrum) -> sparsa_status;

    /// As sparsa_csr_eigsh, for any square A. Values and vectors are complex, the best first, and each
    /// vector has unit norm.
    pub fn sparsa_csr_eigs(a: *const sparsa_csr, options: *const sparsa_eigen_options,
                           spectrum: *mut sparsa_spectrum) -> sparsa_status;

    /// As sparsa_csr_eigs, for an operator, on its device.
    pub fn sparsa_operator_eigs(a: *const sparsa_operator, options: *const sparsa_eigen_options,
                                spectrum: *mut sparsa_spectrum) -> sparsa_status;

    /// Finds the k largest or smallest singular values of an A of any shape, falling, and orthonormal
    /// vectors with A v = s u. `options` may be NULL, and have no M, sigma or inverse.
    pub fn sparsa_csr_svds(a: *const sparsa_csr, options: *const sparsa_eigen_options,
                           spectrum: *mut sparsa_spectrum) -> sparsa_status;

    /// As sparsa_csr_svds, for an operator that has an adjoint, on its device.
    pub fn sparsa_operator_svds(a: *const sparsa_operator, options: *const sparsa_eigen_options,
                                spectrum: *mut sparsa_spectrum) -> sparsa_status;

    /// Makes `size` zeros.
    pub fn sparsa_buffer_create(size: i64, dtype: sparsa_dtype, device: sparsa_device,
                                result: *mut *mut sparsa_buffer) -> sparsa_status;

    /// Makes zeros on the host, pinned so that a stream of `device` copies them while the host goes on.
    /// Freeing them waits for the GPU. If `device` is the CPU they are ordinary memory.
    pub fn sparsa_buffer_pinned(size: i64, dtype: sparsa_dtype, device: sparsa_device,
                                result: *mut *mut sparsa_buffer) -> sparsa_status;

    /// Fills `view`, through which the buffer may be read and written until it is freed.
    pub fn sparsa_buffer_view(buffer: *mut sparsa_buffer, view: *mut sparsa_view) -> sparsa_status;

    /// Frees a buffer. Accepts NULL.
    pub fn sparsa_buffer_free(buffer: *mut sparsa_buffer) -> sparsa_status;

    /// Makes a stream. Threads may share it.
    pub fn sparsa_stream_create(device: sparsa_device,
                                result: *mut *mut sparsa_stream) -> sparsa_status;

    /// Sets `handle` to the stream's cudaStream_t, which lasts until it is freed; NULL on the CPU.
    pub fn sparsa_stream_handle(stream: *const sparsa_stream,
                                handle: *mut *mut c_void) -> sparsa_status;

    /// Queues a sparsa_copy between views that are on the host or on the stream's device. Pinned memory
    /// belongs to the copy until the stream has passed it; other host memory is free on return. Only
    /// views of one type and without gaps are copied beside other streams.
    pub fn sparsa_stream_copy(stream: *const sparsa_stream, from: *const sparsa_view,
                              to: *const sparsa_view) -> sparsa_status;

    /// Makes the stream's later work wait for `event`, which may be of another device.
    pub fn sparsa_stream_wait(stream: *const sparsa_stream,
                              event: *const sparsa_event) -> sparsa_status;

    /// Sets `done` to 1 if all that was queued has ended, else to 0.
    pub fn sparsa_stream_done(stream: *const sparsa_stream, done: *mut i32) -> sparsa_status;

    /// Waits until all that was queued has ended.
    pub fn sparsa_stream_synchronize(stream: *const sparsa_stream) -> sparsa_status;

    /// Frees a stream. Its work goes on. Accepts NULL.
    pub fn sparsa_stream_free(stream: *mut sparsa_stream) -> sparsa_status;

    /// Makes a mark behind a stream's work.
    pub fn sparsa_event_on_stream(stream: *const sparsa_stream,
                                  result: *mut *mut sparsa_event) -> sparsa_status;

    /// Makes a mark behind the library's work on a device, and so behind that of every stream.
    pub fn sparsa_event_on_device(device: sparsa_device,
                                  result: *mut *mut sparsa_event) -> sparsa_status;

    /// Sets `handle` to the event's cudaEvent_t, which lasts until it is freed; NULL on the CPU.
    pub fn sparsa_event_handle(event: *const sparsa_event,
                               handle: *mut *mut c_void) -> sparsa_status;

    /// Sets `done` to 1 if the work before the event has ended, else to 0.
    pub fn sparsa_event_done(event: *const sparsa_event, done: *mut i32) -> sparsa_status;

    /// Waits until the work before the event has ended.
    pub fn sparsa_event_synchronize(event: *const sparsa_event) -> sparsa_status;

    /// Waits for both events, which are of one device, and gives the time from `start` to `event`.
    pub fn sparsa_event_seconds_since(event: *const sparsa_event, start: *const sparsa_event,
                                      seconds: *mut f64) -> sparsa_status;

    /// Frees an event. Accepts NULL.
    pub fn sparsa_event_free(event: *mut sparsa_event) -> sparsa_status;

    /// Makes a context on `stream`, a cudaStream_t that outlives it, or on a new one if that is NULL.
    pub fn sparsa_context_create(device: sparsa_device, stream: *mut c_void,
                                 result: *mut *mut sparsa_context) -> sparsa_status;

    /// Until it leaves, the calling thread's work on the device is queued on the context's stream,
    /// beside that of other threads' contexts. It starts after what the library had queued before. While
    /// the caller captures that stream as a CUDA graph, products, preconditioners and solves that have
    /// run once before are captured. A context is open in one thread at a time.
    pub fn sparsa_context_enter(context: *const sparsa_context) -> sparsa_status;

    /// Leaves the context that this thread entered last. The library's later work waits for its work.
    pub fn sparsa_context_leave(context: *const sparsa_context) -> sparsa_status;

    /// Sets `stream` to its cudaStream_t, which is NULL on the CPU, and `capturing` to whether that is
    /// being captured.
    pub fn sparsa_context_stream(context: *const sparsa_context, stream: *mut *mut c_void,
                                 capturing: *mut i32) -> sparsa_status;

    /// Frees a context. Accepts NULL.
    pub fn sparsa_context_free(context: *mut sparsa_context) -> sparsa_status;

    /// Loads the `bytes` bytes at `image`, which are not kept. A faulty image is a SPARSA_VALUE_ERROR
    /// with the driver's log. The CPU, or a GPU that it has no code for, is a SPARSA_DEVICE_ERROR.
    pub fn sparsa_module_create(image: *const c_void, bytes: i64, device: sparsa_device,
                                result: *mut *mut sparsa_module) -> sparsa_status;

    /// As sparsa_module_create, for the content of a file.
    pub fn sparsa_module_from_file(path: *const c_char, device: sparsa_device,
                                   result: *mut *mut sparsa_module) -> sparsa_status;

    /// Finds a kernel by its symbol, which is the plain name of an extern "C" kernel. If there is none
    /// such, the message lists the kernels.
    pub fn sparsa_module_kernel(module: *const sparsa_module, name: *const c_char,
                                result: *mut *mut sparsa_kernel) -> sparsa_status;

    /// Frees a module. Once its kernels are freed too it is unloaded, which waits for the GPU. Accepts
    /// NULL.
    pub fn sparsa_module_free(module: *mut sparsa_module) -> sparsa_status;

    /// Fills `config` with the fewest blocks that have a thread for each item of `size`, and no shared
    /// memory. The kernel must skip the other threads. With `block` NULL, blocks have at most 256
    /// threads, shaped to suit `size`. In both, a y or z that is left as 0 counts as 1.
    pub fn sparsa_launch_config_covering(size: *const sparsa_dim3, block: *const sparsa_dim3,
                                         config: *mut sparsa_launch_config) -> sparsa_status;

    /// Lists the bytes of each parameter. Sets `count` to their number and writes at most `capacity` of
    /// them; `sizes` may be NULL if that is 0.
    pub fn sparsa_kernel_parameter_sizes(kernel: *const sparsa_kernel, sizes: *mut i64,
                                         capacity: i64, count: *mut i64) -> sparsa_status;

    /// Queues the kernel on a stream of its device, or behind the library's work if `stream` is NULL.
    /// The `count` arguments are copied; `arguments` may be NULL if there are none. An impossible
    /// `config`, or arguments of the wrong number or size, are a SPARSA_VALUE_ERROR.
    pub fn sparsa_kernel_launch(kernel: *const sparsa_kernel, stream: *const sparsa_stream,
                                config: *const sparsa_launch_config,
                                arguments: *const sparsa_kernel_argument,
                                count: i64) -> sparsa_status;

    /// Frees a kernel. Accepts NULL.
    pub fn sparsa_kernel_free(kernel: *mut sparsa_kernel) -> sparsa_status;

    /// Sorts a vector of uint32, int32 or float32 in place, with the same result on every device. Equal
    /// keys keep their order and their bits; -0 equals +0, and NaNs equal one another and exceed every
    /// number. Unless `values` is NULL each value moves with its key: it is a vector of any type on the
    /// keys' device, and lies apart from them.
    pub fn sparsa_sort(keys: *const sparsa_view, values: *const sparsa_view,
                       order: sparsa_sort_order) -> sparsa_status;

    /// Reads a Matrix Market, Rutherford-Boeing or Harwell-Boeing file, plain or gzipped, as float64 or
    /// complex128 on the host. With one of `sparse` and `dense` NULL, the other receives the matrix,
    /// whatever the file stores. With both, the one that suits the file receives it and the other is set
    /// to NULL. The caller frees it. Bad content is a SPARSA_VALUE_ERROR that gives the line.
    pub fn sparsa_read(path: *const c_char, sparse: *mut *mut sparsa_csr,
                       dense: *mut *mut sparsa_dense) -> sparsa_status;

    /// Writes Matrix Market from any device, gzipped if the name ends in ".gz". Values read back to the
    /// same bits. An existing file is replaced only once the new one is whole.
    pub fn sparsa_write_csr(path: *const c_char, a: *const sparsa_csr) -> sparsa_status;

    /// As sparsa_write_csr, for triplets.
    pub fn sparsa_write_coo(path: *const c_char, a: *const sparsa_coo) -> sparsa_status;

    /// As sparsa_write_csr, for a dense vector or matrix.
    pub fn sparsa_write_dense(path: *const c_char, dense: *const sparsa_view) -> sparsa_status;
}
