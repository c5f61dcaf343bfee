"""spsolve, splu, spsolve_triangular and norm of sparsa.linalg."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as theirs

import sparsa
from sparsa import linalg
from sparsa.linalg import _direct
from support import (
    OPS,
    assert_close,
    neumann,
    poisson,
    random_array,
    random_definite,
    random_sparse,
    residual,
    tridiagonal,
)


def test_spsolve_gives_scipys_shapes_and_types(device, dtype, rng):
    A = random_definite(rng, 6, dtype)
    for shape in [(6,), (6, 1), (6, 3), (6, 0)]:
        for b in (random_array(rng, shape, np.complex64), np.ones(shape, np.int8)):
            x = linalg.spsolve(sparsa.Csr(A).to(device), b)
            expected = np.linalg.solve(A.toarray(), b.ravel() if shape == (6, 1) else b)
            assert x.dtype == np.promote_types(dtype, b.dtype)
            assert_close(x, expected)


@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_array, sp.csc_matrix])
def test_spsolve_keeps_b_sparse(form, monkeypatch):
    monkeypatch.setattr(_direct, "_PANEL_ELEMENTS", 20)
    A = form(sp.block_diag([tridiagonal(3), tridiagonal(4)]))
    inverse = linalg.spsolve(A, form(sp.eye(7)))
    assert (type(inverse), inverse.nnz) == (form, 9 + 16)
    assert_close(inverse.toarray(), np.linalg.inv(A.toarray()))
    assert_close(linalg.spsolve(A, form(sp.eye(7, 1))), inverse.toarray()[:, 0])
    for other in (sp.eye(7), sp.eye_array(7)):
        assert type(linalg.spsolve(A, other)) is form
    assert type(linalg.spsolve(A, sparsa.Csr(A))) is sparsa.Csr


@pytest.mark.parametrize("kind, epsilons", [("d", 1e4), ("f", 1), ("D", 1e4)])
def test_a_large_system_is_as_accurate_without_factors(kind, epsilons, device, rng, monkeypatch):
    monkeypatch.setenv("SPARSA_DEVICE", device)
    monkeypatch.setattr(_direct, "Factorization", None)
    A, b = poisson(101), random_array(rng, 101**2, kind)
    x = linalg.spsolve(A.astype(kind), b)
    assert x.dtype == kind
    assert_close(x, theirs.spsolve(A, b), epsilons)


@pytest.mark.parametrize("A", [np.ones((2, 2)), np.diag([1, 0]), neumann(10_000)])
def test_singular_matrices(A):
    b = np.ones(A.shape[0]) + np.arange(A.shape[0])
    for category in (linalg.MatrixRankWarning, theirs.MatrixRankWarning):
        with pytest.warns(category, match="exactly singular") as caught:
            assert np.isnan(linalg.spsolve(A, b)).all()
    assert caught[0].filename == __file__
    assert type(pickle.loads(pickle.dumps(caught[0].message))) is linalg.MatrixRankWarning
    with pytest.raises(RuntimeError, match="exactly singular"):
        linalg.splu(A)


def test_a_matrix_that_is_singular_only_within_rounding_is_factored():
    lowest = 2 - 2 * np.cos(np.pi / 21)
    A = tridiagonal(20) - lowest * sp.eye(20)
    assert sparsa.Factorization(A, allow_singular=True).singular
    mode = np.sin(np.pi * np.arange(1, 21) / 21)
    x = linalg.splu(A).solve(np.ones(20))
    np.testing.assert_allclose(x / x[0], mode / mode[0], rtol=1e-8)
    b = A @ np.arange(20.0)
    assert residual(A, linalg.spsolve(A, b), b) < 1e-10


@pytest.mark.parametrize("permc_spec", [None, "NATURAL"])
@pytest.mark.parametrize("hermitian", [False, True])
def test_splu(permc_spec, hermitian, dtype, rng):
    A = random_definite(rng, 25, dtype)
    units = sp.diags(10.0 ** rng.integers(-3, 3, 25), dtype=dtype)
    A = sp.csc_array(units @ A @ units if hermitian else (units @ A)[rng.permutation(25)])
    lu = linalg.splu(A, permc_spec)
    assert (lu.shape, lu.L.format, lu.U.dtype) == ((25, 25), "csc", dtype)
    assert lu.L.nnz + lu.U.nnz <= lu.nnz <= 25 * 26
    assert sp.triu(lu.L, 1).nnz == sp.tril(lu.U, -1).nnz == 0
    assert (lu.L.diagonal() == 1).all()
    assert_close((lu.L @ lu.U).toarray()[lu.perm_r][:, lu.perm_c], A.toarray(), 1e3)
    assert (lu.perm_c == np.arange(25)).all() == (permc_spec == "NATURAL")
    b = random_array(rng, (25, 2), dtype)
    for trans, op in zip("NTH", OPS.values(), strict=True):
        expected = np.linalg.solve(op(A.toarray().astype(complex)), b)
        assert_close(lu.solve(b, trans), expected, 1e4)


def test_the_natural_order_gives_choleskys_factor():
    lu = linalg.splu(poisson(5).tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0)
    factor = lu.L.toarray() * np.sqrt(lu.U.diagonal())
    assert_close(factor, np.linalg.cholesky(poisson(5).toarray()))


@pytest.mark.parametrize("lower", [True, False])
def test_spsolve_triangular(lower, device, dtype, rng):
    A, b = random_definite(rng, 8, dtype), np.arange(8).reshape(8, 1)
    triangle = (np.tril if lower else np.triu)(A.toarray())
    x = linalg.spsolve_triangular(sparsa.Csr(A).to(device), b, lower, overwrite_b=True)
    assert_close(x, np.linalg.solve(triangle, b))
    with pytest.raises(np.linalg.LinAlgError, match="row 1"):
        linalg.spsolve_triangular(np.diag([1, 0]), [1, 1], lower)


def test_norms_are_numpys(device, dtype, rng):
    dense = random_sparse(rng, (5, 7), dtype).toarray()
    dense[2], dense[:, 3] = 1 + np.arange(7), 2 + np.arange(5)
    A = sparsa.Csr(dense).to(device)
    for order in (None, "fro", 1, -1, 2, np.inf, -np.inf):
        for axis in (None, (1, 0)):
            assert_close(linalg.norm(A, order, axis), np.linalg.norm(dense, order, axis))
    for order in (None, 1, -1, 0.5, 3, np.inf, -np.inf):
        for axis in (0, -1):
            with np.errstate(divide="ignore"):
                assert_close(linalg.norm(A, order, axis), np.linalg.norm(dense, order, axis))
    np.testing.assert_array_equal(linalg.norm(A, 0, 1), np.count_nonzero(dense, 1))


def test_norms_of_huge_and_tiny_columns():
    norms = linalg.norm(sp.csr_array([[3e200, 3e-200, 0], [4e200, 4e-200, 0]]), axis=0)
    np.testing.assert_allclose(norms, [5e200, 5e-200, 0])


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda A: linalg.spsolve(A[:2], [1, 1]), ValueError, "square"),
        (lambda A: linalg.spsolve(A, [1, 1]), ValueError, "b is of incompatible size"),
        (lambda A: linalg.spsolve(A, A[:2]), ValueError, "b is of incompatible size"),
        (lambda A: linalg.spsolve(A, [1, 1, np.nan]), ValueError, "b is not finite"),
        (lambda A: linalg.spsolve(0 * A, A), RuntimeError, "singular"),
        (lambda A: linalg.splu(A, "METIS"), ValueError, "permc_spec"),
        (lambda A: linalg.splu(A).solve([1, 1, 1], "C"), ValueError, "trans"),
        (lambda A: linalg.factorized(A)([1j, 1, 1]), TypeError, "rhs is complex"),
        (lambda A: linalg.norm(A.toarray()), TypeError, "not sparse"),
        (lambda A: linalg.norm(A, 3), ValueError, "order"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call(tridiagonal(3))
