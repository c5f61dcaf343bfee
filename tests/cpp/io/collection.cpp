// Real matrices, against the figures from SciPy in the collection's index.
#include "cpp/exact_residual.hpp"

TEST_SUITE_BEGIN("collection");

namespace {

using Entry = std::map<std::string, std::string>;

void check_listed_product(const Csr& a, double expected_norm) {
  Reals x(a.cols());
  for (Index i = 0; i < a.cols(); ++i) x[i] = 1 + static_cast<double>(i % 7) / 7;
  const Vector operand = Vector(x).astype(a.dtype()).to(a.device());
  for (Algorithm algorithm : all_algorithms) {
    Vector y(a.rows(), a.dtype(), a.device());
    spmv(1, a, operand, 0, y, {.algorithm = algorithm});
    CHECK(std::abs(nrm2(y) / expected_norm - 1) < 1e-11);
  }
}

void check_listed_solve(const Csr& a, Device device, double listed_iterations) {
  const Vector b = a * Vector::ones(a.cols());
  Solver solver(a, {.method = "cg", .preconditioner = "jacobi", .device = device.name()});
  const double residual = exact_residual(a, solver.solve(b), b);
  if (solver.report().reason == "precision_limit") {
    // Only a residual that the rounding of A x explains may exceed the default tolerance.
    Vector magnitudes(a.values());
    for (double& value : magnitudes.span<double>()) value = std::abs(value);
    const Csr absolute(a.rows(), a.cols(), magnitudes, a.columns(), a.offsets());
    CHECK(residual <= 1e-15 * nrm2(absolute * Vector::ones(a.cols())));
  } else {
    CHECK(residual <= 1.01e-8 * nrm2(b));
  }

  // SciPy stops on the plain residual alone. The test with rows scaled to unit norm may take
  // longer, so the count is compared where the history first meets the tolerance.
  const std::vector<double> history = solver.report().history;
  const auto met = std::ranges::find_if(history, [](double value) { return value <= 1e-8; });
  const auto iterations = static_cast<double>(met - history.begin());
  CAPTURE(iterations);
  CHECK(std::abs(iterations - listed_iterations) <= 2 + 0.1 * listed_iterations);
}

}  // namespace

TEST_CASE("each matrix gives its listed product, and each definite one is solved") {
  const auto folder = data_folder("matrices");
  if (!folder) return;
  for (const Entry& entry : read_index(*folder)) {
    INFO(entry.at("name"));
    const Csr a = sparsa::read(*folder / (entry.at("name") + ".mtx.gz"));
    CHECK(a.rows() == std::stoll(entry.at("rows")));
    CHECK(a.cols() == std::stoll(entry.at("cols")));
    on_each_device([&](Device device) {
      check_listed_product(a.to(device), std::stod(entry.at("norm_Ax")));
      const std::string& kind = entry.at("kind");
      if (kind == "spd") {
        check_listed_solve(a, device, std::stod(entry.at("jacobi_cg_iterations")));
      } else if (kind == "general" || kind == "rectangular") {
        CHECK_ERROR(ValueError, Solver(a, {.method = "cg", .device = device.name()}),
                    kind == "general" ? "symmetric" : "square");
      }
    });
  }
}

TEST_SUITE_END();
