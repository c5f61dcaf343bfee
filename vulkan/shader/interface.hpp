// What a shader, the translator and the layer agree on. Programs hold shaders of their own, so it
// cannot change within one major version.
#pragma once

namespace sparsa::shader {

/// The specialisation constants, which the layer sets when it makes a pipeline.
enum class Constant : int {
  threads,        // in a block
  shared_bytes,   // in all, and a multiple of 16
  scratch_bytes,  // of all the block's teams; 0 if theirs is in the device's memory
  width,          // of a subgroup
  instance,       // of a sweep
  fuses,          // whether the device's fma rounds only once
  divides,        // whether its division of doubles is correctly rounded
  flushes,        // whether it may take subnormal floats for 0
  software,       // 1 for lavapipe, whose faults the shader avoids
  count
};

/// A launch's arguments are one uniform buffer, in which the kernel's own bytes start here.
inline constexpr int kernel_offset = 64;
inline constexpr int most_kernel_bytes = 4096;

/// In lockstep, each thread has this much shared memory after the scratch, for its exchanges.
inline constexpr int slot_bytes = 8;

}  // namespace sparsa::shader
