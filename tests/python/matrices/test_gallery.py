"""Model problems, against Kronecker sums and the laws of elasticity."""

import doctest
import functools

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from sparsa import gallery
from support import assert_close, assert_matrix


@pytest.mark.parametrize("grid", [5, (3, 4), np.array([2, 3, 4])], ids=str)
def test_grids(grid, device, dtype):
    def expected(stencil):
        axes = [sp.diags(stencil, [-1, 0, 1], shape=(n, n)) for n in np.ravel(grid)[::-1]]
        return functools.reduce(sp.kronsum, axes).astype(dtype)

    assert_matrix(
        gallery.poisson(grid, dtype=dtype, device=device), expected([-1.0, 2, -1]), device
    )
    assert_matrix(
        gallery.convection(grid, -3, dtype=dtype, device=device), expected([-1.0, 5, -4]), device
    )


def test_elasticity_stores_the_energy_of_a_stretch(device):
    young, ratio = 7, 0.25
    matrix, coordinates = gallery.elasticity(
        (3, 2, 1), young_modulus=young, poisson_ratio=ratio, device=device
    )
    assert type(coordinates) is (np.ndarray if device == "cpu" else sparsa.Dense)
    assert (matrix.device, matrix.shape, coordinates.shape) == (device, (54, 54), (18, 3))
    stretch = (np.asarray(coordinates) * [1, 0, 0]).ravel()
    modulus = young * (1 - ratio) / ((1 + ratio) * (1 - 2 * ratio))
    assert_close(stretch @ matrix @ stretch, 6 * modulus)


def test_bad_input_is_named():
    for grid in [(), (2, 0), (2, 2, 2, 2), (2**20, 2**20), -1]:
        with pytest.raises(ValueError):
            gallery.poisson(grid)
    with pytest.raises(TypeError, match="each size in grid must be an integer"):
        gallery.poisson(2.5)
    with pytest.raises(TypeError, match="peclet must be a real number"):
        gallery.convection(2, 1j)
    with pytest.raises(ValueError, match="ratio"):
        gallery.elasticity((1, 1, 1), poisson_ratio=0.5)


def test_docstring_examples():
    failed, tried = doctest.testmod(gallery)
    assert (failed, tried > 2) == (0, True)
