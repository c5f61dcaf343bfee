"""sparsa.jax, against finite differences and dense algebra."""

import doctest
import gc
import signal
import sys
import time
import weakref

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from gradient_support import exact_gradients, flow, shuffled_triplets
from support import neumann, random_array, require_sharing

jax = pytest.importorskip("jax", reason="JAX is not installed")
import jax.numpy as jnp  # noqa: E402
from jax.experimental import sparse  # noqa: E402
from jax.test_util import check_grads  # noqa: E402

# It reads the keywords of sparsa.Solver, so it comes before any test patches that.
import sparsa.jax  # noqa: E402


@pytest.fixture(autouse=True)
def place(device):
    require_sharing(device)
    try:
        where = jax.devices(device.partition(":")[0])[0]
    except RuntimeError:
        pytest.skip("this JAX has no CUDA")
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", True)
    with jax.default_device(where):
        yield where
    jax.config.update("jax_enable_x64", before)


def close(actual, expected, tolerance=1e-7):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("kind", ["float64", "complex128"])
def test_slogdet_and_its_derivatives(kind, rng):
    values, rows, cols = shuffled_triplets(rng, kind)
    solver = sparsa.jax.Solver(sparsa.Csr((np.ones(len(rows)), (rows, cols)), shape=(5, 5)))
    many = jnp.stack([values, -values])

    def dense(values):
        return tuple(jnp.linalg.slogdet(jnp.zeros((5, 5), kind).at[rows, cols].add(values)))

    def results(slogdet):
        def loss(values):
            sign, size = slogdet(values)
            return size + jnp.imag(sign)

        change = jax.jvp(loss, (many[0],), (many[1] ** 2,))[1]
        return *jax.vmap(slogdet)(many), jax.jit(jax.vmap(jax.grad(loss)))(many), change

    pairs = zip(results(lambda v: solver.slogdet(values=v)), results(dense), strict=True)
    for ours, theirs in pairs:
        assert ours.dtype == theirs.dtype
        close(ours, theirs)


def test_slogdet_of_a_traced_matrix():
    A = sparse.BCOO.fromdense(jnp.array([[0, 2], [4, 1]], jnp.float32), nse=4)

    def size(values):
        return sparsa.jax.slogdet(sparse.BCOO((values, A.indices), shape=A.shape))[1]

    value, gradient = jax.jit(jax.value_and_grad(size))(A.data)
    close(value, np.log(8), 1e-6)
    close(gradient, [0.5, 0.25, 0, 0], 1e-6)


def test_the_gradient_of_a_diagonal_system(dtype, place, device):
    jax.config.update("jax_enable_x64", np.finfo(dtype).bits == 64)
    solver = sparsa.jax.Solver(np.eye(2), device=device)
    values, b = jnp.array([2, 4], dtype), jnp.array([2, 8], dtype)
    x = solver.solve(b, values=values)
    assert (x.dtype, x.devices()) == (dtype, {place})
    close(x, [1, 2])
    gradient = jax.jit(jax.grad(lambda v, b: solver.solve(b, values=v).sum().real, (0, 1)))
    close(gradient(values, b), [[-0.5, -0.5], [0.5, 0.25]])


@pytest.mark.parametrize(("kind", "shape"), [("float64", (5, 2)), ("complex128", (5,))])
def test_check_grads_on_a_nonsymmetric_system(kind, shape, device, rng):
    values, rows, cols = shuffled_triplets(rng, kind)
    matrix = sp.coo_array((values, (rows, cols)))
    solver = sparsa.jax.Solver(matrix, device=device, preconditioner="ilu", rtol=1e-13)
    b = random_array(rng, shape, kind)
    close(solver.solve(b), np.linalg.solve(matrix.toarray(), b))
    check_grads(lambda v, b: solver.solve(b, values=v), (values, b), 2, ("fwd", "rev"))


@pytest.mark.parametrize("form", [sparse.BCOO, sparse.BCSR])
def test_jax_matrices_as_arguments_of_jit(form, device, rng):
    b, weights = rng.standard_normal((2, 5))
    loss = jax.jit(sparse.value_and_grad(lambda A: weights @ sparsa.jax.solve(A, b, device=device)))
    # The compiled function gets another pattern each time, padded to one length.
    for k in (1, -2):
        dense = np.diag(np.arange(3.0, 8)) + np.eye(5, k=k)
        value, gradient = loss(form.fromdense(dense, nse=11))
        close(value, weights @ np.linalg.solve(dense, b))
        expected = exact_gradients(sp.coo_array(dense), b, weights)[0]
        close(gradient.data, np.pad(expected, (0, 11 - len(expected))))


