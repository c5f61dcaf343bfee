import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla

import sparsa
from support import poisson, random_array, random_sparse

METHODS = pytest.mark.parametrize("method", ["lsmr", "lsqr"])


def expected(A, b, damp=0.0):
    A = (A.toarray() if sp.issparse(A) else A).astype(complex)
    A = np.vstack([A, damp * np.eye(A.shape[1])])
    b = np.concatenate([b, np.zeros((A.shape[1], *b.shape[1:]))])
    return np.linalg.lstsq(A, b, rcond=None)[0]


def assert_near(x, wanted, tolerance=None):
    tolerance = tolerance or (1e-3 if np.finfo(x.dtype).bits == 32 else 1e-6)
    assert x.shape == wanted.shape
    assert np.linalg.norm(x - wanted) <= tolerance * np.linalg.norm(wanted)


def dependent(rng, dtype=np.float64):
    """Its last columns repeat its first, in other units."""
    A = random_sparse(rng, (60, 12), dtype)
    return sp.csr_array(sp.hstack([A, 32 * A[:, :4], sp.csr_array((60, 1))]), dtype=dtype)


def gradient(n):
    step = sp.diags([-1.0, 1.0], [0, 1], shape=(n - 1, n))
    return sp.csr_array(sp.vstack([sp.kron(sp.eye(n), step), sp.kron(step, sp.eye(n))]))


@METHODS
@pytest.mark.parametrize("damp", [0, 0.7])
@pytest.mark.parametrize("shape", [(50, 20), (20, 50), (1, 1), (7, 1), (1, 7)])
def test_any_shape_gives_the_least_answer(device, dtype, rng, method, damp, shape):
    A = sp.csr_array(random_sparse(rng, shape, dtype) + sp.eye(*shape), dtype=dtype)
    b = random_array(rng, (shape[0], 3), dtype) * np.array([1, 0, 1e6], dtype)
    x = sparsa.lstsq(A, b, damp=damp, method=method, device=device)
    assert x.dtype == dtype
    for column in range(3):
        assert_near(x[:, column], expected(A, b[:, column], damp))


@METHODS
@pytest.mark.parametrize("damp", [0, 1e-9, 3])
def test_dependent_columns_of_unlike_norms_get_the_least_answer(device, dtype, rng, method, damp):
    A, b = dependent(rng, dtype), random_array(rng, 60, dtype)
    x = sparsa.lstsq(A, b, damp=damp, method=method, device=device)
    assert_near(x, expected(A, b, damp if damp > 1e-3 else 0))


def test_stated_scaling_gives_the_least_answer_in_the_weighted_norm(device, rng):
    A, b = dependent(rng)[:, :-1], rng.standard_normal(60)
    norms = spla.norm(A, axis=0)
    x = sparsa.lstsq(A, b, scaling="columns", device=device)
    assert_near(x, expected(A / norms, b) / norms)


@METHODS
@pytest.mark.parametrize("damp", [0, 0.5])
def test_units_of_the_columns_do_not_matter(device, dtype, rng, method, damp):
    units = np.logspace(-8, 8, 30)
    B, b = random_sparse(rng, (90, 30), dtype), random_array(rng, 90, dtype)
    A = sp.csr_array(B * units, dtype=dtype)
    x, report = sparsa.lstsq(A, b, damp=damp, method=method, device=device, return_report=True)
    assert report.preconditioner == "columns"
    assert report.iterations < 60
    stacked = np.vstack([A.toarray(), damp * np.eye(30)])
    norms = np.linalg.norm(stacked, axis=0)
    wanted = expected(stacked / norms, np.r_[b, np.zeros(30)])
    assert_near((x * norms).astype(dtype), wanted)


def test_an_exact_fit_finds_the_unknowns_of_small_columns(device, rng):
    A, x = random_sparse(rng, (90, 30)) * np.logspace(-3, 3, 30), rng.standard_normal(30)
    assert_near(sparsa.lstsq(A, A @ x, device=device), x, 1e-5)


