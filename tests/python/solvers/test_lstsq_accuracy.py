"""lstsq against minimisers that are known exactly, whatever the weights, the units and the rank."""

import decimal

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as spla

import sparsa


def exact_minimiser(A, b, damp=0.0):
    """From the normal equations in 700 digits, with a damping too small to do more than choose."""
    if np.iscomplexobj(A):
        parts = np.block([[A.real, -A.imag], [A.imag, A.real]])
        real, imaginary = np.split(exact_minimiser(parts, np.r_[b.real, b.imag], damp), 2)
        return real + 1j * imaginary
    n = A.shape[1]
    with decimal.localcontext() as context:
        context.prec = 700
        both = np.vectorize(decimal.Decimal, [object])(np.column_stack([A, b]).astype(float))
        system = both[:, :n].T @ both
        system[range(n), range(n)] += decimal.Decimal(damp) ** 2 + decimal.Decimal("1e-250")
        for k in range(n):
            system[k] /= system[k, k]
            others = np.arange(n) != k
            system[others, k:] -= np.outer(system[others, k], system[k, k:])
    return system[:, n:].astype(float).reshape(n, *b.shape[1:])


def dense_minimiser(A, b):
    """Householder's QR with sorted rows and pivoted columns, which is stable row by row."""
    order = np.argsort(-abs(A).max(axis=1))
    Q, R, columns = scipy.linalg.qr(A[order], mode="economic", pivoting=True)
    x = np.zeros((A.shape[1], *b.shape[1:]), A.dtype)
    if np.all(np.diag(R)):
        x[columns] = scipy.linalg.solve_triangular(R, Q.conj().T @ b[order])
    return x


def error_of(x, right):
    return abs(x - right).max() / (abs(right).max() or 1)


def promised(dtype):
    return 2e-3 if np.finfo(dtype).bits == 32 else 1e-5


