// sparsa.h: the caller's own operators.
#include "capi/operator.hpp"

#include "capi/arguments.hpp"
#include "core/message.hpp"

using namespace sparsa::capi;

namespace {

sparsa::LinearOperator::Function calling(sparsa_operator_function function, void* context) {
  if (function == nullptr) sparsa::detail::fail("function is NULL");
  return [function, context](sparsa::ConstView x, sparsa::View y) {
    const sparsa_view input = from_view(x);
    const sparsa_view output = from_view(y);
    call_back("an operator's function", [&] { return function(context, &input, &output); });
  };
}

}  // namespace

sparsa_status sparsa_operator_create(int64_t rows, sparsa_dtype dtype, sparsa_device device,
                                     int32_t hermitian, sparsa_operator_function function,
                                     void* context, sparsa_operator** result) {
  return created(__func__, result, [&] {
    return sparsa::LinearOperator(rows, to_dtype(dtype), to_device(device),
                                  calling(function, context), hermitian != 0);
  });
}

sparsa_status sparsa_operator_create_rectangular(int64_t rows, int64_t cols, sparsa_dtype dtype,
                                                 sparsa_device device,
                                                 sparsa_operator_function function,
                                                 sparsa_operator_function adjoint, void* context,
                                                 sparsa_operator** result) {
  return created(__func__, result, [&] {
    return sparsa::LinearOperator(rows, cols, to_dtype(dtype), to_device(device),
                                  calling(function, context),
                                  adjoint != nullptr ? calling(adjoint, context) : nullptr);
  });
}

sparsa_status sparsa_operator_apply(const sparsa_operator* a, const sparsa_view* x,
                                    const sparsa_view* y) {
  return guarded(__func__, [&] { object(a, "a").apply_into(to_view(x, "x"), to_view(y, "y")); });
}

sparsa_status sparsa_operator_adjoint(const sparsa_operator* a, sparsa_operator** result) {
  return created(__func__, result, [&] { return object(a, "a").adjoint(); });
}

sparsa_status sparsa_operator_describe(const sparsa_operator* a, sparsa_operator_info* info) {
  return guarded(__func__, [&] {
    const sparsa::LinearOperator& described = object(a, "a");
    sparsa_operator_info& filled = sized(info, "info");
    filled.rows = described.rows();
    filled.cols = described.cols();
    filled.dtype = from_dtype(described.dtype());
    filled.device = from_device(described.device());
    filled.hermitian = described.hermitian() ? 1 : 0;
    filled.has_adjoint = described.has_adjoint() ? 1 : 0;
  });
}

sparsa_status sparsa_operator_free(sparsa_operator* a) { return freed(a); }
