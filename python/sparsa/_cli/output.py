"""Results as JSON and as text."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

Result = dict[str, Any]


def map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_leaves(change, item) for item in value]
    return change(value)


def visible(value: Any) -> Any:
    """A name may hold anything, such as the carriage return of a script saved on Windows."""
    if not isinstance(value, str):
        return value
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in value)


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(result: Result) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return json.dumps(map_leaves(_finite, result), allow_nan=False)


def memory(size: int) -> str:
    for unit, step in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= step:
            return f"{size / step:.1f} {unit}"
    return f"{size} bytes"


def matrix_summary(result: Result) -> str:
    return f"{result['rows']:,} x {result['cols']:,}, {result['nnz']:,} entries, {result['dtype']}"
