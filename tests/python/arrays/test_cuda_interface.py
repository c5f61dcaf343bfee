"""Arrays that have only __cuda_array_interface__, as Numba's and PyCUDA's do."""

import gc
import pickle
import weakref

import numpy as np
import pytest

import sparsa
from sparsa import linalg
from sparsa._arrays import cuda_interface
from support import assert_close, random_array, random_sparse, tridiagonal


class Bare:
    """The interface of a CuPy or NumPy array, with any entries changed, and nothing else."""

    def __init__(self, array, **changes):
        self.array = array
        host = isinstance(array, np.ndarray)
        interface = array.__array_interface__ if host else array.__cuda_array_interface__
        self.__cuda_array_interface__ = {**interface, **changes}


@pytest.fixture
def cupy(cuda):
    return pytest.importorskip("cupy")


@pytest.fixture
def xp(device, request, monkeypatch):
    """Makes arrays on the device. On the CPU, their addresses pass for a GPU's."""
    if device != "cpu":
        return request.getfixturevalue("cupy")
    monkeypatch.setattr(cuda_interface, "device_at", lambda address, name: -1)
    return np


def fetched(result, xp):
    """On a GPU, by way of the result's own interface."""
    assert isinstance(result, sparsa.Vector | sparsa.Dense)
    assert hasattr(type(result), "__cuda_array_interface__")
    return np.asarray(result) if xp is np else xp.asarray(Bare(result)).get()


def test_products_read_and_write_at_any_stride(xp, device, dtype, rng):
    reference = random_sparse(rng, (7, 5), dtype)
    A, block = sparsa.Csr(reference).to(device), random_array(rng, (10, 3), dtype)
    for part in (np.s_[:5], np.s_[::2, 1], np.s_[9:4:-1, ::2]):
        y = A @ Bare(xp.asarray(block)[part])
        assert (y.device, y.dtype) == (A.device, dtype)
        assert_close(fetched(y, xp), reference @ block[part])
    assert_close(fetched(A.T @ y, xp), reference.T @ (reference @ block[part]))

    out = Bare(xp.zeros(14, dtype)[::2])
    assert sparsa.spmv(A, Bare(xp.asarray(block)[:5, 0]), out) is out
    assert_close(np.array(out.array.tolist(), dtype), reference @ block[:5, 0])


def test_a_matrix_and_its_solves(xp, device):
    reference = tridiagonal(5).tocsr()
    arrays = (Bare(xp.asarray(x)) for x in (reference.data, reference.indices, reference.indptr))
    A = sparsa.Csr(tuple(arrays), shape=(5, 5))
    assert A.device == device
    b = xp.asarray([0, 0, 0, 0, 6.0])
    for x in (
        sparsa.solve(A, Bare(b), Bare(xp.ones(5))),
        sparsa.solve(Bare(xp.asarray(reference.toarray())), Bare(b)),
        sparsa.Factorization(A).solve(Bare(b)),
    ):
        np.testing.assert_allclose(fetched(x, xp), [1, 2, 3, 4, 5])
    for x in (
        linalg.spsolve(A, Bare(b[:, None])),
        linalg.cg(linalg.aslinearoperator(A) * 1, Bare(b), rtol=1e-12)[0],
    ):
        np.testing.assert_allclose(np.asarray(x), [1, 2, 3, 4, 5])
    assert A[Bare(xp.asarray([4, 0])), :].nnz == 4


def test_an_empty_array_has_no_address(xp, device):
    y = sparsa.Csr(np.zeros((2, 0))).to(device) @ Bare(xp.zeros(0), data=(0, False))
    assert fetched(y, xp).tolist() == [0, 0]


def test_a_result_pickles_as_a_vector_and_holds_no_argument(xp, device):
    given = Bare(xp.ones(2))
    y, held = sparsa.Csr(np.eye(2)).to(device) @ given, weakref.ref(given)
    del given
    gc.collect()
    assert held() is None
    twin = pickle.loads(pickle.dumps(y))
    assert (type(twin), twin.device, np.asarray(twin).tolist()) == (sparsa.Vector, device, [1, 1])
    assert not hasattr(y.to("cpu"), "__cuda_array_interface__")


