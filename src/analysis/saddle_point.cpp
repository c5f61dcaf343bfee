#include "analysis/saddle_point.hpp"

#include <cmath>

#include "comm/overlap.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {
namespace {

/// Each row of the border costs a few iterations.
constexpr double most_border_rows = 32;
/// The share of the constraints, and of their links, that must fit the blocks.
constexpr double least_agreement = 0.9;
/// Over this share of the rows, opposed links are rather those of a grid's two colours.
constexpr double most_voted_share = 0.45;
/// Firm votes would pin a patch of wrong labels to a wall, so the first rounds only average.
constexpr int averaging_rounds = 12;
/// Voting ends when a round mends nothing. A patch of wrong labels shrinks by a row in each.
constexpr int most_voting_rounds = 40;
/// Of the entries of B, this share must be opposed links. A reservoir has about half.
constexpr double least_opposed_share = 0.8;

/// Whether a diagonal of one sign could hide a stabilised or a penalised saddle point. The former
/// is not Hermitian, and some of its rows are far from dominant in any units.
bool may_hide_constraints(const MatrixProperties& found) {
  return found.coupling > (found.hermitian() ? 1e3 : 1.75);
}

template <class T>
class SaddleSearch {
 public:
  SaddleSearch(MatrixView a, const Analysis& analysis)
      : given_(a), known_(analysis), device_(a.pattern.device), rows_(a.pattern.rows) {
    if (!known_.halo) return;
    const Overlap overlap(a.pattern, *known_.halo, known_.halo, true);
    whole_ = {overlap.pattern(), a.values.dtype,
              overlap.values(packed_copy(a.values).buffer, {sizeof(T)})};
    around_ = std::make_shared<const Halo>(overlap.columns(), device_);
    diagonal_ = with_ghosts(around_, diagonal_);
  }

  SaddlePoint run() const {
    const auto signs = total({rows_}, Signs{diagonal_.as<T>(), kinds()});
    const bool negative = signs.value[Signs::negative] > signs.value[Signs::positive];
    const auto entries = static_cast<double>(sum_over(known_.halo, given_.pattern.nnz));
    const Buffer labels = Buffer::of<int>(device_, rows_);
    map(device_, rows_,
        kernels::LabelByDiagonal<T>{given_.pattern.ref(), diagonal_.as<T>(), kinds(), negative,
                                    64 + static_cast<int>(2 * std::sqrt(entries)),
                                    labels.as<int>()});
    SaddlePoint result{.labels = Buffer::of<int>(device_, rows_), .sign = negative ? -1.0 : 1.0};
    auto count = check(labels, result.labels);
    if (count.value[kernels::second_block] == 0 && is_tense()) {
      const Buffer voted = vote(result.labels);
      const auto votes = voted ? check(voted, labels) : count;
      if (votes.value[kernels::second_block] <= most_voted_share * all_rows() && voted) {
        result.labels = labels;
        count = votes;
      }
    }
    const double second = count.value[kernels::second_block];
    const double border = count.value[kernels::border_block];
    if (second == 0 && known_.has_one_sign()) return {};
    result.found =
        second <= count.value[kernels::first_block] && border <= most_border_rows &&
        count.value[Check::sound] >= least_agreement * second &&
        count.value[Check::opposed] >= least_opposed_share * count.value[Check::crossing];
    return result;
  }

 private:
  using Signs = kernels::CountDiagonalSigns<T>;
  using Check = kernels::CheckConstraints<T>;
  using Tension = kernels::MeasureTension<T>;

  template <class Kernel>
  typename Kernel::Totals total(Extent extent, const Kernel& kernel) const {
    return over_ranks(known_.halo, reduce(device_, extent, kernel));
  }
  const kernels::RowKind* kinds() const { return known_.kinds.as<kernels::RowKind>(); }
  double all_rows() const { return static_cast<double>(around_ ? around_->all() : rows_); }
  kernels::MirroredRef<T> matrix() const {
    return {whole_.pattern ? whole_.ref<T>() : given_.ref<T>(), diagonal_.as<T>()};
  }

