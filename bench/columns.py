"""Time a solve of many right-hand sides beside one solve for each, and print a Markdown table.

    python bench/columns.py --device cuda --keep /tmp/raw

Both ways use one set-up, which is not timed, and every column's residual is checked.
"""

import dataclasses
import statistics
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from arguments import planned, solve_parser
from solve_support import Plan, System, Table, checked_residual, load, timed

import sparsa


def compare(plan: Plan, system: System, count: int, table: Table) -> None:
    # The first is the problem's own b, and the rest are drawn as it is.
    columns = list(np.random.default_rng(0).random((count, len(system.b))))
    arrays: Any = np
    if plan.device == "cuda":
        import cupy as arrays
        from solve_cuda import on_gpu

        system, columns = on_gpu(system), [arrays.asarray(column) for column in columns]
    block = arrays.stack(columns, axis=1)
    solver = plan.solver(sparsa.Csr(system.matrix), system)

    def measure(solve: Callable[[], Any]) -> float:
        times = []
        for _ in range(1 + plan.repeats):
            milliseconds, answers = timed(solve, plan.wait)
            times.append(milliseconds)
        for b, x in zip(columns, answers, strict=True):
            checked_residual(dataclasses.replace(system, b=b), arrays.ascontiguousarray(x))
        return statistics.median(times[1:])

    apart = measure(lambda: [solver.solve(b) for b in columns])
    together = measure(lambda: solver.solve(block).T)
    table.add(system.name, solver.report.iterations, apart, together, apart / together)


def main() -> int:
    parser = solve_parser(__doc__)
    parser.add_argument("--columns", type=int, default=16)
    arguments = parser.parse_args()
    with planned(arguments) as plan:
        times = {"One by one, ms": ",.1f", "Together, ms": ",.1f", "Speed-up": ".2f"}
        table = Table({"Iterations": "d", **times}, means=("Speed-up",))
        for spec in plan.specs:
            with plan.surviving(spec):
                compare(plan, load(plan.folder, spec), arguments.columns, table)
        table.finish()
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