def test_vmap(device, rng):
    values, rows, cols = shuffled_triplets(rng, "float64")
    matrix = sp.coo_array((values, (rows, cols)))
    solver = sparsa.jax.Solver(matrix, device=device)
    inverse, many = np.linalg.inv(matrix.toarray()), rng.standard_normal((3, 5, 2))
    close(jax.vmap(solver.solve)(many), inverse @ many)
    assert len(solver.report.columns) == 6
    close(jax.jacrev(solver.solve)(many[0, :, 0]), inverse)

    # The backward solves then come after the solver has moved on.
    factors, (b, weights) = np.array([1.0, 2, -3]), many[0].T
    gradient = jax.vmap(jax.grad(lambda v: weights @ solver.solve(b, values=v)))
    expected = [exact_gradients(factor * matrix, b, weights)[0] for factor in factors]
    close(gradient(np.outer(factors, values)), expected)


def test_a_compiled_loop_sets_up_once(device, rng, monkeypatch):
    calls = []
    for name in ("__init__", "update"):

        def counted(*arguments, name=name, call=getattr(sparsa.Solver, name), **options):  # noqa: B008
            calls.append(name)
            return call(*arguments, **options)

        monkeypatch.setattr(sparsa.Solver, name, counted)
    matrix, (b, weights) = flow(32), rng.standard_normal((2, 1024))
    solver = sparsa.jax.Solver(matrix, device=device, rtol=1e-10)
    gradient = jax.jit(jax.grad(lambda v: weights @ solver.solve(b, values=v)))
    for factor in (1, 2, 3):
        found = gradient(factor * matrix.data).block_until_ready()
    close(found, exact_gradients(3 * matrix, b, weights)[0])
    assert calls == ["__init__", "update", "update"]
    assert (solver.report.preconditioner, solver.report.device) == ("amg", device)


def test_a_gradient_needs_no_room_for_every_entry_of_every_column():
    size, columns = 100, 64
    solver = sparsa.jax.Solver(np.ones((size, size)))
    gradient = jax.jit(jax.grad(lambda v, b: (solver.solve(b, values=v) ** 2).sum()))
    program = gradient.lower(jnp.ones(size**2), jnp.ones((size, columns))).compile()
    assert program.memory_analysis().temp_size_in_bytes < 8 * size**2 * columns / 4


def test_a_singular_system_has_the_gradient_of_its_pseudo_inverse(device):
    matrix, b = sp.coo_array(neumann(8)), np.arange(8) - 3.5
    gradient = jax.grad(lambda b: sparsa.jax.solve(matrix, b, device=device)[0])
    close(gradient(b), exact_gradients(matrix, b, np.eye(8)[0])[1])


def test_a_failure_is_an_error_and_the_solver_goes_on(device):
    A = sp.diags_array(np.arange(1.0, 9)) + sp.eye_array(8, k=1)
    solver = sparsa.jax.Solver(A, device=device, method="gmres", preconditioner="none", maxiter=1)
    eigenvector = np.eye(8)[0]
    gradient = jax.grad(lambda b: np.arange(8.0) ** 2 @ solver.solve(b))
    for call, b in ((jax.jit(solver.solve), np.ones(8)), (gradient, eigenvector)):
        with pytest.raises(jax.errors.JaxRuntimeError, match="ConvergenceError.*maxiter"):
            call(b).block_until_ready()
    with pytest.raises(sparsa.ConvergenceError, match="maxiter") as caught:
        solver.solve(np.ones(8))
    assert isinstance(caught.value.x, jax.Array)
    close(solver.solve(eigenvector), eigenvector)


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()], ids=repr)
def test_outside_jit_an_exception_arrives_unchanged(error, device):
    def fail(r):
        raise error

    solver = sparsa.jax.Solver(flow(4), device=device, preconditioner=fail)
    with pytest.raises(type(error)) as caught:
        solver.solve(np.ones(16))
    assert caught.value is error


def test_a_guess_saves_iterations_and_changes_no_derivative(device, rng):
    matrix, b = flow(4), rng.standard_normal((16, 2))
    solver = sparsa.jax.Solver(matrix, device=device, method="gmres", rtol=1e-12)
    x = np.linalg.solve(matrix.toarray(), b)
    close(jax.jit(jax.vmap(solver.solve, 1, 1))(b, x), x)
    assert solver.report.iterations == 0
    close(jax.vmap(solver.solve, (1, None), 1)(b, x[:, 0]), x)
    check_grads(lambda v, b: solver.solve(b, x + b, values=v), (matrix.data, b), 2, ("fwd", "rev"))


