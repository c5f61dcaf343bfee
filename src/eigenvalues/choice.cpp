// Which methods an eigenproblem gets.
#include "device/message.hpp"
#include "eigenvalues/methods.hpp"

namespace sparsa::detail {

std::vector<EigenMethod> methods_for(const EigenProblem& problem) {
  const std::string& stated = problem.options.method;
  if (stated != "auto" && stated != "dense") fail("method \"", stated, "\" is not available");
  return {by_dense};
}

}  // namespace sparsa::detail
