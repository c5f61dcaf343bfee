// The dense routines, by cuBLAS.
#include <cublas_v2.h>

#include <map>
#include <mutex>

#include "runtime.hpp"
#include "vendor.hpp"

namespace sparsa::cuda {
namespace {

const VendorLibrary& cublas_library() {
  static const VendorLibrary library("libcublas.so.13", "libcublasLt.so.13", "sparsa[cuda]");
  return library;
}

#define SPARSA_CUBLAS(function) SPARSA_VENDOR(cublas_library(), function)

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Failure(
      std::string("cuBLAS failed: ") + SPARSA_CUBLAS(cublasGetStatusString)(status),
      status == CUBLAS_STATUS_ALLOC_FAILED ? SPARSA_BACKEND_NO_MEMORY : SPARSA_BACKEND_FAILED);
}

cublasOperation_t operation(const sparsa_blas_operand& operand) {
  constexpr std::array operations{CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
  return operations.at(operand.op);
}

/// The six routines of one scalar type T, whose real type is R.
template <class T, class R, class Axpy, class Scal, class Dot, class Nrm2, class Gemv, class Gemm>
cublasStatus_t run(cublasHandle_t handle, sparsa_blas_call& call, Axpy axpy, Scal scal, Dot dot,
                   Nrm2 nrm2, Gemv gemv, Gemm gemm) {
  VendorScalar alpha_value(call.dtype, call.alpha);
  VendorScalar beta_value(call.dtype, call.beta);
  VendorScalar result(call.dtype, call.result);
  const auto* alpha = static_cast<T*>(alpha_value.get());
  const auto* beta = static_cast<T*>(beta_value.get());
  const auto* a = static_cast<T*>(call.a.data);
  const auto* b = static_cast<T*>(call.b.data);
  auto* c = static_cast<T*>(call.c.data);
  cublasStatus_t status = CUBLAS_STATUS_NOT_SUPPORTED;
  switch (call.routine) {
    case SPARSA_BLAS_AXPY: return axpy(handle, call.m, alpha, a, call.a.stride, c, call.c.stride);
    case SPARSA_BLAS_SCAL: return scal(handle, call.m, alpha, c, call.c.stride);
    case SPARSA_BLAS_DOT:
      status =
          dot(handle, call.m, a, call.a.stride, b, call.b.stride, static_cast<T*>(result.get()));
      break;
    case SPARSA_BLAS_NRM2:
      status = nrm2(handle, call.m, a, call.a.stride, static_cast<R*>(result.get()));
      break;
    case SPARSA_BLAS_GEMV: {
      const bool plain = call.a.op == 0;
      return gemv(handle, operation(call.a), plain ? call.m : call.k, plain ? call.k : call.m,
                  alpha, a, call.a.stride, b, call.b.stride, beta, c, call.c.stride);
    }
    case SPARSA_BLAS_GEMM:
      return gemm(handle, operation(call.a), operation(call.b), call.m, call.n, call.k, alpha, a,
                  call.a.stride, b, call.b.stride, beta, c, call.c.stride);
  }
  result.store(call.result);
  return status;
}

#define SPARSA_RUN(T, R, letter, dot, nrm2)                                                 \
  run<T, R>(handle, call, SPARSA_CUBLAS(cublas##letter##axpy_v2_64),                        \
            SPARSA_CUBLAS(cublas##letter##scal_v2_64), SPARSA_CUBLAS(cublas##dot##_v2_64),  \
            SPARSA_CUBLAS(cublas##nrm2##_v2_64), SPARSA_CUBLAS(cublas##letter##gemv_v2_64), \
            SPARSA_CUBLAS(cublas##letter##gemm_v2_64))

cublasStatus_t run_typed(cublasHandle_t handle, sparsa_blas_call& call) {
  switch (data_type(call.dtype)) {
    case CUDA_R_32F: return SPARSA_RUN(float, float, S, Sdot, Snrm2);
    case CUDA_R_64F: return SPARSA_RUN(double, double, D, Ddot, Dnrm2);
    case CUDA_C_32F: return SPARSA_RUN(cuComplex, float, C, Cdotc, Scnrm2);
    default: return SPARSA_RUN(cuDoubleComplex, double, Z, Zdotc, Dznrm2);
  }
}

}  // namespace

void blas(int device, sparsa_blas_call* call) {
  static std::mutex mutex;
  static auto* const handles = new std::map<int, cublasHandle_t>;
  const OnDevice on(device);
  const std::lock_guard lock(mutex);
  // A new handle works on the default stream, and these calls are never recorded.
  cublasHandle_t& handle = (*handles)[device];
  if (handle == nullptr) check(SPARSA_CUBLAS(cublasCreate_v2)(&handle));
  check(run_typed(handle, *call));
}

}  // namespace sparsa::cuda
