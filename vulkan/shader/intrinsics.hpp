// What a shader has beyond plain C++. clang reads this before each file that becomes shaders.
#pragma once

#include <cstdint>
#include <sparsa/shader.hpp>
#include <typeinfo>

#include "interface.hpp"

#define SPARSA_SHADER
/// A variable that the threads of a block share. It starts with no value.
#define SPARSA_SHADER_SHARED [[gnu::section("sparsa_shared")]] static

// The translator knows these by name.
extern "C" {
[[gnu::const]] int sparsa_constant(int which);
[[gnu::const]] unsigned sparsa_block();
[[gnu::const]] unsigned sparsa_subgroup();
[[gnu::const]] unsigned sparsa_lane();
[[gnu::const]] double sparsa_device_fma(double a, double b, double c);
[[gnu::const]] double sparsa_device_divide(double a, double b);
void sparsa_sync_block();
// Within a subgroup.
[[gnu::const]] std::uint64_t sparsa_shuffle(std::uint64_t bits, int distance);
// Within a warp. Each is a subgroup's own operation, or in lockstep its twin below.
void sparsa_sync_warp();
[[gnu::const]] std::uint32_t sparsa_exchange_32(std::uint32_t bits, int distance);
[[gnu::const]] std::uint64_t sparsa_exchange_64(std::uint64_t bits, int distance);
/// The shared memory that follows all such variables.
alignas(16) extern char sparsa_scratch[];
}

namespace sparsa::shader {

inline int constant(Constant which) { return sparsa_constant(static_cast<int>(which)); }

/// Vulkan does not say which invocations form a subgroup, so threads are numbered by subgroups.
inline unsigned thread_in_block() {
  return (sparsa_subgroup() * constant(Constant::width) + sparsa_lane()) & 1023;
}

inline void sync_block() { sparsa_sync_block(); }
inline void sync_warp() { sparsa_sync_warp(); }

inline double shuffle(double value, int distance) {
  return __builtin_bit_cast(double,
                            sparsa_shuffle(__builtin_bit_cast(std::uint64_t, value), distance));
}

template <class T>
T exchange(T value, int distance) {
  if constexpr (sizeof(T) == 8) {
    return __builtin_bit_cast(
        T, sparsa_exchange_64(__builtin_bit_cast(std::uint64_t, value), distance));
  } else {
    return __builtin_bit_cast(
        T, sparsa_exchange_32(__builtin_bit_cast(std::uint32_t, value), distance));
  }
}

/// Vulkan has no atomic access to less than a word. Allocations are whole words.
template <class T>
struct PartOfWord {
  static constexpr unsigned bits = (1U << 8 * sizeof(T)) - 1;
  unsigned* word;
  unsigned shift;

  explicit PartOfWord(const T* address)
      : word(reinterpret_cast<unsigned*>(reinterpret_cast<std::uintptr_t>(address) / 4 * 4)),
        shift(reinterpret_cast<std::uintptr_t>(address) % 4 * 8) {}
};

template <class T>
T load_racing(const T* address) {
  if constexpr (sizeof(T) < 4) {
    const PartOfWord part(address);
    return static_cast<T>(load_racing(part.word) >> part.shift);
  } else {
    return __atomic_load_n(address, __ATOMIC_RELAXED);
  }
}

template <class T>
void store_racing(T* address, T value) {
  if constexpr (sizeof(T) < 4) {
    const PartOfWord part(address);
    for (unsigned seen = load_racing(part.word);;) {
      const unsigned wanted = (seen & ~(part.bits << part.shift)) | (value & part.bits)
                                                                        << part.shift;
      if (wanted == seen || __atomic_compare_exchange_n(part.word, &seen, wanted, false,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        return;
      }
    }
  } else {
    __atomic_store_n(address, value, __ATOMIC_RELAXED);
  }
}

/// AMD's driver does not let one thread pass on to other blocks what another wrote, nor fetch it
/// for another. So each writer makes the first call, and each reader the second.
inline void publish() { __atomic_thread_fence(__ATOMIC_RELEASE); }
inline void see_published() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }

/// True in the last of `count` threads to get here, and it does both of those. The counter starts
/// and ends at 0. Nobody waits, since Vulkan does not promise progress.
inline bool arrives_last(unsigned* counter, unsigned count) {
  if (__atomic_fetch_add(counter, 1, __ATOMIC_RELEASE) != count - 1) return false;
  see_published();
  __atomic_store_n(counter, 0, __ATOMIC_RELAXED);
  return true;
}

/// What the translator looks for: an object of this type in the section "sparsa_shaders".
struct Entry {
  const std::type_info* kernel;
  void (*run)(const char* arguments);
  detail::ShaderShape shape;
};

template <class K>
const K& kernel_in(const char* arguments) {
  static_assert(sizeof(K) <= most_kernel_bytes, "a kernel may hold at most 4,096 bytes");
  static_assert(alignof(K) <= kernel_offset);
  return *reinterpret_cast<const K*>(arguments + kernel_offset);
}

}  // namespace sparsa::shader

