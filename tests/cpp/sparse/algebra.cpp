#include <map>

#include "cpp/algebra_support.hpp"

TEST_SUITE_BEGIN("algebra");

namespace {

constexpr std::array all_norms = {Norm::frobenius, Norm::one, Norm::infinity, Norm::max};

/// Small, thin and empty shapes, and one with a long row between runs of empty ones.
std::vector<Model> varied_models(Dtype dtype, unsigned seed) {
  const auto uneven = [](Index row) -> Index { return row == 700 ? 1500 : row % 300 < 2 ? 9 : 0; };
  return {random_matrix(1, 1, 2, dtype, seed),
          random_matrix(37, 53, 900, dtype, seed),
          random_matrix(400, 3, 200, dtype, seed),
          random_rows(1300, 2000, uneven, dtype, seed),
          Model{0, 0},
          Model{3, 0},
          Model{0, 3},
          Model{4, 5}};
}

/// Both lists of triplets in one, which Eigen then sums.
Model sum_of(Scalar alpha, const Model& a, Scalar beta, const Model& b) {
  Model sum = a.scaled(alpha);
  for (std::size_t k = 0; k < b.values.size(); ++k) {
    sum.add(b.row_indices[k], b.col_indices[k], beta * b.values[k]);
  }
  return sum;
}

Model part_of(const Model& a, const Indices& rows, const Indices& columns) {
  std::vector<Indices> new_rows(a.rows);
  std::vector<Indices> new_columns(a.cols);
  for (Index i = 0; i < std::ssize(rows); ++i) new_rows[rows[i]].push_back(i);
  for (Index j = 0; j < std::ssize(columns); ++j) new_columns[columns[j]].push_back(j);
  Model part{std::ssize(rows), std::ssize(columns)};
  for (std::size_t k = 0; k < a.values.size(); ++k) {
    for (const Index i : new_rows[a.row_indices[k]]) {
      for (const Index j : new_columns[a.col_indices[k]]) part.add(i, j, a.values[k]);
    }
  }
  return part;
}

Indices random_indices(Index count, Index limit, unsigned seed) {
  std::mt19937 random(seed);
  Indices list(limit > 0 ? count : 0);
  for (Index& index : list) index = static_cast<Index>(random()) % limit;
  return list;
}

Indices listed(IndexRange range) {
  Indices list(range.end - range.begin);
  std::iota(list.begin(), list.end(), range.begin);
  return list;
}

/// By the definitions, over the entries that Eigen assembles.
std::map<Norm, double> norms_of(const Model& model) {
  const Reference a(model);
  const Values values = a.values();
  const Indices columns = a.columns();
  const Indices offsets = a.offsets();
  std::map<Norm, double> norms{{Norm::frobenius, reference::norm(values)}};
  Reals column_sums(model.cols);
  for (Index row = 0; row < model.rows; ++row) {
    double row_sum = 0;
    for (Index p = offsets[row]; p < offsets[row + 1]; ++p) {
      const double size = std::abs(values[p]);
      norms[Norm::max] = std::max(norms[Norm::max], size);
      norms[Norm::one] = std::max(norms[Norm::one], column_sums[columns[p]] += size);
      norms[Norm::infinity] = std::max(norms[Norm::infinity], row_sum += size);
    }
  }
  return norms;
}

bool share_pattern(const Csr& a, const Csr& b) { return a.columns().data == b.columns().data; }

}  // namespace

TEST_CASE("sums have the union of the patterns and Eigen's values") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Scalar alpha = coefficient(0.5 - 2i, dtype);
    const Scalar beta = coefficient(-3.0 + 1i, dtype);
    const std::vector<Model> firsts = varied_models(dtype, 1);
    const std::vector<Model> seconds = varied_models(dtype, 2);
    for (std::size_t k = 0; k < firsts.size(); ++k) {
      INFO("model ", k);
      const Csr a = firsts[k].csr(dtype, device);
      const Csr b = seconds[k].csr(dtype, device);
      const Csr c = add(alpha, a, beta, b);
      CHECK(c.dtype() == dtype);
      CHECK(c.device() == device);
      check_matches(c, sum_of(alpha, firsts[k], beta, seconds[k]));
      check_matches(a + b, sum_of(1, firsts[k], 1, seconds[k]));
      check_matches(a - b, sum_of(1, firsts[k], -1, seconds[k]));
    }
  });
}

