"""Time one small product on a GPU from Python and from C++, and print a Markdown table.

    python bench/calls.py --build build/bench

The matrix is so small that the host sets the pace. A time is the median over batches of 2,000
calls, each with the device idle before and after.
"""

import argparse
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import torch
from run import program, write_missing
from solve_support import Table, load, timed

import sparsa

PROBLEM = "poisson2d@0.03125"
CALLS = 2000


def microseconds(call: Callable[[], Any]) -> float:
    def batch() -> None:
        for _ in range(CALLS):
            call()

    wait = cupy.cuda.runtime.deviceSynchronize
    return 1e3 * statistics.median(timed(batch, wait)[0] for _ in range(10)) / CALLS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build/bench"), help="CMake's folder")
    native = program(parser.parse_args().build, "gpu_call")
    with tempfile.TemporaryDirectory(prefix="sparsa-bench-") as scratch:
        write_missing(Path(scratch), {PROBLEM})
        system = load(Path(scratch), PROBLEM)
        printed = subprocess.check_output([native, Path(scratch, f"{PROBLEM}.raw")], text=True)
    into, anew = map(float, printed.split())
    A = sparsa.Csr(system.matrix).to("cuda")
    headings = ["spmv(A, x, y), µs", "Over C++", "A @ x, µs", "More than C++"]
    table = Table(dict.fromkeys(headings, ".1f"), first="x")
    table.add("C++", into, None, anew, None)

    def compare(name: str, x: Any) -> None:
        y = A @ x
        ours = microseconds(lambda: sparsa.spmv(A, x, y)), microseconds(lambda: A @ x)
        table.add(name, ours[0], ours[0] - into, ours[1], ours[1] - anew)

    compare("Vector", sparsa.Vector(system.b, device="cuda"))
    compare("CuPy", cupy.asarray(system.b))
    compare("PyTorch", torch.tensor(system.b, device="cuda"))
    with cupy.cuda.Stream(non_blocking=True):
        compare("CuPy, on a stream of its own", cupy.asarray(system.b))
    with torch.cuda.stream(torch.cuda.Stream()):
        compare("PyTorch, on a stream of its own", torch.tensor(system.b, device="cuda"))


if __name__ == "__main__":
    main()
