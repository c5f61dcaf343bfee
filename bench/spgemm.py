"""Times A @ A on the CPU against SciPy, in one process.

SciPy's product runs on one thread and leaves its rows unsorted; the time to sort them is shown
apart. sparsa's is sorted, and uses OMP_NUM_THREADS threads.
"""

import argparse
import os
from typing import Any

import numpy as np
import problems
import scipy
from read import timed
from run import CPU_PRODUCTS
from solve_support import Table, split

import sparsa


def compare(matrix: Any, repeats: int) -> tuple[float, float, float]:
    """The best seconds of sparsa, of SciPy, and of sorting SciPy's result."""
    a = sparsa.Csr(matrix)
    rounds = []
    for _ in range(repeats):
        ours_seconds, ours = timed(lambda: a @ a)
        scipy_seconds, theirs = timed(lambda: matrix @ matrix)
        sort_seconds, _ = timed(theirs.sort_indices)
        if not abs(ours.to_scipy() - theirs).max() <= 1e-12 * abs(theirs).max():
            raise SystemExit("sparsa and SciPy disagree")
        rounds.append((ours_seconds, scipy_seconds, sort_seconds))
        del ours, theirs
    first, second, third = np.min(rounds, axis=0)
    return first, second, third


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=CPU_PRODUCTS, metavar="NAME[@SCALE]")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    print(f"A A, float64, {len(os.sched_getaffinity(0))} CPUs, SciPy {scipy.__version__}")
    times = dict.fromkeys(["SciPy, ms", "sparsa, ms", "SciPy's sort, ms"], ".1f")
    table = Table({**times, "Speed-up": ".2f"}, means=("Speed-up",))
    for spec in options.problems:
        ours, theirs, sort = compare(problems.make(*split(spec)), options.repeats)
        table.add(spec, 1e3 * theirs, 1e3 * ours, 1e3 * sort, theirs / ours)
    table.finish()


if __name__ == "__main__":
    main()