TEST_CASE("a sum shares the pattern of a term that holds the other") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model whole = poisson(9).randomized(dtype, 3);
    const Csr a = whole.csr(dtype, device);
    for (const Model& part : {banded(81, 81, {0}, {5}), Model{81, 81}}) {
      const Csr b = part.csr(dtype, device);
      check_matches(add(2, a, 3, b), sum_of(2, whole, 3, part));
      check_matches(add(2, b, 3, a), sum_of(3, whole, 2, part));
      CHECK(share_pattern(a + b, a));
      CHECK(share_pattern(b + a, a));
    }
    const Csr zero = a - whole.csr(dtype, device);
    CHECK(share_pattern(zero, a));
    CHECK_CLOSE(zero.values(), Values(a.nnz()), 0);
  });
}

TEST_CASE("infinities and NaN stay in their own entries") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Csr a = from_rows(1, 3, {infinity, 1, 0}).csr(dtype, device);
    const Csr b = from_rows(1, 3, {0, 2, 3}).csr(dtype, device);
    CHECK(values_of((a + b).values()) == Values{infinity, 3, 3});
    CHECK(values_of((-a).values()) == Values{-infinity, -1});
    const Values none_of_a = values_of(add(0, a, 1, b).values());
    CHECK(std::isnan(none_of_a[0].real()));
    CHECK(none_of_a[1] == 2.0);
    CHECK(values_of(add(infinity, a, 1, b).values())[2] == 3.0);
  });
}

TEST_CASE("a sum's plan takes new values in any type, and refuses another pattern") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model first = random_matrix(30, 40, 300, dtype, 4);
    const Model second = random_matrix(30, 40, 200, dtype, 5);
    const Csr a = first.csr(dtype, device);
    const Csr b = second.csr(dtype, device);
    const SumPlan plan(a.astype(Dtype::complex128), b.astype(Dtype::complex128));
    const Csr c = plan.compute(a, b);
    CHECK(same_bits(c.values(), (a + b).values()));

    const Model fresh = first.randomized(dtype, 6);
    const Csr d = plan.compute(2, a.with_values(make_vector(fresh.values, dtype)), -1,
                               second.csr(dtype, device));
    check_matches(d, sum_of(2, fresh, -1, second));
    CHECK(share_pattern(c, d));

    CHECK_ERROR(ValueError, plan.compute(b, b), "pattern of A", "changed");
    const Csr moved = permute(b, sequence(30), shuffled(40, 7));
    CHECK_ERROR(ValueError, plan.compute(a, moved), "pattern of B", "other places");
    check_matches(c, sum_of(1, first, 1, second));
    check_matches(plan.compute(a, b), sum_of(1, first, 1, second));
  });
}

TEST_CASE("scalings share the pattern and take factors with any stride") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Scalar alpha = coefficient(1.5 + 2i, dtype);
    for (const Model& model : varied_models(dtype, 8)) {
      const Csr a = model.csr(dtype, device);
      check_matches(alpha * a, model.scaled(alpha));
      check_matches(a * 2, model.scaled(2));
      check_matches(-a, model.scaled(-1));
      CHECK(share_pattern(alpha * a, a));
      if (a.nnz() == 0) continue;

      const Values left = random_values(model.rows, dtype, 9);
      const Values right = random_values(model.cols, dtype, 10);
      Model by_rows = model;
      Model by_columns = model;
      for (std::size_t k = 0; k < model.values.size(); ++k) {
        by_rows.values[k] *= left[model.row_indices[k]];
        by_columns.values[k] *= right[model.col_indices[k]];
      }
      for (Placement placement : {Placement::padded, Placement::scattered, Placement::reversed}) {
        const Csr r = scale_rows(a, Placed(model.rows, 1, left, placement, dtype, device));
        const Csr c = scale_columns(a, Placed(model.cols, 1, right, placement, dtype, device));
        check_matches(r, by_rows);
        check_matches(c, by_columns);
        CHECK(share_pattern(r, a));
        CHECK(share_pattern(c, a));
      }
    }
    const Csr empty = Model{0, 3}.csr(dtype, device);
    check_matches(scale_rows(empty, Vector(0, dtype, device)), Model{0, 3});
    check_matches(scale_columns(empty, Vector(3, dtype, device)), Model{0, 3});
  });
}

