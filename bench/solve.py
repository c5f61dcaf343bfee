"""Time whole solves to a true relative residual of 1e-8, and print Markdown tables.

    python bench/solve.py --device cuda --keep /tmp/raw    beside CuPy's Jacobi-preconditioned CG
    python bench/solve.py --device cpu                     beside PyAMG's smoothed aggregation

The exit status is 1 if one of sparsa's solves failed.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from run import scaled
from solve_support import SOLVABLE, Plan

CPU_SCALE = 0.3


def option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, {"maxiter": int, "block_size": int}.get(name, str)(value)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=["cuda", "cpu"], required=True)
    parser.add_argument(
        "--problems",
        type=lambda text: [spec for spec in text.split(",") if spec],
        default=SOLVABLE,
        metavar="NAME[@SCALE],...",
    )
    parser.add_argument(
        "--scale", type=float, help=f"for problems that state none (default 1; {CPU_SCALE} on cpu)"
    )
    parser.add_argument(
        "--option",
        type=option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one of Solver's, other than the device and the tolerances; may be repeated",
    )
    parser.add_argument("--repeats", type=int, default=3, help="the median of so many is reported")
    parser.add_argument("--no-baseline", action="store_true", help="do not run CuPy or PyAMG")
    parser.add_argument("--no-reuse", action="store_true", help="cuda: skip the second table")
    parser.add_argument("--hierarchy", action="store_true", help="print each hierarchy at the end")
    parser.add_argument("--keep", type=Path, help="keep the raw files (4 GB) here, and reuse them")
    parser.add_argument(
        "--matrices",
        type=Path,
        help="cpu: also solve each NAME.mtx.gz here whose kind is spd in the folder's INDEX.tsv",
    )
    arguments = parser.parse_args()
    for spec in arguments.problems:
        if spec.partition("@")[0] not in SOLVABLE:
            parser.error(f"no problem {spec!r}; there are {', '.join(SOLVABLE)}")
    if fixed := {"device", "rtol", "atol"} & dict(arguments.option).keys():
        parser.error(f"--option cannot set {min(fixed)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.matrices and not (arguments.matrices / "INDEX.tsv").is_file():
        parser.error(f"{arguments.matrices} has no INDEX.tsv")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    on_cpu = arguments.device == "cpu"
    with tempfile.TemporaryDirectory(prefix="sparsa-bench-") as scratch:
        plan = Plan(
            specs=scaled(arguments.problems, arguments.scale or (CPU_SCALE if on_cpu else None)),
            folder=arguments.keep or Path(scratch),
            options=dict(arguments.option),
            repeats=arguments.repeats,
            baseline=not arguments.no_baseline,
        )
        plan.folder.mkdir(parents=True, exist_ok=True)
        # Each needs libraries that the other's machine may lack.
        if on_cpu:
            import solve_cpu

            solve_cpu.run(plan, arguments.matrices)
        else:
            import solve_cuda

            solve_cuda.run(plan, reuse=not arguments.no_reuse)
    if arguments.hierarchy:
        for name, hierarchy in plan.hierarchies.items():
            print(f"\n{name}\n\n```\n{hierarchy}\n```")
    for failure in plan.failures:
        print(f"\nFAILED {failure}")
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