@METHODS
def test_heavy_damping_gives_a_small_answer_and_not_zero(device, dtype, rng, method):
    A, b = random_sparse(rng, (30, 10), dtype), random_array(rng, 30, dtype)
    x = sparsa.lstsq(A, b, damp=1e10, method=method, device=device)
    assert_near(x * 1e20, A.conj().T @ b)


def test_small_columns_are_found_without_scaling_too(device, rng):
    B, b, units = random_sparse(rng, (300, 100)), rng.standard_normal(300), np.logspace(-12, 0, 100)
    x, report = sparsa.lstsq(B * units, b, scaling="none", device=device, return_report=True)
    assert (report.method, report.preconditioner) == ("direct", "none")
    assert_near(x * units, expected(B, b))


def test_a_stated_maxiter_ends_the_call_with_advice(device, rng):
    A = random_sparse(rng, (300, 100)) * np.logspace(-12, 0, 100)
    with pytest.raises(sparsa.ConvergenceError, match='scaling "columns"') as failure:
        sparsa.lstsq(A, rng.standard_normal(300), scaling="none", maxiter=200, device=device)
    assert (failure.value.report.reason, failure.value.report.iterations) == ("maxiter", 200)


@pytest.mark.parametrize("damp", [0, 0.5])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 0), (0, 1), (-1, -1), (-1, 0), (0, -1)])
def test_huge_and_tiny_problems(device, dtype, rng, damp, sizes):
    of_a, of_b = 2.0 ** (np.array(sizes) * (80 if np.finfo(dtype).bits == 32 else 800))
    A, b = random_sparse(rng, (30, 10), dtype), random_array(rng, 30, dtype)
    scaled = (A * of_a).astype(dtype), (b * of_b).astype(dtype)
    x = sparsa.lstsq(*scaled, damp=damp * of_a, device=device)
    assert_near((x * (of_a / of_b)).astype(dtype), expected(A, b, damp))


@METHODS
def test_the_report_states_facts(device, rng, method):
    A, b = random_sparse(rng, (80, 30)), rng.standard_normal(80)
    x, report = sparsa.lstsq(A, b, damp=2, method=method, device=device, return_report=True)
    r = b - A @ x
    whole = np.hypot(np.linalg.norm(r), 2 * np.linalg.norm(x))
    normal = np.linalg.norm((A.T @ r - 4 * x) / np.hypot(spla.norm(A, axis=0), 2)) / whole
    assert (report.converged, report.reason, report.method) == (True, "tolerance", method)
    assert report.residual == pytest.approx(np.linalg.norm(r) / np.linalg.norm(b))
    assert report.normal_residual == pytest.approx(normal, rel=1e-4)
    assert normal <= 1e-8
    assert len(report.history) == report.iterations + 1
    assert report.history[-1] == pytest.approx(whole / np.linalg.norm(b))
    assert report.message in str(report)
    assert pickle.loads(pickle.dumps(report)) == report


@METHODS
def test_a_failure_carries_the_best_iterate_and_goes_on_from_it(device, rng, method):
    A = gradient(12)
    b = rng.standard_normal(A.shape[0])
    with pytest.raises(sparsa.ConvergenceError, match="maxiter was reached") as failure:
        sparsa.lstsq(A, b, maxiter=5, method=method, device=device)
    assert failure.value.report.iterations == 5
    assert_near(failure.value.x, getattr(spla, method)(A, b, 0, 0, 0, 0, 5)[0], 1e-12)
    x = sparsa.lstsq(A, b, failure.value.x, method=method, device=device)
    assert_near(x, expected(A, b))
    assert sparsa.lstsq(A, b, x, device=device, return_report=True)[1].iterations == 0


def test_a_guess_changes_neither_the_damping_nor_a_zero_answer(device, rng):
    A, b = random_sparse(rng, (20, 30)), rng.standard_normal((20, 3)) * [1, 0, 1]
    x0 = rng.standard_normal((30, 3)) * [100, 1, 1e300]
    assert_near(sparsa.lstsq(A, b, x0, damp=1, device=device), expected(A, b, 1))


