#include "comm/overlap.hpp"

#include <algorithm>
#include <numeric>

namespace sparsa::detail {
namespace {

constexpr BlockShape indices{sizeof(int)};

/// From peers that count rows.
Peers by_entries(Peers peers, const std::vector<Index>& offsets) {
  Index row = 0;
  for (Peer& peer : peers) {
    const Index begin = offsets[row];
    row += peer.count;
    peer.count = offsets[row] - begin;
  }
  return peers;
}

/// Sorts each row, and returns the slot that each entry had in it.
std::vector<int> sort_rows(const std::vector<Index>& offsets, std::vector<int>& columns) {
  std::vector<int> slots(columns.size());
  std::vector<Index> keys;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    const Index begin = offsets[row];
    keys.clear();
    for (Index p = begin; p < offsets[row + 1]; ++p)
      keys.push_back(Index{columns[p]} << 32 | (p - begin));
    std::ranges::sort(keys);
    for (Index k = 0; k < std::ssize(keys); ++k) {
      columns[begin + k] = static_cast<int>(keys[k] >> 32);
      slots[begin + k] = static_cast<int>(keys[k] & 0xffffffff);
    }
  }
  return slots;
}

}  // namespace

Overlap::Overlap(const Pattern& own, const Numbering& columns, HaloPtr rows, bool square)
    : rows_(std::move(rows)),
      packing_(tails_of(own, 0, rows_->sent(), count_of(rows_->targets()))) {
  const Device device = own.device;
  Channel& channel = *rows_->channel;
  const auto sent_offsets = fetch(packing_.to_offsets.as<Index>(), device, packing_.count + 1);
  Lists lengths{rows_->targets(), {}};
  for (Index i = 0; i < packing_.count; ++i)
    lengths.items.push_back(sent_offsets[i + 1] - sent_offsets[i]);
  std::vector<Index> offsets = deliver(channel, lengths, rows_->sources());
  const Index count = std::ssize(offsets);
  offsets.push_back(0);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), Index{0});
  targets_ = by_entries(rows_->targets(), sent_offsets);
  sources_ = by_entries(rows_->sources(), offsets);

  const Buffer sent_columns = packing_.copy(own.columns, indices).on(Device());
  Lists sent{targets_, std::vector<Index>(packing_.entries)};
  for (Index p = 0; p < packing_.entries; ++p)
    sent.items[p] = columns.name_of(sent_columns.as<int>()[p]);
  const std::vector<Index> names = deliver(channel, sent, sources_);

  std::vector<Index> ghosts = columns.reading(names).ghosts;
  ghosts.insert(ghosts.end(), columns.ghosts.begin(), columns.ghosts.end());
  columns_ = columns.reading(ghosts);
  const std::vector<int> table = columns_.numbers_of(columns.ghosts);
  std::vector<int> numbers = columns_.numbers_of(names);
  const Buffer received = upload(offsets, device);
  unpacking_ = {count,
                offsets.back(),
                received,
                received,
                {},
                {},
                upload(sort_rows(offsets, numbers), device)};

  const Index nnz = own.nnz + offsets.back();
  const Buffer all_columns = Buffer::of<int>(device, nnz);
  renumber(own.columns, own.nnz, 0, columns.own(), table, all_columns);
  write(numbers, all_columns, own.nnz);

  const Index all_rows = square ? columns_.known() : own.rows + count;
  std::vector<Index> starts(all_rows - own.rows + 1);
  for (Index i = 0; i < count; ++i)
    starts[square ? table[i] - own.rows : i] = offsets[i + 1] - offsets[i];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), own.nnz);
  const Buffer all_offsets = Buffer::of<Index>(device, all_rows + 1);
  copy_bytes(all_offsets.as(), device, own.offsets.as(), device, own.rows * Index{sizeof(Index)});
  write(starts, all_offsets, own.rows);
  pattern_ = make_pattern(all_rows, columns_.known(), nnz, all_offsets, all_columns);
}

Buffer Overlap::values(const Buffer& own, BlockShape shape) const {
  const Device device = pattern_->device;
  Channel& channel = *rows_->channel;
  Buffer all(device, pattern_->nnz, shape.bytes());
  packing_.copy(own.as(), channel.outbox(device, packing_.entries * shape.bytes()), shape);
  channel.start(targets_, sources_, shape.bytes());
  const Index own_bytes = (pattern_->nnz - unpacking_.entries) * shape.bytes();
  copy_bytes(all.as(), device, own.as(), device, own_bytes);
  unpacking_.copy(channel.finish(), all.as<char>() + own_bytes, shape);
  return all;
}

HaloPtr rows_reaching_owners(const Pattern& a, const Numbering& columns) {
  Numbering division = Numbering::divide(columns.channel, a.rows);
  const Picking tails = tails_of(a, columns.own());
  const auto rows = fetch(tails.rows.as<int>(), a.device, tails.count);
  const auto offsets = fetch(tails.to_offsets.as<Index>(), a.device, tails.count + 1);
  const Buffer ghosts = tails.copy(a.columns, indices).on(Device());

  std::vector<int> owners;
  owners.reserve(columns.ghosts.size());
  for (const Index name : columns.ghosts) owners.push_back(columns.owner_of(name));
  std::vector<std::vector<int>> rows_for(columns.channel->size());
  for (Index i = 0; i < tails.count; ++i) {
    for (Index p = offsets[i]; p < offsets[i + 1]; ++p) {
      std::vector<int>& list = rows_for[owners[ghosts.as<int>()[p] - columns.own()]];
      if (list.empty() || list.back() != rows[i]) list.push_back(rows[i]);
    }
  }
  Lists offered;
  for (int rank = 0; rank < std::ssize(rows_for); ++rank) {
    for (const int row : rows_for[rank]) offered.add(rank, division.first() + row);
  }
  return std::make_shared<const Halo>(std::move(division), offered, a.device);
}

}  // namespace sparsa::detail
