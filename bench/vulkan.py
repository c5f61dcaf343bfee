"""Time one GPU through Vulkan beside CUDA, and print Markdown tables.

    python bench/vulkan.py --keep /tmp/raw        products, whole solves, a first solve, factors
    python bench/vulkan.py --parts spmv,solve     some of those

Every answer is checked by SciPy.
"""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import direct_systems
import numpy as np
import problems
from arguments import add_problem_flags
from run import problem_files
from solve_support import (
    SOLVABLE,
    Run,
    System,
    Table,
    checked_residual,
    load,
    median_run,
    split,
    timed,
)

import sparsa

DEVICES = ("cuda", "vulkan")
REPEATS = 3
PARTS = ("spmv", "solve", "first", "direct")
# Each kind of factors, with small fronts in two dimensions and large ones in three.
FACTORED = ("oseen2d", "kkt2d", "poisson2d", "convection3d@0.5", "helmholtz3d", "poisson3d@0.5")
FIRST_SOLVE = """
import sys, time, numpy, sparsa
A = sparsa.gallery.poisson((100, 100, 100))
b = numpy.ones(A.shape[0])
start = time.perf_counter()
sparsa.solve(A, b, device=sys.argv[1])
print(time.perf_counter() - start)
"""


def milliseconds(call: Callable[[], object], device: str) -> float:
    """The median, after a run that warms up."""
    times = [timed(call, partial(sparsa.synchronize, device))[0] for _ in range(1 + REPEATS)]
    return statistics.median(times[1:])


def product_microseconds(system: System, device: str) -> float:
    count = 200
    A, x = sparsa.Csr(system.matrix).to(device), sparsa.Vector(system.b, device=device)
    y = sparsa.Vector.zeros(A.shape[0], device=device)

    def products() -> None:
        for _ in range(count):
            sparsa.spmv(A, x, y)

    time = milliseconds(products, device)
    wanted = system.matrix @ system.b
    np.testing.assert_allclose(np.asarray(y), wanted, atol=1e-12 * abs(wanted).max())
    return 1e3 * time / count


def solve(system: System, device: str) -> Run:
    wait = partial(sparsa.synchronize, device)
    b = sparsa.Vector(system.b, device=device)
    places = None if system.coordinates is None else sparsa.Dense(system.coordinates, device=device)
    runs = []
    for _ in range(1 + REPEATS):
        # A new Csr each time, since one keeps the plans that a set-up made for it.
        A = sparsa.Csr(system.matrix).to(device)
        setup_ms, solver = timed(partial(sparsa.Solver, A, device=device, coordinates=places), wait)
        solve_ms, x = timed(partial(solver.solve, b), wait)
        runs.append(Run(solver.report.iterations, 0, setup_ms + solve_ms, setup_ms))
    checked_residual(system, np.asarray(x), reason=solver.report.reason)
    return median_run(runs[1:])


def direct_milliseconds(matrix: problems.Sparse, device: str) -> float:
    wanted = problems.rhs(matrix.shape[0])
    b, wait = sparsa.Vector(matrix @ wanted, device=device), partial(sparsa.synchronize, device)
    times = []
    for _ in range(3):
        A = sparsa.Csr(matrix).to(device)
        factor_ms, factors = timed(partial(sparsa.Factorization, A), wait)
        solve_ms, x = timed(partial(factors.solve, b), wait)
        times.append(factor_ms + solve_ms)
    np.testing.assert_allclose(np.asarray(x), wanted, atol=1e-4 * abs(wanted).max())
    return min(times)


def first_solve_milliseconds(device: str) -> float:
    """In a new process, with the start of the device. The first run fills the cache."""
    command = [sys.executable, "-c", FIRST_SOLVE, device]
    return 1e3 * statistics.median([float(subprocess.check_output(command)) for _ in range(4)][1:])


def compare(unit: str, cases: dict[str, Callable[[str], float]]) -> None:
    headings = (f"CUDA, {unit}", f"Vulkan, {unit}", "Ratio")
    table = Table(
        dict(zip(headings, (".1f", ".1f", ".2f"), strict=True)),
        means=headings if len(cases) > 1 else (),
    )
    for name, measure in cases.items():
        cuda, vulkan = map(measure, DEVICES)
        table.add(name, cuda, vulkan, vulkan / cuda)
    table.finish()


def compare_solves(systems: list[System]) -> None:
    table = Table(
        {
            "Iterations": "s",
            "Set-up, ratio": ".2f",
            "CUDA, ms": ".1f",
            "Vulkan, ms": ".1f",
            "Ratio": ".2f",
        },
        means=("Set-up, ratio", "CUDA, ms", "Vulkan, ms", "Ratio"),
    )
    for system in systems:
        cuda, vulkan = (solve(system, device) for device in DEVICES)
        steps, totals = f"{cuda.iterations}, {vulkan.iterations}", (cuda.total_ms, vulkan.total_ms)
        table.add(
            system.name, steps, vulkan.setup_ms / cuda.setup_ms, *totals, totals[1] / totals[0]
        )
    table.finish()


def run(parts: list[str], specs: list[str], folder: Path) -> None:
    files = direct_systems.files_for(FACTORED, folder, None) if "direct" in parts else {}
    # Before a GPU starts, since the workers are forked.
    direct_systems.generate_missing(files.values())
    systems = [load(folder, spec) for spec in specs]
    if "spmv" in parts:
        compare("µs", {each.name: partial(product_microseconds, each) for each in systems})
    if "solve" in parts:
        compare_solves([each for each in systems if split(each.name)[0] in SOLVABLE])
    if "first" in parts:
        compare("ms", {"poisson3d, a million rows": first_solve_milliseconds})
    if "direct" in parts:
        compare(
            "ms",
            {
                name: partial(direct_milliseconds, direct_systems.read(file))
                for name, file in files.items()
            },
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_problem_flags(parser, list(problems.NAMES), list(problems.NAMES))
    parser.add_argument("--parts", type=lambda text: text.split(","), default=PARTS)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {min(unknown)!r}; there are {', '.join(PARTS)}")
    with problem_files(arguments.keep, arguments.problems) as folder:
        run(arguments.parts, arguments.problems, folder)


if __name__ == "__main__":
    main()
