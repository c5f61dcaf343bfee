"""Time method="auto" against each sensible explicit choice, and print a Markdown table.

    python bench/choices.py --device cuda --keep /tmp/raw

Times are set-up plus solve, in milliseconds. A choice whose solve outlasts twice auto's total is
cut short by `time_limit`, and shown as ">". The exit status is 1 if auto failed.
"""

import argparse
import dataclasses
import sys
import tempfile
from pathlib import Path

from run import scaled, write_missing
from solve import CPU_SCALE
from solve_support import SOLVABLE, Plan, System, Table, load

import sparsa

CAP = 2
SYMMETRIC = ["cg+amg", "minres+amg", "cg+jacobi", "cg+chebyshev", "cg+ic"]
NONSYMMETRIC = ["bicgstab+amg", "gmres+amg", "bicgstab+jacobi", "bicgstab+ilu", "gmres+ilu"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=["cuda", "cpu"], required=True)
    parser.add_argument(
        "--problems",
        type=lambda text: text.split(","),
        default=SOLVABLE,
        metavar="NAME[@SCALE],...",
    )
    parser.add_argument(
        "--scale", type=float, help=f"for problems that state none (default 1; {CPU_SCALE} on cpu)"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the median of so many is reported")
    parser.add_argument("--keep", type=Path, help="keep the raw files (4 GB) here, and reuse them")
    arguments = parser.parse_args()
    for spec in arguments.problems:
        if spec.partition("@")[0] not in SOLVABLE:
            parser.error(f"no problem {spec!r}; there are {', '.join(SOLVABLE)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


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
    arguments = parse_arguments()
    on_cpu = arguments.device == "cpu"
    specs = scaled(arguments.problems, arguments.scale or (CPU_SCALE if on_cpu else None))
    with tempfile.TemporaryDirectory(prefix="sparsa-bench-") as scratch:
        plan = Plan(specs, arguments.keep or Path(scratch), {}, arguments.repeats, baseline=False)
        plan.folder.mkdir(parents=True, exist_ok=True)
        write_missing(plan.folder, set(specs))
        if not on_cpu:
            import cupy
            from solve_cuda import on_gpu

            plan.device, plan.wait = "cuda", cupy.cuda.runtime.deviceSynchronize
        columns = {"Auto took": "s", "Auto, ms": ",.1f", "Best": "s", "Best, ms": ",.1f"}
        table = Table({**columns, "Auto / best": ".2f", "Each, ms": "s"}, means=("Auto / best",))
        for spec in specs:
            system = load(plan.folder, spec)
            with plan.surviving(spec):
                compare(plan, system if on_cpu else on_gpu(system), table)
        table.finish()
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
