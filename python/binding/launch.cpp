// Modules and launches. Arguments become bytes here, where that takes a fraction of Python's time.
#include "launch.hpp"

#include "core/message.hpp"

namespace sparsa::python {
namespace {

using detail::fail;
using Triple = std::tuple<Index, Index, Index>;

Dim3 to_dim3(const Triple& given) { return {get<0>(given), get<1>(given), get<2>(given)}; }
Triple from_dim3(Dim3 found) { return {found.x, found.y, found.z}; }

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Python's numbers have no width of their own, so they take the parameter's.
std::string argument_bytes(py::handle value, const Kernel& kernel, Index position) {
  const Index size = kernel.parameter_sizes()[position];
  PyObject* const object = value.ptr();
  if (PyFloat_Check(object)) {
    const double number = PyFloat_AsDouble(object);
    if (size == 8) return bytes_of(number);
    if (size == 4) return bytes_of(static_cast<float>(number));
  } else if (PyLong_Check(object)) {
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
    const std::uint64_t bits = overflow > 0 ? PyLong_AsUnsignedLongLong(object) : number;
    const bool past_64_bits = overflow < 0 || PyErr_Occurred() != nullptr;
    PyErr_Clear();
    if (past_64_bits || (size < 8 && (overflow != 0 || number < -(1LL << (8 * size - 1)) ||
                                      number >= 1LL << 8 * size))) {
      fail("argument ", position, " of ", kernel.name(), " is ", std::string(py::str(value)),
           ", which does not fit in ", size, " bytes");
    }
    if (size <= 8) return bytes_of(bits).substr(0, size);  // CUDA's hosts are little-endian.
  } else if (PyComplex_Check(object)) {
    const auto number = value.cast<Scalar>();
    if (size == 16) return bytes_of(number);
    if (size == 8) return bytes_of(std::complex<float>(number));
  } else if (PyBytes_Check(object)) {
    return value.cast<std::string>();
  } else {
    return bytes_of(value.is_none() ? nullptr
                                    : kernel.address_of(value.cast<const Array&>().view, position));
  }
  fail<TypeError>("argument ", position, " of ", kernel.name(), " is a Python ",
                  Py_TYPE(object)->tp_name, ", but the parameter has ", size, " bytes");
}

void launch(const Kernel& kernel, const Stream* stream, const LaunchConfig& config,
            const py::list& arguments) {
  const std::size_t count = kernel.parameter_sizes().size();
  if (arguments.size() != count) {
    fail<TypeError>(kernel.name(), " takes ", count, count == 1 ? " argument" : " arguments",
                    ", not ", arguments.size());
  }
  std::vector<std::string> values(count);
  std::vector<KernelArgument> list(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = argument_bytes(arguments[i], kernel, static_cast<Index>(i));
    list[i] = {values[i].data(), std::ssize(values[i])};
  }
  const ReleasedGil released;
  kernel.launch_list(stream, config, list);
}

}  // namespace

void define_launches(py::module_& m) {
  py::class_<LaunchConfig>(m, "LaunchConfig")
      .def(py::init([](const Triple& grid, const Triple& block, Index shared_bytes) {
        return LaunchConfig{to_dim3(grid), to_dim3(block), shared_bytes};
      }))
      .def_property_readonly("grid", [](const LaunchConfig& c) { return from_dim3(c.grid); })
      .def_property_readonly("block", [](const LaunchConfig& c) { return from_dim3(c.block); })
      .def_readonly("shared_bytes", &LaunchConfig::shared_bytes);
  m.def("covering", [](const Triple& size, const std::optional<Triple>& block) {
    return block ? LaunchConfig::covering(to_dim3(size), to_dim3(*block))
                 : LaunchConfig::covering(to_dim3(size));
  });
  py::class_<Kernel>(m, "Kernel")
      .def_property_readonly("name", &Kernel::name)
      .def_property_readonly("device", [](const Kernel& k) { return number_of(k.device()); })
      .def_property_readonly("parameter_sizes", &Kernel::parameter_sizes)
      .def("launch", &launch)
      // pybind11 is slow to take None for a pointer.
      .def("launch_in_order",
           [](const Kernel& kernel, const LaunchConfig& config, const py::list& arguments) {
             launch(kernel, nullptr, config, arguments);
           });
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
      .def_property_readonly("device", [](const Module& self) { return number_of(self.device()); })
      .def("kernel", &Module::kernel, NoGil());
}

}  // namespace sparsa::python
