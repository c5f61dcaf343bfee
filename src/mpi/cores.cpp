#include "mpi/cores.hpp"

#include <algorithm>
#include <cstdlib>

#include "device/cpu/thread_limit.hpp"

namespace sparsa::detail {

Cores allowed_cores() {
  Cores cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) CPU_ZERO(&cores);
  return cores;
}

void take_share_of_cores(const Cores& mine, std::span<const Cores> all) {
  const char* const stated = std::getenv("OMP_NUM_THREADS");
  if (stated != nullptr && *stated != '\0') return;
  const auto sharers = std::ranges::count_if(all, [&](const Cores& other) {
    Cores common;
    CPU_AND(&common, &mine, &other);
    return CPU_COUNT(&common) > 0;
  });
  if (sharers > 1) limit_threads(std::max(1, CPU_COUNT(&mine) / static_cast<int>(sharers)));
}

}  // namespace sparsa::detail
