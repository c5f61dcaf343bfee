"""Time LSMR beside CuPy's on a GPU, for the same iterations, and print a Markdown table.

The exit status is 1 if a run ended early, or if the two residuals differ.
"""

import statistics
import sys
from functools import partial
from typing import Any

import problems
from arguments import planned, solve_parser
from iterate import Baseline, cupy_baseline, per_iteration
from solve_support import SOLVABLE, Plan, System, Table, WrongAnswer, load, timed

import sparsa

STORED = ["convection3d", "elasticity3d", "cloud3d", "rmat"]
GRADIENT_EDGE = 160
# The difference between the two runs leaves out what a solve costs only once.
COUNTS = (16, 96)


def ours(matrix: sparsa.Csr, system: System, count: int) -> tuple[Any, sparsa.Report]:
    try:
        sparsa.lstsq(matrix, system.b, scaling="none", rtol=0, maxiter=count)
    except sparsa.ConvergenceError as error:
        if error.report.iterations == count:
            return error.x, error.report
    raise WrongAnswer("it ended early")


def theirs(baseline: Baseline, system: System, count: int) -> Any:
    x, _, iterations, *_ = baseline.linalg.lsmr(
        system.matrix, system.b, atol=0, btol=0, conlim=0, maxiter=count
    )
    if iterations != count:
        raise WrongAnswer("CuPy's ended early")
    return x


def compare(plan: Plan, baseline: Baseline, system: System) -> list[Any]:
    matrix, many = sparsa.Csr(system.matrix), COUNTS[1]
    our_us, (x, _) = per_iteration(plan, {n: partial(ours, matrix, system, n) for n in COUNTS})
    their_us, y = per_iteration(plan, {n: partial(theirs, baseline, system, n) for n in COUNTS})
    residuals = system.residual(x), system.residual(y)
    # Rounding moves them this much once the basis has lost its orthogonality.
    if not abs(residuals[0] - residuals[1]) <= 1e-2 * residuals[1]:
        raise WrongAnswer("the residuals are {:.4e} and {:.4e}".format(*residuals))

    # A new Csr each time, since one keeps its transpose and the plans of its products.
    fresh = [
        timed(partial(ours, sparsa.Csr(system.matrix), system, many), plan.wait)
        for _ in range(plan.repeats)
    ]
    setup_ms = statistics.median(1e3 * report.setup_seconds for _, (_, report) in fresh)
    their_ms = statistics.median(
        timed(partial(theirs, baseline, system, many), plan.wait)[0] for _ in range(plan.repeats)
    )
    whole = their_ms / statistics.median(ms for ms, _ in fresh)
    shape = "{:,} × {:,}".format(*matrix.shape)
    return [shape, our_us, their_us, their_us / our_us, setup_ms, whole, *residuals]


def main() -> int:
    parser = solve_parser(__doc__, STORED, [*SOLVABLE, "rmat"])
    arguments = parser.parse_args()
    if arguments.device != "cuda":
        parser.error("CuPy needs --device cuda")
    with planned(arguments) as plan:
        baseline = cupy_baseline()
        gradient = problems.gradient3d(GRADIENT_EDGE)
        systems = [System("gradient3d", gradient, problems.rhs(gradient.shape[0]))]
        systems += [load(plan.folder, spec) for spec in plan.specs]

    print(
        f"float64, no scaling; iterations {COUNTS[0]} to {COUNTS[1]}, and the residual after them"
    )
    whole = "Whole call, × CuPy"
    columns = {"Shape": "s", "Iteration, µs": ",.0f", "CuPy, µs": ",.0f", "× CuPy": ".2f"}
    columns |= {"Set-up, ms": ".1f", whole: ".2f", "Residual": ".6f", "Its residual": ".6f"}
    table = Table(columns, means=("× CuPy", whole))
    for system in systems:
        with plan.surviving(system.name):
            table.add(system.name, *compare(plan, baseline, baseline.place(system)))
    table.finish()
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
