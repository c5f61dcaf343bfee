import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import sparsa
from support import assert_close, neumann, poisson, random_array, tridiagonal


def irregular(n, seed=1):
    """Structurally symmetric, with a diagonal, and with no narrow band."""
    some = sp.random_array((n, n), density=min(3 / n, 1), rng=seed)
    return sp.csr_array(some + some.T + sp.eye_array(n))


PATTERNS = {"tridiagonal": tridiagonal(70), "grid": poisson(12), "irregular": irregular(150)}


def dense_of(pattern, values):
    places = sp.coo_array(pattern)
    dense = np.zeros((len(values), *pattern.shape), np.result_type(values, float))
    np.add.at(dense, (slice(None), places.row, places.col), values)
    return dense


def values_of(pattern, dense):
    places = sp.coo_array(pattern)
    return dense[:, places.row, places.col]


def dominant(rng, pattern, count, dtype=np.float64, hermitian=False):
    dense = dense_of(pattern, random_array(rng, (count, pattern.nnz), dtype))
    if hermitian:
        dense = dense + dense.conj().transpose(0, 2, 1)
    i = np.arange(pattern.shape[0])
    dense[:, i, i] = 0.1 + abs(dense).sum(axis=2)
    return values_of(pattern, dense).astype(dtype)


def residuals(pattern, values, x, b):
    wide = np.clongdouble
    r = b - np.einsum("sij,sj->si", dense_of(pattern, values).astype(wide), x.astype(wide))
    return np.sqrt((abs(r) ** 2).sum(axis=1) / (abs(b.astype(wide)) ** 2).sum(axis=1)).astype(float)


def numpy_solve(pattern, values, b):
    return np.linalg.solve(dense_of(pattern, values), b[..., None])[..., 0]


def outcome(solver, *arrays):
    try:
        return solver.solve(*arrays), solver.report
    except sparsa.ConvergenceError as error:
        return error.x, error.report


@pytest.mark.parametrize("hermitian", [True, False])
@pytest.mark.parametrize("name", PATTERNS)
def test_members_agree_with_numpy(device, dtype, rng, name, hermitian):
    pattern = PATTERNS[name]
    values = dominant(rng, pattern, 5, dtype, hermitian)
    values[1] *= -1
    b = random_array(rng, (5, pattern.shape[0]), dtype)
    solver = sparsa.BatchSolver(pattern, device=device)
    x = solver.solve(values, b)
    report, rtol = solver.report, 1e-5 if dtype.char in "fF" else 1e-8

    assert x.dtype == dtype
    np.testing.assert_allclose(x, numpy_solve(pattern, values, b), atol=100 * rtol)
    np.testing.assert_allclose(report.residuals, residuals(pattern, values, x, b), 1e-2, 1e-18)
    assert report.converged and report.failed.size == 0 and report.residuals.max() <= rtol
    method = "direct" if name == "tridiagonal" else "cg" if hermitian else "bicgstab"
    assert (set(report.methods), set(report.reasons)) == ({method}, {"tolerance"})
    assert report.device == device
    assert f"5 {method}" in str(report)


@pytest.mark.parametrize("name", PATTERNS)
def test_indefinite_members_and_zero_diagonals_are_factored(device, dtype, rng, name):
    pattern = PATTERNS[name]
    n = pattern.shape[0]
    dense = dense_of(pattern, random_array(rng, (4, pattern.nnz), dtype))
    dense[1] += dense[1].conj().T
    dense[2, 7, 7] = dense[2, 20, 20] = 0
    dense[3] = dense_of(pattern, dominant(rng, pattern, 1, dtype))
    values, b = values_of(pattern, dense).astype(dtype), random_array(rng, (4, n), dtype)
    solver = sparsa.BatchSolver(pattern, device=device)
    x = solver.solve(values, b)
    assert list(solver.report.methods[:3]) == ["direct"] * 3
    assert solver.report.methods[3] == ("direct" if name == "tridiagonal" else "bicgstab")
    assert_close(
        x[:3], numpy_solve(pattern, values, b)[:3], epsilons=1e5 if dtype.char in "dD" else 9
    )


