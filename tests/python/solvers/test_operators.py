"""The caller's operators, in place of the matrix and of the preconditioner."""

import gc
import signal
import textwrap
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator, splu, spsolve

import sparsa
from support import poisson, random_array, random_definite, residual, run_python, tridiagonal

KRYLOV = ["cg", "bicgstab", "gmres", "minres"]
RAMP, RAMP_RHS = np.arange(1.0, 6), np.array([0.0, 0, 0, 0, 6])


class Operator:
    """The least that counts as one."""

    def __init__(self, rows, matvec, **attributes):
        self.shape, self.matvec = (rows, rows), matvec
        vars(self).update(attributes)


@pytest.fixture(params=["matrix", "preconditioner"])
def solver_calling(request, device):
    """A solver of T(5) that calls `function(right answer, argument)` in one of the two roles."""

    def make(function, method="cg"):
        matrix = tridiagonal(5)
        if request.param == "matrix":
            given = Operator(5, lambda x: function(matrix @ np.asarray(x), x))
            return sparsa.Solver(given, method, device=device)
        return sparsa.Solver(matrix, method, lambda r: function(np.asarray(r) / 2, r), device)

    return make


@pytest.mark.parametrize("method", ["auto", *KRYLOV])
@pytest.mark.parametrize("shape", [(60,), (60, 3)])
def test_in_place_of_the_matrix(method, shape, device, dtype, rng):
    matrix, b = random_definite(rng, 60, dtype), random_array(rng, shape, dtype)
    for given in (aslinearoperator(matrix), Operator(60, matrix.dot)):
        x = sparsa.solve(given, b, method=method, device=device)
        assert (type(x), x.dtype) == (np.ndarray, dtype)
        assert residual(matrix, x, b).max() <= (2e-5 if x.real.itemsize == 4 else 1.01e-8)


INVERSES = {
    "callable": lambda a: splu(a.tocsc()).solve,
    "scipy": lambda a: LinearOperator(a.shape, splu(a.tocsc()).solve, dtype=a.dtype),
    "object": lambda a: Operator(a.shape[0], splu(a.tocsc()).solve),
    "dense": lambda a: np.linalg.inv(a.toarray()),
    "sparse": lambda a: sp.csc_array(np.linalg.inv(a.toarray())),
    "ours": lambda a: sparsa.Csr(np.linalg.inv(a.toarray())),
    "solver": lambda a: sparsa.Solver(a, "direct").solve,
}


@pytest.mark.parametrize("method", KRYLOV)
@pytest.mark.parametrize("form", INVERSES)
@pytest.mark.parametrize("kind", [float, complex])
def test_the_exact_inverse_takes_one_iteration(method, form, kind, device, rng):
    matrix, b = random_definite(rng, 30, kind), random_array(rng, (30, 2), kind)
    for system in (matrix, aslinearoperator(matrix)):
        solver = sparsa.Solver(system, method, INVERSES[form](matrix), device)
        np.testing.assert_allclose(solver.solve(b), spsolve(matrix, b), atol=1e-9)
        assert (solver.report.iterations, solver.report.preconditioner) == (1, "operator")
        assert solver.report.device == device


def test_auto_takes_cg_only_where_symmetry_is_known(device):
    matrix, halves = tridiagonal(5), np.eye(5) / 2
    for system, inverse, method in [
        (Operator(5, matrix.dot, hermitian=True), "auto", "cg"),
        (Operator(5, matrix.dot), "auto", "bicgstab"),
        (matrix, halves, "cg"),
        (matrix, halves + np.eye(5, k=1) / 9, "bicgstab"),
        (matrix, sparsa.preconditioner(matrix, "jacobi", device=device), "cg"),
        (matrix, halves.dot, "bicgstab"),
    ]:
        solver = sparsa.Solver(system, preconditioner=inverse, device=device)
        np.testing.assert_allclose(solver.solve(RAMP_RHS), RAMP, rtol=1e-6)
        assert solver.report.attempts[0].method == method


