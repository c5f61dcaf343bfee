"""solve.py on the CPU: beside PyAMG's smoothed aggregation."""

import csv
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from solve_support import RTOL, Plan, Run, System, Table, chosen, load, median_run, timed

import sparsa

PYAMG_MAXITER, GMRES_RESTART = 2000, 50


def rigid_body_modes(coordinates: NDArray[Any]) -> NDArray[Any]:
    centred = coordinates - coordinates.mean(axis=0)
    shifts = [np.broadcast_to(axis, centred.shape) for axis in np.eye(3)]
    turns = [np.cross(axis, centred) for axis in np.eye(3)]
    return np.column_stack([mode.ravel() for mode in shifts + turns])


def pyamg_solve(system: System) -> Run:
    import pyamg

    np.random.seed(0)  # its estimates of spectral radii start at random
    # A copy, since PyAMG leaves what it has learnt on the matrix.
    matrix, modes = system.matrix.copy(), None
    if system.coordinates is not None:
        matrix, modes = matrix.tobsr((3, 3)), rigid_body_modes(system.coordinates)
    history: list[float] = []

    def solve() -> Any:
        symmetry = "hermitian" if system.symmetric else "nonsymmetric"
        levels = pyamg.smoothed_aggregation_solver(matrix, modes, symmetry=symmetry)
        common = {"tol": RTOL, "M": levels.aspreconditioner(), "residuals": history}
        if system.symmetric:
            return pyamg.krylov.cg(matrix, system.b, maxiter=PYAMG_MAXITER, **common)[0]
        # The flexible form is preconditioned on the right, so it stops on the true residual.
        cycles = PYAMG_MAXITER // GMRES_RESTART
        return pyamg.krylov.fgmres(
            matrix, system.b, restart=GMRES_RESTART, maxiter=cycles, **common
        )[0]

    total_ms, x = timed(solve)
    return Run(len(history) - 1, system.residual(x), total_ms)


def definite_matrices(folder: Path) -> Iterator[System]:
    with (folder / "INDEX.tsv").open(newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    for name in (row["name"] for row in rows if row["kind"] == "spd"):
        matrix = sp.csr_matrix(sparsa.Csr(sparsa.read(folder / f"{name}.mtx.gz")).to_scipy())
        yield System(name, matrix, matrix @ np.ones(matrix.shape[1]))


def compare(plan: Plan, systems: Iterable[System]) -> None:
    table = Table(
        {
            "Rows": ",d",
            "Took": "s",
            "Iterations": "d",
            "Set-up, ms": ",.1f",
            "Total, ms": ",.1f",
            "Residual": ".1e",
            "PyAMG, ms": ",.1f",
            "Its iterations": "d",
            "Its residual": ".1e",
            "Limit": "d",
            "Within it": "s",
            "× PyAMG": ".2f",
        },
        means=("Total, ms", "PyAMG, ms", "× PyAMG"),
    )
    for system in systems:
        with plan.surviving(system.name):
            ours = plan.measure(system)
            baseline: list[Any] = [None] * 6
            if plan.baseline:
                run = median_run([pyamg_solve(system) for _ in range(plan.repeats)])
                limit = int(1.5 * run.iterations + 5)
                within = "yes" if ours.iterations <= limit else "no"
                speedup = run.total_ms / ours.total_ms
                baseline = [run.total_ms, run.iterations, run.residual, limit, within, speedup]
            table.add(
                system.name,
                *(len(system.b), chosen(ours), ours.iterations),
                *(ours.setup_ms, ours.total_ms, ours.residual),
                *baseline,
            )
    table.finish()


def run(plan: Plan, matrices: Path | None) -> None:
    threads = os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0)))
    print(f"{threads} CPU threads, float64; {plan.describe_options()}")
    if plan.specs:
        compare(plan, (load(plan.folder, spec) for spec in plan.specs))
    if matrices is not None:
        print("\nFor these, b is A times ones.")
        compare(plan, definite_matrices(matrices))
    if plan.baseline:
        import pyamg

        print(f"\nPyAMG {pyamg.__version__}: smoothed aggregation, on one thread, under CG; under")
        print(f"flexible GMRES({GMRES_RESTART}) for convection3d; with six modes for elasticity3d.")
    print("The limit is 1.5 times PyAMG's iterations, plus 5. Residuals are recomputed by SciPy.")
