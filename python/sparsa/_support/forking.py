"""Locks that a forked child can still take, though their holders stayed in the parent."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class Lock:
    """As threading.RLock. What it guards must be valid whenever Python may switch threads."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        _LOCKS.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def _free_if_orphaned(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._lock = threading.RLock()


_LOCKS: weakref.WeakSet[Lock] = weakref.WeakSet()


def _free_orphans() -> None:
    for lock in list(_LOCKS):
        lock._free_if_orphaned()


os.register_at_fork(after_in_child=_free_orphans)


class kept(Generic[_Value]):
    """As functools.cached_property, without the lock that it has before Python 3.12."""

    def __init__(self, make: Callable[[Any], _Value]) -> None:
        self._make = make
        self.__doc__ = make.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value: _Value = vars(instance).setdefault(self._make.__name__, self._make(instance))
        return value
