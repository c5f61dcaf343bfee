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
std::string blame(const Wishes& wishes, Index row) {
  return wishes.halo ? join("rank ", wishes.halo->owner_of(row), ": ") : "";
}

void require_diagonal(const std::string& user, const Wishes& wishes, const Traits& traits) {
  if (traits.zero_diagonal_row >= 0) {
    fail(blame(wishes, traits.zero_diagonal_row), "the diagonal is zero or missing in row ",
         traits.zero_diagonal_row, " (from 0), and ", user, " needs one without zeros");
  }
  if (traits.empty_row >= 0 && !wishes.nullspace) {
    fail(blame(wishes, traits.empty_row), "the diagonal is zero or missing in row ",
         traits.empty_row, " (from 0), as is the rest of that row; ", user,
         " takes such a singular matrix only if the option nullspace is not \"none\"");
  }
}

void require_hermitian(const std::string& need, MatrixView a, const Traits& traits) {
  if (traits.hermitian()) return;
  fail("the matrix is not ", symmetry_word(a), ": ",
       traits.asymmetry.empty() ? a.entry_text(traits.asymmetric_entry) : traits.asymmetry,
       ", which its mirror image does not match; ", need);
}

void require_one_sign(const std::string& need, const Wishes& wishes, const Traits& traits) {
  if (traits.has_one_sign()) return;
  fail(blame(wishes, std::max(traits.positive_diagonal_row, traits.negative_diagonal_row)),
       "the matrix is indefinite: its diagonal is positive in row ", traits.positive_diagonal_row,
       " and negative in row ", traits.negative_diagonal_row, " (from 0); ", need);
}

void require_definite(const std::string& user, const char* other, const Wishes& wishes,
                      MatrixView a, const Traits& traits) {
  const std::string need = join(user, " needs a ", symmetry_word(a),
                                " positive or negative definite matrix, and ", other, " does not");
  require_hermitian(need, a, traits);
  require_diagonal(user, wishes, traits);
  require_one_sign(need, wishes, traits);
}

/// Whether the preconditioner is definite only if the matrix may be. Of Jacobi's, minres takes the
/// magnitudes.
bool follows_diagonal(const std::string& preconditioner) {
  return preconditioner != "auto" && preconditioner != "none" && preconditioner != "operator" &&
         preconditioner != "jacobi";
}

void require_method_suits(const Wishes& wishes, MatrixView a, const Traits& traits) {
  if (wishes.method == "cg") require_definite("cg", "bicgstab", wishes, a, traits);
  if (wishes.method != "minres") return;
  require_hermitian(join("minres needs a ", symmetry_word(a), " matrix, and gmres does not"), a,
                    traits);
  if (!follows_diagonal(wishes.preconditioner)) return;
  require_diagonal("minres with " + wishes.preconditioner, wishes, traits);
  require_one_sign(join("minres needs a definite preconditioner, which ", wishes.preconditioner,
                        " then is not; leave the preconditioner to \"auto\", or use gmres"),
                   wishes, traits);
}

bool chooses_across_ranks(const Wishes& wishes) {
  return wishes.halo && wishes.method == "auto" && wishes.preconditioner == "auto";
}

/// The rules, for one matrix and one set of wishes.
class Rules {
 public:
  Rules(const Wishes& wishes, MatrixView a, const Traits& traits)
      : wishes_(wishes),
        a_(a),
        traits_(traits),
        hermitian_(wishes.product ? wishes.product->hermitian() : traits.hermitian()),
        dominant_(traits.zero_diagonal_row < 0 && traits.coupling <= dominant_coupling),
        small_(!wishes.halo &&
               wishes.rows < (dominant_ ? fewest_rows_to_iterate : fewest_rows_for_amg)),
        worth_amg_(traits.has_one_sign() && !dominant_ && !small_),
        may_factor_(wishes.method == "auto" && wishes.preconditioner == "auto" && !wishes.product &&
                    !wishes.halo) {}

  std::vector<Candidate> candidates() const {
    const Candidate direct{{"direct", "none"}};
    const Candidate regularised{{"direct", "regularised"}, true};
    if (wishes_.method == "direct" || (may_factor_ && small_)) return {direct, regularised};
    std::vector<Candidate> list;
    for (const Named& method : methods()) {
      for (const Named& preconditioner : preconditioners(method)) {
        list.push_back(
            {{method.name, preconditioner.name}, method.fallback || preconditioner.fallback});
      }
    }
    if (may_factor_) list.insert(list.end(), {direct, regularised});
    // A rank's own block may be all zeros, and then its ilu is worse than nothing.
    if (chooses_across_ranks(wishes_) &&
        (wishes_.rows < fewest_rows_for_amg || traits_.zero_diagonal_row >= 0)) {
      list.push_back({{"gmres", "none"}, true});
    }
    return list;
  }

