// What each type of preconditioner declares of itself, and a node of a tree of them. Options,
// checks, reports and the choice of "auto" read only this.
#pragma once

#include <optional>
#include <sparsa/node.hpp>
#include <vector>

#include "analysis/analysis.hpp"
#include "krylov/method_type.hpp"
#include "operator/preconditioner.hpp"
#include "precond/tree/hints.hpp"

namespace sparsa::detail {

class Gathering;
struct AmgSettings;
class Loans;
class Multigrid;
struct FactorAnalysis;
struct NodeSpec;

/// What a preconditioner is like, and what it costs. The defaults promise nothing.
struct Profile {
  /// Whether it is Hermitian if the matrix is. "auto" counts only on `kept`; a stated cg or minres
  /// refuses only `lost`.
  enum class Symmetry { kept, unsure, lost } symmetry = Symmetry::unsure;
  /// Whether it equals its transpose if a complex matrix does, as cocg needs.
  bool complex_symmetric = false;
  /// What makes it definite. minres takes the magnitudes of one that is a diagonal.
  enum class Definite { with_matrix, by_magnitudes, always } definite = Definite::with_matrix;
  /// Whether it changes between applications, as an inner iteration does.
  bool varies = false;
  /// Whether M r has the scale of the error, which a caller's M need not give it.
  bool to_scale = true;
  /// Whether it reaches the smooth modes, so that iterations do not grow with the mesh.
  bool multilevel = false;

  /// Of an application and of the set-up, in products with the matrix and in launches.
  double products = 0;
  double launches = 0;
  double setup_products = 2;
  double setup_launches = 10;
  /// Unless it is multilevel: its usual iterations, over those with ilu.
  double slowness = 3;
};

/// What "auto" knows when it asks a type whether to try it.
struct Situation {
  MatrixView a;
  const Analysis& properties;
  const Hints& hints;
  const MethodType& method;
  /// Whether the method is a fallback for another, and so gets only the most robust type.
  bool successor;
  /// Whether Jacobi converges in a few dozen iterations, and whether there are few rows.
  bool dominant;
  bool small;
};

/// A multigrid within a tree, and its matrix, which stays at that address.
struct BuiltHierarchy {
  Multigrid* multigrid;
  const Matrix* a;
  /// If that is a renumbered copy, what it and the numbering hold.
  Index bytes_of_copy = 0;
};

/// All that a node is made from. The references outlive what is made.
struct NodeSetup {
  /// It only stands in for the caller's `product`, if there is one.
  const Matrix& a;
  const std::optional<LinearOperator>& product;
  /// It stays at this address, and is brought up to date before a refresh.
  const Analysis& analysis;
  /// From the solver's own options, which a node's parameters override.
  const AmgSettings& amg;
  const Hints& hints;
  /// Null, or from an estimate of the factors.
  std::shared_ptr<const FactorAnalysis> factor_analysis;
  /// Each multigrid and each borrowed operator of the tree adds itself.
  std::vector<BuiltHierarchy>& hierarchies;
  Loans& loans;
  /// Set if the node is the direct solver of a divided matrix.
  const Gathering* gathering = nullptr;

  const HaloPtr& halo() const { return analysis.halo; }
};

/// Of the caller's operator if there is one, and otherwise of the matrix.
inline bool is_hermitian(const std::optional<LinearOperator>& product, const MatrixProperties& a) {
  return product ? product->hermitian() : a.hermitian();
}

/// The rank of a type that has found its own structure in the matrix. Such a type comes first,
/// even if it takes bicgstab or gmres on a Hermitian matrix with a zero or both signs on its
/// diagonal. The others have 10 (multigrid), 20 (ilu) and 30 (diagonals).
constexpr int structure_rank = 1;

struct PreconditionerType {
  /// Of the matrix. Each includes those before it.
  enum class Needs { nothing, entries, diagonal, definite };

  std::string_view name;
  Parameters parameters = {};
  Needs needs = Needs::entries;
  /// Whether it must be made anew when the symmetry, the diagonal's sign or the Dirichlet rows
  /// change.
  bool built_on_structure = true;
  /// Whether its children work on matrices that it derives. They are then checked as they are made,
  /// and one that is left out, or is "auto", is for the type to choose.
  bool derives = false;
  Profile profile = {};
  /// In place of that, if it depends on the parameters or the children.
  Profile (*profile_of)(const NodeSpec&) = nullptr;
  /// Its place among those that "auto" tries, the lowest first; 0 or null to be left out. It is
  /// asked once for each method, and after an update only if the matrix's properties have changed.
  int (*rank)(const Situation&) = nullptr;
  /// The tree that "auto" then tries, if not the bare type. It is dropped if its profile does not
  /// suit the method.
  Node (*propose)(const Situation&) = nullptr;
  /// The node has passed `require_suits`. Null for the identity.
  std::unique_ptr<Preconditioner> (*make)(const NodeSpec&, const NodeSetup&) = nullptr;
};

/// A caller's Node, with its keys and values checked.
struct NodeSpec {
  const PreconditionerType* type;
  /// Its key, such as "preconditioner.parts.0".
  std::string path = "preconditioner";
  Settings settings = {};
  /// Those of its parameters of these kinds.
  const MethodType* method = nullptr;
  std::vector<NodeSpec> children = {};
  /// The parameter of its parent that it is given for.
  const Parameter* role = nullptr;
  /// For `given_type`.
  std::optional<LinearOperator> given = std::nullopt;
  /// The nearest stated method above it, or null.
  const MethodType* served = nullptr;

  Profile profile() const { return type->profile_of ? type->profile_of(*this) : type->profile; }
  /// Whether that method needs it to be symmetric.
  bool serves_symmetric_method() const {
    return served != nullptr && served->needs != MatrixKind::general;
  }
  /// The first that is given for this parameter, or null.
  const NodeSpec* child(const Parameter& parameter) const;
  /// For messages: "ilu", or in a tree "ilu (preconditioner.parts.0)".
  std::string label() const;
  std::string key(const Parameter& parameter) const;
  /// Never null.
  std::unique_ptr<Preconditioner> make(const NodeSetup& setup) const;
};

/// Whether they have the same types and parameters. Arrays are compared only by their count.
bool same_node(const NodeSpec& a, const NodeSpec& b);

/// Those that other code refers to.
extern const PreconditionerType none_type, given_type, jacobi_type, amg_type, direct_type,
    regularised_type;

/// Those that have a name in the options.
std::span<const PreconditionerType* const> preconditioner_types();

}  // namespace sparsa::detail
