"""Time `sparsa.solve` from a SciPy matrix to a NumPy answer, in fresh processes.

    python bench/first_call.py [--problems NAME[@SCALE],...]

Each problem gets a process for each choice of device, which times its first call and later ones.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from arguments import add_problem_flags
from run import problem_files
from solve_support import Table, checked_residual, load, timed

import sparsa

SMALL = [f"poisson2d@{scale}" for scale in (0.005, 0.03, 0.06, 0.125, 0.25, 0.5)]
PROBLEMS = [*SMALL, "porous3d", "poisson3d", "elasticity3d"]
VENDOR_LIBRARIES = ["libcusparse", "libcublas"]

IMPORT = "import numpy", "import sparsa"
DRIVER_START = (
    "from ctypes import CDLL, byref, c_void_p",
    "cuda = CDLL('libcuda.so.1'); "
    "assert not cuda.cuInit(0) and not cuda.cuDevicePrimaryCtxRetain(byref(c_void_p()), 0)",
)


def measure(folder: Path, spec: str, device: str) -> dict[str, Any]:
    """In a process that has not yet called sparsa."""
    system = load(folder, spec)
    times = list[float]()
    while len(times) < 2 or (len(times) < 6 and sum(times[1:]) < 500):
        ms, x = timed(
            lambda: sparsa.solve(
                system.matrix, system.b, device=device, coordinates=system.coordinates
            )
        )
        times.append(ms)
        if len(times) == 1:
            took_cuda = "libcuda." in Path("/proc/self/maps").read_text()
    checked_residual(system, x)
    maps = Path("/proc/self/maps").read_text()
    return {
        "entries": system.matrix.nnz,
        "first": times[0],
        "later": statistics.median(times[1:]),
        "cuda": took_cuda,
        "vendor": [name for name in VENDOR_LIBRARIES if name in maps],
    }


def in_fresh_process(folder: Path, spec: str, device: str) -> dict[str, Any]:
    command = [sys.executable, __file__, "--keep", str(folder), "--problems", spec]
    return dict(json.loads(subprocess.check_output([*command, "--only", device])))


def statement_ms(setup: str, statement: str) -> float:
    """The median over three fresh processes."""
    script = (
        f"import time; {setup}; t = time.perf_counter(); {statement}; "
        "print(1e3 * (time.perf_counter() - t))"
    )
    command = [sys.executable, "-c", script]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(3))


def compare(folder: Path, specs: list[str], cpu_entries: float) -> None:
    has_gpu = not sparsa.why_no_gpu()
    times = [
        f"{call} call on {where}, ms" for call in ("First", "Later") for where in ("cpu", "cuda")
    ]
    table = Table(
        {"Entries": ",d", "auto takes": "s", "First call, ms": ",.1f"}
        | dict.fromkeys(times, ",.1f")
        | {"Vendor libraries": "s"}
    )
    for spec in specs:
        auto = in_fresh_process(folder, spec, "auto")
        taken = "cuda" if auto["cuda"] and has_gpu else "cpu"
        # After a first call on the CPU, auto may move on to the GPU.
        runs = {taken: auto if taken == "cuda" else in_fresh_process(folder, spec, "cpu")}
        if taken == "cpu" and has_gpu:
            runs["cuda"] = in_fresh_process(folder, spec, "cuda")
        if taken == "cuda" and auto["entries"] <= cpu_entries:
            runs["cpu"] = in_fresh_process(folder, spec, "cpu")
        table.add(
            spec,
            *(auto["entries"], taken, auto["first"]),
            *(runs.get(on, {}).get(call) for call in ("first", "later") for on in ("cpu", "cuda")),
            ", ".join(auto["vendor"]) or "none",
        )
    table = Table({"ms": ",.0f"}, first="In a fresh process")
    table.add("`import sparsa`, after NumPy", statement_ms(*IMPORT))
    if has_gpu:
        table.add("The driver's own start, without sparsa", statement_ms(*DRIVER_START))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_problem_flags(parser, PROBLEMS)
    parser.add_argument(
        "--cpu-entries", type=float, default=1e7, help="the most for which the CPU is timed too"
    )
    parser.add_argument("--only", metavar="DEVICE", help="time one problem here, and print JSON")
    arguments = parser.parse_args()
    with problem_files(arguments.keep, arguments.problems) as folder:
        if arguments.only:
            print(json.dumps(measure(folder, arguments.problems[0], arguments.only)))
        else:
            compare(folder, arguments.problems, arguments.cpu_entries)


if __name__ == "__main__":
    main()
