"""Converged means right: answers are judged by their errors, never by their residuals."""

import functools
import warnings
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator, splu

import sparsa
import sparsa.linalg
import treacherous
from support import DATA, listed, tridiagonal
from treacherous import KINDS, by_lu, closed, conduction, error

each_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
problem = functools.cache(treacherous.problem)


def drawn(kind, dtype, count):
    """Those whose data decide the answer: rounding them moves it about as far as LU's error."""
    count = count // 3 if kind is treacherous.stiff_body else count
    problems = [(seed, problem(kind, seed, np.dtype(dtype))) for seed in range(count)]
    return [(seed, each) for seed, each in problems if each.lu_error < 5e-3]


def assert_right(x, estimate, each, seed, allowed=0):
    assert each.error(x) <= max(each.allowed, allowed), seed
    # The reference is itself only a thousand times as good as LU.
    assert each.given_error(x) <= max(100 * estimate, 1e-7, 1e-3 * each.lu_error), seed


@each_kind
def test_a_default_solve_is_right(kind, dtype, device):
    for seed, each in drawn(kind, dtype, {"float64": 48, "float32": 24}.get(dtype.name, 9)):
        x, report = sparsa.solve(each.A, each.b, device=device, return_report=True, **each.options)
        assert_right(x, report.error, each, seed)


@each_kind
def test_a_guess_that_is_wrong_in_soft_modes_is_put_right(kind, device):
    for seed, each in drawn(kind, np.float64, 24):
        guess = 1.01 * each.right / each.unit
        solver = sparsa.Solver(each.A, device=device, **each.options)
        assert_right(solver.solve(each.b, guess), solver.report.error, each, seed)


@each_kind
@pytest.mark.parametrize("rtol", [1e-5, 1e-10])
def test_the_guards_scale_with_a_stated_tolerance(kind, rtol, device):
    for seed, each in drawn(kind, np.float64, 18):
        solver = sparsa.Solver(each.A, device=device, rtol=rtol, **each.options)
        try:
            x = solver.solve(each.b)
            assert solver.report.residual <= rtol
        except sparsa.ConvergenceError as failure:
            x = failure.x
            assert solver.report.reason == "precision_limit" and solver.report.residual > rtol
        assert each.error(x) <= max(1000 * rtol, 10 * each.lu_error), seed
        assert_right(x, solver.report.error, each, seed, 1000 * rtol)


