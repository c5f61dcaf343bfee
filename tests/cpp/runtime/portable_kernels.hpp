// Kernels as a user writes them.
#pragma once

#include <sparsa/portable.hpp>

namespace users {

using sparsa::Index;

template <class T>
struct AddRamp {
  T slope;
  T* x;
  SPARSA_PORTABLE void operator()(Index i) const { x[i] += slope * static_cast<T>(i); }
};

struct Read {
  const double* x;
  SPARSA_PORTABLE double operator()(Index i) const { return x[i]; }
};

/// y = A x for the matrix of gallery::poisson({n}).
struct SecondDifference {
  Index n;
  const double* x;
  double* y;
  SPARSA_PORTABLE void operator()(Index i) const {
    y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0);
  }
};

/// One function of <cmath>, by its number.
template <class T>
struct Evaluate {
  static constexpr int functions = 23;
  const T* x;
  T* y;

  SPARSA_PORTABLE static T of(int which, T v) {
    const T size = std::fabs(v);
    switch (which) {
      case 0: return std::sin(v);
      case 1: return std::cos(1000 * v);
      case 2: return std::tan(v);
      case 3: return std::exp(v);
      case 4: return std::log(size);
      case 5: return std::pow(size, v);
      case 6: return std::atan2(v, T{0.5});
      case 7: return std::tanh(v);
      case 8: return std::sqrt(size);
      case 9: return std::cbrt(v);
      case 10: return std::hypot(v * T{1e30F}, T{1e29F});
      case 11: return std::floor(v) + std::ceil(v) / 32 + std::trunc(v) / 1024;
      case 12: return std::round(v) + std::rint(v) / 32;
      case 13: return std::fmod(v, T{0.75});
      case 14: return std::fmax(v, T{1}) + std::fmin(v, T{-1}) / 32;
      case 15: return std::ldexp(v, std::ilogb(v));
      case 16: return std::copysign(T{2}, v) / v;
      case 17: return std::fma(v, v, -(T{1} * static_cast<int>(v * v)));
      case 18: return std::isfinite(std::exp(100 * v * v)) ? 1 : 2;
      case 19: return static_cast<T>(std::lround(v) + 32 * std::llrint(v));
      case 20: {
        int exponent = 0;
        const T fraction = std::frexp(v, &exponent);
        return fraction * static_cast<T>(20 + exponent);
      }
      case 21: {
        T whole = 0;
        const T fraction = std::modf(v, &whole);
        return fraction + 2 * whole;
      }
      default: return std::erf(v);
    }
  }
  SPARSA_PORTABLE void operator()(Index i) const { y[i] = of(i % functions, x[i / functions]); }
};

/// What a shader has no direct way to say: jumps out of nested loops, a table, arrays on the stack
/// and in the arguments, a pointer into either, narrow numbers, and negative remainders.
struct Tangle {
  short steps[6];
  const int* numbers;

  SPARSA_PORTABLE double operator()(Index i) const {
    static constexpr signed char turns[] = {3, -1, 4, -1, 5, -9, 2};
    int own[9];
    char marks[5] = {};
    for (int k = 0; k < 9; ++k) own[k] = numbers[(i + k) % 64] * turns[(i + k) % 7];
    const int* lists[] = {own, numbers};
    Index sum = 0;
    for (int a = 0; a < i % 7; ++a) {
      for (int b = 0; b < 6; ++b) {
        const int value = lists[(a + b) % 2][(a * b + i) % 9] % 11;
        marks[(value + 11) % 5] += static_cast<char>(steps[(a + b) % 6] % 5);
        if (value == -7) return static_cast<double>(sum + marks[a % 5]);
        if (value == 3) goto done;
        if (value < -3) break;
        if (value % 2 == 0) continue;
        for (auto bits = static_cast<unsigned long long>(value + 20) << (i % 50); bits > 9;
             bits /= 3)
          sum += static_cast<Index>(bits % 4);
      }
      sum = -sum / 2 + marks[a % 5];
    }
    sum += 1000;
  done:
    return static_cast<double>(sum * 3 + marks[i % 5]);
  }
};

/// 64-bit arithmetic that a driver has got wrong, on numbers that all lanes share and on others.
struct LongNumbers {
  Index a;
  Index b;
  Index c;
  const int* small;
  Index* found;

  SPARSA_PORTABLE Index of(Index i) const {
    const Index shared = (a / b + 1) * 3 + a % b / c;
    const auto big = static_cast<std::uint64_t>(small[i]);
    const bool overflows = big != 0 && static_cast<std::uint64_t>(b) > ~std::uint64_t{0} / big;
    return shared + (overflows ? 1000 : 0) + (Index{small[i]} << 31) / (c - i) +
           (a + small[i]) % (i + 1);
  }
  SPARSA_PORTABLE void operator()(Index i) const { found[i] = of(i); }
};

/// Small structures by value, a pointer that is loaded from one of two places, and a mutable
/// member.
struct Odds {
  struct Colour {
    signed char r, g, b;
  };
  struct Fields {
    int low : 12;
    int high : 12;
    char last;
  };
  struct Place {
    const Colour* colour;
    int step;
  };
  Place given;
  mutable int room[4];

  SPARSA_PORTABLE static Colour turned(Colour c) { return {c.g, c.b, c.r}; }

  SPARSA_PORTABLE int operator()(Index i) const {
    const Colour own[2] = {turned(given.colour[i % 5]), given.colour[(i + 1) % 5]};
    const Place local{own + i / 2 % 2, 2};
    const Place& place = i % 2 == 0 ? local : given;
    const Colour colour = *place.colour;
    Fields fields[2] = {{colour.r * 9, colour.g * 9, 1}, {colour.b, -place.step, 2}};
    fields[i % 3 % 2].high -= colour.b;
    for (int k = 0; k < 4; ++k) room[k] = k * fields[k % 2].low + fields[k / 2].high;
    if (i == 3) [[unlikely]]
      return 0;
    return room[i % 4] + fields[i % 2].last;
  }
};

struct Divide {
  const double* x;
  double* y;
  SPARSA_PORTABLE void operator()(Index i) const { y[i] = x[2 * i] / x[2 * i + 1]; }
};

struct Forgotten {
  SPARSA_PORTABLE int operator()(Index i) const { return static_cast<int>(i); }
};

SPARSA_GPU_KERNELS(AddRamp<double>, AddRamp<int>);
SPARSA_GPU_KERNELS(Read, SecondDifference, Evaluate<float>, Evaluate<double>, Tangle, LongNumbers,
                   Odds, Divide);

}  // namespace users
