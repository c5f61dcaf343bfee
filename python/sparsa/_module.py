"""The caller's compiled CUDA kernels."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._device import device_index, device_name
from ._operand import Operands
from ._queues import Stream
from ._types import extent

Dim3 = int | Sequence[int]
_POINTER_BYTES = 8


def _three_axes(value: Dim3, name: str) -> tuple[int, ...]:
    axes = tuple(value) if isinstance(value, Sequence) else (value,)
    if not 1 <= len(axes) <= 3:
        raise ValueError(f"{name} must have 1, 2 or 3 axes, not {len(axes)}")
    return tuple(extent(axis, name) for axis in (*axes, 1, 1)[:3])


class LaunchConfig:
    """The blocks of a launch, the threads in each, and each one's dynamic shared memory.

    `grid` and `block` are a number, or up to three in the order x, y, z. With no blocks a launch
    does nothing.

    >>> LaunchConfig.covering((100, 50))
    LaunchConfig(grid=(4, 7, 1), block=(32, 8, 1), shared_bytes=0)
    """

    __slots__ = ("_block", "_grid", "_shared_bytes")

    def __init__(self, grid: Dim3, block: Dim3, shared_bytes: int = 0) -> None:
        self._grid, self._block = _three_axes(grid, "grid"), _three_axes(block, "block")
        self._shared_bytes = extent(shared_bytes, "shared_bytes")

    @classmethod
    def covering(cls, size: Dim3, block: Dim3 | None = None, shared_bytes: int = 0) -> LaunchConfig:
        """Return the fewest blocks that have a thread for each item. The kernel skips the rest.

        By default blocks have at most 256 threads, shaped to suit `size`.
        """
        threads = None if block is None else _three_axes(block, "block")
        return cls(*_core.covering(_three_axes(size, "size"), threads), shared_bytes)

    @property
    def grid(self) -> tuple[int, ...]:
        return self._grid

    @property
    def block(self) -> tuple[int, ...]:
        return self._block

    @property
    def shared_bytes(self) -> int:
        return self._shared_bytes

    def __repr__(self) -> str:
        return (
            f"LaunchConfig(grid={self.grid}, block={self.block}, shared_bytes={self.shared_bytes})"
        )


def _number_bytes(value: complex, size: int, name: str) -> bytes:
    """A number of Python's, which has no width of its own, at that of its parameter."""
    if isinstance(value, int):
        try:
            return value.to_bytes(size, sys.byteorder, signed=value < 0)
        except OverflowError:
            raise ValueError(f"{name} is {value}, which does not fit in {size} bytes") from None
    kind, sizes = ("f", (2, 4, 8)) if isinstance(value, float) else ("c", (8, 16))
    if size not in sizes:
        raise TypeError(f"{name} is a {type(value).__name__}, but the parameter has {size} bytes")
    return np.array(value, f"{kind}{size}").tobytes()


class Kernel:
    """A function of a Module, which it keeps loaded. `Module.kernel` makes it."""

    __slots__ = ("__weakref__", "_kernel", "_parameters")

    def __init__(self, kernel: _core.Kernel) -> None:
        self._kernel = kernel
        self._parameters = [
            (size, f"argument {position} of {kernel.name}")
            for position, size in enumerate(kernel.parameter_sizes)
        ]

    @property
    def name(self) -> str:
        return self._kernel.name

    @property
    def device(self) -> str:
        return device_name(self._kernel.device)

    @property
    def parameter_sizes(self) -> tuple[int, ...]:
        """In bytes. The driver does not know their types."""
        return tuple(size for size, _ in self._parameters)

    def launch(self, config: LaunchConfig, *arguments: Any, stream: Stream | None = None) -> None:
        """Queue the kernel on `stream`, or behind the library's work.

        An array is passed as its address, and must be on the kernel's device and without gaps.
        None is a null pointer. NumPy's scalars and `bytes` are passed as they are. An int, float
        or complex takes its parameter's width, but keeps its kind: give 2.0, not 2, for a double.
        """
        if not isinstance(config, LaunchConfig):
            raise TypeError(f"config must be a sparsa.LaunchConfig, not {type(config).__name__}")
        if stream is not None and not isinstance(stream, Stream):
            raise TypeError(f"stream must be a sparsa.Stream, not {type(stream).__name__}")
        if len(arguments) != (count := len(self._parameters)):
            raise TypeError(
                f"{self.name} takes {count} argument{'s' * (count != 1)}, not {len(arguments)}"
            )
        with Operands() as operands:
            values = [self._bytes_of(operands, value, i) for i, value in enumerate(arguments)]
            queue = None if stream is None else stream._stream
            self._kernel.launch(queue, config.grid, config.block, config.shared_bytes, values)

    def _bytes_of(self, operands: Operands, value: Any, position: int) -> bytes:
        size, name = self._parameters[position]
        if isinstance(value, bytes | np.generic):
            return value.tobytes() if isinstance(value, np.generic) else value
        if isinstance(value, int | float | complex):
            return _number_bytes(value, size, name)
        address = 0 if value is None else self._address_of(operands, value, position)
        return address.to_bytes(_POINTER_BYTES, sys.byteorder)

    def _address_of(self, operands: Operands, value: Any, position: int) -> int:
        _, name = self._parameters[position]
        if not hasattr(value, "__dlpack__"):
            raise TypeError(f"{name} must be an array or a number, not {type(value).__name__}")
        return self._kernel.address_of(operands.take_memory(value, name), position)

    def __repr__(self) -> str:
        return f"<sparsa.Kernel {self.name} on {self.device}>"


class Module:
    """PTX, a cubin or a fatbin, loaded on one GPU.

    A faulty `image` raises ValueError with the driver's log. The CPU, or a GPU that it has no code
    for, raises DeviceError.
    """

    __slots__ = ("__weakref__", "_module")

    def __init__(self, image: str | bytes, device: str = "cuda") -> None:
        if not isinstance(image, str | bytes | bytearray | memoryview):
            raise TypeError(
                f"image must be PTX or bytes, not {type(image).__name__}; "
                "Module.from_file reads a file"
            )
        content = image.encode() if isinstance(image, str) else bytes(image)
        self._module = _core.Module(content, device_index(device))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], device: str = "cuda") -> Module:
        self = cls.__new__(cls)
        self._module = _core.Module.from_file(os.fsencode(path), device_index(device))
        return self

    @property
    def device(self) -> str:
        return device_name(self._module.device)

    def kernel(self, name: str) -> Kernel:
        """Return a kernel by its symbol, which is the plain name of an `extern "C"` kernel."""
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, not {type(name).__name__}")
        return Kernel(self._module.kernel(name))

    def __repr__(self) -> str:
        return f"<sparsa.Module on {self.device}>"
