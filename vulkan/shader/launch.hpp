// The entry points that run kernel bodies, and the lists that name a body to the translator.
#pragma once

#include "arguments.hpp"
#include "intrinsics.hpp"
#include "run/sweep.hpp"
#include "run/team.hpp"

namespace sparsa::shader {

template <class K>
void run(const char* arguments) {
  const auto& given = *reinterpret_cast<const Arguments*>(arguments);
  const gpu::Block block{given.first_block + sparsa_block(), given.blocks};
  if constexpr (gpu::kind_of<K>() == gpu::KernelKind::map) {
    gpu::run_map(kernel_in<K>(arguments), given.state, block);
  } else if constexpr (gpu::kind_of<K>() == gpu::KernelKind::team) {
    const int teams =
        K::lanes > kernels::subgroup_size ? 1 : constant(Constant::threads) / K::lanes;
    constexpr int bytes = gpu::scratch_bytes<K>;
    if (!scratch_may_overflow(K::lanes, bytes) || constant(Constant::scratch_bytes) > 0) {
      gpu::run_teams(kernel_in<K>(arguments), given.state, block, teams, sparsa_scratch);
    } else {
      char* const slab =
          reinterpret_cast<char*>(given.state.partials) + sparsa_block() * teams * bytes;
      gpu::run_teams(kernel_in<K>(arguments), given.state, block, teams, slab);
    }
  } else {
    K kernel = kernel_in<K>(arguments);
    gpu::LaunchState state = given.state;
    gpu::run_sweep(kernel, state, block, constant(Constant::instance));
  }
}

template <class K>
constexpr int lanes_of() {
  if constexpr (requires { K::lanes; }) {
    return K::lanes;
  } else {
    return 1;
  }
}

template <class K>
[[gnu::used, gnu::section("sparsa_shaders")]] inline constexpr Entry entry_of{
    &typeid(K),
    run<K>,
    {static_cast<int>(gpu::kind_of<K>()), sizeof(K), lanes_of<K>(), gpu::scratch_bytes<K>,
     gpu::is_persistent<K>, gpu::one_column_lanes_of<K>()}};

}  // namespace sparsa::shader

namespace sparsa::gpu {

template <class... K>
struct Kernels {
  Kernels() { (static_cast<void>(&shader::entry_of<K>), ...); }
};

}  // namespace sparsa::gpu
