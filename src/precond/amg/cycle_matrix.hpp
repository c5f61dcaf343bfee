// A scaled matrix of the cycle, in the cycle's type, laid out for products with vectors.
#pragma once

#include <optional>

#include "precond/amg/kernels/cycle.hpp"
#include "precond/amg/kernels/scaling.hpp"
#include "precond/amg/scaling.hpp"
#include "sparse/spmv/plan.hpp"

namespace sparsa::detail {

class GhostProduct;
struct OwnPart;

class CycleMatrix {
 public:
  /// Takes `source`, scaled for its role. The first call allocates; later ones, for the same
  /// pattern and type, write in place.
  void load(const BlockMatrix& source, kernels::Role role, const Scaling& rows,
            const Scaling& columns, Dtype dtype);
  /// Takes the adjoint of a level's matrix, likewise, and is reserved as that.
  void load_adjoint(const CycleMatrix& source, const Scaling& scaling);
  /// Frees what only `load` needs, which may not be called again; and, unless it is kept
  /// `for_adjoint`, what only a source of `load_adjoint` needs.
  void shed(bool for_adjoint = false);

  void reserve(int columns);
  /// The step that kernels::CycleStep describes, on packed blocks.
  void apply(const kernels::CycleWeights* weights, const void* x, const void* u, const void* v,
             void* y, int columns) const;

  /// A lower bound on a definite matrix's spectral radius, from its single rows. Collective.
  double least_radius() const;
  /// As its source's, and the number over all ranks of this rank's first column.
  const HaloPtr& halo() const { return halo_; }
  Index first_column() const { return names_of(halo_).first * blocks_.width; }

  /// Without the pattern, which it shares with its source.
  Index bytes() const;
  Index pattern_bytes() const;

 private:
  /// Its values, if it has been loaded.
  BlockMatrix stored() const;
  /// Makes room for what `load` computes.
  void lay_out(const BlockMatrix& source, kernels::Role role, Dtype dtype);
  template <class V, class Step>
  void run(const kernels::CycleWeights* weights, const void* x, const void* u, const void* v,
           void* y, int columns) const;

  /// Only one of these is set.
  std::optional<SpmvPlan> plan_;
  BlockMatrix blocks_;
  /// If it is divided, those have the entries in the rank's own columns, and this the rest.
  std::shared_ptr<GhostProduct> ghosts_;
  std::shared_ptr<const OwnPart> own_;
  /// The scaled values in the source's layout, unless slices take them straight from the source.
  Buffer scaled_;
  HaloPtr halo_;
  Buffer scratch_;
  int columns_ = 0;
  /// As kernels::ScaledEntries keeps it.
  Buffer least_radius_;
};

}  // namespace sparsa::detail
