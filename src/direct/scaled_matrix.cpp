#include "direct/scaled_matrix.hpp"

#include <numbers>

#include "device/dispatch.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {

ScaledMatrix::ScaledMatrix(const FactorAnalysis& analysis, Dtype dtype)
    : analysis_(analysis),
      matrix_(allocate_values(analysis.pattern, dtype)),
      fitted_(analysis.pattern) {}

void ScaledMatrix::load(const Matrix& a, bool symmetric) {
  const auto scale = [&](const Matrix& from, const Buffer& row_of, const Buffer& rows,
                         const Buffer& columns) {
    with_double(a.dtype, [&]<class W>(W) {
      sweep(a.device(), matrix_.pattern->row_extent(),
            kernels::ScaleMatchedRows<W>{from.ref<W>(), row_of.as<int>(), rows.as<double>(),
                                         columns.as<double>(), matrix_.pattern->offsets.as<Index>(),
                                         matrix_.values.as<W>()});
    });
  };
  if (analysis_.matched())
    scale(a, analysis_.row_of, analysis_.row_scales, analysis_.column_scales);
  const Matrix source = analysis_.matched() ? matrix_ : Matrix{matrix_.pattern, a.dtype, a.values};
  fitted_.fit(source, symmetric);
  scale(source, {}, fitted_.rows, fitted_.columns);
}

std::vector<char> ScaledMatrix::weak_rows() const {
  const Buffer weak = Buffer::of<char>(matrix_.device(), matrix_.rows());
  const double count = with_double(matrix_.dtype, [&]<class W>(W) {
    return reduce(matrix_.device(), matrix_.pattern->row_extent(),
                  kernels::MarkWeakRows<W>{matrix_.ref<W>(), weak.as<char>()})
        .value[0];
  });
  return fetch(weak.as<char>(), matrix_.device(), count > 0 ? matrix_.rows() : 0);
}

kernels::SideScales ScaledMatrix::scales(bool of_rows) const {
  if (!of_rows)
    return {analysis_.column_scales.as<double>(), fitted_.columns.as<double>(), nullptr};
  return {analysis_.row_scales.as<double>(), fitted_.rows.as<double>(), analysis_.row_of.as<int>()};
}

void ScaledMatrix::scale_in(bool of_rows, ConstView outer, View inner) const {
  scale_side(of_rows, outer, inner, true);
}

void ScaledMatrix::scale_out(bool of_rows, ConstView inner, View outer) const {
  scale_side(of_rows, outer, inner, false);
}

void ScaledMatrix::scale_side(bool of_rows, ConstView outer, ConstView inner, bool inward) const {
  with_scalar(outer.dtype, [&]<class T>(T) {
    map(outer.device, outer.size(),
        kernels::ScaleSide<T>{
            scales(of_rows), const_cast<T*>(elements<T>(outer)), outer.row_stride, outer.col_stride,
            const_cast<kernels::Wide<T>*>(elements<kernels::Wide<T>>(inner)), outer.rows, inward});
  });
}

double ScaledMatrix::logarithm() const {
  Index exponent = 0;
  for (const Buffer& list :
       {analysis_.row_scales, analysis_.column_scales, fitted_.rows, fitted_.columns}) {
    if (!list) continue;
    for (const double scale : fetch(list.as<double>(), list.device(), matrix_.rows())) {
      exponent += std::ilogb(scale);
    }
  }
  return static_cast<double>(exponent) * std::numbers::ln2;
}

}  // namespace sparsa::detail
