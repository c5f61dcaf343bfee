"""The 1-norm of an operator, by the block method of Higham and Tisseur."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays.operand import library_of
from .._matrices.sparse import as_csr, is_sparse
from .._support.types import extent, promote
from ._arguments import square_size, unwrapped
from ._linear_operator import aslinearoperator
from ._norm import _column_norms

_Product = Callable[[Any], Any]


def _units(size: int, places: Any, dtype: Any) -> Any:
    block = np.zeros((size, len(places)), dtype)
    block[places, np.arange(len(places))] = 1
    return block


def _make_distinct(signs: Any, earlier: Any, random: np.random.Generator) -> None:
    """Draws anew each column that is parallel to one before it or in `earlier`."""
    size = len(signs)
    for j in range(signs.shape[1]):
        others = np.hstack([signs[:, :j], earlier])
        # A tiny size may have too few directions.
        for _ in range(20):
            if not np.any(abs(signs[:, j] @ others) == size):
                break
            signs[:, j] = random.choice([-1, 1], size)


def _largest_column(
    times: _Product, adjoint_times: _Product, size: int, width: int, itmax: int
) -> tuple[int, Any]:
    """The place of the largest column that the search finds, and that column."""
    random = np.random.default_rng(0)
    x, signs = np.ones((size, width)), np.empty((size, 0))
    _make_distinct(x, signs, random)
    y, tried = times(x / size), np.zeros(size, bool)
    best, column, largest = -1, None, 0.0
    for _ in range(itmax):
        earlier, sizes = signs, abs(y)
        signs = np.divide(
            y, sizes, out=np.ones(y.shape, promote(y.dtype, x.dtype)), where=sizes > 0
        )
        if signs.dtype.kind != "c":
            if np.all(np.any(abs(signs.T @ earlier) == size, axis=1)):
                break
            if width > 1:
                _make_distinct(signs, earlier, random)
        bounds = abs(adjoint_times(signs)).max(axis=1)
        order = np.argsort(-bounds, kind="stable")
        if best >= 0 and (bounds[best] == bounds.max() or tried[order[:width]].all()):
            break
        places = order[~tried[order]][:width]
        tried[places] = True
        y = times(_units(size, places, x.dtype))
        norms = abs(y).sum(axis=0)
        if best >= 0 and not norms.max() > largest:
            break
        j = int(norms.argmax())
        best, column, largest = int(places[j]), y[:, j], norms[j]
    return best, column


def onenormest(
    A: Any, t: int = 2, itmax: int = 5, compute_v: bool = False, compute_w: bool = False
) -> Any:
    """Return a lower bound of the 1-norm of a square `A`, which is usually the norm itself.

    That of a sparse matrix is exact. Anything else is multiplied, as is its adjoint, by `t` vectors
    up to `itmax` times. Factors stand for the inverse, whose norm gives a condition number.

    `compute_v` and `compute_w` add to the result a unit vector v and `A @ v`, whose 1-norm is the
    estimate. They are NumPy's arrays. The result is the same in each run.

    >>> float(onenormest(np.array([[1, 0, 0], [5, 8, 2], [0, -1, 0]])))
    9.0
    """
    if extent(t, "t") < 1:
        raise ValueError("t must be at least 1")
    if extent(itmax, "itmax") < 2:
        raise ValueError(f"itmax must be at least 2, not {itmax}")
    source = unwrapped(A)
    operator = aslinearoperator(as_csr(source) if is_sparse(source) else source)
    if (size := square_size(operator)) == 0:
        raise ValueError("A is 0 x 0, and has no column")
    dtype = promote(np.dtype(np.float64 if operator.dtype is None else operator.dtype))

    def on_host(product: _Product) -> _Product:
        if library_of(source) != "cupyx" or is_sparse(source):
            return lambda x: np.asarray(product(x.astype(dtype)))
        return lambda x: product(sys.modules["cupy"].asarray(x, dtype)).get()

    times = on_host(operator.matmat)
    if is_sparse(source):
        best = int(_column_norms(unwrapped(operator), 1, False).argmax())
        w = times(_units(size, [best], dtype))[:, 0]
    elif t >= size:
        whole = times(np.eye(size))
        w = whole[:, best := int(abs(whole).sum(axis=0).argmax())]
    else:
        best, w = _largest_column(times, on_host(operator.rmatmat), size, t, itmax)
    estimate = abs(w).sum()
    extras = [_units(size, [best], np.float64)[:, 0]] * bool(compute_v) + [w] * bool(compute_w)
    return (estimate, *extras) if extras else estimate
