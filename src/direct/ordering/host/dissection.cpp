#include "direct/ordering/host/dissection.hpp"

#include <algorithm>
#include <functional>
#include <iterator>

#include "core/poll.hpp"
#include "direct/ordering/host/band_cut.hpp"
#include "direct/ordering/host/derived_graph.hpp"
#include "direct/ordering/host/leaf.hpp"
#include "direct/ordering/host/level_sets.hpp"
#include "direct/ordering/host/long_tasks.hpp"
#include "direct/ordering/host/multilevel.hpp"

namespace sparsa::detail {
namespace {

class HostDissection {
 public:
  explicit HostDissection(const HostGraph& graph)
      : graph_(graph),
        domain_size_(std::max(graph.size / 128, leaf_size)),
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
  static constexpr int leaf_size = 256;
  static constexpr int clear_lead = 3;

  /// What a part knows of the separators above it.
  struct Ancestry {
    int depth = 0;
    /// Level sets gain 2 for a win and 1 for a tie, and lose 1 if they are far behind.
    int lead = 0;
    double last_cost = 0;
    /// The first few separators decide most of the operations, so they get a maximum flow. Later
    /// ones do while that gains much.
    int polished_depths = 3;
  };

  struct Part {
    /// The order holds the part's vertices at these steps.
    StepRange steps;
    /// A leaf has none.
    DerivedGraph graph{};
    Ancestry ancestry{};
    bool in_domain = false;

    int size() const { return steps.end - steps.begin; }
    bool is_leaf() const { return graph.weights.empty(); }
    Index work() const { return size() + graph.view().entries(); }
  };

  std::span<int> vertices_of(const Part& part) {
    return std::span(order_.vertices).subspan(part.steps.begin, part.size());
  }

  /// A part for each large component, and leaves that gather the small ones. Breadth-first numbers
  /// keep neighbours close in memory, whatever numbers they had.
  std::vector<Part> components() {
    std::vector<Part> parts;
    std::vector<int> places(graph_.size, -1);
    int* const queue = order_.vertices.data();
    for (int v = 0, begin = 0; v < graph_.size; ++v) {
      poll_at(v + 1);
      if (places[v] >= 0) continue;
      const auto end =
          static_cast<int>(search_breadth_first(graph_, v, places.data(), queue + begin) - queue);
      if (end - begin > leaf_size) {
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
    run_long_tasks(std::ssize(parts), [&](Index i) { cut(std::move(parts[i]), left[i]); });
    parts.clear();
    for (std::vector<Part>& some : left) std::ranges::move(some, std::back_inserter(parts));
    return parts;
  }

  /// Level sets compete with the multilevel search until one of them has a clear lead.
  HostSeparator separate(const HostGraph& graph, const int* names, unsigned salt,
                         Ancestry& ancestry) {
    if (ancestry.depth == 0) measure_from_landmarks(graph, names, distances_.get());
    int& lead = ancestry.lead;
    if (lead >= clear_lead) {
      // A separator seldom outweighs the one before, unless the landmarks do not suit this part.
      auto found = level_set_separator(graph, names, distances_.get(), 2 * ancestry.last_cost);
      if (found && found->cost() < 1.3 * ancestry.last_cost) return std::move(*found);
    }
    HostSeparator best = multilevel_separator(graph, salt);
    const double searched = best.cost();
    std::optional<HostSeparator> rival;
    if (lead > -clear_lead)
      rival = level_set_separator(graph, names, distances_.get(), 1.6 * searched);
    const double cost = rival ? rival->cost() : 0;
    if (rival && cost < searched) best = std::move(*rival);
    // A level set that is far ahead is flat already.
    if (const double before = best.cost();
        ancestry.depth < ancestry.polished_depths && before > 0.85 * searched) {
      polish(graph, best);
      if (best.cost() < 0.97 * before)
        ancestry.polished_depths = std::max(ancestry.polished_depths, ancestry.depth + 3);
    }
    if (!rival) {
      lead = std::min(lead, 0) - 1;
    } else if (cost > 1.03 * best.cost()) {
      lead = 0;
    } else {
      lead = std::max(lead, 0) + (cost < 0.97 * searched ? 2 : 1);
    }
    return best;
  }

  /// A second cut pays only after a first that gained much.
  static void polish(const HostGraph& graph, HostSeparator& separator) {
    for (int round = 0; round < 2; ++round) {
      const double before = separator.cost();
      if (cut_band(graph, separator)) refine_separator(graph, separator);
      if (separator.cost() > 0.92 * before) break;
    }
  }

  /// Puts the part's separator last, and finishes those of its halves that are quick.
  void cut(Part part, std::vector<Part>& left) {
    const std::span<int> vertices = vertices_of(part);
    if (part.is_leaf()) return order_leaf_with_halo(graph_, vertices);
    Part halves[2];
    {
      const HostSeparator separator =
          separate(part.graph.view(), vertices.data(), part.steps.begin, part.ancestry);
      ++part.ancestry.depth;
      part.ancestry.last_cost = separator.cost();
      if (separator.weights[0] == 0 || separator.weights[1] == 0) {
        // It is nearly a clique, and becomes a leaf.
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
        halves[side] = {{begin, begin + counts[side]}, {}, part.ancestry, part.in_domain};
        if (counts[side] <= leaf_size) continue;
        halves[side].graph =
            induced_graph(part.graph.view(), std::span(sorted).subspan(starts[side], counts[side]),
                          places.data());
      }
      part.graph = {};
    }
    for (Part& half : halves) {
      if (half.in_domain && half.work() < 1 << 18) {
        cut(std::move(half), left);
      } else {
        left.push_back(std::move(half));
      }
    }
  }

  HostGraph graph_;
  int domain_size_;
  EliminationOrder order_;
  std::unique_ptr<LandmarkDistances[]> distances_;
};

}  // namespace

EliminationOrder dissect_on_host(const Graph& graph) {
  return HostDissection(host_view(graph)).run();
}

}  // namespace sparsa::detail
