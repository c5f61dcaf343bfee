#include "sparse/kernels/submatrix.hpp"

#include <algorithm>
#include <sparsa/algebra.hpp>

#include "dense/views.hpp"
#include "device/kernels/elementwise.hpp"
#include "device/primitives.hpp"
#include "sparse/each_entry.hpp"
#include "sparse/kernels/assembly.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/within_memory.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// Up to this length, counting the smaller columns of a row beats two sorts of the whole matrix.
constexpr Index longest_ranked_row = 128;

/// Valid int indices, on the matrix's device.
struct IndexList {
  Buffer indices;
  Index count = 0;
};

/// A result's pattern, and the Index in A of each entry.
struct Selection {
  PatternPtr pattern;
  Buffer sources;
};

constexpr Index selection_bytes = sizeof(int) + sizeof(Index);

void check_list(ConstView list, const char* name) {
  check_view(list, name);
  check_index_array(list, name, list);
}

IndexList import_list(ConstView list, const char* name, Index limit, Device device) {
  return {import_indices(list, name, limit, 0).on(device), list.rows};
}

IndexList import_permutation(ConstView given, const char* name, Index size, Device device) {
  check_list(given, name);
  check_vector(given, name, size);
  IndexList list = import_list(given, name, size, device);
  const SortedPairs sorted = sort_pairs(list.indices, {}, size, size);
  const kernels::FindRepeatedIndex find{sorted.keys.as<int>()};
  const Index repeat = reduce(device, {size - 1}, find).flagged(0);
  if (repeat < 0) return list;
  const std::vector<Index> places = fetch(sorted.values.as<Index>() + repeat, device, 2);
  fail(name, " is not a permutation: ", name, "[", places[0], "] and ", name, "[", places[1],
       "] are both ", fetch(sorted.keys.as<int>() + repeat, device));
}

void check_range(IndexRange range, const char* name, Index size) {
  if (range.begin < 0 || range.begin > range.end || range.end > size) {
    fail("the range of ", name, " is [", range.begin, ", ", range.end,
         "), but must have 0 <= begin <= end <= ", size);
  }
}

bool ever_falls(const IndexList& list) {
  const kernels::CountDisorder count{list.indices.as<int>(), list.indices.as<int>()};
  const auto disorder = reduce(list.indices.device(), {list.count}, count);
  return disorder.value[kernels::CountDisorder::falling_rows] > 0;
}

/// What `sort_rows` holds for each entry beside its input: a second selection, or four lists of
/// pairs in the radix sorts.
Index sorting_bytes(const Buffer& offsets, Index rows) {
  const Index longest = measure_rows(offsets, rows).longest;
  return (longest <= longest_ranked_row ? 1 : 4) * selection_bytes;
}

Selection sort_rows(const Selection& unsorted) {
  const Pattern& given = *unsorted.pattern;
  const Buffer sources = Buffer::of<Index>(given.device, given.nnz);
  if (given.longest_row <= longest_ranked_row) {
    const Buffer columns = Buffer::of<int>(given.device, given.nnz);
    each_entry(given, kernels::RankWithinRow{given.ref(), unsorted.sources.as<Index>(),
                                             columns.as<int>(), sources.as<Index>()});
    return {make_pattern(given.rows, given.cols, given.nnz, given.offsets, columns), sources};
  }
  const Assembled sorted =
      assemble_triplets(given.rows, given.cols, given.nnz, expand_rows(given), given.columns);
  if (!sorted.assembly.order) return unsorted;
  map(given.device, given.nnz,
      kernels::Gather<Index>{unsorted.sources.as<Index>(), sorted.assembly.order.as<Index>(),
                             sources.as<Index>()});
  return {sorted.pattern, sources};
}

Csr take_values(const Matrix& a, const Selection& selection) {
  const Matrix result = allocate_values(selection.pattern, a.dtype);
  gather(a.value_view(), selection.sources, result.value_view());
  return make_csr(result);
}

