"""Sums, multiples, norms, parts and graphs of sparse matrices, against SciPy and NumPy."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse import csgraph

import sparsa
from support import Foreign, assert_matrix, poisson, random_array, random_sparse, tridiagonal


@pytest.mark.parametrize("form", [sparsa.Csr, sparsa.Coo])
def test_sums(form, device, dtype, rng):
    a, b = random_sparse(rng, (9, 7), dtype), random_sparse(rng, (9, 7), np.float32)
    A, B = form(a).to(device), form(b)
    for result, expected in [
        (A + B, a + b),
        (B - A, b - a),
        (A - b, a - b),
        (b + A, a + b),
        (b - A, b - a),
        (-A, -a),
        (0 - A, -a),
        (sum([A, B, A]), a + b + a),
        (sparsa.add(A, b, alpha=2, beta=1j), 2 * a + 1j * b),
    ]:
        assert_matrix(result, expected, device)
    assert (A - A).nnz == a.nnz


def test_a_sum_plan(device, dtype, rng):
    a, b = random_sparse(rng, (9, 9)), random_sparse(rng, (9, 9), dtype)
    plan = sparsa.SumPlan(sparsa.Csr(a).to(device), b)
    b.data = random_array(rng, b.nnz, dtype)
    assert_matrix(plan.compute(a, b), a + b, device)
    assert_matrix(plan.compute(a, b, alpha=1j, beta=-2), 1j * a - 2 * b, device)
    with pytest.raises(ValueError, match="pattern"):
        plan.compute(b, a)


@pytest.mark.parametrize(
    "scalar",
    [2, 0.5, True, 2j, 2 + 0j, np.float32(2), np.float64(3), np.int8(2), np.complex64(1j)]
    + [np.array(2.0)],
    ids=repr,
)
def test_multiples_promote_as_in_numpy(scalar, device, dtype, rng):
    dense = random_sparse(rng, (4, 5), dtype).toarray()
    A = sparsa.Csr(dense).to(device)
    # NumPy 1 promotes by a scalar's value, but by an array's type.
    typed = np.reshape(scalar, 1) if hasattr(scalar, "dtype") else scalar
    assert_matrix(scalar * A, typed * dense, device)
    assert_matrix(A * scalar, typed * dense, device)
    assert_matrix(A / scalar, dense / typed, device)


def test_a_real_matrix_divided_by_nan_is_real(device):
    quotient = (sparsa.Csr([[1, 0, 2]]).to(device) / np.nan).to_scipy()
    assert quotient.dtype == np.float64
    np.testing.assert_array_equal(quotient.toarray(), [[np.nan, 0, np.nan]])


def test_augmented_assignment_leaves_other_names_alone():
    A = B = sparsa.Csr(np.eye(2))
    B *= Fraction(1, 2)
    B += A
    assert (list(A.diagonal()), list(B.diagonal())) == ([1, 1], [1.5, 1.5])


def test_scaling_rows_and_columns(device, dtype, rng):
    a = random_sparse(rng, (6, 4), np.float32).toarray()
    down, across = random_array(rng, 6, dtype), random_array(rng, 8, dtype)[::-2]
    on_device = sparsa.Vector(down, device=device)
    assert_matrix(sparsa.scale_rows(a, on_device), down[:, None] * a, device)
    assert_matrix(sparsa.scale_columns(sparsa.Csr(a).to(device), across), a * across, device)


def test_diagonals_and_norms(device, dtype, rng):
    dense = random_sparse(rng, (8, 11), dtype).toarray()
    A = sparsa.Coo(dense).to(device)
    assert type(A.diagonal()) is (np.ndarray if device == "cpu" else sparsa.Vector)
    for offset in range(-9, 13):
        for ours in (A.diagonal(offset), sparsa.diagonal(A, offset)):
            assert ours.dtype == dtype
            np.testing.assert_array_equal(ours, dense.diagonal(offset))
    assert len(A.diagonal(10**30)) == 0
    wide = dense.astype(complex)
    for kind, order in [("frobenius", "fro"), ("one", 1), ("infinity", np.inf)]:
        assert sparsa.norm(A, kind) == pytest.approx(np.linalg.norm(wide, order), rel=1e-13)
    assert sparsa.norm(A, "max") == pytest.approx(abs(wide).max(), rel=1e-13)


def test_submatrix_and_permute(device, rng):
    dense = random_sparse(rng, (8, 6)).toarray()
    A, down, across = sparsa.Csr(dense).to(device), rng.permutation(8), rng.permutation(6)
    assert_matrix(sparsa.permute(A, down, across.astype("u1")), dense[down][:, across], device)
    assert_matrix(sparsa.permute(A, columns=across[::-1]), dense[:, across[::-1]], device)
    assert_matrix(sparsa.submatrix(A, [7, 0, 7], range(1, 4)), dense[[7, 0, 7], 1:4], device)
    assert_matrix(sparsa.submatrix(A, []), dense[:0], device)


INDICES = [
    *np.s_[:, 1:4, -2:, 4:2, 9:99, ::2, ::-1, -99::-1, :: 10**30, ...],
    *(0, -1, np.uint8(3), [], [2], [4, -1, 4, 0], np.array([5, 1], "u8"), np.arange(6) % 3 == 0),
]


def test_indexing_by_every_pair(device, rng):
    dense = random_array(rng, (6, 6)) * (rng.random((6, 6)) < 0.6)
    A, every = sparsa.Csr(dense).to(device), np.arange(6)
    for row_key in INDICES:
        rows = every[row_key]
        assert_matrix(A[row_key], dense[rows.ravel()], device)
        for col_key in INDICES:
            cols = every[col_key]
            block = dense[np.ix_(rows.ravel(), cols.ravel())]
            lists = [isinstance(key, list | np.ndarray) for key in (row_key, col_key)]
            if all(lists):
                assert_matrix(A[np.ix_(rows, cols)], block, device)
                assert_matrix(A[rows[:, None], col_key], block, device)
                if len(rows) == len(cols):
                    np.testing.assert_array_equal(A[row_key, col_key], dense[rows, cols])
            elif rows.ndim == cols.ndim == 0:
                element = A[row_key, col_key]
                assert (type(element), element) == (np.float64, dense[rows, cols])
            else:
                assert_matrix(A[row_key, col_key], block, device)
    assert [row.nnz for row in A] == list((dense != 0).sum(axis=1))


def test_indices_of_another_library():
    class Tensor(Foreign):
        ndim = 1

    A = sparsa.Csr(np.diag([1, 2, 3]))
    assert A[Tensor(np.array([2, -3]))].to_scipy().toarray().tolist() == [[0, 0, 3], [1, 0, 0]]
    assert A[Tensor(np.array([False, True, False]))].to_scipy().toarray().tolist() == [[0, 2, 0]]


def test_reverse_cuthill_mckee_narrows_the_band(device, rng):
    shuffle = rng.permutation(144)
    A = sparsa.Csr(poisson(12)[shuffle][:, shuffle]).to(device)
    order = sparsa.reverse_cuthill_mckee(A)
    assert sorted(order) == list(range(144))
    entries = sparsa.permute(A, order, order).to_scipy().tocoo()
    assert abs(entries.row - entries.col).max() <= 13


def test_connected_components(device, rng):
    graph = sp.coo_array((np.ones(40), rng.integers(0, 60, (2, 40))), shape=(60, 60))
    count, labels = sparsa.connected_components(sparsa.Csr(graph).to(device))
    expected_count, expected = csgraph.connected_components(graph, directed=False)
    assert (count, list(labels)) == (expected_count, list(expected))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda A: A + tridiagonal(4), ValueError, "4"),
        (lambda A: A + 1, TypeError, "would be dense"),
        (lambda A: np.eye(3) - A, TypeError, "would be dense"),
        (lambda A: A * A, TypeError, "use @"),
        (lambda A: np.ones(3) * A, TypeError, "use @"),
        (lambda A: A * "2", TypeError, "take a number"),
        (lambda A: A * np.array("2"), TypeError, "must hold numbers"),
        (lambda A: A / 0, ZeroDivisionError, "zero"),
        (lambda A: 1 / A, TypeError, "unsupported"),
        (lambda A: A.diagonal(0.5), TypeError, "offset must be an integer"),
        (lambda A: sparsa.norm(A, 2), ValueError, "kind must be one of"),
        (lambda A: sparsa.scale_rows(A, [1, 2]), ValueError, r"factors must have shape \(3,\)"),
        (lambda A: sparsa.submatrix(A, [7]), ValueError, "7"),
        (lambda A: sparsa.submatrix(A, [0.5]), TypeError, "rows must hold integers"),
        (lambda A: sparsa.permute(A, [0, 0, 1]), ValueError, "rows"),
        (lambda A: sparsa.connected_components(A[:2]), ValueError, "square"),
        (lambda A: sparsa.reverse_cuthill_mckee(A[:2]), ValueError, "square"),
        (lambda A: A[3], IndexError, "row 3 is out of range"),
        (lambda A: A[:, [0, -4]], IndexError, "column -4 is out of range"),
        (lambda A: A[np.array([2**64 - 1], "u8")], IndexError, "out of range"),
        (lambda A: A[0.0], IndexError, "must be an integer"),
        (lambda A: A[None], IndexError, "must be an integer"),
        (lambda A: A[[True, False]], IndexError, "mask"),
        (lambda A: A[0, 0, 0], IndexError, "2 axes"),
        (lambda A: A[[0, 1], [0, 1, 2]], IndexError, "numpy.ix_"),
        (lambda A: A[[[0, 1]], :], IndexError, "1-D"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call(sparsa.Csr(tridiagonal(3)))
