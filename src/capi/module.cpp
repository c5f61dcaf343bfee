// sparsa.h: modules and kernels.
#include <sparsa/module.hpp>

#include "capi/stream.hpp"
#include "core/message.hpp"

struct sparsa_module {
  sparsa::Module value;
};
struct sparsa_kernel {
  sparsa::Kernel value;
};

using namespace sparsa::capi;

namespace {

sparsa::Dim3 to_dim3(sparsa_dim3 given) { return {given.x, given.y, given.z}; }
/// C clears the axes that an initialiser leaves out.
sparsa::Dim3 completed(sparsa_dim3 given) {
  return {given.x, given.y == 0 ? 1 : given.y, given.z == 0 ? 1 : given.z};
}
sparsa_dim3 from_dim3(sparsa::Dim3 found) { return {found.x, found.y, found.z}; }

}  // namespace

sparsa_status sparsa_module_create(const void* image, int64_t bytes, sparsa_device device,
                                   sparsa_module** result) {
  return created(__func__, result, [&] {
    check_pointer(image, "image");
    return sparsa::Module(image, bytes, to_device(device));
  });
}

sparsa_status sparsa_module_from_file(const char* path, sparsa_device device,
                                      sparsa_module** result) {
  return created(__func__, result, [&] {
    return sparsa::Module::from_file(to_text(path, "path"), to_device(device));
  });
}

sparsa_status sparsa_module_kernel(const sparsa_module* module, const char* name,
                                   sparsa_kernel** result) {
  return created(__func__, result,
                 [&] { return object(module, "module").kernel(to_text(name, "name")); });
}

sparsa_status sparsa_module_free(sparsa_module* module) { return freed(module); }

sparsa_status sparsa_launch_config_covering(const sparsa_dim3* size, const sparsa_dim3* block,
                                            sparsa_launch_config* config) {
  return guarded(__func__, [&] {
    using sparsa::LaunchConfig;
    const sparsa::Dim3 items = completed(required(size, "size"));
    const LaunchConfig found = block != nullptr ? LaunchConfig::covering(items, completed(*block))
                                                : LaunchConfig::covering(items);
    sized(config, "config") = {sizeof *config, from_dim3(found.grid), from_dim3(found.block), 0};
  });
}

sparsa_status sparsa_kernel_parameter_sizes(const sparsa_kernel* kernel, int64_t* sizes,
                                            int64_t capacity, int64_t* count) {
  return guarded(__func__, [&] {
    check_list(sizes, "sizes", capacity, count);
    fill_list(object(kernel, "kernel").parameter_sizes(), sizes, capacity, count);
  });
}

sparsa_status sparsa_kernel_launch(const sparsa_kernel* kernel, const sparsa_stream* stream,
                                   const sparsa_launch_config* config,
                                   const sparsa_kernel_argument* arguments, int64_t count) {
  return guarded(__func__, [&] {
    const sparsa_launch_config& given = sized(config, "config");
    const sparsa::Kernel& launched = object(kernel, "kernel");
    if (count > 0) check_pointer(arguments, "arguments");
    // Checked here too, since a wrong count would read past the caller's list.
    if (const auto wanted = std::ssize(launched.parameter_sizes()); count != wanted) {
      sparsa::detail::fail("count is ", count, ", but ", launched.name(), " takes ", wanted);
    }
    std::vector<sparsa::KernelArgument> list(count);
    for (int64_t i = 0; i < count; ++i) list[i] = {arguments[i].data, arguments[i].size};
    launched.launch_list(stream != nullptr ? &stream->value : nullptr,
                         {to_dim3(given.grid), to_dim3(given.block), given.shared_bytes}, list);
  });
}

sparsa_status sparsa_kernel_free(sparsa_kernel* kernel) { return freed(kernel); }
