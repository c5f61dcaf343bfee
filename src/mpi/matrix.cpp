// The public mpi::Matrix, and the checks on its product's arguments.
#include <algorithm>
#include <sparsa/distributed.hpp>

#include "core/message.hpp"
#include "mpi/divided_matrix.hpp"
#include "sparse/operands.hpp"

namespace sparsa::mpi {
namespace {

using detail::Block;
using detail::fail;

void multiply_rows(const detail::DividedMatrix& a, ConstView x, View y) {
  const detail::Matrix& rows = a.rows;
  if (!a.product) a.product = std::make_shared<detail::DividedOperator>(rows, a.halo);
  const auto usable = [&](ConstView view) {
    return detail::is_packed(view) && view.dtype == rows.dtype && view.device == rows.device() &&
           detail::is_vendor_aligned(view);
  };
  // One panel's result must not overwrite another's input.
  const detail::StagedInput input(x, !detail::overlaps(x, y));
  for (Index first = 0; first < x.cols; first += kernels::max_columns) {
    const Index width = std::min<Index>(kernels::max_columns, x.cols - first);
    const ConstView from = input.view().columns(first, width);
    const View to = y.columns(first, width);
    const Block packed_x =
        usable(from) ? Block() : detail::packed_copy(from, rows.device(), rows.dtype);
    const Block packed_y = usable(to) ? Block() : Block(rows.device(), rows.dtype, to.rows, width);
    a.product->reserve(static_cast<int>(width));
    a.product->apply(packed_x.buffer ? packed_x : from, packed_y.buffer ? packed_y : to);
    if (packed_y.buffer) detail::copy_unchecked(packed_y, to);
  }
}

}  // namespace

Matrix::Matrix(const Ranks& ranks, Index rows, Index cols, ConstView values, ConstView columns,
               ConstView offsets, int index_base, std::optional<Device> device)
    : ranks_(ranks) {
  ranks.together([&] {
    detail::require_same(*ranks.channel_, "the call", "to make a matrix");
    data_ = std::make_shared<const detail::DividedMatrix>(detail::DividedMatrix::import(
        ranks.channel_, rows, cols, values, columns, offsets, index_base, device));
  });
}

Index Matrix::rows() const { return data_->rows.rows(); }
Index Matrix::first_row() const { return data_->halo->first(); }
Index Matrix::cols() const { return data_->halo->all(); }
Index Matrix::nnz() const { return data_->rows.nnz(); }
Dtype Matrix::dtype() const { return data_->rows.dtype; }
Device Matrix::device() const { return data_->rows.device(); }

void Matrix::multiply(ConstView x, View y) const {
  ranks_.together([&] {
    detail::check_mapped(x, "x", y, "y", rows(), dtype());
    detail::require_same(data_->channel(), "the call",
                         "to multiply " + std::to_string(x.cols) + " columns");
    multiply_rows(*data_, x, y);
  });
}

}  // namespace sparsa::mpi
