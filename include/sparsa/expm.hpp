// The action of the matrix exponential: exp(t A) b, without forming exp(t A).
#pragma once

#include <span>
#include <sparsa/solver.hpp>

namespace sparsa {

struct ExpmOptions {
  /// As a Solver's. An operator's work is done on its own device.
  std::string device = "auto";
  /// If reaching the farthest time would take more products with A, that is a ValueError.
  Index max_products = 1'000'000;
};

/// Works in the type that A's and b's promote to, or in an operator's precision, and in complex
/// numbers if t is not real. The result lives where b lives. Overflow is a ValueError.
///
/// The error is within 100 epsilon (1 + |t A|) |b| times the largest |exp(s A)| for s from 0 to t.
/// The work grows as |t A|, but only as its square root if A is Hermitian and t is real.
SPARSA_API Vector expm_multiply(const MatrixOrOperator& a, const Vector& b, Scalar t = 1,
                                const ExpmOptions& options = {});
SPARSA_API Dense expm_multiply(const MatrixOrOperator& a, const Dense& b, Scalar t = 1,
                               const ExpmOptions& options = {});

/// The same for any number of times, in any order, working in x's type. x, on any device, gets the
/// results one under another, so it has b's rows once for each time.
SPARSA_API void expm_multiply_into(const MatrixOrOperator& a, ConstView b,
                                   std::span<const Scalar> times, View x,
                                   const ExpmOptions& options = {});

}  // namespace sparsa
