// Buffers, streams, events and sort.
#include "launch.hpp"

namespace sparsa::python {
namespace {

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
      .def_property_readonly("device", [](const Event& e) { return number_of(e.device()); })
      .def_property_readonly(
          "handle", [](const Event& e) { return reinterpret_cast<std::uintptr_t>(e.handle()); })
      .def("done", &Event::done)
      .def("synchronize", &Event::synchronize, NoGil())
      .def("seconds_since", &Event::seconds_since, NoGil());
  py::class_<Context>(m, "Context")
      .def(py::init([](int device, std::uintptr_t handle) {
        return Context(device_at(device), reinterpret_cast<void*>(handle));
      }))
      .def_property_readonly("device", [](const Context& c) { return number_of(c.device()); })
      .def_property_readonly(
          "stream", [](const Context& c) { return reinterpret_cast<std::uintptr_t>(c.stream()); })
      .def("capturing", &Context::capturing)
      .def("enter", &Context::enter)
      .def("leave", &Context::leave);
  stream.def(py::init([](int device) { return Stream(device_at(device)); }))
      .def_property_readonly("device", [](const Stream& s) { return number_of(s.device()); })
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

}  // namespace

void define_user_work(py::module_& m) {
  define_memory(m);
  define_streams(m);
  define_launches(m);
}

}  // namespace sparsa::python
