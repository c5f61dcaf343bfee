// sparsa._core: reading, writing dense arrays, and what the package's own formats share with text.
#include "io/file.hpp"
#include "io/malformed.hpp"
#include "io/read.hpp"
#include "module.hpp"

namespace sparsa::python {

void define_files(py::module_& m) {
  namespace io = detail::io;
  m.def(
      "read",
      [](const std::string& path, int role, const std::string& name, std::optional<int> symmetry) {
        io::Request request{static_cast<io::Role>(role), name, {}};
        if (symmetry) request.symmetry = static_cast<io::Symmetry>(*symmetry);
        io::Content content = io::read_content(path, request);
        using Result = std::pair<std::variant<Csr, Array>, std::optional<Array>>;
        std::optional<Array> b;
        if (content.right_side) b = own(std::move(*content.right_side), 2);
        auto* dense = std::get_if<Dense>(&content.matrix);
        if (dense != nullptr) return Result(own(std::move(*dense), 2), std::move(b));
        return Result(std::get<Csr>(content.matrix), std::move(b));
      },
      NoGil());
  m.def(
      "write", [](const std::string& path, const Array& dense) { write(path, dense.view); },
      NoGil());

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
