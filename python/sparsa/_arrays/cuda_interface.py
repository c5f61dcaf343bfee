"""Arrays that have only `__cuda_array_interface__`, such as Numba's and PyCUDA's."""

from __future__ import annotations

import ctypes
import functools
import math
from typing import Any

import numpy as np

from .. import _core
from .._runtime.device import device_index
from .._support.types import CODES, DTYPES, Dtype
from .libraries import Library, NumPy, library_for, start_of
from .memory import OwnedArray

_DEVICE_ORDINAL = 9  # CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL


@functools.cache
def _pointer_attribute() -> Any:
    """Whoever made the array has loaded the driver and started it."""
    function = ctypes.CDLL("libcuda.so.1").cuPointerGetAttribute
    function.argtypes = ctypes.POINTER(ctypes.c_int), ctypes.c_int, ctypes.c_uint64
    return function


def device_at(address: int, name: str) -> int:
    """The interface does not say it. An empty array has no address, and gets the current GPU."""
    # This also raises, with the reason, if sparsa can use no GPU.
    ordinal = ctypes.c_int(device_index("cuda"))
    status = address and _pointer_attribute()(ctypes.byref(ordinal), _DEVICE_ORDINAL, address)
    if status or ordinal.value < 0:
        raise ValueError(f"{name} is not in memory that CUDA knows (driver status {status})")
    return ordinal.value


class CudaInterface(Library):
    """Serves one array in one call, since each array names its own stream."""

    def __init__(self, interface: Any, name: str) -> None:
        try:
            self._shape = tuple(int(size) for size in interface["shape"])
            self._dtype = np.dtype(interface["typestr"])
            address, read_only = interface["data"]
            strides = interface.get("strides")
            if strides is None:
                after = (self._shape[axis + 1 :] for axis in range(len(self._shape)))
                strides = [math.prod(sizes) * self._dtype.itemsize for sizes in after]
            self._strides = tuple(int(stride) for stride in strides)
            self._address = 0 if 0 in self._shape else int(address)
            # The protocol forbids 0, which may mean either default stream. Ours follows both.
            self._stream = int(interface.get("stream") or 0) or None
        except (KeyError, TypeError, ValueError) as error:
            raise TypeError(f"{name} has a malformed __cuda_array_interface__: {error!r}") from None
        numbers = *self._shape, self._address, self._stream or 0
        absent = not self._address and 0 not in self._shape
        if absent or min(numbers) < 0 or len(self._strides) != len(self._shape):
            raise TypeError(f"{name} has a malformed __cuda_array_interface__: {interface!r}")
        if interface.get("mask") is not None:
            raise ValueError(f"{name} has a mask; give its masked elements values")
        self.read_only = bool(read_only)

    def view(self, source: Any, name: str) -> _core.Array | None:
        if (code := CODES.get(self._dtype)) is None:
            raise TypeError(
                f"{name} holds {self._dtype}, and has only __cuda_array_interface__, so it must "
                f"hold one of {', '.join(map(str, DTYPES))}"
            )
        device = device_at(self._address, name)
        array = _core.borrow_address(
            source, self._address, code, device, self._shape, self._strides, 1
        )
        if array is None:
            raise ValueError(f"{name} is not aligned to the size of its elements")
        return array

    def memory(self, source: Any, name: str) -> _core.Array:
        device, step = device_at(self._address, name), self._dtype.itemsize
        return start_of(source, name, self._address, device, self._shape, self._strides, step)

    def converted(self, source: Any, dtype: Dtype) -> Any:
        raise TypeError(f"an array with only __cuda_array_interface__ must hold {dtype} here")

    def adopt(self, owned: OwnedArray, like: Any) -> Any:
        return owned._with_cuda_interface()

    def stream(self, device: int) -> int | None:
        return self._stream


def library_serving(source: Any, name: str) -> Library:
    """As `library_for`. The interface may be an attribute of the object, and not of its class."""
    library = library_for(type(source))
    if type(library) is not NumPy or isinstance(source, np.ndarray):
        return library
    interface = getattr(source, "__cuda_array_interface__", None)
    return library if interface is None else CudaInterface(interface, name)


def lends_memory(source: Any) -> bool:
    return hasattr(source, "__dlpack__") or hasattr(source, "__cuda_array_interface__")