@pytest.mark.parametrize("name", PATTERNS)
def test_a_bad_member_is_named_and_spoils_no_other(device, dtype, rng, name):
    pattern = PATTERNS[name]
    n = pattern.shape[0]
    good, b = dominant(rng, pattern, 9, dtype), random_array(rng, (9, n), dtype)
    solver = sparsa.BatchSolver(pattern, device=device)
    expected = solver.solve(good, b, np.zeros_like(b))

    dense = dense_of(pattern, good)
    dense[1] = 0
    dense[2, 5] = 0
    dense[3, :, 5] = 0
    dense[4] -= np.diag(dense[4].sum(axis=1))
    values, x0 = values_of(pattern, dense).astype(dtype), np.zeros_like(b)
    values[5, 3], b[6, 0], x0[7, -1] = np.nan, np.inf, np.nan
    with pytest.raises(
        sparsa.ConvergenceError, match=r"7 of 9 .*4 singular, 3 not_finite"
    ) as caught:
        solver.solve(values, b, x0)

    error = pickle.loads(pickle.dumps(caught.value))
    assert "number 1 (from 0)" in str(error)
    assert list(error.report.failed) == [1, 2, 3, 4, 5, 6, 7]
    assert list(error.report.reasons[1:8]) == ["singular"] * 4 + ["not_finite"] * 3
    assert np.isfinite(error.x[:5]).all() and np.isnan(error.x[5:8]).all()
    np.testing.assert_array_equal(error.x[[0, 8]], expected[[0, 8]])
    assert solver.report is caught.value.report and not solver.report.converged


@pytest.mark.parametrize("method", ["auto", "direct"])
def test_a_consistent_singular_member_gets_a_solution(device, dtype, rng, method):
    pattern = sp.csr_array(sp.kronsum(neumann(12), neumann(12), format="csr"))
    pattern.eliminate_zeros()
    values = np.outer([1, 0.3, 1], pattern.data).astype(dtype)
    b = random_array(rng, (3, 144), dtype)
    b[:2] -= b[:2].mean(axis=1, keepdims=True)
    x, report = outcome(sparsa.BatchSolver(pattern, device=device, method=method), values, b)
    assert list(report.reasons) == ["tolerance", "tolerance", "singular"]
    assert residuals(pattern, values, x, b)[:2].max() <= (1e-5 if dtype.char in "fF" else 1e-8)


@pytest.mark.parametrize("method", ["auto", "direct"])
def test_units_and_penalty_rows_do_not_matter(device, rng, method):
    pattern = PATTERNS["grid"]
    dense = dense_of(pattern, dominant(rng, pattern, 7, hermitian=True))
    x = 1 + rng.random((7, 144))
    dense[0] *= 1e-290
    dense[1] *= 1e290
    x[2] *= 1e-290
    dense[3, :12, :12] += 1e30 * np.eye(12)
    dense[4:6] *= 10.0 ** rng.integers(-12, 12, (2, 144, 1))
    units = 10.0 ** rng.integers(-12, 12, (2, 144))
    dense[5:7] *= units[:, None, :]
    x[5:7] /= units
    b = np.einsum("sij,sj->si", dense, x)
    found = sparsa.solve_batch(pattern, values_of(pattern, dense), b, device=device, method=method)
    np.testing.assert_allclose(found, x, rtol=1e-4)


def test_the_rounding_floor_counts_only_under_the_default_tolerance(device):
    pattern = tridiagonal(200)
    values, b = np.float32([pattern.data * 0.7]), np.ones((1, 200), np.float32)
    x, report = outcome(sparsa.BatchSolver(pattern, device=device), values, b)
    assert report.converged and report.reasons[0] == "precision_limit"
    assert 1e-5 < report.residuals[0] < 1e-2
    same, report = outcome(sparsa.BatchSolver(pattern, device=device, rtol=1e-5), values, b)
    assert not report.converged and report.reasons[0] == "precision_limit"
    assert_close(same, x, epsilons=2)
    assert_close(x, numpy_solve(pattern, values, b), epsilons=2)


