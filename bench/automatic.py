"""Time `auto` against stated choices on many kinds of system, and print a Markdown table.

    python bench/automatic.py --scale 0.5 --real FOLDER --keep /tmp/systems [NAME...]
    python bench/automatic.py --device cuda --jobs 16 --json FILE [hard-circuit@1 ...]

The systems are those of wide.py, those of hard.py (as "hard-NAME", and smaller), and the square
matrices in the folders. "NAME@SCALE" gives one a scale of its own, so that "hard-circuit@1" has its
full size. Each b is made from a known x, and the error is that of the worst field. Times are set-up
plus solve, from a matrix on the device, and a stated choice is cut short once it has lost.
The exit status is 1 if auto is wrong, or takes over twice the best time plus 20 ms.
"""

import argparse
import json
import multiprocessing
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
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
HERMITIAN = ["cg+amg", "cg+jacobi", "cg+ams", "minres+schur", "bicgstab+schur", "gmres+schur"]
GENERAL = [
    *("bicgstab+amg", "cocg+amg", "bicgstab+schur", "gmres+schur", "bicgstab+cpr"),
    *("bicgstab+ilu", "bicgstab+jacobi"),
]
# Their factors are nearly dense, and a time limit does not end a factorisation.
UNFACTORED = ("social", "neighbours", "pagerank", "cage11")
SHUFFLES = ["poisson2d-p1", "poisson3d-p2", "elasticity3d-p1", "stokes3d", "convection3d-mild"]
NAMES = [*wide.NAMES, *(SHUFFLED + n for n in SHUFFLES), *(f"hard-{n}" for n in hard.NAMES)]


class Case(NamedTuple):
    system: hard.System
    x: hard.Array


class Run(NamedTuple):
    ms: float
    setup_ms: float
    error: float
    report: sparsa.Report


def label_of(name: str) -> str:
    return Path(name).name.removesuffix(".mtx.gz")


def make_system(name: str, scale: float) -> hard.System:
    if Path(name).is_file():
        return hard.System(scipy.io.mmread(name, spmatrix=True).tocsr(), np.empty(0), {})
    name, _, own = name.partition("@")
    if not name.startswith("hard-"):
        return wide.make(name, float(own or scale))
    smaller = scale / (1.5 if name.endswith("3d") else 3)
    return hard.make(name.removeprefix("hard-"), float(own or smaller))


def with_answer(system: hard.System, device: str) -> Case:
    a, b, _ = system
    if b.size:
        # Any x would do, but this one has the smoothness and the units of a real answer.
        x = sparsa.solve(a, b, device=device)
    else:
        x = (1 + np.random.default_rng(0).random(a.shape[1])).astype(a.dtype)
    return Case(system._replace(b=a @ x), x)


def load_cases(names: list[str], given: argparse.Namespace) -> Iterator[tuple[str, Case]]:
    kept = {n: given.keep / f"{Path(n).name}@{given.scale}.case" for n in names if given.keep}
    new = [name for name in names if name not in kept or not kept[name].exists()]
    # The systems are all made first, so that making them disturbs no timing.
    with multiprocessing.Pool(given.jobs) as pool:
        made = dict(
            zip(new, pool.map(partial(make_system, scale=given.scale), new, 1), strict=True)
        )
    for name in names:
        if name in made:
            system, x = with_answer(made.pop(name), given.device)
            if name in kept:
                kept[name].write_bytes(pickle.dumps((tuple(system), x)))
        else:
            system, x = pickle.loads(kept[name].read_bytes())
        a, b, hints = system
        # Those that no matrix shows; and for hard.py, only those of edge elements.
        shown = ["fields", "gradient"]
        if "gradient" in hints or not name.startswith("hard-"):
            shown.append("coordinates")
        hints = {key: hints[key] for key in shown if key in hints}
        yield label_of(name), Case(hard.System(a, b, hints), x)


def error_of(case: Case, x: hard.Array) -> float:
    fields = case.system.hints.get("fields", np.zeros(x.size))
    return max(
        abs(x - case.x)[fields == field].max() / abs(case.x)[fields == field].max()
        for field in np.unique(fields)
    )


def run(case: Case, device: str, clock: Callable[[], float], **options: Any) -> Run:
    a, b, hints = case.system
    options |= {key: hint for key, hint in hints.items() if key != "fields"}
    # A new Csr each time, since one keeps the plans that a set-up made for it.
    matrix = sparsa.Csr(a).to(device)
    start = clock()
    solver = sparsa.Solver(matrix, device=device, **options)
    ready = clock()
    try:
        x, report = solver.solve(b), solver.report
    except sparsa.ConvergenceError as failure:
        x, report = failure.x, failure.report
    return Run(1e3 * (clock() - start), 1e3 * (ready - start), error_of(case, x), report)


