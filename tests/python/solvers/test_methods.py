"""Each method and preconditioner by name, the ends of a solve, and how the choice is reported."""

import pickle
import time

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import gmres, spsolve

import sparsa
from support import poisson, random_array, random_definite, residual, tridiagonal

KRYLOV = ["cg", "bicgstab", "gmres", "minres"]
SINGLE_LEVEL = ["jacobi", "block_jacobi", "chebyshev", "ilu", "ic"]


def shifted_poisson(m, shift):
    return sp.csr_array(poisson(m) - shift * sp.identity(m * m))


@pytest.mark.parametrize("method", [*KRYLOV, "direct"])
def test_each_method_agrees_with_scipy(method, device, dtype, rng):
    matrix, b = random_definite(rng, 60, dtype), random_array(rng, (60, 2), dtype)
    solver = sparsa.Solver(matrix, method, device=device)
    x = solver.solve(b)
    assert (x.dtype, solver.report.method) == (dtype, method)
    assert {each.method for each in solver.report.attempts} == {method}
    np.testing.assert_allclose(x, spsolve(matrix, b), atol=1e-5 if x.real.itemsize == 4 else 1e-8)


@pytest.mark.parametrize("method", KRYLOV)
@pytest.mark.parametrize("kind", SINGLE_LEVEL)
def test_each_preconditioner_by_name_and_as_an_object(method, kind, device, rng):
    matrix, b = poisson(20), rng.random(400)
    for given in (kind, sparsa.preconditioner(matrix, kind, device=device)):
        solver = sparsa.Solver(matrix, method, given, device, rtol=1e-10)
        np.testing.assert_allclose(solver.solve(b), spsolve(matrix, b), rtol=1e-7)
        assert solver.report.preconditioner == (kind if given is kind else "operator")


@pytest.mark.parametrize("kind", SINGLE_LEVEL[1:])
def test_each_preconditioner_speeds_up_scipys_gmres(kind, device, rng):
    # Pairs of unknowns that are tightly coupled, and scaled unevenly.
    scale = sp.diags(10 ** rng.random(288))
    matrix = sp.csr_array(scale @ sp.kron(poisson(12), [[1, 0.9], [0.9, 1]]) @ scale)
    b, counts = rng.random(288), []
    for inverse in (None, sparsa.preconditioner(matrix, kind, device=device)):
        steps = []
        x, _ = gmres(
            matrix, b, M=inverse, restart=288, callback=steps.append, callback_type="pr_norm"
        )
        assert residual(matrix, x, b) < 1.01e-5
        counts.append(len(steps))
    assert counts[1] < counts[0] / 2


def test_restart_is_the_length_of_a_cycle(device):
    # GMRES gains nothing on a cyclic shift until its space is the whole space.
    shift, b = np.roll(np.eye(50), 1, axis=0), np.eye(50)[0]
    options = {"method": "gmres", "preconditioner": "none", "device": device}
    np.testing.assert_allclose(sparsa.solve(shift, b, restart=50, **options), b[::-1], atol=1e-8)
    with pytest.raises(sparsa.ConvergenceError) as caught:
        sparsa.solve(shift, b, restart=5, maxiter=12, **options)
    assert caught.value.report.residual == pytest.approx(1)
    assert caught.value.report.iterations <= 12


def test_a_time_limit_ends_the_solve_with_its_best_iterate(device):
    matrix, b = tridiagonal(4000), np.ones(4000)
    solver = sparsa.Solver(
        matrix, "cg", "none", device, time_limit=0.05, callback=lambda *_: time.sleep(0.06)
    )
    with pytest.raises(sparsa.ConvergenceError, match="time_limit") as caught:
        solver.solve(b)
    assert solver.report.reason == "time_limit"
    assert solver.report.residual == pytest.approx(residual(matrix, caught.value.x, b))


