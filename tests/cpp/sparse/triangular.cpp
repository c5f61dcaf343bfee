#include <thread>

#include "cpp/common.hpp"

TEST_SUITE_BEGIN("triangular");

namespace {

/// Scales each row's entries to a sum below 1 / 2, and adds a diagonal of larger ones.
Model dominant(Model model, Dtype dtype) {
  Reals lengths(model.rows, 1);
  for (Index row : model.row_indices) ++lengths[row];
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    model.values[k] /= 3 * lengths[model.row_indices[k]];
  }
  for (Index i = 0; i < model.rows; ++i) {
    model.add(i, i, coefficient(i % 2 == 0 ? 2.0 + 1i : -1.5 + 3i, dtype));
  }
  return model;
}

Model triangle_of(const Model& model, TriangularOptions options) {
  Model triangle{model.rows, model.cols};
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    const Index row = model.row_indices[k];
    const Index col = model.col_indices[k];
    if (row == col ? !options.unit_diagonal : (col < row) == options.lower) {
      triangle.add(row, col, model.values[k]);
    }
  }
  for (Index i = 0; i < model.rows && options.unit_diagonal; ++i) triangle.add(i, i, 1);
  return triangle;
}

/// A known solution, and the right-hand sides that Eigen makes from it.
struct System {
  System(const Model& model, TriangularOptions options, Index columns, Dtype dtype)
      : x(random_values(model.rows * columns, dtype, 1)), b(x.size()) {
    const Reference reference(triangle_of(model, options));
    for (Index c = 0; c < columns; ++c) {
      Values column(model.rows);
      for (Index i = 0; i < model.rows; ++i) column[i] = x[i * columns + c];
      column = reference.times(column, options.op);
      for (Index i = 0; i < model.rows; ++i) b[i * columns + c] = column[i];
    }
  }
  Values x;
  Values b;
};

void check_triangle_solves(const Model& model, TriangularOptions options, const Indices& widths,
                           Dtype dtype, Device device) {
  const TriangularSolver solver(model.csr(dtype, device), options);
  for (Index columns : widths) {
    INFO(columns, " columns, lower: ", options.lower, ", op ", options.op);
    const System system(model, options, columns, dtype);
    const Dense b = make_dense(model.rows, columns, system.b, dtype, device);
    const Dense x = solver.solve(b);
    CHECK_CLOSE(x, system.x);
    CHECK(same_bits(x, solver.solve(b)));
  }
}

}  // namespace

TEST_CASE("each triangle, diagonal and op is solved, and the other triangle is ignored") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = dominant(random_matrix(60, 60, 500, dtype, 2), dtype);
    for (bool lower : {true, false}) {
      for (bool unit : {false, true}) {
        for (Op op : all_ops)
          check_triangle_solves(model, {lower, unit, op}, {1, 3, 41}, dtype, device);
      }
    }
  });
}

TEST_CASE("wide levels, narrow levels and long rows in one triangle") {
  const auto length = [](Index row) { return row % 5999 == 0 ? 4000 : row % 4; };
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const Model model = dominant(random_rows(12000, 12000, length, dtype, 3), dtype);
    check_triangle_solves(model, {.lower = is_single(dtype)}, {1, 3}, dtype, device);
  });
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::float64;
    check_triangle_solves(dominant(random_matrix(200, 200, 30000, dtype, 4), dtype), {}, {1, 9},
                          dtype, device);
  });
}

TEST_CASE("a chain of 100,000 rows") {
  static constexpr Index n = 100000;
  on_each_device([](Device device) {
    const TriangularSolver solver(banded(n, n, {-1, 0}, {-1, 1}).csr(Dtype::float64, device));
    CHECK(solver.levels() == n);
    Values counting(n);
    for (Index i = 0; i < n; ++i) counting[i] = static_cast<double>(i + 1);
    CHECK_CLOSE(solver.solve(Vector::ones(n, Dtype::float64, device)), counting, 0);
  });
}

TEST_CASE("a solver describes itself") {
  on_each_device([](Device device) {
    const TriangularSolver grid(poisson(9).csr(Dtype::float32, device), {.lower = false});
    CHECK(grid.rows() == 81);
    CHECK(grid.dtype() == Dtype::float32);
    CHECK(grid.device() == device);
    CHECK(grid.levels() == 17);
    CHECK(TriangularSolver(banded(5, 5, {0, 1}, {1, 1}).csr(Dtype::float64, device)).levels() == 1);
  });
}

