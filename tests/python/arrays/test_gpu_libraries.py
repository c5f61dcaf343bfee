"""Exchange with CuPy and PyTorch."""

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from sparsa import _core
from support import (
    assert_close,
    assert_matrix,
    neumann,
    poisson,
    random_array,
    random_sparse,
    residual,
    rigid_body_modes,
    run_python,
    tridiagonal,
)


@pytest.fixture
def cupy(cuda):
    return pytest.importorskip("cupy")


@pytest.fixture
def cusp(cupy):
    return pytest.importorskip("cupyx.scipy.sparse")


@pytest.fixture
def write_late(cupy):
    """Queues, on the current stream, a long wait and then `array[index] = value`."""
    kernel = cupy.RawKernel(
        """extern "C" __global__ void write_late(double* array, int index, double value) {
            const long long start = clock64();
            while (clock64() - start < 200000000) {}
            array[index] = value;
        }""",
        "write_late",
    )
    kernel.compile()
    return lambda array, index, value: kernel((1,), (1,), (array, np.int32(index), float(value)))


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_cupy_matrices(form, cupy, cusp, cuda, dtype, rng):
    reference = random_sparse(rng, (9, 6), dtype)
    given = getattr(cusp, f"{form}_matrix")(sp.csr_matrix(reference).asformat(form))
    matrix = sparsa.Csr(given)
    assert (matrix.device, matrix.dtype) == (cuda, dtype)
    x = random_array(rng, 6, dtype)
    y = matrix @ cupy.asarray(x)
    assert (type(y), y.dtype) == (cupy.ndarray, dtype)
    assert_close(y.get(), reference @ x)
    assert_close(matrix.with_values(2 * given.data).to_dense(), 2 * reference.toarray())


def test_algebra_on_cupy_arrays_stays_on_the_gpu(cupy, cuda, rng):
    a, x = random_sparse(rng, (6, 6)).tocoo(), random_array(rng, (6, 3))
    values, rows, cols = (cupy.asarray(each[::-1].copy()) for each in (a.data, a.row, a.col))
    A, X, dense = sparsa.Csr((values, (rows, cols)), shape=(6, 6)), cupy.asarray(x), a.toarray()
    solver = sparsa.TriangularSolver(A, unit_diagonal=True)
    for result, expected in [
        (A @ X, dense @ x),
        (X.T @ A, x.T @ dense),
        (solver.solve(X), np.linalg.solve(np.tril(dense, -1) + np.eye(6), x)),
        (cupy.from_dlpack(A.diagonal()), dense.diagonal()),
    ]:
        assert type(result) is cupy.ndarray
        assert_close(result.get(), expected)
    order = cupy.arange(6)[::-1]
    for result, expected in [
        (A, dense),
        (cupy.asarray(2.0) * A, 2 * dense),
        (sparsa.scale_rows(a, X[:, 0]), x[:, :1] * dense),
        (sparsa.permute(A, order, order), dense[::-1, ::-1]),
        (A[order, 1:], dense[::-1, 1:]),
        (A[X[:, 0] > 0], dense[x[:, 0] > 0]),
    ]:
        assert_matrix(result, expected, cuda)


def test_multigrid_on_cupy_arrays(cupy, cusp, rng):
    made, coordinates = sparsa.gallery.elasticity((24, 5, 5))
    host, b = made.to_scipy(), random_array(rng, made.shape[0])
    matrix, modes = cusp.csr_matrix(sp.csr_matrix(host)), rigid_body_modes(coordinates)
    for options in ({"coordinates": coordinates}, {"near_nullspace": modes}):
        on_gpu = {name: cupy.asarray(array) for name, array in options.items()}
        M = sparsa.preconditioner(matrix, **on_gpu)
        z = M @ cupy.asarray(b)
        assert (type(z), M.hierarchy.levels[1].block_size) == (cupy.ndarray, 6)
        np.testing.assert_array_equal(z.get(), sparsa.preconditioner(host, **options) @ b)
        assert residual(host, sparsa.solve(matrix, cupy.asarray(b), **on_gpu).get(), b) <= 1e-8
    x = sparsa.solve(neumann(4), cupy.array([1.0, 0, 0, -1]), nullspace=cupy.ones(4))
    np.testing.assert_allclose(x.get(), [1.5, 0.5, -0.5, -1.5], atol=1e-7)


