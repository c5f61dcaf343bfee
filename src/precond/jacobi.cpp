#include "precond/jacobi.hpp"

#include "analysis/kernels/analysis.hpp"
#include "device/dispatch.hpp"
#include "precond/kernels/blocks.hpp"
#include "precond/tree/type.hpp"

namespace sparsa::detail {

Jacobi::Jacobi(const Block& diagonal)
    : diagonal_(diagonal), inverse_(diagonal.view.device, diagonal.view.dtype, diagonal.view.rows) {
  invert();
}

bool Jacobi::refresh(const Matrix& /*a*/) {
  invert();
  return true;
}

void Jacobi::invert() {
  with_scalar(inverse_.view.dtype, [&]<class T>(T) {
    map(inverse_.view.device, inverse_.view.rows,
        kernels::Reciprocals<T>{diagonal_.as<T>(), inverse_.as<T>()});
  });
}

void Jacobi::apply(ConstView x, View y) {
  with_scalar(y.dtype, [&]<class T>(T) {
    sweep(y.device, extent_of(y),
          kernels::ScaleByDiagonal<T>{inverse_.as<T>(), elements<T>(x), elements<T>(y)});
  });
}

void Jacobi::apply_adjoint(ConstView x, View y) {
  with_scalar(y.dtype, [&]<class T>(T) {
    sweep(y.device, extent_of(y),
          kernels::ApplyJacobiBlocks<T>{inverse_.as<T>(), static_cast<int>(y.rows), 1, true,
                                        elements<T>(x), elements<T>(y)});
  });
}

extern constinit const PreconditionerType jacobi_type{
    .name = "jacobi",
    .needs = PreconditionerType::Needs::diagonal,
    .built_on_structure = false,
    .profile = {.symmetry = Profile::Symmetry::kept,
                .complex_symmetric = true,
                .definite = Profile::Definite::by_magnitudes},
    .rank =
        [](const Situation& now) {
          if (now.successor || now.method.needs_definite_preconditioner ||
              now.properties.zero_diagonal_row >= 0)
            return 0;
          return now.dominant || now.small ? 10 : 30;
        },
    .make = [](const NodeSpec& /*node*/,
               const NodeSetup& setup) -> std::unique_ptr<Preconditioner> {
      return std::make_unique<Jacobi>(setup.analysis.diagonal);
    }};

}  // namespace sparsa::detail
