"""Life inside someone else's process: threads, forks, signals, exits and memory."""

import doctest
import gc
import resource
import signal
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import sparsa
from sparsa import _core
from sparsa._runtime.device import device_index
from support import ROOT, finish, poisson, residual, run_python, start_python, tridiagonal

PRELUDE = """
import os, sys, threading, time
import numpy as np, sparsa
A, device = sparsa.read(sys.argv[1]), sys.argv[2]
b = np.ones(A.shape[0])
"""


def start_script(tmp_path, matrix, device, script, **variables):
    path = tmp_path / "a.mtx"
    if not path.exists():
        sparsa.write(path, matrix)
    return start_python("-c", PRELUDE + textwrap.dedent(script), path, device, **variables)


def output_of(process):
    result = finish(process)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_threads_with_their_own_solvers_and_with_one(device):
    matrix = poisson(24)
    shared = sparsa.Solver(matrix, device=device)

    def work(seed):
        b = np.random.default_rng(seed).random(24**2)
        own = sparsa.solve((seed + 1) * matrix, b, device=device)
        return [residual((seed + 1) * matrix, own, b)] + [
            residual(matrix, shared.solve(b), b) for _ in range(3)
        ]

    with ThreadPoolExecutor(8) as pool:
        others = pool.map(work, range(1, 9))
        assert np.max([work(0), *others]) < 1.001e-8


def test_a_solve_releases_the_gil(device):
    solver, b = sparsa.Solver(tridiagonal(4000), device=device), np.ones(4000)
    solver.solve(b)  # a first call imports modules, which releases it too
    events = []

    def solve_until_seen():
        events.append("started")
        # One solve may end before the other thread is given a core.
        deadline = time.monotonic() + 30
        while "seen" not in events and time.monotonic() < deadline:
            solver.solve(b)
        events.append("ended")

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that only a release lets this thread in
    try:
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(solve_until_seen)
            while not events:
                time.sleep(1e-4)
            events.append("seen")
    finally:
        sys.setswitchinterval(interval)
    running.result()
    assert events == ["started", "seen", "ended"]


def test_ctrl_c_ends_a_long_solve_and_leaves_the_solver_usable(device, tmp_path):
    # Uninterrupted, this takes 400,000 iterations over as many rows.
    script = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        solver = sparsa.Solver(A, device=device, method="cg", preconditioner="jacobi")
        b = np.random.default_rng(0).random(A.shape[0])
        try:
            print("solving", flush=True)
            solver.solve(b)
        except KeyboardInterrupt:
            print(solver.report.iterations, solver.solve(0 * b).any())
    """
    process = start_script(tmp_path, tridiagonal(400_000), device, script)
    assert process.stdout.readline() == "solving\n"
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert output_of(process) == "0 False\n"


def test_fork(device, tmp_path):
    script = """
        def in_child(where):
            sys.stdout.flush()
            if os.fork() == 0:
                try:
                    print(np.allclose(A @ sparsa.solve(A, b, device=where), b, atol=1e-5))
                except sparsa.DeviceError as error:
                    print("spawn" if "spawn" in str(error) else error)
                sys.stdout.flush()
                os._exit(0)
            assert os.wait()[1] == 0

        in_child(device)
        sparsa.solve(A, b, device="cpu")
        in_child("cpu")
        sparsa.solve(A, b, device=device)
        in_child(device)
    """
    printed = output_of(start_script(tmp_path, poisson(150), device, script, OMP_NUM_THREADS="2"))
    assert printed.split() == ["True", "True", "True" if device == "cpu" else "spawn"]


def test_exit_with_live_objects_and_a_busy_thread(device, tmp_path):
    script = """
        solver = sparsa.Solver(A, device=device)
        x = solver.solve(sparsa.Vector(b, device=device))
        cycle = [solver, A.to(device), x, np.from_dlpack(x.to("cpu"))]
        cycle += [cycle, None if device.startswith("vulkan") else x.__dlpack__()]

        def work():
            while True:
                A @ b

        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.05)
    """
    result = finish(start_script(tmp_path, poisson(30), device, script))
    assert (result.returncode, result.stderr) == (0, "")


def test_five_processes_agree_bit_for_bit(device):
    script = """
        import hashlib, sys
        import numpy as np, sparsa
        solver = sparsa.Solver(sparsa.gallery.poisson((1000, 1000)), device=sys.argv[1])
        x, report = solver.solve(np.ones(1000**2)), solver.report
        print(report.hierarchy.levels, report.history, hashlib.sha256(x).hexdigest())
    """
    printed = {
        output_of(start_python("-c", textwrap.dedent(script), device, OMP_NUM_THREADS=threads))
        for threads in "12232"
    }
    assert len(printed) == 1
    assert "rows=1000000" in printed.pop()


def test_memory_is_flat_over_ten_thousand_steps(device):
    matrix = poisson(64)
    solver, b = sparsa.Solver(matrix, device=device, rtol=0.1), matrix @ np.ones(64**2)

    def after(steps):
        for step in range(steps):
            solver.update((1 + step % 3) * matrix.data)
            solver.solve(sparsa.Vector(b, device=device) if step % 2 else b)
        gc.collect()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        held = [_core.memory_in_use(device_index(name)) for name in ("cpu", device)]
        return held, sys.getrefcount(b), pages * resource.getpagesize()

    early, late = after(10), after(9990)
    assert late[:2] == early[:2]
    assert late[2] - early[2] < 2**21  # 200 lost bytes a step


@pytest.mark.parametrize("extra", ["torch", "jax"])
def test_a_missing_framework_names_its_extra(extra):
    result = run_python("-c", f"import sys; sys.modules['{extra}'] = None; import sparsa.{extra}")
    assert f'pip install "sparsa[{extra}]"' in result.stderr.splitlines()[-1]


def test_docstring_examples():
    failed, tried = doctest.testmod(sparsa, extraglobs={"np": np})
    assert (failed, tried > 10) == (0, True)


def test_the_example_program(tmp_path):
    sparsa.write(tmp_path / "a.mtx", poisson(8))
    result = run_python(ROOT / "examples/solve.py", tmp_path / "a.mtx")
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.split()[-1]) <= 1e-10


def test_threads_that_share_one_core_give_the_same_bits(monkeypatch):
    """The runtime counted the cores before they were taken away, so its threads spin."""
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    script = """
        import hashlib, os
        import numpy as np, sparsa
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        A = sparsa.gallery.poisson((150, 150))
        for _ in range(4):
            print(hashlib.sha256(sparsa.solve(A, np.ones(150**2), device="cpu")).hexdigest())
    """
    printed = [
        output_of(start_python("-c", textwrap.dedent(script), OMP_NUM_THREADS=threads))
        for threads in "12"
    ]
    assert len(set("".join(printed).split())) == 1
