// sparsa.h: every pointer null, every struct size wrong, every enumeration out of range.
#include <cstdint>
#include <thread>

#include "capi_guards.hpp"

namespace capi {
namespace {

TEST_CASE("C: null pointers and wrong struct sizes are refused by every function") {
  const support::ScratchFolder folder;
  const auto file = folder / "a.mtx";
  on_each_device([&](sparsa_device device) {
    const Csr csr = make_csr(support::tridiagonal(2), SPARSA_FLOAT64, device);
    const Coo coo = make_coo(support::tridiagonal(2), SPARSA_FLOAT64, device);
    const Array x({1, 2}, SPARSA_FLOAT64, device);
    const Array y({3, 4}, SPARSA_FLOAT64, device);
    const Array a({1, 2, 3, 4}, SPARSA_FLOAT64, device, 2);
    const sparsa_op none = SPARSA_OP_NONE;
    const sparsa_algorithm automatic = SPARSA_ALGORITHM_AUTO;
    sparsa_device found = 0;
    int64_t count = 0;
    double number = 0;
    sparsa_scalar sum{};
    auto view = sized<sparsa_view>();
    auto device_info = sized<sparsa_device_info>();
    auto matrix_info = sized<sparsa_matrix_info>();
    auto plan_info = sized<sparsa_spmv_plan_info>();
    auto report = sized<sparsa_report>();
    auto outcome = sized<sparsa_outcome>();

    CHECK_GUARDS(sparsa_device_find, "cpu", &found);
    CHECK_GUARDS(sparsa_devices, &found, 1, &count);
    CHECK_GUARDS(sparsa_device_describe, device, &device_info);

    CHECK_GUARDS(sparsa_dense_create, 2, 2, SPARSA_FLOAT64, device, SPARSA_ROW_MAJOR,
                 Dense().out());
    CHECK_GUARDS(sparsa_dense_view, x.owner, &view);
    CHECK_GUARDS(sparsa_copy, x, y);
    CHECK_GUARDS(sparsa_axpy, one, x, y);
    CHECK_GUARDS(sparsa_scal, one, x);
    CHECK_GUARDS(sparsa_dot, x, y, &sum);
    CHECK_GUARDS(sparsa_nrm2, x, &number);
    CHECK_GUARDS(sparsa_gemv, one, a, x, zero, y, none);
    CHECK_GUARDS(sparsa_gemm, one, a, x, zero, y, none, none);

    auto values = sized<sparsa_view>();
    auto first = sized<sparsa_view>();
    auto second = sized<sparsa_view>();
    CHECK_GUARDS(sparsa_coo_arrays, coo, Optional{&values}, Optional{&first}, Optional{&second});
    CHECK_GUARDS(sparsa_coo_create, 2, 2, &values, &first, &second, 0, Coo().out());
    CHECK_GUARDS(sparsa_coo_from_csr, csr, Coo().out());
    CHECK_GUARDS(sparsa_coo_convert, coo, SPARSA_FLOAT32, device, Coo().out());
    CHECK_GUARDS(sparsa_coo_describe, coo, &matrix_info);
    CHECK_GUARDS(sparsa_coo_spmv, one, coo, x, zero, y, none, automatic);
    CHECK_GUARDS(sparsa_csr_arrays, csr, Optional{&values}, Optional{&first}, Optional{&second});
    CHECK_GUARDS(sparsa_csr_create, 2, 2, &values, &first, &second, 0, Csr().out());
    CHECK_GUARDS(sparsa_csr_from_coo, coo, Csr().out());
    CHECK_GUARDS(sparsa_csr_from_dense, a, Csr().out());
    CHECK_GUARDS(sparsa_csr_with_values, csr, &values, Csr().out());
    CHECK_GUARDS(sparsa_csr_convert, csr, SPARSA_FLOAT32, device, Csr().out());
    CHECK_GUARDS(sparsa_csr_transpose, csr, SPARSA_OP_ADJOINT, Csr().out());
    CHECK_GUARDS(sparsa_csr_to_dense, csr, SPARSA_ROW_MAJOR, Dense().out());
    CHECK_GUARDS(sparsa_csr_describe, csr, &matrix_info);
    CHECK_GUARDS(sparsa_csr_spmv, one, csr, x, zero, y, none, automatic);
    CHECK_GUARDS(sparsa_csr_prepare_spmv, csr, none, automatic, Optional{&plan_info});

    std::vector<int64_t> indices{1, 0};
    const sparsa_view list = host_view(indices);
    const int64_t sizes[] = {1, 1, 1};
    ProductPlan product_plan;
    SumPlan sum_plan;
    CHECK_GUARDS(sparsa_csr_spmm, one, csr, x, zero, y, none, automatic);
    CHECK_GUARDS(sparsa_csr_sddmm, one, a, a, zero, csr, none, none, Csr().out());
    CHECK_GUARDS(sparsa_csr_spgemm, csr, csr, automatic, Csr().out());
    CHECK_GUARDS(sparsa_csr_triple_product, csr, csr, csr, Csr().out());
    CHECK_GUARDS(sparsa_product_plan_create, csr, csr, Optional<sparsa_csr*>{}, product_plan.out());
    CHECK_GUARDS(sparsa_product_plan_compute, product_plan, csr, csr, Optional<sparsa_csr*>{},
                 Csr().out());
    CHECK_GUARDS(sparsa_csr_add, one, csr, one, csr, Csr().out());
    CHECK_GUARDS(sparsa_sum_plan_create, csr, csr, sum_plan.out());
    CHECK_GUARDS(sparsa_sum_plan_compute, sum_plan, one, csr, one, csr, Csr().out());
    CHECK_GUARDS(sparsa_csr_scale, one, csr, Csr().out());
    CHECK_GUARDS(sparsa_csr_scale_rows, csr, x, Csr().out());
    CHECK_GUARDS(sparsa_csr_scale_columns, csr, x, Csr().out());
    CHECK_GUARDS(sparsa_csr_diagonal, csr, 0, Dense().out());
    CHECK_GUARDS(sparsa_csr_norm, csr, SPARSA_NORM_MAX, &number);
    CHECK_GUARDS(sparsa_csr_submatrix, csr, &list, &list, Csr().out());
    CHECK_GUARDS(sparsa_csr_submatrix_range, csr, 0, 1, 0, 1, Csr().out());
    CHECK_GUARDS(sparsa_csr_permute, csr, &list, &list, Csr().out());
    CHECK_GUARDS(sparsa_csr_reverse_cuthill_mckee, csr, &list);
    CHECK_GUARDS(sparsa_csr_connected_components, csr, Optional{&list}, &count);
    CHECK_GUARDS(sparsa_gallery_poisson, &sizes[0], 3, SPARSA_FLOAT64, device, Csr().out());
    CHECK_GUARDS(sparsa_gallery_convection, &sizes[0], 3, 1.0, SPARSA_FLOAT64, device, Csr().out());
    CHECK_GUARDS(sparsa_gallery_elasticity, &sizes[0], 1.0, 0.3, SPARSA_FLOAT64, device,
                 Optional<sparsa_dense**>{}, Csr().out());

    TriangularSolver triangular;
    CHECK_GUARDS(sparsa_triangular_solver_create, csr, 1, 0, none, triangular.out());
    CHECK_GUARDS(sparsa_triangular_solver_update, triangular,
                 Array(support::tridiagonal(2).values, SPARSA_FLOAT64, device));
    CHECK_GUARDS(sparsa_triangular_solver_update_csr, triangular, csr);
    CHECK_GUARDS(sparsa_triangular_solver_solve, triangular, x, y);
    CHECK_GUARDS(sparsa_triangular_solver_levels, triangular, &count);

    Handle<sparsa_factorization, sparsa_factorization_free> factors;
    auto factors_info = sized<sparsa_factorization_info>();
    REQUIRE_OK(sparsa_factorization_create(csr, "auto", 0, 1, 1, factors.out()));
    CHECK_GUARDS(sparsa_factorization_update_csr, factors, csr);
    CHECK_GUARDS(sparsa_factorization_solve, factors, none, x, y);
    CHECK_GUARDS(sparsa_factorization_describe, factors, &factors_info);

    Options options;
    Solver solver;
    CHECK_GUARDS(sparsa_solver_options_create, options.out());
    CHECK_GUARDS(sparsa_solver_options_set, options, "device", &device_info.name[0]);
    CHECK_GUARDS(sparsa_solver_options_set_progress, options, Optional<sparsa_progress>{},
                 Optional<void*>{});
    CHECK_GUARDS(sparsa_solver_create, csr, Optional{*options.out()}, solver.out());
    CHECK_GUARDS(sparsa_solver_update, solver,
                 Array(support::tridiagonal(2).values, SPARSA_FLOAT64, device));
    CHECK_GUARDS(sparsa_solver_update_csr, solver, csr);
    CHECK_GUARDS(sparsa_solver_solve, solver, x, y, Optional{&x.view}, Optional{&report});
    CHECK_GUARDS(sparsa_solver_report, solver, &report);
    CHECK_GUARDS(sparsa_solver_outcome, solver, 0, &outcome);
    CHECK_GUARDS(sparsa_solver_history, solver, &number, 1, &count);
    auto attempt = sized<sparsa_attempt>();
    CHECK_GUARDS(sparsa_solver_attempt, solver, 0, &attempt);
    auto hierarchy = sized<sparsa_hierarchy>();
    CHECK_GUARDS(sparsa_solver_hierarchy, solver, &hierarchy);

    Preconditioner m;
    CHECK_GUARDS(sparsa_preconditioner_create, csr, "amg", Optional{*options.out()}, m.out());
    CHECK_GUARDS(sparsa_preconditioner_update, m,
                 Array(support::tridiagonal(2).values, SPARSA_FLOAT64, device));
    CHECK_GUARDS(sparsa_preconditioner_update_csr, m, csr);
    CHECK_GUARDS(sparsa_preconditioner_apply, m, x, y);
    CHECK_GUARDS(sparsa_preconditioner_hierarchy, m, &hierarchy);
    CHECK_GUARDS(sparsa_solver_options_set_array, options, "near_nullspace", Optional{&x.view});

    Operator identity;
    const sparsa_operator_function copy =
        [](void*, const sparsa_view* from, const sparsa_view* to) { return sparsa_copy(from, to); };
    CHECK_GUARDS(sparsa_operator_create, 2, SPARSA_FLOAT64, device, 1, copy, Optional<void*>{},
                 identity.out());
    CHECK_GUARDS(sparsa_operator_create_rectangular, 2, 2, SPARSA_FLOAT64, device, copy,
                 Optional{copy}, Optional<void*>{}, Operator().out());
    Handle<sparsa_lstsq_options, sparsa_lstsq_options_free> fitting;
    auto fitted = sized<sparsa_lstsq_report>();
    CHECK_GUARDS(sparsa_lstsq_options_create, fitting.out());
    CHECK_GUARDS(sparsa_lstsq_options_set, fitting, "damp", "1");
    CHECK_GUARDS(sparsa_csr_lstsq, csr, x, y, Optional{&x.view}, Optional{*fitting.out()},
                 Optional{&fitted});
    CHECK_GUARDS(sparsa_operator_lstsq, identity, x, y, Optional{&x.view}, Optional{*fitting.out()},
                 Optional{&fitted});
    Handle<sparsa_eigen_options, sparsa_eigen_options_free> seeking;
    const Array eigenvalues({0, 0}, SPARSA_COMPLEX128, device);
    auto spectrum = sized<sparsa_spectrum>();
    spectrum.values = eigenvalues;
    CHECK_GUARDS(sparsa_eigen_options_create, seeking.out());
    const Optional sought{*seeking.out()};
    CHECK_GUARDS(sparsa_csr_svds, csr, sought, &spectrum);
    CHECK_GUARDS(sparsa_eigen_options_set, seeking, "which", "largest");
    CHECK_GUARDS(sparsa_eigen_options_set_array, seeking, "x0", Optional{&x.view});
    CHECK_GUARDS(sparsa_eigen_options_set_progress, seeking, Optional<sparsa_progress>{},
                 Optional<void*>{});
    CHECK_GUARDS(sparsa_operator_svds, operator_of(csr, true), sought, &spectrum);
    CHECK_GUARDS(sparsa_eigen_options_set_mass, seeking, Optional<sparsa_csr*>{csr});
    CHECK_GUARDS(sparsa_eigen_options_set_operator, seeking, "M", Optional{*identity.out()});
    CHECK_GUARDS(sparsa_csr_eigsh, csr, sought, &spectrum);
    CHECK_GUARDS(sparsa_operator_eigsh, identity, sought, &spectrum);
    CHECK_GUARDS(sparsa_csr_eigs, csr, sought, &spectrum);
    CHECK_GUARDS(sparsa_operator_eigs, identity, sought, &spectrum);
    const Array time({1}, SPARSA_FLOAT64, device);
    CHECK_GUARDS(sparsa_csr_expm_multiply, csr, x, time, y, 0);
    CHECK_GUARDS(sparsa_operator_expm_multiply, identity, x, time, y, 0);
    CHECK_GUARDS(sparsa_operator_from_preconditioner, m, Operator().out());
    CHECK_GUARDS(sparsa_solver_from_operator, identity, Optional<sparsa_solver_options*>{},
                 Solver().out());
    CHECK_GUARDS(sparsa_solver_options_set_preconditioner, options, Optional{*identity.out()});

    CHECK_GUARDS(sparsa_write_dense, file.c_str(), a);
    CHECK_GUARDS(sparsa_write_coo, file.c_str(), coo);
    CHECK_GUARDS(sparsa_write_csr, file.c_str(), csr);
    CHECK_GUARDS(sparsa_read, file.c_str(), Optional{Csr().out()}, Optional{Dense().out()});
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_read(file.c_str(), nullptr, nullptr), "both NULL");
  });
}

TEST_CASE("C: numbers outside their enumerations are refused, and nothing is written") {
  const Csr a = make_csr(support::tridiagonal(2), SPARSA_FLOAT64, SPARSA_CPU);
  const Array x({1, 2}, SPARSA_FLOAT64, SPARSA_CPU);
  Dense dense;
  Csr csr;
  int64_t count = -7;
  CHECK_STATUS(SPARSA_TYPE_ERROR, sparsa_dense_create(1, 1, 0, SPARSA_CPU, 0, dense.out()),
               "dtype: 0");
  CHECK_STATUS(SPARSA_TYPE_ERROR, sparsa_csr_convert(a, 8, SPARSA_CPU, csr.out()), "dtype: 8");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_to_dense(a, 2, dense.out()), "layout: 2");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_transpose(a, -1, csr.out()), "op: -1");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_csr_spmv(one, a, x, one, x, 0, 2), "algorithm: 2");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_device_synchronize(-1), "device: -1");
  CHECK_STATUS(SPARSA_DEVICE_ERROR, sparsa_device_release_memory(INT32_MAX), "release_memory");
  CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_devices(nullptr, -1, &count), "capacity");
  CHECK((*dense.out() == nullptr && *csr.out() == nullptr && count == -7));
  CHECK_CLOSE(values_of(x), {1, 2}, 0);
}

