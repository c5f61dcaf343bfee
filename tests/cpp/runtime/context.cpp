// Execution contexts, and capture in a graph that the driver's own calls make.
#include <dlfcn.h>

#include "cpp/common.hpp"

TEST_SUITE_BEGIN("context");

namespace {

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  INFO(std::string(name));
  REQUIRE(reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...) == 0);
}

}  // namespace

TEST_CASE("a solve in a context is captured, and replayed for another b") {
  on_each_device([](Device device) {
    const Csr a = poisson(6).csr(Dtype::float64, device);
    Solver solver(a, {.method = "cg", .preconditioner = "chebyshev"});
    Vector right = make_vector(random_values(36, Dtype::float64, 1), Dtype::float64, device);
    Vector b(36, Dtype::float64, device);
    Vector x(36, Dtype::float64, device);
    const Context context(device);
    CHECK(context.device() == device);
    const Context::Scope inside(context);
    const auto work = [&] {
      spmv(1, a, right, 0, b);
      return solver.solve_into(b, x);
    };
    CHECK(work().converged);
    CHECK_FALSE(context.capturing());
    CHECK_CLOSE(x, values_of(right), 1e-7);
    CHECK_ERROR(ValueError, context.enter(), "open already");
    if (device.backend() != Backend::cuda) return;

    void* graph = nullptr;
    void* executable = nullptr;
    call_driver("cuStreamBeginCapture_v2", context.stream(), 0);
    CHECK(context.capturing());
    CHECK(work().reason == "captured");
    call_driver("cuStreamEndCapture", context.stream(), &graph);
    call_driver("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
    call_driver("cuGraphDestroy", graph);
    for (const unsigned seed : {2, 3}) {
      const Values next = random_values(36, Dtype::float64, seed);
      copy(make_vector(next, Dtype::float64, device), right);
      device.release_memory();
      call_driver("cuGraphLaunch", executable, context.stream());
      CHECK_CLOSE(x, next, 1e-7);
    }
    call_driver("cuGraphExecDestroy", executable);
    device.release_memory();
    CHECK(work().converged);
  });
}

TEST_SUITE_END();