@METHODS
@pytest.mark.parametrize("noise", [0, 1e-7, 1])
def test_an_unreachable_tolerance_fails_with_an_accurate_answer(device, dtype, rng, method, noise):
    A = gradient(14).astype(dtype)
    b = A @ random_array(rng, A.shape[1], dtype) + noise * random_array(rng, A.shape[0], dtype)
    with pytest.raises(sparsa.ConvergenceError, match="cannot reach this tolerance") as failure:
        sparsa.lstsq(A, b, rtol=0, method=method, device=device)
    assert_near(failure.value.x, expected(A, b), 1000 * np.finfo(dtype).eps)


def test_a_residual_just_above_the_tolerance_converges_at_the_precision_limit(device, rng):
    A = random_sparse(rng, (80, 30))
    b = A @ rng.standard_normal(30) + 1e-9 * rng.standard_normal(80)
    x, report = sparsa.lstsq(A, b, rtol=1e-12, device=device, return_report=True)
    assert (report.converged, report.reason) == (True, "precision_limit")
    assert_near(x, expected(A, b), 1e-13)


def test_an_ill_conditioned_square_system_is_solved_to_its_residual(device):
    A = poisson(12)
    b = np.ones(144)
    x = sparsa.lstsq(A, b, device=device)
    assert np.linalg.norm(b - A @ x) <= 1e-8 * np.linalg.norm(b)


@METHODS
@pytest.mark.parametrize("rows", [30, 40])
def test_a_singular_value_below_the_tolerance_is_not_taken_for_zero(device, rng, method, rows):
    U, V = (np.linalg.qr(rng.standard_normal((n, 30)))[0] for n in (rows, 30))
    A, b = U * np.r_[np.linspace(1, 2, 29), 1e-9] @ V.T, U.sum(axis=1) + rng.random(rows)
    assert_near(sparsa.lstsq(A, b, method=method, device=device), expected(A, b), 1e-5)


def test_a_small_problem_gets_the_iterations_that_its_condition_asks(device, rng):
    U, V = (np.linalg.qr(rng.standard_normal((n, 80)))[0] for n in (120, 80))
    A, b = U * np.logspace(0, -4, 80) @ V.T, rng.standard_normal(120)
    assert_near(sparsa.lstsq(A, b, device=device), expected(A, b))


def test_long_rows_and_columns_and_many_right_hand_sides(device, dtype, rng):
    n = 3000
    A = sp.lil_array(sp.vstack([sp.eye(n), sp.eye(n, k=1)]))
    A[0, :], A[:, 0] = 0.02, 0.02
    A = sp.csr_array(A, dtype=dtype)
    X = random_array(rng, (n, 33), dtype)
    assert_near(sparsa.lstsq(A, np.asfortranarray(A @ X), device=device), X)


@METHODS
def test_operators(device, dtype, rng, method):
    A, b = random_sparse(rng, (40, 15), dtype), random_array(rng, (40, 2), dtype)
    x = sparsa.lstsq(spla.aslinearoperator(A), b, damp=0.3, method=method, device=device)
    assert x.dtype == dtype
    assert_near(x, expected(A, b, 0.3))


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_real_operator_gets_only_real_vectors(device, rng, precision):
    A = random_sparse(rng, (40, 15), precision)
    b = random_array(rng, 40, np.result_type(precision, np.complex64))
    real = lambda product: lambda v: product @ v.astype(precision, casting="no")  # noqa: E731
    operator = spla.LinearOperator(A.shape, real(A), real(A.T), dtype=precision)
    for given in (A, operator):
        assert_near(sparsa.lstsq(given, b, device=device), expected(A, b))


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 2)])
def test_a_matrix_without_entries_gives_zero(device, shape):
    x, report = sparsa.lstsq(
        sp.csr_array(shape), np.ones(shape[0]), device=device, return_report=True
    )
    assert x.tolist() == [0] * shape[1]
    assert report.residual == (1 if shape[0] else 0)


