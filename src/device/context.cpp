#include "device/context.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <utility>

#include "core/message.hpp"
#include "device/handle.hpp"
#include "device/numbers.hpp"

namespace sparsa {
namespace detail {

struct ContextState {
  Device device;
  std::uint64_t number = 0;
  void* stream = nullptr;
  std::shared_ptr<void> execution;
  std::atomic<bool> open = false;
  /// While it is open: itself, so that it outlives its handles, and the one entered before it.
  std::shared_ptr<ContextState> self;
  ContextState* outer = nullptr;
  /// For the caller's functions.
  std::optional<Context> on_default;
};

namespace {

constinit thread_local ContextState* innermost_context = nullptr;
constinit std::atomic<std::uint64_t> contexts_made = 0;
constinit std::array<std::atomic<int>, most_gpus> open_contexts{};

std::uint64_t innermost_number() {
  return innermost_context != nullptr ? innermost_context->number : 0;
}

ContextState* context_on(Device device) {
  ContextState* found = device.is_cpu() ? nullptr : innermost_context;
  while (found != nullptr && found->device != device) found = found->outer;
  return found;
}

bool is_captured(const ContextState* context) {
  int captured = 0;
  if (context == nullptr || context->device.is_cpu()) return false;
  const Device device = context->device;
  check_backend(device,
                backend_executions(device).is_captured(device.index(), context->stream, &captured));
  return captured != 0;
}

}  // namespace

std::uint64_t context_number(Device device) {
  const ContextState* context = context_on(device);
  return context != nullptr ? context->number : 0;
}

bool caller_captures(Device device) { return is_captured(context_on(device)); }

void follow_other_contexts(Device device, std::uint64_t last_user) noexcept {
  if (device.is_cpu() || open_contexts[number_of(device)] == 0) return;
  if (last_user != 0 && last_user == context_number(device)) return;
  // A GPU that fails here fails the next call too.
  if (const sparsa_backend* table = backend_if_usable(device))
    table->executions->join_executions(device.index());
}

SharedAcrossContexts::~SharedAcrossContexts() {
  // Only CUDA's contexts run apart from one another.
  if (!shared_ || std::ranges::none_of(std::span(open_contexts).first(gpus_in_layer),
                                       [](int open) { return open > 0; }))
    return;
  if (why_gpus_are_lost(Backend::cuda) != nullptr) return;
  for (int index = 0; index < gpus_in_layer; ++index) {
    if (open_contexts[index] > 0)
      gpu_layer(Backend::cuda).table->executions->join_executions(index);
  }
}

void SharedAcrossContexts::publish() {
  for (int index = 0; index < gpus_in_layer && contexts_made > 0; ++index) {
    if (open_contexts[index] > 0) Device::cuda(index).synchronize();
  }
  maker_ = innermost_number();
}

void SharedAcrossContexts::note_reader() { shared_ = shared_ || innermost_number() != maker_; }

void on_default_stream(Device device, const std::function<void()>& work) {
  ContextState* const context = context_on(device);
  void* const default_stream = reinterpret_cast<void*>(SPARSA_BACKEND_DEFAULT_STREAM);
  if (context == nullptr || context->stream == default_stream) return work();
  if (!context->on_default) context->on_default.emplace(device, default_stream);
  const Context::Scope scope(*context->on_default);
  work();
}

void Turns::take(Device device) {
  const std::uint64_t now = context_number(device);
  if (std::exchange(last_, now) != now) follow_other_contexts(device, 0);
}

LaunchGate::LaunchGate(Device gpu, const int* running)
    : gate_(backend_executions(gpu).gate_launches) {
  gate_(running);
}

}  // namespace detail

Context::Context(Device device, void* stream) : state_(std::make_shared<detail::ContextState>()) {
  state_->device = device;
  if (device.is_cpu()) return;
  void* execution = nullptr;
  detail::check_backend(device, detail::backend_executions(device).create_execution(
                                    device.index(), stream, &execution, &state_->stream));
  state_->execution =
      detail::owned(execution, device, detail::backend_executions(device).free_execution);
  state_->number = ++detail::contexts_made;
}

void Context::enter() const {
  if (state_->open.exchange(true)) detail::fail("this context is open already; make another");
  if (state_->execution) {
    ++detail::open_contexts[detail::number_of(device())];
    if (const int status =
            detail::backend_executions(device()).enter_execution(state_->execution.get())) {
      --detail::open_contexts[detail::number_of(device())];
      state_->open = false;
      detail::check_backend(device(), status);
    }
  }
  state_->self = state_;
  state_->outer = std::exchange(detail::innermost_context, state_.get());
}

void Context::leave() const {
  if (detail::innermost_context != state_.get()) {
    detail::fail("this context is not the last that this thread entered");
  }
  detail::innermost_context = state_->outer;
  if (state_->execution) {
    // A GPU that fails here fails the next call too.
    if (const auto* table = detail::backend_if_usable(device()))
      table->executions->leave_execution(state_->execution.get());
    --detail::open_contexts[detail::number_of(device())];
  }
  state_->self.reset();
  state_->open = false;
}

Device Context::device() const { return state_->device; }
void* Context::stream() const { return state_->stream; }
bool Context::capturing() const { return detail::is_captured(state_.get()); }

}  // namespace sparsa
