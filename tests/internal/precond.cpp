// Block Jacobi and Chebyshev, and what all single-level preconditioners promise.
#include <numbers>

#include "device/loop.hpp"
#include "krylov/iteration.hpp"
#include "krylov/method_type.hpp"
#include "operator/matrix_operator.hpp"
#include "precond_support.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

/// Calls body(make) for each kind, where make(a, hermitian) gives the preconditioner.
template <class Body>
void for_each_kind(const Body& body) {
  for (const std::string_view name : {"block_jacobi", "chebyshev", "ilu", "ic"}) {
    for (const RowOrder order : {RowOrder::automatic, RowOrder::natural, RowOrder::multicolour}) {
      if (order != RowOrder::automatic && name != "ilu" && name != "ic") continue;
      INFO(std::string(name), " in order ", static_cast<int>(order));
      body(name, [&](const Matrix& a, bool hermitian = true) {
        return make_single_level(name, a, {.hermitian = hermitian, .order = order});
      });
    }
  }
}

/// The iterations that reach 1e-4, which the reference confirms.
Index iterations(const MethodFactory& method, const Model& model, const Matrix& matrix, Operator* m,
                 double sign = 1) {
  const Values b = random_values(model.rows, matrix.dtype, 4);
  MatrixOperator a{SpmvPlan(matrix)};
  Vector r = make_vector(b, matrix.dtype, matrix.device());
  Vector x(model.rows, matrix.dtype, matrix.device());
  const Reducer local;
  const double norm = reference::norm(b);
  std::vector<ColumnRun> runs{{kernels::Stop::running, 0, 500, norm, 1e-4 * norm, {}}};
  Iteration({method, a, m, sign, local}, r, x).run(runs, [] { return true; });
  CHECK(Reference(model).residual(b, values_of(x)) < 2e-4);
  return runs[0].iterations;
}

Model diagonal_blocks(const Model& model, Index size) {
  Model blocks{model.rows, model.cols};
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    const Index row = model.row_indices[k];
    const Index col = model.col_indices[k];
    if (row / size == col / size) blocks.add(row, col, model.values[k]);
  }
  return blocks;
}

/// Every fifth row keeps only a diagonal, of either sign, and its column stays in.
Model with_dirichlet_rows(const Model& model) {
  Model fixed = model;
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    const Index row = model.row_indices[k];
    if (row % 5 == 0) fixed.values[k] = row != model.col_indices[k] ? 0 : row % 2 == 0 ? 1e-3 : -1;
  }
  return fixed;
}

}  // namespace

TEST_CASE("block Jacobi inverts each block, pivoting past a zero diagonal") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    constexpr Index n = 38;
    Model model = from_rows(n, n, random_values(n * n, dtype, 1)).scaled(0.1);
    for (std::size_t k = 0; k < model.values.size(); ++k) {
      if (model.row_indices[k] == model.col_indices[k]) model.values[k] = 0;
      if (model.row_indices[k] == (model.col_indices[k] ^ 1)) model.values[k] = 2;
    }
    const Matrix a = matrix_from(model, device, dtype);
    for (const int size : {2, 6, 16}) {
      const auto m = make_single_level("block_jacobi", a, {.block_size = size});
      const Values blocks = Reference(diagonal_blocks(model, size)).dense();
      CHECK_CLOSE(reference::product(n, n, n, blocks, dense_form(*m, a)), dense_identity(n),
                  rounding(dtype));
      CHECK(m->summary() == "blocks of " + std::to_string(size));
    }
  });
}

