"""Many right-hand sides through the multigrid cycle, in each layout that a GPU gives its levels."""

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import poisson


def with_hubs(rng):
    """Long rows, and popular columns. A GPU slices and renumbers them only at about this size."""
    n, count = 460**2, 2_700_000
    links = sp.coo_array(
        (np.full(count, 0.001), (rng.integers(100, size=count), rng.integers(n, size=count))),
        (n, n),
    )
    links = links + links.T
    return sp.csr_array(poisson(460) + sp.diags_array(links.sum(axis=1)) - links), {}


def in_blocks(rng):
    matrix, coordinates = sparsa.gallery.elasticity((16, 6, 6))
    return matrix.to_scipy(), {"coordinates": coordinates}


def rescaled(rng):
    scales = sp.diags_array(1 + rng.random(150**2))
    return sp.csr_array(scales @ poisson(150) @ scales), {}


PROBLEMS = [lambda rng: (poisson(150), {}), rescaled, in_blocks, with_hubs]


@pytest.mark.parametrize("make", PROBLEMS, ids=["constant", "rescaled", "blocks", "hubs"])
def test_the_cycle_treats_each_column_as_if_it_were_alone(make, device, rng):
    matrix, options = make(rng)
    cycle = sparsa.preconditioner(matrix, "amg", device=device, **options)
    block = rng.standard_normal((matrix.shape[0], 16)) * 10.0 ** rng.integers(-9, 9, 16)
    alone = np.stack([cycle @ column for column in block.T], axis=1)
    for width in (3, 16, 2, 7):
        errors = np.linalg.norm(cycle @ block[:, :width] - alone[:, :width], axis=0)
        assert (errors < 1e-3 * np.linalg.norm(alone[:, :width], axis=0)).all()


@pytest.mark.parametrize("width", [5, 16, 35])
def test_each_column_has_its_own_outcome(width, device, rng):
    matrix, options = in_blocks(rng)
    solver = sparsa.Solver(matrix, "cg", "amg", device, **options)
    b = rng.random((matrix.shape[0], width))
    b[:, 1] = 0
    x = solver.solve(b)
    outcomes = solver.report.columns
    assert (np.linalg.norm(b - matrix @ x, axis=0) <= 1.001e-8 * np.linalg.norm(b, axis=0)).all()
    assert [each.iterations == 0 for each in outcomes] == [column == 1 for column in range(width)]
    solver.solve(b[:, -1])
    assert abs(solver.report.iterations - outcomes[-1].iterations) <= 2
