// The Galerkin matrices of all auxiliary spaces of edge elements, as one real symmetric matrix with
// a positive diagonal. One multigrid then serves them all, in a quarter of the launches.
#pragma once

#include <array>

#include "precond/block/edge_mesh.hpp"
#include "precond/block/kernels/nodal_matrix.hpp"

namespace sparsa::detail {

/// For K + i w M it is that of K + w M, and `factors` restores the phases. Across ranks it is
/// divided as the vertices are, and making or refreshing it is collective.
class NodalMatrix {
 public:
  /// The mesh must outlive it. A Hermitian matrix needs no phases.
  NodalMatrix(const EdgeMesh& mesh, const Matrix& a, bool hermitian);

  /// It has the type of A.
  const Divided& matrix() const { return matrix_; }
  /// In place. Throws Outdated if the new values need entries that it lacks, or another sign.
  void refresh(const Matrix& a);

  /// Whether some gradients have no energy, as where nothing conducts. A is then singular.
  bool has_idle_potentials() const { return has_idle_potentials_; }

  /// F N^-1 F stands for the inverse of P^T A P. These are the F on its right, or on its left, for
  /// the vertices of the mesh's near region.
  template <class T>
  kernels::NodalFactors<T> factors(bool left, bool adjoint) const {
    return {phases_.as<T>(), adjoint, left ? signs_[0] : 1, left ? signs_[1] : 1};
  }

 private:
  template <class T>
  void compute(const Matrix& rows);
  template <class W>
  kernels::NodalReduction choose_reduction(const kernels::NodalSums<W>& sums, Dtype dtype) const;
  /// From a pattern whose columns are those of the far vertices.
  void adopt(const Matrix& made);

  const EdgeMesh& mesh_;
  /// The rank's vertices by the far ones; and the same with the ghosts' rows.
  PatternPtr pattern_;
  std::optional<Overlap> overlap_;
  /// As kernels::CountNodalRows sets it.
  Buffer stored_;
  Divided matrix_;
  bool has_phases_;
  Buffer phases_;
  /// Of the potentials and of the vectors. They differ for waves.
  std::array<double, 2> signs_{1, 1};
  bool has_idle_potentials_ = false;
};

}  // namespace sparsa::detail
