"""sparsa.linalg on each library's arrays, and with CuPy's matrices, operators and solvers."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg

import sparsa
from sparsa import linalg
from support import (
    assert_close,
    poisson,
    random_array,
    random_definite,
    random_sparse,
    require_sharing,
    residual,
)

METHODS = ["cg", "bicgstab", "gmres", "minres"]


@pytest.fixture
def cupy(cuda):
    return pytest.importorskip("cupy")


@pytest.fixture
def cusp(cupy):
    pytest.importorskip("cupyx.scipy.sparse.linalg")
    return pytest.importorskip("cupyx.scipy.sparse")


@pytest.fixture(params=["numpy", "sparsa", "cupy", "torch", "jax"])
def place(request, device):
    """Puts a NumPy array in a library, on the device."""
    name, on_gpu = request.param, device != "cpu"
    if name == ("numpy" if on_gpu else "cupy"):
        pytest.skip(f"{name} has no arrays on {device}")
    if name == "sparsa" and not on_gpu:
        pytest.skip("operators give NumPy's arrays for ours on the host")
    if name != "sparsa":
        require_sharing(device)
    library = pytest.importorskip(name)
    if name == "sparsa":
        return lambda x: (sparsa.Vector if x.ndim == 1 else sparsa.Dense)(x, device=device)
    if name == "torch":
        return lambda x: library.tensor(x, device=device)
    if name == "jax":
        return lambda x: library.device_put(x, library.devices("gpu" if on_gpu else "cpu")[0])
    return library.asarray


def fetched(x, like):
    ours = sparsa.Vector | sparsa.Dense
    assert isinstance(x, ours if isinstance(like, ours) else type(like))
    assert x.__dlpack_device__()[0] == like.__dlpack_device__()[0]
    return np.asarray((sparsa.Vector if x.ndim == 1 else sparsa.Dense)(x))


def test_the_algebra_of_operators(place, device, rng):
    a, b = (random_sparse(rng, (4, 4), np.complex64) for _ in range(2))
    stored = sparsa.Csr(b).to(device)
    A = linalg.aslinearoperator(a)
    B = linalg.LinearOperator((4, 4), stored.matvec, stored.rmatvec, dtype=b.dtype)

    class Derived(linalg.LinearOperator):
        def _matmat(self, X):
            return stored @ X

        def _adjoint(self):
            return B.H

    C = Derived(b.dtype, b.shape)
    operator = (2j * A - B @ C).H + (B**2).T / 4 + C**0
    a, b = a.toarray(), b.toarray()
    dense = (2j * a - b @ b).conj().T + (b @ b).T / 4 + np.eye(4)
    assert operator.dtype == np.complex64
    for shape in [(4,), (4, 1), (4, 3)]:
        x = random_array(rng, shape, np.complex64)
        given = place(x)
        assert_close(fetched(operator @ given, given), dense @ x)
        assert_close(fetched(operator.H @ given, given), dense.conj().T @ x)
        assert_close(fetched(operator.rdot(place(x.T.copy())), given), x.T @ dense)


def test_operators_mix_with_scipys():
    ours, theirs = (x.aslinearoperator(poisson(2)) for x in (linalg, scipy.sparse.linalg))
    dense, x = poisson(2).toarray(), np.arange(4.0)
    assert_close((ours @ theirs - theirs) @ x, (dense @ dense - dense) @ x)
    for wrapped in (ours, sparsa.Csr(dense)):
        assert_close(scipy.sparse.linalg.aslinearoperator(wrapped).H @ dense, dense @ dense)


@pytest.mark.parametrize("name", METHODS)
def test_iterative_solvers_keep_the_callers_arrays(name, place, device, rng):
    A, b = random_definite(rng, 20, np.float32), random_array(rng, (20, 1), np.float32)
    stored, given, seen = sparsa.Csr(A).to(device), place(b), []

    def product(x):
        seen.append(x)
        return stored @ x

    options = {"callback": seen.append, **({"callback_type": "x"} if name == "gmres" else {})}
    for system in (stored, A, linalg.LinearOperator(A.shape, product, dtype=A.dtype)):
        x, info = getattr(linalg, name)(system, given, "Mb", rtol=1e-4, **options)
        assert (info, residual(A, fetched(x, given), b[:, 0]) <= 1.01e-4) == (0, True)
    assert all(fetched(each, given).shape == (20,) for each in seen)


def test_direct_solvers_keep_the_callers_arrays(place, rng):
    A, b = sp.tril(random_definite(rng, 9, np.float32)), random_array(rng, (9, 1), np.float32)
    given, expected = place(b), np.linalg.solve(A.toarray(), b)
    assert_close(fetched(linalg.spsolve(A, given), given), expected[:, 0])
    assert_close(fetched(linalg.factorized(A)(given), given), expected)
    assert_close(fetched(linalg.spsolve_triangular(A, given), given), expected)
    with pytest.warns(linalg.MatrixRankWarning):
        assert np.isnan(fetched(linalg.spsolve(0 * A, given), given)).all()


@pytest.mark.filterwarnings("ignore:Sparse")
def test_sparse_tensors(device):
    require_sharing(device)
    torch = pytest.importorskip("torch")
    dense = torch.tensor(poisson(3).toarray(), device=device)
    A, b = dense.to_sparse_csr(), torch.ones(9, dtype=dense.dtype, device=device)
    assert torch.allclose(linalg.aslinearoperator(A) @ linalg.cg(A, b, rtol=1e-9)[0], b)
    assert torch.allclose(linalg.aslinearoperator(dense).H @ b, dense @ b)
    assert torch.allclose(linalg.spsolve(A, A).to_dense() @ b, b)
    lu = linalg.splu(A)
    assert torch.allclose((lu.L @ lu.U.to_dense())[lu.perm_r][:, lu.perm_c], dense)


def test_cupys_matrices(cupy, cusp, dtype, rng):
    dense = random_definite(rng, 9, dtype).toarray()
    A = cusp.csr_matrix(cupy.asarray(dense))
    inverse, lu = linalg.spsolve(A, cusp.identity(9, dtype, "csc")), linalg.splu(A)
    assert (type(inverse), type(lu.L)) == (cusp.csr_matrix, cusp.csc_matrix)
    assert_close(inverse.toarray().get(), np.linalg.inv(dense))
    assert_close((lu.L.toarray() @ lu.U.toarray())[lu.perm_r][:, lu.perm_c].get(), dense)
    assert_close(linalg.spsolve(A, A[:, :1]).get(), np.eye(9)[0])
    for order in (None, 1, np.inf, -np.inf):
        assert_close(linalg.norm(A, order, 1).get(), np.linalg.norm(dense, order, 1))
        assert_close(linalg.norm(A, order), np.linalg.norm(dense, order))
    x = random_array(rng, 9, dtype)
    assert_close((linalg.aslinearoperator(A).H @ cupy.asarray(x)).get(), dense.conj().T @ x)


@pytest.mark.parametrize("name", METHODS)
def test_cupys_operators_in_our_solvers(name, cupy, cusp):
    A, b = cusp.csr_matrix(sp.csr_matrix(poisson(12))), cupy.ones(144)
    system = cusp.linalg.LinearOperator(A.shape, A.dot, dtype=A.dtype)
    inverse = cupy.asarray(np.linalg.inv(poisson(12).toarray()))
    M = cusp.linalg.LinearOperator(A.shape, inverse.dot, dtype=A.dtype)
    untyped = linalg.LinearOperator(A.shape, lambda x: A @ x)
    assert untyped.dtype == np.float64
    for each in (A, system, untyped, cusp.linalg.aslinearoperator(A)):
        x, info = getattr(linalg, name)(each, b, M=M, maxiter=2)
        assert (info, residual(poisson(12), x.get(), b.get()) <= 1e-5) == (0, True)


@pytest.mark.parametrize("name", ["cg", "gmres"])
def test_ours_in_cupys_solvers(name, cupy, cusp):
    A, b = cusp.csr_matrix(sp.csr_matrix(poisson(33))), cupy.ones(33**2)
    # Its gmres applies M to the whole answer, which then has the rounding of the cycle.
    M = sparsa.Preconditioner(A, precision="double" if name == "gmres" else "auto")
    for system in (A, sparsa.Csr(A), 2 * linalg.aslinearoperator(A / 2)):
        x, info = getattr(cusp.linalg, name)(system, b, M=M, maxiter=40)
        assert (info, residual(poisson(33), x.get(), b.get()) < 1e-4) == (0, True)
