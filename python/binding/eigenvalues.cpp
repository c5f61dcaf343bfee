// sparsa._core: eigenvalues and singular values.
#include <sparsa/eigenvalues.hpp>

#include "callbacks.hpp"
#include "eigen/arpack_modes.hpp"
#include "eigen/options.hpp"
#include "options.hpp"

namespace sparsa::python {
namespace {

/// The values, the blocks of vectors, the residuals and the report. After a failure they are those
/// that converged, and the package raises with them.
using Found = std::tuple<Array, std::vector<Array>, std::vector<double>, Report>;

Found found(Eigenpairs pairs) {
  return {own(std::move(pairs.values), 1),
          {own(std::move(pairs.vectors), 2)},
          pairs.residuals,
          pairs.report};
}

Found found(SingularTriplets triplets) {
  return {own(std::move(triplets.values), 1),
          {own(std::move(triplets.vectors), 2), own(std::move(triplets.right_vectors), 2)},
          triplets.residuals,
          triplets.report};
}

template <class System>
Found find(const std::string& function, const System& a, EigenOptions& options, py::handle callback,
           const detail::ArpackMode& mode) {
  options.callback = calling_progress(callback);
  try {
    if (function == "svds") return found(svds(a, options));
    return found(detail::find_pairs(a, options, function == "eigsh", mode));
  } catch (const EigenConvergenceError& error) {
    return found(error.result());
  } catch (const SvdsConvergenceError& error) {
    return found(error.result());
  }
}

template <std::optional<Dense> EigenOptions::*Field>
void set_array(EigenOptions& options, const Array& array) {
  options.*Field = Dense(array.view);
}

}  // namespace

void define_eigenvalues(py::module_& m) {
  options_class(m, "EigenOptions", detail::eigen_options())
      .def("set_M", [](EigenOptions& o, const Csr& mass) { o.m.emplace(mass); })
      .def("set_M", [](EigenOptions& o, const LinearOperator& mass) { o.m.emplace(mass); })
      .def("set_inverse", [](EigenOptions& o, const LinearOperator& given) { o.inverse = given; })
      .def("set_preconditioner",
           [](EigenOptions& o, const LinearOperator& given) { o.preconditioner = given; })
      .def("set_x0", &set_array<&EigenOptions::x0>, NoGil())
      .def("set_near_nullspace", &set_array<&EigenOptions::near_nullspace>, NoGil())
      .def("set_coordinates", &set_array<&EigenOptions::coordinates>, NoGil());
  py::class_<detail::ArpackMode>(m, "ArpackMode")
      .def(py::init<bool, std::optional<Scalar>, bool>());
  m.def("find_spectrum", &find<Csr>, NoGil());
  m.def("find_spectrum", &find<LinearOperator>, NoGil());
}

}  // namespace sparsa::python
