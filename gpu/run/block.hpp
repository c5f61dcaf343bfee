// What the threads of a block do together. All of them must make each call.
#pragma once

#include "device/kernels/kernel.hpp"
#include "run/shape.hpp"

namespace sparsa::gpu {

using kernels::thread_in_block;

/// A block's place in its launch.
struct Block {
  unsigned index;
  unsigned count;
};

SPARSA_INLINE bool stopped(const LaunchState& state) {
  return state.running != nullptr && *state.running == 0;
}

#ifdef __CUDACC__

#define SPARSA_SHARED __shared__

SPARSA_INLINE void sync_block() { __syncthreads(); }
SPARSA_INLINE bool any_in_block(bool value) { return __syncthreads_or(value) != 0; }

/// The lanes that the hardware itself runs in step, up to a warp, and an exchange among them.
SPARSA_INLINE constexpr int native_lanes() { return kernels::subgroup_size; }
SPARSA_INLINE double exchange_natively(double value, int distance) {
  return kernels::exchange(~0U, value, distance);
}

/// True in the last of `count` blocks to get here, which may then `load_arrived` what the first
/// `writers` threads of the others wrote. The counter starts and ends at 0.
SPARSA_INLINE bool block_arrives_last(unsigned* counter, unsigned count, int writers) {
  bool last = false;
  if (threadIdx.x < kernels::subgroup_size) {
    if (threadIdx.x < writers) __threadfence();
    __syncwarp();
    last = threadIdx.x == 0 && atomicInc(counter, count - 1) == count - 1;
    if (last) __threadfence();
  }
  return any_in_block(last);
}

SPARSA_INLINE double load_arrived(const double* address) { return __ldcg(address); }

#else

#define SPARSA_SHARED SPARSA_SHADER_SHARED

SPARSA_INLINE void sync_block() { shader::sync_block(); }

SPARSA_INLINE bool any_in_block(bool value) {
  SPARSA_SHARED int any;
  sync_block();
  if (thread_in_block() == 0) any = 0;
  sync_block();
  if (value) __atomic_store_n(&any, 1, __ATOMIC_RELAXED);
  sync_block();
  return any != 0;
}

SPARSA_INLINE int native_lanes() {
  return kernels::smaller(shader::constant(shader::Constant::width), kernels::subgroup_size);
}
SPARSA_INLINE double exchange_natively(double value, int distance) {
  return shader::shuffle(value, distance);
}

SPARSA_INLINE bool block_arrives_last(unsigned* counter, unsigned count, int writers) {
  SPARSA_SHARED int last;
  if (thread_in_block() < writers) shader::publish();
  sync_block();
  if (thread_in_block() == 0) last = shader::arrives_last(counter, count);
  sync_block();
  if (last != 0) shader::see_published();
  return last != 0;
}

SPARSA_INLINE double load_arrived(const double* address) { return *address; }

#endif

}  // namespace sparsa::gpu
