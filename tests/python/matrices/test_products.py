"""Products with blocks and with sparse matrices, against SciPy."""

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import OPS, assert_close, assert_matrix, random_array, random_sparse, tridiagonal


@pytest.mark.parametrize("algorithm", ["auto", "vendor"])
@pytest.mark.parametrize("op", OPS)
def test_spmm(algorithm, op, device, dtype, rng):
    given = random_sparse(rng, (30, 20), dtype)
    reference = OPS[op](given)
    y, x = (random_array(rng, (size, 5), dtype) for size in reference.shape)
    alpha, beta = (2 - 1j, 0.5j) if dtype.kind == "c" else (2, -0.5)
    options = {"alpha": alpha, "beta": beta, "op": op, "algorithm": algorithm}
    for output in (sparsa.Dense(y, device=device), np.asfortranarray(y)):
        assert sparsa.spmm(sparsa.Csr(given).to(device), x, output, **options) is output
        assert_close(output, alpha * (reference @ x) + beta * y)


@pytest.mark.parametrize("form", [sparsa.Csr, sparsa.Coo])
def test_dense_operands_on_either_side(form, device, dtype, rng):
    reference = random_sparse(rng, (7, 5), dtype)
    matrix = form(reference).to(device)
    right, left = random_array(rng, (5, 4), np.complex64), random_array(rng, (4, 7), np.float32)
    for x in (right, np.asfortranarray(right), right[::-1, ::2], right[:, :1], right[:, :0]):
        y = matrix @ x
        assert (type(y), y.dtype) == (np.ndarray, (reference @ x).dtype)
        assert_close(y, reference @ x)
    for x in (left, left[0], left[::2, ::-1], left[:0]):
        y = x @ matrix
        assert (type(y), y.dtype) == (np.ndarray, dtype)
        assert_close(y, x @ reference)
    for y, expected in [
        (matrix @ sparsa.Dense(right, device=device), reference @ right),
        (sparsa.Dense(left, device=device) @ matrix, left @ reference),
    ]:
        assert (type(y), y.device) == (sparsa.Dense, device)
        assert_close(y, expected)


def test_sparse_products(device, dtype, rng):
    r, a, p = (random_sparse(rng, shape, dtype) for shape in [(6, 20), (20, 15), (15, 9)])
    R, A, P = (sparsa.Csr(each).to(device) for each in (r, a, p))
    for product in (A @ P, A @ p, a @ P, sp.csr_matrix(a) @ P, sparsa.Coo(A) @ sparsa.Coo(p)):
        assert_matrix(product, a @ p, device)
    assert_matrix(sparsa.spgemm(A, P, algorithm="vendor"), a @ p, device)
    assert_matrix(sparsa.triple_product(r, A, P), r @ a @ p, device)


def test_types_promote_and_cancelled_entries_stay(device):
    a, b = np.array([[1, 1]], "f8"), np.array([[1j], [-1j]], "c8")
    product = sparsa.Csr(a) @ sparsa.Csr(b).to(device)
    assert product.nnz == 1
    assert_matrix(product, a @ b, device)


def test_plans_take_new_values(device, dtype, rng):
    a, p = random_sparse(rng, (20, 20)), random_sparse(rng, (20, 6))
    A, P = sparsa.Csr(a).to(device), sparsa.Csr(p).to(device)
    double, triple = sparsa.ProductPlan(A, P), sparsa.ProductPlan(P.T, A, P)
    a, p = a.astype(dtype), p.astype(dtype)
    a.data = random_array(rng, a.nnz, dtype)
    A, P = A.astype(dtype).with_values(a.data), P.astype(dtype)
    assert_matrix(double.compute(A, P), a @ p, device)
    assert_matrix(double.compute(a, p), a @ p, device)
    assert_matrix(triple.compute(P.T, A, P), p.T @ a @ p, device)
    with pytest.raises(ValueError, match="pattern"):
        double.compute(A.T, P)
    with pytest.raises(ValueError):
        triple.compute(A, P)


@pytest.mark.parametrize(("op_x", "op_y"), [("none", "adjoint"), ("transpose", "none")])
def test_sddmm(op_x, op_y, device, dtype, rng):
    a = random_sparse(rng, (9, 7), np.float32)
    x, y = random_array(rng, (9, 4), dtype), random_array(rng, (4, 7), dtype)
    given = sparsa.Dense(OPS[op_x](x), device=device), OPS[op_y](y)
    result = sparsa.sddmm(*given, a, alpha=2, beta=-4, op_x=op_x, op_y=op_y)
    assert result.nnz == a.nnz
    assert_matrix(result, 2 * (x @ y) * (a.toarray() != 0) - 4 * a.toarray(), device)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda A: A @ np.ones((4, 2)), ValueError, r"shape \(3, 2\), not \(4, 2\)"),
        (lambda A: np.ones((2, 4)) @ A, ValueError, r"shape \(2, 3\), not \(2, 4\)"),
        (lambda A: np.ones(4) @ A, ValueError, r"shape \(3,\)"),
        (lambda A: A @ np.ones((3, 1, 1)), ValueError, "1-D or 2-D"),
        (lambda A: A @ tridiagonal(4), ValueError, "4"),
        (lambda A: sparsa.spmm(A, np.ones(3)), ValueError, "X must be 2-D"),
        (lambda A: sparsa.spmm(A, np.eye(3), np.eye(2)), ValueError, "Y must have shape"),
        (lambda A: sparsa.spgemm(A, A, algorithm="fast"), ValueError, "algorithm must be"),
        (lambda A: sparsa.triple_product(A, A, tridiagonal(4)), ValueError, "4"),
        (lambda A: sparsa.sddmm(np.ones((3, 2)), np.ones((5, 3)), A), ValueError, "5"),
        (lambda A: sparsa.sddmm(A, np.eye(3), A), TypeError, "X must be a dense array"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call(sparsa.Csr(tridiagonal(3)))
