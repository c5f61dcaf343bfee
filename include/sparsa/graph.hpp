// A square matrix as an undirected graph, in which i and j are joined if (i, j) or (j, i) is
// stored, even as a zero. The matrix may be on any device. Results are on the host, and are the
// same for every device. A matrix that is not square is a ValueError.
#pragma once

#include <sparsa/sparse.hpp>
#include <vector>

namespace sparsa {

/// An order for which `permute(a, order, order)` has a narrow band: order[i] is the vertex that
/// comes i-th. Each component starts from a pseudo-peripheral vertex. The search runs on the host.
SPARSA_API std::vector<Index> reverse_cuthill_mckee(const Csr& a);

struct Components {
  Index count = 0;
  /// Each vertex's component. They are numbered from 0 in the order of their lowest vertices.
  std::vector<Index> labels;
};

/// The weakly connected components, found on A's device.
SPARSA_API Components connected_components(const Csr& a);

}  // namespace sparsa