/// The result is counted before any of it is listed, so one that is too large is refused at once.
Csr choose(const Matrix& a, const IndexList& rows, const IndexList& columns) {
  const Device device = a.device();
  const kernels::PatternRef pattern = a.pattern->ref();
  const Buffer visit_offsets = Buffer::of<Index>(device, rows.count + 1);
  map(device, rows.count,
      kernels::ChosenRowLengths{pattern, rows.indices.as<int>(), visit_offsets.as<Index>()});
  const Index in_chosen_rows = scan(visit_offsets, rows.count);
  // Where rows repeat, one look at all of A can be far less work than one at each chosen row.
  const bool visit_all = in_chosen_rows > a.nnz();
  const Index visits = visit_all ? a.nnz() : in_chosen_rows;
  const kernels::VisitedRows visited{pattern, rows.indices.as<int>(),
                                     visit_all ? nullptr : visit_offsets.as<Index>()};

  const SortedPairs sorted = sort_pairs(columns.indices, {}, columns.count, a.cols());
  const Buffer table =
      a.cols() <= visits ? offsets_of_sorted(sorted.keys, columns.count, a.cols()) : Buffer();
  const kernels::ChosenColumns chosen{sorted.keys.as<int>(), sorted.values.as<Index>(),
                                      columns.count, table.as<Index>()};

  const Buffer copies = Buffer::of<Index>(device, visits + 1);
  each_entry(visit_all ? a.pattern->offsets : visit_offsets, visit_all ? a.rows() : rows.count,
             visits, kernels::CountEntryCopies{visited, chosen, copies.as<Index>()});
  scan(copies, visits);
  const Buffer offsets = Buffer::of<Index>(device, rows.count + 1);
  map(device, rows.count,
      kernels::MeasureChosenRows{visited, copies.as<Index>(), offsets.as<Index>()});
  const Index nnz = scan(offsets, rows.count);

  const bool unsorted = ever_falls(columns);
  const Index entry_bytes =
      selection_bytes +
      std::max(size_of(a.dtype), unsorted ? sorting_bytes(offsets, rows.count) : 0);
  return within_memory("the submatrix", device, nnz, entry_bytes, [&] {
    Selection selection{
        make_pattern(rows.count, columns.count, nnz, offsets, Buffer::of<int>(device, nnz)),
        Buffer::of<Index>(device, nnz)};
    each_entry(*selection.pattern,
               kernels::ListChosenEntries{visited, chosen, copies.as<Index>(), offsets.as<Index>(),
                                          selection.pattern->columns.as<int>(),
                                          selection.sources.as<Index>()});
    if (unsorted) selection = sort_rows(selection);
    return take_values(a, selection);
  });
}

}  // namespace

Csr submatrix(const Csr& a, ConstView rows, ConstView columns) {
  check_list(rows, "rows");
  check_list(columns, "columns");
  check_dimensions(rows.rows, columns.rows);
  const IndexList row_list = import_list(rows, "rows", a.rows(), a.device());
  return choose(matrix_of(a), row_list, import_list(columns, "columns", a.cols(), a.device()));
}

Csr submatrix(const Csr& a, IndexRange rows, IndexRange columns) {
  check_range(rows, "rows", a.rows());
  check_range(columns, "columns", a.cols());
  const Device device = a.device();
  const kernels::PatternRef pattern = matrix_of(a).pattern->ref();
  const Index count = rows.end - rows.begin;
  const auto first_column = static_cast<int>(columns.begin);
  const Buffer starts = Buffer::of<Index>(device, count);
  const Buffer offsets = Buffer::of<Index>(device, count + 1);
  map(device, count,
      kernels::MeasureBlockRows{pattern, rows.begin, first_column, static_cast<int>(columns.end),
                                starts.as<Index>(), offsets.as<Index>()});
  const Index nnz = scan(offsets, count);

  return within_memory("the submatrix", device, nnz, selection_bytes + size_of(a.dtype()), [&] {
    const Selection selection{make_pattern(count, columns.end - columns.begin, nnz, offsets,
                                           Buffer::of<int>(device, nnz)),
                              Buffer::of<Index>(device, nnz)};
    each_entry(*selection.pattern,
               kernels::ListBlockEntries{pattern.columns, first_column, starts.as<Index>(),
                                         offsets.as<Index>(), selection.pattern->columns.as<int>(),
                                         selection.sources.as<Index>()});
    return take_values(matrix_of(a), selection);
  });
}

Csr permute(const Csr& a, ConstView rows, ConstView columns) {
  const IndexList row_list = import_permutation(rows, "rows", a.rows(), a.device());
  return choose(matrix_of(a), row_list,
                import_permutation(columns, "columns", a.cols(), a.device()));
}

}  // namespace sparsa
