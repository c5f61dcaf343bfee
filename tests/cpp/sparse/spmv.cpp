#include "cpp/common.hpp"

TEST_SUITE_BEGIN("spmv");

namespace {

using Multiply = std::function<void(Scalar alpha, ConstView x, Scalar beta, View y)>;

// Runs `body` with the model's product in each format and algorithm.
void for_each_route(const Model& model, Dtype dtype, Device device,
                    const std::function<void(const Multiply&)>& body, Op op = Op::none) {
  const Coo coo = model.coo(dtype, device);
  const Csr csr(coo);
  for (Algorithm algorithm : all_algorithms) {
    for (bool triplets : {false, true}) {
      INFO("algorithm ", algorithm, ", from triplets: ", triplets);
      body([&](Scalar alpha, ConstView x, Scalar beta, View y) {
        if (triplets) return spmv(alpha, coo, x, beta, y, {op, algorithm});
        spmv(alpha, csr, x, beta, y, {op, algorithm});
      });
    }
  }
}

}  // namespace

TEST_CASE("unsorted triplets times a vector") {
  const Model model{3, 3, {2, 0, 1, 0, 2}, {0, 2, 1, 0, 2}, {5, 1, 3, 2, 4}};
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const Vector x = make_vector({1, 10, 100}, dtype, device);
    for (const Vector& y : {model.coo(dtype, device) * x, model.csr(dtype, device) * x}) {
      CHECK(y.device() == device);
      CHECK(y.dtype() == dtype);
      CHECK_CLOSE(y, {102, 30, 405}, 0);
    }
  });
}

TEST_CASE("the adjoint conjugates and the transpose does not") {
  const Model model = from_rows(2, 2, {1i, 2, 0, 3.0 - 1i});
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    if (!is_complex(dtype)) return;
    for (Op op : {Op::adjoint, Op::transpose}) {
      const Values expected = op == Op::adjoint ? Values{-1i, 1.0 + 3i} : Values{1i, 3.0 + 3i};
      const auto check = [&](const Multiply& multiply) {
        Vector y(2, dtype, device);
        multiply(1, make_vector({1, 1i}, dtype, device), 0, y);
        CHECK_CLOSE(y, expected, 0);
      };
      for_each_route(model, dtype, device, check, op);
    }
  });
}

TEST_CASE("empty matrices and rows give beta y, and zeros over NaN where beta is zero") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Model& model : {Model{0, 0}, Model{3, 0}, Model{0, 3}, Model{3, 3},
                               Model{3, 3, {0, 2}, {1, 1}, {1, 2}}}) {
      for (Op op : all_ops) {
        INFO(model.rows, " x ", model.cols, ", op ", op);
        const Vector x(op == Op::none ? model.cols : model.rows, dtype, device);
        const Index size = op == Op::none ? model.rows : model.cols;
        const auto check = [&](const Multiply& multiply) {
          Vector y = make_vector(Values(size, not_a_number), dtype, device);
          multiply(1, x, 0, y);
          CHECK_CLOSE(y, Values(size), 0);
          y = Vector::ones(size, dtype, device);
          multiply(1, x, 3, y);
          CHECK_CLOSE(y, Values(size, 3), 0);
        };
        for_each_route(model, dtype, device, check, op);
      }
    }
  });
}

TEST_CASE("an infinity in x reaches only the rows that store its column") {
  const auto length = [](Index row) { return 3 + row % 3; };
  for (const Model& model : {poisson(70), random_rows(4900, 4900, length, Dtype::float64, 1)}) {
    on_each_device_and_dtype([&](Device device, Dtype dtype) {
      const Csr a = model.csr(dtype, device);
      // The ends are where padding points, and 69 and 70 border a gap in the stencil's diagonals.
      for (Index col : {0, 69, 70, 4899}) {
        Values x(4900, 1);
        x[col] = infinity;
        Indices expected;
        for (std::size_t k = 0; k < model.values.size(); ++k) {
          if (model.col_indices[k] == col) expected.push_back(model.row_indices[k]);
        }
        expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
        const Values y = values_of(a * make_vector(x, dtype, device));
        Indices affected;
        for (Index row = 0; row < 4900; ++row) {
          if (!std::isfinite(y[row].real() + y[row].imag())) affected.push_back(row);
        }
        CHECK(affected == expected);
      }
    });
  }
}