TEST_CASE("new values take effect, in the constructor's order, and the matrix keeps its own") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    // [[2, 0], [1, 1]], out of order and with its first entry in two parts.
    const Csr a = Model{2, 2, {1, 0, 1, 0}, {1, 0, 0, 0}, {1, 1.5, 1, 0.5}}.csr(dtype, device);
    const Vector b = make_vector({2, 3}, dtype, device);
    TriangularSolver solver(a);
    TriangularSolver flipped(a, {.op = Op::transpose});
    CHECK_CLOSE(solver.solve(b), {1, 2}, 0);
    CHECK_CLOSE(flipped.solve(b), {-0.5, 3}, 0);
    solver.update(Reals{2, 3, 1, 1});
    flipped.update(Reals{2, 3, 1, 1});
    CHECK_CLOSE(solver.solve(b), {0.5, 1.25}, 0);
    CHECK_CLOSE(flipped.solve(b), {0.125, 1.5}, 0);
    CHECK_CLOSE(a.values(), {2, 1, 1}, 0);
    solver.update(from_rows(2, 2, {1, 0, 2, 4}).csr());
    CHECK_CLOSE(solver.solve(b), {2, -0.25}, 0);
  });
}

TEST_CASE("in a triangular solve the adjoint conjugates and the transpose does not") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    if (!is_complex(dtype)) return;
    const Csr a = from_rows(2, 2, {1i, 2, 0, 3.0 - 1i}).csr(dtype, device);
    const TriangularSolver adjoint(a, {.lower = false, .op = Op::adjoint});
    const TriangularSolver transpose(a, {.lower = false, .op = Op::transpose});
    CHECK_CLOSE(adjoint.solve(make_vector({-1i, 1.0 + 3i}, dtype, device)), {1, 1i});
    CHECK_CLOSE(transpose.solve(make_vector({1i, 3.0 + 3i}, dtype, device)), {1, 1i});
  });
}

TEST_CASE("a diagonal near the ends of the range divides without overflow") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const double tiny =
        (is_single(dtype) ? 0x1p-120 : 0x1p-1020) *
        (has_subnormals(device, dtype) ? (is_single(dtype) ? 0x1p-20 : 0x1p-40) : 1);
    const double huge = is_single(dtype) ? 0x1p120 : 0x1p1000;
    const Values diagonal{coefficient(tiny * (1.0 + 2i), dtype),
                          coefficient(huge * (2.0 - 1i), dtype)};
    const TriangularSolver solver(Model{2, 2, {0, 1}, {0, 1}, diagonal}.csr(dtype, device));
    CHECK_CLOSE(solver.solve(make_vector(diagonal, dtype, device)), {1, 1});
  });
}

TEST_CASE("b and x may be placed anyhow, on any device, and may overlap") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = dominant(random_matrix(15, 15, 70, dtype, 5), dtype);
    const TriangularSolver solver(model.csr(dtype, device));
    const System system(model, {}, 3, dtype);
    for (Placement b_place : all_placements) {
      Placed b(15, 3, system.b, b_place, dtype, device);
      for (Placement x_place : all_placements) {
        for (Device x_device : {device, Device()}) {
          Placed x(15, 3, Values(45, not_a_number), x_place, dtype, x_device);
          solver.solve_into(b, x);
          CHECK_CLOSE(x.values(), system.x, rounding(dtype));
        }
      }
      CHECK_CLOSE(b.values(), system.b, rounding(dtype));
      solver.solve_into(b, b);
      CHECK_CLOSE(b.values(), system.x, rounding(dtype));
    }

    const Dense x = solver.solve(make_dense(15, 3, system.b, dtype, {}, Layout::column_major));
    CHECK(x.device().is_cpu());
    CHECK(x.layout() == Layout::column_major);
    CHECK_CLOSE(x, system.x);

    const TriangularSolver sums(banded(3, 3, {-1, 0}, {-1, 1}).csr(dtype, device));
    Vector shifted = make_vector({1, 2, 3, 0}, dtype, device);
    sums.solve_into(slice(shifted, 0, 3), slice(shifted, 1, 3));
    CHECK_CLOSE(shifted, {1, 1, 3, 6}, 0);
    sums.solve_into(std::vector<int>{1, 1, 1}, slice(shifted, 0, 3));
    CHECK_CLOSE(shifted, {1, 2, 3, 6}, 0);
  });
}

TEST_CASE("an infinity in b reaches only the rows that depend on it") {
  on_each_device([](Device device) {
    const TriangularSolver solver(banded(6, 6, {-2, 0}, {1, 1}).csr(Dtype::float64, device));
    const Reals x = to_std_vector<double>(solver.solve(Vector{infinity, 1, 0, 2, 0, 3}));
    CHECK(x == Reals{infinity, 1, -infinity, 1, infinity, 2});
  });
}