def test_cupy_strides_and_types(cupy):
    matrix = sparsa.Csr(tridiagonal(4))
    grid, output = cupy.arange(12.0).reshape(4, 3), cupy.full((4, 3), 7.0)
    sparsa.spmv(matrix, grid[:, 1], output[::-1, 1])
    assert output.tolist() == [[7, y, 7] for y in (13, 0, 0, -2)]
    assert (matrix @ grid[::-1, 1]).tolist() == [13, 0, 0, -2]
    for name in ("bool", "int8", "uint32", "int64", "float16", "float32", "complex64"):
        y = matrix @ cupy.ones(4, name)
        assert (y.dtype, y.tolist()) == (np.result_type(name, float), [1, 0, 0, 1])
    with pytest.raises(TypeError, match="float16"):
        sparsa.scal(2, cupy.ones(4, "float16"))
    with pytest.raises(ValueError, match="read-only"):
        sparsa.scal(2, cupy.broadcast_to(cupy.ones(1), (4,)))
    assert (sparsa.Csr(np.ones((0, 4))) @ grid[:, 0]).shape == (0,)


def test_cupy_dense_operations(cupy, dtype, rng):
    a, b = random_array(rng, (6, 5), dtype), random_array(rng, (5, 8), dtype)
    on_a, on_b = cupy.asarray(a, order="F"), cupy.asarray(b)
    assert_close(sparsa.gemm(on_a, on_b[:, ::2]).get(), a @ b[:, ::2])
    assert_close(sparsa.gemv(on_a, on_b[:, 3]).get(), a @ b[:, 3])
    assert_close(dtype.type(sparsa.dot(on_a[0], on_b[::-1, 0])), np.vdot(a[0], b[::-1, 0]))
    assert_close(sparsa.axpy(2, on_a[0], on_b[:, 0]).get(), 2 * a[0] + b[:, 0])


def test_cupy_shares_a_vectors_memory_and_keeps_it_alive(cupy, cuda):
    vector = sparsa.Vector([1, 2, 3], device=cuda)
    shared = cupy.from_dlpack(vector)
    sparsa.scal(2, vector)
    del vector
    sparsa.Vector.zeros(3, device=cuda)
    assert shared.tolist() == [2, 4, 6]
    assert cupy.from_dlpack(sparsa.Dense(cupy.ones((2, 3)).T)).tolist() == [[1, 1]] * 3


def test_a_loop_on_cupy_data_takes_no_host_memory(cupy, cusp, cuda, monkeypatch):
    reference = poisson(64)
    matrix = cusp.csr_matrix(sp.csr_matrix(reference))
    solver, x = sparsa.Solver(matrix), cupy.ones(64**2)
    assert solver.report.device == cuda
    devices, allocate = set(), _core.allocate
    monkeypatch.setattr(_core, "allocate", lambda *a: devices.add(a[4]) or allocate(*a))
    for step, unit in [(1, 1), (2, 1), (3, 1j)]:
        solver.update(step * matrix.data)
        b = unit * x
        x = solver.solve(b, x0=x)
        assert type(x) is cupy.ndarray
        assert residual(step * reference, x.get(), b.get()) < 1.001e-8
    assert devices == {0}


def test_a_solve_waits_for_a_non_blocking_stream(cupy, write_late, cuda):
    solver = sparsa.Solver(tridiagonal(5), device=cuda)
    solver.solve(np.ones(5))
    with cupy.cuda.Stream(non_blocking=True):
        b = cupy.zeros(5)
        write_late(b, 4, 6)
        x = solver.solve(b).copy().get()
    np.testing.assert_allclose(x, [1, 2, 3, 4, 5])


@pytest.mark.parametrize("way", ["result", "output", "dlpack"])
def test_a_non_blocking_stream_waits_for_sparsa(way, cupy, write_late, cuda):
    matrix, vector = sparsa.Csr(np.eye(1)).to(cuda), sparsa.Vector.zeros(1, device=cuda)
    x, y, seen = cupy.from_dlpack(vector), cupy.zeros(1), cupy.zeros(1)
    stream = cupy.cuda.Stream(non_blocking=True)
    # The first round loads kernels and fills pools, which would synchronise by accident.
    for value in (1, 2):
        cupy.cuda.Device().synchronize()
        write_late(x, 0, value)  # on the default stream, so it holds sparsa's work back
        with stream:
            if way == "dlpack":
                result = cupy.from_dlpack(matrix @ vector)
            else:
                result = sparsa.spmv(matrix, x, y if way == "output" else None)
            cupy.add(result, 0, out=seen)
        stream.synchronize()
        assert seen.tolist() == [value]


def test_a_matrix_goes_back_to_cupy(cupy, cusp, device, dtype, rng):
    reference = random_sparse(rng, (7, 5), dtype)
    for form, kind in [(sparsa.Csr, cusp.csr_matrix), (sparsa.Coo, cusp.coo_matrix)]:
        with cupy.cuda.Stream(non_blocking=True):
            matrix = form(reference).to(device).to_cupy()
            assert type(matrix) is kind
            assert_close(matrix.toarray().get(), reference.toarray())
    assert sparsa.Vector([1], device=cupy.ones(1).device).device == "cuda:0"


