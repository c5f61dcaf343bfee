#include "comm/import.hpp"

#include <algorithm>
#include <numeric>

#include "comm/kernels/ranks.hpp"
#include "core/message.hpp"
#include "device/primitives.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

kernels::ForeignIndices given_indices(ConstView columns, int base) {
  return {columns.data, columns.row_stride, columns.dtype == Dtype::int64, base};
}

/// The columns that other ranks own, with repeats. Throws ValueError for one that is out of range.
std::vector<Index> list_foreign(const Numbering& division, ConstView columns, int base) {
  using kernels::ListForeign;
  const Device device = columns.device;
  const Extent runs{.rows = (columns.rows + ListForeign::run - 1) / ListForeign::run,
                    .cost = ListForeign::run};
  const Buffer offsets = Buffer::of<Index>(device, runs.rows + 1);
  ListForeign list{
      given_indices(columns, base), columns.rows, division.first(), division.own(), division.all(),
      offsets.as<Index>(),          nullptr};
  if (const Index bad = reduce(device, runs, list).flagged(0); bad >= 0) {
    fail("columns[", bad, "] is ", to_std_vector<Index>(columns.transposed().columns(bad)).front(),
         ", which is out of range: it must be at least ", base, " and below ",
         division.all() + base);
  }
  const Index count = scan(offsets, runs.rows);
  const Buffer names = Buffer::of<Index>(device, count);
  list.names = names.as<Index>();
  reduce(device, runs, list);
  return fetch(names.as<Index>(), device, count);
}

}  // namespace

ImportedRows import_rows(const Numbering& division, Index rows, ConstView values, ConstView columns,
                         ConstView offsets, int base, Device home) {
  // The columns are first numbered in the order of their names, so that sorted rows need no sort.
  const auto halo =
      std::make_shared<const Halo>(division.reading(list_foreign(division, columns, base)), home);
  const auto own = static_cast<int>(division.own());
  const auto ghosts = static_cast<int>(halo->ghosts.size());
  const auto before = static_cast<int>(std::ranges::lower_bound(halo->ghosts, halo->first()) -
                                       halo->ghosts.begin());
  const Block compact(columns.device, Dtype::int32, columns.rows);
  map(columns.device, columns.rows,
      kernels::CompactColumns{given_indices(columns, base), halo->first(), own,
                              upload(halo->ghosts, columns.device).as<Index>(), ghosts, before,
                              compact.as<int>()});
  const Csr ordered = Csr(rows, halo->known(), values, compact, offsets, base).to(home);
  const Matrix& a = matrix_of(ordered);
  if (before == 0) return {a, halo, Access::data(ordered).assembly, {}};

  const Picking rotation = rotation_of(*a.pattern, before, before + own);
  const Buffer numbers = rotation.copy(a.pattern->columns, {sizeof(int)});
  std::vector<int> table(ghosts);
  std::iota(table.begin(), table.end(), own);
  renumber(numbers, a.nnz(), before, own, table, numbers);
  const PatternPtr pattern = make_pattern(rows, a.cols(), a.nnz(), a.pattern->offsets, numbers);
  return {{pattern, a.dtype, rotation.copy(a.values, {size_of(a.dtype)})},
          halo,
          Access::data(ordered).assembly,
          rotation};
}

}  // namespace sparsa::detail
