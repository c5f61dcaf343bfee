"""What GMRES keeps across its restarts, and how much memory it takes."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg

import sparsa
from sparsa import _core
from sparsa._runtime.device import device_index
from support import assert_near, poisson, random_array


def with_outliers(dtype, least=1e-3):
    """Bidiagonal, with three eigenvalues far under the others, which lie from 1 to 4."""
    diagonal = np.concatenate([least * np.array([1, 2, 4]), np.linspace(1, 4, 497)])
    if np.dtype(dtype).kind == "c":
        diagonal = diagonal * np.exp(0.4j * np.sin(np.arange(500)))
    return sp.csr_array(sp.diags([diagonal, 0.1 * diagonal[:-1]], [0, 1]), dtype=dtype)


def steps_of_unrestarted(matrix, b, rtol):
    steps = []
    scipy.sparse.linalg.gmres(
        matrix, b, rtol=rtol, restart=len(b), callback=steps.append, callback_type="pr_norm"
    )
    return len(steps)


@pytest.mark.parametrize("general", [False, True])
def test_short_cycles_keep_the_pace_of_one_long_one(general, device, dtype, rng):
    matrix, b = with_outliers(dtype, 1e-2), random_array(rng, (500,), dtype)
    rtol = 1e-4 if b.real.itemsize == 4 else 1e-10
    inverse = sp.identity(500, dtype=dtype, format="csr") if general else "none"
    counts = []
    for deflation in (None, 0):
        solver = sparsa.Solver(
            matrix,
            "gmres",
            inverse,
            device,
            rtol,
            restart=12,
            deflation=deflation,
            verify="residual",
        )
        x = solver.solve(b)
        assert np.linalg.norm(matrix @ x - b) <= 1.1 * rtol * np.linalg.norm(b)
        counts.append(solver.report.iterations)
    assert counts[0] <= 1.5 * steps_of_unrestarted(matrix, b, rtol)
    assert counts[0] < counts[1] / 1.5


def test_the_estimated_residual_stays_true_over_hundreds_of_cycles(device, rng):
    matrix, b = sparsa.gallery.convection((70, 70), 0.02).to_scipy(), rng.random(4900)
    options = {"rtol": 1e-9, "restart": 3, "verify": "residual", "return_report": True}
    x, report = sparsa.solve(
        matrix, b, method="gmres", preconditioner="jacobi", device=device, **options
    )
    assert report.iterations > 400
    assert np.all(np.diff(report.history) <= 0)
    assert report.history[-1] == pytest.approx(report.residual, rel=0.02)
    assert_near(x, scipy.sparse.linalg.spsolve(matrix.tocsc(), b), 1e-6)


def test_a_further_run_starts_from_what_the_first_found_and_a_further_solve_does_not(device, rng):
    matrix, x = with_outliers(np.float64), rng.standard_normal((500, 3))
    b = matrix @ x
    further = []
    for deflation in (None, 0):
        options = {"restart": 200, "deflation": deflation, "device": device}
        solver = sparsa.Solver(matrix, "gmres", "none", **options)
        first = solver.solve(b)
        assert_near(first, x, 1e-5)
        one_run = sparsa.Solver(matrix, "gmres", "none", verify="residual", **options)
        one_run.solve(b)
        further.append(solver.report.iterations - one_run.report.iterations)
        solver.solve(b[:, ::-1])
        np.testing.assert_array_equal(solver.solve(b), first)
    assert 0 < further[0] < 0.7 * further[1]


def test_multigrid_on_a_very_sparse_matrix_gets_a_short_cycle(device, rng):
    matrix = poisson(420)
    x = rng.standard_normal(420**2)

    def vectors(**options):
        solver = sparsa.Solver(matrix, "gmres", "amg", device, **options)
        before = _core.memory_in_use(device_index(device))
        assert_near(solver.solve(matrix @ x), x, 1e-5)
        return (_core.memory_in_use(device_index(device)) - before) / x.nbytes

    assert vectors(deflation=8) - vectors() == pytest.approx(2 * (30 - 12), abs=1)


@pytest.mark.parametrize("value", [-1, 9])
def test_deflation_has_a_range(value):
    with pytest.raises(ValueError, match="deflation"):
        sparsa.Solver(np.eye(2), deflation=value)
