// From a caller's rows, whose columns are numbered over all ranks, to own columns and ghosts.
#pragma once

#include <optional>

#include "comm/rows.hpp"
#include "sparse/assembly.hpp"

namespace sparsa::detail {

struct ImportedRows {
  Matrix rows;
  HaloPtr halo;
  /// From the caller's list to the order of the columns' names, and from that to the stored one.
  Assembly assembly;
  std::optional<Picking> rotation;
};

/// Collective. The arrays are as for a Csr, and `division` is that of the columns.
ImportedRows import_rows(const Numbering& division, Index rows, ConstView values, ConstView columns,
                         ConstView offsets, int base, Device home);

}  // namespace sparsa::detail