@pytest.mark.parametrize("form", [sp.coo_array, sparse.BCOO.fromdense], ids=["SciPy", "BCOO"])
def test_a_solver_is_copied_with_its_options(form, clone, device):
    twin = clone(sparsa.jax.Solver(form(np.diag([2.0, 4])), method="gmres", device=device))
    assert repr(twin) == "<sparsa.jax.Solver 2 rows, not set up yet>"
    close(twin.solve([2, 8]), [1, 2])
    assert repr(twin).startswith("<sparsa.jax.Solver 2 rows, float64, gmres")


def test_a_solver_frees_its_set_up():
    solver = sparsa.jax.Solver(np.eye(2))
    jax.grad(lambda b, solver: solver.solve(b).sum())(np.ones(2), solver).block_until_ready()
    watched = weakref.ref(solver._solver._solver)
    del solver
    for _ in range(3):
        jnp.ones(1).block_until_ready()
        gc.collect()
    assert watched() is None


def test_a_compiled_program_outlives_its_solver():
    solver = sparsa.jax.Solver(np.diag([2.0, 4]))
    b, watched = jnp.array([2.0, 8]), weakref.ref(solver)
    compiled = jax.jit(lambda b: watched().solve(b)).lower(b).compile()
    close(compiled(b), [1, 2])
    del solver
    gc.collect()
    assert watched() is None
    close(compiled(b), [1, 2])


def test_empty_and_bad_arguments():
    solver = sparsa.jax.Solver(np.eye(2))
    assert solver.solve(np.ones((2, 0))).shape == (2, 0)
    for error, words, call in [
        (ValueError, r"b must have shape \(2,\)", lambda: solver.solve(np.ones(3))),
        (TypeError, "b must be a dense", lambda: solver.solve("text")),
        (ValueError, "values must have shape", lambda: solver.solve([1, 1], values=[1])),
        (ValueError, "x0 must have shape", lambda: solver.solve([1, 1], [1])),
        (TypeError, "x0 is complex", lambda: solver.solve([1, 1], [1j, 1])),
        (TypeError, "rtol must be", lambda: sparsa.jax.Solver(np.eye(2), rtol="small")),
        (ValueError, "square", lambda: sparsa.jax.Solver(np.ones((2, 3)))),
        (TypeError, "BCOO", lambda: jax.jit(sparsa.jax.solve)(np.eye(2), np.ones(2))),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_docstring_examples():
    failed, tried = doctest.testmod(sparsa.jax)
    assert (failed, tried > 2) == (0, True)


def test_a_result_on_a_gpu_is_in_xlas_own_memory(device, place):
    """XLA gives borrowed memory back while the work that reads it is still queued."""
    A, ones = sparsa.Csr(2 * np.eye(500)).to(device), jnp.ones(500)
    A @ ones
    before = sparsa.memory_in_use(device)
    y = A @ ones
    assert y.devices() == {place}
    close(y, np.full(500, 2.0))
    # XLA may let go of what it borrowed on another thread.
    deadline = time.monotonic() + 10
    while device != "cpu" and sparsa.memory_in_use(device) > before:
        assert time.monotonic() < deadline
        gc.collect()
        (ones + 1).block_until_ready()
    close(jax.jit(lambda z: z + A @ ones)(y), np.full(500, 4.0))


def test_a_failure_after_successes_is_still_the_solvers_own(device):
    A = sp.diags_array(np.arange(1.0, 9)) + sp.eye_array(8, k=1)
    solver = sparsa.jax.Solver(A, device=device, method="gmres", preconditioner="none", maxiter=1)
    for _ in range(3):  # JAX then calls the compiled program by another route
        close(solver.solve(np.eye(8)[0]), np.eye(8)[0])
    with pytest.raises(sparsa.ConvergenceError, match="maxiter"):
        solver.solve(np.ones(8))


@pytest.mark.skipif(sys.gettrace() is not None, reason="a debugger or coverage has the hook")
def test_ctrl_c_under_jit_is_no_ordinary_error(device):
    interrupting = []

    def inverse(r):
        if interrupting:
            signal.default_int_handler(signal.SIGINT, None)
        return r

    solver = sparsa.jax.Solver([[4.0, -1], [-1, 4.5]], device=device, preconditioner=inverse)
    solve, b, ended = jax.jit(solver.solve), jnp.array([2.0, 8]), []
    for _ in range(2):
        interrupting.append(True)
        with pytest.raises(KeyboardInterrupt):
            try:
                solve(b).block_until_ready()
            finally:
                ended.append(sys.gettrace())
        interrupting.clear()
        for _ in range(3):
            close(solve(b), [1, 2])
    assert ended == [None, None]
