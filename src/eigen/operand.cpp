#include "eigen/operand.hpp"

#include <algorithm>
#include <numeric>
#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>
#include <sparsa/spmm.hpp>

#include "analysis/analysis.hpp"
#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/dispatch.hpp"
#include "eigen/kernels/eigenpairs.hpp"
#include "operator/operator.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

/// Forming an operator reads the square of its size in elements, and keeps those that are not zero.
constexpr Index most_formed_rows = 40000;
constexpr Index most_formed_entries = 25000000;

double moderating_scale(double size) {
  if (size == 0 || (size > 0x1p-60 && size < 0x1p60)) return 1;
  const double root = kernels::unit_scale(std::sqrt(size));
  return std::min(root, 0x1p500) * std::min(root, 0x1p500);
}

std::vector<double> reciprocals(std::vector<double> values) {
  for (double& value : values) value = value != 0 ? 1 / value : 0;
  return values;
}

std::vector<double> sample_of(ConstView vector) {
  // A step that divided the size could keep to one edge of a grid, or one unknown of each node.
  Index step = std::max<Index>(1, vector.rows / 4096);
  while (std::gcd(step, vector.rows) > 1) ++step;
  const ConstView sample(vector.data, vector.dtype, vector.device, vector.rows / step,
                         step * vector.row_stride);
  std::vector<double> magnitudes;
  for (const Scalar value : to_std_vector<Scalar>(sample)) magnitudes.push_back(std::abs(value));
  return magnitudes;
}

const char* symmetry_of(Dtype dtype) { return is_complex(dtype) ? "Hermitian" : "symmetric"; }

template <class T>
void append_to(std::vector<T>& list, ConstView more) {
  const std::vector<T> items = to_std_vector<T>(more);
  list.insert(list.end(), items.begin(), items.end());
}

}  // namespace

double low_mean(std::vector<double> sizes) {
  std::erase_if(sizes, [](double size) { return !(size > 0 && size < HUGE_VAL); });
  if (sizes.empty()) return 0;
  const auto light = sizes.begin() + std::ssize(sizes) / 100;
  std::ranges::nth_element(sizes, light);
  std::erase_if(sizes, [ceiling = 1e6 * *light](double size) { return size > ceiling; });
  double logarithms = 0;
  for (const double size : sizes) logarithms += std::log(size);
  return std::exp(logarithms / double(sizes.size()));
}

EigenOperand::EigenOperand(const MatrixOrOperator& given, const char* name, Device device,
                           Dtype dtype, bool hermitian)
    : held_(given), name_(name), dtype_(dtype) {
  if (const Csr* a = matrix()) {
    held_ = a->to(device).astype(dtype);
    scan_matrix(!hermitian ? 0 : is_single(dtype_in(given)) ? 1e-5 : 1e-12);
  } else {
    probe_operator(hermitian);
  }
  moderate();
}

void EigenOperand::moderate() {
  const double factor = moderating_scale(rows_.largest);
  if (factor == 1) return;
  scale_ *= factor;
  if (matrix() != nullptr) held_ = factor * *matrix();
  measure_rows();
}

void EigenOperand::measure_rows() { matrix() != nullptr ? scan_matrix(0) : probe_operator(false); }

void EigenOperand::take_weights(Buffer weights) {
  weights_ = std::move(weights);
  const Index count = shape_in(held_).first;
  const Device device = device_in(held_);
  using Sum = kernels::SumRowLogarithms;
  const auto sums = reduce(device, {count}, Sum{this->weights()});
  rows_ = {.sample = reciprocals(sample_of({this->weights(), Dtype::float64, device, count}))};
  if (sums.value[Sum::count] == 0) return;
  rows_.least = 1 / sums.value[Sum::heaviest_weight];
  rows_.largest = sums.value[Sum::largest];
  rows_.typical = std::exp(sums.value[Sum::logarithms] / sums.value[Sum::count]);
  if (const double low = low_mean(rows_.sample); low > 0 && 2 * low < rows_.typical) {
    rows_.typical = low;
    std::vector<double> sample = rows_.sample;
    const auto quartile = sample.begin() + std::ssize(sample) / 4;
    std::ranges::nth_element(sample, quartile);
    rows_.bulk = std::max(1.0, *quartile / low);
  }
}

