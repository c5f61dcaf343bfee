// What a launch costs through sparsa, beside the driver's own cuLaunchKernel.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <sparsa/sparsa.h>

#include <chrono>
#include <sparsa/buffer.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/error.hpp>
#include <sparsa/module.hpp>

#include "support/harness.hpp"

namespace {

constexpr std::string_view ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry add(.param .u64 total, .param .u64 unused, .param .f64 term, .param .u32 size) {
  .reg .u64 address;
  .reg .f64 value;
  ld.param.u64 address, [total];
  ld.param.f64 value, [term];
  red.add.f64 [address], value;
  ret;
})";

void require(bool holds, const char* what) {
  if (!holds) throw sparsa::Error(what);
}

template <class Function>
Function* driver(const char* name) {
  void* found = nullptr;
  cudaGetDriverEntryPointByVersion(name, &found, 13000, cudaEnableLegacyStream);
  require(found != nullptr, name);
  return reinterpret_cast<Function*>(found);
}

/// The host's time for one launch, in a burst that is too short to fill the GPU's queue.
double seconds_to_queue(sparsa::Device device, const std::function<void()>& launch) {
  constexpr int burst = 200;
  device.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < burst; ++i) launch();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / burst;
}

}  // namespace

int main() {
  const sparsa::Device device("cuda");
  sparsa::Buffer total(1, sparsa::Dtype::float64, device);
  auto* address = total.data<double>();
  double term = 1;
  int size = 1;
  double launches = 0;

  CUmodule module = nullptr;
  CUfunction function = nullptr;
  driver<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module, ptx.data());
  driver<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(&function, module, "add");
  const auto launch_kernel = driver<decltype(cuLaunchKernel)>("cuLaunchKernel");
  const auto by_driver = [&] {
    void* values[] = {&address, &address, &term, &size};
    launch_kernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, values, nullptr);
    ++launches;
  };

  const sparsa::Kernel kernel = sparsa::Module(ptx, device).kernel("add");
  const auto by_cpp = [&] {
    kernel.launch(sparsa::LaunchConfig::covering({size}), total, total, term, size);
    ++launches;
  };

  sparsa_device c_device = SPARSA_CPU;
  sparsa_module* c_module = nullptr;
  sparsa_kernel* c_kernel = nullptr;
  sparsa_device_find("cuda", &c_device);
  sparsa_module_create(ptx.data(), std::ssize(ptx), c_device, &c_module);
  sparsa_module_kernel(c_module, "add", &c_kernel);
  const auto by_c = [&] {
    const sparsa_launch_config config{sizeof config, {1, 1, 1}, {1, 1, 1}, 0};
    const sparsa_kernel_argument arguments[] = {
        {&address, 8}, {&address, 8}, {&term, 8}, {&size, 4}};
    sparsa_kernel_launch(c_kernel, nullptr, &config, arguments, 4);
    ++launches;
  };

  const std::vector<std::function<void()>> ways{by_driver, by_cpp, by_c};
  std::vector<std::vector<double>> bursts(ways.size());
  for (int round = 0; round < 101; ++round) {
    for (std::size_t i = 0; i < ways.size(); ++i) {
      bursts[i].push_back(seconds_to_queue(device, ways[i]));
    }
  }
  bench::Table table("A launch with four arguments, in microseconds, " + device.description(),
                     {{"Driver", "%.2f"}, {"C++", "%.2f"}, {"C", "%.2f"}});
  const auto add = [&](const char* label, std::vector<double> figures) {
    for (double& figure : figures) figure *= 1e6;
    table.add(label, figures);
  };
  add("to queue", {bench::median(bursts[0]), bench::median(bursts[1]), bench::median(bursts[2])});
  add("to queue and wait", bench::race(device, 5001, 1, ways));
  require(sparsa::to_std_vector<double>(total)[0] == launches, "some launches did not run");
  sparsa_kernel_free(c_kernel);
  sparsa_module_free(c_module);
}