TEST_CASE("block Jacobi finds nodes, is exactly Hermitian, and does not mind units") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Model nodes = diagonal_blocks(banded(60, 60, {-2, -1, 0, 1, 2}, {1, 1, 4, 1, 1}), 3);
    const Matrix plain = matrix_from(nodes, device, dtype);
    const auto unit = [](Index i) { return std::pow(1e7, static_cast<double>(i % 3 - 1)); };
    for (std::size_t k = 0; k < nodes.values.size(); ++k) {
      nodes.values[k] *= unit(nodes.row_indices[k]) * unit(nodes.col_indices[k]);
    }
    const Matrix scaled = matrix_from(nodes, device, dtype);
    const auto m = make_single_level("block_jacobi", scaled);
    CHECK(m->summary() == "blocks of 3");
    Values inverse = dense_form(*m, scaled);
    for (Index i = 0; i < 3600; ++i) inverse[i] *= unit(i / 60) * unit(i % 60);
    CHECK_CLOSE(inverse, dense_form(*make_single_level("block_jacobi", plain), plain),
                rounding(dtype));

    const Matrix a = matrix_from(random_definite(41, dtype, 2), device, dtype);
    const Values dense =
        dense_form(*make_single_level("block_jacobi", a, {.hermitian = true, .block_size = 16}), a);
    CHECK(dense == reference::apply(Op::adjoint, 41, 41, dense));
  });
}

TEST_CASE("a singular block gives way to its diagonal") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    // Singular only to rounding; all zero, in rows that are not; and regular.
    Model model{6, 6, {0, 0, 1, 1}, {0, 1, 0, 1}, {0.1, 0.3, 0.7, 2.1}};
    for (const Index i : {2, 3}) model.add(i, i + 2, 4);
    for (const Index i : {4, 5}) model.add(i, 9 - i, 2);
    const Matrix a = matrix_from(model, device, dtype);
    const auto m = make_single_level("block_jacobi", a, {.block_size = 2});
    CHECK_CLOSE(applied(*m, a, {1, 2.1, 4, 8, 2, 6}), {10, 1, 1, 2, 3, 1}, rounding(dtype));
    CHECK(m->summary() == "blocks of 2, 2 singular");
  });
}

TEST_CASE("Chebyshev's residual polynomial is Chebyshev's") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    // A ring, whose scaled eigenvalues are known. Four steps take the interval [1.1 / 19.2, 1.1].
    constexpr Index n = 32;
    const Model ring = banded(n, n, {1 - n, -1, 0, 1, n - 1}, {-1, -1, 2.5, -1, -1});
    const Matrix a = matrix_from(ring, device, dtype);
    const auto m = make_single_level("chebyshev", a, {.hermitian = true, .degree = 3});
    const auto t4 = [](double lambda) {
      const double x = (20.2 - 2 * 19.2 * lambda / 1.1) / 18.2;
      return 8 * x * x * (x * x - 1) + 1;
    };
    for (const int wave : {0, 3, 9, 16}) {
      const double angle = 2 * std::numbers::pi * wave / n;
      const double lambda = 2.5 - 2 * std::cos(angle);
      Values v(n);
      for (Index i = 0; i < n; ++i) v[i] = std::cos(angle * static_cast<double>(i));
      const double factor = (1 - t4(lambda / 4.5) / t4(0)) / lambda;
      CHECK_CLOSE(applied(*m, a, v), reference::combine(factor, v, 0, v), rounding(dtype));
    }
  });
}

TEST_CASE("Chebyshev of any degree is Hermitian and has its matrix's sign") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const double sign : {1, -1}) {
      const Matrix a = matrix_from(random_definite(24, dtype, 5).scaled(sign), device, dtype);
      for (int degree = 1; degree <= 8; ++degree) {
        const Values dense = dense_form(
            *make_single_level("chebyshev", a, {.hermitian = true, .degree = degree}), a);
        CHECK_CLOSE(dense, reference::apply(Op::adjoint, 24, 24, dense), 10 * rounding(dtype));
        CHECK(is_definite(dense, 24, sign));
      }
    }
  });
}

TEST_CASE("each single-level preconditioner saves iterations of CG and BiCGSTAB") {
  const Model flow = banded(576, 576, {-24, -1, 0, 1, 24}, {-1.2, -1.5, 4, -0.5, -0.8});
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    for (const double sign : {1, -1}) {
      const Model model = poisson(24).scaled(sign);
      const Matrix a = matrix_from(model, device, dtype);
      const Index plain = iterations(cg_method.make, model, a, nullptr, sign);
      for_each_kind([&](std::string_view name, const auto& make) {
        const Index tenths = name == "block_jacobi" ? 9 : name == "chebyshev" ? 3 : 6;
        CHECK(10 * iterations(cg_method.make, model, a, make(a).get(), sign) <= tenths * plain);
      });
    }
    const Matrix a = matrix_from(flow, device, dtype);
    const Index plain = iterations(bicgstab_method.make, flow, a, nullptr);
    for_each_kind([&](std::string_view name, const auto& make) {
      if (name != "ic")
        CHECK(iterations(bicgstab_method.make, flow, a, make(a, false).get()) < plain);
    });
  });
}

