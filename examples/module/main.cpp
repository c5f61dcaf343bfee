// Loads the PTX that the build made from scale.cu, and runs it on a buffer.
#include <module_kernels.h>

#include <cstdio>
#include <sparsa/buffer.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/error.hpp>
#include <sparsa/module.hpp>

int main() try {
  const sparsa::Device gpu("cuda");
  const sparsa::Kernel scale = sparsa::Module(scale_ptx, gpu).kernel("scale");

  sparsa::Buffer x(std::vector{1.0, 2.0, 3.0}, gpu);
  scale.launch(sparsa::LaunchConfig::covering({x.size()}), x, 10.0, x.size());

  const std::vector<double> result = sparsa::to_std_vector<double>(x);
  std::printf("x = %g %g %g\n", result[0], result[1], result[2]);
} catch (const sparsa::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
