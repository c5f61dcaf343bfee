#include "direct/ordering/device/dissection.hpp"

#include "core/message.hpp"
#include "device/primitives.hpp"
#include "direct/ordering/device/cuts.hpp"
#include "direct/ordering/device/kernels/leaves.hpp"
#include "direct/ordering/device/kernels/split.hpp"

namespace sparsa::detail {
namespace nested {
namespace {

/// Parts after this many levels, and the leaves before them, are the order's domains.
constexpr int domain_depth = 8;

/// Cuts all the parts of a level at once. The host keeps only their sizes.
class Dissection {
 public:
  explicit Dissection(const Graph& graph)
      : whole_(graph),
        device_(graph.device()),
        vertex_at_(Buffer::of<int>(device_, graph.size())),
        step_of_(Buffer::of<int>(device_, graph.size())),
        number_of_(Buffer::of<int>(device_, graph.size())),
        neighbours_(Buffer::of<int>(device_, std::max<Index>(graph.edges->nnz, 1))) {}

  EliminationOrder run() {
    const int size = whole_.size();
    const auto total = reduce(device_, {size}, kernel::SumWeights{whole_.weights.as<int>()});
    Level first;
    place_side(first, 0, {0, size}, static_cast<int>(total.value[0]));
    descend(std::move(first), size, {}, {});
    while (parts_.size > 0) split(find_cut(parts_));

    const Buffer leaves = upload(device_, leaves_);
    const kernels::PatternRef edges = whole_.edges->ref();
    teams(device_, {std::ssize(leaves_), 1, 1, Index{kernel::largest_leaf} * kernel::largest_leaf},
          kernel::OrderLeaves{edges.offsets, edges.columns, leaves.as<Span>(), step_of_.as<int>(),
                              vertex_at_.as<int>()});
    std::ranges::sort(domains_, {}, &StepRange::begin);
    return {fetch(vertex_at_.as<int>(), device_, size), domains_};
  }

 private:
  /// The next level, while it is planned.
  struct Level {
    std::vector<kernel::Destination> destinations;
    std::vector<Span> steps;
    std::vector<int> weights;
    int size = 0;
  };

  void place_side(Level& next, int source, Span steps, int weight) {
    const bool leaf = steps.size() <= kernel::largest_leaf;
    const int part = leaf ? -1 : static_cast<int>(next.steps.size());
    next.destinations.push_back({source, steps.begin, part, next.size});
    if (steps.size() == 0) return;
    if (depth_ == domain_depth || (leaf && depth_ < domain_depth)) {
      domains_.push_back({steps.begin, steps.end});
    }
    if (leaf) {
      leaves_.push_back(steps);
    } else {
      next.steps.push_back(steps);
      next.weights.push_back(weight);
      next.size += steps.size();
    }
  }

  void split(const Cut& cut) {
    const Buffer before = Buffer::of<Index>(device_, Index{parts_.size} + 1);
    map(device_, parts_.size, kernel::CountSides{cut.sides.as<int>(), before.as<Index>()});
    scan(before, parts_.size);
    const Buffer counted = Buffer::of<int>(device_, Index{2} * parts_.parts);
    map(device_, parts_.parts,
        kernel::SizeSides{parts_.ref(), before.as<Index>(), counted.as<int>()});
    const std::vector<int> sizes = fetch(counted.as<int>(), device_, Index{2} * parts_.parts);

    Level next;
    int source = 0;
    for (int part = 0; part < parts_.parts; ++part) {
      int step = steps_[part].begin;
      for (const int side : {0, 1}) {
        const int size = sizes[2 * part + side];
        place_side(next, source, {step, step + size}, cut.weights[part][side]);
        step += size;
      }
      next.destinations.push_back({source, step, -1, 0});
      source += steps_[part].size();
    }
    descend(std::move(next), parts_.size, cut.sides, before);
  }

  void descend(Level next, int vertices, const Buffer& sides, const Buffer& before) {
    const Buffer destinations = upload(device_, next.destinations);
    const Buffer part = Buffer::of<int>(device_, next.size);
    const Buffer original = Buffer::of<int>(device_, next.size);
    const kernel::Placement placement{vertex_at_.as<int>(), step_of_.as<int>(),
                                      number_of_.as<int>()};
    map(device_, vertices,
        kernel::SplitParts{parts_.part.as<int>(), sides.as<int>(), original_.as<int>(),
                           before.as<Index>(), destinations.as<kernel::Destination>(), placement,
                           part.as<int>(), original.as<int>()});
    original_ = original;
    steps_ = std::move(next.steps);
    ++depth_;
    parts_ = {};
    if (next.size == 0) return;
    parts_ = {next.size,
              static_cast<int>(steps_.size()),
              whole_.edges->nnz * next.size / whole_.size(),
              Buffer::of<Span>(device_, next.size),
              neighbours_,
              {},
              Buffer::of<int>(device_, next.size),
              part,
              upload(device_, next.weights)};
    const kernels::PatternRef edges = whole_.edges->ref();
    sweep(device_, parts_.extent(4),
          kernel::LinkParts{edges.offsets, edges.columns, whole_.weights.as<int>(),
                            original.as<int>(), placement.number_of, parts_.ref()});
  }

  const Graph& whole_;
  Device device_;
  Buffer vertex_at_;
  Buffer step_of_;
  Buffer number_of_;
  Buffer neighbours_;

  int depth_ = 0;
  Parts parts_;
  /// For each vertex of `parts_`, its number in the whole graph; and for each part, its steps.
  Buffer original_;
  std::vector<Span> steps_;

  std::vector<Span> leaves_;
  std::vector<StepRange> domains_;
};

}  // namespace
}  // namespace nested

EliminationOrder dissect_on_device(const Graph& graph) {
  if (graph.size() == 0) return {};
  if (graph.edges->nnz >= kernels::largest_int - kernels::subgroup_size) {
    fail<ValueError>("a graph of ", graph.edges->nnz / 2, " edges is too large to order on a GPU");
  }
  return nested::Dissection(graph).run();
}

}  // namespace sparsa::detail