def stated_choices(name: str, case: Case) -> list[str]:
    a = case.system.a
    u, v = np.random.default_rng(0).standard_normal((2, a.shape[0]))
    hermitian = np.isclose(u @ (a @ v), np.conj(v @ (a @ u)), rtol=1e-9, atol=0)
    saddle = not ((a.diagonal().real > 0).all() or (a.diagonal().real < 0).all())
    choices = [c for c in (HERMITIAN if hermitian else GENERAL) if saddle or "schur" not in c]
    if a.dtype.kind != "c":
        choices = [choice for choice in choices if "cocg" not in choice]
    if hermitian and (saddle or name.startswith("helmholtz")):
        choices.append("minres+equilibration")
    return choices if name.startswith(UNFACTORED) else ["direct+auto", *choices]


def run_all(name: str, case: Case, given: argparse.Namespace) -> dict[str, Run]:
    """Auto, and the choices that suit the matrix. Those that might win are run again."""
    clock = time.process_time if given.cpu_time else time.perf_counter
    timed = partial(run, case, given.device, clock)
    runs = {"auto": min((timed() for _ in range(given.repeats)), key=lambda each: each.ms)}
    limit = runs["auto"].report.setup_seconds + runs["auto"].report.solve_seconds
    for choice in stated_choices(name, case):
        method, preconditioner = choice.split("+")
        stated = partial(timed, method=method, preconditioner=preconditioner, time_limit=limit)
        try:
            found = [stated()]
            if found[0].report.converged and found[0].ms < 1.5 * runs["auto"].ms:
                found += [stated() for _ in range(given.repeats - 1)]
        except (ValueError, MemoryError):
            continue
        runs[choice] = min(found, key=lambda each: each.ms)
    return runs


def record_of(name: str, case: Case, runs: dict[str, Run], device: str) -> dict[str, Any]:
    """What a refit of auto's prices needs."""
    a = case.system.a
    record = {"name": name, "rows": a.shape[0], "entries": a.nnz, "dtype": a.dtype.name}
    if "direct+auto" in runs:
        matrix = sparsa.Csr(a).to(device)
        factors = sparsa.Factorization(matrix, allow_singular=True)
        start = time.perf_counter()
        factors.update(matrix)
        refactor_ms = 1e3 * (time.perf_counter() - start)
        record["factors"] = {"entries": factors.entries, "kind": factors.kind, "ms": refactor_ms}
    fields = ("method", "preconditioner", "iterations", "reason", "residual", "seconds")
    record["runs"] = {
        choice: {
            "ms": ms,
            "setup_ms": setup_ms,
            "error": float(error),
            "converged": report.converged,
            "iterations": report.iterations,
            "attempts": [{key: getattr(each, key) for key in fields} for each in report.attempts],
            "rationale": report.rationale,
        }
        for choice, (ms, setup_ms, error, report) in runs.items()
    }
    return record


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
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=1, help="processes that make the systems")
    parser.add_argument("--json", type=Path, metavar="FILE", help="for every measurement")
    given = parser.parse_args()
    names = (given.names or NAMES) + [n for each in given.real for n in real_matrices(each)]
    columns = {"Auto took": "s", "Error": ".0e", "Auto, ms": ",.1f", "Best": "s"}
    table = Table({**columns, "Best, ms": ",.1f", "Auto / best": ".2f"}, means=("Auto / best",))
    missed, records = False, []
    for name, case in load_cases(names, given):
        runs = run_all(name, case, given)
        auto = runs["auto"]
        solved = {choice: each for choice, each in runs.items() if each.report.converged} or runs
        right = [c for c, each in solved.items() if each.error <= max(ERROR, 10 * auto.error)]
        best = min(right or ["auto"], key=lambda choice: runs[choice].ms)
        least = runs[best].ms
        table.add(name, path_of(auto.report), auto.error, auto.ms, best, least, auto.ms / least)
        allowed = max(ERROR, 10 * min(each.error for each in solved.values()))
        missed |= not auto.report.converged or auto.error > allowed or auto.ms > 2 * least + 20
        if given.json:
            records.append(record_of(name, case, runs, given.device))
            given.json.write_text(json.dumps(records))
    table.finish()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
