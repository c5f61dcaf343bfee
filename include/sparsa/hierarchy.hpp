// What a multigrid hierarchy says of itself.
#pragma once

#include <sparsa/types.hpp>
#include <string>
#include <vector>

namespace sparsa {

struct SPARSA_API Hierarchy {
  struct Level {
    Index rows = 0;
    Index nnz = 0;
    /// Unknowns for each node.
    Index block_size = 1;
    /// How the next level was made: "aggregation", "unsmoothed" or "classical". The last level has
    /// "dense" if it is solved exactly, and "smoother" if it is only smoothed.
    std::string method;
  };
  struct Stage {
    std::string name;
    double seconds = 0;
  };

  /// From the finest. Empty for a preconditioner that is not multigrid.
  std::vector<Level> levels;
  /// Entries, and rows, of all levels over those of the first.
  double operator_complexity = 0;
  double grid_complexity = 0;
  /// "chebyshev" or "l1_jacobi".
  std::string smoother;
  /// Of the cycle: "single" or "double".
  std::string precision;
  /// What it holds on its device.
  Index bytes = 0;
  /// Of the latest set-up or refresh, over all levels.
  std::vector<Stage> stages;

  /// All of the above as a table, for people to read.
  std::string description() const;
};

}  // namespace sparsa
