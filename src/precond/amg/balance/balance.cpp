#include "precond/amg/balance/balance.hpp"

#include <algorithm>
#include <cmath>

#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "precond/amg/balance/symmetriser.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// As kernels::Excess has it.
struct Imbalance {
  Imbalance(const Excess::Totals& totals, Index lines)
      : mean(totals.value[Excess::sum] / static_cast<double>(lines)),
        largest(totals.value[Excess::largest]) {}

  /// The bound on the largest is tight, since rows divided by their diagonals exceed them by at
  /// most a half, however large the jump in coefficients.
  bool slight() const { return mean <= 1e-3 && largest <= std::log(1.2); }
  /// The same test, for weights that no search has improved. A widely spread diagonal may come from
  /// the coefficients, and then magnifies any imbalance.
  bool harmless(double spread) const { return slight() && (spread <= 1e4 || mean <= 1e-6); }

  double mean;
  double largest;
};

/// Whether the columns are balanced, tested without a transpose. With a uniform diagonal, bad
/// scaling cannot be confined to a few rows, so a sample is enough.
bool columns_look_sound(const Matrix& a, const Scaling& scaling) {
  constexpr Index samples = 32768;
  const Index step = scaling.spread <= 1.1 ? std::max<Index>(a.rows() / samples, 1) : 1;
  Extent extent = a.pattern->row_extent();
  extent.rows /= step;
  return with_scalar(a.dtype, [&]<class T>(T) {
    const ProbeColumns<T> probe{{}, a.ref<T>(), scaling.coupling.as<double>(), step};
    return Imbalance(reduce(a.device(), extent, probe), extent.rows).harmless(scaling.spread);
  });
}

/// The search for one matrix's weights. Each part tries the cheap guesses first.
class WeightSearch {
 public:
  WeightSearch(const BlockMatrix& a, const std::optional<Weights>& earlier)
      : a_(a), rows_(sum_over(a.halo, a.rows())), found_{unit_weights(a), unit_weights(a)} {
    scaling_.measure_finest(a);
    if (earlier) earlier_ = {quotient(earlier->left, {}), quotient(earlier->right, {})};
  }

  /// Finds column weights that make the constant vector smooth for A. False if it already is, or if
  /// no better vector is found.
  bool weigh_columns(int block_size, bool hermitian) {
    const BlockMatrix m = real_entries(block_size);
    const auto imbalance = [&](const Buffer& right) {
      return measure(weighted(m, {found_.left, right}), {});
    };
    const Imbalance given = imbalance(found_.right);
    if (given.largest <= std::log(overweight)) return false;

    const Buffer root = inverse_diagonal(m, {});
    std::vector<Buffer> guesses{root};
    if (!hermitian) guesses.push_back(inverse_diagonal(m, found_.left));
    if (earlier_) guesses.push_back(earlier_->right);
    for (const Buffer& right : guesses) {
      if (!imbalance(right).slight()) continue;
      found_ = {hermitian ? right : found_.left, right};
      return true;
    }

    // No positive vector is smooth if unlike unknowns are coupled, as in shells or curl-curl. The
    // share of positive entries detects that, and ignores units only if A is symmetric.
    // Fewer explain a mild excess: quadratic elements lose such entries to a Dirichlet boundary.
    const double most_pushes = given.largest <= std::log(2) ? 0.05 : 0.2;
    if (hermitian && block_size == 1 && share_of_pushes(weighted(m, {root, root})) > most_pushes)
      return false;
    const Weights settled{root, hermitian ? root : quotient(root, {})};
    settle_weights({m, hermitian ? m : adjoint(m)}, hermitian ? Sides::equal : Sides::both,
                   settled);
    if (!(imbalance(settled.right).mean < given.mean / 2)) return false;
    found_ = settled;
    return true;
  }

  /// Likewise, row weights that make it smooth for the transpose.
  bool weigh_rows() {
    const BlockMatrix rows = real_entries(0);
    const BothWays m{rows, adjoint(rows)};
    const auto imbalance = [&](const Buffer& left) {
      const BothWays trial = m.weighted({left, found_.right});
      return measure(trial.columns, line_sums(trial.rows));
    };
    Imbalance least = imbalance(found_.left);
    if (least.harmless(scaling_.spread)) return false;
    const auto take = [&](const Buffer& left, bool good) {
      if (good) found_.left = left;
      return good;
    };

    const Buffer inverse = inverse_diagonal(rows, found_.right);
    std::vector<Buffer> guesses{inverse};
    if (earlier_) guesses.push_back(earlier_->left);
    for (const Buffer& left : guesses) {
      const Imbalance its = imbalance(left);
      if (take(left, its.harmless(scaling_.spread))) return true;
      if (take(left, its.mean < least.mean)) least = its;
    }

    // Where the diagonal mostly dominates, or the fault is at a boundary, no coarse level is
    // needed.
    const Buffer relaxed = quotient(found_.left, {});
    relax_left_weights(m, {relaxed, found_.right});
    if (take(relaxed, imbalance(relaxed).largest == 0)) return true;

    const Buffer exact = quotient(inverse, {});
    if (take(exact, symmetrise(m, {exact, found_.right}) && imbalance(exact).slight())) return true;

    const Buffer settled = quotient(found_.left, {});
    settle_weights(m, Sides::left, {settled, found_.right});
    take(settled, imbalance(settled).mean < std::max(2 * least.mean, 1e-2));
    return true;
  }

