// Whether to iterate on columns of unit norm. That is often far quicker, but where many x fit
// equally well it finds another than the least.
#pragma once

#include "lstsq/converge.hpp"

namespace sparsa::detail {

struct ScalingChoice {
  bool scaled;
  /// As a sentence.
  std::string rationale;
};

ScalingChoice choose_scaling(LstsqProblem& problem, const LstsqOptions& options);

}  // namespace sparsa::detail
