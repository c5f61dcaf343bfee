// sparsa.h: devices.
#include <sparsa/properties.hpp>

#include "capi/arguments.hpp"
#include "core/message.hpp"

using namespace sparsa::capi;

sparsa_status sparsa_device_find(const char* name, sparsa_device* device) {
  return guarded(__func__, [&] {
    check_pointer(device, "device");
    *device = from_device(sparsa::Device(to_text(name, "name")));
  });
}

sparsa_status sparsa_devices(sparsa_device* devices, int64_t capacity, int64_t* count) {
  return guarded(__func__, [&] {
    check_list(devices, "devices", capacity, count);
    std::vector<sparsa_device> found;
    for (const sparsa::Device device : sparsa::devices()) found.push_back(from_device(device));
    fill_list(found, devices, capacity, count);
  });
}

sparsa_status sparsa_why_no_gpu(char* reason, int64_t capacity) {
  return guarded(__func__, [&] {
    check_pointer(reason, "reason");
    if (capacity < 1) sparsa::detail::fail("capacity is ", capacity, "; it must be at least 1");
    reason[sparsa::why_no_gpu().copy(reason, capacity - 1)] = '\0';
  });
}

sparsa_status sparsa_device_describe(sparsa_device device, sparsa_device_info* info) {
  return guarded(__func__, [&] {
    sparsa_device_info filled = sized(info, "info");
    const sparsa::Device described = to_device(device);
    filled.memory_in_use = described.memory_in_use();
    copy_text(described.name(), filled.name);
    copy_text(described.description(), filled.description);
    *info = filled;
  });
}

sparsa_status sparsa_device_get_properties(sparsa_device device,
                                           sparsa_device_properties* properties) {
  return guarded(__func__, [&] {
    sparsa_device_properties& filled = sized(properties, "properties");
    const sparsa::DeviceProperties found = sparsa::device_properties(to_device(device));
    filled.memory = found.memory;
    filled.processors = found.processors;
    filled.compute_capability = found.compute_capability;
    copy_text(found.model, filled.model);
  });
}

sparsa_status sparsa_device_synchronize(sparsa_device device) {
  return guarded(__func__, [&] { to_device(device).synchronize(); });
}

sparsa_status sparsa_device_release_memory(sparsa_device device) {
  return guarded(__func__, [&] { to_device(device).release_memory(); });
}

sparsa_status sparsa_device_wait_for_stream(sparsa_device device, void* stream) {
  return guarded(__func__, [&] { to_device(device).wait_for_stream(stream); });
}

sparsa_status sparsa_device_signal_stream(sparsa_device device, void* stream) {
  return guarded(__func__, [&] { to_device(device).signal_stream(stream); });
}
