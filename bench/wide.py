"""A wider set of systems than the benchmarks, on which `auto` and multigrid's rules are checked.

Most are finite elements from scikit-fem on graded Delaunay meshes. `make(name)` gives a `System` of
50,000 to 300,000 unknowns, and `make(name, scale=0.5)` one with half the edge. Before a name,
"shuffled-" numbers the unknowns at random. `hints` holds what the caller usually knows.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
import skfem as fem
from hard import Array, System
from problems import SHUFFLED, Sparse
from scipy.spatial import Delaunay, cKDTree
from skfem.helpers import curl, dd, ddot, div, dot, grad, sym_grad

# Elements by (dimensions, degree).
LAGRANGE = {
    (2, 1): fem.ElementTriP1,
    (2, 2): fem.ElementTriP2,
    (2, 3): fem.ElementTriP3,
    (2, 4): fem.ElementTriP4,
    (3, 1): fem.ElementTetP1,
    (3, 2): fem.ElementTetP2,
}


def _mesh(n: int, dims: int, length: int = 1, height: float = 1) -> Any:
    """A box of `length` unit cubes, each with n cells to an edge, and then squeezed to `height`."""
    cells = np.array([n * length] + [n] * (dims - 1))
    points = np.vstack(
        [
            np.indices(cells + 1).reshape(dims, -1).T,
            np.indices(cells).reshape(dims, -1).T + 0.5,
        ]
    )
    inside = (points > 0) & (points < cells)
    reach = 0.22 if dims == 2 else 0.1
    points += inside * np.random.default_rng(30).uniform(-reach, reach, points.shape)
    simplices = Delaunay(points).simplices
    volumes = abs(np.linalg.det(points[simplices[:, 1:]] - points[simplices[:, :1]]))
    points /= n
    points -= 0.4 * np.sin(2 * np.pi * points) / (2 * np.pi)
    points[:, -1] *= height
    kind = fem.MeshTri if dims == 2 else fem.MeshTet
    return kind(points.T.copy(), simplices[volumes > 1e-9].T.copy())


def _assemble(form: Callable[..., Array], *bases: Any) -> Sparse:
    return fem.BilinearForm(form).assemble(*bases).tocsr()


def _stiffness(u: Any, v: Any, _: Any) -> Array:
    return dot(grad(u), grad(v))


def _mass(u: Any, v: Any, _: Any) -> Array:
    return u * v


def _load(basis: Any) -> Array:
    return fem.LinearForm(lambda v, w: (1 + np.sin(5 * w.x[0] + 3 * w.x[1])) * v).assemble(basis)


def _restricted(a: Sparse, b: Array, free: Array, **hints: Any) -> System:
    return System(sp.csr_matrix(a)[free][:, free], b[free], hints)


def _interior(basis: Any) -> Array:
    return basis.complement_dofs(basis.get_dofs())


def _inclusions(x: Array) -> Array:
    return np.prod(np.sin(3 * np.pi * x), axis=0) > 0.2


def poisson(n: int, dims: int, degree: int, height: float = 1, contrast: float = 1) -> System:
    """Diffusion, perhaps on flattened cells or with inclusions that conduct better."""
    basis = fem.Basis(_mesh(n, dims, height=height), LAGRANGE[dims, degree]())

    def form(u: Any, v: Any, w: Any) -> Array:
        centres = w.x.mean(axis=-1, keepdims=True)
        return np.where(_inclusions(centres), contrast, 1) * _stiffness(u, v, w)

    return _restricted(_assemble(form, basis), _load(basis), _interior(basis))


def heat(n: int, dims: int, degree: int) -> System:
    """A short implicit time step, in which the mass matrix outweighs diffusion."""
    basis = fem.Basis(_mesh(n, dims), LAGRANGE[dims, degree]())
    a = _assemble(_mass, basis) + _assemble(_stiffness, basis) / (100 * n**2)
    return System(a, _load(basis), {})


def elasticity(n: int, dims: int, degree: int, length: int = 1, ratio: float = 0.3) -> System:
    """A steel cantilever in SI units under its own weight, at this Poisson ratio."""
    basis = fem.Basis(_mesh(n, dims, length), fem.ElementVector(LAGRANGE[dims, degree]()))
    mu = 2e11 / (2 + 2 * ratio)
    lam = 2 * mu * ratio / (1 - 2 * ratio)
    a = _assemble(
        lambda u, v, _: 2 * mu * ddot(sym_grad(u), sym_grad(v)) + lam * div(u) * div(v), basis
    )
    b = fem.LinearForm(lambda v, _: -7.7e4 * v[dims - 1]).assemble(basis)
    free = np.flatnonzero(basis.doflocs[0] > 1e-9)
    return _restricted(a, b, free, coordinates=basis.doflocs.T[free[::dims]].copy())


def _saddle(f: Sparse, d: Sparse, c: Sparse | None, b: Array, free: Array) -> System:
    fields = np.repeat(np.arange(2, dtype=np.int32), d.shape[::-1])
    return _restricted(sp.bmat([[f, d.T], [d, c]]), b, free, fields=fields[free])


def flow(
    n: int,
    dims: int,
    pair: str = "taylor-hood",
    length: int = 1,
    viscosity: float = 1,
    speed: float = 0,
    metres: float = 1,
) -> System:
    """Stokes flow with an open end; with a `speed`, a Picard step of Navier-Stokes.

    The pair of elements is "taylor-hood", "mini", or "stabilised" P1-P1.
    """
    mesh = _mesh(n, dims, length).scaled([metres] * dims)
    element = {
        "taylor-hood": LAGRANGE[dims, 2],
        "mini": fem.ElementTriMini if dims == 2 else fem.ElementTetMini,
        "stabilised": LAGRANGE[dims, 1],
    }[pair]
    scalar = fem.Basis(mesh, element())
    pressure = scalar.with_element(LAGRANGE[dims, 1]())

    def momentum(u: Any, v: Any, w: Any) -> Array:
        x, y = np.pi * w.x[:2] / metres
        carried = np.sin(x) * np.cos(y) * grad(u)[0] - np.cos(x) * np.sin(y) * grad(u)[1]
        return viscosity * _stiffness(u, v, w) + speed * carried * v

    f = sp.kron(_assemble(momentum, scalar), sp.identity(dims), format="csr")
    d = sum(
        sp.kron(
            _assemble(lambda u, q, _, i=i: -grad(u)[i] * q, scalar, pressure),
            sp.eye(1, dims, i),
            format="csr",
        )
        for i in range(dims)
    )
    c = None
    if pair == "stabilised":
        c = _assemble(lambda p, q, w: -(w.h**2) / (12 * viscosity) * _stiffness(p, q, w), pressure)
    walls = scalar.get_dofs(
        mesh.facets_satisfying(lambda x: x[0] < metres * (length - 1e-9), boundaries_only=True)
    )
    moving = (dims * scalar.complement_dofs(walls)[:, None] + np.arange(dims)).ravel()
    force = fem.LinearForm(lambda v, w: np.sin(4 * w.x[1] / metres) * v).assemble(scalar)
    b = np.concatenate([np.kron(force, np.eye(dims)[0]), np.zeros(pressure.N)])
    return _saddle(f, d, c, b, np.concatenate([moving, f.shape[0] + np.arange(pressure.N)]))


def darcy(n: int, dims: int, resistance: float = 1) -> System:
    """Mixed Raviart-Thomas elements, with inclusions a thousand times as permeable."""
    flux = fem.Basis(_mesh(n, dims), fem.ElementTriRT0() if dims == 2 else fem.ElementTetRT0())
    pressure = flux.with_element(fem.ElementTriP0() if dims == 2 else fem.ElementTetP0())

    def drag(u: Any, v: Any, w: Any) -> Array:
        centres = w.x.mean(axis=-1, keepdims=True)
        return resistance * np.where(_inclusions(centres), 1e-3, 1) * dot(u, v)

    d = _assemble(lambda u, q, _: -div(u) * q, flux, pressure)
    b = np.concatenate([np.zeros(flux.N), _load(pressure)])
    return _saddle(_assemble(drag, flux), d, None, b, np.arange(b.size))


def eddy(n: int) -> System:
    """Curl-curl plus mass on Nedelec's tetrahedra, within a perfect conductor."""
    mesh = _mesh(n, 3)
    basis = fem.Basis(mesh, fem.ElementTetN0())
    a = _assemble(lambda u, v, _: dot(curl(u), curl(v)) + dot(u, v), basis)
    b = fem.LinearForm(lambda v, w: np.sin(3 * w.x[1]) * v[0] + w.x[0] * v[2]).assemble(basis)
    ends = np.sort(mesh.edges, axis=0).T
    gradient = sp.csr_matrix(
        (np.tile([-1.0, 1.0], len(ends)), ends.ravel(), 2 * np.arange(len(ends) + 1))
    )
    free = _interior(basis)
    return _restricted(a, b, free, gradient=gradient[free], coordinates=mesh.p.T.copy())


