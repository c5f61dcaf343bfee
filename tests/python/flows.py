"""Matrices of transport: upwinded advection, and Newton steps of reservoir models."""

import numpy as np
import scipy.sparse as sp


def velocities(n, swirl):
    """Along x for each row of cells, and along y for each column. A swirl has closed paths."""
    t = (np.arange(n) + 0.5) / n
    return (0.5 - t, t - 0.5) if swirl else (-1 - t, np.cos(5 * t))


def advection(n, degree=0, swirl=False):
    """Upwind DG with a little absorption, numbered by element. Degree 0 is finite volumes."""
    k = degree + 1
    nodes = np.linspace(-1, 1, k)
    series = np.linalg.inv(np.polynomial.legendre.legvander(nodes, degree))
    points, weights = np.polynomial.legendre.leggauss(k + 1)

    def shapes(x, derivatives=0):
        return np.polynomial.legendre.legval(x, np.polynomial.legendre.legder(series, derivatives))

    mass = shapes(points) * weights @ shapes(points).T / (2 * n)
    slope = shapes(points) * weights @ shapes(points, 1).T
    low, high, eye = shapes(-1.0).round(12), shapes(1.0).round(12), sp.eye(n)
    forward = sp.kron(eye, slope + np.outer(low, low)) - sp.kron(
        sp.eye(n, k=-1), np.outer(low, high)
    )
    back = sp.kron(eye, np.outer(high, high) - slope) - sp.kron(sp.eye(n, k=1), np.outer(high, low))
    u, v = velocities(n, swirl)
    A = 0.3 * sp.kron(sp.kron(eye, mass), sp.kron(eye, mass))
    for line, sign in ((forward, 1), (back, -1)):
        A = A + sp.kron(line, sp.kron(sp.diags((sign * u).clip(min=0)), mass))
        A = A + sp.kron(sp.kron(sp.diags((sign * v).clip(min=0)), mass), line)
    return renumbered(A, np.arange((n * k) ** 2).reshape(n, k, n, k).transpose(0, 2, 1, 3).ravel())


def renumbered(A, order):
    A = sp.csr_array(A)[order][:, order]
    A.eliminate_zeros()
    A.sort_indices()
    return A


def shuffled(A, size=1):
    """With its nodes of this size in a random order."""
    nodes = np.random.default_rng(1).permutation(A.shape[0] // size)
    return renumbered(A, (size * nodes[:, None] + np.arange(size)).ravel())


def reservoir(n, phases=2, gravity=0.0, capillarity=0.0, step=1.0, seed=0):
    """n^3 cells, each with a pressure in pascals and then all saturations but the last.

    Returns A, without its zeros, and an x in those units. The first phase is immobile in part.
    """
    rng, cells = np.random.default_rng(seed), n**3
    x, y, z = np.indices((n, n, n)).reshape(3, -1) / n
    resistance = np.exp(1.5 * rng.standard_normal(cells) + 2 * np.sin(9 * z))
    pressure = 2e7 - 1e7 * x + 5e5 * np.sin(7 * y) + 1e4 * rng.standard_normal(cells)
    saturations = rng.uniform(0.5, 1.5, (phases, cells))
    saturations[0] *= (0.7 - x).clip(min=0) * 3
    saturations /= saturations.sum(axis=0)
    wells = 1e-8 * (np.isin(x, [0, x.max()]) & (y == y[cells // 2 + n * (n // 2)]))
    blocks = []
    for phase, s in enumerate(saturations):
        mobility, slope = s**2 / (1 + phase), 2 * s / (1 + phase)
        diffusion, transport = sp.diags((wells + 1e-14) * mobility), sp.eye(cells) * 1e-4 / step
        for axis in range(3):
            low, high = (
                sp.kron(sp.kron(sp.eye(n**axis), sp.eye(n - 1, n, k)), sp.eye(n ** (2 - axis)))
                for k in (0, 1)
            )
            link, across = 2e-9 / ((low + high) @ resistance), low - high
            drop = across @ (pressure + gravity * (phase - 0.5) * z)
            upwind = sp.diags(1.0 * (drop >= 0)) @ low + sp.diags(1.0 * (drop < 0)) @ high
            laplacian = across.T @ sp.diags(link * (upwind @ mobility)) @ across
            diffusion = diffusion + laplacian
            transport = transport + across.T @ sp.diags(link * drop) @ upwind @ sp.diags(slope)
            transport = transport + capillarity * (phase == 0) * laplacian
        last = phase == phases - 1
        others = [-transport if last else transport * (k == phase) for k in range(phases - 1)]
        blocks.append([diffusion, *others])
    A = renumbered(sp.bmat(blocks), np.arange(phases * cells).reshape(phases, -1).T.ravel())
    answer = rng.uniform(0.5, 1.5, (cells, phases)) * [1e5, *[0.1] * (phases - 1)]
    return A, answer.ravel()
