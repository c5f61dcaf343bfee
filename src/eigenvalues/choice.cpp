// Which methods an eigenproblem gets.
#include "device/message.hpp"
#include "eigenvalues/methods.hpp"

namespace sparsa::detail {

std::vector<EigenMethod> methods_for(const EigenProblem& problem) {
  const std::string& stated = problem.options.method;
  const bool lowest = problem.hermitian && problem.which == Which::smallest && !problem.sigma;
  if (stated == "lobpcg" && !lowest) {
    fail("method \"lobpcg\" finds only the smallest eigenvalues of eigsh, without sigma");
  }
  if (stated == "lobpcg" || (stated == "auto" && lowest && problem.rows > 200)) return {by_lobpcg};
  if (stated != "auto" && stated != "dense") fail("method \"", stated, "\" is not available");
  return {by_dense};
}

}  // namespace sparsa::detail
