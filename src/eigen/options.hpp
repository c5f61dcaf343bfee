// The options of an eigenproblem, with their names as enums and descriptors.
#pragma once

#include <sparsa/eigenvalues.hpp>

#include "core/option_table.hpp"

namespace sparsa::detail {

struct PreconditionerType;

enum class WhichWord {
  automatic,
  smallest,
  largest,
  magnitude,
  above,
  below,
  smallest_imaginary,
  largest_imaginary
};
enum class EigenMethodWord { automatic, dense, krylov, shift_invert, lobpcg };

SPARSA_API OptionTable<EigenOptions> eigen_options();

struct ReadEigenOptions {
  WhichWord which;
  EigenMethodWord method;
  /// Null for "auto".
  const PreconditionerType* preconditioner;
};

/// Throws ValueError for a value that no problem could use.
ReadEigenOptions checked_options(const EigenOptions& options);

}  // namespace sparsa::detail