TEST_CASE("columns of larger arrays serve as x and y") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Dense x = make_dense(4, 3, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, dtype, device);
    for_each_route(tridiagonal(4), dtype, device, [&](const Multiply& multiply) {
      Dense y = x;
      multiply(1, x.view().columns(1), 0, y.view().columns(1));
      CHECK_CLOSE(y, {0, -2, 2, 3, 0, 5, 6, 0, 8, 9, 13, 11}, 0);
    });
    for_each_route(tridiagonal(5), dtype, device, [&](const Multiply& multiply) {
      Dense y(5, 2, dtype, device, Layout::column_major);
      multiply(1, make_vector({1, 2, 3, 4, 5}, dtype, device), 0, y.view().columns(1));
      CHECK_CLOSE(y.view().transposed(), {0, 0, 0, 0, 0, 0, 0, 0, 0, 6}, 0);
    });
  });
}

TEST_CASE("x and y may have any stride, and may overlap") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Index n = 100;
    const Model model = poisson(10).randomized(dtype, 2);
    const Reference reference(model);
    const Values xs = random_values(n, dtype, 3);
    const Values expected = reference::combine(2, reference.times(xs), -1, xs);
    for_each_route(model, dtype, device, [&](const Multiply& multiply) {
      for (Placement x_placement : all_placements) {
        Placed x(n, 1, xs, x_placement, dtype, device);
        for (Placement y_placement : all_placements) {
          Placed y(n, 1, xs, y_placement, dtype, device);
          multiply(2, x, -1, y);
          CHECK_CLOSE(y.values(), expected, rounding(dtype));
        }
        multiply(2, x, -1, x);
        CHECK_CLOSE(x.values(), expected, rounding(dtype));
      }
      Vector both = Vector::ones(n + 7, dtype, device);
      multiply(1, slice(both, 50, n, 0), 0, slice(both, 7, n));
      CHECK_CLOSE(slice(both, 7, n), reference.times(Values(n, 1)));
      copy(make_vector(xs, dtype), slice(both, 0, n));
      multiply(1, slice(both, 0, n), 0, slice(both, 7, n));
      CHECK_CLOSE(slice(both, 7, n), reference.times(xs));
    });
  });
}

TEST_CASE("products taken in turn do not disturb each other") {
  const std::array models = {poisson(300), tridiagonal(1000),
                             random_matrix(700, 90, 3000, Dtype::float64, 4)};
  const std::array ops = {Op::none, Op::none, Op::transpose};
  std::vector<Values> xs;
  std::vector<Values> products;
  for (std::size_t i = 0; i < models.size(); ++i) {
    xs.push_back(random_values(models[i].rows, Dtype::float64, 5));
    products.push_back(Reference(models[i]).times(xs[i], ops[i]));
  }
  on_each_device([&](Device device) {
    std::vector<Csr> a;
    std::vector<Vector> x;
    for (std::size_t i = 0; i < models.size(); ++i) {
      a.push_back(models[i].csr(Dtype::float64, device));
      x.push_back(make_vector(xs[i], Dtype::float64, device));
    }
    for (Algorithm algorithm : all_algorithms) {
      std::vector<Vector> sums;
      for (const Csr& matrix : a) sums.emplace_back(matrix.cols(), Dtype::float64, device);
      for (int turn = 0; turn < 100; ++turn) {
        for (std::size_t i = 0; i < a.size(); ++i) {
          spmv(0.01, a[i], x[i], 1, sums[i], {ops[i], algorithm});
        }
      }
      for (std::size_t i = 0; i < a.size(); ++i) CHECK_CLOSE(sums[i], products[i]);
    }
  });
}

