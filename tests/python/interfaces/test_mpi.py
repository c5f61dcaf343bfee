"""sparsa.mpi and the command under mpirun. Starts are slow, so mpi_cases.py has most cases."""

import importlib.util
import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import sparsa
from support import ROOT, poisson, residual, run_python

VARIABLES = dict(re.findall(r"(\w+)=(.*)", (ROOT / "tests/mpi/variables.txt").read_text()))


@pytest.fixture
def mpirun(tmp_path, monkeypatch):
    if not shutil.which("mpirun") or not importlib.util.find_spec("mpi4py"):
        pytest.skip("mpirun or mpi4py is not installed")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def run(ranks, *arguments):
        launcher = ["mpirun", "-n", ranks]
        return run_python(*arguments, launcher=launcher, TMPDIR=str(tmp_path), **VARIABLES)

    return run


def test_the_cases_on_one_to_four_ranks(mpirun, device):
    # Under mpi4py's runner, a failed assertion ends all ranks.
    done = mpirun(4, "-m", "mpi4py", Path(__file__).with_name("mpi_cases.py"), device)
    assert done.returncode == 0, done.stderr
    assert re.search(r"^[1-9]\d+ cases passed", done.stdout, re.MULTILINE)


def test_the_command_divides_a_file_and_one_rank_answers(mpirun, device):
    A, nodes = sparsa.gallery.elasticity((10, 4, 4))
    A, b = A.to_scipy(), np.random.default_rng(0).random((A.shape[0], 2))
    for name, content in {"a.mtx": A, "b.mtx": b, "nodes.mtx": np.asarray(nodes)}.items():
        scipy.io.mmwrite(name, content)
    flags = "--rhs b.mtx --coordinates nodes.mtx --preconditioner amg --out x.mtx --json"
    done = mpirun(3, "-m", "sparsa", "solve", "a.mtx", *flags.split(), "--device", device)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["ranks"], report["rows"], report["nnz"]) == (3, A.shape[0], A.nnz)
    assert residual(A, scipy.io.mmread("x.mtx"), b).max() <= 1e-8


@pytest.mark.parametrize(
    "words, status, said",
    [
        ("absent.mtx", 2, "sparsa: .*absent.mtx"),
        ("nan.mtx", 2, "sparsa: rank 1: "),
        ("a.mtx --maxiter 2 --preconditioner none", 1, r"ranks +2\s(?s:.*)NOT converged"),
    ],
)
def test_the_command_says_a_failure_once(mpirun, words, status, said):
    A = poisson(10)
    scipy.io.mmwrite("a.mtx", A)
    A.data[-1] = np.nan
    scipy.io.mmwrite("nan.mtx", A)
    done = mpirun(2, "-m", "sparsa", "solve", *words.split(), "--device", "cpu")
    assert done.returncode == status, done.stderr
    assert len(re.findall(said, done.stdout + done.stderr)) == 1 and "Traceback" not in done.stderr


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ImportError, match=r"install 'sparsa\[mpi"):
        patch.setitem(sys.modules, "mpi4py", None)
        sparsa.mpi.Solver(poisson(2))
    pytest.importorskip("mpi4py", "4.1")
    script = "import sparsa; sparsa.mpi.Solver([[1]])"
    done = run_python("-c", script, MPI4PY_LIBMPI=str(tmp_path / "libmpi.so"))
    if done.returncode == 0:
        pytest.skip("this mpi4py was built for one MPI, which it always finds")
    assert re.search("ImportError: .*need an MPI library.*apt install openmpi-bin", done.stderr)
