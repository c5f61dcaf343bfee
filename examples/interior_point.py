"""A chain that hangs from two hooks and lies partly on the floor, by an interior-point method.

The joints minimise the chain's potential energy, with each link's length fixed and no joint under
the floor. The lengths make that nonconvex: an arch is in equilibrium too, and Newton's method would
be content with it. So, as IPOPT does, each step shifts the Hessian until the inertia of the
KKT matrix is that of a minimum. The pattern stays, so it is ordered only once.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import sparsa

Array = NDArray[np.float64]

# The chain is 1 m long and weighs 1 N. These forces at a hook, in N, fix where the hooks are.
PULL, LIFT = 0.2, 0.3701


def at_rest(links: int) -> Array:
    """The answer, as a row (x, y) for each joint and hook: each link lies along its tension."""
    carried = np.maximum(LIFT - np.arange(links) / links, 0)
    tension = np.column_stack([np.full(links, PULL), carried[::-1] - carried])
    steps = tension / np.linalg.norm(tension, axis=1, keepdims=True) / links
    joints = np.vstack([[0, 0], np.cumsum(steps, axis=0)])
    joints[:, 1] -= joints[:, 1].min()
    return joints


def pattern(links: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Of the KKT matrix, whose unknowns are each joint's x and y and then each link's tension."""
    size = 2 * (links - 1)
    place, every = np.arange(size), np.arange(size + links)
    before, after = size + place // 2, size + place // 2 + 1
    lower = np.concatenate([place[2:], before, after]), np.concatenate([place[:-2], place, place])
    return np.concatenate([every, *lower]), np.concatenate([every, *lower[::-1]])


def values(joints: Array, tension: Array, barrier: Array, shift: float) -> Array:
    """In the order of `pattern`: the Lagrangian's Hessian plus `shift`, and the Jacobian."""
    links = len(tension)
    stiffness, along = links * tension, links * np.diff(joints, axis=0)
    diagonal = np.repeat(stiffness[:-1] + stiffness[1:] + shift, 2)
    diagonal[1::2] += barrier
    lower = np.concatenate([-np.repeat(stiffness[1:-1], 2), along[:-1], -along[1:]], axis=None)
    return np.concatenate([diagonal, np.zeros(links), lower, lower])


def stretch(joints: Array) -> Array:
    """The constraints: to first order, how much longer each link is than it should be."""
    links = len(joints) - 1
    squares: Array = (np.diff(joints, axis=0) ** 2).sum(axis=1)
    return (links * squares - 1 / links) / 2


def gradient(joints: Array, tension: Array, reaction: Array) -> Array:
    """Of the Lagrangian: the net force on each joint, negated."""
    links = len(tension)
    net = -np.diff(links * tension[:, None] * np.diff(joints, axis=0), axis=0)
    net[:, 1] += 1 / links - reaction
    return net.ravel()


def convexify(
    factors: sparsa.Factorization, kkt: Callable[[float], Array], links: int, last: float
) -> float:
    """Factors with a shift that makes the Hessian definite on the constraints; returns it."""
    shift = 0.0
    while True:
        factors.update(kkt(shift))
        if factors.inertia == (2 * (links - 1), links, 0):
            return shift
        shift = 8 * shift if shift else last / 3
        if shift > 1e20:
            raise RuntimeError("the constraints are dependent")


def to_boundary(positive: Array, change: Array) -> float:
    """The longest step, up to 1, that keeps a hundredth of each element."""
    return 1 / max(1, float((-change / positive).max()) / 0.99)


class Iterate(NamedTuple):
    joints: Array
    mu: float
    shift: float
    length: float
    error: float


def minimise(joints: Array, device: str = "cpu") -> Iterator[Iterate]:
    """Steps from these joints, of which the first and last are the hooks, until it converges."""
    links = len(joints) - 1
    mu, last_shift, penalty = 0.1, 1e-2, 0.0
    tension, reaction = np.zeros(links), mu / links / joints[1:-1, 1]
    start = values(joints, tension, reaction / joints[1:-1, 1], 1)
    matrix = sparsa.Csr((start, pattern(links)), shape=(3 * links - 2,) * 2)
    factors = sparsa.Factorization(matrix.to(device), kind="ldlt", allow_singular=True)

    def merit(trial: Array) -> float:
        height = trial[1:-1, 1]
        if height.min() <= 0:
            return np.inf
        return float(
            (height - mu * np.log(height)).sum() / links + penalty * abs(stretch(trial)).sum()
        )

    def move(step: Array) -> Array:
        return np.pad(step[:-links].reshape(-1, 2), ((1, 1), (0, 0)))

    def error(mu: float) -> float:
        parts = (
            gradient(joints, tension, reaction),
            stretch(joints),
            reaction * joints[1:-1, 1] - mu / links,
        )
        return links * max(float(abs(part).max()) for part in parts)

    for _ in range(1000):
        # Each barrier problem is solved only roughly.
        while mu > 1e-10 and error(mu) < 10 * mu:
            mu = max(min(mu / 5, mu**1.5), 1e-10)
        height = joints[1:-1, 1]
        kkt = partial(values, joints, tension, reaction / height)
        shift = convexify(factors, kkt, links, last_shift)
        last_shift = shift or last_shift
        force = gradient(joints, tension, mu / links / height)
        step = factors.solve(-np.concatenate([force, stretch(joints)]))
        rise = move(step)[1:-1, 1]
        penalty = 2 * float(abs(tension + step[-links:]).max())

        # Backtrack on the barrier function, plus a penalty on stretching.
        length, before = to_boundary(height, rise), merit(joints)
        while True:
            trial = joints + length * move(step)
            # A link that turns also stretches. A second-order correction takes that back.
            excess = stretch(trial) - (1 - length) * stretch(joints)
            trial += move(factors.solve(np.concatenate([0 * force, -excess])))
            if merit(trial) <= before + 1e-12:
                break
            length /= 2
        push = (mu / links - reaction * rise) / height - reaction
        reaction = reaction + to_boundary(reaction, push) * push
        joints, tension = trial, tension + length * step[-links:]
        yield Iterate(joints, mu, shift, length, error(0))
        if error(0) < 1e-8:
            return
    raise RuntimeError("no convergence in 1,000 steps")


def upside_down(joints: Array) -> Array:
    """The arch over the same hooks."""
    return np.column_stack([joints[:, 0], 2 * joints[0, 1] - joints[:, 1]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("links", nargs="?", type=int, default=200)
    parser.add_argument("--device", default="cpu", help="where the factors are made")
    arguments = parser.parse_args()
    links = arguments.links
    if links < 10:
        parser.error("the chain needs at least 10 links")

    answer = at_rest(links)
    print("step        mu     shift    length     error")
    for number, now in enumerate(minimise(upside_down(answer), arguments.device), 1):
        print(f"{number:4}{now.mu:10.1e}{now.shift:10.1e}{now.length:10.1e}{now.error:10.1e}")
    print(f"\n{(now.joints[:, 1] < 1e-7).sum()} joints lie on the floor")
    print(f"the furthest is {abs(now.joints - answer).max():.1e} m from where statics puts it")


if __name__ == "__main__":
    main()
