#include "batch/layout.hpp"

#include <algorithm>
#include <numeric>
#include <sparsa/graph.hpp>

#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

using Ints = std::vector<int>;

/// A dense matrix of 1,000 rows is just within both.
constexpr double most_band_work = 3.4e8;
constexpr Index most_band_elements = Index{1} << 21;

const int* keep_on_device(MemberLayout& layout, const Ints& list, Device device) {
  const Buffer& copy = layout.memory.emplace_back(Buffer::of<int>(device, std::ssize(list)));
  copy_bytes(copy.as(), device, list.data(), Device(), std::ssize(list) * Index{sizeof(int)});
  return copy.as<int>();
}

Ints inverse_of(const Ints& order) {
  Ints place(order.size());
  for (int i = 0; i < std::ssize(order); ++i) place[order[i]] = i;
  return place;
}

Ints natural_order(const Csr& a) {
  Ints order(a.rows());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Each row's columns beside the diagonal; `both_ways` adds those of the transpose.
std::vector<Ints> neighbours_of(const Csr& a, bool both_ways) {
  const kernels::PatternRef stored = matrix_of(a).pattern->ref();
  std::vector<Ints> neighbours(a.rows());
  for (int row = 0; row < a.rows(); ++row) {
    for (Index k = stored.begin(row); k < stored.end(row); ++k) {
      const int column = stored.columns[k];
      if (column == row) continue;
      neighbours[row].push_back(column);
      if (both_ways && stored.find(column, row) < 0) neighbours[column].push_back(row);
    }
  }
  return neighbours;
}

MemberLayout lay_out(const Csr& a, const std::vector<Ints>& neighbours, const Ints& order,
                     Device device) {
  const Assembly& assembly = Access::data(a).assembly;
  const Index* given = assembly.starts ? nullptr : assembly.order.as<Index>();
  const auto source = [&, stored = matrix_of(a).pattern->ref()](int row, int column) {
    const Index k = stored.find(row, column);
    return static_cast<int>(k < 0 || given == nullptr ? k : given[k]);
  };

  const int rows = static_cast<int>(a.rows());
  const int stride = device.is_cpu() ? 1 : kernels::warp_slot_stride;
  const Ints place = inverse_of(order);
  Ints diagonal(rows);
  Ints first(rows);
  Ints last(rows);
  Ints columns;
  Ints sources;
  Ints mirrors;
  for (int i = 0, slice = 0; i < rows; ++i) {
    if (i % stride == 0) slice = static_cast<int>(columns.size());
    const int row = order[i];
    diagonal[i] = source(row, row);
    first[i] = last[i] = slice + i % stride;
    const std::size_t room = std::max(columns.size(), slice + stride * neighbours[row].size());
    for (Ints* list : {&columns, &sources, &mirrors}) list->resize(room);
    for (const int column : neighbours[row]) {
      columns[last[i]] = place[column];
      sources[last[i]] = source(row, column);
      mirrors[last[i]] = source(column, row);
      last[i] += stride;
    }
  }

  MemberLayout layout;
  const auto up = [&](const Ints& list) { return keep_on_device(layout, list, device); };
  layout.pattern = {rows,     up(order),   up(diagonal), up(first),
                    up(last), up(columns), up(sources),  up(mirrors)};
  layout.slots = std::ssize(columns);
  return layout;
}

/// The bounds of kernels::BandShape for one order.
struct Envelope {
  Envelope(const std::vector<Ints>& neighbours, Ints rows_in_order)
      : order(std::move(rows_in_order)), top(order.size()), bottom(order.size()), reach(top) {
    const int rows = static_cast<int>(order.size());
    const Ints place = inverse_of(order);
    for (int i = 0; i < rows; ++i) {
      reach[i] = i;
      for (const int column : neighbours[order[i]]) reach[i] = std::max(reach[i], place[column]);
      // The graph is symmetric, and a swap keeps a row within the rows already met.
      bottom[i] = std::max(reach[i], i > 0 ? bottom[i - 1] : 0);
    }
    // Any row down to bottom[j] may become row j of U.
    for (int j = 0, edge = -1; j < rows; ++j) {
      for (; edge < bottom[bottom[j]]; ++edge) top[edge + 1] = j;
      below = std::max(below, bottom[j] - j);
      above = std::max(above, edge - j);
      work += double(bottom[j] - j) * (edge - j);
    }
  }

  Ints order;
  Ints top;
  Ints bottom;
  Ints reach;
  int below = 0;
  int above = 0;
  double work = 0;
};

}  // namespace

MemberLayout krylov_layout(const Csr& a, Device device) {
  const std::vector<Ints> neighbours = neighbours_of(a, false);
  Ints order = natural_order(a);
  if (!device.is_cpu()) {
    std::ranges::stable_sort(order, std::greater(),
                             [&](int row) { return neighbours[row].size(); });
  }
  return lay_out(a, neighbours, order, device);
}

std::optional<BandLayout> band_layout(const Csr& a, Device device) {
  const std::vector<Ints> neighbours = neighbours_of(a, true);
  const std::vector<Index> narrow = reverse_cuthill_mckee(a);
  const Envelope given(neighbours, natural_order(a));
  const Envelope reordered(neighbours, Ints(narrow.begin(), narrow.end()));
  const Envelope& envelope = reordered.work < given.work ? reordered : given;

  const int rows = static_cast<int>(a.rows());
  const int height = envelope.below + envelope.above + 1;
  const bool dense = height >= rows;
  const Index elements = a.rows() * (dense ? rows : height);
  if (envelope.work > most_band_work || elements > most_band_elements) return std::nullopt;

  BandLayout layout{lay_out(a, neighbours, envelope.order, device)};
  layout.shape = {dense ? rows : height - 1,
                  dense ? 0 : envelope.above,
                  static_cast<int>(elements),
                  keep_on_device(layout, envelope.top, device),
                  keep_on_device(layout, envelope.bottom, device),
                  keep_on_device(layout, envelope.reach, device)};
  layout.depth = envelope.below;
  layout.work = envelope.work;
  return layout;
}

}  // namespace sparsa::detail
