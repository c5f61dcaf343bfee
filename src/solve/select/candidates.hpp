// The methods and preconditioners that suit a matrix, from their descriptors.
#pragma once

#include <vector>

#include "solve/select/outlook.hpp"

namespace sparsa::detail {

struct Choice {
  Choice(const MethodType& method, const PreconditionerType& type)
      : Choice(method, std::make_shared<NodeSpec>(NodeSpec{&type})) {}
  Choice(const MethodType& method, std::shared_ptr<const NodeSpec> node)
      : method(&method), node(std::move(node)) {}
  /// From a tree that a type has proposed.
  Choice(const MethodType& method, Node tree);

  bool operator==(const Choice& other) const {
    return method == other.method && same_node(*node, *other.node);
  }
  bool has(const PreconditionerType& type) const { return node->type == &type; }
  bool is_direct() const { return method->is_direct(); }
  /// Whether it is the direct solver, or has the factors as its preconditioner.
  bool factors() const { return is_direct() || has(direct_type); }
  /// As in a Report, where the direct solver's own factors are no preconditioner.
  std::string preconditioner_name() const;
  /// "cg with amg".
  std::string text() const;

  const MethodType* method;
  /// For the direct solver, its factors.
  std::shared_ptr<const NodeSpec> node;
  /// What that was read from, if a type proposed it.
  std::shared_ptr<const Node> proposed;
};

struct Candidate : Choice {
  /// It is no quicker than those before it, and so is taken only if they fail.
  bool fallback = false;
  /// Its preconditioner has found its own structure in the matrix.
  bool structured = false;
  /// It stands in for the factors, and so is taken only if they cannot be had.
  bool last_resort = false;
  bool operator==(const Candidate&) const = default;
};

struct CandidateList {
  /// The first is the one to start with, unless another is clearly cheaper.
  std::vector<Candidate> candidates;
  /// Why, as a sentence without its full stop.
  std::string grounds;
  /// Its first clause, which tells of the matrix.
  std::string findings = {};
  Outlook outlook = {};
};

/// Every candidate keeps what the options state. Throws ValueError, with the reason, for a stated
/// choice that `a` does not suit.
CandidateList list_candidates(const ResolvedOptions& resolved, MatrixView a,
                              const Analysis& analysis);

/// Whether new values with the properties `now` may keep the candidates that were listed for those
/// with `before`. Throws as `list_candidates` does.
bool keeps_candidates(const ResolvedOptions& resolved, MatrixView a, const Analysis& now,
                      const MatrixProperties& before);

/// Whether the method is to run on rows scaled to unit norm, so that heavy rows do not hide the
/// rest.
bool needs_row_weights(const Choice& choice, const ResolvedOptions& resolved,
                       const MatrixProperties& properties);

}  // namespace sparsa::detail
