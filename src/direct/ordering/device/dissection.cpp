#include "direct/ordering/device/dissection.hpp"

#include "core/message.hpp"
#include "device/primitives.hpp"
#include "direct/ordering/device/cuts.hpp"
#include "direct/ordering/device/kernels/leaves.hpp"
#include "direct/ordering/device/kernels/split.hpp"

namespace sparsa::detail {
namespace nested {
namespace {

/// Appends a range of steps, as part of the last one if they touch and are short enough together.
template <class Range>
void append_steps(std::vector<Range>& ranges, Span steps, int longest) {
  if (!ranges.empty() && ranges.back().end == steps.begin &&
      steps.end - ranges.back().begin <= longest) {
    ranges.back().end = steps.end;
  } else {
    ranges.push_back({steps.begin, steps.end});
  }
}

/// Cuts all the parts of a level at once. The connected pieces that are left are the next level's
/// parts, or leaves. The host keeps only their sizes.
class Dissection {
 public:
  explicit Dissection(const Graph& graph)
      : whole_(graph),
        edges_(*graph.edges),
        device_(graph.device()),
        largest_domain_(std::max(graph.size() / 128, kernel::largest_leaf)),
        vertex_at_(Buffer::of<int>(device_, graph.size())),
        step_of_(Buffer::of<int>(device_, graph.size())),
        number_of_(Buffer::of<int>(device_, graph.size())),
        neighbours_(Buffer::of<int>(device_, edges_.nnz)) {}

  EliminationOrder run() {
    split(without_hubs());
    if (parts_.size > 0) {
      Landmarks landmarks = find_landmarks(parts_, steps_);
      landmarks.rows = Buffer::of<int>(device_, whole_.size());
      copy_bytes(landmarks.rows.as(), device_, number_of_.as(), device_, number_of_.bytes());
      Cutter cutter(landmarks);
      while (parts_.size > 0) split(cutter.cut(parts_));
    }
    const Buffer leaves = upload(device_, leaves_);
    teams(device_, {std::ssize(leaves_), 1, 1, Index{kernel::largest_leaf} * kernel::largest_leaf},
          kernel::OrderLeaves{edges_.ref(), leaves.as<Span>(), step_of_.as<int>(),
                              vertex_at_.as<int>()});
    std::ranges::sort(domains_, {}, &StepRange::begin);
    return {fetch(vertex_at_.as<int>(), device_, whole_.size()), domains_};
  }

 private:
  /// The first cut. Hubs would spoil the coarse graphs and hold up each launch; but they are left
  /// in their given order, so there must be few.
  Buffer without_hubs() {
    const int size = whole_.size();
    const Buffer sides = Buffer::of<int>(device_, size);
    const Buffer original = Buffer::of<int>(device_, size);
    Index degree = static_cast<Index>(20 * (edges_.mean_row() + 1));
    for (;; degree *= 2) {
      longest_list_ = static_cast<int>(std::min(degree, edges_.longest_row));
      const kernel::SetHubsAside set_aside{edges_.ref(), longest_list_, sides.as<int>(),
                                           original.as<int>()};
      if (reduce(device_, {size}, set_aside).value[0] <= std::sqrt(size)) break;
    }
    steps_ = {{0, size}};
    link(size, Buffer::of<int>(device_, size).fill(0), {}, original, original);
    return sides;
  }

  SortedPairs sort_by_piece(const Buffer& sides) const {
    const Buffer parents = Buffer::of<int>(device_, parts_.size);
    const Buffer keys = Buffer::of<int>(device_, parts_.size);
    const kernel::Forest forest{parts_.ref(), sides.as<int>(), parents.as<int>()};
    sweep(device_, parts_.extent(8), kernel::PlantPieces{forest});
    sweep(device_, parts_.extent(8), kernel::UnitePieces{forest});
    map(device_, parts_.size, kernel::KeyPieces{forest, keys.as<int>()});
    return sort_pairs(keys, {}, parts_.size, Index{parts_.size} + parts_.parts);
  }

