"""The SciPy names that run another method, and inv and onenormest."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg

import sparsa
from sparsa import linalg
from support import assert_close, random_array


def flow(device="cpu"):
    return sparsa.gallery.convection((20, 20), 1.0).to(device)


def counting(matrix, calls):
    def matvec(x):
        calls.append(1)
        return matrix @ x

    return linalg.LinearOperator(matrix.shape, matvec, dtype=matrix.dtype)


@pytest.mark.parametrize("name", ["bicg", "cgs", "qmr", "tfqmr", "lgmres", "gcrotmk"])
def test_each_finds_a_known_answer(name, device, rng):
    A, expected, method = flow(device), rng.random(400), getattr(linalg, name)
    b = A @ expected
    for options in ({}, {"M1" if name == "qmr" else "M": "ilu"}):
        x, info = method(A, b, rtol=1e-11, **options)
        assert info == 0
        np.testing.assert_allclose(x, expected, atol=1e-7)
    assert method(A, b, rtol=1e-11, maxiter=1)[1] == 1


@pytest.mark.parametrize("name", ["bicgstab", "minres", "bicg", "tfqmr", "lgmres", "gcrotmk"])
def test_a_callback_sees_the_answer_of_a_diagonal_system(name, device):
    A = sparsa.Csr(np.diag([2.0, -4.0])).to(device)
    for guess, expected in ((None, [[1, 2]]), (np.ones(2), [[1, 2]]), (np.array([1.0, 2]), [])):
        seen = []
        getattr(linalg, name)(A, np.array([2.0, -8]), guess, callback=seen.append)
        assert [x.tolist() for x in seen] == expected


@pytest.mark.parametrize("method", [linalg.lgmres, linalg.gcrotmk])
def test_a_matrix_that_is_not_finite_gives_the_guess_back(method, device):
    A = sparsa.Csr(np.array([[1, 1], [0, np.nan]])).to(device)
    for guess, expected in ((None, [0, 0]), (np.array([3.0, 4]), [3, 4])):
        with pytest.warns(RuntimeWarning, match="row 1, column 1"):
            x, info = method(A, np.ones(2), guess)
        assert (x.tolist(), info) == (expected, 1)
    with pytest.raises(ValueError, match="not finite"):
        method(np.eye(2), np.array([1, np.nan]))


def test_gmres_takes_over_where_bicgstab_fails():
    # Every vector is orthogonal to its product with a skew matrix.
    A = sp.diags([np.ones(19), -np.ones(19)], [1, -1]).tocsr()
    b = A @ np.arange(20.0)
    assert linalg.bicgstab(A, b, rtol=1e-10)[1] != 0
    x, info = linalg.qmr(A, b, rtol=1e-10)
    assert info == 0
    np.testing.assert_allclose(x, np.arange(20), atol=1e-7)


@pytest.mark.parametrize("name", ["bicg", "cgs", "qmr", "tfqmr"])
def test_gmres_takes_over_where_bicgstab_never_ends(name):
    rng = np.random.default_rng(0)
    A, expected = rng.standard_normal((60, 60)), rng.standard_normal(60)
    assert linalg.bicgstab(A, A @ expected, rtol=1e-10)[1] != 0
    x, info = getattr(linalg, name)(A, A @ expected, rtol=1e-10)
    assert info == 0
    np.testing.assert_allclose(x, expected, atol=1e-6)


@pytest.mark.parametrize("shift", [-0.9, -0.9 + 0.001j])
def test_a_symmetric_matrix_takes_about_the_iterations_of_bicg(shift, device):
    A = sparsa.gallery.poisson((20, 20)).to_scipy() + shift * sp.identity(400)
    b, ours, theirs = A @ np.linspace(1, 2, 400), [], []
    x, info = linalg.bicg(sparsa.Csr(A).to(device), b, rtol=1e-10, callback=ours.append)
    scipy.sparse.linalg.bicg(A, b, rtol=1e-10, callback=theirs.append)
    assert info == 0
    assert len(ours) < 1.2 * len(theirs)
    np.testing.assert_allclose(x, np.linspace(1, 2, 400), atol=1e-6)


def test_qmr_applies_the_left_preconditioner_first(rng):
    left, right = (np.eye(8) + rng.random((8, 8)) for _ in range(2))
    inverses = {"M1": np.linalg.inv(left), "M2": np.linalg.inv(right)}
    assert linalg.qmr(left @ right, np.ones(8), rtol=1e-10, maxiter=1, **inverses)[1] == 0


@pytest.mark.parametrize("with_products", [True, False])
@pytest.mark.parametrize("name", ["lgmres", "gcrotmk"])
def test_kept_vectors_serve_later_solves(name, with_products, rng):
    matrix, kept, calls = flow().to_scipy() * (1 + 1j), [], []
    options = {"outer_v": kept, "outer_k": 3, "store_outer_Av": with_products}
    if name == "gcrotmk":
        options = {"CU": kept, "k": 3, "discard_C": not with_products}

    def solve(x):
        calls.clear()
        found, info = getattr(linalg, name)(counting(matrix, calls), matrix @ x, **options)
        assert info == 0
        np.testing.assert_allclose(found, x, atol=1e-2)
        return len(calls)

    first, second, *others = (random_array(rng, (400,), np.complex128) for _ in range(4))
    options["rtol"] = 1e-10
    assert min(solve(first), solve(second)) > 30
    options["rtol"] = 1e-6
    assert solve(2 * first - 1j * second) <= 4
    assert min(map(solve, others)) > 30
    assert len(kept) == 3
    for pair in kept:
        vector, product = pair if name == "lgmres" else pair[::-1]
        assert np.allclose(matrix @ vector, product) if with_products else product is None


def test_kept_vectors_are_of_the_kind_of_b(device):
    A, kept = flow(device), []
    b = sparsa.Vector(A @ np.ones(400), device=device)
    linalg.lgmres(A, b, rtol=1e-10, outer_v=kept)
    x, info = linalg.lgmres(A, b, maxiter=0, outer_v=kept)
    assert info == 0
    assert all(each.device == b.device for each in (x, *kept[0]))
    np.testing.assert_allclose(np.asarray(x), 1, atol=1e-6)


def test_inv(device, dtype, rng):
    dense = np.triu(random_array(rng, (6, 6), dtype), -1) + 4 * np.eye(6, dtype=dtype)
    ours = linalg.inv(sparsa.Csr(dense).to(device))
    assert (ours.device, ours.dtype) == (sparsa.Csr(dense).to(device).device, dtype)
    assert_close(np.asarray(ours.to_dense()), np.linalg.inv(dense))
    assert isinstance(linalg.inv(sp.csr_matrix(dense)), sp.csr_matrix)
    with pytest.raises(RuntimeError, match="singular"):
        linalg.inv(sp.csc_array([[1.0, 1], [0, 0]]))


def test_onenormest_bounds_the_norm_and_mostly_meets_it(dtype, rng):
    exact = 0
    for size in [1, 2, 3, *[40] * 30]:
        dense = np.linalg.inv(random_array(rng, (size, size), dtype))
        norm = np.linalg.norm(dense, 1)
        operator = scipy.sparse.linalg.aslinearoperator(dense)
        estimate, v, w = linalg.onenormest(operator, compute_v=True, compute_w=True)
        assert norm / 3 <= estimate <= norm * (1 + 1e-5)
        assert (abs(v).sum(), abs(w).sum()) == (1, estimate)
        assert_close(w, dense @ v)
        exact += estimate > norm * (1 - 1e-5)
        assert linalg.onenormest(sp.csr_array(dense)) == pytest.approx(norm, rel=1e-5)
    assert exact >= 25


def test_onenormest_of_factors_gives_a_condition_number(device):
    A = flow(device)
    estimate = linalg.onenormest(A) * linalg.onenormest(linalg.splu(A))
    assert estimate == pytest.approx(np.linalg.cond(np.asarray(A.to_dense()), 1))


def test_bad_arguments_are_named():
    A, b = flow(), np.ones(400)
    for word, call in {
        "inner_m": lambda: linalg.lgmres(A, b, inner_m=0),
        "kept vector": lambda: linalg.lgmres(A, b, outer_v=[(b[1:], None)]),
        "truncate": lambda: linalg.gcrotmk(A, b, truncate="newest"),
        "itmax": lambda: linalg.onenormest(A, itmax=1),
        "square": lambda: linalg.onenormest(np.ones((2, 3))),
    }.items():
        with pytest.raises(ValueError, match=word):
            call()
