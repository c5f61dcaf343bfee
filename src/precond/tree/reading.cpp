#include "precond/tree/reading.hpp"

#include <algorithm>

#include "core/message.hpp"
#include "core/shown.hpp"
#include "core/spelling.hpp"

namespace sparsa::detail {
namespace {

using Kind = Parameter::Kind;

template <class Type>
const Type* named(std::span<const Type* const> all, std::string_view key, std::string_view name,
                  bool or_auto) {
  Words names(or_auto ? 1 : 0, "auto");
  for (const Type* type : all) names.push_back(type->name);
  const std::size_t place = check_choice(key, name, names);
  if (!or_auto) return all[place];
  return place > 0 ? all[place - 1] : nullptr;
}

/// The entries at and under one key.
struct Branch {
  std::string path;
  Node::Entries entries;

  const Node::Value* value() const { return entries.contains("") ? &entries.at("") : nullptr; }

  /// By the next part of their keys.
  std::map<std::string, Branch, std::less<>> branches() const {
    std::map<std::string, Branch, std::less<>> found;
    for (const auto& [key, each] : entries) {
      if (key.empty()) continue;
      const std::size_t dot = key.find('.');
      if (dot + 1 == key.size()) fail("the key ", shown(join(path, '.', key)), " ends in a dot");
      Branch& branch = found[key.substr(0, dot)];
      branch.path = join(path, '.', key.substr(0, dot));
      branch.entries.emplace(dot == std::string::npos ? "" : key.substr(dot + 1), each);
    }
    return found;
  }

  template <class Leaf>
  const Leaf& leaf(const char* what) const {
    if (entries.size() > 1 || value() == nullptr || !std::holds_alternative<Leaf>(*value())) {
      fail(path, " must be ", what);
    }
    return std::get<Leaf>(*value());
  }
  const std::string& text() const { return leaf<std::string>("one word or number"); }
  bool is_auto() const {
    const auto* word = entries.size() == 1 ? std::get_if<std::string>(value()) : nullptr;
    return word != nullptr && *word == "auto";
  }
};

const MethodType& iterative_method(const Branch& branch) {
  if (branch.text() == direct_method.name) fail(branch.path, " must iterate; use the type direct");
  std::vector<const MethodType*> all(method_types().begin(), method_types().end());
  std::erase(all, &direct_method);
  return *named<MethodType>(all, branch.path, branch.text(), false);
}

NodeSpec read_node(const Branch& branch, const Parameter* role);

// NOLINTBEGIN(misc-no-recursion): a tree has few entries, and each level needs one
void read_parameter(const Parameter& parameter, const Branch& branch, NodeSpec& node) {
  switch (parameter.kind) {
    case Kind::method: return;
    case Kind::array:
      return node.settings.set(parameter, branch.leaf<std::shared_ptr<const Dense>>("an array"));
    case Kind::matrix: return node.settings.set(parameter, branch.leaf<Csr>("a sparse matrix"));
    case Kind::node:
      if (node.type->derives && branch.is_auto()) return;
      return node.children.push_back(read_node(branch, &parameter));
    case Kind::nodes: {
      const auto items = branch.branches();
      if (branch.value() != nullptr) fail(branch.path, " must be a list, with the keys 0, 1, ...");
      for (std::size_t index = 0; index < items.size(); ++index) {
        const auto item = items.find(join(index));
        if (item == items.end()) {
          fail(branch.path, '.', index, " is missing: the keys of a list are 0, 1, ... in turn");
        }
        node.children.push_back(read_node(item->second, &parameter));
      }
      return;
    }
    default: node.settings.set(parameter, parameter.read(branch.path, branch.text()));
  }
}

NodeSpec read_node(const Branch& branch, const Parameter* role) {
  NodeSpec node{.type = &given_type, .path = branch.path, .role = role};
  if (branch.value() == nullptr) fail(branch.path, ".type is missing");
  if (const auto* name = std::get_if<std::string>(branch.value())) {
    node.type = type_named(branch.path, *name, false);
  } else if (const auto* given = std::get_if<LinearOperator>(branch.value())) {
    node.given = *given;
  } else {
    fail(branch.path, " must be a preconditioner, not ",
         std::holds_alternative<Csr>(*branch.value()) ? "a matrix" : "an array");
  }

  const auto branches = branch.branches();
  std::vector<const Parameter*> parameters = node.type->parameters;
  // A method brings its own parameters.
  for (const Parameter* parameter : node.type->parameters) {
    if (parameter->kind != Kind::method) continue;
    const auto stated = branches.find(parameter->name);
    node.method = stated == branches.end() ? &gmres_method : &iterative_method(stated->second);
    parameters.insert(parameters.end(), node.method->parameters);
  }

  Words names;
  for (const Parameter* parameter : parameters) names.push_back(parameter->name);
  for (const auto& [name, below] : branches) {
    if (names.empty())
      fail("unknown key ", shown(below.path), ": ", node.type->name, " has no parameters");
    if (std::ranges::find(names, name) == names.end()) {
      fail("unknown key ", shown(below.path), " for ", node.type->name, ": ",
           choices_for(name, names));
    }
  }
  for (const Parameter* parameter : parameters) {
    if (const auto stated = branches.find(parameter->name); stated != branches.end()) {
      read_parameter(*parameter, stated->second, node);
    } else if (node.type->derives) {
      continue;
    } else if (parameter->kind == Kind::nodes) {
      fail(node.key(*parameter), " is missing: ", node.type->name, " needs at least one");
    } else if (parameter->kind == Kind::node) {
      node.children.push_back(
          {.type = &none_type, .path = node.key(*parameter), .role = parameter});
    }
  }
  return node;
}
// NOLINTEND(misc-no-recursion)

// NOLINTNEXTLINE(misc-no-recursion): a tree has few entries
void note_served(NodeSpec& node, const MethodType* method) {
  node.served = method;
  for (NodeSpec& child : node.children) note_served(child, node.method ? node.method : method);
}

}  // namespace

const MethodType* method_named(std::string_view key, std::string_view name) {
  return named(method_types(), key, name, true);
}

const PreconditionerType* type_named(std::string_view key, std::string_view name, bool or_auto) {
  return named(preconditioner_types(), key, name, or_auto);
}

NodeSpec read_tree(const Node& tree, const MethodType* method) {
  NodeSpec root = read_node({"preconditioner", tree.entries()}, nullptr);
  note_served(root, method);
  return root;
}

// NOLINTNEXTLINE(misc-no-recursion): a tree has few entries
bool same_node(const NodeSpec& a, const NodeSpec& b) {
  return a.type == b.type && a.method == b.method && a.settings.alike(b.settings) &&
         std::ranges::equal(a.children, b.children, same_node);
}

const NodeSpec* NodeSpec::child(const Parameter& parameter) const {
  const auto found = std::ranges::find(children, &parameter, &NodeSpec::role);
  return found == children.end() ? nullptr : &*found;
}

std::string NodeSpec::label() const {
  return role != nullptr ? join(type->name, " (", path, ')') : std::string(type->name);
}

std::string NodeSpec::key(const Parameter& parameter) const {
  return join(path, path.empty() ? "" : ".", parameter.name);
}

}  // namespace sparsa::detail