def plate(n: int) -> System:
    """A clamped Kirchhoff plate of Morley's triangles."""
    basis = fem.Basis(_mesh(n, 2), fem.ElementTriMorley())
    a = _assemble(lambda u, v, _: ddot(dd(u), dd(v)), basis)
    return _restricted(a, _load(basis), _interior(basis))


def helmholtz(n: int, dims: int, degree: int, absorbing: bool = True) -> System:
    """Waves of about twelve nodes, between absorbing walls or in a closed cavity."""
    mesh, element = _mesh(n, dims), LAGRANGE[dims, degree]()
    basis, k = fem.Basis(mesh, element), 2 * np.pi * n * degree / 10
    a = _assemble(_stiffness, basis) - k**2 * _assemble(_mass, basis)
    if absorbing:
        a = a - 1j * k * _assemble(_mass, fem.FacetBasis(mesh, element))
    b = np.exp(-(k**2) * ((basis.doflocs - 0.3) ** 2).sum(axis=0))
    return System(a, b.astype(a.dtype), {})


def convection(n: int, dims: int, degree: int, peclet: float) -> System:
    """Transport in a vortex at this cell Peclet number, stabilised along streamlines above 1."""
    basis = fem.Basis(_mesh(n, dims), LAGRANGE[dims, degree]())

    def form(u: Any, v: Any, w: Any) -> Array:
        def along(f: Any) -> Array:
            return (2 * w.x[1] - 1) * grad(f)[0] + (1.3 - 2 * w.x[0]) * grad(f)[1]

        upwinding = max(0, 1 - 1 / peclet) * w.h / (2 * degree)
        return _stiffness(u, v, w) / (2 * n * peclet) + along(u) * (v + upwinding * along(v))

    return _restricted(_assemble(form, basis), _load(basis), _interior(basis))


