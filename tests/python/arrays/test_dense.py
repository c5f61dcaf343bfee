"""Vector, Dense and the dense operations."""

import copy
import gc
import pickle

import numpy as np
import pytest

import sparsa
from sparsa import _core
from support import OPS, assert_close, random_array

new_dlpack = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.2.5", reason="needs NumPy's DLPack 1.0"
)


@pytest.mark.parametrize("shape", [(5,), (0,), (3, 4), (4, 1), (0, 2), (2, 0)])
def test_round_trip(shape, device, dtype, rng):
    kind = sparsa.Vector if len(shape) == 1 else sparsa.Dense
    given = np.asfortranarray(random_array(rng, shape, dtype))
    owned = kind(given).to(device)
    for made in (owned, kind(owned), copy.copy(owned), pickle.loads(pickle.dumps(owned))):
        assert (type(made), made.shape, made.dtype, made.device) == (kind, shape, dtype, device)
        np.testing.assert_array_equal(made, given)
    assert len(owned) == shape[0]
    assert owned.astype("complex128").dtype == np.complex128
    np.testing.assert_array_equal(np.from_dlpack(owned.to("cpu")), given)


def test_zeros_and_ones(device, dtype):
    for made, expected in [
        (sparsa.Vector.zeros(3, dtype, device), np.zeros(3)),
        (sparsa.Vector.ones(3, dtype, device), np.ones(3)),
        (sparsa.Dense.zeros((2, 3), dtype, device), np.zeros((2, 3))),
    ]:
        assert (made.dtype, made.device) == (dtype, device)
        np.testing.assert_array_equal(made, expected)


def test_numpy_shares_host_memory_and_keeps_it_alive():
    given = np.arange(1000.0)
    vector = sparsa.Vector(given)
    shared, lent, copied = np.asarray(vector), np.from_dlpack(vector), np.array(vector)
    sparsa.scal(2, vector)
    del vector
    sparsa.Vector.zeros(1000)
    np.testing.assert_equal((shared, lent, copied), (2 * given, 2 * given, given))


@new_dlpack
def test_dlpack_copies_only_when_asked(device):
    vector = sparsa.Vector([1, 2], device=device)
    copied = np.from_dlpack(vector, device="cpu", copy=True)
    sparsa.scal(2, vector)
    assert list(copied) == [1, 2]
    assert list(np.from_dlpack(vector, device="cpu")) == [2, 4]
    with pytest.raises(BufferError):
        vector.__dlpack__(dl_device=(4, 0))
    with pytest.raises(ValueError, match="stream"):
        vector.__dlpack__(stream=-2)


def test_capsules_free_their_memory_whether_used_or_not():
    gc.collect()
    before = _core.memory_in_use(-1)
    vector = sparsa.Vector.zeros(1000)
    held = [vector.__dlpack__(), vector.__dlpack__(max_version=(1, 0)), np.from_dlpack(vector)]
    del vector
    while held:
        assert _core.memory_in_use(-1) >= before + 8000
        held.pop()
    assert _core.memory_in_use(-1) == before


def test_too_large_an_array_is_a_memory_error(device):
    with pytest.raises(MemoryError, match=r"\d"):
        sparsa.Vector.zeros(2**56, device=device)
    assert sparsa.nrm2(sparsa.Vector.ones(4, device=device)) == 2


@pytest.mark.parametrize("shape", [(100,), (7, 9)])
def test_level_one(shape, device, dtype, rng):
    kind = sparsa.Vector if len(shape) == 1 else sparsa.Dense
    x, y = random_array(rng, shape, dtype), random_array(rng, shape, dtype)
    own_x, own_y = kind(x, device=device), kind(y, device=device)
    alpha = 2 - 1j if dtype.kind == "c" else -1.5
    total = sparsa.dot(own_x, own_y)
    assert type(total) is (complex if dtype.kind == "c" else float)
    assert_close(dtype.type(total), np.vdot(x, y))
    assert_close(dtype.type(sparsa.nrm2(own_x)), np.linalg.norm(x))
    assert sparsa.axpy(alpha, own_x, own_y) is own_y
    assert_close(own_y, alpha * x + y)
    assert sparsa.scal(alpha, own_x) is own_x
    assert_close(own_x, alpha * x)


@pytest.mark.parametrize("op", OPS)
def test_gemv(op, device, dtype, rng):
    a = random_array(rng, (6, 4), dtype)
    y, x = (random_array(rng, size, dtype) for size in OPS[op](a).shape)
    own_a, own_x = sparsa.Dense(a, device=device), sparsa.Vector(x, device=device)
    fresh = sparsa.gemv(own_a, own_x, op=op)
    assert (type(fresh), fresh.device, fresh.dtype) == (sparsa.Vector, device, dtype)
    assert_close(fresh, OPS[op](a) @ x)
    expected = 2 * OPS[op](a) @ x - y
    assert_close(sparsa.gemv(own_a, own_x, y, alpha=2, beta=-1, op=op), expected)


@pytest.mark.parametrize("op_a", OPS)
@pytest.mark.parametrize("op_b", OPS)
def test_gemm(op_a, op_b, device, dtype, rng):
    a, b, c = (random_array(rng, shape, dtype) for shape in [(5, 3), (3, 4), (5, 4)])
    left, right = OPS[op_a](a), sparsa.Dense(OPS[op_b](b), device=device)
    fresh = sparsa.gemm(left, right, op_a=op_a, op_b=op_b)
    assert (type(fresh), fresh.device, fresh.dtype) == (sparsa.Dense, device, dtype)
    assert_close(fresh, a @ b)
    output = np.asfortranarray(c)
    sparsa.gemm(left, right, output, alpha=2, beta=3, op_a=op_a, op_b=op_b)
    assert_close(output, 2 * a @ b + 3 * c)


def test_mixed_types_and_devices(device):
    assert sparsa.dot([1, 2], sparsa.Vector([1j, 1], "complex64", device)) == 2 + 1j
    assert sparsa.dot(np.full(3, 100, "i1"), np.full(3, 100, "i1")) == 30000
    assert sparsa.nrm2([3, 4]) == 5
    y = np.ones(2, "f4")
    sparsa.axpy(2, sparsa.Vector([1, 2], device=device), y)
    assert list(y) == [3, 5]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sparsa.Vector(np.eye(2)), ValueError, "must be 1-D"),
        (lambda: sparsa.Dense(np.ones((2, 2, 2))), ValueError, "must be 2-D, not 3-D"),
        (lambda: sparsa.Vector([1j], float), TypeError, "complex"),
        (lambda: sparsa.Vector.zeros(-1), ValueError, "size"),
        (lambda: sparsa.Vector.zeros(2.5), TypeError, "size"),
        (lambda: sparsa.dot([1, 2], [1]), ValueError, "y must have shape"),
        (lambda: sparsa.axpy(1, [1, 2], np.ones(3)), ValueError, "y must have shape"),
        (lambda: sparsa.scal(1j, np.ones(2)), TypeError, "complex"),
        (lambda: sparsa.gemv(np.eye(2), [1]), ValueError, "x must have shape"),
        (lambda: sparsa.gemm(np.eye(2), np.eye(3)), ValueError, "2 columns, .* 3 rows"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
