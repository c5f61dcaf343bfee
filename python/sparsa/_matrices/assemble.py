"""The binding's sparse matrices from arrays and from other libraries' matrices.

The caller's arrays are handed over as they are, unsorted and with duplicates, so that they are
never changed and the library learns the order of their values.
"""

from __future__ import annotations

import copy
import sys
from typing import Any

import numpy as np

from .. import _core
from .._arrays.operand import Operands
from .._support.types import matrix_shape


def _is_tensor(source: Any) -> bool:
    # Whoever holds such an object has imported its library.
    return isinstance(source, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_sparse_tensor(source: Any) -> bool:
    layout = getattr(source, "layout", None)
    return layout is not None and _is_tensor(source) and layout is not sys.modules["torch"].strided


def is_foreign_sparse(matrix: Any) -> bool:
    if is_sparse_tensor(matrix):
        return True
    libraries = (sys.modules.get(name) for name in ("scipy.sparse", "cupyx.scipy.sparse"))
    return any(library is not None and library.issparse(matrix) for library in libraries)


def _numbers_of(values: Any) -> Any:
    """A matrix copies its values, so it takes a tensor's whether or not they need a gradient."""
    return values.detach() if _is_tensor(values) else values


def _from_rows(
    shape: tuple[int, int], values: Any, columns: Any, offsets: Any, device: int | None = None
) -> _core.Csr:
    with Operands() as operands:
        return _core.Csr.from_arrays(
            *shape,
            operands.take(_numbers_of(values), "values", 1).values(),
            operands.take(columns, "columns", 1).indices(),
            operands.take(offsets, "offsets", 1).indices(),
            device,
        )


def _from_triplets(
    shape: tuple[int, int], values: Any, rows: Any, cols: Any, device: int | None = None
) -> _core.Coo:
    with Operands() as operands:
        return _core.Coo.from_arrays(
            *shape,
            operands.take(_numbers_of(values), "values", 1).values(),
            operands.take(rows, "rows", 1).indices(),
            operands.take(cols, "cols", 1).indices(),
            device,
        )


def expand_offsets(offsets: Any, size: int, count: int) -> Any:
    """Each of `count` entries' place on a compressed axis of `size`.

    Unlike the libraries' own conversions, this checks the offsets.
    """
    if len(offsets) != size + 1 or offsets[0] != 0 or offsets[-1] != count:
        raise ValueError(f"indptr must hold {size + 1} offsets that run from 0 to {count}")
    falls = offsets[1:] < offsets[:-1]
    if falls.any():
        raise ValueError(f"indptr falls at position {int((1 * falls).argmax()) + 1}")
    if isinstance(offsets, np.ndarray):
        return np.repeat(np.arange(size, dtype=offsets.dtype), np.diff(offsets))
    if _is_tensor(offsets):
        return sys.modules["torch"].repeat_interleave(offsets.diff(), output_size=count)
    cupy = sys.modules["cupy"]
    with offsets.device:
        return cupy.searchsorted(offsets, cupy.arange(count), side="right") - 1


def _from_tensor(matrix: Any, shape: tuple[int, int], name: str) -> _core.Csr | _core.Coo:
    torch = sys.modules["torch"]
    if matrix.dense_dim() > 0:
        raise ValueError(f"{name} must be sparse along both axes, but has a dense one")
    if matrix.layout is torch.sparse_csr:
        return _from_rows(shape, matrix.values(), matrix.col_indices(), matrix.crow_indices())
    if matrix.layout is torch.sparse_csc:
        cols = expand_offsets(matrix.ccol_indices(), shape[1], len(matrix.row_indices()))
        return _from_triplets(shape, matrix.values(), matrix.row_indices(), cols)
    if matrix.layout is not torch.sparse_coo:
        matrix = matrix.to_sparse_coo()
    # Unlike values(), these also serve a tensor that is not coalesced.
    return _from_triplets(shape, matrix._values(), *matrix._indices())


def without_spare_room(values: Any, indices: Any, offsets: Any) -> tuple[Any, Any]:
    """SciPy lets the arrays of a compressed matrix go on past the last offset."""
    if isinstance(offsets, np.ndarray) and offsets.ndim == 1 and offsets.dtype.kind in "iu":
        count = int(offsets[-1]) if len(offsets) else -1
        if 0 <= count <= min(len(values), len(indices)):
            return values[:count], indices[:count]
    return values, indices


def _from_compressed(
    matrix: Any, shape: tuple[int, int], device: int | None
) -> _core.Csr | _core.Coo:
    values, indices = without_spare_room(matrix.data, matrix.indices, matrix.indptr)
    if matrix.format == "bsr":
        matrix = copy.copy(matrix)
        matrix.data, matrix.indices = values, indices
        matrix = matrix.tocoo()
        return _from_triplets(shape, matrix.data, matrix.row, matrix.col, device)
    made: _core.Csr | _core.Coo
    if matrix.format == "csr":
        made = _from_rows(shape, values, indices, matrix.indptr, device)
    else:
        cols = expand_offsets(matrix.indptr, shape[1], len(indices))
        made = _from_triplets(shape, values, indices, cols, device)
    if spare := len(matrix.data) - len(values):
        return (made if isinstance(made, _core.Csr) else made.to_csr()).with_spare_values(spare)
    return made


def _from_foreign(matrix: Any, name: str, device: int | None) -> _core.Csr | _core.Coo:
    if len(matrix.shape) != 2:
        raise ValueError(f"{name} must be 2-D, not {len(matrix.shape)}-D")
    shape = matrix_shape(matrix.shape)
    if _is_tensor(matrix):
        return _from_tensor(matrix.detach(), shape, name)
    if matrix.format in ("csr", "csc", "bsr"):
        return _from_compressed(matrix, shape, device)
    if matrix.format != "coo":
        matrix = matrix.tocoo()
    return _from_triplets(shape, matrix.data, matrix.row, matrix.col, device)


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


def _may_be_dense(source: Any) -> bool:
    protocols = (
        "__array__",
        "__array_interface__",
        "__dlpack__",
        "__cuda_array_interface__",
        "__len__",
    )
    return not isinstance(source, str) and any(hasattr(source, each) for each in protocols)


def assemble(
    matrix: Any, shape: Any, name: str, device: int | None = None
) -> _core.Csr | _core.Coo:
    """Whichever form is nearest to the argument's. SciPy's arrays go straight to `device`."""
    if isinstance(matrix, tuple):
        return _from_tuple(matrix, shape)
    if is_foreign_sparse(matrix):
        return _from_foreign(matrix, name, device)
    if hasattr(matrix, "nnz") or hasattr(matrix, "nse") or not _may_be_dense(matrix):
        raise TypeError(
            f"{name} must be a sparse matrix of SciPy, CuPy, PyTorch or sparsa, or a dense array, "
            f"not {type(matrix).__name__}"
        )
    with Operands() as operands:
        return _core.Csr.from_dense(operands.take(_numbers_of(matrix), name, 2).values())