TEST_CASE("Dirichlet rows keep a zero residual zero, and the rest definite") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Matrix a = matrix_from(with_dirichlet_rows(poisson(6)), device, dtype);
    for_each_kind([&](std::string_view, const auto& make) {
      const auto m = make(a);
      const Values dense = dense_form(*m, a);
      Values free;
      double leak = 0;
      for (Index i = 0; i < 36; ++i) {
        for (Index j = 0; j < 36; ++j) {
          if (j % 5 == 0) continue;
          if (i % 5 == 0) leak += std::abs(dense[i * 36 + j]);
          if (i % 5 != 0) free.push_back(dense[i * 36 + j]);
        }
      }
      CHECK(leak == 0);
      CHECK(m->shift() == 0);
      CHECK_CLOSE(free, reference::apply(Op::adjoint, 28, 28, free), rounding(dtype));
      CHECK(is_definite(free, 28, 1));
    });
  });
}

TEST_CASE("a single-level preconditioner scales with its matrix") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(50, dtype, 6);
    const Values r = random_values(50, dtype, 7);
    const Matrix a = matrix_from(model, device, dtype);
    const double huge = support::is_single(dtype) ? 1e25 : 1e60;
    for_each_kind([&](std::string_view, const auto& make) {
      const Values expected = applied(*make(a), a, r);
      for (const double factor : {huge, -1 / huge}) {
        const auto m = make(matrix_from(model.scaled(factor), device, dtype));
        CHECK_CLOSE(applied(*m, a, r), reference::combine(1 / factor, expected, 0, r), 1e-4);
      }
    });
  });
}

TEST_CASE("a recorded single-level preconditioner follows a refresh, which allocates nothing") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Matrix a = matrix_from(poisson(70), device, dtype);
    // Indefinite, so that the factorisations try again.
    Model model = poisson(70);
    for (Index i = 0; i < model.rows; ++i) model.add(i, i, -1.5);
    const Matrix next{a.pattern, dtype, matrix_from(model, device, dtype).values};
    const Values r = random_values(3 * model.rows, dtype, 8);
    const Dense x = make_dense(model.rows, 3, r, dtype, device);
    Dense y(model.rows, 3, dtype, device);
    const detail::Buffer running = detail::Buffer::of<int>(device, 1).fill(1);
    for_each_kind([&](std::string_view, const auto& make) {
      const auto m = make(a);
      m->reserve(3);
      const Index allocations = memory_use(device).allocations;
      Loop loop(
          device, running.as<int>(), [&] { m->apply(x, y); }, 1);
      loop.run(1, true);
      CHECK(m->refresh(next));
      loop.run(1, true);
      CHECK(memory_use(device).allocations == allocations);
      const bool same = values_of(y) == applied(*make(next), next, r, 3);
      CHECK(same);
    });
  });
}

TEST_CASE("single-level preconditioners take empty, zero and 1 x 1 matrices") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Matrix empty = matrix_from({0, 0}, device, dtype);
    const Matrix zero = matrix_from({3, 3}, device, dtype);
    const Matrix one = matrix_from(from_rows(1, 1, {-4}), device, dtype);
    for_each_kind([&](std::string_view name, const auto& make) {
      CHECK(make(empty)->refresh(empty));
      CHECK(applied(*make(empty), empty, {}).empty());
      CHECK(applied(*make(zero), zero, {1, 2, 3}) == Values(3));
      CHECK_CLOSE(applied(*make(one), one, {2}), {-0.5}, name == "chebyshev" ? 0.35 : 0);
    });
  });
}
