// sparsa._core: the public C++ interface, call for call. Enumerations cross as their numbers, and
// a device as its index. Checking and converting arguments is the package's job.
#include "module.hpp"

#include "device/package_folders.hpp"
#include "given_order.hpp"
#include "matrix/pattern_cells.hpp"
#include "solve/placement.hpp"

namespace sparsa::python {
namespace {

template <class Matrix, ConstView (Matrix::*stored)() const>
Array stored_array(const Matrix& matrix) {
  const ConstView view = (matrix.*stored)();
  const View unwritten(const_cast<void*>(view.data), view.dtype, view.device, view.rows);
  return {unwritten, 1, false, std::make_shared<Matrix>(matrix)};
}

py::tuple shape_of(const Array& array) {
  if (array.ndim == 1) return py::make_tuple(array.view.rows);
  return py::make_tuple(array.view.rows, array.view.cols);
}

std::optional<Array> array_at(py::handle owner, std::uintptr_t address, int dtype, int device,
                              const py::tuple& shape, const py::tuple& strides, bool in_bytes) {
  Axes axes{.count = static_cast<int>(shape.size())};
  for (int axis = 0; axis < axes.count && axis < 2; ++axis) {
    axes.sizes.at(axis) = shape[axis].cast<Index>();
    axes.strides.at(axis) = strides[axis].cast<Index>() * (in_bytes ? 1 : size_of(Dtype(dtype)));
  }
  return borrow_address(owner.ptr(), reinterpret_cast<void*>(address), Dtype(dtype),
                        device_at(device), axes, true);
}

/// The real (0) or imaginary (1) parts of a complex array.
Array part_of(Array array, int part) {
  View& view = array.view;
  view.dtype = view.dtype == Dtype::complex64 ? Dtype::float32 : Dtype::float64;
  if (view.size() > 0) view.data = static_cast<char*>(view.data) + part * size_of(view.dtype);
  view.row_stride *= 2;
  view.col_stride *= 2;
  return array;
}

void define_devices(py::module_& m) {
  m.def(
      "device_index", [](const std::string& name) { return Device(name).index(); }, NoGil());
  m.def(
      "device_for_solve",
      [](Index entries, int holder, const std::string& name) {
        return detail::device_for_solve(entries, device_at(holder), name).index();
      },
      NoGil());
  m.def(
      "devices",
      [] {
        std::vector<std::string> names;
        for (const Device device : devices()) names.push_back(device.name());
        return names;
      },
      NoGil());
  m.attr("solves_in_eigenproblem") = detail::solves_in_eigenproblem;
  m.def("set_package_folders", &detail::set_package_folders);
  m.def("why_no_gpu", &why_no_gpu, NoGil());
  m.def(
      "description", [](int device) { return device_at(device).description(); }, NoGil());
  m.def(
      "synchronize", [](int device) { device_at(device).synchronize(); }, NoGil());
  m.def("memory_in_use", [](int device) { return device_at(device).memory_in_use(); });
  m.def("wait_for_stream", [](int device, std::uintptr_t stream) {
    device_at(device).wait_for_stream(reinterpret_cast<void*>(stream));
  });
  m.def("signal_stream", [](int device, std::uintptr_t stream) {
    device_at(device).signal_stream(reinterpret_cast<void*>(stream));
  });
}

void define_arrays(py::module_& m) {
  py::class_<Array>(m, "Array")
      .def_readonly("ndim", &Array::ndim)
      .def_readonly("writable", &Array::writable)
      .def_property_readonly("shape", &shape_of)
      .def_property_readonly("dtype", [](const Array& a) { return static_cast<int>(a.view.dtype); })
      .def_property_readonly("device", [](const Array& a) { return a.view.device.index(); })
      .def_property_readonly(
          "address", [](const Array& a) { return reinterpret_cast<std::uintptr_t>(a.view.data); })
      .def("facts",
           [](const Array& a) {
             return py::make_tuple(static_cast<int>(a.view.dtype), a.view.device.index(),
                                   shape_of(a));
           })
      .def("part", &part_of)
      .def("columns",
           [](const Array& a, Index first, Index count) {
             return Array{a.view.columns(first, count), 2, a.writable, a.owner};
           })
      .def("transposed",
           [](const Array& a) {
             return Array{a.view.transposed(), 2, a.writable, a.owner};
           })
      .def("lend", [](const Array& a, bool versioned, bool copied) {
        PyObject* capsule = lend_dlpack(a, versioned, copied);
        if (capsule == nullptr) throw py::error_already_set();
        return py::reinterpret_steal<py::object>(capsule);
      });
  m.def("borrow_buffer",
        [](py::handle memory, int dtype) { return borrow_buffer(memory.ptr(), Dtype(dtype)); });
  m.def("borrow_address", &array_at);
  m.def("borrow_dlpack", [](py::handle capsule) { return borrow_dlpack(capsule.ptr()); });
  m.def(
      "allocate",
      [](Index rows, Index cols, int ndim, int dtype, int device, bool cleared) {
        const Device where = device_at(device);
        return own(cleared ? Dense(rows, cols, Dtype(dtype), where)
                           : Dense::empty(rows, cols, Dtype(dtype), where),
                   ndim);
      },
      NoGil());
  m.def(
      "copy", [](const Array& from, const Array& to) { copy(from.view, to.view); }, NoGil());
}

void define_blas(py::module_& m) {
  m.def(
      "axpy", [](Scalar alpha, const Array& x, const Array& y) { axpy(alpha, x.view, y.view); },
      NoGil());
  m.def(
      "scal", [](Scalar alpha, const Array& x) { scal(alpha, x.view); }, NoGil());
  m.def(
      "dot", [](const Array& x, const Array& y) { return dot(x.view, y.view); }, NoGil());
  m.def(
      "nrm2", [](const Array& x) { return nrm2(x.view); }, NoGil());
  m.def(
      "gemv",
      [](Scalar alpha, const Array& a, const Array& x, Scalar beta, const Array& y, int op) {
        gemv(alpha, a.view, x.view, beta, y.view, Op(op));
      },
      NoGil());
  m.def(
      "gemm",
      [](Scalar alpha, const Array& a, const Array& b, Scalar beta, const Array& c, int op_a,
         int op_b) { gemm(alpha, a.view, b.view, beta, c.view, Op(op_a), Op(op_b)); },
      NoGil());
}

/// What Csr and Coo share.
template <class Matrix>
py::class_<Matrix> define_matrix(py::module_& m, const char* name) {
  return py::class_<Matrix>(m, name)
      .def_static(
          "from_arrays",
          [](Index rows, Index cols, const Array& values, const Array& first, const Array& second,
             std::optional<int> device) {
            if (!device) return Matrix(rows, cols, values.view, first.view, second.view);
            const auto moved = [&](const Array& a) { return Buffer(a.view, device_at(*device)); };
            return Matrix(rows, cols, moved(values), moved(first), moved(second));
          },
          NoGil())
      .def_property_readonly("shape", [](const Matrix& a) { return std::pair(a.rows(), a.cols()); })
      .def_property_readonly("nnz", &Matrix::nnz)
      .def_property_readonly("dtype", [](const Matrix& a) { return static_cast<int>(a.dtype()); })
      .def_property_readonly("device", [](const Matrix& a) { return a.device().index(); })
      .def("values", &stored_array<Matrix, &Matrix::values>)
      .def(
          "to", [](const Matrix& a, int device) { return a.to(device_at(device)); }, NoGil())
      .def(
          "astype", [](const Matrix& a, int dtype) { return a.astype(Dtype(dtype)); }, NoGil())
      .def(
          "spmv",
          [](const Matrix& a, Scalar alpha, const Array& x, Scalar beta, const Array& y, int op,
             int algorithm) {
            spmv(alpha, a, x.view, beta, y.view, {Op(op), Algorithm(algorithm)});
          },
          NoGil())
      .def(
          "write", [](const Matrix& a, const std::string& path) { write(path, a); }, NoGil());
}

void define_sparse(py::module_& m) {
  auto coo = define_matrix<Coo>(m, "Coo");
  auto csr = define_matrix<Csr>(m, "Csr");
  coo.def("row_indices", &stored_array<Coo, &Coo::row_indices>)
      .def("col_indices", &stored_array<Coo, &Coo::col_indices>)
      .def(
          "to_csr", [](const Coo& a) { return Csr(a); }, NoGil());
  csr.def("columns", &stored_array<Csr, &Csr::columns>)
      .def("offsets", &stored_array<Csr, &Csr::offsets>)
      .def_static(
          "from_dense", [](const Array& dense) { return Csr::from_dense(dense.view); }, NoGil())
      .def(
          "to_coo", [](const Csr& a) { return Coo(a); }, NoGil())
      .def(
          "to_dense", [](const Csr& a) { return own(a.to_dense(), 2); }, NoGil())
      .def(
          "with_values", [](const Csr& a, const Array& v) { return a.with_values(v.view); },
          NoGil())
      .def(
          "stored_positions", [](const Csr& a) { return own_list(stored_positions(a)); }, NoGil())
      .def(
          "count_in_cells",
          [](const Csr& a, int height, int width) {
            return own_list(detail::count_in_cells(a, height, width));
          },
          NoGil())
      .def("transpose", &Csr::transpose, NoGil())
      .def("adjoint", &Csr::adjoint, NoGil())
      .def(
          "prepare_spmv",
          [](const Csr& a, int algorithm) {
            const SpmvPlanInfo plan = prepare_spmv(a, {Op::none, Algorithm(algorithm)});
            return std::pair(plan.route, plan.bytes);
          },
          NoGil());
}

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

}  // namespace
}  // namespace sparsa::python

PYBIND11_MODULE(_core, m) {
  using namespace sparsa::python;
  m.attr("version") = sparsa::version();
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
  define_batch(m);
  define_lobpcg(m);
  define_lstsq(m);
}
