#include <thread>

#include "solver_models.hpp"

TEST_SUITE_BEGIN("direct");

namespace {

/// A solve of op(A) x = b for a b that Eigen makes from a known x.
void check_solves(const Factorization& factors, const Model& model, double tolerance = 1e-11) {
  const Dtype dtype = factors.dtype();
  const Values x = random_values(model.rows, dtype, 1);
  const Reference reference(model);
  for (const Op op : all_ops) {
    CAPTURE(op);
    const Vector b = make_vector(reference.times(x, op), dtype, factors.device());
    CHECK_CLOSE(factors.solve(b, op), x, is_single(dtype) ? 1e-3 : tolerance);
  }
}

Model plus_diagonal(Model model, Scalar value) {
  for (Index i = 0; i < model.rows; ++i) model.add(i, i, value);
  return model;
}

/// A definite matrix, and constraints that each tie two of its unknowns.
Model constrained(Index n, Dtype dtype) {
  Model model = random_definite(n, dtype, 3);
  const Scalar tie = coefficient(-1.0 + 2i, dtype);
  for (Index i = 0; i < n / 2; ++i) {
    model.add(n + i, 2 * i, 1);
    model.add(2 * i, n + i, 1);
    model.add(n + i, 2 * i + 1, tie);
    model.add(2 * i + 1, n + i, std::conj(tie));
  }
  model.rows = model.cols = n + n / 2;
  return model;
}

}  // namespace

TEST_CASE("L and U multiply to the matrix, in its own units") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Model uneven = plus_diagonal(random_matrix(30, 30, 120, dtype, 2), 0.5);
    for (std::size_t k = 0; k < uneven.values.size(); ++k) {
      uneven.values[k] *= std::pow(3.0, uneven.row_indices[k] % 4 - uneven.col_indices[k] % 3);
    }
    for (const Model& model : {random_definite(30, dtype, 1).scaled(-700), constrained(20, dtype),
                               cyclic_shift(9), uneven, Model{}}) {
      for (const bool reorder : {true, false}) {
        const Factorization factors(model.csr(dtype, device), {.reorder = reorder});
        const LuFactors lu = factors.lu();
        const Index n = model.rows;
        CHECK(lu.upper.dtype() == dtype);
        CHECK(lu.lower.device() == device);
        const Values lower = values_of(lu.lower.to_dense());
        const Values upper = values_of(lu.upper.to_dense());
        const Values product = reference::product(n, n, n, lower, upper);
        Values unpermuted;
        bool triangular = true;
        for (Index i = 0; i < n; ++i) {
          // Only pivoting moves a column.
          if (!reorder && factors.kind() == FactorKind::cholesky) CHECK(lu.column_steps[i] == i);
          triangular = triangular && lower[i * n + i] == 1.0;
          for (Index j = 0; j < n; ++j) {
            unpermuted.push_back(product[lu.row_steps[i] * n + lu.column_steps[j]]);
            triangular = triangular && (i == j || (i < j ? lower : upper)[i * n + j] == 0.0);
          }
        }
        CHECK(triangular);
        CHECK_CLOSE(unpermuted, Reference(model).dense(), is_single(dtype) ? 1e-4 : 1e-12);
      }
    }
  });
}

TEST_CASE("each kind of matrix gets its factorisation") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto check = [&](const Model& model, FactorKind kind) {
      const Factorization factors(model.csr(dtype, device));
      CHECK(name_of(factors.kind()) == name_of(kind));
      CHECK(!factors.singular());
      check_solves(factors, model);
    };
    const Model definite = random_definite(80, dtype, 2);
    check(definite, FactorKind::cholesky);
    check(definite.scaled(-1), FactorKind::cholesky);
    check(constrained(60, dtype), FactorKind::ldlt);
    check(plus_diagonal(poisson(9).randomized(dtype, 4), 8), FactorKind::lu);
    check(plus_diagonal(random_matrix(90, 90, 300, dtype, 5), 8), FactorKind::lu);
    check(from_rows(1, 1, {3}), FactorKind::cholesky);
  });
}

TEST_CASE("a kind that is asked for is used or refused") {
  on_each_device([](Device device) {
    const auto make = [&](const Model& model, FactorKind kind) {
      return Factorization(model.csr(Dtype::float64, device), {.kind = kind});
    };
    for (const FactorKind kind : {FactorKind::cholesky, FactorKind::ldlt, FactorKind::lu}) {
      const Factorization factors = make(poisson(6), kind);
      CHECK(factors.kind() == kind);
      check_solves(factors, poisson(6));
    }
    CHECK_ERROR(ValueError, make(from_rows(2, 2, {1, 2, 0, 1}), FactorKind::ldlt), "not Hermitian");
    CHECK_ERROR(ValueError, make(from_rows(2, 2, {1, 2, 2, 1}), FactorKind::cholesky),
                "not definite");
  });
  check_solves(Factorization(cyclic_shift(2).csr(), {.kind = FactorKind::ldlt}), cyclic_shift(2));
}