  typename Check::Totals check(const Buffer& labels, const Buffer& checked) const {
    const Buffer known = with_ghosts(around_, labels, sizeof(int));
    return total(given_.pattern.row_extent(), Check{matrix(), known.as<int>(), checked.as<int>()});
  }

  /// Whether most of a sample of the rows have opposed links.
  bool is_tense() const {
    // A step that shares no factor with a node's size.
    const Index step = rows_ / 512 / 210 * 210 + (rows_ > 11 * Index{512} ? 11 : 1);
    Extent sample = given_.pattern.row_extent();
    sample.rows = rows_ / step;
    const auto found = total(sample, Tension{matrix(), step, nullptr, nullptr});
    return 2 * found.value[Tension::tense] > found.value[Tension::sampled];
  }

  /// Null if the links fit no two blocks.
  Buffer vote(const Buffer& by_diagonal) const {
    using Vote = kernels::VoteOnBlocks;
    const Extent rows = given_.pattern.row_extent();
    const Index known = around_ ? around_->known() : rows_;
    const Buffer links = Buffer::of<float>(device_, given_.pattern.nnz);
    const Buffer tensions = Buffer::of<float>(device_, known);
    reduce(device_, rows, Tension{matrix(), 1, links.as<float>(), tensions.as<float>()});
    share(around_, tensions, sizeof(float));
    Buffer before = Buffer::of<float>(device_, known);
    Buffer leanings = Buffer::of<float>(device_, known);
    Buffer labels = Buffer::of<int>(device_, rows_);
    const auto ballot = [&](bool first, bool firm) {
      const auto votes =
          total(rows, Vote{matrix(), links.as<float>(), tensions.as<float>(), by_diagonal.as<int>(),
                           first ? nullptr : before.as<float>(), firm, leanings.as<float>(),
                           labels.as<int>()});
      share(around_, leanings, sizeof(float));
      std::swap(before, leanings);
      return votes;
    };
    for (int round = 0; round <= averaging_rounds; ++round) ballot(round == 0, false);
    double least_broken = INFINITY;
    for (int round = 1;; ++round) {
      const auto votes = ballot(false, true);
      const double broken = votes.value[Vote::broken];
      const double kept = votes.value[Vote::kept];
      const bool agreed = kept > least_agreement * (kept + broken);
      if (round > 1 && (broken >= least_broken || round == most_voting_rounds))
        return agreed ? labels : Buffer();
      if (round > 2 && !agreed) return {};
      least_broken = broken;
    }
  }

  MatrixView given_;
  const Analysis& known_;
  Device device_;
  Index rows_;
  /// Across ranks: a rank's rows and those beside them, and the halo of their columns.
  Matrix whole_;
  HaloPtr around_;
  Block diagonal_ = known_.diagonal;
};

}  // namespace

const SaddlePoint& saddle_point_of(MatrixView a, const Analysis& analysis) {
  static const SaddlePoint none;
  if (analysis.has_one_sign() && !may_hide_constraints(analysis)) return none;
  if (!analysis.saddle_point) {
    analysis.saddle_point = std::make_shared<const SaddlePoint>(with_scalar(
        a.values.dtype, [&]<class T>(T) { return SaddleSearch<T>(a, analysis).run(); }));
  }
  return *analysis.saddle_point;
}

void weigh_lone_constraints(MatrixView a, Analysis& analysis) {
  if (!analysis.has_uneven_rows()) return;
  const SaddlePoint& blocks = saddle_point_of(a, analysis);
  if (!blocks.found) return;
  const Block spare = packed_copy(analysis.weights);
  with_scalar(a.values.dtype, [&]<class T>(T) {
    kernels::WeighLoneConstraints<T> weigh{a.ref<T>(),
                                           static_cast<int>(a.pattern.rows),
                                           analysis.diagonal.as<T>(),
                                           blocks.labels.as<int>(),
                                           analysis.weights.as<double>(),
                                           spare.as<double>()};
    map(a.pattern.device, a.pattern.rows, weigh);
    // A corner's neighbours may be as lone as it is.
    weigh.weights = spare.as<double>();
    weigh.lowered = analysis.weights.as<double>();
    map(a.pattern.device, a.pattern.rows, weigh);
  });
}

}  // namespace sparsa::detail
