// The first block of a saddle point: its augmentation, and what stands for its inverse.
#include "device/dispatch.hpp"
#include "precond/amg/type.hpp"
#include "precond/block/kernels/schur.hpp"
#include "precond/block/schur.hpp"
#include "precond/tree/reading.hpp"

namespace sparsa::detail {
namespace {

/// Larger weights cluster the eigenvalues better, but make F harder for multigrid.
constexpr double usual_augment = 4;

/// Whether relaxation leaves some mode nearly alone. Ten steps show it, from a start that is
/// smooth.
bool relaxes_slowly(const Divided& f, const Block& w) {
  return with_scalar(f.dtype, [&]<class T>(T) {
    Block roots(f.device(), f.dtype, f.rows());
    map(f.device(), f.rows(), kernels::ScaledConstant<T>{w.as<T>(), false, roots.as<T>()});
    roots = with_ghosts(f.halo, roots);
    Block x = with_ghosts(f.halo, packed_copy(roots));
    Block next(f.device(), f.dtype, f.cols());
    std::array<double, 10> squares{};
    for (double& sum : squares) {
      const kernels::RelaxFirstBlock<T> relax{f.ref<T>(), w.as<T>(), roots.as<T>(), x.as<T>(),
                                              next.as<T>()};
      sum = sum_over(f.halo, reduce(f.device(), f.pattern->row_extent(), relax).value[0]);
      share(f.halo, next.buffer, sizeof(T));
      std::swap(x, next);
    }
    // Over five steps, a mode at a fifteenth of the spectrum's end keeps half of its square.
    return !(squares[9] <= 0.5 * squares[4]);
  });
}

/// What the solver was told of the system's near-null space, for the first block.
AmgSettings modes_of_first(const Subset& first, const Divided& f, const MatrixProperties& found,
                           const NodeSetup& setup) {
  AmgSettings modes;
  modes.halo = f.halo;
  if (const Block& points = setup.hints.coordinates; points.buffer) {
    // A pressure that is fixed by a row of the identity cannot be told from a velocity.
    const Index expected = sum_over(f.halo, points.view.size());
    const Index rows = sum_over(f.halo, f.rows());
    if (found.dirichlet_row >= 0 && rows > expected && 2 * rows < 3 * expected) return modes;
    NodeSpec flat{.type = &amg_type, .path = ""};
    flat.settings.set(coordinates_parameter, std::make_shared<const Dense>(points.view));
    return with_parameters(modes, flat, f);
  }
  if (const Block& all = setup.amg.near_nullspace; all.buffer) {
    const Block own(f.device(), all.view.dtype, f.rows(), all.view.cols);
    first.gather(all, own);
    // The constant pressure, given as a null vector, has no part in F.
    const double nonzero = with_scalar(own.view.dtype, [&]<class T>(T) {
      using Sum = kernels::SumSigns<T>;
      return reduce(f.device(), {own.view.size()}, Sum{own.as<T>()}).value[Sum::nonzero];
    });
    if (sum_over(f.halo, nonzero) > 0) modes.near_nullspace = own;
  }
  return modes;
}

}  // namespace

Block Schur::inverse_diagonal(const Divided& f, const NodeSetup& setup) {
  Block w(f.device(), f.dtype, f.rows());
  derivation.step([this, &f, &system = setup.analysis, w] {
    with_scalar(f.dtype, [&]<class T>(T) {
      map(f.device(), f.rows(),
          kernels::InvertFirstBlock<T>{f.ref<T>(), first_.members().as<int>(),
                                       system.kinds.as<kernels::RowKind>(),
                                       system.weights.as<double>(), sign_, w.as<T>()});
    });
  });
  return w;
}

void Schur::augment(Blocks& blocks) {
  const Divided& b = blocks.b;
  const Divided& g = blocks.g;
  const Settings& stated = blocks.node.settings;
  blocks.l = derivation.product_diagonal(derivation.scaled({}, b, blocks.w), g);
  blocks.augment = stated.real(schur_augment);
  if (constrained_ && !stated.has(schur_augment) && !stated.has(schur_matrix) &&
      stated.get<SchurApproximation>(schur_approximation) == SchurApproximation::automatic) {
    // Multipliers on a boundary or an interface may be all that holds F in place, and their S is
    // like no mass matrix. Augmenting mends both, if it adds few entries.
    using Measure = kernels::MeasureRowLengths;
    const auto measure = [](const Divided& part) {
      return over_ranks(part.halo,
                        reduce(part.device(), {part.rows()}, Measure{part.pattern->ref()}));
    };
    const Divided& f = *blocks.f;
    if (2 * measure(g).value[Measure::filled] < sum_over(f.halo, double(f.rows())) &&
        measure(b).value[Measure::squares] < 8 * sum_over(f.halo, double(f.nnz()))) {
      blocks.augment = usual_augment;
    }
  }
  if (blocks.augment == 0) return;

  // F - G (C + l / augment)^-1 B, by the diagonal of C
  const Block inverse = inverted_diagonal(
      derivation, shifted_diagonal(derivation, &blocks.c, 1 / blocks.augment, blocks.l), 1, false);
  blocks.f =
      &derivation.sum(*blocks.f, -1, derivation.product(g, derivation.scaled(inverse, b, {})));
  blocks.w = inverse_diagonal(*blocks.f, blocks.setup);
}

void Schur::add_first(Blocks& blocks) {
  const Divided& f = *blocks.f;
  Analysis found(f.device(), f.dtype, f.rows(), f.halo);
  found.run(f);
  blocks.elliptic = !found.dominant() && (!found.has_one_sign() || found.unbalanced_share < 0.5 ||
                                          relaxes_slowly(f, blocks.w));
  // A second solve with a mass matrix costs little, and then Jacobi nearly does for both.
  if (form_ == SchurForm::automatic)
    form_ = blocks.elliptic ? SchurForm::triangular : SchurForm::full;
  std::optional<NodeSpec> chosen;
  if (const NodeSpec* stated = blocks.node.child(schur_first)) {
    chosen = *stated;
  } else if (!blocks.elliptic && found.coupling > 0.1) {
    const int degree = (found.dominant() ? 1 : 2) - (form_ == SchurForm::full ? 1 : 0);
    chosen = read_tree(degree > 0 ? Node("chebyshev", {{"degree", degree}}) : Node("jacobi"));
  }
  first_inverse_ = &add_inverse(f, chosen ? &*chosen : nullptr, blocks.setup, "the first block",
                                modes_of_first(first_, f, found, blocks.setup));
}

}  // namespace sparsa::detail
