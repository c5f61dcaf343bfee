#include "sparse/assembly.hpp"

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "device/kernels/elementwise.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "sparse/construct.hpp"
#include "sparse/kernels/assembly.hpp"

namespace sparsa::detail {
namespace {

using kernels::CountDisorder;

kernels::ForeignIndices foreign(ConstView indices, int base) {
  return {indices.data, indices.row_stride, indices.dtype == Dtype::int64, base};
}

Index index_at(ConstView indices, Index position) {
  return to_std_vector<Index>(indices.transposed().columns(position)).front();
}

Buffer import_offsets(ConstView offsets, Index rows, Index entries, int base) {
  Buffer wide = Buffer::of<Index>(offsets.device, rows + 1);
  const kernels::ImportOffsets import{foreign(offsets, base), rows, entries, wide.as<Index>()};
  const Index bad = reduce(offsets.device, {rows + 1}, import).flagged(0);
  if (bad < 0) return wide;

  const Index value = index_at(offsets, bad);
  if (bad == 0 && value != base) fail("offsets[0] is ", value, ", but must be ", base);
  if (bad > 0 && value < index_at(offsets, bad - 1)) {
    fail("offsets must not fall, but offsets[", bad, "] is ", value, " after ",
         index_at(offsets, bad - 1));
  }
  fail("offsets[", bad, "] is ", value, ", but the last offset must be ", entries + base, " for ",
       entries, " values");
}

/// Triplets on their way to CSR order.
struct Ordering {
  Index count;
  Buffer rows;
  Buffer columns;
  /// Null while they stand as given.
  Buffer order;

  CountDisorder::Totals disorder() const {
    return reduce(rows.device(), {count}, CountDisorder{rows.as<int>(), columns.as<int>()});
  }

  /// Sorts by `keys`, stably, and puts `others` from `given_others` in the same order.
  void sort(Buffer& keys, Index limit, Buffer& others, const Buffer& given_others) {
    SortedPairs sorted = sort_pairs(keys, order, count, limit);
    keys = std::move(sorted.keys);
    order = std::move(sorted.values);
    others = gather_indices(given_others, order, count);
  }
};

}  // namespace

ConstView Assembly::check(ConstView values, Dtype dtype) const {
  check_view(values, "values");
  if (values.rows == given + spare) values.rows = given;
  check_vector(values, "values", given);
  check_convertible(values.dtype, dtype, "values");
  return values;
}

void Assembly::apply(ConstView values, View stored) const {
  if (!order) return copy_unchecked(values, stored);
  const bool ready = is_packed(values) && values.dtype == stored.dtype &&
                     values.device == stored.device && !overlaps(values, stored);
  const Block staged = ready ? Block() : packed_copy(values, stored.device, stored.dtype);
  if (!ready) values = staged;
  if (!starts) return gather(values, order, stored);
  with_scalar(stored.dtype, [&]<class T>(T) {
    map(stored.device, stored.rows,
        kernels::SumDuplicates<T>{static_cast<const T*>(values.data), order.as<Index>(),
                                  starts.as<Index>(), static_cast<T*>(stored.data)});
  });
}

std::pair<Buffer, Index> list_marked(const Buffer& marks, Index count) {
  const Index marked = scan(marks, count);
  const Buffer list = Buffer::of<Index>(marks.device(), marked + 1);
  map(marks.device(), count + 1, kernels::ListMarked{marks.as<Index>(), count, list.as<Index>()});
  return {list, marked};
}

Assembled assemble_triplets(Index rows, Index cols, Index count, const Buffer& row_indices,
                            const Buffer& col_indices) {
  const Device device = row_indices.device();
  Ordering list{count, row_indices, col_indices, {}};
  // Triplets mostly come by rows, which needs no sort, or by columns, which needs one.
  auto disorder = list.disorder();
  if (disorder.value[CountDisorder::falling_rows] > 0 &&
      disorder.value[CountDisorder::falling_columns] == 0) {
    list.sort(list.rows, rows, list.columns, col_indices);
    disorder = list.disorder();
  }
  if (disorder.value[CountDisorder::falling_columns] > 0) {
    list.sort(list.columns, cols, list.rows, row_indices);
    list.sort(list.rows, rows, list.columns, col_indices);
    disorder = list.disorder();
  }

  Assembly assembly{count, list.order, {}};
  Index nnz = count;
  if (disorder.value[CountDisorder::duplicates] > 0) {
    const Buffer marks = Buffer::of<Index>(device, count + 1);
    map(device, count,
        kernels::MarkDistinct{list.rows.as<int>(), list.columns.as<int>(), marks.as<Index>()});
    std::tie(assembly.starts, nnz) = list_marked(marks, count);
    list.rows = gather_indices(list.rows, assembly.starts, nnz);
    list.columns = gather_indices(list.columns, assembly.starts, nnz);
    if (!assembly.order) {
      assembly.order = Buffer::of<Index>(device, count);
      map(device, count, kernels::Sequence{assembly.order.as<Index>()});
    }
  }
  return {make_pattern(rows, cols, nnz, offsets_of_sorted(list.rows, nnz, rows), list.columns),
          assembly};
}

Assembled import_csr(Index rows, Index cols, ConstView columns, ConstView offsets, int base) {
  const Index count = columns.rows;
  const Buffer wide = import_offsets(offsets, rows, count, base);
  const Buffer narrow = import_indices(columns, "columns", cols, base);
  const PatternPtr given = make_pattern(rows, cols, count, wide, narrow);
  const kernels::FindUnsortedRow find{given->ref()};
  if (reduce(given->device, given->row_extent(), find).flagged(0) < 0) {
    return {given, {count, {}, {}}};
  }
  return assemble_triplets(rows, cols, count, expand_rows(*given), narrow);
}

Buffer import_indices(ConstView indices, const char* name, Index limit, int base) {
  Buffer narrow = Buffer::of<int>(indices.device, indices.rows);
  const kernels::ImportIndices import{foreign(indices, base), limit, narrow.as<int>()};
  const Index bad = reduce(indices.device, {indices.rows}, import).flagged(0);
  if (bad >= 0) {
    const Index value = index_at(indices, bad);
    fail(name, "[", bad, "] is ", value, ", which is out of range: it must be at least ", base,
         " and below ", limit + base,
         value > max_dimension ? " (the limit on rows and columns is 2^31 - 1 = 2147483647)" : "");
  }
  return narrow;
}

void check_dimensions(Index rows, Index cols) {
  if (rows < 0 || cols < 0)
    fail("a matrix cannot have the negative shape ", shape_text(rows, cols));
  if (rows > max_dimension || cols > max_dimension) {
    fail("the shape ", shape_text(rows, cols),
         " is past the limit on rows and columns, 2^31 - 1 = ", max_dimension);
  }
}

void check_construction(Index rows, Index cols, ConstView values, int base) {
  check_dimensions(rows, cols);
  if (base != 0 && base != 1) fail("index_base must be 0 or 1, not ", base);
  check_view(values, "values");
  check_vector(values, "values", values.rows);
}

void check_index_array(ConstView indices, const char* name, ConstView values) {
  check_view(indices, name);
  check_vector(indices, name, indices.rows);
  if (indices.dtype != Dtype::int32 && indices.dtype != Dtype::int64) {
    fail<TypeError>(name, " must be int32 or int64, not ", name_of(indices.dtype));
  }
  if (indices.device != values.device) {
    fail(name, " is on ", indices.device.name(), " but values is on ", values.device.name(),
         "; the arrays must be on one device");
  }
}

}  // namespace sparsa::detail
