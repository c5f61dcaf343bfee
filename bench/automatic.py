"""Time `auto` against stated choices on many kinds of system, and print a Markdown table.

    python bench/automatic.py --scale 0.5 --real FOLDER --keep /tmp/systems [NAME...]

The systems are those of wide.py, those of hard.py (as "hard-NAME", and smaller), and the square
matrices in the folders. Each b is made from a known x, and the error is that of the worst field.
Times are set-up plus solve, in milliseconds, and a stated choice is cut short once it has lost.
The exit status is 1 if auto is wrong, or takes over twice the best time plus 20 ms.
"""

import argparse
import pickle
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import hard
import numpy as np
import scipy.io
import wide
from problems import SHUFFLED
from solve_support import Table

import sparsa

ERROR = 1e-5
STATED = [
    *("cg+amg", "cg+jacobi", "cg+ic", "cg+ams", "minres+schur", "minres+equilibration"),
    *("gmres+schur", "bicgstab+schur", "bicgstab+cpr", "gmres+cpr", "bicgstab+amg", "gmres+amg"),
    *("bicgstab+ilu", "gmres+ilu", "bicgstab+jacobi", "direct+auto"),
]
SHUFFLES = ["poisson2d-p1", "poisson3d-p2", "elasticity3d-p1", "stokes3d", "convection3d-mild"]
NAMES = [*wide.NAMES, *(SHUFFLED + n for n in SHUFFLES), *(f"hard-{n}" for n in hard.NAMES)]


class Case(NamedTuple):
    system: hard.System
    x: hard.Array


class Run(NamedTuple):
    ms: float
    error: float
    report: sparsa.Report


def make_case(name: str, scale: float) -> Case:
    if Path(name).is_file():
        a = scipy.io.mmread(name, spmatrix=True).tocsr()
        x = (1 + np.random.default_rng(0).random(a.shape[1])).astype(a.dtype)
        return Case(hard.System(a, a @ x, {}), x)
    if name.startswith("hard-"):
        system = hard.make(name.removeprefix("hard-"), scale / (3 if name[-2] != "3" else 1.5))
    else:
        system = wide.make(name, scale)
    # Any x would do, but this one has the smoothness and the units of a real answer.
    x = sparsa.solve(system.a, system.b)
    return Case(system._replace(b=system.a @ x), x)


def load_case(name: str, scale: float, folder: Path | None) -> Case:
    if folder is None:
        return make_case(name, scale)
    path = folder / f"{Path(name).name}@{scale}.case"
    if not path.exists():
        system, x = make_case(name, scale)
        path.write_bytes(pickle.dumps((tuple(system), x)))
    system, x = pickle.loads(path.read_bytes())
    return Case(hard.System(*system), x)


def error_of(case: Case, x: hard.Array) -> float:
    fields = case.system.hints.get("fields", np.zeros(x.size))
    return max(
        abs(x - case.x)[fields == field].max() / abs(case.x)[fields == field].max()
        for field in np.unique(fields)
    )


def run(case: Case, device: str, clock: Any, repeats: int = 2, **options: Any) -> Run:
    """The quickest of the repeats. Of the hints, it gives those that no matrix shows."""
    a, b, hints = case.system
    options |= {key: hints[key] for key in ("coordinates", "gradient") if key in hints}
    times = []
    for _ in range(repeats):
        start = clock()
        x, report = sparsa.solve(a, b, device=device, return_report=True, **options)
        times.append(1e3 * (clock() - start))
    return Run(min(times), error_of(case, x), report)


def best_stated(case: Case, device: str, clock: Any, auto: Run) -> dict[str, Run]:
    """Those that suit the matrix and find x about as soon as auto."""
    runs = {}
    limit = 1.2 * (auto.report.setup_seconds + auto.report.solve_seconds)
    for choice in STATED:
        method, preconditioner = choice.split("+")
        try:
            found = run(
                case, device, clock, method=method, preconditioner=preconditioner, time_limit=limit
            )
        except (ValueError, MemoryError, sparsa.ConvergenceError):
            continue
        if found.error <= max(ERROR, 10 * auto.error) and found.report.solve_seconds < limit:
            runs[choice] = found
    return runs


def path_of(report: sparsa.Report) -> str:
    return " → ".join(f"{a.method}+{a.preconditioner} {a.iterations}" for a in report.attempts)


def real_matrices(folder: Path) -> list[str]:
    rows = [line.split("\t") for line in (folder / "INDEX.tsv").read_text().splitlines()[1:]]
    skipped = ("graph", "rectangular")
    return [str(folder / f"{name}.mtx.gz") for name, kind, *_ in rows if kind not in skipped]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="systems, or Matrix Market files; all by default")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--scale", type=float, default=1.0, help="of each mesh's edge")
    parser.add_argument("--real", type=Path, action="append", default=[], metavar="FOLDER")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="holds the systems for reruns")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread of a busy machine")
    given = parser.parse_args()
    clock = time.process_time if given.cpu_time else time.perf_counter
    columns = {"Auto took": "s", "Error": ".0e", "Auto, ms": ",.1f", "Best": "s"}
    table = Table({**columns, "Best, ms": ",.1f", "Auto / best": ".2f"}, means=("Auto / best",))
    missed = False
    for name in given.names or NAMES + [n for each in given.real for n in real_matrices(each)]:
        case = load_case(name, given.scale, given.keep)
        auto = run(case, given.device, clock)
        runs = best_stated(case, given.device, clock, auto) or {"auto": auto}
        best = min(runs, key=lambda choice: runs[choice].ms)
        least = min(runs[best].ms, auto.ms)
        table.add(
            Path(name).name.removesuffix(".mtx.gz"),
            *(path_of(auto.report), auto.error, auto.ms, best, runs[best].ms, auto.ms / least),
        )
        allowed = max(ERROR, 10 * min(each.error for each in runs.values()))
        missed = missed or auto.error > allowed or auto.ms > 2 * least + 20
    table.finish()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
