"""Factorisations, against SciPy's and NumPy's."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import splu

import sparsa
from support import (
    DATA,
    OPS,
    assert_close,
    listed,
    neumann,
    random_array,
    random_definite,
    random_sparse,
    residual,
)


@pytest.mark.parametrize("kind", ["cholesky", "lu"])
def test_against_scipy(kind, device, dtype, rng):
    matrix = random_definite(rng, 30, dtype)
    if kind == "lu":
        matrix = (matrix + random_sparse(rng, (30, 30)) / 8).astype(dtype)[rng.permutation(30)]
    factors = sparsa.Factorization(sparsa.Csr(matrix).to(device))
    assert (factors.kind, factors.singular) == (kind, False)
    reference = splu(sp.csc_array(matrix, dtype=complex))
    for op, trans in zip(OPS, "NTH", strict=True):
        for b in (random_array(rng, 30), random_array(rng, (3, 30), complex).T):
            x = factors.solve(b, op=op)
            assert x.dtype == (dtype if b.ndim == 1 else np.result_type(dtype, np.complex64))
            assert_close(x, reference.solve(b.astype(complex), trans))


@pytest.mark.parametrize("scalar", [float, complex])
def test_random_patterns_and_units_are_solved_or_singular(scalar, device, rng):
    for trial in range(150):
        n = rng.integers(1, 40)
        dense = random_array(rng, (n, n), scalar) * (rng.random((n, n)) < rng.uniform(2, 8) / n)
        rows, columns = 10 ** (rng.uniform(-4, 4, (2, n)) * (trial % 3))
        if trial % 2:
            dense, columns = dense + dense.conj().T, rows
        matrix = sparsa.Csr(dense * np.outer(rows, columns)).to(device)
        factors = sparsa.Factorization(matrix, allow_singular=True)
        condition = np.linalg.cond(dense)
        if condition < 1e8:
            x = random_array(rng, n, scalar)
            assert not factors.singular
            assert_close(factors.solve(rows * (dense @ x)) * columns, x, 100 * condition)
        elif condition > 1e16:
            assert factors.singular
            singular = sparsa.Factorization(sparsa.Csr(dense).to(device), allow_singular=True)
            for op, apply in OPS.items():
                b = apply(dense) @ random_array(rng, n, scalar)
                left = apply(dense) @ singular.solve(b, op=op) - b
                assert np.linalg.norm(left) <= 1e-8 * np.linalg.norm(b)


@pytest.mark.parametrize(
    "row",
    listed(
        "matrices",
        lambda row: (
            row["rows"] == row["cols"] and 0 < int(row["nnz"]) < 150_000 and row["kind"] != "graph"
        ),
    ),
)
def test_the_collection(row, device):
    stored = sparsa.read(DATA / "matrices" / f"{row['name']}.mtx.gz")
    matrix = stored.to_scipy()
    ones = np.ones(matrix.shape[0])
    b = matrix @ ones
    x = sparsa.Factorization(stored.to(device), allow_singular=True).solve(b)
    floor = np.finfo(float).eps * np.linalg.norm(abs(matrix) @ ones) / np.linalg.norm(b)
    assert residual(matrix, x, b) < max(1e-11, 2 * floor)


def test_updates_and_the_kind_of_the_result(device):
    triplets = sp.coo_array(([1.0, 2, 1], ([1, 0, 1], [1, 0, 0])))
    factors = sparsa.Factorization(sparsa.Csr(triplets).to(device))
    x = factors.solve(sparsa.Vector([2, 3], device=device))
    assert (type(x), x.device) == (sparsa.Vector, device)
    assert_close(x, [1, 2])
    factors.update([2, 4, 1])
    with pytest.raises(ValueError, match="singular"):
        factors.update([0, 4, 1])
    assert_close(factors.solve([2, 3]), [0.5, 1.25])
    factors.update(triplets)
    assert_close(factors.solve([2, 3]), [1, 2])


def test_repr():
    assert repr(sparsa.Factorization([[2, 1], [1, 2]])) == (
        "<sparsa.Factorization cholesky, 2 rows, 3 entries, float64, on cpu>"
    )


def test_a_singular_matrix():
    with pytest.raises(ValueError, match="singular"):
        sparsa.Factorization(neumann(4))
    factors = sparsa.Factorization(neumann(4), allow_singular=True)
    x = factors.solve([1, 0, 0, -1])
    assert_close(x - x.mean(), [1.5, 0.5, -0.5, -1.5])
    with pytest.raises(ValueError, match="inconsistent"):
        factors.solve(np.ones(4))


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="square"):
        sparsa.Factorization(np.ones((2, 3)))
    with pytest.raises(ValueError, match="kind must be one of"):
        sparsa.Factorization(np.eye(2), kind="qr")
    with pytest.raises(TypeError, match="refine must be True or False"):
        sparsa.Factorization(np.eye(2), refine=2)
    with pytest.raises(ValueError, match="op must be one of"):
        sparsa.Factorization(np.eye(2)).solve([1, 2], op="T")
    with pytest.raises(ValueError, match=r"b must have shape \(2,\)"):
        sparsa.Factorization(np.eye(2)).solve([1, 2, 3])


def test_a_pattern_that_is_singular_for_any_values(rng):
    for _ in range(100):
        n = rng.integers(5, 30)
        dense = random_array(rng, (n, n))
        dense[: n // 2 + 1, : n // 2 + 1] = 0
        for matrix in (dense, dense + dense.T):
            with pytest.raises(ValueError, match="singular"):
                sparsa.Factorization(matrix)


@pytest.mark.parametrize("row", listed("hard"))
def test_a_real_matrix_that_needs_pivoting(row, device):
    matrix = sparsa.read(DATA / "hard" / f"{row['name']}.mtx.gz").astype(np.float64)
    A = matrix.to_scipy()
    b = A @ (1 + np.arange(A.shape[0]) % 7 / 7)
    x = sparsa.Factorization(matrix.to(device)).solve(b)
    # Summed in double precision, a dense row would have more error than x leaves.
    assert (abs(b - A.astype(np.longdouble) @ x) <= 1e-14 * (abs(A) @ abs(x) + abs(b))).all()
