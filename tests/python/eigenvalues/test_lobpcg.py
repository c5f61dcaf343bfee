"""The smallest eigenpairs, by eigsh and by linalg.lobpcg, against SciPy's."""

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg

import sparsa
from sparsa.linalg import LinearOperator, lobpcg
from support import DATA, listed, neumann, poisson, random_array

pytestmark = pytest.mark.filterwarnings("error")


def dense_values(a, b=None):
    return scipy.linalg.eigvalsh(a.toarray(), None if b is None else b.toarray())


def test_a_free_body_has_six_zeros(device):
    skfem = pytest.importorskip("skfem")
    from skfem.models.elasticity import linear_elasticity

    mesh = skfem.MeshHex.init_tensor(*(np.linspace(0, n, n + 1) for n in (8, 4, 3)))
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementHex1()), intorder=3)
    a, b = linear_elasticity().assemble(basis), sp.diags_array(np.linspace(1, 2, basis.N))
    for modes in ({"coordinates": mesh.p.T}, {}):
        for k in (4, 9):
            w, _ = sparsa.eigsh(a, k, b, method="lobpcg", device=device, **modes)
            np.testing.assert_allclose(w, dense_values(a, b)[:k], atol=1e-12)


def test_a_weak_negative_mode_is_not_hidden_by_multigrid(device):
    link = sp.coo_array(([-3.0, -3.0], ([100, 300], [300, 100])), shape=(400, 400))
    w, _ = sparsa.eigsh(poisson(20) + link, 3, preconditioner="amg", device=device)
    assert w[0] < 0 < w[1]
    np.testing.assert_allclose(w, dense_values(poisson(20) + link)[:3])


def test_penalty_rows_cost_no_digits(device):
    penalties = sp.diags_array(np.where(np.arange(400) < 20, 1e30, 0))
    w, _ = sparsa.eigsh(poisson(20) + penalties, 3, device=device)
    np.testing.assert_allclose(w, dense_values(poisson(20).tocsr()[20:, 20:])[:3], rtol=1e-12)


def test_a_factorisation_takes_over_from_slow_multigrid(device):
    line = neumann(500)
    w, _, report = sparsa.eigsh(line @ line, 3, device=device, return_report=True)
    assert report.method == "lobpcg"
    # A GPU iterates so cheaply that factors need not pay.
    assert report.preconditioner == "cholesky" or device != "cpu"
    np.testing.assert_allclose(w, (2 * np.sin(np.pi * np.arange(3) / 1000)) ** 4, atol=1e-15)


REAL_MATRICES = ("1138_bus", "mhd1280b", "nos7", "s3rmt3m3", "Na5")


@pytest.mark.parametrize("row", listed("matrices", lambda row: row["name"] in REAL_MATRICES))
def test_real_matrices(device, row):
    path = DATA / "matrices" / f"{row['name']}.mtx.gz"
    a = sp.csc_array(scipy.io.mmread(path, spmatrix=False))
    w, _ = sparsa.eigsh(a, device=device)
    # Na5 is indefinite, and slow to factor.
    how = {"which": "SA"} if row["name"] == "Na5" else {"sigma": 0}
    expected = scipy.sparse.linalg.eigsh(a, 8, v0=np.arange(a.shape[0]), **how)[0]
    np.testing.assert_allclose(w, np.sort(expected)[:6], rtol=1e-6)


@pytest.mark.parametrize("largest", [False, True])
def test_lobpcg_gives_scipys_values_and_types(device, dtype, rng, largest):
    a, b = poisson(12), sp.diags_array(np.linspace(1, 2, 144))
    x = random_array(rng, (144, 3), dtype)
    given = x.copy()
    matrix = sparsa.Csr(a.astype(dtype)).to(device)
    w, v = lobpcg(matrix, x, b.astype(dtype), tol=1e-5, maxiter=200, largest=largest)
    assert (w.dtype, v.dtype) == (np.finfo(dtype).dtype, dtype)
    np.testing.assert_allclose(w, dense_values(a, b)[:: -1 if largest else 1][:3], rtol=1e-5)
    np.testing.assert_allclose(v.conj().T @ b @ v, np.eye(3), atol=1e-6)
    np.testing.assert_array_equal(x, given)


