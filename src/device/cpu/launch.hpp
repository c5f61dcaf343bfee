// Kernels on the CPU. Rows are cut into chunks whose size does not depend on the number of threads,
// and totals are merged in the chunks' order, so any number of threads gives the same bits.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "device/cpu/parallel.hpp"
#include "device/kernels/kernel.hpp"

namespace sparsa::detail {

/// How many pieces of that size cover `count`.
constexpr Index pieces_of(Index count, Index each) { return (count + each - 1) / each; }

/// What a sweep or a launch of teams covers.
struct Extent {
  Index rows = 0;
  int columns = 1;
  /// Threads for each cell on a GPU: a power of two, cut down so that a row fits in a warp.
  int lanes = 1;
  /// For the CPU: the mean work in a row, in elements touched, and whether it varies much.
  Index cost = 1;
  bool uneven = false;
};

namespace cpu {

/// Cuts rows into chunks of about equal work.
class Chunks {
 public:
  explicit Chunks(const Extent& extent)
      : extent_(extent),
        size_(std::clamp<Index>(8192 / std::max<Index>(extent.cost, 1), 1, 1024)) {}
  Index count() const { return pieces_of(extent_.rows, size_); }

  /// Calls work(chunk, begin, end) for each.
  template <class Work>
  void visit(const Work& work) const {
    const auto task = [&](Index chunk) {
      work(chunk, chunk * size_, std::min(extent_.rows, (chunk + 1) * size_));
    };
    // Below this, waking the threads costs more than they save.
    constexpr Index worth_sharing = 4096;
    const bool shared = extent_.rows * extent_.columns * extent_.cost >= worth_sharing;
    const Index chunks = count();
    const Index each = shared ? 1 : chunks;
    parallel_for(
        shared ? chunks : 1,
        [&](Index first) {
          for (Index chunk = first; chunk < first + each; ++chunk) task(chunk);
        },
        extent_.uneven ? Sharing::on_demand : Sharing::even);
  }

 private:
  Extent extent_;
  Index size_;
};

template <class K>
void map(Index count, const K& kernel) {
  Chunks({count}).visit([&](Index, Index begin, Index end) {
    const K local = kernel;
    for (Index i = begin; i < end; ++i) local(i);
  });
}

template <class K>
void teams(const Extent& extent, const K& kernel) {
  Chunks(extent).visit([&](Index, Index begin, Index end) {
    const K local = kernel;
    kernels::SingleLane team;
    std::shared_ptr<void> scratch;
    if constexpr (kernels::HasScratch<K>) {
      scratch = std::make_unique_for_overwrite<typename K::Scratch>();
      team.memory = scratch.get();
    }
    for (Index i = begin; i < end; ++i) local(team, i);
  });
}

template <class K>
[[gnu::always_inline]] inline bool start(K& kernel, [[maybe_unused]] int column) {
  if constexpr (kernels::Starting<K>) {
    return kernel.start(column);
  } else {
    return true;
  }
}

/// Inlined, so that the usual case of one column is compiled with unit strides.
template <class K, class... Totals>
[[gnu::always_inline]] inline void sweep_column(K kernel, Index begin, Index end, int column,
                                                int columns, Totals&... totals) {
  if (!start(kernel, column)) return;
  for (Index row = begin; row < end; ++row) kernel(kernels::Cell{row, column, columns}, totals...);
}

template <class K, class... Totals>
[[gnu::always_inline]] inline void sweep_chunk(const K& kernel, Index begin, Index end, int column,
                                               int columns, Totals&... totals) {
  if (columns == 1) {
    sweep_column(kernel, begin, end, 0, 1, totals...);
  } else {
    sweep_column(kernel, begin, end, column, columns, totals...);
  }
}

template <class K>
void finish(int columns, const K& kernel, const typename K::Totals* totals) {
  if constexpr (kernels::Finishing<K>) {
    for (int column = 0; column < columns; ++column) {
      K local = kernel;
      if (start(local, column)) local.finish(column, totals[column]);
    }
  }
}

template <class K>
void sweep(const Extent& extent, const K& kernel, [[maybe_unused]] double* stored) {
  const Chunks chunks(extent);
  const int columns = extent.columns;
  if constexpr (kernels::Reducing<K>) {
    using Totals = typename K::Totals;
    std::vector<Totals> partials(std::max<Index>(chunks.count(), 1) * columns);
    chunks.visit([&](Index chunk, Index begin, Index end) {
      for (int column = 0; column < columns; ++column) {
        Totals totals;
        sweep_chunk(kernel, begin, end, column, columns, totals);
        partials[chunk * columns + column] = totals;
      }
    });
    for (Index chunk = 1; chunk < chunks.count(); ++chunk) {
      for (int c = 0; c < columns; ++c) partials[c].merge(partials[chunk * columns + c]);
    }
    if (stored != nullptr) {
      std::copy_n(partials.data(), columns, reinterpret_cast<Totals*>(stored));
    } else {
      finish(columns, kernel, partials.data());
    }
  } else {
    chunks.visit([&](Index, Index begin, Index end) {
      for (int c = 0; c < columns; ++c) sweep_chunk(kernel, begin, end, c, columns);
    });
  }
}

}  // namespace cpu
}  // namespace sparsa::detail
