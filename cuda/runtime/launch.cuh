// The __global__ functions that run kernel bodies, and the calls that name a body to this layer.
#pragma once

#include <typeinfo>

#include "run/sweep.hpp"
#include "run/team.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"

namespace sparsa::cuda {

/// Waits for the kernel before this one, and lets the next be scheduled.
SPARSA_INLINE gpu::Block take_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  return {blockIdx.x, gridDim.x};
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
__global__ void __launch_bounds__(gpu::sweep_threads)
    run_map(const K kernel, const gpu::LaunchState state) {
  gpu::run_map(kernel, state, take_turn());
}

template <class K, int Which>
__global__ void __launch_bounds__(gpu::sweep_threads,
                                  Which == gpu::any_shape ? 0 : resident<K>(gpu::sweep_threads))
    run_sweep(K kernel, gpu::LaunchState state) {
  gpu::run_sweep(kernel, state, take_turn(), Which);
}

/// Small blocks pack a multiprocessor's shared memory better, and Turing gives a block 64 KB.
template <class K>
inline constexpr int team_threads = K::lanes > kernels::subgroup_size ? K::lanes
                                    : gpu::scratch_bytes<K> > 8192    ? 64
                                                                      : 128;

template <class K>
__global__ void __launch_bounds__(team_threads<K>, resident<K>(team_threads<K>))
    run_teams(const K kernel, const gpu::LaunchState state) {
  extern __shared__ __align__(16) char team_memory[];
  gpu::run_teams(kernel, state, take_turn(), team_threads<K> / K::lanes, team_memory);
}

template <class K, int Which = gpu::any_shape>
void add_instances(KernelEntry& entry) {
  if constexpr (gpu::has_instance(gpu::one_column_lanes_of<K>(), Which)) {
    entry.functions[Which] = reinterpret_cast<const void*>(run_sweep<K, Which>);
  }
  if constexpr (Which + 1 < gpu::instances) add_instances<K, Which + 1>(entry);
}

template <class K>
void add_kernel() {
  constexpr gpu::KernelKind kind = gpu::kind_of<K>();
  KernelEntry entry{.kind = kind,
                    .persistent = gpu::is_persistent<K>,
                    .one_column_lanes = gpu::one_column_lanes_of<K>()};
  if constexpr (kind == gpu::KernelKind::team) {
    entry.functions = {reinterpret_cast<const void*>(run_teams<K>)};
    entry.threads = team_threads<K>;
    entry.items_per_block = team_threads<K> / K::lanes;
    entry.shared_bytes = entry.items_per_block * gpu::scratch_bytes<K>;
    if constexpr (requires { K::shared_percent; }) entry.shared_percent = K::shared_percent;
  } else if constexpr (kind == gpu::KernelKind::map) {
    entry.functions = {reinterpret_cast<const void*>(run_map<K>)};
  } else {
    add_instances<K>(entry);
  }
  add_kernel(typeid(K).name(), entry);
}

}  // namespace sparsa::cuda

namespace sparsa::gpu {

template <class... K>
struct Kernels {
  Kernels() { (cuda::add_kernel<K>(), ...); }
};

}  // namespace sparsa::gpu