  void split(const Buffer& sides) {
    const SortedPairs pairs = sort_by_piece(sides);
    const Buffer before = Buffer::of<Index>(device_, Index{parts_.size} + 1);
    const kernel::SortedPieces sorted{parts_.ref(), pairs.keys.as<int>(), pairs.values.as<Index>(),
                                      before.as<Index>()};
    map(device_, parts_.size, kernel::CountPieces{sorted});
    const Counts totals = unpack_counts(scan(before, parts_.size));
    const Buffer listed = Buffer::of<kernel::Piece>(device_, totals.low);
    map(device_, parts_.size, kernel::ListPieces{sorted, listed.as<kernel::Piece>()});
    std::vector<kernel::Piece> pieces = fetch(listed.as<kernel::Piece>(), device_, totals.low);
    pieces.push_back({parts_.size, totals.high, 0, 0});

    const Plan next = plan(pieces);
    const Buffer destinations = upload(device_, next.destinations);
    const Buffer part = Buffer::of<int>(device_, next.size);
    const Buffer original = Buffer::of<int>(device_, next.size);
    map(device_, parts_.size,
        kernel::MovePieces{sorted, destinations.as<kernel::Destination>(),
                           parts_.original.as<int>(), vertex_at_.as<int>(), step_of_.as<int>(),
                           number_of_.as<int>(), part.as<int>(), original.as<int>()});
    steps_ = next.steps;
    link(next.size, part, upload(device_, next.weights), original, number_of_);
  }

  struct Plan {
    std::vector<kernel::Destination> destinations;
    /// Of the next level.
    std::vector<Span> steps;
    std::vector<int> weights;
    int size = 0;
  };

  /// Shares each part's steps among its pieces, of which the last only marks the end.
  Plan plan(const std::vector<kernel::Piece>& pieces) {
    Plan next;
    std::vector<Span> unused = steps_;
    for (std::size_t i = 0; i + 1 < pieces.size(); ++i) {
      const kernel::Piece& piece = pieces[i];
      const int size = pieces[i + 1].place - piece.place;
      const Span steps{unused[piece.part].begin, unused[piece.part].begin + size};
      unused[piece.part].begin = steps.end;
      const bool goes_on = piece.is_separator == 0 && size > kernel::largest_leaf;
      next.destinations.push_back({steps.begin - piece.place, next.size - piece.place,
                                   goes_on ? static_cast<int>(next.steps.size()) : -1});
      if (piece.is_separator != 0) continue;
      // A leaf is shuffled, so it must not reach across the start of a domain.
      bool apart = steps.begin == steps_[piece.part].begin;
      if (size <= largest_domain_ && steps_[piece.part].size() > largest_domain_) {
        append_steps(domains_, steps, largest_domain_);
        apart = apart || domains_.back().begin == steps.begin;
      }
      if (goes_on) {
        next.steps.push_back(steps);
        next.weights.push_back(pieces[i + 1].weight_before - piece.weight_before);
        next.size += size;
      } else {
        append_steps(leaves_, steps, apart ? 0 : kernel::largest_leaf);
      }
    }
    return next;
  }

  void link(int size, const Buffer& part, const Buffer& part_weights, const Buffer& original,
            const Buffer& number_of) {
    parts_ = {.size = size,
              .parts = static_cast<int>(steps_.size()),
              .mean_list = static_cast<int>(edges_.mean_row()),
              .longest_list = longest_list_,
              .lists = Buffer::of<Span>(device_, size),
              .neighbours = neighbours_,
              .edge_weights = {},
              .weights = Buffer::of<int>(device_, size),
              .part = part,
              .part_weights = part_weights,
              .original = original};
    if (size == 0) return;
    sweep(device_, parts_.extent(6),
          kernel::LinkParts{edges_.ref(), whole_.weights.as<int>(), original.as<int>(),
                            number_of.as<int>(), parts_.ref()});
  }

  const Graph& whole_;
  const Pattern& edges_;
  Device device_;
  int largest_domain_;
  int longest_list_ = 0;
  Buffer vertex_at_;
  Buffer step_of_;
  Buffer number_of_;
  Buffer neighbours_;

  Parts parts_;
  /// Those of each part.
  std::vector<Span> steps_;
  std::vector<Span> leaves_;
  std::vector<StepRange> domains_;
};

}  // namespace
}  // namespace nested

EliminationOrder dissect_on_device(const Graph& graph) {
  if (graph.size() == 0) return {};
  if (graph.edges->nnz >= kernels::largest_int - 1024) {
    fail<ValueError>("a graph of ", graph.edges->nnz / 2, " edges is too large to order on a GPU");
  }
  return nested::Dissection(graph).run();
}

}  // namespace sparsa::detail
