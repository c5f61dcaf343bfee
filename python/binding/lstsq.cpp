// sparsa._core: least squares, and the exponential.
#include <sparsa/expm.hpp>

#include "lstsq/arguments.hpp"
#include "lstsq/classic.hpp"
#include "options.hpp"

namespace sparsa::python {
namespace {

std::optional<View> view_if(const Array* array) {
  return array != nullptr ? std::optional(array->view) : std::nullopt;
}

/// After a failure x holds the best iterate, and the package raises with it.
template <class Map>
std::pair<Report, double> solve(const Map& a, const Array& b, const Array& x,
                                const LstsqOptions& options, const Array* x0) {
  LstsqReport report;
  try {
    lstsq_into(a, b.view, x.view, options, view_if(x0), &report);
  } catch (const ConvergenceError&) {  // NOLINT(bugprone-empty-catch): the report tells of it
  }
  return {Report(report), report.normal_residual};
}

template <class Map>
auto solve_classic(const Map& a, const Array& b, const Array& x, const LstsqOptions& options,
                   const Array* x0, double atol, double btol, double conlim,
                   const Array* variances) {
  const detail::ClassicOutcome o = detail::lstsq_classic(
      a, b.view, x.view, options, {atol, btol, conlim}, view_if(x0), view_if(variances));
  return std::tuple(o.stop, o.iterations, o.undamped, o.residual, o.normal, o.norm_x, o.norm_a,
                    o.condition);
}

template <class Map>
void exponential(const Map& a, const Array& b, const Array& times, const Array& x,
                 const std::string& device, Index max_products) {
  expm_multiply_into(a, b.view, to_std_vector<Scalar>(times.view), x.view, {device, max_products});
}

template <class Map>
void define_calls(py::module_& m) {
  m.def("lstsq", &solve<Map>, NoGil());
  m.def("lstsq_classic", &solve_classic<Map>, NoGil());
  m.def("expm_multiply", &exponential<Map>, NoGil());
}

}  // namespace

void define_lstsq(py::module_& m) {
  options_class(m, "LstsqOptions", detail::lstsq_options());
  define_calls<Csr>(m);
  define_calls<LinearOperator>(m);
}

}  // namespace sparsa::python
