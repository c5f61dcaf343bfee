// Model problems on grids, a row to a thread.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

/// A point's place on one axis of a grid.
struct GridPlace {
  int at;
  int size;

  SPARSA_INLINE int before() const { return at > 0 ? 1 : 0; }
  SPARSA_INLINE int after() const { return at + 1 < size ? 1 : 0; }
  /// The point and its neighbours.
  SPARSA_INLINE int reach() const { return 1 + before() + after(); }
};

/// Under 2^31 points, numbered with z running fastest.
struct BoxGrid {
  int nx;
  int ny;
  int nz;

  SPARSA_INLINE GridPlace x(int point) const { return {point / (ny * nz), nx}; }
  SPARSA_INLINE GridPlace y(int point) const { return {point / nz % ny, ny}; }
  SPARSA_INLINE GridPlace z(int point) const { return {point % nz, nz}; }
};

struct StencilRowLengths {
  BoxGrid grid;
  Index* lengths;
  SPARSA_INLINE void operator()(Index row) const {
    const auto point = static_cast<int>(row);
    lengths[row] = grid.x(point).reach() + grid.y(point).reach() + grid.z(point).reach() - 2;
  }
};

/// The same weights along each axis.
template <class T>
struct FillStencilRows {
  BoxGrid grid;
  double before;
  double centre;
  double after;
  const Index* offsets;
  int* columns;
  T* values;

  SPARSA_INLINE void operator()(Index row) const {
    const auto point = static_cast<int>(row);
    Index p = offsets[row];
    if (grid.x(point).before()) put(p++, point - grid.ny * grid.nz, before);
    if (grid.y(point).before()) put(p++, point - grid.nz, before);
    if (grid.z(point).before()) put(p++, point - 1, before);
    put(p++, point, centre);
    if (grid.z(point).after()) put(p++, point + 1, after);
    if (grid.y(point).after()) put(p++, point + grid.nz, after);
    if (grid.x(point).after()) put(p, point + grid.ny * grid.nz, after);
  }

 private:
  SPARSA_INLINE void put(Index p, int column, double value) const {
    columns[p] = column;
    values[p] = convert<T>(value);
  }
};

struct ElasticRowLengths {
  BoxGrid nodes;
  Index* lengths;
  SPARSA_INLINE void operator()(Index row) const {
    const auto node = static_cast<int>(row / 3);
    lengths[row] = 3 * nodes.x(node).reach() * nodes.y(node).reach() * nodes.z(node).reach();
  }
};

/// Six times the integrals along one axis of a node's hat function u and that of the node `step`
/// further on, v. They are whole numbers, so the matrix comes out exactly symmetric.
struct HatIntegrals {
  int uv;
  int du_v;
  int u_dv;
  int du_dv;

  /// `before` and `after` are 1 where the node has a cell on that side.
  SPARSA_INLINE static HatIntegrals of(int step, int before, int after) {
    if (step != 0) return {1, -3 * step, 3 * step, -6};
    return {2 * (before + after), 3 * (before - after), 3 * (before - after), 6 * (before + after)};
  }

  SPARSA_INLINE int with(bool du, bool dv) const {
    if (du) return dv ? du_dv : du_v;
    return dv ? u_dv : uv;
  }
};

/// K(u a, v b) = lambda G(a, b) + mu G(b, a) + mu [a = b] trace G, where G(a, b) is the integral of
/// du/da dv/db. On a box each is a product of three integrals along the axes.
template <class T>
struct FillElasticRows {
  BoxGrid nodes;
  /// Lame's parameters over 6^3.
  double lambda;
  double mu;
  const Index* offsets;
  int* columns;
  T* values;

  SPARSA_INLINE void operator()(Index row) const {
    const auto node = static_cast<int>(row / 3);
    const auto a = static_cast<int>(row % 3);
    const GridPlace x = nodes.x(node);
    const GridPlace y = nodes.y(node);
    const GridPlace z = nodes.z(node);
    Index p = offsets[row];
    for (int i = -x.before(); i <= x.after(); ++i) {
      for (int j = -y.before(); j <= y.after(); ++j) {
        for (int k = -z.before(); k <= z.after(); ++k, p += 3) {
          // The first nodes have cells before them too, which reach to the clamped face.
          const Pair pair{HatIntegrals::of(i, 1, x.after()),
                          HatIntegrals::of(j, y.before(), y.after()),
                          HatIntegrals::of(k, z.before(), z.after())};
          put(p, a, node + (i * nodes.ny + j) * nodes.nz + k, pair);
        }
      }
    }
  }

 private:
  struct Pair {
    HatIntegrals x;
    HatIntegrals y;
    HatIntegrals z;
    SPARSA_INLINE int g(int a, int b) const {
      return x.with(a == 0, b == 0) * y.with(a == 1, b == 1) * z.with(a == 2, b == 2);
    }
  };

  SPARSA_INLINE void put(Index p, int a, int other, const Pair& pair) const {
    const int trace = pair.g(0, 0) + pair.g(1, 1) + pair.g(2, 2);
    for (int b = 0; b < 3; ++b) {
      columns[p + b] = 3 * other + b;
      const double shear = mu * (pair.g(b, a) + (a == b ? trace : 0));
      // Fused by hand, or the compiler might round the two triangles differently.
      values[p + b] = convert<T>(::fma(lambda, static_cast<double>(pair.g(a, b)), shear));
    }
  }
};

struct FillNodeCoordinates {
  BoxGrid nodes;
  double* coordinates;
  SPARSA_INLINE void operator()(Index i) const {
    const auto node = static_cast<int>(i);
    coordinates[3 * i] = nodes.x(node).at + 1;
    coordinates[3 * i + 1] = nodes.y(node).at;
    coordinates[3 * i + 2] = nodes.z(node).at;
  }
};

}  // namespace sparsa::kernels