  /// Whether the weights make a real matrix symmetric, as nearly as a smoother needs.
  bool symmetric() const {
    if (is_complex(a_.dtype)) return false;
    const BlockMatrix rows = weighted(real_entries(1), found_);
    const BlockMatrix columns = adjoint(rows);
    const CompareWithTranspose compare{{rows.as_matrix().ref<double>(), names_of(rows.halo)},
                                       {columns.as_matrix().ref<double>(), names_of(columns.halo)}};
    return sum_over(a_.halo, reduce(a_.device(), rows.row_extent(), compare).value[0]) == 0;
  }

  /// With the rows' signs, unless the matrix is to stay Hermitian. A given mode takes the place of
  /// the right weights, and is then to be smooth on the left too.
  Weights finish(bool hermitian, bool has_mode) const {
    Weights result{quotient(found_.left, has_mode ? found_.right : Buffer()),
                   has_mode ? unit_weights(a_) : found_.right};
    if (hermitian) return result;
    with_wide(a_.dtype, [&]<class T>(T) {
      map(a_.device(), a_.rows(),
          SignWeights<T>{a_.as_matrix().ref<T>(), result.left.as<double>()});
    });
    return result;
  }

 private:
  BlockMatrix real_entries(int size) const {
    BlockMatrix m = a_.with_new_values(Dtype::float64);
    with_wide(a_.dtype, [&]<class T>(T) {
      sweep(a_.device(), a_.row_extent(),
            TakeRealEntries<T>{a_.as_matrix().ref<T>(), scaling_.coupling.as<double>(),
                               names_of(a_.halo), size, m.values.as<double>()});
    });
    return m;
  }

  Imbalance measure(const BlockMatrix& lines, const Buffer& crossing_sums) const {
    const Buffer sums = line_sums(lines);
    const MeasureExcess excess{{}, sums.as<LineSums>(), crossing_sums.as<LineSums>()};
    return {over_ranks(a_.halo, reduce(a_.device(), {a_.rows()}, excess)), rows_};
  }

  double share_of_pushes(const BlockMatrix& lines) const {
    const Buffer sums = line_sums(lines);
    const auto found =
        over_ranks(a_.halo, reduce(a_.device(), {a_.rows()}, MeasurePushes{sums.as<LineSums>()}));
    return found.value[0] / found.value[1];
  }

  Buffer inverse_diagonal(const BlockMatrix& m, const Buffer& other) const {
    Buffer result = Buffer::of<double>(a_.device(), a_.rows());
    map(a_.device(), a_.rows(),
        WeighByDiagonal{m.as_matrix().ref<double>(), other.as<double>(), result.as<double>()});
    return result;
  }

  Buffer quotient(const Buffer& from, const Buffer& divisor) const {
    Buffer result = Buffer::of<double>(a_.device(), a_.rows());
    map(a_.device(), a_.rows(),
        DivideWeights{from.as<double>(), divisor.as<double>(), result.as<double>()});
    return result;
  }

  const BlockMatrix& a_;
  Index rows_;
  Scaling scaling_;
  /// Those of the values before a refresh, without their signs.
  std::optional<Weights> earlier_;
  Weights found_;
};

}  // namespace

std::optional<Matrix> Balance::operator()(const Matrix& a, const Scaling& scaling, int block_size,
                                          const AmgSettings& settings) {
  // Unequal weights on the two sides would spoil either symmetry.
  const bool hermitian = settings.hermitian || settings.complex_symmetric;
  // Given modes fix the units of the unknowns, and a Hermitian matrix needs no other scaling.
  const bool columns = scaling.has_overweight_rows && may_weigh_columns_ &&
                       (hermitian ? modes_ == 0 && !scaling.has_both_signs : modes_ <= 1);
  const bool signs = !hermitian && scaling.has_both_signs;
  const bool may_stay = !weights_ && !columns && !signs;
  if (may_stay && (hermitian || (!settings.halo && columns_look_sound(a, scaling)))) return {};

  const BlockMatrix wide = Blocking(a.pattern, 1, settings.halo)(a);
  WeightSearch search(wide, weights_);
  const bool new_columns = columns && search.weigh_columns(block_size, hermitian);
  if (columns) may_weigh_columns_ = new_columns;
  const bool new_rows = !hermitian && search.weigh_rows();
  if (!weights_ && !new_columns && !new_rows && !signs) return {};

  // Given modes would move the right weights to the left.
  symmetric_ = !hermitian && !(new_columns && modes_ > 0) && search.symmetric();
  const Weights found = search.finish(hermitian, modes_ > 0);
  if (weights_) {
    const Index bytes = a.rows() * Index{sizeof(double)};
    copy_bytes(weights_->left.as(), a.device(), found.left.as(), a.device(), bytes);
    copy_bytes(weights_->right.as(), a.device(), found.right.as(), a.device(), bytes);
  } else {
    weights_ = found;
  }
  return weighted(wide, found).as_matrix();
}

}  // namespace sparsa::detail
