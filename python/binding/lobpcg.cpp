// sparsa._core: the iteration behind sparsa.linalg.lobpcg.
#include "eigen/lobpcg/plain_lobpcg.hpp"
#include "module.hpp"

namespace sparsa::python {

void define_lobpcg(py::module_& m) {
  m.def(
      "lobpcg",
      [](const MatrixOrOperator& a, const std::optional<MatrixOrOperator>& mass,
         const LinearOperator* preconditioner, const Array& x, const Array* y, bool largest,
         Index steps, double atol, int device) {
        EigenOptions options{.k = x.view.cols,
                             .m = mass,
                             .which = largest ? "largest" : "smallest",
                             .device = device_at(device).name(),
                             .maxiter = steps,
                             .x0 = Dense(x.view)};
        if (preconditioner != nullptr) options.preconditioner = *preconditioner;
        detail::LobpcgTrace trace = detail::plain_lobpcg(
            a, options, y != nullptr ? std::optional(Dense(y->view)) : std::nullopt, atol);
        return std::tuple(trace.values, trace.residuals, own(std::move(trace.vectors), 2));
      },
      NoGil());
}

}  // namespace sparsa::python
