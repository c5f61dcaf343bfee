// The exported table.
#include "runtime/execution.hpp"
#include "runtime/memory.hpp"
#include "runtime/modules.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "runtime/streams.hpp"
#include "vendor/primitives.hpp"
#include "vendor/vendor.hpp"

namespace sparsa::cuda {
namespace {

using gpu::guarded;

constexpr sparsa_backend_sorting sorting_part{
    .scan = guarded<scan>,
    .sort_pairs = guarded<sort_pairs>,
    .sort = guarded<sort>,
};

constexpr sparsa_backend_executions executions_part{
    .create_execution = guarded<create_execution>,
    .free_execution = guarded<free_execution>,
    .enter_execution = guarded<enter_execution>,
    .leave_execution = guarded<leave_execution>,
    .join_executions = guarded<join_executions>,
    .is_captured = guarded<is_captured>,
    .gate_launches = gate_launches,
};

constexpr sparsa_backend_streams streams_part{
    .create_stream = guarded<create_stream>,
    .free_stream = guarded<free_stream>,
    .poll_stream = guarded<poll_stream>,
    .record_event = guarded<record_event>,
    .free_event = guarded<free_event>,
    .poll_event = guarded<poll_event>,
    .wait_for_event = guarded<wait_for_event>,
    .time_events = guarded<time_events>,
};

constexpr sparsa_backend_modules modules_part{
    .load_module = guarded<load_module>,
    .free_module = guarded<free_module>,
    .find_function = guarded<find_function>,
    .parameter_size = guarded<parameter_size>,
    .launch_function = guarded<launch_function>,
};

constexpr sparsa_backend_vendor vendor_part{
    .begin_spgemm = guarded<begin_spgemm>,
    .copy_spgemm = guarded<copy_spgemm>,
    .free_spgemm = guarded<free_spgemm>,
    .plan_spmv = guarded<plan_spmv>,
    .spmv = guarded<spmv>,
    .free_spmv = guarded<free_spmv>,
    .blas = guarded<blas>,
    .spmm = guarded<spmm>,
};

constexpr sparsa_backend table{
    .version = SPARSA_BACKEND_VERSION,
    .last_error = gpu::last_error,
    .device_count = guarded<device_count>,
    .current_device = guarded<current_device>,
    .describe = guarded<describe>,
    .context_id = guarded<context_id>,
    .synchronize = guarded<synchronize>,
    .wait_for_stream = guarded<wait_for_stream>,
    .signal_stream = guarded<signal_stream>,
    .allocate = guarded<allocate>,
    .deallocate = guarded<deallocate>,
    .release_memory = guarded<release_memory>,
    .allocate_unpooled = guarded<allocate_unpooled>,
    .free_unpooled = guarded<free_unpooled>,
    .copy = guarded<copy>,
    .fill = guarded<fill>,
    .copy_on_stream = guarded<copy_on_stream>,
    .allocate_pinned = guarded<allocate_pinned>,
    .free_pinned = guarded<free_pinned>,
    .find_kernel = find_kernel,
    .launch = guarded<launch>,
    .begin_capture = guarded<begin_capture>,
    .end_capture = guarded<end_capture>,
    .replay = guarded<replay>,
    .free_graph = guarded<free_graph>,
    .sorting = &sorting_part,
    .executions = &executions_part,
    .streams = &streams_part,
    .modules = &modules_part,
    .vendor = &vendor_part,
};

}  // namespace
}  // namespace sparsa::cuda

const sparsa_backend* sparsa_backend_table() { return &sparsa::cuda::table; }
