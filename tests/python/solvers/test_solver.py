"""solve, Solver, the report and the error."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

import sparsa
from support import neumann, poisson, random_array, random_definite, residual, tridiagonal


@pytest.mark.parametrize("preconditioner", ["none", "jacobi"])
@pytest.mark.parametrize("shape", [(60,), (60, 1), (60, 3)])
def test_meets_the_default_tolerance(preconditioner, shape, device, dtype, rng):
    matrix, b = random_definite(rng, 60, dtype), random_array(rng, shape, dtype)
    solver = sparsa.Solver(matrix, "cg", preconditioner, device)
    x = solver.solve(b)
    assert (type(x), x.shape, x.dtype) == (np.ndarray, shape, dtype)
    residuals = np.atleast_1d(residual(matrix, x, b))
    assert residuals.max() <= (1e-5 if np.finfo(dtype).bits == 32 else 1e-8)
    report = solver.report
    assert (report.converged, report.reason, report.method) == (True, "tolerance", "cg")
    assert (report.preconditioner, report.device) == (preconditioner, device)
    assert report.residual == pytest.approx(residuals.max(), rel=1e-3)
    assert [each.residual for each in report.columns] == pytest.approx(residuals, rel=1e-3)
    assert report.history[0] == pytest.approx(1)
    assert min(report.iterations, report.setup_seconds, report.solve_seconds) > 0


def test_x_is_of_bs_kind_and_lives_where_b_lives(device):
    solver = sparsa.Solver(tridiagonal(5), device=device)
    assert repr(solver) == f"<sparsa.Solver 5 rows, float64, direct, on {device}>"
    b = np.array([0, 0, 0, 0, 6])
    for where in {"cpu", device}:
        for given in (sparsa.Vector(b, device=where), sparsa.Dense(b[:, None], device=where)):
            x = solver.solve(given)
            assert (type(x), x.device) == (type(given), where)
            np.testing.assert_allclose(np.ravel(x), [1, 2, 3, 4, 5])


def test_functional_solve_promotes_but_a_solver_keeps_its_precision(device, dtype):
    matrix = tridiagonal(5).astype("f4")
    b = np.array([0, 0, 0, 0, 6], dtype)
    promoted = sparsa.solve(matrix, b, device=device)
    kept = sparsa.Solver(matrix, device=device).solve(b)
    assert (promoted.dtype, kept.dtype) == (dtype, "c8" if dtype.kind == "c" else "f4")
    np.testing.assert_allclose([promoted, kept], [[1, 2, 3, 4, 5]] * 2, rtol=1e-4)


@pytest.mark.parametrize("shape", [(400,), (400, 3)])
@pytest.mark.parametrize("tolerance", [{"rtol": 1e-6}, {"rtol": 0, "atol": 1e-3}])
def test_complex_b_with_a_real_solver(shape, tolerance, device, rng):
    matrix, b = poisson(20), random_array(rng, shape, complex)
    solver = sparsa.Solver(matrix, device=device, **tolerance)
    x = solver.solve(b)
    residuals, norms = residual(matrix, x, b), np.linalg.norm(b, axis=0)
    assert np.all(residuals <= np.maximum(tolerance["rtol"], tolerance.get("atol", 0) / norms))
    assert solver.report.residual == pytest.approx(residuals.max(), rel=1e-4)
    assert len(solver.report.columns) == residuals.size
    np.testing.assert_array_equal(solver.solve(b, x0=x), x)
    assert solver.report.iterations == 0
    assert np.all(residual(matrix, solver.solve(b, x0=x.real), b) < 1e-4)


def test_rounding_in_one_part_of_b_need_not_be_consistent(device):
    matrix = neumann(50)
    solver, b = sparsa.Solver(matrix, device=device), matrix @ np.arange(50.0) ** 2
    assert residual(matrix, solver.solve(b + 1e-15j), b + 1e-15j) < 1e-8
    assert solver.report.converged and solver.report.message.startswith("converged")
    with pytest.raises(sparsa.ConvergenceError, match="inconsistent"):
        solver.solve(b + 1e-3j)


def test_solve_returns_its_report_if_asked(device):
    matrix, b = poisson(10), np.ones(100)
    x, report = sparsa.solve(matrix, b, method="cg", rtol=1e-4, device=device, return_report=True)
    assert report.method == "cg"
    assert report.residual == pytest.approx(residual(matrix, x, b), rel=1e-4)


def test_masked_elements_are_refused(tmp_path):
    b = np.ma.masked_array([1.0, -999], [False, True])
    for call in (
        lambda: sparsa.solve(tridiagonal(2), b),
        lambda: sparsa.write(tmp_path / "b.mtx", b),
        lambda: sparsa.Csr(b[:, None]),
        lambda: sparsa.Vector(b),
    ):
        with pytest.raises(ValueError, match="has masked elements"):
            call()
    np.testing.assert_allclose(sparsa.solve(tridiagonal(2), np.ma.masked_array([1.0, 1])), 1)


def test_nothing_to_do(device):
    solver = sparsa.Solver(tridiagonal(5), device=device)
    assert list(solver.solve(np.zeros(5))) == [0] * 5
    assert (solver.report.iterations, solver.report.residual) == (0, 0)
    assert list(solver.solve([0, 0, 0, 0, 6], x0=[1, 2, 3, 4, 5])) == [1, 2, 3, 4, 5]
    assert solver.report.iterations == 0
    x = solver.solve(np.outer([0, 0, 0, 0, 6], [0, 1]))
    np.testing.assert_allclose(x, np.outer([1, 2, 3, 4, 5], [0, 1]))
    assert solver.report.columns[0].iterations == 0
    for b in (np.ones((5, 0)), np.ones((5, 0), complex)):
        assert solver.solve(b).shape == (5, 0)
    assert sparsa.solve(np.zeros((0, 0)), [], device=device).shape == (0,)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_update_takes_values_in_the_callers_order(form, device, rng):
    # Complex, so that mirrored entries differ; shuffled, with each entry given as two halves.
    first = random_definite(rng, 12, complex).tocoo()
    order = rng.permutation(2 * first.nnz) % first.nnz
    if form != "coo":
        major, minor = (first.row, first.col) if form == "csr" else (first.col, first.row)
        order = order[np.argsort(major[order], kind="stable")]
        layout = minor[order], np.searchsorted(major[order], np.arange(13))
    else:
        layout = ((first.row[order], first.col[order]),)
    given = getattr(sp, f"{form}_array")((first.data[order] / 2, *layout), shape=(12, 12))
    solver = sparsa.Solver(given, device=device, rtol=1e-12)
    b = random_array(rng, 12, complex)
    scale = 1 + rng.random(12)
    given.data *= scale[first.row[order]] * scale[first.col[order]]
    for factor, values in [
        (1, given.data),
        (2, sparsa.Vector(2 * given.data, device=device)),
        (3, 3 * given.copy().tocsc()),
        (4, 4 * given.toarray()),
        (5, 5 * given.data),
    ]:
        solver.update(values)
        assert residual(factor * given.toarray(), solver.solve(b), b) < 1e-11


def test_a_refused_update_changes_nothing(device):
    matrix = tridiagonal(5)
    solver = sparsa.Solver(matrix, method="cg", device=device)
    for values, error in [
        (matrix.data[1:], ValueError),
        (matrix.data * np.nan, ValueError),
        (np.arange(matrix.nnz), ValueError),
        (matrix.data * 1j, TypeError),
        (sp.identity(5), ValueError),
    ]:
        with pytest.raises(error):
            solver.update(values)
        np.testing.assert_allclose(solver.solve([0, 0, 0, 0, 6]), [1, 2, 3, 4, 5])


@pytest.mark.parametrize("unit", [1, 1 + 2j])
def test_failure_carries_the_report_and_the_best_x(unit, device):
    matrix, b = poisson(20), np.full(400, unit)
    solver = sparsa.Solver(matrix, method="cg", device=device, maxiter=15)
    with pytest.raises(sparsa.ConvergenceError) as caught:
        solver.solve(sparsa.Vector(b, device=device))
    assert caught.value.report == solver.report
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.report, str(error)) == (solver.report, solver.report.message)
    report = error.report
    assert (report.converged, report.reason, report.iterations) == (False, "maxiter", 15)
    assert (type(error.x), error.x.device) == (sparsa.Vector, device)
    assert report.residual == pytest.approx(residual(matrix, error.x, b))


def test_single_precision_claims_no_false_success(device):
    with pytest.raises(sparsa.ConvergenceError, match="float32"):
        sparsa.solve(poisson(96).astype("f4"), np.ones(96**2, "f4"), rtol=1e-6, device=device)


def test_penalty_rows(device):
    matrix, b = poisson(64), np.ones(64**2)
    diagonal = matrix.diagonal()
    diagonal[:64] = b[:64] = 1e12
    matrix.setdiag(diagonal)
    np.testing.assert_allclose(sparsa.solve(matrix, b, device=device), spsolve(matrix, b), 1e-3)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"A": np.ones((2, 3))}, ValueError, "square"),
        ({"A": [[2, 1], [3, 2]], "method": "cg"}, ValueError, "symmetric"),
        ({"A": [[np.nan, 0], [0, 2]]}, ValueError, "(?i)finite|nan"),
        ({"b": [np.inf, 0]}, ValueError, "(?i)finite|inf"),
        ({"b": [1, 2, 3]}, ValueError, r"b must have shape \(2,\)"),
        ({"b": np.ones((2, 1, 1))}, ValueError, "b must be 1-D or 2-D"),
        ({"x0": np.ones((2, 1))}, ValueError, "x0 must have shape"),
        ({"x0": [1j, 0]}, TypeError, "x0 is complex"),
        ({"method": "magic"}, ValueError, "magic"),
        ({"preconditioner": None}, TypeError, "preconditioner must be a string"),
        ({"device": "cuda:999"}, sparsa.DeviceError, "cuda|GPU"),
        ({"rtol": -1}, ValueError, "rtol"),
        ({"rtol": np.nan}, ValueError, "rtol"),
        ({"atol": "1"}, TypeError, "atol must be a real number"),
        ({"maxiter": 2.5}, TypeError, "maxiter must be an integer"),
        ({"maxiter": -1}, ValueError, "maxiter"),
        ({"tol": 1e-3}, TypeError, "tol"),
    ],
)
def test_bad_input_is_named(arguments, error, words, device):
    with pytest.raises(error, match=words):
        sparsa.solve(**{"A": np.eye(2), "b": [1, 2], "device": device, **arguments})


@pytest.mark.parametrize("op", ["transpose", "adjoint"])
def test_solving_with_the_transpose_or_adjoint(op, device, dtype, rng):
    dense = random_array(rng, (6, 6), dtype) + 8 * np.eye(6, dtype=dtype)
    flipped = dense.T if op == "transpose" else dense.conj().T
    solver = sparsa.Solver(dense, device=device, preconditioner="jacobi")
    b = random_array(rng, (6, 2), np.result_type(dtype, np.complex64))
    np.testing.assert_allclose(solver.solve(b, op=op), np.linalg.solve(flipped, b), atol=1e-4)
    with pytest.raises(ValueError, match="op"):
        solver.solve(b, op="T")
