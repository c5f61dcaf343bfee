"""The options of solvers and preconditioners. The core checks their values."""

from __future__ import annotations

import numbers
import operator
from typing import Any

from .. import _core
from .._arrays.dense import adopt
from .._arrays.operand import Operands
from .._runtime.device import device_word
from .._support.types import real_number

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


def set_scalars(
    options: _core.SolverOptions | _core.EigenOptions | _core.LstsqOptions, given: dict[str, Any]
) -> None:
    for name, value in given.items():
        if value is not None or name not in _UNSET_BY_NONE:
            options.set(name, _as_text(value, name))


def _is_array(name: str, value: Any) -> bool:
    named = name == "nullspace" and isinstance(value, str)
    return name in _ARRAYS and value is not None and not named


class Options:
    """Of a solver or a preconditioner. Arrays are copied, on the device where they are."""

    def __init__(self, **given: Any) -> None:
        self.core = _core.SolverOptions()
        self._scalars = {name: each for name, each in given.items() if not _is_array(name, each)}
        set_scalars(self.core, self._scalars)
        for name, value in given.items():
            if name not in self._scalars:
                with Operands() as operands:
                    getattr(self.core, f"set_{name}")(operands.take(value, name, 1, 2).array)

    def given(self) -> dict[str, Any]:
        return self._scalars | {name: adopt(each) for name, each in self.core.arrays().items()}
