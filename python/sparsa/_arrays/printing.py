"""The first and last numbers of an array or a matrix. Only those are copied from a GPU."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .memory import to_numpy

if TYPE_CHECKING:
    from numpy.typing import NDArray

_EDGE = 3
_ENTRIES = 10


def _rows(array: _core.Array, first: int, count: int) -> _core.Array:
    return array.transposed().columns(first, count).transposed()


def _pieces(size: int) -> list[tuple[int, int]]:
    """Both ends of a long axis, with one more between them for NumPy to leave out."""
    return [(0, size)] if size <= 2 * _EDGE + 1 else [(0, _EDGE + 1), (size - _EDGE, _EDGE)]


def dense_text(array: _core.Array) -> str:
    rows, cols = (*array.shape, 1)[:2]
    if rows * cols <= np.get_printoptions()["threshold"]:
        return str(to_numpy(array))
    corners = np.block(
        [
            [to_numpy(_rows(array, *down).columns(*across)) for across in _pieces(cols)]
            for down in _pieces(rows)
        ]
    )
    shown = corners if array.ndim == 2 else corners[:, 0]
    return np.array2string(shown, threshold=0, edgeitems=_EDGE)


def _part(array: _core.Array, first: int, count: int) -> NDArray[Any]:
    return to_numpy(_rows(array, first, count))[:, 0]


def _row_of(offsets: _core.Array, entry: int) -> int:
    low, high = 0, offsets.shape[0] - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if _part(offsets, middle, 1)[0] <= entry else (low, middle)
    return low


def _entry_lines(stored: _core.Csr | _core.Coo, first: int, count: int) -> list[str]:
    if isinstance(stored, _core.Csr):
        rows: Any = [_row_of(stored.offsets(), first + k) for k in range(count)]
        cols = _part(stored.columns(), first, count)
    else:
        rows, cols = (_part(x, first, count) for x in (stored.row_indices(), stored.col_indices()))
    places = [f"({row}, {col})" for row, col in zip(rows, cols, strict=True)]
    width = sum(len(str(size)) for size in stored.shape) + 4
    values = _part(stored.values(), first, count)
    return [f"  {place:{width}}  {value:.6g}" for place, value in zip(places, values, strict=True)]


def entry_lines(stored: _core.Csr | _core.Coo) -> list[str]:
    if stored.nnz <= _ENTRIES:
        return _entry_lines(stored, 0, stored.nnz)
    half = _ENTRIES // 2
    return [*_entry_lines(stored, 0, half), "  ...", *_entry_lines(stored, stored.nnz - half, half)]
