"""Times sparsa.Factorization beside SciPy's spsolve, for b = A ones, as a Markdown table."""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.linalg import spsolve

import sparsa


def fastest(work: Callable[[], Any]) -> tuple[float, Any]:
    """The least time of up to five runs, or of those that fit in a second, and the result."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def compare(path: Path, device: str) -> float:
    stored = sparsa.read(path)
    matrix, placed = stored.to_scipy().tocsc(), stored.to(device)
    b = matrix @ np.ones(matrix.shape[0])

    def solve() -> tuple[sparsa.Factorization, Any]:
        factors = sparsa.Factorization(placed, allow_singular=True)
        return factors, factors.solve(b)

    ours, (factors, x) = fastest(solve)
    theirs, y = fastest(lambda: spsolve(matrix, b))
    left = [np.linalg.norm(b - matrix @ z) / np.linalg.norm(b) for z in (x, y)]
    print(
        f"| {path.name.split('.')[0]} | {factors.kind} | {factors.engine} | {factors.entries:,} "
        f"| {1000 * ours:,.1f} | {1000 * theirs:,.1f} | {ours / theirs:.2f} "
        f"| {left[0]:.0e} | {left[1]:.0e} |",
        flush=True,
    )
    return ours / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="square matrices")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Matrix | Kind | Engine | Entries | ms | spsolve ms | Ratio | Residual | spsolve's |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    ratios = [compare(path, arguments.device) for path in arguments.files]
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
