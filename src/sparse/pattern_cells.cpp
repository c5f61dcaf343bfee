#include "sparse/pattern_cells.hpp"

#include "core/message.hpp"
#include "device/launch.hpp"
#include "sparse/kernels/pattern_cells.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {

std::vector<Index> count_in_cells(const Csr& a, int height, int width) {
  if (height < 1 || width < 1) fail("a cell must have a row and a column");
  const Pattern& pattern = *matrix_of(a).pattern;
  const Index across = (pattern.cols + width - 1) / width;
  const Index cells = (pattern.rows + height - 1) / height * across;
  const Buffer counts = Buffer::of<int>(pattern.device, cells).fill(0);
  Extent rows = pattern.row_extent();
  rows.lanes = 1;
  sweep(pattern.device, rows,
        kernels::CountInCells{pattern.ref(), height, width, static_cast<int>(across),
                              counts.as<int>()});
  const std::vector found = fetch(counts.as<unsigned>(), pattern.device, cells);
  return {found.begin(), found.end()};
}

}  // namespace sparsa::detail
