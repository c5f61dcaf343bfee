"""What differs between array libraries: reaching their memory, making an array, and streams.

Whoever holds a library's array has imported it, so nothing here imports one.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._support.types import CODES, DTYPES, FLOAT32, Dtype
from .memory import DLPACK_CUDA, DLPACK_CUDA_MANAGED, LEGACY_STREAM, NO_STREAM, OwnedArray


def start_of(
    source: Any,
    name: str,
    address: int,
    device: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    step: int,
) -> _core.Array:
    """No elements, at the address of an array of any type and shape that has no gaps."""
    for stride, size in sorted(zip(strides, shape, strict=True)):
        if size > 1 and stride != step and 0 not in shape:
            raise ValueError(
                f"{name} has gaps or runs backwards, and a kernel gets only its address"
            )
        step *= size
    start = _core.borrow_address(source, address, CODES[FLOAT32], device, (0,), (1,), 0)
    assert start is not None
    return start


class Library:
    """Any library whose arrays have DLPack."""

    package = ""
    mutable = True
    # Whether the array forbids writing, and its `view` does not show that.
    read_only = False
    # Whether `view` costs little, the stream is known, and results need no `adopt`.
    quick = False

    def view(self, source: Any, name: str) -> _core.Array | None:
        """The array's memory; None if its type or alignment is not one of the binding's."""
        on_gpu = source.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED)
        stream = LEGACY_STREAM if on_gpu else None
        try:
            try:
                capsule = source.__dlpack__(stream=stream, max_version=(1, 0))
            except TypeError:  # a producer from before DLPack 1.0
                capsule = source.__dlpack__(stream=stream)
            return _core.borrow_dlpack(capsule)
        except (BufferError, ValueError) as error:
            raise ValueError(f"{name} cannot be read: {error}") from None

    def memory(self, source: Any, name: str) -> _core.Array:
        """The array's memory, where only its address matters."""
        array = self.view(source, name)
        if array is None or array.ndim > 2:
            raise TypeError(
                f"{name} must be an array of CuPy or PyTorch, or have at most two axes and one of "
                f"the types {', '.join(map(str, DTYPES))}"
            )
        return array

    def row_major_address(self, source: Any, device: int) -> int | None:
        """A short cut past `memory`, for an array on `device` without gaps; else None."""
        return None

    def on_host(self, source: Any, name: str) -> Any:
        """A NumPy array over the same memory, or None if only `converted` can read it."""
        on_gpu = source.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED)
        return None if on_gpu else np.from_dlpack(source)

    def dtype_of(self, source: Any, name: str) -> Dtype:
        dtype = getattr(source, "dtype", "an unknown type")
        if not isinstance(dtype, np.dtype):
            raise TypeError(f"{name} holds {dtype}; give float32, float64, complex64 or complex128")
        # bfloat16 and its like, which NumPy knows only as so many bytes
        return FLOAT32 if "float" in dtype.name and dtype.kind == "V" else dtype

    def converted(self, source: Any, dtype: Dtype) -> Any:
        """A copy, on the same device."""
        return source.astype(dtype)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Dtype, device: int) -> Any:
        """A new array of this library, or None if it must `adopt` one of sparsa's."""
        return None

    def view_of_empty(
        self, made: Any, code: int, device: int, shape: tuple[int, ...]
    ) -> _core.Array | None:
        """`view` of what `empty` made, which need not be examined."""
        return self.view(made, "the result")

    def adopt(self, owned: OwnedArray, like: Any) -> Any:
        if hasattr(like, "__array_namespace__"):
            module = like.__array_namespace__()
        else:
            module = sys.modules.get(type(like).__module__.partition(".")[0])
        return module.from_dlpack(owned) if hasattr(module, "from_dlpack") else owned

    def stream(self, device: int) -> int | None:
        """The one on which the library now queues work; None if that is not known."""
        return None

    def refuse_tangent(self, source: Any, name: str) -> None:
        """Raises if the array carries a derivative in forward mode."""

    def note_write(self, array: Any) -> None:
        """Tells the library that sparsa writes to the array."""


class Own(Library):
    """Vector and Dense."""

    quick = True

    def view(self, source: Any, name: str) -> _core.Array | None:
        array: _core.Array = source._array
        return array

    def adopt(self, owned: OwnedArray, like: Any) -> Any:
        return owned

    def stream(self, device: int) -> int | None:
        return NO_STREAM


