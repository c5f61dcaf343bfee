// The __global__ functions that run kernel bodies, and the calls that name a body to this layer.
#pragma once

#include <typeinfo>

#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "runtime/team.cuh"

namespace sparsa::cuda {

/// Waits for the kernel before this one, and lets the next be scheduled.
SPARSA_INLINE void take_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

SPARSA_INLINE bool stopped(const LaunchState& state) {
  return state.running != nullptr && *state.running == 0;
}

/// The blocks that the compiler must leave room for on a multiprocessor; 0 leaves it free.
template <class K>
constexpr int resident([[maybe_unused]] int threads) {
  if constexpr (requires { K::registers; }) {
    return K::registers > 0 ? 65536 / (K::registers * threads) : 0;
  } else {
    return 0;
  }
}

template <class K>
__global__ void __launch_bounds__(sweep_threads) run_map(const K kernel, const LaunchState state) {
  take_turn();
  const Index i = Index{blockIdx.x} * sweep_threads + threadIdx.x;
  if (i < state.items && !stopped(state)) kernel(i);
}

/// Leaves each column's totals over the block in the thread of that number.
template <class Totals>
SPARSA_INLINE void merge_block(Totals& totals, int width) {
  constexpr int warps = sweep_threads / kernels::subgroup_size;
  __shared__ double shared[warps][Totals::count][kernels::subgroup_size];
  const int lane = threadIdx.x % kernels::subgroup_size;
  for (int step = 16; step >= width; step /= 2) {
    Totals other;
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i) {
      other.value[i] = kernels::exchange(~0U, totals.value[i], step);
    }
    totals.merge(other);
  }
  if (lane < width) {
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i)
      shared[threadIdx.x / kernels::subgroup_size][i][lane] = totals.value[i];
  }
  __syncthreads();
  if (threadIdx.x >= width) return;
  SPARSA_UNROLL
  for (int warp = 1; warp < warps; ++warp) {
    Totals other;
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i) other.value[i] = shared[warp][i][lane];
    totals.merge(other);
  }
}

/// The block that arrives last adds up all blocks' totals, in their order. Returns true there.
template <class Totals>
SPARSA_INLINE bool merge_grid(Totals& totals, const LaunchState& state) {
  static_assert(Totals::count <= cuda::Scratch::max_totals);
  const int width = 1 << state.column_bits;
  const int slots = gridDim.x * width;
  merge_block(totals, width);
  if (gridDim.x == 1) return true;

  bool last = false;
  if (threadIdx.x < kernels::subgroup_size) {
    if (threadIdx.x < width) {
      SPARSA_UNROLL
      for (int i = 0; i < Totals::count; ++i) {
        state.partials[i * slots + blockIdx.x * width + threadIdx.x] = totals.value[i];
      }
      __threadfence();
    }
    __syncwarp();
    // The counter wraps to 0 at the last arrival, ready for the next launch.
    last = threadIdx.x == 0 && atomicInc(state.arrivals, gridDim.x - 1) == gridDim.x - 1;
    if (last) __threadfence();
  }
  if (__syncthreads_or(last) == 0) return false;

  totals = Totals{};
  SPARSA_UNROLL_BY(4)
  for (int slot = threadIdx.x; slot < slots; slot += sweep_threads) {
    Totals other;
    SPARSA_UNROLL
    for (int i = 0; i < Totals::count; ++i) {
      other.value[i] = __ldcg(state.partials + i * slots + slot);
    }
    totals.merge(other);
  }
  merge_block(totals, width);
  return true;
}

/// In a block, neighbouring threads take the columns of a lane, then the lanes of a row.
template <class K, class... Totals>
SPARSA_INLINE void visit_cells(const K& kernel, const LaunchState& state, Totals&... totals) {
  const int row_bits = state.column_bits + state.lane_bits;
  kernels::Cell at{};
  at.spacing = 1 << state.column_bits;
  at.column = threadIdx.x & (at.spacing - 1);
  at.columns = state.columns;
  at.lanes = 1 << state.lane_bits;
  at.lane = threadIdx.x >> state.column_bits & (at.lanes - 1);
  at.mask = ~0U >> (32 - (1 << row_bits));
  for (int bit = 0; bit < state.column_bits; ++bit) {
    constexpr unsigned long long low = 0x00ff0f0f33335555;
    at.mask &= bit == 4 ? 0xffffU : unsigned(low >> 16 * bit & 0xffff) * 0x10001U;
  }
  at.mask <<= threadIdx.x % kernels::subgroup_size - (at.lane << state.column_bits);

  const int tile_bits = 8 - row_bits;
  static_assert(sweep_threads == 1 << 8);
  const auto tiles = static_cast<unsigned>((state.items + (1 << tile_bits) - 1) >> tile_bits);
  for (unsigned tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    at.row =
        (Index{state.backward ? tiles - 1 - tile : tile} << tile_bits) + (threadIdx.x >> row_bits);
    if (at.row < state.items) kernel(at, totals...);
  }
}

