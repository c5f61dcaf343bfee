#include "comm/gathering.hpp"

#include <numeric>

#include "core/message.hpp"
#include "device/capacity.hpp"

namespace sparsa::detail {
namespace {

ConstView rows_like(ConstView shape, const void* data, Index rows) {
  return {data, shape.dtype, Device(), rows, shape.cols, shape.cols, 1};
}

/// The channel's outbox, with a copy of these rows.
void fill_outbox(Channel& channel, ConstView rows) {
  void* const box = channel.outbox(Device(), rows.size() * size_of(rows.dtype));
  copy_unchecked(rows, {box, rows.dtype, Device(), rows.rows, rows.cols, rows.cols, 1});
}

template <class Void>
BasicView<Void> run_of_rows(BasicView<Void> block, Index first, Index count) {
  return block.transposed().columns(first, count).transposed();
}

}  // namespace

Index Gathering::bytes_lacking(const Matrix& rows, const HaloPtr& halo) {
  // An entry comes in a message, is joined to the rest, and is sorted.
  const Index bytes = sum_over(halo, rows.nnz()) * 4 * (Index{sizeof(Index)} + size_of(rows.dtype));
  const Index memory = sum_over(halo, halo->channel->rank() == 0 ? total_memory(Device()) : 0);
  return bytes > memory || halo->all() > kernels::largest_int ? bytes : 0;
}

Gathering::Gathering(const Matrix& rows, HaloPtr halo) : halo_(std::move(halo)) {
  const Index all = halo_->all();
  if (const Index bytes = bytes_lacking(rows, halo_); bytes > 0) {
    fail<MemoryError>("the direct solver works on one rank, which cannot hold a matrix of ", all,
                      " rows in ", bytes, " bytes; use \"auto\" or a Krylov method");
  }
  const std::vector<Index> entries = gather_each(channel(), rows.nnz());
  for (int rank = 1; rank < channel().size(); ++rank) {
    rows_from_.push_back({rank, halo_->starts[rank + 1] - halo_->starts[rank]});
    entries_from_.push_back({rank, entries[rank]});
  }

  const Pattern& own = *rows.pattern;
  std::vector<int> names = fetch(own.columns.as<int>(), own.device, own.nnz);
  for (int& column : names) column = static_cast<int>(halo_->name_of(column));
  std::vector<Index> ends = fetch(own.offsets.as<Index>() + 1, own.device, own.rows);
  const Index before = std::reduce(entries.begin(), entries.begin() + channel().rank());
  for (Index& end : ends) end += before;
  if (is_here()) ends.insert(ends.begin(), 0);
  const Block columns = gather(names, entries_from_);
  const Block offsets = gather(ends);
  if (!is_here()) return;
  const Assembled sorted = import_csr(all, all, columns, offsets, 0);
  whole_ = {pattern_on(sorted.pattern, own.device), sorted.assembly.on(own.device)};
}

Matrix Gathering::matrix(const Matrix& rows) const {
  const Block values = gather(rows.value_view(), entries_from_);
  if (!is_here()) return {};
  Matrix whole = allocate_values(whole_.pattern, rows.dtype);
  whole_.assembly.apply(values, whole.value_view());
  return whole;
}

Block Gathering::gather(ConstView own, const Peers& others) const {
  const Index row_bytes = own.cols * size_of(own.dtype);
  if (!is_here()) {
    fill_outbox(channel(), own);
    channel().start({{{0, own.rows}}}, {}, row_bytes);
    channel().finish();
    return {};
  }
  const Index coming = count_of(others);
  Block whole(Device(), own.dtype, own.rows + coming, own.cols);
  channel().outbox(Device(), 0);
  channel().start({}, others, row_bytes);
  copy_unchecked(own, run_of_rows(whole.view, 0, own.rows));
  copy_unchecked(rows_like(own, channel().finish(), coming),
                 run_of_rows(whole.view, own.rows, coming));
  return whole;
}

void Gathering::scatter(ConstView whole, View own) const {
  const Index row_bytes = own.cols * size_of(own.dtype);
  if (!is_here()) {
    channel().outbox(Device(), 0);
    channel().start({}, {{{0, own.rows}}}, row_bytes);
    return copy_unchecked(rows_like(own, channel().finish(), own.rows), own);
  }
  fill_outbox(channel(), run_of_rows(whole, own.rows, whole.rows - own.rows));
  channel().start(rows_from_, {}, row_bytes);
  copy_unchecked(run_of_rows(whole, 0, own.rows), own);
  channel().finish();
}

}  // namespace sparsa::detail
