"""Time sparsa.Factorization beside other direct solvers, and print a Markdown table.

    python bench/direct.py --device cuda --cudss FOLDER        17 large systems, beside cuDSS
    python bench/direct.py --device cuda --cudss FOLDER REAL   the real matrices in REAL
    python bench/direct.py --hard REAL       12 systems, beside MKL PARDISO, MUMPS and CHOLMOD
    python bench/direct.py REAL --peers spsolve

A system is a problem of hard.py or problems.py as NAME[@SCALE], a file, or a folder as for
collection.py. The peers on the CPU are conda-forge's pypardiso, python-mumps and scikit-sparse.
Each peer is told the symmetry, and ratios are to the quickest with a good residual. b = A x for a
random x between 1 and 2. The exit status is 1 if sparsa failed.
"""

import argparse
import contextlib
import importlib.util
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import direct_solvers as solvers
import direct_systems as systems
import numpy as np
from cudss import Cudss
from direct_solvers import Array, NotDefinite, Problem, Solver, Symmetry, Unsuitable
from problems import Sparse
from solve_support import Table, timed

import sparsa

Maker = Callable[[Problem], Solver]

GOOD_RESIDUAL = 1e-10
MOST_RUNS = 5
# The heading, the class, and the package that it needs.
PEERS = {
    "cudss": ("cuDSS", Cudss, "cupy"),
    "pardiso": ("PARDISO", solvers.Pardiso, "pypardiso"),
    "mumps": ("MUMPS", solvers.Mumps, "mumps"),
    "cholmod": ("CHOLMOD", solvers.Cholmod, "sksparse"),
    "spsolve": ("spsolve", solvers.Spsolve, "scipy"),
}
# One of each symmetry, and a complex one.
WARM_UP = ["poisson3d@0.08", "kkt2d@0.06", "convection3d@0.1", "helmholtz2d@0.04"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("systems", nargs="*", metavar="SYSTEM")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--peers", nargs="*", choices=PEERS, help="with no name, sparsa runs alone")
    parser.add_argument("--cudss", type=Path, help="the folder of libcudss.so.1")
    parser.add_argument("--hard", type=Path, help="a folder of real matrices, as NAME.mtx.gz")
    parser.add_argument("--keep", type=Path, help="keep the problems here as NAME.npz, and reuse")
    parser.add_argument("--without", nargs="+", default=[], metavar="NAME", help="leave these out")
    parser.add_argument(
        "--seconds", type=float, default=2, help="no solver starts another run after so long"
    )
    return parser.parse_args()


def installed_peers(arguments: argparse.Namespace) -> dict[str, Maker]:
    usual = ["cudss"] if arguments.device == "cuda" else ["pardiso", "mumps", "cholmod"]
    peers: dict[str, Maker] = {}
    for name in usual if arguments.peers is None else arguments.peers:
        heading, solver, package = PEERS[name]
        folder = arguments.cudss
        if solver is Cudss and not (folder and (folder / "libcudss.so.1").exists()):
            print("cuDSS is skipped, since --cudss names no folder with libcudss.so.1.")
        elif importlib.util.find_spec(package) is None:
            print(f"{heading} is skipped, since {package} is not installed.")
        else:
            peers[heading] = partial(Cudss, folder=folder) if solver is Cudss else solver
    return peers


@dataclass
class Result:
    """The backward error is componentwise, and the error is relative, in the largest element."""

    whole_ms: float
    refactor_ms: float
    entries: int | None
    residual: float
    backward_error: float
    error: float

    @property
    def good(self) -> bool:
        return self.residual <= GOOD_RESIDUAL


def errors_of(x: Array, problem: Problem, exact: Array) -> list[float]:
    # In double precision, the sum of a dense row would have more error than x leaves.
    r = abs(problem.b - problem.a @ x.astype(np.result_type(x, np.longdouble))).astype(float)
    sizes = abs(problem.a) @ abs(x) + abs(problem.b)
    return [
        np.linalg.norm(r) / np.linalg.norm(problem.b),
        np.max(r / np.where(sizes == 0, 1, sizes)),
        np.max(abs(x - exact)) / np.max(exact),
    ]


def run_once(make: Maker, problem: Problem, exact: Array) -> Result:
    with contextlib.closing(make(problem)) as solver:

        def with_solve(step: Callable[[], None]) -> tuple[float, list[float]]:
            ms, x = timed(lambda: (step(), solver.solve())[1], solver.wait)
            return ms, errors_of(solver.on_host(x), problem, exact)

        whole_ms, first = with_solve(solver.factor)
        refactor_ms, second = with_solve(solver.refactor)
        return Result(whole_ms, refactor_ms, solver.entries(), *np.maximum(first, second))


def measure(make: Maker, problem: Problem, exact: Array, seconds: float) -> Result:
    """With the least of each time."""
    start = time.perf_counter()
    try:
        runs = [run_once(make, problem, exact)]
    except NotDefinite:
        return measure(make, replace(problem, symmetry=Symmetry.SYMMETRIC), exact, seconds)
    while len(runs) < MOST_RUNS and time.perf_counter() - start < seconds:
        runs.append(run_once(make, problem, exact))
    quickest = min(runs, key=lambda run: run.whole_ms)
    return replace(quickest, refactor_ms=min(run.refactor_ms for run in runs))


def compare(
    a: Sparse, device: str, peers: dict[str, Maker], seconds: float
) -> dict[str, Result | Exception]:
    exact = np.random.default_rng(0).uniform(1, 2, a.shape[0])
    problem = Problem(a, a @ exact, Symmetry.guess(a))

    def attempt(make: Maker) -> Result | Exception:
        try:
            return measure(make, problem, exact, seconds)
        except (Unsuitable, RuntimeError, ValueError, MemoryError) as error:
            # Its frames would keep the factors.
            return error.with_traceback(None)

    ours = attempt(partial(solvers.Sparsa, device=device))
    if isinstance(ours, ValueError) and "singular" in str(ours):
        ours = attempt(partial(solvers.Sparsa, device=device, allow_singular=True))
    sparsa.release_memory(device)
    return {"sparsa": ours} | {name: attempt(make) for name, make in peers.items()}


def time_cell(result: Result | Exception) -> str:
    if isinstance(result, Exception):
        return "" if isinstance(result, Unsuitable) else "failed"
    remark = "" if result.good else f" (residual {result.residual:.0e})"
    return f"{result.whole_ms:,.1f}{remark}"


def peer_to_beat(results: list[Result | Exception]) -> Result | None:
    """A lone peer counts whatever its residual."""
    counted = [each for each in results if isinstance(each, Result)]
    counted = [each for each in counted if each.good or len(results) == 1]
    return min(counted, key=lambda each: each.whole_ms, default=None)


COMPARED = {
    "Speed-up": ".2f",
    "Refactor, ms": ",.1f",
    "Peer's refactor, ms": ",.1f",
    "Refactor speed-up": ".2f",
    "Entries": ",d",
    "Entries over the peer's": ".2f",
    "Backward error": ".0e",
    "Peer's backward error": ".0e",
    "Error": ".0e",
    "Peer's error": ".0e",
}
RATIOS = "Speed-up", "Refactor speed-up", "Entries over the peer's"


def figures(ours: Result | Exception, peer: Result | None) -> list[float | None]:
    """Those of COMPARED."""
    if isinstance(ours, Exception):
        return [None] * len(COMPARED)
    return [
        peer and peer.whole_ms / ours.whole_ms,
        ours.refactor_ms,
        peer and peer.refactor_ms,
        peer and peer.refactor_ms / ours.refactor_ms,
        ours.entries,
        ours.entries / peer.entries if ours.entries and peer and peer.entries else None,
        ours.backward_error,
        peer and peer.backward_error,
        ours.error,
        peer and peer.error,
    ]


def print_table(files: dict[str, Path], arguments: argparse.Namespace) -> bool:
    """Returns whether sparsa solved them all."""
    device, peers = arguments.device, installed_peers(arguments)
    for spec in WARM_UP:
        compare(systems.make(spec), device, peers, 0)
    times = {f"{name}, ms": "s" for name in ("sparsa", *peers)}
    table = Table({"Rows": ",d"} | times | COMPARED, RATIOS)
    solved, remarks = True, []
    for name, file in files.items():
        a = systems.read(file)
        results = compare(a, device, peers, arguments.seconds)
        ours, *others = results.values()
        peer = peer_to_beat(others)
        table.add(name, a.shape[0], *map(time_cell, results.values()), *figures(ours, peer))
        solved = solved and isinstance(ours, Result) and ours.good
        for solver, result in results.items():
            if time_cell(result) == "failed":
                remarks.append(f"{name}: {solver} failed: {result}")
        if isinstance(ours, Result) and peer and ours.whole_ms > peer.whole_ms + 1:
            remarks.append(f"{name}: sparsa is slower by {ours.whole_ms - peer.whole_ms:,.1f} ms")
    table.finish()
    print("", *remarks, sep="\n")
    return solved


def main() -> int:
    arguments = parse_arguments()
    warnings.simplefilter("ignore")
    items = arguments.systems or (systems.ON_GPU if arguments.device == "cuda" else systems.ON_CPU)
    with tempfile.TemporaryDirectory(prefix="sparsa-bench-") as scratch:
        keep = arguments.keep or Path(scratch)
        keep.mkdir(parents=True, exist_ok=True)
        try:
            wanted = [item for item in items if item not in arguments.without]
            files = systems.files_for(wanted, keep, arguments.hard)
        except (LookupError, OSError) as error:
            sys.exit(str(error))
        files = {name: file for name, file in files.items() if name not in arguments.without}
        # Before CUDA starts, since the workers are forked.
        systems.generate_missing(files.values())
        return 0 if print_table(files, arguments) else 1


if __name__ == "__main__":
    sys.exit(main())
