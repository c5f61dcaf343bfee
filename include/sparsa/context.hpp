// Running the library's work on a stream of the caller's choice.
#pragma once

#include <memory>
#include <sparsa/device.hpp>
#include <sparsa/error.hpp>

namespace sparsa {
namespace detail {
struct ContextState;
}

/// A stream, with scratch and library handles of its own. Between `enter` and `leave` the calling
/// thread's work on that device is queued there, beside that of other threads' contexts. It starts
/// after what the library had queued before, and ends before what the library queues later.
///
/// While the caller captures the stream as a CUDA graph, products, a Preconditioner and a Solver
/// that have run once before are captured. On the CPU a context changes nothing.
class SPARSA_API Context {
 public:
  class Scope;

  /// `stream` is a cudaStream_t that outlives it, or null for a new one. Copies are the same
  /// context.
  explicit Context(Device device, void* stream = nullptr);

  /// A context is open in one thread at a time, and a thread leaves the last that it entered first.
  /// Otherwise these throw ValueError.
  void enter() const;
  void leave() const;

  Device device() const;
  /// Its cudaStream_t; null on the CPU.
  void* stream() const;
  /// Whether that is being captured.
  bool capturing() const;

 private:
  std::shared_ptr<detail::ContextState> state_;
};

/// Enters a context, and leaves it at its own end.
class Context::Scope {
 public:
  explicit Scope(Context context) : context_(std::move(context)) { context_.enter(); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    try {
      context_.leave();
    } catch (const ValueError&) {  // NOLINT(bugprone-empty-catch)
      // The caller has already left it, or has left another open inside it.
    }
  }

 private:
  Context context_;
};

}  // namespace sparsa
