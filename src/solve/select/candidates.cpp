#include "solve/select/candidates.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "precond/tree/reading.hpp"

namespace sparsa::detail {
namespace {

/// Below this, a hierarchy costs more to make than the iterations that it saves, and so little
/// fills in that a factorisation is cheaper than iterating.
constexpr Index fewest_rows_for_amg = 1000;
/// Below this, even a dense factorisation costs no more than starting an iteration.
constexpr Index fewest_rows_to_iterate = 64;
/// Types before multigrid have found a structure, and those from the other rank on are last
/// resorts.
constexpr int multigrid_rank = 10;
constexpr int last_resort_rank = 90;

void require_stated_suit(const ResolvedOptions& resolved, MatrixView a, const Analysis& analysis) {
  const Subject subject = resolved.subject(a, analysis);
  const NodeSpec* stated = resolved.preconditioner.get();
  if (resolved.method != nullptr) require_suits(*resolved.method, stated, subject);
  if (stated != nullptr) require_suits(*stated, subject);
}

/// Whether the preconditioner is sure to meet the method's requirements.
bool is_sound(const MethodType& method, const Profile& profile, const MatrixProperties& found) {
  if (profile.varies && !method.flexible) return false;
  if (method.needs == MatrixKind::general) return true;
  if (method.needs == MatrixKind::symmetric) return profile.complex_symmetric;
  return profile.symmetry == Profile::Symmetry::kept &&
         (profile.definite != Profile::Definite::with_matrix || found.has_one_sign());
}

class Lister {
 public:
  Lister(const ResolvedOptions& resolved, MatrixView a, const Analysis& properties)
      : resolved_(resolved),
        a_(a),
        properties_(properties),
        hermitian_(is_hermitian(resolved.product, properties)),
        dominant_(properties.dominant()),
        small_(!resolved.halo &&
               resolved.rows < (dominant_ ? fewest_rows_to_iterate : fewest_rows_for_amg)),
        may_factor_(resolved.all_automatic() && !resolved.product) {}

  std::vector<Candidate> candidates() const {
    const Candidate direct{{direct_method, direct_type}};
    const Candidate regularised{{direct_method, regularised_type}, true};
    if (resolved_.method == &direct_method || (may_factor_ && small_)) {
      return resolved_.states(regularised_type) ? std::vector{regularised}
                                                : std::vector{direct, regularised};
    }
    std::vector<Candidate> list;
    const std::vector<const MethodType*> chosen = methods();
    // A block triangular preconditioner takes half the iterations of one that keeps the symmetry.
    // With complex eigenvalues, bicgstab may take ten times the iterations of gmres.
    const MatrixKind needed = chosen.front()->needs;
    if (resolved_.all_automatic() &&
        (needed == MatrixKind::hermitian || needed == MatrixKind::symmetric)) {
      list = ranked(needed == MatrixKind::symmetric ? gmres_method : bicgstab_method, false);
      std::erase_if(list, [](const Candidate& each) { return !each.structured; });
    }
    for (const MethodType* method : chosen) add_pairs(*method, *chosen.front(), list);
    const auto first = std::ranges::find_if(
        list, [](const Candidate& each) { return each.structured && !each.fallback; });
    if (first != list.end()) std::rotate(list.begin(), first, first + 1);
    // A rank's own block may be all zeros, and then its ilu is worse than nothing.
    if (may_factor_ && resolved_.halo && properties_.zero_diagonal_row >= 0) {
      list.push_back({{gmres_method, none_type}, true});
    }
    if (may_factor_) list.insert(list.end(), {direct, regularised});
    if (resolved_.method != nullptr && !resolved_.preconditioner && !resolved_.product) {
      const Choice factored(*resolved_.method, direct_type);
      if (is_sound(*factored.method, factored.node->profile(), properties_))
        list.push_back({factored});
    }
    return list;
  }

  std::string grounds(const Choice& first) const {
    const bool method_stated = resolved_.method != nullptr;
    if (method_stated && (resolved_.preconditioner || first.is_direct() || resolved_.product)) {
      return "The options ask for " + first.text();
    }
    if (first.is_direct()) {
      return join("The system has only ", a_.pattern.rows, a_.pattern.rows == 1 ? " row" : " rows",
                  ", so the direct solver is the cheapest");
    }
    return join(findings(), ", so the choice is ", first.text(),
                method_stated              ? " (the method was stated)"
                : resolved_.preconditioner ? " (the preconditioner was stated)"
                                           : "");
  }

  std::string findings() const {
    const bool plain = properties_.complex_symmetric();
    const char* symmetric = plain ? "complex symmetric" : symmetry_word(a_.values.dtype);
    const char* negation = hermitian_ || plain ? "" : "not ";
    if (resolved_.product) return join("The operator is ", negation, "said to be ", symmetric);
    const char* diagonal = properties_.zero_diagonal_row >= 0 ? "has a zero"
                           : dominant_                        ? "dominates every row"
                           : properties_.has_one_sign()       ? "has one sign but does not dominate"
                                                              : "has both signs";
    return join("The matrix has ", resolved_.rows, " rows and is ", negation, symmetric,
                (hermitian_ || plain) && properties_.dirichlet_row >= 0
                    ? " apart from its Dirichlet rows"
                    : "",
                ", and its diagonal ", diagonal);
  }

