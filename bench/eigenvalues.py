"""Time eigsh on a GPU beside CuPy's eigensolvers, and print a Markdown table.

    python bench/eigenvalues.py --device cuda --keep /tmp/raw

Of a graph, which is made symmetric, the six largest pairs are sought; of any other problem, the ten
smallest. sparsa has default options, with the coordinates of elasticity3d, and its time includes
the set-up. CuPy is asked for the same relative residual of the innermost pair, as its tolerances
are absolute. The exit status is 1 if sparsa's pairs are wrong, or CuPy finds better values.
"""

import statistics
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cupy
from arguments import planned, solve_parser
from solve_cuda import cupy_linalg, on_gpu
from solve_support import RTOL, SOLVABLE, Plan, Table, WrongAnswer, load, split, timed

import sparsa

PROBLEMS = ["poisson3d@0.5", "porous3d@0.5", "rmat"]
GRAPHS = ["rmat", "scatter"]
AGREEMENT = 1e-6

Pairs = tuple[Any, Any]


def residuals(matrix: Any, pairs: Pairs) -> Any:
    values, vectors = pairs
    return cupy.linalg.norm(matrix @ vectors - vectors * values, axis=0)


@dataclass
class Task:
    matrix: Any
    count: int
    which: str
    coordinates: Any = None

    def run(self) -> Any:
        # A new Csr each time, since one keeps the plans that were made for it.
        return sparsa.eigsh(
            sparsa.Csr(self.matrix),
            self.count,
            which=self.which,
            coordinates=self.coordinates,
            return_report=True,
        )


def task_for(plan: Plan, spec: str) -> Task:
    system = on_gpu(load(plan.folder, spec))
    if split(spec)[0] in GRAPHS:
        return Task((system.matrix + system.matrix.T).tocsr(), 6, "largest")
    return Task(system.matrix, 10, "smallest", system.coordinates)


@dataclass
class Way:
    """One of CuPy's. `run` takes the most iterations; `trial` of them tell what one costs."""

    name: str
    run: Callable[[int], Pairs]
    trial: int


def cupy_ways(task: Task, values: Any) -> list[Way]:
    matrix, smallest = task.matrix, task.which == "smallest"
    # The innermost pair is the last to converge.
    target = RTOL * abs(float(values[-1 if smallest else 0]))
    start = cupy.random.default_rng(0).standard_normal((matrix.shape[0], task.count))

    def lobpcg(most: int) -> Any:
        inverse = 1 / matrix.diagonal()
        jacobi = cupy_linalg.LinearOperator(
            matrix.shape, lambda r: inverse * r, matmat=lambda r: inverse[:, None] * r, dtype=float
        )
        return cupy_linalg.lobpcg(
            matrix, start.copy(), M=jacobi, tol=target, maxiter=most, largest=False
        )

    def lanczos(basis: int | None, most: int) -> Any:
        # Its tolerance is for the norm of all residuals together.
        tolerance, first = target * task.count**0.5, start[:, 0].copy()
        which = "SA" if smallest else "LA"
        return cupy_linalg.eigsh(
            matrix, task.count, which=which, v0=first, ncv=basis, maxiter=most, tol=tolerance
        )

    ways = [
        Way("eigsh", partial(lanczos, None), 200),
        Way("eigsh, ncv=80", partial(lanczos, 80), 220),
    ]
    return [Way("lobpcg with Jacobi", lobpcg, 20), *ways] if smallest else ways


def measure(plan: Plan, call: Callable[[], Any], seconds: float) -> tuple[float, Any]:
    """The median milliseconds of the repeats that begin within `seconds`, and the last result."""
    times: list[float] = []
    while len(times) < plan.repeats and sum(times) <= 1e3 * seconds:
        ms, result = timed(call, plan.wait)
        times.append(ms)
    return statistics.median(times), result


def compare(way: Way, plan: Plan, task: Task, values: Any, cap: float) -> tuple[float, float, str]:
    """Its milliseconds, its worst relative residual, and how it ended."""
    way.run(2)
    trial_ms, _ = timed(partial(way.run, way.trial), plan.wait)
    most = max(way.trial, round(way.trial * 1e3 * cap / trial_ms))
    ms, pairs = measure(plan, partial(way.run, most), cap / 4)
    norms = residuals(task.matrix, pairs)
    lag = (cupy.sort(pairs[0]) - values) / abs(values) * (1 if task.which == "smallest" else -1)
    if lag.min() < -AGREEMENT and norms.max() < AGREEMENT * abs(values).min():
        raise WrongAnswer(f"CuPy's {way.name} found better values: {pairs[0]}, not {values}")
    if not norms.max() <= RTOL * abs(values).max() * task.count**0.5:
        ending = "unfinished: a lower bound"
    elif missed := int((lag > AGREEMENT).sum()):
        ending = f"{missed} values are not the {task.which}"
    else:
        ending = "agrees"
    return ms, float((norms / abs(pairs[0])).max()), ending


def run(plan: Plan, cap: float) -> None:
    columns = {"Way": "s", "ms": ",.1f", "Residual": ".1e", "Over sparsa": ".1f", "Outcome": "s"}
    table = Table(columns)
    for spec in plan.specs:
        with plan.surviving(spec):
            task = task_for(plan, spec)
            task.run()
            our_ms, (*pairs, report) = measure(plan, task.run, cap)
            values, vectors = map(cupy.asarray, pairs)
            residual = float((residuals(task.matrix, (values, vectors)) / abs(values)).max())
            overlap = float(abs(vectors.T @ vectors - cupy.eye(task.count)).max())
            if not (residual <= 1.001 * RTOL and overlap <= 1e-10):
                raise WrongAnswer(f"a residual of {residual:.1e}, and an overlap of {overlap:.1e}")
            steps = f"{report.iterations} steps of {report.method}"
            table.add(spec, "sparsa", our_ms, residual, None, steps)
            for way in cupy_ways(task, values) if plan.baseline else []:
                ms, residual, ending = compare(way, plan, task, values, cap)
                table.add(spec, f"CuPy's {way.name}", ms, residual, ms / our_ms, ending)


def main() -> int:
    parser = solve_parser(__doc__, PROBLEMS, SOLVABLE + GRAPHS)
    parser.add_argument("--cap", type=float, default=4, help="about the seconds for a run of CuPy")
    parser.add_argument("--no-baseline", action="store_true", help="do not run CuPy's solvers")
    arguments = parser.parse_args()
    if arguments.device != "cuda":
        parser.error("this compares with CuPy, so it needs --device cuda")
    warnings.filterwarnings("ignore", module="cupyx")
    with planned(arguments) as plan:
        plan.baseline = not arguments.no_baseline
        run(plan, arguments.cap)
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
