#include "comm/rows.hpp"

#include "comm/kernels/ranks.hpp"
#include "device/primitives.hpp"
#include "sparse/assembly.hpp"

namespace sparsa::detail {

using kernels::CutRows;

void Picking::copy(const void* from, void* to, BlockShape shape) const {
  if (entries == 0) return;
  const auto pick = [&]<class Word>(Word) {
    const auto width = static_cast<int>(shape.width * shape.element_bytes / Index{sizeof(Word)});
    const Index words = entries / count * width + 1;
    sweep(
        to_offsets.device(),
        {.rows = count, .lanes = words > 16 ? 16 : 4, .cost = words * shape.height},
        kernels::PickBlocks<Word>{from_offsets.as<Index>(), to_offsets.as<Index>(), rows.as<int>(),
                                  shifts.as<int>(), wraps.as<int>(), slots.as<int>(), shape.height,
                                  width, static_cast<const Word*>(from), static_cast<Word*>(to)});
  };
  if (shape.element_bytes % 8 == 0) return pick(std::uint64_t{});
  shape.element_bytes == 4 ? pick(std::uint32_t{}) : pick(std::uint8_t{});
}

Buffer Picking::copy(const Buffer& from, BlockShape shape) const {
  Buffer to(from.device(), entries, shape.bytes());
  copy(from.as(), to.as(), shape);
  return to;
}

Picking heads_of(const Pattern& a, Index column) {
  const Buffer offsets = Buffer::of<Index>(a.device, a.rows + 1);
  map(a.device, a.rows,
      CutRows{a.ref(), nullptr, static_cast<int>(column), nullptr, offsets.as<Index>(), nullptr,
              nullptr});
  return {a.rows, scan(offsets, a.rows), a.offsets, offsets, {}, {}, {}};
}

Picking tails_of(const Pattern& a, Index column, const Buffer& rows, Index count) {
  const Buffer offsets = Buffer::of<Index>(a.device, count + 1);
  const Buffer shifts = Buffer::of<int>(a.device, count);
  map(a.device, count,
      CutRows{a.ref(), rows.as<int>(), static_cast<int>(column), shifts.as<int>(), nullptr,
              offsets.as<Index>(), nullptr});
  return {count, scan(offsets, count), a.offsets, offsets, rows, shifts, {}};
}

Picking tails_of(const Pattern& a, Index column) {
  const Buffer marks = Buffer::of<Index>(a.device, a.rows + 1);
  map(a.device, a.rows,
      CutRows{a.ref(), nullptr, static_cast<int>(column), nullptr, nullptr, nullptr,
              marks.as<Index>()});
  const auto [list, count] = list_marked(marks, a.rows);
  const Block rows =
      packed_copy({list.as(), Dtype::int64, a.device, count}, a.device, Dtype::int32);
  return tails_of(a, column, rows.buffer, count);
}

Picking rotation_of(const Pattern& a, Index middle, Index end) {
  const auto slots_of = [&](Index column) {
    Buffer slots = Buffer::of<int>(a.device, a.rows);
    map(a.device, a.rows,
        CutRows{a.ref(), nullptr, static_cast<int>(column), slots.as<int>(), nullptr, nullptr,
                nullptr});
    return slots;
  };
  return {a.rows, a.nnz, a.offsets, a.offsets, {}, slots_of(middle), {}, slots_of(end)};
}

void renumber(const Buffer& from, Index count, Index first, Index own,
              const std::vector<int>& table, const Buffer& to) {
  const Buffer numbers = upload(table, from.device());
  map(from.device(), count,
      kernels::RenumberGhosts{static_cast<int>(first), static_cast<int>(own), numbers.as<int>(),
                              from.as<int>(), to.as<int>()});
}

DividedPattern settle_ghosts(const PatternPtr& a, const Numbering& columns) {
  const Index own = columns.own();
  const Index ghosts = std::ssize(columns.ghosts);
  const Buffer marks = Buffer::of<unsigned>(a->device, ghosts).fill(0);
  map(a->device, ghosts > 0 ? a->nnz : 0,
      kernels::MarkGhosts{a->columns.as<int>(), static_cast<int>(own), marks.as<unsigned>()});
  const std::vector<unsigned> used = fetch(marks.as<unsigned>(), a->device, ghosts);

  Numbering kept{columns.channel, columns.starts, {}};
  std::vector<int> table(ghosts);
  for (Index ghost = 0; ghost < ghosts; ++ghost) {
    table[ghost] = static_cast<int>(kept.known());
    if (used[ghost] != 0) kept.ghosts.push_back(columns.ghosts[ghost]);
  }
  const auto halo = std::make_shared<const Halo>(std::move(kept), a->device);
  if (halo->known() == a->cols) return {a, halo};
  const Buffer numbers = Buffer::of<int>(a->device, a->nnz);
  renumber(a->columns, a->nnz, 0, own, table, numbers);
  return {make_pattern(a->rows, halo->known(), a->nnz, a->offsets, numbers), halo};
}

PatternPtr made_square(const Pattern& a) {
  const Buffer offsets = Buffer::of<Index>(a.device, a.cols + 1);
  copy_bytes(offsets.as(), a.device, a.offsets.as(), a.device, a.rows * Index{sizeof(Index)});
  write(std::vector<Index>(a.cols + 1 - a.rows, a.nnz), offsets, a.rows);
  return make_pattern(a.cols, a.cols, a.nnz, offsets, a.columns);
}

}  // namespace sparsa::detail
