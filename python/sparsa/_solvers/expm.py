"""The action of the matrix exponential."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._arrays.dense import adopt
from .._arrays.memory import OwnedArray, allocate, borrow, to_numpy
from .._arrays.operand import Operands
from .._arrays.result import deliver, empty_like
from .._matrices.sparse import Csr
from .._runtime.device import device_word
from .._support.spelling import suggesting
from .._support.types import COMPLEX64, coefficient, extent, promote
from .operator import bound_for, result_type, solving_for, take_system


def _split(stacked: _core.Array, count: int, shape: tuple[int, ...], dtype: Any) -> list[Any]:
    """Vector and Dense have no third dimension."""
    parts = [allocate(shape, dtype, stacked.device) for _ in range(count)]
    for index, part in enumerate(parts):
        _core.copy(stacked.transposed().columns(index * shape[0], shape[0]).transposed(), part)
    return [adopt(part) for part in parts]


@suggesting
def expm_multiply(
    A: Any, B: Any, t: Any = 1, *, device: str = "auto", max_products: int = 1_000_000
) -> Any:
    """Return exp(t A) B, of B's kind and where B lives, without forming exp(t A).

    `A` is anything that Csr takes, or an operator with `shape` and `matvec`. `B` is a vector or has
    one in each column. `t` is a real or complex number; or a list of them, in any order, and then
    the result has a first axis for it.

    The error is within 100 epsilon (1 + |t A|) |B| times the largest |exp(s A)| for s from 0 to t.
    The work grows as |t A|, but only as its square root if t is real and `A` is Hermitian, which an
    operator says by `hermitian = True`. Raises ValueError if the result overflows, or if reaching
    the farthest time would take more than `max_products` products with `A`.

    >>> expm_multiply([[-1, 1], [1, -1]], [1, 0], t=[0, 0.5, 100]).round(4)
    array([[1.    , 0.    ],
           [0.6839, 0.3161],
           [0.5   , 0.5   ]])
    """
    system = take_system(A)
    rows = system.shape[0] if isinstance(system, Csr) else system.rows or 0
    if isinstance(system, Csr) and system.shape[1] != rows:
        raise ValueError(f"A must be square, but is {rows} x {system.shape[1]}")
    several = len(t.shape) > 0 if hasattr(t, "shape") else np.ndim(t) > 0
    with Operands() as operands:
        listed = operands.take(t if several else [coefficient(t, "t")], "t", 1)
        times = to_numpy(listed.array).astype(complex)
        rhs = operands.take(B, "B", 1, 2)
        rhs.require_rows(rows)
        shape = rhs.array.shape
        dtype = result_type(system, rhs.dtype)
        if times.imag.any():
            dtype = promote(dtype, COMPLEX64)
        stored = bound_for(system, dtype, device, rhs)
        x = empty_like(operands, rhs, (len(times) * rows, *shape[1:]), dtype)
        limit = extent(max_products, "max_products")
        with solving_for(rhs):
            _core.expm_multiply(
                stored, rhs.array, borrow(times), x.array, device_word(device), limit
            )
        stacked = deliver(x, rhs)
    if not several:
        return stacked
    if isinstance(stacked, OwnedArray):
        return _split(x.array, len(times), shape, dtype)
    return stacked.reshape((len(times), *shape))
