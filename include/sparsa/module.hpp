// The caller's compiled CUDA kernels.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <span>
#include <sparsa/stream.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sparsa {

namespace detail {
struct LoadedKernel;
}

struct Dim3 {
  Index x = 1;
  Index y = 1;
  Index z = 1;
};

struct SPARSA_API LaunchConfig {
  /// Blocks. If x is 0, a launch does nothing; y and z are at least 1.
  Dim3 grid;
  /// Threads in each.
  Dim3 block;
  /// Dynamic shared memory for each, up to all that the GPU has.
  Index shared_bytes = 0;

  /// The fewest blocks that have a thread for each item of `size`. The kernel must skip the rest.
  static LaunchConfig covering(Dim3 size, Dim3 block);
  /// The same with blocks of at most 256 threads, shaped to suit `size`.
  static LaunchConfig covering(Dim3 size);
};

/// The bytes of one parameter's value. For a pointer those are the pointer's own.
struct KernelArgument {
  const void* data = nullptr;
  Index size = 0;
};

/// A function of a Module, which it keeps loaded.
class SPARSA_API Kernel {
 public:
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;
  ~Kernel() = default;

  const std::string& name() const;
  Device device() const;
  /// In bytes. The driver does not know their types.
  const std::vector<Index>& parameter_sizes() const;

  /// Queues the kernel behind the library's work. A Buffer, Vector, Dense or view is passed as its
  /// address, and must be on the kernel's device and without gaps; anything else as its bytes.
  /// Throws ValueError for an impossible `config`, or arguments of the wrong number or size.
  template <class... Arguments>
  void launch(const LaunchConfig& config, const Arguments&... arguments) const {
    launch_values(nullptr, config, arguments...);
  }
  /// The same on a stream of the kernel's device.
  template <class... Arguments>
  void launch(const Stream& stream, const LaunchConfig& config,
              const Arguments&... arguments) const {
    launch_values(&stream, config, arguments...);
  }
  /// The same for a list that is made at run time. `stream` may be null.
  void launch_list(const Stream* stream, const LaunchConfig& config,
                   std::span<const KernelArgument> arguments) const;

  /// What `launch` passes for an array that is argument `position`, from 0.
  const void* address_of(ConstView array, Index position) const;

 private:
  friend class Module;
  explicit Kernel(std::shared_ptr<const detail::LoadedKernel> loaded)
      : loaded_(std::move(loaded)) {}

  template <class... Arguments>
  void launch_values(const Stream* stream, const LaunchConfig& config,
                     const Arguments&... arguments) const {
    std::array<const void*, sizeof...(Arguments)> addresses{};
    Index next = 0;
    [[maybe_unused]] const auto take = [&]<class T>(const T& value) -> KernelArgument {
      const Index position = next++;
      if constexpr (std::is_trivially_copyable_v<T> && !std::is_same_v<T, View> &&
                    !std::is_same_v<T, ConstView>) {
        return {&value, sizeof(T)};  // NOLINT(bugprone-sizeof-expression): T may be a pointer
      } else {
        addresses[position] = address_of(value, position);
        return {&addresses[position], sizeof(void*)};
      }
    };
    const std::array<KernelArgument, sizeof...(Arguments)> list{take(arguments)...};
    launch_list(stream, config, list);
  }

  std::shared_ptr<const detail::LoadedKernel> loaded_;
};

/// PTX, a cubin or a fatbin, loaded on one GPU. Copies share it. Unloading it waits for the GPU.
class SPARSA_API Module {
 public:
  /// `image` is not kept. Throws ValueError, with the driver's log, if it is faulty, and
  /// DeviceError on the CPU or if it has no code for this GPU.
  Module(std::string_view image, Device device);
  Module(const void* image, Index bytes, Device device);
  static Module from_file(const std::filesystem::path& path, Device device);
  Module(const Module&) = default;
  Module& operator=(const Module&) = default;
  ~Module() = default;

  Device device() const { return device_; }
  /// By its symbol, which is the plain name of an `extern "C"` kernel. Throws ValueError, and lists
  /// the kernels, if there is none such.
  Kernel kernel(const std::string& name) const;

 private:
  Device device_;
  std::shared_ptr<void> handle_;
};

}  // namespace sparsa
