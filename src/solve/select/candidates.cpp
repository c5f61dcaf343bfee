#include "solve/select/candidates.hpp"

#include "comm/halo.hpp"
#include "core/message.hpp"

namespace sparsa::detail {
namespace {

/// Below this, a hierarchy costs more to make than the iterations that it saves, and so little
/// fills in that a factorisation is cheaper than iterating.
constexpr Index fewest_rows_for_amg = 1000;
/// Below this, even a dense factorisation costs no more than starting an iteration.
constexpr Index fewest_rows_to_iterate = 64;
/// Up to this coupling, CG with Jacobi gains eight digits in at most about 40 iterations.
constexpr double dominant_coupling = 0.9;
/// Past this ratio of the rows' norms, a residual's norm says too little of the light rows.
constexpr double spread_to_weigh = 1e6;

/// A method or a preconditioner.
struct Named {
  std::string name;
  bool fallback = false;
};

const char* symmetry_word(MatrixView a) {
  return is_complex(a.values.dtype) ? "Hermitian" : "symmetric";
}

/// The start of a message about this row, which all ranks give.
std::string blame(const ResolvedOptions& resolved, Index row) {
  return resolved.halo ? join("rank ", resolved.halo->owner_of(row), ": ") : "";
}

void require_diagonal(const std::string& user, const ResolvedOptions& resolved,
                      const MatrixProperties& properties) {
  if (properties.zero_diagonal_row >= 0) {
    fail(blame(resolved, properties.zero_diagonal_row), "the diagonal is zero or missing in row ",
         properties.zero_diagonal_row, " (from 0), and ", user, " needs one without zeros");
  }
  if (properties.empty_row >= 0 && !resolved.nullspace) {
    fail(blame(resolved, properties.empty_row), "the diagonal is zero or missing in row ",
         properties.empty_row, " (from 0), as is the rest of that row; ", user,
         " takes such a singular matrix only if the option nullspace is not \"none\"");
  }
}

void require_hermitian(const std::string& need, MatrixView a, const MatrixProperties& properties) {
  if (properties.hermitian()) return;
  fail("the matrix is not ", symmetry_word(a), ": ",
       properties.asymmetry.empty() ? a.entry_text(properties.asymmetric_entry)
                                    : properties.asymmetry,
       ", which its mirror image does not match; ", need);
}

void require_one_sign(const std::string& need, const ResolvedOptions& resolved,
                      const MatrixProperties& properties) {
  if (properties.has_one_sign()) return;
  fail(
      blame(resolved, std::max(properties.positive_diagonal_row, properties.negative_diagonal_row)),
      "the matrix is indefinite: its diagonal is positive in row ",
      properties.positive_diagonal_row, " and negative in row ", properties.negative_diagonal_row,
      " (from 0); ", need);
}

void require_definite(const std::string& user, const char* other, const ResolvedOptions& resolved,
                      MatrixView a, const MatrixProperties& properties) {
  const std::string need = join(user, " needs a ", symmetry_word(a),
                                " positive or negative definite matrix, and ", other, " does not");
  require_hermitian(need, a, properties);
  require_diagonal(user, resolved, properties);
  require_one_sign(need, resolved, properties);
}

/// Whether the preconditioner is definite only if the matrix may be. Of Jacobi's, minres takes the
/// magnitudes.
bool follows_diagonal(const std::string& preconditioner) {
  return preconditioner != "auto" && preconditioner != "none" && preconditioner != "operator" &&
         preconditioner != "jacobi";
}

void require_method_suits(const ResolvedOptions& resolved, MatrixView a,
                          const MatrixProperties& properties) {
  if (resolved.method == "cg") require_definite("cg", "bicgstab", resolved, a, properties);
  if (resolved.method != "minres") return;
  require_hermitian(join("minres needs a ", symmetry_word(a), " matrix, and gmres does not"), a,
                    properties);
  if (!follows_diagonal(resolved.preconditioner)) return;
  require_diagonal("minres with " + resolved.preconditioner, resolved, properties);
  require_one_sign(join("minres needs a definite preconditioner, which ", resolved.preconditioner,
                        " then is not; leave the preconditioner to \"auto\", or use gmres"),
                   resolved, properties);
}

bool chooses_across_ranks(const ResolvedOptions& resolved) {
  return resolved.halo && resolved.method == "auto" && resolved.preconditioner == "auto";
}

/// The rules, for one matrix and one set of wishes.
class Rules {
 public:
  Rules(const ResolvedOptions& resolved, MatrixView a, const MatrixProperties& properties)
      : resolved_(resolved),
        a_(a),
        properties_(properties),
        hermitian_(resolved.product ? resolved.product->hermitian() : properties.hermitian()),
        dominant_(properties.zero_diagonal_row < 0 && properties.coupling <= dominant_coupling),
        small_(!resolved.halo &&
               resolved.rows < (dominant_ ? fewest_rows_to_iterate : fewest_rows_for_amg)),
        worth_amg_(properties.has_one_sign() && !dominant_ && !small_),
        may_factor_(resolved.method == "auto" && resolved.preconditioner == "auto" &&
                    !resolved.product && !resolved.halo) {}

  std::vector<Candidate> candidates() const {
    const Candidate direct{{"direct", "none"}};
    const Candidate regularised{{"direct", "regularised"}, true};
    if (resolved_.method == "direct" || (may_factor_ && small_)) return {direct, regularised};
    std::vector<Candidate> list;
    for (const Named& method : methods()) {
      for (const Named& preconditioner : preconditioners(method)) {
        list.push_back(
            {{method.name, preconditioner.name}, method.fallback || preconditioner.fallback});
      }
    }
    if (may_factor_) list.insert(list.end(), {direct, regularised});
    // A rank's own block may be all zeros, and then its ilu is worse than nothing.
    if (chooses_across_ranks(resolved_) &&
        (resolved_.rows < fewest_rows_for_amg || properties_.zero_diagonal_row >= 0)) {
      list.push_back({{"gmres", "none"}, true});
    }
    return list;
  }

