"""Saddle points of each kind. Each function gives a matrix, and a label for each unknown."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp


def joined(F, B, C=None):
    labels = np.repeat([0, 1], B.shape[::-1])
    return sp.csr_array(sp.bmat([[F, B.T], [B, C]])), labels


def mesh(n, length=1):
    fem = pytest.importorskip("skfem")
    grid = fem.MeshTri.init_tensor(np.linspace(0, length, n * length + 1), np.linspace(0, 1, n + 1))
    points, inner = grid.p.copy(), grid.interior_nodes()
    points[:, inner] += np.random.default_rng(0).uniform(-0.2, 0.2, (2, inner.size)) / n
    return fem, fem.MeshTri(points, grid.t)


def flow(n=14, length=1, friction=0, wind=0, stabilised=False, closed=False, penalty=0):
    """With an open end, unless it is closed."""
    fem, cells = mesh(n, length)
    from skfem.helpers import ddot, div, dot, grad, mul

    element = fem.ElementTriP1() if stabilised else fem.ElementTriP2()
    velocity = fem.Basis(cells, fem.ElementVector(element), intorder=4)
    pressure = velocity.with_element(fem.ElementTriP1())

    def momentum(u, v, w):
        x, y = w.x
        vortex = wind * np.array([4 * x * (1 - x) * (2 * y - 1), -4 * y * (1 - y) * (2 * x - 1)])
        return ddot(grad(u), grad(v)) + dot(friction * u + mul(grad(u), vortex), v)

    def softness(p, q, w):
        return penalty * p * q - stabilised * w.h**2 / 12 * dot(grad(p), grad(q))

    F = fem.BilinearForm(momentum).assemble(velocity)
    B = fem.BilinearForm(lambda u, q, _: -div(u) * q).assemble(velocity, pressure)
    C = fem.BilinearForm(softness).assemble(pressure)
    walls = cells.facets_satisfying(lambda x: closed | (x[0] < length - 1e-9), boundaries_only=True)
    free = velocity.complement_dofs(velocity.get_dofs(walls))
    return joined(F[free][:, free], B[:, free], C)


def negated(A, labels):
    """The constraints change sign, so that the diagonal is positive and the coupling skew."""
    return sp.csr_array(sp.diags(1.0 - 2 * labels) @ A), labels


def with_mean(A, labels):
    """A multiplier holds the sum of the last field."""
    row = sp.csr_array((labels == labels.max())[None].astype(float))
    return sp.csr_array(sp.bmat([[A, row.T], [row, None]])), np.append(labels, labels.max() + 1)


def pinned(A, labels):
    """The last pressure's row becomes one of the identity, and its column stays."""
    keep = np.arange(labels.size) < labels.size - 1
    return sp.csr_array(sp.diags(1.0 * keep) @ A + sp.diags(1.0 - keep)), labels


def darcy(n=20):
    fem, cells = mesh(n)
    from skfem.helpers import div, dot

    flux = fem.Basis(cells, fem.ElementTriRT0(), intorder=2)
    drag = np.exp(np.random.default_rng(1).standard_normal((cells.nelements, 1)))
    F = fem.BilinearForm(lambda u, v, _: drag * dot(u, v)).assemble(flux)
    divergence = fem.BilinearForm(lambda u, q, _: div(u) * q)
    return joined(F, divergence.assemble(flux, flux.with_element(fem.ElementTriP0())))


def floating(n=40):
    """Diffusion with no boundary condition, and the mass matrix of its boundary's nodes."""
    fem, cells = mesh(n)
    from skfem.models.poisson import laplace, mass

    basis = fem.Basis(cells, fem.ElementTriP1())
    return laplace.assemble(basis), mass.assemble(basis.boundary())[cells.boundary_nodes()]


KINDS = {
    "stokes": flow,
    "channel": lambda: flow(4, length=40),
    "pinned": lambda: pinned(*flow(closed=True)),
    "mean pressure": lambda: with_mean(*flow(closed=True)),
    "brinkman": lambda: flow(friction=1e3),
    "short step": lambda: flow(friction=1e6),
    "convection": lambda: flow(wind=40),
    "stabilised": lambda: flow(24, stabilised=True),
    "skew": lambda: negated(*flow(24, stabilised=True)),
    "skew convection": lambda: negated(*flow(24, stabilised=True, wind=40)),
    "penalty": lambda: flow(penalty=-1e-6),
    "positive penalty": lambda: flow(penalty=1e-8),
    "darcy": darcy,
    "multipliers": lambda: joined(*floating()),
    "mean": lambda: with_mean(floating()[0], np.zeros(41 * 41, int)),
}


@cache
def make(kind):
    return KINDS[kind]()
