// Entries whose cost equals their duals' sum are tight. Rows are first matched along those alone,
// and the rest by shortest augmenting paths, which move the duals. Where those searches grow long,
// an auction (Bertsekas) places most rows several times as fast.
#include "direct/scaling/assignment.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

constexpr Index unreached = std::numeric_limits<Index>::max();

class AssignmentSolver {
 public:
  AssignmentSolver(const Pattern& pattern, int* costs)
      : a_(pattern.ref()),
        costs_(costs),
        size_(static_cast<int>(pattern.rows)),
        column_of_(size_, -1),
        row_duals_(size_),
        columns_(size_) {}

  Assignment solve(int discount) && {
    start_duals();
    match_greedily();
    while (!free_.empty() && match_along_tight_paths()) continue;
    Assignment result;
    constexpr Index long_search = 48;
    Index allowed = 32768;
    auto next = free_.begin();
    for (; next != free_.end() && (steps_ < allowed || discount == 0); ++next) {
      result.unmatched += int{!match_by_shortest_path(*next)};
      allowed += long_search;
    }
    free_.erase(free_.begin(), next);
    if (!free_.empty()) hold_auction(discount);
    for (const int row : free_) result.unmatched += int{!match_by_shortest_path(row)};
    result.column_of_row = std::move(column_of_);
    result.row_duals = std::move(row_duals_);
    result.row_of_column.reserve(size_);
    result.column_duals.reserve(size_);
    for (const Column& column : columns_) {
      result.row_of_column.push_back(column.row);
      result.column_duals.push_back(column.dual);
    }
    return result;
  }

 private:
  struct Column {
    Index dual = unreached;
    /// In the search at hand. It stays negative where a search has failed, since no later path can
    /// lead through there.
    Index distance = unreached;
    int row = -1;
    int reached_from = -1;
  };

  Index slack(int row, Index k) const {
    return costs_[k] - row_duals_[row] - columns_[a_.columns[k]].dual;
  }
  bool tight(int row, Index k) const { return costs_[k] != forbidden_cost && slack(row, k) == 0; }

  void start_duals() {
    for (int row = 0; row < size_; ++row) {
      poll_at(row + 1);
      int least = forbidden_cost;
      for (Index k = a_.begin(row); k < a_.end(row); ++k) least = std::min(least, costs_[k]);
      row_duals_[row] = least == forbidden_cost ? 0 : least;
      for (Index k = a_.begin(row); k < a_.end(row); ++k) {
        Index& dual = columns_[a_.columns[k]].dual;
        if (costs_[k] != forbidden_cost) dual = std::min(dual, Index{costs_[k]} - least);
      }
    }
    for (Column& column : columns_) column.dual = column.dual == unreached ? 0 : column.dual;
  }

  void match_greedily() {
    for (int row = 0; row < size_; ++row) {
      poll_at(row + 1);
      const Index diagonal = a_.find(row, row);
      if (diagonal >= 0 && tight(row, diagonal)) column_of_[row] = columns_[row].row = row;
    }
    for (int row = 0; row < size_; ++row) {
      poll_at(row + 1);
      if (column_of_[row] >= 0) continue;
      const int column = free_tight_column(row);
      if (column < 0) {
        free_.push_back(row);
      } else {
        column_of_[row] = column;
        columns_[column].row = row;
      }
    }
  }

  int free_tight_column(int row) const {
    for (Index k = a_.begin(row); k < a_.end(row); ++k) {
      if (columns_[a_.columns[k]].row < 0 && tight(row, k)) return a_.columns[k];
    }
    return -1;
  }

  /// Back from a free column, along `reached_from`.
  void augment(int column) {
    while (column >= 0) {
      const int row = columns_[column].row = columns_[column].reached_from;
      column = std::exchange(column_of_[row], column);
    }
  }

  /// One round of depth-first searches that share no column. Returns whether another is worth it.
  bool match_along_tight_paths() {
    std::vector<char> seen(size_);
    std::vector<std::pair<int, Index>> path;
    const auto matched = [&](int root) {
      path.assign(1, {root, a_.begin(root)});
      while (!path.empty()) {
        poll_at(++scans_);
        auto& [row, k] = path.back();
        const int free = k == a_.begin(row) ? free_tight_column(row) : -1;
        if (free >= 0) {
          seen[free] = 1;
          columns_[free].reached_from = row;
          augment(free);
          return true;
        }
        while (k < a_.end(row) && (seen[a_.columns[k]] != 0 || !tight(row, k))) ++k;
        if (k == a_.end(row)) {
          path.pop_back();
          continue;
        }
        seen[a_.columns[k]] = 1;
        Column& column = columns_[a_.columns[k++]];
        column.reached_from = row;
        path.emplace_back(column.row, a_.begin(column.row));
      }
      return false;
    };
    const std::size_t gained = std::erase_if(free_, matched);
    return gained * 16 > free_.size();
  }

