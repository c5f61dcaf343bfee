"""The binding's ranks from mpi4py's communicators, and errors that reach them all."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import os
from collections.abc import Iterator
from typing import Any

from . import _core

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
    return _core.Ranks.over(os.fsencode(mpi.__file__), handle(comm), facts)


@contextlib.contextmanager
def together(ranks: _core.Ranks) -> Iterator[None]:
    """Collective, around work that is not: what it raises on one rank is raised on all.

    An error of a type that the library does not raise stays as it is on its own rank, and is a
    RuntimeError on the others.
    """
    try:
        yield
    except BaseException as error:
        shared = next((kind for kind in SHARED_ERRORS if isinstance(error, kind)), None)
        message = str(error).encode(errors="backslashreplace").decode()
        try:
            ranks.agree_on_failure((shared or type(error)).__name__, message)
        except Exception as agreed:
            if shared is not None:
                raise agreed from error
        raise
    ranks.agree_on_failure("", "")
