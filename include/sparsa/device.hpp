// Where data lives and work runs.
#pragma once

#include <sparsa/types.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sparsa {

enum class Backend : std::uint8_t { cpu, cuda, vulkan };

/// The CPU or one GPU. Work on a GPU is queued, and a call returns before that work ends unless it
/// hands a result to the host. With CUDA it goes to the legacy default stream, or to a Context's.
class SPARSA_API Device {
 public:
  /// The CPU.
  constexpr Device() = default;

  /// "cpu", "cuda" (the calling thread's current GPU), "cuda:N", "vulkan" (the first that is
  /// usable), "vulkan:N" or "auto". "auto" is what the variable SPARSA_DEVICE names, else "cuda",
  /// else "vulkan" unless that is a software driver, else "cpu". Throws ValueError for another
  /// name, and DeviceError, with the reason, for an absent GPU.
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name != nullptr ? name : "")) {}
  Device(const std::string& name) : Device(std::string_view(name)) {}

  static constexpr Device cpu() { return {}; }
  /// These throw DeviceError, with the reason, if there is no such GPU.
  static Device cuda(int index);
  static Device vulkan(int index);

  constexpr Backend backend() const { return backend_; }
  constexpr bool is_cpu() const { return backend_ == Backend::cpu; }
  /// The GPU's number in its back end; -1 for the CPU.
  constexpr int index() const { return index_; }
  /// "cpu", "cuda:N" or "vulkan:N".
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
  /// Neither this nor `signal_stream` blocks the host, and without CUDA they do nothing.
  void wait_for_stream(void* stream) const;
  /// Makes later work on `stream` wait for what the library has queued here.
  void signal_stream(void* stream) const;

  friend constexpr bool operator==(Device, Device) = default;

 private:
  static Device gpu(Backend backend, int index);

  std::int16_t index_ = -1;
  Backend backend_ = Backend::cpu;
};

/// The CPU, then the GPUs that "auto" may choose: CUDA's usable ones, or failing those Vulkan's. So
/// none is listed twice, and no software driver is.
SPARSA_API std::vector<Device> devices();

/// Why `devices()` lists no GPU; empty if it lists one.
SPARSA_API std::string why_no_gpu();

}  // namespace sparsa
