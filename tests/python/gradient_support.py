"""Systems that the tests of sparsa.torch and sparsa.jax share."""

import numpy as np
import scipy.sparse as sp

from support import poisson, random_array


def shuffled_triplets(rng, dtype, shape=(5, 5)):
    """Not symmetric and, if square, well conditioned. They are unsorted and have duplicates."""
    diagonal = np.arange(min(shape))
    rows = np.concatenate([diagonal, [0, 3, 3, 1, 4, 2, 0, 2]])
    cols = np.concatenate([diagonal, [2, 1, 1, 0, 3, 2, 2, 3]])
    values = random_array(rng, len(rows), dtype)
    values[diagonal] += 6
    order = rng.permutation(len(rows))
    return values[order], rows[order], cols[order]


def flow(size):
    """Upwind convection and diffusion on a grid, for which auto takes bicgstab with amg."""
    return sp.coo_array(poisson(size) + sp.eye_array(size**2) - sp.eye_array(size**2, k=-1))


def exact_gradients(matrix, b, weights):
    """Of weights . x, for the values of a real SciPy COO matrix and for b, by a dense inverse."""
    dense = matrix.toarray()
    inverse = np.linalg.pinv(dense, 1e-10) if len(b) < 100 else np.linalg.inv(dense)
    x, y = inverse @ b, inverse.T @ weights
    return -y[matrix.row] * x[matrix.col], y
