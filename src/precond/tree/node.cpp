// The public Node.
#include <sparsa/node.hpp>

#include "core/message.hpp"
#include "core/spelling.hpp"

namespace sparsa {
namespace {

std::string dotted(std::string_view head, std::string_view tail) {
  return detail::join(head, head.empty() || tail.empty() ? "" : ".", tail);
}

std::string_view without_type(std::string_view key) {
  if (key == "type") return {};
  return key.ends_with(".type") ? key.substr(0, key.size() - 5) : key;
}

std::string shown_value(const Node::Value& value) {
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  if (std::holds_alternative<LinearOperator>(value)) return "<operator>";
  return std::holds_alternative<Csr>(value) ? "<matrix>" : "<array>";
}

}  // namespace

Node::Node(double number) : Node(detail::number_text(number)) {}

Node::Node(std::string type, std::initializer_list<std::pair<std::string_view, Node>> parameters)
    : Node(std::move(type)) {
  for (const auto& [key, value] : parameters) set(key, value);
}

Node Node::list(std::initializer_list<Node> items) {
  Node all;
  for (int index = 0; const Node& item : items) all.set(std::to_string(index++), item);
  return all;
}

void Node::set(std::string_view key, const Node& value) {
  Entries merged = entries_;
  for (const auto& [below, each] : value.entries_) {
    merged.insert_or_assign(dotted(without_type(key), below), each);
  }
  if (merged.size() > max_entries) {
    detail::fail("a preconditioner's tree may have at most ", max_entries, " types and parameters");
  }
  entries_ = std::move(merged);
}

void Node::unset(std::string_view key) { entries_.erase(std::string(without_type(key))); }

std::string Node::text() const {
  std::string lines;
  for (const auto& [key, value] : entries_) {
    lines +=
        detail::join("preconditioner.", key.empty() ? "type" : key, '=', shown_value(value), '\n');
  }
  return lines;
}

}  // namespace sparsa
