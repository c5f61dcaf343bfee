// Incomplete factors, and the order of their rows.
#include <numeric>
#include <utility>

#include "comm/halo.hpp"
#include "precond/incomplete/layout.hpp"
#include "precond/incomplete/refactor.hpp"
#include "precond/incomplete/threshold_lu.hpp"
#include "precond_support.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

constexpr std::array orders = {RowOrder::natural, RowOrder::multicolour, RowOrder::automatic};

std::vector<Index> order_of(const Matrix& a, RowOrder order) {
  const FactorLayout layout({a.pattern, {static_cast<int>(a.rows())}}, order);
  if (layout.old_rows) return fetch(layout.old_rows.as<Index>(), a.device(), a.rows());
  std::vector<Index> rows(a.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// The textbook's ILU(0), taking the rows in this order, of A with its diagonal shifted.
class DenseIlu {
 public:
  DenseIlu(const Model& model, std::vector<Index> order, double shift)
      : n_(model.rows), order_(std::move(order)), lu_(Reference(model).dense()) {
    std::vector<char> stored(n_ * n_);
    for (std::size_t k = 0; k < model.values.size(); ++k) {
      stored[model.row_indices[k] * n_ + model.col_indices[k]] = 1;
    }
    for (Index i = 0; i < n_; ++i) lu_[place(i, i)] *= 1 + shift;
    for (Index i = 0; i < n_; ++i) {
      for (Index k = 0; k < i; ++k) {
        if (stored[place(i, k)] == 0) continue;
        const Scalar factor = lu_[place(i, k)] /= lu_[place(k, k)];
        for (Index j = k + 1; j < n_; ++j) {
          if (i == j || stored[place(i, j)] != 0) lu_[place(i, j)] -= factor * lu_[place(k, j)];
        }
      }
    }
  }

  /// L U x.
  Values times(Values x) const {
    for (Index i = 0; i < n_; ++i) {
      x[order_[i]] *= lu_[place(i, i)];
      for (Index j = i + 1; j < n_; ++j) x[order_[i]] += lu_[place(i, j)] * x[order_[j]];
    }
    for (Index i = n_ - 1; i >= 0; --i) {
      for (Index j = 0; j < i; ++j) x[order_[i]] += lu_[place(i, j)] * x[order_[j]];
    }
    return x;
  }

 private:
  Index place(Index i, Index j) const { return order_[i] * n_ + order_[j]; }

  Index n_;
  std::vector<Index> order_;
  Values lu_;
};

/// Returns the shift.
double check_against_dense(const char* name, const Model& model, Device device, Dtype dtype,
                           RowOrder order) {
  INFO(std::string(name), " in order ", static_cast<int>(order));
  const Matrix a = matrix_from(model, device, dtype);
  const auto m = make_single_level(name, a, {.block_size = 1, .order = order});
  const Values x = random_values(model.rows, dtype, 3);
  const DenseIlu expected(model, order_of(a, order), m->shift());
  CHECK_CLOSE(applied(*m, a, expected.times(x)), x, 30 * rounding(dtype));
  return m->shift();
}

/// The inverse of a small matrix that needs no pivoting.
Values inverted(Values a, Index n) {
  for (Index k = 0; k < n; ++k) {
    const Scalar scale = 1.0 / std::exchange(a[k * n + k], 1);
    for (Index j = 0; j < n; ++j) a[k * n + j] *= scale;
    for (Index i = 0; i < n; ++i) {
      if (i == k) continue;
      const Scalar factor = std::exchange(a[i * n + k], 0);
      for (Index j = 0; j < n; ++j) a[i * n + j] -= factor * a[k * n + j];
    }
  }
  return a;
}

/// A diagonal with a few full rows and columns. It is Hermitian and dominant.
Model arrow(Index n, const std::vector<Index>& hubs, Dtype dtype) {
  Model model{n, n};
  const Values values = random_values(n + std::ssize(hubs), dtype, 9);
  for (Index i = 0; i < n; ++i) model.add(i, i, 8);
  for (std::size_t h = 0; h < hubs.size(); ++h) {
    model.add(hubs[h], hubs[h], static_cast<double>(n));
    for (Index i = 0; i < n; ++i) {
      model.add(hubs[h], i, values[i + h]);
      model.add(i, hubs[h], std::conj(values[i + h]));
    }
  }
  return model;
}

}  // namespace

TEST_CASE("the incomplete factors multiply to A on its pattern, and not beside it") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const RowOrder order : orders) {
      for (const auto& [name, model] : {std::pair("ilu", random_dominant(30, dtype, 1)),
                                        {"ic", random_definite(30, dtype, 2)}}) {
        const Matrix a = matrix_from(model, device, dtype);
        const Values inverse = dense_form(*make_single_level(name, a, {.order = order}), a);
        const Values expected = Reference(model).dense();
        Values product = inverted(inverse, 30);
        double fill = 0;
        for (Index k = 0; k < 900; ++k) {
          if (expected[k] == 0.0) fill = std::max(fill, std::abs(std::exchange(product[k], 0)));
        }
        CHECK_CLOSE(product, expected, rounding(dtype));
        CHECK(fill > 1e-3);
      }
    }
  });
}

