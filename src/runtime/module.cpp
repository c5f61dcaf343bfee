#include <algorithm>
#include <sparsa/module.hpp>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/handle.hpp"
#include "io/file.hpp"
#include "runtime/image.hpp"

namespace sparsa {

using detail::backend_modules;
using detail::check_backend;
using detail::fail;

struct detail::LoadedKernel {
  std::shared_ptr<void> module;
  Device device;
  std::string name;
  sparsa_function function{};
  std::vector<Index> parameter_sizes{};
};

namespace {

std::string_view bytes_at(const void* image, Index bytes) {
  if (image == nullptr) fail("the module's image is a null pointer");
  if (bytes < 0) fail("the module's image has the negative size ", bytes);
  return {static_cast<const char*>(image), static_cast<std::size_t>(bytes)};
}

std::string content_of(const std::filesystem::path& path) {
  constexpr Index piece = Index{1} << 16;
  constexpr Index most_bytes = Index{1} << 30;
  detail::io::InputFile file(path);
  std::string content;
  for (Index size = 0; size <= most_bytes;) {
    content.resize(size + piece);
    const Index more = file.read(content.data() + size, piece);
    content.resize(size += more);
    if (more == 0) return content;
  }
  fail(path.string(), " has over 1 GiB, which is the limit for a module");
}

void check_grid(const sparsa_grid& grid, const detail::LoadedKernel& kernel) {
  const auto& [handle, most, most_threads] = kernel.function;
  const auto within = [&](Index value, Index least, Index limit, const auto&... what) {
    if (value < least || value > limit) {
      fail("cannot launch ", kernel.name, ": ", what..., " is ", value, ", but must be from ",
           least, " to ", limit);
    }
  };
  for (int axis = 0; axis < 3; ++axis) {
    // Only x may be 0, so that an unset y or z is not mistaken for an empty launch.
    within(grid.blocks[axis], axis == 0 ? 0 : 1, most.blocks[axis], "grid.", "xyz"[axis]);
    within(grid.threads[axis], 1, most.threads[axis], "block.", "xyz"[axis]);
  }
  within(grid.threads[0] * grid.threads[1] * grid.threads[2], 1, most_threads,
         "the number of threads in a block");
  within(grid.shared_bytes, 0, most.shared_bytes, "shared_bytes");
}

void check_arguments(std::span<const KernelArgument> arguments,
                     const detail::LoadedKernel& kernel) {
  const std::vector<Index>& sizes = kernel.parameter_sizes;
  if (arguments.size() != sizes.size()) {
    fail(kernel.name, " takes ", sizes.size(), sizes.size() == 1 ? " argument" : " arguments",
         ", not ", arguments.size());
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (arguments[i].data == nullptr) {
      fail("argument ", i, " of ", kernel.name, " has a null pointer to its value");
    }
    if (arguments[i].size != sizes[i]) {
      fail("argument ", i, " of ", kernel.name, " has ", arguments[i].size,
           " bytes, but the parameter has ", sizes[i]);
    }
  }
}

}  // namespace

Module::Module(std::string_view image, Device device) : device_(device) {
  detail::check_image(image);
  if (device.is_cpu()) {
    fail<DeviceError>("a module holds CUDA code, which cannot run on the CPU: give a GPU");
  }
  const std::string terminated(image);
  void* module = nullptr;
  check_backend(device,
                backend_modules(device).load_module(device.index(), terminated.c_str(), &module));
  handle_ = detail::owned(module, device, backend_modules(device).free_module);
}

Module::Module(const void* image, Index bytes, Device device)
    : Module(bytes_at(image, bytes), device) {}

Module Module::from_file(const std::filesystem::path& path, Device device) {
  const std::string image = content_of(path);
  try {
    return {image, device};
  } catch (const ValueError& error) {
    fail(path.string(), ": ", error.what());
  }
}

Kernel Module::kernel(const std::string& name) const {
  if (name.find('\0') != std::string::npos) fail("a kernel's name cannot hold a NUL");
  detail::LoadedKernel kernel{handle_, device_, name};
  const Device device = device_;
  check_backend(device, backend_modules(device).find_function(device.index(), handle_.get(),
                                                              name.c_str(), &kernel.function));
  for (Index position = 0, size = 0;; ++position) {
    check_backend(device, backend_modules(device).parameter_size(
                              device.index(), kernel.function.handle, position, &size));
    if (size == 0) break;
    kernel.parameter_sizes.push_back(size);
  }
  return Kernel(std::make_shared<const detail::LoadedKernel>(std::move(kernel)));
}

const std::string& Kernel::name() const { return loaded_->name; }

Device Kernel::device() const { return loaded_->device; }

const std::vector<Index>& Kernel::parameter_sizes() const { return loaded_->parameter_sizes; }

const void* Kernel::address_of(ConstView array, Index position) const {
  if (array.device != device()) {
    fail("argument ", position, " of ", name(), " is on ", array.device.name(),
         " but the kernel is on ", device().name());
  }
  detail::check_view(array, "a kernel's argument");
  if (array.size() > 0 && !detail::is_packed(array) && !detail::is_packed(array.transposed())) {
    fail("argument ", position, " of ", name(),
         " has gaps or runs backwards, and a kernel gets only its address");
  }
  return array.data;
}

void Kernel::launch_list(const Stream* stream, const LaunchConfig& config,
                         std::span<const KernelArgument> arguments) const {
  if (stream != nullptr && stream->device() != device()) {
    fail("the stream is on ", stream->device().name(), " but ", name(), " is on ", device().name());
  }
  const auto& [blocks, threads, shared_bytes] = config;
  const sparsa_grid grid{
      {blocks.x, blocks.y, blocks.z}, {threads.x, threads.y, threads.z}, shared_bytes};
  check_grid(grid, *loaded_);
  check_arguments(arguments, *loaded_);
  if (blocks.x == 0) return;

  std::vector<const void*> values(arguments.size());
  std::ranges::transform(arguments, values.begin(), &KernelArgument::data);
  check_backend(device(), backend_modules(device()).launch_function(
                              device().index(), stream != nullptr ? stream->handle() : nullptr,
                              loaded_->function.handle, &grid, values.data()));
}

}  // namespace sparsa
