"""SciPy's unusual matrices in our calls, and our objects in SciPy's."""

import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
import scipy.sparse as sp
import scipy.sparse.linalg as theirs
from numpy.testing import assert_allclose, assert_array_equal

import sparsa
from sparsa import linalg
from support import poisson

DENSE = poisson(4).toarray() + np.eye(16, k=2)
RIGHT = np.arange(1.0, 17)


def with_spare_room(form, factor=1):
    A = sp.bsr_array(factor * DENSE, blocksize=(2, 2)).asformat(form)
    A.data = np.concatenate([A.data, np.full_like(A.data[:3], np.nan)])
    A.indices = np.concatenate([A.indices, np.array([0, -1, 99], A.indices.dtype)])
    return A


@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
def test_spare_room_after_the_entries(form, device, tmp_path):
    A = with_spare_room(form)
    length = len(A.data)
    sp.save_npz(tmp_path / "a.npz", A)
    for matrix in (sparsa.Csr(A), sparsa.Coo(A), sparsa.read(tmp_path / "a.npz")):
        assert_array_equal(matrix.to(device).to_dense(), DENSE)
    assert_allclose(sparsa.solve(A, DENSE @ RIGHT, device=device), RIGHT)
    assert_allclose(linalg.spsolve(A, DENSE @ RIGHT), RIGHT)
    assert len(A.data) == len(A.indices) == length


@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
def test_spare_room_in_updates(form, device):
    A, twice, thrice = (with_spare_room(form, factor) for factor in (1, 2, 3))
    updates = [(twice, 2)]
    if form != "bsr":
        updates += [(thrice.data, 3), (A.data[: A.nnz], 1)]
        assert_array_equal(sparsa.Csr(A).to(device).with_values(twice.data).to_dense(), 2 * DENSE)
    for solver, call, part in [
        (sparsa.Solver(A, device=device), "solve", DENSE),
        (sparsa.Factorization(A), "solve", DENSE),
        (sparsa.TriangularSolver(A), "solve", np.tril(DENSE)),
        (sparsa.Preconditioner(A, "jacobi", device=device), "matvec", 4 * np.eye(16)),
    ]:
        for values, factor in updates:
            solver.update(values)
            assert_allclose(getattr(solver, call)(part @ RIGHT), RIGHT / factor)
        with pytest.raises(ValueError, match="values"):
            solver.update(np.ones(A.nnz + 1))


def test_offsets_past_the_arrays_are_refused():
    for form in ("csr", "csc"):
        A = sp.csr_array(DENSE).asformat(form)
        A.data, A.indices = A.data[:-1], A.indices[:-1]
        with pytest.raises(ValueError, match="offset"):
            sparsa.Csr(A)


def strided(array):
    return np.repeat(array[::-1], 2, axis=0)[::-2]


def read_only(array):
    array.flags.writeable = False
    return array


CHANGES = {
    "strided": {"data": strided, "indices": strided, "indptr": strided},
    "read-only": {"data": read_only, "indices": read_only, "indptr": read_only},
    "wide offsets": {"indptr": lambda each: each.astype(np.int64)},
    "wide indices": {"indices": lambda each: each.astype(np.int64)},
    "integers": {"data": lambda each: each.astype(np.int8)},
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
def test_arrays_that_were_replaced(form, change):
    A = sp.bsr_array(DENSE, blocksize=(2, 2)).asformat(form)
    for name, changed in CHANGES[change].items():
        setattr(A, name, changed(getattr(A, name)))
    assert_array_equal(sparsa.Csr(A).to_dense(), DENSE)


def test_flags_that_no_longer_hold():
    A = sp.csr_array(np.array([[1.0, 2, 3]]))
    assert A.has_canonical_format
    A.indices[:] = [2, 0, 2]
    assert_array_equal(sparsa.Csr(A).to_dense(), [[2, 0, 4]])


@pytest.mark.parametrize("width", [2, 4, 7])
def test_diagonals_of_any_width_and_offset(width):
    A = sp.dia_array((np.arange(1.0, 4 * width + 1).reshape(4, -1), [1, -9, 0, 6]), shape=(3, 4))
    assert_array_equal(sparsa.Csr(A).to_dense(), A.toarray())


@pytest.mark.parametrize("kind", ["amg", "ilu", "jacobi"])
def test_newton_krylov_takes_a_preconditioner(kind, device):
    A, right = poisson(12), np.sin(np.arange(144.0))
    inverse = sparsa.Preconditioner(A, kind, device=device)
    before, load = inverse @ right, A @ right + right**3 / 10
    found = scipy.optimize.newton_krylov(
        lambda u: A @ u + u**3 / 10 - load, np.zeros(144), inner_M=inverse, f_tol=1e-9
    )
    assert_allclose(found, right, atol=1e-7)
    assert_array_equal(inverse @ right, before)


def operators():
    by_functions = linalg.LinearOperator((16, 16), DENSE.__matmul__, DENSE.T.__matmul__)
    return [by_functions, linalg.aslinearoperator(sparsa.Csr(DENSE))]


@pytest.mark.filterwarnings("ignore:Trace of LinearOperator")
@pytest.mark.parametrize("ours", operators(), ids=["functions", "matrix"])
def test_scipy_knows_our_operator_for_one(ours, clone):
    expected = scipy.linalg.expm(DENSE) @ RIGHT
    assert_allclose(theirs.expm_multiply(ours, RIGHT), expected)
    assert_allclose(theirs.expm_multiply(clone(ours), RIGHT, 0, 1, 3, traceA=64)[-1], expected)

    other = theirs.aslinearoperator(DENSE)
    assert_allclose((other + ours) @ RIGHT, 2 * DENSE @ RIGHT)
    assert_allclose((other @ ours) @ RIGHT, DENSE @ DENSE @ RIGHT)
    b = DENSE @ RIGHT
    assert_allclose(theirs.gmres(ours, b, rtol=1e-12)[0], RIGHT)
    fit = scipy.optimize.least_squares(lambda x: ours @ x - b, np.ones(16), lambda x: ours)
    assert_allclose(fit.x, RIGHT, rtol=1e-5)
    assert_allclose(scipy.optimize.lsq_linear(ours, b, lsmr_tol=1e-12).x, RIGHT, rtol=1e-5)
