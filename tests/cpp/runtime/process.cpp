// The library inside someone else's process: threads, forks, repeated runs and exit.
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "cpp/common.hpp"
#include "support/thread_count.hpp"

TEST_SUITE_BEGIN("process");

namespace {

// Products, reductions and a capped solve, at sizes that are shared among threads.
std::vector<Vector> results(const Coo& uneven, const Csr& definite, const Vector& x) {
  const Csr a(uneven);
  std::vector<Vector> all = {Vector(a.values()), uneven * x};
  for (Op op : all_ops) spmv(1, a, x, 1, all.emplace_back(x), {.op = op});
  all.push_back(make_vector({dot(x, all.back()), nrm2(x)}, Dtype::complex128));

  const ConstView tall(x.view().data, x.dtype(), x.device(), x.size() / 4, 4, 4, 1);
  gemv(1, tall, tall.columns(1), 0, all.emplace_back(4, x.dtype(), x.device()), Op::adjoint);

  const SolverOptions options{.device = x.device().name(), .maxiter = 2};
  const ConvergenceError error = failure_of([&] { solve(definite, x, options); });
  all.emplace_back(error.x());
  all.emplace_back(error.report().history);
  return all;
}

// The status with which `body` ends in a forked child: 0 if it returns true.
int status_in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(body() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  return status;
}

}  // namespace

TEST_CASE("the same input gives the same bits, on the CPU with any number of threads") {
  const Index n = 200 * 200;
  const auto length = [](Index row) { return row % 9000 == 5 ? 20'000 : row % 4; };
  const Model uneven = random_rows(n, n, length, Dtype::complex128, 1);
  const Csr definite = poisson(200).csr();
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const Coo a = uneven.coo(dtype, device);
    const Vector x = make_vector(random_values(n, dtype, 2), dtype, device);
    std::vector<Vector> first;
    for (int threads : {1, 2, 5}) {
      const ThreadCount count(threads);
      const std::vector<Vector> again = results(a, definite.astype(dtype), x);
      if (first.empty()) {
        first = again;
        continue;
      }
      for (std::size_t i = 0; i < first.size(); ++i) {
        INFO(threads, " threads, result ", i);
        CHECK(same_bits(again[i], first[i]));
      }
    }
  });
}

TEST_CASE("eight threads each get their own answer, from their own solver or a shared one") {
  const Model model = poisson(24);
  const Reference reference(model);
  on_each_device([&](Device device) {
    const Csr a = model.csr(Dtype::float64, device);
    const SolverOptions options{.device = device.name(), .rtol = 1e-11};
    Solver shared(a, options);
    for (bool share : {false, true}) {
      std::vector<std::future<Vector>> answers;
      for (unsigned seed = 0; seed < 8; ++seed) {
        answers.push_back(std::async(std::launch::async, [&, seed] {
          Vector x = make_vector(random_values(a.rows(), a.dtype(), seed), a.dtype(), device);
          Vector b = x;
          for (Op op : all_ops) {
            // The threads race to build the plans that the matrix keeps.
            spmv(1, a, x, 0, b, {op, all_algorithms[seed % 2]});
            x = share ? shared.solve(b) : solve(a, b, options);
          }
          return x;
        }));
      }
      for (unsigned seed = 0; seed < 8; ++seed) {
        CHECK_CLOSE(answers[seed].get(), random_values(a.rows(), a.dtype(), seed), 1e-8);
      }
    }
  });
}

TEST_CASE("memory stays flat over many steps of update and solve") {
  const Csr a = poisson(64).csr();
  // Short steps keep this quick. SPARSA_TEST_HUGE=1 runs the long form.
  const int steps = is_switched_on("SPARSA_TEST_HUGE") ? 10'000 : 50;
  on_each_device([&](Device device) {
    const Vector b = a * Vector::ones(a.rows());
    const auto memory = [&] { return std::pair(Device().memory_in_use(), device.memory_in_use()); };
    Solver solver(a, {.device = device.name(), .rtol = 0.05});
    Vector values(a.values());
    std::pair<Index, Index> settled;
    for (int step = 0; step < steps; ++step) {
      scal(step % 2 == 0 ? 2 : 0.5, values);
      solver.update(values);
      solver.solve(b);
      if (step == 10) settled = memory();
    }
    CHECK(memory() == settled);
  });
}

TEST_CASE("a solver outlives its matrix and a release of the device's memory") {
  on_each_device([](Device device) {
    Solver solver(tridiagonal(5).csr(Dtype::float64, device), {.device = device.name()});
    device.release_memory();
    CHECK_CLOSE(solver.solve(Vector{0, 0, 0, 0, 6}), {1, 2, 3, 4, 5}, 1e-8);
    // It is destroyed after main returns, and the run's exit status shows how that went.
    static std::vector<Solver> kept_until_exit;
    kept_until_exit.push_back(std::move(solver));
  });
}

TEST_CASE("a forked child solves on the CPU after its parent has") {
  const ThreadCount count(2);
  const Csr a = poisson(200).csr();
  const Vector b = a * Vector::ones(a.rows());
  const SolverOptions options{.device = "cpu", .rtol = 1e-2};
  const Vector x = solve(a, b, options);
  CHECK(status_in_child([&] { return same_bits(solve(a, b, options), x); }) == 0);
}

TEST_CASE("a forked child uses and frees a solver that another thread was in") {
  const Csr a = poisson(12).csr();
  const Vector b = a * Vector::ones(a.rows());
  std::promise<void> inside;
  std::promise<void> forked;
  bool waits = true;
  const LinearOperator product(
      a.rows(), a.dtype(), Device(),
      [&](ConstView x, View y) {
        if (std::exchange(waits, false)) {
          inside.set_value();
          forked.get_future().wait();
        }
        spmm(1, a, x, 0, y);
      },
      true);
  std::optional<Solver> solver(std::in_place, product, SolverOptions{.rtol = 1e-12});
  std::future<Vector> busy = std::async(std::launch::async, [&] { return solver->solve(b); });
  inside.get_future().wait();
  for (const bool solves : {true, false}) {
    CHECK(status_in_child([&] {
            Vector x = solves ? solver->solve(b) : Vector::ones(a.rows());
            solver.reset();
            axpy(-1, Vector::ones(a.rows()), x);
            return nrm2(x) < 1e-8;
          }) == 0);
  }
  forked.set_value();
  CHECK_CLOSE(busy.get(), Values(a.rows(), 1), 1e-8);
}

TEST_CASE("a forked child that asks for its parent's GPU is told to spawn") {
  on_gpu([](Device gpu) {
    const auto use_gpu = [&] { solve(tridiagonal(2).csr(), {1, 1}, {.device = gpu.name()}); };
    use_gpu();
    const auto is_told = [&] {
      return error_mismatch(use_gpu, &is_a<DeviceError>, {"fork", "spawn"}).empty() &&
             Device("auto").is_cpu();
    };
    CHECK(status_in_child(is_told) == 0);
  });
}

TEST_SUITE_END();
