"""Time solve(A, b) on one CPU core beside PETSc's fieldsplit and hypre's AMS, and print a table.

    OMP_NUM_THREADS=1 python bench/fieldsplit.py --scale 0.5

It needs petsc4py with hypre, as conda-forge has it. The peers are told the fields, the pressure's
mass matrix, and the edges' directions; sparsa gets only maxwell3d's gradient and coordinates. The
quickest of each peer's settings counts. They stop at a residual of 1e-8. sparsa runs once with its
defaults, which also check the error, and once with their rule. Times are of the CPU, with set-up.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import hard
import numpy as np
import scipy.sparse as sp
from petsc4py import PETSc
from solve_support import RTOL, Table

import sparsa

SCHUR = (
    "-ksp_type fgmres -ksp_gmres_restart 100 -pc_type fieldsplit -pc_fieldsplit_type schur "
    "-pc_fieldsplit_schur_fact_type upper -fieldsplit_0_ksp_type preonly "
    "-fieldsplit_1_ksp_type preonly "
)
AMS = "-ksp_type cg -ksp_norm_type unpreconditioned -pc_type hypre -pc_hypre_type ams "


def boomeramg(field: int, aggressive: int) -> str:
    tuning = "coarsen_type HMIS", "interp_type ext+i", "P_max 4", f"agg_nl {aggressive}"
    stated = (f"-fieldsplit_{field}_pc_hypre_boomeramg_{each}" for each in tuning)
    return " ".join((f"-fieldsplit_{field}_pc_type hypre", *stated))


SETTINGS = {
    "stokes3d": {
        "BoomerAMG, mass": SCHUR + "-fieldsplit_1_pc_type ilu " + boomeramg(0, 0),
        "aggressive BoomerAMG, mass": SCHUR + "-fieldsplit_1_pc_type ilu " + boomeramg(0, 1),
        "GAMG, mass": SCHUR + "-fieldsplit_1_pc_type ilu -fieldsplit_0_pc_type gamg",
    },
    "darcy3d": {
        f"{first}, selfp by {name}BoomerAMG": SCHUR
        + f"-pc_fieldsplit_schur_precondition selfp -fieldsplit_0_pc_type {first} "
        + boomeramg(1, aggressive)
        for first in ("jacobi", "icc")
        for aggressive, name in enumerate(("", "aggressive "))
    },
    "maxwell3d": {f"AMS, cycle {k}": AMS + f"-pc_hypre_ams_cycle_type {k}" for k in (1, 13, 14)},
}


def matrix_of(a: Any) -> Any:
    a = sp.csr_matrix(a).sorted_indices()
    return PETSc.Mat().createAIJ(a.shape, csr=(a.indptr, a.indices, a.data))


def tell(pc: Any, name: str, system: hard.System) -> None:
    if name == "maxwell3d":
        pc.setHYPREDiscreteGradient(matrix_of(system.hints["gradient"]))
        axes = np.repeat(np.eye(3), len(system.b) // 3, axis=1)
        pc.setHYPRESetEdgeConstantVectors(*(PETSc.Vec().createWithArray(each) for each in axes))
        return
    members = [np.flatnonzero(system.hints["fields"] == k).astype(PETSc.IntType) for k in (0, 1)]
    pc.setFieldSplitIS(*((str(k), PETSc.IS().createGeneral(members[k])) for k in (0, 1)))
    if name == "stokes3d":
        mass = hard.pressure_mass(round((len(members[1]) + 1) ** (1 / 3)) - 1)
        pc.setFieldSplitSchurPreType(PETSc.PC.FieldSplitSchurPreType.USER, matrix_of(-mass))


def timed(solve: Callable[[], tuple[hard.Array, int]], system: hard.System) -> tuple[float, int]:
    start = time.process_time()
    x, iterations = solve()
    ms = 1e3 * (time.process_time() - start)
    solved = np.linalg.norm(system.b - system.a @ x) <= 1.01 * RTOL * np.linalg.norm(system.b)
    return ms if solved else np.inf, iterations


def by_petsc(name: str, system: hard.System, setting: str) -> tuple[float, int]:
    options = PETSc.Options()
    options.clear()
    options.insertString(f"{setting} -ksp_rtol {RTOL} -ksp_max_it 300")
    ksp, b = PETSc.KSP().create(), PETSc.Vec().createWithArray(system.b)
    ksp.setOperators(matrix_of(system.a))
    ksp.setFromOptions()
    tell(ksp.getPC(), name, system)
    x = b.duplicate()
    return timed(lambda: (ksp.solve(b, x), (x.array, ksp.getIterationNumber()))[1], system)


def by_sparsa(a: sparsa.Csr, b: hard.Array, **options: Any) -> tuple[hard.Array, int]:
    x, report = sparsa.solve(a, b, device="cpu", return_report=True, **options)
    return x, report.iterations


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=list(SETTINGS))
    parser.add_argument("--scale", type=float, default=0.5, help="of each mesh's edge")
    arguments = parser.parse_args()
    table = Table(
        {"Rows": ",d", "Peer": "s", "Its iterations": "d", "Peer, ms": ",.0f", "Iterations": "d"}
        | {"sparsa, ms": ",.0f", "Speed-up": ".2f", "By the residual alone": ".2f"}
    )
    for name in arguments.names:
        system = hard.make(name, arguments.scale)
        peers = {peer: by_petsc(name, system, each) for peer, each in SETTINGS[name].items()}
        best = min(peers, key=peers.__getitem__)
        hints = system.hints if name == "maxwell3d" else {}
        (ms, iterations), (bare_ms, _) = (
            timed(partial(by_sparsa, sparsa.Csr(system.a), system.b, **hints, **rule), system)
            for rule in ({}, {"verify": "residual"})
        )
        theirs, steps = peers[best]
        table.add(
            name, len(system.b), best, steps, theirs, iterations, ms, theirs / ms, theirs / bare_ms
        )


if __name__ == "__main__":
    main()