  std::string grounds(const Choice& first) const {
    const bool method_stated = wishes_.method != "auto";
    const bool preconditioner_stated = wishes_.preconditioner != "auto";
    if (method_stated && (preconditioner_stated || first.is_direct() || wishes_.product)) {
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
    if (wishes_.method != "auto") return {{wishes_.method}};
    const std::string& preconditioner = wishes_.preconditioner;
    const bool stays_hermitian =
        hermitian_ && (wishes_.inverse ? wishes_.inverse->hermitian() : preconditioner != "ilu");
    if (stays_hermitian && traits_.has_one_sign()) {
      if (may_factor_) return {{"cg"}, {"minres", true}};
      return {{"cg"}, {"minres", true}, {"gmres", true}};
    }
    if (stays_hermitian && !follows_diagonal(preconditioner)) return {{"minres"}, {"gmres"}};
    return {{"bicgstab"}, {"gmres"}};
  }

  std::vector<Named> preconditioners(const Named& method) const {
    if (wishes_.preconditioner != "auto") return {{wishes_.preconditioner}};
    if (wishes_.product) return {{"none"}};
    if (method.name == "cg") {
      if (worth_amg_) return {{"amg"}, {"jacobi", true}};
      return {{"jacobi"}};
    }
    if (method.name == "minres") {
      // After cg has failed, a hierarchy would most likely be indefinite too.
      if (worth_amg_ && !method.fallback) return {{"amg"}, {"equilibration", true}};
      return {{"equilibration"}};
    }
    const bool second_method = method.name == "gmres" && wishes_.method == "auto";
    if (traits_.zero_diagonal_row >= 0) return {{second_method ? "ilu" : "none"}};
    if (second_method) return {{"ilu"}};
    if (worth_amg_) return {{"amg"}, {"ilu"}, {"jacobi"}};
    if (dominant_ || small_) return {{"jacobi"}, {"ilu"}};
    return {{"ilu"}, {"jacobi"}};
  }

  std::string findings() const {
    const std::string symmetry = join(hermitian_ ? "" : "not ", symmetry_word(a_));
    if (wishes_.product) {
      return join("The operator is ", hermitian_ ? "" : "not ", "said to be ", symmetry_word(a_));
    }
    const char* diagonal = traits_.zero_diagonal_row >= 0 ? "has a zero"
                           : dominant_                    ? "dominates every row"
                           : traits_.has_one_sign()       ? "has one sign but does not dominate"
                                                          : "has both signs";
    return join("The matrix has ", wishes_.rows, " rows and is ", symmetry,
                hermitian_ && traits_.dirichlet_row >= 0 ? " apart from its Dirichlet rows" : "",
                ", and its diagonal ", diagonal);
  }

  const Wishes& wishes_;
  MatrixView a_;
  const Traits& traits_;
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

void require_preconditioner_suits(const Wishes& wishes, MatrixView a, const Traits& traits) {
  const std::string& name = wishes.preconditioner;
  if (name == "ic") require_definite(name, "ilu", wishes, a, traits);
  if (name == "jacobi" || name == "chebyshev" || name == "amg") {
    require_diagonal(name, wishes, traits);
  }
}

Shortlist shortlist(const Wishes& wishes, MatrixView a, const Traits& traits) {
  require_method_suits(wishes, a, traits);
  require_preconditioner_suits(wishes, a, traits);
  const Rules rules(wishes, a, traits);
  Shortlist list{rules.candidates(), {}};
  list.grounds = rules.grounds(list.candidates.front());
  return list;
}

Index restart_for(const Choice& choice, const Wishes& wishes) {
  const bool stands_for_direct = chooses_across_ranks(wishes) && choice.method == "gmres" &&
                                 choice.preconditioner == "none" &&
                                 wishes.rows < fewest_rows_for_amg;
  return stands_for_direct ? std::max(wishes.restart, wishes.rows) : wishes.restart;
}

bool needs_row_weights(const Choice& choice, const Wishes& wishes, const Traits& traits) {
  // With any preconditioner of ours, cg and minres do not depend on the scaling.
  return (choice.method == "bicgstab" || choice.method == "gmres") &&
         wishes.preconditioner != "none" && !wishes.inverse && traits.row_spread > spread_to_weigh;
}

}  // namespace sparsa::detail
