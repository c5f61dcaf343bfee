"""Times `sparsa.read` against `scipy.io.mmread` on large Matrix Market files, in one process.

sparsa's time includes assembling a Csr. SciPy's does not: it stops at triplets, and the time to
convert those is shown apart. Both use every CPU that the process may run on, so choose the threads
with `taskset`. The files are read from the page cache.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import problems
import scipy.io
import scipy.sparse as sp
from solve_support import Table

import sparsa


def cases(megabytes: float) -> Iterator[tuple[str, Any, str]]:
    """Each case's name, its triplets in the file's order, and its symmetry."""
    rng = np.random.default_rng(0)

    def grid(bytes_per_row: float, full_precision: bool = True) -> Any:
        matrix = sp.csr_array(problems.poisson2d(round((megabytes * 1e6 / bytes_per_row) ** 0.5)))
        matrix.sort_indices()
        if full_precision:
            matrix.data = rng.standard_normal(matrix.nnz)
        return matrix

    yield "by row", grid(180).tocoo(), "general"
    yield "by column", grid(180).tocsc().tocoo(), "general"
    yield "symmetric", sp.tril(grid(108), format="csc").tocoo(), "symmetric"
    yield "short values", grid(91, full_precision=False).tocsc().tocoo(), "general"
    scattered = problems.scatter(round((megabytes * 1e6 / 277) ** 0.5))
    yield "scattered", scattered.tocsc().tocoo(), "general"


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def compare(path: Path, repeats: int) -> tuple[float, float, float]:
    """The best seconds of sparsa, of mmread, and of converting its result to CSR."""
    rounds = []
    for _ in range(repeats):
        ours_seconds, ours = timed(partial(sparsa.read, path))
        read_seconds, triplets = timed(partial(scipy.io.mmread, path, spmatrix=False))
        convert_seconds, theirs = timed(triplets.tocsr)
        if (ours.to_scipy() != theirs).nnz:
            raise SystemExit(f"sparsa and SciPy disagree on {path}")
        rounds.append((ours_seconds, read_seconds, convert_seconds))
        del ours, triplets, theirs
    first, second, third = np.min(rounds, axis=0)
    return first, second, third


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=500, help="the size of each file")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    print(f"{len(os.sched_getaffinity(0))} CPUs, SciPy {scipy.__version__}; times in seconds")
    times = dict.fromkeys(["sparsa", "mmread", "Its tocsr"], ".3f")
    table = Table({"MB": ".0f", **times, "Speed-up": ".2f"}, first="File")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.mtx"
        for name, triplets, symmetry in cases(options.megabytes):
            scipy.io.mmwrite(path, triplets, symmetry=symmetry)
            ours, theirs, convert = compare(path, options.repeats)
            table.add(name, path.stat().st_size / 1e6, ours, theirs, convert, theirs / ours)


if __name__ == "__main__":
    main()
