// Shows that a static link has kept every kernel of the CUDA layer, and that they are ready early.
#include <cstdio>
#include <sparsa/gallery.hpp>
#include <sparsa/solver.hpp>

#include "device/backend.hpp"
#include "device/launch_gpu.hpp"
#include "sparse/graph/kernels/components.hpp"

namespace {

bool has_kernel(const char* name) {
  const sparsa_backend* table = sparsa::detail::gpu_layer(sparsa::Backend::cuda).table;
  return table != nullptr && table->find_kernel(name) != nullptr;
}

sparsa::Report solve() {
  sparsa::Solver solver(sparsa::gallery::poisson({40, 40}),
                        {.preconditioner = "amg", .device = sparsa::Device("auto").name()});
  solver.solve(sparsa::Vector::ones(1600));
  return solver.report();
}

// A program's constructors run before those of an archive that it links.
const bool ready_before_main = has_kernel(typeid(sparsa::kernels::PlantForest).name());
const sparsa::Report report = solve();

}  // namespace

int main() {
  std::printf("solved on %s\n%s\n", report.device.c_str(), sparsa::why_no_gpu().c_str());
  const sparsa_backend* vulkan = sparsa::detail::gpu_layer(sparsa::Backend::vulkan).table;
  if (vulkan != nullptr &&
      vulkan->find_kernel(typeid(sparsa::kernels::PlantForest).name()) != nullptr)
    std::puts("it has shaders");
  const auto& names = sparsa::detail::gpu::kernels_in_use();
  bool all = ready_before_main;
  for (const char* name : names) all = all && has_kernel(name);
  if (all) std::printf("the layer has all %zu kernels\n", names.size());
}
