#include <sparsa/batch.hpp>

#include "cpp/capi/capi_support.hpp"
#include "cpp/common.hpp"

namespace {

/// Members that are Hermitian and definite, with their answers by Eigen.
struct Family {
  Family(const Model& pattern, Index count, Dtype dtype)
      : b(random_values(count * pattern.rows, dtype, 1)) {
    for (Index member = 0; member < count; ++member) {
      Model own = pattern;
      for (std::size_t k = 0; k < own.values.size(); ++k) {
        if (own.row_indices[k] == own.col_indices[k]) own.values[k] += double(member + 1);
      }
      const auto first = b.begin() + member * pattern.rows;
      const Values answer = Reference(own).solve({first, first + pattern.rows});
      values.insert(values.end(), own.values.begin(), own.values.end());
      x.insert(x.end(), answer.begin(), answer.end());
    }
  }

  Values values;
  Values b;
  Values x;
};

TEST_CASE("a batch agrees with Eigen, by each method and for any strides") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(70, dtype, 3);
    const Family family(model, 3, dtype);
    for (const char* method : {"cg", "bicgstab", "direct"}) {
      const BatchSolver solver(model.csr(), {.method = method, .device = device.name()});
      for (const Placement placement : all_placements) {
        const Placed values(3, solver.value_count(), family.values, placement, dtype, device);
        const Placed b(3, 70, family.b, placement, dtype, Device());
        Placed x(3, 70, family.b, placement, dtype, device);
        const BatchReport report = solver.solve_into(values, b, x);
        CHECK_CLOSE(x.values(), family.x, is_single(dtype) ? 1e-4 : 1e-7);
        REQUIRE(report.members.size() == 3);
        CHECK(report.members[2].method == method);
        CHECK(report.device == device.name());
      }
    }
  });
}

TEST_CASE("a batch of narrow bands, which a warp each factors, agrees with Eigen") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = tridiagonal(50);
    const Family family(model, 5, dtype);
    const BatchSolver solver(model.csr(), {.method = "direct", .device = device.name()});
    Dense x = make_dense(5, 50, family.b, dtype, device);
    solver.solve_into(make_dense(5, solver.value_count(), family.values, dtype, device), x, x);
    CHECK_CLOSE(values_of(x), family.x, is_single(dtype) ? 1e-4 : 1e-7);
  });
}

TEST_CASE("a batch's x may be its b, even where a member needs a second method") {
  on_each_device([](Device device) {
    const Model model = poisson(12);
    const BatchSolver solver(model.csr(), {.device = device.name()});
    const Model hard = model.randomized(Dtype::float64, 5);
    const Values b = random_values(144, Dtype::float64, 6);
    Dense x = make_dense(1, 144, b, Dtype::float64, device);
    const BatchReport report =
        solver.solve_into(make_dense(1, solver.value_count(), hard.values), x, x);
    CHECK(report.members.at(0).method == "direct");
    CHECK(Reference(hard).residual(b, values_of(x)) < 1e-8);
  });
}

TEST_CASE("a batch's error has every answer and outcome") {
  on_each_device([](Device device) {
    const BatchSolver solver(from_rows(2, 2, {1, 1, 1, 1}).csr(), {.device = device.name()});
    const Dense values = make_dense(2, 4, {0, 2, 4, 1, 1, 1, 1, 1});
    const Dense b = make_dense(2, 2, {2, 5, 2, 5});
    CHECK(failure_of([&] { solver.solve(values, b); }).report().reason == "singular");
    try {
      solver.solve(values, b);
    } catch (const BatchConvergenceError& error) {
      CHECK(error.batch_report().members.at(0).converged);
      CHECK_FALSE(error.batch_report().members.at(1).converged);
      CHECK_CLOSE(error.x().view().transposed().columns(0), {1, 1});
    }
  });
}

TEST_CASE("a batch names a bad argument") {
  const Csr pattern = tridiagonal(2).csr();
  const BatchSolver solver(pattern, {.device = "cpu"});
  const Dense values(3, 4);
  Dense b(3, 2);
  Dense narrow(3, 2, Dtype::float32);
  CHECK_ERROR(ValueError, solver.solve(b, b), "values is 3 x 2", "3 x 4");
  CHECK_ERROR(ValueError, solver.solve(values, Dense(2, 2)), "b is 2 x 2", "3 x 2");
  CHECK_ERROR(ValueError, solver.solve(values, b, values), "x0 is 3 x 4");
  CHECK_ERROR(TypeError, solver.solve_into(values, b, narrow), "x is float32", "float64");
  CHECK_ERROR(ValueError, BatchSolver(pattern, {.preconditioner = "amg"}), "preconditioner");
  CHECK_ERROR(ValueError, BatchSolver(pattern, {.time_limit = 1}), "time_limit");
}

TEST_CASE("C: a batch fills x and the outcomes, also when a member fails") {
  capi::on_each_device([](sparsa_device device) {
    const capi::Csr a = capi::make_csr(from_rows(2, 2, {1, 1, 1, 1}), SPARSA_FLOAT64, device);
    capi::Handle<sparsa_batch_solver, sparsa_batch_solver_free> solver;
    REQUIRE_OK(sparsa_batch_solver_create(a, capi::options_on(device), solver.out()));
    const capi::Array good({0, 2, 4, 1, 2, 0, 0, 5}, SPARSA_FLOAT64, device, 4);
    const capi::Array bad({0, 1, 2, 1, 1, 1, 1, 1}, SPARSA_FLOAT64, device, 4);
    const capi::Array b({2, 5, 2, 5}, SPARSA_FLOAT64, device, 2);
    const capi::Array x({0, 0, 0, 0}, SPARSA_FLOAT64, device, 2);
    auto report = capi::sized<sparsa_report>();
    REQUIRE_OK(sparsa_batch_solver_solve(solver, good, b, x, nullptr, nullptr, &report));
    CHECK(report.converged == 1);
    CHECK(report.columns == 2);
    CHECK(report.solve_seconds > 0);
    CHECK(std::string(report.message).starts_with("2 systems converged"));
    CHECK_CLOSE(capi::values_of(x), {1, 1, 1, 1}, 1e-14);

    std::array<sparsa_batch_outcome, 2> outcomes{};
    CHECK_STATUS(SPARSA_VALUE_ERROR,
                 sparsa_batch_solver_solve(solver, bad, b, x, x, outcomes.data(), nullptr),
                 "outcomes");
    outcomes[0].struct_size = sizeof outcomes[0];
    CHECK_STATUS(SPARSA_CONVERGENCE_ERROR,
                 sparsa_batch_solver_solve(solver, bad, b, x, x, outcomes.data(), &report),
                 "1 of 2");
    CHECK(capi::values_of(x).at(0) == 1.5);
    CHECK(outcomes[0].converged == 1);
    CHECK(std::string(outcomes[0].method) == "direct");
    CHECK(std::string(outcomes[1].reason) == "singular");
    CHECK(report.converged == 0);
    CHECK(std::string(report.reason) == "singular");
  });
}

}  // namespace
