// Calls a function of sparsa.h with each pointer null and each struct size wrong.
#pragma once

#include <tuple>

#include "capi_support.hpp"

namespace capi {

/// Marks an argument that may be null.
template <class T>
struct Optional {
  T pointer;
  operator T() const { return pointer; }
};
template <class T>
Optional(T) -> Optional<T>;

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<Optional<T>> = true;

template <class T>
concept PointerToSized = requires(T pointer) {
  pointer->struct_size;
};

/// Calls a function with each of its good arguments spoiled in turn, and then with none.
template <class... Parameters, class... Arguments>
void check_guards(const std::string& name, sparsa_status (*function)(Parameters...),
                  const Arguments&... arguments) {
  const std::tuple<Parameters...> good{arguments...};
  const auto spoil = [&]<std::size_t Position>(std::integral_constant<std::size_t, Position>,
                                               bool may_be_null) {
    using Parameter = std::tuple_element_t<Position, std::tuple<Parameters...>>;
    INFO(name, ", argument ", Position + 1);
    auto spoiled = good;
    if constexpr (std::is_pointer_v<Parameter>) {
      std::get<Position>(spoiled) = nullptr;
      if (!may_be_null)
        CHECK_STATUS(SPARSA_VALUE_ERROR, std::apply(function, spoiled), name, "NULL");
    }
    if constexpr (PointerToSized<Parameter>) {
      auto copy = *std::get<Position>(good);
      std::get<Position>(spoiled) = &copy;
      for (const int64_t size : {int64_t{0}, copy.struct_size - 8, copy.struct_size + 8}) {
        copy.struct_size = size;
        CHECK_STATUS(SPARSA_VALUE_ERROR, std::apply(function, spoiled), name, "struct_size");
      }
    }
  };
  [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    (spoil(std::integral_constant<std::size_t, Position>(), is_optional<Arguments>), ...);
  }
  (std::index_sequence_for<Parameters...>());
  INFO(name);
  REQUIRE_OK(std::apply(function, good));
}

#define CHECK_GUARDS(function, ...) check_guards(#function, function, __VA_ARGS__)

}  // namespace capi
