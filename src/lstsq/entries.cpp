#include "lstsq/entries.hpp"

#include <sparsa/dense.hpp>

#include "core/poll.hpp"
#include "dense/combine.hpp"
#include "device/dispatch.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

using ComplexRow = std::vector<std::pair<Index, Scalar>>;

void add_real_rows(RowBuilder& builder, const ComplexRow& row, bool complex) {
  const Index parts = complex ? 2 : 1;
  for (Index part = 0; part < parts; builder.end_row(), ++part) {
    for (const auto& [column, value] : row) {
      builder.add(parts * column + part, value.real());
      if (complex) builder.add(2 * column + 1 - part, part == 0 ? -value.imag() : value.imag());
    }
  }
}

void add_stored(RowBuilder& builder, const Csr& given) {
  const Csr host = given.to(Device());
  with_scalar(host.dtype(), [&]<class T>(T) {
    const kernels::CsrRef<T> a = matrix_of(host).ref<T>();
    ComplexRow row;
    for (Index i = 0; i < host.rows(); ++i) {
      poll_at(i);
      row.clear();
      for (Index p = a.begin(i); p < a.end(i); ++p) {
        row.emplace_back(a.columns[p],
                         Scalar(kernels::real_part(a.values[p]), kernels::imag_part(a.values[p])));
      }
      add_real_rows(builder, row, kernels::complex_type<T>);
    }
  });
}

/// Adds the rows of the adjoint of `a`, unless they are too many or not finite.
bool add_probed(RowBuilder& builder, FusedOperator& a, Index most) {
  const Block unit(a.device(), widened(a.dtype()), a.cols());
  ComplexRow row;
  for (Index j = 0; j < a.cols(); ++j) {
    announce({.name = "probing the operator", .done = j, .total = a.cols()});
    unit.buffer.fill(0);
    fill(unit.view.transposed().columns(j).transposed(), 1);
    const std::vector<Scalar> product = repeatable_product(a, unit);
    row.clear();
    for (Index i = 0; i < a.rows(); ++i) {
      if (product[i] == 0.0) continue;
      if (!std::isfinite(std::abs(product[i]))) return false;
      row.emplace_back(i, std::conj(product[i]));
    }
    add_real_rows(builder, row, is_complex(a.dtype()));
    if (builder.entries() > most) return false;
  }
  return true;
}

}  // namespace

void RowBuilder::add(Index column, double value) {
  if (value != 0) entries_.emplace_back(static_cast<int>(column), value);
}

void RowBuilder::end_row() {
  poll_at(std::ssize(offsets_));
  std::sort(entries_.begin() + offsets_.back(), entries_.end());
  offsets_.push_back(entries());
}

Matrix RowBuilder::finish(Index cols) const {
  const Buffer offsets = Buffer::of<Index>(Device(), std::ssize(offsets_));
  const Buffer columns = Buffer::of<int>(Device(), entries());
  const Buffer values = Buffer::of<double>(Device(), entries());
  std::ranges::copy(offsets_, offsets.as<Index>());
  for (Index k = 0; k < entries(); ++k) {
    std::tie(columns.as<int>()[k], values.as<double>()[k]) = entries_[k];
  }
  return {make_pattern(std::ssize(offsets_) - 1, cols, entries(), offsets, columns), Dtype::float64,
          values};
}

std::vector<Scalar> repeatable_product(FusedOperator& a, ConstView v) {
  constexpr double multiple = 0.7310585786300049;
  const Block product(a.device(), v.dtype, a.rows());
  a.apply(v, product);
  std::vector<Scalar> first = to_std_vector<Scalar>(product.view);
  const Block other = packed_copy(v);
  scale_each({multiple}, other);
  a.apply(other, product);
  const std::vector<Scalar> second = to_std_vector<Scalar>(product.view);
  const auto repeated = [](double one, double two) {
    return std::abs(multiple * one - two) > 0x1p-10 * std::abs(two) ? 0 : one;
  };
  for (Index i = 0; i < a.rows(); ++i) {
    first[i] = {repeated(first[i].real(), second[i].real()),
                repeated(first[i].imag(), second[i].imag())};
  }
  return first;
}

std::optional<Matrix> real_entries(FusedOperator& a, FusedOperator& adjoint, double damp,
                                   Index most) {
  const Index parts = is_complex(a.dtype()) ? 2 : 1;
  if (2 * parts * (a.rows() + a.cols()) > kernels::largest_int) return std::nullopt;
  RowBuilder builder;
  if (a.matrix() != nullptr) {
    if (parts * parts * a.matrix()->nnz() > most) return std::nullopt;
    add_stored(builder, *a.matrix());
  } else if (a.rows() <= a.cols()) {
    if (!add_probed(builder, adjoint, most)) return std::nullopt;
  } else {
    RowBuilder columns;
    if (!add_probed(columns, a, most)) return std::nullopt;
    add_stored(builder, make_csr(transposed(columns.finish(parts * a.rows()), false)));
  }
  for (Index j = 0; damp > 0 && j < parts * a.cols(); builder.end_row(), ++j) builder.add(j, damp);
  return builder.finish(parts * a.cols());
}

std::vector<double> real_elements(ConstView column, Index length) {
  std::vector<double> elements(length);
  copy_unchecked(column, {elements.data(), widened(column.dtype), Device(), column.rows});
  return elements;
}

void store_elements(const std::vector<double>& elements, View column) {
  copy_unchecked({elements.data(), widened(column.dtype), Device(), column.rows}, column);
}

}  // namespace sparsa::detail
