#include "precond/tree/needs.hpp"

#include "comm/halo.hpp"
#include "core/message.hpp"
#include "operator/given_operator.hpp"

namespace sparsa::detail {
namespace {

using Needs = PreconditionerType::Needs;

/// The start of a message about this row, which all ranks give.
std::string blame(const Subject& subject, Index row) {
  const HaloPtr& halo = subject.analysis.halo;
  return halo ? join("rank ", halo->owner_of(row), ": ") : "";
}

void require_diagonal(const std::string& user, const Subject& subject) {
  const MatrixProperties& found = subject.analysis;
  if (found.zero_diagonal_row >= 0) {
    fail(blame(subject, found.zero_diagonal_row), "the diagonal is zero or missing in row ",
         found.zero_diagonal_row, " (from 0), and ", user, " needs one without zeros");
  }
  if (found.empty_row >= 0 && !subject.may_be_singular) {
    fail(blame(subject, found.empty_row), "the diagonal is zero or missing in row ",
         found.empty_row, " (from 0), as is the rest of that row; ", user,
         " takes such a singular matrix only if the option nullspace is not \"none\"");
  }
}

void require_one_sign(const std::string& need, const Subject& subject) {
  const MatrixProperties& found = subject.analysis;
  if (found.has_one_sign()) return;
  fail(blame(subject, std::max(found.positive_diagonal_row, found.negative_diagonal_row)),
       "the matrix is indefinite: its diagonal is positive in row ", found.positive_diagonal_row,
       " and negative in row ", found.negative_diagonal_row, " (from 0); ", need);
}

/// `other` is what to use instead.
void require_kind(MatrixKind kind, const std::string& user, const char* other,
                  const Subject& subject) {
  if (kind == MatrixKind::general) return;
  const MatrixProperties& found = subject.analysis;
  if (kind == MatrixKind::symmetric && is_complex(subject.a.values.dtype)) {
    if (found.symmetric) return;
    fail(found.hermitian() ? "the matrix is Hermitian, but does not equal its transpose; "
                           : "the matrix does not equal its transpose; ",
         user, " needs a complex symmetric matrix, and ", found.hermitian() ? "minres" : other,
         " does not");
  }
  const char* symmetric = symmetry_word(subject.a.values.dtype);
  const bool definite = kind == MatrixKind::definite;
  const std::string need =
      join(user, " needs a ", symmetric, definite ? " positive or negative definite" : "",
           " matrix, and ", other, " does not");
  if (!found.hermitian()) {
    fail("the matrix is not ", symmetric, ": ",
         found.asymmetry.empty() ? subject.a.entry_text(found.asymmetric_entry) : found.asymmetry,
         ", which its mirror image does not match; ", need);
  }
  if (!definite) return;
  require_diagonal(user, subject);
  require_one_sign(need, subject);
}

void require_fits(const NodeSpec& node, const LinearOperator& given, const Subject& subject) {
  const std::string name = node.role != nullptr ? node.path : "the preconditioner";
  const Pattern& pattern = subject.a.pattern;
  const Dtype dtype = subject.a.values.dtype;
  check_square(given, name.c_str());
  if (given.rows() != pattern.rows) {
    fail(name, " has ", given.rows(), " rows but the matrix has ", pattern.rows);
  }
  if (given.dtype() != dtype) {
    fail<TypeError>(name, " is ", name_of(given.dtype()), " but the matrix is ", name_of(dtype));
  }
  if (given.device() != pattern.device) {
    fail(name, " is on ", given.device().name(), " but the solver works on ",
         pattern.device.name());
  }
}

void require_method(const MethodType& method, const std::string& user,
                    const NodeSpec* preconditioner, const Subject& subject) {
  if (method.is_direct() && subject.matrix_free) {
    fail("method \"direct\" needs the entries of a matrix, and an operator has none");
  }
  require_kind(method.needs, user, method.needs == MatrixKind::definite ? "bicgstab" : "gmres",
               subject);
  if (preconditioner == nullptr || method.needs == MatrixKind::general) return;
  const Profile profile = preconditioner->profile();
  const std::string child = join(preconditioner->type->name, " (", preconditioner->path, ')');
  if (profile.symmetry == Profile::Symmetry::lost) {
    const bool plain = method.needs == MatrixKind::symmetric;
    fail(user, " needs a ", plain ? "symmetric" : symmetry_word(subject.a.values.dtype),
         " preconditioner, and ", child,
         " is not one: the parts of a product must read the same backwards, an inner solver "
         "must be cg or minres, and no form may be triangular or restricted; gmres takes any");
  }
  if (profile.varies && !method.flexible) {
    fail(user, " needs a preconditioner that is a fixed linear map, and ", child, " iterates; use ",
         method.needs == MatrixKind::symmetric ? "gmres" : "cg or gmres");
  }
  if (!method.needs_definite_preconditioner || profile.definite != Profile::Definite::with_matrix) {
    return;
  }
  require_diagonal(join(user, " with ", preconditioner->label()), subject);
  require_one_sign(join(user, " needs a definite preconditioner, which ", preconditioner->label(),
                        " then is not; leave the preconditioner to \"auto\", or use gmres"),
                   subject);
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): a tree has few entries
void require_suits(const NodeSpec& node, const Subject& subject) {
  const Needs needs = node.type->needs;
  if (needs != Needs::nothing && subject.matrix_free) {
    fail(node.path, " \"", node.type->name,
         "\" needs the entries of a matrix, and an operator has none");
  }
  if (needs == Needs::definite) require_kind(MatrixKind::definite, node.label(), "ilu", subject);
  if (needs == Needs::diagonal) require_diagonal(node.label(), subject);
  if (node.given) require_fits(node, *node.given, subject);
  if (node.method != nullptr) {
    require_method(*node.method, join(node.method->name, " (", node.path, ".method)"),
                   &node.children.front(), subject);
  }
  if (node.type->derives) return;
  for (const NodeSpec& child : node.children) require_suits(child, subject);
}

void require_suits(const MethodType& method, const NodeSpec* preconditioner,
                   const Subject& subject) {
  require_method(method, std::string(method.name), preconditioner, subject);
}

}  // namespace sparsa::detail
