"""The usual product in a few microseconds: no promotion, no copy and no move between devices."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._arrays.dense import adopt
from .._arrays.libraries import library_for
from .._arrays.memory import LEGACY_STREAM, allocate, is_apart, open_contexts
from .._runtime.device import CPU
from .._support.types import DTYPES

_REAL = (int, float)


class QuickProduct:
    def __init__(self, matrix: _core.Csr) -> None:
        self._matrix = matrix
        self._facts = matrix.dtype, matrix.device, matrix.shape

    def __call__(
        self, ndim: int, x: Any, y: Any, alpha: Any, beta: Any, op: int, algorithm: int
    ) -> Any:
        """alpha op(A) x + beta y; or None, having done nothing, if the call needs the full way.

        x has `ndim` axes, or either number if that is 0.
        """
        library = library_for(type(x))
        if not library.quick or type(alpha) not in _REAL or type(beta) not in _REAL:
            return None
        dtype, device, (rows, cols) = self._facts
        if op:
            rows, cols = cols, rows
        source = library.view(x, "X" if ndim == 2 else "x")
        if source is None:
            return None
        its_dtype, its_device, shape = source.facts()
        if its_dtype != dtype or its_device != device or shape[0] != cols:
            return None
        if (axes := source.ndim) != ndim and (ndim or axes not in (1, 2)):
            return None
        shape = (rows,) if axes == 1 else (rows, shape[1])

        if y is None:
            if beta:
                return None
            y = library.empty(x, shape, DTYPES[dtype], device)
            if y is None:
                y = adopt(allocate(shape, DTYPES[dtype], device))
            target = library.view_of_empty(y, dtype, device, shape)
            assert target is not None
        else:
            target = library.view(y, "yY"[axes - 1]) if type(y) is type(x) else None
            if target is None or target.facts() != (dtype, device, shape) or not target.writable:
                return None
            library.note_write(y)

        stream = 0 if device == CPU else library.stream(device) or 0
        if apart := stream > LEGACY_STREAM or (open_contexts and is_apart(stream)):
            try:
                _core.wait_for_stream(device, stream)
            except _core.DeviceError:  # such as for a stream that is being captured
                return None
        if axes == 1:
            self._matrix.spmv(alpha, source, beta, target, op, algorithm)
        else:
            _core.spmm(alpha, self._matrix, source, beta, target, op, algorithm)
        if apart:
            _core.signal_stream(device, stream)
        return y
