#include "solve/regularised.hpp"

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "direct/equilibrate.hpp"

namespace sparsa::detail {
namespace {

/// Well above the rounding of the entries, and well below the default tolerance.
double damping_for(Dtype dtype) { return is_single(dtype) ? 0x1p-20 : 0x1p-36; }

/// [d I, B; B', -d I], on the host.
Matrix augmented(const Matrix& b, double damping) {
  const Index n = b.rows();
  if (2 * n > kernels::largest_int) fail<MemoryError>("least squares on ", n, " rows is too large");
  const Matrix adjoint = transposed(b, true);
  const Index nnz = 2 * (b.nnz() + n);
  const Buffer offsets = Buffer::of<Index>({}, 2 * n + 1);
  const Buffer columns = Buffer::of<int>({}, nnz);
  const Buffer values({}, nnz, size_of(b.dtype));
  with_scalar(b.dtype, [&]<class T>(T) {
    Index next = 0;
    const auto put = [&](Index column, T value) {
      columns.as<int>()[next] = static_cast<int>(column);
      values.as<T>()[next++] = value;
    };
    for (Index row = 0; row < 2 * n; ++row) {
      offsets.as<Index>()[row] = next;
      const bool upper = row < n;
      const kernels::CsrRef<T> part = (upper ? b : adjoint).ref<T>();
      if (upper) put(row, kernels::convert<T>(damping));
      for (Index k = part.begin(row % n); k < part.end(row % n); ++k) {
        put(part.columns[k] + (upper ? n : 0), part.values[k]);
      }
      if (!upper) put(row, kernels::convert<T>(-damping));
    }
    offsets.as<Index>()[2 * n] = next;
  });
  return {make_pattern(2 * n, 2 * n, nnz, offsets, columns), b.dtype, values};
}

void scale_rows(View block, const std::vector<double>& scales) {
  const Index width = block.cols * (is_complex(block.dtype) ? 2 : 1);
  for (Index k = 0; k < block.rows * width; ++k) elements<double>(block)[k] *= scales[k / width];
}

}  // namespace

bool Regularised::refresh(const Matrix& a) {
  factors_.reset();
  const Matrix wide = allocate_values(pattern_on(a.pattern, {}), widened(a.dtype));
  copy_unchecked(a.value_view(), wide.value_view());
  Equilibrated scaled = equilibrate(wide, false);
  row_scales_ = std::move(scaled.rows);
  column_scales_ = std::move(scaled.columns);
  factors_ = std::make_unique<Direct>(augmented(scaled.matrix, damping_for(a.dtype)),
                                      FactorizationOptions{FactorKind::lu, true});
  return true;
}

void Regularised::apply(ConstView r, View x) {
  const Block both({}, widened(r.dtype), 2 * r.rows, r.cols);
  const View upper = both.view.transposed().columns(0, r.rows).transposed();
  const View lower = both.view.transposed().columns(r.rows, r.rows).transposed();
  both.buffer.fill(0);
  copy_unchecked(r, upper);
  scale_rows(upper, row_scales_);
  factors_->solve(both, both, Op::none);
  scale_rows(lower, column_scales_);
  copy_unchecked(lower, x);
}

}  // namespace sparsa::detail
