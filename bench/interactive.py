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


def time_pattern(grid, device):
    import matplotlib

    matplotlib.use("agg")
    A = sparsa.gallery.poisson((grid,) * 3, device=device)
    sparsa.plot.pattern(A[:2]).figure.savefig(io.BytesIO())
    start = time.perf_counter()
    ax = sparsa.plot.pattern(A)
    counted = time.perf_counter()
    ax.figure.savefig(io.BytesIO())
    drawing = time.perf_counter() - counted
    print(f"pattern of {A.nnz:,} entries: {counted - start:.2f} s, and {drawing:.2f} s for a PNG")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--grid", type=int, default=128, help="of the 3D Poisson problem")
    parser.add_argument("--pattern-grid", type=int, default=244)
    parser.add_argument("--seconds", type=float, default=6)
    arguments = parser.parse_args()
    time_pattern(arguments.pattern_grid, arguments.device)
    with tempfile.TemporaryDirectory() as folder:
        for name, job in stages(arguments.grid, arguments.device, Path(folder)):
            wait, ran = longest_wait(job, arguments.seconds)
            print(f"{name:<24} longest wait {wait:.2f} s in {ran:.1f} s", flush=True)


if __name__ == "__main__":
    main()