def _grounded(pairs: Array, weights: Array, size: int) -> System:
    """The Laplacian of a graph, with a leak at one vertex in a thousand."""
    links = sp.csr_matrix((weights, tuple(pairs)), (size, size))
    links = links + links.T
    leaks = np.where(np.arange(size) % 1000 == 0, 1, 1e-6)
    a = sp.diags(links @ np.ones(size) + leaks) - links
    return System(a, np.random.default_rng(31).standard_normal(size), {})


def social(n: int) -> System:
    """A graph of n^2 vertices whose degrees follow a power law."""
    draws = np.random.default_rng(32).random((2, 5 * n * n))
    return _grounded((n * n * draws**2.5).astype(int), np.ones(draws.shape[1]), n * n)


def roads(n: int, shortcuts: float = 0) -> System:
    """A nearly planar graph of low degree and uneven weights, with a share of distant links."""
    rng, size = np.random.default_rng(33), n * n
    points = rng.random((size, 2))
    near = cKDTree(points).query(points, 4)[1][:, 1:]
    pairs = np.hstack(
        [
            [np.repeat(np.arange(size), 3), near.ravel()],
            rng.integers(0, size, (2, round(shortcuts * size))),
        ]
    )
    return _grounded(pairs, 10 ** rng.uniform(-2, 0, pairs.shape[1]), size)


def neighbours(n: int) -> System:
    """The graph of the eight nearest of n^2 points in eight dimensions."""
    points = np.random.default_rng(34).random((n * n, 8))
    near = cKDTree(points).query(points, 9, eps=1)[1][:, 1:]
    pairs = np.array([np.repeat(np.arange(n * n), 8), near.ravel()])
    return _grounded(pairs, np.ones(pairs.shape[1]), n * n)