def test_guesses_tolerances_and_limits(device, rng):
    pattern = PATTERNS["grid"]
    values, b = dominant(rng, pattern, 4), random_array(rng, (4, 144))
    exact = numpy_solve(pattern, values, b)
    x0 = np.stack([exact[0], exact[1] + 1e-6, 1e200 + exact[2], exact[3]])
    solver = sparsa.BatchSolver(pattern, device=device)
    solver.solve(values, b)
    cold = solver.report.iterations
    zero_last = b * [[1], [1], [1], [0]]
    x = solver.solve(values, zero_last, x0)
    warm = solver.report.iterations
    assert warm[0] == warm[3] == 0 and 0 < warm[1] < cold[1] and warm[2] == cold[2]
    assert np.array_equal(x[0], x0[0]) and not x[3].any()

    for options in ({"rtol": 1e-3}, {"rtol": 0, "atol": 1e-2}):
        loose = sparsa.BatchSolver(pattern, device=device, **options)
        assert 1e-7 < residuals(pattern, values, loose.solve(values, b), b).max() < 1e-3
        assert (loose.report.iterations < cold).all()
    for maxiter in (0, 2):
        _, report = outcome(sparsa.BatchSolver(pattern, device=device, maxiter=maxiter), values, b)
        assert (set(report.reasons), set(report.iterations)) == ({"maxiter"}, {maxiter})


def test_a_stated_method_is_never_changed(device, rng):
    pattern = tridiagonal(30)
    shifted = [(pattern - shift * sp.eye_array(30)).toarray() for shift in (0, 1.1, 2)]
    values, b = values_of(pattern, np.array(shifted)), random_array(rng, (3, 30))
    _, report = outcome(sparsa.BatchSolver(pattern, device=device, method="cg"), values, b)
    assert list(report.reasons) == ["tolerance", "indefinite", "breakdown"]
    assert set(report.methods) == {"cg"}
    _, report = outcome(sparsa.BatchSolver(pattern, device=device, method="bicgstab"), values, b)
    assert (report.reasons[0], report.reasons[2]) == ("tolerance", "breakdown")
    assert set(report.methods) == {"bicgstab"}


@pytest.mark.parametrize("duplicates", [0, 40])
def test_values_come_in_the_order_given(device, dtype, rng, duplicates):
    places = sp.coo_array(PATTERNS["grid"])
    order = rng.permutation(np.r_[: places.nnz, rng.integers(places.nnz, size=duplicates)])
    pattern = sp.coo_array((places.data[order], (places.row[order], places.col[order])))
    values = (pattern.data * (1 + 0.1 * random_array(rng, (3, order.size), dtype))).astype(dtype)
    values[:, pattern.row == pattern.col] *= 3
    b = random_array(rng, (3, 144), dtype)
    x = sparsa.solve_batch(pattern, values, b, device=device)
    np.testing.assert_allclose(x, numpy_solve(pattern, values, b), atol=1e-4)


def test_types_promote_and_rows_may_be_shared(device):
    pattern = sp.csr_array(np.array([[1j, 1], [0, 1]]))
    solver = sparsa.BatchSolver(pattern, device=device)
    shared = np.broadcast_to(np.float32([2, 1, 4]), (2, 3))
    x = solver.solve(shared, np.complex64([[3, 4], [3j, 4j]]))
    assert x.dtype == np.complex64 and x.tolist() == [[1, 1], [1j, 1j]]
    x = solver.solve(shared, [[3, 4], [6, 8]])
    assert x.dtype == np.float64 and x.tolist() == [[1, 1], [2, 2]]


def test_a_batch_too_large_to_copy_at_once(device):
    # Each row of values is 8 MiB, though all share their memory.
    places = np.zeros(2**20, int)
    pattern = sp.coo_array((np.ones(2**20), (places, places)))
    b = np.arange(70.0)[:, None]
    b[68] = np.nan
    values = np.broadcast_to(pattern.data, (70, 2**20))
    x, report = outcome(sparsa.BatchSolver(pattern, device=device), values, b)
    np.testing.assert_array_equal(x, b / 2**20)
    assert list(report.failed) == [68]


def test_empty_batches_and_members(device):
    assert sparsa.solve_batch(np.eye(3), *np.ones((2, 0, 3)), device=device).shape == (0, 3)
    assert sparsa.solve_batch(np.eye(0), *np.ones((2, 4, 0)), device=device).shape == (4, 0)
    assert sparsa.solve_batch([[1]], [[2], [4]], [[1], [1]], device=device).tolist() == [
        [0.5],
        [0.25],
    ]
    nothing = sparsa.BatchSolver(np.zeros((2, 2)), device=device)
    _, report = outcome(nothing, np.ones((2, 0)), [[0, 0], [0, 1]])
    assert list(report.reasons) == ["tolerance", "singular"]


