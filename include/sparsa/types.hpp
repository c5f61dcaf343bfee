// Element types and the small enumerations that the rest of the interface shares.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#define SPARSA_API __attribute__((visibility("default")))

namespace sparsa {

/// Sizes and positions.
using Index = std::int64_t;

/// A coefficient for any scalar type. With real data its imaginary part must be zero.
using Scalar = std::complex<double>;

/// The four scalar types, the two integer types that index arrays may have, and one for keys.
enum class Dtype { float32, float64, complex64, complex128, int32, int64, uint32 };

/// What a product does to its matrix first.
enum class Op { none, transpose, adjoint };

enum class Layout { row_major, column_major };

/// `automatic` takes the fastest route that repeats bit for bit. `vendor` takes cuSPARSE with CUDA,
/// which need not repeat, and the plain CSR loop on the CPU. With Vulkan it is `automatic`.
enum class Algorithm { automatic, vendor };

constexpr bool is_complex(Dtype dtype) {
  return dtype == Dtype::complex64 || dtype == Dtype::complex128;
}

constexpr bool is_integer(Dtype dtype) {
  return dtype == Dtype::int32 || dtype == Dtype::int64 || dtype == Dtype::uint32;
}

/// Bytes in one element.
constexpr Index size_of(Dtype dtype) {
  if (dtype == Dtype::float32 || dtype == Dtype::int32 || dtype == Dtype::uint32) return 4;
  return dtype == Dtype::complex128 ? 16 : 8;
}

/// "float64" and so on.
constexpr std::string_view name_of(Dtype dtype) {
  switch (dtype) {
    case Dtype::float32: return "float32";
    case Dtype::float64: return "float64";
    case Dtype::complex64: return "complex64";
    case Dtype::complex128: return "complex128";
    case Dtype::int32: return "int32";
    case Dtype::int64: return "int64";
    case Dtype::uint32: return "uint32";
  }
  return "unknown";
}

/// The C++ types that a Dtype stands for.
template <class T>
concept Element = std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>> ||
    std::is_same_v<T, std::uint32_t> ||
    (std::is_integral_v<T>&& std::is_signed_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));

template <Element T>
inline constexpr Dtype dtype_of = std::is_unsigned_v<T> ? Dtype::uint32
                                  : std::is_integral_v<T>
                                      ? (sizeof(T) == 4 ? Dtype::int32 : Dtype::int64)
                                  : std::is_floating_point_v<T>
                                      ? (sizeof(T) == 4 ? Dtype::float32 : Dtype::float64)
                                      : (sizeof(T) == 8 ? Dtype::complex64 : Dtype::complex128);

/// The library's version, as "major.minor.patch".
SPARSA_API const char* version();

namespace detail {
struct Access;
}

}  // namespace sparsa
