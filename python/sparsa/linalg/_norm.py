"""Norms of a sparse matrix, and of its rows or columns."""

from __future__ import annotations

import importlib
import math
import numbers
import sys
from typing import Any

import numpy as np

from .._arrays.operand import library_of
from .._matrices.algebra import norm as named_norm
from .._matrices.sparse import Csr, as_csr, is_sparse

_MOST_FOR_DENSE_SVD = 100


def _axes(axis: Any, shape: tuple[int, ...]) -> list[int]:
    given = tuple(range(len(shape))) if axis is None else axis
    axes = given if isinstance(given, tuple) else (given,)
    if not all(isinstance(each, numbers.Real) and float(each).is_integer() for each in axes):
        raise TypeError(f"'axis' must be None, an integer or a tuple of integers, not {axis!r}")
    if len(axes) not in (1, 2) or not all(-len(shape) <= each < len(shape) for each in axes):
        raise ValueError(f"Invalid axis {axis!r} for an array with shape {shape!r}")
    counted = [int(each) % len(shape) for each in axes]
    if len(set(counted)) < len(counted):
        raise ValueError(f"Duplicate axes given: {axis!r}")
    return counted


def _column_norms(matrix: Csr, ord: Any, on_gpu: bool) -> Any:
    """With CuPy `on_gpu`, and else with NumPy."""
    if not isinstance(ord, numbers.Real):
        raise ValueError(f"Invalid norm order for vectors: {ord!r}")
    ord = float(ord)
    xp, (rows, cols) = sys.modules["cupy"] if on_gpu else np, matrix.shape
    if on_gpu:
        copy = matrix.to_cupy()
        values, columns, offsets = copy.data, copy.indices, copy.indptr
    else:
        values, columns, offsets = matrix._host_arrays()
    sizes = abs(values)

    def sums(terms: Any) -> Any:
        return xp.ones(rows) @ Csr((terms.astype(np.float64), columns, offsets), matrix.shape)

    if ord == 0:
        return sums(sizes != 0).astype(np.intp)
    norms = xp.full(cols, 0 if ord > 0 else math.inf, sizes.dtype)
    # Magnitudes are ordered as their bits are, and CuPy would round doubles to single precision.
    bits = np.uint32 if sizes.itemsize == 4 else np.uint64
    (xp.maximum if ord > 0 else xp.minimum).at(norms.view(bits), columns, sizes.view(bits))
    if math.isfinite(ord):
        # In units of a power of two near the entry that matters most, so that no power overflows.
        units = xp.ldexp(xp.full(cols, 0.5), xp.frexp(norms)[1])
        with np.errstate(divide="ignore"):
            norms = (units * sums((sizes / units[columns]) ** ord) ** (1 / ord)).astype(sizes.dtype)
    if ord < 0:  # a zero that is not stored decides these
        norms[sums(xp.ones_like(sizes)) < rows] = 0
    return norms


def _matrix_norm(matrix: Csr, ord: Any, on_gpu: bool) -> Any:
    if ord in (None, "f", "fro"):
        return named_norm(matrix)
    if ord in (1, math.inf):
        return named_norm(matrix, "one" if ord == 1 else "infinity")
    if ord in (-1, -math.inf):
        return float(_column_norms(matrix if ord == -1 else matrix.T, 1, on_gpu).min())
    if ord == 2:
        if min(matrix.shape) <= 1:
            return named_norm(matrix)
        if max(matrix.shape) <= _MOST_FOR_DENSE_SVD:
            return np.linalg.norm(np.asarray(matrix.to_dense()), 2)
        svds = importlib.import_module(__package__).svds
        return float(svds(matrix.to("cpu"), k=1, return_singular_vectors=False)[0])
    if ord == -2:
        raise NotImplementedError("ord=-2 is not offered; svds finds the least singular value")
    raise ValueError(f"Invalid norm order for matrices: {ord!r}")


def norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    """Return a norm of a sparse matrix, or with one `axis` those of its columns or rows.

    `ord` is as for `numpy.linalg.norm`, without -2 and "nuc". A vector of norms is CuPy's for a
    CuPy matrix, and otherwise NumPy's.

    >>> norm(Csr([[3, 0], [4, 2]]), axis=0)
    array([5., 2.])
    """
    if not is_sparse(x):
        raise TypeError(f"x is not sparse but {type(x).__name__}; use numpy.linalg.norm")
    axes, on_gpu = _axes(axis, tuple(x.shape)), library_of(x) == "cupyx"
    if len(x.shape) == 1:
        column = as_csr(x.reshape(-1, 1))
        return _column_norms(column, 2 if ord in (None, "f", "fro") else ord, on_gpu)[0]
    matrix = as_csr(x, "x")
    if len(axes) == 1:
        return _column_norms(matrix.T if axes[0] else matrix, 2 if ord is None else ord, on_gpu)
    size = _matrix_norm(matrix.T if axes[0] else matrix, ord, on_gpu)
    return np.finfo(matrix.dtype).dtype.type(size)