@pytest.mark.parametrize("kind", KINDS[:4], ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("way", ["jacobi", "ilu", "operator"])
def test_a_weak_method_is_right_or_fails(kind, way, device):
    successes = 0
    for seed, each in drawn(kind, np.float64, 12):
        if (each.unit != 1).any():
            continue
        if way == "operator":
            inverse = sp.diags(1 / each.A.diagonal())
            solver = sparsa.Solver(aslinearoperator(each.A), "bicgstab", inverse, device)
        else:
            solver = sparsa.Solver(each.A, preconditioner=way, device=device)
        try:
            x = solver.solve(each.b)
        except sparsa.ConvergenceError:
            continue
        successes += 1
        assert_right(x, solver.report.error, each, seed)
    assert successes >= 2


@each_kind
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_batch_is_right(kind, dtype, device):
    for seed, each in drawn(kind, dtype, 18):
        solver = sparsa.BatchSolver(each.A, device=device)
        x = solver.solve(each.A.data[None], each.b[None])[0]
        assert_right(x, solver.report.errors[0], each, seed)


@each_kind
def test_factors_and_spsolve_are_as_good_as_lu(kind, device, monkeypatch):
    monkeypatch.setattr(sparsa.linalg._direct, "_FEWEST_ROWS_TO_ITERATE", 0)
    monkeypatch.setenv("SPARSA_DEVICE", device)
    for seed, each in drawn(kind, np.float64, 24):
        factors = sparsa.Factorization(sparsa.Csr(each.A).to(device))
        for x in (factors.solve(each.b), sparsa.linalg.spsolve(each.A, each.b)):
            assert each.error(x) <= max(10 * each.lu_error, 1e-14), seed


def layers(side, contrast):
    """Two good conductors, of which one floats; resistors in series give the answer."""
    k = np.ones((side, side))
    k[: side // 3] = k[side // 2 : 2 * side // 3] = contrast
    resistance = 1 / k[:, 0]
    drop = (np.cumsum(resistance) - resistance / 2) / resistance.sum()
    return conduction(k), np.repeat(1 - drop, side)


@pytest.mark.parametrize("contrast, within", [(1e6, 1e-5), (1e10, 1e-4), (1e13, 0.05)])
def test_a_floating_layer_takes_its_potential(contrast, within, device):
    system, right = layers(60, contrast)
    A = sparsa.Csr(system.A).to(device)
    both = np.c_[system.b, np.zeros(len(right)), 2 * system.b]
    for x in (sparsa.solve(A, both), sparsa.Factorization(A).solve(both)):
        assert error(x, np.c_[right, 0 * right, 2 * right]) < within
    assert error(sparsa.Solver(A).solve(system.b, op="adjoint"), right) < within


@pytest.mark.parametrize("small", [1e-4, 1e-30, 1e-150])
def test_a_small_field_is_right_on_its_own_scale(small, device):
    blocks = [sp.eye(1600) + scale * closed(np.ones((40, 40))) for scale in (0.01, 1, 30)]
    profile = np.cos(np.arange(1600) / 7)
    sizes = [1e5, small, small**0.5]
    x = sparsa.solve(sp.block_diag(blocks), np.kron(sizes, profile), device=device)
    for block, size, part in zip(blocks, sizes, np.split(x, 3), strict=True):
        assert error(part / size, splu(sp.csc_array(block)).solve(profile)) < 1e-5


@pytest.mark.parametrize("step", [1e-4, 0.05, 10])
def test_an_answer_that_decays_to_nothing_is_not_chased(step, device):
    A, b = sp.eye(22500) + step * closed(np.ones((150, 150))), np.eye(1, 22500, 11000)[0]
    reports = [
        sparsa.solve(A, b, device=device, verify=verify, return_report=True)[1]
        for verify in ("error", "residual")
    ]
    assert reports[0].iterations <= 2 * reports[1].iterations + 1
    assert reports[0].error < 1e-5 and np.isnan(reports[1].error)


@pytest.mark.parametrize("dtype, spot", [(np.float32, 1), (np.float64, 1e-6)])
def test_a_time_loop_moves_though_its_steps_are_under_the_tolerance(dtype, spot, device):
    A = sp.csr_array(sp.eye(900) + 0.1 * closed(np.ones((30, 30)))).astype(dtype)
    places = np.indices((30, 30)) / 29 - 0.5
    start = (300 + spot * np.exp(-50 * (places**2).sum(axis=0))).astype(dtype).ravel()
    solver, batch = sparsa.Solver(A, device=device), sparsa.BatchSolver(A, device=device)
    factors, x, member, right = splu(sp.csc_array(A, dtype=float)), start, start[None], start
    for _ in range(150):
        x, member = solver.solve(x, x), batch.solve(A.data[None], member, member)
        right = factors.solve(right.astype(float))
    assert right.max() < 300 + 0.4 * spot
    assert max(abs(x - right).max(), abs(member - right).max()) < 0.02 * spot


def test_an_answer_that_rounding_keeps_from_the_tolerance_is_returned(device):
    i = np.arange(1.0, 3001)
    rod = (1.1 * tridiagonal(3000)).astype("f")
    x, report = sparsa.solve(rod, np.ones(3000, "f"), device=device, return_report=True)
    assert error(x, i * (3001 - i) / 2.2) < 2e-4
    assert report.reason == "precision_limit" and report.residual > 1e-2

    # A beam, whose condition number is near 1e15.
    T, load = sp.csc_array(tridiagonal(7000)), np.ones(7000)
    right, beam = splu(T).solve(splu(T).solve(load)), sparsa.Csr(T @ T).to(device)
    for x in (sparsa.solve(beam, load), sparsa.Factorization(beam).solve(load)):
        assert error(x, right) < 1e-5


def test_spsolve_answers_where_scipy_has_digits_though_rounding_could_make_it_singular():
    T, load = sp.csc_array(tridiagonal(20000)), np.ones(20000)
    right = splu(T).solve(splu(T).solve(load))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sparsa.linalg.MatrixRankWarning)
        x = sparsa.linalg.spsolve(T @ T, load)
    assert error(x, right) <= max(10 * error(splu(sp.csc_array(T @ T)).solve(load), right), 1e-3)


@pytest.mark.parametrize("dtype, shift", [(np.float32, 1e-6), (np.float64, 2e-14)])
def test_a_small_shift_is_not_taken_for_a_null_space(dtype, shift, device):
    A = sp.csr_array(closed(np.ones((40, 40))) + shift * sp.eye(1600)).astype(dtype)
    b = (10 * np.cos(np.arange(1600) * np.pi / 800) + 30 * shift).astype(dtype)
    assert error(sparsa.solve(A, b, device=device), by_lu(A, b)[1]) < 2e-3


def free_body(shape):
    """A truss with no support, and its six rigid motions."""
    nodes = np.indices(shape).reshape(3, -1).T * 0.1
    near = functools.reduce(
        sp.kron, [sp.diags([1, 1, 1], [-1, 0, 1], (n, n), dtype=int) for n in shape]
    )
    near = sp.csr_array(near)
    near.eliminate_zeros()
    bars = treacherous.bars(nodes, *sp.triu(near, 1).nonzero())
    return sp.csr_array(bars.T @ bars), nodes


def singular_systems():
    K, nodes = free_body((14, 14, 14))
    yield K, {"coordinates": nodes}
    diffusion = closed(np.ones((22, 22, 22)))
    flow = diffusion + 0.5 * sp.triu(diffusion, 1)
    flow = sp.csr_array(flow - sp.diags(flow.sum(axis=1).ravel()))
    yield flow, {}
    yield sp.csr_array(flow.T), {}


@pytest.mark.parametrize("which", range(3))
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_singular_system_is_solved_or_refused_without_factors(which, dtype, device, rng):
    A, options = list(singular_systems())[which]
    b = (A @ rng.normal(size=A.shape[0])).astype(dtype)
    solver = sparsa.Solver(A.astype(dtype), device=device, **options)
    x = solver.solve(b)
    assert np.linalg.norm(b - A @ x) <= 2 * solver.report.tolerance * np.linalg.norm(b)
    assert "direct" not in [each.method for each in solver.report.attempts]
    with pytest.raises(sparsa.ConvergenceError, match="inconsistent") as failure:
        solver.solve(b + 1)
    assert "direct" not in [each.method for each in failure.value.report.attempts]


@pytest.mark.parametrize("edge", [15, 16])
def test_a_free_body_does_not_iterate_past_rounding_level(edge, device, rng):
    K, nodes = free_body((edge,) * 3)
    loads = [K @ rng.normal(size=K.shape[0]) for _ in range(3)]
    options = {"coordinates": nodes, "device": device, "return_report": True}
    assert max(sparsa.solve(K, b, **options)[1].iterations for b in loads) < 40


def test_a_singular_complex_symmetric_system_is_solved_or_refused(device, rng):
    phases = sp.diags(np.exp(0.3j * np.sin(np.arange(40 * 40) / 300)))
    A = sp.csr_array(phases @ closed(np.ones((40, 40))) @ phases)
    A = (A + A.T) / 2
    b = A @ rng.normal(size=A.shape[0])
    solver = sparsa.Solver(A, "cocg", "amg", device)
    assert np.linalg.norm(b - A @ solver.solve(b)) <= 2e-8 * np.linalg.norm(b)
    with pytest.raises(sparsa.ConvergenceError, match="inconsistent"):
        solver.solve(b + 1)


@pytest.mark.parametrize("rows", [500, 5000])
def test_a_residual_is_exact_in_a_row_of_any_length(rows, device, rng):
    A = sp.lil_array(sp.identity(rows))
    A[0, 1:] = rng.normal(size=rows - 1)
    b = rng.normal(size=rows)
    x = b.copy()
    terms = [Fraction(a) * Fraction(each) for a, each in zip(A.data[0], x, strict=True)]
    b[0] = float(sum(terms))
    solver = sparsa.Solver(sp.csr_array(A), "gmres", "jacobi", device, maxiter=0)
    solver.solve(b, x0=x)
    exact = abs(float(Fraction(b[0]) - sum(terms))) / np.linalg.norm(b)
    assert solver.report.residual == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("rows", [10, 60])
def test_a_b_slightly_outside_the_range_is_refused(dtype, rows, device, rng):
    for _ in range(15):
        B = rng.normal(size=(rows, rows - 1))
        A, outside = (B @ B.T).astype(dtype), np.linalg.svd(B)[0][:, -1]
        b = B @ rng.normal(size=rows - 1)
        b = (b + 1e-3 * np.linalg.norm(b) * outside).astype(dtype)
        with pytest.raises(sparsa.ConvergenceError, match="inconsistent"):
            sparsa.solve(A, b, device=device)
        with pytest.raises(sparsa.ConvergenceError, match="singular"):
            sparsa.solve_batch(np.ones_like(A), A.reshape(1, -1), b[None], device=device)


@pytest.mark.parametrize("part", [[[0.0]], [[1.0, 2], [2, 4]]], ids=["inactive", "repeated"])
@pytest.mark.parametrize("side, contrast", [(24, 1e11), (48, 1e10)])
def test_a_singular_part_does_not_excuse_the_rest(side, contrast, part, device):
    system, right = layers(side, contrast)
    A, b = sp.block_diag([system.A, sp.csr_array(part)]), np.r_[system.b, np.sum(part, axis=1)]
    assert error(sparsa.solve(A, b, device=device)[: len(right)], right) < 1e-4


def curl_curl(side):
    """On the edges of a grid of squares. Every gradient is in its null space."""
    step = sp.eye(side - 1, side, k=1) - sp.eye(side - 1, side)
    curl = sp.hstack([-sp.kron(sp.eye(side - 1), step), sp.kron(step, sp.eye(side - 1))])
    return sp.csr_array(curl.T @ curl)


def nearly_repeated_basis_function(softness):
    basis = sp.eye(1600, format="lil")
    basis[820, 820], basis[821, 820] = np.sqrt(softness), 1
    return basis.T @ conduction(np.ones((40, 40))).A @ basis


def pinned_body(softness):
    K, _ = free_body((9, 9, 9))
    return K + sp.diags(softness + (np.arange(K.shape[0]) < 3))


@pytest.mark.parametrize("softness", [1e-7, 1e-9])
@pytest.mark.parametrize(
    "matrix",
    [lambda s: curl_curl(32) + s * sp.eye(1984), nearly_repeated_basis_function, pinned_body],
    ids=["eddy currents", "basis", "hinge"],
)
def test_soft_modes_that_multigrid_does_not_know_are_found(matrix, softness, device, rng):
    A = sp.csr_array(matrix(softness))
    right = rng.random(A.shape[0])
    assert error(sparsa.solve(A, A @ right, device=device), right) < 1e-5


def test_an_answer_does_not_drift_along_a_null_space(device, rng):
    A = curl_curl(10)
    b = A @ rng.normal(size=A.shape[0])
    shortest = np.linalg.pinv(A.toarray(), rcond=1e-10) @ b
    operator = aslinearoperator(A)
    operator.hermitian = True
    assert error(sparsa.solve(operator, b, device=device), shortest) < 1e-5
    for method in ("auto", "cg"):
        scales = rng.uniform(1, 2, (6, 1))
        x = sparsa.solve_batch(A, scales * A.data, scales * b, method=method, device=device)
        assert abs(x @ A - b).max() < 1e-8 and abs(x).max() < 10 * abs(shortest).max()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_time_loop_may_decay_to_zero(dtype, device):
    if dtype == np.float64 and sparsa.device_properties(device).model.startswith("llvmpipe"):
        pytest.skip("lavapipe takes subnormal doubles for 0")
    A = (4 * sp.eye(1600) + closed(np.ones((40, 40)))).astype(dtype)
    solver, right = sparsa.Solver(A, device=device), 64 * float(np.finfo(dtype).tiny)
    x = np.full(1600, right, dtype)
    while x.any():
        x, right = solver.solve(x, x), right / 4
        assert abs(x - right).max() <= 1e-4 * right + float(np.finfo(dtype).smallest_subnormal)


def test_a_field_that_is_zero_in_truth_is_not_chased(device):
    A = conduction(np.ones((50, 50))).A
    held = np.arange(2500) < 50
    A = sp.csr_array(sp.diags(1.0 * ~held) @ A + sp.diags(1.0 * held))
    solver = sparsa.Solver(A.T, device=device)
    x = solver.solve(1.0 * ~held, op="transpose")
    assert error(x, by_lu(A, 1.0 * ~held)[1]) < 1e-6 and solver.report.iterations < 60


def test_a_row_of_zeros_is_named_before_any_iteration(device):
    A = sp.diags(1 - np.eye(1, 8000, 77)[0]) @ conduction(np.ones((20, 20, 20))).A
    with pytest.raises(sparsa.ConvergenceError, match="row 77 .* all zeros") as failure:
        sparsa.solve(A, np.ones(8000), device=device)
    assert (failure.value.report.reason, failure.value.report.iterations) == ("inconsistent", 0)


@pytest.mark.parametrize("decades", [15, 50, 100])
def test_a_batch_takes_any_units(decades, device, rng):
    P = conduction(np.ones((5, 5))).A
    R, C = 10 ** rng.uniform(-decades, decades, (2, 30, 25))
    values = P.data * R[:, np.repeat(np.arange(25), np.diff(P.indptr))] * C[:, P.indices]
    x = sparsa.solve_batch(P, values, R * (P @ np.ones(25)), device=device)
    assert abs(x * C - 1).max() < 1e-9


# Their factors take minutes.
SLOW = ("cage11", "CVXQP3_L_kkt", "mark3jac140")
# Its pressure has null vectors, any of which an answer may hold.
SINGULAR = ("stokes64",)


def is_quick_system(row):
    return row["kind"] not in ("graph", "rectangular") and row["name"] not in SLOW


@pytest.mark.parametrize(
    "folder, row",
    [
        pytest.param(folder, *each.values, id=each.id, marks=each.marks)
        for folder in ("matrices", "hard")
        for each in listed(folder, is_quick_system)
    ],
)
def test_a_real_matrix_gives_back_a_known_x(folder, row, device):
    A = sp.csr_array(sparsa.read(DATA / folder / f"{row['name']}.mtx.gz").to_scipy())
    rows = A.shape[0]
    for right in (np.ones(rows), 1.5 + np.sin(0.37 * np.arange(rows))):
        x, report = sparsa.solve(A, A @ right, device=device, return_report=True)
        if (found := error(x, right)) <= min(1e-5, max(100 * report.error, 1e-7)):
            continue
        if row["name"] in SINGULAR:
            # Any two of its answers differ by a null vector.
            assert abs(A @ (x - right)).max() <= 1e-10 * abs(A).max() * found and found < 100
        else:
            # The rounding of b has moved the answer.
            assert found <= 10 * error(splu(sp.csc_array(A)).solve(A @ right), right)
