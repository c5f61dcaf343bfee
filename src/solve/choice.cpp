#include "solve/choice.hpp"

#include "device/message.hpp"

namespace sparsa::detail {
namespace {

/// Below this, a hierarchy costs more to make than the iterations that it saves.
constexpr Index fewest_rows_for_amg = 1000;
/// Up to this coupling, CG with Jacobi gains eight digits in at most about 40 iterations.
constexpr double dominant_coupling = 0.9;

void require_diagonal(const std::string& user, const Wishes& wishes, const Traits& traits) {
  if (traits.zero_diagonal_row >= 0) {
    fail("the diagonal is zero or missing in row ", traits.zero_diagonal_row, " (from 0), and ",
         user, " needs one without zeros");
  }
  if (traits.empty_row >= 0 && !wishes.nullspace) {
    fail("the diagonal is zero or missing in row ", traits.empty_row,
         " (from 0), as is the rest of that row; ", user,
         " takes such a singular matrix only with the option nullspace");
  }
}

void require_cg_suits(const Wishes& wishes, MatrixView a, const Traits& traits) {
  const char* kind = is_complex(a.values.dtype) ? "Hermitian" : "symmetric";
  const std::string need =
      join("; cg needs a ", kind, " positive or negative definite matrix, and bicgstab does not");
  if (!traits.hermitian()) {
    fail("the matrix is not ", kind, ": ", a.entry_text(traits.asymmetric_entry),
         ", which its mirror image does not match", need);
  }
  require_diagonal("cg", wishes, traits);
  if (!traits.has_one_sign()) {
    fail("the matrix is indefinite: its diagonal is positive in row ", traits.positive_diagonal_row,
         " and negative in row ", traits.negative_diagonal_row, " (from 0)", need);
  }
}

const char* best_preconditioner(Index rows, const Traits& traits) {
  if (traits.zero_diagonal_row >= 0) return "none";
  const bool worth_amg = rows >= fewest_rows_for_amg && traits.coupling > dominant_coupling;
  return worth_amg && traits.has_one_sign() ? "amg" : "jacobi";
}

}  // namespace

Choice choose(const Wishes& wishes, MatrixView a, const Traits& traits) {
  Choice choice{wishes.method, wishes.preconditioner};
  if (choice.method == "auto") {
    choice.method = traits.hermitian() && traits.has_one_sign() ? "cg" : "bicgstab";
  } else if (choice.method == "cg") {
    require_cg_suits(wishes, a, traits);
  }
  if (choice.preconditioner == "auto") {
    choice.preconditioner = best_preconditioner(a.pattern.rows, traits);
  } else if (choice.preconditioner != "none") {
    require_diagonal(choice.preconditioner, wishes, traits);
  }
  if ((choice.method != "cg" && choice.method != "bicgstab") ||
      (choice.preconditioner != "none" && choice.preconditioner != "jacobi" &&
       choice.preconditioner != "amg")) {
    fail(choice.method, " with ", choice.preconditioner, " is not available yet");
  }
  return choice;
}

}  // namespace sparsa::detail
