#include "capi_support.hpp"

namespace capi {

using support::Values;

sparsa_dtype dtype_for(sparsa::Dtype dtype) {
  switch (dtype) {
    case sparsa::Dtype::float32: return SPARSA_FLOAT32;
    case sparsa::Dtype::float64: return SPARSA_FLOAT64;
    case sparsa::Dtype::complex64: return SPARSA_COMPLEX64;
    case sparsa::Dtype::complex128: return SPARSA_COMPLEX128;
    case sparsa::Dtype::int32: return SPARSA_INT32;
    case sparsa::Dtype::uint32: return SPARSA_UINT32;
    default: return SPARSA_INT64;
  }
}

sparsa_device device_for(sparsa::Device device) {
  sparsa_device found = -1;
  REQUIRE_OK(sparsa_device_find(device.name().c_str(), &found));
  return found;
}

void on_each_device(const std::function<void(sparsa_device)>& body) {
  support::on_each_device([&](sparsa::Device device) { body(device_for(device)); });
}

bool is_cuda(sparsa_device device) {
  sparsa_device_info info{};
  info.struct_size = sizeof info;
  REQUIRE_OK(sparsa_device_describe(device, &info));
  return std::string_view(info.name).starts_with("cuda");
}

Array::Array(const Values& values, sparsa_dtype dtype, sparsa_device device, int64_t cols,
             sparsa_layout layout) {
  const int64_t rows = std::ssize(values) / cols;
  REQUIRE_OK(sparsa_dense_create(rows, cols, dtype, device, layout, owner.out()));
  REQUIRE_OK(sparsa_dense_view(owner, &view));
  sparsa_view source = host_view(values);
  source.rows = rows;
  source.cols = source.row_stride = cols;
  if (dtype == SPARSA_FLOAT32 || dtype == SPARSA_FLOAT64) {
    source.dtype = SPARSA_FLOAT64;
    source.row_stride *= 2;
    source.col_stride *= 2;
  }
  REQUIRE_OK(sparsa_copy(&source, &view));
}

Values values_of(const sparsa_view* view) {
  Values values(view->rows * view->cols);
  const sparsa_view target{sizeof target, values.data(), SPARSA_COMPLEX128, SPARSA_CPU,
                           view->rows,    view->cols,    view->cols,        1};
  REQUIRE_OK(sparsa_copy(view, &target));
  return values;
}

Values values_of(sparsa_dense* dense) {
  auto view = sized<sparsa_view>();
  REQUIRE_OK(sparsa_dense_view(dense, &view));
  return values_of(&view);
}

Values values_of(const sparsa_csr* a) {
  Dense dense;
  REQUIRE_OK(sparsa_csr_to_dense(a, SPARSA_COLUMN_MAJOR, dense.out()));
  return values_of(dense);
}

Coo make_coo(const support::Model& model, sparsa_dtype dtype, sparsa_device device) {
  const Array values(model.values, dtype, SPARSA_CPU);
  const sparsa_view rows = host_view(model.row_indices);
  const sparsa_view cols = host_view(model.col_indices);
  Coo on_host;
  Coo moved;
  REQUIRE_OK(sparsa_coo_create(model.rows, model.cols, values, &rows, &cols, 0, on_host.out()));
  REQUIRE_OK(sparsa_coo_convert(on_host, dtype, device, moved.out()));
  return moved;
}

Csr make_csr(const support::Model& model, sparsa_dtype dtype, sparsa_device device) {
  Csr a;
  REQUIRE_OK(sparsa_csr_from_coo(make_coo(model, dtype, device), a.out()));
  return a;
}

Options options_on(sparsa_device device) {
  auto info = sized<sparsa_device_info>();
  REQUIRE_OK(sparsa_device_describe(device, &info));
  Options options;
  REQUIRE_OK(sparsa_solver_options_create(options.out()));
  REQUIRE_OK(sparsa_solver_options_set(options, "device", info.name));
  return options;
}

template <sparsa_op Op>
sparsa_status multiply(void* a, const sparsa_view* x, const sparsa_view* y) {
  return sparsa_csr_spmm(one, static_cast<sparsa_csr*>(a), x, zero, y, Op, SPARSA_ALGORITHM_AUTO);
}

Details details_of(const Solver& solver) {
  Details details;
  REQUIRE_OK(sparsa_solver_details(solver, details.out()));
  return details;
}

Details details_of(const Preconditioner& m) {
  Details details;
  REQUIRE_OK(sparsa_preconditioner_details(m, details.out()));
  return details;
}

Operator operator_of(sparsa_csr* a, bool with_adjoint) {
  auto info = sized<sparsa_matrix_info>();
  REQUIRE_OK(sparsa_csr_describe(a, &info));
  Operator result;
  REQUIRE_OK(sparsa_operator_create_rectangular(
      info.rows, info.cols, info.dtype, info.device, multiply<SPARSA_OP_NONE>,
      with_adjoint ? multiply<SPARSA_OP_ADJOINT> : nullptr, a, result.out()));
  return result;
}

std::string status_mismatch(sparsa_status actual, sparsa_status expected,
                            std::initializer_list<std::string> words) {
  const std::string message = actual == SPARSA_OK ? "" : sparsa_error_message();
  if (actual != expected) {
    return "status " + std::to_string(actual) + ", not " + std::to_string(expected) + ": " +
           message;
  }
  for (const std::string& word : words) {
    if (message.find(word) == std::string::npos) {
      return std::string("no '").append(word).append("' in: ").append(message);
    }
  }
  return "";
}

}  // namespace capi
