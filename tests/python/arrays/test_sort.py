"""sort against NumPy, and unsigned arrays everywhere else."""

import numpy as np
import pytest

import sparsa
from support import poisson, require_sharing

EDGES = np.uint32([0, 1, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC00000, 0x7FFFFFFF])


def random_keys(rng, count, dtype):
    """Half are zeros, subnormals, infinities and NaNs of both signs, or the integers' limits."""
    edges = rng.choice(np.concatenate([EDGES, EDGES | np.uint32(1 << 31)]), count)
    bits = rng.integers(0, 2**32, count, dtype=np.uint32)
    return np.where(rng.random(count) < 0.5, edges, bits).view(dtype)


def stable_order(keys, descending):
    if descending:
        return len(keys) - 1 - np.argsort(keys[::-1], kind="stable")[::-1]
    return np.argsort(keys, kind="stable")


@pytest.fixture(params=["numpy", "torch", "jax", "cupy"])
def library(request, device):
    """Functions to and from its arrays on the device."""
    if (request.param, device == "cpu") in (("numpy", False), ("cupy", True)):
        return lambda array: sparsa.Buffer(array, device=device), np.asarray
    require_sharing(device)
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda array: module.tensor(array, device=device), lambda array: array.cpu().numpy()
    if request.param == "jax":
        place = module.devices("cpu" if device == "cpu" else "gpu")[0]
        return lambda array: module.device_put(array, place), np.asarray
    return module.array, module.asnumpy if request.param == "cupy" else np.asarray


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("kind", ["uint32", "int32", "float32"])
def test_sort_has_numpys_order_and_bits(device, rng, kind, descending):
    for count in (0, 1, 777, 100_003):
        keys = random_keys(rng, count, kind)
        order = stable_order(keys, descending)
        given = sparsa.Buffer(keys, device=device)
        alone = sparsa.sort(given, descending=descending)
        paired, positions = sparsa.sort(
            given, sparsa.Buffer(np.arange(count), device=device), descending=descending
        )
        assert (type(alone), alone.device, alone.dtype) == (sparsa.Buffer, device, kind)
        assert np.asarray(alone).tobytes() == np.asarray(paired).tobytes() == keys[order].tobytes()
        np.testing.assert_array_equal(positions, order)
        assert np.asarray(given).tobytes() == keys.tobytes()


def test_sort_returns_the_callers_kind(library):
    there, back = library
    keys, values = there(np.uint32([2**32 - 1, 5, 5])), there(np.complex64([1j, 2, 3]))
    sorted_keys, sorted_values = sparsa.sort(keys, values)
    assert (type(sorted_keys), sorted_keys.dtype) == (type(keys), keys.dtype)
    assert back(sorted_keys).tolist() == [5, 5, 2**32 - 1]
    assert back(sorted_values).tolist() == [2, 3, 1j]
    assert back(keys).tolist() == [2**32 - 1, 5, 5]


def test_sort_in_place_on_the_columns_of_a_table():
    table = np.float32([[3, 0, 9], [1, 1, 9], [2, 2, 9]])
    keys, values = table[:, 0], table[:, 1]
    assert sparsa.sort(keys, values, inplace=True)[1] is values
    assert table.tolist() == [[1, 1, 9], [2, 2, 9], [3, 0, 9]]


def test_sort_names_a_bad_argument():
    keys = np.int32([2, 1])
    for wrong in ([2, 1], np.uint16([2, 1]), np.float16([2, 1]), np.float64([2, 1])):
        with pytest.raises(TypeError, match="keys must be uint32, int32 or float32"):
            sparsa.sort(wrong)
    with pytest.raises(ValueError, match="keys must be 1-D"):
        sparsa.sort(keys[None])
    with pytest.raises(ValueError, match="values must have 2 elements"):
        sparsa.sort(keys, np.zeros(3))
    for inplace in (False, True):
        with pytest.raises(TypeError, match=r"values.*not int8"):
            sparsa.sort(keys, np.int8([1, 2]), inplace=inplace)
    with pytest.raises(TypeError, match="descending"):
        sparsa.sort(keys, descending="yes")
    keys.flags.writeable = False
    with pytest.raises(ValueError, match="keys is written to, but it is read-only"):
        sparsa.sort(keys, inplace=True)
    assert keys.tolist() == [2, 1]


def test_uint32_serves_as_values_and_as_indices(library):
    there, back = library
    large = 2**32 - 1
    values, columns, offsets = (there(np.uint32(each)) for each in ([large, 2], [1, 0], [0, 1, 2]))
    matrix = sparsa.Csr((values, columns, offsets), shape=(2, 2))
    assert matrix.dtype == np.float64
    assert matrix.to_scipy().toarray().tolist() == [[0, large], [2, 0]]
    assert sparsa.dot(values, columns) == large
    assert np.asarray(sparsa.Vector(values)).tolist() == [large, 2]
    np.testing.assert_allclose(back(sparsa.Csr(poisson(1)) @ there(np.uint32([large]))), 4 * large)
    assert sparsa.permute(matrix, columns, columns).to_scipy()[1, 0] == large
    with pytest.raises(ValueError, match=str(large)):
        sparsa.Csr((values, values, offsets), shape=(2, 2))
