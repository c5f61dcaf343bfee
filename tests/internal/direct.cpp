// The direct solver's counts and estimates, and its route through cuDSS.
#include "direct/direct.hpp"

#include <set>

#include "direct/ordering/orderings.hpp"
#include "sparse/sparse_data.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

TEST_SUITE_BEGIN("direct");

namespace {

/// The entries of the Cholesky factor of the graph of these cliques, by elimination.
Index eliminated(const std::vector<std::vector<Index>>& cliques, const std::vector<int>& order) {
  const std::vector<int> step_of = inverse_of(order);
  std::vector<std::set<int>> below(order.size());
  for (const auto& clique : cliques) {
    for (const Index i : clique) {
      for (const Index j : clique) {
        if (step_of[i] < step_of[j]) below[step_of[i]].insert(step_of[j]);
      }
    }
  }
  Index entries = 0;
  for (const std::set<int>& column : below) {
    entries += std::ssize(column) + 1;
    if (!column.empty()) below[*column.begin()].insert(std::next(column.begin()), column.end());
  }
  return entries;
}

}  // namespace

TEST_CASE("fill is counted as elimination makes it") {
  for (unsigned seed = 1; seed < 30; ++seed) {
    const Index n = 1 + 3 * seed;
    const Model model = random_matrix(n, n, n * (1 + seed % 3), Dtype::float64, seed);
    std::vector<std::vector<Index>> edges;
    std::vector<std::vector<Index>> rows(n);
    for (std::size_t k = 0; k < model.values.size(); ++k) {
      edges.push_back({model.row_indices[k], model.col_indices[k]});
      rows[model.row_indices[k]].push_back(model.col_indices[k]);
    }
    std::vector<bool> weak(n);
    for (Index i = 0; i < n; i += 1 + seed % 5) weak[i] = true;
    Orderings orderings(matrix_of(model.csr()).pattern);
    const OrderingPtr symmetric = orderings.symmetric(weak);
    CHECK(symmetric->entries == eliminated(edges, symmetric->order));
    CHECK(orderings.by_columns()->entries == eliminated(rows, orderings.by_columns()->order));
  }
}

TEST_CASE("an estimate foretells the factors, and a budget cuts it short") {
  for (const Csr& a : {gallery::poisson({40, 40}), gallery::convection({40, 40}, 1)}) {
    const FactorEstimate estimate = estimate_factors(matrix_of(a));
    CHECK(estimate.fits);
    CHECK(estimate.entries == Direct(matrix_of(a), {}, estimate.orderings).entries());
    // The natural order has twice this many.
    CHECK(estimate.entries < 40 * 1600);
    CHECK(estimate_factors(matrix_of(a), {estimate.bytes, estimate.flops}).fits);
    CHECK(!estimate_factors(matrix_of(a), {.bytes = estimate.bytes - 1}).fits);
    CHECK(!estimate_factors(matrix_of(a), {.flops = estimate.flops - 1}).fits);
  }
  const Csr cube = gallery::poisson({40, 40, 40});
  const FactorEstimate early = estimate_factors(matrix_of(cube), {.flops = 1e8});
  CHECK(!early.fits);
  CHECK(early.flops > 1e8);
  CHECK(early.flops < estimate_factors(matrix_of(cube)).flops / 2);
}

TEST_CASE("a direct preconditioner inverts its matrix, and follows its values") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const Model model = random_definite(40, dtype, 1);
    const Values x = random_values(40 * 3, dtype, 2);
    const Dense b = make_dense(40, 3, reference::product(40, 40, 3, Reference(model).dense(), x),
                               dtype, device);
    Dense found = Dense::empty(40, 3, dtype, device);
    Direct direct(matrix_of(model.csr(dtype, device)));
    direct.apply(b, found);
    CHECK_CLOSE(found, x);
    direct.refresh(matrix_of(model.scaled(-2).csr(dtype, device)));
    direct.apply(b, found);
    CHECK_CLOSE(found, reference::combine(-0.5, x, 0, x));
  });
}

TEST_CASE("cuDSS factors a matrix on a GPU, with the same bits each time") {
  const bool required = is_switched_on("SPARSA_REQUIRE_CUDSS");
  if (required) REQUIRE(devices().size() > 1);
  on_gpu([&](Device device) {
    if (required) REQUIRE(has_vendor_factors(device));
    if (!has_vendor_factors(device)) return skip("cuDSS 1.0 is not installed");
    for (const Dtype dtype : {Dtype::float64, Dtype::complex128, Dtype::float32}) {
      const Model definite = random_definite(500, dtype, 1);
      Model indefinite = definite;
      Model general = definite;
      for (Index i = 0; i < 500; i += 3) indefinite.add(i, i, -1000);
      for (Index i = 1; i < 500; ++i) general.add(i, i - 1, coefficient({0.25, 0.5}, dtype));
      for (const auto& [model, kind] :
           {std::pair(definite, "cholesky"), std::pair(definite.scaled(-1e-20), "cholesky"),
            std::pair(indefinite, "ldlt"), std::pair(general, "lu")}) {
        INFO(name_of(dtype), " ", std::string(kind));
        const Csr a = model.csr(dtype, device);
        Factorization factors(a, {.refine = false});
        CHECK(std::string(factors.engine()) == "cudss");
        CHECK(name_of(factors.kind()) == kind);
        CHECK(factors.entries() >= a.nnz() / 2);
        const Values x = random_values(500, dtype, 2);
        const Vector b = make_vector(Reference(model).times(x), dtype, device);
        CHECK(same_bits(factors.solve(b), Factorization(a, {.refine = false}).solve(b)));

        factors.update(model.scaled(2).csr(dtype, device));
        CHECK(std::string(factors.engine()) == "cudss");
        for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
          const Values twice = Reference(model.scaled(2)).times(x, op);
          CHECK_CLOSE(factors.solve(make_vector(twice, dtype, device), op), x,
                      support::is_single(dtype) ? 1e-4 : 1e-10);
        }
      }
    }
  });
}
