#include "direct/ordering/device/cuts.hpp"

#include "direct/ordering/device/coarsen.hpp"
#include "direct/ordering/device/kernels/moves.hpp"

namespace sparsa::detail::nested {
namespace {

/// Several trial cuts of each part of one graph.
class Cuts {
 public:
  /// They are not yet set.
  Cuts(const Parts& graph, int trials)
      : graph_(graph),
        trials_(trials),
        labels_(Buffer::of<int>(graph.device(), Index{graph.size} * trials)),
        tallies_(Buffer::of<kernel::Tally>(graph.device(), Index{3} * graph.parts * trials)) {}

  kernel::CutsRef ref() const {
    return {graph_.ref(), trials_, round_, labels_.as<int>(), tallies_.as<kernel::Tally>()};
  }
  /// Before the first round, these are just the sides.
  const Buffer& labels() const { return labels_; }

  /// Grows side 0 from a seed until it is as heavy as side 1.
  void grow() {
    tallies_.fill(0);
    sweep(graph_.device(), {graph_.size, trials_}, kernel::SeedCuts{ref()});
    for (int round = 0; round < 12; ++round) move(0, 0, nullptr, 50);
  }

  /// Pushes the separators to and fro, ever cooler. Each push first moves whole patches by two
  /// layers, and then has `rounds` of single moves. As many short pushes follow, the last two cold.
  void refine(int pushes, int rounds) {
    const Index cells = Index{graph_.size} * trials_;
    const Buffer both = Buffer::of<int>(graph_.device(), 2 * cells).fill(0);
    int* claims = both.as<int>();
    int* spare = claims + cells;
    for (int push = 0; push < pushes; ++push) {
      const int to = push % 2;
      const int heat = 2 + 4 * (pushes - push) / pushes;
      for (const int patch_heat : {heat / 2, 0}) {
        launch(kernel::ClaimNeighbours{ref(), to, claims, spare});
        move(to, patch_heat, claims);
        std::swap(claims, spare);
      }
      for (int round = 0; round < rounds; ++round) move(to, heat);
    }
    for (int left = rounds; left > 0; --left) {
      for (int round = 0; round < 2; ++round) move((pushes + rounds - left) % 2, left > 2 ? 2 : 0);
    }
  }

  /// The best that these cuts have been, on a finer graph or, without `group`, the same one.
  Cuts projected(const Parts& finer, const Buffer& group, int trials) const {
    const Device device = graph_.device();
    Cuts next(finer, trials);
    const Buffer chosen = Buffer::of<kernel::Choice>(device, Index{finer.parts} * trials);
    sweep(device, {finer.parts, trials},
          kernel::ChooseTrials{ref(), next.ref(), chosen.as<kernel::Choice>()});
    sweep(device, {finer.size, trials},
          kernel::ProjectCuts{ref(), next.ref(), chosen.as<kernel::Choice>(), group.as<int>()});
    return next;
  }

  kernel::SumCosts::Totals sum_costs() const {
    return reduce(graph_.device(), {graph_.parts}, kernel::SumCosts{ref()});
  }

 private:
  template <class Body>
  void launch(const Body& body) const {
    using Each = kernel::EachInSeparator<Body>;
    const Index runs = (Index{graph_.size} * trials_ - 1) / Each::run + 1;
    const Index each =
        std::min<Index>(runs / (resident_threads / Each::lanes) + 1, Each::most_cells / Each::run);
    const Index count = (runs - 1) / each + 1;
    const auto cells = static_cast<int>(each * Each::run);
    teams(graph_.device(), {count, 1, 1, cells},
          Each{body, static_cast<int>(count), cells, graph_.lanes(16)});
  }

  void move(int to, int heat, const int* claims = nullptr, int tolerated = 75) {
    launch(kernel::MoveSeparator{ref(), to, heat, tolerated, claims});
    ++round_;
  }

  Parts graph_;
  int trials_;
  int round_ = 1;
  Buffer labels_;
  Buffer tallies_;
};

/// The worse half of the trials is dropped whenever the graph grows too large for them all. The
/// early levels cause most of the operations, and get most of the effort.
Cuts multilevel_cut(const Parts& graph, bool early) {
  const std::vector<Coarsening> levels = coarsen(graph);
  const int pushes = early ? 6 : 4;
  const Index cells = std::min<Index>(Index{graph.size} * (early ? 4 : 1), 1 << 20);
  const auto trials_on = [&](const Parts& level, int fewest) {
    const Index affordable = std::clamp<Index>(cells / level.size, fewest, 16);
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(affordable)));
  };
  const Parts& coarsest = levels.empty() ? graph : levels.back().graph;
  Cuts cuts(coarsest, trials_on(coarsest, 4));
  cuts.grow();
  cuts.refine(pushes, 2);
  for (auto i = std::ssize(levels) - 1; i >= 0; --i) {
    const Parts& finer = i > 0 ? levels[i - 1].graph : graph;
    cuts = cuts.projected(finer, levels[i].group, trials_on(finer, 1));
    cuts.refine(pushes, i > 0 ? 2 : early ? 7 : 4);
  }
  return cuts.projected(graph, {}, 1);
}

}  // namespace

Buffer Cutter::cut(const Parts& graph) {
  constexpr int costs = kernel::SumCosts::costs;
  constexpr int failures = kernel::SumCosts::failures;
  const bool early = ++depth_ <= 6;
  if (levels_to_trust_ > 0) {
    --levels_to_trust_;
    const Cuts cuts(graph, 1);
    cut_at_level_sets(landmarks_, graph, cuts.ref());
    if (cuts.sum_costs().value[failures] == 0) return cuts.labels();
  }
  const Cuts multilevel = multilevel_cut(graph, early);
  if (landmarks_.count == 0) return multilevel.labels();
  const Cuts both = multilevel.projected(graph, {}, 2);
  cut_at_level_sets(landmarks_, graph, both.ref());
  const Cuts best = both.projected(graph, {}, 1);
  trust_ =
      both.sum_costs().value[costs] <= 1.02 * best.sum_costs().value[costs] ? 2 * trust_ + 2 : 0;
  levels_to_trust_ = trust_;
  return best.labels();
}

}  // namespace sparsa::detail::nested
