"""What the two halves of solve.py share: the systems, sparsa's timed solve, and the tables."""

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import problems
import scipy.sparse as sp

import sparsa

RTOL = 1e-8
SOLVABLE = [name for name in problems.NAMES if name not in ("rmat", "scatter")]


@dataclass
class System:
    """The arrays are SciPy's and NumPy's, or CuPy's."""

    name: str
    matrix: Any
    b: Any
    coordinates: Any = None
    symmetric: bool = True

    def residual(self, x: Any, factor: float = 1) -> float:
        """For the matrix times `factor`, by the arrays' own library."""
        r = self.b - factor * (self.matrix @ x)
        return float((r * r).sum() / (self.b * self.b).sum()) ** 0.5


def split(spec: str) -> tuple[str, float]:
    name, _, scale = spec.partition("@")
    return name, float(scale or 1)


def load(folder: Path, spec: str) -> System:
    """From the file that problems.write_raw made."""
    with (folder / f"{spec}.raw").open("rb") as file:
        rows, cols, nnz = map(int, np.fromfile(file, np.int64, 3))
        offsets, columns = np.fromfile(file, np.int32, rows + 1), np.fromfile(file, np.int32, nnz)
        values, b = np.fromfile(file, np.float64, nnz), np.fromfile(file, np.float64, rows)
    name, _ = split(spec)
    system = System(spec, sp.csr_matrix((values, columns, offsets), (rows, cols)), b)
    system.symmetric = name != "convection3d"
    if name == "elasticity3d":
        system.coordinates = problems.elasticity3d_coordinates(round((rows / 3) ** (1 / 3)))
    return system


@dataclass
class Run:
    iterations: int
    residual: float
    total_ms: float
    setup_ms: float = 0
    # sparsa's alone: making its Csr, which is outside the total.
    import_ms: float = 0
    report: sparsa.Report | None = None


def median_run(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.total_ms)[len(runs) // 2]


class WrongAnswer(Exception):
    pass


def checked_residual(system: System, x: Any, factor: float = 1, reason: str = "") -> float:
    residual = system.residual(x, factor)
    # Another order of summation moves a residual at the tolerance by this much.
    limit = (1000 if reason == "precision_limit" else 1.001) * RTOL
    if not residual <= limit:
        raise WrongAnswer(f"the solve was reported converged, with a residual of {residual:.2e}")
    return residual


def timed(call: Callable[[], Any], wait: Callable[[], None] = lambda: None) -> tuple[float, Any]:
    """Wall milliseconds, and the result. `wait` waits for the device."""
    wait()
    start = time.perf_counter()
    result = call()
    wait()
    return 1e3 * (time.perf_counter() - start), result


@dataclass
class Plan:
    """What to run, and what has been noted on the way."""

    specs: list[str]
    folder: Path
    options: dict[str, Any]
    repeats: int
    baseline: bool
    device: str = "cpu"
    wait: Callable[[], None] = lambda: None
    hierarchies: dict[str, sparsa.Hierarchy] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def solver(self, matrix: sparsa.Csr, system: System, **more: Any) -> sparsa.Solver:
        options = {**self.options, **more}
        if options.get("coarsening") != "classical":  # which takes only one mode
            options["coordinates"] = system.coordinates
        return sparsa.Solver(matrix, device=self.device, **options)

    def solve(self, system: System) -> Run:
        # A new Csr each time, since one keeps the plans that a set-up made for it.
        import_ms, matrix = timed(lambda: sparsa.Csr(system.matrix), self.wait)
        setup_ms, solver = timed(lambda: self.solver(matrix, system), self.wait)
        solve_ms, x = timed(lambda: solver.solve(system.b), self.wait)
        report = solver.report
        residual = checked_residual(system, x, reason=report.reason)
        return Run(report.iterations, residual, setup_ms + solve_ms, setup_ms, import_ms, report)

    def measure(self, system: System) -> Run:
        """The median run, after one that warms up."""
        run = median_run([self.solve(system) for _ in range(1 + self.repeats)][1:])
        assert run.report is not None
        self.hierarchies[system.name] = run.report.hierarchy
        return run

    @contextlib.contextmanager
    def surviving(self, name: str) -> Iterator[None]:
        """One problem's failure does not cost the results of the others."""
        try:
            yield
        except (sparsa.ConvergenceError, WrongAnswer, ValueError, MemoryError) as error:
            self.failures.append(f"{name}: {error}")
            print(f"| {name} | FAILED: {error} |", flush=True)

    def describe_options(self) -> str:
        listed = ", ".join(f"{name}={value}" for name, value in self.options.items())
        return f"{listed or 'default options'}; the median of {self.repeats} after a warm-up"


def chosen(run: Run) -> str:
    """The preconditioner, or for multigrid how its first level was coarsened."""
    assert run.report is not None
    levels = run.report.hierarchy.levels
    return levels[0].method if levels else run.report.preconditioner


class Table:
    """Prints each row as it comes. `columns` gives each heading's format; None is left blank."""

    def __init__(
        self, columns: dict[str, str], means: tuple[str, ...] = (), first: str = "Problem"
    ) -> None:
        self._columns, self._means = columns, means
        self._rows: list[dict[str, Any]] = []
        print(f"\n| {first} | " + " | ".join(columns) + " |")
        print("|---|" + "".join("---|" if form == "s" else "--:|" for form in columns.values()))

    def add(self, name: str, *values: Any) -> None:
        self._rows.append(dict(zip(self._columns, values, strict=True)))
        self._print(name, self._rows[-1])

    def finish(self) -> None:
        """A column has a mean only if each row has a value in it."""
        means = {
            heading: statistics.geometric_mean(values)
            for heading in self._means
            if all(values := [row[heading] for row in self._rows]) and values
        }
        if means:
            self._print(f"Geometric mean of {len(self._rows)}", means)

    def _print(self, name: str, row: dict[str, Any]) -> None:
        cells = [
            "" if row.get(heading) is None else format(row[heading], form)
            for heading, form in self._columns.items()
        ]
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
