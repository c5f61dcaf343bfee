// sparsa.h: products of a sparse matrix with blocks and with other sparse matrices.
#include <sparsa/spgemm.hpp>
#include <sparsa/spmm.hpp>

#include "capi/arguments.hpp"

struct sparsa_product_plan {
  sparsa::ProductPlan value;
};

using namespace sparsa::capi;

sparsa_status sparsa_csr_spmm(sparsa_scalar alpha, const sparsa_csr* a, const sparsa_view* x,
                              sparsa_scalar beta, const sparsa_view* y, sparsa_op op,
                              sparsa_algorithm algorithm) {
  return guarded(__func__, [&] {
    sparsa::spmm(to_scalar(alpha), object(a, "a"), to_view(x, "x"), to_scalar(beta),
                 to_view(y, "y"), {to_op(op), to_algorithm(algorithm)});
  });
}

sparsa_status sparsa_csr_sddmm(sparsa_scalar alpha, const sparsa_view* x, const sparsa_view* y,
                               sparsa_scalar beta, const sparsa_csr* a, sparsa_op op_x,
                               sparsa_op op_y, sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::sddmm(to_scalar(alpha), to_view(x, "x"), to_view(y, "y"), to_scalar(beta),
                         object(a, "a"), {to_op(op_x, "op_x"), to_op(op_y, "op_y")});
  });
}

sparsa_status sparsa_csr_spgemm(const sparsa_csr* a, const sparsa_csr* b,
                                sparsa_algorithm algorithm, sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::spgemm(object(a, "a"), object(b, "b"), to_algorithm(algorithm));
  });
}

sparsa_status sparsa_csr_triple_product(const sparsa_csr* r, const sparsa_csr* a,
                                        const sparsa_csr* p, sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::triple_product(object(r, "r"), object(a, "a"), object(p, "p"));
  });
}

sparsa_status sparsa_product_plan_create(const sparsa_csr* a, const sparsa_csr* b,
                                         const sparsa_csr* c, sparsa_product_plan** result) {
  return created(__func__, result, [&] {
    if (c == nullptr) return sparsa::ProductPlan(object(a, "a"), object(b, "b"));
    return sparsa::ProductPlan(object(a, "a"), object(b, "b"), c->value);
  });
}

sparsa_status sparsa_product_plan_compute(const sparsa_product_plan* plan, const sparsa_csr* a,
                                          const sparsa_csr* b, const sparsa_csr* c,
                                          sparsa_csr** result) {
  return created(__func__, result, [&] {
    const sparsa::ProductPlan& planned = object(plan, "plan");
    if (c == nullptr) return planned.compute(object(a, "a"), object(b, "b"));
    return planned.compute(object(a, "a"), object(b, "b"), c->value);
  });
}

sparsa_status sparsa_product_plan_free(sparsa_product_plan* plan) { return freed(plan); }