def test_constraints_need_not_be_eigenvectors(device, rng):
    a, b, y = poisson(12), sp.diags_array(np.linspace(1, 2, 144)), rng.random((144, 5))
    multigrid = sparsa.Preconditioner(a, "amg", device=device)
    w, v = lobpcg(a, rng.random((144, 3)), b, multigrid, y, tol=1e-11, maxiter=80, largest=False)
    free = scipy.linalg.null_space((b @ y).T)
    np.testing.assert_allclose(w, scipy.linalg.eigvalsh(free.T @ a @ free, free.T @ b @ free)[:3])
    assert abs(y.T @ b @ v).max() < 1e-13


def test_a_block_of_many_columns(device, rng):
    a = poisson(15)
    multigrid = sparsa.Preconditioner(a, "amg", device=device)
    w, _ = lobpcg(a, rng.random((225, 41)), M=multigrid, tol=1e-7, maxiter=200, largest=False)
    np.testing.assert_allclose(w, dense_values(a)[:41])


def test_histories_hold_true_residuals_and_failure_warns(rng):
    a = poisson(12)
    with pytest.warns(UserWarning, match="Exited at iteration 4 with a residual") as caught:
        w, v, values, norms = lobpcg(
            a, rng.random((144, 2)), maxiter=3, retLambdaHistory=True, retResidualNormsHistory=True
        )
    assert caught[0].filename == __file__
    assert np.shape(values) == np.shape(norms) == (6, 2)
    assert (np.diff(values, axis=0) >= 0).all()
    np.testing.assert_allclose(norms[-1], np.linalg.norm(a @ v - v * w, axis=0))


def test_functions_get_blocks_of_the_callers_kind(rng):
    torch = pytest.importorskip("torch")
    a = poisson(12)
    dense = torch.tensor(a.toarray(), dtype=torch.float32)
    w, v = lobpcg(lambda x: dense @ x, torch.tensor(rng.random((144, 1))).float(), maxiter=99)
    assert (w.dtype, v.shape) == (torch.float32, (144, 1))
    assert float(w[0]) == pytest.approx(dense_values(a)[-1], rel=1e-2)


def test_a_small_problem_is_solved_at_once(rng):
    a = sp.diags_array(np.arange(1.0, 9))
    w, _ = lobpcg(a, rng.random((8, 2)), Y=np.eye(8, 2), maxiter=0, largest=False)
    np.testing.assert_allclose(w, [3, 4])


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"X": np.ones(144)}, ValueError, "X must be 2-D"),
        ({"X": np.ones((9, 1))}, ValueError, "X has 9 rows, so A must be 9 x 9"),
        ({"X": np.ones((144, 0))}, ValueError, "X must have at least one column"),
        ({"X": np.full((144, 1), np.nan)}, ValueError, "X has a value that is not finite"),
        ({"B": -sp.eye_array(144)}, ValueError, "B is not positive definite"),
        ({"B": sp.eye_array(144, k=1)}, ValueError, "B is not symmetric"),
        ({"Y": np.ones((144, 2))}, ValueError, "linearly dependent"),
        ({"Y": np.ones((9, 2))}, ValueError, "Y must have 144 rows"),
        ({"M": lambda r: r[1:]}, ValueError, "what M returns must have shape"),
        ({"M": lambda r: 1j * r}, TypeError, "X must be complex"),
        ({"M": LinearOperator((144, 144), lambda r: 1 / 0, dtype=float)}, ZeroDivisionError, "by"),
        ({"maxiter": -1}, ValueError, "maxiter"),
    ],
)
def test_lobpcg_refuses(rng, arguments, error, words):
    with pytest.raises(error, match=words):
        lobpcg(**{"A": poisson(12), "X": rng.random((144, 2)), **arguments})