  std::string grounds(const Choice& first) const {
    const bool method_stated = resolved_.method != "auto";
    const bool preconditioner_stated = resolved_.preconditioner != "auto";
    if (method_stated && (preconditioner_stated || first.is_direct() || resolved_.product)) {
      return "The options ask for " + first.text();
    }
    if (first.is_direct()) {
      return join("The system has only ", a_.pattern.rows, a_.pattern.rows == 1 ? " row" : " rows",
                  ", so the direct solver is the cheapest");
    }
    return join(findings(), ", so the choice is ", first.text(),
                method_stated           ? " (the method was stated)"
                : preconditioner_stated ? " (the preconditioner was stated)"
                                        : "");
  }

 private:
  std::vector<Named> methods() const {
    if (resolved_.method != "auto") return {{resolved_.method}};
    const std::string& preconditioner = resolved_.preconditioner;
    const bool stays_hermitian = hermitian_ && (resolved_.inverse ? resolved_.inverse->hermitian()
                                                                  : preconditioner != "ilu");
    if (stays_hermitian && properties_.has_one_sign()) {
      if (may_factor_) return {{"cg"}, {"minres", true}};
      return {{"cg"}, {"minres", true}, {"gmres", true}};
    }
    if (stays_hermitian && !follows_diagonal(preconditioner)) return {{"minres"}, {"gmres"}};
    return {{"bicgstab"}, {"gmres"}};
  }

  std::vector<Named> preconditioners(const Named& method) const {
    if (resolved_.preconditioner != "auto") return {{resolved_.preconditioner}};
    if (resolved_.product) return {{"none"}};
    if (method.name == "cg") {
      if (worth_amg_) return {{"amg"}, {"jacobi", true}};
      return {{"jacobi"}};
    }
    if (method.name == "minres") {
      // After cg has failed, a hierarchy would most likely be indefinite too.
      if (worth_amg_ && !method.fallback) return {{"amg"}, {"equilibration", true}};
      return {{"equilibration"}};
    }
    const bool second_method = method.name == "gmres" && resolved_.method == "auto";
    if (properties_.zero_diagonal_row >= 0) return {{second_method ? "ilu" : "none"}};
    if (second_method) return {{"ilu"}};
    if (worth_amg_) return {{"amg"}, {"ilu"}, {"jacobi"}};
    if (dominant_ || small_) return {{"jacobi"}, {"ilu"}};
    return {{"ilu"}, {"jacobi"}};
  }

  std::string findings() const {
    const std::string symmetry = join(hermitian_ ? "" : "not ", symmetry_word(a_));
    if (resolved_.product) {
      return join("The operator is ", hermitian_ ? "" : "not ", "said to be ", symmetry_word(a_));
    }
    const char* diagonal = properties_.zero_diagonal_row >= 0 ? "has a zero"
                           : dominant_                        ? "dominates every row"
                           : properties_.has_one_sign()       ? "has one sign but does not dominate"
                                                              : "has both signs";
    return join(
        "The matrix has ", resolved_.rows, " rows and is ", symmetry,
        hermitian_ && properties_.dirichlet_row >= 0 ? " apart from its Dirichlet rows" : "",
        ", and its diagonal ", diagonal);
  }

  const ResolvedOptions& resolved_;
  MatrixView a_;
  const MatrixProperties& properties_;
  bool hermitian_;
  bool dominant_;
  bool small_;
  bool worth_amg_;
  bool may_factor_;
};

}  // namespace

std::string Choice::text() const {
  if (is_direct())
    return preconditioner == "none" ? "the direct solver" : "regularised least squares";
  return join(method, preconditioner == "none"       ? " without a preconditioner"
                      : preconditioner == "operator" ? " with the given preconditioner"
                                                     : " with " + preconditioner);
}

void require_preconditioner_suits(const ResolvedOptions& resolved, MatrixView a,
                                  const MatrixProperties& properties) {
  const std::string& name = resolved.preconditioner;
  if (name == "ic") require_definite(name, "ilu", resolved, a, properties);
  if (name == "jacobi" || name == "chebyshev" || name == "amg") {
    require_diagonal(name, resolved, properties);
  }
}

CandidateList list_candidates(const ResolvedOptions& resolved, MatrixView a,
                              const MatrixProperties& properties) {
  require_method_suits(resolved, a, properties);
  require_preconditioner_suits(resolved, a, properties);
  const Rules rules(resolved, a, properties);
  CandidateList list{rules.candidates(), {}};
  list.grounds = rules.grounds(list.candidates.front());
  return list;
}

Index restart_for(const Choice& choice, const ResolvedOptions& resolved) {
  const bool stands_for_direct = chooses_across_ranks(resolved) && choice.method == "gmres" &&
                                 choice.preconditioner == "none" &&
                                 resolved.rows < fewest_rows_for_amg;
  return stands_for_direct ? std::max(resolved.restart, resolved.rows) : resolved.restart;
}

bool needs_row_weights(const Choice& choice, const ResolvedOptions& resolved,
                       const MatrixProperties& properties) {
  // With any preconditioner of ours, cg and minres do not depend on the scaling.
  return (choice.method == "bicgstab" || choice.method == "gmres") &&
         resolved.preconditioner != "none" && !resolved.inverse &&
         properties.row_spread > spread_to_weigh;
}

}  // namespace sparsa::detail
