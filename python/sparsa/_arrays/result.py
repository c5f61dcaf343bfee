"""Where a call writes: a new array of the caller's kind, or one that the caller gave."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._runtime.device import CPU
from .._support.types import DTYPES, Dtype, coefficient, promote, promote_for
from .cuda_interface import lends_memory
from .dense import adopt
from .memory import OwnedArray, allocate, convert, to_numpy
from .operand import Operand, Operands, common_device


def empty_like(operands: Operands, like: Operand, shape: tuple[int, ...], dtype: Dtype) -> Operand:
    """New memory where `like` lives. `deliver` makes it an array of like's library."""
    device = like.array.device
    fresh = like.library.empty(like.source, shape, dtype, device)
    if fresh is None:
        fresh = adopt(allocate(shape, dtype, device))
    return operands.take(fresh, "the result", len(shape))


def deliver(result: Operand, like: Operand) -> Any:
    """The filled result of `empty_like`, for the caller."""
    fresh = result.source
    return like.library.adopt(fresh, like.source) if isinstance(fresh, OwnedArray) else fresh


def copy_like(like: Operand, source: _core.Array, shape: tuple[int, ...], dtype: Dtype) -> Any:
    """An array of like's library, where that lives. `shape` may drop the axis of one column."""
    with Operands() as operands:
        result = empty_like(operands, like, shape, dtype)
        _core.copy(source, result.array)
    return deliver(result, like)


def hand_over(array: _core.Array) -> Any:
    """A result that has no dense argument to take after: NumPy's on the host, ours on a GPU."""
    owned = adopt(array)
    return np.asarray(owned) if array.device == CPU else owned


def _take_mutable(operands: Operands, source: Any, name: str, *ndims: int) -> Operand:
    output = operands.take(source, name, *ndims)
    if not isinstance(source, np.ndarray) and not lends_memory(source):
        try:
            memoryview(source)
        except TypeError:
            raise TypeError(
                f"{name} is written to, so it must be an array, not {type(source).__name__}"
            ) from None
    if not output.library.mutable:
        raise TypeError(f"{name} is written to, so it cannot be a JAX array, which never changes")
    return output


def _begin_writing(output: Operand) -> Operand:
    writable = output.array.writable if output.original is None else output.original.flags.writeable
    if not writable or output.library.read_only:
        raise ValueError(f"{output.name} is written to, but it is read-only")
    output.library.note_write(output.source)
    return output


def take_plain_output(operands: Operands, source: Any, name: str, *ndims: int) -> Operand:
    """One that is written where it lies, and may hold integers."""
    output = _take_mutable(operands, source, name, *ndims)
    if output.copied:
        raise TypeError(
            f"{name} is written to, so it must be a plain, aligned array of one of "
            f"{', '.join(map(str, DTYPES))}, not {getattr(source, 'dtype', output.dtype)}"
        )
    return _begin_writing(output)


def take_output(operands: Operands, source: Any, name: str, *ndims: int) -> Operand:
    output = _take_mutable(operands, source, name, *ndims)
    if output.dtype.kind not in "fc" or (output.copied and output.original is None):
        stated = getattr(source, "dtype", output.dtype)
        raise TypeError(
            f"{name} is written to, so it must be a plain array of float32, float64, complex64 or "
            f"complex128, not {stated}"
        )
    return _begin_writing(output)


class Accumulation:
    """The common part of every call of the form `output = alpha f(inputs) + beta output`.

    It settles the type and device of the arithmetic. The call writes to `target`, which is the
    output's own memory unless its type or device differ, and then returns `finish()`.
    """

    __slots__ = ("_like", "_output", "alpha", "beta", "device", "dtype", "target")

    def __init__(
        self,
        operands: Operands,
        inputs: tuple[Operand, ...],
        output: Operand | None,
        shape: tuple[int, ...],
        alpha: complex,
        beta: complex,
        matrix: _core.Csr | _core.Coo | None = None,
    ) -> None:
        self.alpha, self.beta = coefficient(alpha, "alpha"), coefficient(beta, "beta")
        dense = inputs if output is None else (*inputs, output)
        dtypes = [operand.dtype for operand in dense]
        if matrix is not None:
            dtypes.append(DTYPES[matrix.dtype])
        self.dtype = promote_for(promote(*dtypes), self.alpha, self.beta)
        self.device = common_device(*dense, first=CPU if matrix is None else matrix.device)

        self._like = inputs[-1] if output is None else None
        if output is None:
            if self.beta:
                raise ValueError("beta must be 0 when no output array is given")
            output = empty_like(operands, inputs[-1], shape, self.dtype)
        output.require_shape(shape)
        if self.dtype.kind == "c" and output.dtype.kind != "c":
            raise TypeError(f"the result is complex, but {output.name} is {output.dtype}")
        self._output = output
        fits = DTYPES[output.array.dtype] == self.dtype and output.array.device == self.device
        if fits or self.beta:
            self.target = self.input(output)
        else:
            self.target = allocate(shape, self.dtype, self.device)

    def input(self, operand: Operand) -> _core.Array:
        return convert(operand.array, self.dtype, self.device)

    def finish(self) -> Any:
        output = self._output
        if output.original is not None:
            output.original[...] = to_numpy(self.target)
        elif self.target is not output.array:
            _core.copy(self.target, output.array)
        return output.source if self._like is None else deliver(output, self._like)
