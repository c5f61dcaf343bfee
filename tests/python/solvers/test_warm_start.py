"""A Solver starts from its earlier answers where they help, and is as right as without them."""

import numpy as np
import pytest
import scipy.sparse as sp

import saddle_points
import sparsa
import treacherous
from support import neumann, poisson, random_array
from treacherous import error

EDGE = 40
ROWS = EDGE**2
K = poisson(EDGE)


def wave(step, rows=ROWS):
    """An answer that changes smoothly with the step, and has no few modes."""
    phase = np.random.default_rng(0).random(rows)
    return np.sin(7 * phase + (0.02 + 0.05 * phase) * step)


def both(A, device, **options):
    return [sparsa.Solver(A, device=device, warm_start=way, **options) for way in ("none", "auto")]


def warmed(device, steps=8, **options):
    solver = sparsa.Solver(K, device=device, **options)
    for step in range(steps):
        x = solver.solve(K @ wave(step))
    assert solver.report.history[0] < 1e-3
    return solver, x


def with_dirichlet_rows(A):
    fixed = np.arange(A.shape[0]) < EDGE
    return sp.csr_array(sp.diags(1.0 * ~fixed) @ A + sp.diags(1.0 * fixed))


def convection():
    return sparsa.gallery.convection((EDGE, EDGE), 1.0).to_scipy()


