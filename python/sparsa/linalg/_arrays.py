"""The little arithmetic that operators need, on any library's arrays and where they live."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .. import _core
from .._arrays.cuda_interface import lends_memory
from .._arrays.dense import adopt
from .._arrays.memory import OwnedArray, allocate, duplicate
from .._arrays.operand import Operands, library_of
from .._arrays.result import copy_like
from .._matrices.sparse import is_sparse
from .._runtime.device import CPU
from .._support.types import Dtype, as_dtype, promote, promote_for


def as_array(x: Any) -> Any:
    """NumPy's for a list or for our host memory; any other array or matrix as it is."""
    if isinstance(x, OwnedArray):
        return np.asarray(x) if x._array.device == CPU else x
    if isinstance(x, np.ndarray) or not (lends_memory(x) or is_sparse(x)):
        return np.asarray(x)
    if hasattr(x, "__dlpack__") or is_sparse(x):
        return x
    # With only __cuda_array_interface__, it need have no methods.
    with Operands() as operands:
        given = operands.take(x, "the array", 1, 2)
        return copy_like(given, given.array, given.array.shape, promote(given.dtype))


def _copy_into(source: _core.Array, shape: tuple[int, ...], dtype: Dtype) -> OwnedArray:
    target = allocate(shape, dtype, source.device)
    _core.copy(source, target)
    return adopt(target)


def reshaped(x: Any, shape: tuple[int, ...]) -> Any:
    """Between a vector and a block of one column."""
    if tuple(x.shape) == shape:
        return x
    return _copy_into(x._array, shape, x.dtype) if isinstance(x, OwnedArray) else x.reshape(shape)


def transposed(x: Any) -> Any:
    if x.ndim == 1:
        return x
    if isinstance(x, OwnedArray):
        return _copy_into(x._array.transposed(), x.shape[::-1], x.dtype)
    return x.T


def conjugate(x: Any) -> Any:
    if as_dtype(x.dtype).kind != "c":
        return x
    if isinstance(x, OwnedArray):
        copy = duplicate(x._array, x.dtype, x._array.device)
        _core.scal(-1, copy.part(1))
        return adopt(copy)
    # PyTorch's conj only sets a flag, which DLPack cannot carry.
    return x.conj().resolve_conj() if library_of(x) == "torch" else x.conj()


def scaled(alpha: Any, x: Any) -> Any:
    if not isinstance(x, OwnedArray):
        return x * alpha
    copy = duplicate(x._array, promote_for(x.dtype, complex(alpha)), x._array.device)
    _core.scal(complex(alpha), copy)
    return adopt(copy)


def summed(x: Any, y: Any) -> Any:
    if not (isinstance(x, OwnedArray) and isinstance(y, OwnedArray)):
        return x + y
    dtype, device = promote(x.dtype, y.dtype), x._array.device
    total = duplicate(y._array, dtype, device)
    _core.axpy(1, duplicate(x._array, dtype, device), total)
    return adopt(total)


def column(block: Any, index: int) -> Any:
    if isinstance(block, OwnedArray):
        return _copy_into(block._array.columns(index, 1), block.shape[:1], block.dtype)
    return block[:, index]


def side_by_side(columns: list[Any]) -> Any:
    """One or more vectors as a block."""
    first = columns[0]
    if isinstance(first, OwnedArray):
        block = allocate((len(first), len(columns)), first.dtype, first._array.device)
        for index, each in enumerate(columns):
            _core.copy(each._array, block.columns(index, 1))
        return adopt(block)
    if library_of(first) in ("numpy", "cupy", "torch"):
        return sys.modules[library_of(first)].stack(columns, 1)
    library = first.__array_namespace__() if hasattr(first, "__array_namespace__") else np
    return library.stack(columns, axis=1)
