"""What a person waits for: Ctrl-C at each long stage, and the plot of a large pattern.

A timer's handler notes each time that Python gets to run it. The longest gap is the longest that
a Ctrl-C could have waited. A stage is interrupted after --seconds, and the time to unwind is added.
"""

import argparse
import contextlib
import io
import signal
import tempfile
import time
from pathlib import Path

import numpy as np
from solve_support import Table

import sparsa


def longest_wait(job, seconds):
    """The longest gap, and the time that the job ran."""
    times = [time.perf_counter()]

    def note(number, frame):
        times.append(time.perf_counter())
        if times[-1] - times[0] > seconds:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, lambda number, frame: None)
            times.pop()
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, note)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    with contextlib.suppress(KeyboardInterrupt):
        job()
    signal.setitimer(signal.ITIMER_REAL, 0)
    times.append(time.perf_counter())
    return np.diff(times).max(), times[-1] - times[0]


def stages(grid, device, folder):
    A = sparsa.gallery.poisson((grid,) * 3, device=device)
    b = np.random.default_rng(0).random(A.shape[0])
    for name in ("a.mtx", "a.mtx.gz", "a.npz"):
        yield f"write {name}", lambda path=folder / name: sparsa.write(path, A)
        if (folder / name).exists():
            yield f"read {name}", lambda path=folder / name: sparsa.read(path)
    for kind in ("amg", "ilu"):
        yield f"set up {kind}", lambda kind=kind: sparsa.preconditioner(A, kind, device=device)
    yield "cg", lambda: sparsa.solve(A, b, method="cg", preconditioner="jacobi", device=device)
    yield "sparse products", lambda: A @ A @ A
    yield "reverse_cuthill_mckee", lambda: sparsa.reverse_cuthill_mckee(A)
    # Last, since what is abandoned goes on using a core.
    smaller = sparsa.gallery.poisson((grid // 2,) * 3, device=device)
    yield "order and factorise", lambda: sparsa.Factorization(smaller)


def time_pattern(grid, device, table):
    import matplotlib

    matplotlib.use("agg")
    A = sparsa.gallery.poisson((grid,) * 3, device=device)
    sparsa.plot.pattern(A[:2]).figure.savefig(io.BytesIO())
    start = time.perf_counter()
    ax = sparsa.plot.pattern(A)
    counted = time.perf_counter()
    ax.figure.savefig(io.BytesIO())
    drawing = time.perf_counter() - counted
    table.add(f"The pattern of {A.nnz / 1e6:.0f} million entries, counted", counted - start)
    table.add("Then drawn and saved as a PNG", drawing)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--grid", type=int, default=128, help="of the 3D Poisson problem")
    parser.add_argument("--pattern-grid", type=int, default=244)
    parser.add_argument("--seconds", type=float, default=6)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        waits = {
            name: longest_wait(job, arguments.seconds)[0]
            for name, job in stages(arguments.grid, arguments.device, Path(folder))
        }
    print(", ".join(f"{name}: {wait:.2f} s" for name, wait in waits.items()))
    table = Table({"Seconds": ".2f"}, first="For")
    table.add("Ctrl-C, at worst", max(waits.values()))
    time_pattern(arguments.pattern_grid, arguments.device, table)


if __name__ == "__main__":
    main()
