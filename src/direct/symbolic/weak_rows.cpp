#include "direct/symbolic/weak_rows.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "device/cpu/launch.hpp"

namespace sparsa::detail {

void arrange_weak_rows(AssemblyTree& tree, const OrderingHints& hints) {
  if (std::ranges::none_of(hints.weak, [](char weak) { return weak != 0; })) return;
  const auto size = static_cast<int>(tree.order.size());
  const int eliminated = size - hints.kept;
  const auto weak_partner = [&](int row) {
    const int other = hints.partners.empty() ? row : hints.partners[row];
    const bool paired = other != row && other >= 0 && other < eliminated;
    return paired && hints.partners[other] == row && hints.weak[other] != 0 ? other : -1;
  };
  const cpu::Chunks chunks({std::ssize(tree.nodes), 1, 1, 16, true});
  const Buffer moved = Buffer::of<int>(Device(), size);
  int* new_steps = moved.as<int>();
  std::iota(new_steps + eliminated, new_steps + size, eliminated);

  chunks.visit([&](Index, Index begin, Index end) {
    // The class, the rank within it, the old step and the row.
    std::vector<std::tuple<int, int, int, int>> pivots;
    for (Index i = begin; i < end; ++i) {
      const Supernode& node = tree.nodes[i];
      pivots.clear();
      for (int step = node.first_step; step < node.first_step + node.pivots; ++step) {
        const int row = tree.order[step];
        const bool weak = hints.weak[row] != 0;
        const int other = weak ? weak_partner(row) : -1;
        const int rank = other >= 0 ? std::min(row, other) : 0;
        pivots.emplace_back(other >= 0 ? 0 : 1 + int{weak}, rank, step, row);
      }
      std::ranges::sort(pivots);
      int next = node.first_step;
      for (const auto& [kind, rank, step, row] : pivots) {
        tree.order[next] = row;
        new_steps[step] = next++;
      }
    }
  });
  chunks.visit([&](Index, Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const std::span<int> rows(tree.rows.as<int>() + tree.nodes[i].first_row,
                                tree.nodes[i].updates);
      for (int& row : rows) row = new_steps[row];
      if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
    }
  });
}

}  // namespace sparsa::detail
