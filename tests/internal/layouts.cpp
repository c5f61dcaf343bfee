// Every row layout on every back end, whichever one the rule would choose there.
#include <limits>
#include <set>

#include "device/dispatch.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/spmv/plan.hpp"
#include "sparse/spmv/vendor.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

SpmvPlan plan_with(const Csr& a, const LayoutChoice& choice) {
  return {matrix_of(a), std::make_shared<const RowLayout>(*matrix_of(a).pattern, choice)};
}

std::set<kernels::SliceForm> forms_of(const SpmvPlan& plan) {
  const detail::Buffer& slices = plan.layout().slices;
  std::set<kernels::SliceForm> forms;
  for (const auto& slice :
       fetch(slices.as<kernels::Slice>(), slices.device(), plan.layout().slice_count())) {
    forms.insert(slice.form);
  }
  return forms;
}

/// Checks products with 1 and with several columns.
void check_products(const SpmvPlan& plan, const Model& model) {
  const Dtype dtype = plan.matrix().dtype;
  const Device device = plan.matrix().device();
  const Reference reference(model);
  for (const int columns : {1, 3}) {
    const Dense x = make_dense(model.cols, columns, random_values(model.cols * columns, dtype, 1),
                               dtype, device);
    Dense y = make_dense(model.rows, columns, Values(model.rows * columns, NAN), dtype, device);
    plan.apply(1, x, 0, y, plan.make_scratch(columns));
    for (int c = 0; c < columns; ++c) {
      CHECK_CLOSE(y.view().columns(c), reference.times(values_of(x.view().columns(c))));
    }
  }
  // Each call without scratch must leave the plan's own ready for the next.
  for (const unsigned seed : {2, 3}) {
    const Values x = random_values(model.cols, dtype, seed);
    Values expected = reference.times(x);
    for (Scalar& value : expected) value = 2.0 * value - 3.0;
    Vector y = Vector::ones(model.rows, dtype, device);
    plan.apply(2, make_vector(x, dtype, device), -3, y);
    CHECK_CLOSE(y, expected);
  }
}

}  // namespace

TEST_CASE("slices take the cheapest form, and each form multiplies rightly") {
  using Form = kernels::SliceForm;
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto even = [](Index) { return 9; };
    const std::vector<std::pair<Model, Form>> cases{
        {poisson(13), Form::diagonals},
        {poisson(13).randomized(dtype, 2), Form::diagonals},
        {random_rows(96, 5000, even, dtype, 3), Form::deltas},
        {random_rows(96, 140000, even, dtype, 4), Form::columns}};
    for (const auto& [model, form] : cases) {
      if (form == Form::columns && dtype != Dtype::float64 && device.is_cpu()) continue;
      const SpmvPlan plan = plan_with(model.csr(dtype, device), {.sliced = true});
      CHECK(forms_of(plan).count(form) == 1);
      check_products(plan, model);
    }
  });
}

TEST_CASE("uneven rows are sorted and long ones cut, in slices and in CSR") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto length = [](Index i) { return i == 77 ? 3000 : i % 97 == 0 ? 300 : i * i % 23; };
    const Model model = random_rows(1100, 9000, length, dtype, 5);
    const Csr a = model.csr(dtype, device);
    const SpmvPlan sliced = plan_with(a, {.sliced = true, .long_row = 48});
    CHECK(bool(sliced.layout().order));
    CHECK(sliced.layout().segment_count > 20);
    check_products(sliced, model);
    for (const int lanes : {1, 4, 32}) {
      check_products(plan_with(a, {.long_row = 200, .lanes = lanes}), model);
    }
  });
}

TEST_CASE("columns are renumbered where a few are far more popular") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto length = [](Index i) { return i % 97 == 0 ? 300 : i % 23; };
    const LayoutChoice choice{.sliced = true, .long_row = 48, .may_renumber = true};
    Model model = random_rows(1100, 900, length, dtype, 5);
    CHECK(!plan_with(model.csr(dtype, device), choice).layout().renumbered);
    for (Index& column : model.col_indices) {
      if (column % 4 != 0) column = column % 20 * 37;
    }
    const SpmvPlan plan = plan_with(model.csr(dtype, device), choice);
    CHECK(bool(plan.layout().renumbered));
    CHECK(plan.layout().used_columns < 300);
    check_products(plan, model);
  });
}