// The translator puts these in place of other calls.
extern "C" {

[[gnu::used]] inline std::uint64_t sparsa_exchange_64_in_lockstep(std::uint64_t bits,
                                                                  int distance) {
  using namespace sparsa::shader;
  auto* slots =
      reinterpret_cast<std::uint64_t*>(sparsa_scratch + constant(Constant::scratch_bytes));
  slots[thread_in_block()] = bits;
  sparsa_sync_block();
  bits = slots[thread_in_block() ^ distance];
  sparsa_sync_block();
  return bits;
}

[[gnu::used]] inline std::uint32_t sparsa_exchange_32_in_lockstep(std::uint32_t bits,
                                                                  int distance) {
  return sparsa_exchange_64_in_lockstep(bits, distance);
}

[[gnu::used]] inline void sparsa_sync_warp_in_lockstep() { sparsa_sync_block(); }

/// Vulkan lets fma round twice. There the product's error is found from halves of the factors
/// (Dekker, 1971) and the sum's by Knuth's two-sum, which is exact where c cancels the product.
[[gnu::used]] inline double sparsa_fma(double a, double b, double c) {
#pragma clang fp contract(off)
  using namespace sparsa::shader;
  if (constant(Constant::fuses) != 0) return sparsa_device_fma(a, b, c);
  // By its bits, since the usual multiplication would overflow for large numbers.
  const auto upper_half = [](double x) {
    const std::uint64_t rounded = __builtin_bit_cast(std::uint64_t, x) + (1 << 26);
    return __builtin_bit_cast(double, rounded >> 27 << 27);
  };
  const double a1 = upper_half(a);
  const double b1 = upper_half(b);
  const double product = a * b;
  const double of_product =
      (a1 * b1 - product) + a1 * (b - b1) + (a - a1) * b1 + (a - a1) * (b - b1);
  const double sum = product + c;
  const double taken = sum - product;
  const double error = ((product - (sum - taken)) + (c - taken)) + of_product;
  return error != 0 && __builtin_fabs(error) < __builtin_inf() ? sum + error : sum;
}

/// Vulkan lets a quotient be rough, and Mesa's is a times 1 / b, for which 49 / 49 is not 1. There
/// one step of Newton's mends it, after a scaling that keeps 1 / b in range.
[[gnu::used]] inline double sparsa_divide(double a, double b) {
  using namespace sparsa::shader;
  if (constant(Constant::divides) != 0) return sparsa_device_divide(a, b);
  const double scale = __builtin_fabs(b) > 0x1p1000    ? 0x1p-64
                       : __builtin_fabs(b) < 0x1p-1000 ? 0x1p64
                                                       : 1;
  a *= scale;
  b *= scale;
  const double inverse = sparsa_device_divide(1, b);
  const double rough = a * inverse;
  const double rest = sparsa_device_fma(-b, rough, a);
  const bool mends = rest != 0 && __builtin_fabs(rest) < __builtin_inf();
  return mends ? sparsa_device_fma(rest, inverse, rough) : rough;
}

/// The product of two floats is exact in double precision.
[[gnu::used]] inline float sparsa_fmaf(float a, float b, float c) {
  return static_cast<float>(double{a} * b + c);
}
}
