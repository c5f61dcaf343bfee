"""The preconditioner ams."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from edge_elements import edge_elements
from support import random_array, residual
from treacherous import error


def solved(A, x, device, most, **options):
    """Checks that the first choice was ams, and that it was quick."""
    found, report = sparsa.solve(A, A @ x, device=device, return_report=True, **options)
    assert [each.preconditioner for each in report.attempts] == ["ams"]
    assert report.iterations <= most
    return found, report


@pytest.mark.parametrize("axes, sizes", [(3, (12, 16)), (2, (24, 80))])
def test_iterations_hardly_grow_with_the_mesh(axes, sizes, device):
    """They do grow with the worst sliver, and these two meshes in space have equal ones."""
    counts = []
    for cells in sizes:
        A, x, hints = edge_elements(cells, axes).system()
        found, report = solved(A, x, device, 36, preconditioner="ams", **hints)
        assert report.method == "cg" and error(found, x) < 1e-5
        counts.append(report.iterations)
    assert counts[1] <= 1.3 * counts[0] + 2


def test_each_type_and_several_columns(dtype, device):
    A, x, hints = edge_elements(7).system(30, 30)
    X = np.column_stack([x, x[::-1], 1e-9 * x]).astype(dtype)
    found, _ = solved(A.astype(dtype), X, device, 30, **hints)
    assert found.dtype == dtype
    for column in range(3):
        assert error(found[:, column], X[:, column]) < (1e-2 if X.real.itemsize == 4 else 1e-5)


def test_each_way_to_treat_the_boundary(rng, device):
    mesh = edge_elements(7)
    A, x, hints = mesh.system()
    inner = mesh.inner_vertices
    fewer = {"gradient": hints["gradient"][:, inner], "coordinates": mesh.points[inner]}
    assert error(solved(A, x, device, 45, **fewer)[0], x) < 1e-5

    whole, free, fixed = mesh.matrix(), sp.diags(1.0 * mesh.free), sp.diags(1.0 * ~mesh.free)
    hints, x = hints | {"gradient": mesh.gradient}, random_array(rng, len(mesh.free))
    for A in whole, free @ whole @ free + fixed, free @ whole + fixed, whole + 1e20 * fixed:
        x = x if abs(A).max() < 1e20 else x * mesh.free
        assert error(solved(A.tocsr(), x, device, 45, **hints)[0], x) < 1e-5


@pytest.mark.parametrize("scale, length", [(8e5, 1e-3), (-1, 1), (1e-25, 1e25)])
def test_units_and_sign_change_nothing(scale, length, device):
    A, x, hints = edge_elements(7).system()
    most = solved(A, x, device, 30, **hints)[1].iterations + 1
    hints = hints | {"coordinates": length * (hints["coordinates"] + 100)}
    assert error(solved(scale * A, x, device, most, **hints)[0], x) < 1e-5


@pytest.mark.parametrize("core", [0, 100, 100j])
@pytest.mark.parametrize("cells, printed", [(8, False), (8, True), (14, False)])
def test_air_that_does_not_conduct(core, cells, printed, rng, device):
    """x is known only up to a gradient in the air. The finer mesh has a bad sliver."""
    mesh = edge_elements(cells)
    A, x, hints = mesh.system(core, 0)
    if printed:
        noise = sp.triu(A, format="csr")
        noise.data = 1e-13 * noise.data.real * random_array(rng, noise.nnz)
        A = A + noise + noise.T
    most = 200 if cells == 14 else 80 if core == 100j else 50
    found, _ = solved(A, x, device, most, preconditioner="ams", **hints)
    energy = mesh.system(abs(core), 0)[0]
    assert abs(np.vdot(found - x, energy @ (found - x))) < 1e-10 * (x @ energy @ x)
    assert abs(found).max() < 100 * abs(x).max()


@pytest.mark.parametrize("mass", [1j, 300j, -300j, 1e6j, 300j - 5])
@pytest.mark.parametrize("phase", [1, 1j])
def test_eddy_currents_at_any_frequency(mass, phase, device):
    A, x, hints = edge_elements(7).system(mass, mass / 100)
    found, _ = solved(phase * A, x, device, 60, method="gmres", preconditioner="ams", **hints)
    assert error(found, x) < 1e-5


def test_it_goes_with_cocg(device):
    A, x, hints = edge_elements(7).system(1j, 1j)
    found, report = solved(A, x, device, 55, preconditioner="ams", **hints)
    assert report.method == "cocg" and error(found, x) < 1e-5
    A, x, hints = edge_elements(10).system(1j, 1j)
    assert sparsa.Solver(A, "cocg", device=device, **hints).report.preconditioner == "ams"


def test_waves_under_the_first_resonance(device):
    A, x, hints = edge_elements(7).system(-10, -10)
    assert (
        error(solved(A, x, device, 45, method="gmres", preconditioner="ams", **hints)[0], x) < 1e-5
    )


@pytest.mark.parametrize("mass", [1, 100j])
def test_its_adjoint_and_its_symmetry(mass, rng, device):
    A, _, hints = edge_elements(5).system(mass, mass)
    M = sparsa.preconditioner(A, "ams", device=device, precision="double", **hints)
    u, v = random_array(rng, (2, A.shape[0]), A.dtype)
    assert u @ (M @ v) == pytest.approx(v @ (M @ u), rel=1e-9)
    assert np.vdot(u, M @ v) == pytest.approx(np.vdot(M.rmatvec(u), v), rel=1e-9)


def test_an_update_refreshes_it_unless_the_air_begins_to_conduct(device):
    mesh = edge_elements(8)
    A, x, hints = mesh.system(100, 0)
    solver = sparsa.Solver(A, device=device, reuse="refresh", **hints)
    for core, outside, done in [(1e4, 0, "refresh"), (1, 1, "rebuild"), (50, 1e3, "refresh")]:
        A = mesh.system(core, outside)[0]
        solver.update(A)
        found = solver.solve(A @ x)
        assert (solver.report.reuse, solver.report.preconditioner) == (done, "ams")
        assert solver.report.iterations <= 35 and residual(A, found, A @ x) <= 1e-8
    assert error(found, x) < 1e-5


def test_its_parameters_stand_for_the_options(device):
    A, x, hints = edge_elements(7).system()
    expected, flat = solved(A, x, device, 30, **hints)
    assert flat.tree == {"type": "ams"}
    for own in hints, {"gradient": hints["gradient"].tocoo().astype(np.int8)}:
        rest = {name: hints[name] for name in hints if name not in own}
        solver = sparsa.Solver(A, "cg", {"type": "ams"} | own, device, **rest)
        for each in solver, pickle.loads(pickle.dumps(solver)):
            np.testing.assert_array_equal(each.solve(A @ x), expected)
            assert each.report.tree["gradient"] == "<matrix>"
    again = pickle.loads(pickle.dumps(sparsa.Solver(A, device=device, **hints)))
    np.testing.assert_array_equal(again.solve(A @ x), expected)

    for children in {"relaxation": "chebyshev"}, {"nodal": {"type": "amg", "precision": "double"}}:
        tree = {"type": "ams"} | children
        assert error(solved(A, x, device, 30, preconditioner=tree, **hints)[0], x) < 1e-5
    weak = {"type": "ams", "nodal": "jacobi"}
    assert solved(A, x, device, 500, preconditioner=weak, **hints)[1].iterations > flat.iterations

    for tree, words in [
        ("ams", "ams needs gradient and coordinates"),
        ({"type": "ams", "gradient": hints["gradient"]}, "ams needs gradient and coordinates"),
        ({"type": "ams", "gradient": "G"}, "preconditioner.gradient must be a sparse matrix"),
        ({"type": "ams"} | hints | {"gradient": A}, r"preconditioner.gradient is \d+ x \d+, but"),
    ]:
        with pytest.raises(ValueError, match=words):
            sparsa.Solver(A, preconditioner=tree, device=device)


@pytest.mark.parametrize("cells, axes", [(4, 3), (8, 3), (20, 2)])
def test_a_gradient_with_a_curl_is_refused(cells, axes, device):
    mesh = edge_elements(cells, axes)
    A, _, hints = mesh.system()
    G, points = hints.values()
    rising = sp.diags(G @ np.arange(len(points))).sign() @ G
    inner = np.flatnonzero(abs(G) @ mesh.inner_vertices == 2)[0]
    one_turned = sp.diags(np.where(np.arange(G.shape[0]) == inner, -1.0, 1.0)) @ G
    for gradient, words in [(rising, "other way"), (one_turned, "other way"), (G[::-1], "number")]:
        if gradient is not one_turned or cells != 8:
            with pytest.raises(ValueError, match=f"gradient.*its curl is not zero.*{words}"):
                sparsa.Solver(A, device=device, gradient=gradient, coordinates=points)
    # A mass term has no null space, and is no evidence.
    for mass in 1e2, 1e4, 1e9:
        sparsa.preconditioner(mesh.system(mass, 1)[0], "jacobi", device=device, **hints)


@pytest.mark.parametrize("core", [0, 1e-4, 1e-2, 1e6, 1e4j])
def test_refinement_does_not_carry_a_direct_answer_along_the_gradients(core, device):
    mesh = edge_elements(9)
    A, x, _ = mesh.system(core, 0)
    curl = mesh.system(0, 0)[0]
    first = sparsa.preconditioner(A, "direct", device=device) @ (A @ x)
    found = sparsa.solve(A, A @ x, method="direct", device=device)
    assert abs(found).max() <= 25 * abs(first).max()
    assert error(curl @ found, curl @ x) < 1e-6
