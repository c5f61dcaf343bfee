// Interruption. A supervisor that is always due ends the work at its n-th poll, for many n, so
// nothing here depends on the clock.
#include "core/poll.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <thread>
#include <utility>

#include "device/cpu/rounds.hpp"
#include "eigen/abandonable.hpp"
#include "support/models.hpp"
#include "support/support.hpp"
#include "support/thread_count.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

TEST_SUITE_BEGIN("poll");

namespace {

struct Interrupted {};

class Watcher : public Supervisor {
 public:
  explicit Watcher(std::function<void(const Activity&)> see)
      : see_(std::move(see)), outer_(exchange_supervisor(this)) {
    attend = [](Supervisor& self) { static_cast<Watcher&>(self).see_(self.activity); };
  }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { exchange_supervisor(outer_); }

 private:
  std::function<void(const Activity&)> see_;
  Supervisor* outer_;
};

/// Whether the work came to that poll. If it did, the exception must come through.
bool interrupted_at(Index nth, const std::function<void()>& work) {
  Index polls = 0;
  try {
    const Watcher watcher([&](const Activity&) {
      if (++polls == nth) throw Interrupted();
    });
    work();
  } catch (const Interrupted&) {
    return true;
  }
  CHECK(polls < nth);
  return false;
}

/// Calls `round` with polls that thin out, until it returns false.
void at_many_polls(const std::function<bool(Index)>& round) {
  Index nth = 1;
  while (round(nth)) nth += 1 + nth / 12;
  CHECK(nth > 1);
}

std::vector<Activity> activities_of(const std::function<void()>& work, std::string_view name) {
  std::vector<Activity> seen;
  const Watcher watcher([&](const Activity& now) {
    if (now.name != nullptr && now.name == name) seen.push_back(now);
  });
  work();
  return seen;
}

double residual_of(const Csr& a, const Vector& x, const Vector& b) {
  Vector r = a * x;
  axpy(-1, b, r);
  return nrm2(r) / nrm2(b);
}

/// Of the same pattern, but no multiple of the first.
Model stiffer(Model model) {
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    model.values[k] *= model.row_indices[k] == model.col_indices[k] ? 3 : 2;
  }
  return model;
}

}  // namespace

TEST_CASE("a poll waits for its interval, and Uninterrupted holds it off") {
  int calls = 0;
  Watcher watcher([&](const Activity&) { ++calls; });
  {
    const Uninterrupted whole;
    poll_now();
  }
  CHECK(calls == 0);
  poll();
  CHECK(calls == 1);
  watcher.interval = std::chrono::hours(1);
  watcher.due = {};
  poll();
  poll();
  CHECK(calls == 1);
  poll_now();
  CHECK(calls == 2);
}

TEST_CASE("an interrupted parallel loop leaves its other tasks undone") {
  for (const Sharing sharing : {Sharing::even, Sharing::on_demand}) {
    constexpr Index count = 100000;
    std::atomic<Index> done = 0;
    const auto task = [&](Index) {
      ++done;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    };
    CHECK(interrupted_at(2, [&] { parallel_for(count, task, sharing); }));
    CHECK(done < count / 2);
  }
}

TEST_CASE("a parallel loop runs each task once, however few there are") {
  const ThreadCount threads(5);
  for (const Sharing sharing : {Sharing::even, Sharing::on_demand}) {
    for (Index count = 1; count <= 6; ++count) {
      std::vector<int> calls(count);
      const auto task = [&](Index i) { ++calls[i]; };
      parallel_for(count, task, sharing);
      CHECK(calls == std::vector<int>(count, 1));
    }
  }
}

TEST_CASE("a parallel loop polls though it has fewer tasks than threads") {
  const ThreadCount threads(5);
  for (const Sharing sharing : {Sharing::even, Sharing::on_demand}) {
    for (Index count = 1; count <= 6; ++count) {
      std::atomic<Index> done = 0;
      const auto task = [&](Index) { ++done; };
      CHECK(interrupted_at(1, [&] { parallel_for(count, task, sharing); }));
      CHECK(done == 0);
    }
  }
}

