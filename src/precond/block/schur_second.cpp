// What stands for the inverse of a saddle point's Schur complement.
#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "precond/block/kernels/schur.hpp"
#include "precond/block/schur.hpp"
#include "precond/tree/reading.hpp"
#include "precond/tree/taking.hpp"

namespace sparsa::detail {
namespace {

/// For a viscous F, S is about l over this. From 0.35 to 0.5, the iterations with Taylor-Hood,
/// MINI and stabilised elements differ by a tenth, in two dimensions and in three.
constexpr double mass_weight = 0.45;

/// |B| |w| |G| has the shape of a mass matrix, whose small eigenvalues its diagonal misses. With
/// these weights of the two, Stokes flow takes a sixth to a third fewer iterations in space.
constexpr double overlap_weight = 1.75;
constexpr double own_weight = 0.75;

const char* const second_name = "the Schur complement";

bool is_mostly_negative(const Block& d, const HaloPtr& halo) {
  return with_scalar(d.view.dtype, [&]<class T>(T) {
    using Sum = kernels::SumSigns<T>;
    return sum_over(halo, reduce(d.view.device, {d.view.rows}, Sum{d.as<T>()}).value[Sum::signs]) <
           0;
  });
}

void take_polar_part(ConstView from, bool phase, View to) {
  with_scalar(to.dtype, [&]<class T>(T) {
    map(to.device, to.rows, kernels::TakePolarPart<T>{elements<T>(from), phase, elements<T>(to)});
  });
}

const Divided& magnitudes_of(Derivation& derivation, const Divided& a) {
  const Divided& result = derivation.like(a);
  derivation.step([&a, &result] { take_polar_part(a.value_view(), false, result.value_view()); });
  return result;
}

bool has_entries(const Divided& a) { return sum_over(a.halo, a.nnz()) > 0; }

}  // namespace

Block shifted_diagonal(Derivation& derivation, const Divided* a, double factor, const Block& e) {
  const Divided& source = derivation.source();
  Block d(source.device(), source.dtype, a != nullptr ? a->rows() : e.view.rows);
  derivation.step([a, factor, e, d] {
    with_scalar(d.view.dtype, [&]<class T>(T) {
      map(d.view.device, d.view.rows,
          kernels::ShiftedDiagonal<T>{a != nullptr ? a->ref<T>() : kernels::CsrRef<T>{}, factor,
                                      e.as<T>(), d.as<T>()});
    });
  });
  return d;
}

Block inverted_diagonal(Derivation& derivation, const Block& d, double factor, bool magnitudes) {
  Block inverse(d.view.device, d.view.dtype, d.view.rows);
  derivation.step([d, factor, magnitudes, inverse] {
    with_scalar(d.view.dtype, [&]<class T>(T) {
      map(d.view.device, d.view.rows,
          kernels::InvertDiagonal<T>{d.as<T>(), factor, magnitudes, inverse.as<T>()});
    });
  });
  return inverse;
}

const DerivedOperator& Schur::add_laplacian(const Blocks& blocks, const Block& w) {
  const Divided& l = derivation.product(blocks.b, derivation.scaled(w, blocks.g, {}));
  return add_inverse(has_entries(blocks.c) ? derivation.sum(l, 1, blocks.c) : l,
                     blocks.node.child(schur_second), blocks.setup, second_name);
}

const DerivedOperator& Schur::add_mass(const Blocks& blocks) {
  const Block phases(blocks.l.view.device, blocks.l.view.dtype, blocks.l.view.rows);
  derivation.step([l = blocks.l, phases] { take_polar_part(l, true, phases); });
  const Divided& overlap =
      derivation.product(magnitudes_of(derivation, blocks.b),
                         magnitudes_of(derivation, derivation.scaled(blocks.w, blocks.g, {})));
  const Divided& own =
      derivation.diagonal(shifted_diagonal(derivation, nullptr, own_weight, blocks.l));
  const Divided& mass =
      derivation.sum(has_entries(blocks.c) ? derivation.sum(blocks.c, 1, own) : own, overlap_weight,
                     derivation.scaled(phases, overlap, {}));
  const NodeSpec polynomial = read_tree(Node("chebyshev", {{"degree", 2}}));
  return add_inverse(mass, &polynomial, blocks.setup, second_name);
}

/// Like a prolongator, the mobility is kept through refreshes.
Block Schur::weighted_by_mobility(const Block& w) {
  const auto like_w = [&] { return Block(w.view.device, w.view.dtype, w.view.rows); };
  const Block load = like_w();
  const Block mobility = like_w();
  Block weighted = like_w();
  with_scalar(w.view.dtype, [&]<class T>(T) {
    map(w.view.device, w.view.rows, kernels::ScaledConstant<T>{w.as<T>(), true, load.as<T>()});
    first_inverse_->apply_now(load, mobility);
    map(w.view.device, w.view.rows,
        kernels::MeasureMobility<T>{load.as<T>(), mobility.as<T>(), mobility.as<T>()});
    derivation.step([w, mobility, weighted] {
      sweep(w.view.device, extent_of(w),
            kernels::ScaleByDiagonal<T>{mobility.as<T>(), w.as<T>(), weighted.as<T>()});
    });
  });
  return weighted;
}

/// -L^-1 B w N w G L^-1
Schur::Term Schur::commuted(const Blocks& blocks, const DerivedOperator& laplacian,
                            const Divided& middle) {
  if (b_ == nullptr) b_ = &add_product(blocks.b);
  return {-1,
          {&laplacian, g_, &add_product(derivation.scaled(blocks.w, middle, blocks.w)), b_,
           &laplacian}};
}

Block Schur::add_second(const Blocks& blocks) {
  using enum SchurApproximation;
  const NodeSpec& node = blocks.node;
  const NodeSpec* child = node.child(schur_second);
  const Divided& c = blocks.c;
  // Augmenting adds its weight to S^-1, in units of 1 / l (Golub and Greif, 2003).
  const double weight = mass_weight + blocks.augment;
  Block estimate = shifted_diagonal(derivation, &c, 1 / weight, blocks.l);
  second_negative_ =
      is_mostly_negative(constrained_ ? estimate : shifted_diagonal(derivation, &c, 0, {}), c.halo);
  auto approximation = node.settings.get<SchurApproximation>(schur_approximation);

  if (const Csr* given = node.settings.matrix(schur_matrix)) {
    const std::string key = node.key(schur_matrix);
    if (approximation != automatic)
      fail(key, " and ", node.key(schur_approximation),
           " both give the Schur complement; pass only one");
    const Divided& s =
        derivation.hold(take_matrix(*given, key, c, c.halo, c.rows(), c.rows(),
                                    "a row and a column for each unknown of the second block"));
    // Callers give a mass matrix, whatever the sign of S.
    const bool flipped =
        is_mostly_negative(shifted_diagonal(derivation, &s, 0, {}), c.halo) != second_negative_;
    terms_.push_back({flipped ? -1.0 : 1.0, {&add_inverse(s, child, blocks.setup, key)}});
    return estimate;
  }
  if (approximation == automatic) {
    approximation = blocks.augment > 0                ? diagonal
                    : blocks.elliptic && constrained_ ? additive
                                                      : simple;
  }
  if (approximation == simple) {
    terms_.push_back({1, {&add_laplacian(blocks, blocks.w)}});
  } else if (approximation == commutator) {
    const DerivedOperator& laplacian = add_laplacian(blocks, blocks.w);
    terms_.push_back(commuted(blocks, laplacian, *blocks.f));
    if (has_entries(c)) terms_.push_back({1, {&laplacian, &add_product(c), &laplacian}});
  } else if (approximation == additive && blocks.augment == 0 &&
             first_inverse_->analysis().hermitian()) {
    terms_.push_back({1, {&add_mass(blocks)}});
  } else {
    const Divided& mass =
        derivation.diagonal(shifted_diagonal(derivation, nullptr, 1 / weight, blocks.l));
    terms_.push_back(
        {1,
         {&add_inverse(has_entries(c) ? derivation.sum(c, 1, mass) : mass,
                       approximation == diagonal ? child : nullptr, blocks.setup, second_name)}});
    if (form_ == SchurForm::triangular) g_factor_ += blocks.augment / weight;
  }
  if (approximation != additive) return estimate;

  // Each part of F adds a term to S^-1, as for Cahouet and Chabard (1988). Viscosity gave the mass
  // matrix. Friction, inertia and near walls give Darcy's law, and convection gives a commutator.
  terms_.push_back({1, {&add_laplacian(blocks, weighted_by_mobility(blocks.w))}});
  if (!first_inverse_->analysis().hermitian()) {
    const Divided& f = *blocks.f;
    terms_.push_back(commuted(blocks, add_laplacian(blocks, blocks.w),
                              derivation.sum(f, -1, derivation.adjoint(f))));
    terms_.back().factor /= 2;
  }
  return estimate;
}

/// Each row of the border gets the pivot that eliminating by the blocks' diagonals would leave.
void Schur::add_border(const Block& w, const Block& second_diagonal) {
  const Divided& a = derivation.source();
  const auto through = [&](const Subset& block, const Block& negated_inverse) {
    return derivation.product_diagonal(
        derivation.scaled({}, derivation.part(a, border_, block), negated_inverse),
        derivation.part(a, block, border_));
  };
  Block pivots =
      shifted_diagonal(derivation, &derivation.part(a, border_, border_), 1, through(first_, w));
  if (second_diagonal.buffer) {
    pivots = shifted_diagonal(
        derivation, &derivation.diagonal(pivots), 1,
        through(second_, inverted_diagonal(derivation, second_diagonal, -1, false)));
  }
  border_inverse_ = &add_product(
      derivation.diagonal(inverted_diagonal(derivation, pivots, 1, form_ == SchurForm::diagonal)));
}

}  // namespace sparsa::detail