class OwnWithInterface(Own):
    """Results for a caller who reads only `__cuda_array_interface__`, and results made of those."""

    quick = False

    def adopt(self, owned: OwnedArray, like: Any) -> Any:
        return owned._with_cuda_interface()


class NumPy(Library):
    """Also lists, buffers, and whatever else NumPy can read."""

    quick = True

    def view(self, source: Any, name: str) -> _core.Array | None:
        code = CODES.get(source.dtype) if type(source) is np.ndarray else None
        return None if code is None else _core.borrow_buffer(source.data, code)

    def on_host(self, source: Any, name: str) -> Any:
        if hasattr(source, "nnz") or hasattr(source, "nse"):
            raise TypeError(f"{name} must be a dense array, not a sparse {type(source).__name__}")
        if "numpy.ma" in sys.modules and np.ma.is_masked(source):
            raise ValueError(f"{name} has masked elements; give them values with its `filled`")
        try:
            host = np.asarray(source)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{name} is not an array: {error}") from None
        if host.ndim == 0 and host.dtype.kind in "OSU":
            raise TypeError(f"{name} must be an array, not {type(source).__name__}")
        return host

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Dtype, device: int) -> Any:
        return np.empty(shape, dtype)


class CuPy(Library):
    """Read by address, like PyTorch, since DLPack costs more than a small product.

    Results come from the library's own pool, which knows on what stream memory may be reused.
    """

    package = "cupy"
    quick = True

    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def view(self, source: Any, name: str) -> _core.Array | None:
        code, memory = CODES.get(source.dtype), source.data
        if code is None:
            return None
        return _core.borrow_address(
            source, memory.ptr, code, memory.device_id, source.shape, source.strides, 1
        )

    def memory(self, source: Any, name: str) -> _core.Array:
        data = source.data
        return start_of(
            source, name, data.ptr, data.device_id, source.shape, source.strides, source.itemsize
        )

    def row_major_address(self, source: Any, device: int) -> int | None:
        # The public `flags` makes an object each time.
        data, packed = source.data, getattr(source, "_c_contiguous", False)
        return data.ptr if packed and data.device_id == device else None

    def on_host(self, source: Any, name: str) -> Any:
        return None

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Dtype, device: int) -> Any:
        if self._cupy.cuda.runtime.getDevice() == device:
            return self._cupy.ndarray(shape, dtype)
        with like.device:
            return self._cupy.ndarray(shape, dtype)

    def stream(self, device: int) -> int | None:
        stream: int = self._cupy.cuda.get_current_stream(device).ptr
        return stream


