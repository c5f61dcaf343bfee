// Whether to iterate on columns of unit norm. That is often far quicker, but where many x fit
// equally well it does not find the one of least norm.
#pragma once

#include "lstsq/trial.hpp"

namespace sparsa::detail {

struct ScalingChoice {
  bool scaled;
  /// As a sentence.
  std::string rationale;
  /// Of the problem as it is to be solved, if the choice took one.
  std::optional<Trial> trial = std::nullopt;
};

ScalingChoice choose_scaling(LstsqProblem& problem, const ReadLstsqOptions& options,
                             const KeepGoing& keep_going);

}  // namespace sparsa::detail