def draw_problem(rng, dtype):
    """Small integers times powers of two, so that dependent rows and columns are exactly so.

    Returns A, two right-hand sides and the damping.
    """

    def integers(*shape, density=1.0):
        values = rng.integers(-9, 10, shape) + 1j * rng.integers(-9, 10, shape)
        values *= rng.random(shape) < density
        return values if np.dtype(dtype).kind == "c" else values.real

    reach = 24 if np.finfo(dtype).bits == 32 else 70
    n = rng.integers(2, 13)
    B = integers(rng.integers(1, 3 * n + 1), n, density=rng.choice([0.3, 1]))
    if rng.random() < 0.3:
        B = B[:, : n // 2] @ integers(n // 2, n, density=0.6)
    weights = np.zeros(len(B))
    if rng.random() < 0.4:
        weights = rng.permutation(np.linspace(0, rng.integers(reach), len(B))).round()
    for _ in range(rng.choice([0, 1, 1, 2])):
        constraints = integers(rng.integers(1, n), n, density=0.4)
        repeated = integers(rng.integers(1, 2 * n), len(constraints), density=0.6) @ constraints
        B = np.vstack([B, repeated])
        weights = np.r_[weights, rng.integers(10, reach) + rng.integers(0, 3, len(repeated))]
    units = 2.0 ** (rng.integers(-reach // 3, reach // 3, n) * (rng.random() < 0.4))
    noise = integers(len(B), 2) * np.column_stack([weights < 10, rng.random(len(B)) < 0.5])
    b = 2.0 ** weights[:, None] * (B @ integers(n, 2) + noise)
    damp = 2.0 ** rng.integers(-reach // 2, 4) * (rng.random() < 0.25)
    A = 2.0 ** weights[:, None] * B * units
    return A.astype(dtype), b.astype(dtype), damp


def assert_right(A, b, right, within=None, **options):
    x, report = sparsa.lstsq(A, b, return_report=True, **options)
    assert error_of(x, right) <= (within or promised(x.dtype))
    assert error_of(x, right) <= max(1e-7, 100 * report.error)
    return report


def gradient(side, dimensions=2):
    step = sp.diags([-1.0, 1.0], [0, 1], shape=(side - 1, side))
    return sp.vstack(
        [
            sp.kron(sp.kron(sp.eye(side**k), step), sp.eye(side ** (dimensions - 1 - k)))
            for k in range(dimensions)
        ],
        format="csr",
    )


@pytest.mark.parametrize("seed", range(25))
def test_drawn_weights_units_constraints_and_ranks(device, dtype, seed):
    A, b, damp = draw_problem(np.random.default_rng([seed, np.dtype(dtype).num]), dtype)
    right = exact_minimiser(A, b, damp)
    given = spla.aslinearoperator(A) if seed % 3 == 0 else sp.csr_array(A)
    options = {"damp": damp, "method": "lsqr" if seed % 2 else "lsmr", "device": device}
    x, report = sparsa.lstsq(given, b, return_report=True, **options)
    for column, outcome in enumerate(report.columns):
        error = error_of(x[:, column], right[:, column])
        assert error <= promised(dtype)
        assert error <= max(1e-7, 100 * outcome.error)
    assert report.error == max(outcome.error for outcome in report.columns)


@pytest.mark.parametrize("weight", [1e3, 1e6, 1e9, 1e12, 1e15, 1e40])
@pytest.mark.parametrize("copies", [1, 20])
def test_repeated_ties_share_out_the_mean(device, rng, weight, copies):
    y = rng.random(20)
    ties = sp.eye(4, 20) - sp.coo_array((np.ones(4), (range(4), [1, 2, 3, 0])), (4, 20))
    A = sp.vstack([sp.eye(20), *[weight * ties] * copies])
    b = np.r_[y, np.zeros(4 * copies)]
    right = exact_minimiser(A.toarray(), b)
    assert error_of(right[:4], np.full(4, y[:4].mean())) < 1e-5
    report = assert_right(A, b, right, device=device)
    assert report.error < 1e-5


def test_heavy_rows_that_contradict_each_other_meet_halfway(device):
    A = np.vstack([np.eye(3), [[1e14, -1e14, 0]] * 2])
    assert_right(A, [1, 5, 7, 1e14, 3e14], np.array([4, 2, 7]), 1e-12, device=device)


@pytest.mark.parametrize("weight", [1e8, 1e20])
def test_constraints_that_repeat_only_to_rounding(device, rng, weight):
    C, mixed = rng.standard_normal((5, 12)), rng.standard_normal((30, 5))
    L, f, d = rng.standard_normal((20, 12)), rng.standard_normal(20), rng.standard_normal(5)
    right = exact_minimiser(np.vstack([L, weight * C]), np.r_[f, weight * d])
    A, b = np.vstack([L, weight * mixed @ C]), np.r_[f, weight * mixed @ d]
    assert_right(A, b, right, device=device)


@pytest.mark.parametrize("decades", [4, 9, 16, 40])
def test_smoothly_graded_weights_keep_the_part_of_a_guess_in_the_null_space(device, rng, decades):
    G = gradient(5).toarray()
    weights = np.logspace(0, decades, len(G))
    A, b = weights[:, None] * G, weights * rng.standard_normal(len(G))
    x0 = rng.random(25)
    assert_right(A, b, exact_minimiser(A, b) + x0.mean(), x0=x0, device=device)


@pytest.mark.parametrize("least", [1e-4, 1e-6, 1e-10])
@pytest.mark.parametrize("residual", [0, 1e-4])
def test_a_singular_vector_that_b_hardly_holds(device, rng, least, residual):
    U, V = (np.linalg.qr(rng.standard_normal((n, n)))[0] for n in (30, 15))
    A = U[:, :15] * np.r_[np.linspace(1, 2, 14), least] @ V.T
    b = A @ rng.standard_normal(15) + residual * U[:, -1]
    right = exact_minimiser(A, b)
    within = max(1e-5, 10 * error_of(dense_minimiser(A, b), right))
    assert_right(A, b, right, within, device=device)
    assert_right(A, b, right, max(within, 1e-3), rtol=1e-6, device=device)


@pytest.mark.parametrize("size", [1e-4, 1e-12, 1e-25])
@pytest.mark.parametrize("coupled", [False, True])
def test_a_small_field_is_right_on_its_own_scale(device, dtype, rng, size, coupled):
    first, second, link = rng.standard_normal((3, 20, 8))
    A = np.block([[first, 0 * first], [coupled * size * link, second]]).astype(dtype)
    b = (rng.standard_normal(40) * np.repeat([1, size], 20)).astype(dtype)
    x, right = sparsa.lstsq(A, b, device=device), exact_minimiser(A, b)
    assert max(error_of(x[:8], right[:8]), error_of(x[8:], right[8:])) <= promised(dtype)


def test_a_small_field_of_a_problem_too_large_to_factor(device, rng):
    n = 60000
    scattered = sp.coo_array((rng.random(2 * n), rng.integers(n, size=(2, 2 * n))), (n, n)) / 8
    B = sp.vstack([sp.eye(n), scattered])
    x, gap = rng.standard_normal(n), rng.standard_normal(n)
    b = B @ x + np.r_[-scattered.T @ gap, gap]
    found, report = sparsa.lstsq(
        sp.block_diag([B, B]), np.r_[b, 1e-14 * b], device=device, return_report=True
    )
    assert report.method == "lsmr"
    assert max(error_of(found[:n], x), error_of(1e14 * found[n:], x)) <= 1e-5


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_only_the_heavy_rows_of_a_large_problem_are_eliminated(device, rng, precision):
    G = gradient(26, 3)
    ties = 2.0**40 * G[rng.choice(G.shape[0], 300)]
    x = rng.integers(-99, 99, G.shape[1]).astype(precision)
    A = sp.vstack([G, ties, ties], dtype=precision)
    gaps = 2.0**40 * rng.integers(-9, 9, 300)
    b = (A @ x + np.r_[np.zeros(G.shape[0]), gaps, -gaps]).astype(precision)
    report = assert_right(A, b, x - x.mean(), device=device)
    assert "heavy rows were eliminated" in report.rationale


def test_the_error_tells_of_digits_that_b_has_lost(device, rng):
    G = gradient(22, 3)
    units = 10 ** rng.uniform(-6, 6, G.shape[1])
    A, x = sp.vstack([G, 0.3 * sp.eye(len(units))]) @ sp.diags(units), rng.random(len(units))
    assert_right(A, A @ x, x, 1e-3, device=device)


def test_single_precision_goes_on_in_double(device, rng):
    G = gradient(32, 3)
    b = rng.standard_normal(G.shape[0]).astype(np.float32)
    right = spla.lsqr(G, b.astype(float), atol=1e-12, btol=1e-12)[0]
    report = assert_right(G.astype(np.float32), b, right, 2e-4, device=device)
    assert "double precision" in report.rationale


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_weighted_product_has_the_rank_of_its_factors(device, rng, precision):
    P, Q = rng.standard_normal((120, 60)), rng.standard_normal((60, 90))
    weights, y = np.logspace(0, 6, 120), rng.standard_normal(60)
    A = weights.astype(precision)[:, None] * (P.astype(precision) @ Q.astype(precision))
    assert_right(A, (weights * (P @ y)).astype(precision), np.linalg.pinv(Q) @ y, device=device)


def test_an_ordinary_problem_takes_no_factors(device, rng):
    G = gradient(12)
    b = rng.standard_normal(G.shape[0])
    for A in (G, spla.aslinearoperator(G)):
        report = assert_right(A, b, np.linalg.pinv(G.toarray()) @ b, 1e-12, device=device)
        assert (report.method, report.error < 1e-10) == ("lsmr", True)


def test_a_guess_within_the_default_tolerance_is_improved_on(device, rng):
    A, x = rng.standard_normal((40, 20)), rng.standard_normal(20)
    assert_right(A, A @ x, x, 1e-13, x0=x + 1e-10, device=device)


def test_the_rounding_in_an_operators_products_is_not_taken_for_entries(device, rng):
    G = gradient(4).toarray()
    A = np.vstack([G, np.zeros((2, 16)), 1e12 * G[:3]])
    rotation = np.linalg.qr(rng.standard_normal((16, 16)))[0]
    operator = spla.aslinearoperator(A @ rotation) @ spla.aslinearoperator(rotation.T)
    b = np.r_[rng.standard_normal(26), np.zeros(3)]
    assert_right(operator, b, exact_minimiser(A, b), device=device)


@pytest.mark.parametrize("noise", [0, 1e-12, 1e-3])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_an_ill_posed_problem_gets_a_good_fit_and_an_honest_report(device, rng, noise, precision):
    centres = np.linspace(-2, 2, 40)
    A = np.exp(-2 * (np.linspace(-8, 8, 100)[:, None] - centres) ** 2).astype(precision)
    b = (A @ np.cos(centres) + noise * rng.standard_normal(100)).astype(precision)
    x, report = sparsa.lstsq(A, b, device=device, return_report=True)
    assert abs(b - A @ x.astype(float)).max() <= 5 * noise + 1e4 * np.finfo(precision).eps
    assert report.error > 1e-3
