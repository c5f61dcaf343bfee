// A plan picks its route by the matrix's structure and size, so each kind is tried at several
// sizes.
#include <thread>

#include "cpp/common.hpp"

TEST_SUITE_BEGIN("spmv");

namespace {

// The products of one pattern with real or complex values, which serve two scalar types each.
class Expected {
 public:
  Expected(Model model, Dtype kind, bool transposed_too)
      : model_(std::move(model)),
        alpha_(coefficient(0.7 - 0.4i, kind)),
        beta_(coefficient(-1.3 + 0.2i, kind)) {
    const Reference reference(model_);
    for (Op op : all_ops) {
      if (op != Op::none && !transposed_too) break;
      const Values x = random_values(op == Op::none ? model_.cols : model_.rows, kind, 11);
      const Values product = reference.times(x, op);
      const Values y = random_values(std::ssize(product), kind, 12);
      cases_.push_back({op, make_vector(x, kind), make_vector(y, kind), product,
                        reference::combine(alpha_, product, beta_, y)});
    }
  }

  void check(Device device, Dtype dtype) const {
    const Coo coo = model_.coo(dtype, device);
    const Csr csr(coo);
    // The rounding of a long row's sum, taken in order, grows with its length.
    const double tolerance = 10 * rounding(dtype);
    for (const Case& c : cases_) {
      const Vector x = c.x.astype(dtype).to(device);
      const Vector old_y = c.y.astype(dtype).to(device);
      for (Algorithm algorithm : all_algorithms) {
        const ProductOptions options{c.op, algorithm};
        const std::string route = prepare_spmv(csr, options).route;
        INFO("op ", c.op, ", algorithm ", algorithm, ", route ", route);
        Vector y = old_y;
        spmv(alpha_, csr, x, beta_, y, options);
        CHECK_CLOSE(y, c.combined, tolerance);

        Vector from_coo = old_y;
        spmv(alpha_, coo, x, beta_, from_coo, options);
        CHECK_CLOSE(from_coo, c.combined, tolerance);
        if (algorithm == Algorithm::vendor) continue;

        Vector again = old_y;
        spmv(alpha_, csr, x, beta_, again, options);
        CHECK(same_bits(again, y));
        scal(not_a_number, y);
        spmv(1, csr, x, 0, y, options);
        CHECK_CLOSE(y, c.product, tolerance);
      }
    }
  }

 private:
  struct Case {
    Op op;
    Vector x, y;
    Values product, combined;
  };
  Model model_;
  Scalar alpha_, beta_;
  std::vector<Case> cases_;
};

void check_products(const std::function<Model(Dtype)>& make, bool transposed_too = true) {
  const Expected real(make(Dtype::float64), Dtype::float64, transposed_too);
  const Expected complex(make(Dtype::complex128), Dtype::complex128, transposed_too);
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    (is_complex(dtype) ? complex : real).check(device, dtype);
  });
}

Model constant_band(Index rows, Index cols, const Indices& offsets, Dtype kind) {
  return banded(rows, cols, offsets, random_values(std::ssize(offsets), kind, 1));
}

const Indices sizes = {1, 2, 31, 32, 33, 63, 64, 65, 255, 257, 1025, 4099};

}  // namespace

TEST_CASE("bands with constant and with varying diagonals") {
  for (Index n : sizes) {
    CAPTURE(n);
    const Indices offsets = {-40, -1, 0, 1, 3};
    check_products([&](Dtype kind) { return constant_band(n, n, offsets, kind); });
    check_products(
        [&](Dtype kind) { return constant_band(n, n + 2, offsets, kind).randomized(kind, 2); });
  }
}

TEST_CASE("a stencil, whose diagonals have gaps") {
  check_products([](Dtype kind) { return poisson(75).scaled(coefficient(1.0 + 2i, kind)); });
  check_products([](Dtype kind) { return poisson(75).randomized(kind, 3); });
}

