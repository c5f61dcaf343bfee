"""Streams, events, contexts and copies."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._arrays.memory import LEGACY_STREAM, OwnedArray, enter, leave
from .._arrays.operand import Operands
from .._arrays.result import take_plain_output
from .device import CPU, device_index, device_name


def _sides(operands: Operands, source: Any, target: Any, /) -> tuple[_core.Array, _core.Array]:
    read = operands.take(source, "source", 1, 2)
    written = take_plain_output(operands, target, "target", 1, 2)
    written.require_shape(read.array.shape)
    return read.array, written.array


def copy(source: Any, target: Any, /) -> None:
    """Copy an array into another of its shape, across libraries, devices and strides.

    Integers convert to scalars and to int64, and reals to complex.
    """
    with Operands() as operands:
        _core.copy(*_sides(operands, source, target))


def _require_event(event: Any, name: str) -> _core.Event:
    if not isinstance(event, Event):
        raise TypeError(f"{name} must be a sparsa.Event, not {type(event).__name__}")
    return event._event


class Stream:
    """Work that runs in order on one device. On the CPU each call has ended when it returns.

    Streams run beside one another, but never beside the library's other work on their device:
    that waits for what every stream has been given, and their later work waits for it.
    """

    __slots__ = ("__weakref__", "_stream")

    def __init__(self, device: str = "auto") -> None:
        self._stream = _core.Stream(device_index(device))

    @property
    def device(self) -> str:
        return device_name(self._stream.device)

    @property
    def handle(self) -> int:
        """Its cudaStream_t; 0 on the CPU."""
        return self._stream.handle

    def copy(self, source: Any, target: Any, /) -> None:
        """Queue a `sparsa.copy` between arrays that are on the host or on this device.

        A pinned Buffer belongs to the copy until the stream has passed it. Any other array on the
        host is free on return.
        """
        with Operands() as operands:
            sides = _sides(operands, source, target)
            self._stream.copy(*sides)
            # Another library may reuse its pinned memory as soon as the array is dropped.
            if any(
                side.device == CPU and not isinstance(given, OwnedArray)
                for side, given in zip(sides, (source, target), strict=True)
            ):
                self.synchronize()

    def wait(self, event: Event) -> None:
        """Make this stream's later work wait for `event`, which may be of another device."""
        self._stream.wait(_require_event(event, "event"))

    def done(self) -> bool:
        """Return whether all that was queued has ended."""
        return self._stream.done()

    def synchronize(self) -> None:
        """Wait until all that was queued has ended."""
        self._stream.synchronize()

    def __repr__(self) -> str:
        return f"<sparsa.Stream on {self.device}>"


class Event:
    """A mark behind the work that is now queued on a Stream, or anywhere on a device.

    On the CPU it reads a clock.

    >>> start = Event()
    >>> Event().seconds_since(start) >= 0
    True
    """

    __slots__ = ("__weakref__", "_event")

    def __init__(self, on: Stream | str = "auto") -> None:
        self._event = _core.Event(on._stream if isinstance(on, Stream) else device_index(on))

    @property
    def device(self) -> str:
        return device_name(self._event.device)

    @property
    def handle(self) -> int:
        """Its cudaEvent_t; 0 on the CPU."""
        return self._event.handle

    def done(self) -> bool:
        """Return whether the work before it has ended."""
        return self._event.done()

    def synchronize(self) -> None:
        """Wait until the work before it has ended."""
        self._event.synchronize()

    def seconds_since(self, start: Event) -> float:
        """Wait for both, which are of one device, and return the time from `start` to this."""
        return self._event.seconds_since(_require_event(start, "start"))

    def __repr__(self) -> str:
        return f"<sparsa.Event on {self.device}>"


def _handle_of(stream: Any) -> int:
    """0 asks the core for a new stream, so the default one goes by its other number."""
    names = ("cuda_stream", "ptr", "handle")
    handle = next((getattr(stream, name) for name in names if hasattr(stream, name)), stream)
    if type(handle) is not int:
        raise TypeError(f"stream must be a CUDA stream or its address, not {type(stream).__name__}")
    return handle or LEGACY_STREAM


class Context:
    """Within `with`, this thread's work on `device` runs on a stream, beside other threads' work.

    `stream` is one of PyTorch, CuPy or sparsa, or its address; by default it is a new one. The work
    starts after what sparsa had queued before, and ends before what it queues later. A context is
    open in one thread at a time. On the CPU it changes nothing.

    >>> with Context("cpu") as context:
    ...     context.stream
    0
    """

    __slots__ = ("__weakref__", "_context", "_given")

    def __init__(self, device: str = "auto", stream: Any = None) -> None:
        self._given = stream
        handle = 0 if stream is None else _handle_of(stream)
        self._context = _core.Context(device_index(device), handle)

    @property
    def device(self) -> str:
        return device_name(self._context.device)

    @property
    def stream(self) -> int:
        """Its cudaStream_t; 0 on the CPU."""
        return self._context.stream

    def __enter__(self) -> Context:
        enter(self._context)
        return self

    def __exit__(self, *error: object) -> None:
        leave(self._context)

    def __repr__(self) -> str:
        return f"<sparsa.Context on {self.device}>"
