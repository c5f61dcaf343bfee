"""The options of solvers and preconditioners. The core checks their values."""

from __future__ import annotations

import numbers
import operator
from typing import Any

from .. import _core
from .._arrays.dense import adopt
from .._arrays.operand import Operands
from .._matrices.sparse import as_csr
from .._runtime.device import device_name, device_word
from .._support.types import Dtype, real_number
from .tree import ROOT, Tree, gathered

_ARRAYS = ("nullspace", "near_nullspace", "coordinates", "fields")
_UNSET_BY_NONE = (
    "rtol",
    "maxiter",
    "restart",
    "deflation",
    "time_limit",
    "block_size",
    "basis",
    *_ARRAYS,
)


def word(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    return value.encode(errors="backslashreplace").decode()


def _as_text(value: Any, name: str, kind: str) -> str:
    if kind == "real":
        return repr(real_number(value, name))
    if kind == "integer":
        if not isinstance(value, numbers.Integral):
            raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
        return str(operator.index(value))
    return device_word(value) if name == "device" else word(value, name)


def set_scalars(
    options: _core.SolverOptions | _core.EigenOptions | _core.LstsqOptions, given: dict[str, Any]
) -> None:
    for name, value in given.items():
        if value is not None or name not in _UNSET_BY_NONE:
            key = word(name, "a key")
            options.set(key, _as_text(value, name, options.kind(key)))


def _is_array(name: str, value: Any) -> bool:
    named = name == "nullspace" and isinstance(value, str)
    return name in _ARRAYS and value is not None and not named


class Options:
    """Of a solver or a preconditioner. Arrays and matrices are copied, where they are."""

    def __init__(self, **given: Any) -> None:
        stated, tree = ROOT in given, given.pop(ROOT, "auto")
        self.tree = tree if isinstance(tree, Tree) else Tree(tree)
        self.core = _core.SolverOptions()
        flat = {} if (gradient := given.pop("gradient", None)) is None else {"gradient": gradient}
        arrays = {name: each for name, each in given.items() if _is_array(name, each)}
        self._scalars = {name: each for name, each in given.items() if name not in arrays}
        self._scalars |= self.tree.words if stated else {}
        set_scalars(self.core, self._scalars)
        for name, value in (arrays | self.tree.arrays).items():
            with Operands() as operands:
                self.core.set_array(name, operands.take(value, name, 1, 2).array)
        self._matrices = {
            name: as_csr(each, name) for name, each in (flat | self.tree.matrices).items()
        }
        for name, matrix in self._matrices.items():
            self.core.set_matrix(name, matrix._stored)
        self.tree.arrays.clear()
        self.tree.matrices.clear()
        if not self.tree.operators:
            self.core.check()

    def bind(self, rows: int, dtype: Dtype, device: int) -> None:
        """Settles where the work is done. The core only borrows the operators."""
        self.core.set("device", device_name(device))
        for name, given in self.tree.operators.items():
            self.core.set_operator(name, given.bound(rows, dtype, device))

    def given(self) -> dict[str, Any]:
        """As keywords."""
        arrays = {name: adopt(each) for name, each in self.core.arrays().items()}
        return gathered(self._scalars | arrays | self._matrices | self.tree.sources())