CASES = {
    "definite": (lambda: K, {}),
    "negative": (lambda: -K, {}),
    "tiny": (lambda: 1e-120 * K, {}),
    "jacobi": (lambda: K + sp.eye(ROWS) / 10, {"preconditioner": "jacobi"}),
    "singular": (lambda: sp.kronsum(neumann(EDGE), neumann(EDGE)), {}),
    "dirichlet rows": (lambda: with_dirichlet_rows(K), {}),
    "convection": (convection, {"preconditioner": "amg"}),
    "complex": (lambda: K + 0.01j * sp.eye(ROWS), {"preconditioner": "amg"}),
    "indefinite": (lambda: K - 0.02 * sp.eye(ROWS), {"method": "minres", "preconditioner": "none"}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("op", ["none", "transpose"])
@pytest.mark.parametrize("guessed", [False, True])
def test_a_smooth_sequence_takes_fewer_iterations(case, op, guessed, device):
    make, options = CASES[case]
    A = sp.csr_array(make())
    counts = []
    for solver in both(A, device, **options):
        x = None
        for step in range(12):
            right = wave(step) + (1j * wave(-2 * step) if A.dtype.kind == "c" else 0)
            right -= right.mean()
            x = solver.solve((A if op == "none" else A.T) @ right, x if guessed else None, op=op)
            assert error(x, right) < 1e-5
        counts.append(solver.report.iterations)
    assert solver.report.history[0] < 1e-6
    assert counts[1] <= 0.8 * counts[0]


def test_each_type_and_column_follows_changing_values(dtype, device):
    A = K.astype(dtype)
    solvers = both(A, device)
    for step in range(12):
        now = sp.csr_array(K + sp.diags(0.01 * (1 + wave(step))), dtype=dtype)
        right = np.column_stack([wave(step), np.zeros(ROWS), 1e6 * wave(-step)]).astype(dtype)
        for solver in solvers:
            solver.update(now)
            x = solver.solve(now @ right)
            bound = 2e-3 if np.finfo(dtype).bits == 32 else 1e-5
            assert max(error(x[:, c], right[:, c]) for c in (0, 2)) < bound
            assert not x[:, 1].any()
    assert solvers[1].report.iterations < solvers[0].report.iterations


def test_unrelated_systems_get_the_same_bits_as_without(device, rng):
    plain, warm = both(K, device)
    for _ in range(12):
        b = rng.random(ROWS)
        np.testing.assert_array_equal(warm.solve(b), plain.solve(b))


def test_it_takes_up_a_sequence_that_follows_unrelated_systems(device, rng):
    solver = sparsa.Solver(K, device=device)
    for _ in range(12):
        solver.solve(random_array(rng, ROWS))
    starts = []
    for step in range(45):
        solver.solve(K @ wave(step))
        starts.append(solver.report.history[0])
    assert min(starts[:20]) == 1 and starts[-1] < 1e-6


def test_a_repeated_solve_gives_the_same_bits(device):
    solver, x = sparsa.Solver(K, device=device), None
    first = solver.solve(K @ wave(0))
    for step in range(1, 8):
        b = K @ wave(step)
        guess = x if step % 2 else None
        x = solver.solve(b, guess)
        np.testing.assert_array_equal(solver.solve(b, guess), x)
    assert solver.report.history[0] < 1e-3
    np.testing.assert_array_equal(solver.solve(K @ wave(0)), first)


def test_a_sequence_repeats_and_a_copy_starts_afresh(device, clone):
    (solver, x), (_, again) = warmed(device), warmed(device)
    np.testing.assert_array_equal(x, again)
    b = K @ wave(8)
    np.testing.assert_array_equal(clone(solver).solve(b), sparsa.solve(K, b, device=device))


def test_a_guess_that_meets_a_stated_tolerance_comes_back_unchanged(device):
    solver, _ = warmed(device, rtol=1e-6)
    guess = wave(8) * (1 + 1e-8)
    np.testing.assert_array_equal(solver.solve(K @ wave(8), guess), guess)


def test_a_change_within_the_tolerance_still_moves_the_answer(device, rng):
    solver, x = warmed(device, rtol=1e-4)
    moved = solver.solve(K @ (x + (change := 1e-6 * random_array(rng, ROWS))))
    assert solver.report.history[0] < 1e-4
    assert np.linalg.norm(K @ (moved - x - change)) < 0.2 * np.linalg.norm(K @ change)


def test_an_operator_made_of_it_is_a_function(device):
    solver, _ = warmed(device)
    b = K @ wave(8)
    found, expected = (
        sparsa.solve(K, b, method="gmres", preconditioner=inner, maxiter=1, rtol=1e-4)
        for inner in (solver, sparsa.Solver(K, device=device))
    )
    np.testing.assert_array_equal(found, expected)


def test_memory_is_taken_only_for_a_sequence(device):
    def growth(warm_start, steps):
        before = sparsa.memory_in_use(device)
        solver = sparsa.Solver(K, device=device, warm_start=warm_start)
        for step in steps:
            solver.solve(K @ wave(step))
        return (sparsa.memory_in_use(device) - before) / (8 * ROWS)

    plain = growth("none", range(20))
    assert growth("auto", [0, 0, 0, 0]) == growth("auto", [0, 1]) == plain
    # Nine vectors, and the three that any solver takes once it needs a second run.
    assert 0 < growth("auto", range(20)) - plain < 12.2


def test_a_start_that_fails_gives_way_to_zero(device):
    """The first systems need few iterations, and the last one many more from any start."""
    modes = [np.sin(np.arange(1, EDGE + 1) * np.pi * k / (EDGE + 1)) for k in range(1, 9)]
    few = np.column_stack([np.kron(mode, mode) for mode in modes])
    solver = sparsa.Solver(K, "cg", "none", device, rtol=1e-8)
    for step in range(3):
        solver.solve(K @ few @ wave(step, 8))
    right = few @ wave(2, 8) + 1e-4 * wave(0)
    assert error(solver.solve(K @ right), right) < 1e-5
    assert [each.reason for each in solver.report.attempts] == ["stagnation", "tolerance"]


@pytest.mark.parametrize("guessed", [False, True])
def test_an_unknown_null_vector_does_not_grow(guessed, device):
    A = sp.csr_array(sp.kronsum(neumann(EDGE), neumann(EDGE)))
    solver = sparsa.Solver(A, "cg", "ic", device, rtol=1e-6, nullspace="none")
    x = None
    for step in range(100):
        scale = sp.diags(1.5 + wave(3 * step))
        solver.update(now := sp.csr_array(scale @ A @ scale))
        x = solver.solve(now @ wave(step), x if guessed else None)
        assert abs(x).max() < 100


def test_an_enclosed_flow_keeps_its_pressure(device):
    A, labels = saddle_points.flow(closed=True)
    solver = sparsa.Solver(A, preconditioner="schur", device=device)
    for step in range(16):
        right = wave(step, len(labels))
        x, pressure = solver.solve(A @ right), labels == labels[-1]
        x[pressure] -= (offset := (x - right)[pressure].mean())
        assert error(x, right, labels) < 1e-5 and abs(offset) < 10


def test_a_nearly_null_mode_is_found_as_it_is_from_zero(device):
    rng = np.random.default_rng([0, 17])
    system = treacherous.contrast(rng, 16)
    solver = sparsa.Solver(system.A, preconditioner="amg", device=device, rtol=1e-6)
    phase = rng.random(len(system.b))
    for step in range(6):
        b = system.b * (1 + np.sin(7 * phase + step / 20 * (1 + phase)) / 2)
        assert error(solver.solve(b), treacherous.by_lu(system.A, b)[1]) < 1e-5


def test_a_wrong_word_is_refused():
    with pytest.raises(ValueError, match=r'warm_start.*"none"'):
        sparsa.Solver(K, warm_start="non")
