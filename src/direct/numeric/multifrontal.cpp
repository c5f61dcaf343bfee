#include "direct/numeric/multifrontal.hpp"

#include <utility>

#include "core/message.hpp"
#include "device/capacity.hpp"
#include "direct/numeric/kernels/pivots.hpp"

namespace sparsa::detail {

Multifrontal::Multifrontal(std::shared_ptr<const AssemblyTree> tree, Device device, Dtype dtype,
                           Symmetry symmetry, FrontStorage storage)
    : fronts_(std::move(tree), device, dtype, symmetry, storage),
      factoring_(fronts_),
      sweeps_(fronts_) {
  const FrontBytes need = fronts_.expected_bytes();
  const auto require = [&](Device where, Index bytes) {
    if (bytes <= total_memory(where)) return;
    fail<MemoryError>("the factors of this matrix are too large: they would take ",
                      need.factors + need.work, " bytes with their work space, and the ",
                      where.is_cpu() ? "host" : "GPU", " has ", total_memory(where),
                      "; use an iterative method");
  };
  const bool streamed = storage == FrontStorage::streamed;
  require(device, need.work + (streamed ? 0 : need.factors));
  if (streamed) require(Device(), need.factors);
  fronts_.allocate();
}

bool Multifrontal::factor(const Matrix& a, const PivotRule& rule, double excess) {
  // So little is not worth a second analysis.
  constexpr double trifle = 2e8;
  const bool was_solvable = std::exchange(solvable_, false);
  const bool unlimited = std::isinf(excess);
  const DelayLoad allowance{
      excess * usual_.cost + trifle,
      unlimited ? kernels::largest_int : static_cast<int>(excess * usual_.heap)};
  const Factoring::Outcome outcome = factoring_.run(a, rule, allowance);
  if (!outcome.finished) return false;
  replaced_ = outcome.replaced;
  if (unlimited) {
    usual_ = {std::max(usual_.cost, outcome.load.cost), std::max(usual_.heap, outcome.load.heap)};
  }
  if (outcome.rearranged || !was_solvable) {
    ++arrangement_;
    sweeps_.plan();
    Index lower = 0;
    for (const frontal::Front& front : std::span(fronts_.on_host(), fronts_.tree->nodes.size())) {
      const Index done = front.eliminated();
      lower += done * (2 * front.size() - done + 1) / 2;
    }
    entries_ = fronts_.symmetry == Symmetry::general ? 2 * lower - fronts_.rows() : lower;
  }
  solvable_ = true;
  return true;
}

PivotSummary Multifrontal::summarise(bool with_determinant) const {
  using Sum = frontal::SumPivots<double>;
  Sum::Totals totals;
  const auto add = [&](Index first, Index count) {
    frontal::Forest forest = fronts_.forest();
    forest.fronts += first;
    with_double(fronts_.dtype, [&]<class W>(W) {
      totals.merge(reduce(fronts_.device, {.rows = count, .lanes = 32, .cost = 32},
                          frontal::SumPivots<W>{forest, with_determinant}));
    });
  };
  if (fronts_.storage == FrontStorage::streamed) {
    for (int depth = 0; depth < std::ssize(fronts_.levels); ++depth) {
      fronts_.fetch_level(depth);
      add(fronts_.levels[depth].members.front(), std::ssize(fronts_.levels[depth].members));
    }
  } else {
    add(0, std::ssize(fronts_.tree->nodes));
  }
  const auto count = [&](int which) { return static_cast<Index>(totals.value[which]); };
  const bool flipped = (count(Sum::negative) + count(Sum::exchanges)) % 2 != 0;
  return {count(Sum::positive), count(Sum::negative), totals.value[Sum::logarithm],
          std::polar(1.0, totals.value[Sum::angle]) * (flipped ? -1.0 : 1.0)};
}

}  // namespace sparsa::detail
