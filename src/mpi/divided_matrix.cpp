#include "mpi/divided_matrix.hpp"

#include <algorithm>
#include <numeric>

#include "comm/kernels/ranks.hpp"
#include "core/message.hpp"
#include "device/primitives.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

kernels::ForeignIndices foreign(ConstView columns, int base) {
  return {columns.data, columns.row_stride, columns.dtype == Dtype::int64, base};
}

/// The columns that other ranks own, with repeats. Throws ValueError for one that is out of range.
std::vector<Index> list_foreign(const Numbering& division, ConstView columns, int base) {
  using kernels::ListForeign;
  const Device device = columns.device;
  const Extent runs{.rows = (columns.rows + ListForeign::run - 1) / ListForeign::run,
                    .cost = ListForeign::run};
  const Buffer offsets = Buffer::of<Index>(device, runs.rows + 1);
  ListForeign list{foreign(columns, base), columns.rows,        division.first(), division.own(),
                   division.all(),         offsets.as<Index>(), nullptr};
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

void require_one_kind(Channel& channel, Device device) {
  require_same(channel, "the device", device.is_cpu() ? "the CPU" : "a GPU");
}

DividedMatrix DividedMatrix::import(const std::shared_ptr<Channel>& channel, Index rows, Index cols,
                                    ConstView values, ConstView columns, ConstView offsets,
                                    int base, std::optional<Device> device) {
  check_construction(rows, 0, values, base);
  check_index_array(columns, "columns", values);
  const Device home = device.value_or(values.device);
  require_same(*channel, "the number of columns", join(cols));
  require_same(*channel, "the type", std::string(name_of(storage_type(values.dtype))));
  require_one_kind(*channel, home);
  const Numbering division = Numbering::divide(channel, rows);
  if (division.all() != cols) {
    fail("the matrix must be square, but the ranks have ", division.all(), " rows in all and ",
         cols, " columns");
  }
  if (channel->size() == 1) {
    const Csr whole = Csr(rows, cols, values, columns, offsets, base).to(home);
    return {matrix_of(whole),
            std::make_shared<const Halo>(division, home),
            Access::data(whole).assembly,
            {}};
  }

  // The columns are first numbered in the order of their names, so that sorted rows need no sort.
  const auto halo =
      std::make_shared<const Halo>(division.reading(list_foreign(division, columns, base)), home);
  const auto ghosts = static_cast<int>(halo->ghosts.size());
  const auto before = static_cast<int>(std::ranges::lower_bound(halo->ghosts, halo->first()) -
                                       halo->ghosts.begin());
  const Block compact(columns.device, Dtype::int32, columns.rows);
  map(columns.device, columns.rows,
      kernels::CompactColumns{foreign(columns, base), halo->first(), static_cast<int>(rows),
                              upload(halo->ghosts, columns.device).as<Index>(), ghosts, before,
                              compact.as<int>()});
  const Csr ordered = Csr(rows, halo->known(), values, compact, offsets, base).to(home);
  const Matrix& a = matrix_of(ordered);
  if (before == 0) return {a, halo, Access::data(ordered).assembly, {}};

  const Picking rotation = rotation_of(*a.pattern, before);
  const Buffer numbers = rotation.copy(a.pattern->columns, {sizeof(int)});
  std::vector<int> table(ghosts);
  std::iota(table.begin(), table.end(), static_cast<int>(rows));
  renumber(numbers, a.nnz(), before, rows, table, numbers);
  const PatternPtr pattern = make_pattern(rows, a.cols(), a.nnz(), a.pattern->offsets, numbers);
  return {{pattern, a.dtype, rotation.copy(a.values, {size_of(a.dtype)})},
          halo,
          Access::data(ordered).assembly,
          rotation};
}

DividedMatrix DividedMatrix::on(Device device) const {
  DividedMatrix moved{{pattern_on(rows.pattern, device), rows.dtype, rows.values.on(device)},
                      halo->on(device),
                      assembly.on(device),
                      rotation};
  if (moved.rotation) {
    moved.rotation->from_offsets = moved.rotation->to_offsets = moved.rows.pattern->offsets;
    moved.rotation->shifts = moved.rotation->shifts.on(device);
  }
  return moved;
}

Matrix DividedMatrix::with_values(ConstView values) const {
  assembly.check(values, rows.dtype);
  Matrix result = allocate_values(rows.pattern, rows.dtype);
  assembly.apply(values, result.value_view());
  if (rotation) result.values = rotation->copy(result.values, {size_of(rows.dtype)});
  return result;
}

}  // namespace sparsa::detail
