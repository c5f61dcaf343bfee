// Products of sparse matrices, against Eigen and closed forms.
#include <future>

#include "cpp/common.hpp"
#include "support/products.hpp"

TEST_SUITE_BEGIN("spgemm");

namespace {

bool same_arrays(const Csr& a, const Csr& b) {
  return to_std_vector<Index>(a.offsets()) == to_std_vector<Index>(b.offsets()) &&
         to_std_vector<int>(a.columns()) == to_std_vector<int>(b.columns()) &&
         same_bits(a.values(), b.values());
}

void check_every_way(const ProductCase& test, Dtype dtype, Device device) {
  INFO(test.name);
  const Csr a = test.a.astype(dtype).to(device);
  const Csr b = test.b.astype(dtype).to(device);
  const Csr c = a * b;
  CHECK(c.dtype() == dtype);
  CHECK(c.device() == device);
  CHECK(test.mismatch(c) == "");
  CHECK(same_arrays(ProductPlan(a, b).compute(a, b), c));
  if (device.is_cpu()) {
    CHECK(same_arrays(spgemm(a, b, Algorithm::vendor), c));
  } else {
    CHECK(test.mismatch(spgemm(a, b, Algorithm::vendor)) == "");
  }
}

Csr with_new_values(const Csr& a, const Model& model) {
  return a.with_values(make_vector(model.values, a.dtype()));
}

Csr all_ones(Index rows, Index cols, Device device) {
  const Vector ones = Vector::ones(rows * cols).to(device);
  return Csr::from_dense({ones.view().data, Dtype::float64, device, rows, cols, cols, 1});
}

}  // namespace

TEST_CASE("products agree with Eigen, by each algorithm and through a plan") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const ProductCase& test : product_cases(dtype)) check_every_way(test, dtype, device);
  });
}

TEST_CASE("a row of a million entries") {
  const ProductCase test = million_entry_row();
  CHECK(test.offsets == Indices{0, 5, 1'000'005});
  on_each_device([&](Device device) { check_every_way(test, Dtype::float64, device); });
}

TEST_CASE("entries that cancel are kept") {
  on_each_device([](Device device) {
    const Csr a = from_rows(2, 2, {1, 1, 1, -1}).csr(Dtype::float64, device);
    for (Algorithm algorithm : all_algorithms) {
      const Csr c = spgemm(a, a, algorithm);
      CHECK_CLOSE(c.values(), {2, 0, 0, 2}, 0);
    }
  });
}

TEST_CASE("an infinite entry reaches only the entries that it is a factor of") {
  on_each_device([](Device device) {
    const Csr a = banded(3, 3, {0}, {2}).csr(Dtype::float64, device);
    const Csr b = from_rows(3, 2, {infinity, 1, 3, 4, 5, 0}).csr(Dtype::float64, device);
    for (const Csr& c : {a * b, ProductPlan(a, b).compute(a, b)}) {
      CHECK(to_std_vector<double>(c.values()) == Reals{infinity, 2, 6, 8, 10});
    }
  });
}

TEST_CASE("a plan takes new values, in any type, and its results share a pattern") {
  const Model a = random_matrix(60, 80, 500, Dtype::float64, 1);
  const Model b = random_matrix(80, 70, 700, Dtype::float64, 2);
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const Csr first_a = a.csr(Dtype::float64, device);
    const Csr first_b = b.csr(Dtype::float64, device);
    const ProductPlan plan(first_a, first_b);
    const Csr first = plan.compute(first_a, first_b);

    const Model next_a = a.randomized(dtype, 3);
    const Model next_b = b.randomized(dtype, 4);
    // One shares the planned pattern, and the other has an equal one.
    const Csr next =
        plan.compute(with_new_values(first_a.astype(dtype), next_a), next_b.csr(dtype, device));
    CHECK_CLOSE(next.values(), product_of(next_a, next_b).values);
    CHECK_CLOSE(first.values(), product_of(a, b).values);
    CHECK(next.columns().data == first.columns().data);
  });
}

TEST_CASE("a triple product agrees with Eigen, at once and through a plan") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model r = random_matrix(30, 144, 300, dtype, 1);
    const Model a = poisson(12).randomized(dtype, 2);
    const Model p = random_matrix(144, 40, 300, dtype, 3);
    const Csr left = r.csr(dtype, device);
    const Csr middle = a.csr(dtype, device);
    const Csr right = p.csr(dtype, device);
    const auto mismatch = [&](const Csr& c, const Model& inner) {
      return ProductCase("", r, p, product_of(product_of(r, inner), p), true).mismatch(c);
    };
    const Csr c = triple_product(left, middle, right);
    CHECK(mismatch(c, a) == "");

    const ProductPlan plan(left, middle, right);
    CHECK(same_arrays(plan.compute(left, middle, right), c));
    const Model next = a.randomized(dtype, 4);
    CHECK(mismatch(plan.compute(left, with_new_values(middle, next), right), next) == "");
  });
}

