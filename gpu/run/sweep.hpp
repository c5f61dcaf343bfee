// What one thread of a GPU does in a map or a sweep.
#pragma once

#include "run/block.hpp"

namespace sparsa::gpu {

template <class K>
SPARSA_INLINE void run_map(const K& kernel, const LaunchState& state, Block block) {
  const Index i = Index{block.index} * sweep_threads + thread_in_block();
  if (i < state.items && !stopped(state)) kernel(i);
}

/// Leaves each column's totals over the block in the thread of that number.
template <class Totals>
SPARSA_INLINE void merge_block(Totals& totals, int width) {
  SPARSA_SHARED double shared[Totals::count][sweep_threads];
  const unsigned thread = thread_in_block();
  for (int step = native_lanes() / 2; step >= width; step /= 2) {
    Totals other;
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i) {
      other.value[i] = exchange_natively(totals.value[i], step);
    }
    totals.merge(other);
  }
  const int span = native_lanes() < kernels::subgroup_size ? kernels::larger(native_lanes(), width)
                                                           : native_lanes();
  if ((thread & (span - 1)) < width) {
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i) shared[i][thread] = totals.value[i];
  }
  sync_block();
  if (thread >= width) return;
  SPARSA_UNROLL
  for (int first = span; first < sweep_threads; first += span) {
    Totals other;
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i) other.value[i] = shared[i][first + thread];
    totals.merge(other);
  }
}

/// The block that arrives last adds up all blocks' totals, in their order. Returns true there.
template <class Totals>
SPARSA_INLINE bool merge_grid(Totals& totals, const LaunchState& state, Block block) {
  static_assert(Totals::count <= max_totals);
  const int width = 1 << state.column_bits;
  const int slots = block.count * width;
  merge_block(totals, width);
  if (block.count == 1) return true;

  if (thread_in_block() < width) {
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i) {
      state.partials[i * slots + block.index * width + thread_in_block()] = totals.value[i];
    }
  }
  if (!block_arrives_last(state.arrivals, block.count, width)) return false;

  totals = Totals{};
  SPARSA_UNROLL_BY(4)
  for (int slot = thread_in_block(); slot < slots; slot += sweep_threads) {
    Totals other;
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i) {
      other.value[i] = load_arrived(state.partials + i * slots + slot);
    }
    totals.merge(other);
  }
  merge_block(totals, width);
  return true;
}

/// In a block, neighbouring threads take the columns of a lane, then the lanes of a row.
template <class K, class... Totals>
SPARSA_INLINE void visit_cells(const K& kernel, const LaunchState& state, Block block,
                               Totals&... totals) {
  const int row_bits = state.column_bits + state.lane_bits;
  kernels::Cell at{};
  at.spacing = 1 << state.column_bits;
  at.column = thread_in_block() & (at.spacing - 1);
  at.columns = state.columns;
  at.lanes = 1 << state.lane_bits;
  at.lane = thread_in_block() >> state.column_bits & (at.lanes - 1);
  at.mask = ~0U >> (32 - (1 << row_bits));
  for (int bit = 0; bit < state.column_bits; ++bit) {
    constexpr unsigned long long low = 0x00ff0f0f33335555;
    at.mask &= bit == 4 ? 0xffffU : unsigned(low >> 16 * bit & 0xffff) * 0x10001U;
  }
  at.mask <<= thread_in_block() % kernels::subgroup_size - (at.lane << state.column_bits);

  const int tile_bits = 8 - row_bits;
  static_assert(sweep_threads == 1 << 8);
  const auto tiles = static_cast<unsigned>((state.items + (1 << tile_bits) - 1) >> tile_bits);
  for (unsigned tile = block.index; tile < tiles; tile += block.count) {
    at.row = (Index{state.backward ? tiles - 1 - tile : tile} << tile_bits) +
             (thread_in_block() >> row_bits);
    if (at.row < state.items) kernel(at, totals...);
  }
}

/// `instance` is a constant by the time that machine code is made.
template <class K>
SPARSA_INLINE void run_sweep(K& kernel, LaunchState& state, Block block, int instance) {
  if (instance != any_shape) {
    state.columns = 1;
    state.column_bits = 0;
  }
  if (instance >= fixed_lanes) state.lane_bits = instance - fixed_lanes;
  const int column = thread_in_block() & ((1 << state.column_bits) - 1);
  const bool idle = stopped(state);
  bool active = column < state.columns;
  if constexpr (kernels::Starting<K>) active = kernel.start(active ? column : 0) && active;
  if (idle) return;

  if constexpr (kernels::Reducing<K>) {
    typename K::Totals totals;
    auto* stored = reinterpret_cast<typename K::Totals*>(state.totals);
    if (!state.resume) {
      if (active) visit_cells(kernel, state, block, totals);
      if (!merge_grid(totals, state, block)) return;
    }
    if (thread_in_block() >= state.columns) return;
    if (stored != nullptr && !state.resume) {
      stored[column] = totals;
    } else if constexpr (kernels::Finishing<K>) {
      if (state.resume) totals = stored[column];
      if (active) kernel.finish(column, totals);
    }
  } else if (active) {
    visit_cells(kernel, state, block);
  }
}

template <class K>
constexpr KernelKind kind_of() {
  if constexpr (requires { K::lanes; }) {
    return KernelKind::team;
  } else {
    return std::is_invocable_v<K, Index> ? KernelKind::map : KernelKind::sweep;
  }
}

/// Whether each thread should take many rows, because it reduces or has scalars to load.
template <class K>
inline constexpr bool is_persistent = kind_of<K>() == KernelKind::sweep &&
                                      (kernels::Reducing<K> || kernels::Starting<K>);

template <class K>
constexpr int one_column_lanes_of() {
  if constexpr (requires { K::one_column_lanes; }) {
    return K::one_column_lanes;
  } else {
    return 0;
  }
}

}  // namespace sparsa::gpu
