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

/// Factoring the block alone shows that it is regular, and whether its rows must be matched.
void match_leading_rows(const Csr& block, std::vector<Index>& rows) {
  try {
    const Direct factors(matrix_of(block));
    const std::vector<Index> before = rows;
    const HostScales found(factors.factorizer()->scaled(), true);
    for (Index i = 0; i < block.rows(); ++i) rows[found.line_of[i]] = before[i];
  } catch (const ValueError& error) {
    fail("the rows and columns outside keep cannot be eliminated, since for them ", error.what());
  }
}

/// Adds -A21 A11^-1 A12 to `sum`, which is column-major, on the host and in double precision.
void add_elimination(const Matrix& a, View sum) {
  // Nothing refines the result, so pivots are strict.
  constexpr PivotRule rule{10, 0, 1e-290, 1};
  const auto kept = static_cast<int>(sum.rows);
  const Symmetry symmetry = symmetry_for(survey(a), FactorKind::automatic);
  const FactorAnalysis plain{.pattern = a.pattern};
  ScaledMatrix scaled(plain, a.dtype);
  scaled.load(a, symmetry != Symmetry::general);
  const std::vector<char> weak = scaled.weak_rows();
  Multifrontal factors(
      std::make_shared<AssemblyTree>(analyse_pattern(a.pattern, {.weak = weak, .kept = kept})),
      a.device(), a.dtype, symmetry,
      a.device().is_cpu() ? FrontStorage::by_tasks : FrontStorage::by_levels);
  factors.factor(scaled.matrix(), rule);

  const HostScales rows(scaled, true);
  const HostScales columns(scaled, false);
  const Index first = a.rows() - kept;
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
    std::vector<Index> rows = columns;
    match_leading_rows(submatrix(wide, eliminated, eliminated), rows);
    add_elimination(matrix_of(permute(wide, rows, columns)), sum);
  }
  Dense result = Dense::empty(keep.rows, keep.rows, a.dtype(), a.device());
  copy_unchecked(sum, result);
  return result;
}

}  // namespace sparsa
