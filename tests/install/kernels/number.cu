#include <number.h>
#include <sparsa/sparsa.h>

#if !defined(__CUDA_ARCH__) && !defined(__OPTIMIZE__)
#error Host code is not optimised.
#endif

constexpr int number = FROM_HEADER + DEFINED + FROM_OPTION + SPARSA_OK;

extern "C" __global__ void store_number(int* place) { *place = number; }

extern "C" int number_on_host() { return number; }

/// 0 without a GPU.
extern "C" int number_on_gpu() {
  int* place = nullptr;
  if (cudaMalloc(&place, sizeof(int)) != cudaSuccess) return 0;
  store_number<<<1, 1>>>(place);
  int value = -1;
  cudaMemcpy(&value, place, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(place);
  return value;
}
