// sparsa.h: the caller's own operators.
#include "capi/operator.hpp"

#include "capi/arguments.hpp"
#include "device/message.hpp"

using namespace sparsa::capi;

namespace {

void call(sparsa_operator_function function, void* context, sparsa::ConstView x, sparsa::View y) {
  const sparsa_view input = from_view(x);
  const sparsa_view output = from_view(y);
  const std::uint64_t failures = failures_recorded();
  const sparsa_status status = function(context, &input, &output);
  if (status == SPARSA_OK) return;
  const bool explained = failures_recorded() != failures;
  sparsa::detail::fail<CallbackError>("an operator's function returned status ", status,
                                      explained ? ", after " : "",
                                      explained ? sparsa_error_message() : "");
}

sparsa::LinearOperator::Function calling(sparsa_operator_function function, void* context) {
  if (function == nullptr) sparsa::detail::fail("function is NULL");
  return
      [function, context](sparsa::ConstView x, sparsa::View y) { call(function, context, x, y); };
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

sparsa_status sparsa_operator_free(sparsa_operator* a) { return freed(a); }
