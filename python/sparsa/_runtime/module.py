"""The caller's compiled CUDA kernels."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._arrays.cuda_interface import lends_memory
from .._arrays.libraries import library_for
from .._arrays.memory import LEGACY_STREAM, OwnedArray, is_apart
from .._arrays.operand import Operands
from .._support.types import extent
from .device import device_index, device_name
from .queues import Stream

Dim3 = int | Sequence[int]
# What the binding takes as it is.
_PLAIN = (int, float, complex, bytes, type(None))
_PLAIN_TYPES = frozenset(_PLAIN)


def _three_axes(value: Dim3, name: str) -> tuple[int, ...]:
    axes = tuple(value) if isinstance(value, Sequence) else (value,)
    if not 1 <= len(axes) <= 3:
        raise ValueError(f"{name} must have 1, 2 or 3 axes, not {len(axes)}")
    return tuple(extent(axis, name) for axis in (*axes, 1, 1)[:3])


class LaunchConfig:
    """The blocks of a launch, the threads in each, and each one's dynamic shared memory.

    `grid` and `block` are a number, or up to three in the order x, y, z. If the grid's x is 0, a
    launch does nothing.

    >>> LaunchConfig.covering((100, 50))
    LaunchConfig(grid=(4, 7, 1), block=(32, 8, 1), shared_bytes=0)
    """

    __slots__ = ("_config",)

    def __init__(self, grid: Dim3, block: Dim3, shared_bytes: int = 0) -> None:
        self._config = _core.LaunchConfig(
            _three_axes(grid, "grid"),
            _three_axes(block, "block"),
            extent(shared_bytes, "shared_bytes"),
        )

    @classmethod
    def covering(
        cls, size: Dim3, block: Dim3 | None = None, *, shared_bytes: int = 0
    ) -> LaunchConfig:
        """Return the fewest blocks that have a thread for each item. The kernel skips the rest.

        By default blocks have at most 256 threads, shaped to suit `size`.
        """
        threads = None if block is None else _three_axes(block, "block")
        found = _core.covering(_three_axes(size, "size"), threads)
        return cls(found.grid, found.block, shared_bytes)

    @property
    def grid(self) -> tuple[int, ...]:
        return self._config.grid

    @property
    def block(self) -> tuple[int, ...]:
        return self._config.block

    @property
    def shared_bytes(self) -> int:
        return self._config.shared_bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.grid, self.block, self.shared_bytes)

    def __repr__(self) -> str:
        return (
            f"LaunchConfig(grid={self.grid}, block={self.block}, shared_bytes={self.shared_bytes})"
        )


class Kernel:
    """A function of a Module, which it keeps loaded. `Module.kernel` makes it."""

    __slots__ = ("__weakref__", "_device", "_kernel", "_name")

    def __init__(self, kernel: _core.Kernel) -> None:
        self._kernel, self._name, self._device = kernel, kernel.name, kernel.device

    @property
    def name(self) -> str:
        return self._name

    @property
    def device(self) -> str:
        return device_name(self._device)

    @property
    def parameter_sizes(self) -> tuple[int, ...]:
        """In bytes. The driver does not know their types."""
        return tuple(self._kernel.parameter_sizes)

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
        values, device = list(arguments), self._device
        # Arrays of one library go by their addresses. The other foreign ones are examined in full.
        lender, foreign = None, []
        for position, value in enumerate(arguments):
            if (kind := type(value)) in _PLAIN_TYPES:
                continue
            library = library_for(kind)
            alike = library.package and (lender is None or lender is library)
            if alike and (address := library.row_major_address(value, device)):
                values[position], lender = address.to_bytes(8, "little"), library
            elif isinstance(value, OwnedArray):
                values[position] = value._array
            elif isinstance(value, np.generic):
                values[position] = value.tobytes()
            elif not isinstance(value, _PLAIN):
                foreign.append(position)
        if not foreign and not (lender and is_apart(lender.stream(device) or LEGACY_STREAM)):
            self._queue(config, values, stream)
            return
        with Operands() as operands:
            if lender:
                operands.hold(arguments, lender, device)
            for position in foreign:
                value, name = values[position], f"argument {position} of {self._name}"
                if not lends_memory(value):
                    given = type(value).__name__
                    raise TypeError(f"{name} must be an array or a number, not {given}")
                values[position] = operands.take_memory(value, name)
            self._queue(config, values, stream)

    def _queue(self, config: LaunchConfig, values: list[Any], stream: Stream | None) -> None:
        if stream is None:
            self._kernel.launch_in_order(config._config, values)
        else:
            self._kernel.launch(stream._stream, config._config, values)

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
