// The mesh that a discrete gradient and its vertices' coordinates describe.
#pragma once

#include <optional>
#include <string>

#include "comm/overlap.hpp"
#include "operator/derivation.hpp"
#include "precond/block/kernels/edges.hpp"

namespace sparsa::detail {

/// Across ranks all calls are collective, and a rank's edges need not be near its vertices.
class EdgeMesh {
 public:
  /// A rank's own edges and some ghosts, with the vertices at their ends. On one device the halos
  /// are null.
  struct Region {
    HaloPtr edge_halo;
    HaloPtr vertex_halo;
    PatternPtr gradient;
    /// A kernels::Edge for each row of that.
    Buffer edges;
  };

  /// The gradient has passed `take_gradient`. Edges whose rows hold only a diagonal are fixed.
  EdgeMesh(const Divided& a, const Divided& gradient, const Block& coordinates);

  /// Throws ValueError, with `name`, if the matrix shows that the gradient has a curl. It cannot
  /// show that where the mass term dominates.
  void require_no_curl(const Matrix& a, const std::string& name) const;

  /// The nodal unknowns for each vertex.
  int spaces() const { return spaces_; }
  /// The rank's own vertices, by the edges of `near`.
  const Pattern& stars() const { return *stars_; }
  /// The edges that meet the rank's vertices; and those that the matrix couples to them.
  const Region& near() const { return near_; }
  const Region& far() const { return far_; }
  /// The matrix's rows for the near edges, with the far ones as columns.
  Matrix near_rows(const Matrix& a) const;

  template <class T>
  kernels::StarRows<T> star_rows(const Matrix& rows) const {
    return {stars_->ref(), rows.ref<T>(), near_.edges.as<kernels::Edge>(),
            far_.edges.as<kernels::Edge>()};
  }

 private:
  int spaces_;
  std::optional<Overlap> overlap_;
  Region near_;
  Region far_;
  PatternPtr stars_;
};

}  // namespace sparsa::detail
