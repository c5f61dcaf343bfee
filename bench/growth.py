"""How time and memory grow with the size of a 3D Poisson problem on a GPU.

    python bench/growth.py [--edges 216,465]

The matrix is made on the GPU. The residual is recomputed by CuPy, from the stencil.
"""

import argparse
from typing import Any

import cupy
import problems
from pool_watermark import PoolWatermark
from solve_support import RTOL, Table, WrongAnswer, timed

import sparsa

wait = cupy.cuda.runtime.deviceSynchronize


def stencil_residual(x: Any, b: Any, edge: int) -> float:
    cube = x.reshape((edge,) * 3)
    r = b.reshape(cube.shape) - 6 * cube
    for axis in range(3):
        rows, values = cupy.moveaxis(r, axis, 0), cupy.moveaxis(cube, axis, 0)
        rows[1:] += values[:-1]
        rows[:-1] += values[1:]
    return float(((r * r).sum() / (b * b).sum()) ** 0.5)


def measure(edge: int) -> tuple[int, float, float, float]:
    """Iterations, the milliseconds of the set-up and of the solve, and the peak of bytes."""
    b = cupy.asarray(problems.rhs(edge**3))
    watermark = PoolWatermark("cuda")
    matrix = sparsa.gallery.poisson((edge,) * 3, device="cuda")
    setup_ms, solver = timed(lambda: sparsa.Solver(matrix), wait)
    solve_ms, x = timed(lambda: solver.solve(b), wait)
    if not (residual := stencil_residual(x, b, edge)) <= 1.001 * RTOL:
        raise WrongAnswer(f"the solve was reported converged, with a residual of {residual:.2e}")
    return solver.report.iterations, setup_ms, solve_ms, watermark.peak()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--edges", type=lambda text: list(map(int, text.split(","))), default="216,465"
    )
    times = dict.fromkeys(["Set-up, ms", "Solve, ms", "Total, ms", "With new memory, ms"], ",.0f")
    growths = {"Growth in time": ".1f", "Growth in memory": ".1f"}
    table = Table({"Iterations": "d", **times, "Peak, GB": ".1f", **growths}, first="Unknowns")
    smallest = None
    for edge in parser.parse_args().edges:
        _, *cold, _ = measure(edge)
        iterations, setup_ms, solve_ms, peak = measure(edge)
        total_ms = setup_ms + solve_ms
        smallest = smallest or (total_ms, peak)
        table.add(
            f"{edge**3:,}",
            *(iterations, setup_ms, solve_ms, total_ms, sum(cold), peak / 1e9),
            *(total_ms / smallest[0], peak / smallest[1]),
        )


if __name__ == "__main__":
    main()
