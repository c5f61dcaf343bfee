// Checks on the arguments of a least-squares problem.
#pragma once

#include <sparsa/lstsq.hpp>

#include "core/option_table.hpp"

namespace sparsa::detail {

enum class LstsqMethod { lsmr, lsqr };
enum class LstsqScaling { automatic, columns, none };

SPARSA_API OptionTable<LstsqOptions> lstsq_options();

struct ReadLstsqOptions {
  LstsqMethod method;
  LstsqScaling scaling = LstsqScaling::automatic;
  double damp = 0;
  std::optional<double> rtol = std::nullopt;
  std::optional<Index> maxiter = std::nullopt;
};

/// Throws ValueError for a value that no problem could use.
ReadLstsqOptions checked_options(const LstsqOptions& options);

/// Returns A as `placed` does.
MatrixOrOperator checked_problem(const MatrixOrOperator& a, ConstView b, View x,
                                 std::optional<ConstView> x0, const std::string& device);

}  // namespace sparsa::detail