TEST_CASE("a coefficient may lie outside the range of single precision") {
  on_each_device([](Device device) {
    const Csr a = from_rows(1, 1, {1e-30}).csr(Dtype::float32, device);
    CHECK_CLOSE((1e50 * a).values(), {1e20});
    CHECK_CLOSE(add(1e50, a, 2e50, a).values(), {3e20});
  });
}

TEST_CASE("each diagonal matches Eigen's dense matrix") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Model& model :
         {random_matrix(5, 8, 25, dtype, 11), random_matrix(8, 5, 25, dtype, 12), Model{0, 2}}) {
      const Values dense = Reference(model).dense();
      const Csr a = model.csr(dtype, device);
      for (Index offset = -10; offset <= 10; ++offset) {
        Values expected;
        for (Index i = std::max<Index>(-offset, 0); i < a.rows() && i + offset < a.cols(); ++i) {
          expected.push_back(dense[i * a.cols() + i + offset]);
        }
        CHECK_CLOSE(diagonal(a, offset), expected);
      }
      CHECK(diagonal(a).dtype() == dtype);
      CHECK(diagonal(a).device() == device);
      CHECK(diagonal(a, std::numeric_limits<Index>::min()).size() == 0);
      CHECK(diagonal(a, std::numeric_limits<Index>::max()).size() == 0);
    }
  });
}

TEST_CASE("norms follow their definitions") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    std::vector<Model> models = varied_models(dtype, 13);
    const auto length = [](Index row) -> Index { return row == 2 ? 12'000 : 700 * row; };
    models.push_back(random_rows(5, 50'000, length, dtype, 14));
    for (const Model& model : models) {
      const Csr a = model.csr(dtype, device);
      std::map<Norm, double> expected = norms_of(model);
      for (Norm kind : all_norms)
        CHECK_CLOSE(Values{norm(a, kind)}, {expected[kind]}, rounding(dtype));
      CHECK_CLOSE(Values{norm(a.transpose(), Norm::one)}, {expected[Norm::infinity]},
                  rounding(dtype));
    }
  });
}

TEST_CASE("norms survive extreme sizes, and report NaN and infinity") {
  on_each_device([](Device device) {
    for (const double unit : {1e-320, 1e-200, 1e200, 2e307}) {
      if (unit < 1e-308 && !has_subnormals(device, Dtype::float64)) continue;
      const Csr a = from_rows(1, 2, {3 * unit, -4 * unit}).csr(Dtype::float64, device);
      CHECK_CLOSE(Values{norm(a)}, {5 * unit}, 1e-15);
      const Csr z = from_rows(1, 1, {{3 * unit, 4 * unit}}).csr(Dtype::complex128, device);
      for (Norm kind : all_norms) CHECK_CLOSE(Values{norm(z, kind)}, {5 * unit}, 1e-15);
    }
    const Csr single = from_rows(1, 2, {3e38, 3e38}).csr(Dtype::float32, device);
    CHECK_CLOSE(Values{norm(single, Norm::infinity)}, {6e38}, 1e-6);
  });
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Scalar bad = is_complex(dtype) ? Scalar(infinity, not_a_number) : not_a_number;
    for (Norm kind : all_norms) {
      CHECK(std::isnan(norm(from_rows(2, 2, {1, bad, 5, infinity}).csr(dtype, device), kind)));
      CHECK(norm(from_rows(2, 2, {1, -infinity, 5, 0}).csr(dtype, device), kind) == infinity);
    }
  });
}