def pagerank(n: int) -> System:
    """The ranks of n^2 pages, damped by 0.99: not symmetric, and dominant only by columns."""
    rng, size = np.random.default_rng(35), n * n
    targets = (size * rng.random(6 * size) ** 3).astype(int)
    walk = sp.csr_matrix((np.full(6 * size, 0.99 / 6), (targets, np.arange(6 * size) // 6)))
    walk.resize(size, size)
    return System(sp.identity(size) - walk, np.full(size, 0.01 / size), {})


# Each generator, with its full edge.
NAMES: dict[str, tuple[Callable[[int], System], int]] = {
    "poisson2d-p1": (partial(poisson, dims=2, degree=1), 320),
    "poisson2d-p2": (partial(poisson, dims=2, degree=2), 140),
    "poisson2d-p4": (partial(poisson, dims=2, degree=4), 56),
    "poisson2d-flat": (partial(poisson, dims=2, degree=1, height=0.02), 280),
    "poisson2d-jumps": (partial(poisson, dims=2, degree=2, contrast=1e6), 140),
    "poisson3d-p1": (partial(poisson, dims=3, degree=1), 44),
    "poisson3d-p2": (partial(poisson, dims=3, degree=2), 22),
    "poisson3d-flat": (partial(poisson, dims=3, degree=1, height=0.05), 44),
    "poisson3d-jumps": (partial(poisson, dims=3, degree=1, contrast=1e6), 44),
    "heat2d-p2": (partial(heat, dims=2, degree=2), 140),
    "heat3d-p1": (partial(heat, dims=3, degree=1), 44),
    "elasticity2d-p1": (partial(elasticity, dims=2, degree=1), 180),
    "elasticity2d-p2": (partial(elasticity, dims=2, degree=2, length=8, ratio=0.45), 30),
    "elasticity3d-p1": (partial(elasticity, dims=3, degree=1), 28),
    "elasticity3d-p2": (partial(elasticity, dims=3, degree=2), 12),
    "beam3d": (partial(elasticity, dims=3, degree=1, length=20), 10),
    "stokes2d": (partial(flow, dims=2), 84),
    "stokes2d-mini": (partial(flow, dims=2, pair="mini"), 100),
    "stokes2d-stabilised": (partial(flow, dims=2, pair="stabilised"), 150),
    "stokes2d-channel": (partial(flow, dims=2, length=50), 12),
    "stokes3d": (partial(flow, dims=3), 16),
    "stokes3d-mini": (partial(flow, dims=3, pair="mini"), 16),
    "stokes3d-stabilised": (partial(flow, dims=3, pair="stabilised"), 28),
    "stokes3d-channel": (partial(flow, dims=3, length=16), 6),
    "stokes3d-mantle": (partial(flow, dims=3, viscosity=1e21, metres=1e6), 16),
    "oseen2d": (partial(flow, dims=2, viscosity=0.005, speed=1), 84),
    "oseen3d": (partial(flow, dims=3, viscosity=0.02, speed=1), 16),
    "darcy2d": (partial(darcy, dims=2), 130),
    "darcy3d": (partial(darcy, dims=3), 20),
    "darcy3d-si": (partial(darcy, dims=3, resistance=1e10), 20),
    "eddy3d": (eddy, 22),
    "plate2d": (plate, 120),
    "helmholtz2d-p2": (partial(helmholtz, dims=2, degree=2), 110),
    "helmholtz2d-closed": (partial(helmholtz, dims=2, degree=1, absorbing=False), 240),
    "helmholtz3d-p1": (partial(helmholtz, dims=3, degree=1), 36),
    "convection2d-mild": (partial(convection, dims=2, degree=2, peclet=0.5), 120),
    "convection2d-strong": (partial(convection, dims=2, degree=1, peclet=100), 280),
    "convection3d-mild": (partial(convection, dims=3, degree=1, peclet=0.5), 44),
    "convection3d-strong": (partial(convection, dims=3, degree=1, peclet=100), 44),
    "social": (social, 320),
    "roads": (roads, 500),
    "small-world": (partial(roads, shortcuts=0.05), 400),
    "neighbours": (neighbours, 280),
    "pagerank": (pagerank, 400),
}


def shuffled(system: System) -> System:
    """The nodes of a system with coordinates keep their unknowns together."""
    a, b, hints = system
    by_nodes = "coordinates" in hints and "gradient" not in hints
    nodes = len(hints["coordinates"]) if by_nodes else b.size
    node_order = np.random.default_rng(36).permutation(nodes)
    order = np.arange(b.size).reshape(nodes, -1)[node_order].ravel()
    moved = {key: hints[key][order] for key in ("fields", "gradient") if key in hints}
    if by_nodes:
        moved["coordinates"] = hints["coordinates"][node_order]
    return System(a[order][:, order], b[order], hints | moved)


def make(name: str, scale: float = 1.0) -> System:
    problem, edge = NAMES[name.removeprefix(SHUFFLED)]
    a, b, hints = problem(max(2, round(edge * scale)))
    system = System(sp.csr_matrix(a), b, hints)
    a, b, hints = shuffled(system) if name.startswith(SHUFFLED) else system
    a.sum_duplicates()
    a.indices, a.indptr = a.indices.astype(np.int32), a.indptr.astype(np.int32)
    return System(a, b, hints)
