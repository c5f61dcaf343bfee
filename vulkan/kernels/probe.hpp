// What Vulkan leaves to the driver, and a right answer needs.
#pragma once

namespace sparsa::vulkan {

/// Replaces a, b and c by fma(a, b, c), and `tiny` by its half.
struct ProbeArithmetic {
  struct Numbers {
    double a;
    double b;
    double c;
    double tiny;
  };
  Numbers* numbers;

  void operator()(long /*only*/) const {
    numbers->a = __builtin_fma(numbers->a, numbers->b, numbers->c);
    numbers->tiny *= 0.5;
  }
};

}  // namespace sparsa::vulkan
