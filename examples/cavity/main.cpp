// The lid-driven cavity, on a GPU if there is one and otherwise on the CPU.
//
//   cavity [CELLS [TIME [PICTURE.svg]]]
//
// It takes the first steps twice: with its own Jacobi sweeps for the pressure, and with sparsa's
// multigrid. Multigrid then goes on until TIME. The defaults are 64, 20 and cavity.svg.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sparsa/stream.hpp>
#include <vector>

#include "cavity.hpp"
#include "results.hpp"

namespace {

using cavity::Cavity;
using sparsa::Device;
using sparsa::Event;

constexpr int compared_steps = 5;

void take_steps(Cavity& flow, long steps, const char* method, const char* unit) {
  const Device device = flow.velocity().device();
  const Event start(device);
  long work = 0;
  for (long step = 0; step < steps; ++step) work += flow.step();
  const double seconds = Event(device).seconds_since(start);
  std::printf("%-9s %6ld steps %10.2f ms %8ld %s\n", method, steps, 1e3 * seconds, work, unit);
}

std::vector<double> on_host(const Cavity& flow) {
  return sparsa::to_std_vector<double>(flow.velocity());
}

/// Loads the kernels of both methods, so that neither is timed with that.
void warm_up(int n, Device device) {
  Cavity(8, device).step();
  Cavity flow(n, device);
  flow.use_multigrid();
  flow.step();
}

void compare_methods(Cavity& flow) {
  take_steps(flow, compared_steps, "Jacobi", "sweeps");
  const std::vector<double> by_jacobi = on_host(flow);

  flow.come_to_rest();
  const Event start(flow.velocity().device());
  flow.use_multigrid();
  std::printf("multigrid       set-up %10.2f ms\n",
              1e3 * Event(start.device()).seconds_since(start));
  take_steps(flow, compared_steps, "multigrid", "iterations");

  const std::vector<double> by_multigrid = on_host(flow);
  double difference = 0;
  for (std::size_t i = 0; i < by_jacobi.size(); ++i) {
    difference = std::max(difference, std::abs(by_jacobi[i] - by_multigrid[i]));
  }
  std::printf("the two flows differ by %.1e\n", difference);
}

}  // namespace

int main(int argc, char** argv) try {
  const long cells = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 64;
  const double time = argc > 2 ? std::strtod(argv[2], nullptr) : 20;
  const char* picture = argc > 3 ? argv[3] : "cavity.svg";
  if (argc > 4 || cells < 16 || cells > 4096 || cells % 2 != 0 || !(time >= 0 && time <= 1000)) {
    std::fputs(
        "usage: cavity [CELLS [TIME [PICTURE.svg]]], with CELLS even and from 16 to 4096, "
        "and TIME from 0 to 1000\n",
        stderr);
    return 2;
  }
  const int n = static_cast<int>(cells);

  const bool has_gpu_code = sparsa::portable::compiled_for_gpu<cavity::Advect>();
  const Device device(has_gpu_code ? "auto" : "cpu");
  std::printf("%d x %d cells on %s (%s)%s\n", n, n, device.name().c_str(),
              device.description().c_str(), has_gpu_code ? "" : ", built without nvcc");
  std::printf("each pressure starts from the last and ends at |b - A p| <= %g |b|\n",
              cavity::tolerance);

  warm_up(n, device);
  Cavity flow(n, device);
  compare_methods(flow);

  const long further = std::lround(time / flow.dt()) - compared_steps;
  if (further <= 0) return 0;
  take_steps(flow, further, "multigrid", "iterations");

  std::vector<double> values = on_host(flow);
  const cavity::Velocity velocity{n, values.data(), values.data() + n * n};
  cavity::compare_with_published(velocity);
  cavity::draw(velocity, picture);
  std::printf("drew %s\n", picture);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
