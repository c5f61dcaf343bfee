#include "eigenvalues/operand.hpp"

#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>
#include <sparsa/spmm.hpp>

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "kernels/eigenpairs.hpp"
#include "matrix/operator.hpp"
#include "matrix/sparse_data.hpp"
#include "solve/inspect.hpp"
#include "solve/penalty_rows.hpp"

namespace sparsa::detail {
namespace {

double moderating_scale(double size) {
  if (size == 0 || (size > 0x1p-60 && size < 0x1p60)) return 1;
  const double root = kernels::unit_scale(std::sqrt(size));
  return std::min(root, 0x1p500) * std::min(root, 0x1p500);
}

struct RowSizes {
  double typical = 0;
  double largest = 0;
};

/// From 1 / the norm of each row, over those up to `ceiling`.
RowSizes row_sizes(Device device, const double* weights, Index rows, double ceiling) {
  using Sum = kernels::SumRowLogarithms;
  const auto sums = reduce(device, {rows}, Sum{weights, ceiling});
  if (sums.value[Sum::count] == 0) return {};
  return {std::exp(sums.value[Sum::logarithms] / sums.value[Sum::count]), sums.value[Sum::largest]};
}

std::vector<double> reciprocals(std::vector<double> values) {
  for (double& value : values) value = value != 0 ? 1 / value : 0;
  return values;
}

const char* symmetry_of(Dtype dtype) { return is_complex(dtype) ? "Hermitian" : "symmetric"; }

}  // namespace

EigenOperand::EigenOperand(const MatrixOrOperator& given, const char* name, Device device,
                           Dtype dtype, bool hermitian)
    : held_(given), dtype_(dtype) {
  if (const Csr* a = matrix()) {
    held_ = a->to(device).astype(dtype);
    scan_matrix(name, hermitian, dtype_in(given));
  } else {
    probe_operator(name, hermitian);
  }
  scale_ = moderating_scale(largest_row_);
  typical_row_ *= scale_;
  largest_row_ *= scale_;
  if (matrix() != nullptr && scale_ != 1) held_ = scale_ * *matrix();
}

void EigenOperand::scan_matrix(const char* name, bool hermitian, Dtype given) {
  const Matrix& a = matrix_of(*matrix());
  const Extent extent = a.pattern->row_extent();
  const Inspection found(a.device(), a.dtype, a.rows());
  weights_ = found.weights.buffer;
  const Index asymmetric = with_wide(a.dtype, [&]<class T>(T) -> Index {
    using Scan = kernels::ScanRows<T>;
    auto* kinds = found.kinds.as<kernels::RowKind>();
    const auto entries = reduce(
        a.device(), extent, Scan{a.ref<T>(), found.diagonal.as<T>(), weights_.as<double>(), kinds});
    if (const Index bad = entries.flagged(Scan::not_finite); bad >= 0) {
      fail(name, " has a value that is not finite: ", MatrixView(a).entry_text(bad));
    }
    if (!hermitian || std::fmod(entries.value[Scan::mirror_sum], 0x1p32) == 0) return -1;
    // Unlike a solver, this cannot excuse the columns of Dirichlet rows.
    found.kinds.fill(static_cast<unsigned char>(kernels::RowKind::coupled));
    return reduce(a.device(), extent,
                  kernels::FindAsymmetry<T>{a.ref<T>(), found.diagonal.as<T>(), kinds, 0,
                                            is_single(given) ? 1e-5 : 1e-12})
        .flagged(0);
  });
  if (asymmetric >= 0) {
    const auto [row, column] = place_of(*a.pattern, asymmetric);
    fail(name, " is not ", symmetry_of(given), ": ", MatrixView(a).entry_text(asymmetric),
         row == column ? "" : ", which does not mirror the one across the diagonal",
         "; eigs takes any square matrix");
  }
  const RowSizes all = row_sizes(a.device(), weights(), a.rows(), HUGE_VAL);
  typical_row_ = all.typical;
  largest_row_ = all.largest;
  const auto sample = sampled_magnitudes({weights(), Dtype::float64, a.device(), a.rows()});
  if (const auto threshold = penalty_threshold(reciprocals(sample), largest_row_)) {
    penalised_ = true;
    typical_row_ = row_sizes(a.device(), weights(), a.rows(), *threshold).typical;
  }
}

void EigenOperand::probe_operator(const char* name, bool hermitian) {
  const Block probes(device_in(held_), dtype_, shape_in(held_).second, 2);
  fill_hashed(probes, -2);
  const Block products = times(probes);
  const double stretch = nrm2(products);
  if (!std::isfinite(stretch)) fail("a product with ", name, " has a value that is not finite");
  typical_row_ = largest_row_ = stretch / nrm2(probes);
  // Each element of a product with a random vector is about as large as its row.
  const auto sample = sampled_magnitudes(products.view.columns(0));
  if (const auto threshold = penalty_threshold(sample, largest_row_)) {
    const RowSizes ordinary =
        row_sizes(Device(), reciprocals(sample).data(), std::ssize(sample), *threshold);
    typical_row_ = std::min(typical_row_, widest_spread(coarse()) * ordinary.typical);
  }
  if (!hermitian) return;

  const Scalar left = dot(probes.view.columns(0), products.view.columns(1));
  const Scalar right = dot(products.view.columns(0), probes.view.columns(1));
  // Loose, since an operator may hide an iterative solve.
  if (std::abs(left - right) > (coarse() ? 1e-3 : 1e-5) * stretch) {
    fail(name, " is not ", symmetry_of(dtype_in(held_)), ": <x, ", name, " y> differs from <", name,
         " x, y>; eigs takes any square operator");
  }
}

void EigenOperand::apply(ConstView x, View y) const {
  if (is_complex(x.dtype) && !is_complex(dtype_)) return apply(as_pairs(x), as_pairs(y));
  if (const Csr* a = matrix()) return spmm(1, *a, x, 0, y);
  apply_converted(std::get<LinearOperator>(held_), x, y);
  if (scale_ != 1) scal(scale_, y);
}

Block EigenOperand::times(ConstView x) const {
  Block y(x.device, x.dtype, shape_in(held_).first, x.cols);
  apply(x, y);
  return y;
}

LinearOperator EigenOperand::as_operator(bool hermitian) const {
  return {shape_in(held_).first, dtype_, device_in(held_),
          [self = *this](ConstView x, View y) { self.apply(x, y); }, hermitian};
}

EigenOperand EigenOperand::adjoint() const {
  EigenOperand flipped = *this;
  flipped.weights_ = {};
  if (const Csr* a = matrix()) {
    flipped.held_ = with_op(*a, Op::adjoint);
  } else {
    flipped.held_ = std::get<LinearOperator>(held_).adjoint();
  }
  return flipped;
}

bool EigenOperand::coarse() const { return is_single(dtype_in(held_)); }

}  // namespace sparsa::detail
