#include "direct/ordering/device/cuts.hpp"

#include "direct/ordering/device/coarsen.hpp"
#include "direct/ordering/device/kernels/cuts.hpp"

namespace sparsa::detail::nested {
namespace {

class Cuts {
 public:
  Cuts(const Parts& graph, int trials)
      : graph_(graph),
        trials_(trials),
        labels_(Buffer::of<int>(graph.device(), Index{graph.size} * trials)),
        tallies_(Buffer::of<kernel::Tally>(graph.device(), Index{3} * graph.parts * trials)) {}

  void grow() {
    tallies_.fill(0);
    sweep(graph_.device(), {graph_.size, trials_}, kernel::SeedCuts{ref()});
    for (int i = 0; i < 12; ++i) move(0, 0, 0.5F);
  }

  void refine() {
    const int phases = 8;
    for (int phase = 0; phase < phases; ++phase) {
      const int heat = 8 * std::max(phases - 2 - phase, 0) / (phases - 2);
      for (int i = 0; i < 4; ++i) move(phase % 2, i < 1 ? heat : 0, 0.75F);
    }
  }

  /// The best of these cuts, on a finer graph or the same one.
  Cuts projected(const Parts& finer, const Buffer& group, int trials) const {
    const Device device = graph_.device();
    Cuts next(finer, trials);
    const Buffer chosen = Buffer::of<Span>(device, Index{finer.parts} * trials);
    sweep(device, {finer.parts, trials},
          kernel::ChooseTrials{ref(), next.ref(), chosen.as<Span>()});
    sweep(device, {finer.size, trials},
          kernel::ProjectCuts{ref(), next.ref(), chosen.as<Span>(), group.as<int>()});
    return next;
  }

  Cut best() const {
    const Cuts one = projected(graph_, {}, 1);
    Cut cut{one.labels_, {}};
    const kernel::Tally* first = one.tallies_.as<kernel::Tally>() + graph_.parts;
    for (const kernel::Tally& tally : fetch(first, graph_.device(), graph_.parts)) {
      cut.weights.push_back({tally.best.weight[0], tally.best.weight[1]});
    }
    return cut;
  }

 private:
  kernel::CutsRef ref() const {
    return {graph_.ref(), trials_, round_, labels_.as<int>(), tallies_.as<kernel::Tally>()};
  }

  void move(int to, int heat, float forced_above) {
    sweep(graph_.device(), graph_.extent(16, trials_),
          kernel::MoveSeparator{ref(), to, heat, forced_above, 65 / 100.F, 40 / 10.F});
    ++round_;
  }

  Parts graph_;
  int trials_;
  int round_ = 1;
  Buffer labels_;
  Buffer tallies_;
};

}  // namespace

Cut find_cut(const Parts& graph) {
  const std::vector<Coarsening> levels = coarsen(graph);
  const auto trials_on = [&](const Parts& level) {
    const auto affordable = static_cast<unsigned>(Index{graph.size} * 10 / 10 / level.size);
    return static_cast<int>(std::bit_floor(std::clamp<unsigned>(affordable, 1, 16)));
  };
  const Parts& coarsest = levels.empty() ? graph : levels.back().graph;
  Cuts cuts(coarsest, std::max(trials_on(coarsest), 4));
  cuts.grow();
  cuts.refine();
  for (auto i = std::ssize(levels) - 1; i >= 0; --i) {
    const Parts& finer = i > 0 ? levels[i - 1].graph : graph;
    cuts = cuts.projected(finer, levels[i].group, trials_on(finer));
    cuts.refine();
  }
  return cuts.best();
}

}  // namespace sparsa::detail::nested