@pytest.mark.parametrize("width", ["int8", "uint16", "uint32", "int64", "uint64"])
def test_cupy_indices_of_any_width(width, cupy, cuda):
    arrays = cupy.array([2.0, 3]), cupy.array([1, 0], width), cupy.arange(3, dtype=width)
    assert_matrix(sparsa.Csr(arrays, shape=(2, 2)), np.array([[0, 2.0], [3, 0]]), cuda)


@pytest.mark.parametrize("call", ["solve", "product", "conversion"])
def test_work_is_ordered_on_pytorchs_stream(call, cuda):
    torch = pytest.importorskip("torch")
    matrix = sparsa.Csr(tridiagonal(5)).to(cuda)
    solver = sparsa.Solver(matrix)
    dtype = torch.float16 if call == "conversion" else torch.float64
    with torch.cuda.stream(torch.cuda.Stream()):
        # The first round loads kernels and fills pools, which would synchronise by accident.
        for scale in (1, 2):
            b = torch.zeros(5, dtype=dtype, device=cuda)
            torch.cuda._sleep(200_000_000)
            b[4:].fill_(6 * scale)
            x = (solver.solve(b) if call == "solve" else matrix @ b) / scale
            expected = [1, 2, 3, 4, 5] if call == "solve" else [0, 0, 0, -6, 12]
            assert x.tolist() == pytest.approx(expected)


def test_solves_outlast_a_thread_that_waits_for_the_whole_device(cupy, cuda):
    script = """if True:
        import contextlib, threading
        import cupy, numpy as np, sparsa
        A, b, done = sparsa.gallery.poisson((64, 64), device="cuda"), np.ones(64**2), []
        sparsa.solve(A, b, device="cuda")

        def wait():
            while not done:
                with contextlib.suppress(cupy.cuda.runtime.CUDARuntimeError):
                    cupy.cuda.runtime.deviceSynchronize()

        (thread := threading.Thread(target=wait)).start()
        try:
            answers = [sparsa.solve(A, b, device="cuda") for _ in range(5)]
        finally:
            done.append(True)
            thread.join()
        print(max(np.linalg.norm(b - A.to_scipy() @ x) / 64 for x in answers))
    """
    result = run_python("-c", script)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) < 1.001e-8


def test_a_device_that_fills_up_during_set_up(cupy, cuda):
    matrix = sparsa.gallery.poisson((160, 160, 160), device=cuda)
    sparsa.solve(poisson(64), np.ones(64**2), device=cuda)
    blocks, size = [], 2**34
    # Room for the first arrays of the set-up, but not for all.
    spare = cupy.cuda.runtime.malloc(2**27)
    try:
        while size >= 2**24:
            try:
                blocks.append(cupy.cuda.runtime.malloc(size))
            except cupy.cuda.runtime.CUDARuntimeError:
                size //= 2
        cupy.cuda.runtime.free(spare)
        with pytest.raises(MemoryError, match=r"\d+ bytes"):
            # Enough solvers to use up what earlier tests left in the pool.
            [sparsa.Solver(matrix, preconditioner="amg") for _ in range(100)]
        b = np.ones(64**2)
        assert residual(poisson(64), sparsa.solve(poisson(64), b, device=cuda), b) <= 1e-8
    finally:
        for block in blocks:
            cupy.cuda.runtime.free(block)


@pytest.mark.parametrize("method", ["cg", "bicgstab", "gmres", "minres"])
@pytest.mark.parametrize("non_blocking", [False, True])
def test_cupy_operators_get_cupy_arrays(method, non_blocking, cupy, cusp, cuda, rng):
    linalg = pytest.importorskip("cupyx.scipy.sparse.linalg")
    reference, b, kinds = poisson(12), rng.random(144), set()
    matrix = cusp.csr_matrix(sp.csr_matrix(reference))

    def multiply(x):
        kinds.add(type(x))
        return matrix @ x

    def quarter(r):
        kinds.add(type(r))
        return r / 4

    product = linalg.LinearOperator(matrix.shape, multiply, dtype=float)
    inverse = linalg.LinearOperator(matrix.shape, quarter, dtype=float)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=non_blocking):
        for system, given, rhs in [
            (product, inverse, b),
            (product, quarter, cupy.asarray(b)),
            (matrix, quarter, cupy.asarray(b)),
            (product, cupy.eye(144) / 4, cupy.asarray(b)),
        ]:
            solver = sparsa.Solver(system, method, given)
            x = solver.solve(rhs)
            assert (type(x), kinds, solver.report.device) == (type(rhs), {cupy.ndarray}, cuda)
            assert residual(reference, cupy.asnumpy(x), b) < 1.01e-8