  /// Takes the row's best column, at a price that leaves it `discount` worse than the second best
  /// at most. Returns the row that has no column then, or -1.
  int bid(int row, int discount) {
    // A limit to the step keeps the duals no further apart than they must be.
    const Index longest_step = 16 * Index{discount};
    Index best = unreached;
    Index second = unreached;
    int chosen = -1;
    for (Index k = a_.begin(row); k < a_.end(row); ++k) {
      const Column& column = columns_[a_.columns[k]];
      const bool barred = costs_[k] == forbidden_cost || column.distance < 0;
      const Index price = barred ? unreached : costs_[k] - column.dual;
      second = std::min(second, std::max(price, best));
      chosen = price < best ? a_.columns[k] : chosen;
      best = std::min(best, price);
    }
    if (chosen < 0) return row;
    Column& column = columns_[chosen];
    const Index step = second - longest_step > best ? longest_step : second - best;
    if (column.row >= 0) {
      column.dual -= step + discount;
      column_of_[column.row] = -1;
    }
    column_of_[row] = chosen;
    return std::exchange(column.row, row);
  }

  /// It may leave rows free, since in a singular matrix the bidding would never end.
  void hold_auction(int discount) {
    constexpr std::size_t few_rows = 4;
    Index work = 32 * a_.end(size_ - 1);
    while (free_.size() > few_rows && work > 0) {
      for (int& row : free_) {
        poll_at(++scans_);
        work -= a_.length(row) + 1;
        row = bid(row, discount);
      }
      std::erase(free_, -1);
    }
    // Lowering the matched entries' costs makes them tight again.
    for (int row = 0; row < size_; ++row) {
      poll_at(row + 1);
      Index least = unreached;
      for (Index k = a_.begin(row); k < a_.end(row); ++k) {
        if (costs_[k] == forbidden_cost || columns_[a_.columns[k]].distance < 0) continue;
        least = std::min(least, slack(row, k));
      }
      if (least == unreached) continue;
      row_duals_[row] += least;
      if (column_of_[row] < 0 || columns_[column_of_[row]].distance < 0) continue;
      const Index matched = a_.find(row, column_of_[row]);
      costs_[matched] -= static_cast<int>(slack(row, matched));
    }
  }

  /// Dijkstra's search, which ignores all that is no nearer than the nearest free column so far.
  bool match_by_shortest_path(int root) {
    Index shortest = unreached;
    int end = -1;
    Index distance = 0;
    std::size_t next = 0;
    const auto scan_row = [&](int row) {
      steps_ += a_.length(row) / 64;
      const Index base = distance - row_duals_[row];
      for (Index k = a_.begin(row); k < a_.end(row); ++k) {
        const int j = a_.columns[k];
        Column& column = columns_[j];
        const Index through = base + costs_[k] - column.dual;
        if (through >= std::min(shortest, column.distance) || costs_[k] == forbidden_cost) continue;
        column.reached_from = row;
        if (column.row < 0) {
          shortest = through;
          end = j;
          continue;
        }
        if (column.distance == unreached) touched_.push_back(j);
        column.distance = through;
        if (through == distance) {
          nearest_.push_back(j);
        } else {
          heap_.emplace_back(through, j);
          std::ranges::push_heap(heap_, std::greater());
        }
      }
    };
    scan_row(root);
    while (distance < shortest) {
      poll_at(++scans_);
      ++steps_;
      if (next < nearest_.size()) {
        scan_row(columns_[nearest_[next++]].row);
        continue;
      }
      if (heap_.empty()) break;
      std::ranges::pop_heap(heap_, std::greater());
      distance = heap_.back().first;
      if (columns_[heap_.back().second].distance == distance)
        nearest_.push_back(heap_.back().second);
      heap_.pop_back();
    }

    for (const int j : touched_) {
      Column& column = columns_[j];
      const Index gain = end >= 0 ? std::max<Index>(shortest - column.distance, 0) : 0;
      column.dual -= gain;
      row_duals_[column.row] += gain;
      column.distance = end >= 0 ? unreached : -unreached;
    }
    if (end >= 0) row_duals_[root] += shortest;
    augment(end);
    touched_.clear();
    nearest_.clear();
    heap_.clear();
    return end >= 0;
  }

  kernels::PatternRef a_;
  int* costs_;
  int size_;
  std::vector<int> column_of_;
  std::vector<Index> row_duals_;
  std::vector<Column> columns_;
  std::vector<int> free_;
  std::vector<int> touched_;
  /// Columns whose distance is final, in the order that they are scanned.
  std::vector<int> nearest_;
  std::vector<std::pair<Index, int>> heap_;
  Index scans_ = 0;
  /// The work of the shortest-path searches, in short rows.
  Index steps_ = 0;
};

}  // namespace

Assignment cheapest_assignment(const Pattern& pattern, int* costs, int discount) {
  return AssignmentSolver(pattern, costs).solve(discount);
}

}  // namespace sparsa::detail
