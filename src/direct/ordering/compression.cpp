#include "direct/ordering/compression.hpp"

#include <algorithm>
#include <cmath>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "direct/ordering/kernels/compression.hpp"
#include "sparse/pattern_union.hpp"

namespace sparsa::detail {
namespace {

PatternPtr with_mirror_image(const PatternPtr& a) {
  const auto totals = reduce(a->device, a->row_extent(), kernels::CountUnmirrored{a->ref()});
  if (totals.value[0] == 0 && totals.value[1] == 0) return a;
  return unite(a, transposed(*a).pattern).pattern;
}

template <class T>
Buffer copied_to(Device device, const std::vector<T>& elements) {
  Buffer copy = Buffer::of<T>(device, std::ssize(elements));
  copy_bytes(copy.as(), device, elements.data(), Device(), copy.bytes());
  return copy;
}

/// Some of a graph's vertices, numbered anew. Without the buffers, all of them.
struct VertexSubset {
  Index count = 0;
  Buffer numbers = {};
  Buffer originals = {};
};

VertexSubset flagged_vertices(const Buffer& flags, Index size) {
  const Index count = scan(flags, size);
  if (count == size) return {count};
  const Device device = flags.device();
  VertexSubset subset{count, Buffer::of<int>(device, size), Buffer::of<int>(device, count)};
  map(device, size,
      kernels::NumberFlagged{flags.as<Index>(), subset.numbers.as<int>(),
                             subset.originals.as<int>()});
  return subset;
}

PatternPtr induced_edges(const Pattern& edges, const VertexSubset& subset) {
  const Device device = edges.device;
  Extent extent = edges.row_extent();
  extent.rows = subset.count;
  const Buffer offsets = Buffer::of<Index>(device, subset.count + 1);
  const auto induce = [&](int* columns) {
    const int* numbers = subset.numbers.as<int>();
    const int* originals = subset.originals.as<int>();
    if (extent.lanes > 4) {
      teams(
          device, extent,
          kernels::InduceEdges<32>{edges.ref(), numbers, originals, offsets.as<Index>(), columns});
    } else {
      teams(device, extent,
            kernels::InduceEdges<4>{edges.ref(), numbers, originals, offsets.as<Index>(), columns});
    }
  };
  induce(nullptr);
  const Index nnz = scan(offsets, subset.count);
  const Buffer columns = Buffer::of<int>(device, nnz);
  induce(columns.as<int>());
  return make_pattern(subset.count, subset.count, nnz, offsets, columns);
}

/// With no pairs the result has null weights, and keeps the pattern's loops.
CompressedGraph merge_partners(const PatternPtr& a, std::span<const int> partners, int apart) {
  const auto partner_of = [&](int row) {
    const int other = partners[row];
    return row < apart && other >= 0 && other < apart && partners[other] == row ? other : row;
  };
  std::vector<kernels::RowPair> pairs;
  std::vector<int> weights;
  std::vector<int> vertex_of_row(partners.size());
  pairs.reserve(partners.size());
  weights.reserve(partners.size());
  for (int row = 0; row < std::ssize(partners); ++row) {
    const int other = partner_of(row);
    if (other < row) continue;
    vertex_of_row[row] = vertex_of_row[other] = static_cast<int>(pairs.size());
    pairs.push_back({row, other == row ? -1 : other});
    weights.push_back(other == row ? 1 : 2);
  }
  if (pairs.size() == partners.size()) return {{a, {}}, {}};

  const Device device = a->device;
  const Index count = std::ssize(pairs);
  const Buffer rows = copied_to(device, pairs);
  const Buffer vertices = copied_to(device, vertex_of_row);
  const Buffer offsets = Buffer::of<Index>(device, count + 1);
  map(device, count,
      kernels::CountPairEdges{a->ref(), rows.as<kernels::RowPair>(), offsets.as<Index>()});
  scan(offsets, count);
  const Buffer sources = Buffer::of<int>(device, a->nnz);
  const Buffer targets = Buffer::of<int>(device, a->nnz);
  Extent extent = a->row_extent();
  extent.rows = count;
  sweep(device, extent,
        kernels::ListPairEdges{a->ref(), rows.as<kernels::RowPair>(), vertices.as<int>(),
                               offsets.as<Index>(), sources.as<int>(), targets.as<int>()});
  // The edges are symmetric, so a stable sort by target gives the same lists, each in order.
  const Buffer sorted =
      gather_indices(sources, sort_pairs(targets, {}, a->nnz, count).values, a->nnz);
  const PatternPtr repeating = make_pattern(count, count, a->nnz, offsets, sorted);
  return {{induced_edges(*repeating, {count}), copied_to(device, weights)}, vertices};
}

/// Returns the leaders, and updates the weights and the rows' vertices to their numbers.
VertexSubset merge_indistinguishable(CompressedGraph& compressed, Index rows, int kept) {
  const Pattern& edges = *compressed.graph.edges;
  const Device device = edges.device;
  const int size = compressed.graph.size();
  const Buffer hashes = Buffer::of<unsigned>(device, size);
  const Buffer leaders = Buffer::of<int>(device, size);
  const Buffer leads = Buffer::of<Index>(device, edges.rows + 1);
  sweep(device, edges.row_extent(), kernels::HashNeighbourhood{edges.ref(), hashes.as<unsigned>()});
  sweep(device, edges.row_extent(),
        kernels::FindLeaders{edges.ref(), hashes.as<unsigned>(), size - kept, leaders.as<int>(),
                             leads.as<Index>()});
  VertexSubset subset = flagged_vertices(leads, size);
  if (subset.count == size) return subset;

  const Buffer weights = Buffer::of<int>(device, subset.count).fill(0);
  map(device, size,
      kernels::JoinLeaders{subset.numbers.as<int>(), compressed.graph.weights.as<int>(),
                           leaders.as<int>(), weights.as<int>()});
  compressed.graph.weights = weights;
  if (int* vertices = compressed.vertex_of_row.as<int>()) {
    map(device, rows, kernels::LookUpOrOne{leaders.as<int>(), vertices, vertices});
  } else {
    compressed.vertex_of_row = leaders;
  }
  return subset;
}

}  // namespace

CompressedGraph compress_pattern(const PatternPtr& a, std::span<const int> partners, int kept,
                                 bool merge_twins) {
  CompressedGraph compressed =
      merge_partners(with_mirror_image(a), partners, static_cast<int>(a->rows) - kept);
  Graph& graph = compressed.graph;
  const bool loopless = static_cast<bool>(graph.weights);
  const VertexSubset leaders =
      merge_twins ? merge_indistinguishable(compressed, a->rows, kept) : VertexSubset{graph.size()};
  if (leaders.numbers || !loopless) graph.edges = induced_edges(*graph.edges, leaders);
  if (!graph.weights) {
    graph.weights = Buffer::of<int>(a->device, a->rows);
    map(a->device, a->rows, kernels::LookUpOrOne{nullptr, nullptr, graph.weights.as<int>()});
  }
  return compressed;
}

SparseCore sparse_core(const Graph& graph, int kept) {
  const int size = graph.size();
  const int most_neighbours = std::max(16, static_cast<int>(10 * std::sqrt(size)));
  if (kept == 0 && graph.edges->longest_row <= most_neighbours) return {graph, {}};

  const Device device = graph.device();
  const Buffer flags = Buffer::of<Index>(device, Index{size} + 1);
  map(device, size,
      kernels::FlagSparseVertices{graph.edges->ref(), most_neighbours, size - kept,
                                  flags.as<Index>()});
  const VertexSubset subset = flagged_vertices(flags, size);
  SparseCore core{{induced_edges(*graph.edges, subset), Buffer::of<int>(device, subset.count)},
                  std::vector<int>(size)};
  map(device, subset.count,
      kernels::LookUpOrOne{graph.weights.as<int>(), subset.originals.as<int>(),
                           core.graph.weights.as<int>()});
  const Buffer numbers = subset.numbers.on(Device());
  Index left_out = subset.count;
  for (int vertex = 0; vertex < size; ++vertex) {
    const int number = numbers.as<int>()[vertex];
    core.originals[number >= 0 ? number : left_out++] = vertex;
  }
  return core;
}

}  // namespace sparsa::detail
