"""Preconditioners with parameters, and those that are made of others."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from scipy.sparse.linalg import aslinearoperator

import sparsa
import sparsa.linalg
import treacherous
from support import neumann, poisson, random_array
from treacherous import error


def product(*parts):
    return {"type": "product", "parts": list(parts)}


def added(*parts):
    return {"type": "sum", "parts": list(parts)}


def inner(method, steps, preconditioner="none", **more):
    node = {"type": "solver", "method": method, "maxiter": steps}
    return node | {"preconditioner": preconditioner} | more


CHEBYSHEV = {"type": "chebyshev", "degree": 6}
TREES = {
    "degree": CHEBYSHEV,
    "product": product("amg", "ilu"),
    "sum": added("amg", "jacobi"),
    "inner gmres": inner("gmres", 4, "amg"),
    "inner bicgstab": inner("bicgstab", 2, "ilu"),
    "direct": "direct",
    "deep": product(CHEBYSHEV, inner("gmres", 3, added("ilu", inner("gmres", 2, "jacobi")))),
}
each_tree = pytest.mark.parametrize("tree", TREES.values(), ids=TREES)


def flow(m, dtype=np.float64, peclet=1):
    A = sparsa.gallery.convection((m, m), peclet).to_scipy()
    return sp.csr_array(A + 0.3j * sp.eye(m * m) if np.dtype(dtype).kind == "c" else A, dtype=dtype)


def dense(M):
    return M @ np.eye(M.shape[0], dtype=M.dtype)


def assert_solves(solver, A, rng, columns=(), op="none"):
    right = random_array(rng, (A.shape[0], *columns), A.dtype)
    posed = {"none": A, "transpose": A.T, "adjoint": A.conj().T}[op]
    bound = 2e-3 if np.finfo(A.dtype).bits == 32 else 1e-6
    assert abs(solver.solve(posed @ right, op=op) - right).max() < bound * abs(right).max()


@each_tree
def test_a_tree_solves_and_follows_updates(tree, dtype, device, rng):
    A = flow(20, dtype)
    solver = sparsa.Solver(A, preconditioner=tree, device=device)
    for step, (columns, op) in enumerate(
        [((), "none"), ((3,), "adjoint"), ((3,), "transpose")] * 2
    ):
        assert_solves(solver, A, rng, columns, op)
        assert solver.report.iterations < 150 and len(solver.report.attempts) == 1
        A = flow(20, dtype, 1.2 + step / 5)
        solver.update(A.data)


def test_a_sum_and_a_product_are_their_formulas(dtype, device):
    A = flow(7, dtype)
    options = {"device": device, "precision": "double"}
    parts = ["block_jacobi", {"type": "chebyshev", "degree": 2}, "ilu"]
    each = [dense(sparsa.preconditioner(A, part, **options)) for part in parts]
    in_turn = np.zeros(A.shape, dtype)
    for part in each:
        in_turn += part @ (np.eye(49) - A @ in_turn)
    tolerance = 200 * np.finfo(dtype).eps
    for tree, expected in [(added(*parts), sum(each)), (product(*parts), in_turn)]:
        M = sparsa.preconditioner(A, tree, **options)
        np.testing.assert_allclose(dense(M), expected, atol=tolerance)
        adjoint = M.rmatvec(np.eye(49, dtype=dtype))
        np.testing.assert_allclose(adjoint, expected.conj().T, atol=tolerance)


def test_the_adjoint_of_a_product_on_a_symmetric_matrix(device):
    M = sparsa.preconditioner(poisson(7), product("amg", "jacobi", "ilu"), device=device)
    np.testing.assert_allclose(M.rmatvec(np.eye(49)), dense(M).T, atol=1e-5)


@pytest.mark.parametrize("steps", [1, 5, 40])
@pytest.mark.parametrize("method", ["cg", "bicgstab", "gmres", "minres"])
def test_an_inner_solver_takes_scipys_steps(method, steps, device, rng):
    A, r = poisson(30), random_array(rng, (900, 3))
    r[:, 1] = 0
    cap = {"restart": min(steps, 20), "maxiter": -(-steps // 20)} if method == "gmres" else {}
    plain = {"restart": cap["restart"], "deflation": 0} if cap else {}
    M = sparsa.preconditioner(A, inner(method, steps, **plain), device=device)
    theirs = getattr(scipy.sparse.linalg, method)
    expected = np.transpose([theirs(A, b, rtol=1e-30, **{"maxiter": steps} | cap)[0] for b in r.T])
    # BiCGSTAB magnifies rounding as it goes.
    tolerance = 5e-2 if (method, steps) == ("bicgstab", 40) else 1e-9
    for _ in range(2):
        np.testing.assert_allclose(M @ r, expected, atol=tolerance)


def test_an_inner_solver_stops_at_its_tolerance(device, rng):
    A, r = poisson(30), random_array(rng, 900)
    z = sparsa.preconditioner(A, inner("cg", 500, rtol=1e-2), device=device) @ r
    assert 5e-3 < np.linalg.norm(r - A @ z) / np.linalg.norm(r) <= 1e-2


def test_the_degree_is_that_of_the_polynomial(device):
    for degree in (1, 3, 8):
        tree = {"type": "chebyshev", "degree": degree}
        z = sparsa.preconditioner(poisson(12), tree, device=device) @ np.eye(144)[0]
        assert np.flatnonzero(z[:12]).max() == degree


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "tree, method",
    [
        (inner("cg", 4, "amg"), "cg"),
        (inner("minres", 4, "jacobi"), "cg"),
        (product(CHEBYSHEV, "amg", CHEBYSHEV), "cg"),
        (added("ic", "amg"), "cg"),
        (product("amg", CHEBYSHEV), "bicgstab"),
        (inner("gmres", 4, "amg"), "gmres"),
    ],
)
def test_auto_takes_a_method_that_suits_the_tree(tree, method, sign, device, rng):
    A = sign * poisson(30)
    solver = sparsa.Solver(A, preconditioner=tree, device=device)
    assert_solves(solver, A, rng)
    assert [attempt.method for attempt in solver.report.attempts] == [method]


@pytest.mark.parametrize("tree", [inner("cg", 4, "amg"), product("jacobi", "amg"), "direct"])
def test_a_singular_system_and_one_with_dirichlet_rows(tree, device, rng):
    A = sp.csr_array(sp.kronsum(neumann(20), neumann(20)))
    right = random_array(rng, 400)
    x = sparsa.solve(A, A @ right, preconditioner=tree, device=device)
    assert error(x, right - right.mean()) < 1e-6
    held = np.arange(400) < 20
    A = sp.csr_array(sp.diags(1.0 * ~held) @ A + sp.diags(1.0 * held))
    solver = sparsa.Solver(A, preconditioner=tree, device=device)
    for op in ("none", "transpose"):
        assert_solves(solver, A, rng, op=op)


@pytest.mark.parametrize("kind", treacherous.KINDS[:4], ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("tree", ["product", "inner gmres", "direct"])
def test_a_tree_is_right_or_fails(kind, tree, device):
    successes = 0
    for seed in range(6):
        each = treacherous.problem(kind, seed)
        try:
            x = sparsa.solve(each.A, each.b, preconditioner=TREES[tree], device=device, maxiter=200)
        except sparsa.ConvergenceError:
            continue
        assert each.error(x) <= each.allowed, seed
        successes += 1
    assert successes >= 3


def test_a_node_overrides_the_solvers_options_for_multigrid(device, rng):
    A, xyz = sparsa.gallery.elasticity((6, 6, 6))
    A = A.to_scipy()
    flat = sparsa.Solver(A, "cg", "amg", device, coordinates=xyz, smoother="l1_jacobi")
    nested = {"type": "amg", "coordinates": xyz, "smoother": "l1_jacobi"}
    others = [
        sparsa.Solver(A, "cg", nested, device, smoother="chebyshev"),
        sparsa.Solver(A, "cg", added("amg"), device, coordinates=xyz, smoother="l1_jacobi"),
    ]
    b = random_array(rng, A.shape[0])
    flat.solve(b)
    for solver in [*others, copy.deepcopy(others[0])]:
        solver.solve(b)
        assert solver.report.hierarchy.levels == flat.report.hierarchy.levels
        np.testing.assert_allclose(solver.report.history[:9], flat.report.history[:9], rtol=1e-3)
    assert others[0].report.tree == nested | {"coordinates": "<array>"}


def test_keeping_a_hierarchy_still_refreshes_the_other_parts(device, rng):
    A = poisson(30)
    solver = sparsa.Solver(A, "gmres", product("amg", "direct"), device, reuse="keep")
    for _ in range(2):
        A = sp.csr_array(sp.diags(rng.uniform(1, 1.1, 900)) @ A).sorted_indices()
        solver.update(A)
        assert_solves(solver, A, rng)
        assert solver.report.iterations <= 2
    assert solver.report.reuse == "keep"


@each_tree
def test_the_reports_tree_and_a_pickle_repeat_the_solve(tree, device, rng):
    A, b = flow(12), random_array(rng, 144)
    solver = sparsa.Solver(A, preconditioner=tree, device=device)
    x, report = solver.solve(b), solver.report
    again = sparsa.Solver(A, report.method, report.tree, device)
    assert (again.solve(b) == x).all() and again.report.tree == report.tree
    assert (pickle.loads(pickle.dumps(solver)).solve(b) == x).all()
    assert isinstance(tree, str) or repr(report.tree) in str(report)
    M = sparsa.preconditioner(A, tree, device=device)
    assert (copy.deepcopy(M) @ b == M @ b).all()


@pytest.mark.parametrize("shift, m", [(0, 10), (0, 40), (1, 40), (4, 40)])
def test_the_tree_that_auto_chose_can_be_given_back(shift, m, device, rng):
    A = sp.csr_array(poisson(m) - sp.diags(shift * (np.arange(m * m) < 9) * 3.0))
    solver = sparsa.Solver(A, device=device)
    assert_solves(solver, A, rng)
    again = sparsa.Solver(A, solver.report.method, solver.report.tree, device)
    assert_solves(again, A, rng)
    assert again.report.preconditioner == solver.report.preconditioner


def lenders(A, device):
    return {
        "preconditioner": sparsa.preconditioner(A, product("amg", "ilu"), device=device),
        "steps": sparsa.Solver(A, "gmres", "amg", device, maxiter=3),
        "solver": sparsa.Solver(A, device=device),
        "factors": sparsa.Factorization(sparsa.Csr(A).to(device)),
    }


@pytest.mark.parametrize("which", ["preconditioner", "steps", "solver", "factors"])
@pytest.mark.parametrize("wrap", [lambda node: node, lambda node: product("jacobi", node, node)])
def test_an_object_is_a_node_and_its_updates_show(which, wrap, device, rng):
    A = flow(20)
    node = lenders(A, device)[which]
    solver = sparsa.Solver(A, "gmres", wrap(node))
    assert solver.report.device == sparsa.Solver(A, device=device).report.device
    for step, op in enumerate(["none", "none", "adjoint", "none", "adjoint", "adjoint"]):
        assert_solves(solver, A, rng, op=op)
        assert solver.report.iterations < 25
        if step % 2 == 0:  # its owner uses it at another width
            try:
                (node.matvec if which == "preconditioner" else node.solve)(np.ones((400, 5)))
            except sparsa.ConvergenceError:
                assert which == "steps"
        else:
            scale = sp.diags(rng.uniform(1, 3, 400))
            A = sp.csr_array(scale @ A @ scale).sorted_indices()
            node.update(A.data)
            solver.update(A.data)
    assert_solves(pickle.loads(pickle.dumps(solver)), A, rng)


def test_a_solver_with_maxiter_is_the_node_of_as_many_steps(device, rng):
    A, r = poisson(20), random_array(rng, 400)
    steps = sparsa.Solver(A, "cg", "jacobi", device, maxiter=5)
    expected = scipy.sparse.linalg.cg(A, r, maxiter=5)[0]
    np.testing.assert_allclose(sparsa.preconditioner(A, added(steps)) @ r, expected, atol=1e-12)
    single = sparsa.preconditioner(A.astype(np.float32), added(steps))
    np.testing.assert_allclose(single @ r.astype(np.float32), expected, atol=1e-5)


def test_a_solver_that_is_a_node_follows_a_change_of_sign(device, rng):
    A = poisson(20)
    steps = sparsa.Solver(A, "cg", "jacobi", device, maxiter=5)
    solver = sparsa.Solver(A, "gmres", steps)
    for sign in (1, 1, -1):
        for each in (steps, solver):
            each.update(sign * A.data)
        assert_solves(solver, sign * A, rng)


def test_a_solver_that_chooses_its_method_keeps_its_fallbacks_as_a_node(device, rng):
    A = sp.csr_array(poisson(34) - 0.3 * sp.eye(34**2))
    solver = sparsa.Solver(A, preconditioner=sparsa.Solver(A, device=device, maxiter=5000))
    assert_solves(solver, A, rng)
    assert solver.report.iterations <= 3


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_an_inner_solver_takes_any_scale(scale, device, rng):
    M = sparsa.preconditioner(poisson(20), inner("gmres", 3, "amg"), device=device)
    r = random_array(rng, 400)
    np.testing.assert_allclose(M @ (scale * r) / scale, M @ r, rtol=1e-12)


def test_lobpcg_takes_a_tree_that_has_a_function(rng):
    M = sparsa.preconditioner(poisson(20), added(lambda r: r / 4, "amg"), device="cpu")
    X = random_array(rng, (400, 2))
    values = sparsa.linalg.lobpcg(poisson(20), X, M=M, largest=False, maxiter=99)[0]
    assert values.min() == pytest.approx(4 - 4 * np.cos(np.pi / 21))


def test_threads_share_nodes_in_either_order(device):
    A = flow(20)
    first, second = (lenders(A, device)[which] for which in ("preconditioner", "steps"))

    def work(job):
        parts = (first, second) if job % 2 else (second, first)
        solver, rng = sparsa.Solver(A, "gmres", product(*parts)), np.random.default_rng(job)
        for _ in range(3):
            assert_solves(solver, A, rng, (1 + job,))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_functions_and_matrices_are_nodes_also_for_an_operator(device, rng):
    A = poisson(12)
    parts = product(sp.eye(144) / 5, lambda r: r / 5)
    assert_solves(sparsa.Solver(A, preconditioner=parts, device=device), A, rng)
    operator = aslinearoperator(-A)
    operator.hermitian = True
    solver = sparsa.Solver(operator, preconditioner=inner("cg", 8), device=device)
    assert_solves(solver, -A, rng)
    assert solver.report.method == "cg" and solver.report.iterations < 25
    r = random_array(rng, 144)
    expected = r / 5 + (r - A @ r / 5) / 5
    np.testing.assert_allclose(sparsa.preconditioner(A, parts, device=device) @ r, expected)


def test_scipys_names_take_a_tree(rng):
    A, right = poisson(12), random_array(rng, 144)
    x, info = sparsa.linalg.cg(A, A @ right, M=CHEBYSHEV, rtol=1e-10, maxiter=20)
    assert info == 0 and error(x, right) < 1e-8


def endless():
    node = {"type": "solver"}
    node["preconditioner"] = node
    return node


@pytest.mark.parametrize(
    "tree, words",
    [
        ({"type": "chebyshev", "degre": 3}, r'preconditioner\.degre.*did you mean "degree"'),
        ({"type": "chebyshev", "degree": 9}, r"preconditioner\.degree must be from 1 to 8, not 9"),
        ({"type": "chebyshev", "degree": 2.5}, r"preconditioner\.degree must be a whole number"),
        ({"type": "chebyshev", "degree": [2]}, r"preconditioner\.degree must be a number"),
        ({"degree": 2}, r"preconditioner\.type is missing"),
        (product("amg", "illu"), r'preconditioner\.parts\.1 .illu.*did you mean "ilu"'),
        (product("amg", {"type": "jacobi", "degree": 1}), r"parts\.1\.degree.*jacobi has no param"),
        (product("amg", None), r"preconditioner\.parts\.1 must be"),
        (product("amg", np.eye(3)), r"preconditioner\.parts\.1 must have shape"),
        (product(), r"preconditioner\.parts is missing"),
        ({"type": "sum", "parts": "amg"}, r"preconditioner\.parts must be a list"),
        ({"type": "sum", "parts.1": "amg"}, r"preconditioner\.parts\.0 is missing"),
        (inner("unheard", 2), r"^(?!.*direct).*preconditioner\.method.*minres"),
        (inner("direct", 2), r"preconditioner\.method must iterate"),
        (inner("gmres", 0), r"preconditioner\.maxiter must be from 1"),
        (inner("bicgstab", 2, restart=3), r"unknown key .preconditioner\.restart"),
        (added(inner("cg", 2)), r"not symmetric.*cg \(preconditioner\.parts\.0\.method\) needs"),
        (inner("gmres", 2, "ic"), r"ic \(preconditioner\.preconditioner\) needs a symmetric"),
        (added({"type": "amg", "coordinates": np.ones((5, 2))}), r"parts\.0\.coordinates is 5 x 2"),
        (added({"type": "amg", "block_size": 3}), r"parts\.0\.block_size is 3"),
        (endless(), "at most 256"),
    ],
)
def test_a_fault_is_named_with_its_path(tree, words, device):
    with pytest.raises((ValueError, TypeError), match=words):
        sparsa.Solver(flow(4), preconditioner=tree, device=device)


@pytest.mark.parametrize(
    "method, tree, words",
    [
        ("cg", product("amg", "jacobi"), r"cg needs a symmetric .* product \(preconditioner\)"),
        ("cg", inner("gmres", 2), "cg needs a symmetric preconditioner"),
        ("minres", added(inner("cg", 2)), "fixed linear map"),
        ("gmres", inner("cg", 2, product("ic", "amg")), r"preconditioner\.preconditioner\) is not"),
        ("direct", CHEBYSHEV, "takes no preconditioner"),
    ],
)
def test_a_child_must_suit_its_method(method, tree, words):
    with pytest.raises(ValueError, match=words):
        sparsa.Solver(poisson(4), method, tree)


def test_an_update_that_a_child_refuses_loses_nothing(device, rng):
    A = poisson(8)
    solver = sparsa.Solver(A, "gmres", product("ilu", "jacobi"), device)
    with pytest.raises(ValueError, match=r"row 0.*jacobi \(preconditioner\.parts\.1\)"):
        solver.update(A.data * (np.arange(A.nnz) > 0))
    assert_solves(solver, A, rng)
    with pytest.raises(ValueError, match=r'preconditioner\.parts\.0 "ilu" needs the entries'):
        sparsa.Solver(aslinearoperator(A), preconditioner=added("ilu"))
