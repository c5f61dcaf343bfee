"""The flags that the benchmarks of solves share, and the plan that they describe."""

import argparse
import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from run import problem_files, scaled
from solve_support import SOLVABLE, Plan

CPU_SCALE = 0.3


def _specs(known: list[str], text: str) -> list[str]:
    specs = [spec for spec in text.split(",") if spec]
    for spec in specs:
        if spec.partition("@")[0] not in known:
            raise argparse.ArgumentTypeError(f"no problem {spec!r}; there are {', '.join(known)}")
    return specs


def _count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def add_problem_flags(
    parser: argparse.ArgumentParser, problems: list[str], known: list[str] = SOLVABLE
) -> None:
    parser.add_argument(
        "--problems", type=partial(_specs, known), default=problems, metavar="NAME[@SCALE],..."
    )
    parser.add_argument("--keep", type=Path, help="keep the raw files (4 GB) here, and reuse them")


def solve_parser(
    description: str | None, problems: list[str] = SOLVABLE, known: list[str] = SOLVABLE
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=["cuda", "cpu"], required=True)
    add_problem_flags(parser, problems, known)
    parser.add_argument(
        "--scale", type=float, help=f"for problems that state none (default 1; {CPU_SCALE} on cpu)"
    )
    parser.add_argument("--repeats", type=_count, default=3, help="the median of so many counts")
    return parser


@contextlib.contextmanager
def planned(arguments: argparse.Namespace) -> Iterator[Plan]:
    """With its problems' files in its folder."""
    on_cpu = arguments.device == "cpu"
    specs = scaled(arguments.problems, arguments.scale or (CPU_SCALE if on_cpu else None))
    # Before CUDA starts, since the workers are forked.
    with problem_files(arguments.keep, specs) as folder:
        plan = Plan(specs, folder, {}, arguments.repeats, baseline=False)
        if not on_cpu:
            import cupy

            plan.device, plan.wait = "cuda", cupy.cuda.runtime.deviceSynchronize
        yield plan
