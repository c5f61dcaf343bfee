#include "direct/ordering/host/band_cut.hpp"

#include <limits>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

/// Flow enters a vertex at its inlet, and at most its weight passes to its outlet. Edges, from an
/// outlet to an inlet, carry any amount. This is Dinic's method, but each phase takes paths of
/// all lengths.
class BandFlow {
 public:
  /// The flow goes from the side `source` to the other.
  BandFlow(const HostGraph& graph, const HostSeparator& separator, int source)
      : source_(source), names_(separator.members) {
    std::vector<int> places(graph.size, -1);
    for (int i = 0; i < std::ssize(names_); ++i) places[names_[i]] = i;
    // The band takes a few layers on each side, or more where the separator is short.
    double room[2];
    for (const int side : {0, 1}) {
      room[side] = std::min(
          std::max(3.0 * separator.weights[HostSeparator::between], 0.12 * separator.weights[side]),
          0.4 * separator.weights[side]);
    }
    for (int i = 0; i < std::ssize(names_); ++i) {
      poll_at(i + 1);
      Vertex vertex{.first = std::ssize(neighbours_), .weight = graph.weights[names_[i]]};
      bool fed = false;
      for (const int u : graph.around(names_[i])) {
        if (places[u] < 0) {
          const int side = separator.sides[u];
          if (room[side] < graph.weights[u]) {
            (side == source ? fed : vertex.drains) = true;
            continue;
          }
          room[side] -= graph.weights[u];
          places[u] = static_cast<int>(names_.size());
          names_.push_back(u);
        }
        neighbours_.push_back(places[u]);
      }
      vertex.last = std::ssize(neighbours_);
      vertices_.push_back(vertex);
      if (fed) fed_.push_back(i);
    }
    inlets_.resize(names_.size());
    outlets_.resize(names_.size());
  }

  /// False if that takes too many phases.
  bool maximise() {
    for (int phase = 0; phase < 40; ++phase) {
      poll();
      if (!label()) return true;
      for (const int v : fed_) {
        while (inlets_[v] == 0 && augment(v)) continue;
      }
    }
    return false;
  }

  /// Moves the band's vertices to their sides of the minimum cut that is nearest the source.
  void cut(std::vector<std::uint8_t>& sides) const {
    for (int v = 0; v < std::ssize(names_); ++v) {
      sides[names_[v]] = outlets_[v] >= 0  ? source_
                         : inlets_[v] >= 0 ? HostSeparator::between
                                           : 1 - source_;
    }
  }

 private:
  struct Vertex {
    /// Its list, and the first entry that may still lead on in this phase.
    Index first = 0;
    Index last = 0;
    Index current = 0;
    int weight = 0;
    int flow = 0;
    /// The head of a chain in `inflows_`.
    int inflow = -1;
    bool drains = false;
  };
  struct Inflow {
    int from;
    int amount;
    int next;
  };
  /// From the inlet of one vertex to an outlet: its own, or back along an inflow.
  struct Step {
    int inlet;
    int outlet;
    int inflow;
  };

  /// Finds in how many steps more flow could reach each inlet and outlet, and if any could drain.
  bool label() {
    std::ranges::fill(inlets_, -1);
    std::ranges::fill(outlets_, -1);
    queue_ = fed_;
    for (const int v : fed_) inlets_[v] = 0;
    bool drains = false;
    const auto reach_outlet = [&](int v, int level) {
      if (outlets_[v] >= 0) return;
      outlets_[v] = level;
      Vertex& vertex = vertices_[v];
      vertex.current = vertex.first;
      drains |= vertex.drains;
      const auto reach_inlet = [&](int u) {
        if (inlets_[u] >= 0) return;
        inlets_[u] = level + 1;
        queue_.push_back(u);
      };
      for (Index k = vertex.first; k < vertex.last; ++k) reach_inlet(neighbours_[k]);
      if (vertex.flow > 0) reach_inlet(v);
    };
    for (std::size_t i = 0; i < queue_.size(); ++i) {
      const int v = queue_[i];
      if (vertices_[v].flow < vertices_[v].weight) reach_outlet(v, inlets_[v]);
      for (int k = vertices_[v].inflow; k >= 0; k = inflows_[k].next) {
        if (inflows_[k].amount > 0) reach_outlet(inflows_[k].from, inlets_[v]);
      }
    }
    return drains;
  }

