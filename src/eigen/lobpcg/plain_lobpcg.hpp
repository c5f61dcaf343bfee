// LOBPCG with no guard vectors and no choices of its own, for the Python package's twin of SciPy's.
#pragma once

#include <sparsa/eigenvalues.hpp>

namespace sparsa::detail {

struct LobpcgTrace {
  /// At the start and after each step: the values, best first, and each |A x - lambda M x|.
  std::vector<std::vector<double>> values;
  std::vector<std::vector<double>> residuals;
  /// The last ones, converged or not, in double precision on the working device.
  Dense vectors;
};

/// Steps from `x0`, which has k columns, until each residual is within `atol`, for at most
/// `maxiter` steps. `which` is "smallest" or "largest", and only an operator preconditions.
SPARSA_API LobpcgTrace plain_lobpcg(const MatrixOrOperator& a, const EigenOptions& options,
                                    const std::optional<Dense>& constraints, double atol);

}  // namespace sparsa::detail