void EigenOperand::scan_matrix(double tolerance) {
  const Matrix& a = matrix_of(*matrix());
  const Extent extent = a.pattern->row_extent();
  const Analysis found(a.device(), a.dtype, a.rows());
  const Index asymmetric = with_wide(a.dtype, [&]<class T>(T) -> Index {
    using Scan = kernels::ScanRows<T>;
    auto* kinds = found.kinds.as<kernels::RowKind>();
    const auto entries =
        reduce(a.device(), extent,
               Scan{a.ref<T>(), found.diagonal.as<T>(), found.weights.as<double>(), kinds});
    if (const Index bad = entries.flagged(Scan::not_finite); bad >= 0) {
      fail(name_, " has a value that is not finite: ", MatrixView(a).entry_text(bad));
    }
    if (tolerance == 0 || std::fmod(entries.value[Scan::mirror_sum], 0x1p32) == 0) return -1;
    // Unlike in a linear solve, the columns of Dirichlet rows must be symmetric too.
    found.kinds.fill(static_cast<unsigned char>(kernels::RowKind::coupled));
    return reduce(
               a.device(), extent,
               kernels::FindAsymmetry<T>{a.ref<T>(), found.diagonal.as<T>(), kinds, 0, tolerance})
        .flagged(0);
  });
  if (asymmetric >= 0) {
    const auto [row, column] = place_of(*a.pattern, asymmetric);
    fail(name_, " is not ", symmetry_of(a.dtype), ": ", MatrixView(a).entry_text(asymmetric),
         row == column ? "" : ", which does not mirror the one across the diagonal",
         "; eigs takes any square matrix");
  }
  take_weights(found.weights.buffer);
}

void EigenOperand::probe_operator(bool hermitian) {
  const auto [rows, cols] = shape_in(held_);
  const Block probes(device_in(held_), dtype_, cols, 2);
  fill_hashed(probes, -2);
  const Block products = times(probes);
  const double stretch = nrm2(products);
  if (!std::isfinite(stretch)) fail("a product with ", name_, " has a value that is not finite");
  if (hermitian) {
    const Scalar left = dot(probes.view.columns(0), products.view.columns(1));
    const Scalar right = dot(products.view.columns(0), probes.view.columns(1));
    // Loose, since an operator may hide an iterative solve.
    if (std::abs(left - right) > (coarse() ? 1e-3 : 1e-5) * stretch) {
      fail(name_, " is not ", symmetry_of(dtype_in(held_)), ": <x, ", name_, " y> differs from <",
           name_, " x, y>; eigs takes any square operator");
    }
  }

  // Each element of a product with a random vector is about as large as its row.
  const std::vector<double> sample = sample_of(products.view.columns(0));
  const double size = stretch / nrm2(probes);
  rows_ = {size, size, size, std::vector(sample.size(), size)};
  weights_ = {};
  const bool has_empty_rows = std::ranges::count(sample, 0.0) > 0;
  if (!has_empty_rows && stretch <= 30 * std::sqrt(2 * double(rows)) * low_mean(sample)) return;
  std::vector<double> norms(rows);
  for (Index seed = -10; seed < -6; ++seed) {
    fill_hashed(probes, seed);
    const Block more = times(probes);
    for (Index j = 0; j < 2; ++j) {
      const auto column = to_std_vector<Scalar>(more.view.columns(j));
      for (Index i = 0; i < rows; ++i) norms[i] = std::max(norms[i], std::abs(column[i]));
    }
  }
  take_weights(packed_copy(reciprocals(std::move(norms)), device_in(held_), Dtype::float64).buffer);
}

