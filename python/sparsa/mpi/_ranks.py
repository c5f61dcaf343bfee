"""The binding's ranks from mpi4py's communicators, and errors that reach them all."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .. import _core

SHARED_ERRORS = (ValueError, TypeError, MemoryError, _core.DeviceError)


def load_mpi() -> Any:
    """mpi4py's module MPI. By default, importing it starts MPI."""
    try:
        importlib.import_module("mpi4py")
    except ImportError as error:
        raise ImportError("solves over MPI need mpi4py: pip install 'sparsa[mpi]'") from error
    try:
        return importlib.import_module("mpi4py.MPI")
    except (ImportError, OSError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise ImportError(
            f"solves over MPI need an MPI library, and mpi4py found none ({cause}). "
            "On Debian or Ubuntu: apt install openmpi-bin"
        ) from error


def _source_position(mpi: Any) -> int:
    status, mark = mpi.Status(), 123456789
    status.Set_source(mark)
    count = mpi._sizeof(status) // ctypes.sizeof(ctypes.c_int)
    return list((ctypes.c_int * count).from_address(mpi._addressof(status))).index(mark)


def ranks_of(comm: Any) -> _core.Ranks:
    """Collective. The library calls the MPI that mpi4py has loaded, whichever that is."""
    return _core.Ranks.over(*described(comm))


def described(comm: Any) -> tuple[bytes, int, dict[str, int]]:
    """mpi4py's extension, the communicator's handle, and what differs between MPIs."""
    mpi = load_mpi()
    if comm is None:
        comm = mpi.COMM_WORLD
    if not isinstance(comm, mpi.Comm):
        raise TypeError(f"comm must be a communicator of mpi4py, not {type(comm).__name__}")
    size = mpi._sizeof(mpi.Comm)

    def handle(wrapper: Any) -> int:
        kind = ctypes.c_uint32 if size == 4 else ctypes.c_uint64
        return kind.from_address(mpi._addressof(wrapper)).value

    facts = {
        "handle_size": size,
        "byte": handle(mpi.BYTE),
        "comm_null": handle(mpi.COMM_NULL),
        "errors_return": handle(mpi.ERRORS_RETURN),
        "info_null": handle(mpi.INFO_NULL),
        "any_source": mpi.ANY_SOURCE,
        "comm_type_shared": mpi.COMM_TYPE_SHARED,
        "source_position": _source_position(mpi),
    }
    return os.fsencode(mpi.__file__), handle(comm), facts


def _typed(agreed: Exception) -> BaseException:
    """The error of the type that the library's message names, if this rank can make one."""
    if found := re.fullmatch(r"(rank \d+: |)([\w.]+)\.(\w+): (.*)", str(agreed), re.DOTALL):
        blame, module, name, message = found.groups()
        kind = getattr(sys.modules.get(module), name, None)
        if isinstance(kind, type) and issubclass(kind, BaseException):
            with contextlib.suppress(Exception):
                return kind(blame + message)
    return agreed


@contextlib.contextmanager
def together(ranks: _core.Ranks) -> Iterator[None]:
    """Collective, around work that is not: what it raises on one rank is raised on all.

    On its own rank the original is the cause. A type that cannot be found by its name and made from
    a message becomes a RuntimeError.
    """
    own, name, message = None, "", ""
    try:
        yield
    except BaseException as error:
        own, kind = error, type(error)
        shared = (each.__name__ for each in SHARED_ERRORS if isinstance(error, each))
        name = next(shared, f"{kind.__module__}.{kind.__qualname__}")
        message = str(error).encode(errors="backslashreplace").decode()
    try:
        ranks.agree_on_failure(name, message)
    except RuntimeError as agreed:
        raise _typed(agreed) from own
    except SHARED_ERRORS as agreed:
        raise agreed from own


class Deferring:
    """A callback whose exception cancels the solve, and waits until the ranks can share it."""

    def __init__(self, goes_on: Callable[[int, float], bool]) -> None:
        self._goes_on = goes_on
        self._errors: list[BaseException] = []

    def __call__(self, iterations: int, residual: float) -> bool:
        try:
            return self._goes_on(iterations, residual)
        except BaseException as error:
            self._errors = [error]
            return False

    def raise_deferred(self) -> None:
        if self._errors:
            raise self._errors.pop()
