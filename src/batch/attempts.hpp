// Launching one attempt on some members of a batch, each by a team.
#pragma once

#include <span>

#include "batch/layout.hpp"

namespace sparsa::detail {

/// Members whose arrays are ready on one device.
struct Chunk {
  Device device;
  Dtype dtype;
  /// With its arrays and tolerances.
  kernels::BatchTask task;
  std::vector<kernels::MemberStatus> statuses;
};

// Each updates x and the statuses of `members`, and makes x the guess of later attempts.

/// `method` is `none` to choose for each member. It ends after `patience` iterations without a
/// gain.
void attempt_krylov(Chunk& chunk, std::span<const int> members, const MemberLayout& layout,
                    kernels::MemberMethod method, int budget, int patience);
void attempt_band(Chunk& chunk, std::span<const int> members, const BandLayout& layout,
                  bool replaces_noise);

}  // namespace sparsa::detail
