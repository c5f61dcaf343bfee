"""Steady flow in a square cavity whose lid slides, by Newton's method on Taylor-Hood elements.

One solver follows the Jacobians. It is told nothing of velocities and pressures, and finds the
saddle point itself. Needs `pip install scikit-fem`.
"""

import argparse
from typing import Any

import numpy as np
import scipy.sparse as sp
import skfem
from numpy.typing import NDArray
from skfem.helpers import ddot, div, dot, grad, mul

import sparsa

Array = NDArray[Any]

REYNOLDS = 100
# The least horizontal velocity on the vertical centre line, from Botella and Peyret (1998).
BACKFLOW = -0.21404


def jacobian(du: Any, dp: Any, v: Any, q: Any, w: Any) -> Any:
    carried = mul(grad(du), w.u) + mul(grad(w.u), du)
    return ddot(grad(du), grad(v)) / REYNOLDS + dot(carried, v) - dp * div(v) - q * div(du)


def residual(v: Any, q: Any, w: Any) -> Any:
    carried = mul(grad(w.u), w.u)
    return ddot(grad(w.u), grad(v)) / REYNOLDS + dot(carried, v) - w.p * div(v) - q * div(w.u)


def make_basis(size: int) -> Any:
    """The cells are smallest at the walls."""
    edges = (1 - np.cos(np.linspace(0, np.pi, size + 1))) / 2
    mesh = skfem.MeshTri.init_tensor(edges, edges)
    return skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()) * skfem.ElementTriP1())


def newton(basis: Any, **options: Any) -> tuple[Array, list[sparsa.Report]]:
    """The velocities and pressures, and each step's report. The options are the solver's."""
    velocities, pressures = basis.split_indices()
    walls = np.intersect1d(basis.get_dofs().all(), velocities)
    x, y = basis.doflocs[:, walls]
    state = basis.zeros()
    state[walls] = np.isin(walls, velocities[::2]) & (y == 1) & (x > 0) & (x < 1)
    # The pressure is fixed at one point, since a constant may be added to it.
    free = np.setdiff1d(np.arange(basis.N), np.append(walls, pressures[len(pressures) // 2]))
    place = np.full(basis.N, -1)
    place[free] = np.arange(free.size)

    solver, reports = None, []
    for _ in range(20):
        u, p = basis.interpolate(state)
        # The elements' entries keep their places from step to step, so only the values are new.
        entries = skfem.BilinearForm(jacobian).elemental(basis, u=u)
        rows, columns = place[entries.indices]
        kept = (rows >= 0) & (columns >= 0)
        if solver is None:
            matrix = sp.coo_array((entries.data[kept], (rows[kept], columns[kept])))
            solver = sparsa.Solver(matrix, rtol=1e-6, **options)
        else:
            solver.update(entries.data[kept])
        step = solver.solve(-skfem.LinearForm(residual).assemble(basis, u=u, p=p)[free])
        state[free] += step
        reports.append(solver.report)
        if abs(step).max() < 1e-6:
            return state, reports
    raise RuntimeError("Newton's method did not converge")


def backflow(basis: Any, state: Array) -> float:
    velocity, space = basis.split(state)[0]
    horizontal, scalar = space.split(velocity)[0]
    line = np.array([np.full(200, 0.5), np.linspace(0.3, 0.6, 200)])
    return float((scalar.probes(line) @ horizontal).min())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=64, help="cells across")
    size = parser.parse_args().size
    if size < 4:
        parser.error("the size must be at least 4")

    basis = make_basis(size)
    state, reports = newton(basis)
    print(reports[0].rationale)
    for number, report in enumerate(reports):
        seconds = report.setup_seconds + report.solve_seconds
        print(f"step {number}: {report.iterations} iterations, {1e3 * seconds:.1f} ms")
    print(f"backflow {backflow(basis, state):.5f}, by Botella and Peyret {BACKFLOW}")


if __name__ == "__main__":
    main()
