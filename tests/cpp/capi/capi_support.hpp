// What the tests of sparsa.h share.
#pragma once

#include <sparsa/sparsa.h>

#include <utility>

#include "support/models.hpp"

namespace capi {

/// A handle that frees itself. `out()` goes where a function wants its `result`.
template <class T, sparsa_status (*Free)(T*)>
class Handle {
 public:
  Handle() = default;
  Handle(Handle&& other) noexcept : pointer_(std::exchange(other.pointer_, nullptr)) {}
  ~Handle() { Free(pointer_); }

  T** out() { return &pointer_; }
  operator T*() const { return pointer_; }

 private:
  T* pointer_ = nullptr;
};

using Csr = Handle<sparsa_csr, sparsa_csr_free>;
using Coo = Handle<sparsa_coo, sparsa_coo_free>;
using Dense = Handle<sparsa_dense, sparsa_dense_free>;
using Options = Handle<sparsa_solver_options, sparsa_solver_options_free>;
using Solver = Handle<sparsa_solver, sparsa_solver_free>;
using Preconditioner = Handle<sparsa_preconditioner, sparsa_preconditioner_free>;
using Details = Handle<sparsa_details, sparsa_details_free>;
using Operator = Handle<sparsa_operator, sparsa_operator_free>;
using ProductPlan = Handle<sparsa_product_plan, sparsa_product_plan_free>;
using SumPlan = Handle<sparsa_sum_plan, sparsa_sum_plan_free>;
using TriangularSolver = Handle<sparsa_triangular_solver, sparsa_triangular_solver_free>;

inline constexpr sparsa_scalar zero{0, 0};
inline constexpr sparsa_scalar one{1, 0};

/// A cleared struct that states its size.
template <class Struct>
Struct sized() {
  Struct cleared{};
  cleared.struct_size = sizeof cleared;
  return cleared;
}

sparsa_dtype dtype_for(sparsa::Dtype dtype);
sparsa_device device_for(sparsa::Device device);
void on_each_device(const std::function<void(sparsa_device)>& body);
bool is_cuda(sparsa_device device);

template <class T>
sparsa_view host_view(const std::vector<T>& elements) {
  return {sizeof(sparsa_view),
          const_cast<T*>(elements.data()),
          dtype_for(sparsa::dtype_of<T>),
          SPARSA_CPU,
          std::ssize(elements),
          1,
          1,
          1};
}

/// Memory of the library's, with a view of it.
struct Array {
  Dense owner;
  sparsa_view view = sized<sparsa_view>();

  /// `values` come row by row. A real `dtype` takes the real parts.
  Array(const support::Values& values, sparsa_dtype dtype, sparsa_device device, int64_t cols = 1,
        sparsa_layout layout = SPARSA_ROW_MAJOR);
  operator const sparsa_view*() const { return &view; }
};

/// The elements, on any device, row by row.
support::Values values_of(const sparsa_view* view);
support::Values values_of(sparsa_dense* dense);
support::Values values_of(const sparsa_csr* a);

Coo make_coo(const support::Model& model, sparsa_dtype dtype, sparsa_device device);
Csr make_csr(const support::Model& model, sparsa_dtype dtype, sparsa_device device);
Options options_on(sparsa_device device);
Details details_of(const Solver& solver);
Details details_of(const Preconditioner& m);
/// Products with `a`, which must outlive it.
Operator operator_of(sparsa_csr* a, bool with_adjoint);

/// Empty if the statuses agree and the latest message holds every one of `words`.
std::string status_mismatch(sparsa_status actual, sparsa_status expected,
                            std::initializer_list<std::string> words);

}  // namespace capi

#define REQUIRE_OK(call)                                                       \
  do {                                                                         \
    const std::string difference = capi::status_mismatch(call, SPARSA_OK, {}); \
    REQUIRE_MESSAGE(difference.empty(), #call ": ", difference);               \
  } while (false)

/// The call returns that status, and its message holds those words.
#define CHECK_STATUS(expected, call, ...)                                                \
  do {                                                                                   \
    const std::string difference = capi::status_mismatch(call, expected, {__VA_ARGS__}); \
    CHECK_MESSAGE(difference.empty(), #call ": ", difference);                           \
  } while (false)
