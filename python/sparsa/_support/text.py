"""Figures and tables for people."""

import os
import sys
import textwrap
from collections.abc import Iterable


def _terminal_columns() -> int | None:
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else None
    except (AttributeError, ValueError, OSError):
        return None


def table(rows: Iterable[tuple[str, str]]) -> str:
    """For a terminal, long texts are wrapped. Elsewhere each row is one line, for grep."""
    rows = list(rows)
    indent = max(len(label) for label, _ in rows) + 2
    room = (_terminal_columns() or 0) - indent
    if room >= 20:
        wrapper = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False)
        rows = [(label, f"\n{' ' * indent}".join(wrapper.wrap(text))) for label, text in rows]
    return "\n".join(f"{label:<{indent}}{text}" for label, text in rows)


def counted(count: int, one: str, several: str = "") -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {several or one + 's'}"


def duration(seconds: float) -> str:
    for unit, size in (("us", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.2f} s"
