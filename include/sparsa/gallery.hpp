// Model problems. Points of a grid are numbered with the last axis running fastest, as in a C
// array. Each size must be at least 1, and the unknowns under 2^31; otherwise it is a ValueError.
#pragma once

#include <sparsa/sparse.hpp>
#include <vector>

namespace sparsa::gallery {

/// The negative Laplacian on a grid of d = 1, 2 or 3 sizes, with zero values outside it: 2 d on the
/// diagonal and -1 for each neighbour. It is symmetric and positive definite.
SPARSA_API Csr poisson(const std::vector<Index>& grid, Dtype dtype = Dtype::float64,
                       Device device = {});

/// `poisson` plus first-order upwind differences for a flow along every axis, whose cell Peclet
/// number v h / diffusivity is `peclet` on each. An axis adds |peclet| to the diagonal and takes it
/// from the upwind neighbour: the one before, or the one after if `peclet` is negative.
SPARSA_API Csr convection(const std::vector<Index>& grid, double peclet,
                          Dtype dtype = Dtype::float64, Device device = {});

struct Elasticity {
  /// Symmetric and positive definite. Unknown 3 i + c is node i's displacement along axis c.
  Csr matrix;
  /// A row (x, y, z) for each node, in float64, on the matrix's device.
  Dense coordinates;
};

/// Linear elasticity in a box of cells = {nx, ny, nz} unit cubes, which are trilinear elements. The
/// face x = 0 is clamped and its nodes left out, so the nodes are a grid of nx (ny + 1) (nz + 1).
/// Young's modulus must be positive, and Poisson's ratio between -1 and 0.5, both excluded.
SPARSA_API Elasticity elasticity(const std::vector<Index>& cells, double young_modulus = 1,
                                 double poisson_ratio = 0.3, Dtype dtype = Dtype::float64,
                                 Device device = {});

}  // namespace sparsa::gallery
