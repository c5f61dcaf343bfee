// What multigrid is told beside its matrix.
#pragma once

#include "comm/division.hpp"
#include "dense/views.hpp"

namespace sparsa::detail {

enum class Coarsening { automatic, aggregation, unsmoothed, classical };
enum class Smoother { automatic, chebyshev, l1_jacobi };
/// Of the cycle. `automatic` is single until it is promoted.
enum class Precision { automatic, single, full };

struct AmgSettings {
  /// Apart from the columns of Dirichlet rows.
  bool hermitian = true;
  /// Likewise, and not Hermitian, and any modes are real. The cycle then is complex symmetric too.
  bool complex_symmetric = false;
  /// `unsmoothed` concerns the first level; the others then use smoothed aggregation.
  Coarsening coarsening = Coarsening::automatic;
  Smoother smoother = Smoother::automatic;
  bool double_precision = false;
  bool may_promote = true;
  /// Whether to keep from the start what makes a refresh quick, whatever its size.
  bool expects_refresh = false;

  /// At most `max_block_size`, and it divides the rows; 0 to detect it.
  int block_size = 0;
  /// Empty, or 1 to `max_modes` finite columns, with the matrix's rows, on its device, of its kind
  /// in double precision.
  Block near_nullspace;
  /// Empty, or a finite float64 row of 2 or 3 for each node, on the matrix's device. Then
  /// `block_size` is set: to as many, or to 3 in a plane or 6 in space if nodes also rotate.
  Block coordinates;
  /// Of the matrix's columns, if its rows are divided among ranks.
  HaloPtr halo = nullptr;

  /// How many are given, or follow from coordinates.
  int modes() const {
    if (coordinates.buffer) return coordinates.view.cols == 2 ? 3 : 6;
    return near_nullspace.buffer ? static_cast<int>(near_nullspace.view.cols) : 0;
  }

  static constexpr int max_block_size = 16;
  static constexpr int max_modes = 16;
};

}  // namespace sparsa::detail
