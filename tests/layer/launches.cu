// A small CUDA layer, which test_cuda_layer.py compiles for one kind of GPU or another. It prints
// why the device cannot be used, or how one recorded kernel follows the one before.
#include <cstdio>

#include "runtime/driver.hpp"
#include "runtime/execution.hpp"
#include "runtime/launch.cuh"

using namespace sparsa::cuda;

namespace {

struct Count {
  int* cell;
  SPARSA_INLINE void operator()(std::int64_t) const { ++*cell; }
};

bool second_launch_may_overlap(int* cell) {
  add_kernel<Count>();
  const Count kernel{cell};
  const sparsa_launch shape{1, 1, 1, nullptr, 0, 0};
  begin_capture(0, nullptr);
  for (int i = 0; i < 2; ++i) launch(0, find_kernel(typeid(Count).name()), &kernel, &shape);

  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream(0), &status, nullptr, &graph), "finding the graph");
  cudaGraphNode_t from = nullptr;
  cudaGraphNode_t to = nullptr;
  cudaGraphEdgeData edge{};
  std::size_t edges = 1;
  check(cudaGraphGetEdges(graph, &from, &to, &edge, &edges), "reading the graph");

  void* recording = nullptr;
  end_capture(0, &recording);
  replay(0, recording);
  return edge.type == cudaGraphDependencyTypeProgrammatic;
}

}  // namespace

int main() try {
  int count = 0;
  device_count(&count);
  sparsa_gpu_facts facts{};
  describe(0, &facts);
  CUcontext left = nullptr;
  SPARSA_DRIVER(cuCtxGetCurrent)(&left);

  int* cell = nullptr;
  check(cudaMalloc(&cell, sizeof(int)), "allocating");
  check(cudaMemset(cell, 0, sizeof(int)), "clearing");
  const bool overlaps = second_launch_may_overlap(cell);
  check(cudaMemcpy(&count, cell, sizeof(int), cudaMemcpyDeviceToHost), "copying");
  std::printf("%s, %s, counted %d\n", left != nullptr ? "a context" : "no context",
              overlaps ? "overlapping" : "in turn", count);
} catch (const Failure& failure) {
  std::puts(failure.what());
}