def test_what_is_refused(xp):
    A, x = sparsa.Csr(np.eye(2)), xp.ones(2)
    address = Bare(x).__cuda_array_interface__["data"][0]
    for error, words, changes in [
        (TypeError, "x holds float16", {"typestr": "<f2"}),
        (ValueError, "x has a mask", {"mask": Bare(x)}),
        (ValueError, "x is not aligned", {"data": (address + 1, False), "shape": (1,)}),
        (TypeError, "x has a malformed", {"data": None}),
        (TypeError, "x has a malformed", {"data": (0, False)}),
        (TypeError, "x has a malformed", {"strides": (8, 8)}),
    ]:
        with pytest.raises(error, match=words):
            sparsa.spmv(A, Bare(x, **changes))
    with pytest.raises(ValueError, match="read-only"):
        sparsa.spmv(A, np.ones(2), Bare(x, data=(address, True)))


def test_host_memory_is_refused():
    error = sparsa.DeviceError if sparsa.why_no_gpu() else ValueError
    with pytest.raises(error):
        sparsa.Vector(Bare(np.ones(2)))


@pytest.fixture
def write_late(cupy):
    """Queues, on the current stream, a long wait and then `array[0] = value`."""
    kernel = cupy.RawKernel(
        """extern "C" __global__ void write_late(double* array, double value) {
            const long long start = clock64();
            while (clock64() - start < 200000000) {}
            array[0] = value;
        }""",
        "write_late",
    )
    kernel.compile()
    return lambda array, value: kernel((1,), (1,), (array, float(value)))


def test_sparsa_waits_for_the_stream_that_an_array_names(cupy, write_late, cuda):
    A, x = sparsa.Csr(np.eye(1)).to(cuda), cupy.zeros(1)
    stream = cupy.cuda.Stream(non_blocking=True)
    # The first round loads kernels and fills pools, which would synchronise by accident.
    for value in (1, 2):
        cupy.cuda.Device().synchronize()
        with stream:
            write_late(x, value)
        assert np.asarray(A @ Bare(x, stream=stream.ptr)).tolist() == [value]


@pytest.mark.parametrize("way", ["named", "unnamed", "result"])
def test_the_callers_stream_waits_for_sparsa(way, cupy, write_late, cuda):
    A, stream = sparsa.Csr(np.eye(1)).to(cuda), cupy.cuda.Stream(non_blocking=True)
    x, y, seen = cupy.zeros(1), cupy.zeros(1), cupy.zeros(1)
    for value in (1, 2):
        cupy.cuda.Device().synchronize()
        write_late(x, value)  # on the default stream, so it holds sparsa's work back
        named = stream.ptr if way == "named" else None
        out = None if way == "result" else Bare(y, stream=named)
        result = sparsa.spmv(A, Bare(x, stream=1), out)
        with stream:
            cupy.add(cupy.asarray(Bare(result)) if way == "result" else y, 0, out=seen)
        stream.synchronize()
        assert seen.tolist() == [value]


@pytest.fixture
def numba_cuda(cuda):
    cuda = pytest.importorskip("numba.cuda")
    if not cuda.is_available():
        pytest.skip("Numba finds no GPU")
    return cuda


@pytest.mark.parametrize("own_stream", [False, True])
def test_numbas_own_arrays(numba_cuda, own_stream, cuda, dtype, rng):
    stream = numba_cuda.stream() if own_stream else 0

    def sent(array):
        return numba_cuda.to_device(array, stream)

    def received(result):
        assert result.device == cuda
        array = numba_cuda.as_cuda_array(result).copy_to_host()
        numba_cuda.synchronize()
        return array

    reference = tridiagonal(6).tocsr().astype(dtype)
    parts = reference.data, reference.indices, reference.indptr
    A, block = sparsa.Csr(tuple(map(sent, parts)), (6, 6)), random_array(rng, (6, 3), dtype)
    x = block[:, 1].copy()
    assert A.device == cuda
    for layout in (block, np.asfortranarray(block)):
        assert_close(received(A @ sent(layout)), reference @ block)
        assert_close(received(A @ sent(layout)[:, 1]), reference @ x)
    for solve in (sparsa.solve, linalg.spsolve):
        np.testing.assert_allclose(received(solve(A, sent(reference @ x))), x, atol=1e-3)

    out = sent(np.zeros(6, dtype))
    assert sparsa.spmv(A, sent(x), out) is out
    written = out.copy_to_host(stream=stream)
    numba_cuda.synchronize()
    assert_close(written, reference @ x)