@pytest.mark.parametrize("precision", ["f4", "f8"])
def test_our_preconditioner_of_any_type_and_device_and_its_updates(precision, device):
    plain = tridiagonal(40) + 1e7 * sp.identity(40)
    matrix = plain + 1e7 * sp.diags(np.arange(40.0))
    inverse = sparsa.preconditioner(plain.astype(precision), "jacobi", device="cpu")
    solver = sparsa.Solver(matrix, "cg", inverse, device, rtol=1e-5)
    solver.solve(np.ones(40))
    assert solver.report.iterations > 10
    inverse.update(matrix)
    del inverse
    np.testing.assert_allclose(solver.solve(np.ones(40)), spsolve(matrix, np.ones(40)), rtol=1e-5)
    assert solver.report.iterations == 1


def test_it_gets_vectors_of_bs_kind_and_the_solvers_type(solver_calling, device):
    kinds = set()

    def note(answer, x):
        kinds.add((type(x), x.shape, x.dtype.name, getattr(x, "device", "cpu")))
        return answer

    solver = solver_calling(note)
    own_kind = np.ndarray if device == "cpu" else sparsa.Vector
    for b, kind, where in [
        (list(RAMP_RHS), np.ndarray, "cpu"),
        (np.outer(RAMP_RHS, [1, 1j]), np.ndarray, "cpu"),
        (sparsa.Vector(RAMP_RHS, device=device), own_kind, device),
    ]:
        kinds.clear()
        assert residual(tridiagonal(5), solver.solve(b), np.asarray(b)).max() < 1e-8
        assert kinds == {(kind, (5,), "float64", where)}


def test_real_code_gets_only_real_vectors(device):
    matrix, b = tridiagonal(5), (1 + 2j) * RAMP_RHS
    product = LinearOperator((5, 5), lambda x: matrix @ x.astype(float, casting="safe"), dtype="f8")
    for system, inverse in [(product, "auto"), (matrix, splu(matrix.tocsc()).solve)]:
        x = sparsa.solve(system, sparsa.Vector(b), preconditioner=inverse, device=device)
        np.testing.assert_allclose(x, (1 + 2j) * RAMP, rtol=1e-6)


def test_auto_works_where_the_callers_code_does(device):
    matrix = sparsa.Csr(tridiagonal(5))
    there = matrix.to(device)
    for system, inverse, where in [
        (aslinearoperator(tridiagonal(5)), "auto", "cpu"),
        (Operator(5, there.__matmul__, device=device), "auto", device),
        (matrix, lambda r: r, "cpu"),
        (there, lambda r: r, device),
        (matrix, sparsa.preconditioner(matrix, "jacobi", device=device), device),
        (there, np.eye(5), device),
    ]:
        solver = sparsa.Solver(system, preconditioner=inverse)
        np.testing.assert_allclose(solver.solve(RAMP_RHS), RAMP, rtol=1e-6)
        assert solver.report.device == where


@pytest.mark.parametrize("method", KRYLOV)
def test_it_may_keep_and_overwrite_its_argument_and_reuse_its_result(method, solver_calling):
    kept, reused = [], np.empty((10, 1))[::-2]

    def careless(answer, x):
        x[:] = -len(kept)
        kept.append(x)
        reused[:, 0] = answer
        return reused

    b = RAMP_RHS.copy()
    np.testing.assert_allclose(solver_calling(careless, method).solve(b), RAMP, rtol=1e-6)
    np.testing.assert_array_equal(b, RAMP_RHS)
    np.testing.assert_array_equal(kept, np.outer(-np.arange(len(kept)), np.ones(5)))


