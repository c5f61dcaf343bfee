// The host's factors as matrices, in the caller's units.
#include "core/message.hpp"
#include "direct/numeric/host_factorizer.hpp"

namespace sparsa::detail {
namespace {

class Triplets {
 public:
  explicit Triplets(bool complex) : complex_(complex) {}

  void add(int row, int column, Scalar value) {
    rows_.push_back(row);
    columns_.push_back(column);
    parts_.push_back(value.real());
    if (complex_) parts_.push_back(value.imag());
  }

  Csr square(Index n) const {
    const ConstView values(parts_.data(), complex_ ? Dtype::complex128 : Dtype::float64, Device(),
                           std::ssize(rows_));
    return Csr(Coo(n, n, values, rows_, columns_));
  }

 private:
  bool complex_;
  std::vector<int> rows_;
  std::vector<int> columns_;
  std::vector<double> parts_;
};

}  // namespace

// With the scales R and C by steps, R A C = L U gives A = (R^-1 L R) (R^-1 U C^-1). They are powers
// of two, so nothing is rounded.
LuFactors HostFactorizer::lu(Dtype dtype) const {
  if (augmented_) fail("the matrix is singular, and is solved by least squares with no L and U");
  const std::vector<int>& order = std::get<OrderingPtr>(recipe_)->order;
  const auto n = static_cast<int>(order.size());
  LuFactors lu{{}, {}, std::vector<Index>(n), std::vector<Index>(n)};
  std::vector<double> row_scale(n);
  Triplets lower(is_complex(dtype));
  Triplets upper(is_complex(dtype));
  for (int place = 0; place < n; ++place) {
    const int step = factors_->step_of_row(place);
    lu.row_steps[order[place]] = step;
    lu.column_steps[order[place]] = place;
    row_scale[step] = row_scales_[order[place]];
    lower.add(place, place, 1);
  }
  factors_->each_entry([&](int i, int j, Scalar value) {
    // Supernodes are padded with zeros.
    if (value == 0.0) return;
    if (i > j) return lower.add(i, j, value * row_scale[j] / row_scale[i]);
    upper.add(i, j, value / row_scale[i] / column_scales_[order[j]]);
  });
  lu.lower = lower.square(n);
  lu.upper = upper.square(n);
  return lu;
}

}  // namespace sparsa::detail