@METHODS
@pytest.mark.parametrize("penalty", [1e12, 1e30])
def test_penalty_rows_do_not_hide_the_others(device, method, penalty):
    heavy = np.where(np.arange(144) < 12, penalty, 0)
    A, b = poisson(12) + sp.diags_array(heavy), 1 + heavy
    even = sp.diags_array(1 / A.diagonal())
    assert_near(sparsa.lstsq(A, b, method=method, device=device), expected(even @ A, even @ b))


@pytest.mark.parametrize("d", [np.zeros(4), np.arange(4.0)])
def test_constraints_of_any_weight_leave_the_rest_their_fit(device, rng, d):
    C, L, f = rng.random((4, 30)), rng.standard_normal((80, 30)), rng.random(80)
    exact = np.linalg.solve(np.block([[L.T @ L, C.T], [C, np.zeros((4, 4))]]), [*L.T @ f, *d])

    def fit(weight):
        return sparsa.lstsq(np.vstack([weight * C, L]), [*weight * d, *f], device=device)

    for weight in (1e5, 1e14, 1e30, 1e200):
        assert_near(fit(weight), exact[:30])


def test_a_pinned_unknown_leaves_the_others_their_fit(device, rng):
    A, b = gradient(8), rng.standard_normal(112)
    x = sparsa.lstsq(sp.vstack([A, 1e12 * sp.eye(1, 64)]), [*b, 0], device=device)
    assert_near(x, np.array([0, *expected(A[:, 1:], b)]))


def test_light_rows_are_not_taken_for_the_victims_of_penalties(device):
    weights = np.diag([*np.ones(48), 1e-20], 1)
    laplacian = np.diag((weights + weights.T).sum(axis=1)) - weights - weights.T
    b = laplacian @ np.cos(np.arange(50))
    assert_near(sparsa.lstsq(laplacian, b, device=device), expected(laplacian, b))

    centres = np.linspace(-2, 2, 150)
    kernel = np.exp(-2 * (np.linspace(-8, 8, 200)[:, None] - centres) ** 2)
    b = (kernel @ np.cos(centres)).round(12)
    assert_near(kernel @ sparsa.lstsq(kernel, b, device=device), b, 1e-8)


@pytest.mark.parametrize("size", [1e-10, 1e-17])
def test_rows_of_noise_do_not_spoil_an_exact_fit(device, rng, size):
    A, x = rng.standard_normal((80, 30)), rng.random(30)
    noisy = np.vstack([A, size * rng.standard_normal((200, 30))])
    assert_near(sparsa.lstsq(noisy, [*A @ x, *np.zeros(200)], device=device), x)


def test_an_answer_out_of_range_is_a_failure(device):
    with pytest.raises(sparsa.ConvergenceError, match="out of the range of float32"):
        sparsa.lstsq(np.float32([[1e-25], [2e-25]]), np.float32([1e25, 0]), device=device)


def test_results_repeat_and_arguments_are_left_alone(device, rng):
    A, b, x0 = random_sparse(rng, (50, 20)), rng.standard_normal(50), rng.standard_normal(20)
    before = b.copy(), x0.copy()
    first, second = (sparsa.lstsq(A, b, x0, device=device) for _ in range(2))
    assert first.tobytes() == second.tobytes()
    assert (b.tolist(), x0.tolist()) == tuple(each.tolist() for each in before)


class Forward:
    shape = (3, 2)

    def matvec(self, v):
        return np.r_[v, 0]


def failing(v):
    raise KeyError("mine")


