// The seams of the solver: the reduction hook, operators that are not diagonal, and memory.
#include "precond/jacobi.hpp"
#include "solve/engine.hpp"
#include "sparse/sparse_data.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

/// Jacobi, without saying that it is diagonal.
class Opaque final : public Operator {
 public:
  Opaque(const Block& diagonal, bool capturable) : jacobi_(diagonal), recordable_(capturable) {}
  void apply(ConstView x, View y) override { jacobi_.apply(x, y); }
  bool capturable() const override { return recordable_; }

 private:
  Jacobi jacobi_;
  bool recordable_;
};

/// Singular, with weights that vary from 1 to `contrast`.
Model weighted_grid(Index m, double contrast) {
  Model model{m * m, m * m};
  for (Index i = 0; i < m * m; ++i) {
    const double weight = i < m * m / 2 ? 1 : contrast;
    for (const Index j : {i % m > 0 ? i - 1 : -1, i - m}) {
      if (j < 0) continue;
      for (const auto& [from, to] : {std::pair(i, j), {j, i}}) {
        model.add(from, to, -weight);
        model.add(from, from, weight);
      }
    }
  }
  return model;
}

}  // namespace

TEST_CASE("every reduction of a solve passes through the hook") {
  on_each_device([](Device device) {
    // Doubling each sum is what two ranks with the same rows would see, and changes no ratio.
    Index calls = 0;
    Reducer twins{[&](double* totals, int columns, int count, int sums) {
                    ++calls;
                    scal(2, {totals, Dtype::float64, device, columns, sums, count, 1});
                  },
                  detail::Buffer::of<double>(device, 8 * kernels::max_columns)};
    const Model model = random_definite(700, Dtype::float64, 1);
    const Matrix a = matrix_of(model.csr(Dtype::float64, device));
    const Dense b = make_dense(700, 3, random_values(2100, Dtype::float64, 2));
    Dense alone(700, 3);
    Dense together(700, 3);
    for (const std::string method : {"cg", "bicgstab"}) {
      calls = 0;
      const auto expected = Engine(a, {.method = method}).solve(b, alone, std::nullopt, Op::none);
      const auto results =
          Engine(a, {.method = method}, twins).solve(b, together, std::nullopt, Op::none);
      Index iterations = 0;
      for (int c = 0; c < 3; ++c) {
        CHECK(results[c].converged);
        CHECK(results[c].iterations == expected[c].iterations);
        iterations = std::max(iterations, results[c].iterations);
      }
      // One to load b, one to start and one to correct; two for each of two residuals, and two to
      // hand them over; and two for the signs of the error. BiCGSTAB may leave in the middle of
      // its last iteration.
      CHECK(calls <= (method == "cg" ? 2 : 4) * iterations + 11);
      CHECK(calls >= (method == "cg" ? 2 * iterations + 11 : 4 * iterations + 9));
      CHECK_CLOSE(together, values_of(alone), 1e-10);
    }
  });
}

TEST_CASE("each method takes any operator as its preconditioner, recorded or not") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(500, dtype, 3);
    const Matrix matrix = matrix_of(model.csr(dtype, device));
    const Values b = random_values(500, dtype, 4);
    MatrixOperator a{SpmvPlan(matrix)};
    Analysis analysis(device, dtype, 500);
    analysis.run(matrix);
    for (const auto& [method, capturable] : {std::pair(cg_method.make, true),
                                             {cg_method.make, false},
                                             {bicgstab_method.make, true},
                                             {bicgstab_method.make, false}}) {
      Opaque preconditioner(analysis.diagonal, capturable);
      Vector r = make_vector(b, dtype, device);
      Vector x(500, dtype, device);
      const Reducer local;
      const double norm = reference::norm(b);
      std::vector<ColumnRun> runs{{kernels::Stop::running, 0, 200, norm, 1e-5 * norm, {}}};
      Iteration({method, a, &preconditioner, 1, local}, r, x).run(runs, [] { return true; });
      CHECK(runs[0].stop == kernels::Stop::target);
      CHECK(Reference(model).residual(b, values_of(x)) < 2e-5);
    }
  });
}

TEST_CASE("a steady step of update and solve allocates no buffer") {
  const std::array models = {weighted_grid(48, 1), weighted_grid(48, 1.2), weighted_grid(48, 3)};
  const Values b = Reference(models[0]).times(random_values(2304, Dtype::float64, 1));
  on_each_device([&](Device device) {
    const Vector rhs = make_vector(b, Dtype::float64, device);
    Vector x(2304, Dtype::float64, device);
    std::vector<Vector> values;
    for (const Model& model : models) values.push_back(make_vector(model.values));
    for (const auto& [preconditioner, reuse] :
         {std::pair("jacobi", "auto"), {"amg", "keep"}, {"amg", "refresh"}, {"amg", "auto"}}) {
      INFO(std::string(preconditioner), ", ", std::string(reuse));
      Solver solver(models[0].csr(), {.preconditioner = preconditioner,
                                      .device = device.name(),
                                      .nullspace = "constant",
                                      .reuse = reuse});
      const auto allocations = [&] {
        return memory_use(device).allocations + memory_use({}).allocations;
      };
      Index settled = 0;
      for (int step = 0; step < 9; ++step) {
        if (step == 3) settled = allocations();
        solver.update(values[step % 3]);
        solver.solve_into(rhs, x);
        CHECK(solver.report().reuse != "rebuild");
      }
      CHECK(allocations() == settled);
    }
  });
}
