"""Vectors and matrices that own their memory on a device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from . import _core
from ._device import device_for_pickle, device_index
from ._memory import OwnedArray, allocate, duplicate, to_numpy
from ._operand import Operands
from ._printing import dense_text
from ._types import extent, matrix_shape, promote, scalar_type

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_Self = TypeVar("_Self", bound="_Container")


class _Container(OwnedArray):
    __slots__ = ()
    _NDIM: ClassVar[int]

    def __init__(
        self, array: Any, dtype: DTypeLike | None = None, device: str | None = None
    ) -> None:
        with Operands() as operands:
            source = operands.take(array, "array", self._NDIM)
            self._array = duplicate(
                source.array,
                promote(source.dtype) if dtype is None else scalar_type(dtype),
                source.array.device if device is None else device_index(device),
            )

    @classmethod
    def _adopt(cls: type[_Self], array: _core.Array) -> _Self:
        self = cls.__new__(cls)
        self._array = array
        return self

    def to(self: _Self, device: str) -> _Self:
        """Return a copy on `device`."""
        return self._adopt(duplicate(self._array, self.dtype, device_index(device)))

    def astype(self: _Self, dtype: DTypeLike) -> _Self:
        """Return a copy of another scalar type."""
        return self._adopt(duplicate(self._array, scalar_type(dtype), self._array.device))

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


def adopt(array: _core.Array) -> Vector | Dense:
    return (Vector if array.ndim == 1 else Dense)._adopt(array)
