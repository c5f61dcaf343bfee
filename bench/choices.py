"""Time method="auto" against each sensible explicit choice, and print a Markdown table.

    python bench/choices.py --device cuda --keep /tmp/raw

Times are set-up plus solve, in milliseconds. A choice whose solve outlasts twice auto's total is
cut short by `time_limit`, and shown as ">". The exit status is 1 if auto failed.
"""

import dataclasses
import sys

from arguments import planned, solve_parser
from solve_support import Plan, System, Table, load

import sparsa

CAP = 2
SYMMETRIC = ["cg+amg", "minres+amg", "cg+jacobi", "cg+chebyshev", "cg+ic"]
NONSYMMETRIC = ["bicgstab+amg", "gmres+amg", "bicgstab+jacobi", "bicgstab+ilu", "gmres+ilu"]


def time_choice(plan: Plan, system: System, choice: str, cap_ms: float) -> float | str:
    """Milliseconds; or ">", or the reason why it failed."""
    method, preconditioner = choice.split("+")
    options = {"method": method, "preconditioner": preconditioner, "time_limit": cap_ms / 1e3}
    explicit = dataclasses.replace(plan, options=options)
    # Its kernels load on first use, which must not count against the limit.
    warming = dataclasses.replace(plan, options={**options, "time_limit": None, "maxiter": 1})
    for each in (warming, explicit):
        try:
            return each.measure(system).total_ms
        except sparsa.ConvergenceError as error:
            reason = error.report.reason
    return ">" if reason == "time_limit" else reason


def compare(plan: Plan, system: System, table: Table) -> None:
    auto = plan.measure(system)
    assert auto.report is not None
    times = {
        choice: time_choice(plan, system, choice, CAP * auto.total_ms)
        for choice in (SYMMETRIC if system.symmetric else NONSYMMETRIC)
    }
    finished = {choice: ms for choice, ms in times.items() if isinstance(ms, float)}
    best = min(finished, key=finished.__getitem__, default=None)
    listed = [f"{name} {ms if isinstance(ms, str) else f'{ms:.1f}'}" for name, ms in times.items()]
    table.add(
        system.name,
        *(f"{auto.report.method}+{auto.report.preconditioner}", auto.total_ms, best),
        *((finished[best], auto.total_ms / finished[best]) if best else (None, None)),
        ", ".join(listed),
    )


def main() -> int:
    with planned(solve_parser(__doc__).parse_args()) as plan:
        on_cpu = plan.device == "cpu"
        if not on_cpu:
            from solve_cuda import on_gpu
        columns = {"Auto took": "s", "Auto, ms": ",.1f", "Best": "s", "Best, ms": ",.1f"}
        table = Table({**columns, "Auto / best": ".2f", "Each, ms": "s"}, means=("Auto / best",))
        for spec in plan.specs:
            system = load(plan.folder, spec)
            with plan.surviving(spec):
                compare(plan, system if on_cpu else on_gpu(system), table)
        table.finish()
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
