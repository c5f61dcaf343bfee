"""Time the steady steps of time loops, with and without a warm start, and print a Markdown table.

    python bench/steps.py --device cuda --size 128

Each loop has about size^3 unknowns and default options. A step's time is that of its `update` and
its `solve`, in the mean over all but the first twelve. The exit status is 1 if the two ways end
with different answers.
"""

import argparse
import importlib
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import scipy.sparse as sp
from solve_support import Table

import sparsa

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))
bubble_example = importlib.import_module("pressure_loop")

SETTLING = 12
AGREEMENT = 1e-5


class Stepper:
    """One solver, on the arrays of `xp`, and what its steps took."""

    def __init__(self, xp: Any, size: int, **options: Any) -> None:
        self.xp, self.size, self.options = xp, size, options
        self.milliseconds: list[float] = []
        self.iterations: list[int] = []

    def set_up(self, matrix: Any, **options: Any) -> Any:
        """Returns the matrix on the device."""
        matrix = sparsa.Csr(matrix).to(self.options["device"])
        self.solver = sparsa.Solver(matrix, **self.options, **options)
        return matrix

    def solve(self, b: Any, x0: Any = None, values: Any = None) -> Any:
        if values is not None:
            self.solver.update(values)
        x = self.solver.solve(b, x0)
        report = self.solver.report
        seconds = report.solve_seconds + (0 if values is None else report.setup_seconds)
        self.milliseconds.append(1e3 * seconds)
        self.iterations.append(report.iterations)
        return x

    def laplacian(self) -> Any:
        return sparsa.gallery.poisson((self.size,) * 3).to_scipy()

    def blob(self, step: int) -> Any:
        """It goes round in 126 steps, and moves by an eighth of its radius in each."""
        xp, angle = self.xp, step / 20
        centres = (xp.arange(self.size) + 0.5) / self.size - 0.5
        x, y, z = xp.ix_(centres, centres, centres)
        squares = (x - xp.cos(angle) / 4) ** 2 + (y - xp.sin(angle) / 4) ** 2 + z**2
        return xp.exp(-100 * squares).ravel()


Steps = Iterator[Any]


def cavity(loop: Stepper) -> Steps:
    """The projection step of a lid-driven cavity at Reynolds number 400, from the last pressure."""
    xp, n = loop.xp, round(loop.size**1.5)
    h, viscosity = 1 / n, 1 / 400
    dt = min(0.4 * h, 0.2 * h**2 / viscosity)
    difference = sp.diags([-1.0, 1.0], [0, 1], shape=(n - 1, n))
    loop.set_up(sp.kronsum(*[difference.T @ difference] * 2))
    u, v, pressure = xp.zeros((n + 1, n + 2)), xp.zeros((n + 2, n + 1)), None

    def diffusion(a: Any) -> Any:
        around = a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]
        return viscosity * (around - 4 * a[1:-1, 1:-1]) / h

    while True:
        u[:, 0], u[:, -1], v[0], v[-1] = -u[:, 1], 2 - u[:, -2], -v[1], -v[-2]
        uv = (u[:, 1:] + u[:, :-1]) * (v[1:] + v[:-1]) / 4
        uu, vv = (u[1:] + u[:-1])[:, 1:-1] ** 2 / 4, (v[:, 1:] + v[:, :-1])[1:-1] ** 2 / 4
        u[1:-1, 1:-1] += dt / h * (diffusion(u) - xp.diff(uu, axis=0) - xp.diff(uv[1:-1], axis=1))
        v[1:-1, 1:-1] += dt / h * (diffusion(v) - xp.diff(vv) - xp.diff(uv[:, 1:-1], axis=0))
        inflow = -xp.diff(u[:, 1:-1], axis=0) - xp.diff(v[1:-1])
        pressure = loop.solve(inflow.ravel(), pressure)
        u[1:-1, 1:-1] -= xp.diff(pressure.reshape(n, n), axis=0)
        v[1:-1, 1:-1] -= xp.diff(pressure.reshape(n, n))
        yield pressure


def moving_source(loop: Stepper) -> Steps:
    loop.set_up(loop.laplacian())
    for step in range(sys.maxsize):
        yield loop.solve(loop.blob(step))


def heat(loop: Stepper) -> Steps:
    """Backward Euler, from the last temperature."""
    loop.set_up(sp.identity(loop.size**3) + loop.size**2 / 100 * loop.laplacian())
    u = loop.xp.zeros(loop.size**3)
    for step in range(sys.maxsize):
        yield (u := loop.solve(u + loop.blob(step), u))


def newton(loop: Stepper) -> Steps:
    """Three corrections for each step of heat flow with a cubic sink."""
    xp, linear = loop.xp, sp.identity(loop.size**3) + loop.size**2 / 100 * loop.laplacian()
    entries = linear.tocoo()
    matrix, u = loop.set_up(entries), xp.zeros(loop.size**3)
    rows, cols, values = map(xp.asarray, (entries.row, entries.col, entries.data))
    for step in range(sys.maxsize):
        source = u + loop.blob(step)
        for _ in range(3):
            jacobian = values + (rows == cols) * 3 * u[rows] ** 2
            yield (u := u + loop.solve(source - matrix @ u - u**3, values=jacobian))


def bubble(loop: Stepper) -> Steps:
    """As examples/pressure_loop.py. The bubble's surface crosses whole cells in a step."""
    xp, size = loop.xp, loop.size
    values, _ = bubble_example.assemble(size, 0, 1 / 30, xp)
    matrix = sparsa.Csr((values, bubble_example.pattern(size, xp)), shape=(size**3, size**3))
    loop.set_up(matrix, rtol=1e-6, nullspace="constant")
    for step in range(1, sys.maxsize):
        values, b = bubble_example.assemble(size, step % 31 / 30, 1 / 30, xp)
        yield loop.solve(b, values=values)


def unrelated(loop: Stepper) -> Steps:
    loop.set_up(loop.laplacian())
    random = loop.xp.random.default_rng(0)
    while True:
        yield loop.solve(random.standard_normal(loop.size**3))


LOOPS: dict[str, Callable[[Stepper], Steps]] = {
    loop.__name__: loop for loop in (cavity, moving_source, heat, newton, bubble, unrelated)
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--size", type=int, default=40, help="cells along each edge of a cube")
    parser.add_argument("--steps", type=int, default=30, help=f"over {SETTLING}")
    parser.add_argument("--loops", nargs="+", choices=LOOPS, default=LOOPS)
    arguments = parser.parse_args()
    if arguments.steps <= SETTLING:
        parser.error(f"--steps must be over {SETTLING}")
    xp = importlib.import_module("cupy" if arguments.device == "cuda" else "numpy")

    counts = {"Iterations without": ".1f", "With": ".1f"}
    table = Table(
        counts | {"Without, ms": ",.2f", "With, ms": ",.2f", "Ratio": ".2f"}, first="Loop"
    )
    status = 0
    for name in arguments.loops:
        ways = [
            Stepper(xp, arguments.size, device=arguments.device, warm_start=word)
            for word in ("none", "auto")
        ]
        # The two take turns, so that a busy machine slows both alike.
        plain, warm = map(LOOPS[name], ways)
        for _ in range(arguments.steps):
            expected, found = next(plain), next(warm)
        before, after = (statistics.mean(way.milliseconds[SETTLING:]) for way in ways)
        iterations = [statistics.mean(way.iterations[SETTLING:]) for way in ways]
        table.add(name, *iterations, before, after, after / before)
        if not abs(found - expected).max() <= AGREEMENT * abs(expected).max():
            print(f"{name}: the answers differ", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
