"""The progress bar. The binding draws one for any long call, and the package for its own files."""

from __future__ import annotations

import contextlib
import io
import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import IO, Any

from .. import _core

_QUIET_SECONDS = 0.8  # a call has run for a fifth of a second when the binding makes its bar
_REDRAW_SECONDS = 0.08
_WIDEST_GAUGE, _NARROWEST_GAUGE = 30, 8
_FORCED = {"1": True, "on": True, "true": True, "0": False, "off": False, "false": False}


def _is_watched(stream: Any) -> bool:
    """Whether it is a terminal, and this process is not a background job of it."""
    try:
        return bool(stream.isatty()) and os.tcgetpgrp(stream.fileno()) == os.getpgrp()
    except (AttributeError, ValueError):
        return False
    except OSError:
        return True  # a terminal, but not the one that controls this process


def _columns_of(stream: Any) -> int:
    try:
        return os.get_terminal_size(stream.fileno()).columns or 80
    except (AttributeError, ValueError, OSError):
        return 80


def _iteration_facts(iterations: int, residual: float, target: float) -> tuple[float, list[str]]:
    wanted = max(-math.log10(target), 0.1)
    gained = wanted if residual <= target else -math.log10(residual) if residual < 1 else 0
    # Rounded down, so that the bar is never full too early.
    digits = f"{math.floor(10 * gained + 1e-9) / 10:.1f}/{round(wanted, 1):g} digits"
    return gained / wanted, [digits, f"iteration {iterations:,}", f"residual {residual:.1e}"]


def _line(name: str, fraction: float | None, facts: list[str], width: int) -> str:
    """In a narrow terminal the gauge shrinks, and then goes."""
    text = "  ".join(facts)
    room = min(width - len(name) - len(text) - 4, _WIDEST_GAUGE)
    if fraction is None or room < _NARROWEST_GAUGE:
        return f"{name}  {text}"[:width]
    return f"{name} [{'#' * int(min(fraction, 1) * room):-<{room}}] {text}"


class Bar:
    """One line of standard error, which is redrawn in place and is blank again once closed.

    It appears on a terminal after a second, unless SPARSA_PROGRESS turns it off or forces it.
    """

    def __init__(self) -> None:
        forced = _FORCED.get(os.environ.get("SPARSA_PROGRESS", "").lower())
        self._stream = sys.stderr
        self._shown = _is_watched(self._stream) if forced is None else forced
        # Several threads would fight over the one line.
        self._shown &= threading.current_thread() is threading.main_thread()
        self._start = time.monotonic()
        self._due = self._start + (0 if forced else _QUIET_SECONDS)
        self._length = 0

    def show(
        self,
        name: str,
        done: int = 0,
        total: int = 0,
        iterations: int = 0,
        residual: float = 0,
        target: float = 0,
    ) -> None:
        """`done` of `total` parts; bytes with no end in sight; or an iteration with a `target`."""
        now = time.monotonic()
        if not self._shown or now < self._due:
            return
        self._due = now + _REDRAW_SECONDS
        fraction: float | None = None
        if target > 0:
            fraction, facts = _iteration_facts(iterations, residual, target)
        elif total > 0:
            fraction, facts = done / total, [f"{min(100 * done // total, 100):3}%"]
        else:
            facts = [f"{done / 1e6:,.1f} MB"] if done else []
        facts.append(f"{now - self._start:.0f} s")
        # The terminal's echo of Ctrl-C must fit as well, or it would start another line.
        width = max(_columns_of(self._stream) - 3, 1)
        line = _line(name, fraction, facts, width).ljust(min(self._length, width))
        self._length = len(line)
        self._write(f"\r{line}")

    def close(self) -> None:
        if self._length:
            self._write(f"\r{' ' * (self._length + 2)}\r")
        self._length = 0

    def _write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except (AttributeError, ValueError, OSError):
            self._shown = False  # the work matters more than its bar


class _WatchedFile(io.BufferedReader):
    def __init__(self, path: str, bar: Bar) -> None:
        super().__init__(io.FileIO(path))
        self._bar, self._taken = bar, 0
        self._size = os.fstat(self.fileno()).st_size if self.seekable() else 0

    def read(self, size: int | None = -1, /) -> bytes:
        # The bytes taken, and not the position: a zip file is read from its end first.
        if self._taken:
            self._bar.show("reading", self._taken, self._size)
        content = super().read(size)
        self._taken += len(content)
        return content


@contextlib.contextmanager
def reading(path: str) -> Iterator[IO[bytes]]:
    """The open file, with a bar that follows the reads from it."""
    with contextlib.closing(Bar()) as bar, _WatchedFile(path, bar) as file:
        yield file


_core.show_progress_by(Bar)
