"""A stable sort, with the same result on every device."""

from __future__ import annotations

import copy
from typing import Any

from .. import _core
from .._arrays.memory import OwnedArray
from .._arrays.operand import Operand, Operands
from .._arrays.result import deliver, empty_like, take_plain_output
from .._support.types import CODES, FLOAT32, INT32, UINT32, flag


def _copy_of(operands: Operands, given: Operand) -> Operand:
    if given.dtype not in CODES:
        raise TypeError(
            f"{given.name} must be of one of {', '.join(map(str, CODES))}, not {given.dtype}"
        )
    if isinstance(given.source, OwnedArray):
        return operands.take(copy.copy(given.source), given.name, 1)
    result = empty_like(operands, given, given.array.shape, given.dtype)
    _core.copy(given.array, result.array)
    return result


def sort(keys: Any, values: Any = None, *, descending: bool = False, inplace: bool = False) -> Any:
    """Return sorted `keys`, of uint32, int32 or float32, or the pair of those and their `values`.

    Equal keys keep their order. As in NumPy, -0 equals +0, and NaNs equal one another and exceed
    every number. The results are new arrays of the arguments' kinds, unless `inplace`.

    >>> sort(np.float32([2, 1, 2]), np.arange(3), descending=True)
    (array([2., 2., 1.], dtype=float32), array([0, 2, 1]))
    """
    descending, inplace = flag(descending, "descending"), flag(inplace, "inplace")
    named = {"keys": keys} if values is None else {"keys": keys, "values": values}
    with Operands() as operands:
        take = take_plain_output if inplace else Operands.take
        given = [take(operands, array, name, 1) for name, array in named.items()]
        if given[0].dtype not in (UINT32, INT32, FLOAT32):
            raise TypeError(f"keys must be uint32, int32 or float32, not {given[0].dtype}")
        written = given if inplace else [_copy_of(operands, each) for each in given]
        _core.sort(written[0].array, None if values is None else written[1].array, descending)
        results = named.values() if inplace else map(deliver, written, given)
        return next(iter(results)) if values is None else tuple(results)
