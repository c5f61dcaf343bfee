"""Vectors and matrices that own their memory on a device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from .. import _core
from .._runtime.device import device_for_pickle, device_index, is_cuda
from .._support.types import (
    CODES,
    Dtype,
    element_type,
    extent,
    matrix_shape,
    promote,
    scalar_type,
    storage_type,
)
from .memory import LEGACY_STREAM, OwnedArray, allocate, duplicate, signal_stream, to_numpy
from .operand import Operands
from .printing import dense_text

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_Self = TypeVar("_Self", bound="_Container")


class _Container(OwnedArray):
    __slots__ = ()
    _NDIM: ClassVar[int]
    # The type that a copy of an array gets by default, and the check of one that is asked for.
    _default_type: ClassVar[staticmethod[[Dtype], Dtype]] = staticmethod(promote)
    _checked_type: ClassVar[staticmethod[[Any], Dtype]] = staticmethod(scalar_type)

    def __init__(
        self, array: Any, dtype: DTypeLike | None = None, device: str | None = None
    ) -> None:
        with Operands() as operands:
            source = operands.take(array, "array", self._NDIM)
            self._array = duplicate(
                source.array,
                self._default_type(source.dtype) if dtype is None else self._checked_type(dtype),
                source.array.device if device is None else device_index(device),
            )

    @classmethod
    def _adopt(cls: type[_Self], array: _core.Array) -> _Self:
        self = cls.__new__(cls)
        self._array = array
        return self

    def _with_cuda_interface(self) -> OwnedArray:
        return (_CudaVector if self.ndim == 1 else _CudaDense)._adopt(self._array)

    def to(self: _Self, device: str) -> _Self:
        """Return a copy on `device`."""
        return self._adopt(duplicate(self._array, self.dtype, device_index(device)))

    def astype(self: _Self, dtype: DTypeLike) -> _Self:
        """Return a copy of another type."""
        return self._adopt(duplicate(self._array, self._checked_type(dtype), self._array.device))

    def __str__(self) -> str:
        return f"{self!r}\n{dense_text(self._array)}"

    def __copy__(self: _Self) -> _Self:
        return self.to(self.device)

    def __deepcopy__(self: _Self, memo: object) -> _Self:
        return self.to(self.device)

    def __getstate__(self) -> dict[str, Any]:
        return {"array": to_numpy(self._array), "device": self.device}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._array = type(self)(state["array"], device=device_for_pickle(state["device"]))._array


class Vector(_Container):
    """A copy of a 1-D array, by default of its type and on its device.

    `numpy.asarray` and any library's `from_dlpack` read it.

    >>> np.asarray(Vector([1, 2, 3]).to("auto"))
    array([1., 2., 3.])
    """

    __slots__ = ()
    _NDIM = 1

    @classmethod
    def zeros(cls, size: int, dtype: DTypeLike = np.float64, device: str = "cpu") -> Vector:
        shape = (extent(size, "size"),)
        return cls._adopt(allocate(shape, scalar_type(dtype), device_index(device), cleared=True))

    @classmethod
    def ones(cls, size: int, dtype: DTypeLike = np.float64, device: str = "cpu") -> Vector:
        return cls(np.ones(extent(size, "size"), scalar_type(dtype)), device=device)


class Dense(_Container):
    """A row-major copy of a 2-D array, by default of its type and on its device.

    `numpy.asarray` and any library's `from_dlpack` read it.
    """

    __slots__ = ()
    _NDIM = 2

    @classmethod
    def zeros(
        cls, shape: tuple[int, int], dtype: DTypeLike = np.float64, device: str = "cpu"
    ) -> Dense:
        return cls._adopt(
            allocate(matrix_shape(shape), scalar_type(dtype), device_index(device), cleared=True)
        )


class _CudaInterface(_Container):
    """Only callers who use the interface get it: PyTorch and JAX would prefer it to DLPack."""

    __slots__ = ()

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not is_cuda(self._array.device):
            raise AttributeError(f"an array on {self.device} has no __cuda_array_interface__")
        signal_stream(self._array.device, LEGACY_STREAM)
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (0 if 0 in self.shape else self._array.address, False),
            "strides": None,
            "stream": LEGACY_STREAM,
        }

    def __repr__(self) -> str:
        return repr(adopt(self._array))

    def __reduce__(self) -> tuple[Any, ...]:
        """As the public class."""
        return type(adopt(self._array)), (np.empty((0,) * self.ndim),), self.__getstate__()


class _CudaVector(_CudaInterface, Vector):
    __slots__ = ()


class _CudaDense(_CudaInterface, Dense):
    __slots__ = ()


def _kept_type(dtype: Dtype) -> Dtype:
    return dtype if dtype in CODES else storage_type(dtype, "array")


class Buffer(_Container):
    """A Vector that may also hold int32, int64 or uint32, for keys and for your own kernels.

    It may be used on any Stream at once, and dropped while work on it is still queued.

    >>> np.asarray(Buffer([3, 1, 2], "uint32", "auto"))
    array([3, 1, 2], dtype=uint32)
    """

    __slots__ = ()
    _NDIM = 1
    _default_type = staticmethod(_kept_type)
    _checked_type = staticmethod(element_type)

    def __init__(
        self, array: Any, dtype: DTypeLike | None = None, device: str | None = None
    ) -> None:
        # Python's integers have no width of their own, and NumPy checks that they fit.
        plain = isinstance(array, list | tuple | range) and all(type(x) is int for x in array)
        if plain and dtype is not None:
            array = np.array(array, element_type(dtype))
        super().__init__(array, dtype, device)

    @classmethod
    def zeros(cls, size: int, dtype: DTypeLike = np.float64, device: str = "cpu") -> Buffer:
        shape = (extent(size, "size"),)
        return cls._adopt(allocate(shape, element_type(dtype), device_index(device), cleared=True))

    @classmethod
    def pinned(cls, size: int, dtype: DTypeLike = np.float64, device: str = "auto") -> Buffer:
        """Return zeros on the host, which a Stream of `device` copies while the host goes on."""
        code = CODES[element_type(dtype)]
        return cls._adopt(_core.allocate_pinned(extent(size, "size"), code, device_index(device)))


def adopt(array: _core.Array) -> Vector | Dense:
    return (Vector if array.ndim == 1 else Dense)._adopt(array)
