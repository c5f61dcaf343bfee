// What one small product costs from C++, for calls.py: microseconds into a vector, and for a new
// one.
#include <iostream>
#include <sparsa/spmv.hpp>

#include "support/harness.hpp"

void bench::run(Context& context) {
  const sparsa::Device device("cuda");
  context.for_each_problem([&](const Problem& problem) {
    const sparsa::Csr a = problem.csr(device);
    const sparsa::Vector x = sparsa::Vector::ones(a.cols(), a.dtype(), device);
    sparsa::Vector y = a * x;
    const auto into = [&] { sparsa::spmv(1, a, x, 0, y); };
    const auto anew = [&] { y = a * x; };
    for (const double each : race(device, 9, 2000, {into, anew})) std::cout << 1e6 * each << '\n';
  });
}
