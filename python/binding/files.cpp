// sparsa._core: reading, and writing dense arrays.
#include "module.hpp"

namespace sparsa::python {

void define_files(py::module_& m) {
  m.def(
      "read",
      [](const std::string& path) -> std::variant<Csr, Array> {
        auto matrix = read_any(path);
        if (auto* dense = std::get_if<Dense>(&matrix)) return own(std::move(*dense), 2);
        return std::get<Csr>(matrix);
      },
      NoGil());
  m.def(
      "write", [](const std::string& path, const Array& dense) { write(path, dense.view); },
      NoGil());
}

}  // namespace sparsa::python