TEST_CASE("a product repeats bit for bit, while several threads share its plan") {
  const auto length = [](Index row) { return row % 500 == 7 ? 1500 : row % 12; };
  const Model model = random_rows(3000, 3000, length, Dtype::float64, 1);
  on_each_device([&](Device device) {
    const Csr a = model.csr(Dtype::float32, device);
    const Csr first = a * a;
    const ProductPlan plan(a, a);
    std::vector<std::future<Csr>> results(6);
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] =
          std::async(std::launch::async, [&, i] { return i < 2 ? a * a : plan.compute(a, a); });
    }
    for (auto& result : results) CHECK(same_arrays(result.get(), first));
    CHECK(same_arrays(spgemm(a, a, Algorithm::vendor), spgemm(a, a, Algorithm::vendor)));
  });
}

TEST_CASE("each matrix of the collection gives its listed number of entries") {
  const auto folder = data_folder("matrices");
  if (!folder) return;
  for (const auto& entry : read_index(*folder)) {
    if (entry.at("product_nnz") == "skipped") continue;
    INFO(entry.at("name"));
    const Csr stored = sparsa::read(*folder / (entry.at("name") + ".mtx.gz"));
    const Vector x = make_vector(random_values(stored.rows(), stored.dtype(), 1), stored.dtype());
    const auto other = [](const Csr& a) { return a.rows() == a.cols() ? a : a.transpose(); };
    const Values expected = values_of(stored * (other(stored) * x));
    on_each_device([&](Device device) {
      const Csr a = stored.to(device);
      for (Algorithm algorithm : all_algorithms) {
        if (algorithm == Algorithm::vendor && device.is_cpu()) continue;
        const Csr c = spgemm(a, other(a), algorithm);
        CHECK(c.nnz() == std::stoll(entry.at("product_nnz")));
        CHECK_CLOSE(c * x.to(device), expected, 1e-10);
      }
    });
  }
}

TEST_CASE("factors that do not match are refused") {
  on_each_device([](Device device) {
    const Csr a = random_matrix(3, 4, 6, Dtype::float64, 1).csr(Dtype::float64, device);
    const Csr square = tridiagonal(4).csr(Dtype::float64, device);
    const Csr single = square.astype(Dtype::float32);
    for (Algorithm algorithm : all_algorithms) {
      CHECK_ERROR(ValueError, spgemm(square, a, algorithm), "A, which is 4 x 4",
                  "B, which is 3 x 4");
      CHECK_ERROR(TypeError, spgemm(a, single, algorithm), "float32", "float64");
    }
    CHECK_ERROR(ValueError, ProductPlan(a, a), "3 x 4");
    CHECK_ERROR(ValueError, triple_product(square, a, square), "R, which is 4 x 4");
    CHECK_ERROR(ValueError, ProductPlan(a, square, a), "P, which is 3 x 4");
    CHECK_ERROR(TypeError, triple_product(a, square, single), "P", "float32");
    CHECK_ERROR(TypeError, ProductPlan(a, square).compute(a, single), "float32");
    CHECK_ERROR(TypeError, ProductPlan(a, square, square).compute(a, single, square), "float32");
  });
}

TEST_CASE("factors on two devices are refused") {
  on_gpu([](Device device) {
    const Csr here = tridiagonal(4).csr();
    const Csr there = here.to(device);
    CHECK_ERROR(ValueError, here * there, "cpu", device.name());
    CHECK_ERROR(ValueError, triple_product(there, there, here), "cpu", device.name());
    CHECK_ERROR(ValueError, ProductPlan(there, there).compute(here, here), "cpu", device.name());
  });
}

TEST_CASE("a plan refuses another pattern, or another number of factors") {
  on_each_device([](Device device) {
    const Csr a = banded(5, 5, {0, 1}, {1, 2}).csr(Dtype::float64, device);
    const Csr moved = a.transpose();
    const Csr fuller = tridiagonal(5).csr(Dtype::float64, device);
    const ProductPlan two(a, a);
    const ProductPlan three(a, a, a);
    CHECK_ERROR(ValueError, two.compute(moved, a), "pattern of A", "other places");
    CHECK_ERROR(ValueError, two.compute(a, fuller), "pattern of B", "9 entries", "13");
    CHECK_ERROR(ValueError, three.compute(moved, a, a), "pattern of R");
    CHECK_ERROR(ValueError, three.compute(a, moved, a), "pattern of A");
    CHECK_ERROR(ValueError, three.compute(a, a, moved), "pattern of P");
    CHECK_ERROR(ValueError, two.compute(a, a, a), "two matrices");
    CHECK_ERROR(ValueError, three.compute(a, a), "three matrices");
    CHECK(same_arrays(two.compute(a, a), a * a));
  });
}

TEST_CASE("a product too large for memory is refused, and its factors stay usable") {
  constexpr Index n = 3'000'000;
  on_each_device([](Device device) {
    const Csr column = all_ones(n, 1, device);
    const Csr row = all_ones(1, n, device);
    const Index held = device.memory_in_use();
    for (Algorithm algorithm : all_algorithms) {
      CHECK_ERROR(MemoryError, spgemm(column, row, algorithm), "9000000000000 entries");
    }
    CHECK_ERROR(MemoryError, ProductPlan(column, row), "9000000000000 entries");
    CHECK(device.memory_in_use() == held);
    const Csr inner = row * column;
    CHECK_CLOSE(inner.values(), {n}, 0);
  });
}

TEST_SUITE_END();