def test_more_members_than_teams_and_threads_at_once(device, rng):
    pattern = sp.csr_array(np.ones((3, 3)))
    values, b = rng.standard_normal((6000, 9)), rng.standard_normal((6000, 3))
    solver = sparsa.BatchSolver(pattern, device=device)
    with ThreadPoolExecutor(2) as pool:
        x, backwards = pool.map(solver.solve, (values, values[::-1]), (b, b[::-1]))
    np.testing.assert_array_equal(x, backwards[::-1])
    np.testing.assert_allclose(x, numpy_solve(pattern, values, b), rtol=1e-7)


@pytest.mark.parametrize(
    ("pattern", "methods"),
    [(poisson(40), ["cg", "direct"]), (tridiagonal(9000), ["solver", "solver"])],
    ids=["past a team's scratch", "past a team"],
)
def test_large_members(device, rng, pattern, methods):
    n = pattern.shape[0]
    matrices = [sp.csr_array(pattern + shift * sp.eye_array(n)) for shift in (0.5, -1.234, 1)]
    values, b = np.array([each.data for each in matrices]), rng.standard_normal((3, n))
    values[2, -1] = np.inf
    x, report = outcome(sparsa.BatchSolver(matrices[0], device=device), values, b)
    assert list(report.methods[:2]) == methods
    assert list(report.reasons) == ["tolerance", "tolerance", "not_finite"]
    for i in range(2):
        assert np.linalg.norm(b[i] - matrices[i] @ x[i]) <= 1e-8 * np.linalg.norm(b[i])


def test_a_hard_member_with_a_wide_band_goes_through_a_solver(device, rng):
    n = 2000
    arrow = sp.lil_array(sp.eye_array(n) * 2)
    arrow[0, 1:], arrow[1:, 0] = 1 / n, 1
    pattern = sp.csr_array(arrow)
    values, b = np.tile(pattern.data, (3, 1)), rng.standard_normal((3, n))
    values[1, 0] = values[2, :n] = 0
    x, report = outcome(sparsa.BatchSolver(pattern, device=device), values, b)
    assert list(report.methods) == ["bicgstab", "solver", "solver"]
    assert list(report.reasons) == ["tolerance", "tolerance", "singular"]
    arrow[0, 0] = 0
    assert np.linalg.norm(b[1] - arrow @ x[1]) <= 1e-8 * np.linalg.norm(b[1])


@given(st.integers(1, 90), st.floats(0.02, 0.6), st.integers(0, 1000))
def test_converged_is_a_fact_and_sound_members_converge(device, n, density, seed):
    rng = np.random.default_rng(seed)
    mask = rng.random((n, n)) < density**2
    mask[np.arange(n), rng.permutation(n)] = True
    pattern = sp.csr_array(mask)
    values = rng.integers(-3, 4, (6, pattern.nnz)).astype(float)
    values[:3] += rng.random((3, pattern.nnz))
    b = rng.standard_normal((6, n))
    x, report = outcome(sparsa.BatchSolver(pattern, device=device), values, b)
    found = residuals(pattern, values, x, b)
    assert (found[report.reasons == "tolerance"] <= 1.001e-8).all()
    assert (np.delete(found, report.failed) <= 1e-5).all()
    sizes = np.linalg.svd(dense_of(pattern, values), compute_uv=False)
    assert (report.reasons[sizes[:, -1] > 1e-6 * sizes[:, 0]] == "tolerance").all()
    assert (report.reasons[3:][sizes[3:, -1] <= 1e-16 * sizes[3:, 0]] == "singular").all()


def test_bad_arguments_are_named():
    solver, ones = sparsa.BatchSolver(np.eye(2), device="cpu"), np.ones((3, 2))
    assert solver.report is None
    for arrays, error, words in [
        ((np.ones((3, 4)), ones), ValueError, r"values must have shape \(members, 2\)"),
        ((ones[0], ones), ValueError, "values must be 2-D"),
        ((ones, ones.T), ValueError, r"b must have shape \(3, 2\)"),
        ((ones, ones, ones[:1]), ValueError, "x0 must have shape"),
        ((ones, ones, 1j * ones), TypeError, "x0 is complex128"),
    ]:
        with pytest.raises(error, match=words):
            solver.solve(*arrays)
    with pytest.raises(ValueError, match="square"):
        sparsa.BatchSolver(ones)
    with pytest.raises(ValueError, match='method of a batch "gmres"'):
        sparsa.BatchSolver(np.eye(2), method="gmres")
    with pytest.raises(TypeError, match='did you mean "rtol"'):
        sparsa.solve_batch(np.eye(2), ones, ones, tol=1e-3)
