#include "solve/select/placement.hpp"

#include <algorithm>
#include <atomic>

#include "device/capacity.hpp"
#include "device/cpu/parallel.hpp"
#include "device/early_start.hpp"
#include "device/preferred.hpp"

namespace sparsa::detail {
namespace {

bool is_free_choice(const std::string& name) {
  return name == "auto" && preferred_device(name).empty();
}

/// The solves that `one_solve_stays` has kept on the host. Placement goes by this count, and never
/// by how far the start of CUDA has come.
std::atomic<int> solves_kept = 0;
constexpr int most_solves_kept = 2;

bool gpu_counts_as_started() { return any_gpu_was_used() || solves_kept >= most_solves_kept; }

}  // namespace

bool outruns_cold_gpu(Index entries, int threads) {
  // In seconds. Memory limits the gain from further threads.
  constexpr double cuda_start = 0.15;
  constexpr double shared_by_threads = 580e-9;
  constexpr double not_shared = 20e-9;
  constexpr int most_threads = 32;
  const double each = not_shared + shared_by_threads / std::min(threads, most_threads);
  return static_cast<double>(entries) * each < cuda_start;
}

bool one_solve_stays(Index entries, Index columns) {
  if (!is_free_choice("auto") || gpu_counts_as_started() || !repays_gpu(entries, false) ||
      !outruns_cold_gpu(entries * columns, thread_count())) {
    return false;
  }
  // Each of these is large enough to start CUDA, so no process loses its freedom to fork by this.
  const int count = ++solves_kept;
  if (count == most_solves_kept) start_gpu_in_background();
  return count <= most_solves_kept;
}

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
  const bool stays = !holder.is_cpu() || !repays_gpu(entries, gpu_counts_as_started());
  return is_free_choice(name) && stays ? holder : Device(name);
}

}  // namespace sparsa::detail
