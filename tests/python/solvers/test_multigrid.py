"""Multigrid, BiCGSTAB and null spaces through Solver, and the preconditioner on its own."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import sparsa
from support import (
    Foreign,
    assert_close,
    neumann,
    poisson,
    random_array,
    residual,
    rigid_body_modes,
)


def solved(matrix, device, **options):
    """The report of a solve, whose answer is checked."""
    b = matrix @ np.random.default_rng(0).random(matrix.shape[0])
    solver = sparsa.Solver(matrix, device=device, **{"preconditioner": "amg", **options})
    assert residual(matrix, solver.solve(b), b) <= 1e-8
    return solver.report


@pytest.fixture(scope="module")
def solid():
    matrix, coordinates = sparsa.gallery.elasticity((24, 5, 5))
    return matrix.to_scipy(), coordinates


def test_the_hierarchy_describes_itself(device):
    matrix = poisson(64)
    report = solved(matrix, device, preconditioner="auto")
    assert (report.preconditioner, report.reuse, report.iterations < 30) == ("amg", "", True)
    hierarchy = report.hierarchy
    rows, entries = zip(*[(level.rows, level.nnz) for level in hierarchy.levels], strict=True)
    assert (rows[0], entries[0], len(rows) > 1) == (4096, matrix.nnz, True)
    assert hierarchy.grid_complexity == pytest.approx(sum(rows) / rows[0])
    assert hierarchy.operator_complexity == pytest.approx(sum(entries) / entries[0])
    assert hierarchy.bytes > 0 and 0 < sum(hierarchy.stages.values()) < report.setup_seconds
    lines = str(hierarchy).splitlines()
    assert lines[1].split() == ["0", "4,096", "20,224", "1", hierarchy.levels[0].method]
    assert all(stage in lines[-1] for stage in hierarchy.stages)
    assert repr(hierarchy).startswith(f"<sparsa.Hierarchy with levels of 4096, {rows[1]}")
    assert pickle.loads(pickle.dumps(report)) == report

    other = solved(matrix, device, preconditioner="jacobi").hierarchy
    assert (other.levels, str(other)) == ([], "no multigrid hierarchy")


@pytest.mark.parametrize(
    ("coarsening", "smoother", "precision"),
    [
        ("aggregation", "l1_jacobi", "double"),
        ("unsmoothed", "chebyshev", "single"),
        ("classical", "chebyshev", "double"),
    ],
)
def test_options_reach_the_hierarchy(coarsening, smoother, precision, device):
    options = {"coarsening": coarsening, "smoother": smoother, "precision": precision}
    for hierarchy in (
        solved(poisson(48), device, **options).hierarchy,
        sparsa.preconditioner(poisson(48), device=device, **options).hierarchy,
    ):
        assert hierarchy.levels[0].method == coarsening
        assert (hierarchy.smoother, hierarchy.precision) == (smoother, precision)


@pytest.mark.parametrize("shape", [(160, 160), (30, 30, 30)])
def test_a_large_sparse_grid_gets_a_small_second_level(shape, device, rng):
    matrix = sparsa.gallery.poisson(shape).to_scipy()
    x = rng.random(matrix.shape[0])
    solver = sparsa.Solver(matrix, device=device)
    assert abs(solver.solve(matrix @ x) - x).max() < 1e-6
    assert solver.report.hierarchy.operator_complexity < 1.2
    assert solver.report.iterations <= 16


def test_the_cycle_converges_by_itself(device, rng):
    matrix = sparsa.gallery.poisson((200, 200)).to_scipy()
    cycle = sparsa.preconditioner(matrix, device=device)
    assert len(cycle.hierarchy.levels) >= 3
    error = rng.random(matrix.shape[0])
    for _ in range(40):
        error -= cycle @ (matrix @ error)
    assert abs(error).max() < 1e-5


def test_bicgstab(device):
    report = solved(sparsa.gallery.convection((48, 48), 2).to_scipy(), device)
    assert (report.method, report.iterations < 30) == ("bicgstab", True)
    assert solved(poisson(8), device, method="bicgstab").method == "bicgstab"


@pytest.mark.parametrize("reuse", ["keep", "refresh", "rebuild"])
def test_update_reports_what_it_did(reuse, device):
    matrix, b = poisson(48), np.ones(48**2)
    solver = sparsa.Solver(matrix, preconditioner="amg", device=device, reuse=reuse)
    before = solver.report.hierarchy
    solver.update(1.5 * matrix.data)
    assert solver.report.reuse == reuse
    assert (solver.report.hierarchy.stages == before.stages) == (reuse == "keep")
    assert residual(1.5 * matrix, solver.solve(b), b) <= 1e-8
    assert solver.report.reuse == reuse


def test_modes_in_every_form(solid, device):
    matrix, coordinates = solid
    plain = solved(matrix, device, block_size=3)
    assert plain.hierarchy.levels[0].block_size == 3
    for name, array in [
        ("coordinates", coordinates),
        ("near_nullspace", rigid_body_modes(coordinates)),
    ]:
        report = solved(matrix, device, **{name: array})
        assert report.iterations < 0.6 * plain.iterations
        assert [level.block_size for level in report.hierarchy.levels[:2]] == [3, 6]
        for form in (
            array.tolist(),
            array.astype(np.int16),
            np.asfortranarray(array, np.float32),
            np.repeat(array, 2, axis=1)[:, ::2],
            Foreign(array),
            sparsa.Dense(array, device=device),
        ):
            assert solved(matrix, device, **{name: form}).history == report.history


def test_a_null_space_in_every_form(device):
    ones = np.ones(4)
    for nullspace in ("constant", ones, ones[:, None], [3] * 4, sparsa.Vector(ones, device=device)):
        x = sparsa.solve(neumann(4), [1, 0, 0, -1], device=device, nullspace=nullspace)
        np.testing.assert_allclose(x, [1.5, 0.5, -0.5, -1.5], atol=1e-7)
    with pytest.raises(sparsa.ConvergenceError) as caught:
        sparsa.solve(neumann(4), ones, device=device, nullspace="constant")
    assert caught.value.report.reason == "inconsistent"


def test_the_options_arrays_are_copied(device):
    vector, matrix = np.ones(4), neumann(4)
    solver = sparsa.Solver(matrix, device=device, nullspace=vector)
    vector[:] = np.nan
    solver.update(2 * matrix.data)
    np.testing.assert_allclose(solver.solve([2, 0, 0, -2]), [1.5, 0.5, -0.5, -1.5], atol=1e-7)


@pytest.mark.parametrize("make", [sparsa.Solver, sparsa.preconditioner])
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"nullspace": "ones"}, ValueError, "nullspace.*constant"),
        ({"nullspace": True}, ValueError, "nullspace must be 1-D or 2-D"),
        ({"nullspace": np.ones(35)}, ValueError, "nullspace.*36 rows"),
        ({"nullspace": []}, ValueError, "nullspace"),
        ({"near_nullspace": "constant"}, TypeError, "near_nullspace must be an array"),
        ({"near_nullspace": np.ones((2, 36))}, ValueError, "near_nullspace.*columns"),
        ({"near_nullspace": np.ones((36, 17))}, ValueError, "near_nullspace.*16"),
        ({"near_nullspace": np.full(36, np.nan)}, ValueError, "near_nullspace.*finite"),
        ({"near_nullspace": np.full(36, 1j)}, TypeError, "near_nullspace"),
        ({"near_nullspace": sp.eye(36, 2)}, TypeError, "near_nullspace must be a dense"),
        ({"coordinates": np.ones(36)}, ValueError, "coordinates.*2 or 3"),
        ({"coordinates": np.ones((3, 12))}, ValueError, "coordinates.*2 or 3"),
        ({"coordinates": np.ones((11, 3))}, ValueError, "coordinates.*36 rows"),
        ({"coordinates": [[0, 0], [1]]}, ValueError, "coordinates is not an array"),
        ({"coordinates": np.ones((12, 3)), "near_nullspace": [1] * 36}, ValueError, "only one"),
        ({"block_size": 5}, ValueError, "block_size"),
        ({"block_size": 2.0}, TypeError, "block_size must be an integer"),
        ({"coarsening": "best"}, ValueError, "coarsening"),
        ({"smoother": None}, TypeError, "smoother must be a string"),
        ({"precision": np.float32}, TypeError, "precision must be a string"),
        ({"reuse": "always"}, ValueError, "reuse"),
    ],
)
def test_bad_options_are_named(make, options, error, words, device):
    with pytest.raises(error, match=words):
        make(poisson(6), device=device, **options)


def test_jacobi_divides_by_the_diagonal(device, dtype, rng):
    diagonal = np.arange(1.0, 7)
    matrix = sp.diags([[0.25] * 5, diagonal], [1, 0]).astype(dtype)
    M = sparsa.preconditioner(matrix, "jacobi", device=device)
    assert (type(M), M.shape, M.dtype, M.device) == (sparsa.Preconditioner, (6, 6), dtype, device)
    assert repr(M) == f"<sparsa.Preconditioner 6 rows, {dtype}, jacobi, on {device}>"
    assert M.hierarchy.levels == []
    for shape in [(6,), (6, 1), (6, 40), (6, 0)]:
        for kind in (dtype, np.result_type(dtype, np.complex64)):
            r = random_array(rng, shape, kind)
            assert (M @ r).dtype == kind
            assert_close(M @ r, (r.T / diagonal).T)
    assert_close(M.matvec([1, 2, 3, 4, 5, 6]), np.ones(6))
    for given in (sparsa.Vector(diagonal, dtype, device), sparsa.Dense(np.diag(diagonal), dtype)):
        assert (type(M @ given), (M @ given).device) == (type(given), given.device)


@pytest.mark.parametrize("method", [sla.cg, sla.gmres, sla.bicgstab])
def test_scipys_solvers_take_it(method, device, rng):
    matrix, b = poisson(64), random_array(rng, 4096)
    M = sparsa.preconditioner(matrix, "amg", device=device, precision="double")
    steps = []
    counted = {"callback_type": "pr_norm"} if method is sla.gmres else {}
    x, _ = method(matrix, b, M=M, atol=0, callback=steps.append, **counted)
    assert residual(matrix, x, b) <= 1e-5
    assert len(steps) < 20  # plain CG takes over 100
    block = random_array(rng, (4096, 2))
    assert_close(sla.aslinearoperator(M) @ block, M @ block)


def test_the_operator_is_symmetric_and_follows_its_values(device, rng):
    matrix, r = poisson(48), random_array(rng, (48**2, 3))
    M = sparsa.preconditioner(matrix, device=device, precision="double")
    z = M @ r
    np.testing.assert_allclose(r.T @ z, z.T @ r, rtol=1e-9)
    for factor, values in [(4, 4 * matrix.data), (2, 2 * matrix)]:
        M.update(values)
        np.testing.assert_allclose(factor * (M @ r), z, atol=1e-6 * abs(z).max())
    with pytest.raises(ValueError, match="(?i)finite|nan"):
        M.update(np.nan * matrix.data)
    np.testing.assert_allclose(2 * (M @ r), z, atol=1e-6 * abs(z).max())


def test_bad_use_of_the_operator(device):
    M = sparsa.preconditioner(poisson(3), device=device)
    for call, error, words in [
        (lambda: M @ np.ones(8), ValueError, r"r must have shape \(9,\)"),
        (lambda: M @ poisson(3), TypeError, "r must be a dense array"),
        (lambda: np.ones(9) @ M, TypeError, "Preconditioner"),
        (lambda: sparsa.preconditioner(poisson(3), "luck"), ValueError, "luck"),
        (lambda: sparsa.preconditioner(poisson(3), None), TypeError, "kind must be a string"),
        (lambda: sparsa.preconditioner(poisson(3), rtol=1e-3), TypeError, "rtol"),
        (lambda: sparsa.preconditioner(np.ones((2, 3)), device=device), ValueError, "square"),
        (lambda: sparsa.preconditioner([[1, 1], [1, 0]], device=device), ValueError, "row 1"),
    ]:
        with pytest.raises(error, match=words):
            call()