 private:
  /// The cheapest that suits; then those that minimise the residual, and so cannot break down.
  std::vector<const MethodType*> methods() const {
    if (resolved_.method != nullptr) return {resolved_.method};
    const MatrixKind kind = !hermitian_                  ? MatrixKind::general
                            : properties_.has_one_sign() ? MatrixKind::definite
                                                         : MatrixKind::hermitian;
    // Given modes may be complex, and multigrid then loses that symmetry.
    const bool symmetric = properties_.complex_symmetric() && !resolved_.amg.near_nullspace.buffer;
    std::vector<const MethodType*> all;
    for (const MethodType* method : method_types()) {
      const auto& stated = resolved_.preconditioner;
      if (!method->is_direct() &&
          (method->needs == MatrixKind::symmetric ? symmetric : method->needs <= kind) &&
          (!stated || is_sound(*method, stated->profile(), properties_))) {
        all.push_back(method);
      }
    }
    std::ranges::stable_sort(
        all, {}, [](const MethodType* each) { return each->products * each->slowness; });
    all.erase(std::remove_if(all.begin() + 1, all.end(),
                             [](const MethodType* each) { return !each->minimises_residual; }),
              all.end());
    // A factorisation is more reliable than a third method.
    if (may_factor_ && all.size() > 2) all.resize(2);
    return all;
  }

  void add_pairs(const MethodType& method, const MethodType& first,
                 std::vector<Candidate>& list) const {
    const bool successor = &method != &first;
    // No method is quicker than one that minimises the error.
    const bool fallback = successor && first.minimises_error;
    if (resolved_.preconditioner)
      return list.push_back({{method, resolved_.preconditioner}, fallback});

    std::vector<Candidate> pairs = ranked(method, successor);
    if (pairs.empty()) pairs.push_back({{method, none_type}});
    for (Candidate& pair : pairs) {
      // A weaker preconditioner never speeds up a Hermitian method, though it may the others.
      pair.fallback =
          fallback || (&pair != &pairs.front() && method.is_hermitian() && !pair.last_resort);
      list.push_back(pair);
    }
  }

  /// The method with each preconditioner that offers itself and is sound, the best first.
  std::vector<Candidate> ranked(const MethodType& method, bool successor) const {
    const Situation now{a_, properties_, resolved_.hints, method, successor, dominant_, small_};
    std::multimap<int, Candidate> found;
    for (const PreconditionerType* type : preconditioner_types()) {
      const int rank = resolved_.product || type->rank == nullptr ? 0 : type->rank(now);
      if (rank == 0) continue;
      const Choice choice(now.method, type->propose != nullptr ? type->propose(now)
                                                               : Node(std::string(type->name)));
      if (is_sound(now.method, choice.node->profile(), properties_)) {
        found.emplace(rank,
                      Candidate{choice, false, rank < multigrid_rank, rank >= last_resort_rank});
      }
    }
    std::vector<Candidate> pairs;
    for (const auto& [rank, pair] : found) pairs.push_back(pair);
    return pairs;
  }

  const ResolvedOptions& resolved_;
  MatrixView a_;
  const Analysis& properties_;
  bool hermitian_;
  bool dominant_;
  bool small_;
  bool may_factor_;
};

}  // namespace

Choice::Choice(const MethodType& method, Node tree)
    : method(&method),
      node(std::make_shared<NodeSpec>(read_tree(tree))),
      proposed(std::make_shared<Node>(std::move(tree))) {}

std::string Choice::preconditioner_name() const {
  return std::string(is_direct() && has(direct_type) ? none_type.name : node->type->name);
}

std::string Choice::text() const {
  if (is_direct()) return has(direct_type) ? "the direct solver" : "regularised least squares";
  return join(method->name, has(none_type)    ? " without a preconditioner"
                            : has(given_type) ? " with the given preconditioner"
                                              : join(" with ", node->type->name));
}

CandidateList list_candidates(const ResolvedOptions& resolved, MatrixView a,
                              const Analysis& analysis) {
  require_stated_suit(resolved, a, analysis);
  const Lister lister(resolved, a, analysis);
  CandidateList list{
      lister.candidates(), {}, lister.findings(), outlook_for(resolved, a, analysis)};
  list.grounds = lister.grounds(list.candidates.front());
  return list;
}

bool keeps_candidates(const ResolvedOptions& resolved, MatrixView a, const Analysis& now,
                      const MatrixProperties& before) {
  require_stated_suit(resolved, a, now);
  const auto traits = [](const MatrixProperties& found) {
    return std::tuple(found.hermitian(), found.symmetric, found.dominant(), found.zero_diagonal_row,
                      found.positive_diagonal_row, found.negative_diagonal_row, found.lone_rows);
  };
  return traits(now) == traits(before) && same_outlook(now, before);
}

bool needs_row_weights(const Choice& choice, const ResolvedOptions& resolved,
                       const MatrixProperties& properties) {
  // With any preconditioner of ours, the Hermitian methods do not depend on the scaling.
  return !choice.is_direct() && choice.method->needs == MatrixKind::general &&
         !resolved.states(none_type) && !resolved.states(given_type) &&
         properties.has_uneven_rows();
}

}  // namespace sparsa::detail
