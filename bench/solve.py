"""Time whole solves to a true relative residual of 1e-8, and print Markdown tables.

    python bench/solve.py --device cuda --keep /tmp/raw    beside CuPy's Jacobi-preconditioned CG
    python bench/solve.py --device cpu                     beside PyAMG's smoothed aggregation

The exit status is 1 if one of sparsa's solves failed.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from arguments import planned, solve_parser


def option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, {"maxiter": int, "block_size": int}.get(name, str)(value)


def parse_arguments() -> argparse.Namespace:
    parser = solve_parser(__doc__)
    parser.add_argument(
        "--option",
        type=option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one of Solver's, other than the device and the tolerances; may be repeated",
    )
    parser.add_argument("--no-baseline", action="store_true", help="do not run CuPy or PyAMG")
    parser.add_argument("--no-reuse", action="store_true", help="cuda: skip the second table")
    parser.add_argument("--hierarchy", action="store_true", help="print each hierarchy at the end")
    parser.add_argument(
        "--matrices",
        type=Path,
        help="cpu: also solve each NAME.mtx.gz here whose kind is spd in the folder's INDEX.tsv",
    )
    arguments = parser.parse_args()
    if fixed := {"device", "rtol", "atol"} & dict(arguments.option).keys():
        parser.error(f"--option cannot set {min(fixed)}")
    if arguments.matrices and not (arguments.matrices / "INDEX.tsv").is_file():
        parser.error(f"{arguments.matrices} has no INDEX.tsv")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    with planned(arguments) as plan:
        plan.options, plan.baseline = dict(arguments.option), not arguments.no_baseline
        # Each needs libraries that the other's machine may lack.
        if plan.device == "cpu":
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
