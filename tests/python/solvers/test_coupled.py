"""The preconditioners schur and fields, and finding a saddle point unaided."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.linalg import inv
from scipy.sparse.linalg import spsolve

import saddle_points
import sparsa
from support import assert_close, poisson, random_array
from treacherous import error

FORMS = ["triangular", "diagonal", "full"]
each_kind = pytest.mark.parametrize("kind", saddle_points.KINDS)


def schur(**parameters):
    return {"type": "schur"} | parameters


def fields(**parameters):
    return {"type": "fields"} | parameters


def small_saddle(rng, dtype):
    """Dense blocks, of which no two are adjoints."""
    shapes = (12, 12), (12, 5), (5, 12), (5, 5)
    F, G, B, C = (random_array(rng, shape, dtype) / 8 for shape in shapes)
    G += B.conj().T + np.eye(12, 5)
    return F + 3 * np.eye(12), G, B + np.eye(5, 12), (C - np.eye(5)) / 10


def assert_is(M, expected):
    identity = np.eye(len(expected), dtype=M.dtype)
    assert_close(M @ identity, expected.astype(M.dtype), 2000)
    assert_close(M.rmatvec(identity), expected.conj().T.astype(M.dtype), 2000)


def assert_solves(solver, A, labels, rng, units=1, columns=(), op="none"):
    right = (random_array(rng, (*columns, A.shape[0]), A.dtype) / units).T
    posed = {"none": A, "adjoint": A.conj().T}[op]
    bound = 2e-3 if np.finfo(A.dtype).bits == 32 else 1e-5
    assert error(solver.solve(posed @ right, op=op), right, labels) < bound
    assert len(solver.report.attempts) == 1


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("approximation", ["diagonal", "simple", "commutator", "matrix"])
def test_schur_is_its_formula(form, approximation, dtype, device, rng):
    order = rng.permutation(17)
    labels = np.repeat([7, -2], [12, 5])[order]
    first, second = np.flatnonzero(labels == 7), np.flatnonzero(labels == -2)
    given = (np.eye(5) + 0.1).astype(dtype)
    choice = {"approximation": approximation}
    if approximation == "matrix":
        choice = {"matrix": sp.csr_array(given)}
    tree = schur(fields=labels, form=form, first="direct", second="direct", **choice)

    M = None
    for _ in range(2):
        F, G, B, C = small_saddle(rng, dtype)
        place = np.ix_(*[np.argsort(np.append(first, second))] * 2)
        A = sp.csr_array(np.block([[F, G], [B, C]])[place].astype(dtype))
        if M is None:
            M = sparsa.preconditioner(A, tree, device=device)
        else:
            M.update(A.data)

        D = np.diag(1 / F.diagonal())
        L = C - B @ D @ G
        S = {
            "diagonal": C - np.diag((B @ D @ G).diagonal()) / 0.45,
            "simple": L,
            "commutator": L @ inv(C - B @ D @ F @ D @ G) @ L,
            "matrix": -given,
        }[approximation]
        P = {
            "triangular": [[F, G], [0 * B, S]],
            "diagonal": [[F, 0 * G], [0 * B, -S]],
            "full": [[F, G], [B, S + B @ inv(F) @ G]],
        }[form]
        assert_is(M, inv(np.block(P))[place])


@pytest.mark.parametrize("form", ["triangular", "diagonal", "symmetric"])
def test_fields_is_its_formula(form, dtype, device, rng):
    labels = rng.integers(0, 4, 30) * 10
    M = None
    for _ in range(2):
        dense = (random_array(rng, (30, 30), dtype) + 12 * np.eye(30)).astype(dtype)
        if M is None:
            tree = fields(fields=labels, form=form, parts=["direct"])
            M = sparsa.preconditioner(sp.csr_array(dense), tree, device=device)
        else:
            M.update(dense.ravel())
        D, lower, upper = (
            dense * compare.outer(labels, labels)
            for compare in (np.equal, np.greater_equal, np.less_equal)
        )
        P = {"triangular": lower, "diagonal": D, "symmetric": lower @ inv(D) @ upper}[form]
        assert_is(M, inv(P))


@each_kind
def test_a_saddle_point_is_found_in_any_order_and_units(kind, device, rng):
    A, labels = saddle_points.make(kind)
    order = rng.permutation(labels.size)
    rows, columns = (10.0 ** rng.integers(-6, 7, 3)[labels] for _ in range(2))
    counts = []
    for matrix, units, names in [
        (A, 1, labels),
        ((sp.diags(rows) @ A @ sp.diags(columns))[order][:, order], columns[order], labels[order]),
    ]:
        solver = sparsa.Solver(matrix, "gmres", "schur", device=device)
        assert_solves(solver, matrix, names, rng, units)
        counts.append(solver.report.iterations)
    assert counts[0] <= 120 and counts[1] <= 200


@pytest.mark.parametrize(
    "kind", ["stabilised", "skew", "skew convection", "brinkman", "penalty", "positive penalty"]
)
def test_the_blocks_that_are_found_are_the_fields(kind, device, rng):
    A, labels = saddle_points.make(kind)
    r = rng.standard_normal(labels.size)
    found, told = (
        sparsa.preconditioner(A, tree, device=device) @ r
        for tree in ("schur", schur(fields=labels))
    )
    np.testing.assert_array_equal(found, told)


@pytest.mark.parametrize("kind", ["stokes", "darcy", "multipliers", "convection"])
def test_schur_follows_updates_with_columns_and_adjoints(kind, dtype, device, rng):
    A, labels = saddle_points.make(kind)
    phases = sp.diags(np.exp(0.3j * labels)) if dtype.kind == "c" else sp.identity(labels.size)
    A = sp.csr_array(phases @ A @ phases.conj(), dtype=dtype)
    solver = sparsa.Solver(A, preconditioner="schur", device=device, reuse="refresh")
    for columns, op in [((), "none"), ((3,), "adjoint"), ((3,), "none"), ((), "adjoint")]:
        assert_solves(solver, A, labels, rng, 1, columns, op)
        assert solver.report.iterations <= 100
        rows = np.repeat(labels, np.diff(A.indptr))
        A.data[(rows == 0) & (labels[A.indices] == 0)] *= 1.5
        solver.update(A.data)
        assert solver.report.reuse == "refresh"


def test_schur_is_made_anew_when_its_first_block_loses_its_symmetry(device, rng):
    (still, labels), (windy, _) = (
        saddle_points.negated(*saddle_points.flow(wind=each)) for each in (1e-300, 100)
    )
    pattern = (abs(still) + abs(windy)).tocoo()
    values = [np.asarray(each[pattern.row, pattern.col]).ravel() for each in (still, windy)]
    first = sp.coo_array((values[0], (pattern.row, pattern.col)))
    solver = sparsa.Solver(first, "gmres", "schur", device=device, reuse="refresh")
    solver.update(values[1])
    assert solver.report.reuse == "rebuild"
    assert_solves(solver, windy, labels, rng)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("kind", ["stokes", "darcy", "stabilised", "mean pressure", "multipliers"])
def test_minres_takes_the_diagonal_form(kind, sign, device, rng):
    A, labels = saddle_points.make(kind)
    solver = sparsa.Solver(sign * A, "minres", "schur", device=device)
    assert_solves(solver, sign * A, labels, rng)
    assert solver.report.iterations <= 200


def test_an_enclosed_flow_needs_no_pinned_pressure(device, rng):
    A, labels = saddle_points.flow(closed=True)
    right = rng.standard_normal(labels.size)
    for options in [{}, {"nullspace": 1.0 * labels}]:
        solver = sparsa.Solver(A, preconditioner="schur", device=device, **options)
        x = solver.solve(A @ right)
        x += labels * (right - x)[labels == 1].mean()
        assert error(x, right, labels) < 1e-5
        assert solver.report.iterations <= 100


@pytest.mark.parametrize("n", [10, 14, 20])
@pytest.mark.parametrize("wind", [0, 100])
def test_the_factors_of_an_enclosed_flow_need_none_either(n, wind, device):
    A, labels = saddle_points.flow(n, closed=True, wind=wind)
    b = (labels == 0) * np.sin(np.arange(labels.size) / labels.size * 9)
    right = np.append(spsolve(A[:-1, :-1], b[:-1]), 0)
    solver = sparsa.Solver(A, method="direct", device=device)
    x = solver.solve(b)
    x += labels * (right - x)[labels == 1].mean()
    assert error(x, right, labels) < 1e-8
    assert len(solver.report.attempts) == 1

    with pytest.raises(sparsa.ConvergenceError) as failure:
        solver.solve(b + 1e-3 * labels)
    assert failure.value.report.reason == "inconsistent"


def test_the_factors_take_redundant_constraints(device, rng):
    K, B = saddle_points.floating()
    B = sp.vstack([B, sp.csr_array(rng.random((3, B.shape[0]))) @ B])
    A, labels = saddle_points.joined(K, B)
    right = rng.random(labels.size)
    solver = sparsa.Solver(A, method="direct", device=device)
    assert abs(solver.solve(A @ right) - right)[labels == 0].max() < 1e-9
    assert len(solver.report.attempts) == 1


def test_coordinates_serve_a_body_that_multipliers_hold(device, rng):
    fem, cells = saddle_points.mesh(8, length=12)
    from skfem.models.elasticity import linear_elasticity

    basis = fem.Basis(cells, fem.ElementVector(fem.ElementTriP1()))
    held = sp.identity(basis.N, format="csr")[basis.doflocs[0] == 0]
    A, labels = saddle_points.joined(linear_elasticity(1e11, 8e10).assemble(basis), held)
    counts = []
    for options in [{}, {"coordinates": cells.p.T}]:
        solver = sparsa.Solver(A, "gmres", "schur", device=device, restart=300, **options)
        assert_solves(solver, A, labels, rng, np.where(labels, 1e-11, 1))
        counts.append(solver.report.iterations)
    assert counts[1] < 0.6 * counts[0]
    with pytest.raises(ValueError, match="coordinates is 800 x 2"):
        sparsa.Solver(A, "gmres", "schur", device=device, coordinates=cells.p.T[:800])


def test_fields_solves_species_that_react(device, rng):
    laplacian = poisson(24)
    rates = sp.csr_array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 2]]) / 100
    A = sp.csr_array(sp.kron(laplacian, np.diag([1, 1e-2, 30])) + sp.kron(sp.eye(24 * 24), rates))
    labels = np.arange(A.shape[0]) % 3
    for method, form in [("cg", "symmetric"), ("cg", "diagonal"), ("gmres", "triangular")]:
        tree = fields(form=form, parts=["amg", "ic", "direct"])
        solver = sparsa.Solver(A, method, tree, device=device, fields=labels)
        assert_solves(solver, A, labels, rng)
        assert solver.report.iterations <= 50
    assert_solves(sparsa.Solver(A, "cg", "fields", device=device, fields=labels), A, labels, rng)


def test_fields_sends_constraints_to_schur(device):
    A, labels = saddle_points.make("stokes")
    with pytest.raises(ValueError, match=r"field 1 has a row of zeros.* use schur"):
        sparsa.Solver(A, "gmres", "fields", device=device, fields=labels)


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (schur(fields=np.zeros(3)), "preconditioner.fields has 3 labels"),
        (schur(fields=np.zeros(17)), "needs two fields"),
        (schur(fields=np.full(17, 1e300)), "at most 15 digits"),
        (schur(matrix=sp.eye(4)), "matrix is 4 x 4, but must be 5 x 5"),
        (schur(matrix=sp.eye(5), approximation="simple"), "pass only one"),
        (schur(first="ic"), r"in the first block: .* ic \(preconditioner.first\) needs"),
        (schur(augment=-1), "augment"),
        (fields(), "needs a label for each unknown"),
        (fields(fields=np.arange(17) % 3, parts=["ilu", "ilu"]), "2 items, but there are 3 fields"),
    ],
)
def test_what_does_not_fit_is_named(tree, message, device, rng):
    F, G, B, C = small_saddle(rng, np.float64)
    with pytest.raises(ValueError, match=message):
        sparsa.Solver(sp.csr_array(np.block([[F, G], [B, C]])), "gmres", tree, device=device)


def test_a_matrix_without_constraints_is_no_saddle_point(device):
    central = sp.diags([-4.0, 2.0, 2.0], [-1, 0, 1], shape=(40, 40))
    for A in poisson(40), sp.kronsum(central, central):
        with pytest.raises(ValueError, match="finds no constraints"):
            sparsa.Solver(A, "gmres", "schur", device=device)
    with pytest.raises(ValueError, match="more than 32 different labels"):
        sparsa.Solver(poisson(40), "gmres", fields(fields=np.arange(1600)), device=device)
