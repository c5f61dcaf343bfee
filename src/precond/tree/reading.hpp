// From a caller's names and dotted keys to descriptors.
#pragma once

#include "precond/tree/type.hpp"

namespace sparsa::detail {

/// Null for "auto", which a type may be only if `or_auto`. They throw ValueError, naming `key`, for
/// a name that is unknown.
const MethodType* method_named(std::string_view key, std::string_view name);
const PreconditionerType* type_named(std::string_view key, std::string_view name, bool or_auto);

/// Throws ValueError, with the path, for a key or a value that no matrix could use.
NodeSpec read_tree(const Node& tree, const MethodType* method = nullptr);

}  // namespace sparsa::detail
