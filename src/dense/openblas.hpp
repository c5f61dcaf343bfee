// OpenBLAS, opened when first needed and held to the thread that calls it.
#pragma once

namespace sparsa::detail {

/// The library of the Python package scipy-openblas32, or else the system's.
struct OpenBlas {
  using Gemm = void(const char* form_a, const char* form_b, const int* m, const int* n,
                    const int* k, const void* alpha, const void* a, const int* a_stride,
                    const void* b, const int* b_stride, const void* beta, void* c,
                    const int* c_stride);
  Gemm* dgemm = nullptr;
  Gemm* zgemm = nullptr;
  int (*threads)() = nullptr;
  void (*set_threads)(int) = nullptr;
};

/// Null if there is none.
const OpenBlas* openblas();

/// Spans a call. If the program uses the same library with threads, it has one until the last call
/// ends. A fork waits for the calls, since OpenBLAS takes a lock within them.
class OpenBlasCall {
 public:
  explicit OpenBlasCall(const OpenBlas& library);
  OpenBlasCall(const OpenBlasCall&) = delete;
  OpenBlasCall& operator=(const OpenBlasCall&) = delete;
  ~OpenBlasCall();

 private:
  const OpenBlas& library_;
};

}  // namespace sparsa::detail
