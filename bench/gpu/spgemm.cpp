// C = A A against cusparseSpGEMM.
#include "gpu/vendor/spgemm.hpp"

#include <limits>

#include "device/buffer.hpp"
#include "support/compare_spgemm.hpp"

namespace {

using namespace sparsa;

/// The most memory that A A holds beyond its result.
double scratch_bytes(const Csr& a) {
  detail::MemoryUse& use = detail::memory_use(a.device());
  use.peak = use.bytes.load();
  const Csr c = a * a;
  return static_cast<double>(use.peak - use.bytes);
}

struct Baseline {
  std::string note;
  double seconds = std::numeric_limits<double>::quiet_NaN();
  double scratch_bytes = std::numeric_limits<double>::quiet_NaN();
  bench::Problem result;
};

/// On its own, since its scratch memory can fill the device.
Baseline run_vendor(const bench::Problem& problem, Device device) {
  device.release_memory();
  try {
    bench::vendor::Spgemm multiply(problem);
    const std::string name = multiply.algorithm_name();
    return {name.empty() ? "" : " (cuSPARSE's default ran out of memory: " + name + ")",
            bench::warm_seconds(device, std::ref(multiply)),
            static_cast<double>(multiply.scratch_bytes()), multiply.result()};
  } catch (const std::bad_alloc&) {
    return {.note = " (every cuSPARSE algorithm ran out of memory)", .result = {}};
  }
}

}  // namespace

void bench::run(Context& context) {
  const Device device("cuda");
  Table table(context.title("A A", device), {{"cuSPARSE, ms", "%.2f"},
                                             {"sparsa, ms", "%.2f"},
                                             {"Speed-up", "%.2f", true},
                                             {"Values only, ms", "%.2f"},
                                             {"Speed-up, values only", "%.2f", true},
                                             {"Result, MB", "%.0f"},
                                             {"cuSPARSE scratch, MB", "%.0f"},
                                             {"sparsa scratch, MB", "%.0f"},
                                             {"Difference", "%.0e"}});
  context.for_each_problem([&](const Problem& problem) {
    const Baseline baseline = run_vendor(problem, device);
    const Csr a = problem.csr(device);
    const ProductFigures ours = measure_square(context, problem, a, baseline.result);
    table.add(
        problem.name + baseline.note,
        {1e3 * baseline.seconds, 1e3 * ours.whole_seconds, baseline.seconds / ours.whole_seconds,
         1e3 * ours.values_seconds, baseline.seconds / ours.values_seconds, ours.result_bytes / 1e6,
         baseline.scratch_bytes / 1e6, scratch_bytes(a) / 1e6, ours.difference});
  });
  table.print_means();
}