TEST_CASE("weak and zero diagonals") {
  on_each_device([](Device device) {
    const Csr weak = plus_diagonal(cyclic_shift(100), 1e-14).csr(Dtype::float64, device);
    Values counting(100);
    for (int i = 0; i < 100; ++i) counting[i] = i + 1;
    const Vector b = weak * make_vector(counting, Dtype::float64, device);
    CHECK_CLOSE(Factorization(weak, {.refine = false}).solve(b), counting, 1e-12);

    Model saddle = from_rows(3, 3, {2, 0, 1, 0, 2, 1, 1, 1, 0});
    for (int stored = 0; stored < 2; ++stored) {
      CHECK_CLOSE(Factorization(saddle.csr(Dtype::float64, device)).solve(make_vector({5, 7, 3})),
                  {1, 2, 3});
      saddle.add(2, 2, 0);
    }
  });
}

TEST_CASE("a pivot that vanishes or nearly does gets a partner") {
  for (const double gap : {0.0, 0x1p-50}) {
    const Model model = banded(6, 6, {-1, 0, 1}, {1, 1 + gap, 1});
    const Factorization factors(model.csr(), {.refine = false});
    CHECK(factors.kind() == FactorKind::ldlt);
    check_solves(factors, model);
  }
}

TEST_CASE("units and penalty rows do not matter") {
  on_each_device([](Device device) {
    for (const double scale : {1e-200, 1e-60, 1e60, 1e200}) {
      const Model model = poisson(5).scaled(scale);
      check_solves(Factorization(model.csr(Dtype::float64, device)), model);
    }
    Model rows = poisson(12);
    for (std::size_t k = 0; k < rows.values.size(); ++k) {
      rows.values[k] *= std::pow(10.0, rows.row_indices[k] % 7 * 10 - 30);
    }
    const Values x = random_values(144, Dtype::float64, 1);
    CHECK_CLOSE(Factorization(rows.csr(Dtype::float64, device))
                    .solve(make_vector(Reference(rows).times(x))),
                x, 1e-12);
    Model penalty = poisson(12);
    for (Index i = 0; i < 12; ++i) penalty.add(i, i, 1e30);
    check_solves(Factorization(penalty.csr(Dtype::float64, device)), penalty);
  });
}

TEST_CASE("dense lines do not fill the factors") {
  constexpr Index n = 3000;
  for (const bool dense_column : {false, true}) {
    Model model = plus_diagonal(cyclic_shift(n), dense_column ? 4 : 1e-9);
    for (Index i = 0; i < n; ++i) {
      model.add(0, i, 2);
      if (dense_column) model.add(i, 0, 0.5);
    }
    const Factorization factors(model.csr());
    // Supernodes pad the chain to a width of 16.
    CHECK(factors.entries() < 40 * n);
    check_solves(factors, model, 1e-9);
  }
}

TEST_CASE("a singular matrix is refused, or solves what is consistent") {
  Model weighted{50, 50};
  Model markov{50, 50};
  for (Index i = 0; i < 50; ++i) {
    const Index j = (i + 1) % 50;
    const double weight = 1 / (3.0 + i % 7);
    markov.add(i, i, weight);
    markov.add(i, j, -weight);
    for (const auto& [from, to] : {std::pair(i, j), std::pair(j, i)}) {
      weighted.add(from, from, weight);
      weighted.add(from, to, -weight);
    }
  }
  const Model lone{400, 400, {7}, {9}, {1}};
  const Model crowded = from_rows(4, 4, {1, 2, 3, 4, 5, 0, 0, 0, 6, 0, 0, 0, 0, 1, 1, 2});
  on_each_device([&](Device device) {
    for (const Model& model : {neumann(4), neumann(20000).scaled(-1), weighted, markov, lone,
                               crowded, from_rows(2, 2, {1, 2, 2, 4})}) {
      CAPTURE(model.rows);
      const Csr a = model.csr(Dtype::float64, device);
      CHECK_ERROR(ValueError, Factorization(a), "singular");
      const Factorization factors(a, {.allow_singular = true});
      CHECK(factors.singular());
      const Reference reference(model);
      const Values b = reference.times(random_values(model.rows, Dtype::float64, 1));
      CHECK(reference.residual(b, values_of(factors.solve(make_vector(b)))) < 1e-10);
      CHECK_ERROR(ValueError, factors.solve(Vector::ones(model.rows)), "inconsistent");
    }
    CHECK_ERROR(ValueError, Factorization(lone.csr(Dtype::float64, device)), "row 0", "zeros");
    CHECK_ERROR(ValueError, Factorization(Model{3, 3}.csr(Dtype::float64, device)), "singular");

    const Factorization single(neumann(4).csr(Dtype::float32, device), {.allow_singular = true});
    const Values b{0.1, 0.2, 0.4, -0.7};
    const Values x = values_of(single.solve(make_vector(b, Dtype::float32)));
    CHECK(Reference(neumann(4)).residual(b, x) < 1e-5);
  });
}

