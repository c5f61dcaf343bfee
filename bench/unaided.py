"""Time solve(A, b) on the systems of hard.py beside cuDSS, and print Markdown tables.

    python bench/unaided.py --device cuda --cudss FOLDER [NAME[@SCALE]...]

sparsa gets no options, apart from maxwell3d's gradient and coordinates; "maxwell3d-bare" lacks
those too. Times include the set-up, with the data already on the device. The residual is SciPy's.
An iteration's error is that of the worst field, against sparsa's direct solver. The second table is
of the systems that auto iterated on. The exit status is 1 if an answer is wrong.
"""

import argparse
import contextlib
import pickle
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import direct
import hard
import numpy as np
from direct_solvers import Problem, Symmetry
from pool_watermark import PoolWatermark
from solve_support import RTOL, Run, Table, median_run, split, timed

import sparsa

ERROR = 1e-5
BARE = "-bare"


def file_of(keep: Path, spec: str) -> Path:
    name, scale = split(spec)
    return keep / f"{name.removesuffix(BARE)}@{scale}.pickle"


def generate(file: Path) -> None:
    if not file.exists():
        unfinished = file.with_suffix(".partial")
        unfinished.write_bytes(pickle.dumps(hard.make(*split(file.stem))))
        unfinished.replace(file)


def halved(spec: str) -> str:
    name, scale = split(spec)
    return f"{name}@{scale / 2}"


class Case:
    def __init__(self, keep: Path, spec: str, device: str) -> None:
        self.system: hard.System = pickle.loads(file_of(keep, spec).read_bytes())
        self.device, self.b = device, sparsa.Vector(self.system.b, device=device)
        self.hints: dict[str, Any] = {}
        if "gradient" in self.system.hints and BARE not in spec:
            self.hints = {
                "gradient": sparsa.Csr(self.system.hints["gradient"]).to(device),
                "coordinates": sparsa.Dense(self.system.hints["coordinates"], device=device),
            }

    def matrix(self) -> sparsa.Csr:
        """A new one each time, since it keeps the plans that a set-up made for it."""
        return sparsa.Csr(self.system.a).to(self.device)

    def solve(self, matrix: sparsa.Csr, **options: Any) -> tuple[hard.Array, Run]:
        call = partial(sparsa.solve, matrix, self.b, return_report=True, **self.hints, **options)
        ms, (x, report) = timed(call, partial(sparsa.synchronize, self.device))
        run = Run(report.iterations, report.residual, ms, 1e3 * report.setup_seconds, report=report)
        return np.array(x.to("cpu")), run

    def error(self, x: hard.Array) -> float:
        right = self.solve(self.matrix(), method="direct")[0]
        labels = self.system.hints.get("fields", np.zeros(len(x)))
        fields = (labels == label for label in np.unique(labels))
        return max(float(abs(x - right)[each].max() / abs(right[each]).max()) for each in fields)

    def peak_over_csr(self) -> float | None:
        if self.device == "cpu":
            return None
        matrix, a = self.matrix(), self.system.a
        watermark = PoolWatermark(self.device)
        self.solve(matrix)
        return float(watermark.peak() / ((4 + a.dtype.itemsize) * a.nnz + 4 * a.shape[0]))


def peer_ms(make: direct.Maker, system: hard.System, seconds: float) -> float:
    a = system.a.sorted_indices()
    ones = np.ones(a.shape[0])
    return direct.measure(make, Problem(a, a @ ones, Symmetry.guess(a)), ones, seconds).whole_ms


def print_tables(arguments: argparse.Namespace, keep: Path) -> bool:
    specs, device = arguments.systems, arguments.device
    with ProcessPoolExecutor(4 if device == "cpu" else None) as pool:
        list(pool.map(generate, {file_of(keep, s) for s in [*specs, *map(halved, specs)]}))
    cudss = direct.installed_peers(arguments).get("cuDSS")
    if cudss:
        peer_ms(cudss, hard.make("kkt2d", 0.06), 0)
    table = Table(
        {"Rows": ",d", "Choice": "s", "Attempts": "d", "Iterations": "d", "Set-up, ms": ",.1f"}
        | {"sparsa, ms": ",.1f", "cuDSS, ms": ",.1f", "Speed-up": ".1f"}
        | {"Residual": ".0e", "Error": ".0e"},
        ("sparsa, ms", "cuDSS, ms", "Speed-up"),
    )
    right, iterated = True, []
    for spec in specs:
        case = Case(keep, spec, device)
        x = case.solve(case.matrix())[0]
        run = median_run([case.solve(case.matrix())[1] for _ in range(arguments.repeats)])
        assert run.report is not None
        error, report, (a, b, _) = None, run.report, case.system
        residual = float(np.linalg.norm(b - a @ x) / np.linalg.norm(b))
        right = right and (residual <= RTOL or report.reason == "precision_limit")
        if report.method != "direct":
            error = case.error(x)
            right = right and error <= ERROR
            half = Case(keep, halved(spec), device)
            before = half.solve(half.matrix(), method=report.method, preconditioner=report.tree)[1]
            iterated.append((spec, before.iterations, run.iterations, case.peak_over_csr()))
        sparsa.release_memory(device)
        theirs = peer_ms(cudss, case.system, arguments.seconds) if cudss else None
        choice = f"{report.method} + {report.preconditioner}".removesuffix(" + none")
        table.add(
            *(spec, len(x), choice, len(report.attempts), run.iterations, run.setup_ms),
            *(run.total_ms, theirs, theirs and theirs / run.total_ms, residual, error),
        )
    table.finish()
    table = Table({"Iterations, half the edge": "d", "Iterations": "d", "Peak over CSR": ".1f"})
    for row in iterated:
        table.add(*row)
    return right


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("systems", nargs="*", metavar="SYSTEM", default=list(hard.NAMES))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cudss", type=Path, help="the folder of libcudss.so.1")
    parser.add_argument("--keep", type=Path, help="keep the systems here, and reuse them")
    parser.add_argument("--repeats", type=int, default=3, help="after one that warms up")
    parser.add_argument("--seconds", type=float, default=2, help="cuDSS starts no run after this")
    parser.set_defaults(peers=["cudss"])
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        keep = arguments.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        keep.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if print_tables(arguments, keep) else 1)


if __name__ == "__main__":
    main()