template <class K, int Which = any_shape>
__global__ void __launch_bounds__(sweep_threads,
                                  Which == any_shape ? 0 : resident<K>(sweep_threads))
    run_sweep(K kernel, LaunchState state) {
  take_turn();
  if constexpr (Which != any_shape) {
    state.columns = 1;
    state.column_bits = 0;
  }
  if constexpr (Which >= fixed_lanes) state.lane_bits = Which - fixed_lanes;
  const int column = threadIdx.x & ((1 << state.column_bits) - 1);
  const bool idle = stopped(state);
  bool active = column < state.columns;
  if constexpr (kernels::Starting<K>) active = kernel.start(active ? column : 0) && active;
  if (idle) return;

  if constexpr (kernels::Reducing<K>) {
    typename K::Totals totals;
    auto* stored = reinterpret_cast<typename K::Totals*>(state.totals);
    if (!state.resume) {
      if (active) visit_cells(kernel, state, totals);
      if (!merge_grid(totals, state)) return;
    }
    if (threadIdx.x >= state.columns) return;
    if (stored != nullptr && !state.resume) {
      stored[column] = totals;
    } else if constexpr (kernels::Finishing<K>) {
      if (state.resume) totals = stored[column];
      if (active) kernel.finish(column, totals);
    }
  } else if (active) {
    visit_cells(kernel, state);
  }
}

template <class K>
struct TeamShape {
  static constexpr std::size_t scratch_bytes() {
    if constexpr (kernels::HasScratch<K>) {
      return (sizeof(typename K::Scratch) + 15) / 16 * 16;
    } else {
      return 0;
    }
  }
  static constexpr std::size_t scratch = scratch_bytes();
  // Small blocks pack a multiprocessor's shared memory better, and Turing gives a block 64 KB.
  static constexpr int threads = K::lanes > kernels::subgroup_size ? K::lanes
                                 : scratch > 8192                  ? 64
                                                                   : 128;
  static constexpr int teams = threads / K::lanes;
  using Team = std::conditional_t<(K::lanes > kernels::subgroup_size), BlockTeam<K::lanes>,
                                  WarpTeam<K::lanes>>;
};

template <class K>
__global__ void __launch_bounds__(TeamShape<K>::threads, resident<K>(TeamShape<K>::threads))
    run_teams(const K kernel, const LaunchState state) {
  using Shape = TeamShape<K>;
  extern __shared__ __align__(16) char team_memory[];
  take_turn();
  const int which = threadIdx.x / K::lanes;
  const Index i = Index{blockIdx.x} * Shape::teams + which;
  typename Shape::Team team{team_memory + which * Shape::scratch};
  if (i < state.items && !stopped(state)) kernel(team, i);
}

template <class K, int Which = any_shape>
void add_instances(KernelEntry& entry) {
  constexpr int lanes = Which < fixed_lanes ? kernels::other_lanes : 1 << Which >> fixed_lanes;
  if constexpr (Which == any_shape || requires { requires(K::one_column_lanes & lanes) != 0; }) {
    entry.functions[Which] = reinterpret_cast<const void*>(run_sweep<K, Which>);
  }
  if constexpr (Which + 1 < instances) add_instances<K, Which + 1>(entry);
}

template <class K>
void add_kernel() {
  KernelEntry entry{{}, KernelKind::map, sweep_threads, sweep_threads, 0, false};
  if constexpr (requires { K::lanes; }) {
    using Shape = TeamShape<K>;
    entry = {{reinterpret_cast<const void*>(run_teams<K>)},
             KernelKind::team,
             Shape::threads,
             Shape::teams,
             Shape::teams * Shape::scratch,
             false};
    if constexpr (requires { K::shared_percent; }) entry.shared_percent = K::shared_percent;
  } else if constexpr (std::is_invocable_v<K, Index>) {
    entry.functions = {reinterpret_cast<const void*>(run_map<K>)};
  } else {
    add_instances<K>(entry);
    entry.kind = KernelKind::sweep;
    entry.persistent = kernels::Reducing<K> || kernels::Starting<K>;
  }
  add_kernel(typeid(K).name(), entry);
}

/// A static object of this type makes its kernels known when the layer loads.
template <class... K>
struct Kernels {
  Kernels() { (add_kernel<K>(), ...); }
};

/// The same for a list that depends on the scalar type.
template <template <class> class List>
struct ForEachScalar {
  List<float> float32;
  List<double> float64;
  List<kernels::Complex<float>> complex64;
  List<kernels::Complex<double>> complex128;
};

}  // namespace sparsa::cuda
