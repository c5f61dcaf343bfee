// sparsa._core: what stands behind sparsa.petsc.PC.
#include "loaded_mpi.hpp"
#include "module.hpp"
#include "petsc/adapter.hpp"

namespace sparsa::python {
namespace {

using detail::PetscAdapter;
/// Whether it has the constant, and its other vectors.
using GivenSpace = std::pair<bool, std::vector<Array>>;

std::vector<ConstView> views_of_all(const std::vector<Array>& arrays) {
  std::vector<ConstView> views;
  views.reserve(arrays.size());
  for (const Array& each : arrays) views.emplace_back(each.view);
  return views;
}

void take_system(PetscAdapter& adapter, Index first_row, Index all_columns, const Array& offsets,
                 const Array& columns, const Array& values, Index block_size,
                 const GivenSpace& null, const GivenSpace& near_null, const Array* coordinates,
                 const std::vector<Array>& fields) {
  adapter.take({first_row,
                all_columns,
                offsets.view,
                columns.view,
                values.view,
                block_size,
                {null.first, views_of_all(null.second)},
                {near_null.first, views_of_all(near_null.second)},
                coordinates != nullptr ? std::optional<ConstView>(coordinates->view) : std::nullopt,
                views_of_all(fields)});
}

}  // namespace

void define_petsc(py::module_& m) {
  py::class_<PetscAdapter>(m, "PetscAdapter")
      .def(py::init([] { return std::make_unique<PetscAdapter>(nullptr, 0); }))
      .def(py::init([](const std::string& module, std::uintptr_t comm,
                       const std::map<std::string, std::intptr_t>& facts) {
        const detail::MpiLibrary mpi = loaded_mpi(module, facts);
        return std::make_unique<PetscAdapter>(&mpi, comm);
      }))
      .def("set_options", &PetscAdapter::set_options, NoGil())
      .def("take", &take_system, NoGil())
      .def("release", &PetscAdapter::release, NoGil())
      .def("replaces", &PetscAdapter::replaces)
      .def("serve", &PetscAdapter::serve, NoGil())
      .def("start", [](PetscAdapter& self, const Array& b, const Array& x,
                       bool guessed) { return self.start(b.view, x.view, guessed); })
      .def(
          "apply",
          [](PetscAdapter& self, const Array& b, const Array& x, bool transposed) {
            return static_cast<int>(self.apply(b.view, x.view, transposed));
          },
          NoGil())
      .def("complaint", &PetscAdapter::complaint)
      .def("description", &PetscAdapter::description);
}

}  // namespace sparsa::python
