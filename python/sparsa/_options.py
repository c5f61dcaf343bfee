"""The options of solvers and preconditioners. The core checks their values."""

from __future__ import annotations

import numbers
import operator
from typing import Any

from . import _core
from ._device import device_word
from ._operand import Operands
from ._types import real_number

_ARRAYS = ("nullspace", "near_nullspace", "coordinates")
_UNSET_BY_NONE = ("rtol", "maxiter", "restart", "time_limit", "block_size", "basis", *_ARRAYS)


def word(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    return value.encode(errors="backslashreplace").decode()


def _as_text(value: Any, name: str) -> str:
    if name in ("rtol", "atol", "time_limit", "damp"):
        return repr(real_number(value, name))
    if name in ("maxiter", "restart", "block_size", "k", "basis"):
        if not isinstance(value, numbers.Integral):
            raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
        return str(operator.index(value))
    return device_word(value) if name == "device" else word(value, name)


def set_scalars(options: _core.EigenOptions | _core.LstsqOptions, given: dict[str, Any]) -> None:
    for name, value in given.items():
        if value is not None or name not in _UNSET_BY_NONE:
            options.set(name, _as_text(value, name))


def solver_options(**given: Any) -> _core.SolverOptions:
    """Arrays are copied, on the device where they are."""
    options = _core.SolverOptions()
    for name, value in given.items():
        if value is None and name in _UNSET_BY_NONE:
            continue
        if name in _ARRAYS and not (name == "nullspace" and isinstance(value, str)):
            with Operands() as operands:
                getattr(options, f"set_{name}")(operands.take(value, name, 1, 2).array)
        else:
            options.set(name, _as_text(value, name))
    return options
