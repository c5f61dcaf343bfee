// A level's diagonal scaling, as precond/amg/kernels/scaling.hpp describes it.
#pragma once

#include "precond/amg/coarsening/block_matrix.hpp"
#include "precond/amg/kernels/scaling.hpp"

namespace sparsa::detail {

/// It allocates on the first `measure`, and after `shed`.
struct Scaling {
  void measure_finest(const BlockMatrix& a);
  /// For a = r (the finer matrix) p.
  void measure_coarse(const BlockMatrix& a, const BlockMatrix& r, const Scaling& finer,
                      kernels::Rounding rounding);
  /// For a complex symmetric level that is smoothed, as precond/amg/kernels/phases.hpp describes.
  void measure_phases(const BlockMatrix& a);
  /// What the prolongator is made from: a itself, unless it has phases.
  BlockMatrix guide(const BlockMatrix& a) const;

  /// Keeps only `scale` and `phases`.
  void shed() { mass = coupling = {}; }
  Index bytes() const { return scale.bytes() + mass.bytes() + coupling.bytes() + phases.bytes(); }

  /// A double for each row; `scale` and `coupling` have those of the ghosts too.
  Buffer scale;
  Buffer mass;
  Buffer coupling;
  /// Empty, or a complex double for each row.
  Buffer phases;
  /// The rest is measured only on the finest level.
  bool has_dirichlet_rows = false;
  /// The share of rows whose sum is not near zero.
  double unbalanced = 0;
  /// Among the rows that are coupled. The spread is the largest diagonal over the least.
  bool has_overweight_rows = false;
  bool has_both_signs = false;
  double spread = 1;

 private:
  void allocate(const BlockMatrix& a);
  /// `dropped` is null on the finest level.
  void measure(const BlockMatrix& a, int* dropped);

  /// For a coarse level's totals, which are not worth a wait.
  Buffer unread_;
};

}  // namespace sparsa::detail
