"""Time solves and refreshes on ranks that share one GPU, and print a Markdown table.

    mpirun -n 4 python -m mpi4py bench/shared_gpu.py

The ranks' processes take turns on the GPU, so this shows what dividing costs, not what it gains.
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from typing import Any

import problems
from mpi4py import MPI
from scaling import WORLD, Part, Run, checked, load, rest, timed
from solve_support import Table

import sparsa


def measure(comm: Any, part: Part) -> list[Any]:
    """The second set-up, and the quickest of four refreshes and solves, with arrays on the host."""
    options = part.options | {"device": "cuda", "reuse": "refresh", "warm_start": "none"}
    for _ in range(2):
        solver, setup = timed(comm, lambda: sparsa.mpi.Solver(part.matrix, comm, **options))
    refreshes, solves = [], []
    for _ in range(4):
        refreshes.append(timed(comm, lambda: solver.update(part.matrix.data))[1])
        x, seconds = timed(comm, lambda: solver.solve(part.b))
        solves.append(seconds)
    run = checked(comm, part, x, Run(solver.report.iterations, setup, min(solves)))
    return [*run.cells(), 1e3 * comm.allreduce(min(refreshes), MPI.MAX)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--problem", default="porous3d@0.6", metavar="NAME[@SCALE]")
    spec = parser.parse_args().problem
    folder = Path(WORLD.bcast(tempfile.mkdtemp(prefix="sparsa-bench-") if WORLD.rank == 0 else ""))
    if WORLD.rank == 0:
        problems.write_raw(folder, spec)
        times = dict.fromkeys(["Set-up, ms", "Solve, ms", "Refresh, ms"], ".1f")
        table = Table({"Ranks": "d", "Rows": ",d", "Iterations": "d", **times})
    rest()
    for count in (count for count in (1, 2, 4) if count <= WORLD.size):
        if comm := WORLD.Split(0 if WORLD.rank < count else MPI.UNDEFINED):
            part = load(folder, spec, comm)
            cells = measure(comm, part)
            if comm.rank == 0:
                table.add(spec, count, part.matrix.shape[1], *cells)
            comm.Free()
        rest()
    if WORLD.rank == 0:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
