#include "sparse/spgemm/vendor.hpp"

#include <utility>

#include "core/message.hpp"
#include "device/backend.hpp"
#include "device/capacity.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "sparse/kernels/assembly.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/spgemm/kernels/product_size.hpp"
#include "sparse/spgemm/product_size.hpp"
#include "sparse/vendor_matrix.hpp"

namespace sparsa::detail {
namespace {

/// cuSPARSE's rows come sorted, but its manual does not promise that for every release.
Matrix with_sorted_rows(const Matrix& c) {
  const kernels::FindUnsortedRow find{c.pattern->ref()};
  if (reduce(c.device(), c.pattern->row_extent(), find).flagged(0) < 0) return c;
  const Csr arrays = make_csr(c);
  return matrix_of(Csr(c.rows(), c.cols(), arrays.values(), arrays.columns(), arrays.offsets()));
}

class PanelProduct {
 public:
  PanelProduct(const Matrix& a, const Matrix& b, Index scratch_budget)
      : a_(a),
        b_(make_panel(b, 0, b.rows())),
        device_(a.device()),
        value_bytes_(size_of(a.dtype)),
        scratch_budget_(scratch_budget),
        work_before_(Buffer::of<Index>(device_, a.rows() + 1)),
        offsets_(Buffer::of<Index>(device_, a.rows() + 1).fill(0)) {
    sweep(device_, a.pattern->row_extent(),
          kernels::CountProducts{a.pattern->ref(), b.pattern->ref(), work_before_.as<Index>()});
    scan(work_before_, a.rows());
    add_rows(0, a.rows());
  }

  Index panels() const { return std::ssize(parts_); }

  Matrix finish() {
    scan(offsets_, a_.rows());
    const Buffer columns = gather_parts(&Part::columns, sizeof(int));
    const Buffer values = gather_parts(&Part::values, value_bytes_);
    return {make_pattern(a_.rows(), b_.matrix.cols, entries_, offsets_, columns), a_.dtype, values};
  }

 private:
  struct Part {
    Buffer columns;
    Buffer values;
  };

  Index between(const Buffer& running_sums, Index begin, Index end) const {
    const Index* sums = running_sums.as<Index>();
    return fetch(sums + end, device_) - fetch(sums + begin, device_);
  }

  void add_rows(Index begin, Index end) {  // NOLINT(misc-no-recursion): 31 deep at most
    const Index products = between(work_before_, begin, end);
    if (products == 0) return;
    const bool one_row = end - begin == 1;
    if (one_row || (products <= most_products_ &&
                    between(a_.pattern->offsets, begin, end) <= most_vendor_entries)) {
      try {
        return add_panel(begin, end);
      } catch (const MemoryError& error) {
        if (one_row) {
          fail<MemoryError>("the product does not fit: row ", begin, " failed after ", entries_,
                            " entries, since ", error.what());
        }
        // Shrink later panels too, so that they do not fail in the same way.
        most_products_ = products - products / 4;
      }
    }
    const Index middle = begin + (end - begin) / 2;
    add_rows(begin, middle);
    add_rows(middle, end);
  }

  void add_panel(Index begin, Index end) {
    VendorPanel panel = make_panel(a_, begin, end);
    align_arrays(panel);
    const Buffer offsets = Buffer::of<int>(device_, end - begin + 1);

    const Device device = device_;
    const Index unused = std::max<Index>(total_memory(device_) - device_.memory_in_use(), 0);
    void* pending = nullptr;
    Index entries = 0;
    check_backend(device,
                  backend_vendor(device).begin_spgemm(device.index(), &panel.matrix, &b_.matrix,
                                                      std::min(scratch_budget_, unused),
                                                      offsets.as<int>(), &pending, &entries));
    const std::shared_ptr<void> owner(pending, [device](void* product) {
      backend_vendor(device).free_spgemm(device.index(), product);
    });
    const Part part{Buffer::of<int>(device_, entries), Buffer(device_, entries, value_bytes_)};
    check_backend(device, backend_vendor(device).copy_spgemm(
                              device.index(), pending, part.columns.as<int>(), part.values.as()));
    map(device_, end - begin,
        kernels::PanelRowLengths{offsets.as<int>(), offsets_.as<Index>() + begin});
    parts_.push_back(part);
    entries_ += entries;
  }

  Buffer gather_parts(Buffer Part::*array, Index element_bytes) {
    if (parts_.size() == 1) return parts_.front().*array;
    Buffer whole = allocate_entries(device_, entries_, element_bytes);
    char* next = whole.as<char>();
    for (Part& part : parts_) {
      const Buffer piece = std::exchange(part.*array, {});
      copy_bytes(next, device_, piece.as(), device_, piece.bytes());
      next += piece.bytes();
    }
    return whole;
  }

  const Matrix& a_;
  VendorPanel b_;
  Device device_;
  Index value_bytes_;
  Index scratch_budget_;
  /// The products in the rows before each.
  Buffer work_before_;
  /// Lengths, until `finish`.
  Buffer offsets_;
  Index most_products_ = most_vendor_entries;
  std::vector<Part> parts_;
  Index entries_ = 0;
};

}  // namespace

Matrix vendor_product(const Matrix& a, const Matrix& b, Index scratch_budget, Index* panels) {
  if (b.nnz() > most_vendor_entries) {
    fail("B has ", b.nnz(), " entries, but the vendor's product takes at most ",
         most_vendor_entries, "; use the automatic algorithm");
  }
  check_product_may_fit(*a.pattern, *b.pattern, Index{sizeof(int)} + size_of(a.dtype));
  PanelProduct product(a, b, scratch_budget);
  if (panels != nullptr) *panels = product.panels();
  return with_sorted_rows(product.finish());
}

}  // namespace sparsa::detail