TEST_CASE("rounds cover each part in order, with polls between") {
  constexpr Index parts = 3;
  for (const Index items : {Index{0}, Index{2}, (parts << 21) + 1, Index{100'000'001}}) {
    std::vector<std::vector<std::pair<Index, Index>>> pieces(parts);
    const auto note = [&](Index part, Index begin, Index end) {
      pieces[part].emplace_back(begin, end);
    };
    CHECK(interrupted_at(10, [&] { in_rounds(items, parts, [](Index, Index, Index) {}); }) ==
          (items > 100'000'000));
    in_rounds(items, parts, note);
    Index next = 0;
    for (const auto& part : pieces) {
      for (const auto& [begin, end] : part) CHECK(std::exchange(next, end) == begin);
    }
    CHECK(next == items);
  }
}

TEST_CASE("a solver works after an interruption anywhere in a solve or an update") {
  on_each_device([](Device device) {
    const Csr a = poisson(24).csr(Dtype::float64, device);
    const Csr next = stiffer(poisson(24)).csr(Dtype::float64, device);
    const Vector b = Vector::ones(a.rows(), Dtype::float64, device);
    for (const auto& [method, kind] : {std::pair{"cg", "amg"},
                                       {"gmres", "ilu"},
                                       {"minres", "ic"},
                                       {"bicgstab", "block_jacobi"},
                                       {"cg", "chebyshev"},
                                       {"direct", "auto"}}) {
      INFO(std::string(method), " with ", std::string(kind));
      SolverOptions options{.method = method, .preconditioner = kind, .device = device.name()};
      options.set("reuse", "refresh");
      const auto expected = to_std_vector<double>(Solver(a, options).solve(b));
      at_many_polls([&](Index nth) {
        const Index held = device.memory_in_use();
        const bool hit = interrupted_at(nth, [&] { Solver(a, options); });
        CHECK(device.memory_in_use() == held);
        return hit;
      });
      at_many_polls([&](Index nth) {
        Solver solver(a, options);
        const bool hit = interrupted_at(nth, [&] { solver.solve(b); });
        CHECK(to_std_vector<double>(solver.solve(b)) == expected);
        return hit;
      });
      at_many_polls([&](Index nth) {
        Solver solver(a, options);
        solver.solve(b);
        const bool hit = interrupted_at(nth, [&] { solver.update(next); });
        const Vector x = solver.solve(b);
        CHECK(std::min(residual_of(a, x, b), residual_of(next, x, b)) < 1.01e-8);
        solver.update(next);
        CHECK(residual_of(next, solver.solve(b), b) < 1.01e-8);
        return hit;
      });
    }
  });
}

TEST_CASE("an interrupted update leaves factors of the old values or of the new") {
  on_each_device([](Device device) {
    const Model model = banded(300, 300, {-7, -1, 0}, {1, -1, 4});
    const Csr a = model.csr(Dtype::float64, device);
    const Csr next = stiffer(model).csr(Dtype::float64, device);
    const Vector b = Vector::ones(a.rows(), Dtype::float64, device);
    const auto round = [&](Index nth, auto factors) {
      const bool hit = interrupted_at(nth, [&] { factors.update(next); });
      const Vector x = factors.solve(b);
      CHECK(std::min(residual_of(a, x, b), residual_of(next, x, b)) < 1e-14);
      return hit;
    };
    at_many_polls([&](Index nth) { return round(nth, Factorization(a)); });
    at_many_polls([&](Index nth) { return round(nth, TriangularSolver(a, {.lower = true})); });
  });
}

