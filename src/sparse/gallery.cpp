#include "sparse/kernels/gallery.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <sparsa/gallery.hpp>

#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "sparse/construct.hpp"
#include "sparse/within_memory.hpp"

namespace sparsa::gallery {

using namespace detail;
using kernels::BoxGrid;

namespace {

void check_sizes(const std::vector<Index>& sizes, const char* name) {
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] < 1) fail(name, "[", axis, "] is ", sizes[axis], ", but must be at least 1");
  }
}

/// The sizes are doubles, whose product cannot wrap.
BoxGrid make_grid(const std::array<double, 3>& sizes, int unknowns_each) {
  const double unknowns = unknowns_each * sizes[0] * sizes[1] * sizes[2];
  if (unknowns > max_dimension) {
    fail("the problem has ", unknowns,
         " unknowns, which is past the limit on rows and columns, 2^31 - 1 = ", max_dimension);
  }
  return {static_cast<int>(sizes[0]), static_cast<int>(sizes[1]), static_cast<int>(sizes[2])};
}

Index points_of(BoxGrid grid) { return Index{grid.nx} * grid.ny * grid.nz; }

/// That the diagonal, which is the largest entry, neither overflows nor underflows.
void check_diagonal(double diagonal, Dtype dtype, const char* cause) {
  const auto within = [&]<class R>(R) {
    return diagonal >= std::numeric_limits<R>::min() && diagonal <= std::numeric_limits<R>::max();
  };
  if (!(is_single(dtype) ? within(float{}) : within(double{}))) {
    fail(cause, " gives entries of size ", diagonal, ", which ", name_of(dtype), " cannot hold");
  }
}

/// A square matrix, from a kernel of row lengths and fill(offsets, columns, values), which
/// returns the kernel that writes the rows.
template <class Lengths, class Fill>
Csr generate(BoxGrid grid, Index rows, Index nnz, Dtype dtype, Device device, const Fill& fill) {
  return within_memory("the matrix", device, nnz, size_of(dtype) + 4, [&] {
    const Buffer values(device, nnz, size_of(dtype));
    const Buffer columns = Buffer::of<int>(device, nnz);
    const Buffer offsets = Buffer::of<Index>(device, rows + 1);
    map(device, rows, Lengths{grid, offsets.as<Index>()});
    scan(offsets, rows);
    with_scalar(dtype, [&]<class T>(T) {
      map(device, rows, fill(offsets.as<Index>(), columns.as<int>(), values.as<T>()));
    });
    return adopt_csr(rows, rows, nnz, dtype, offsets, columns, values);
  });
}

}  // namespace

Csr poisson(const std::vector<Index>& grid, Dtype dtype, Device device) {
  return convection(grid, 0, dtype, device);
}

Csr convection(const std::vector<Index>& grid, double peclet, Dtype dtype, Device device) {
  if (grid.empty() || grid.size() > 3) fail("grid must have 1, 2 or 3 sizes, not ", grid.size());
  check_sizes(grid, "grid");
  check_scalar_type(dtype, "dtype");
  if (!std::isfinite(peclet)) fail("peclet must be finite, not ", peclet);
  std::array<double, 3> sizes = {1, 1, 1};
  std::ranges::copy(grid, sizes.begin());
  const BoxGrid box = make_grid(sizes, 1);

  const double centre = static_cast<double>(grid.size()) * (2 + std::abs(peclet));
  const double before = -1 - std::max(peclet, 0.0);
  const double after = -1 + std::min(peclet, 0.0);
  check_diagonal(centre, dtype, "peclet");
  const Index rows = points_of(box);
  Index nnz = rows;
  for (const Index size : grid) nnz += 2 * (rows - rows / size);
  return generate<kernels::StencilRowLengths>(
      box, rows, nnz, dtype, device, [&]<class T>(const Index* offsets, int* columns, T* values) {
        return kernels::FillStencilRows<T>{box, before, centre, after, offsets, columns, values};
      });
}

Elasticity elasticity(const std::vector<Index>& cells, double young_modulus, double poisson_ratio,
                      Dtype dtype, Device device) {
  if (cells.size() != 3) fail("cells must have 3 sizes, not ", cells.size());
  check_sizes(cells, "cells");
  check_scalar_type(dtype, "dtype");
  if (!(young_modulus > 0 && std::isfinite(young_modulus))) {
    fail("young_modulus must be positive and finite, not ", young_modulus);
  }
  if (!(poisson_ratio > -1 && poisson_ratio < 0.5)) {
    fail("poisson_ratio must be between -1 and 0.5, both excluded, not ", poisson_ratio);
  }
  const auto size = [&](int axis) { return static_cast<double>(cells[axis]); };
  const BoxGrid nodes = make_grid({size(0), size(1) + 1, size(2) + 1}, 3);

  const double mu = young_modulus / (2 * (1 + poisson_ratio));
  const double lambda = mu * (2 * poisson_ratio / (1 - 2 * poisson_ratio));
  check_diagonal((lambda + 4 * mu) / 9 * 8, dtype, "young_modulus");
  const auto pairs = [](Index count) { return 3 * count - 2; };
  const Index nnz = 9 * pairs(nodes.nx) * pairs(nodes.ny) * pairs(nodes.nz);
  const Index count = points_of(nodes);
  const auto fill = [&]<class T>(const Index* offsets, int* columns, T* values) {
    return kernels::FillElasticRows<T>{nodes, lambda / 216, mu / 216, offsets, columns, values};
  };
  Elasticity result{
      generate<kernels::ElasticRowLengths>(nodes, 3 * count, nnz, dtype, device, fill),
      Dense::empty(count, 3, Dtype::float64, device)};
  map(device, count,
      kernels::FillNodeCoordinates{nodes, static_cast<double*>(result.coordinates.view().data)});
  return result;
}

}  // namespace sparsa::gallery
