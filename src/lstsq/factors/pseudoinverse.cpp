#include "lstsq/factors/factored.hpp"

namespace sparsa::detail {
namespace {

std::vector<FigureRow> transposed_rows(std::vector<FigureRow> rows, Index cols) {
  std::vector<FigureRow> columns(cols);
  for (int i = 0; i < std::ssize(rows); ++i) {
    const FigureRow row = std::move(rows[i]);
    for (int p = 0; p < row.size(); ++p) columns[row.columns[p]].add(i, row.values[p]);
  }
  return columns;
}

class Pseudoinverse final : public Factored {
 public:
  Pseudoinverse(Eliminated whole, double epsilon)
      : lower_(std::move(whole.lower), std::move(whole.rows)),
        upper_(transposed_rows(std::move(whole.upper), whole.cols), std::move(whole.columns)),
        pivots_(std::move(whole.pivots)),
        scale_(whole.scale),
        epsilon_(epsilon),
        blurred_(whole.blurred) {}

  bool prepare(double seconds) override {
    seconds_ = seconds;
    return lower_.factor(seconds, false) && upper_.factor(seconds, false);
  }

  FactoredAnswer solve(const ExtendedVector& b, const ExtendedVector& x0) override {
    FactoredAnswer answer = solve_with_factors(b, x0);
    if (answer.error <= std::max(answer.sensitivity, 1e-10) || pivoted_) return answer;
    pivoted_ = true;
    lower_.factor(30 * seconds_, true);
    upper_.factor(30 * seconds_, true);
    return solve_with_factors(b, x0);
  }

 private:
  ExtendedVector over_pivots(ExtendedVector y) const {
    for (std::size_t k = 0; k < y.size(); ++k) y[k] *= scale_ / pivots_[k].value;
    return y;
  }

  FactoredAnswer solve_with_factors(const ExtendedVector& b, const ExtendedVector& x0) {
    const ExtendedVector none(pivots_.size());
    const ExtendedVector origin(x0.size());
    const Trapezoid::Solution fit = lower_.solve({b, none}, pivots_);
    const Trapezoid::Solution least = upper_.solve({x0, over_pivots(fit.y)});
    const auto relative = [size = largest_of(least.s)](const ExtendedVector& change) {
      const Extended largest = largest_of(change);
      return largest == 0 ? 0 : static_cast<double>(largest / size);
    };

    FactoredAnswer answer{{least.s.begin(), least.s.end()}};
    answer.error = relative(least.doubt.s) +
                   relative(upper_.vary(upper_.zeros(), 0, {origin, over_pivots(fit.doubt.y)}).s);
    for (int sample = 0; sample < Figure::samples; ++sample) {
      ExtendedVector shift = b;
      for (Index i = 0; i < std::ssize(b); ++i) shift[i] *= scatter(-1 - i, sample);
      shift = lower_.vary(fit, sample, {shift, none}).y;
      for (std::size_t k = 0; k < shift.size(); ++k) {
        shift[k] -= fit.y[k] * pivots_[k].shifts[sample] / pivots_[k].value;
      }
      const double moved = relative(upper_.vary(least, sample, {origin, over_pivots(shift)}).s);
      answer.sensitivity = std::max(answer.sensitivity, epsilon_ * moved);
    }
    answer.blurred = blurred_;
    if (blurred_) answer.sensitivity = std::max(answer.sensitivity, 1.0);
    return answer;
  }

  Trapezoid lower_;
  /// Of U'.
  Trapezoid upper_;
  std::vector<Figure> pivots_;
  Extended scale_;
  double epsilon_;
  bool blurred_;
  double seconds_ = 0;
  bool pivoted_ = false;
};

}  // namespace

std::unique_ptr<Factored> make_pseudoinverse(Eliminated whole, double epsilon) {
  return std::make_unique<Pseudoinverse>(std::move(whole), epsilon);
}

}  // namespace sparsa::detail
