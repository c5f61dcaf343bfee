// A copy of PETSc's system, to set up from later and to compare the next with.
#pragma once

#include "comm/channel.hpp"
#include "petsc/adapter.hpp"

namespace sparsa::detail {

/// An array on the host, which equals another if their bits do.
class ArrayCopy {
 public:
  ArrayCopy() = default;
  explicit ArrayCopy(ConstView source);
  ConstView view() const { return {bytes_.data(), dtype_, Device(), rows_, cols_, cols_, 1}; }
  bool operator==(const ArrayCopy&) const = default;

 private:
  Dtype dtype_ = Dtype::float64;
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<std::byte> bytes_;
};

/// What PETSc knows beside the entries. An array with no columns is absent, on all ranks alike.
struct PetscHints {
  Index block_size = 1;
  ArrayCopy nullspace;
  ArrayCopy near_nullspace;
  ArrayCopy coordinates;
  ArrayCopy fields;
  /// Whether the fields are only the places in a block, as those of a DMDA are.
  bool fields_are_components = false;

  bool operator==(const PetscHints&) const = default;
};

struct PetscSnapshot {
  /// Collective.
  PetscSnapshot(Channel& channel, const PetscSystem& system);

  Index rows() const { return offsets.view().rows - 1; }

  /// Solves each row that has only zeros beside its diagonal.
  void solve_dirichlet_rows(ConstView b, View x) const;

  Index first_row;
  Index all_columns;
  ArrayCopy offsets;
  ArrayCopy columns;
  ArrayCopy values;
  PetscHints hints;
};

/// Collective.
bool on_any_rank(Channel& channel, bool holds);

}  // namespace sparsa::detail
