// What Vulkan leaves to the driver, or a driver gets wrong, and a right answer needs.
#pragma once

#include <cstdint>

namespace sparsa::vulkan {

/// Replaces `a` by fma(a, b, c), `x` by x / y, and adds `term` to `sum` so many `times`.
struct Probe {
  struct Numbers {
    double a;
    double b;
    double c;
    double x[2];
    double y[2];
    double term;
    double sum;
    int times;
  };
  Numbers* numbers;

  void operator()(std::int64_t /*only*/) const {
    Numbers n = *numbers;
    n.a = __builtin_fma(n.a, n.b, n.c);
    for (int i = 0; i < 2; ++i) n.x[i] /= n.y[i];
    for (int i = 0; i < n.times; ++i) n.sum += n.term;
    *numbers = n;
  }
};

}  // namespace sparsa::vulkan
