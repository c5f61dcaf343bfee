// The rules that list the methods and preconditioners that suit a matrix.
#pragma once

#include <vector>

#include "solve/resolved_options.hpp"

namespace sparsa::detail {

struct Choice {
  std::string method;
  std::string preconditioner;

  bool operator==(const Choice&) const = default;
  bool is_direct() const { return method == "direct"; }
  /// "cg with amg".
  std::string text() const;
};

struct Candidate : Choice {
  /// It is no quicker than those before it, and so is taken only if they fail.
  bool fallback = false;
  bool operator==(const Candidate&) const = default;
};

struct CandidateList {
  /// The first is the one to start with.
  std::vector<Candidate> candidates;
  /// Why, as a sentence without its full stop.
  std::string grounds;
};

/// Every candidate keeps what the wishes state. Throws ValueError, with the reason, for a stated
/// choice that `a` does not suit.
CandidateList list_candidates(const ResolvedOptions& resolved, MatrixView a,
                              const MatrixProperties& properties);

/// The same check for a stated preconditioner alone.
void require_preconditioner_suits(const ResolvedOptions& resolved, MatrixView a,
                                  const MatrixProperties& properties);

/// Whether the method is to run on rows scaled to unit norm, so that heavy rows do not hide the
/// rest.
bool needs_row_weights(const Choice& choice, const ResolvedOptions& resolved,
                       const MatrixProperties& properties);

/// Of gmres. Across ranks a small system, which one device would factor, is at last given to gmres
/// without restarts, which needs no more steps than there are rows.
Index restart_for(const Choice& choice, const ResolvedOptions& resolved);

}  // namespace sparsa::detail
