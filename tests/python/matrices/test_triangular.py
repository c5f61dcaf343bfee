"""Triangular solves, against dense ones."""

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import OPS, assert_close, random_array, random_sparse, tridiagonal


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("unit_diagonal", [True, False])
@pytest.mark.parametrize("op", OPS)
def test_against_numpy(lower, unit_diagonal, op, device, dtype, rng):
    dense = random_sparse(rng, (20, 20), dtype).toarray() / 4 + 2 * np.eye(20, dtype=dtype)
    triangle = np.tril(dense) if lower else np.triu(dense)
    if unit_diagonal:
        np.fill_diagonal(triangle, 1)
    matrix = sparsa.Csr(dense).to(device)
    solver = sparsa.TriangularSolver(matrix, lower=lower, unit_diagonal=unit_diagonal, op=op)
    for b in (random_array(rng, 20), random_array(rng, (3, 20), complex).T):
        x = solver.solve(b)
        assert x.dtype == (dtype if b.ndim == 1 else np.result_type(dtype, np.complex64))
        assert_close(x, np.linalg.solve(OPS[op](triangle), b))


def test_updates_and_the_kind_of_the_result(device):
    triplets = sp.coo_array(([1.0, 2, 1], ([1, 0, 1], [1, 0, 0])))
    solver = sparsa.TriangularSolver(sparsa.Csr(triplets).to(device))
    x = solver.solve(sparsa.Vector([2, 3], device=device))
    assert (type(x), x.device, list(np.asarray(x))) == (sparsa.Vector, device, [1, 2])
    solver.update([2, 4, 1])
    assert list(solver.solve([2, 3])) == [0.5, 1.25]
    with pytest.raises(ValueError, match="row 1"):
        solver.update([0, 4, 1])
    assert list(solver.solve([2, 3])) == [0.5, 1.25]
    solver.update(triplets)
    assert list(solver.solve([2, 3])) == [1, 2]
    assert repr(solver) == f"<sparsa.TriangularSolver 2 rows, float64, on {device}>"


def test_levels():
    assert [sparsa.TriangularSolver(a).levels for a in (np.eye(5), tridiagonal(5))] == [1, 5]


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="square"):
        sparsa.TriangularSolver(np.ones((2, 3)))
    with pytest.raises(ValueError, match="row 1"):
        sparsa.TriangularSolver([[1, 0], [1, 0]])
    with pytest.raises(TypeError, match="lower must be True or False"):
        sparsa.TriangularSolver(np.eye(2), lower="upper")
    with pytest.raises(ValueError, match=r"b must have shape \(2,\)"):
        sparsa.TriangularSolver(np.eye(2)).solve([1, 2, 3])