TEST_CASE("submatrices take lists in any order and with repeats") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Model& model : varied_models(dtype, 15)) {
      INFO(model.rows, " x ", model.cols);
      const Csr a = model.csr(dtype, device);
      Indices rising = random_indices(model.cols, model.cols, 16);
      std::ranges::sort(rising);
      for (const Indices& rows : {random_indices(5, model.rows, 17), sequence(model.rows),
                                  random_indices(2 * model.rows, model.rows, 18), Indices()}) {
        for (const Indices& columns :
             {random_indices(model.cols, model.cols, 19), rising, Indices()}) {
          check_matches(submatrix(a, rows, columns), part_of(model, rows, columns));
        }
      }
    }
  });
}

TEST_CASE("lists may be int32, strided, and on another device than the matrix") {
  on_each_device([](Device device) {
    const Model model = random_matrix(6, 6, 25, Dtype::float64, 20);
    const std::vector<std::int32_t> narrow = {5, 9, 0, 9, 2};
    const ConstView backwards(&narrow.back(), Dtype::int32, Device(), 3, -2);
    Vector storage(2, Dtype::float64, device);
    const View on_device(storage.view().data, Dtype::int64, device, 2);
    copy(Indices{4, 1}, on_device);
    for (const Device home : {Device(), device}) {
      const Csr part = submatrix(model.csr(Dtype::float64, home), backwards, on_device);
      CHECK(part.device() == home);
      check_matches(part, part_of(model, {2, 0, 5}, {4, 1}));
    }
  });
}

TEST_CASE("blocks and permutations match Eigen") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Model& model : varied_models(dtype, 21)) {
      const Csr a = model.csr(dtype, device);
      const Index m = model.rows;
      const Index n = model.cols;
      for (const IndexRange rows : {IndexRange{0, m}, {m / 3, m - m / 4}, {m, m}}) {
        for (const IndexRange columns : {IndexRange{0, n}, {n / 3, n - n / 4}, {n, n}}) {
          check_matches(submatrix(a, rows, columns), part_of(model, listed(rows), listed(columns)));
        }
      }
      const Indices rows = shuffled(m, 22);
      const Indices columns = shuffled(n, 23);
      check_matches(permute(a, rows, columns), part_of(model, rows, columns));
    }
  });
}

TEST_CASE("a row of a million entries is handled like any other") {
  constexpr Index n = 1'000'000;
  const Indices all = sequence(n);
  Reals counting(n);
  std::iota(counting.begin(), counting.end(), 1);
  const Csr on_host(3, n, counting, all, Indices{0, 0, n, n});
  const Indices order(all.rbegin(), all.rend());
  on_each_device([&](Device device) {
    const Csr a = on_host.to(device);
    const double total = 0.5 * n * (n + 1);
    CHECK(norm(a, Norm::infinity) == total);
    CHECK(norm(a.transpose(), Norm::one) == total);
    CHECK(norm(scale_rows(a, Vector{7, 2, 7}.to(device)), Norm::infinity) == 2 * total);

    const Csr reversed = permute(a, sequence(3), order);
    CHECK(norm(a + reversed, Norm::max) == n + 1);
    const Csr sum =
        submatrix(a, {0, 3}, {1, n}) + submatrix(reversed, Indices{1, 1, 0}, listed({1, n}));
    CHECK(to_std_vector<Index>(sum.offsets()) == Indices{0, n - 1, 2 * n - 2, 2 * n - 2});
    CHECK(norm(sum, Norm::infinity) == (n - 1.0) * (n + 1));

    // A look at each chosen row would take 10^12 steps.
    const Csr column = submatrix(a, Indices(n, 1), Indices{41});
    CHECK(column.nnz() == n);
    CHECK(norm(column, Norm::one) == 42.0 * n);
  });
}

