"""Results as JSON and as text."""

from __future__ import annotations

import json
import math
from typing import Any

Result = dict[str, Any]


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(result: Result) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return json.dumps(_finite(result), allow_nan=False)


def memory(size: int) -> str:
    for unit, step in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= step:
            return f"{size / step:.1f} {unit}"
    return f"{size} bytes"


def matrix_summary(result: Result) -> str:
    return f"{result['rows']:,} x {result['cols']:,}, {result['nnz']:,} entries, {result['dtype']}"
