// sparsa.h: multigrid's options, its hierarchy, and preconditioners on their own.
#include "capi_support.hpp"
#include "support/reference.hpp"

namespace capi {
namespace {

using support::Values;

sparsa_hierarchy hierarchy_of(const Solver& solver) {
  auto hierarchy = sized<sparsa_hierarchy>();
  REQUIRE_OK(sparsa_details_hierarchy(details_of(solver), &hierarchy));
  return hierarchy;
}

TEST_CASE("C: multigrid takes its options, and describes its hierarchy and its reuse") {
  on_each_device([](sparsa_device device) {
    const support::Model model = support::poisson(48);
    const Csr a = make_csr(model, SPARSA_FLOAT64, device);
    const Options options = options_on(device);
    REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", "amg"));
    REQUIRE_OK(sparsa_solver_options_set(options, "method", "bicgstab"));
    REQUIRE_OK(sparsa_solver_options_set(options, "coarsening", "classical"));
    REQUIRE_OK(sparsa_solver_options_set(options, "smoother", "l1_jacobi"));
    REQUIRE_OK(sparsa_solver_options_set(options, "precision", "double"));
    REQUIRE_OK(sparsa_solver_options_set(options, "reuse", "refresh"));
    Solver solver;
    REQUIRE_OK(sparsa_solver_create(a, options, solver.out()));

    const sparsa_hierarchy hierarchy = hierarchy_of(solver);
    CHECK(hierarchy.levels > 1);
    CHECK(hierarchy.bytes > 0);
    CHECK(hierarchy.grid_complexity > 1);
    CHECK(hierarchy.operator_complexity > hierarchy.grid_complexity);
    CHECK(std::string(hierarchy.smoother) == "l1_jacobi");
    CHECK(std::string(hierarchy.precision) == "double");
    CHECK(std::string(hierarchy.description).find("2304") != std::string::npos);
    CHECK(std::string(hierarchy.description).find("classical") != std::string::npos);

    auto report = sized<sparsa_report>();
    REQUIRE_OK(sparsa_solver_report(solver, &report));
    CHECK(std::string(report.reuse).empty());
    const support::Model doubled = model.scaled(2);
    REQUIRE_OK(sparsa_solver_update(solver, Array(doubled.values, SPARSA_FLOAT64, device)));
    const Values rhs = support::random_values(2304, sparsa::Dtype::float64, 1);
    const Array x(rhs, SPARSA_FLOAT64, device);
    REQUIRE_OK(sparsa_solver_solve(solver, x, x, nullptr, &report));
    CHECK(support::Reference(doubled).residual(rhs, values_of(x)) <= 1e-8);
    CHECK(std::string(report.method) == "bicgstab");
    CHECK(std::string(report.reuse) == "refresh");
  });
}

TEST_CASE("C: coordinates are copied, cut the iterations, and can be taken back") {
  on_each_device([](sparsa_device device) {
    const int64_t cells[3] = {24, 5, 5};
    const int64_t rows = int64_t{3} * 24 * 6 * 6;
    const Options options = options_on(device);
    REQUIRE_OK(sparsa_solver_options_set(options, "preconditioner", "amg"));
    Csr a;
    {
      Dense coordinates;
      auto view = sized<sparsa_view>();
      REQUIRE_OK(sparsa_gallery_elasticity(cells, 1, 0.3, SPARSA_FLOAT64, device, coordinates.out(),
                                           a.out()));
      REQUIRE_OK(sparsa_dense_view(coordinates, &view));
      REQUIRE_OK(sparsa_solver_options_set_array(options, "coordinates", &view));
    }
    const auto iterations = [&] {
      Solver solver;
      const Array x(Values(rows, 1), SPARSA_FLOAT64, device);
      auto report = sized<sparsa_report>();
      REQUIRE_OK(sparsa_solver_create(a, options, solver.out()));
      REQUIRE_OK(sparsa_solver_solve(solver, x, x, nullptr, &report));
      return report.iterations;
    };
    const int64_t with_coordinates = iterations();
    REQUIRE_OK(sparsa_solver_options_set_array(options, "coordinates", nullptr));
    CHECK(3 * with_coordinates < 2 * iterations());

    const Array too_short(Values(5, 1), SPARSA_FLOAT64, device);
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_options_set_array(options, "modes", too_short),
                 "modes", "near_nullspace");
    REQUIRE_OK(sparsa_solver_options_set_array(options, "near_nullspace", too_short));
    CHECK_STATUS(SPARSA_VALUE_ERROR, sparsa_solver_create(a, options, Solver().out()),
                 "near_nullspace is 5");
  });
}

TEST_CASE("C: a null space is a word or an array") {
  on_each_device([](sparsa_device device) {
    const Csr a =
        make_csr(support::from_rows(3, 3, {1, -1, 0, -1, 2, -1, 0, -1, 1}), SPARSA_FLOAT64, device);
    const Options options = options_on(device);
    const auto solution = [&] {
      Solver solver;
      const Array x({1, 1, -2}, SPARSA_FLOAT64, device);
      REQUIRE_OK(sparsa_solver_create(a, options, solver.out()));
      REQUIRE_OK(sparsa_solver_solve(solver, x, x, nullptr, nullptr));
      CHECK(hierarchy_of(solver).levels == 0);
      return values_of(x);
    };
    const Values of_zero_mean{4.0 / 3, 1.0 / 3, -5.0 / 3};
    REQUIRE_OK(sparsa_solver_options_set(options, "method", "cg"));
    REQUIRE_OK(sparsa_solver_options_set(options, "nullspace", "constant"));
    CHECK_CLOSE(solution(), of_zero_mean, 1e-7);
    REQUIRE_OK(sparsa_solver_options_set(options, "nullspace", "none"));
    const Values any = solution();
    CHECK(std::abs(any[0] + any[1] + any[2]) > 0.1);
    REQUIRE_OK(sparsa_solver_options_set_array(options, "nullspace", nullptr));
    CHECK_CLOSE(solution(), of_zero_mean, 1e-7);
    REQUIRE_OK(sparsa_solver_options_set_array(options, "nullspace",
                                               Array({2, 2, 2}, SPARSA_FLOAT32, SPARSA_CPU)));
    CHECK_CLOSE(solution(), of_zero_mean, 1e-7);
  });
}

TEST_CASE("C: a preconditioner stands for the inverse, and follows new values") {
  on_each_device([](sparsa_device device) {
    const support::Model model = support::tridiagonal(5);
    const auto check = [&](const char* kind, int64_t levels, const Values& expected) {
      Preconditioner m;
      REQUIRE_OK(sparsa_preconditioner_create(make_csr(model, SPARSA_FLOAT64, SPARSA_CPU), kind,
                                              options_on(device), m.out()));
      const auto applied = [&](double last) {
        const Array r({0, 0, 0, 0, last}, SPARSA_FLOAT64, device);
        REQUIRE_OK(sparsa_preconditioner_apply(m, r, r));
        return values_of(r);
      };
      CHECK_CLOSE(applied(6), expected, 1e-5);
      REQUIRE_OK(
          sparsa_preconditioner_update(m, Array(model.scaled(2).values, SPARSA_FLOAT64, device)));
      CHECK_CLOSE(applied(12), expected, 1e-5);
      REQUIRE_OK(
          sparsa_preconditioner_update_csr(m, make_csr(model.scaled(3), SPARSA_FLOAT64, device)));
      CHECK_CLOSE(applied(18), expected, 1e-5);
      auto hierarchy = sized<sparsa_hierarchy>();
      REQUIRE_OK(sparsa_details_hierarchy(details_of(m), &hierarchy));
      CHECK(hierarchy.levels == levels);
    };
    check("jacobi", 0, {0, 0, 0, 0, 3});
    // So small a matrix is its own coarsest level, which is solved exactly.
    check("amg", 1, {1, 2, 3, 4, 5});
    CHECK_STATUS(SPARSA_VALUE_ERROR,
                 sparsa_preconditioner_create(make_csr(model, SPARSA_FLOAT64, device), "luck",
                                              nullptr, Preconditioner().out()),
                 "luck");
  });
}

}  // namespace
}  // namespace capi
