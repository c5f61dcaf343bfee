"""Eddy currents in a copper sphere in an alternating magnetic field, on Nedelec's edge elements.

It sweeps the frequency, and compares the Joule loss with the exact one. The matrix is complex, and
singular, since the air does not conduct and no gauge is imposed. The mesh's gradient and vertices
let sparsa choose the preconditioner ams. Needs `pip install scikit-fem`.
"""

import argparse
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import skfem
from numpy.typing import NDArray
from skfem.helpers import curl, dot

import sparsa

RADIUS, OUTER_RADIUS = 0.02, 0.16  # m
CONDUCTIVITY = 5.8e7  # S / m
MU0 = 4e-7 * np.pi  # H / m
FLUX_DENSITY = 0.1  # T, the amplitude along z
FREQUENCIES = (10, 25, 50, 100)  # Hz


class Sphere(NamedTuple):
    """Without the edges on the outer boundary, where the currents' own field is taken as zero."""

    reluctance: Any
    conductance: Any
    applied: NDArray[Any]  # the applied vector potential, integrated along each edge
    gradient: Any
    coordinates: NDArray[Any]


def make_mesh(layers: int) -> Any:
    """Nested cubes, blown up into spheres: so many layers in the copper, and as many in the air."""
    side = 4 * layers + 1
    grid = np.indices((side,) * 3).reshape(3, -1) - 2 * layers
    # Each cube has six tetrahedra, around the diagonal that points away from the centre.
    cubes = np.indices((side - 1,) * 3).reshape(3, -1)
    outward = np.where(cubes < 2 * layers, -1, 1)
    strides = np.array([side**2, side, 1])
    inner, steps = strides @ (cubes + (outward < 0)), strides[:, None] * outward
    paths = [np.cumsum([inner, *steps[list(axes)]], 0) for axes in itertools.permutations(range(3))]

    shell = abs(grid).max(axis=0) / layers
    radius = RADIUS * np.where(shell <= 1, shell, (OUTER_RADIUS / RADIUS) ** (shell - 1))
    return skfem.MeshTet(grid * radius / np.linalg.norm(grid, axis=0).clip(1), np.hstack(paths))


def assemble(layers: int) -> Sphere:
    mesh = make_mesh(layers)
    space = skfem.Basis(mesh, skfem.ElementTetN0(), intorder=2)
    copper = space.with_elements(lambda x: np.linalg.norm(x, axis=0) < RADIUS)
    reluctance = skfem.BilinearForm(lambda u, v, _: dot(curl(u), curl(v)) / MU0).assemble(space)
    conductance = skfem.BilinearForm(lambda u, v, _: CONDUCTIVITY * dot(u, v)).assemble(copper)

    # Each edge points from its vertex of lower number to the other.
    free = space.complement_dofs(space.get_dofs())
    ends, count = mesh.edges.T[free], len(free)
    gradient = sp.csr_array(
        (np.tile([-1, 1], count), ends.ravel(), 2 * np.arange(count + 1)), (count, mesh.nvertices)
    )
    start, end = mesh.p.T[ends.T]
    applied = FLUX_DENSITY / 2 * np.cross(start, end)[:, 2]
    return Sphere(
        reluctance[free][:, free], conductance[free][:, free], applied, gradient, mesh.p.T
    )


def sweep(sphere: Sphere, **options: Any) -> Iterator[tuple[float, float, sparsa.Report]]:
    """Each frequency with its mean loss in W, from curl curl A / mu + i w sigma (A + A0) = 0."""
    solver = None
    for frequency in FREQUENCIES:
        omega = 2 * np.pi * frequency
        matrix = sphere.reluctance + 1j * omega * sphere.conductance
        if solver is None:
            hints = {"gradient": sphere.gradient, "coordinates": sphere.coordinates}
            solver = sparsa.Solver(matrix, **hints, **options)
        else:
            solver.update(matrix)
        induced = solver.solve(-1j * omega * (sphere.conductance @ sphere.applied))
        field = -1j * omega * (sphere.applied + induced)
        yield frequency, np.vdot(field, sphere.conductance @ field).real / 2, solver.report


def exact_loss(frequency: float) -> float:
    """From the sphere's magnetic polarisability."""
    omega = 2 * np.pi * frequency
    ka = RADIUS * np.sqrt(1j * omega * MU0 * CONDUCTIVITY)
    polarisability = -2 * np.pi * RADIUS**3 * (1 - 3 / ka**2 + 3 / (ka * np.tan(ka)))
    return float(omega * polarisability.imag * FLUX_DENSITY**2 / (2 * MU0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "layers", nargs="?", type=int, default=6, help="in the copper; 13 gives a million unknowns"
    )
    layers = parser.parse_args().layers
    if layers < 1:
        parser.error("there must be at least 1 layer")

    sphere = assemble(layers)
    print(f"{len(sphere.applied):,} edges")
    print("   Hz   loss, W  exact, W  iterations  solve, ms")
    for frequency, loss, report in sweep(sphere):
        print(
            f"{frequency:5} {loss:9.3f} {exact_loss(frequency):9.3f} {report.iterations:11}"
            f" {1e3 * report.solve_seconds:10.1f}  {report.method} with {report.preconditioner}"
        )


if __name__ == "__main__":
    main()
