// sparsa._core: the public C++ interface, call for call. Enumerations cross as their numbers, and
// a device as its index. Checking and converting arguments is the package's job.
#include "module.hpp"

#include "core/spelling.hpp"

PYBIND11_MODULE(_core, m) {
  using namespace sparsa::python;
  m.attr("version") = sparsa::version();
  m.def("suggestion", &sparsa::detail::suggestion);
  define_errors(m);
  define_supervision(m);
  define_devices(m);
  define_arrays(m);
  define_user_work(m);
  define_blas(m);
  define_sparse(m);
  define_files(m);
  define_algebra(m);
  define_direct(m);
  define_eigenvalues(m);
  define_solvers(m);
  define_distributed(m);
  define_petsc(m);
  define_batch(m);
  define_lobpcg(m);
  define_lstsq(m);
}
