#include "direct/ordering/host/dissection.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include "device/cpu/parallel.hpp"
#include "direct/ordering/host/band_cut.hpp"
#include "direct/ordering/host/derived_graph.hpp"
#include "direct/ordering/host/leaf.hpp"
#include "direct/ordering/host/level_sets.hpp"
#include "direct/ordering/host/multilevel.hpp"

namespace sparsa::detail {
namespace {

class HostDissection {
 public:
  explicit HostDissection(const HostGraph& graph)
      : graph_(graph),
        leaf_size_(200),
        domain_size_(std::max(graph.size / 128, leaf_size_)),
        order_{std::vector<int>(graph.size), {}},
        distances_(std::make_unique_for_overwrite<LandmarkDistances[]>(graph.size)) {}

  EliminationOrder run() && {
    for (std::vector<Part> parts = components(); !parts.empty();) {
      for (Part& part : parts) {
        if (part.in_domain || (part.size() > domain_size_ && !part.is_leaf())) continue;
        part.in_domain = true;
        order_.domains.push_back(part.steps);
      }
      parts = cut_all(std::move(parts));
    }
    std::ranges::sort(order_.domains, {}, &StepRange::begin);
    return std::move(order_);
  }

 private:
  struct Part {
    /// The order holds the part's vertices at these steps.
    StepRange steps;
    /// A leaf has none.
    DerivedGraph graph{};
    int depth = 0;
    /// For how many generations level sets have done as well as the multilevel search.
    int level_set_wins = 0;
    bool in_domain = false;

    int size() const { return steps.end - steps.begin; }
    bool is_leaf() const { return graph.weights.empty(); }
    Index work() const { return size() + graph.view().entries(); }
  };

  std::span<int> vertices_of(const Part& part) {
    return std::span(order_.vertices).subspan(part.steps.begin, part.size());
  }

  /// A part for each large component, and leaves that gather the small ones.
  std::vector<Part> components() {
    std::vector<Part> parts;
    std::vector<int> places(graph_.size, -1);
    int* const queue = order_.vertices.data();
    for (int v = 0, begin = 0; v < graph_.size; ++v) {
      if (places[v] >= 0) continue;
      const auto end =
          static_cast<int>(search_breadth_first(graph_, v, places.data(), queue + begin) - queue);
      if (end - begin > leaf_size_) {
        for (int i = begin; i < end; ++i) places[queue[i]] = i - begin;
        Part& part = parts.emplace_back(Part{{begin, end}});
        part.graph = induced_graph(graph_, vertices_of(part), places.data());
      } else if (!parts.empty() && parts.back().is_leaf() &&
                 end - parts.back().steps.begin <= domain_size_) {
        parts.back().steps.end = end;
      } else {
        parts.push_back({{begin, end}});
      }
      begin = end;
    }
    return parts;
  }

  /// Returns the parts that are left to cut.
  std::vector<Part> cut_all(std::vector<Part> parts) {
    std::ranges::stable_sort(parts, std::greater(), &Part::work);
    std::vector<std::vector<Part>> left(parts.size());
    // A huge part takes all threads in turn, since a task that long could not be interrupted.
    Index first = 0;
    for (; first < std::ssize(parts) && parts[first].work() > 1 << 22; ++first) {
      cut(std::move(parts[first]), left[first]);
    }
    std::atomic<bool> failed = false;
    parallel_for(std::ssize(parts) - first, [&](Index i) {
      try {
        if (!failed) cut(std::move(parts[first + i]), left[first + i]);
      } catch (...) {
        failed = true;
        throw;
      }
    });
    parts.clear();
    for (std::vector<Part>& some : left) std::ranges::move(some, std::back_inserter(parts));
    return parts;
  }

  HostSeparator separate(Part& part) {
    const HostGraph graph = part.graph.view();
    const int* const names = vertices_of(part).data();
    if (part.depth == 0) measure_from_landmarks(graph, names, distances_.get());
    const auto level_set = [&](double limit) {
      return level_set_separator(graph, names, distances_.get(), limit);
    };
    if (part.level_set_wins >= 2) {
      if (auto found = level_set(std::numeric_limits<double>::infinity())) return std::move(*found);
    }
    HostSeparator best = multilevel_separator(graph, part.steps.begin);
    // Refinement may halve a level set, but seldom does more.
    auto rival = level_set(2 * best.cost());
    bool wins = rival && rival->cost() <= 1.02 * best.cost();
    if (wins) best = std::move(*rival);
    if (part.depth < 4) {
      const double before = best.cost();
      for (int i = 0; i < 2 && cut_band(graph, best); ++i) refine_separator(graph, best);
      wins = wins && best.cost() > 0.97 * before;
    }
    part.level_set_wins = wins ? part.level_set_wins + 1 : 0;
    return best;
  }

  /// Puts the part's separator last, and finishes those of its halves that are quick.
  void cut(Part part, std::vector<Part>& left) {
    const std::span<int> vertices = vertices_of(part);
    if (part.is_leaf()) return order_leaf_with_halo(graph_, vertices);
    Part halves[2];
    {
      const HostSeparator separator = separate(part);
      if (separator.weights[0] == 0 || separator.weights[1] == 0) {
        left.push_back({.steps = part.steps, .in_domain = part.in_domain});
        return;
      }
      const auto second = static_cast<int>(std::ranges::count(separator.sides, 0));
      const int starts[] = {0, second, part.size() - static_cast<int>(separator.members.size())};
      int counts[3] = {};
      std::vector<int> sorted(part.size()), places(part.size());
      const std::vector<int> names(vertices.begin(), vertices.end());
      for (int v = 0; v < part.size(); ++v) {
        const int side = separator.sides[v], place = counts[side]++;
        places[v] = side == HostSeparator::between ? -1 : place;
        sorted[starts[side] + place] = v;
        vertices[starts[side] + place] = names[v];
      }
      for (const int side : {0, 1}) {
        const int begin = part.steps.begin + starts[side];
        halves[side] = {
            {begin, begin + counts[side]}, {}, part.depth + 1, part.level_set_wins, part.in_domain};
        if (counts[side] <= leaf_size_) continue;
        halves[side].graph =
            induced_graph(part.graph.view(), std::span(sorted).subspan(starts[side], counts[side]),
                          places.data());
      }
      part.graph = {};
    }
    for (Part& half : halves) {
      if (half.in_domain && half.work() < 1 << 16) {
        cut(std::move(half), left);
      } else {
        left.push_back(std::move(half));
      }
    }
  }

  HostGraph graph_;
  int leaf_size_;
  int domain_size_;
  EliminationOrder order_;
  std::unique_ptr<LandmarkDistances[]> distances_;
};

}  // namespace

EliminationOrder dissect_on_host(const Graph& graph) {
  return HostDissection(host_view(graph)).run();
}

}  // namespace sparsa::detail
