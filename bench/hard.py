"""Systems that defeat plain multigrid: saddle points, waves, coupled fields, plates, circuits.

`make(name)` gives the full-size `System`, and `make(name, scale=0.25)` one with a quarter of the
edge. Meshes are graded and coefficients vary, so few values repeat. `hints` holds what the caller
of such a system usually knows.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.polynomial import legendre
from numpy.typing import NDArray
from problems import Sparse
from scipy.ndimage import gaussian_filter
from scipy.spatial import Delaunay

Array = NDArray[Any]


class System(NamedTuple):
    a: sp.csr_matrix
    b: Array
    hints: dict[str, Any]


def _kron(*factors: Sparse) -> Sparse:
    out = sp.csr_matrix(factors[0])
    for factor in factors[1:]:
        out = sp.kron(out, factor, format="csr")
    return out


def _along(axis: int, chosen: Sparse, other: Sparse, dims: int) -> Sparse:
    return _kron(*[chosen if a == axis else other for a in range(dims)])


def _field(shape: tuple[int, ...], sigma: float, seed: int, width: float = 2.0) -> Array:
    """Log-normal, with this standard deviation of its logarithm."""
    noise = gaussian_filter(np.random.default_rng(seed).standard_normal(shape), width)
    return np.exp(sigma * noise / noise.std())


def _edges(n: int) -> Array:
    """n cells on [0, 1], four times finer at the ends than in the middle."""
    t = np.linspace(0, 1, n + 1)
    return t - 0.6 * np.sin(2 * np.pi * t) / (2 * np.pi)


def _form(
    n: int,
    test: tuple[int, int],
    trial: tuple[int, int],
    weight: Callable[[Array], Array] = np.ones_like,
) -> Sparse:
    """The 1-D matrix of Lagrange elements. test and trial are (degree, derivatives)."""
    points, weights = legendre.leggauss(6)
    edges = _edges(n)
    half = np.diff(edges) / 2

    def shapes(degree: int, derivatives: int) -> tuple[Array, Array]:
        nodes = -np.cos(np.pi * np.arange(degree + 1) / degree)
        series = legendre.legder(np.linalg.inv(legendre.legvander(nodes, degree)), derivatives)
        return legendre.legval(points, series), degree * np.arange(n)[:, None] + np.arange(
            degree + 1
        )

    (v, rows), (u, cols) = shapes(*test), shapes(*trial)
    measure = weight(edges[:-1, None] + half[:, None] * (points + 1)) * weights
    local = np.einsum("eq,iq,jq,e->eij", measure, v, u, half ** (1 - test[1] - trial[1]))
    rows, cols = np.broadcast_arrays(rows[:, :, None], cols[:, None, :])
    return sp.csr_matrix((local.ravel(), (rows.ravel(), cols.ravel())))


def _labels(*sizes: int) -> Array:
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def _taylor_hood(n: int, dims: int, viscous: Sparse) -> System:
    """Q2-Q1 flow in a box whose last face slides. The pressure is fixed at one corner."""
    m = _form(n, (1, 0), (2, 0))
    divergence = [-_along(axis, _form(n, (1, 0), (2, 1)), m, dims)[1:] for axis in range(dims)]
    index = np.indices((2 * n + 1,) * dims).reshape(dims, -1)
    inner = ((index > 0) & (index < 2 * n)).all(axis=0)
    lid = ((index[-1] == 2 * n) & ((index[:-1] > 0) & (index[:-1] < 2 * n)).all(axis=0)).astype(
        float
    )
    f = viscous[inner][:, inner]
    d = sp.hstack([part[:, inner] for part in divergence], format="csr")
    a = sp.bmat([[sp.block_diag([f] * dims), d.T], [d, None]])
    b = np.concatenate(
        [-(viscous @ lid)[inner], np.zeros((dims - 1) * f.shape[0]), -divergence[0] @ lid]
    )
    return System(a, b, {"fields": _labels(dims * f.shape[0], d.shape[0])})


def stokes3d(n: int) -> System:
    """Creeping flow in a driven cavity: symmetric, with a zero block."""
    k, m = _form(n, (2, 1), (2, 1)), _form(n, (2, 0), (2, 0))
    return _taylor_hood(n, 3, sum(_along(axis, k, m, 3) for axis in range(3)))


def pressure_mass(n: int) -> Sparse:
    """That of stokes3d."""
    return _kron(*[_form(n, (1, 0), (1, 0))] * 3)[1:, 1:]


def oseen2d(n: int) -> System:
    """A Picard step of Navier-Stokes at Reynolds number 400, in a recirculating wind."""
    k, m = _form(n, (2, 1), (2, 1)), _form(n, (2, 0), (2, 0))
    flow = _form(n, (2, 0), (2, 1), lambda x: 4 * x * (1 - x))
    side = _form(n, (2, 0), (2, 0), lambda x: 2 * x - 1)
    return _taylor_hood(
        n, 2, (_kron(k, m) + _kron(m, k)) / 400 + _kron(flow, side) - _kron(side, flow)
    )


def darcy3d(n: int) -> System:
    """Mixed Raviart-Thomas elements through a log-normal permeability, between two wells."""
    resistance = sp.diags(1 / _field((n, n, n), 2.0, 11).ravel())
    eye = sp.identity(n)
    masses, divergence = [], []
    for axis in range(3):
        low, high = (_along(axis, sp.eye(n, n + 1, k), eye, 3) for k in (0, 1))
        masses.append(
            (low.T @ resistance @ (2 * low + high) + high.T @ resistance @ (low + 2 * high)) / 6
        )
        divergence.append(low - high)
    d = sp.hstack(divergence, format="csr")
    sources = np.zeros((n, n, n))
    sources[n // 4, n // 4], sources[3 * n // 4, 3 * n // 4] = 1, -1
    a = sp.bmat([[sp.block_diag(masses), d.T], [d, None]])
    return System(
        a,
        np.concatenate([np.zeros(d.shape[1]), sources.ravel()]),
        {"fields": _labels(*d.shape[::-1])},
    )


def maxwell3d(n: int) -> System:
    """A time step of eddy currents on a Yee grid: curl-curl plus a small mass, so definite."""
    step = sp.csr_matrix(sp.eye(n, n - 1) - sp.eye(n, n - 1, -1))
    cell, node = sp.identity(n), sp.identity(n - 1)
    gradient = sp.vstack([_along(axis, step, node, 3) for axis in range(3)], format="csr")
    blocks = [[None] * 3 for _ in range(3)]
    for face, edge in ((f, e) for f in range(3) for e in range(3) if f != e):
        across = 3 - face - edge
        part = _kron(*[step if a == across else cell if a == edge else node for a in range(3)])
        blocks[face][edge] = part if (across - face) % 3 == 1 else -part
    curl = sp.bmat(blocks, format="csr")

    def sampled(field: Array, long: int, short: int) -> Array:
        return np.concatenate(
            [
                field[tuple(slice(long if a == axis else short) for a in range(3))].ravel()
                for axis in range(3)
            ]
        )

    reluctance = sampled(_field((n, n, n), 1.0, 12, n / 16), n - 1, n)
    conductance = sampled(_field((n, n, n), 2.0, 13, n / 16), n, n - 1) / n**2
    a = curl.T @ sp.diags(reluctance) @ curl + sp.diags(conductance)
    b = curl.T @ sampled(_field((n, n, n), 1.0, 14, n / 8), n - 1, n)
    coordinates = np.indices((n - 1,) * 3, dtype=float).reshape(3, -1).T.copy()
    return System(a, b, {"gradient": gradient, "coordinates": coordinates})


def _helmholtz(n: int, dims: int) -> System:
    shape = (n,) * dims
    depth = np.linspace(1, 2, n) * _field(shape, 0.1, 15, n / 24)
    kh = 2 * np.pi / 10 * depth.min() / depth
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n), format="lil")
    line[0, 0] = line[-1, -1] = 1
    index = np.indices(shape)
    faces = ((index == 0) | (index == n - 1)).sum(axis=0)
    a = sum(_along(axis, line, sp.identity(n), dims) for axis in range(dims))
    b = np.zeros(shape, complex)
    b[(n // 2,) * (dims - 1) + (2,)] = 1
    return System(a - sp.diags((kh**2 + 1j * kh * faces).ravel()), b.ravel(), {})


def helmholtz2d(n: int) -> System:
    """A point source in layers, ten points a wavelength, absorbing walls: complex symmetric."""
    return _helmholtz(n, 2)


def helmholtz3d(n: int) -> System:
    """The same in three dimensions."""
    return _helmholtz(n, 3)


def kkt2d(n: int) -> System:
    """A late interior-point step of a control problem: barrier terms span twelve decades."""
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
    state = sum(_along(axis, line, sp.identity(n), 2) for axis in range(2))
    rng, size = np.random.default_rng(16), n * n

    def barrier(seed: int) -> Array:
        active = _field((n, n), 1.0, seed, n / 20).ravel() > 2.5
        return 10 ** np.where(active, rng.uniform(2, 6, size), rng.uniform(-6, -2, size))

    hessian = sp.diags(np.concatenate([1 + barrier(17), 1e-2 + barrier(18)]))
    jacobian = sp.hstack([state, -sp.identity(size) * 1e-2])
    a = sp.bmat([[hessian, jacobian.T], [jacobian, None]])
    return System(a, rng.standard_normal(3 * size), {"fields": _labels(2 * size, size)})


def plate2d(n: int) -> System:
    """A clamped Kirchhoff plate of Hermite bicubics, four unknowns a node, under random loads."""
    h = np.diff(_edges(n))[:, None, None]
    lengths = h ** np.add.outer([0, 1, 0, 1], [0, 1, 0, 1])
    rows, cols = np.broadcast_arrays(
        *(2 * np.arange(n)[:, None, None] + i for i in np.ogrid[:4, :4])
    )

    def line(local: Array) -> Sparse:
        return sp.csr_matrix(((local * lengths).ravel(), (rows.ravel(), cols.ravel())))[2:-2, 2:-2]

    bend = line(np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]) / h**3)
    slope = line(
        np.array([[36, 3, -36, 3], [3, 4, -3, -1], [-36, -3, 36, -3], [3, -1, -3, 4]]) / (30 * h)
    )
    mass = line(
        np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]])
        * h
        / 420
    )
    a = _kron(bend, mass) + 2 * _kron(slope, slope) + _kron(mass, bend)
    order = np.arange(a.shape[0]).reshape(n - 1, 2, n - 1, 2).transpose(0, 2, 1, 3).ravel()
    b = np.zeros(a.shape[0])
    b[::4] = np.random.default_rng(19).standard_normal((n - 1) ** 2)
    return System(a[order][:, order], b, {})


def rubber3d(n: int) -> System:
    """Triquadratic elasticity at Poisson ratio 0.499, one face clamped, under its own weight."""
    lines = {d: _form(n, (2, d[0]), (2, d[1])) for d in ((0, 0), (0, 1), (1, 0), (1, 1))}
    g = [
        [_kron(*[lines[int(a == i), int(a == j)] for a in range(3)]) for j in range(3)]
        for i in range(3)
    ]
    laplace = g[0][0] + g[1][1] + g[2][2]
    a = sp.bmat(
        [
            [499 * g[i][j] + g[j][i] + (laplace if i == j else 0) for j in range(3)]
            for i in range(3)
        ],
        format="csr",
    )
    side = 2 * n + 1
    free = (np.arange(side**2, side**3)[:, None] + side**3 * np.arange(3)).ravel()
    b = np.zeros(3 * side**3)
    b[2 * side**3 :] = -_kron(*[lines[0, 0]] * 3) @ np.ones(side**3)
    x = np.interp(np.arange(side) / 2, np.arange(n + 1), _edges(n))
    coordinates = np.stack(np.meshgrid(x, x, x, indexing="ij"), axis=-1).reshape(-1, 3)[side**2 :]
    return System(a[free][:, free], b[free], {"coordinates": coordinates})


def transport2d(n: int) -> System:
    """Steady upwind transport in a field of vortices, at cell Peclet numbers up to 1,000."""
    stream = np.log(_field((n + 1, n + 1), 1.0, 20, n / 16)) + np.linspace(0, 4, n + 1)
    stream *= 1000 / max(abs(np.diff(stream, axis=axis)).max() for axis in range(2))
    a = 0
    for axis, flux in enumerate(
        [np.diff(stream, axis=1).ravel(), -np.diff(stream, axis=0).ravel()]
    ):
        before, after = (_along(axis, sp.eye(n + 1, n, k), sp.identity(n), 2) for k in (-1, 0))
        carried = sp.diags(1 + flux.clip(min=0)) @ before - sp.diags(1 - flux.clip(max=0)) @ after
        a = a + (before - after).T @ carried
    return System(a, _field((n, n), 1.0, 21, n / 32).ravel(), {})


def reservoir3d(n: int) -> System:
    """A Newton step of implicit oil and water flow: pressure in pascals and saturation, by cell."""
    shape, size, eye = (n, n, n), n**3, sp.identity(n)
    resistance = 1 / _field(shape, 2.0, 22).ravel()
    index = np.indices(shape).reshape(3, -1)
    pressure = 2e7 - 1e7 * index[0] / n + 3e5 * np.log(_field(shape, 1.0, 23, n / 12)).ravel()
    saturation = 0.2 + 0.6 / (
        1 + np.exp(12 * (index[0] / n - 0.4)) * _field(shape, 1.0, 24).ravel()
    )
    well = sp.diags(1e-8 * (np.isin(index[0], [0, n - 1]) & (index[1] == n // 2)))
    rows = []
    for sign, mobility, slope in (
        (1, saturation**2, 2 * saturation),
        (-1, (1 - saturation) ** 2 / 5, -0.4 * (1 - saturation)),
    ):
        by_pressure, by_saturation = (
            (well + 1e-14 * sp.identity(size)) @ sp.diags(mobility),
            sign * 1e-4 * sp.identity(size),
        )
        for axis in range(3):
            low, high = (_along(axis, sp.eye(n - 1, n, k), eye, 3) for k in (0, 1))
            link = 2e-9 * (0.1 if axis == 2 else 1) / ((low + high) @ resistance)
            drop = (low - high) @ pressure
            upwind = sp.diags(1.0 * (drop >= 0)) @ low + sp.diags(1.0 * (drop < 0)) @ high
            by_pressure = by_pressure + (low - high).T @ sp.diags(link * (upwind @ mobility)) @ (
                low - high
            )
            by_saturation = by_saturation + (low - high).T @ sp.diags(
                link * drop
            ) @ upwind @ sp.diags(slope)
        rows.append([by_pressure, by_saturation])
    order = np.arange(2 * size).reshape(2, -1).T.ravel()
    a = sp.bmat(rows, format="csr")[order][:, order]
    return System(a, 1e-6 * np.random.default_rng(25).standard_normal(2 * size), {"block_size": 2})


def circuit(n: int) -> System:
    """Modified nodal analysis of n^2 nodes: resistors over six decades, transistors and sources."""
    rng, size = np.random.default_rng(26), n * n
    cells = Delaunay(rng.random((size, 2))).simplices
    wires = np.vstack(
        [
            cells[:, :2],
            np.column_stack([rng.integers(0, 8, size // 50), rng.integers(8, size, size // 50)]),
        ]
    )

    def incidence(pairs: Array) -> Sparse:
        return sp.csr_matrix(
            (np.tile([1.0, -1.0], len(pairs)), pairs.ravel(), 2 * np.arange(len(pairs) + 1)),
            (len(pairs), size),
        )

    resistors, gates = incidence(wires), cells[rng.random(len(cells)) < 0.1]
    gain = sp.diags(10 ** rng.uniform(-5, -2, len(gates)))
    nodal = (
        resistors.T @ sp.diags(10 ** rng.uniform(-6, 0, len(wires))) @ resistors
        + 1e-9 * sp.identity(size)
        + incidence(gates[:, [0, 2]]).T @ gain @ incidence(gates[:, [1, 2]])
    )
    sources = sp.identity(size, format="csr")[
        np.concatenate([np.arange(8), np.arange(8, size, 500)])
    ]
    b = np.concatenate([1e-6 * rng.standard_normal(size), rng.uniform(0, 3.3, sources.shape[0])])
    return System(sp.bmat([[nodal, sources.T], [sources, None]]), b, {})


EDGE = {
    stokes3d: 28,
    oseen2d: 320,
    darcy3d: 72,
    maxwell3d: 72,
    helmholtz2d: 1500,
    helmholtz3d: 88,
    kkt2d: 600,
    plate2d: 400,
    rubber3d: 20,
    transport2d: 1500,
    reservoir3d: 72,
    circuit: 1000,
}
NAMES = {problem.__name__: problem for problem in EDGE}


def make(name: str, scale: float = 1.0) -> System:
    problem = NAMES[name]
    a, b, hints = problem(max(4, round(EDGE[problem] * scale)))
    a = sp.csr_matrix(a)
    a.sum_duplicates()
    a.indices, a.indptr = a.indices.astype(np.int32), a.indptr.astype(np.int32)
    return System(a, b, hints)
