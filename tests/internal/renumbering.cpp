// The numbering that gathers scattered unknowns, against the permuted model.
#include "sparse/graph/renumbering.hpp"

#include <numeric>
#include <random>

#include "sparse/sparse_data.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

Model shuffled(Model model) {
  std::vector<Index> numbers(model.rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, std::mt19937(1));
  for (Index& row : model.row_indices) row = numbers[row];
  for (Index& column : model.col_indices) column = numbers[column];
  return model;
}

}  // namespace

TEST_CASE("a renumbered matrix is the permuted one, with short rows and with long") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    for (const Index longest : {9, 200}) {
      const Index n = 301;
      const auto length = [&](Index i) { return i % 50 == 7 ? longest : i % 9; };
      const Model model = random_rows(n, n, length, dtype, 1);
      const Csr a = model.csr(dtype, device);
      const Renumbering numbering(*matrix_of(a).pattern);
      const Matrix renumbered = allocate_values(numbering.pattern(), dtype);
      numbering.copy_values(matrix_of(a), renumbered);

      Values names(n);
      std::iota(names.begin(), names.end(), 0.0);
      Vector moved(n, dtype, device);
      Vector back(n, dtype, device);
      numbering.to_new(make_vector(names, dtype, device), moved);
      numbering.to_old(moved, back);
      CHECK(values_of(back) == names);

      const Values old = values_of(moved);
      std::vector<Index> numbers(n);
      for (Index i = 0; i < n; ++i) numbers[static_cast<Index>(old[i].real())] = i;
      Model permuted = model;
      for (Index& row : permuted.row_indices) row = numbers[row];
      for (Index& column : permuted.col_indices) column = numbers[column];
      const Csr expected = permuted.csr(dtype, device);
      const Pattern& pattern = *numbering.pattern();
      CHECK(same_bits({pattern.offsets.as(), Dtype::int64, device, n + 1}, expected.offsets()));
      CHECK(
          same_bits({pattern.columns.as(), Dtype::int32, device, pattern.nnz}, expected.columns()));
      CHECK_CLOSE(renumbered.value_view(), values_of(expected.values()));
    }
  });
}

TEST_CASE("only a scattered mesh is renumbered, and alike on every device") {
  const Csr grid = gallery::poisson({60, 60, 60});
  const Csr scattered = shuffled(model_of(grid)).csr();
  const auto length = [](Index) { return 4; };
  const Csr graph = random_rows(grid.rows(), grid.rows(), length, Dtype::float64, 2).csr();
  const PatternPtr on_host = Renumbering(*matrix_of(scattered).pattern).pattern();
  on_each_device([&](Device device) {
    const auto renumber = [&](const Csr& a) {
      return Renumbering::if_worthwhile(*matrix_of(a.to(device)).pattern);
    };
    CHECK(!renumber(grid));
    CHECK(!renumber(graph));
    const PatternPtr pattern = renumber(scattered).value().pattern();
    CHECK(same_bits({pattern->columns.as(), Dtype::int32, device, pattern->nnz},
                    {on_host->columns.as(), Dtype::int32, {}, on_host->nnz}));
  });
}
