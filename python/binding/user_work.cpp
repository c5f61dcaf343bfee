// Buffers, streams, events, modules and sort.
#include "module.hpp"

namespace sparsa::python {
namespace {

using Triple = std::tuple<Index, Index, Index>;

Dim3 to_dim3(const Triple& given) { return {get<0>(given), get<1>(given), get<2>(given)}; }
Triple from_dim3(Dim3 found) { return {found.x, found.y, found.z}; }

template <class Object>
int device_of(const Object& object) {
  return object.device().index();
}

void define_memory(py::module_& m) {
  m.def(
      "device_properties",
      [](int device) {
        const DeviceProperties found = device_properties(device_at(device));
        return std::tuple(found.model, found.memory, found.processors, found.compute_capability);
      },
      NoGil());
  m.def(
      "release_memory", [](int device) { device_at(device).release_memory(); }, NoGil());
  m.def(
      "allocate_buffer",
      [](Index size, int dtype, int device, bool cleared) {
        const Device where = device_at(device);
        return own(
            cleared ? Buffer(size, Dtype(dtype), where) : Buffer::empty(size, Dtype(dtype), where),
            1);
      },
      NoGil());
  m.def(
      "allocate_pinned",
      [](Index size, int dtype, int device) {
        return own(Buffer::pinned(size, Dtype(dtype), device_at(device)), 1);
      },
      NoGil());
  m.def(
      "sort",
      [](const Array& keys, const Array* values, bool descending) {
        const SortOrder order = descending ? SortOrder::descending : SortOrder::ascending;
        return values != nullptr ? sort(keys.view, values->view, order) : sort(keys.view, order);
      },
      NoGil());
}

void define_streams(py::module_& m) {
  py::class_<Stream> stream(m, "Stream");
  py::class_<Event>(m, "Event")
      .def(py::init<const Stream&>())
      .def(py::init([](int device) { return Event(device_at(device)); }))
      .def_property_readonly("device", &device_of<Event>)
      .def("done", &Event::done)
      .def("synchronize", &Event::synchronize, NoGil())
      .def("seconds_since", &Event::seconds_since, NoGil());
  stream.def(py::init([](int device) { return Stream(device_at(device)); }))
      .def_property_readonly("device", &device_of<Stream>)
      .def_property_readonly(
          "handle", [](const Stream& s) { return reinterpret_cast<std::uintptr_t>(s.handle()); })
      .def(
          "copy",
          [](const Stream& s, const Array& from, const Array& to) { s.copy(from.view, to.view); },
          NoGil())
      .def("wait", &Stream::wait, NoGil())
      .def("done", &Stream::done)
      .def("synchronize", &Stream::synchronize, NoGil());
}

void define_modules(py::module_& m) {
  m.def("covering", [](const Triple& size, const std::optional<Triple>& block) {
    const LaunchConfig found = block ? LaunchConfig::covering(to_dim3(size), to_dim3(*block))
                                     : LaunchConfig::covering(to_dim3(size));
    return std::pair(from_dim3(found.grid), from_dim3(found.block));
  });
  py::class_<Kernel>(m, "Kernel")
      .def_property_readonly("name", &Kernel::name)
      .def_property_readonly("device", &device_of<Kernel>)
      .def_property_readonly("parameter_sizes", &Kernel::parameter_sizes)
      .def("address_of",
           [](const Kernel& kernel, const Array& array, Index position) {
             return reinterpret_cast<std::uintptr_t>(kernel.address_of(array.view, position));
           })
      .def(
          "launch",
          [](const Kernel& kernel, const Stream* stream, const Triple& grid, const Triple& block,
             Index shared_bytes, const std::vector<std::string>& values) {
            std::vector<KernelArgument> list;
            for (const std::string& value : values) {
              list.push_back({value.data(), std::ssize(value)});
            }
            kernel.launch_list(stream, {to_dim3(grid), to_dim3(block), shared_bytes}, list);
          },
          NoGil());
  py::class_<Module>(m, "Module")
      .def(py::init([](const std::string& image, int device) {
        const ReleasedGil released;
        return Module(image, device_at(device));
      }))
      .def_static(
          "from_file",
          [](const std::string& path, int device) {
            return Module::from_file(path, device_at(device));
          },
          NoGil())
      .def_property_readonly("device", &device_of<Module>)
      .def("kernel", &Module::kernel, NoGil());
}

}  // namespace

void define_user_work(py::module_& m) {
  define_memory(m);
  define_streams(m);
  define_modules(m);
}

}  // namespace sparsa::python
