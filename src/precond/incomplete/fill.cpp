#include "precond/incomplete/fill.hpp"

#include <algorithm>
#include <queue>

#include "comm/halo.hpp"
#include "core/poll.hpp"

namespace sparsa::detail {

PatternPtr with_fill(const PatternPtr& graph, int level) {
  constexpr unsigned char absent = 255;
  const PatternPtr on_host = pattern_on(graph, Device());
  const kernels::PatternRef a = on_host->ref();
  std::vector<Index> offsets{0};
  std::vector<int> columns;
  std::vector<unsigned char> levels;
  std::vector<Index> diagonals(graph->rows);

  // Of the present row: each column's level, and the columns that are yet to be visited.
  std::vector<unsigned char> level_of(graph->rows, absent);
  std::priority_queue<int, std::vector<int>, std::greater<>> waiting;
  for (int i = 0; i < graph->rows; ++i) {
    for (Index p = a.begin(i); p < a.end(i); ++p) {
      level_of[a.columns[p]] = 0;
      waiting.push(a.columns[p]);
    }
    while (!waiting.empty()) {
      poll_at(std::ssize(columns));
      const int k = waiting.top();
      waiting.pop();
      const unsigned char own = std::exchange(level_of[k], absent);
      if (k == i) diagonals[i] = std::ssize(columns);
      columns.push_back(k);
      levels.push_back(own);
      if (k >= i || own >= level) continue;
      for (Index q = diagonals[k] + 1; q < offsets[k + 1]; ++q) {
        const int caused = own + levels[q] + 1;
        unsigned char& known = level_of[columns[q]];
        if (caused > level || caused >= known) continue;
        if (known == absent) waiting.push(columns[q]);
        known = static_cast<unsigned char>(caused);
      }
    }
    offsets.push_back(std::ssize(columns));
  }
  return pattern_from_rows(offsets, columns, graph->device);
}

PatternPtr pattern_from_rows(const std::vector<Index>& offsets, const std::vector<int>& columns,
                             Device device) {
  const Index rows = std::ssize(offsets) - 1;
  return make_pattern(rows, rows, offsets.back(), upload(offsets, device), upload(columns, device));
}

}  // namespace sparsa::detail