TEST_CASE("a refresh follows diagonals that become constant or stop being so") {
  on_each_device([](Device device) {
    const Model constant = poisson(9);
    const Model varied = constant.randomized(Dtype::float64, 6);
    SpmvPlan plan = plan_with(constant.csr(Dtype::float64, device), {.sliced = true});
    for (const Model& model : {varied, constant, varied}) {
      copy(model.csr().values(), plan.matrix().value_view());
      plan.refresh();
      check_products(plan, model);
    }
  });
}

TEST_CASE("slices give back the values that they were filled with") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const auto length = [](Index i) { return i * i % 23; };
    for (const Model& model :
         {poisson(13), poisson(13).randomized(dtype, 2), random_rows(700, 900, length, dtype, 5)}) {
      const Csr a = model.csr(dtype, device);
      const PatternPtr pattern = matrix_of(a).pattern;
      const SpmvPlan plan = SpmvPlan::unfilled(
          {pattern, dtype, {}},
          std::make_shared<const RowLayout>(*pattern, LayoutChoice{.sliced = true}));
      with_scalar(dtype, [&]<class T>(T) {
        plan.fill<T>(kernels::StoredEntries<T>{matrix_of(a).values.as<T>()});
      });
      CHECK(values_of(plan.whole_matrix().value_view()) == values_of(a.values()));
    }
  });
}

TEST_CASE("padding in slices does not spread an infinity") {
  on_each_device([](Device device) {
    const auto length = [](Index i) { return i % 5; };
    for (const Model& model : {poisson(7), random_rows(70, 70, length, Dtype::float64, 7)}) {
      const SpmvPlan plan = plan_with(model.csr(Dtype::float64, device), {.sliced = true});
      for (const Index bad : {0, 6, 7}) {
        Values x(model.cols, 1);
        x[bad] = std::numeric_limits<double>::infinity();
        Vector y(model.rows, Dtype::float64, device);
        plan.apply(1, make_vector(x, Dtype::float64, device), 0, y, {});
        std::vector<bool> expected(model.rows, true);
        for (std::size_t k = 0; k < model.values.size(); ++k) {
          if (model.col_indices[k] == bad) expected[model.row_indices[k]] = false;
        }
        std::vector<bool> finite;
        for (const Scalar value : values_of(y)) finite.push_back(std::isfinite(value.real()));
        CHECK(finite == expected);
      }
    }
  });
}

TEST_CASE("cuSPARSE's panels cover every row once") {
  const auto length = [](Index i) { return i < 3 || i > 190 ? 0 : i == 50 ? 400 : i % 7; };
  const Model model = random_rows(200, 900, length, Dtype::float64, 8);
  on_each_device([&](Device device) {
    const Csr a = model.csr(Dtype::float64, device);
    Index rows = 0;
    Index entries = 0;
    for (const VendorPanel& panel : make_panels(matrix_of(a), 100)) {
      CHECK(panel.first_row == rows);
      CHECK(panel.matrix.entries > 0);
      CHECK((panel.matrix.entries <= 100 || panel.first_row == 50 || panel.first_row == 49));
      rows += panel.matrix.rows;
      entries += panel.matrix.entries;
    }
    CHECK(rows == a.rows());
    CHECK(entries == a.nnz());
  });
  on_cuda([&](Device device) {
    const Values x = random_values(model.cols, Dtype::float64, 9);
    Vector y = Vector::ones(model.rows, Dtype::float64, device);
    VendorSpmv(matrix_of(model.csr(Dtype::float64, device)), false, 100)
        .apply(1, make_vector(x, Dtype::float64, device), 0, y);
    CHECK_CLOSE(y, Reference(model).times(x));
  });
}

TEST_CASE("a panel's arrays are copied where cuSPARSE needs them aligned") {
  const auto length = [](Index) { return 1; };
  on_each_device_and_dtype([&](Device device, Dtype dtype) {
    const Csr a = random_rows(12, 900, length, dtype, 3).csr(dtype, device);
    for (Index begin : {0, 1, 2, 4}) {
      VendorPanel panel = make_panel(matrix_of(a), begin, a.rows());
      align_arrays(panel);
      const sparsa_vendor_matrix& part = panel.matrix;
      CHECK(is_aligned_to_16(part.columns));
      CHECK(is_aligned_to_16(part.values));
      CHECK(panel.copies.empty() == (begin % 4 == 0));
      const Csr rest = submatrix(a, {begin, a.rows()}, {0, a.cols()});
      CHECK(same_bits({part.columns, Dtype::int32, device, part.entries}, rest.columns()));
      CHECK(same_bits({part.values, dtype, device, part.entries}, rest.values()));
    }
  });
}
