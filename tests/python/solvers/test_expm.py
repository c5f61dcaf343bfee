import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as spla
import scipy.special

import sparsa
from support import neumann, poisson, random_array, random_sparse, tridiagonal


def assert_accurate(x, A, B, t):
    """To the documented bound."""
    dense = (A.toarray() if sp.issparse(A) else np.asarray(A)).astype(complex)
    wanted = scipy.linalg.expm(t * dense) @ B
    hump = max(np.linalg.norm(scipy.linalg.expm(s * t * dense), 2) for s in (0, 0.5, 1))
    bound = 100 * np.finfo(x.dtype).eps * (1 + np.linalg.norm(t * dense, 2)) * hump
    assert x.shape == wanted.shape
    assert np.all(np.linalg.norm(x - wanted, axis=0) <= bound * np.linalg.norm(B, axis=0))


def error_of(x, wanted):
    return np.linalg.norm(x - wanted) / np.linalg.norm(wanted)


class Counting:
    def __init__(self, A, hermitian=False):
        self.A, self.shape, self.dtype, self.hermitian = A, A.shape, A.dtype, hermitian
        self.products = 0

    def matvec(self, v):
        assert v.dtype == self.dtype
        self.products += 1
        return self.A @ v


def of_kind(kind, rng, dtype):
    A = random_sparse(rng, (24, 24), dtype)
    forms = {"general": A, "hermitian": A + A.conj().T, "skew": A - A.conj().T}
    return sp.csr_array(forms[kind], dtype=dtype)


@pytest.mark.parametrize("kind", ["general", "hermitian", "skew"])
@pytest.mark.parametrize("t", [1e-20, 0.01, -1, 4, 30j, -0.5 + 2j])
def test_against_the_dense_exponential(device, dtype, rng, kind, t):
    A, B = of_kind(kind, rng, dtype), random_array(rng, (24, 3), dtype)
    t = t / 10 if kind != "hermitian" and t == 30j else t
    B *= np.array([1, 0, 1e-20], dtype)
    x = sparsa.expm_multiply(A, B, t, device=device)
    assert x.dtype == (np.result_type(dtype, np.complex64) if t.imag else dtype)
    assert_accurate(x, A, B.astype(complex), t)


@pytest.mark.parametrize("kind", ["general", "hermitian"])
@pytest.mark.parametrize("shape", [(24,), (24, 1), (24, 33)])
def test_times_come_in_any_order(device, rng, kind, shape):
    A, B = of_kind(kind, rng, np.float64), rng.standard_normal(shape)
    times = [2, 0, -1, 0.5, 1j, 0.5, 1 + 1j, -2, 2j]
    x = sparsa.expm_multiply(A, B, times, device=device)
    assert x.shape == (9, *shape)
    assert np.array_equal(x[1], B)
    for result, t in zip(x, times, strict=True):
        assert_accurate(result, A, B, t)


@pytest.mark.parametrize("t", [1e2, 1e4, 1e6])
def test_stiff_diffusion_takes_the_square_root_of_the_work(device, rng, t):
    n = 500
    b = rng.random(n)
    rates = -4 * np.sin(np.arange(n) * np.pi / (2 * n)) ** 2
    wanted = scipy.fft.idct(np.exp(t * rates) * scipy.fft.dct(b))
    x = sparsa.expm_multiply(-neumann(n), b, t, device=device, max_products=int(15 * t**0.5))
    assert error_of(x, wanted) < 1e-15 * t
    if t <= 1e4:
        operator = Counting(-neumann(n), hermitian=True)
        assert error_of(sparsa.expm_multiply(operator, b, t, device=device), wanted) < 1e-14 * t
        assert operator.products < 40 * t**0.5


