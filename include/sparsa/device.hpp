// Where data lives and work runs.
#pragma once

#include <sparsa/types.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sparsa {

enum class Backend : std::uint8_t { cpu, cuda };

/// The CPU or one GPU. Work on a GPU is queued on its legacy default stream, or on a Context's, and
/// a call returns before that work ends unless it hands a result to the host.
class SPARSA_API Device {
 public:
  /// The CPU.
  constexpr Device() = default;

  /// "cpu", "cuda" (the calling thread's current GPU), "cuda:N" or "auto". "auto" is what the
  /// variable SPARSA_DEVICE names, else "cuda" if there is a GPU, else "cpu".
  /// Throws ValueError for another name, and DeviceError, with the reason, for an absent GPU.
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name != nullptr ? name : "")) {}
  Device(const std::string& name) : Device(std::string_view(name)) {}

  static constexpr Device cpu() { return {}; }
  /// Throws DeviceError, with the reason, if there is no such GPU.
  static Device cuda(int index);

  constexpr Backend backend() const { return backend_; }
  constexpr bool is_cpu() const { return backend_ == Backend::cpu; }
  /// The GPU's number; -1 for the CPU.
  constexpr int index() const { return index_; }
  /// "cpu" or "cuda:N".
  std::string name() const;
  /// For people: the model and its memory, or the number of threads.
  std::string description() const;

  /// Waits for the work that the library has queued here.
  void synchronize() const;
  /// Bytes that the library's live objects hold here.
  Index memory_in_use() const;
  /// Returns memory that the library keeps for reuse to the system.
  void release_memory() const;

  /// Makes the library's later work here wait for what is now queued on `stream`, a cudaStream_t.
  /// Neither this nor `signal_stream` blocks the host, and on the CPU they do nothing.
  void wait_for_stream(void* stream) const;
  /// Makes later work on `stream` wait for what the library has queued here.
  void signal_stream(void* stream) const;

  friend constexpr bool operator==(Device, Device) = default;

 private:
  std::int16_t index_ = -1;
  Backend backend_ = Backend::cpu;
};

/// The CPU, then each usable GPU.
SPARSA_API std::vector<Device> devices();

/// Why `devices()` lists no GPU; empty if it lists one.
SPARSA_API std::string why_no_gpu();

}  // namespace sparsa
