"""What a caller may say beside the matrix: fields, a gradient and coordinates."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from edge_elements import edge_elements
from support import poisson
from treacherous import error


@pytest.mark.parametrize("kind", [list, np.uint8, np.int32, np.int64, np.uint64, np.float32, bool])
def test_fields_are_any_integers(kind, device):
    A, labels = poisson(6), np.arange(36) % 2
    labels = labels.tolist() if kind is list else labels.astype(kind)
    solver = pickle.loads(pickle.dumps(sparsa.Solver(A, device=device, fields=labels)))
    assert error(solver.solve(A @ np.ones(36)), np.ones(36)) < 1e-6
    kept = solver.__getstate__()["arguments"]["fields"]
    np.testing.assert_array_equal(np.asarray(kept).ravel(), np.arange(36) % 2)


@pytest.mark.parametrize("make", [sparsa.Solver, sparsa.preconditioner])
@pytest.mark.parametrize(
    "fields, kind, words",
    [
        (np.zeros(35, int), ValueError, "fields has 35 labels, but the matrix has 36 rows"),
        (np.zeros((36, 2), int), ValueError, "fields must be a vector.*36 x 2"),
        (np.arange(36) / 2, ValueError, "fields must hold integers, but has 0.5 at row 1"),
        (np.r_[np.zeros(35), np.nan], ValueError, "fields.*not finite, at row 35"),
        (np.zeros(36, complex), TypeError, "fields must hold integers"),
        (["u"] * 36, TypeError, "fields"),
    ],
)
def test_fields_that_do_not_fit(make, fields, kind, words, device):
    with pytest.raises(kind, match=words):
        make(poisson(6), device=device, fields=fields)


def test_coordinates_may_leave_out_multipliers(device):
    K, nodes = sparsa.gallery.elasticity((3, 2, 2))
    K = sp.csr_matrix(K.to_scipy())
    ties = sp.eye(2, K.shape[0]) - sp.eye(2, K.shape[0], 9)
    A = sp.bmat([[K, ties.T], [ties, None]], format="csr")
    x = np.sin(np.arange(A.shape[0]))
    assert error(sparsa.solve(A, A @ x, device=device, coordinates=nodes), x) < 1e-6

    definite, labels = sp.block_diag([K, sp.identity(2)]), np.arange(len(x)) >= K.shape[0]
    found = sparsa.solve(definite, definite @ x, device=device, coordinates=nodes, fields=labels)
    assert error(found, x) < 1e-6
    with pytest.raises(ValueError, match="coordinates is 27 x 3 but the matrix has 83 rows"):
        sparsa.Solver(definite, device=device, coordinates=nodes)
    with pytest.raises(ValueError, match="coordinates is 28 x 3 but the matrix has 83 rows"):
        sparsa.Solver(A, device=device, coordinates=np.ones((28, 3)))


def test_a_gradient_that_does_not_fit(device):
    A, _, hints = edge_elements(4).system()
    G, points = hints.values()
    broken = G.copy()
    broken.data[5] = np.inf
    for gradient, coordinates, kind, words in [
        (G, None, ValueError, "gradient needs coordinates"),
        (G.T, points, ValueError, rf"gradient is 125 x {A.shape[0]}, but must be \d+ x 125"),
        (G, points[1:], ValueError, "gradient is.*a column for each row of coordinates"),
        (G, points.T, ValueError, "coordinates must have a row of 2 or 3"),
        (G, points * np.nan, ValueError, "coordinates has a value that is not finite"),
        (broken, points, ValueError, "gradient must be finite, but the entry at row 2"),
        (abs(G), points, ValueError, r"row 0 \(from 0\) of gradient is not an edge"),
        (G / 2, points, ValueError, "is not an edge"),
        (G * 1j, points, TypeError, "gradient"),
        ("edges", points, TypeError, "gradient"),
    ]:
        with pytest.raises(kind, match=words):
            sparsa.Solver(A, device=device, gradient=gradient, coordinates=coordinates)
