"""The binding's arrays: making and converting them, and lending them to other libraries."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._runtime.device import CPU, FIRST_VULKAN, device_name
from .._support.types import CODES, DTYPES, Dtype, refuse_comparison

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

# DLPack's numbers.
DLPACK_CPU, DLPACK_CUDA, DLPACK_VULKAN, DLPACK_CUDA_MANAGED = 1, 2, 7, 13
NO_STREAM, LEGACY_STREAM = -1, 1


def allocate(
    shape: tuple[int, ...], dtype: Dtype, device: int, cleared: bool = False
) -> _core.Array:
    if dtype.kind in "iu":
        (size,) = shape
        return _core.allocate_buffer(size, CODES[dtype], device, cleared)
    cols = shape[1] if len(shape) == 2 else 1
    return _core.allocate(shape[0], cols, len(shape), CODES[dtype], device, cleared)


def duplicate(array: _core.Array, dtype: Dtype, device: int) -> _core.Array:
    result = allocate(array.shape, dtype, device)
    _core.copy(array, result)
    return result


def convert(array: _core.Array, dtype: Dtype, device: int) -> _core.Array:
    """The array itself if it has this type and device, else a copy that has."""
    if array.dtype == CODES[dtype] and array.device == device:
        return array
    return duplicate(array, dtype, device)


def borrow(array: NDArray[Any]) -> _core.Array:
    """The memory of a NumPy array that is known to be aligned and of one of the binding's types."""
    borrowed = _core.borrow_buffer(array.data, CODES[array.dtype])
    assert borrowed is not None
    return borrowed


def to_numpy(array: _core.Array) -> NDArray[Any]:
    """A copy on the host."""
    result = np.empty(array.shape, DTYPES[array.dtype])
    _core.copy(array, borrow(result))
    return result


# Those of all threads. While there are none, the library itself is on the default stream.
open_contexts: list[_core.Context] = []


def enter(context: _core.Context) -> None:
    context.enter()
    open_contexts.append(context)


def leave(context: _core.Context) -> None:
    context.leave()
    open_contexts.remove(context)


def is_apart(stream: int) -> bool:
    """Whether work on `stream` may need ordering against the library's."""
    return stream > LEGACY_STREAM or (stream != NO_STREAM and bool(open_contexts))


def wait_for_stream(device: int, stream: int | None) -> None:
    """Make the library's later work wait for that on `stream`; None is the default one."""
    if is_apart(stream or LEGACY_STREAM):
        _core.wait_for_stream(device, stream or LEGACY_STREAM)


def signal_stream(device: int, stream: int | None) -> None:
    """Make later work on `stream` wait for the library's."""
    if is_apart(stream or LEGACY_STREAM):
        _core.signal_stream(device, stream or LEGACY_STREAM)


class _HostMemory:
    """Shows NumPy a row-major host array, and keeps it alive as the base of NumPy's."""

    def __init__(self, array: _core.Array) -> None:
        self._array = array
        self.__array_interface__ = {
            "version": 3,
            "shape": array.shape,
            "typestr": DTYPES[array.dtype].str,
            "data": (array.address, False),
        }


class OwnedArray:
    """Row-major memory of the library's on a device: what Vector, Dense and Buffer share."""

    __slots__ = ("__weakref__", "_array")
    _array: _core.Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array.shape

    @property
    def ndim(self) -> int:
        return self._array.ndim

    @property
    def dtype(self) -> Dtype:
        return DTYPES[self._array.dtype]

    @property
    def device(self) -> str:
        return device_name(self._array.device)

    def __eq__(self, other: object) -> bool:
        return refuse_comparison(self, other, "compare the arrays that np.asarray gives")

    __hash__ = object.__hash__

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<sparsa.{type(self).__name__} {self.shape}, {self.dtype}, on {self.device}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Share host memory with NumPy, or copy from a GPU."""
        shares = self._array.device == CPU and (dtype is None or np.dtype(dtype) == self.dtype)
        if copy is False and not shares:
            raise ValueError(f"{self!r} cannot become this NumPy array without a copy")
        if shares and not copy and 0 not in self.shape:
            return np.asarray(_HostMemory(self._array))
        return np.asarray(to_numpy(self._array), dtype)

    def _with_cuda_interface(self) -> OwnedArray:
        """The same memory, as a subclass that has `__cuda_array_interface__`."""
        raise NotImplementedError

    def __dlpack_device__(self) -> tuple[int, int]:
        device = self._array.device
        if device >= FIRST_VULKAN:
            return DLPACK_VULKAN, device - FIRST_VULKAN
        return (DLPACK_CPU, 0) if device == CPU else (DLPACK_CUDA, device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Lend the memory to another library, whose `stream` then waits for sparsa's work."""
        device = self._array.device
        if stream is not None and (not isinstance(stream, int) or stream < NO_STREAM):
            raise ValueError(f"stream must be None, -1 or a CUDA stream's number, not {stream!r}")
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if dl_device[0] != DLPACK_CPU or copy is False:
                raise BufferError(f"{self!r} cannot be lent on DLPack device {dl_device}")
            device, copy = CPU, True
        elif device >= FIRST_VULKAN:
            raise BufferError(
                f"{self!r} cannot be lent, since other libraries do not reach Vulkan's memory; "
                'copy it with np.asarray or .to("cpu")'
            )
        elif device == CPU and stream not in (None, NO_STREAM):
            raise ValueError(f"stream must be None for memory on the CPU, not {stream!r}")
        array = duplicate(self._array, self.dtype, device) if copy else self._array
        if device != CPU:
            signal_stream(device, stream)
        return array.lend(max_version is not None and max_version[0] >= 1, bool(copy))
