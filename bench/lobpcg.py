"""Time the ten smallest eigenpairs on a GPU beside CuPy's, and print a Markdown table.

    python bench/lobpcg.py --device cuda --keep /tmp/raw

sparsa has default options, with the coordinates of elasticity3d, and its time includes the set-up. CuPy is asked for the same relative
residual, in the most lenient way that its absolute tolerances allow. The exit status is 1 if
sparsa's pairs are wrong, or are beaten by smaller values of CuPy's.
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
from solve_support import RTOL, Plan, System, Table, WrongAnswer, load, timed

import sparsa

PROBLEMS = ["poisson3d@0.5", "porous3d@0.5"]
COUNT = 10
AGREEMENT = 1e-6

Pairs = tuple[Any, Any]


def residuals(matrix: Any, pairs: Pairs) -> Any:
    values, vectors = pairs
    return cupy.linalg.norm(matrix @ vectors - vectors * values, axis=0)


@dataclass
class Way:
    """One of CuPy's. `run` takes the most iterations; `trial` of them tell what one costs."""

    name: str
    run: Callable[[int], Pairs]
    trial: int


def cupy_ways(matrix: Any, values: Any) -> list[Way]:
    rows = matrix.shape[0]
    start = cupy.random.default_rng(0).standard_normal((rows, COUNT))
    inverse = 1 / matrix.diagonal()
    jacobi = cupy_linalg.LinearOperator(
        matrix.shape, lambda r: inverse * r, matmat=lambda r: inverse[:, None] * r, dtype=float
    )

    def lobpcg(most: int) -> Any:
        tolerance = RTOL * float(values.max())
        return cupy_linalg.lobpcg(
            matrix, start.copy(), M=jacobi, tol=tolerance, maxiter=most, largest=False
        )

    def lanczos(basis: int | None, most: int) -> Any:
        # Its tolerance is for the norm of all residuals together.
        tolerance, first = RTOL * float(cupy.linalg.norm(values)), start[:, 0].copy()
        return cupy_linalg.eigsh(
            matrix, COUNT, which="SA", v0=first, ncv=basis, maxiter=most, tol=tolerance
        )

    return [
        Way("lobpcg with Jacobi", lobpcg, 20),
        Way("eigsh", partial(lanczos, None), 200),
        Way("eigsh, ncv=80", partial(lanczos, 80), 220),
    ]


def compare(way: Way, plan: Plan, matrix: Any, values: Any, cap: float) -> tuple[float, float, str]:
    """Its milliseconds, its worst relative residual, and how it ended."""
    way.run(2)
    trial_ms, _ = timed(lambda: way.run(way.trial), plan.wait)
    most = max(way.trial, round(way.trial * 1e3 * cap / trial_ms))
    ms, pairs = timed(lambda: way.run(most), plan.wait)
    norms = residuals(matrix, pairs)
    excess = (cupy.sort(pairs[0]) - values) / abs(values)
    if excess.min() < -AGREEMENT and norms.max() < AGREEMENT * abs(values).min():
        raise WrongAnswer(f"CuPy's {way.name} found smaller values: {pairs[0]}, not {values}")
    if not norms.max() <= 2 * RTOL * cupy.linalg.norm(values):
        ending = "unfinished: a lower bound"
    elif missed := int((excess > AGREEMENT).sum()):
        ending = f"{missed} values are not the smallest"
    else:
        ending = "agrees"
    return ms, float((norms / abs(pairs[0])).max()), ending


def measure(plan: Plan, system: System) -> tuple[float, Any]:
    """The median milliseconds after a warm-up, and the last result."""
    times = []
    for _ in range(1 + plan.repeats):
        # A new Csr each time, since one keeps the plans that were made for it.
        ms, result = timed(
            partial(
                sparsa.eigsh,
                sparsa.Csr(system.matrix),
                COUNT,
                coordinates=system.coordinates,
                return_report=True,
            ),
            plan.wait,
        )
        times.append(ms)
    return statistics.median(times[1:]), result


def run(plan: Plan, cap: float) -> None:
    columns = {"Way": "s", "ms": ",.1f", "Residual": ".1e", "Over sparsa": ".1f", "Outcome": "s"}
    table = Table(columns)
    for spec in plan.specs:
        with plan.surviving(spec):
            system = on_gpu(load(plan.folder, spec))
            matrix = system.matrix
            our_ms, (*pairs, report) = measure(plan, system)
            values, vectors = map(cupy.asarray, pairs)
            residual = float((residuals(matrix, (values, vectors)) / abs(values)).max())
            overlap = float(abs(vectors.T @ vectors - cupy.eye(COUNT)).max())
            if not (residual <= 1.001 * RTOL and overlap <= 1e-10):
                raise WrongAnswer(f"a residual of {residual:.1e}, and an overlap of {overlap:.1e}")
            table.add(spec, "sparsa", our_ms, residual, None, f"{report.iterations} steps")
            for way in cupy_ways(matrix, values) if plan.baseline else []:
                ms, residual, ending = compare(way, plan, matrix, values, cap)
                table.add(spec, f"CuPy's {way.name}", ms, residual, ms / our_ms, ending)


def main() -> int:
    parser = solve_parser(__doc__, PROBLEMS)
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
