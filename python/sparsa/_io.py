"""Matrix files."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._dense import Dense
from ._operand import Operands
from ._sparse import Coo, Csr, is_sparse

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _encoded(path: _Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"the path {path!r} holds a null byte")
    return encoded


def read(path: _Path) -> Csr | NDArray[Any]:
    """Read a Matrix Market, Rutherford-Boeing or Harwell-Boeing file, plain or gzipped.

    A sparse file gives a Csr on the host, and a dense one a 2-D NumPy array, of float64 or
    complex128.
    """
    matrix = _core.read(_encoded(path))
    if isinstance(matrix, _core.Csr):
        return Csr._adopt(matrix)
    return np.asarray(Dense._adopt(matrix))


def write(path: _Path, matrix: Any) -> None:
    """Write a sparse matrix or a dense array as Matrix Market, gzipped if `path` ends in ".gz".

    Values read back to the same bits. An existing file is replaced only once the new one is whole.
    """
    encoded = _encoded(path)
    if is_sparse(matrix):
        (matrix if isinstance(matrix, Coo) else Csr(matrix))._stored.write(encoded)
        return
    with Operands() as operands:
        _core.write(encoded, operands.take(matrix, "the matrix", 1, 2).values())
