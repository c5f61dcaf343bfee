"""The constrained pressure residual, and finding the nodes and the pressure that it needs."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import sparsa
from flows import advection, renumbered, reservoir, shuffled
from support import DATA, random_array


def first_choice(A, device, **options):
    b = np.ones(A.shape[0])
    options |= {"method": "bicgstab", "maxiter": 1, "device": device, "return_report": True}
    try:
        report = sparsa.solve(A, b, **options)[1]
    except sparsa.ConvergenceError as error:
        report = error.report
    return report.attempts[0].preconditioner


def assert_cpr_solves(A, x, device, most=40, **options):
    found, report = sparsa.solve(A, A @ x, device=device, return_report=True, **options)
    assert {each.preconditioner for each in report.attempts} == {"cpr"}
    assert abs(found / x - 1).max() < 1e-5 and report.iterations <= most


@pytest.mark.parametrize("sweeps", [1, 3])
def test_it_is_its_formula_and_follows_updates(sweeps, dtype, device, rng):
    A, x = reservoir(4, 3)
    A = sp.csr_array(1e4 * A @ sp.diags(x), dtype=dtype)
    node = {"type": "cpr", "block_size": 3, "first": "direct", "second": "ilu", "sweeps": sweeps}
    M = sparsa.preconditioner(A, node, device=device)
    eye = np.eye(A.shape[0], dtype=dtype)
    for _ in range(2):
        full = A.toarray().astype(complex)
        blocks = [full[k : k + 3, k : k + 3] for k in range(0, len(full), 3)]
        R, P = sp.block_diag([np.linalg.inv(each)[:1] for each in blocks]).toarray(), eye[:, ::3]
        first = P @ np.linalg.solve(R @ full @ P, R)
        S = sparsa.preconditioner(A, {"type": "ilu", "block_size": 3}, device=device) @ eye
        expected = first
        for _ in range(sweeps):
            expected = expected + S @ (eye - full @ expected)
        bound = (2e-2 if np.finfo(dtype).bits == 32 else 1e-9) * abs(expected).max()
        assert abs(M @ eye - expected).max() < bound
        assert abs(M.rmatvec(eye) - expected.conj().T).max() < bound
        A = sp.csr_array(sp.diags(2 + 0.3 * random_array(rng, len(full), dtype)) @ A)
        M.update(A)


@pytest.mark.parametrize(
    "options",
    [{}, {"phases": 3, "gravity": 3e6}, {"phases": 4}, {"phases": 7}, {"capillarity": 1e5}],
    ids=str,
)
def test_auto_finds_a_reservoir(options, device):
    A, x = reservoir(12, **options)
    assert first_choice(A, device) == "cpr"
    assert_cpr_solves(A, x, device, 100 if options == {"phases": 4} else 40, preconditioner="cpr")


def test_in_any_units_and_any_order_within_the_nodes(device, rng):
    A, x = reservoir(12, 3)
    nodes = 3 * rng.permutation(12**3)[:, None]
    rows, columns = (nodes + [2, 0, 1]).ravel(), (nodes + [2, 1, 0]).ravel()
    left, right = 10 ** rng.uniform(-3, 3, (2, len(x)))
    A = sp.diags(left) @ A[rows][:, columns] @ sp.diags(right)
    assert_cpr_solves(A, x[columns] / right, device)


def test_field_by_field_and_by_labels(device, rng):
    A, x = reservoir(12, 3)
    order = np.arange(len(x)).reshape(-1, 3).T[::-1].ravel()
    assert_cpr_solves(renumbered(A, order), x[order], device)
    # The fields are mingled, and each keeps its own order.
    labels = rng.permutation(order % 3)
    for field in range(3):
        order[labels == field] = np.arange(field, len(x), 3)
    assert_cpr_solves(renumbered(A, order), x[order], device, fields=7 - 2 * labels)


def test_a_solver_follows_newton_steps_and_solves_adjoints(device):
    A, x = reservoir(12)
    solver = sparsa.Solver(A, device=device)
    for step, op in ((1.2, "none"), (1.5, "transpose"), (2, "none"), (3, "transpose")):
        posed, right = (
            (A, np.stack([x, x * x / x.max()], 1)) if op == "none" else (A.T, 1 + x / x.max())
        )
        assert abs(solver.solve(posed @ right, op=op) - right).max() < 1e-5 * right.max()
        assert solver.report.preconditioner == "cpr" and solver.report.iterations <= 30
        A = reservoir(12, step=step)[0]
        solver.update(A)


def test_auto_leaves_other_systems_alone(device, rng):
    solid = sparsa.gallery.elasticity((9, 9, 9)).matrix.to_scipy()
    central = sp.diags([-4.0, 2, 2], [-1, 0, 1], shape=(48, 48))
    scalar = sp.kronsum(central, central)
    for A in (solid, scalar, sp.kron(scalar, [[2, 1], [0.5, 1]]), shuffled(advection(24, 1), 4)):
        left = 10 ** rng.uniform(-1, 1, A.shape[0])
        assert first_choice(sp.diags(left) @ A, device) != "cpr"


def test_a_real_reservoir(device):
    if not (path := DATA / "matrices" / "sherman5.mtx.gz").exists():
        pytest.skip(f"{path} is absent")
    A = scipy.io.mmread(path, spmatrix=False).tocsr()
    assert_cpr_solves(A, np.linspace(1, 2, A.shape[0]), device, method="bicgstab")


def test_the_pressure_can_be_stated(device):
    A, x = reservoir(12)
    node = {"type": "cpr", "block_size": 2, "pressure": 0, "second": {"type": "ilu", "level": 1}}
    assert_cpr_solves(A, x, device, preconditioner=node)
    found, right, wrong = (
        sparsa.preconditioner(A, {"type": "cpr"} | stated, device=device) @ (A @ x)
        for stated in ({}, {"pressure": 0}, {"pressure": 1})
    )
    np.testing.assert_array_equal(right, found)
    assert abs(wrong / found - 1).mean() > 0.1


@pytest.mark.parametrize(
    "node, message",
    [
        ({}, "finds no nodes"),
        ({"block_size": 1}, "at least 2 unknowns"),
        ({"block_size": 7}, "does not divide the matrix's 144 rows"),
        ({"block_size": 2, "pressure": 2}, "pressure is 2, but each node has only 2"),
        ({"block_size": 2, "first": "ic"}, "in cpr's pressure matrix"),
    ],
)
def test_what_does_not_fit_is_named(node, message):
    with pytest.raises(ValueError, match=message):
        sparsa.preconditioner(
            shuffled(sparsa.gallery.convection((12, 12), 1.0).to_scipy()), {"type": "cpr"} | node
        )