TEST_CASE("a huge condition number alone is not singularity") {
  const Csr a = banded(100, 100, {0, 1}, {1, -2}).csr();
  CHECK_CLOSE(Factorization(a).solve(a * Vector::ones(100)), Values(100, 1), 1e-12);
}

TEST_CASE("blocks of any layout and width, also in place") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = plus_diagonal(random_matrix(30, 30, 120, dtype, 6), 8);
    const Factorization factors(model.csr(dtype, device));
    const Values x = random_values(30 * 40, dtype, 1);
    const Values b = reference::product(30, 30, 40, Reference(model).dense(Op::adjoint), x);
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      Dense block = make_dense(30, 40, b, dtype, device, layout);
      const Dense solved = factors.solve(block, Op::adjoint);
      CHECK(solved.layout() == layout);
      CHECK_CLOSE(solved, x);
      factors.solve_into(block, block, Op::adjoint);
      CHECK(same_bits(block, solved));
    }
    CHECK_CLOSE(factors.solve(make_vector(Values(30), dtype)), Values(30), 0);
    CHECK(Factorization(Model{}.csr(dtype, device)).solve(make_vector({}, dtype)).size() == 0);
  });
}

TEST_CASE("an update may change the kind, and one that is refused loses nothing") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model definite = poisson(6);
    Factorization factors(definite.csr(dtype, device));
    Model general = definite;
    for (std::size_t k = 0; k < general.values.size(); ++k) {
      if (general.row_indices[k] < general.col_indices[k]) general.values[k] /= 2;
    }
    factors.update(make_vector(general.values, dtype));
    CHECK(factors.kind() == FactorKind::lu);
    check_solves(factors, general);

    CHECK_ERROR(ValueError, factors.update(general.scaled(0).csr(dtype)), "singular");
    CHECK_ERROR(ValueError, factors.update(general.scaled(not_a_number).csr(dtype)), "not finite");
    CHECK_ERROR(ValueError, factors.update(tridiagonal(36).csr(dtype)), "pattern");
    check_solves(factors, general);

    factors.update(definite.scaled(3).csr(dtype));
    check_solves(factors, definite.scaled(3));
  });
}

TEST_CASE("threads share a factorisation") {
  on_each_device([](Device device) {
    const Csr a = poisson(20).csr(Dtype::float64, device);
    const Factorization factors(a);
    std::vector<Values> found(4);
    std::vector<std::thread> threads;
    for (int t = 0; t < 4; ++t) {
      threads.emplace_back([&, t] {
        found[t] = values_of(factors.solve(a * make_vector(Values(400, t), a.dtype(), device)));
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (int t = 0; t < 4; ++t) CHECK_CLOSE(found[t], Values(400, t), 1e-12);
  });
}

TEST_CASE("bad input to a factorisation is named") {
  on_each_device([](Device device) {
    const auto on = [&](const Model& model) { return model.csr(Dtype::float64, device); };
    CHECK_ERROR(ValueError, Factorization(on(Model{2, 3})), "square", "2 x 3");
    CHECK_ERROR(ValueError, Factorization(on(from_rows(2, 2, {1, 0, infinity, 1}))),
                "row 1, column 0", "not finite");
    const Factorization factors(on(tridiagonal(2).scaled(1e-200)));
    CHECK_ERROR(ValueError, factors.solve(Vector::ones(3)), "3 rows");
    CHECK_ERROR(TypeError, factors.solve(Vector::ones(2, Dtype::complex128)), "b");
    CHECK_ERROR(ValueError, factors.solve(make_vector({1, not_a_number})), "not finite", "row 1");
    CHECK_ERROR(ValueError, factors.solve(make_vector({1e200, 1})), "overflows");
  });
}

TEST_CASE("factors that cannot fit are refused with their size") {
  // With its dense line first, an arrow fills 8 TB.
  Model arrow = identity(1'000'000);
  for (Index i = 1; i < arrow.rows; ++i) arrow.add(0, i, 1e-7);
  on_each_device([&](Device device) {
    CHECK_ERROR(MemoryError, Factorization(arrow.csr(Dtype::float64, device), {.reorder = false}),
                "too large", "bytes");
  });
}
