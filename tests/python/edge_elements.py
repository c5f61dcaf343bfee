"""Whitney's edge elements on a jittered Delaunay mesh of the unit square or cube."""

import functools
import itertools

import numpy as np
import scipy.sparse as sp
from scipy.spatial import Delaunay


class EdgeElements:
    """Vertices and edges are in random order, and edges point either way."""

    def __init__(self, cells, axes):
        rng = np.random.default_rng(cells)
        grid = rng.permutation(np.indices((cells + 1,) * axes).reshape(axes, -1).T)
        inside = (grid > 0) & (grid < cells)
        self.points = (grid + inside * rng.uniform(-0.3, 0.3, grid.shape)) / cells
        simplices = np.sort(Delaunay(self.points).simplices)
        frames = np.dstack([np.ones(simplices.shape), self.points[simplices]])
        solid = abs(np.linalg.det(frames)) > 1e-9 / cells**axes
        simplices, frames = simplices[solid], frames[solid]

        a, b = np.array(list(itertools.combinations(range(axes + 1), 2))).T
        pairs = simplices[:, a] * len(grid) + simplices[:, b]
        names, numbers = np.unique(pairs, return_inverse=True)
        order, signs = rng.permutation(len(names)), rng.choice([-1.0, 1.0], len(names))
        self._unknowns = np.argsort(order)[numbers.reshape(pairs.shape)]
        self._signs = signs[self._unknowns]
        ends = np.column_stack(np.divmod(names[order], len(grid)))
        self.gradient = sp.csr_matrix(
            (np.outer(signs, [-1, 1]).ravel(), ends.ravel(), 2 * np.arange(len(ends) + 1))
        )
        self.inner_vertices = inside.all(axis=1)
        self.free = ~(~inside[ends[:, 0]] & (grid[ends[:, 0]] == grid[ends[:, 1]])).any(axis=1)
        self.in_core = abs(self.points[simplices].mean(axis=1) - 0.5).max(axis=1) < 0.25

        slopes = np.linalg.inv(frames)[:, 1:]
        dots = abs(np.linalg.det(frames))[:, None, None] * (slopes.transpose(0, 2, 1) @ slopes)
        means = (1 + np.eye(axes + 1)) / ((axes + 1) * (axes + 2))

        def wedge(x, y):
            def at(z, rows, columns):
                return z[..., rows[:, None], columns]

            same = at(x, a, a) * at(y, b, b) + at(x, b, b) * at(y, a, a)
            return same - at(x, a, b) * at(y, b, a) - at(x, b, a) * at(y, a, b)

        self._curls = 2 * wedge(slopes.transpose(0, 2, 1) @ slopes, dots)
        self._masses = wedge(means, dots)

    def matrix(self, core=1, outside=1, stiffness=1):
        """Curl-curl, plus a mass of one weight in the middle of the domain and another outside."""
        local = stiffness * self._curls
        local = local + np.where(self.in_core, core, outside)[:, None, None] * self._masses
        local = local * self._signs[:, :, None] * self._signs[:, None, :]
        rows, columns = np.broadcast_arrays(self._unknowns[:, :, None], self._unknowns[:, None, :])
        return sp.csr_matrix((local.ravel(), (rows.ravel(), columns.ravel())))

    def system(self, core=1, outside=1):
        """Without the boundary's edges: the matrix, a smooth answer, and the hints."""
        gradient = self.gradient[self.free]
        middles = abs(gradient) @ self.points / 2
        field = np.sin(np.pi * middles).prod(axis=1)[:, None] * np.roll(1 + middles, 1, axis=1)
        x = (gradient @ self.points * field).sum(axis=1)
        matrix = self.matrix(core, outside)[self.free][:, self.free]
        return matrix, x, {"gradient": gradient, "coordinates": self.points}


@functools.cache
def edge_elements(cells, axes=3):
    return EdgeElements(cells, axes)
