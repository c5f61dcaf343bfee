// What multigrid does in another way on the CPU, against Eigen.
#include <omp.h>

#include "precond/amg/host_slices.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/spgemm/host_triple_product.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

TEST_CASE("the host's triple product is R A P, on any number of threads") {
  const Index m = 900;
  const int threads = omp_get_max_threads();
  // The larger has rows whose columns are too far apart to have a slot for each between.
  for (const auto& [dtype, n] :
       {std::pair(Dtype::float64, Index{600'000}), {Dtype::complex128, 6000}}) {
    const auto length = [](Index i) { return i % 5000 == 3 ? 70 : i < 6000 ? i % 7 : 1; };
    const Model models[] = {random_rows(m, n, length, dtype, 1),
                            random_rows(n, n, length, dtype, 2),
                            random_rows(n, m, length, dtype, 3)};
    const Matrix r = matrix_of(models[0].csr(dtype));
    const Matrix a = matrix_of(models[1].csr(dtype));
    const Matrix p = matrix_of(models[2].csr(dtype));
    const TripleProduct made = host_triple_product(r, a, p, n * m);

    const Values x = random_values(m, dtype, 4);
    Values expected = x;
    for (const int k : {2, 1, 0}) expected = Reference(models[k]).times(expected);
    Vector y(m, dtype);
    SpmvPlan(made.c).apply(1, make_vector(x, dtype), 0, y, {});
    CHECK_CLOSE(y, expected);

    omp_set_num_threads(threads == 3 ? 1 : 3);
    CHECK(same_bits(host_triple_product(r, a, p, n * m).c.value_view(), made.c.value_view()));
    const Matrix again = allocate_values(made.c.pattern, dtype);
    host_triple_product_values(r, a, p, again);
    omp_set_num_threads(threads);
    CHECK_CLOSE(again.value_view(), values_of(made.c.value_view()));
    CHECK(!host_triple_product(r, a, p, made.entries / 2).c.pattern);
  }
}

TEST_CASE("a step on the host's slices has the same bits with and without wide vectors") {
  const Dtype dtype = Dtype::float32;
  const auto length = [](Index i) { return i * i % 11; };
  const kernels::CycleWeights weights{-0.5, 1, 2};
  for (const Model& model :
       {poisson(41), poisson(41).randomized(dtype, 1), random_rows(333, 900, length, dtype, 2),
        random_rows(333, 900'000, length, dtype, 3)}) {
    const Matrix a = matrix_of(model.csr(dtype));
    const SpmvPlan plan(
        a, std::make_shared<const RowLayout>(*a.pattern, LayoutChoice{.sliced = true}));
    for (const int columns : {1, 2}) {
      const auto block = [&](Index rows, unsigned seed) {
        return make_dense(rows, columns, random_values(rows * columns, dtype, seed), dtype);
      };
      const Dense x = block(model.cols, 4);
      const Dense start = block(model.rows, 5);
      const auto stepped = [&](bool wide_vectors) {
        Dense y = block(model.rows, 6);
        const auto* u = static_cast<const float*>(start.view().data);
        step_on_host<float>(plan, {&weights, u, u, static_cast<float*>(y.view().data)},
                            static_cast<const float*>(x.view().data), columns, wide_vectors);
        return y;
      };
      const Dense y = stepped(true);
      CHECK(same_bits(y, stepped(false)));
      for (int c = 0; c < columns; ++c) {
        const Values product = Reference(model).times(values_of(x.view().columns(c)));
        CHECK_CLOSE(y.view().columns(c),
                    reference::combine(-0.5, product, 3, values_of(start.view().columns(c))));
      }
    }
  }
}
