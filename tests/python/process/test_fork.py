"""A fork while another thread is at work on an object, which the child then uses."""

import pytest

from support import run_python

SCRIPT = """
import os, signal, sys, threading, time
import numpy as np, sparsa

A = sparsa.gallery.poisson((90, 90))
S, right = A.to_scipy(), 1.5 + np.sin(np.arange(8100))
b = S @ right

def solves(x):
    # The other thread's updates leave the values at one of two multiples.
    return any(np.allclose(factor * np.asarray(x), right, rtol=1e-4) for factor in (1, 2))

def updating(each, use):
    def work():
        for factor in (2, 1):
            each.update(factor * S.data)
            use()
    return work

kind = sys.argv[1]
if kind in ("Solver", "Factorization"):
    held = getattr(sparsa, kind)(A, *(("cg", "amg", "cpu", 1e-10) if kind == "Solver" else ()))
    use = lambda: solves(held.solve(b))
    work = updating(held, use)
elif kind == "TriangularSolver":
    import scipy.sparse as sp
    held, lower = sparsa.TriangularSolver(A), np.tile(sp.tril(S) @ right, (40, 1)).T
    use = lambda: solves(held.solve(lower).T)
    work = updating(held, use)
elif kind == "Preconditioner":
    held = sparsa.Preconditioner(A, "amg", device="cpu")
    use = lambda: np.allclose(sparsa.solve(A, b, preconditioner=held, rtol=1e-10), right)
    work = updating(held, lambda: held @ np.ones((8100, 8)))
elif kind == "plans":
    held = A
    use = lambda: np.allclose(held.T @ right, b)
    def work():
        global held
        held = sparsa.Csr(S)
        use()
elif kind == "torch":
    import torch
    torch.set_num_threads(1)
    held, values = sparsa.torch.Solver(A, rtol=1e-10), torch.tensor(S.data)
    use = work = lambda: solves(held.solve(torch.tensor(b), values=values))
    # PyTorch imports much at its first use, and Python cannot fork during an import.
    use()
elif kind == "first use":
    use = lambda: solves(sparsa.solve(A.to("auto"), b, rtol=1e-10))
    work = sparsa.devices

stop = threading.Event()
def keep_working():
    while not stop.is_set():
        work()

(thread := threading.Thread(target=keep_working)).start()
for turn in range(4 if kind == "torch" else 8):
    time.sleep(0.007 * turn)
    if (child := os.fork()) == 0:
        signal.alarm(20)
        try:
            # Some only free it.
            worked = turn % 4 == 3 or (use() and use())
        except Exception as error:
            print(error, file=sys.stderr, flush=True)
            worked = False
        held = use = work = None
        os._exit(0 if worked else 1)
    if status := os.waitpid(child, 0)[1]:
        break
stop.set()
thread.join()
print(status, use())
"""


@pytest.mark.parametrize(
    "kind",
    [
        "Solver",
        "Factorization",
        "TriangularSolver",
        "Preconditioner",
        "plans",
        "torch",
        "first use",
    ],
)
def test_the_child_can_use_what_a_thread_was_using(kind):
    if kind == "torch":
        pytest.importorskip("torch")
    result = run_python("-c", SCRIPT, kind, OMP_NUM_THREADS="2")
    assert (result.returncode, result.stdout) == (0, "0 True\n"), result.stderr


def test_a_fork_from_within_a_solve_goes_on_in_both_processes():
    script = """if True:
        import os, signal, numpy as np, sparsa
        children = []
        def inverse(r):
            if not children:
                children.append(os.fork())
                signal.alarm(20)
            return r
        solver = sparsa.Solver([[4.0, -1], [-1, 4.5]], "cg", inverse, "cpu")
        worked = all(np.allclose(solver.solve([2, 8]), [1, 2]) for _ in range(2))
        if children == [0]:
            os._exit(0 if worked else 1)
        print(os.wait()[1], worked)
    """
    result = run_python("-c", script)
    assert (result.returncode, result.stdout) == (0, "0 True\n"), result.stderr
