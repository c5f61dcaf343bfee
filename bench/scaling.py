"""Strong and weak scaling over MPI, with a core for each rank, beside hypre's BoomerAMG.

    OMP_NUM_THREADS=1 mpirun -n 16 --bind-to core python -m mpi4py bench/scaling.py

Strong scaling solves one problem on each number of ranks. Weak scaling keeps the rows of a rank at
what the most ranks have of that problem. Every answer must have a true residual of 1e-8. hypre
keeps the setting that is quickest on the most ranks. The ranks are on one machine. For strong
scaling sparsa also runs in one process, with a thread on each of those cores.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import problems
import scipy.sparse as sp
from hypre import SETTINGS, Hypre
from mpi4py import MPI
from solve_support import RTOL, Table, split

import sparsa

WORLD = MPI.COMM_WORLD


@dataclass
class Part:
    """One rank's share of a system."""

    first: int
    matrix: Any
    b: Any
    options: dict[str, Any]


@dataclass
class Run:
    iterations: int
    setup: float
    solve: float
    # Exchanges, messages, bytes and reductions in the solve, each of the rank that had the most.
    solve_traffic: Any = None

    @property
    def total(self) -> float:
        return self.setup + self.solve

    def cells(self) -> list[float]:
        return [self.iterations, 1e3 * self.setup, 1e3 * self.solve]


TIMES = {"Iterations": "d", "Set-up, ms": ",.0f", "Solve, ms": ",.0f"}
COLUMNS = {
    **{"Ranks": "d", "Rows": ",d", **TIMES},
    **{"An iteration's exchanges": ".1f", "Messages": ".0f", "kB": ",.0f", "Reductions": ".1f"},
    **{"Over plain": ".2f", "hypre": "s"},
    **{f"hypre: {heading.lower()}": form for heading, form in TIMES.items()},
    "× hypre": ".2f",
    "On threads, ms": ",.0f",
    "× hypre, on threads": ".2f",
}


def rest() -> None:
    """A barrier at which ranks sleep, so as not to slow those that are being timed."""
    request = WORLD.Ibarrier()
    while not request.Test():
        time.sleep(0.002)