TEST_CASE("irregular rows, some of them empty") {
  for (Index n : sizes) {
    CAPTURE(n);
    check_products([&](Dtype kind) {
      return random_rows(
          n, n + 5, [](Index row) { return (row + 1) * 7 % 11; }, kind, 4);
    });
  }
  check_products([](Dtype kind) { return random_matrix(5000, 300, 700, kind, 5); });
}

TEST_CASE("long rows of even length") {
  for (Index length : {17, 70, 300, 1100}) {
    CAPTURE(length);
    check_products([&](Dtype kind) {
      return random_rows(
          20'000 / length, 3000, [&](Index) { return length; }, kind, 6);
    });
  }
}

TEST_CASE("very uneven rows") {
  check_products(
      [](Dtype kind) {
        const auto power_law = [](Index row) { return 5000 / (1 + row * 37 % 3001); };
        Model model = random_rows(3001, 100'000, power_law, kind, 7);
        for (Index col = 0; col < model.cols; ++col) model.add(1500, col, 0);
        for (Index col = 0; col < 4097; ++col) model.add(3000, col, 0);
        return model.randomized(kind, 8);
      },
      false);
  check_products([](Dtype kind) {
    Model arrow = tridiagonal(9000);
    for (Index i = 2; i < arrow.rows; ++i) {
      arrow.add(0, i, 0);
      arrow.add(i, 0, 0);
    }
    return arrow.randomized(kind, 9);
  });
}

TEST_CASE("threads share a matrix whose long rows are summed in pieces") {
  const auto length = [](Index row) { return row % 100 == 0 ? 3000 : 3; };
  const Model model = random_rows(1000, 4000, length, Dtype::float64, 14);
  const Values x = random_values(model.cols, Dtype::float64, 15);
  const Values product = Reference(model).times(x);
  on_each_device([&](Device device) {
    constexpr int calls = 50;
    const Csr a = model.csr(Dtype::float64, device);
    std::vector<Vector> xs;
    std::vector<Vector> sums;
    for (int i = 1; i <= 4; ++i) {
      xs.push_back(make_vector(reference::combine(i, x, 0, x), Dtype::float64, device));
      sums.emplace_back(model.rows, Dtype::float64, device);
    }
    std::vector<std::thread> threads;
    threads.reserve(xs.size());
    for (std::size_t i = 0; i < xs.size(); ++i) {
      threads.emplace_back([&, i] {
        for (int call = 0; call < calls; ++call) spmv(1, a, xs[i], 1, sums[i]);
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (int i = 1; i <= 4; ++i) {
      CHECK_CLOSE(sums[i - 1], reference::combine(calls * i, product, 0, product), 1e-12);
    }
  });
}

TEST_CASE("columns on both sides of the reach of 16 bits") {
  for (Index reach : {32'767, 32'768, 65'535, 65'536, 100'000}) {
    CAPTURE(reach);
    check_products(
        [&](Dtype kind) {
          Model model = random_rows(
              4500, 64, [](Index) { return 3; }, kind, 10);
          model.cols = reach + 1;
          for (Index row = 0; row < model.rows; ++row) {
            model.add(row, row % 2 == 0 ? 0 : reach - row % 5, 0.5);
          }
          return model;
        },
        false);
  }
}

TEST_CASE("200,000 rows whose structure changes along the way") {
  check_products(
      [](Dtype kind) {
        const Index n = 200'003;
        const Values noise = random_values(n, kind, 13);
        Model model{n, n};
        for (Index row = 0; row < n; ++row) {
          // Constant diagonals, one constant and one varying, near irregular columns, far ones.
          const Index part = row / 50'001;
          const Index other = part < 2    ? row + 70'000
                              : part == 2 ? row - row * row % 997
                                          : row * row % n;
          model.add(row, row, part < 2 ? 2 : noise[n - 1 - row]);
          model.add(row, other, part == 0 ? -1 : noise[row]);
        }
        return model;
      },
      false);
}

TEST_SUITE_END();
