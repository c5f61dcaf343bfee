"""Eight solvers on a GPU: in turn, from threads, and from threads that each have a context.

    python bench/contexts.py

Each solves a 3D diffusion problem of its own, with default options. The set-up is not timed.
"""

import argparse
import contextlib
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse as sp

import sparsa

SYSTEMS = 8


class System:
    def __init__(self, edge: int, seed: int, solves: int, own_context: bool) -> None:
        rng = np.random.default_rng(seed)
        A = sparsa.gallery.poisson((edge,) * 3).to_scipy()
        A = A + sp.diags(rng.uniform(0, 1e-3, edge**3))
        self._right, self._solves = rng.random(edge**3), solves
        self._b = sparsa.Vector(A @ self._right, device="cuda")
        self._solver = sparsa.Solver(A, device="cuda")
        self._context = sparsa.Context("cuda") if own_context else contextlib.nullcontext()

    def solve(self) -> None:
        with self._context:
            for _ in range(self._solves):
                self._x = self._solver.solve(self._b)

    def error(self) -> float:
        return float(abs(np.asarray(self._x) - self._right).max())


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edge", type=int, default=47, help="of each cube")
    parser.add_argument("--solves", type=int, default=10, help="by each solver, in one timing")
    arguments = parser.parse_args()
    print(f"{SYSTEMS} systems of {arguments.edge**3:,} rows; the median of 5 after a warm-up\n")
    print("| Way | One solve of each, ms | Speed-up |\n|---|--:|--:|")
    baseline = 0.0
    ways = [
        ("In turn", 1, False),
        ("Threads", SYSTEMS, False),
        ("Threads in contexts", SYSTEMS, True),
    ]
    for name, threads, own in ways:
        systems = [System(arguments.edge, seed, arguments.solves, own) for seed in range(SYSTEMS)]
        with ThreadPoolExecutor(threads) as pool:
            seconds = median_seconds(lambda: list(pool.map(System.solve, systems)))  # noqa: B023
        if not max(system.error() for system in systems) < 1e-5:
            print(f"{name}: a wrong answer", file=sys.stderr)
            return 1
        baseline = baseline or seconds
        print(f"| {name} | {1e3 * seconds / arguments.solves:.2f} | {baseline / seconds:.2f} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
