#include "solve/select/placement.hpp"

#include "device/capacity.hpp"
#include "device/preferred.hpp"

namespace sparsa::detail {
namespace {

bool is_free_choice(const std::string& name) {
  return name == "auto" && preferred_device(name).empty();
}

}  // namespace

bool repays_gpu(Index entries, bool gpu_is_started) {
  // The launches of a set-up take some milliseconds, and starting CUDA a fifth of a second.
  constexpr Index repays_launches = Index{1} << 15;
  constexpr Index repays_start = Index{1} << 20;
  return entries >= (gpu_is_started ? repays_launches : repays_start);
}

Device device_for(const Csr& a, const std::string& name) {
  return is_free_choice(name) && !a.device().is_cpu() ? a.device() : Device(name);
}

Device device_for_solve(Index entries, Device holder, const std::string& name) {
  const bool stays = !holder.is_cpu() || !repays_gpu(entries, any_gpu_was_used());
  return is_free_choice(name) && stays ? holder : Device(name);
}

}  // namespace sparsa::detail
