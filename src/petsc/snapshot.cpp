#include "petsc/snapshot.hpp"

#include <algorithm>
#include <complex>

namespace sparsa::detail {
namespace {

ArrayCopy columns_of_space(const PetscSpace& space, Index rows, Dtype dtype) {
  Dense all(rows, std::ssize(space.vectors) + (space.has_constant ? 1 : 0), dtype);
  Index next = 0;
  if (space.has_constant) copy(Vector::ones(rows, dtype), all.view().columns(next++));
  for (const ConstView& vector : space.vectors) copy(vector, all.view().columns(next++));
  return ArrayCopy(all);
}

/// Whether a node has as many unknowns as a solid or a shell. A scalar problem has no use for them.
bool locates_displacements(Channel& channel, ConstView coordinates, Index rows) {
  return coordinates.cols > 1 && !on_any_rank(channel, coordinates.rows * coordinates.cols > rows);
}

void label_fields(Channel& channel, const PetscSystem& system, Index rows, PetscHints& hints) {
  const auto rest = static_cast<double>(system.fields.size());
  std::vector<double> labels(rows, rest);
  bool strays = false;
  for (std::size_t field = 0; field < system.fields.size(); ++field) {
    for (const Index index : to_std_vector<Index>(system.fields[field])) {
      const Index row = index - system.first_row;
      if (row < 0 || row >= rows) {
        strays = true;
      } else {
        labels[row] = static_cast<double>(field);
      }
    }
  }
  // A DM may describe a larger system, of which this matrix is a part.
  if (on_any_rank(channel, strays)) return;
  if (!on_any_rank(channel, std::ranges::any_of(labels, [](double each) { return each > 0; })))
    return;
  bool differs = false;
  for (Index row = 0; row < rows; ++row) {
    differs = differs || labels[row] != static_cast<double>(row % hints.block_size);
  }
  hints.fields = ArrayCopy(labels);
  hints.fields_are_components = !on_any_rank(channel, differs);
}

}  // namespace

ArrayCopy::ArrayCopy(ConstView source)
    : dtype_(source.dtype),
      rows_(source.rows),
      cols_(source.cols),
      bytes_(source.size() * size_of(source.dtype)) {
  if (!bytes_.empty()) copy(source, {bytes_.data(), dtype_, Device(), rows_, cols_, cols_, 1});
}

PetscSnapshot::PetscSnapshot(Channel& channel, const PetscSystem& system)
    : first_row(system.first_row),
      all_columns(system.all_columns),
      offsets(system.offsets),
      columns(system.columns),
      values(system.values) {
  hints.block_size = std::max<Index>(system.block_size, 1);
  hints.nullspace = columns_of_space(system.nullspace, rows(), system.values.dtype);
  hints.near_nullspace = columns_of_space(system.near_nullspace, rows(), system.values.dtype);
  // They would only give the modes that are already there.
  if (system.coordinates && hints.near_nullspace.view().cols == 0 &&
      locates_displacements(channel, *system.coordinates, rows())) {
    hints.coordinates = ArrayCopy(*system.coordinates);
  }
  if (!system.fields.empty()) label_fields(channel, system, rows(), hints);
}

void PetscSnapshot::solve_dirichlet_rows(ConstView b, View x) const {
  const auto at = [](ConstView indices, Index k) -> Index {
    return indices.dtype == Dtype::int32 ? static_cast<const std::int32_t*>(indices.data)[k]
                                         : static_cast<const std::int64_t*>(indices.data)[k];
  };
  const auto solve_as = [&]<class T>(T) {
    if (b.dtype != dtype_of<T>) return;
    const T* const entries = static_cast<const T*>(values.view().data);
    for (Index row = 0; row < rows(); ++row) {
      T diagonal{};
      bool coupled = false;
      for (Index k = at(offsets.view(), row); k < at(offsets.view(), row + 1) && !coupled; ++k) {
        if (at(columns.view(), k) == first_row + row) {
          diagonal = entries[k];
        } else {
          coupled = entries[k] != T{};
        }
      }
      if (coupled || diagonal == T{}) continue;
      static_cast<T*>(x.data)[row] = static_cast<const T*>(b.data)[row] / diagonal;
    }
  };
  solve_as(float{});
  solve_as(double{});
  solve_as(std::complex<float>{});
  solve_as(std::complex<double>{});
}

bool on_any_rank(Channel& channel, bool holds) {
  double flag = holds ? 1 : 0;
  channel.all_reduce(&flag, 1, 1, 0);
  return flag > 0;
}

}  // namespace sparsa::detail
