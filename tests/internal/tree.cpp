// What lets a graph hold a tree of preconditioners.
#include <sparsa/preconditioner.hpp>

#include "device/loop.hpp"
#include "precond_support.hpp"
#include "solve/engine.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

TEST_SUITE_BEGIN("tree");

TEST_CASE("one graph holds a tree, with what it borrows, until a lender changes") {
  on_each_device([](Device device) {
    const Csr a = poisson(5).csr(Dtype::float64, device);
    const sparsa::Preconditioner shared = preconditioner(a, "amg");
    const Solver steps(a, {.method = "cg", .maxiter = 3});
    const Node inner("solver", {{"preconditioner", shared}});
    const Node tree("product", {{"parts", Node::list({"ilu", inner, steps.as_operator()})}});
    Preconditioning whole(matrix_of(a), ResolvedOptions(matrix_of(a), {.tree = tree}), [] {});
    whole.select(whole.resolved().preconditioner);
    Operator& m = *whole.get();
    const Values r = random_values(25, Dtype::float64, 1);
    const Values expected = applied(m, matrix_of(a), r);
    CHECK_FALSE(m.capturable());

    const Dense x = make_dense(25, 1, r, Dtype::float64, device);
    const detail::Buffer running = detail::Buffer::of<int>(device, 1).fill(1);
    const auto captured_run = [&] {
      Dense y(25, 1, Dtype::float64, device);
      const Loans::Lease lease(whole.loans(), 1);
      REQUIRE(m.capturable());
      const Index allocations = memory_use(device).allocations;
      Loop(
          device, running.as<int>(), [&] { m.apply(x, y); }, 1)
          .run(2, true);
      CHECK(memory_use(device).allocations == allocations);
      CHECK_CLOSE(values_of(y), expected, 1e-10);
      return lease.generation();
    };
    const std::uint64_t first = captured_run();
    CHECK(captured_run() == first);
    shared.apply(Dense(25, 4));
    CHECK(captured_run() > first);
  });
}

TEST_CASE("a queued solve is right, or is NaN in the columns that fall short") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    // Its first row is a Dirichlet row, whose column stays.
    const Model model = from_rows(4, 4, {2, 0, 0, 0, -1, 3, -1, 0, 0, -1, 3, -1, 0, 0, -1, 3});
    const Csr a = model.csr(dtype, device);
    const Values right = {1, 0, 2, 0, 3, 0, 5, 0};
    const Dense b = a * make_dense(4, 2, right, dtype, device);
    for (const char* method : {"cg", "bicgstab", "gmres", "minres"}) {
      INFO(std::string(method));
      for (const Index maxiter : {1, 9}) {
        Engine engine(matrix_of(a),
                      {.method = method, .preconditioner = "jacobi", .maxiter = maxiter});
        Dense x(4, 2, dtype, device);
        CHECK_ERROR(DeviceError, engine.queue(b, x, std::nullopt, Op::none, {}), "solve once");
        engine.solve(b, x, std::nullopt, Op::none);
        const Dense guess = make_dense(4, 2, {7, 0, 1, 0, 1, 0, 1, 0}, dtype, device);
        for (const std::optional<ConstView> x0 : {std::optional<ConstView>(), {guess.view()}}) {
          engine.queue(b, x, x0, Op::none, {});
          const Values found = values_of(x);
          CHECK(found[3] == 0.0);
          if (maxiter == 1) CHECK(std::isnan(found[2].real()));
          if (maxiter > 1) CHECK_CLOSE(found, right, 1e-4);
        }
      }
    }
  });
}

TEST_SUITE_END();
