"""What factors give beside solves, against dense LAPACK."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from sparsa import Csr, Factorization

FORMS = ["definite", "indefinite", "saddle", "symmetric", "general", "shuffled"]
each_form = pytest.mark.parametrize("form", FORMS)
each_type = pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])


def model(form, dtype, seed=0, side=14, clique=70):
    """Dense: a grid's couplings, and a clique that makes one front large."""
    rng = np.random.default_rng([FORMS.index(form), seed])
    n = side * side
    pattern = sum(np.eye(n, k=k) for k in (1, side)) > 0
    pattern[:clique, :clique] = True
    values = rng.uniform(-1, 1, (2, n, n, 2)) @ [1, 1j if np.dtype(dtype).kind == "c" else 0]
    upper, other = np.triu(pattern * values, 1)
    below = {"symmetric": upper, "general": other, "shuffled": other}.get(form, upper.conj())
    A = upper + below.T
    diagonal = rng.uniform(-1, 1, n)
    if form == "definite":
        diagonal = abs(A).sum(axis=1) + 0.1
    if form == "saddle":
        diagonal[1::3] = 0
    A = A + np.diag(diagonal)
    A = A if np.dtype(dtype).kind == "c" else A.real
    return (A[rng.permutation(n)] if form == "shuffled" else A).astype(dtype)


def placed(A, device):
    return Csr(sp.csr_array(A)).to(device)


def wide(A):
    return A.astype(np.result_type(A, float))


def tolerance(dtype):
    return 1e-6 if np.finfo(dtype).bits == 32 else 1e-9


def assert_close(found, expected, limit):
    assert abs(found - expected).max() <= limit * abs(expected).max()


@each_form
@each_type
def test_the_determinant_inertia_and_selected_inverse(form, dtype, device):
    A = model(form, dtype)
    factors = Factorization(placed(A, device))
    sign, logarithm = np.linalg.slogdet(wide(A))
    assert factors.slogdet() == pytest.approx((sign, logarithm), abs=1e-8)
    assert isinstance(factors.slogdet().sign, complex) == (A.dtype.kind == "c")

    inverse = factors.selected_inverse()
    assert (inverse.dtype, inverse.device) == (A.dtype, factors._device)
    wanted = (A != 0) | np.eye(len(A), dtype=bool)
    assert inverse.nnz == wanted.sum()
    assert_close(inverse.to_scipy().toarray(), wanted * np.linalg.inv(wide(A)), tolerance(dtype))

    if np.array_equal(A, A.conj().T):
        negative = (np.linalg.eigvalsh(wide(A)) < 0).sum()
        assert factors.inertia == (len(A) - negative, negative, 0)
    else:
        assert factors.kind == ("ldlt" if form == "symmetric" else "lu")
        with pytest.raises(ValueError, match="needs a Hermitian matrix"):
            _ = factors.inertia


@each_form
@each_type
def test_a_schur_complement(form, dtype, device):
    A = model(form, dtype)
    if form == "shuffled":
        # Rows and columns outside `keep` must still form a regular matrix.
        A[np.arange(len(A)), np.arange(len(A))] += 1e-3
    for count in (0, 1, 45, len(A)):
        keep = np.random.default_rng(count).permutation(len(A))[:count]
        rest, W = np.setdiff1d(np.arange(len(A)), keep), wide(A)
        inner = np.linalg.solve(W[np.ix_(rest, rest)], W[np.ix_(rest, keep)])
        expected = W[np.ix_(keep, keep)] - W[np.ix_(keep, rest)] @ inner
        found = sparsa.schur_complement(placed(A, device), keep)
        assert isinstance(found, np.ndarray) == (device == "cpu")
        found = found if device == "cpu" else np.asarray(found.to("cpu"))
        assert (found.shape, found.dtype) == ((count, count), A.dtype)
        assert count == 0 or abs(found - expected).max() <= tolerance(dtype) * abs(expected).max()


def test_a_schur_complement_names_what_is_wrong():
    A = np.array([[1.0, 1, 0], [1, 1, 1], [0, 1, 0]])
    assert sparsa.schur_complement(A, [0]) == [[1]]
    for keep, words in [([2], "outside keep.*singular"), ([0, 0], "0 twice"), ([3], "from 0 to 2")]:
        with pytest.raises(ValueError, match=words):
            sparsa.schur_complement(A, keep)
    with pytest.raises(TypeError, match="keep must hold integers"):
        sparsa.schur_complement(A, [0.5])
    with pytest.raises(ValueError, match="square"):
        sparsa.schur_complement(A[:2], [0])


@each_type
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("side, clique", [(14, 70), (21, 420)])
def test_half_solves_give_the_covariance(dtype, sign, side, clique, device):
    units = 2.0 ** (np.arange(side * side) % 5)
    A = (model("definite", dtype, 0, side, clique) * np.outer(units, units)).astype(dtype)
    factors, identity = Factorization(placed(sign * A, device)), np.eye(len(A), dtype=dtype)
    root = factors.solve_half(identity, op="adjoint")
    assert_close(root @ root.conj().T, np.linalg.inv(wide(A)), 10 * tolerance(dtype))
    assert_close(factors.solve_half(identity), root.conj().T, tolerance(dtype))
    assert_close(factors.solve_half(identity, op="transpose"), root.conj(), tolerance(dtype))


