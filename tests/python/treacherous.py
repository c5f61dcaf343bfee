"""Systems whose residuals say little of their errors, and the answers to judge them by."""

from dataclasses import dataclass, field, replace

import numpy as np
import scipy.sparse as sp
from scipy.ndimage import gaussian_filter
from scipy.sparse.linalg import splu

import sparsa


@dataclass(frozen=True)
class System:
    """A x = b in natural units. `fields` has a label for each unknown."""

    A: sp.csr_array
    b: np.ndarray
    fields: np.ndarray | None = None
    options: dict = field(default_factory=dict)


def gradient(shape):
    """Differences across the inner faces of a grid, a row for each face."""
    blocks = []
    for axis in range(len(shape)):
        block = sp.eye(1)
        for other, side in enumerate(shape):
            step = sp.eye(side - 1, side, k=1) - sp.eye(side - 1, side)
            block = sp.kron(block, step if other == axis else sp.eye(side))
        blocks.append(block)
    faces = sp.csr_array(sp.vstack(blocks))
    faces.eliminate_zeros()
    return faces


def closed(k, resistance=0):
    """Finite volumes for conductivities k, with nothing crossing the boundary."""
    faces = gradient(k.shape)
    conductances = 1 / (abs(faces) @ (0.5 / k.ravel()) + resistance)
    return sp.csr_array(faces.T @ sp.diags(conductances) @ faces)


def conduction(k, resistance=0):
    """The same between a potential of 1 on the first face and of 0 on the last."""
    ends = np.zeros((2, *k.shape))
    ends[0, 0], ends[1, -1] = 2 * k[0], 2 * k[-1]
    return System(
        sp.csr_array(closed(k, resistance) + sp.diags(ends.sum(axis=0).ravel())), ends[0].ravel()
    )


def grid(rng):
    """Of enough cells that auto iterates."""
    return (int(rng.integers(33, 46)),) * 2 if rng.random() < 0.75 else (11, 11, 11)


def smooth(rng, shape):
    places = np.indices(shape) / shape[0]
    return 1.5 + np.sin(np.tensordot(rng.uniform(1, 6, len(shape)), places, 1)).ravel()


def with_any_b(rng, system):
    """Its own b, a random one, or one that hides the soft modes: A times a modest x."""
    rows = len(system.b)
    others = [system.A @ rng.uniform(1, 2, rows), system.A @ np.ones(rows), rng.normal(size=rows)]
    return replace(system, b=[system.b, system.b, np.ones(rows), *others][rng.integers(6)])


