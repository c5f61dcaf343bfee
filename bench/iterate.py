"""Time an iteration of GMRES(30) and BiCGSTAB with Jacobi, and print Markdown tables.

    python bench/iterate.py --device cuda --keep /tmp/raw    beside CuPy's
    python bench/iterate.py --device cpu                     beside SciPy's

The exit status is 1 if a run ended early, or if GMRES's residual differed from its baseline's on a
matrix with a constant diagonal.
"""

import inspect
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import scipy.sparse.linalg
from arguments import planned, solve_parser
from solve_support import Plan, System, Table, WrongAnswer, load, timed

import sparsa

PROBLEMS = ["convection3d", "poisson2d", "porous3d", "cloud3d"]
RESTART = 30
# Each method is run for both counts. The difference leaves out what a solve costs only once.
COUNTS = {"gmres": (RESTART, 3 * RESTART), "bicgstab": (10, 50)}
UNREACHABLE = 1e-30


@dataclass
class Baseline:
    name: str
    linalg: Any
    bicgstab: Callable[..., Any]
    place: Callable[[System], System] = lambda system: system

    def solve(self, method: str, system: System, inverse: Any, count: int) -> Any:
        function = self.linalg.gmres if method == "gmres" else self.bicgstab
        tolerance = "rtol" if "rtol" in inspect.signature(function).parameters else "tol"
        matrix = system.matrix
        jacobi = self.linalg.LinearOperator(matrix.shape, lambda r: inverse * r, dtype=float)
        options: dict[str, Any] = {tolerance: UNREACHABLE, "maxiter": count, "M": jacobi}
        if method == "bicgstab":
            return function(matrix, system.b, callback=lambda _: None, **options)[0]
        if self.linalg is not scipy.sparse.linalg:
            return function(matrix, system.b, restart=RESTART, **options)[0]
        # SciPy counts cycles, and would precondition on the left.
        options.update(maxiter=count // RESTART, M=None)
        product = self.linalg.aslinearoperator(matrix) @ jacobi
        return inverse * function(product, system.b, restart=RESTART, **options)[0]


def cupy_baseline() -> Baseline:
    import cupy
    from solve_cuda import cupy_linalg, on_gpu, textbook_bicgstab

    model = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    print(f"{model}, CuPy {cupy.__version__}")
    if not hasattr(cupy_linalg, "bicgstab"):
        print("This CuPy has no bicgstab, so that is the textbook loop on its arrays.")
    return Baseline(
        "CuPy", cupy_linalg, getattr(cupy_linalg, "bicgstab", textbook_bicgstab), on_gpu
    )


def run_to_cap(solver: sparsa.Solver, system: System, count: int) -> Any:
    try:
        x = solver.solve(system.b)
    except sparsa.ConvergenceError as error:
        x = error.x
    if solver.report.iterations != count:
        raise WrongAnswer(f"it ended early: {solver.report.message}")
    return x


def per_iteration(plan: Plan, solves: dict[int, Callable[[], Any]]) -> tuple[float, Any]:
    """Microseconds, from a solve for each of two counts; and the longer one's answer."""
    medians = []
    for solve in solves.values():
        x = solve()
        medians.append(statistics.median(timed(solve, plan.wait)[0] for _ in range(plan.repeats)))
    few, many = solves
    return 1e3 * (medians[1] - medians[0]) / (many - few), x


def compare(plan: Plan, baseline: Baseline, method: str, system: System) -> list[Any]:
    matrix, inverse = sparsa.Csr(system.matrix), 1 / system.matrix.diagonal()
    ours: dict[int, Callable[[], Any]] = {}
    theirs: dict[int, Callable[[], Any]] = {}
    # The baselines restart plainly, and the iterates are compared.
    options: dict[str, Any] = {"deflation": 0} if method == "gmres" else {}
    for count in COUNTS[method]:
        solver = sparsa.Solver(
            matrix, method, "jacobi", plan.device, rtol=UNREACHABLE, maxiter=count, **options
        )
        ours[count] = partial(run_to_cap, solver, system, count)
        theirs[count] = partial(baseline.solve, method, system, inverse, count)
    our_us, x = per_iteration(plan, ours)
    their_us, y = per_iteration(plan, theirs)
    residuals = system.residual(x), system.residual(y)
    # Where rows differ in size sparsa may weigh them, and then minimises another norm.
    comparable = method == "gmres" and bool(inverse.min() == inverse.max())
    if comparable and not abs(residuals[0] - residuals[1]) <= 1e-3 * residuals[1] + 1e-12:
        raise WrongAnswer("the residuals are {:.4e} and {:.4e}".format(*residuals))
    return [matrix.shape[0], our_us, their_us, their_us / our_us, *residuals]


def main() -> int:
    with planned(solve_parser(__doc__, PROBLEMS).parse_args()) as plan:
        if plan.device == "cpu":
            baseline = Baseline("SciPy", scipy.sparse.linalg, scipy.sparse.linalg.bicgstab)
        else:
            baseline = cupy_baseline()
        systems = [baseline.place(load(plan.folder, spec)) for spec in plan.specs]

    print(f"float64, Jacobi; the median of {plan.repeats} after a warm-up")
    for method, (few, many) in COUNTS.items():
        print(f"\n{method}: the time of iterations {few} to {many}, and the residual after them")
        speedup = f"× {baseline.name}"
        table = Table(
            {
                "Rows": ",d",
                "Iteration, µs": ",.0f",
                f"{baseline.name}, µs": ",.0f",
                speedup: ".2f",
                "Residual": ".3e",
                "Its residual": ".3e",
            },
            means=(speedup,),
        )
        for system in systems:
            with plan.surviving(system.name):
                table.add(system.name, *compare(plan, baseline, method, system))
        table.finish()
    print("\nWhere a run has raised the residual, sparsa returns its start, with residual 1.")
    print("Where rows differ much in size sparsa weighs them, so its iterates are other ones.")
    for failure in plan.failures:
        print(f"\nFAILED {failure}")
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
