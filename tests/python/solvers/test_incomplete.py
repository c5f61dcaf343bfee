"""Incomplete factors with fill, by blocks, along a flow and by threshold."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg

import sparsa
import sparsa.linalg
from flows import advection, shuffled
from support import DATA, poisson, random_array


def dense(M):
    return M @ np.eye(M.shape[0], dtype=M.dtype)


def assert_near(actual, expected):
    bound = 1e-3 if np.finfo(actual.dtype).bits == 32 else 1e-10
    assert abs(actual - expected).max() <= bound * abs(expected).max()


def ragged(rng, nodes, size, dtype):
    """Its diagonal blocks are dominant but need pivots, and the others lack some entries."""
    joined = np.kron(rng.random((nodes, nodes)) < 1.5 / nodes, np.ones((size, size)))
    A = random_array(rng, joined.shape, dtype) * joined * (rng.random(joined.shape) < 0.7)
    return (A + np.kron(np.eye(nodes), 8 * size * np.roll(np.eye(size), 1, 0))).astype(dtype)


def textbook(A, size, level):
    """L U, by Saad's ILU(k) on blocks and on the pattern of A + A'."""
    parts = [slice(first, first + size) for first in range(0, len(A), size)]
    joined = np.array([[i == j or A[i, j].any() or A[j, i].any() for j in parts] for i in parts])
    levels = np.where(joined, 0, np.inf)
    for k in range(len(parts)):
        caused = np.minimum(levels, levels[:, [k]] + levels[[k]] + 1)[k + 1 :, k + 1 :]
        levels[k + 1 :, k + 1 :] = np.where(caused <= level, caused, np.inf)
    kept = np.kron(levels <= level, np.ones((size, size)))[: len(A), : len(A)]
    L, U = np.eye(len(A), dtype=complex), A.astype(complex)
    for k in parts:
        L[k.stop :, k] = U[k.stop :, k] @ np.linalg.inv(U[k, k])
        U[k.stop :] = (U[k.stop :] - L[k.stop :, k] @ U[k]) * kept[k.stop :]
    return L @ U


@pytest.mark.parametrize("size, level", [(1, 1), (1, 3), (2, 0), (3, 0), (3, 1), (5, 2), (16, 0)])
def test_the_factors_are_the_textbooks_and_follow_updates(size, level, dtype, device, rng):
    A = ragged(rng, 24 if size < 5 else 8, size, dtype)
    node = {"type": "ilu", "block_size": size, "level": level, "order": "natural"}
    M = sparsa.preconditioner(sp.csr_array(A), node, device=device)
    for _ in range(2):
        expected = np.linalg.inv(textbook(A, size, level))
        assert_near(dense(M), expected)
        r = random_array(rng, len(A), dtype)
        assert_near(M.rmatvec(r), expected.conj().T @ r)
        A = (A * rng.uniform(0.8, 1.2, A.shape)).astype(dtype)
        M.update(sp.csr_array(A))


@pytest.mark.parametrize("order", ["auto", "multicolour", "flow"])
@pytest.mark.parametrize("size", [1, 3, 4])
def test_in_any_order_they_multiply_to_the_matrix_on_its_pattern(order, size, device, rng):
    A = ragged(rng, 30, size, np.float64)
    if size == 4:
        A = (A + 40 * np.eye(len(A)) * (np.arange(len(A)) >= len(A) - 4))[:-1, :-1]
    node = {"type": "ilu", "block_size": size, "order": order}
    product = np.linalg.inv(dense(sparsa.preconditioner(sp.csr_array(A), node, device=device)))
    assert_near(product[A != 0], A[A != 0])
    M = sparsa.preconditioner(sp.csr_array(A), node | {"level": 100}, device=device)
    assert_near(dense(M), np.linalg.inv(A))


def test_fill_saves_iterations_of_cg(device):
    A, x = poisson(40), np.linspace(1, 2, 1600)
    counts = []
    for level in (0, 1, 3):
        node = {"type": "ic", "level": level}
        found, report = sparsa.solve(
            A, A @ x, preconditioner=node, device=device, return_report=True
        )
        assert report.method == "cg" and abs(found - x).max() < 1e-6
        counts.append(report.iterations)
    assert counts[2] < 0.8 * counts[1] < 0.64 * counts[0]


def test_a_singular_block_is_shifted_and_a_row_of_zeros_allowed(device):
    A = sp.csr_array(np.kron(np.eye(20, k=1) + np.eye(20, k=-1), np.eye(2)))
    A = A + sp.block_diag([np.ones((2, 2))] * 20)
    node = {"type": "ilu", "block_size": 2}
    for matrix in (A, sp.block_diag([A, sp.csr_array((2, 2))])):
        M = dense(sparsa.preconditioner(matrix, node, device=device))[:40, :40]
        assert np.linalg.cond(M) < 1e8


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_advection_is_solved_in_one_sweep_whatever_its_numbering(degree, device, rng):
    size = (degree + 1) ** 2
    A = shuffled(advection(48 // (degree + 1), degree), size)
    x = rng.uniform(1, 2, A.shape[0])
    assert_near(sparsa.preconditioner(A, "ilu", device=device) @ (A @ x), x)
    found, report = sparsa.solve(A, A @ x, method="bicgstab", device=device, return_report=True)
    assert abs(found - x).max() < 1e-6
    if device == "cpu" or degree > 0:
        assert report.attempts[0].preconditioner == "ilu" and report.iterations <= 2


@pytest.mark.parametrize("degree", [0, 1])
def test_a_vortex_is_cut_once(degree, device, rng):
    A = shuffled(advection(48 // (degree + 1), degree, swirl=True), (degree + 1) ** 2)
    x, counts = rng.uniform(1, 2, A.shape[0]), {}
    for order in ("natural", "flow"):
        options = {"method": "gmres", "preconditioner": {"type": "ilu", "order": order}}
        found, report = sparsa.solve(A, A @ x, **options, device=device, return_report=True)
        assert abs(found - x).max() < 1e-5
        counts[order] = report.iterations
    assert 3 * counts["flow"] < counts["natural"]
    report = sparsa.solve(A, A @ x, method="bicgstab", device=device, return_report=True)[1]
    assert report.attempts[0].preconditioner == ("ilu" if degree > 0 else "amg")


def test_an_update_follows_a_flow_that_turns(device, rng):
    A = shuffled(advection(20))
    rows, cols = (A + A.T).nonzero()
    x = rng.uniform(1, 2, 400)
    M = sparsa.preconditioner(sp.csr_array((A[rows, cols], (rows, cols))), "ilu", device=device)
    for turned in (2 * A, A.T.tocsr(), A):
        M.update(sp.csr_array((turned[rows, cols], (rows, cols))))
        assert_near(M @ (turned @ x), x)
        assert_near(M.rmatvec(turned.T @ x), x)


def saddle(rng, m, dtype=np.float64):
    """With zeros on the diagonal, and its rows in another order than its columns."""
    F = sp.csr_array(sparsa.gallery.convection((m, m), 1.0).to_scipy())
    B = sp.kron(sp.eye(m * m // 2), [[1, -1]]) + 0.3 * sp.eye(m * m // 2, m * m, 3)
    A = sp.csr_array(sp.bmat([[F, B.T], [B, None]]), dtype=dtype)
    if A.dtype.kind == "c":
        A.data *= np.exp(0.2j * rng.random(A.nnz)).astype(dtype)
    return A[rng.permutation(A.shape[0])]


@pytest.mark.parametrize("order", ["auto", "natural"])
def test_ilut_without_dropping_is_the_inverse_and_stays_it(order, dtype, device, rng):
    A = saddle(rng, 8, dtype)
    node = {"type": "ilut", "drop_tol": 0, "fill_factor": 100, "order": order}
    M = sparsa.preconditioner(A, node, device=device)
    for _ in range(3):
        inverse = np.linalg.inv(A.toarray().astype(complex))
        assert_near(dense(M), inverse)
        assert_near(M.rmatvec(np.eye(A.shape[0], dtype=dtype)), inverse.conj().T)
        A.data *= rng.uniform(0.9, 1.1, A.nnz).astype(dtype)
        M.update(A)


@pytest.mark.parametrize("fill", [1.5, 10])
def test_a_refresh_of_ilut_finds_the_factors_of_its_set_up(fill, device):
    A = sparsa.gallery.convection((8, 8, 8), 1.0).to_scipy()
    M = sparsa.preconditioner(A, {"type": "ilut", "fill_factor": fill}, device=device)
    before = dense(M)
    M.update(3 * A)
    assert_near(3 * dense(M), before)


def test_ilut_chooses_anew_when_a_pivot_vanishes(device):
    M = sparsa.preconditioner(sp.csr_array([[4.0, 1], [1, 4]]), "ilut", device=device)
    M.update([0.0, 1, 2, 0])
    assert_near(dense(M), np.array([[0, 0.5], [1, 0]]))


def test_ilut_solves_a_saddle_point_in_any_units(device, rng):
    A = saddle(rng, 30)
    rows, columns = 10 ** rng.uniform(-4, 4, (2, A.shape[0]))
    A, x = sp.diags(rows) @ A @ sp.diags(columns), rng.uniform(1, 2, A.shape[0]) / columns
    found, report = sparsa.solve(A, A @ x, preconditioner="ilut", device=device, return_report=True)
    assert abs(found / x - 1).max() < 1e-5 and report.iterations < 30


def test_spilu_solves_with_the_factors_that_it_shows(dtype, device, rng):
    A = saddle(rng, 10, dtype)
    n = A.shape[0]
    lu = sparsa.linalg.spilu(sparsa.Csr(A).to(device), drop_tol=1e-2, fill_factor=3)
    L, U = (each.to_scipy().toarray() for each in (lu.L, lu.U))
    assert (np.triu(L) == np.eye(n)).all() and not np.tril(U, -1).any()
    assert lu.shape == A.shape and lu.nnz == lu.L.nnz + lu.U.nnz <= 3 * A.nnz + n
    product = (L.astype(complex) @ U)[np.ix_(lu.perm_r, lu.perm_c)]
    assert 1e-4 < np.linalg.norm(product - A) / np.linalg.norm(A.data) < 0.1
    b = random_array(rng, (n, 2), dtype)
    for trans, posed in (("N", product), ("T", product.T), ("H", product.conj().T)):
        assert_near(lu.solve(b, trans), np.linalg.solve(posed, b))


@pytest.mark.parametrize("name", ["sherman5", "orsirr_1", "cavity21"])
def test_spilu_preconditions_real_matrices(name):
    if not (path := DATA / "matrices" / f"{name}.mtx.gz").exists():
        pytest.skip(f"{path} is absent")
    A = scipy.io.mmread(path, spmatrix=False).tocsc()
    x = np.linspace(1, 2, A.shape[0])
    M = scipy.sparse.linalg.LinearOperator(A.shape, sparsa.linalg.spilu(A).solve)
    found, info = scipy.sparse.linalg.gmres(A, A @ x, M=M, rtol=1e-12, restart=30, maxiter=3)
    assert info == 0 and abs(found - x).max() < 1e-5


def test_bad_input_is_named():
    with pytest.raises(RuntimeError, match="structural rank is 1, not 2"):
        sparsa.linalg.spilu(sp.csc_array([[1.0, 1], [0, 0]]))
    with pytest.raises(ValueError, match="row 1, column 1"):
        sparsa.linalg.spilu(sp.csc_array([[1.0, 1], [0, np.nan]]))
    with pytest.raises(ValueError, match="drop_tol must be from 0"):
        sparsa.linalg.spilu(sp.eye(2), drop_tol=-1)
    for node, key in [
        ({"type": "ilu", "level": -1}, "level"),
        ({"type": "ilu", "order": "upwind"}, "order"),
        ({"type": "ilut", "fill_factor": 0.5}, "fill_factor"),
    ]:
        with pytest.raises(ValueError, match=f"preconditioner.{key}"):
            sparsa.preconditioner(sp.eye(2), node)