def test_a_result_that_has_all_but_died_away_keeps_its_digits(device):
    # Gershgorin's discs reach past zero, where the spectrum ends below it.
    n = 20
    A = -(tridiagonal(n) @ tridiagonal(n))
    mode = np.sin(np.arange(1, n + 1) * np.pi / (n + 1))
    rate = (2 - 2 * np.cos(np.pi / (n + 1))) ** 2
    x = sparsa.expm_multiply(A, mode, 100 / rate, device=device)
    assert error_of(x, np.exp(-100) * mode) < 1e-8


def test_a_part_that_grows_does_not_swamp_one_that_does_not(device):
    A = scipy.linalg.block_diag(np.full((30, 30), 10.0), [[0, 1], [1, 0]])
    x = sparsa.expm_multiply(A, np.eye(32)[30], device=device)
    assert error_of(x[30:], [np.cosh(1), np.sinh(1)]) < 1e-10
    assert not x[:30].any()


@pytest.mark.parametrize("t", [1, 10, 1e4])
def test_a_part_that_decays_is_not_swamped_by_one_that_does_not(device, dtype, t):
    fast = np.array([[-50.0, 3], [3, -52]])
    A = scipy.linalg.block_diag(-neumann(20).toarray(), fast).astype(dtype)
    x = sparsa.expm_multiply(A, np.eye(22, dtype=dtype)[:, 19:21], t, device=device)
    wanted = scipy.linalg.expm(t * fast)[:, 0].astype(dtype)
    np.testing.assert_allclose(x[20:, 1], wanted, rtol=1e-3 if wanted.real.itemsize == 4 else 1e-8)
    assert x[:, 0].sum() == pytest.approx(1, abs=0.1 if wanted.real.itemsize == 4 else 1e-9)


