"""Solve each square matrix of a collection with no options, and print a Markdown table.

    python bench/collection.py FOLDER                          beside SciPy's spsolve
    python bench/collection.py FOLDER --device cuda --no-scipy

FOLDER holds NAME.mtx.gz files and an INDEX.tsv with the columns `name` and `kind`. The kinds
`graph` and `rectangular` are left out. b is A times ones. The exit status is 1 if a solve failed.
"""

import argparse
import csv
import statistics
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve
from solve_support import Plan, System, Table, timed

import sparsa


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--no-scipy", action="store_true", help="do not run spsolve")
    parser.add_argument("--no-scipy-on", nargs="+", default=[], metavar="NAME", help="nor on these")
    parser.add_argument("--only", type=lambda text: text.split(","), metavar="NAME,...")
    parser.add_argument("--repeats", type=int, default=3, help="the median of so many is reported")
    arguments = parser.parse_args()
    if not (arguments.folder / "INDEX.tsv").is_file():
        parser.error(f"{arguments.folder} has no INDEX.tsv")
    listed = square_matrices(arguments.folder)
    for name in arguments.only or []:
        if name not in listed:
            parser.error(f"no square matrix {name!r}; there are {', '.join(listed)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def square_matrices(folder: Path) -> list[str]:
    with (folder / "INDEX.tsv").open(newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    return [row["name"] for row in rows if row["kind"] not in ("graph", "rectangular")]


class AnySystem(System):
    """One that may be complex."""

    def residual(self, x: Any, factor: float = 1) -> float:
        return float(np.linalg.norm(self.b - factor * (self.matrix @ x)) / np.linalg.norm(self.b))


def read(folder: Path, name: str) -> System:
    matrix = sp.csr_matrix(sparsa.Csr(sparsa.read(folder / f"{name}.mtx.gz")).to_scipy())
    return AnySystem(name, matrix, matrix @ np.ones(matrix.shape[1]))


def route(report: sparsa.Report) -> str:
    """Each attempt, with the iterations and the reason of those that were left."""
    steps = []
    for attempt in report.attempts:
        name = attempt.method
        if attempt.preconditioner != "none":
            name += f" + {attempt.preconditioner}"
        last = attempt is report.attempts[-1]
        steps.append(name if last else f"{name} ({attempt.iterations}, {attempt.reason})")
    return " → ".join(steps)


def scipy_solve(system: System, repeats: int) -> tuple[float, float]:
    """The median milliseconds, and the residual. A run of over a second is not repeated."""
    matrix, times = system.matrix.tocsc(), list[float]()
    while len(times) < repeats and sum(times[:1]) < 1000:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a singular matrix, which the residual shows
            ms, x = timed(lambda: spsolve(matrix, system.b))
        times.append(ms)
    return statistics.median(times), system.residual(x)


def main() -> int:
    arguments = parse_arguments()
    plan = Plan([], arguments.folder, {}, arguments.repeats, not arguments.no_scipy)
    plan.device = arguments.device
    print(f"{plan.device}; {plan.describe_options()}; set-up and solve, from and to host arrays")
    table = Table(
        {
            "Rows": ",d",
            "Choice": "s",
            "Iterations": "d",
            "Total, ms": ",.1f",
            "Residual": ".1e",
            "spsolve, ms": ",.1f",
            "Its residual": ".1e",
            "Ours / its": ".3f",
        },
        means=("Total, ms", "spsolve, ms", "Ours / its"),
        first="Matrix",
    )
    for name in arguments.only or square_matrices(arguments.folder):
        system = read(arguments.folder, name)
        with plan.surviving(name):
            ours = plan.measure(system)
            assert ours.report is not None
            baseline: list[float | None] = [None] * 3
            if plan.baseline and name not in arguments.no_scipy_on:
                ms, residual = scipy_solve(system, plan.repeats)
                baseline = [ms, residual, ours.total_ms / ms]
            table.add(
                name,
                *(len(system.b), route(ours.report), ours.iterations, ours.total_ms, ours.residual),
                *baseline,
            )
    table.finish()
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
