#include "precond/incomplete/layout.hpp"

#include <cmath>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "device/primitives.hpp"
#include "precond/incomplete/fill.hpp"
#include "precond/incomplete/kernels/order.hpp"
#include "sparse/pattern_union.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// Rounds between two checks by the host.
constexpr int batch = 8;
/// A dense part takes a round for each of its rows.
constexpr int most_colouring_rounds = 1024;

/// A level costs a GPU as long as it takes to move about 400,000 entries. Under this many, levels
/// cost less than the extra iterations that colours bring.
int most_natural_levels(const Pattern& graph) { return static_cast<int>(32 + graph.nnz / 400000); }

PatternPtr diagonal_pattern(Device device, Index rows) {
  const Buffer offsets = Buffer::of<Index>(device, rows + 1);
  const Buffer columns = Buffer::of<int>(device, rows);
  map(device, rows + 1, MakeDiagonalPattern{rows, offsets.as<Index>(), columns.as<int>()});
  return make_pattern(rows, rows, rows, offsets, columns);
}

PatternPtr pattern_of_nodes(const Pattern& a, NodeRuns nodes) {
  const Index count = nodes.count();
  const Buffer offsets = Buffer::of<Index>(a.device, count + 1);
  map(a.device, count, ListJoinedNodes{a.ref(), nodes, offsets.as<Index>(), nullptr});
  const Index nnz = scan(offsets, count);
  const Buffer columns = Buffer::of<int>(a.device, nnz);
  if (nnz > 0) {
    map(a.device, count, ListJoinedNodes{a.ref(), nodes, offsets.as<Index>(), columns.as<int>()});
  }
  return make_pattern(count, count, nnz, offsets, columns);
}

/// Runs rounds of the kernel until each row has a group, or gives_up(rounds, share placed).
template <class Kernel, class GivesUp>
RowGroups find_groups(const Pattern& graph, const GivesUp& gives_up) {
  const Buffer placed_in = Buffer::of<int>(graph.device, graph.rows).fill(0xff);
  const Buffer group = Buffer::of<int>(graph.device, graph.rows).fill(0xff);
  // Most rows return early in a round, which is cheaper with few lanes.
  Extent extent = graph.row_extent();
  if (!extent.uneven) extent.lanes = std::max(extent.lanes / 8, 1);
  for (int rounds = 0;;) {
    do {
      sweep(graph.device, extent,
            Kernel{graph.ref(), {rounds, placed_in.as<int>(), group.as<int>()}});
    } while (++rounds % batch != 0);
    const auto found = reduce(graph.device, {graph.rows}, CountGroups{group.as<int>()});
    const double placed = found.value[CountGroups::placed_rows];
    const auto rows = static_cast<double>(graph.rows);
    if (placed == rows) return {group, static_cast<int>(found.value[CountGroups::count])};
    if (gives_up(rounds, placed / rows)) return {};
  }
}

}  // namespace

RowGroups find_few_levels(const Pattern& graph, int most) {
  // Give up if the levels grow more slowly than a wavefront from the corner of a cube.
  return find_groups<FindLevel>(graph, [&](int rounds, double placed) {
    return placed < std::pow(double(rounds) / most, 3);
  });
}

RowGroups find_colours(const Pattern& graph) {
  return find_groups<TakeColour>(
      graph, [](int rounds, double /*placed*/) { return rounds >= most_colouring_rounds; });
}

NodeGraph::NodeGraph(const PatternPtr& given, NodeRuns nodes)
    : nodes(nodes), pattern(nodes.size > 1 ? pattern_of_nodes(*given, nodes) : given) {
  const Device device = given->device;
  const auto survey = reduce(device, pattern->row_extent(), SurveyPattern{pattern->ref()});
  is_band = survey.value[SurveyPattern::rows_with_gaps] == 0;
  if (survey.value[SurveyPattern::missing_mirrors] > 0) {
    pattern = unite(pattern, transpose_pattern(*pattern).pattern).pattern;
  }
  if (survey.value[SurveyPattern::missing_diagonals] > 0) {
    pattern = unite(pattern, diagonal_pattern(device, pattern->rows)).pattern;
  }
}

FactorLayout::FactorLayout(const NodeGraph& graph, RowOrder asked, int level, RowGroups groups)
    : nodes(graph.nodes), level(level), pattern(graph.pattern), order(asked) {
  // Fill joins rows of one colour, so with it colours would weaken the factors and gain little.
  if (order == RowOrder::automatic && !pattern->device.is_cpu() && level == 0) {
    groups = find_few_levels(*pattern, most_natural_levels(*pattern));
    // In natural order a full band is factored exactly, which is worth any number of levels.
    if (groups.count == 0 && !graph.is_band) order = RowOrder::multicolour;
  }
  if (order == RowOrder::multicolour) groups = find_colours(*pattern);
  if (order == RowOrder::automatic || groups.count == 0) order = RowOrder::natural;

  const std::vector<int> starts = groups.count > 0 ? sort_rows(groups) : std::vector<int>();
  if (level > 0) pattern = with_fill(pattern, level);
  const auto levels = [&](bool below) {
    return starts.empty() || level > 0 ? std::make_shared<const Levels>(*pattern, below)
                                       : std::make_shared<const Levels>(*pattern, below, starts);
  };
  lower = levels(true);
  upper = levels(false);
}

std::string FactorLayout::summary() const {
  const int count = lower->count();
  return join(count, order == RowOrder::multicolour && level == 0 ? " colour" : " level",
              count == 1 ? "" : "s", order == RowOrder::flow ? " along the flow" : "",
              nodes.size > 1 ? join(", blocks of ", nodes.size) : "");
}

std::vector<int> FactorLayout::sort_rows(const RowGroups& groups) {
  const Device device = pattern->device;
  const Index rows = pattern->rows;
  const SortedPairs sorted = sort_pairs(groups.group, {}, rows, groups.count);
  old_rows = sorted.values;
  places = Buffer::of<int>(device, rows);

  const Buffer offsets = Buffer::of<Index>(device, rows + 1);
  map(device, rows,
      PlaceSortedRows{pattern->ref(), old_rows.as<Index>(), places.as<int>(), offsets.as<Index>()});
  const Index nnz = scan(offsets, rows);
  const Buffer columns = Buffer::of<int>(device, nnz);
  sweep(device, pattern->row_extent(),
        RenameColumns{pattern->ref(), places.as<int>(), offsets.as<Index>(), columns.as<int>()});
  // It is symmetric, so transposing it only sorts each row.
  pattern = transpose_pattern(*make_pattern(rows, rows, nnz, offsets, columns)).pattern;

  const Buffer firsts = offsets_of_sorted(sorted.keys, rows, groups.count);
  const std::vector<Index> wide = fetch(firsts.as<Index>(), device, groups.count + 1);
  return {wide.begin(), wide.end()};
}

void move_vector_rows(const Buffer& places, ConstView from, View to, bool back) {
  with_scalar(to.dtype, [&]<class T>(T) {
    sweep(to.device, extent_of(to),
          MoveVectorRows<T>{places.as<int>(), back, elements<T>(from), elements<T>(to)});
  });
}

}  // namespace sparsa::detail
