#include "sparse/spmm/vendor.hpp"

#include <algorithm>

#include "dense/views.hpp"
#include "device/backend.hpp"

namespace sparsa::detail {
namespace {

bool is_usable(ConstView view, bool by_columns) {
  return is_aligned_to_16(view.data) && is_packed(by_columns ? view.transposed() : view);
}

/// cusparseSpMM goes wrong on very many columns, and sizes near 2^31 are best avoided.
Index most_columns(Index rows) {
  return std::clamp<Index>(most_vendor_entries / rows / 4 * 4, 1, 32768);
}

View rows_of(View view, Index first, Index count) {
  return view.transposed().columns(first, count).transposed();
}

}  // namespace

VendorSpmm::VendorSpmm(Matrix matrix, Index most_entries)
    : matrix_(std::move(matrix)), panels_(make_panels(matrix_, most_entries)) {
  for (VendorPanel& panel : panels_) align_arrays(panel);
}

void VendorSpmm::apply(Scalar alpha, ConstView x, Scalar beta, View y) const {
  const Index most = most_columns(std::max(x.rows, y.rows));
  for (Index first = 0; first < y.cols; first += most) {
    const Index count = std::min(most, y.cols - first);
    const ConstView from = x.columns(first, count);
    const View to = y.columns(first, count);
    // Both blocks get one layout, and copies are row-major.
    const bool by_columns = panels_.size() == 1 && is_usable(from, true) && is_usable(to, true);
    const StagedInput input(from, is_usable(from, by_columns));
    for (const VendorPanel& panel : panels_) {
      const View part = rows_of(to, panel.first_row, panel.matrix.rows);
      const StagedOutput output(part, is_usable(part, by_columns), beta != Scalar());
      const sparsa_spmm_call call{count,
                                  by_columns ? 1 : 0,
                                  {alpha.real(), alpha.imag()},
                                  {beta.real(), beta.imag()},
                                  input.view().data,
                                  output.view().data};
      check_backend(y.device,
                    backend_vendor(y.device).spmm(y.device.index(), &panel.matrix, &call));
      output.commit();
    }
  }
}

}  // namespace sparsa::detail
