"""Making and converting sparse matrices."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import random_sparse, tridiagonal


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_every_scipy_format(form, kind, rng):
    dense = random_sparse(rng, (6, 8)).toarray()
    given = getattr(sp, f"{form}_{kind}")(dense)
    for matrix in (sparsa.Csr(given), sparsa.Coo(given)):
        assert (matrix.shape, matrix.dtype, matrix.device) == ((6, 8), np.float64, "cpu")
        np.testing.assert_array_equal(matrix.to_scipy().toarray(), dense)


def test_conversions(device, dtype, rng):
    reference = random_sparse(rng, (7, 5), dtype)
    dense = reference.toarray()
    matrix = sparsa.Csr(reference).to(device)
    assert (matrix.nnz, matrix.dtype, matrix.device) == (reference.nnz, dtype, device)
    assert repr(matrix) == f"<sparsa.Csr 7 x 5, {reference.nnz} entries, {dtype}, on {device}>"
    for made, expected in [
        (matrix, dense),
        (matrix.T, dense.T),
        (matrix.H, dense.conj().T),
        (matrix.astype("complex128"), dense.astype("complex128")),
        (sparsa.Coo(matrix), dense),
        (sparsa.Csr(sparsa.Coo(reference).to(device)), dense),
        (sparsa.Csr(matrix.to_dense()), dense),
    ]:
        assert (made.device, made.dtype, made.nnz) == (device, expected.dtype, reference.nnz)
        np.testing.assert_array_equal(made.to_scipy().toarray(), expected)


@pytest.mark.parametrize(
    ("given", "stored"),
    [("bool", "f8"), ("i1", "f8"), ("i4", "f8"), ("u8", "f8"), ("f2", "f4"), (">c16", "c16")],
)
def test_other_value_types(given, stored):
    matrix = sparsa.Csr(np.eye(2).astype(given))
    assert matrix.dtype == stored
    np.testing.assert_array_equal(matrix.to_dense(), np.eye(2))


@pytest.mark.parametrize("index_type", ["i1", "u2", "i4", "u4", "i8", "u8", ">i4"])
def test_any_index_type(index_type):
    columns, offsets = np.array([1, 0], index_type), np.array([0, 1, 2], index_type)
    matrix = sparsa.Csr(([3, 4], columns, offsets), shape=(2, 2))
    np.testing.assert_array_equal(matrix.to_dense(), [[0, 3], [4, 0]])


def test_coo_keeps_order_and_duplicates(device):
    triplets = sparsa.Coo(([5, 1, 2], ([2, 0, 2], [0, 2, 0])), shape=(3, 3)).to(device)
    back = triplets.to_scipy()
    assert [list(a) for a in (back.data, back.row, back.col)] == [[5, 1, 2], [2, 0, 2], [0, 2, 0]]
    assert list(sparsa.Csr(triplets).to_scipy().data) == [1, 7]


@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_array])
def test_callers_matrix_is_untouched_and_gives_the_order_of_values(form, device):
    arrays = np.array([1.0, 1, 3, 2, 7]), np.array([1, 0, 0, 1, 0]), np.array([0, 3, 5])
    given = form(arrays, shape=(2, 2), copy=True)
    for array in (given.data, given.indices, given.indptr):
        array.flags.writeable = False
    matrix = sparsa.Csr(given).to(device)
    np.testing.assert_equal((given.data, given.indices, given.indptr), arrays)
    values = np.array([10.0, 20, 30, 40, 50])
    expected = form((values, *arrays[1:]), shape=(2, 2)).toarray()
    np.testing.assert_array_equal(matrix.with_values(values).to_dense(), expected)
    np.testing.assert_array_equal(matrix.to_dense(), form(arrays, shape=(2, 2)).toarray())


@pytest.mark.parametrize(
    "preconditioner", ["auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg"]
)
def test_a_solver_takes_read_only_arrays_with_duplicates(preconditioner, device):
    lists = [1.0, 1, 3, 2, 1], [1, 0, 0, 1, 0], [0, 3, 5], [6.0, 5], [-1.0, 5, 3, 3, -1]
    *arrays, b, later = given = [np.array(each) for each in lists]
    for array in given:
        array.flags.writeable = False
    matrix = sp.csr_array(tuple(arrays), shape=(2, 2))
    solver = sparsa.Solver(matrix, preconditioner=preconditioner, device=device)
    np.testing.assert_allclose(solver.solve(b), [1, 2], rtol=1e-7)
    solver.update(later)
    np.testing.assert_allclose(solver.solve([7, 2]), [1, 1], rtol=1e-7)
    np.testing.assert_equal(given, lists)
    np.testing.assert_equal((matrix.data, matrix.indices, matrix.indptr), lists[:3])


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]
)
@pytest.mark.parametrize(
    "indices",
    [([0, 0, 1, 2], [0, 2, 1, 1]), ([2, 0, 1, 0], [1, 2, 1, 0]), ([2, 0, 2, 1], [1, 2, 1, 1])],
    ids=["sorted", "unsorted", "duplicates"],
)
def test_copies_and_pickles_keep_the_order_of_values(clone, indices, device, dtype):
    triplets = sparsa.Coo((np.array([1, -0.0, 4, 8], dtype), indices), shape=(4, 3)).to(device)
    for matrix in (triplets, sparsa.Csr(triplets)):
        matrix @ np.ones(3, complex)
        twin = clone(matrix)
        assert repr(twin) == repr(matrix)
        assert twin.to_scipy().data.tobytes() == matrix.to_scipy().data.tobytes()
        expected = sp.coo_array(([10, 20, 40, 80], indices), shape=(4, 3)).toarray()
        refilled = sparsa.Csr(twin).with_values([10, 20, 40, 80])
        np.testing.assert_array_equal(refilled.to_dense(), expected)


def test_no_memory_is_shared_with_scipy():
    given = tridiagonal(3)
    matrix = sparsa.Csr(given)
    given.data[:] = 0
    matrix.to_scipy().data[:] = 0
    np.testing.assert_array_equal(matrix.to_dense(), tridiagonal(3).toarray())


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 3), (2, 2)])
def test_no_entries(shape, device):
    for matrix in (
        sparsa.Csr(([], [], [0] * (shape[0] + 1)), shape=shape),
        sparsa.Coo(([], ([], [])), shape=shape),
        sparsa.Csr(np.zeros(shape)),
    ):
        matrix = matrix.to(device)
        assert (matrix.nnz, matrix.to_scipy().shape) == (0, shape)
        y = sparsa.spmv(matrix, np.ones(shape[1]), np.full(shape[0], np.nan))
        np.testing.assert_array_equal(y, np.zeros(shape[0]))


@pytest.mark.parametrize(
    ("matrix", "shape", "error", "words"),
    [
        (([1, 1], [0, 7], [0, 1, 2]), (2, 2), ValueError, "7"),
        (([1, 1], [0, -3], [0, 1, 2]), (2, 2), ValueError, "-3"),
        (([1, 1], [0, 1], [0, 2, 1, 2]), (3, 2), ValueError, "offset"),
        (([1], [0, 1], [0, 1, 2]), (2, 2), ValueError, "values"),
        (([1], [2**32], [0, 1]), (1, 2), ValueError, "4294967296"),
        (([1], [2**31 + 9], [0, 1]), (1, 2**31 + 10), ValueError, r"2147483647|2\^31"),
        (([1], ([5], [0])), (2, 2), ValueError, "5"),
        (([1], [0.5], [0, 1]), (1, 1), TypeError, "columns must hold integers"),
        (([1], [True], [0, 1]), (1, 2), TypeError, "columns must hold integers"),
        ((["a"], [0], [0, 1]), (1, 1), TypeError, "values must hold numbers"),
        (([1], [0], [0, 1]), None, TypeError, "needs shape"),
        (([1], [0], [0, 1]), 1, TypeError, "shape must be a pair"),
        (([1], [0], [0, 1]), (1, -1), ValueError, "columns must be at least 0"),
        (([1], [0], [0, 1]), (1, 2**70), ValueError, "under 2"),
        ((2, 2), (2, 2), TypeError, "a tuple must be"),
        (np.eye(2), (3, 3), ValueError, r"has shape \(2, 2\)"),
        ([1, 2], None, ValueError, "must be 2-D"),
        ("a.mtx", None, TypeError, "or a dense array, not str"),
    ],
)
def test_bad_input_is_named(matrix, shape, error, words):
    with pytest.raises(error, match=words):
        sparsa.Csr(matrix, shape=shape)


def test_broken_csc_offsets_are_named():
    given = sp.csc_array(np.eye(3))
    given.indptr[1] = 10**6
    with pytest.raises(ValueError, match="indptr falls at position 2"):
        sparsa.Csr(given)


def test_bad_conversions():
    matrix = sparsa.Csr([[1j]])
    with pytest.raises(TypeError, match="complex"):
        matrix.astype(float)
    with pytest.raises(TypeError, match="dtype must be"):
        matrix.astype(int)
    with pytest.raises(ValueError, match="tpu"):
        matrix.to("tpu")
    with pytest.raises(TypeError, match="device must be a name"):
        matrix.to(0)
    with pytest.raises(sparsa.DeviceError):
        matrix.to("cuda:999")
    with pytest.raises(ValueError, match="values"):
        matrix.with_values([1, 2])