def contrast(rng, decades):
    shape, ratio = grid(rng), 10 ** rng.uniform(0.3 * decades, 0.75 * decades)
    k, side, resistance = np.ones(shape), shape[0], 0
    match rng.integers(6):
        case 0:  # layers
            k[np.repeat(rng.random(side) < 0.5, 4)[:side]] = ratio
        case 1:  # islands
            for _ in range(rng.integers(1, 12)):
                corner = rng.integers(1, side - 2, len(shape))
                k[tuple(slice(at, at + rng.integers(2, side // 3)) for at in corner)] = ratio
        case 2:  # thin barriers
            k[rng.choice(side, 3)] = 1 / ratio
        case 3:  # each cell its own
            k = ratio ** rng.random(shape)
        case 4:  # smooth, as in rock
            noise = gaussian_filter(rng.normal(size=shape), 2)
            k = ratio ** (noise / abs(noise).max())
        case 5:  # cracks between blocks of one material
            blocks = (np.indices(shape) // rng.integers(3, side // 2)).sum(axis=0).ravel()
            resistance = ratio * abs(gradient(shape) @ blocks)
    return with_any_b(rng, conduction(k, resistance))


def leak(rng, decades):
    """A closed region that a weak leak holds near 300, perhaps beside a grounded one."""
    shape = grid(rng)
    A = closed(rng.uniform(0.5, 2, shape))
    rows = A.shape[0]
    rates = np.zeros(rows)
    rates[rng.choice(rows, rng.choice([1, 30]))] = 10 ** -rng.uniform(0.2 * decades, 0.65 * decades)
    sources = rng.normal(size=rows)
    A, b = A + sp.diags(rates), sources - sources.mean() + 300 * rates
    if rng.random() < 0.5:
        return System(sp.csr_array(A), b)
    other = conduction(np.ones(shape))
    return System(sp.csr_array(sp.block_diag([A, other.A])), np.r_[b, other.b])


def penalty(rng, decades):
    """Boundary values by penalties, or by identity rows beside stiff equations."""
    shape, weight = grid(rng), 10 ** rng.uniform(0.4 * decades, 1.8 * decades)
    A = closed(rng.uniform(0.5, 2, shape))
    rows = A.shape[0]
    fixed = np.zeros(rows)
    fixed[: rows // shape[0]] = fixed[-rows // shape[0] :] = 1
    values, load = fixed * smooth(rng, shape), (1 - fixed) * rng.choice([0, 0.01])
    if rng.random() < 0.5:
        return System(sp.csr_array(A + sp.diags(weight * fixed)), weight * values + load)
    A = sp.diags(weight * (1 - fixed)) @ A + sp.diags(fixed)
    return System(sp.csr_array(A), values + weight * load)


def coupled(rng, decades):
    """Fields of unlike size: apart, driven one way or both, or small only by cancellation."""
    shape, count = (int(rng.integers(24, 32)),) * 2, int(rng.integers(2, 4))
    rows = shape[0] ** 2
    sizes = 10 ** (5 - np.r_[0, np.sort(rng.uniform(0.3 * decades, 1.3 * decades, count - 1))])
    ties = rng.uniform(0.02, 0.2, (count, count)) * (1 - np.eye(count))
    cancels = rng.random() < 0.2
    if cancels:
        sizes = np.maximum(sizes, 10 ** (5 - 0.5 * decades))
    else:
        weak = np.minimum(sizes[:, None] / sizes, 1)
        ties *= [0, np.tril(weak), weak, weak * weak.T, sizes[:, None] / sizes][rng.integers(5)]
    if cancels or rng.random() < 0.5:
        ties = np.minimum(ties, ties.T) if ties.all() else ties
    diffusion = [closed(np.full(shape, 10 ** rng.uniform(-2, 1))) for _ in range(count)]
    A = sp.csr_array(sp.block_diag(diffusion) + sp.kron(np.eye(count) + ties, sp.eye(rows)))
    A.eliminate_zeros()
    places = np.indices(shape) / shape[0] - 0.4
    bump = np.exp(-rng.choice([50, 400]) * (places**2).sum(axis=0)).ravel()
    profile = bump if not cancels and rng.random() < 0.4 else smooth(rng, shape)
    b, labels = A @ np.kron(sizes, profile), np.repeat(np.arange(count), rows)
    order = np.argsort(np.tile(np.arange(rows), count), kind="stable")
    if rng.random() < 0.5:
        return System(A, b, labels)
    return System(A[order][:, order], b[order], labels[order])


def kkt(rng, decades):
    """An interior-point step, or flow under a large pressure."""
    shape = (int(rng.integers(20, 26)),) * 2
    B = gradient(shape).T[1:]
    constraints, unknowns = B.shape
    H = sp.diags(10 ** (rng.uniform(0, 0.3 * decades) * rng.uniform(-1, 1, unknowns)))
    if rng.random() < 0.5:
        H = H + sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=H.shape)
    lower = sp.eye(constraints) * -rng.choice([0, 10 ** (-0.5 * decades)])
    A = sp.csr_array(sp.bmat([[H, B.T], [B, lower]]))
    A.eliminate_zeros()
    labels = np.repeat([0, 1], [unknowns, constraints])
    sizes = 10 ** (rng.uniform(-0.3, 0.3) * decades * labels)
    return System(A, A @ (sizes * rng.uniform(1, 2, len(labels))), labels)


def convection(rng, decades):
    """A flow past a source, upstream of which x decays to nothing, or with any other b."""
    shape = grid(rng)
    A = sparsa.gallery.convection(shape, 10 ** rng.uniform(-1, 3)).to_scipy()
    return with_any_b(rng, System(sp.csr_array(A), np.eye(1, A.shape[0], A.shape[0] // 2 + 7)[0]))


def bars(nodes, first, second):
    """The stretch of a bar between each pair of nodes, from their displacements."""
    along = nodes[second] - nodes[first]
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    columns = np.c_[3 * first[:, None] + np.arange(3), 3 * second[:, None] + np.arange(3)]
    arrays = np.c_[-along, along].ravel(), columns.ravel(), 6 * np.arange(len(first) + 1)
    return sp.csr_array(arrays, shape=(len(first), nodes.size))


def stiff_body(rng, decades):
    """An elastic beam with a far stiffer part, with or without its coordinates."""
    K, nodes = sparsa.gallery.elasticity((int(rng.integers(14, 20)), 5, 5))
    K, nodes = sp.csr_array(K.to_scipy()), np.asarray(nodes)
    inside = np.flatnonzero(abs(nodes[:, 0] / nodes[:, 0].max() - 0.6) < 0.15)
    # Bars between the part's neighbouring nodes leave it free to move as a rigid body.
    first, second = sp.triu(K[::3, ::3][inside][:, inside], 1).nonzero()
    stretch = bars(nodes, inside[first], inside[second])
    A = sp.csr_array(K + K.max() * 10 ** rng.uniform(0, 0.5 * decades) * (stretch.T @ stretch))
    load = np.tile([0.0, 0.0, 1.0], len(nodes))
    return with_any_b(
        rng, System(A, load, None, {"coordinates": nodes} if rng.random() < 0.5 else {})
    )


KINDS = (contrast, leak, penalty, coupled, kkt, convection, stiff_body)


def units(rng, system, decades):
    """Powers of two for the rows and for the unknowns, so that the answer scales exactly."""
    rows = len(system.b)

    def draw():
        span = rng.uniform(0.2, 0.8) * decades * np.log2(10)
        by_field = rng.uniform(-1, 1, 3)[system.fields if system.fields is not None else 0]
        shape = [rng.uniform(-1, 1, rows), np.linspace(-1, 1, rows), by_field][rng.integers(3)]
        return np.broadcast_to(2.0 ** np.round(span * shape), rows)

    one, scales = np.ones(rows), draw()
    choices = [(one, one)] * 4 + [(scales, one), (one, scales), (scales, scales), (scales, draw())]
    return choices[rng.integers(4 if system.options else 8)]


def by_lu(A, b):
    """SuperLU's answer in A's type, with rows scaled alike; and the true one, by refinement."""
    narrow, wide = A.dtype, np.result_type(A.dtype, np.float64)
    scales = 2.0 ** -np.round(np.log2(abs(A).max(axis=1).toarray().ravel().astype(float)))
    A, b = sp.csc_array(sp.diags(scales) @ A), scales * b
    plain = splu(A.astype(narrow), diag_pivot_thresh=0.1).solve(b.astype(narrow))
    factors, exact = splu(A, diag_pivot_thresh=0.1), A.astype(np.result_type(wide, np.longdouble))
    x = factors.solve(b).astype(exact.dtype)
    for _ in range(5):
        x += factors.solve((b - exact @ x).astype(wide))
    return plain, x.astype(wide)


def error(x, right, fields=None):
    """In the maximum norm, for the worst field on its own scale."""
    parts = [slice(None)] if fields is None else [fields == each for each in np.unique(fields)]
    return max(abs(x - right)[part].max() / abs(right[part]).max() for part in parts)


@dataclass(frozen=True)
class Problem:
    """A system in some units and type. x times `unit` is comparable with `right`."""

    A: sp.csr_array
    b: np.ndarray
    options: dict
    unit: np.ndarray
    right: np.ndarray
    fields: np.ndarray | None
    lu_error: float

    def error(self, x):
        return error(np.asarray(x) * self.unit, self.right, self.fields)

    def given_error(self, x):
        """Over all unknowns, in the units that the solver saw."""
        return error(np.asarray(x), self.right / self.unit)

    @property
    def allowed(self):
        return max(2e-3 if np.finfo(self.A.dtype).bits == 32 else 1e-5, 10 * self.lu_error)


def problem(kind, seed, dtype=np.float64):
    rng = np.random.default_rng([KINDS.index(kind), seed])
    decades = np.finfo(dtype).precision + 1
    system = kind(rng, decades)
    A, b = system.A, system.b
    if np.dtype(dtype).kind == "c":
        phases = sp.diags(
            1j ** rng.integers(4, size=len(b)) if rng.random() < 0.3 else 1j * np.ones(len(b))
        )
        A, b = sp.csr_array(phases @ A @ phases.conj()), phases @ b
    A, b = A.astype(dtype), b.astype(dtype)
    plain, right = by_lu(A, b)
    lu_error = error(plain, right, system.fields)
    rows, columns = units(rng, system, decades)
    scaled = sp.csr_array(sp.diags(rows) @ A @ sp.diags(columns)).astype(dtype)
    return Problem(
        scaled, (rows * b).astype(dtype), system.options, columns, right, system.fields, lu_error
    )
