// sparsa._core: reading, writing dense arrays, and what the package's own formats share with text.
#include "io/file.hpp"
#include "io/malformed.hpp"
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

  namespace io = detail::io;
  py::class_<io::OutputFile>(m, "OutputFile")
      .def(py::init<std::string, std::string>(), NoGil())
      .def("descriptor", &io::OutputFile::descriptor)
      .def("draft", [](const io::OutputFile& self) { return py::bytes(self.draft().native()); })
      .def("finish", &io::OutputFile::finish, NoGil())
      .def("discard", &io::OutputFile::discard);
  m.attr("free_rows") = io::free_rows;
  m.attr("max_rows_per_entry") = io::max_rows_per_entry;
  m.attr("free_inflated_bytes") = io::free_inflated_bytes;
  m.attr("max_expansion") = io::max_expansion;
}

}  // namespace sparsa::python
