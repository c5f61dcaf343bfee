// Each allocation of a set-up, a solve and an update fails in turn.
#include <sparsa/sparsa.h>

#include <array>
#include <numeric>

#include "allocator.hpp"
#include "capi/arguments.hpp"
#include "capi/solver_options.hpp"
#include "device/buffer.hpp"
#include "support/reference.hpp"

TEST_SUITE_BEGIN("shortage");

namespace shortage {
namespace {

using namespace sparsa;
using namespace support;

/// An object that solves, behind one of the library's interfaces.
struct Subject {
  std::function<void(ConstView b, View x, Op op)> solve;
  std::function<void(ConstView values)> update;
};
using Maker = Subject (*)(const Csr& a, const SolverOptions& options);

Subject cpp_solver(const Csr& a, const SolverOptions& options) {
  const auto solver = std::make_shared<Solver>(a, options);
  return {[solver](ConstView b, View x, Op op) {
            const Report report = solver->solve_into(b, x, std::nullopt, op);
            // A stream that cannot grow would cut it short.
            if (report.message.find("residual of ") == std::string::npos)
              throw Error(report.message);
          },
          [solver](ConstView values) { solver->update(values); }};
}

void throw_unless_ok(sparsa_status status) {
  if (status == SPARSA_OK) return;
  const std::string_view message = sparsa_error_message();
  if (status == SPARSA_MEMORY_ERROR && message.starts_with("sparsa_solver_"))
    throw std::bad_alloc();
  throw Error(std::string(message));
}

Subject c_solver(const Csr& a, const SolverOptions& options) {
  using capi::from_view;
  const sparsa_csr matrix{a};
  const sparsa_solver_options given{options};
  sparsa_solver* made = nullptr;
  throw_unless_ok(sparsa_solver_create(&matrix, &given, &made));
  const std::shared_ptr<sparsa_solver> solver(made, sparsa_solver_free);
  return {[solver](ConstView b, View x, Op op) {
            const std::array views{from_view(b), from_view(x)};
            sparsa_report report{};
            report.struct_size = sizeof report;
            throw_unless_ok(sparsa_solver_solve_op(solver.get(), static_cast<sparsa_op>(op),
                                                   views.data(), &views[1], nullptr, &report));
          },
          [solver](ConstView values) {
            const sparsa_view view = from_view(values);
            throw_unless_ok(sparsa_solver_update(solver.get(), &view));
          }};
}

Subject factorization(const Csr& a, const SolverOptions&) {
  const auto factors = std::make_shared<Factorization>(a);
  return {[factors](ConstView b, View x, Op op) { factors->solve_into(b, x, op); },
          [factors](ConstView values) { factors->update(values); }};
}

/// A Preconditioner, which solves with the matrix that it holds.
Subject standalone(const Csr& a, const SolverOptions& options) {
  const auto m = std::make_shared<Preconditioner>(
      preconditioner(a, std::get<std::string>(options.preconditioner), options));
  return {[m](ConstView b, View x, Op op) {
            const SolverOptions with_m{.preconditioner = LinearOperator(*m), .rtol = 1e-10};
            Solver(m->matrix(), with_m).solve_into(b, x, std::nullopt, op);
          },
          [m](ConstView values) { m->update(values); }};
}

/// A shifted matrix is indefinite too, which its diagonal does not show.
enum class Kind { definite, singular, indefinite, shifted, nonsymmetric, scrambled };

/// Diffusion on an m x m grid, whose second half conducts `contrast` times as well.
Model grid(Kind kind, Index m, double contrast) {
  const Index n = m * m;
  Model model{n, n};
  const auto add = [&](Index i, Index j, double value) {
    // Without a diagonal, a factorisation takes another ordering.
    model.add(kind == Kind::scrambled ? (i * 7 + 3) % n : i, j, value);
  };
  for (Index i = 0; i < n; ++i) {
    const double weight = i < n / 2 ? 1 : contrast;
    const double drift = kind >= Kind::nonsymmetric ? 0.3 : 0;
    if (kind != Kind::singular) add(i, i, kind == Kind::shifted ? -0.55 : 0.5);
    if (kind == Kind::indefinite && i % 5 == 0) add(i, i, -40);
    for (const Index j : {i % m > 0 ? i - 1 : -1, i - m}) {
      if (j < 0) continue;
      add(i, j, -weight - drift);
      add(i, i, weight + drift);
      add(j, i, -weight);
      add(j, j, weight);
    }
  }
  return model;
}

enum class Step { set_up, solve, solve_transposed, update };

struct Scenario {
  Kind kind = Kind::definite;
  SolverOptions options = {};
  Maker make = cpp_solver;
  Index columns = 1;
  /// Allocations fail from this step on. Another scenario has those before it.
  std::size_t first = 0;
  std::vector<Step> steps = {Step::set_up, Step::solve, Step::update, Step::solve};
  /// The kind of the matrix that the first update brings, if it is another.
  std::optional<Kind> later_kind = std::nullopt;
  /// The least grid on which a hierarchy has two levels serves where this is 0.
  Index side = 0;
};

/// Two matrices of one pattern, which the updates take in turn, and systems with a known answer.
class Systems {
 public:
  Systems(const Scenario& scenario, Device device) {
    const Index m = scenario.side > 0 ? scenario.side : device.is_cpu() ? 9 : 23;
    const Index n = m * m;
    const Index columns = scenario.columns;
    Values x = random_values(n, Dtype::float64, 1);
    const Scalar mean = std::accumulate(x.begin(), x.end(), Scalar()) / static_cast<double>(n);
    for (Scalar& element : x) element -= mean;
    const auto block = [&](const Values& column, Device place) {
      Values all;
      for (const Scalar element : column) {
        for (Index j = 1; j <= columns; ++j) all.push_back(element * static_cast<double>(j));
      }
      return make_dense(n, columns, all, Dtype::float64, place);
    };
    answer_ = block(x, {});
    for (const int which : {0, 1}) {
      const Kind kind = which == 0 ? scenario.kind : scenario.later_kind.value_or(scenario.kind);
      const Model model = grid(kind, m, which == 0 ? 1 : 3);
      const Reference reference(model);
      values_[which] = make_vector(reference.values(), Dtype::float64, device);
      b_[which] = {block(reference.times(x), device),
                   block(reference.times(x, Op::transpose), device)};
      if (which == 0) first_ = model.csr();
    }
    device_ = device;
  }

