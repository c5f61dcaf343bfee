// Checked conversions between the types of sparsa.h and those of the C++ interface. `name` is the
// parameter that an error message blames. What is exported is for libsparsa_mpi.
#pragma once

#include <algorithm>
#include <optional>
#include <sparsa/sparse.hpp>
#include <vector>

#include "capi/barrier.hpp"

struct sparsa_dense {
  sparsa::Dense value;
};
struct sparsa_csr {
  sparsa::Csr value;
};
struct sparsa_coo {
  sparsa::Coo value;
};

namespace sparsa::capi {

SPARSA_API void check_pointer(const void* pointer, const char* name);
SPARSA_API void check_struct_size(Index stated, Index actual, const char* name);
/// For a list that the caller has made room for.
void check_list(const void* list, const char* name, Index capacity, const Index* count);

template <class T>
T& required(T* pointer, const char* name) {
  check_pointer(pointer, name);
  return *pointer;
}

/// The C++ object behind a handle.
template <class Handle>
auto& object(Handle* handle, const char* name) {
  return required(handle, name).value;
}

/// The size that a struct which has since grown had in release 0.1. Programs still pass that.
template <class Struct>
inline constexpr Index first_size = sizeof(Struct);
template <>
inline constexpr Index first_size<sparsa_outcome> = offsetof(sparsa_outcome, error);
template <>
inline constexpr Index first_size<sparsa_report> = offsetof(sparsa_report, error);

/// A struct that opens with its size.
template <class Struct>
Struct& sized(Struct* pointer, const char* name) {
  const Index stated = required(pointer, name).struct_size;
  if (stated != first_size<Struct>) check_struct_size(stated, sizeof(Struct), name);
  return *pointer;
}

template <class Struct>
void check_optional(Struct* pointer, const char* name) {
  if (pointer != nullptr) sized(pointer, name);
}

/// Runs `make` behind the barrier and hands what it returns to the caller as a new handle.
template <class Handle, class Make>
sparsa_status created(const char* function, Handle** result, const Make& make) {
  return guarded(function, [&] {
    check_pointer(result, "result");
    *result = new Handle{make()};
  });
}

template <class Handle>
sparsa_status freed(Handle* handle) {
  delete handle;
  return SPARSA_OK;
}

template <class T>
void fill_list(const std::vector<T>& items, T* list, Index capacity, Index* count) {
  *count = std::ssize(items);
  std::copy_n(items.begin(), std::min(capacity, *count), list);
}

const char* to_text(const char* text, const char* name);
Device to_device(sparsa_device device, const char* name = "device");
Dtype to_dtype(sparsa_dtype dtype, const char* name = "dtype");
Layout to_layout(sparsa_layout layout);
Op to_op(sparsa_op op, const char* name = "op");
Algorithm to_algorithm(sparsa_algorithm algorithm);
SPARSA_API View to_view(const sparsa_view* view, const char* name);
inline std::optional<ConstView> to_optional_view(const sparsa_view* view, const char* name) {
  if (view == nullptr) return std::nullopt;
  return to_view(view, name);
}
/// An output of `size` int64s.
View to_list(const sparsa_view* view, const char* name, Index size);
inline Scalar to_scalar(sparsa_scalar scalar) { return {scalar.real, scalar.imag}; }

SPARSA_API sparsa_device from_device(Device device);
SPARSA_API sparsa_dtype from_dtype(Dtype dtype);
sparsa_view from_view(ConstView view);

}  // namespace sparsa::capi