@pytest.mark.parametrize("method", KRYLOV)
@pytest.mark.parametrize("kind", [ZeroDivisionError, MemoryError, StopIteration, SystemExit])
def test_its_exception_arrives_intact_and_spares_the_solver(method, kind, solver_calling):
    def fail_once(answer, x):
        nonlocal calls_left
        calls_left -= 1
        if calls_left == 0:
            raise failure
        return answer

    calls_left = 0
    solver = solver_calling(fail_once, method)
    expected = solver.solve(RAMP_RHS)
    for count in range(1, 5):
        calls_left, failure = count, kind("mine")
        with pytest.raises(kind) as caught:
            solver.solve(RAMP_RHS)
        assert (caught.value, caught.traceback[-1].name) == (failure, "fail_once")
        np.testing.assert_array_equal(solver.solve(RAMP_RHS), expected)
    np.testing.assert_allclose(expected, RAMP, rtol=1e-6)


def test_ctrl_c_within_it(solver_calling):
    signals = [signal.SIGINT]

    def interrupted(answer, x):
        if signals:
            signal.raise_signal(signals.pop())
        return answer

    solver, handler = solver_calling(interrupted), signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.solve(RAMP_RHS)
    finally:
        signal.signal(signal.SIGINT, handler)
    np.testing.assert_allclose(solver.solve(RAMP_RHS), RAMP)


@pytest.mark.parametrize(
    ("spoil", "error", "words"),
    [
        (lambda y: y[1:], ValueError, r"must have shape \(5,\), not \(4,\)"),
        (lambda y: y[None], ValueError, r"must have shape \(5,\), not \(1, 5\)"),
        (lambda y: 1.0, ValueError, "must be 1-D or 2-D, not 0-D"),
        (lambda y: None, TypeError, "must be an array, not NoneType"),
        (lambda y: y * 1j, TypeError, "is complex128, but the system is float64"),
        (lambda y: y.astype(str), TypeError, "must hold numbers"),
        (lambda y: sp.csr_array(y[:, None]), TypeError, "must be a dense array"),
    ],
)
def test_a_wrong_result_is_named(spoil, error, words, solver_calling):
    with pytest.raises(error, match=f"what the (operator|preconditioner) returns {words}"):
        solver_calling(lambda answer, x: spoil(answer)).solve(RAMP_RHS)


@pytest.mark.parametrize("method", KRYLOV)
@pytest.mark.parametrize("value", [np.nan, np.inf, 0])
def test_a_useless_result_is_never_a_success(method, value, solver_calling):
    with pytest.raises((sparsa.ConvergenceError, ValueError)):
        solver_calling(lambda answer, x: np.full(5, value), method).solve(RAMP_RHS)


def test_it_cannot_use_its_own_solver(solver_calling):
    solver = solver_calling(lambda answer, x: solver.solve(x))
    with pytest.raises(ValueError, match="its own"):
        solver.solve(RAMP_RHS)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"A": aslinearoperator(np.ones((2, 3)))}, ValueError, "square, not 2 x 3"),
        ({"A": lambda x: x}, TypeError, "needs shape and matvec"),
        ({"A": Operator(2, None)}, TypeError, "matvec must be callable"),
        ({"A": Operator(2, abs, shape=2)}, TypeError, "shape must be a pair"),
        ({"A": Operator(2, abs, dtype=object)}, TypeError, "the operator must hold numbers"),
        ({"A": Operator(3, abs)}, ValueError, r"b must have shape \(3,\)"),
        ({"A": Operator(2, abs), "method": "direct"}, ValueError, "entries"),
        ({"A": Operator(2, abs), "preconditioner": "ilu"}, ValueError, "entries"),
        ({"preconditioner": abs, "method": "direct"}, ValueError, "no preconditioner"),
        ({"preconditioner": Operator(3, abs)}, ValueError, r"shape \(2, 2\), not \(3, 3\)"),
        ({"preconditioner": np.ones((2, 3))}, ValueError, r"shape \(2, 2\), not \(2, 3\)"),
        ({"preconditioner": np.ones(2)}, ValueError, "preconditioner must be 2-D"),
        ({"preconditioner": 1j * np.eye(2)}, TypeError, "preconditioner is complex128"),
        ({"preconditioner": np.full((2, 2), np.nan)}, ValueError, "preconditioner .* not finite"),
        ({"preconditioner": object()}, TypeError, "matvec, not object"),
    ],
)
def test_bad_input_is_named(arguments, error, words, device):
    with pytest.raises(error, match=words):
        sparsa.solve(**{"A": np.eye(2), "b": [1, 2], "device": device, **arguments})