@pytest.mark.parametrize("method", KRYLOV)
def test_the_callback_sees_progress_and_may_cancel_or_raise(method, device):
    matrix, b, seen = poisson(60), np.ones(3600), []
    failure = OSError("from the callback")

    def callback(iterations, residual):
        seen.append((iterations, residual))
        if wish is failure:
            raise failure
        return wish

    solver = sparsa.Solver(matrix, method, "none", device, callback=callback)
    for wish in (False, np.False_):  # noqa: B007
        seen.clear()
        with pytest.raises(sparsa.ConvergenceError, match="cancelled"):
            solver.solve(b)
        assert [(solver.report.iterations, "cancelled")] == [
            (iterations, solver.report.reason) for iterations, _ in seen
        ]
    wish = failure
    with pytest.raises(OSError) as caught:
        solver.solve(b)
    assert caught.value is failure
    wish = None
    seen.clear()
    assert residual(matrix, solver.solve(b), b) <= 1e-8
    assert seen and seen == sorted(seen)
    for iterations, estimate in seen:
        assert estimate == pytest.approx(solver.report.history[iterations])


def test_the_report_lists_each_attempt_and_the_reason_for_the_choice(device, rng):
    # Its diagonal and most of its rows' sums are positive, so only an iteration finds that it is
    # indefinite.
    matrix, b = poisson(40) - sp.diags(1.0 * (np.arange(1600) < 400)), rng.random(1600)
    solver = sparsa.Solver(matrix, device=device)
    assert solver.report.attempts == []
    assert "nothing has been solved" in str(solver.report)
    assert residual(matrix, solver.solve(b), b) <= 1e-8
    report = pickle.loads(pickle.dumps(solver.report))
    first, *_, last = report.attempts
    assert (type(first), first.method, first.reason != "tolerance") == (sparsa.Attempt, "cg", True)
    assert (last.method, last.preconditioner) == (report.method, report.preconditioner)
    assert (last.reason, last.residual) == ("tolerance", report.residual)
    assert sum(each.iterations for each in report.attempts) == report.iterations
    assert 0 < sum(each.seconds for each in report.attempts) <= report.solve_seconds
    assert "symmetric" in report.rationale
    for part in (report.message, report.rationale, f"cg with amg: {first.reason}", str(last)):
        assert part in str(report)


def test_the_rationale_follows_an_update(device):
    matrix = poisson(40)
    solver = sparsa.Solver(matrix, device=device)
    assert "not symmetric" not in solver.report.rationale
    solver.update(matrix + 0.5 * sp.tril(matrix))
    assert "not symmetric" in solver.report.rationale


@pytest.mark.parametrize(
    ("options", "error", "meant"),
    [
        ({"method": "gmers"}, ValueError, "gmres"),
        ({"method": "MINRES"}, ValueError, "minres"),
        ({"preconditioner": "ilu0"}, ValueError, "ilu"),
        ({"preconditioner": "block-jacobi"}, ValueError, "block_jacobi"),
        ({"metod": "cg"}, TypeError, "method"),
        ({"precond": "ic"}, TypeError, "preconditioner"),
        ({"M": np.eye(2)}, TypeError, "preconditioner"),
        ({"tol": 1e-3}, TypeError, "rtol"),
        ({"max_iter": 5}, TypeError, "maxiter"),
        ({"timelimit": 5}, TypeError, "time_limit"),
        ({"progress": print}, TypeError, "callback"),
    ],
)
def test_a_wrong_name_gets_the_nearest_right_one(options, error, meant):
    for call in (sparsa.Solver, lambda A, **given: sparsa.solve(A, [1, 2], **given)):
        with pytest.raises(error, match=f'did you mean "{meant}"'):
            call(np.eye(2), **options)


def test_wrong_names_in_other_calls():
    with pytest.raises(ValueError, match='did you mean "chebyshev"'):
        sparsa.preconditioner(np.eye(2), "chebychev")
    with pytest.raises(TypeError, match='did you mean "smoother"'):
        sparsa.preconditioner(np.eye(2), smother="auto")
    with pytest.raises(TypeError, match='did you mean "x0"'):
        sparsa.solve(np.eye(2), [1, 2], X0=[0, 0])
    with pytest.raises(ValueError, match='did you mean "infinity"'):
        sparsa.norm(np.eye(2), "inf")
    with pytest.raises(TypeError, match=r'"zzz": the choices are .*restart'):
        sparsa.Solver(np.eye(2), zzz=1)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("restart", 0, ValueError),
        ("restart", 2.5, TypeError),
        ("time_limit", -1, ValueError),
        ("time_limit", np.nan, ValueError),
        ("time_limit", "1", TypeError),
        ("callback", 3, TypeError),
    ],
)
def test_a_bad_value_is_named(name, value, error):
    with pytest.raises(error, match=name):
        sparsa.Solver(np.eye(2), **{name: value})
