// A GPU's routes for products with dense blocks, on every back end.
#include <limits>

#include "sparse/sparse_data.hpp"
#include "sparse/spmm/plan.hpp"
#include "sparse/spmm/vendor.hpp"
#include "support/placed.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

SpmmPlan block_plan_with(const Csr& a, const LayoutChoice& choice) {
  return {matrix_of(a), std::make_shared<const RowLayout>(*matrix_of(a).pattern, choice)};
}

template <class Plan>
void check_block_products(const Plan& plan, const Model& model, Dtype dtype, Device device,
                          const std::vector<Index>& widths) {
  const Reference reference(model);
  for (const Index columns : widths) {
    const Values x = random_values(model.cols * columns, dtype, 1);
    const Values old = random_values(model.rows * columns, dtype, 2);
    Values product(old.size());
    for (Index c = 0; c < columns; ++c) {
      Values column(model.cols);
      for (Index i = 0; i < model.cols; ++i) column[i] = x[i * columns + c];
      column = reference.times(column);
      for (Index i = 0; i < model.rows; ++i) product[i * columns + c] = column[i];
    }
    const Values expected = reference::combine(2, product, -1, old);
    for (const Placement place : all_placements) {
      // The odd placements do not depend on the width.
      if (columns > 8 && place > Placement::column_major) continue;
      INFO(columns, " columns, placement ", place);
      const Placed input(model.cols, columns, x, place, dtype, device);
      Placed output(model.rows, columns, old, place, dtype, device);
      plan.apply(2, input, -1, output);
      CHECK_CLOSE(output.values(), expected, rounding(dtype));
    }
  }
}

}  // namespace

TEST_CASE("blocks times slices of diagonals, constant or not, with a few slices of other forms") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    Model mixed = banded(500, 520, {-20, -1, 0, 1, 20}, {1, 2, 3, 4, 5});
    for (Index row = 64; row < 96; ++row) mixed.add(row, row * 37 % 500, 0.5);
    for (const auto& [model, widths] : std::vector<std::pair<Model, std::vector<Index>>>{
             {poisson(7), {2, 3, 8, 36, 300}},
             {poisson(7).randomized(dtype, 3), {7, 32}},
             {mixed, {4}}}) {
      const SpmmPlan plan = block_plan_with(model.csr(dtype, device), {.sliced = true});
      CHECK(plan.by_diagonals());
      check_block_products(plan, model, dtype, device, widths);
    }
  });
}

TEST_CASE("blocks times CSR, with long rows cut and uneven ones sorted") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto length = [](Index i) { return i == 77 ? 2000 : i % 47 == 0 ? 90 : i * i % 23; };
    const Model model = random_rows(100, 700, length, dtype, 4);
    const Csr a = model.csr(dtype, device);
    const SpmmPlan sorted = block_plan_with(a, {.sliced = true, .long_row = 48});
    CHECK(!sorted.by_diagonals());
    check_block_products(sorted, model, dtype, device, {3, 8, 34});
    check_block_products(block_plan_with(a, {.long_row = 200, .lanes = 4}), model, dtype, device,
                         {4});

    const Model small = random_matrix(40, 20, 300, dtype, 5);
    check_block_products(block_plan_with(small.csr(dtype, device), {.lanes = 32}), small, dtype,
                         device, {2, 5, 32, 300});
  });
}

TEST_CASE("padding in slices does not spread an infinity through a block") {
  on_each_device([](Device device) {
    const SpmmPlan plan = block_plan_with(poisson(7).csr(Dtype::float64, device), {.sliced = true});
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      Values x(49 * 2, 1);
      x[7 * 2] = std::numeric_limits<double>::infinity();
      Dense y = make_dense(49, 2, Values(49 * 2, NAN), Dtype::float64, device, layout);
      plan.apply(1, make_dense(49, 2, x, Dtype::float64, device, layout), 0, y);
      std::vector<Index> affected;
      const Values result = values_of(y);
      for (Index k = 0; k < std::ssize(result); ++k) {
        if (!std::isfinite(result[k].real())) affected.push_back(k);
      }
      CHECK(affected == std::vector<Index>{0, 7 * 2, 8 * 2, 14 * 2});
    }
  });
}

TEST_CASE("a block too wide for one launch is taken in parts") {
  constexpr Index columns = 600001;
  on_each_device([](Device device) {
    const Csr a = from_rows(2, 2, {1, 2, 0, -1}).csr(Dtype::float64, device);
    std::vector<double> x(2 * columns);
    std::vector<double> expected(2 * columns);
    for (Index c = 0; c < columns; ++c) {
      x[c] = static_cast<double>(c);
      x[columns + c] = 1;
      expected[c] = x[c] + 2;
      expected[columns + c] = -1;
    }
    const Dense block =
        Dense(ConstView(x.data(), Dtype::float64, {}, 2, columns, columns, 1)).to(device);
    Dense y(2, columns, Dtype::float64, device);
    block_plan_with(a, {}).apply(1, block, 0, y);
    CHECK((to_std_vector<double>(y) == expected));
  });
}

TEST_CASE("cuSPARSE multiplies blocks panel by panel") {
  on_cuda([](Device device) {
    const Dtype dtype = Dtype::float32;
    const Model model = random_matrix(90, 70, 700, dtype, 6);
    check_block_products(VendorSpmm(matrix_of(model.csr(dtype, device)), 101), model, dtype, device,
                         {3, 8});
  });
}
