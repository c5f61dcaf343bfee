"""Matrices that equal their transposes: how they are found, COCG, and its preconditioners."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

import sparsa
from support import assert_near, poisson, random_array

SYMMETRIC = ["none", "jacobi", "block_jacobi", "chebyshev", "ilu", "amg"]


def eddy_currents(m, frequency, dtype=np.complex128):
    """K + i w M, where only a third of the square conducts."""
    conductivity = np.arange(m * m) % m < m / 3
    return sp.csr_array(poisson(m) + 1j * frequency * sp.diags(1.0 * conductivity), dtype=dtype)


def with_dirichlet_rows(matrix):
    free = np.arange(matrix.shape[0]) % 37 != 0
    return sp.csr_array(sp.diags(1.0 * free) @ matrix + sp.diags((2 + 1j) * ~free))


@pytest.mark.parametrize("kind", SYMMETRIC)
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_cocg_agrees_with_scipy(kind, dtype, device, rng):
    matrix, b = eddy_currents(34, 0.3, dtype), random_array(rng, (34 * 34, 2), dtype)
    solver = sparsa.Solver(matrix, "cocg", kind, device)
    expected = spsolve(matrix.astype(complex), b.astype(complex))
    assert_near(solver.solve(b), expected, 1e-3 if dtype == np.complex64 else 1e-6)
    assert [each.method for each in solver.report.attempts] == ["cocg"]
    # In single precision with Jacobi, the first column all but breaks down in its 62nd step.
    assert solver.report.iterations < 1000


def test_its_residuals_are_orthogonal_to_the_krylov_space_without_conjugation(device, rng):
    matrix, b = eddy_currents(12, 3), random_array(rng, (144,), np.complex128)
    inverse, space = 1 / matrix.diagonal(), []
    for _ in range(5):
        space.append(inverse * (matrix @ space[-1] if space else b))
    basis = np.linalg.qr(np.column_stack(space))[0]
    expected = basis @ np.linalg.solve(basis.T @ matrix @ basis, basis.T @ b)
    for inner in ("jacobi", sp.diags(inverse, format="csr")):
        tree = {"type": "solver", "method": "cocg", "maxiter": 5, "preconditioner": inner}
        steps = sparsa.preconditioner(matrix, tree, device=device)
        assert_near(steps @ b, expected, 1e-10)


@pytest.mark.parametrize("kind", SYMMETRIC[1:])
@pytest.mark.parametrize("frequency", [0.1, 50])
def test_each_preconditioner_is_complex_symmetric(kind, frequency, device, rng):
    scale = sp.diags(10 ** rng.random(1600))
    matrix = sp.csr_array(scale @ eddy_currents(40, frequency) @ scale)
    inverse = sparsa.preconditioner(matrix, kind, device=device, precision="double")
    u, v = random_array(rng, (2, 1600), np.complex128)
    assert u @ (inverse @ v) == pytest.approx(v @ (inverse @ u), rel=1e-5)
    assert np.vdot(u, inverse @ v) == pytest.approx(np.vdot(inverse.rmatvec(u), v), rel=1e-5)


@pytest.mark.parametrize("turn", [1, -1, np.exp(2j), np.exp(-1.5j)])
def test_auto_takes_cocg_with_multigrid_at_any_frequency_and_phase(turn, device, rng):
    x = random_array(rng, (4900,), np.complex128)
    solver = sparsa.Solver(
        turn * eddy_currents(70, 1e-3), device=device, reuse="refresh", warm_start="none"
    )
    assert "is complex symmetric" in solver.report.rationale
    for frequency in (1e-3, 0.1, 10, 1e3):
        matrix = turn * eddy_currents(70, frequency)
        solver.update(matrix)
        assert_near(solver.solve(matrix @ x), x, 1e-5)
        report = solver.report
        assert (report.method, report.preconditioner, len(report.attempts)) == ("cocg", "amg", 1)
        assert report.iterations < 45


@pytest.mark.parametrize("op", ["none", "transpose", "adjoint"])
@pytest.mark.parametrize("dirichlet", [False, True])
@pytest.mark.parametrize("kind", ["auto", "ilu", "none"])
def test_dirichlet_rows_may_keep_their_columns(op, dirichlet, kind, device, rng):
    matrix, b = eddy_currents(36, 0.5), random_array(rng, (36 * 36,), np.complex128)
    matrix = with_dirichlet_rows(matrix) if dirichlet else matrix
    posed = {"none": matrix, "transpose": matrix.T, "adjoint": matrix.T.conj()}[op]
    solver = sparsa.Solver(matrix, preconditioner=kind, device=device)
    assert_near(solver.solve(b, op=op), spsolve(sp.csc_array(posed), b), 1e-6)
    assert [each.method for each in solver.report.attempts] == ["cocg"]


def test_symmetry_is_judged_within_rounding_and_after_each_update(device, rng):
    matrix, x = eddy_currents(70, 0.1), random_array(rng, (4900,), np.complex128)
    solver = sparsa.Solver(matrix, device=device)
    for change, method in [(1e-15j, "cocg"), (0.01j, "bicgstab"), (0, "cocg")]:
        changed = matrix.copy()
        changed[4898, 4899] += change
        solver.update(changed)
        assert_near(solver.solve(changed @ x), x, 1e-5)
        assert solver.report.method == method


@pytest.mark.parametrize("kind", ["none", "jacobi", "ilu"])
def test_a_wave_whose_square_sums_to_zero_is_no_breakdown(kind, device):
    ring = sp.diags([-1, -1, 2.5 + 0.1j, -1, -1], [-199, -1, 0, 1, 199], (200, 200), "csr")
    waves = np.exp(2j * np.pi * np.outer(np.arange(200) / 200, [3, 40]))
    for b in (waves[:, 0], waves.sum(axis=1), np.eye(200)[0] + 1j * np.eye(200)[100]):
        x = sparsa.solve(ring, b, method="cocg", preconditioner=kind, device=device)
        assert_near(x, spsolve(ring, b), 1e-6)


def test_a_first_direction_without_curvature_is_no_breakdown(device):
    matrix = np.array([[2 + 1j, 0, 1], [0, 3, 1], [1, 1, 0]])
    x = sparsa.solve(matrix, [0, 0, 1], method="cocg", device=device)
    assert_near(x, np.linalg.inv(matrix)[2], 1e-7)


def test_a_real_symmetric_matrix_suits_cocg_in_any_type(device, dtype, rng):
    matrix, x = poisson(8).astype(dtype), random_array(rng, (64,), dtype)
    assert_near(sparsa.solve(matrix, matrix @ x, method="cocg", device=device), x, 1e-3)


@pytest.mark.parametrize(
    ("matrix", "preconditioner", "message"),
    [
        ([[2, 1j], [0.5j, 2]], "auto", "does not equal its transpose; cocg needs a complex symm"),
        ([[2, 1j], [-1j, 2]], "auto", "is Hermitian, but does not equal its transpose"),
        ([[2, 1], [0.5, 2]], "auto", "not symmetric: the entry at row 0, column 1"),
        ([[2, 1j], [1j, 2]], {"type": "product", "parts": ["ilu", "jacobi"]}, "needs a symmetric"),
    ],
)
def test_what_does_not_suit_cocg_is_refused(matrix, preconditioner, message, device):
    with pytest.raises(ValueError, match=message):
        sparsa.Solver(np.array(matrix), "cocg", preconditioner, device)
