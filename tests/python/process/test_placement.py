"""Where "auto" works, what a first call loads, and large matrices on their way to a GPU."""

import textwrap

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import poisson, residual, run_python

PRELUDE = """
import numpy as np, sparsa, sparsa.linalg

def loaded():
    maps = open("/proc/self/maps").read()
    names = "libsparsa_cuda", "libcuda.", "libcusparse", "libcublas", "libnvJitLink"
    return "+".join(name for name in names if name in maps) or "nothing"

def solved_on(edge):
    solver = sparsa.Solver(sparsa.gallery.poisson((edge, edge)))
    solver.solve(np.ones(edge**2))
    return solver.report.device
"""


def printed_by(script, **variables):
    result = run_python("-c", PRELUDE + textwrap.dedent(script), **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_small_work_does_not_look_for_a_gpu():
    script = """
        A, b = sparsa.gallery.poisson((30, 30)), np.ones(900)
        sparsa.solve(A, b), sparsa.lstsq(A, b), sparsa.eigsh(A, 2), sparsa.expm_multiply(A, b)
        sparsa.linalg.cg(A, b), sparsa.linalg.spsolve(A, b)
        print(solved_on(100), loaded())
    """
    assert printed_by(script) == ["cpu", "nothing"]


def test_a_started_gpu_takes_smaller_systems():
    best = sparsa.devices()[:2][-1]
    assert (best == "cpu") == bool(sparsa.why_no_gpu())
    assert printed_by("print(*map(solved_on, [100, 470, 100, 20]))") == ["cpu", best, best, "cpu"]


def test_a_default_solve_loads_no_vendor_library(cuda):
    assert printed_by("print(solved_on(470), loaded())") == [cuda, "libsparsa_cuda+libcuda."]


def test_the_variable_and_the_matrix_overrule_the_size(device, monkeypatch):
    there = sparsa.Csr([[1]]).to(device)
    assert sparsa.Solver(there).report.device == device
    monkeypatch.setenv("SPARSA_DEVICE", device)
    assert sparsa.Solver([[1]]).report.device == device
    monkeypatch.setenv("SPARSA_DEVICE", "cpu")
    assert sparsa.Solver(there).report.device == "cpu"


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia"])
def test_a_large_scipy_matrix_is_taken_whole_and_keeps_its_order(device, form, rng):
    matrix = (poisson(170) @ sp.diags(1 + rng.random(170**2))).asformat(form)
    b, before = rng.random(170**2), matrix.data.copy()
    solver = sparsa.Solver(matrix, device=device)
    assert residual(matrix, solver.solve(b), b) < 1.001e-8
    assert solver.report.device == device
    np.testing.assert_array_equal(matrix.data, before)
    if form != "dia":
        solver.update(2 * matrix.data)
        assert residual(2 * matrix, solver.solve(b), b) < 1.001e-8


def test_a_fault_in_a_large_scipy_matrix_is_named(device):
    matrix = poisson(170)
    matrix.indices[123_456] = -7
    with pytest.raises(ValueError, match=r"columns\[123456\] is -7"):
        sparsa.solve(matrix, np.ones(170**2), device=device)
