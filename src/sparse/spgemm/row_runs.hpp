// How the CPU's threads share the rows of a product A B.
#pragma once

#include <algorithm>
#include <vector>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Long runs keep the threads off each other's pages; several for each even out the work, and none
/// is so long that it delays a poll.
class RowRuns {
 public:
  RowRuns(const Pattern& a, const Pattern& b) : rows_(a.rows) {
    const double products = static_cast<double>(a.nnz) * (1 + b.mean_row());
    const double most = std::max(32.0 * thread_count(), products / 0x1p20);
    count_ = std::min(a.rows, static_cast<Index>(std::min(1 + products / 8192, most)));
  }

  Index count() const { return count_; }

  /// Calls work(space, run, begin, end) for each, with the calling thread's own `Space`.
  template <class Space, class Work>
  void visit(const Work& work) const {
    struct alignas(128) Apart {
      Space space;
    };
    std::vector<Apart> spaces(thread_count());
    parallel_for(count_, [&](Index run) {
      work(spaces[thread_number()].space, run, rows_ * run / count_, rows_ * (run + 1) / count_);
    });
  }

 private:
  Index rows_;
  Index count_;
};

}  // namespace sparsa::detail
