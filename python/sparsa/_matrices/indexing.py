"""`A[rows, cols]`, by SciPy's rules. A part that is not made of single elements stays 2-D."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays.cuda_interface import lends_memory
from .._arrays.memory import borrow, convert, to_numpy
from .._arrays.operand import Operands
from .._arrays.result import hand_over
from .._runtime.device import CPU
from .._support.types import DTYPES, INT64

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _on_host(key: Any, axis: str) -> NDArray[Any]:
    if not lends_memory(key) or isinstance(key, np.ndarray):
        return np.asarray(key)
    if getattr(key, "ndim", 1) == 0:
        return np.asarray(key.item())
    with Operands() as operands:
        operand = operands.take(key, f"the {axis} index", 1, 2)
        return to_numpy(operand.array).astype(operand.dtype, copy=False)


def _resolve(key: Any, size: int, axis: str) -> range | NDArray[Any]:
    """A slice as a range, and anything else as positions from 0 that are in range."""
    if key is Ellipsis:
        return range(size)
    if isinstance(key, slice):
        return range(size)[key]
    indices = _on_host(key, axis)
    if indices.dtype == bool:
        if indices.shape != (size,):
            raise IndexError(f"a mask of {axis}s must have shape {(size,)}, not {indices.shape}")
        return np.flatnonzero(indices).astype(INT64, copy=False)
    if indices.size and indices.dtype.kind not in "iu":
        raise IndexError(
            f"a {axis} index must be an integer, a slice, or a list of integers or bools"
        )
    for extreme in (int(indices.min()), int(indices.max())) if indices.size else ():
        if not -size <= extreme < size:
            raise IndexError(f"{axis} {extreme} is out of range for {size} {axis}s")
    positions = indices.astype(INT64)
    positions[positions < 0] += size
    return positions


def _as_range(index: range | NDArray[Any]) -> range | None:
    if not isinstance(index, range):
        return range(int(index), int(index) + 1) if index.ndim == 0 else None
    if len(index) <= 1:
        return range(index[0], index[0] + 1) if index else range(0)
    return index if index.step == 1 else None


def _as_list(index: range | NDArray[Any]) -> _core.Array:
    if not isinstance(index, range):
        return borrow(index.ravel())
    # The step of a range that takes no step may be past any integer type.
    if len(index) <= 1:
        return borrow(np.array(index, INT64))
    return borrow(np.arange(index.start, index.stop, index.step, dtype=INT64))


def _part(matrix: _core.Csr, rows: range | NDArray[Any], cols: range | NDArray[Any]) -> _core.Csr:
    down, across = _as_range(rows), _as_range(cols)
    if down is not None and across is not None:
        return _core.block(matrix, down.start, down.stop, across.start, across.stop)
    return _core.submatrix(matrix, _as_list(rows), _as_list(cols))


def _elements(matrix: _core.Csr, rows: NDArray[Any], cols: NDArray[Any]) -> Any:
    """A[rows[k], cols[k]] for each k, looked up on the host in the part that they span."""
    if rows.shape != cols.shape:
        raise IndexError(
            f"two lists pick single elements, so they must be of one length, not {len(rows)} and "
            f"{len(cols)}; for a submatrix use A[numpy.ix_(rows, cols)]"
        )
    (down, i), (across, j) = (np.unique(each, return_inverse=True) for each in (rows, cols))
    part = _part(matrix, down, across).to_coo()
    stored = to_numpy(part.row_indices()).astype(INT64) * len(across) + to_numpy(part.col_indices())
    wanted = i.astype(INT64) * len(across) + j
    positions = np.searchsorted(stored, wanted)
    present = np.append(stored, -1)[positions] == wanted
    values = np.zeros(len(rows), DTYPES[matrix.dtype])
    values[present] = to_numpy(part.values())[positions[present]]
    array = convert(borrow(values), values.dtype, matrix.device)
    return values if array.device == CPU else hand_over(array)


def select(matrix: _core.Csr, key: Any) -> Any:
    """A sparse part, one element, or a vector of elements."""
    keys = key if isinstance(key, tuple) else (key,)
    if len(keys) > 2:
        raise IndexError(f"a matrix has 2 axes, but {len(keys)} were indexed")
    row_key, col_key = (*keys, ..., ...)[:2]
    rows = _resolve(row_key, matrix.shape[0], "row")
    cols = _resolve(col_key, matrix.shape[1], "column")
    if not isinstance(rows, range) and not isinstance(cols, range):
        if rows.ndim == cols.ndim == 0:
            return to_numpy(_part(matrix, rows, cols).to_dense())[0, 0]
        if rows.ndim == cols.ndim == 1:
            return _elements(matrix, rows, cols)
        if rows.shape[1:] == (1,) and cols.shape[:-1] in ((), (1,)):  # as numpy.ix_ makes them
            rows, cols = rows.ravel(), cols.ravel()
    if any(not isinstance(index, range) and index.ndim > 1 for index in (rows, cols)):
        raise IndexError("a list of indices must be 1-D, or come from numpy.ix_")
    return _part(matrix, rows, cols)
