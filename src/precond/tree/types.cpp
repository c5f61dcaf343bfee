// The list of the types of preconditioner.
#include <array>

#include "precond/tree/type.hpp"

namespace sparsa::detail {

extern const PreconditionerType block_jacobi_type, chebyshev_type, ilu_type, ic_type,
    equilibration_type, solver_type, product_type, sum_type, ams_type, cpr_type, schur_type,
    fields_type, ilut_type, schwarz_type;

std::span<const PreconditionerType* const> preconditioner_types() {
  static constexpr std::array all{
      &none_type,   &jacobi_type,  &block_jacobi_type, &chebyshev_type,   &ilu_type,
      &ic_type,     &amg_type,     &direct_type,       &regularised_type, &equilibration_type,
      &solver_type, &product_type, &sum_type,          &ams_type,         &cpr_type,
      &schur_type,  &fields_type,  &ilut_type,         &schwarz_type};
  return all;
}

}  // namespace sparsa::detail
