#include "direct/dominance.hpp"

#include <vector>

#include "core/poll.hpp"
#include "direct/numeric/factors.hpp"

namespace sparsa::detail {

bool is_chained_dominant(const Matrix& a) {
  return with_double(a.dtype, [&]<class W>(W) {
    const kernels::CsrRef<W> rows = a.ref<W>();
    std::vector<int> grounded;
    std::vector<bool> reached(a.rows());
    for (int row = 0; row < a.rows(); ++row) {
      poll_at(row);
      double sum = 0;
      for (Index p = rows.begin(row); p < rows.end(row); ++p)
        sum += kernels::magnitude(rows.values[p]);
      const double coupling = sum / kernels::magnitude(rows.entry(row, row)) - 1;
      if (!(coupling <= 1 + 0x1p-49)) return false;
      reached[row] = coupling <= 0.99;
      if (reached[row]) grounded.push_back(row);
    }
    const Matrix transpose = transposed(a, false);
    const kernels::CsrRef<W> columns = transpose.ref<W>();
    for (std::size_t next = 0; next < grounded.size(); ++next) {
      for (Index p = columns.begin(grounded[next]); p < columns.end(grounded[next]); ++p) {
        const int row = columns.columns[p];
        if (reached[row] || columns.values[p] == W{}) continue;
        reached[row] = true;
        grounded.push_back(row);
      }
    }
    return std::ssize(grounded) == a.rows();
  });
}

}  // namespace sparsa::detail