def load(folder: Path, spec: str, comm: Any) -> Part:
    """From the file that problems.write_raw made."""
    path, name = folder / f"{spec}.raw", split(spec)[0]
    size, _, nnz = map(int, np.fromfile(path, np.int64, 3))
    block = 3 if name == "elasticity3d" else 1
    first, end = (size // block * rank // comm.size * block for rank in (comm.rank, comm.rank + 1))

    def read(start: int, dtype: Any, low: int, high: int) -> Any:
        return np.fromfile(path, dtype, high - low, offset=start + low * np.dtype(dtype).itemsize)

    offsets = read(24, np.int32, first, end + 1)
    entries, start = (int(offsets[0]), int(offsets[-1])), 28 + 4 * size
    arrays = read(start + 4 * nnz, np.float64, *entries), read(start, np.int32, *entries)
    matrix = sp.csr_matrix((*arrays, offsets - offsets[0]), (end - first, size))
    options: dict[str, Any] = {"device": "cpu", "rtol": RTOL}
    if block == 3:
        nodes = problems.elasticity3d_coordinates(round((size / 3) ** (1 / 3)))
        options["coordinates"] = nodes[first // 3 : end // 3]
    return Part(first, matrix, read(start + 12 * nnz, np.float64, first, end), options)


def timed(comm: Any, work: Callable[[], Any]) -> tuple[Any, float]:
    comm.Barrier()
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def checked(comm: Any, part: Part, x: Any, run: Run) -> Run:
    """With the slowest rank's times."""
    r = part.b - part.matrix @ np.concatenate(comm.allgather(x))
    residual = math.sqrt(comm.allreduce(r @ r) / comm.allreduce(part.b @ part.b))
    if not residual <= 1.01 * RTOL:
        raise RuntimeError(f"the true residual is {residual:.2e}")
    run.setup, run.solve = (comm.allreduce(each, MPI.MAX) for each in (run.setup, run.solve))
    return run


def ours(comm: Any, part: Part) -> Run:
    solver, setup = timed(comm, lambda: sparsa.mpi.Solver(part.matrix, comm, **part.options))
    before = np.array(astuple(solver.traffic))
    x, solve = timed(comm, lambda: solver.solve(part.b))
    counts = np.max(comm.allgather(np.array(astuple(solver.traffic)) - before), axis=0)
    return checked(comm, part, x, Run(solver.report.iterations, setup, solve, counts))


def plain(comm: Any, part: Part) -> Run:
    solver, setup = timed(comm, lambda: sparsa.Solver(part.matrix, **part.options))
    x, solve = timed(comm, lambda: solver.solve(part.b))
    return checked(comm, part, x, Run(solver.report.iterations, setup, solve))


def on_threads(folder: Path, spec: str, cores: list[int], repeats: int) -> Run:
    script = Path(__file__).with_name("on_threads.py")
    done = subprocess.run(
        [
            "taskset",
            "-c",
            ",".join(map(str, cores)),
            sys.executable,
            script,
            folder,
            spec,
            str(repeats),
        ],
        env=os.environ | {"OMP_NUM_THREADS": str(len(cores))},
        stdout=subprocess.PIPE,
        check=True,
    )
    return Run(*json.loads(done.stdout))


def theirs(hypre: Hypre, comm: Any, part: Part, setting: str) -> Run:
    block = 3 if "coordinates" in part.options else 1
    x, *figures = hypre.solve(comm, part.first, part.matrix, part.b, RTOL, block, setting)
    return checked(comm, part, x, Run(*figures))


def compare(
    comm: Any, part: Part, hypre: Hypre | None, settings: list[str], repeats: int
) -> list[Any]:
    """Leaves only the quickest of hypre's `settings` in that list."""

    def best(measure: Callable[..., Run], *given: Any) -> Run:
        return min((measure(*given) for _ in range(repeats)), key=lambda run: run.total)

    run = best(ours, comm, part)
    exchanges, messages, sent, reductions = run.solve_traffic / run.iterations
    cells = [comm.size, part.matrix.shape[1], *run.cells()]
    cells += [exchanges, messages, sent / 1e3, reductions]
    cells.append(run.total / best(plain, comm, part).total if comm.size == 1 else None)
    if hypre is None:
        return cells + [None] * 5
    peers = {name: best(theirs, hypre, comm, part, name) for name in settings}
    name = min(peers, key=lambda name: peers[name].total)
    settings[:] = [name]
    return [*cells, name, *peers[name].cells(), peers[name].total / run.total]


def parse() -> argparse.Namespace:
    def listed(kind: Callable[[str], Any]) -> Callable[[str], list[Any]]:
        return lambda text: [kind(word) for word in text.split(",") if word]

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--problems", type=listed(str), default="poisson3d,porous3d,elasticity3d")
    parser.add_argument("--scale", type=float, default=0.5, help="of the edge (default 0.5)")
    parser.add_argument("--ranks", type=listed(int), default="1,2,4,8,16")
    parser.add_argument("--no-weak", action="store_true", help="leave out weak scaling")
    parser.add_argument("--repeats", type=int, default=2, help="the quickest counts")
    return parser.parse_args()


def main() -> None:
    arguments = parse()
    counts = sorted((count for count in arguments.ranks if count <= WORLD.size), reverse=True)
    jobs = [
        (kind, count, f"{name}@{arguments.scale * (count / counts[0]) ** power:.4f}")
        for kind, power, some in (("strong", 0, counts), ("weak", 1 / 3, counts[1:]))
        if kind == "strong" or not arguments.no_weak
        for count in some
        for name in arguments.problems
    ]
    hypre = None
    try:
        hypre = Hypre()
    except OSError as error:
        if WORLD.rank == 0:
            print(f"hypre is left out: {error}")
    folder = Path(WORLD.bcast(tempfile.mkdtemp(prefix="sparsa-bench-") if WORLD.rank == 0 else ""))
    warm_up = "poisson3d@0.1"
    for spec in sorted({warm_up, *(spec for *_, spec in jobs)})[WORLD.rank :: WORLD.size]:
        problems.write_raw(folder, spec)
    rest()
    compare(WORLD, load(folder, warm_up, WORLD), hypre, list(SETTINGS), 1)

    results: dict[str, dict[tuple[int, int], list[Any]]] = {"strong": {}, "weak": {}}
    settings = {name: list(SETTINGS) for name in arguments.problems}
    cores = WORLD.allgather(min(os.sched_getaffinity(0)))
    for kind, count, spec in jobs:
        comm = WORLD.Split(0 if WORLD.rank < count else MPI.UNDEFINED)
        if comm:
            part, name = load(folder, spec, comm), split(spec)[0]
            cells = compare(comm, part, hypre, settings[name], arguments.repeats)
            comm.Free()
        if WORLD.rank == 0:
            threaded: list[float | None] = [None, None]
            if kind == "strong":
                ms = 1e3 * on_threads(folder, spec, cores[:count], arguments.repeats).total
                threaded = [ms, (cells[-3] + cells[-2]) / ms if hypre else None]
            results[kind][arguments.problems.index(name), count] = [name, *cells, *threaded]
        rest()

    if WORLD.rank == 0:
        for kind, rows in results.items():
            print(f"\n{kind.capitalize()} scaling")
            table = Table(COLUMNS, means=("× hypre", "× hypre, on threads"))
            for place in sorted(rows):
                table.add(*rows[place])
            table.finish()
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
