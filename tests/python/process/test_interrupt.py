"""Ctrl-C. Each job would take minutes or for ever; tests/internal/poll.cpp has the short ones."""

import contextlib
import os
import signal
import subprocess
import textwrap
import time

import pytest

from support import finish, run_python, start_python
from terminal import PRELUDE, Terminal


def interrupted(script, *arguments):
    """The output of a script that calls `stoppable(job)`. Ctrl-C is sent after a moment."""
    stoppable = """
        signal.signal(signal.SIGWINCH, lambda number, frame: None)
        def stoppable(job):
            try:
                print(flush=True)
                job()
            except KeyboardInterrupt:
                print("stopped")
    """
    code = PRELUDE + textwrap.dedent(stoppable) + textwrap.dedent(script)
    process = start_python("-c", code, *arguments)
    assert process.stdout.readline() == "\n", finish(process).stderr
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    # On a loaded machine that may have come just before a system call, which another signal ends.
    for _ in range(30):
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.send_signal(signal.SIGWINCH)
    result = finish(process)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


def test_a_sparse_product():
    # A @ A has 2.7e10 multiplications, and only within the call can the handler run three times.
    script = """
        A = sparsa.Csr(np.ones((3000, 3000)))
        held, turns = sparsa._core.memory_in_use(-1), []
        def handler(number, frame):
            turns.append(number)
            if len(turns) == 3:
                raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 0.05)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        try:
            A @ A
        except KeyboardInterrupt:
            print(sparsa._core.memory_in_use(-1) == held, sparsa.norm(A[:1] @ A, "infinity"))
    """
    result = run_python("-c", PRELUDE + textwrap.dedent(script), OMP_NUM_THREADS="2")
    assert (result.stdout, result.stderr) == ("True 9000000.0\n", "")


@pytest.mark.parametrize("kind", ["cholesky", "lu"])
def test_a_factorisation_stops_and_frees_its_memory(kind):
    script = """
        A, small = sparsa.gallery.poisson((80, 80, 80)), sparsa.gallery.poisson((80, 80))
        held = sparsa._core.memory_in_use(-1)
        try:
            sparsa.Factorization(A, kind=sys.argv[1])
        except KeyboardInterrupt:
            # A keeps its transposed pattern.
            freed = sparsa._core.memory_in_use(-1) - held < 16 * A.nnz
            x = sparsa.Factorization(small).solve(small @ np.ones(6400))
            print("stopped", freed, np.allclose(x, 1), file=sys.stderr)
    """
    with Terminal(script, kind, SPARSA_PROGRESS="1", OMP_NUM_THREADS="2") as terminal:
        terminal.wait_for(r"factorising \[[^]]*\] +[1-9]\d?%")
        terminal.process.send_signal(signal.SIGINT)
        assert (terminal.finish(), terminal.screen()) == (0, ["stopped True True"])


@pytest.mark.parametrize("find", ["eigsh", "eigs"])
def test_a_dense_eigenproblem_is_left_behind(find):
    # The handler raises only while a second thread is at work, which must be within Eigen's solver.
    script = f"""
        def handler(number, frame):
            if len(os.listdir("/proc/self/task")) == 2:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        try:
            sparsa.{find}(sparsa.gallery.poisson((40, 40)), 400, device="cpu")
        except KeyboardInterrupt:
            print(len(os.listdir("/proc/self/task")), sparsa.eigsh([[2]], 1)[0])
    """
    quiet = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    result = run_python("-c", PRELUDE + textwrap.dedent(script), **quiet)
    assert (result.returncode, result.stdout, result.stderr) == (0, "2 [2.]\n", "")


@pytest.mark.parametrize("job", ["sparsa.read(path)", "sparsa.write(path, A)"])
@pytest.mark.parametrize("opened", [False, True])
def test_a_pipe_that_has_stalled(job, opened, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    script = f"""
        path, A = sys.argv[1], sparsa.gallery.poisson(20_000)
        if {opened}:
            os.write(os.open(path, os.O_RDWR), b"%%MatrixMarket matrix coordinate real general\\n")
        stoppable(lambda: {job})
    """
    assert interrupted(script, tmp_path / "pipe") == ["stopped"]


def test_a_handler_that_does_not_raise_lets_the_work_go_on():
    script = """
        seen = []
        def handler(number, frame):
            seen.append(sparsa.solve([[2]], [4])[0])
            if len(seen) < 3:
                signal.setitimer(signal.ITIMER_REAL, 0.01)
            else:
                raise KeyboardInterrupt
        signal.signal(signal.SIGINT, handler)
        signal.signal(signal.SIGALRM, handler)
        A = sparsa.gallery.poisson(1_000_000)
        solver = sparsa.Solver(A, method="cg", preconditioner="none", device="cpu")
        stoppable(lambda: solver.solve(np.random.default_rng(0).random(A.shape[0])))
        print(*np.round(seen))
    """
    assert interrupted(script) == ["stopped", "2.0", "2.0", "2.0"]
