"""The binding's sparse matrices from arrays and from other libraries' matrices.

The caller's arrays are handed over as they are, unsorted and with duplicates, so that they are
never changed and the library learns the order of their values.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from . import _core
from ._operand import Operands
from ._types import matrix_shape


def is_foreign_sparse(matrix: Any) -> bool:
    # Whoever holds such a matrix has imported its library.
    libraries = (sys.modules.get(name) for name in ("scipy.sparse", "cupyx.scipy.sparse"))
    return any(library is not None and library.issparse(matrix) for library in libraries)


def _from_rows(shape: tuple[int, int], values: Any, columns: Any, offsets: Any) -> _core.Csr:
    with Operands() as operands:
        return _core.Csr.from_arrays(
            *shape,
            operands.take(values, "values", 1).values(),
            operands.take(columns, "columns", 1).indices(),
            operands.take(offsets, "offsets", 1).indices(),
        )


def _from_triplets(shape: tuple[int, int], values: Any, rows: Any, cols: Any) -> _core.Coo:
    with Operands() as operands:
        return _core.Coo.from_arrays(
            *shape,
            operands.take(values, "values", 1).values(),
            operands.take(rows, "rows", 1).indices(),
            operands.take(cols, "cols", 1).indices(),
        )


def expand_offsets(offsets: Any, size: int, count: int) -> Any:
    """Each of `count` entries' place on a compressed axis of `size`.

    Unlike the libraries' own conversions, this checks the offsets.
    """
    arrays = np if isinstance(offsets, np.ndarray) else sys.modules["cupy"]
    if len(offsets) != size + 1 or offsets[0] != 0 or offsets[-1] != count:
        raise ValueError(f"indptr must hold {size + 1} offsets that run from 0 to {count}")
    falls = offsets[1:] < offsets[:-1]
    if falls.any():
        raise ValueError(f"indptr falls at position {int(falls.argmax()) + 1}")
    if arrays is np:
        return np.repeat(np.arange(size, dtype=offsets.dtype), np.diff(offsets))
    with offsets.device:
        return arrays.searchsorted(offsets, arrays.arange(count), side="right") - 1


def _from_foreign(matrix: Any) -> _core.Csr | _core.Coo:
    if len(matrix.shape) != 2:
        raise ValueError(f"the matrix must be 2-D, not {len(matrix.shape)}-D")
    shape = matrix_shape(matrix.shape)
    if matrix.format == "csr":
        return _from_rows(shape, matrix.data, matrix.indices, matrix.indptr)
    if matrix.format == "csc":
        cols = expand_offsets(matrix.indptr, shape[1], len(matrix.indices))
        return _from_triplets(shape, matrix.data, matrix.indices, cols)
    if matrix.format != "coo":
        matrix = matrix.tocoo()
    return _from_triplets(shape, matrix.data, matrix.row, matrix.col)


def _from_tuple(arrays: tuple[Any, ...], shape: Any) -> _core.Csr | _core.Coo:
    forms = "(values, columns, offsets) or (values, (rows, cols))"
    if shape is None:
        raise TypeError(f"a tuple stands for {forms}, and needs shape=(rows, columns)")
    if len(arrays) == 3:
        return _from_rows(matrix_shape(shape), *arrays)
    try:
        values, (rows, cols) = arrays
    except (TypeError, ValueError):
        raise TypeError(f"a tuple must be {forms}") from None
    return _from_triplets(matrix_shape(shape), values, rows, cols)


def assemble(matrix: Any, shape: Any) -> _core.Csr | _core.Coo:
    """Whichever form is nearest to the argument's."""
    if isinstance(matrix, tuple):
        return _from_tuple(matrix, shape)
    if is_foreign_sparse(matrix):
        return _from_foreign(matrix)
    with Operands() as operands:
        return _core.Csr.from_dense(operands.take(matrix, "the matrix", 2).values())