TEST_CASE("empty triangular systems") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const TriangularSolver none(Model{0, 0}.csr(dtype, device));
    CHECK(none.levels() == 0);
    CHECK(none.solve(Vector(0, dtype, device)).size() == 0);
    const TriangularSolver identity(Model{3, 3}.csr(dtype, device), {.unit_diagonal = true});
    CHECK_CLOSE(identity.solve(make_vector({1, 2, 3}, dtype, device)), {1, 2, 3}, 0);
    CHECK(identity.solve(Dense(3, 0, dtype, device)).cols() == 0);
  });
}

TEST_CASE("a bad diagonal is refused with its first row, unless the diagonal is a unit one") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto with_diagonal = [&](const Values& values) {
      return Model{3, 3, {0, 1, 2}, {0, 1, 2}, values}.csr(dtype, device);
    };
    CHECK_ERROR(ValueError, TriangularSolver(with_diagonal({1, 0, 0})), "row 1", "is zero");
    CHECK_ERROR(ValueError, TriangularSolver(with_diagonal({1, 1, infinity})), "row 2", "finite");
    CHECK_ERROR(ValueError, TriangularSolver(with_diagonal({not_a_number, 1, 0})), "row 0",
                "finite");
    CHECK_ERROR(ValueError, TriangularSolver(from_rows(2, 2, {1, 0, 1, 0}).csr(dtype, device)),
                "row 1", "not stored");
    const TriangularSolver unit(with_diagonal({not_a_number, 0, 5}), {.unit_diagonal = true});
    CHECK_CLOSE(unit.solve(make_vector({1, 2, 3}, dtype, device)), {1, 2, 3}, 0);
  });
}

TEST_CASE("a refused call leaves the solver and x as they were") {
  on_each_device([](Device device) {
    const Dtype dtype = Dtype::float64;
    CHECK_ERROR(ValueError, TriangularSolver(Model{2, 3}.csr(dtype, device)), "square", "2 x 3");
    TriangularSolver solver(from_rows(2, 2, {2, 0, 1, 1}).csr(dtype, device));
    CHECK_ERROR(ValueError, solver.update(Reals{4, 1, 0}), "row 1", "is zero");
    CHECK_ERROR(ValueError, solver.update(Reals{4, 1}), "3", "2");
    CHECK_ERROR(TypeError, solver.update(Values{4, 1, 1i}), "complex128");
    CHECK_ERROR(ValueError, solver.update(from_rows(2, 2, {2, 1, 0, 1}).csr()), "pattern",
                "changed");
    CHECK_ERROR(ValueError, solver.update(tridiagonal(3).csr()), "pattern", "3 x 3");

    Vector x = make_vector({7, 7}, dtype, device);
    Vector single(2, Dtype::float32, device);
    CHECK_ERROR(ValueError, solver.solve_into(Reals{1, 2, 3}, x), "b has 3 rows", "has 2");
    CHECK_ERROR(ValueError, solver.solve_into(Dense(2, 2), x), "x is 2 x 1", "b is 2 x 2");
    CHECK_ERROR(TypeError, solver.solve_into(Values{1, 1i}, x), "b", "complex128");
    CHECK_ERROR(TypeError, solver.solve_into(x, single), "x is float32");
    CHECK_CLOSE(x, {7, 7}, 0);
    CHECK_CLOSE(solver.solve(Vector{2, 3}), {1, 2}, 0);

    const TriangularSolver taken = std::move(solver);
    CHECK_CLOSE(taken.solve(Vector{2, 3}), {1, 2}, 0);
    CHECK_ERROR(ValueError, solver.rows(), "moved from");  // NOLINT(bugprone-use-after-move)
  });
}

TEST_CASE("threads share a triangular solver") {
  on_each_device([](Device device) {
    const Model model = poisson(40);
    const System system(model, {}, 1, Dtype::float64);
    const TriangularSolver solver(model.csr(Dtype::float64, device));
    std::vector<Vector> results(4);
    {
      std::vector<std::jthread> threads;
      for (int t = 0; t < 4; ++t) {
        threads.emplace_back([&, t] {
          results[t] = solver.solve(make_vector(reference::combine(t, system.b, 1, system.b)));
        });
      }
    }
    for (int t = 0; t < 4; ++t)
      CHECK_CLOSE(results[t], reference::combine(t, system.x, 1, system.x));
  });
}

TEST_SUITE_END();
