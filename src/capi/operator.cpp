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

}  // namespace

sparsa_status sparsa_operator_create(int64_t rows, sparsa_dtype dtype, sparsa_device device,
                                     int32_t hermitian, sparsa_operator_function function,
                                     void* context, sparsa_operator** result) {
  return created(__func__, result, [&] {
    if (function == nullptr) sparsa::detail::fail("function is NULL");
    return sparsa::LinearOperator(
        rows, to_dtype(dtype), to_device(device),
        [function, context](sparsa::ConstView x, sparsa::View y) { call(function, context, x, y); },
        hermitian != 0);
  });
}

sparsa_status sparsa_operator_free(sparsa_operator* a) { return freed(a); }
