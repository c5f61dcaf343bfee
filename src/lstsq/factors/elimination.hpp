// A = L D U for a matrix of any shape and rank, as Peters and Wilkinson (1970) use it for least
// squares. Each pivot is large in its row and in its column, so D takes the rows' weights and the
// columns' units, and the entries of L and U are bounded. An entry that is no larger than the
// rounding of the data could make it counts as zero. That finds the rank at any scale, and cancels
// exactly a large row that depends on others. A pivoted factorisation of the augmented system does
// neither.
#pragma once

#include <queue>
#include <unordered_map>

#include "lstsq/figure.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// A = lower diag(pivots) upper + rest. Step k has a 1 in `lower` at (rows[k], k), and in `upper`
/// at (k, columns[k]).
struct Eliminated {
  Index cols = 0;
  std::vector<FigureRow> lower;
  std::vector<Figure> pivots;
  std::vector<FigureRow> upper;
  std::vector<FigureRow> rest;
  std::vector<int> rows;
  std::vector<int> columns;
  /// The pivots and the rest are of A times this power of two.
  Extended scale = 1;
  /// Whether pivots run on down to the entries that count as zero, so that the rank is unclear.
  bool blurred = false;
};

class Elimination {
 public:
  /// The nominal time to take in an entry, and the bytes that each needs in the end.
  static constexpr double entry_seconds = 2e-7;
  static constexpr Index entry_bytes = 160;

  /// For a float64 matrix on the host, whose columns are multiplied by `units` unless that is
  /// empty. Its entries have the relative precision `epsilon`. No pivot is under about `floor`.
  Elimination(const Matrix& a, const std::vector<double>& units, double epsilon, double floor);

  /// Goes on until it has taken so many nominal seconds in all, or holds over `most` entries.
  /// Returns whether it is done.
  bool advance(double seconds, Index most);
  /// Once it is done.
  Eliminated take();

 private:
  struct Place {
    int row;
    int position;
  };

  Figure& at(Place place) { return rows_[place.row].values[place.position]; }
  bool is_live(int column) const { return step_of_column_[column] < 0; }
  /// Zeroes those of `chosen_` that are only rounding, and returns the largest magnitude.
  double clean_chosen();
  /// Of the entries that are large in their column, the one in the shortest row.
  std::optional<Place> best_in_column(int column);
  std::optional<Place> find_pivot(int column);
  void eliminate(Place pivot);
  void subtract(Place multiplier, const FigureRow& unit_row);
  void enqueue(int column) { queue_.emplace(counts_[column], column); }

  /// A row keeps its entries in the eliminated columns, which become its part of L.
  std::vector<FigureRow> rows_;
  std::vector<std::vector<Place>> columns_;
  /// The entries of each row and column in the part that is left. An eliminated row has -1.
  std::vector<int> lengths_;
  std::vector<int> counts_;
  std::vector<int> step_of_column_;
  /// Counts and columns, some of them stale.
  std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>> queue_;
  /// For a long row, the position of each column.
  std::unordered_map<int, std::unordered_map<int, int>> directories_;
  /// Each column's place in the pivot's row or -1, and each such place's in the row being changed.
  std::vector<int> slots_;
  std::vector<int> targets_;
  std::vector<Figure*> chosen_;
  Eliminated result_;
  double tolerance_;
  double floor_;
  Index entries_;
  Index steps_ = 0;
  bool dropped_ = false;
  bool close_pivot_ = false;
};

}  // namespace sparsa::detail