def test_a_half_solve_needs_a_definite_matrix():
    with pytest.raises(ValueError, match="1 positive, 1 negative"):
        Factorization([[1, 2], [2, 1]]).solve_half([1, 1])
    with pytest.raises(ValueError, match="Hermitian"):
        Factorization([[1, 2], [0, 1]]).solve_half([1, 1])


@each_form
def test_a_permutation_is_followed_and_pickled(form, device):
    A = model(form, float)
    order = np.random.default_rng(1).permutation(len(A))
    x = np.arange(len(A)) % 7 + 1.0
    made = Factorization(placed(A, device), permutation=order.astype(np.int32))
    for factors in (made, pickle.loads(pickle.dumps(made))):
        assert_close(factors.solve(A @ x), x, 1e-10)
        L, U, rows, columns = factors.lu()
        assert_close((L.to_scipy() @ U.to_scipy()).toarray()[np.ix_(rows, columns)], A, 1e-11)
        assert form != "definite" or np.array_equal(columns[order], np.arange(len(A)))


def test_a_bad_permutation_is_named():
    for order, words in [([0, 0], "0 twice"), ([0, 2], "from 0 to 1"), ([0], "permutation")]:
        with pytest.raises(ValueError, match=words):
            Factorization(np.eye(2), permutation=order)


@each_form
@pytest.mark.parametrize("deficiency", [1, 2, 7])
def test_a_rank_deficiency_is_counted(form, deficiency, device):
    """Some lines are combinations of three others, and all are in different units."""
    for seed in range(3):
        A, rng = model(form, float, seed, 9, 20), np.random.default_rng(seed)
        n = len(A)
        left, right = np.zeros((2, n + deficiency, n))
        for spread in (left, right):
            spread[:n] = np.eye(n)
            for row in spread[n:]:
                row[rng.choice(n, 3, replace=False)] = rng.uniform(0.5, 2, 3)
        symmetric = np.array_equal(A, A.T)
        B = left @ A @ (left if symmetric else right).T
        units = 10.0 ** rng.integers(-8, 9, len(B))
        B = ((B + B.T) / 2 if symmetric else B) * np.outer(units, units)
        with pytest.raises(ValueError, match=f"singular.*rank deficiency is {deficiency}$"):
            Factorization(placed(B, device))
        factors = Factorization(placed(B, device), allow_singular=True)
        assert (factors.rank_deficiency, factors.slogdet()) == (deficiency, (0, -np.inf))
        b = B @ (rng.uniform(1, 2, len(B)) / units)
        assert_close(B @ factors.solve(b) / units, b / units, 1e-9)
        if symmetric:
            negative = (np.linalg.eigvalsh(A) < 0).sum()
            assert factors.inertia == (n - negative, negative, deficiency)
        with pytest.raises(ValueError, match="no inverse"):
            factors.selected_inverse()


@each_form
def test_wild_units_cost_no_accuracy(form, device):
    for seed in range(4):
        A, rng = model(form, float, seed), np.random.default_rng(seed)
        rows, columns = 2.0 ** rng.integers(-300, 300, (2, len(A)))
        rows = columns if seed % 2 == 0 else rows
        x = rng.uniform(1, 2, len(A))
        factors = Factorization(placed(A * np.outer(rows, columns), device))
        assert_close(factors.solve(rows * (A @ x)) * columns, x, 1e-10)


def test_an_update_may_need_other_pivots(device):
    forms = ["definite", "saddle", "general", "indefinite", "saddle", "definite"]
    pattern = sp.csr_array(model("definite", float))
    rows, x = pattern.tocoo().row, np.arange(pattern.shape[0]) % 7 + 1.0
    factors = Factorization(Csr(pattern).to(device))
    for seed, form in enumerate(forms):
        A = model(form, float, seed)
        factors.update(A[rows, pattern.indices])
        assert_close(factors.solve(A @ x), x, 1e-10)
        assert factors.slogdet() == pytest.approx(tuple(np.linalg.slogdet(A)), abs=1e-8)


@pytest.mark.parametrize("size", [6, 30, 100])
@pytest.mark.parametrize("signs", [(1, 1), (1, -1), None])
def test_the_zeros_of_a_dense_product_are_counted(size, signs, device):
    """Its null vectors are long, so the pivots that stand for them are far above rounding."""
    for seed in range(600 // size):
        rank = size - (3 if seed % 2 else size // 4)
        B, C = np.random.default_rng(seed).integers(-9, 10, (2, size, rank)).astype(float)
        if np.linalg.matrix_rank(B) + np.linalg.matrix_rank(C) < 2 * rank:
            continue
        middle = np.resize(signs or 1, rank)
        A = B @ C.T if signs is None else B * middle @ B.T
        kind = "cholesky" if signs == (1, 1) else "auto"
        factors = Factorization(placed(A, device), kind=kind, allow_singular=True)
        assert factors.rank_deficiency == size - rank, seed
        assert signs is None or factors.inertia[:2] == ((middle > 0).sum(), (middle < 0).sum())


@pytest.mark.parametrize("lines", ["row", "column", "star"])
def test_a_singular_matrix_with_a_dense_line_stays_sparse(lines, device):
    n = 20_000
    row = sp.csr_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    A = {"row": row, "column": row.T, "star": row + row.T}[lines]
    factors = Factorization(Csr(A).to(device), allow_singular=True)
    assert factors.entries < 100 * n
    assert factors.rank_deficiency == n - (2 if lines == "star" else 1)
    b = A @ np.linspace(1, 2, n)
    assert_close(A @ factors.solve(b), b, 1e-11)
