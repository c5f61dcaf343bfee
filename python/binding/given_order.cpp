// This looks behind the public interface, which is safe since it is built with the core.
#include "given_order.hpp"

#include "sparse/sparse_data.hpp"

namespace sparsa::python {

std::vector<Index> stored_positions(const Csr& a) {
  const detail::Assembly& assembly = detail::Access::data(a).assembly;
  if (!assembly.order) return {};
  const auto on_host = [](const detail::Buffer& list, Index size) {
    return to_std_vector<Index>({list.as(), Dtype::int64, list.device(), list ? size : 0});
  };
  const std::vector<Index> order = on_host(assembly.order, assembly.given);
  const std::vector<Index> starts = on_host(assembly.starts, a.nnz() + 1);
  std::vector<Index> positions(order.size());
  Index position = 0;
  for (Index k = 0; k < assembly.given; ++k) {
    if (k == (starts.empty() ? position + 1 : starts[position + 1])) ++position;
    positions[order[k]] = position;
  }
  return positions;
}

}  // namespace sparsa::python