TEST_CASE("the incomplete factors are the textbook's, also with several long rows") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model hubs = arrow(400, {0, 200, 330, 398, 399}, dtype);
    Model uneven = hubs;
    for (Index i = 0; i < 400; ++i) uneven.add(330, i, 0.3);
    for (const RowOrder order : orders) {
      for (const Model& model : {random_dominant(90, dtype, 4), uneven}) {
        CHECK(check_against_dense("ilu", model, device, dtype, order) == 0);
      }
      for (const Model& model : {random_definite(90, dtype, 5).scaled(-1), hubs}) {
        CHECK(check_against_dense("ic", model, device, dtype, order) == 0);
      }
    }
  });
}

TEST_CASE("a band, and an arrow of 100,000 rows, are factored exactly") {
  on_each_device([](Device device) {
    const Model band = banded(3000, 3000, {-1, 0, 1}, {-1, 2.5, -1});
    const Model wide = arrow(100000, {99998, 99999}, Dtype::float64);
    for (const Model* model : {&band, &wide}) {
      const Matrix a = matrix_from(*model, device);
      const Values x = random_values(model->rows, Dtype::float64, 1);
      const Values b = Reference(*model).times(x);
      for (const char* name : {"ilu", "ic"}) {
        CHECK_CLOSE(applied(*make_single_level(name, a), a, b), x, 1e-10);
      }
    }
  });
}

TEST_CASE("a missing diagonal entry is added, and shifted only if its pivot fails") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const SingleLevelSettings natural{.block_size = 1, .order = RowOrder::natural};
    for (const char* name : {"ilu", "ic"}) {
      const Matrix last = matrix_from(from_rows(2, 2, {2, 1, 1, 0}), device, dtype);
      const auto exact = make_single_level(name, last, natural);
      CHECK(exact->shift() == 0);
      CHECK_CLOSE(applied(*exact, last, {4, 1}), {1, 2}, rounding(dtype));
    }
    for (const double corner : {0.0, 1e-20}) {
      const Matrix first = matrix_from(from_rows(2, 2, {corner, 1, 1, 2}), device, dtype);
      const auto shifted = make_single_level("ilu", first, natural);
      CHECK(shifted->summary() == "2 levels, diagonal shifted by 0.001");
      CHECK_CLOSE(applied(*shifted, first, {2, 5}), {1, 2}, 0.01);
    }
  });
}

TEST_CASE("IC shifts a definite matrix that breaks it, and a singular one") {
  // Kershaw's matrix, whose last pivot is -5.
  const Model kershaw = from_rows(4, 4, {3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3});
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    for (const double sign : {1, -1}) {
      CHECK(check_against_dense("ic", kershaw.scaled(sign), device, dtype, RowOrder::natural) ==
            0.3);
      const Matrix a = matrix_from(neumann(20).scaled(0.1 * sign), device, dtype);
      const auto m = make_single_level("ic", a);
      CHECK(m->shift() == 0.001);
      CHECK(is_definite(dense_form(*m, a), 20, sign));
    }
  });
}

