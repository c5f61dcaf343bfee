"""Callers' dense arrays as the binding's, without a copy where that is possible."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._runtime.device import CPU
from .._support.types import CODES, DTYPES, INT64, UINT32, Dtype, promote, storage_type
from .cuda_interface import library_serving
from .libraries import Library, library_for
from .memory import NO_STREAM, borrow, convert, enter, leave, signal_stream, wait_for_stream

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Operand:
    """One dense argument.

    `dtype` is the caller's type, which decides promotion. Where the binding cannot use the caller's
    memory, `array` is a converted copy, and `original` the host array that it came from, if NumPy
    can write to that.
    """

    __slots__ = ("array", "copied", "dtype", "library", "name", "original", "source")

    def __init__(self, source: Any, name: str, *ndims: int) -> None:
        self.source = source
        self.name = name
        self.library: Library = library_serving(source, name)
        self.original: NDArray[Any] | None = None
        self.copied = False
        if (array := self.library.view(source, name)) is not None:
            self.array, self.dtype = array, DTYPES[array.dtype]
        elif (host := self.library.on_host(source, name)) is not None:
            self._take_numpy(host)
        else:
            self.dtype = self.library.dtype_of(source, name)
            self.array, self.copied = self._converted(storage_type(self.dtype, name)), True
        if self.array.ndim not in ndims:
            wanted = " or ".join(f"{ndim}-D" for ndim in ndims)
            raise ValueError(f"{name} must be {wanted}, not {self.array.ndim}-D")

    def _take_numpy(self, host: NDArray[Any]) -> None:
        self.dtype = host.dtype
        code = CODES.get(host.dtype)
        array = None if code is None else _core.borrow_buffer(host.data, code)
        if array is None:
            self.original, self.copied = host, True
            array = borrow(np.array(host, storage_type(host.dtype, self.name)))
        self.array = array

    def _converted(self, dtype: Dtype) -> _core.Array:
        """By its own library, on its own device."""
        array = self.library.view(self.library.converted(self.source, dtype), self.name)
        if array is None:
            raise ValueError(f"{self.name} is not aligned to the size of its elements")
        return array

    def values(self) -> _core.Array:
        """As scalars, on its own device."""
        return convert(self.array, promote(self.dtype), self.array.device)

    def indices(self) -> _core.Array:
        if self.dtype.kind in "iu" and DTYPES[self.array.dtype].kind == "i":
            return self.array
        if self.array.dtype == CODES[UINT32]:
            return convert(self.array, INT64, self.array.device)
        # uint64, or an empty list, which NumPy makes floating point.
        if self.dtype.kind != "u" and self.array.shape != (0,):
            raise TypeError(f"{self.name} must hold integers, not {self.dtype}")
        if self.array.device == CPU:
            return borrow(np.asarray(self.source).astype(INT64))
        # Kept until the call ends, as the library may at once reuse memory that it gets back.
        self.array = self._converted(INT64)
        wait_for_stream(self.array.device, self.library.stream(self.array.device))
        return self.array

    def require_rows(self, rows: int) -> None:
        """For a vector, or a block of any width."""
        shape = self.array.shape
        if len(shape) == 1:
            self.require_shape((rows,))
        elif shape[0] != rows:
            raise ValueError(f"{self.name} must have shape ({rows}, any), not {shape}")

    def require_shape(self, shape: tuple[int, ...]) -> None:
        if self.array.shape != shape:
            raise ValueError(f"{self.name} must have shape {shape}, not {self.array.shape}")


def library_of(source: Any) -> str:
    """The package that defines an array's class, or the class that it extends."""
    return library_for(type(source)).package or type(source).__module__.partition(".")[0]


class Operands:
    """The dense arguments of one call, as a context.

    Taking a GPU array makes sparsa's stream wait for its owner's. Leaving the context makes the
    owner's wait for sparsa's, so that the caller may at once read a result, or overwrite or free
    an input. If the owner is capturing its stream as a graph, the call works on that stream.
    """

    __slots__ = ("_capture", "_held", "_streams")

    def __init__(self) -> None:
        self._capture: _core.Context | None = None
        self._held: list[object] = []
        self._streams: set[tuple[int, int | None]] = set()

    def take(self, source: Any, name: str, *ndims: int) -> Operand:
        operand = Operand(source, name, *ndims)
        self.hold(operand, operand.library, operand.array.device)
        return operand

    def take_memory(self, source: Any, name: str) -> _core.Array:
        """The array's own memory, for a kernel that is given only its address."""
        library = library_serving(source, name)
        array = library.memory(source, name)
        self.hold(array, library, array.device)
        return array

    def hold(self, operand: object, library: Library, device: int) -> None:
        """Orders the call against the stream of the library whose memory `operand` is."""
        if device != CPU:
            stream = library.stream(device)
            try:
                wait_for_stream(device, stream)
            except _core.DeviceError:
                if self._streams - {(device, NO_STREAM)} or not stream:
                    raise
                context = _core.Context(device, stream)
                if not context.capturing():
                    raise
                enter(context)
                self._capture = context
            self._held.append(operand)
            self._streams.add((device, stream))

    def __enter__(self) -> Operands:
        return self

    def __exit__(self, *error: object) -> None:
        try:
            for device, stream in self._streams:
                if stream is None:
                    _core.synchronize(device)
                else:
                    signal_stream(device, stream)
        finally:
            if self._capture is not None:
                leave(self._capture)


def common_type(*operands: Operand) -> Dtype:
    return promote(*[operand.dtype for operand in operands])


def common_device(*operands: Operand, first: int = CPU) -> int:
    """Where a call runs: on the first GPU that holds an operand, else on the CPU."""
    for operand in operands:
        if first == CPU:
            first = operand.array.device
    return first
