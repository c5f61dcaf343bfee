#include "solve/options.hpp"

#include <algorithm>
#include <array>

#include "precond/amg/type.hpp"
#include "precond/tree/reading.hpp"

namespace sparsa {
namespace detail {
namespace {

using Kind = Parameter::Kind;
constexpr std::string_view automatic = "auto";

// Its valid words come from the descriptors, as do those of `preconditioner_option`.
constinit const Parameter method_option{"method", Kind::word};
constinit const Parameter atol_parameter = not_negative("atol");

/// "degree", for the name "preconditioner.degree".
std::optional<std::string_view> key_in_tree(std::string_view name) {
  constexpr std::string_view root = "preconditioner.";
  return name.starts_with(root) && name != root ? std::optional(name.substr(root.size()))
                                                : std::nullopt;
}

/// `tree`, with `preconditioner` as its type.
Node stated_tree(const SolverOptions& options) {
  Node tree = options.tree;
  const auto* name = std::get_if<std::string>(&options.preconditioner);
  if (name != nullptr && type_named("preconditioner", *name, true) == nullptr) return tree;
  if (tree.entries().contains("")) fail("preconditioner and tree both give a type; pass only one");
  tree.set("",
           name != nullptr ? Node(*name) : Node(std::get<LinearOperator>(options.preconditioner)));
  return tree;
}

}  // namespace

constinit const Parameter preconditioner_option{"preconditioner", Kind::word};
constinit const Parameter device_parameter{"device", Kind::word};
constinit const Parameter rtol_parameter = not_negative("rtol");
constinit const Parameter maxiter_parameter{
    .name = "maxiter", .kind = Kind::integer, .complaint = "must not be negative, but is"};
constinit const Parameter time_limit_parameter{
    .name = "time_limit",
    .kind = Kind::real,
    .complaint = "must be a number of seconds that is not negative, not"};
constinit const Parameter nullspace_parameter{
    "nullspace", Kind::word, {"auto", "none", "constant"}};
constinit const Parameter reuse_parameter{
    "reuse", Kind::word, {"auto", "keep", "refresh", "rebuild"}};
constinit const Parameter verify_parameter{"verify", Kind::word, {"error", "residual"}};
constinit const Parameter warm_start_parameter{"warm_start", Kind::word, {"auto", "none"}};

OptionTable<SolverOptions> solver_options() {
  static constexpr auto table = std::to_array<Option<SolverOptions>>({
      {&method_option, &SolverOptions::method},
      {&preconditioner_option, &SolverOptions::preconditioner},
      {&device_parameter, &SolverOptions::device},
      {&rtol_parameter, &SolverOptions::rtol},
      {&atol_parameter, &SolverOptions::atol},
      {&maxiter_parameter, &SolverOptions::maxiter},
      {&restart_parameter, &SolverOptions::restart},
      {&time_limit_parameter, &SolverOptions::time_limit},
      {&nullspace_parameter, &SolverOptions::nullspace},
      {&block_size_parameter, &SolverOptions::block_size},
      {&coarsening_parameter, &SolverOptions::coarsening},
      {&smoother_parameter, &SolverOptions::smoother},
      {&precision_parameter, &SolverOptions::precision},
      {&reuse_parameter, &SolverOptions::reuse},
      {&verify_parameter, &SolverOptions::verify},
      {&deflation_parameter, &SolverOptions::deflation},
      {&warm_start_parameter, &SolverOptions::warm_start},
  });
  return table;
}

ReadOptions::ReadOptions(const SolverOptions& options)
    : settings(read_options(solver_options(), options)),
      method(method_named("method", options.method)),
      tree(stated_tree(options)) {
  if (!tree.entries().empty()) preconditioner = std::make_shared<NodeSpec>(read_tree(tree, method));
}

std::string accepted_text(const Parameter& parameter, std::string_view text) {
  if (&parameter == &method_option) method_named(parameter.name, text);
  if (&parameter == &preconditioner_option) type_named(parameter.name, text, true);
  const bool names_device = &parameter == &device_parameter && text != automatic;
  return names_device ? Device(text).name() : std::string(text);
}

bool ReadOptions::has_operators() const {
  return std::ranges::any_of(tree.entries(), [](const auto& entry) {
    return std::holds_alternative<LinearOperator>(entry.second);
  });
}

void check_options(const SolverOptions& options) { static_cast<void>(ReadOptions(options)); }

void set_array(SolverOptions& options, std::string_view name, std::optional<Dense> array) {
  if (const auto key = key_in_tree(name))
    return array ? options.tree.set(*key, std::move(*array)) : options.tree.unset(*key);
  const std::size_t which = check_choice("array option", name,
                                         {nullspace_parameter.name, near_nullspace_parameter.name,
                                          coordinates_parameter.name, "fields"});
  if (which > 0) {
    *std::array{&options.near_nullspace, &options.coordinates, &options.fields}.at(which - 1) =
        std::move(array);
  } else if (array) {
    options.nullspace = std::move(*array);
  } else {
    options.nullspace = std::string(automatic);
  }
}

void set_matrix(SolverOptions& options, std::string_view name, const std::optional<Csr>& matrix) {
  if (const auto key = key_in_tree(name))
    return matrix ? options.tree.set(*key, *matrix) : options.tree.unset(*key);
  check_choice("matrix option", name, {"gradient"});
  options.gradient = matrix;
}

void set_operator(SolverOptions& options, std::string_view name,
                  std::optional<LinearOperator> given) {
  if (const auto key = key_in_tree(name))
    return given ? options.tree.set(*key, *given) : options.tree.unset(*key);
  check_choice("operator option", name, {preconditioner_option.name});
  options.preconditioner = std::string(automatic);
  if (given) options.preconditioner = std::move(*given);
}

std::optional<Parameter::Kind> kind_of_parameter(std::string_view name) {
  std::vector<const Parameter*> all;
  for (const auto* type : preconditioner_types()) all.insert(all.end(), type->parameters);
  for (const auto* type : method_types()) all.insert(all.end(), type->parameters);
  const auto found = std::ranges::find(all, name, &Parameter::name);
  return found != all.end() ? std::optional((*found)->kind) : std::nullopt;
}

std::string device_asked(const SolverOptions& options) {
  if (options.device != automatic) return options.device;
  const Node tree = stated_tree(options);
  for (const auto& [key, value] : tree.entries()) {
    if (const auto* given = std::get_if<LinearOperator>(&value)) return given->device().name();
  }
  return options.device;
}

}  // namespace detail

void SolverOptions::set(std::string_view name, std::string_view value) {
  using namespace detail;
  if (name == "preconditioner.type") name = preconditioner_option.name;
  if (const auto key = key_in_tree(name)) return tree.set(*key, std::string(value));
  const Option<SolverOptions>& option = find_option(solver_options(), name);
  option.set(*this, accepted_text(*option.parameter, value));
  if (option.parameter == &preconditioner_option) tree.unset("");
}

}  // namespace sparsa
