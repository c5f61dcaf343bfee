#include "eigen/lobpcg/lobpcg.hpp"

#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "eigen/ritz.hpp"
#include "eigen/small.hpp"

namespace sparsa::detail {
namespace {

constexpr int most_passes = 4;

View with_columns(Block& block, Index count) {
  block.view.cols = block.view.row_stride = count;
  return block;
}

Index width_of(const Blocks& blocks) {
  Index width = 0;
  for (const ConstView& block : blocks) width += block.cols;
  return width;
}

Dense gram_of(const Blocks& left, const Blocks& right) {
  Dense result = Dense::empty(width_of(left), width_of(right), left.front().dtype);
  gram(left, right, result);
  return result;
}

Dense identity(Index size, Dtype dtype) {
  Dense result(size, size, dtype);
  for (Index i = 0; i < size; ++i) set_element(result, i, i, 1);
  return result;
}

/// The Hermitian matrix that starts as `corner` does, and ends with these columns.
Dense bordered(Dense& corner, View columns) {
  const Index size = columns.rows;
  const Index known = size - columns.cols;
  Dense whole = Dense::empty(size, size, columns.dtype);
  copy_unchecked(rows_of(corner, 0, known).columns(0, known),
                 rows_of(whole, 0, known).columns(0, known));
  copy_unchecked(columns.transposed(), rows_of(whole, known, columns.cols), true);
  copy_unchecked(columns, whole.view().columns(known, columns.cols));
  return whole;
}

/// The weights of [block along] that give block - along overlaps.
Dense less(const Dense& block_weights, Dense overlaps) {
  Dense weights =
      Dense::empty(block_weights.rows() + overlaps.rows(), overlaps.cols(), overlaps.dtype());
  scal(-1, overlaps);
  copy_unchecked(block_weights, rows_of(weights, 0, block_weights.rows()));
  copy_unchecked(overlaps, rows_of(weights, block_weights.rows(), overlaps.rows()));
  return weights;
}

}  // namespace

Lobpcg::Lobpcg(const EigenProblem& problem, Block start, ConstView constraints)
    : problem_(problem),
      width_(start.view.cols),
      rounding_(rounding_share(problem) > 1e-10 ? 1e-7 : 2e-16),
      w_(std::move(start)),
      gram_a_(0, 0, problem.dtype),
      gram_m_(0, 0, problem.dtype) {
  for (Block* block : {&x_, &p_, &ax_, &spare_, &mx_, &mass_spare_}) {
    const bool needed = problem.m || (block != &mx_ && block != &mass_spare_);
    *block = Block(problem.device, problem.dtype, problem.rows, needed ? width_ : 0);
    with_columns(*block, 0);
  }
  take_constraints(constraints);

  Dense orthonormal = admit_directions();
  if (const Index rank = orthonormal.cols(); rank < width_) {
    fill_hashed(with_columns(spare_, width_), width_ + constraints.cols + 1000);
    combine({w_}, orthonormal, {spare_.view.columns(0, rank)});
    std::swap(w_, spare_);
    orthonormal = admit_directions();
  }
  if (orthonormal.cols() < width_ || !advance(orthonormal, {})) {
    fail<SingularMass>("the starting vectors cannot be made orthonormal: ",
                       problem.m ? "M is singular, or " : "", "a product is not finite");
  }
}

void Lobpcg::take_constraints(ConstView given) {
  y_ = my_ = packed_copy(given, problem_.device, problem_.dtype);
  if (given.cols == 0) return;
  Block other(problem_.device, problem_.dtype, problem_.rows, given.cols);
  for (int pass = 0;; ++pass) {
    my_ = problem_.m ? problem_.m->times(y_) : y_;
    const Orthonormalizer made(gram_of({y_}, {my_}), 1e14);
    if (std::ssize(made.sound) < given.cols) fail("the constraints are linearly dependent");
    if (pass == 2) return;
    combine({y_}, made.weights, {other});
    std::swap(y_, other);
    if (made.growth < 10) pass = 1;
  }
}

/// block -= along across^H block
void Lobpcg::project(Block& block, ConstView along, ConstView across) {
  if (along.cols == 0) return;
  const Index count = block.view.cols;
  combine({block, along}, less(identity(count, problem_.dtype), gram_of({across}, {block})),
          {with_columns(spare_, count)});
  std::swap(block, spare_);
}

ConstView Lobpcg::mass_times(ConstView x, Block& room) const {
  if (!problem_.m || x.cols == 0) return x;
  problem_.m->apply(x, with_columns(room, x.cols));
  return room;
}

void Lobpcg::renew_grams() {
  const View ap = with_columns(spare_, p_.view.cols);
  if (ap.cols > 0) problem_.a.apply(p_, ap);
  gram_a_ = gram_of({x_, p_}, {ax_, ap});
  gram_m_ = gram_of({x_, p_}, {mx(), mass_times(p_, mass_spare_)});
  drift_ = rounding_;
}

/// Extends the Gram matrices by W, and returns the weights that make the basis orthonormal. W is
/// itself made so only if those would magnify rounding too much. No columns means failure.
Dense Lobpcg::admit_directions() {
  const Index known = x_.view.cols + p_.view.cols;
  const Index count = w_.view.cols;
  const double bearable = std::pow(rounding_, -0.375);
  for (int pass = 1;; ++pass) {
    project(w_, y_, my_);
    problem_.a.apply(w_, with_columns(spare_, count));
    Dense products = gram_of({x_, p_, w_}, {mass_times(w_, mass_spare_), spare_});
    gram_m_ = bordered(gram_m_, products.view().columns(0, count));
    gram_a_ = bordered(gram_a_, products.view().columns(count, count));

    const Orthonormalizer made(gram_m_, pass == most_passes ? bearable : bearable * bearable);
    if (std::isnan(made.growth)) return {known + count, 0, problem_.dtype};
    if (made.growth <= bearable || pass == most_passes) {
      growth_ = std::min(made.growth, bearable);
      return made.sound_weights();
    }
    combine({x_, p_, w_}, made.weights.view().columns(known, count), {spare_});
    std::swap(w_, spare_);
  }
}

bool Lobpcg::advance(const Dense& orthonormal, const std::vector<Index>& active) {
  RitzStep next =
      rayleigh_ritz(gram_a_, orthonormal, width_, active, problem_.which == Which::largest,
                    conservative_ ? 1e-5 * reach_ : 0);
  if (!std::isfinite(next.reach)) return false;
  const Index kept = next.weights.cols();
  // Errors in the old Gram matrices return through the weights of X and P.
  const View old = rows_of(next.weights, 0, x_.view.cols + p_.view.cols);
  const double carried = old.size() > 0 ? nrm2(old) : 0;
  drift_ = drift_ * std::max(1.0, carried * carried / double(width_)) + rounding_ * growth_;

  if (y_.view.cols > 0) {
    // Project again, or rounding errors along the constraints would grow: they lower the Ritz
    // values.
    next.weights = less(next.weights, small_product(gram_of({my_}, {x_, p_, w_}), next.weights));
  }
  combine({x_, p_, w_, y_}, next.weights,
          {with_columns(ax_, width_), with_columns(spare_, kept - width_)});
  std::swap(x_, ax_);
  std::swap(p_, spare_);
  values_ = std::move(next.values);
  gram_a_ = std::move(next.reduced);
  gram_m_ = identity(kept, problem_.dtype);
  reach_ = next.reach;

  problem_.a.apply(x_, with_columns(ax_, width_));
  project(ax_, my_, y_);
  mass_times(x_, mx_);
  return true;
}

std::vector<PairMeasure> Lobpcg::measure(Index first, Index count) const {
  const auto begin = values_.begin() + first;
  return detail::measure(problem_, {begin, begin + count}, x_.view.columns(first, count),
                         ax_.view.columns(first, count), mx().columns(first, count));
}

bool Lobpcg::step(const Precondition& precondition, const std::vector<Index>& active,
                  double accuracy) {
  // W = T (A X - M X values)
  const Index count = std::ssize(active);
  Dense weights(2 * width_, count, problem_.dtype);
  for (Index j = 0; j < count; ++j) {
    set_element(weights, active[j], j, 1);
    set_element(weights, width_ + active[j], j, -values_[active[j]]);
  }
  combine({ax_, mx()}, weights, {with_columns(precondition ? spare_ : w_, count)});
  if (precondition) precondition(spare_, with_columns(w_, count));

  if (drift_ > 1e-11 || drift_ * reach_ > 0.1 * accuracy) renew_grams();
  const Dense orthonormal = admit_directions();
  return orthonormal.cols() > width_ && advance(orthonormal, active);
}

}  // namespace sparsa::detail