  /// With none of the plans that a pattern keeps.
  Csr fresh_matrix() const {
    return Csr(first_.rows(), first_.cols(), first_.values(), first_.columns(), first_.offsets())
        .to(device_);
  }
  ConstView values(int which) const { return values_[which]; }
  ConstView b(int which, Op op) const { return b_[which][op == Op::none ? 0 : 1]; }
  Dense room() const { return {answer_.rows(), answer_.cols()}; }

  bool is_answer(const Dense& x) const {
    const auto* actual = static_cast<const double*>(x.view().data);
    const auto* expected = static_cast<const double*>(answer_.view().data);
    for (Index i = 0, size = x.view().size(); i < size; ++i) {
      if (!(std::abs(actual[i] - expected[i]) < 1e-5)) return false;
    }
    return true;
  }

 private:
  Device device_;
  Csr first_;
  Dense answer_;
  std::array<Vector, 2> values_;
  std::array<std::array<Dense, 2>, 2> b_;
};

/// One object's life.
class Life {
 public:
  Life(const Scenario& scenario, const Systems& systems, Device device)
      : scenario_(scenario), systems_(systems), device_(device), a_(systems.fresh_matrix()) {}

  /// Takes the steps until one meets the shortage, and then sees that the object still serves.
  void run(Shortage& shortage) {
    for (std::size_t i = 0; i < scenario_.steps.size(); ++i) {
      CAPTURE(i);
      const Step step = scenario_.steps[i];
      const bool done = i < scenario_.first ? take(step, nullptr) : take(step, &shortage);
      if (shortage.after >= 0) continue;
      if (step == Step::update) take(Step::solve, nullptr);
      if (!done) take(step, nullptr);
      if (step == Step::set_up || (step == Step::update && !done)) take(Step::solve, nullptr);
      return;
    }
  }

