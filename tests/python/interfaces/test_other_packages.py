"""sparsa.integrate, sparsa.fipy, and the answers of the snippets in docs/packages.md."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from scipy.integrate import solve_ivp

import sparsa
from support import ROOT
from test_manual import examples, obstacle


@pytest.fixture(scope="module")
def page():
    names = {}
    for _, source in examples((ROOT / "docs/packages.md").read_text()):
        if not obstacle(source):
            exec(source, names)
    return names


@pytest.fixture
def fipy():
    return pytest.importorskip("fipy")


def test_the_snippet_for_scikit_fem(page):
    np.testing.assert_allclose(page["u"], page["skfem"].solve(*page["system"]), atol=1e-7)


def test_the_snippet_for_fipy(fipy, page):
    phi = fipy.CellVariable(mesh=page["mesh"], value=0.0)
    phi.constrain(1.0, page["mesh"].facesLeft)
    for _ in range(5):
        page["equation"].solve(phi, dt=10.0, solver=fipy.LinearLUSolver(tolerance=1e-12))
    np.testing.assert_allclose(page["phi"].value, phi.value, atol=1e-6)
    assert page["solver"].report.reuse
    assert page["solver"].convergence.iterations == page["solver"].report.iterations


def test_the_snippet_for_solve_ivp(page):
    expected = scipy.sparse.linalg.expm_multiply(-10 * page["K"], np.ones(900))
    np.testing.assert_allclose(page["cooling"].y[:, -1], expected, atol=2e-3)


def test_the_snippet_for_newton_krylov(page):
    K, v = page["K"].tocsc(), np.zeros(900)
    for _ in range(20):
        v = scipy.sparse.linalg.spsolve(K, 0.003 * np.exp(v))
    np.testing.assert_allclose(page["v"], v, atol=1e-7)


def test_the_snippet_for_scikit_learn(page):
    manifold = pytest.importorskip("sklearn.manifold")
    theirs = manifold.spectral_embedding(page["graph"], n_components=2, random_state=0)
    signs = np.sign((theirs * page["embedding"]).sum(axis=0))
    np.testing.assert_allclose(page["embedding"] * signs, theirs, atol=1e-6)


@pytest.mark.parametrize("given", ["jac", "jac_sparsity"])
@pytest.mark.parametrize("name", ["BDF", "Radau"])
def test_an_integrator_takes_the_steps_of_scipys(name, given, device):
    K = 50 * sparsa.gallery.convection((12, 12), 1.0).to_scipy()
    jacobian = {"jac": lambda t, y: -K - sp.diags(3 * y**2), "jac_sparsity": K}[given]
    problem = (lambda t, y: 10 - K @ y - y**3), (0, 1), np.zeros(144)
    theirs = solve_ivp(*problem, method=name, **{given: jacobian})
    seen = []
    options = {"device": device, "method": "gmres", "callback": lambda *_: not seen.append(1)}
    method = getattr(sparsa.integrate, name)
    ours = solve_ivp(*problem, method=method, solver_options=options, **{given: jacobian})
    assert seen
    assert (ours.nlu, ours.t.shape) == (theirs.nlu, theirs.t.shape)
    np.testing.assert_allclose(ours.y[:, -1], theirs.y[:, -1], rtol=1e-6)


def test_an_integrator_follows_a_pattern_that_changes():
    def jacobian(t, y):
        return sp.csc_array([[-1e3 * y[1], -1e3 * y[0]], [0, -1]])

    problem = (lambda t, y: [1 - 1e3 * y[0] * y[1], 1 - y[1]]), (0, 20), [0, 0]
    ours = solve_ivp(*problem, method=sparsa.integrate.BDF, jac=jacobian)
    assert ours.njev > 1
    np.testing.assert_allclose(ours.y[:, -1], [1e-3, 1], rtol=1e-3)


def test_an_integrator_refuses_a_dense_jacobian():
    with pytest.raises(ValueError, match="jac_sparsity"):
        solve_ivp(lambda t, y: -y, (0, 1), [1.0], method=sparsa.integrate.Radau)


def test_fipy_sweeps_coupled_equations(fipy, device):
    def swept(solver):
        mesh = fipy.Grid1D(nx=50, dx=0.02)
        u, v = (fipy.CellVariable(mesh=mesh, value=0.5, hasOld=True) for _ in range(2))
        u.constrain(1.0, mesh.facesLeft)
        first = fipy.TransientTerm(var=u) == (
            fipy.DiffusionTerm(1 + u**2, var=u) - fipy.ImplicitSourceTerm(1.0, var=v)
        )
        second = fipy.TransientTerm(var=v) + fipy.UpwindConvectionTerm((1.0,), var=v) == (
            fipy.DiffusionTerm(0.1, var=v) + fipy.ImplicitSourceTerm(1.0, var=u)
        )
        residuals = [(first & second).sweep(dt=0.1, solver=solver) for _ in range(4)]
        return np.concatenate([u.value, v.value, residuals])

    ours = swept(sparsa.fipy.Solver(device=device))
    np.testing.assert_allclose(ours, swept(fipy.LinearLUSolver(tolerance=1e-12)), atol=1e-6)


def test_a_failure_leaves_fipys_variable(fipy):
    mesh = fipy.Grid2D(nx=20, ny=20)
    phi = fipy.CellVariable(mesh=mesh, value=0.0)
    phi.constrain(1.0, mesh.facesLeft)
    solver = sparsa.fipy.Solver(preconditioner="none", maxiter=2)
    with pytest.raises(sparsa.ConvergenceError):
        fipy.DiffusionTerm().solve(phi, solver=solver)
    assert not phi.value.any()