  /// These two follow the labels, and strike out the inlet or outlet if it is a dead end.
  bool leave_inlet(int v) {
    const Vertex& vertex = vertices_[v];
    if (vertex.flow < vertex.weight && outlets_[v] == inlets_[v]) {
      path_.push_back({v, v, -1});
      return true;
    }
    for (int k = vertex.inflow; k >= 0; k = inflows_[k].next) {
      if (inflows_[k].amount == 0 || outlets_[inflows_[k].from] != inlets_[v]) continue;
      path_.push_back({v, inflows_[k].from, k});
      return true;
    }
    inlets_[v] = -1;
    return false;
  }
  bool leave_outlet(int v) {
    Vertex& vertex = vertices_[v];
    const int level = outlets_[v] + 1;
    if (vertex.flow > 0 && inlets_[v] == level && leave_inlet(v)) return true;
    for (; vertex.current < vertex.last; ++vertex.current) {
      const int u = neighbours_[vertex.current];
      if (inlets_[u] == level && leave_inlet(u)) return true;
    }
    outlets_[v] = -1;
    return false;
  }

  bool augment(int start) {
    path_.clear();
    while (path_.empty() || !vertices_[path_.back().outlet].drains) {
      if (path_.empty()) {
        if (!leave_inlet(start)) return false;
      } else if (!leave_outlet(path_.back().outlet)) {
        path_.pop_back();
      }
    }
    int amount = std::numeric_limits<int>::max(), previous = -1;
    for (const Step& step : path_) {
      const Vertex& vertex = vertices_[step.inlet];
      if (previous == step.inlet) amount = std::min(amount, vertex.flow);
      amount = std::min(
          amount, step.inflow < 0 ? vertex.weight - vertex.flow : inflows_[step.inflow].amount);
      previous = step.outlet;
    }
    previous = -1;
    for (const Step& step : path_) {
      Vertex& vertex = vertices_[step.inlet];
      if (step.inflow < 0) {
        vertex.flow += amount;
      } else {
        inflows_[step.inflow].amount -= amount;
      }
      if (previous == step.inlet) {
        vertex.flow -= amount;
      } else if (previous >= 0) {
        add_inflow(vertex, previous, amount);
      }
      previous = step.outlet;
    }
    return true;
  }

  void add_inflow(Vertex& vertex, int from, int amount) {
    for (int k = vertex.inflow; k >= 0; k = inflows_[k].next) {
      if (inflows_[k].from != from && inflows_[k].amount > 0) continue;
      inflows_[k].from = from;
      inflows_[k].amount += amount;
      return;
    }
    inflows_.push_back({from, amount, vertex.inflow});
    vertex.inflow = static_cast<int>(inflows_.size()) - 1;
  }

  int source_;
  std::vector<int> names_;
  std::vector<Vertex> vertices_;
  std::vector<int> neighbours_;
  /// The vertices next to the source.
  std::vector<int> fed_;
  std::vector<Inflow> inflows_;
  /// The labels, which are -1 where no flow can arrive.
  std::vector<int> inlets_;
  std::vector<int> outlets_;
  std::vector<int> queue_;
  std::vector<Step> path_;
};

}  // namespace

bool cut_band(const HostGraph& graph, HostSeparator& separator) {
  // The cut that is found leans towards the source, so that is the heavier side.
  BandFlow flow(graph, separator, separator.weights[0] < separator.weights[1] ? 1 : 0);
  if (!flow.maximise()) return false;
  std::vector<std::uint8_t> sides = separator.sides;
  flow.cut(sides);
  HostSeparator found(graph, [&](int v) { return sides[v]; });
  if (found.cost() >= separator.cost()) return false;
  separator = std::move(found);
  return true;
}

}  // namespace sparsa::detail
