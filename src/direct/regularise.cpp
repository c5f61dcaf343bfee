#include "direct/regularise.hpp"

#include "dense/views.hpp"

namespace sparsa::detail {
namespace {

/// Builds a square matrix row by row.
template <class W>
class RowWriter {
 public:
  RowWriter(Index rows, Index most_entries)
      : offsets_(Buffer::of<Index>(Device(), rows + 1)),
        columns_(Buffer::of<int>(Device(), most_entries)),
        values_(Buffer::of<W>(Device(), most_entries)) {
    offsets_.as<Index>()[0] = 0;
  }

  void add(Index column, W value) {
    columns_.as<int>()[count_] = static_cast<int>(column);
    values_.as<W>()[count_++] = value;
  }
  void add_row(const kernels::CsrRef<W>& a, Index row, Index first_column) {
    for (Index k = a.begin(row); k < a.end(row); ++k) add(first_column + a.columns[k], a.values[k]);
  }
  void end_row() { offsets_.as<Index>()[++rows_] = count_; }

  Matrix finish(Dtype dtype) const {
    return {make_pattern(rows_, rows_, count_, offsets_, columns_), dtype, values_};
  }

 private:
  Buffer offsets_;
  Buffer columns_;
  Buffer values_;
  Index rows_ = 0;
  Index count_ = 0;
};

}  // namespace

Matrix shifted(const Matrix& a, double shift) {
  return with_double(a.dtype, [&]<class W>(W) {
    const kernels::CsrRef<W> old = a.ref<W>();
    RowWriter<W> writer(a.rows(), a.nnz() + a.rows());
    for (int row = 0; row < a.rows(); writer.end_row(), ++row) {
      const W diagonal = old.entry(row, row);
      Index k = old.begin(row);
      for (; k < old.end(row) && old.columns[k] < row; ++k)
        writer.add(old.columns[k], old.values[k]);
      writer.add(row, diagonal + kernels::convert<W>(shift));
      for (; k < old.end(row); ++k) {
        if (old.columns[k] != row) writer.add(old.columns[k], old.values[k]);
      }
    }
    return writer.finish(a.dtype);
  });
}

Matrix augmented(const Matrix& a, double damping) {
  const Index m = a.rows();
  const Index n = a.cols();
  const Matrix adjoint = transposed(a, true);
  return with_double(a.dtype, [&]<class W>(W) {
    RowWriter<W> writer(m + n, 2 * a.nnz() + m + n);
    for (Index row = 0; row < m; writer.end_row(), ++row) {
      writer.add(row, kernels::convert<W>(damping));
      writer.add_row(a.ref<W>(), row, m);
    }
    for (Index row = 0; row < n; writer.end_row(), ++row) {
      writer.add_row(adjoint.ref<W>(), row, 0);
      writer.add(m + row, kernels::convert<W>(-damping));
    }
    return writer.finish(a.dtype);
  });
}

void solve_augmented(const std::function<void(View)>& solve, View x, Op op) {
  const Index n = x.rows;
  const Block both(x.device, x.dtype, x.cols, 2 * n);
  both.buffer.fill(0);
  const View upper = both.view.columns(0, n).transposed();
  const View lower = both.view.columns(n, n).transposed();
  copy_unchecked(x, op == Op::none ? upper : lower);
  solve(both.view.transposed());
  copy_unchecked(op == Op::none ? lower : upper, x);
}

}  // namespace sparsa::detail
