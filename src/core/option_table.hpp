// The options of a public struct, listed once for reading, checking and comparing them.
#pragma once

#include <optional>
#include <span>
#include <sparsa/operator.hpp>
#include <variant>

#include "core/message.hpp"
#include "core/parameter.hpp"
#include "core/spelling.hpp"

namespace sparsa::detail {

template <class Options>
struct Option {
  template <class... Fields>
  using MemberOf = std::variant<Fields Options::*...>;

  const Parameter* parameter;
  MemberOf<std::string, std::variant<std::string, Dense>, std::variant<std::string, LinearOperator>,
           double, std::optional<double>, Index, std::optional<Index>, std::optional<Scalar>>
      member;

  /// Empty if it is unset, an array, an operator or a complex number.
  std::optional<std::string> text(const Options& options) const {
    return std::visit([&](auto field) { return text_of(options.*field); }, member);
  }

  /// Throws ValueError, and changes nothing, for a value that it cannot have.
  void set(Options& options, std::string_view text) const {
    const double number = parameter->read(parameter->name, text);
    std::visit(
        [&]<class Field>(Field Options::*field) {
          if constexpr (std::is_assignable_v<Field&, std::string>) {
            options.*field = std::string(text);
          } else if constexpr (std::is_same_v<decltype(std::optional(Field{})),
                                              std::optional<Index>>) {
            options.*field = parse_integer(parameter->name, text);
          } else {
            options.*field = number;
          }
        },
        member);
  }

 private:
  static std::optional<std::string> text_of(const std::string& word) { return word; }
  static std::optional<std::string> text_of(double number) { return number_text(number); }
  static std::optional<std::string> text_of(Index number) { return join(number); }
  static std::optional<std::string> text_of(Scalar) { return std::nullopt; }
  template <class Number>
  static std::optional<std::string> text_of(const std::optional<Number>& number) {
    return number ? text_of(*number) : std::nullopt;
  }
  template <class Other>
  static std::optional<std::string> text_of(const std::variant<std::string, Other>& either) {
    return either.index() == 0 ? text_of(std::get<0>(either)) : std::nullopt;
  }
};

template <class Options>
using OptionTable = std::span<const Option<Options>>;

/// Throws ValueError, with the nearest name, if there is none.
template <class Options>
const Option<Options>& find_option(OptionTable<Options> table, std::string_view name) {
  Words names;
  for (const Option<Options>& option : table) names.push_back(option.parameter->name);
  return table[check_choice("option", name, names)];
}

/// The words and numbers that are set. Throws ValueError for one that cannot be.
template <class Options>
Settings read_options(OptionTable<Options> table, const Options& options) {
  Settings settings;
  for (const Option<Options>& option : table) {
    const Parameter& parameter = *option.parameter;
    if (const auto text = option.text(options)) {
      settings.set(parameter, parameter.read(parameter.name, *text));
    }
  }
  return settings;
}

}  // namespace sparsa::detail