TEST_CASE("a matrix whose product was interrupted gives the right one next time") {
  on_each_device([](Device device) {
    const Model model = random_matrix(900, 900, 9000, Dtype::float64, 1);
    const auto square = [](const Csr& a) { return a.transpose() * a; };
    const auto expected = to_std_vector<double>(square(model.csr(Dtype::float64, device)).values());
    at_many_polls([&](Index nth) {
      const Csr a = model.csr(Dtype::float64, device);
      const bool hit = interrupted_at(nth, [&] { square(a); });
      CHECK(to_std_vector<double>(square(a).values()) == expected);
      return hit;
    });
  });
}

TEST_CASE("an interrupted write keeps the old file, and an interrupted read just ends") {
  const ScratchFolder folder;
  const Csr large = poisson(150).csr();
  for (const char* name : {"a.mtx", "a.mtx.gz"}) {
    const auto path = folder / name;
    write(path, tridiagonal(3).csr());
    at_many_polls([&](Index nth) {
      const bool hit = interrupted_at(nth, [&] { write(path, large); });
      CHECK(read(path).rows() == (hit ? 3 : large.rows()));
      return hit;
    });
    at_many_polls([&](Index nth) { return interrupted_at(nth, [&] { read(path); }); });
  }
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("a read tells the bytes of the file as it is stored") {
  const ScratchFolder folder;
  for (const char* name : {"a.mtx", "a.mtx.gz"}) {
    write(folder / name, poisson(150).csr());
    const auto seen = activities_of([&] { read(folder / name); }, "reading");
    REQUIRE(seen.size() > 1);
    CHECK(seen.front().done == 0);
    CHECK(seen.back().done > 0);
    CHECK(std::ranges::is_sorted(seen, {}, &Activity::done));
    CHECK(seen.back().total == std::filesystem::file_size(folder / name));
  }
}

TEST_CASE("a solve tells its iterations, its residual and its tolerance") {
  on_each_device([](Device device) {
    const Csr a = poisson(40).csr(Dtype::float64, device);
    Solver solver(a, {.method = "cg", .preconditioner = "none", .atol = 4e-5});
    const auto seen = activities_of([&] { solver.solve(Vector::ones(1600)); }, "solving");
    const Report report = solver.report();
    CHECK(report.tolerance == doctest::Approx(1e-6).scale(0));
    std::set<Index> iterations;
    for (const Activity& now : seen) {
      iterations.insert(now.iterations);
      CHECK(now.residual == doctest::Approx(report.history.at(now.iterations)).scale(0));
      CHECK(now.target == report.tolerance);
    }
    CHECK(iterations.size() > 2);
  });
}

TEST_CASE("abandoned work runs to its end, and then frees what it owns") {
  std::promise<void> release;
  const auto freed = std::make_shared<std::promise<void>>();
  const std::future<void> end = freed->get_future();
  const auto start = [&] {
    std::shared_ptr<void> owned(nullptr, [freed](void*) { freed->set_value(); });
    run_abandonably(
        "waiting", 1e12,
        [owned = std::move(owned), gate = release.get_future().share()] { gate.wait(); });
  };
  // The first poll comes before the thread starts.
  CHECK(interrupted_at(2, start));
  CHECK(end.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
  release.set_value();
  CHECK(end.wait_for(std::chrono::minutes(2)) == std::future_status::ready);
}

TEST_CASE("supervised work gives the same bits, and another thread's exceptions") {
  const Csr a = poisson(150).csr();
  const Vector b = Vector::ones(a.rows());
  for (const FactorKind kind : {FactorKind::cholesky, FactorKind::lu}) {
    const auto expected = to_std_vector<double>(Factorization(a, {.kind = kind}).solve(b));
    const auto solve = [&] {
      CHECK(to_std_vector<double>(Factorization(a, {.kind = kind}).solve(b)) == expected);
    };
    CHECK(!activities_of(solve, "ordering").empty());
  }
  const Watcher watcher([](const Activity&) {});
  CHECK_THROWS_AS(run_abandonably("failing", 1e12, [] { throw std::bad_alloc(); }), std::bad_alloc);
}
