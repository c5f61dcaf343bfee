// Says which kernels have shaders, and runs one on the GPU under test, or else on the CPU.
#include <cstdio>
#include <cstdlib>

#include "none.hpp"
#include "some.hpp"

template <class K>
int has_shader() {
  return sparsa::detail::find_shader(typeid(K).name()) != nullptr ? 1 : 0;
}

int main() {
  std::printf("Scaled %d, Recursive %d, Printing %d, Counting %d, Unparsed %d\n",
              has_shader<Scaled>(), has_shader<Recursive>(), has_shader<Printing>(),
              has_shader<Counting>(), has_shader<Unparsed>());
  const char* named = std::getenv("SPARSA_TEST_GPU");
  const sparsa::Device gpu(named != nullptr ? named : "cpu");
  std::printf("the sum is %g\n",
              sparsa::portable::sum(sparsa::portable::compiled_for<Scaled>(gpu) ? gpu : "cpu", 4,
                                    Scaled{}));
}
