// sparsa._core: devices.
#include "device/package_folders.hpp"
#include "device/survey.hpp"
#include "module.hpp"
#include "solve/select/placement.hpp"

namespace sparsa::python {

void define_devices(py::module_& m) {
  m.def(
      "device_index", [](const std::string& name) { return number_of(Device(name)); }, NoGil());
  m.def(
      "device_for_solve",
      [](Index entries, int holder, const std::string& name) {
        return number_of(detail::device_for_solve(entries, device_at(holder), name));
      },
      NoGil());
  m.def("one_solve_stays", &detail::one_solve_stays, NoGil());
  m.def(
      "devices",
      [] {
        std::vector<std::string> names;
        for (const Device device : devices()) names.push_back(device.name());
        return names;
      },
      NoGil());
  m.attr("solves_in_eigenproblem") = detail::solves_in_eigenproblem;
  m.def("set_package_folders", &detail::set_package_folders);
  m.attr("first_vulkan_device") = detail::gpus_in_layer;
  m.def(
      "survey_gpus",
      [] {
        std::vector<std::array<std::string, 4>> rows;
        for (const auto& gpu : detail::survey_gpus())
          rows.push_back({gpu.name, gpu.description, gpu.driver, gpu.problem});
        return rows;
      },
      NoGil());
  m.def("is_software", [](int device) { return detail::is_software(device_at(device)); });
  m.def("why_no_gpu", &why_no_gpu, NoGil());
  m.def(
      "description", [](int device) { return device_at(device).description(); }, NoGil());
  m.def(
      "synchronize", [](int device) { device_at(device).synchronize(); }, NoGil());
  m.def("memory_in_use", [](int device) { return device_at(device).memory_in_use(); });
  m.def("wait_for_stream", [](int device, std::uintptr_t stream) {
    device_at(device).wait_for_stream(reinterpret_cast<void*>(stream));
  });
  m.def("signal_stream", [](int device, std::uintptr_t stream) {
    device_at(device).signal_stream(reinterpret_cast<void*>(stream));
  });
}

}  // namespace sparsa::python