def test_a_long_quantum_walk_matches_bessel_functions(device):
    n, t = 4501, 1000
    start = np.eye(1, n, n // 2)[0]
    hopping = sp.diags([1.0, 1.0], [-1, 1], shape=(n, n))
    away = np.abs(np.arange(n) - n // 2)
    wanted = (-1j) ** (away % 4) * scipy.special.jv(away, 2 * t)
    for A, time in ((hopping, -1j * t), (-1j * t * hopping, 1)):
        x = sparsa.expm_multiply(A, start, time, device=device, max_products=2500)
        assert error_of(x, wanted) < 1e-11


def test_a_markov_chain_with_unlike_rates_keeps_its_mass(device, rng):
    rates = abs(random_sparse(rng, (30, 30))) * np.logspace(-2, 1, 30)
    Q = rates - sp.diags(rates.sum(axis=0))
    x = sparsa.expm_multiply(Q, np.eye(30)[0], 10, device=device)
    assert error_of(x, scipy.linalg.expm(10 * Q.toarray())[:, 0]) < 1e-11
    assert x.sum() == pytest.approx(1, abs=1e-11)


def test_a_large_norm_with_small_eigenvalues_is_little_work(device):
    operator = Counting(np.array([[1, 1e9], [0, -1]]))
    for A in (operator.A, operator):
        x = sparsa.expm_multiply(A, [0, 1], device=device)
        np.testing.assert_allclose(x, [1e9 * np.sinh(1), np.exp(-1)], rtol=1e-13)
    assert operator.products < 500


@pytest.mark.parametrize("kind", ["general", "hermitian"])
@pytest.mark.parametrize("t", [0.7, 2j])
def test_operators(device, dtype, rng, kind, t):
    A, B = of_kind(kind, rng, dtype), random_array(rng, (24, 2), dtype)
    x = sparsa.expm_multiply(Counting(A, kind == "hermitian"), B, t, device=device)
    assert_accurate(x, A, B, t)


@pytest.mark.parametrize("kind", ["general", "hermitian"])
@pytest.mark.parametrize("sign", [1, -1])
def test_huge_and_tiny_scales(device, dtype, rng, kind, sign):
    scale = 2.0 ** (sign * (80 if np.finfo(dtype).bits == 32 else 800))
    A, b = of_kind(kind, rng, dtype), random_array(rng, 24, dtype)
    x = sparsa.expm_multiply((A * scale).astype(dtype), b * scale, 1 / scale, device=device)
    assert_accurate(x / scale, A, b, 1)


@pytest.mark.parametrize("A", [[[800.0]], [[800.0, 1], [0, 0]]])
def test_only_the_result_need_be_in_range(device, A):
    b = np.eye(len(A))[0]
    x = sparsa.expm_multiply(A, 1e-300 * b, device=device)
    assert x[0] == pytest.approx(np.exp(800 - 300 * np.log(10)), rel=1e-11)
    assert not sparsa.expm_multiply(A, b, -1, device=device).any()
    with pytest.raises(ValueError, match="overflows float64"):
        sparsa.expm_multiply(A, b, device=device)


@pytest.mark.parametrize("hermitian", [False, True])
@pytest.mark.parametrize("value", [0, -3])
def test_multiples_of_the_identity(device, dtype, hermitian, value):
    A, b = sp.csr_array(value * sp.eye(5), dtype=dtype), np.arange(5, dtype=dtype)
    for given in (A, Counting(A, hermitian)):
        assert_accurate(sparsa.expm_multiply(given, b, 2, device=device), A, b, 2)


def test_empty_arguments(device):
    assert sparsa.expm_multiply(sp.csr_array((0, 0)), [], device=device).shape == (0,)
    assert sparsa.expm_multiply(np.eye(2), np.ones((2, 0)), device=device).shape == (2, 0)
    assert sparsa.expm_multiply(np.eye(2), np.ones(2), [], device=device).shape == (0, 2)


def test_our_own_arrays_come_back_as_a_list(device):
    b = sparsa.Vector([1.0, 2.0]).to(device)
    x = sparsa.expm_multiply(np.eye(2), b, [0, 1], device=device)
    assert [each.device for each in x] == [device] * 2
    np.testing.assert_allclose(x[1], [np.e, 2 * np.e])


ROTATION = np.array([[0.0, 1], [-1, 0]])


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"A": np.ones((3, 2))}, ValueError, "square"),
        ({"B": np.ones(3)}, ValueError, r"B must have shape \(2,\)"),
        ({"B": [1, np.nan]}, ValueError, "B has a value that is not finite, at row 1"),
        ({"A": [[1, np.inf], [0, 1]]}, ValueError, "not finite.*row 0, column 1"),
        ({"A": Counting(ROTATION * np.nan)}, ValueError, "not finite"),
        ({"t": np.nan}, ValueError, "t must be finite"),
        ({"t": "1"}, TypeError, "t must be a number"),
        ({"t": [[1]]}, ValueError, "t must be 1-D"),
        ({"t": 1e9}, ValueError, "max_products is 1000000"),
        ({"t": 1e300}, ValueError, "too large"),
        ({"A": -tridiagonal(2), "t": 1e9j}, ValueError, "max_products is 1000000"),
        ({"A": -tridiagonal(2), "t": 1e300}, ValueError, "too large"),
        ({"A": tridiagonal(2), "t": 1e4}, ValueError, "overflows"),
        ({"max_products": 0}, ValueError, "max_products must be positive"),
    ],
)
def test_bad_input_is_named(device, changes, error, words):
    with pytest.raises(error, match=words):
        sparsa.expm_multiply(**{"A": ROTATION, "B": np.ones(2), "device": device, **changes})


def test_an_operator_that_is_not_hermitian_as_it_says_is_caught(device):
    with pytest.raises(ValueError, match="said to be Hermitian"):
        sparsa.expm_multiply(Counting(ROTATION, True), np.ones(2), 30j, device=device)


def test_scipys_form(rng):
    A, B = -poisson(4), rng.standard_normal((16, 2))
    for times in ({}, {"start": 0.5, "stop": 2, "num": 4}, {"start": 0, "stop": 1, "endpoint": 0}):
        ours = sparsa.linalg.expm_multiply(A, B, **times)
        np.testing.assert_allclose(ours, spla.expm_multiply(A, B, **times), atol=1e-13)