def test_a_solver_keeps_its_functions_alive_and_no_longer(device):
    class Model:
        shape = (5, 5)

        def matvec(self, x):
            return tridiagonal(5) @ x

        def ignore(self, *arguments):
            return arguments[0]

    def solver_of(model):
        return sparsa.Solver(model, "cg", model.ignore, device, callback=model.ignore)

    gc.disable()
    try:
        model = Model()
        solver, watched = solver_of(model), weakref.ref(model)
        del model
        np.testing.assert_allclose(solver.solve(RAMP_RHS), RAMP)
        del solver
        assert watched() is None
    finally:
        gc.enable()
    model = Model()
    model.solver = solver_of(model)
    model.solver.solve(RAMP_RHS)
    watched = weakref.ref(model.solver)
    del model
    gc.collect()
    assert watched() is None


def test_threads_share_a_solver_and_each_gets_its_own_kind(device):
    matrix = sparsa.Csr(poisson(8))
    solver = sparsa.Solver(Operator(64, matrix.__matmul__), "cg", lambda r: r, device)

    def work(seed):
        b = np.random.default_rng(seed).random(64)
        return residual(poisson(8), solver.solve(sparsa.Vector(b) if seed % 2 else b), b)

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(12))) < 1.001e-8


def test_exit_while_a_thread_is_in_its_operator(device):
    script = f"""
        import threading, time, numpy as np, sparsa
        A, called = sparsa.gallery.poisson((30, 30)), threading.Event()

        def slowly(r):
            called.set()
            time.sleep(1e-4)
            return r

        def work():
            while True:
                sparsa.solve(A, np.ones(900), preconditioner=slowly, device="{device}")

        threading.Thread(target=work, daemon=True).start()
        called.wait()
    """
    result = run_python("-c", textwrap.dedent(script))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("kind", ["amg", "jacobi", "block_jacobi", "chebyshev", "ilu"])
@pytest.mark.parametrize("flow", [0, 1 + 0.5j], ids=["symmetric", "complex"])
def test_a_preconditioners_rmatvec_is_its_adjoint(kind, flow, device, rng):
    matrix = sp.csr_array(poisson(24) + flow * (sp.eye(576) - sp.eye(576, k=-1)))
    inverse = sparsa.Preconditioner(matrix, kind, device=device, precision="double")
    for width in (1, 40, 3):
        u, v = (random_array(rng, (576, width), complex) for _ in range(2))
        np.testing.assert_allclose(
            inverse.rmatvec(u).conj().T @ v, u.conj().T @ (inverse @ v), rtol=1e-8
        )
        inverse.update(matrix + width * sp.eye(576))


@pytest.mark.parametrize("op", ["transpose", "adjoint"])
def test_a_transposed_solve_takes_the_adjoints_of_what_it_was_given(op, device, rng):
    dense = random_array(rng, (6, 6), complex) + 4 * np.eye(6)
    inverse, b = np.linalg.inv(dense), random_array(rng, 6, complex)
    exact = (inverse.T if op == "transpose" else inverse.conj().T) @ b
    for A in (dense, aslinearoperator(dense)):
        for M in (inverse, aslinearoperator(inverse), sparsa.Preconditioner(dense, "ilu")):
            solver = sparsa.Solver(A, "gmres", M, device)
            np.testing.assert_allclose(solver.solve(b, op=op), exact)
            assert solver.report.iterations == 1


def test_a_preconditioner_of_another_precision_brings_its_adjoint(device, rng):
    dense, b = random_array(rng, (6, 6)) + 4 * np.eye(6), np.ones(6)
    inverse = sparsa.Preconditioner(dense.astype(np.float32), "ilu", device=device)
    solver = sparsa.Solver(dense, "gmres", inverse, rtol=1e-4)
    assert residual(dense.T, solver.solve(b, op="transpose"), b) < 1e-4
    assert solver.report.iterations == 1
