#include "lstsq/factors/trapezoid.hpp"

#include "core/poll.hpp"
#include "device/capacity.hpp"
#include "lstsq/entries.hpp"

namespace sparsa::detail {
namespace {

/// given -= (T y, T' s), for the entries that `part` makes of T's.
template <class Part>
void subtract_products(const std::vector<FigureRow>& rows, const Trapezoid::Pair& pair,
                       Trapezoid::Pair& given, const Part& part) {
  for (Index i = 0; i < std::ssize(rows); ++i) {
    poll_at(i);
    for (int p = 0; p < rows[i].size(); ++p) {
      const Extended entry = part(rows[i].values[p]);
      given.s[i] -= entry * pair.y[rows[i].columns[p]];
      given.y[rows[i].columns[p]] -= entry * pair.s[i];
    }
  }
}

void add_to(ExtendedVector& sum, const ExtendedVector& term, Extended factor = 1) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

}  // namespace

Extended largest_of(const ExtendedVector& elements) {
  Extended largest = 0;
  for (const Extended element : elements) {
    if (std::isnan(element)) return HUGE_VALL;
    largest = std::max(largest, std::abs(element));
  }
  return largest;
}

Trapezoid::Trapezoid(std::vector<FigureRow> rows, std::vector<int> leading)
    : rows_(std::move(rows)),
      leading_(std::move(leading)),
      square_(std::ranges::count_if(rows_, &FigureRow::size) == std::ssize(leading_)) {}

Matrix Trapezoid::augmented_system(double alpha) const {
  const Index m = std::ssize(rows_);
  RowBuilder builder;
  for (Index i = 0; i < m; builder.end_row(), ++i) {
    builder.add(i, alpha);
    for (int p = 0; p < rows_[i].size(); ++p) {
      builder.add(m + rows_[i].columns[p], static_cast<double>(rows_[i].values[p].value));
    }
  }
  const Index size = m + std::ssize(leading_);
  const Matrix columns = transposed(builder.finish(size), false);
  const kernels::CsrRef<double> below = columns.ref<double>();
  for (Index i = m; i < size; builder.end_row(), ++i) {
    for (Index p = below.begin(i); p < below.end(i); ++p) {
      builder.add(below.columns[p], below.values[p]);
    }
  }
  return builder.finish(size);
}

bool Trapezoid::factor(double seconds, bool pivoted) {
  constexpr double flop_seconds = 0.1e-9;
  const double alpha = pivoted ? 0x1p-26 : 1;
  if (square_ || (factors_ && alpha_ <= alpha)) return true;
  double& least_seconds = least_seconds_[pivoted ? 1 : 0];
  if (seconds < least_seconds) return false;
  const Matrix system = augmented_system(alpha);
  const FactorEstimate estimate =
      estimate_factors(system, {total_memory(Device()) / 4, seconds / flop_seconds});
  if (!estimate.fits) {
    least_seconds = std::max(2 * seconds, estimate.flops * flop_seconds);
    return false;
  }
  const FactorizationOptions options{.kind = pivoted ? FactorKind::lu : FactorKind::automatic,
                                     .allow_singular = true};
  factors_ = std::make_unique<Direct>(system, options, estimate.analysis);
  alpha_ = alpha;
  return true;
}

Trapezoid::Pair Trapezoid::substitute(const Pair& given) const {
  Pair found = given;
  const auto each_earlier = [&](Index k, const auto& visit) {
    poll_at(k);
    const FigureRow& row = rows_[leading_[k]];
    for (int p = 0; p < row.size(); ++p) {
      if (row.columns[p] != k) visit(found.y[row.columns[p]], row.values[p].value);
    }
  };
  for (Index k = std::ssize(leading_) - 1; k >= 0; --k) {
    const Extended s = found.s[leading_[k]] = found.y[k];
    each_earlier(k, [&](Extended& g, Extended entry) { g -= entry * s; });
  }
  for (Index k = 0; k < std::ssize(leading_); ++k) {
    found.y[k] = given.s[leading_[k]] - found.s[leading_[k]];
    each_earlier(k, [&](Extended y, Extended entry) { found.y[k] -= entry * y; });
  }
  return found;
}

Trapezoid::Pair Trapezoid::solve_once(const Pair& given) {
  if (square_) return substitute(given);
  Pair found = zeros();
  const Extended largest = std::max(largest_of(given.s), largest_of(given.y));
  if (largest == 0 || !std::isfinite(largest)) return given;
  const Extended scale = std::scalbn(Extended{1}, 500 - std::ilogb(largest));
  std::vector<double> both;
  both.reserve(given.s.size() + given.y.size());
  for (const Extended f : given.s) both.push_back(static_cast<double>(scale * f));
  for (const Extended g : given.y) both.push_back(static_cast<double>(scale * g / alpha_));
  const View view(both.data(), Dtype::float64, Device(), std::ssize(both));
  factors_->solve(view, view, Op::none);
  for (std::size_t i = 0; i < found.s.size(); ++i) found.s[i] = both[i] / scale * alpha_;
  for (std::size_t k = 0; k < found.y.size(); ++k) found.y[k] = both[found.s.size() + k] / scale;
  return found;
}

Trapezoid::Solution Trapezoid::solve(const Pair& given, const std::vector<Figure>& divisors) {
  Solution found{solve_once(given), {}};
  std::array<Extended, 3> least{HUGE_VALL, HUGE_VALL, HUGE_VALL};
  for (int pass = 0, gaining = 1; gaining > 0 && pass < 30; ++pass) {
    Pair left = given;
    add_to(left.s, found.s, -1);
    subtract_products(rows_, found, left, [](const Figure& entry) { return entry.value; });
    found.doubt = solve_once(left);
    add_to(found.s, found.doubt.s);
    add_to(found.y, found.doubt.y);

    std::array<Extended, 3> sizes{largest_of(found.doubt.s), largest_of(found.doubt.y), 0};
    for (std::size_t k = 0; k < divisors.size(); ++k) {
      sizes[2] = std::max(sizes[2], std::abs(found.doubt.y[k] / divisors[k].value));
    }
    gaining = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      gaining += sizes[i] > 0 && sizes[i] < least[i] / 2 ? 1 : 0;
      least[i] = std::min(least[i], sizes[i]);
    }
  }
  return found;
}

Trapezoid::Pair Trapezoid::vary(const Pair& solution, int sample, Pair change) {
  subtract_products(rows_, solution, change,
                    [&](const Figure& entry) { return Extended{entry.shifts[sample]}; });
  return solve_once(change);
}

}  // namespace sparsa::detail
