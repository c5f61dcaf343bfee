// Kernels on a GPU. One crosses to the back end as a handle, found by its type's name, and its
// bytes.
#pragma once

#include <sparsa_backend_launch.h>

#include <array>
#include <atomic>
#include <sparsa/device.hpp>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace sparsa::detail::gpu {

/// Every kernel that the core can launch, so that a test finds those that the back end lacks.
std::vector<const char*>& kernels_in_use();

/// A kernel's handle in each layer, found on first use.
using Handles = std::array<std::atomic<const void*>, 2>;

void launch_bytes(Device device, const char* name, Handles& handles, const void* bytes,
                  const sparsa_launch& shape);

template <class K>
inline const bool listed = (kernels_in_use().push_back(typeid(K).name()), true);

template <class K>
void launch(Device device, const K& kernel, const sparsa_launch& shape) {
  static_assert(std::is_trivially_copyable_v<K>);
  static_cast<void>(&listed<K>);
  static constinit Handles handles{};
  launch_bytes(device, typeid(K).name(), handles, &kernel, shape);
}

}  // namespace sparsa::detail::gpu