class PyTorch(Library):
    package = "torch"
    quick = True

    def __init__(self) -> None:
        self._torch = torch = sys.modules["torch"]
        self._dtypes = {
            dtype: getattr(torch, dtype.name) for dtype in DTYPES if hasattr(torch, dtype.name)
        }
        self._codes = {theirs: CODES[ours] for ours, theirs in self._dtypes.items()}
        # The public way builds a Stream object, which takes several microseconds.
        self._stream = getattr(
            torch._C,
            "_cuda_getCurrentRawStream",
            lambda device: torch.cuda.current_stream(device).cuda_stream,
        )
        self._forward_ad = torch.autograd.forward_ad
        self._jit_trace = getattr(torch._C, "_get_tracing_state", lambda: None)
        self._modes = torch._C._len_torch_dispatch_stack

    def refuse_tangent(self, source: Any, name: str) -> None:
        forward = self._forward_ad
        if forward._current_level >= 0 and forward.unpack_dual(source).tangent is not None:
            raise ValueError(f"{name} has a forward-mode tangent, which this call would lose")

    def _refuse_tracing(self, name: str) -> None:
        """A trace would hold the making of the result, and not its filling."""
        core = self._torch._C
        if self._jit_trace() is not None:
            raise TypeError(f"{name} is being traced, which would miss this call; use sparsa.torch")
        if self._modes() and core._get_dispatch_mode(core._TorchDispatchModeKey.PROXY) is not None:
            raise TypeError(f"{name} is being traced by make_fx, which would miss this call")

    def _address(self, source: Any, name: str) -> int:
        if source.layout is not self._torch.strided:
            raise TypeError(f"{name} must be a dense array, not a tensor of {source.layout}")
        if source.requires_grad and self._torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, which this call would lose; "
                "use sparsa.torch, or detach it"
            )
        if self._forward_ad._current_level >= 0 or self._jit_trace() or self._modes():
            self.refuse_tangent(source, name)
            self._refuse_tracing(name)
        if not (source.is_cuda or source.is_cpu):
            raise ValueError(f"{name} is on {source.device}, not on the CPU or a CUDA GPU")
        try:
            address: int = source.data_ptr()
        except RuntimeError as error:
            raise TypeError(f"{name} cannot be read: {error}") from None
        return address

    def view(self, source: Any, name: str) -> _core.Array | None:
        address, code = self._address(source, name), self._codes.get(source.dtype)
        if code is None or source.is_conj() or source.is_neg():
            return None
        if not address and source._is_zerotensor():  # autograd's zeros, which have no memory
            return None
        return _core.borrow_address(
            source, address, code, source.get_device(), source.shape, source.stride(), 0
        )

    def memory(self, source: Any, name: str) -> _core.Array:
        address = self._address(source, name)
        if source.is_conj() or source.is_neg():
            raise ValueError(f"{name} is conjugated or negated lazily; call resolve_conj or clone")
        return start_of(
            source, name, address, source.get_device(), source.shape, source.stride(), 1
        )

    def row_major_address(self, source: Any, device: int) -> int | None:
        try:
            address = self._address(source, "")
        except (TypeError, ValueError):  # which `memory` raises with the argument's name
            return None
        usable = source.is_contiguous() and not (source.is_conj() or source.is_neg())
        return address if usable and source.get_device() == device else None

    def on_host(self, source: Any, name: str) -> Any:
        return None

    def dtype_of(self, source: Any, name: str) -> Dtype:
        word = str(source.dtype).removeprefix("torch.")
        if word in np.sctypeDict and np.dtype(word).kind != "V":
            return np.dtype(word)
        if source.is_floating_point() or source.is_complex():
            return np.dtype("complex64" if source.is_complex() else "float32")
        raise TypeError(f"{name} must hold numbers, not {source.dtype}")

    def converted(self, source: Any, dtype: Dtype) -> Any:
        if source._is_zerotensor():
            return self._torch.zeros(source.shape, dtype=self._dtypes[dtype], device=source.device)
        return source.detach().to(self._dtypes[dtype], copy=True).resolve_conj().resolve_neg()

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Dtype, device: int) -> Any:
        return like.new_empty(shape, dtype=self._dtypes[dtype])

    def view_of_empty(
        self, made: Any, code: int, device: int, shape: tuple[int, ...]
    ) -> _core.Array | None:
        return _core.borrow_address(made, made.data_ptr(), code, device, shape, (*shape[1:], 1), 0)

    def stream(self, device: int) -> int | None:
        stream: int = self._stream(device)
        return stream

    def note_write(self, array: Any) -> None:
        # Autograd then refuses a backward pass that needs the old values.
        if not array.is_inference():
            self._torch.autograd.graph.increment_version(array)


class Jax(Library):
    mutable = False

    def view(self, source: Any, name: str) -> _core.Array | None:
        if isinstance(source, sys.modules["jax"].core.Tracer):
            raise TypeError(f"{name} is being traced by jit, grad or vmap; use sparsa.jax")
        if len(source.devices()) > 1:
            raise ValueError(f"{name} is spread over several devices; put it on one")
        return super().view(source, name) if source.dtype in CODES else None

    def on_host(self, source: Any, name: str) -> Any:
        return None

    def converted(self, source: Any, dtype: Dtype) -> Any:
        # Without jax_enable_x64 there are no 64-bit types to convert to.
        return source.astype(sys.modules["jax"].dtypes.canonicalize_dtype(dtype))

    def adopt(self, owned: OwnedArray, like: Any) -> Any:
        jax = sys.modules["jax"]
        with jax.ensure_compile_time_eval():
            lent = jax.numpy.from_dlpack(owned)
            # On a GPU, XLA gives memory back once its last reader is queued, not finished. That
            # is safe only in its own allocator, so it gets a copy, and ours outlives the copying.
            return lent if owned.device == "cpu" else lent.copy().block_until_ready()


def _find_library(kind: type) -> Library:
    if issubclass(kind, OwnedArray):
        return OwnWithInterface() if hasattr(kind, "__cuda_array_interface__") else Own()
    if issubclass(kind, np.ndarray) or not hasattr(kind, "__dlpack__"):
        return NumPy()
    for module, name, library in (("cupy", "ndarray", CuPy), ("torch", "Tensor", PyTorch)):
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return library()
    return Jax() if kind.__module__.partition(".")[0] in ("jax", "jaxlib") else Library()


# The one that serves arrays of a class.
library_for: Callable[[type], Library] = functools.lru_cache(maxsize=256)(_find_library)