TEST_CASE("the widest matrix costs no memory for its empty columns") {
  const Index last = (Index{1} << 31) - 2;
  on_each_device([&](Device device) {
    const Csr a =
        Model{2, last + 1, {0, 1, 1}, {last, 0, last}, {1, 2, 4}}.csr(Dtype::float64, device);
    CHECK(norm(a, Norm::one) == 5);
    CHECK_CLOSE(submatrix(a, Indices{1, 0}, Indices{last, 0}).to_dense(), {4, 2, 1, 0});
    CHECK_CLOSE(submatrix(a, {0, 2}, {last, last + 1}).to_dense(), {1, 4});
    CHECK_CLOSE(diagonal(a, last), {1});
  });
}

TEST_CASE("bad operands get an error that says why, and stay as they were") {
  on_each_device([](Device device) {
    const Model model = random_matrix(3, 4, 8, Dtype::float64, 24);
    const Csr a = model.csr(Dtype::float64, device);
    const Csr single = a.astype(Dtype::float32);
    CHECK_ERROR(ValueError, a + a.transpose(), "3 x 4", "4 x 3");
    CHECK_ERROR(ValueError, SumPlan(a, a.transpose()), "3 x 4", "4 x 3");
    CHECK_ERROR(TypeError, a - single, "float32", "float64");
    CHECK_ERROR(TypeError, SumPlan(a, a).compute(a, single), "float32", "float64");
    CHECK_ERROR(TypeError, add(1, a, 1i, a), "beta", "complex");
    CHECK_ERROR(TypeError, 1i * a, "alpha", "complex");
    CHECK_ERROR(ValueError, scale_rows(a, Vector(4).to(device)), "factors", "3", "4");
    CHECK_ERROR(ValueError, scale_columns(a, Vector(3).to(device)), "factors", "3", "4");
    CHECK_ERROR(TypeError, scale_rows(single, Vector(3).to(device)), "float32", "float64");

    CHECK_ERROR(ValueError, submatrix(a, Indices{0, 3}, Indices{0}), "rows[1]", "3");
    CHECK_ERROR(ValueError, submatrix(a, Indices{0}, Indices{-1}), "columns[0]", "-1");
    CHECK_ERROR(TypeError, submatrix(a, Reals{0}, Indices{0}), "rows", "float64");
    CHECK_ERROR(ValueError, submatrix(a, IndexRange{2, 1}, {0, 1}), "rows", "[2, 1)");
    CHECK_ERROR(ValueError, submatrix(a, IndexRange{-1, 1}, {0, 1}), "rows", "[-1, 1)");
    CHECK_ERROR(ValueError, submatrix(a, IndexRange{0, 1}, {0, 5}), "columns", "5", "4");
    CHECK_ERROR(ValueError, permute(a, Indices{0, 1}, sequence(4)), "rows", "2", "3");
    CHECK_ERROR(ValueError, permute(a, sequence(3), Indices{2, 1, 0, 2}), "permutation",
                "columns[0]", "columns[3]");

    const Index stored = model.row_indices[0];
    const ConstView endless(&stored, Dtype::int64, Device(), Index{1} << 31, 0);
    CHECK_ERROR(ValueError, submatrix(a, endless, Indices{0}), "2^31");
    CHECK_ERROR(MemoryError,
                submatrix(a, Indices(1'000'000, stored), Indices(1'000'000, model.col_indices[0])),
                "submatrix", "1000000000000 entries", "too large", device.name());
    check_matches(a, model);
    check_matches(a + a, model.scaled(2));
  });
  on_gpu([](Device gpu) {
    const Csr a = tridiagonal(3).csr();
    CHECK_ERROR(ValueError, a + a.to(gpu), "cpu", gpu.name());
    CHECK_ERROR(ValueError, SumPlan(a, a).compute(a.to(gpu), a.to(gpu)), "cpu", gpu.name());
    CHECK_ERROR(ValueError, scale_rows(a.to(gpu), Vector(3)), "cpu", gpu.name());
  });
}

TEST_SUITE_END();
