#include "eigen/abandonable.hpp"

#include <future>
#include <thread>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

/// Fewer take some milliseconds, and are not worth a thread.
constexpr double fewest_steps = 1e7;
constexpr std::chrono::milliseconds patience(20);

}  // namespace

void run_abandonably(const char* name, double steps, std::function<void()> work) {
  if (!supervised() || steps < fewest_steps) return work();
  announce({.name = name});
  const auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
  std::future<void> outcome = task->get_future();
  std::thread worker;
  try {
    worker = std::thread([task] { (*task)(); });
  } catch (const std::system_error&) {
    (*task)();
    return outcome.get();
  }
  try {
    while (outcome.wait_for(patience) != std::future_status::ready) poll();
  } catch (...) {
    worker.detach();
    throw;
  }
  worker.join();
  outcome.get();
}

}  // namespace sparsa::detail
