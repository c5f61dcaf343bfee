"""The sparse product, and through it the ways in which dense arguments come and go."""

import array

import numpy as np
import pytest

import sparsa
from support import OPS, Foreign, assert_close, random_array, random_sparse, tridiagonal


@pytest.mark.parametrize("form", [sparsa.Csr, sparsa.Coo])
@pytest.mark.parametrize("algorithm", ["auto", "vendor"])
@pytest.mark.parametrize("op", OPS)
def test_against_scipy(form, algorithm, op, device, dtype, rng):
    given = random_sparse(rng, (40, 25), dtype)
    reference = OPS[op](given)
    y, x = (random_array(rng, size, dtype) for size in reference.shape)
    alpha, beta = (2 - 1j, 0.5j) if dtype.kind == "c" else (2, -0.5)
    output = sparsa.Vector(y, device=device)
    options = {"alpha": alpha, "beta": beta, "op": op, "algorithm": algorithm}
    result = sparsa.spmv(form(given).to(device), sparsa.Vector(x).to(device), output, **options)
    assert result is output
    assert_close(output, alpha * (reference @ x) + beta * y)


def test_result_is_of_the_callers_kind_and_lives_with_x(device):
    x = np.arange(1.0, 6)
    for matrix in (sparsa.Csr(tridiagonal(5)), sparsa.Csr(tridiagonal(5)).to(device)):
        for host in (x, list(x), tuple(x), array.array("d", x), range(1, 6), np.ma.array(x)):
            y = matrix @ host
            assert type(y) is np.ndarray
            assert list(y) == [0, 0, 0, 0, 6]
        for where in {"cpu", device}:
            vector = sparsa.Vector(x, device=where)
            for y in [matrix @ vector, *([] if "vulkan" in where else [matrix @ Foreign(vector)])]:
                assert (type(y), y.device) == (sparsa.Vector, where)
                assert list(np.asarray(y)) == [0, 0, 0, 0, 6]


def test_result_goes_through_an_unknown_librarys_namespace():
    class Standard(Foreign):
        def __array_namespace__(self):
            return self

        def from_dlpack(self, source):
            return Standard(np.from_dlpack(source))

    y = sparsa.Csr([[2, 1]]) @ Standard(np.ones(2))
    assert isinstance(y, Standard)
    assert list(y.array) == [3]


@pytest.mark.parametrize("x_type", [*"?bBhiIlLefdFD", ">f4", ">i4", ">c16"])
def test_types_promote_as_in_numpy(x_type, device, dtype):
    dense = np.array([[1, 2], [0, 3]], dtype)
    x = np.array([1, 1], x_type)
    matrix = sparsa.Csr(dense).to(device)
    for given in (x, Foreign(x)) if x.dtype.isnative else (x,):
        y = np.asarray(matrix @ given)
        assert y.dtype == (dense @ x).dtype
        assert list(y) == [3, 3]


def test_a_complex_coefficient_promotes(device):
    y = sparsa.spmv(sparsa.Csr(np.eye(2, dtype="f4")).to(device), np.ones(2, "f4"), alpha=1j)
    assert (y.dtype, list(y)) == (np.complex64, [1j, 1j])


@pytest.mark.parametrize("wrap", [np.asarray, Foreign])
def test_strides(wrap, device):
    matrix = sparsa.Csr(tridiagonal(4)).to(device)
    grid = np.arange(12.0).reshape(4, 3)
    output = np.full((4, 3), 7.0)
    sparsa.spmv(matrix, wrap(grid[:, 1]), wrap(output[::-1, 1]))
    np.testing.assert_array_equal(output, [[7, y, 7] for y in (13, 0, 0, -2)])
    assert list(np.asarray(matrix @ wrap(grid[::-1, 1]))) == [13, 0, 0, -2]
    assert list(matrix @ np.broadcast_to(2.0, 4)) == [2, 0, 0, 2]


def test_awkward_memory_is_read_and_written(device):
    matrix = sparsa.Csr(tridiagonal(5)).to(device)
    unaligned = np.zeros(41, "u1")[1:].view("f8")
    field = np.zeros(5, [("value", "f8"), ("tag", "i4")])["value"]
    for x in (unaligned, field, np.zeros(5, ">f8"), np.zeros(5, "f2"), np.zeros(5, "f4")):
        x[:] = [1, 2, 3, 4, 5]
        assert sparsa.spmv(matrix, x, x, beta=1) is x
        assert list(x) == [1, 2, 3, 4, 11]


def test_a_producer_from_before_dlpack_1():
    class Old(Foreign):
        def __dlpack__(self, stream=None):
            return self.array.__dlpack__(stream=stream)

    y = np.zeros(1)
    sparsa.spmv([[2, 1]], Old(np.ones(2)), Old(y))
    assert list(y) == [3]


def test_read_only_is_an_input_but_no_output(device):
    matrix = sparsa.Csr(tridiagonal(2)).to(device)
    for frozen in (np.ones(2), np.ones(2, ">f8")):
        frozen.flags.writeable = False
        assert list(matrix @ frozen) == [1, 1]
        with pytest.raises(ValueError, match="y .* read-only"):
            sparsa.spmv(matrix, [1, 2], frozen)
        assert list(frozen) == [1, 1]


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs DLPack 1.0")
def test_dlpacks_read_only_flag():
    frozen = np.ones(1)
    frozen.flags.writeable = False
    assert sparsa.nrm2(Foreign(frozen)) == 1
    with pytest.raises(ValueError, match="read-only"):
        sparsa.scal(2, Foreign(frozen))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"x": [1, 2]}, ValueError, r"x must have shape \(3,\), not \(2,\)"),
        ({"x": np.ones((3, 2))}, ValueError, "x must be 1-D"),
        ({"x": 1.0}, ValueError, "x must be 1-D"),
        ({"x": None}, TypeError, "x must be an array"),
        ({"x": [1, [2], 3]}, ValueError, "x is not an array"),
        ({"x": ["a", "b", "c"]}, TypeError, "x must hold numbers"),
        ({"x": tridiagonal(3)}, TypeError, "x must be a dense array"),
        ({"y": np.ones(3)}, ValueError, r"y must have shape \(2,\)"),
        ({"y": [0.0, 0.0]}, TypeError, "y .* must be an array, not list"),
        ({"y": np.ones(2, int)}, TypeError, "y .* int64"),
        ({"y": np.ones(2), "alpha": 1j}, TypeError, "complex, but y is float64"),
        ({"beta": 1}, ValueError, "beta must be 0"),
        ({"alpha": "2"}, TypeError, "alpha must be a number"),
        ({"op": "T"}, ValueError, "op must be one of"),
        ({"algorithm": "fast"}, ValueError, "algorithm must be one of"),
    ],
)
def test_bad_input_is_named(arguments, error, words):
    with pytest.raises(error, match=words):
        sparsa.spmv(sparsa.Csr(np.ones((2, 3))), **{"x": np.ones(3), **arguments})