TEST_CASE("new values get no stale plan") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model constant = poisson(70);
    const Model varying = constant.randomized(dtype, 6);
    const Values xs = random_values(constant.rows, dtype, 7);
    const Vector x = make_vector(xs, dtype, device);
    const Csr a = constant.csr(dtype, device);
    Vector y = x;
    for (const Model* model : {&constant, &varying}) {
      const Reference reference(*model);
      const Csr b = model == &constant ? a : a.with_values(make_vector(model->values, dtype));
      for (Op op : all_ops) {
        const Values expected = reference.times(xs, op);
        for (Algorithm algorithm : all_algorithms) {
          spmv(1, b, x, 0, y, {op, algorithm});
          CHECK_CLOSE(y, expected);
        }
      }
    }
  });
}

TEST_CASE("prepare_spmv builds the plan once and names its route") {
  on_each_device([](Device device) {
    const Csr a = poisson(70).csr(Dtype::float64, device);
    const Vector x = Vector::ones(a.cols(), Dtype::float64, device);
    Vector y = x;
    const SpmvPlanInfo plan = prepare_spmv(a, {.op = Op::transpose});
    CHECK(!plan.route.empty());
    CHECK(plan.bytes >= 0);
    const Index memory = device.memory_in_use();
    spmv(1, a, x, 0, y, {.op = Op::transpose});
    CHECK(device.memory_in_use() == memory);
    CHECK(prepare_spmv(a, {.algorithm = Algorithm::vendor}).route ==
          (device.backend() == Backend::cuda ? "cusparse" : "csr"));
  });
}

TEST_CASE("spmv refuses operands that do not match, and changes nothing") {
  on_each_device([](Device device) {
    const auto ones = [&](Index size) { return Vector::ones(size, Dtype::float64, device); };
    for_each_route(Model{3, 5}, Dtype::float64, device, [&](const Multiply& multiply) {
      Vector y = ones(3);
      CHECK_ERROR(ValueError, multiply(1, ones(4), 0, y), "x", "4", "5");
      CHECK_ERROR(ValueError, multiply(1, ones(5), 0, slice(y, 0, 2)), "y", "2", "3");
      CHECK_ERROR(ValueError, multiply(1, ones(5), 0, slice(y, 0, 3, 0)), "stride");
      CHECK_ERROR(ValueError, multiply(1, Dense(5, 2, Dtype::float64, device), 0, y), "x", "2");
      CHECK_ERROR(TypeError, multiply(1, ones(5).astype(Dtype::float32), 0, y), "float32",
                  "float64");
      CHECK_ERROR(Error, multiply(1, ones(5), 1i, y), "beta", "float64");
      CHECK_CLOSE(y, {1, 1, 1}, 0);
    });
  });
  on_gpu([](Device gpu) {
    CHECK_ERROR(ValueError, tridiagonal(3).csr().to(gpu) * Vector(3), "cpu", gpu.name());
  });
}

TEST_CASE("more than 2^31 entries") {
  if (!is_switched_on("SPARSA_TEST_HUGE")) {
    return skip("that needs a GPU with 80 GB: set SPARSA_TEST_HUGE=1 to run it");
  }
  on_gpu([](Device gpu) {
    const Index rows = 65'537;
    const Index cols = 32'768;
    const Vector x = Vector::ones(cols, Dtype::float32, gpu);
    const Csr a = Csr::from_dense(ConstView(x.view().data, Dtype::float32, gpu, rows, cols, 0, 1));
    CHECK(a.nnz() == rows * cols);
    for (Algorithm algorithm : all_algorithms) {
      Vector y(rows, Dtype::float32, gpu);
      spmv(1, a, x, 0, y, {.algorithm = algorithm});
      CHECK_CLOSE(y, Values(rows, cols), 0);
    }
  });
}

TEST_SUITE_END();
