#include "sparse/spmv/vendor.hpp"

#include "dense/views.hpp"
#include "device/backend.hpp"

namespace sparsa::detail {

VendorSpmv::VendorSpmv(Matrix matrix, bool as_coo, Index most_entries)
    : matrix_(std::move(matrix)), panels_(make_panels(matrix_, most_entries)) {
  if (as_coo && panels_.size() == 1) {
    VendorPanel& whole = panels_.front();
    whole.index = expand_rows(*matrix_.pattern);
    whole.matrix.rows_or_offsets = whole.index.as<int>();
    whole.matrix.is_coo = 1;
  }
  const Device device = matrix_.device();
  const Block x(matrix_.device(), matrix_.dtype, matrix_.cols());
  const Block y(matrix_.device(), matrix_.dtype, matrix_.rows());
  for (const VendorPanel& panel : panels_) {
    void* plan = nullptr;
    Index workspace = 0;
    check_backend(device,
                  backend_vendor(device).plan_spmv(device.index(), &panel.matrix, x.view.data,
                                                   y.view.data, &plan, &workspace));
    plans_.emplace_back(plan, [device](void* made) {
      if (const sparsa_backend* table = backend_if_usable(device))
        table->vendor->free_spmv(device.index(), made);
    });
    bytes_ += workspace + panel.index.bytes();
  }
}

void VendorSpmv::apply(Scalar alpha, ConstView x, Scalar beta, View y) const {
  for (std::size_t i = 0; i < panels_.size(); ++i) {
    void* part = static_cast<char*>(y.data) + panels_[i].first_row * size_of(y.dtype);
    check_backend(y.device,
                  backend_vendor(y.device).spmv(y.device.index(), plans_[i].get(),
                                                reinterpret_cast<const double*>(&alpha), x.data,
                                                reinterpret_cast<const double*>(&beta), part));
  }
}

}  // namespace sparsa::detail
