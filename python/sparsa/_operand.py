"""Callers' dense arrays as the binding's, without a copy where that is possible."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._device import CPU
from ._memory import (
    DLPACK_CUDA,
    DLPACK_CUDA_MANAGED,
    LEGACY_STREAM,
    OwnedArray,
    borrow,
    convert,
    signal_stream,
)
from ._types import CODES, DTYPES, INT64, Dtype, promote, storage_type

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Operand:
    """One dense argument.

    `dtype` is the caller's type, which decides promotion. Where the binding cannot use the caller's
    memory, `array` is a converted copy and `original` the host array that it came from.
    """

    __slots__ = ("array", "dtype", "name", "original", "source")

    def __init__(self, source: Any, name: str, *ndims: int) -> None:
        self.source = source
        self.name = name
        self.original: NDArray[Any] | None = None
        if isinstance(source, np.ndarray):
            self._take_numpy(np.asarray(source))
        elif isinstance(source, OwnedArray):
            self.array, self.dtype = source._array, source.dtype
        elif hasattr(source, "__dlpack__"):
            self._take_dlpack(source)
        elif hasattr(source, "nnz"):
            raise TypeError(f"{name} must be a dense array, not a sparse {type(source).__name__}")
        else:
            try:
                host = np.asarray(source)
            except ValueError as error:
                raise ValueError(f"{name} is not an array: {error}") from None
            if host.ndim == 0 and host.dtype.kind in "OSU":
                raise TypeError(f"{name} must be an array, not {type(source).__name__}")
            self._take_numpy(host)
        if self.array.ndim not in ndims:
            wanted = " or ".join(f"{ndim}-D" for ndim in ndims)
            raise ValueError(f"{name} must be {wanted}, not {self.array.ndim}-D")

    def _take_numpy(self, host: NDArray[Any]) -> None:
        self.dtype = host.dtype
        code = CODES.get(host.dtype)
        array = None if code is None else _core.borrow_buffer(host.data, code)
        if array is None:
            self.original = host
            array = borrow(np.array(host, storage_type(host.dtype, self.name)))
        self.array = array

    def _take_dlpack(self, source: Any) -> None:
        on_gpu = source.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED)
        array = _borrow_dlpack(source, on_gpu)
        if array is not None:
            self.array, self.dtype = array, DTYPES[array.dtype]
        elif not on_gpu:
            self._take_numpy(np.from_dlpack(source))
        else:
            # Only its own library can convert it on the GPU.
            dtype: Any = getattr(source, "dtype", "an unknown type")
            if isinstance(dtype, np.dtype) and dtype not in CODES:
                array = _borrow_dlpack(source.astype(storage_type(dtype, self.name)), True)
            if array is None:
                raise TypeError(
                    f"{self.name} holds {dtype} on a GPU; "
                    "give an aligned array of float32, float64, complex64 or complex128"
                )
            self.array, self.dtype = array, dtype

    def values(self) -> _core.Array:
        """As scalars, on its own device."""
        return convert(self.array, promote(self.dtype), self.array.device)

    def indices(self) -> _core.Array:
        if self.dtype.kind in "iu" and DTYPES[self.array.dtype].kind == "i":
            return self.array
        # uint64, or an empty list, which NumPy makes floating point.
        if self.dtype.kind != "u" and self.array.shape != (0,):
            raise TypeError(f"{self.name} must hold integers, not {self.dtype}")
        source = self.source if self.array.device != CPU else np.asarray(self.source)
        return Operand(source.astype(INT64), self.name, 1).array

    def require_shape(self, shape: tuple[int, ...]) -> None:
        if self.array.shape != shape:
            raise ValueError(f"{self.name} must have shape {shape}, not {self.array.shape}")


def _borrow_dlpack(source: Any, on_gpu: bool) -> _core.Array | None:
    stream = LEGACY_STREAM if on_gpu else None
    try:
        capsule = source.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        capsule = source.__dlpack__(stream=stream)
    return _core.borrow_dlpack(capsule)


def library_of(source: Any) -> str:
    """The package that defines an array's class, or the class that it extends."""
    for name, class_name in (("cupy", "ndarray"), ("torch", "Tensor")):
        if isinstance(source, getattr(sys.modules.get(name), class_name, ())):
            return name
    return str(type(source).__module__).partition(".")[0]


class Operands:
    """The dense arguments of one call, as a context.

    Taking a GPU array makes sparsa's stream wait for its owner's. Leaving the context makes the
    owner's wait for sparsa's, so that the caller may at once read a result, or overwrite or free
    an input.
    """

    __slots__ = ("_foreign",)

    def __init__(self) -> None:
        self._foreign: list[Operand] = []

    def take(self, source: Any, name: str, *ndims: int) -> Operand:
        operand = Operand(source, name, *ndims)
        if operand.array.device != CPU and not isinstance(source, OwnedArray):
            self._foreign.append(operand)
        return operand

    def __enter__(self) -> Operands:
        return self

    def __exit__(self, *error: object) -> None:
        for library, device in {(library_of(x.source), x.array.device) for x in self._foreign}:
            if library == "cupy":
                signal_stream(device, sys.modules[library].cuda.get_current_stream(device).ptr)
            elif library == "torch":
                signal_stream(device, sys.modules[library].cuda.current_stream(device).cuda_stream)
            else:
                _core.synchronize(device)


def common_type(*operands: Operand) -> Dtype:
    return promote(*[operand.dtype for operand in operands])


def common_device(*operands: Operand, first: int = CPU) -> int:
    """Where a call runs: on the first GPU that holds an operand, else on the CPU."""
    for operand in operands:
        if first == CPU:
            first = operand.array.device
    return first