TEST_CASE("ILU shifts factors whose pivots are sound but whose solves blow up") {
  // Central differences for a strong flow, against the order of the rows in one direction.
  const Model model = banded(900, 900, {-30, -1, 0, 1, 30}, {-9, 7, 4, -9, 7});
  on_each_device([&](Device device) {
    const Matrix a = matrix_from(model, device);
    const auto m = make_single_level("ilu", a, {.order = RowOrder::natural});
    const Values x = random_values(900, Dtype::float64, 1);
    CHECK(m->shift() > 0);
    CHECK(reference::norm(applied(*m, a, Reference(model).times(x))) < 100 * reference::norm(x));
    // The shift is no state: sound values lose it.
    m->refresh(
        {a.pattern, a.dtype,
         matrix_from(banded(900, 900, {-30, -1, 0, 1, 30}, {-1, -1, 5, -1, -1}), device).values});
    CHECK(m->shift() == 0);
  });
}

TEST_CASE("when no shift helps, the diagonal is made dominant") {
  on_each_device([](Device device) {
    const Matrix a = matrix_from(from_rows(2, 2, {1e-9, 1, 1, 1e-9}), device);
    const auto m = make_single_level("ic", a);
    CHECK(m->summary() == "2 levels, diagonal made dominant");
    CHECK_CLOSE(applied(*m, a, {4, 5}), {1, 2}, 1e-8);
  });
}

TEST_CASE("colours keep neighbours apart, and are the same on each device") {
  Model clique = poisson(30);
  for (Index k = 0; k < 4900; ++k) clique.add(k / 70 * 3, k % 70 * 3, 1);
  for (const auto& [model, most] : {std::pair(poisson(100), 5), {clique, 74}}) {
    const Model& graph = model;
    const int limit = most;
    const auto colours_on = [&](Device device) {
      const RowGroups found = find_colours(*matrix_from(graph, device).pattern);
      REQUIRE(found.count > 0);
      CHECK(found.count <= limit);
      return fetch(found.group.as<int>(), device, graph.rows);
    };
    const std::vector<int> colours = colours_on({});
    Index clashes = 0;
    for (std::size_t k = 0; k < graph.values.size(); ++k) {
      const Index row = graph.row_indices[k];
      const Index col = graph.col_indices[k];
      if (row != col && colours[row] == colours[col]) ++clashes;
    }
    CHECK(clashes == 0);
    on_each_device([&](Device device) { CHECK(colours_on(device) == colours); });
  }
}

TEST_CASE("few levels are found on the device, and only a GPU colours many") {
  on_each_device([](Device device) {
    const RowGroups few = find_few_levels(*matrix_from(poisson(12), device).pattern, 32);
    REQUIRE(few.count == 23);
    const std::vector<int> levels = fetch(few.group.as<int>(), device, 144);
    for (int i = 0; i < 144; ++i) CHECK(levels[i] == i / 12 + i % 12);

    const Matrix many = matrix_from(poisson(60), device);
    CHECK(find_few_levels(*many.pattern, 32).count == 0);
    CHECK(make_single_level("ic", many)->summary() ==
          (device.is_cpu() ? "119 levels" : "5 colours"));
  });
}

TEST_CASE("a refresh by entries finds the factors that the threshold chose") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const double fill : {2.0, 100.0}) {
      const Matrix a = matrix_from(random_dominant(300, dtype, 4), device, dtype);
      const ThresholdLu lu = factor_by_threshold(a, {.drop_tolerance = 1e-6, .fill_factor = fill});
      const Matrix factors = allocate_values(pattern_on(lu.factors.pattern, device), dtype);
      const Refactoring refactoring(factors, upload(lu.row_steps, device),
                                    upload(lu.column_steps, device), true);
      CHECK(refactoring.run(a));
      CHECK_CLOSE(values_of(factors.value_view()), values_of(lu.factors.value_view()),
                  30 * rounding(dtype));
      a.values.fill(0);
      CHECK_FALSE(refactoring.run(a));
    }
  });
}
