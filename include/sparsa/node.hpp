// A preconditioner with its parameters and its children.
#pragma once

#include <concepts>
#include <initializer_list>
#include <map>
#include <memory>
#include <sparsa/dense.hpp>
#include <sparsa/operator.hpp>
#include <sparsa/sparse.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace sparsa {

/// A value, with further nodes under keys. A preconditioner's value is the name of its type:
///
///     Node("chebyshev", {{"degree", 6}})
///     Node("product", {{"parts", Node::list({"amg", "ilu"})}})
///
/// The solver that it is given to checks the keys and the values.
class SPARSA_API Node {
 public:
  /// A word or a number as text; an array; an operator that stands for the inverse; or a sparse
  /// matrix, for a parameter that takes one.
  using Value = std::variant<std::string, std::shared_ptr<const Dense>, LinearOperator, Csr>;
  /// By dotted key, such as "parts.0.degree". The node's own value has the empty key.
  using Entries = std::map<std::string, Value, std::less<>>;
  /// The most in one tree. More throw ValueError.
  static constexpr std::size_t max_entries = 256;

  Node() = default;
  Node(std::string word) : entries_{{"", std::move(word)}} {}
  Node(const char* word) : Node(std::string(word)) {}
  Node(double number);
  template <std::integral Integer>
  Node(Integer number) : Node(std::to_string(number)) {}
  Node(Dense array) : entries_{{"", std::make_shared<const Dense>(std::move(array))}} {}
  Node(const Csr& matrix) : entries_{{"", matrix}} {}
  /// Also from a Preconditioner, or from `as_operator()` of a Solver or a Factorization.
  template <std::convertible_to<LinearOperator> Inverse>
  Node(const Inverse& inverse) : entries_{{"", static_cast<LinearOperator>(inverse)}} {}
  Node(std::string type, std::initializer_list<std::pair<std::string_view, Node>> parameters);

  /// With the keys "0", "1" and so on.
  static Node list(std::initializer_list<Node> items);

  /// Adds the entries of `value` under a dotted key. A last part "type" may be left out.
  void set(std::string_view key, const Node& value);
  /// Removes the one value at a key, if there is one.
  void unset(std::string_view key);

  const Entries& entries() const { return entries_; }
  /// A line "key=value" for each entry, as SolverOptions::set takes them, starting with
  /// "preconditioner.type=". Other values show as <array>, <operator> and <matrix>.
  std::string text() const;

 private:
  Entries entries_;
};

}  // namespace sparsa
