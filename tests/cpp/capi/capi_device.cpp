// sparsa.h: properties, buffers, streams, events, modules and sort.
#include "capi_guards.hpp"

namespace capi {
namespace {

using Buffer = Handle<sparsa_buffer, sparsa_buffer_free>;
using Stream = Handle<sparsa_stream, sparsa_stream_free>;
using Event = Handle<sparsa_event, sparsa_event_free>;
using Module = Handle<sparsa_module, sparsa_module_free>;
using Kernel = Handle<sparsa_kernel, sparsa_kernel_free>;

constexpr std::string_view no_kernels = ".version 7.0\n.target sm_75\n.address_size 64\n";

template <class T>
struct Uploaded {
  Buffer owner;
  sparsa_view view = sized<sparsa_view>();

  Uploaded(const std::vector<T>& elements, sparsa_device device) {
    const sparsa_view given = host_view(elements);
    REQUIRE_OK(sparsa_buffer_create(given.rows, given.dtype, device, owner.out()));
    REQUIRE_OK(sparsa_buffer_view(owner, &view));
    REQUIRE_OK(sparsa_copy(&given, &view));
  }
  std::vector<T> elements() const {
    std::vector<T> found(view.rows);
    const sparsa_view target = host_view(found);
    REQUIRE_OK(sparsa_copy(&view, &target));
    return found;
  }
};

TEST_CASE("C: keys are sorted in a buffer, and come back on a stream") {
  on_each_device([](sparsa_device device) {
    auto properties = sized<sparsa_device_properties>();
    CHECK_GUARDS(sparsa_device_get_properties, device, &properties);
    CHECK((properties.compute_capability > 0) == is_cuda(device));
    CHECK(properties.memory > 0);
    CHECK(properties.processors > 0);
    CHECK(properties.model[0] != 0);

    const Uploaded<uint32_t> keys({1, 4000000000U, 1}, device);
    const Uploaded<double> values({0, 1, 2}, device);
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_sort(&keys.view, nullptr, 2), "order: 2");
    CHECK_STATUS(SPARSA_TYPE_ERROR, sparsa_sort(&values.view, nullptr, 0), "float64");
    CHECK_GUARDS(sparsa_sort, &keys.view, Optional{&values.view}, SPARSA_DESCENDING);
    CHECK(values.elements() == std::vector<double>{1, 0, 2});
    REQUIRE_OK(sparsa_sort(&keys.view, nullptr, SPARSA_ASCENDING));

    Buffer pinned;
    Stream stream;
    Event start;
    Event end;
    auto host = sized<sparsa_view>();
    void* handle = nullptr;
    int32_t done = 0;
    double seconds = -1;
    CHECK_GUARDS(sparsa_buffer_create, 3, SPARSA_UINT32, device, Buffer().out());
    CHECK_GUARDS(sparsa_buffer_pinned, 3, SPARSA_UINT32, device, pinned.out());
    CHECK_GUARDS(sparsa_buffer_view, pinned, &host);
    CHECK_GUARDS(sparsa_stream_create, device, stream.out());
    CHECK_GUARDS(sparsa_stream_handle, stream, &handle);
    CHECK((handle == nullptr) == (device == SPARSA_CPU));
    CHECK_GUARDS(sparsa_event_on_device, device, start.out());
    CHECK_GUARDS(sparsa_stream_wait, stream, start);
    CHECK_GUARDS(sparsa_stream_copy, stream, &keys.view, &host);
    CHECK_GUARDS(sparsa_event_on_stream, stream, end.out());
    void* mark = nullptr;
    REQUIRE_OK(sparsa_event_handle(end, &mark));
    CHECK((device == SPARSA_CPU ? mark == nullptr : mark != nullptr && mark != handle));
    CHECK_GUARDS(sparsa_event_synchronize, end);
    CHECK(static_cast<uint32_t*>(host.data)[2] == 4000000000U);
    CHECK_GUARDS(sparsa_event_done, end, &done);
    CHECK(std::exchange(done, 0) == 1);
    CHECK_GUARDS(sparsa_stream_synchronize, stream);
    CHECK_GUARDS(sparsa_stream_done, stream, &done);
    CHECK(done == 1);
    CHECK_GUARDS(sparsa_event_seconds_since, end, start, &seconds);
    CHECK(seconds > 0);
  });
}

TEST_CASE("C: a kernel is loaded and launched, or refused with the cause") {
  on_each_device([](sparsa_device device) {
    const sparsa_dim3 size{3, 0, 0};
    const sparsa_dim3 block{2, 0, 0};
    auto config = sized<sparsa_launch_config>();
    REQUIRE_OK(sparsa_launch_config_covering(&size, nullptr, &config));
    CHECK(config.grid.x == 1);
    CHECK(config.block.x == 4);
    CHECK_GUARDS(sparsa_launch_config_covering, &size, Optional{&block}, &config);
    CHECK(config.grid.x == 2);
    CHECK(config.block.x == 2);
    CHECK(config.grid.y * config.grid.z * config.block.y * config.block.z == 1);

    Module module;
    CHECK_STATUS(SPARSA_FILE_ERROR, sparsa_module_from_file("absent", device, module.out()));
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_module_create("\177ELF", 4, device, module.out()),
                 "truncated");
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_kernel_launch(nullptr, nullptr, &config, nullptr, 0),
                 "kernel is NULL");
    if (!is_cuda(device)) {
      CHECK_STATUS(SPARSA_DEVICE_ERROR,
                   sparsa_module_from_file("tests/kernels.ptx", device, module.out()), "CUDA code");
      return;
    }

    Kernel axpy;
    Stream stream;
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_module_create("leap;", 5, device, module.out()));
    CHECK_GUARDS(sparsa_module_create, no_kernels.data(), std::ssize(no_kernels), device,
                 Module().out());
    CHECK_GUARDS(sparsa_module_from_file, "tests/kernels.ptx", device, module.out());
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_module_kernel(module, "apxy", axpy.out()), "apxy");
    CHECK_GUARDS(sparsa_module_kernel, module, "axpy", axpy.out());
    sparsa_module_free(std::exchange(*module.out(), nullptr));
    std::vector<int64_t> sizes(4);
    int64_t count = 0;
    CHECK_GUARDS(sparsa_kernel_parameter_sizes, axpy, sizes.data(), 4, &count);
    CHECK(count == 4);
    CHECK(sizes == std::vector<int64_t>{8, 8, 8, 4});

    const Uploaded<double> x({1, 2, 3}, device);
    const double a = 2;
    const int32_t n = 3;
    sparsa_kernel_argument arguments[] = {{&a, 8}, {&x.view.data, 8}, {&x.view.data, 8}, {&n, 4}};
    const auto launch = [&](int64_t given) {
      return sparsa_kernel_launch(axpy, nullptr, &config, arguments, given);
    };
    REQUIRE_OK(sparsa_stream_create(device, stream.out()));
    CHECK_GUARDS(sparsa_kernel_launch, axpy, Optional{*stream.out()}, &config, arguments + 0, 4);
    REQUIRE_OK(launch(4));
    for (const int64_t given : {-1, 3, 5})
      CHECK_STATUS(SPARSA_VALUE_ERROR, launch(given), "takes 4");
    arguments[3].size = 8;
    CHECK_STATUS(SPARSA_VALUE_ERROR, launch(4), "argument 3", "8 bytes");
    arguments[0].data = nullptr;
    CHECK_STATUS(SPARSA_VALUE_ERROR, launch(4), "argument 0", "null");
    config.block.x = 1025;
    CHECK_STATUS(SPARSA_VALUE_ERROR, launch(4), "block.x");
    CHECK(x.elements() == std::vector<double>{9, 18, 27});
  });
}

}  // namespace
}  // namespace capi