 private:
  /// Whether the step went through. Only a shortage may stop it.
  bool take(Step step, Shortage* shortage) {
    const Op op = step == Step::solve_transposed ? Op::transpose : Op::none;
    Dense x = systems_.room();
    const std::function<void()> work = [&] {
      if (step == Step::set_up) {
        subject_ = scenario_.make(a_, scenario_.options);
      } else if (step == Step::update) {
        subject_.update(systems_.values(1 - held_));
        held_ = 1 - held_;
      } else {
        subject_.solve(systems_.b(held_, op), x, op);
      }
    };
    try {
      shortage != nullptr ? with_shortage(device_, *shortage, work) : work();
    } catch (const std::exception& error) {
      INFO(std::string(error.what()));
      REQUIRE(shortage != nullptr);
      REQUIRE(shortage->after < 0);
      REQUIRE((is_a<MemoryError>(error) || is_a<std::bad_alloc>(error)));
      return false;
    }
    if (step != Step::set_up && step != Step::update) REQUIRE(systems_.is_answer(x));
    return true;
  }

  const Scenario& scenario_;
  const Systems& systems_;
  Device device_;
  Csr a_;
  Subject subject_;
  /// Which values the object should have.
  int held_ = 0;
};

void fail_each_allocation(Scenario scenario) {
  on_each_device([&](Device device) {
    scenario.options.device = device.name();
    scenario.options.rtol = 1e-10;
    const Systems systems(scenario, device);
    // NVIDIA's libraries keep blocks of their own.
    const auto held = [&] {
      return std::array<Index, 3>{detail::memory_use(device).bytes, detail::memory_use({}).bytes,
                                  device.is_cpu() ? host_blocks() : 0};
    };
    // This also makes what the process keeps for good.
    constexpr Index plenty = 1'000'000;
    Shortage none{plenty};
    Life(scenario, systems, device).run(none);
    const Index allocations = plenty - none.after;
    CHECK(allocations > 0);

    for (const bool lasting : {false, true}) {
      for (Index number = 0; number < allocations; ++number) {
        CAPTURE(lasting);
        CAPTURE(number);
        const auto before = held();
        Shortage shortage{number, lasting};
        Life(scenario, systems, device).run(shortage);
        const auto after = held();
        for (std::size_t i = 0; i < before.size(); ++i) REQUIRE(after[i] == before[i]);
      }
    }
  });
}

const std::vector<Step> with_transposes = {Step::set_up, Step::solve_transposed, Step::update,
                                           Step::solve_transposed};

}  // namespace

TEST_CASE("short of memory: cg with amg, on a singular matrix") {
  fail_each_allocation(
      {.kind = Kind::singular, .options = {.method = "cg", .preconditioner = "amg"}});
}

TEST_CASE("short of memory: each way to update a hierarchy") {
  for (const std::string reuse : {"keep", "refresh", "rebuild"}) {
    CAPTURE(reuse);
    fail_each_allocation({.options = {.preconditioner = "amg", .reuse = reuse}, .first = 2});
  }
}

TEST_CASE("short of memory: classical amg and its adjoint") {
  fail_each_allocation({.kind = Kind::nonsymmetric,
                        .options = {.preconditioner = "amg", .coarsening = "classical"},
                        .steps = with_transposes});
}

TEST_CASE("short of memory: bicgstab and gmres with ilu") {
  fail_each_allocation({.kind = Kind::nonsymmetric,
                        .options = {.method = "bicgstab", .preconditioner = "ilu"},
                        .steps = with_transposes,
                        .side = 5});
  fail_each_allocation({.kind = Kind::nonsymmetric,
                        .options = {.method = "gmres", .preconditioner = "ilu"},
                        .first = 1,
                        .side = 5});
}

TEST_CASE("short of memory: ilut, and cpr with its blocks") {
  fail_each_allocation({.kind = Kind::nonsymmetric,
                        .options = {.method = "bicgstab", .preconditioner = "ilut"},
                        .steps = with_transposes,
                        .side = 4});
  fail_each_allocation({.kind = Kind::nonsymmetric,
                        .options = {.method = "bicgstab", .preconditioner = "cpr", .block_size = 2},
                        .steps = with_transposes,
                        .side = 4});
}

TEST_CASE("short of memory: cg with the other preconditioners") {
  for (const std::string kind : {"jacobi", "block_jacobi", "chebyshev", "ic"}) {
    CAPTURE(kind);
    fail_each_allocation({.options = {.method = "cg", .preconditioner = kind}, .side = 4});
  }
}

TEST_CASE("short of memory: minres") {
  fail_each_allocation({.kind = Kind::indefinite, .options = {.method = "minres"}, .side = 5});
}

TEST_CASE("short of memory: schur") {
  fail_each_allocation({.kind = Kind::indefinite,
                        .options = {.method = "gmres", .preconditioner = "schur"},
                        .side = 4});
}

TEST_CASE("short of memory: the direct solver") {
  for (const Kind kind : {Kind::definite, Kind::singular, Kind::nonsymmetric, Kind::scrambled}) {
    CAPTURE(kind);
    // The columns are solved, and their work space allocated, on several threads.
    fail_each_allocation({.kind = kind, .options = {.method = "direct"}, .columns = 3, .side = 5});
  }
}

TEST_CASE("short of memory: an update that changes the choice") {
  fail_each_allocation({.first = 2, .later_kind = Kind::nonsymmetric, .side = 5});
  fail_each_allocation({.first = 2, .later_kind = Kind::indefinite, .side = 5});
}

TEST_CASE("short of memory: a solve that turns to another method") {
  fail_each_allocation({.kind = Kind::shifted,
                        .options = {.preconditioner = "jacobi"},
                        .first = 1,
                        .steps = {Step::set_up, Step::solve},
                        .side = 5});
}

TEST_CASE("short of memory: more columns than a panel holds") {
  fail_each_allocation({.options = {.method = "cg", .preconditioner = "jacobi"},
                        .columns = 34,
                        .first = 1,
                        .steps = {Step::set_up, Step::solve},
                        .side = 3});
}

TEST_CASE("short of memory: a start from earlier answers") {
  on_each_device([](Device device) {
    const Model model = grid(Kind::definite, 32, 1);
    const Reference reference(model);
    const auto solves = [&](Solver& solver, int step, Shortage* shortage) {
      Values right = random_values(model.rows, Dtype::float64, 1);
      right[0] += 0.01 * step * step;
      const Vector b = make_vector(reference.times(right), Dtype::float64, device);
      Vector x(model.rows);
      const std::function<void()> work = [&] { solver.solve_into(b, x); };
      try {
        shortage != nullptr ? with_shortage(device, *shortage, work) : work();
      } catch (const std::exception& error) {
        REQUIRE(shortage != nullptr);
        REQUIRE((is_a<MemoryError>(error) || is_a<std::bad_alloc>(error)));
        return;
      }
      const std::vector<double> found = to_std_vector<double>(x);
      REQUIRE(std::ranges::equal(found, right,
                                 [](double a, Scalar z) { return std::abs(a - z) < 1e-5; }));
    };
    for (Index number = 0;; ++number) {
      CAPTURE(number);
      Solver solver(model.csr(),
                    {.method = "cg", .preconditioner = "jacobi", .device = device.name()});
      Shortage shortage{number};
      // The third answer is the first to be kept.
      for (int step = 0; step < 6; ++step) {
        solves(solver, step, (step == 2 || step == 3) && shortage.after >= 0 ? &shortage : nullptr);
      }
      if (shortage.after < 0) continue;
      CHECK(solver.report().history.front() < 1e-3);
      break;
    }
  });
}

TEST_CASE("short of memory: a Factorization and a Preconditioner") {
  fail_each_allocation({.kind = Kind::nonsymmetric, .make = factorization, .side = 16});
  fail_each_allocation({.options = {.preconditioner = "ic"}, .make = standalone, .side = 4});
}

TEST_CASE("short of memory: the C interface") {
  fail_each_allocation({.options = {.preconditioner = "amg"}, .make = c_solver});
  fail_each_allocation(
      {.kind = Kind::nonsymmetric, .options = {.method = "direct"}, .make = c_solver, .side = 4});
}

}  // namespace shortage

TEST_SUITE_END();
