// With A = L D U + S, the unknowns y = D U x take the place of those that were eliminated, and the
// matrix becomes [L S], which has no heavy rows. Three steps give x:
//   1. The rows that are zero in S are fitted alone. Their residual is orthogonal to all of A, so
//      it is dropped, however large it is.
//   2. An iteration fits what that leaves of the other rows.
//   3. Another finds the least x with those D U x and S x, for which weights do not matter.
#include "lstsq/entries.hpp"
#include "lstsq/factors/factored.hpp"

namespace sparsa::detail {
namespace {

double largest_in(const FigureRow& row) {
  return std::ranges::max(row.values, {}, &Figure::size).size();
}

std::vector<FigureRow> spent_rows(const Eliminated& part) {
  std::vector<FigureRow> rows(part.lower.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (part.rest[i].size() == 0) rows[i] = part.lower[i];
  }
  return rows;
}

template <class Elements>
Extended product_of(const FigureRow& row, const Elements& x) {
  Extended sum = 0;
  for (int p = 0; p < row.size(); ++p) sum += row.values[p].value * x[row.columns[p]];
  return sum;
}

void add_over(RowBuilder& builder, const FigureRow& row, Extended divisor) {
  for (int p = 0; p < row.size(); ++p) {
    builder.add(row.columns[p], static_cast<double>(row.values[p].value / divisor));
  }
}

class Reduction final : public Factored {
 public:
  Reduction(Eliminated part, double typical, double epsilon, EvenSolver solve_even)
      : part_(std::move(part)),
        spent_(spent_rows(part_), part_.rows),
        typical_(typical),
        epsilon_(epsilon),
        solve_even_(std::move(solve_even)) {}

  bool prepare(double seconds) override { return spent_.factor(seconds, false); }

  FactoredAnswer solve(const ExtendedVector& b, const ExtendedVector& x0) override {
    Trapezoid::Pair heavy = spent_.zeros();
    for (std::size_t i = 0; i < b.size(); ++i) heavy.s[i] = is_spent(i) ? b[i] : 0;
    const Trapezoid::Solution first = spent_.solve(heavy, part_.pivots);

    std::vector<double> left(b.size());
    Extended largest_b = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
      if (is_spent(i)) continue;
      largest_b = std::max(largest_b, std::abs(b[i]));
      left[i] = static_cast<double>((b[i] - product_of(part_.lower[i], first.y)) / typical_);
    }
    FactoredAnswer second = solve_even_(even_matrix(), left, {});
    if (!std::isfinite(second.error)) return second;

    std::vector<double> values;
    Extended doubt = 0;
    for (std::size_t k = 0; k < first.y.size(); ++k) {
      const Extended factor = part_.scale / part_.pivots[k].value;
      values.push_back(
          static_cast<double>(factor * (first.y[k] + typical_ * second.x[part_.columns[k]])));
      doubt = std::max(doubt, std::abs(factor * first.doubt.y[k]));
    }
    for (const FigureRow& row : part_.rest) {
      if (row.size() == 0) continue;
      values.push_back(static_cast<double>(product_of(row, second.x) / largest_in(row)));
    }
    FactoredAnswer answer = solve_even_(unit_rows(), values, {x0.begin(), x0.end()});
    answer.iterations += second.iterations;
    const Extended size = largest_of({answer.x.begin(), answer.x.end()});
    if (size == 0) return answer;
    const Extended ratio = largest_of({second.x.begin(), second.x.end()}) / size;
    answer.sensitivity += second.sensitivity * std::max(1.0, static_cast<double>(ratio));
    // The iteration did not see the rounding of the part of b that was taken away.
    answer.sensitivity += epsilon_ * static_cast<double>(largest_b / typical_ / size);
    answer.error += static_cast<double>(doubt / size);
    return answer;
  }

 private:
  bool is_spent(std::size_t row) const { return part_.rest[row].size() == 0; }

  /// [L, S / typical], with L's columns in the places of the eliminated ones.
  Matrix even_matrix() const {
    RowBuilder builder;
    for (std::size_t i = 0; i < part_.lower.size(); builder.end_row(), ++i) {
      const FigureRow& row = part_.lower[i];
      for (int p = 0; p < row.size(); ++p) {
        builder.add(part_.columns[row.columns[p]], static_cast<double>(row.values[p].value));
      }
      add_over(builder, part_.rest[i], typical_ * part_.scale);
    }
    return builder.finish(part_.cols);
  }

  /// The rows of U, and those of S that are not zero, each over its largest entry.
  Matrix unit_rows() const {
    RowBuilder builder;
    for (const FigureRow& row : part_.upper) {
      add_over(builder, row, 1);
      builder.end_row();
    }
    for (const FigureRow& row : part_.rest) {
      if (row.size() == 0) continue;
      add_over(builder, row, largest_in(row));
      builder.end_row();
    }
    return builder.finish(part_.cols);
  }

  Eliminated part_;
  Trapezoid spent_;
  Extended typical_;
  double epsilon_;
  EvenSolver solve_even_;
};

}  // namespace

std::unique_ptr<Factored> make_reduction(Eliminated part, double typical, double epsilon,
                                         EvenSolver solve_even) {
  return std::make_unique<Reduction>(std::move(part), typical, epsilon, std::move(solve_even));
}

}  // namespace sparsa::detail
