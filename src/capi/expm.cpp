// sparsa.h: the action of the matrix exponential.
#include <sparsa/expm.hpp>

#include "capi/arguments.hpp"
#include "capi/operator.hpp"

using namespace sparsa::capi;

namespace {

void exponentiate(const sparsa::MatrixOrOperator& a, const sparsa_view* b, const sparsa_view* times,
                  const sparsa_view* x, int64_t max_products) {
  sparsa::ExpmOptions options;
  options.device = std::visit([](const auto& each) { return each.device().name(); }, a);
  if (max_products != 0) options.max_products = max_products;
  sparsa::expm_multiply_into(a, to_view(b, "b"),
                             sparsa::to_std_vector<sparsa::Scalar>(to_view(times, "times")),
                             to_view(x, "x"), options);
}

}  // namespace

sparsa_status sparsa_csr_expm_multiply(const sparsa_csr* a, const sparsa_view* b,
                                       const sparsa_view* times, const sparsa_view* x,
                                       int64_t max_products) {
  return guarded(__func__, [&] { exponentiate(object(a, "a"), b, times, x, max_products); });
}

sparsa_status sparsa_operator_expm_multiply(const sparsa_operator* a, const sparsa_view* b,
                                            const sparsa_view* times, const sparsa_view* x,
                                            int64_t max_products) {
  return guarded(__func__, [&] { exponentiate(object(a, "a"), b, times, x, max_products); });
}