std::vector<double> EigenOperand::row_norms() const {
  const Index count = shape_in(held_).first;
  if (weights() == nullptr) return std::vector(count, rows_.typical);
  return reciprocals(fetch(weights(), device_in(held_), count));
}

std::vector<double> EigenOperand::units() const {
  std::vector<double> sizes = row_norms();
  if (matrix() == nullptr) return sizes;
  const Csr host = matrix()->to(Device());
  const kernels::PatternRef pattern = matrix_of(host).pattern->ref();
  const auto entries = to_std_vector<Scalar>(host.values());
  std::vector<double> found(sizes.size());
  for (Index i = 0; i < host.rows(); ++i) {
    poll_at(i);
    for (Index p = pattern.begin(i); p < pattern.end(i); ++p) {
      const double entry = std::abs(entries[p]);
      const double across = pattern.columns[p] == i ? 0 : sizes[pattern.columns[p]];
      found[i] = std::max(found[i], across > entry ? entry * (entry / across) : entry);
    }
  }
  return found;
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

EigenOperand EigenOperand::replaced(const Csr& matrix) const {
  EigenOperand other(matrix, name_, device_in(held_), dtype_, false);
  other.scale_ *= scale_;
  return other;
}

std::optional<EigenOperand> EigenOperand::formed(bool hermitian) const {
  if (matrix() != nullptr) return *this;
  const auto [rows, cols] = shape_in(held_);
  if (rows * cols > most_formed_rows * most_formed_rows) return std::nullopt;
  const Device device = device_in(held_);
  std::vector<Scalar> values;
  std::vector<int> places;
  std::vector<Index> offsets{0};
  for (Index first = 0; first < cols; first += 32) {
    const Block product =
        times(unit_columns(device, dtype_, cols, first, std::min<Index>(32, cols - first)));
    const Csr part = Csr::from_dense(product.view.transposed()).to(Device());
    const Index before = offsets.back();
    // Extrapolate the number of entries from the columns so far.
    if (before + part.nnz() > most_formed_entries * std::min(4 * (first + 32), cols) / cols) {
      return std::nullopt;
    }
    append_to(values, part.values());
    append_to(places, part.columns());
    offsets.pop_back();
    for (const Index offset : to_std_vector<Index>(part.offsets())) {
      offsets.push_back(before + offset);
    }
  }
  Csr whole = Csr(cols, rows, packed_copy(values, {}, dtype_), places, offsets).transpose();
  if (hermitian) whole = add(0.5, whole, 0.5, whole.adjoint());
  whole = whole.to(device);

  const Block probe(device, dtype_, cols);
  fill_hashed(probe, -2);
  const Block difference = times(probe);
  const double size = nrm2(difference);
  spmm(-1, whole, probe, 1, difference);
  if (!(nrm2(difference) <= (coarse() ? 1e-5 : 1e-11) * size)) return std::nullopt;
  return replaced(whole);
}

bool EigenOperand::coarse() const { return is_single(dtype_in(held_)); }

Block unit_columns(Device device, Dtype dtype, Index rows, Index first, Index count) {
  Block block(device, dtype, rows, count);
  fill(block, 0);
  const View lower = block.view.transposed().columns(first, count);
  copy_unchecked(std::vector(count, 1.0), {lower.data, dtype, device, count, count + 1});
  return block;
}

Block scaled_rows(const Csr& factors, ConstView x) {
  const Block given = packed_copy(x);
  Block y(x.device, x.dtype, x.rows, x.cols);
  const bool by_parts = x.dtype != factors.dtype();
  spmm(1, factors, by_parts ? as_pairs(given.view) : given.view, 0,
       by_parts ? as_pairs(y.view) : y.view);
  return y;
}

Csr diagonal_matrix(const std::vector<double>& entries, Dtype dtype, Device device) {
  const Index rows = std::ssize(entries);
  std::vector<Index> offsets(rows + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  return Csr(rows, rows, entries, std::span(offsets).first(rows), offsets).astype(dtype).to(device);
}

}  // namespace sparsa::detail
