// The Schur complement is the update matrix that is left when all other lines are eliminated.
#include <numeric>
#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "device/capacity.hpp"
#include "device/dispatch.hpp"
#include "direct/derived/host_view.hpp"
#include "direct/direct.hpp"
#include "direct/factorizer.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// The lines that are eliminated, and then those that are kept.
std::vector<Index> kept_lines_last(ConstView keep, Index size) {
  check_view(keep, "keep");
  if (!is_integer(keep.dtype))
    fail<TypeError>("keep must hold integers, not ", name_of(keep.dtype));
  check_vector(keep, "keep", keep.rows);
  std::vector<Index> kept(keep.rows);
  copy_unchecked(keep, kept);
  std::vector<bool> is_kept(size);
  for (const Index line : kept) {
    if (line < 0 || line >= size) fail("keep has ", line, ", which is not from 0 to ", size - 1);
    if (is_kept[line]) fail("keep has ", line, " twice");
    is_kept[line] = true;
  }
  std::vector<Index> order;
  for (Index line = 0; line < size; ++line) {
    if (!is_kept[line]) order.push_back(line);
  }
  order.insert(order.end(), kept.begin(), kept.end());
  return order;
}

/// Factoring the eliminated block alone shows that it is regular, and how to match and scale it.
struct LeadingBlock {
  std::vector<int> place_of_row;
  std::vector<double> row_scales;
  std::vector<double> column_scales;
  bool symmetric;
};

LeadingBlock try_leading_block(const Csr& block) {
  try {
    const Direct factors(matrix_of(block));
    const HostScales rows(factors.factorizer()->scaled(), true);
    return {rows.line_of, rows.scales, HostScales(factors.factorizer()->scaled(), false).scales,
            factors.factorizer()->symmetry() != Symmetry::general};
  } catch (const ValueError& error) {
    fail("the rows and columns outside keep cannot be eliminated, since for them ", error.what());
  }
}

/// The block's `own` scales, and then those that bring each row of `border` near 1.
detail::Buffer with_border_scales(std::vector<double> own, const Csr& border,
                                  const std::vector<double>& across) {
  const Csr on_host = border.to(Device());
  with_double(border.dtype(), [&]<class W>(W) {
    const kernels::CsrRef<W> a = matrix_of(on_host).ref<W>();
    for (Index row = 0; row < border.rows(); ++row) {
      double largest = 0;
      for (Index k = a.begin(row); k < a.end(row); ++k) {
        largest = std::max(largest, kernels::largest_part(a.values[k]) * across[a.columns[k]]);
      }
      own.push_back(kernels::unit_scale(largest));
    }
  });
  return packed_copy(own, border.device(), Dtype::float64).buffer;
}

/// Adds -A21 A11^-1 A12 to `sum`, which is column-major, on the host and in double precision.
void add_elimination(const Csr& whole, const LeadingBlock& block, View sum) {
  // Nothing refines the result, so pivots are strict.
  constexpr PivotRule rule{10, 0, 1e-290, 1};
  const Matrix& a = matrix_of(whole);
  const auto kept = static_cast<int>(sum.rows);
  const Index first = a.rows() - kept;
  const IndexRange leading{0, first};
  const IndexRange last{first, a.rows()};
  const Symmetry symmetry =
      symmetry_for(survey(a), block.symmetric ? FactorKind::automatic : FactorKind::lu);
  FactorAnalysis units{.pattern = a.pattern};
  units.row_scales =
      with_border_scales(block.row_scales, submatrix(whole, last, leading), block.column_scales);
  units.column_scales =
      symmetry != Symmetry::general
          ? units.row_scales
          : with_border_scales(block.column_scales, submatrix(whole, leading, last).transpose(),
                               block.row_scales);
  ScaledMatrix scaled(units, a.dtype);
  scaled.load(a, symmetry != Symmetry::general);
  const std::vector<char> weak = scaled.weak_rows();
  Multifrontal factors(
      std::make_shared<AssemblyTree>(analyse_pattern(a.pattern, {.weak = weak, .kept = kept})),
      a.device(), a.dtype, symmetry,
      a.device().is_cpu() ? FrontStorage::by_tasks : FrontStorage::by_levels);
  factors.factor(scaled.matrix(), rule);

  const HostScales rows(scaled, true);
  const HostScales columns(scaled, false);
  with_double(a.dtype, [&]<class W>(W) {
    const frontal::FrontMatrix<W> root(factors.fronts().on_host()[0], symmetry);
    for (Index j = 0; j < kept; ++j) {
      const Index top = root.general() ? 0 : j;
      const std::vector<W> column = fetch(root.update + j * kept + top, a.device(), kept - top);
      for (Index i = top; i < kept; ++i) {
        const W value =
            (1 / rows.scales[first + i]) * ((1 / columns.scales[first + j]) * column[i - top]);
        elements<W>(sum)[i + j * kept] += i == j ? root.on_diagonal(value) : value;
        if (i != j && !root.general()) elements<W>(sum)[j + i * kept] += root.mirror(value);
      }
    }
  });
}

}  // namespace

Dense schur_complement(const Csr& a, ConstView keep) {
  const Index n = a.rows();
  if (n != a.cols()) fail("the matrix must be square, but is ", shape_text(n, a.cols()));
  const std::vector<Index> columns = kept_lines_last(keep, n);
  const Index first = n - keep.rows;
  const Csr wide = a.astype(widened(a.dtype()));
  survey(matrix_of(wide));
  if (keep.rows * keep.rows > total_memory(Device()) / size_of(wide.dtype()) / 2) {
    fail<MemoryError>("a dense Schur complement of ", keep.rows, " rows is too large for the host");
  }
  Dense sum = submatrix(wide, keep, keep).to(Device()).to_dense(Layout::column_major);
  if (first > 0 && first < n) {
    const std::span<const Index> eliminated(columns.data(), first);
    const LeadingBlock block = try_leading_block(submatrix(wide, eliminated, eliminated));
    std::vector<Index> rows = columns;
    for (Index i = 0; i < first; ++i) rows[block.place_of_row[i]] = columns[i];
    add_elimination(permute(wide, rows, columns), block, sum);
  }
  Dense result = Dense::empty(keep.rows, keep.rows, a.dtype(), a.device());
  copy_unchecked(sum, result);
  return result;
}

}  // namespace sparsa