TALL = np.array([[1, 2j], [3j, 4], [5, 6j]])


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"b": np.ones(2)}, ValueError, r"b must have shape \(3,\)"),
        ({"x0": np.ones(3)}, ValueError, r"x0 must have shape \(2,\)"),
        ({"b": [1, np.nan, 1]}, ValueError, "b has a value that is not finite"),
        ({"b": np.ones((3, 1)) * np.r_[np.ones(39), np.inf]}, ValueError, "row 0, column 39"),
        ({"b": np.ones((5, 3))}, ValueError, r"b must have shape \(3, any\), not \(5, 3\)"),
        ({"x0": [1, np.inf]}, ValueError, "x0 has a value that is not finite"),
        ({"A": [[1, 0], [0, 1], [np.nan, 1]]}, ValueError, "not finite.*row 2, column 0"),
        ({"damp": -1}, ValueError, "damp must be"),
        ({"damp": "1"}, TypeError, "damp must be a real number"),
        ({"rtol": np.nan}, ValueError, "rtol must be"),
        ({"maxiter": 1.5}, TypeError, "maxiter must be an integer"),
        ({"method": "lsrm"}, ValueError, 'did you mean "lsmr"'),
        ({"tol": 1}, TypeError, 'did you mean "rtol"'),
        ({"A": Forward()}, TypeError, "needs rmatvec"),
        ({"A": spla.aslinearoperator(TALL), "scaling": "columns"}, ValueError, "needs a matrix"),
        ({"A": spla.LinearOperator((3, 2), TALL.dot, TALL.T.dot)}, ValueError, "does not match"),
        ({"A": spla.LinearOperator((3, 2), TALL.dot, failing)}, KeyError, "mine"),
    ],
)
def test_bad_input_is_named(device, changes, error, words):
    with pytest.raises(error, match=words):
        sparsa.lstsq(**{"A": TALL, "b": np.ones(3), "device": device, **changes})


@METHODS
@pytest.mark.parametrize("damp", [0, 0.5])
@pytest.mark.parametrize("guessed", [False, True])
@pytest.mark.parametrize("shape", [(70, 30), (30, 70)])
def test_scipys_forms_return_what_scipy_does(device, rng, method, damp, guessed, shape):
    A, b = random_sparse(rng, shape, complex), random_array(rng, shape[0], complex)
    options = {"damp": damp, "atol": 1e-3, "btol": 1e-3}
    options["x0"] = random_array(rng, shape[1], complex) if guessed else None
    if method == "lsqr":
        A, b, options["calc_var"] = A.real, b.real, True
        options["x0"] = options["x0"].real if guessed else None
    theirs = list(getattr(spla, method)(A, b, **options))
    ours = getattr(sparsa.linalg, method)(sparsa.Csr(A).to(device), b, **options)
    assert ours[1:3] == tuple(theirs[1:3])
    if method == "lsmr":
        # SciPy leaves the damping out of |A|, and counts a 1 among the singular values.
        theirs[5:7] = np.sqrt(theirs[5] ** 2 + ours[2] * damp**2), ours[6]
        assert 1 < ours[6] <= np.linalg.cond(A.toarray())
    else:
        # SciPy estimates these two, and leaves x0 out of the second.
        theirs[3], theirs[8] = np.linalg.norm(b - A @ theirs[0]), np.linalg.norm(theirs[0])
    for mine, wanted in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(mine, wanted, rtol=1e-6)


@METHODS
@pytest.mark.parametrize("damp", [0, 0.5])
def test_scipys_forms_with_a_guess_and_no_right_hand_side(device, rng, method, damp):
    A, x0 = sparsa.Csr(random_sparse(rng, (10, 30))).to(device), rng.standard_normal(30)
    solve = getattr(sparsa.linalg, method)
    x = solve(A, np.zeros(10), damp, 1e-12, x0=x0)[0]
    if method == "lsqr":
        assert_near(x, x0 - expected(A.to_scipy(), A.to_scipy() @ x0, damp))
    else:
        assert x.tolist() == spla.lsmr(A.to_scipy(), np.zeros(10), damp, x0=x0)[0].tolist()
    assert solve([[1.0, 1.0]], [0.0], damp, x0=[2.0, -2.0])[0].tolist() == [2, -2]


@METHODS
def test_scipys_forms_say_why_they_stopped(rng, method):
    solve = getattr(sparsa.linalg, method)
    A, b = gradient(8), rng.standard_normal(112)
    assert solve(A, 0 * b)[1:3] == (0, 0)
    assert solve(A, b, conlim=1.5)[1] == 3
    assert solve(A, A @ b[:64], 0, 0, 0, 0, 1000)[1] == 4
    assert solve(A, b, 0, 0, 0, 0, 1000)[1] == 5
    assert solve(A, b, 0, 0, 0, 0, 3)[1:3] == (7, 3)
