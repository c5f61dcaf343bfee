"""A steel cantilever, assembled by scikit-fem, clamped at one end and loaded at the other.

It finds the deflection, and the ten lowest modes of vibration. The nodes' coordinates give
multigrid the rigid-body modes. Needs `pip install scikit-fem`.
"""

import argparse
import time
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import skfem
from numpy.typing import NDArray
from skfem.models.elasticity import lame_parameters, linear_elasticity
from skfem.models.poisson import mass as scalar_mass

import sparsa

LENGTH, SIDE = 1.6, 0.2  # m
YOUNG, POISSON = 200e9, 0.3  # Pa, and a ratio
DENSITY = 7850  # kg / m^3
MODES = 10
FORCE = 10e3  # N, along z

STIFFNESS = linear_elasticity(*lame_parameters(YOUNG, POISSON))
ELEMENT = skfem.ElementVector(skfem.ElementHex1())
ORDER = 3  # of the quadrature, which is exact on boxes
MOST_ELEMENTS_AT_ONCE = 20_000


class Beam(NamedTuple):
    """Without the clamped nodes. Unknown 3 i + c is node i's displacement along axis c."""

    matrix: Any
    mass: Any
    load: NDArray[Any]
    coordinates: NDArray[Any]


def stiffness(mesh: Any) -> Any:
    return STIFFNESS.assemble(skfem.Basis(mesh, ELEMENT, intorder=ORDER))


def stiffness_from_one_element(mesh: Any) -> Any:
    """The same for a large mesh of equal elements, in much less time and memory."""
    first = skfem.Basis(mesh, ELEMENT, intorder=ORDER, elements=np.array([0]))
    unknowns = first.dofs.element_dofs.T
    local = STIFFNESS.assemble(first)[np.ix_(unknowns[0], unknowns[0])].toarray()
    total = sp.csr_matrix((first.N, first.N))
    for start in range(0, len(unknowns), MOST_ELEMENTS_AT_ONCE):
        some = unknowns[start : start + MOST_ELEMENTS_AT_ONCE]
        entries = np.broadcast_arrays(local, some[:, :, None], some[:, None, :])
        values, rows, cols = map(np.ravel, entries)
        total += sp.csr_matrix((values, (rows, cols)), shape=total.shape)
    return total


def mass(mesh: Any, nodes: NDArray[Any]) -> Any:
    """For these nodes. It is the same along each axis."""
    along_one = scalar_mass.assemble(skfem.Basis(mesh, skfem.ElementHex1(), intorder=ORDER))
    return sp.kron(DENSITY * along_one[nodes][:, nodes], sp.identity(3), format="csr")


def make_mesh(size: int) -> Any:
    across = np.linspace(0, SIDE, size + 1)
    return skfem.MeshHex.init_tensor(np.linspace(0, LENGTH, 8 * size + 1), across, across)


def assemble(size: int) -> Beam:
    mesh = make_mesh(size)
    large = mesh.nelements > MOST_ELEMENTS_AT_ONCE
    matrix = stiffness_from_one_element(mesh) if large else stiffness(mesh)

    # An even traction on the end: a node's share goes by the number of elements around it.
    share = np.bincount(mesh.t.ravel()) * (mesh.p[0] == LENGTH)
    load = np.outer(share / share.sum(), [0, 0, FORCE]).ravel()

    clamped = mesh.p[0] == 0
    fixed = np.flatnonzero(np.repeat(clamped, 3))
    matrix, load = skfem.condense(matrix, load, D=fixed, expand=False)
    return Beam(matrix, mass(mesh, np.flatnonzero(~clamped)), load, mesh.p.T[~clamped])


def tip_deflection(beam: Beam, displacement: NDArray[Any]) -> float:
    """The mean over the loaded end."""
    return float(beam.load @ displacement) / FORCE


def beam_theory() -> float:
    """Timoshenko's deflection: bending, and shear with the factor 5/6 of a rectangle."""
    bending = FORCE * LENGTH**3 / (3 * YOUNG * SIDE**4 / 12)
    return bending + FORCE * LENGTH / (5 / 6 * YOUNG / (2 + 2 * POISSON) * SIDE**2)


def vibration_modes(beam: Beam, **options: Any) -> Any:
    """The squares of the lowest angular frequencies, and the shapes."""
    return sparsa.eigsh(beam.matrix, MODES, M=beam.mass, coordinates=beam.coordinates, **options)


def lowest_frequency_by_theory() -> float:
    """In Hz, for a thin beam, after Euler and Bernoulli."""
    return float((1.8751 / LENGTH) ** 2 * np.sqrt(YOUNG * SIDE**2 / 12 / DENSITY) / (2 * np.pi))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "size", nargs="?", type=int, default=8, help="hexahedra across; 35 gives a million unknowns"
    )
    size = parser.parse_args().size
    if size < 1:
        parser.error("the size must be at least 1")

    start = time.perf_counter()
    beam = assemble(size)
    print(f"{8 * size} x {size} x {size} hexahedra in {time.perf_counter() - start:.1f} s")

    solver = sparsa.Solver(beam.matrix, coordinates=beam.coordinates)
    displacement = solver.solve(beam.load)

    report = solver.report
    print(solver, report.hierarchy, sep="\n")
    print(f"{report.iterations} iterations to a residual of {report.residual:.1e}")
    print(f"set-up {1e3 * report.setup_seconds:.1f} ms, solve {1e3 * report.solve_seconds:.1f} ms")
    tip, theory = tip_deflection(beam, displacement), beam_theory()
    print(f"tip deflection {1e3 * tip:.4f} mm, by beam theory {1e3 * theory:.4f} mm")

    start = time.perf_counter()
    squares, _ = vibration_modes(beam)
    hertz = np.sqrt(squares) / (2 * np.pi)
    print(f"{MODES} modes in {time.perf_counter() - start:.2f} s, at", *hertz.round(1), "Hz")
    print(f"lowest {hertz[0]:.1f} Hz, by beam theory {lowest_frequency_by_theory():.1f} Hz")


if __name__ == "__main__":
    main()
