// A batch's fallback policy: each method gets the members that the previous one failed on.
#pragma once

#include <sparsa/solver.hpp>

#include "batch/attempts.hpp"

namespace sparsa::detail {

/// A row for each member.
struct BatchArrays {
  ConstView values;
  ConstView b;
  std::optional<ConstView> x0;
  View x;
};

struct BatchOptions {
  SolverOptions given;
  /// `none` for "auto".
  kernels::MemberMethod method;
  bool residual_only;
};

class BatchFallbackPolicy {
 public:
  /// `pattern` is on the device that does the work.
  BatchFallbackPolicy(const Csr& pattern, BatchOptions options);

  const Csr& pattern() const { return pattern_; }

  /// The arrays are valid, and x overlaps no other.
  std::vector<kernels::MemberStatus> solve(const BatchArrays& arrays) const;

 private:
  /// These arrays are on the device, of x's type, and with adjacent elements in each row.
  std::vector<kernels::MemberStatus> solve_ready(const BatchArrays& arrays) const;
  void attempt_by_teams(Chunk& chunk, ConstView values) const;

  Csr pattern_;
  BatchOptions options_;
  std::optional<MemberLayout> krylov_;
  std::optional<BandLayout> band_;
  /// The iterations that a Krylov method gets.
  Index budget_ = 0;
};

}  // namespace sparsa::detail
