"""What objects that are set up once for a matrix share: how they take values and columns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _core
from .._arrays.operand import Operands
from .._arrays.result import deliver, empty_like
from .._matrices.sparse import Csr, is_sparse
from .._support.types import COMPLEX64, Dtype, promote


def give_values(
    target: _core.Solver | _core.TriangularSolver | _core.Preconditioner | _core.Factorization,
    values: Any,
) -> None:
    """`values` is a list of them, or a matrix."""
    with Operands() as operands:
        dense = None if is_sparse(values) else operands.take(values, "values", 1, 2).array
        if dense is not None and dense.ndim == 1:
            target.update_values(dense)
        else:
            target.update_matrix(Csr(values)._stored)


def apply_linear(
    into: Callable[[_core.Array, _core.Array], None], rows: int, dtype: Dtype, given: Any, name: str
) -> Any:
    """A square linear map of this size and type, on a vector or on each column of a block."""
    with Operands() as operands:
        operand = operands.take(given, name, 1, 2)
        shape = (rows, *operand.array.shape[1:])
        operand.require_shape(shape)
        result_type = promote(dtype, COMPLEX64) if operand.dtype.kind == "c" else dtype
        result = empty_like(operands, operand, shape, result_type)
        if result_type == dtype:
            into(operand.array, result.array)
        else:
            for part in (0, 1):
                into(operand.array.part(part), result.array.part(part))
        return deliver(result, operand)
