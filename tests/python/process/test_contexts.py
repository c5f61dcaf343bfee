"""Execution contexts, and capture in the caller's CUDA graph."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator

import sparsa
from support import neumann, poisson, random_array
from treacherous import error


@pytest.fixture
def cupy(cuda):
    return pytest.importorskip("cupy")


class CupyGraphs:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.array, self.stream = self.cupy.asarray, self.cupy.cuda.Stream(non_blocking=True)

    def capture(self, work):
        """What it returned, and a function that replays it."""
        self.cupy.cuda.Device().synchronize()
        with self.stream:
            self.stream.begin_capture()
            try:
                result = work()
            finally:
                graph = self.stream.end_capture()

        def replay():
            self.cupy.cuda.Device().synchronize()
            graph.launch(self.stream)
            self.stream.synchronize()

        return result, replay


class TorchGraphs:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        if not self.torch.cuda.is_available():
            pytest.skip("this PyTorch has no GPU")

    def array(self, host):
        return self.torch.as_tensor(host, device="cuda")

    def capture(self, work):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            result = work()
        return result, graph.replay


@pytest.fixture(params=[CupyGraphs, TorchGraphs])
def graphs(request, cuda):
    return request.param()


def on_host(array):
    return np.array(array.tolist())


def test_all_kinds_of_work_give_the_same_bits_in_a_context(device, rng):
    S, b = poisson(40), random_array(rng, 1600)

    def work():
        A, there = sparsa.Csr(S).to(device), sparsa.Vector(b, device=device)
        results = [
            A @ there,
            (A @ A).to_dense(),
            sparsa.solve(A, there, device=device),
            sparsa.solve(A, there, method="direct", device=device),
            sparsa.solve(aslinearoperator(S), b, method="cg", device=device),
            sparsa.spmv(A, there, algorithm="vendor" if device != "cpu" else "auto"),
            sparsa.gemv(A.to_dense(), there),
            sparsa.sort(sparsa.Buffer(b, "float32", device)),
        ]
        return [np.asarray(each) for each in results]

    with sparsa.Context(device):
        inside = work()
    for found, expected in zip(inside, work(), strict=True):
        np.testing.assert_array_equal(found, expected)
    assert error(S @ inside[2], b) < 1e-6


def test_threads_in_contexts_share_a_matrix_and_a_preconditioner(device):
    S = poisson(50)
    A = sparsa.Csr(S).to(device)
    M, together = sparsa.preconditioner(A, device=device), threading.Barrier(4, timeout=60)

    def work(job):
        rng = np.random.default_rng(job)
        with sparsa.Context(device):
            together.wait()
            solver = sparsa.Solver(A, "cg", M if job % 2 else "amg", device)
            for _ in range(3):
                right = random_array(rng, 2500)
                b = sparsa.spmv(A, sparsa.Vector(right, device=device), op="transpose")
                assert error(np.asarray(solver.solve(b)), right) < 1e-5
        return solver

    with ThreadPoolExecutor(4) as pool:
        solvers = list(pool.map(work, range(4)))
    for solver in solvers:  # their contexts have ended
        assert error(solver.solve(S @ np.ones(2500)), np.ones(2500)) < 1e-5


def test_threads_in_contexts_multiply_by_one_matrix_with_long_rows(device):
    S = sp.vstack([np.ones((2, 6000)), sp.eye(6000)]).tocsr()
    A, together = sparsa.Csr(S).to(device), threading.Barrier(4, timeout=60)

    def work(job):
        with sparsa.Context(device):
            x = sparsa.Vector(np.full(6000, job), device=device)
            together.wait()
            return {np.asarray(y)[0] for y in [A @ x for _ in range(100)]}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [{6000 * job} for job in range(4)]


def test_a_context_is_open_once_and_left_in_turn(device):
    first, second = sparsa.Context(device), sparsa.Context(device)
    with first, pytest.raises(ValueError, match="open already"), first:
        pass
    with first, second, pytest.raises(ValueError, match="not the last"):
        first.__exit__()
    assert (first.stream == 0) == (device == "cpu")
    with pytest.raises(TypeError, match="stream must be"):
        sparsa.Context(device, "default")


def test_a_context_is_ordered_against_the_arrays_own_streams(cupy, cuda):
    A = sparsa.Csr(sp.eye(1 << 20)).to(cuda)
    own, other = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    for stream in (cupy.cuda.Stream.null, own, other):
        with stream:
            x = cupy.zeros(1 << 20)
            with sparsa.Context(cuda, own) as context:
                assert context.stream == own.ptr
                for _ in range(20):
                    x += 1
                    x = A @ x
            assert (x == 20).all()


def test_products_and_a_preconditioner_are_captured(graphs, cuda, rng):
    S = poisson(40)
    A = sparsa.Csr(S).to(cuda)
    tree = {"type": "product", "parts": ["amg", {"type": "solver", "preconditioner": "ilu"}]}
    M = sparsa.preconditioner(A, tree)
    x, X = graphs.array(np.zeros(1600)), graphs.array(np.zeros((1600, 3), np.float32))

    def work():
        return A @ x, A @ X, M @ x

    work()
    results, replay = graphs.capture(work)
    for _ in range(2):
        gc.collect()
        # This would take the place of any memory that the graph has lost.
        assert sparsa.nrm2(sparsa.Vector(np.ones(4800), device=cuda)) > 0
        v, V = random_array(rng, 1600), random_array(rng, (1600, 3), np.float32)
        x[:], X[:] = graphs.array(v), graphs.array(V)
        replay()
        for found, expected in zip(results, (S @ v, S @ V, M @ v), strict=True):
            np.testing.assert_allclose(on_host(found), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "method, preconditioner",
    [("auto", "auto"), ("bicgstab", "jacobi"), ("gmres", "amg"), ("cg", "direct")],
)
def test_a_prepared_solve_is_captured(method, preconditioner, graphs, cuda, rng):
    S = sp.csr_array(sp.kronsum(neumann(40), neumann(40))) if method == "auto" else poisson(40)
    solver = sparsa.Solver(S, method, preconditioner, cuda)
    b = graphs.array(S @ random_array(rng, 1600))
    solver.solve(b)
    x, replay = graphs.capture(lambda: solver.solve(b))
    assert solver.report.converged
    for _ in range(2):
        right = random_array(rng, 1600)
        right -= right.mean()
        b[:] = graphs.array(S @ right)
        replay()
        assert error(on_host(x), right) < 1e-5
    b[0] = np.inf
    replay()
    assert np.isnan(on_host(x)).all()


def test_a_solve_is_captured_with_enough_iterations_after_warm_starts(graphs, cuda, rng):
    S, rates = poisson(40), rng.random(1600)
    solver = sparsa.Solver(S, "cg", "jacobi", cuda)
    for step in range(12):
        solver.solve(b := graphs.array(S @ np.cos(rates * (9 + step / 50))))
    assert solver.report.history[0] < 1e-6
    x, replay = graphs.capture(lambda: solver.solve(b))
    b[:] = graphs.array(S @ (right := random_array(rng, 1600)))
    replay()
    assert error(on_host(x), right) < 1e-5


def test_what_cannot_be_captured_is_refused_and_spoils_nothing(graphs, cuda):
    A, x = sparsa.Csr(poisson(40)).to(cuda), graphs.array(np.ones(1600))
    fresh, direct = sparsa.Solver(A), sparsa.Solver(A, "direct")
    M, y = sparsa.preconditioner(A), A @ x
    direct.solve(x)
    idle, z = sparsa.Solver(A), 1j * x
    idle.solve(x)
    idle.solve(0 * x)

    def work():
        for call, words in [
            (lambda: sparsa.nrm2(x), "waits for the GPU"),
            (lambda: fresh.solve(x), "solve once before"),
            (lambda: direct.solve(x), "needs the host"),
            (lambda: M @ x, "as many columns"),
            (lambda: A @ z, "waits for the GPU"),
            (lambda: idle.solve(x), "no iterations"),
        ]:
            with pytest.raises(sparsa.DeviceError, match=words):
                call()
        sparsa.spmv(A, x, y, alpha=2)

    graphs.capture(work)[1]()
    assert error(on_host(fresh.solve(y)), np.full(1600, 2.0)) < 1e-5
    np.testing.assert_array_equal(2 * on_host(A @ z), 1j * on_host(y))
