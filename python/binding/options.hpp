// What the classes of options share.
#pragma once

#include <array>

#include "core/option_table.hpp"
#include "module.hpp"

namespace sparsa::python {

inline const char* word_for(std::optional<detail::Parameter::Kind> kind) {
  constexpr std::array words{"word", "integer", "real", "array", "word", "node", "nodes", "matrix"};
  return kind ? words.at(static_cast<std::size_t>(*kind)) : "";
}

template <class Options>
auto options_class(py::module_& m, const char* name, detail::OptionTable<Options> table) {
  const auto kind = [table](const Options&, std::string_view key) {
    for (const auto& option : table) {
      if (option.parameter->name == key) return word_for(option.parameter->kind);
    }
    return "";
  };
  py::class_<Options> made(m, name);
  made.def(py::init()).def("set", &Options::set, NoGil()).def("kind", kind);
  return made;
}

}  // namespace sparsa::python
