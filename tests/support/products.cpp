#include "support/products.hpp"

#include <Eigen/SparseCore>
#include <numeric>
#include <random>

namespace support {

using namespace sparsa;

namespace {

using EigenMatrix = Eigen::SparseMatrix<Scalar, Eigen::RowMajor>;

EigenMatrix to_eigen(const Model& model) {
  std::vector<Eigen::Triplet<Scalar>> triplets;
  triplets.reserve(model.values.size());
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    triplets.emplace_back(model.row_indices[k], model.col_indices[k], model.values[k]);
  }
  EigenMatrix matrix(model.rows, model.cols);
  matrix.setFromTriplets(triplets.data(), triplets.data() + triplets.size());
  return matrix;
}

/// Each row of A B has one of the lengths, and is made of 1, 3, 40 or 300 rows of B that overlap.
std::pair<Model, Model> graded_rows(Index cols, Dtype dtype) {
  std::mt19937 random(1);
  Model a;
  Model b{0, cols};
  for (const Index length :
       {5, 0, 1, 32, 33, 64, 65, 96, 97, 128, 129, 256, 257, 512, 513, 4096, 4097}) {
    for (const Index parts : {1, 3, 40, 300}) {
      if (length > 1000 && parts < 300 && parts != 3) continue;
      for (Index part = 0; part < parts; ++part) a.add(a.rows, b.rows + part, 1);
      for (Index k = 0; k < length; ++k) {
        const Index step = cols / length;
        const Index col = k + 1 == length ? cols - 1 : k * step + Index(random()) % step;
        for (Index use = 0; use <= k % 2; ++use) b.add(b.rows + Index(random()) % parts, col, 1);
      }
      ++a.rows;
      b.rows += parts;
    }
  }
  a.cols = b.rows;
  return {a.randomized(dtype, 2), b.randomized(dtype, 3)};
}

/// Moves the columns, in order and in five clusters, over all that an int can name.
Model spread(Model model) {
  constexpr Index most_columns = 2147483647;
  for (Index& col : model.col_indices) {
    col += (most_columns - model.cols) * (5 * col / model.cols) / 4;
  }
  model.cols = most_columns;
  return model;
}

std::vector<ProductCase> make_cases(Dtype dtype) {
  std::vector<ProductCase> cases;
  const auto add = [&](const char* name, const Model& a, const Model& b) {
    cases.emplace_back(name, a, b, product_of(a, b), is_complex(dtype));
  };
  const auto random = [&](Index rows, Index cols, Index count) {
    return random_matrix(rows, cols, count, dtype, static_cast<unsigned>(rows));
  };
  add("a grid", poisson(23).randomized(dtype, 1), poisson(23).randomized(dtype, 2));
  add("rectangles", random(70, 45, 300), random(45, 211, 500));
  add("nearly dense", random(40, 50, 3000), random(50, 60, 3000));
  add("a row by a column", random(1, 700, 900), random(700, 1, 900));
  add("a column by a row", random(90, 1, 100), random(1, 300, 400));
  add("mostly empty rows", random(300, 200, 60), random(200, 300, 90));
  add("cancellation", from_rows(2, 2, {1, 1, 1, -1}), from_rows(2, 2, {1, 1, 1, -1}));
  std::vector<Index> band(41);
  std::iota(band.begin(), band.end(), -20);
  const Model wide = banded(300, 300, band, Values(band.size(), 1)).randomized(dtype, 3);
  add("wide bands", wide, wide);
  // A's rows move along by one, while B's repeat, move along, or only seem to.
  add("rows that look alike", banded(7, 8, {0, 1}, {2, 3}),
      from_rows(8, 7, {1, 0, 2, 0, 0, 0, 0,  //
                       3, 0, 4, 0, 0, 0, 0,  //
                       5, 0, 6, 0, 0, 0, 0,  //
                       0, 7, 0, 8, 0, 0, 0,  //
                       0, 0, 9, 0, 1, 0, 0,  //
                       0, 0, 0, 2, 0, 0, 3,  //
                       0, 0, 0, 0, 0, 0, 0,  //
                       0, 0, 0, 0, 4, 5, 0}));
  add("0 x 0", {}, {});
  add("no rows", {0, 5}, tridiagonal(5));
  add("no columns", tridiagonal(5), {5, 0});
  add("no inner dimension", {3, 0}, {0, 4});
  add("no entries in A", {5, 5}, tridiagonal(5));
  add("no entries in B", tridiagonal(5), {5, 5});
  add("entries that never meet", from_rows(2, 2, {0, 1, 0, 0}), from_rows(2, 2, {0, 1, 0, 0}));

  const auto [narrow_a, narrow_b] = graded_rows(9000, dtype);
  add("graded rows among few columns", narrow_a, narrow_b);
  const auto [a, b] = graded_rows(600'000, dtype);
  const Model product = product_of(a, b);
  cases.emplace_back("graded rows among many columns", a, b, product, is_complex(dtype));
  cases.emplace_back("graded rows among 2^31 - 1 columns", a, spread(b), spread(product),
                     is_complex(dtype));
  return cases;
}

Dtype double_type(bool complex) { return complex ? Dtype::complex128 : Dtype::float64; }

}  // namespace

Model product_of(const Model& a, const Model& b) {
  const EigenMatrix c = to_eigen(a) * to_eigen(b);
  Model model{a.rows, b.cols};
  for (Index row = 0; row < c.rows(); ++row) {
    for (EigenMatrix::InnerIterator entry(c, row); entry; ++entry) {
      model.add(row, entry.col(), entry.value());
    }
  }
  return model;
}

ProductCase::ProductCase(std::string name, const Model& a, const Model& b, const Model& product,
                         bool complex)
    : name(std::move(name)),
      a(a.csr(double_type(complex))),
      b(b.csr(double_type(complex))),
      values(make_vector(product.values, double_type(complex))),
      columns(product.col_indices.begin(), product.col_indices.end()),
      offsets(product.rows + 1) {
  for (const Index row : product.row_indices) ++offsets[row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
}

std::string ProductCase::mismatch(const Csr& c) const {
  if (c.rows() != a.rows() || c.cols() != b.cols()) return "the shape";
  if (to_std_vector<Index>(c.offsets()) != offsets) return "the offsets";
  if (to_std_vector<int>(c.columns()) != columns) return "the columns";
  return discrepancy(c.values(), values_of(values));
}

const std::vector<ProductCase>& product_cases(Dtype dtype) {
  if (is_complex(dtype)) {
    static const std::vector<ProductCase> complex = make_cases(Dtype::complex128);
    return complex;
  }
  static const std::vector<ProductCase> real = make_cases(Dtype::float64);
  return real;
}

ProductCase million_entry_row() {
  constexpr Index length = 1'000'000;
  const Model a = from_rows(2, 3, {0, 0, 2, 3, -1, 0.5});
  Model b{3, length + 1};
  for (Index col = 1; col <= length; ++col) b.add(col % 2, col, static_cast<double>(col % 97));
  for (Index col = 1; col <= length; col += length / 5) b.add(2, col, 7);
  return {"a million entries", a, b, product_of(a, b), false};
}

}  // namespace support
