"""The pressure solves of a two-phase flow: a bubble of air rises through a closed tank of water.

Each step solves div(grad(p) / density) = div(u) / dt by finite volumes. With walls all round, the
matrix is negative semi-definite. Its pattern stays, while its values follow the bubble.
With --cupy the arrays are CuPy's, and nothing of their size leaves the GPU.
"""

import argparse
import importlib
import resource
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sparsa

Array = NDArray[Any]

WATER, AIR = 1000.0, 1.0  # kg/m^3
RADIUS = 0.15  # m, in a tank of 1 m^3
ACCELERATION = 0.9  # m/s^2, which takes the bubble across the tank in a second


def sides(cells: Array, axis: int) -> tuple[Array, Array]:
    """Views of the cells before and after each inner face along an axis."""
    whole = (slice(None),) * axis
    return cells[(*whole, slice(None, -1))], cells[(*whole, slice(1, None))]


def pattern(size: int, xp: Any = np) -> tuple[Array, Array]:
    """Rows and columns: the diagonal, then for each axis the entries above it and those below."""
    cells = xp.arange(size**3, dtype=xp.int32).reshape(size, size, size)
    pairs = [(cells, cells)]
    for axis in range(3):
        before, after = sides(cells, axis)
        pairs += [(before, after), (after, before)]
    rows, cols = zip(*pairs, strict=True)
    return xp.concatenate(rows, axis=None), xp.concatenate(cols, axis=None)


def assemble(size: int, now: float, dt: float, xp: Any = np) -> tuple[Array, Array]:
    """The values, in the order of `pattern`, and b. All is at rest at time 0, so b is zero then."""
    h = 1 / size
    centres = (xp.arange(size) + 0.5) * h
    x, y, z = xp.ix_(centres - 0.45, centres - 0.52, centres - 0.25 - ACCELERATION * now**2 / 2)
    air = xp.clip(0.5 + (RADIUS - xp.sqrt(x**2 + y**2 + z**2)) / h, 0, 1)
    density = WATER + (AIR - WATER) * air

    diagonal = xp.zeros_like(density)
    values = [diagonal]
    for axis in range(3):
        conductance = 2 * h / xp.add(*sides(density, axis))
        for side in sides(diagonal, axis):
            side -= conductance
        values += [conductance, conductance]

    # What leaves one cell enters the next, so b sums to zero, as a singular system needs.
    flux = ACCELERATION * now * h**2 * xp.add(*sides(air, 2)) / 2
    b = xp.zeros_like(density)
    below, above = sides(b, 2)
    below += flux / dt
    above -= flux / dt
    return xp.concatenate(values, axis=None), b.ravel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=128, help="cells along each edge")
    parser.add_argument("--steps", type=int, default=30, help="over one second")
    parser.add_argument("--reuse", default="auto", help="auto, keep, refresh or rebuild")
    parser.add_argument("--cupy", action="store_true", help="assemble on the GPU")
    arguments = parser.parse_args()
    xp = importlib.import_module("cupy") if arguments.cupy else np
    size, steps = arguments.size, arguments.steps
    if size < 2 or steps < 1:
        parser.error("the size must be at least 2, and the steps at least 1")

    dt = 1 / steps
    values, _ = assemble(size, 0, dt, xp)
    A = sparsa.Csr((values, pattern(size, xp)), shape=(size**3, size**3))
    solver = sparsa.Solver(A, rtol=1e-6, nullspace="constant", reuse=arguments.reuse)
    print(solver, solver.report.hierarchy, sep="\n")

    print("\nstep  iterations  residual    reuse  assembly ms  update ms  solve ms  peak host MB")
    for step in range(steps):
        start = time.perf_counter()
        values, b = assemble(size, step * dt, dt, xp)
        float(b[0])  # waits for a GPU
        assembly_seconds = time.perf_counter() - start

        solver.update(values)
        pressure = solver.solve(b)

        report, usage = solver.report, resource.getrusage(resource.RUSAGE_SELF)
        print(
            f"{step:4}{report.iterations:12}{report.residual:10.1e}{report.reuse:>9}"
            f"{1e3 * assembly_seconds:13.1f}{1e3 * report.setup_seconds:11.1f}"
            f"{1e3 * report.solve_seconds:10.1f}{usage.ru_maxrss * 1024 / 1e6:14.0f}"
        )
    print(f"\npressure from {float(pressure.min()):.1f} to {float(pressure.max()):.1f} Pa")


if __name__ == "__main__":
    main()
