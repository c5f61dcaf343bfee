#include "precond/amg/across_ranks.hpp"

#include <algorithm>
#include <numeric>

namespace sparsa::detail {

DividedPattern complete_nodes(const PatternPtr& pattern, const Halo& unknowns, int size) {
  Numbering nodes{unknowns.channel, unknowns.starts, {}};
  for (Index& start : nodes.starts) start /= size;
  std::vector<int> table;
  for (const Index name : unknowns.ghosts) {
    if (nodes.ghosts.empty() || nodes.ghosts.back() != name / size)
      nodes.ghosts.push_back(name / size);
    table.push_back(static_cast<int>((nodes.known() - 1) * size + name % size));
  }
  const auto halo = std::make_shared<const Halo>(std::move(nodes), pattern->device);
  if (halo->known() * size == pattern->cols) return {pattern, halo};
  const Buffer columns = Buffer::of<int>(pattern->device, pattern->nnz);
  renumber(pattern->columns, pattern->nnz, 0, pattern->rows, table, columns);
  return {
      make_pattern(pattern->rows, halo->known() * size, pattern->nnz, pattern->offsets, columns),
      halo};
}

BlockMatrix with_rows(const BlockMatrix& a, const std::optional<Overlap>& overlap) {
  if (!overlap) return a;
  return {overlap->pattern(), a.height, a.width, a.dtype, overlap->values(a.values, shape_of(a))};
}

BlockMatrix settled(BlockMatrix a, const Numbering& columns) {
  const DividedPattern found = settle_ghosts(a.nodes, columns);
  a.nodes = found.pattern;
  a.halo = found.halo;
  return a;
}

int detect_cut_block_size(const Pattern& pattern, const Numbering& unknowns) {
  // A multiple of every block size that is detected.
  constexpr Index period = 60;
  constexpr Index wrap = 7 * period << 22;
  // Make the sample's row count divisible by the same block sizes as the global one.
  const Index rest = unknowns.all() % period;
  if (pattern.rows < rest + period) return 1;
  const Index rows = rest + std::min<Index>((pattern.rows - rest) / period, 64) * period;
  const Index* first = pattern.offsets.as<Index>() + (pattern.rows - rows) / 2;
  std::vector<Index> offsets = fetch(first, pattern.device, rows + 1);
  const Index skipped = offsets.front();
  for (Index& offset : offsets) offset -= skipped;
  std::vector<int> columns =
      fetch(pattern.columns.as<int>() + skipped, pattern.device, offsets.back());
  for (int& column : columns) column = static_cast<int>(unknowns.name_of(column) % wrap);
  for (Index row = 0; row < rows; ++row) {
    std::sort(columns.begin() + offsets[row], columns.begin() + offsets[row + 1]);
  }
  return detect_block_size(*make_pattern(rows, wrap, offsets.back(), upload(offsets, Device()),
                                         upload(columns, Device())));
}

std::vector<Index> even_starts(const Numbering& old, int holders) {
  const Index ranks = old.channel->size();
  // Spread the ranks that keep nodes evenly, so that each is near those whose nodes it takes.
  std::vector<Index> starts;
  for (Index rank = 0; rank <= ranks; ++rank) {
    starts.push_back((rank * holders + ranks - 1) / ranks * old.all() / holders);
  }
  return starts;
}

BlockMatrix relocation(const BlockMatrix& a, std::vector<Index> starts) {
  const Halo& old = *a.halo;
  Numbering division{old.channel, std::move(starts), {}};
  const Index nodes = old.own();
  std::vector<Index> sequence(nodes + 1);
  std::iota(sequence.begin(), sequence.end(), 0);
  std::vector<Index> names(nodes);
  std::iota(names.begin(), names.end(), old.first());
  division = division.reading(names);

  const Device device = a.device();
  const PatternPtr pattern = make_pattern(nodes, division.known(), nodes, upload(sequence, device),
                                          upload(division.numbers_of(names), device));
  const BlockMatrix p = BlockMatrix::allocate(pattern, a.height, a.height, a.dtype);
  fill({p.values.fill(0).as(), a.dtype, device, nodes, a.height, Index{a.height} * a.height,
        a.height + 1},
       1);
  return settled(p, division);
}

Block relocated(const BlockMatrix& r, const Block& rows) {
  const View given = rows.view;
  Block moved(given.device, given.dtype, r.rows(), given.cols);
  pick_items(r.nodes->columns, r.nodes->rows, with_ghosts(r.halo, rows, r.width).view.data,
             moved.view.data, r.width * given.cols * size_of(given.dtype));
  return moved;
}

}  // namespace sparsa::detail
