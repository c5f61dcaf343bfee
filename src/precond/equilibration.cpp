#include "precond/equilibration.hpp"

#include "device/dispatch.hpp"
#include "precond/kernels/equilibrate.hpp"
#include "precond/tree/type.hpp"

namespace sparsa::detail {
namespace {

/// Each sweep about halves the logarithm of the remaining imbalance.
constexpr int sweeps = 10;

}  // namespace

Equilibration::Equilibration(const Matrix& a, const Analysis& analysis)
    : analysis_(analysis),
      scales_(a.device(), Dtype::float64, a.cols()),
      spare_(a.device(), Dtype::float64, a.cols()),
      squares_(a.device(), a.dtype, a.rows()) {
  refresh(a);
}

bool Equilibration::refresh(const Matrix& a) {
  map(a.device(), a.rows(),
      kernels::SquareRoots{analysis_.weights.as<double>(), scales_.as<double>()});
  const Buffer kinds = with_ghosts(analysis_.halo, analysis_.kinds, sizeof(kernels::RowKind));
  with_scalar(a.dtype, [&]<class T>(T) {
    for (int i = 0; i < sweeps; ++i) {
      share(analysis_.halo, scales_.buffer, sizeof(double));
      sweep(a.device(), a.pattern->row_extent(),
            kernels::BalanceRows<T>{a.ref<T>(), kinds.as<kernels::RowKind>(), scales_.as<double>(),
                                    spare_.as<double>(), squares_.as<T>()});
      std::swap(scales_, spare_);
    }
  });
  return true;
}

void Equilibration::apply(ConstView x, View y) {
  with_scalar(y.dtype, [&]<class T>(T) {
    sweep(y.device, extent_of(y),
          kernels::ScaleByDiagonal<T>{squares_.as<T>(), elements<T>(x), elements<T>(y)});
  });
}

Weighted::Weighted(Operator& inner, Role role, const Block& weights, Dtype dtype)
    : inner_(inner), role_(role), weights_(weights), dtype_(dtype) {
  if (role == Role::preconditioner && inner.diagonal() != nullptr) {
    diagonal_ = Block(weights.view.device, dtype, weights.view.rows);
  }
}

void Weighted::reserve(int columns) {
  inner_.reserve(columns);
  if (role_ == Role::matrix) return;
  unweighted_ = Block(weights_.view.device, dtype_, weights_.view.rows, columns);
}

void Weighted::weigh(ConstView x, View y) const {
  with_scalar(dtype_, [&]<class T>(T) {
    sweep(y.device, extent_of(y),
          kernels::WeighRows<T>{weights_.as<double>(), role_ == Role::preconditioner,
                                elements<T>(x), elements<T>(y)});
  });
}

void Weighted::calibrate(ConstView x) {
  if (role_ == Role::matrix) return;
  if (diagonal_.buffer) return weigh({inner_.diagonal(), dtype_, x.device, x.rows}, diagonal_);
  weigh(x, unweighted_);
  inner_.calibrate(unweighted_);
}

void Weighted::apply(ConstView x, View y) {
  if (role_ == Role::matrix) {
    inner_.apply(x, y);
    weigh(y, y);
  } else {
    weigh(x, unweighted_);
    inner_.apply(unweighted_, y);
  }
}

extern constinit const PreconditionerType equilibration_type{
    .name = "equilibration",
    .built_on_structure = false,
    .profile = {.symmetry = Profile::Symmetry::kept, .definite = Profile::Definite::always},
    .rank = [](const Situation& now) { return now.method.needs_definite_preconditioner ? 30 : 0; },
    .make = [](const NodeSpec& /*node*/,
               const NodeSetup& setup) -> std::unique_ptr<Preconditioner> {
      return std::make_unique<Equilibration>(setup.a, setup.analysis);
    }};

}  // namespace sparsa::detail