TEST_CASE("C: a view that cannot describe memory is refused") {
  on_each_device([](sparsa_device device) {
    const Array x({1, 2}, SPARSA_FLOAT64, device);
    const auto scale = [&](void (*spoil)(sparsa_view&)) {
      sparsa_view view = x.view;
      spoil(view);
      return sparsa_scal({2, 0}, &view);
    };
    CHECK_STATUS(SPARSA_VALUE_ERROR, scale([](sparsa_view& v) { v.data = nullptr; }), "x");
    CHECK_STATUS(SPARSA_VALUE_ERROR, scale([](sparsa_view& v) { v.rows = -2; }), "-2");
    CHECK_STATUS(SPARSA_VALUE_ERROR, scale([](sparsa_view& v) { v.cols = -3; }), "-3");
    CHECK_STATUS(SPARSA_VALUE_ERROR, scale([](sparsa_view& v) { v.device = -1; }), "x: -1");
    CHECK_STATUS(SPARSA_TYPE_ERROR, scale([](sparsa_view& v) { v.dtype = 0; }), "x: 0");
    CHECK_STATUS(SPARSA_TYPE_ERROR, scale([](sparsa_view& v) { v.dtype = SPARSA_INT64; }), "int64");
    CHECK_CLOSE(values_of(x), {1, 2}, 0);
    REQUIRE_OK(scale([](sparsa_view& v) {
      v.data = nullptr;
      v.rows = 0;
    }));
  });
}

TEST_CASE("C: an array too large for any machine is a memory error") {
  on_each_device([](sparsa_device device) {
    Dense dense;
    CHECK_STATUS(SPARSA_MEMORY_ERROR,
                 sparsa_dense_create(1 << 28, 1 << 28, SPARSA_FLOAT64, device, SPARSA_ROW_MAJOR,
                                     dense.out()),
                 "bytes");
    REQUIRE_OK(sparsa_dense_create(2, 2, SPARSA_FLOAT64, device, SPARSA_ROW_MAJOR, dense.out()));
  });
}

TEST_CASE("C: each thread has its own message, which a success leaves alone") {
  CHECK(sparsa_scal(one, nullptr) == SPARSA_VALUE_ERROR);
  std::string before;
  std::string after;
  std::thread([&] {
    before = sparsa_error_message();
    sparsa_device_find(nullptr, nullptr);
    after = sparsa_error_message();
  }).join();
  REQUIRE_OK(sparsa_device_synchronize(SPARSA_CPU));
  CHECK(before.empty());
  CHECK(after == "sparsa_device_find: device is NULL");
  CHECK(std::string(sparsa_error_message()) == "sparsa_scal: x is NULL");
}

}  // namespace
}  // namespace capi
