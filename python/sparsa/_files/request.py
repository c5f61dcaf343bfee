"""What a file is read for, and the choice that follows among its named arrays."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _core
from .._matrices.sparse import Csr

if TYPE_CHECKING:
    from numpy.typing import NDArray

# In the order of the core's enums.
ROLES = ("matrix", "system", "right_side", "vectors", "points")
SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")

# What people call each part of a problem, by the ending that the SuiteSparse collection gives it.
_USUAL_NAMES = {
    "_b": ("b", "rhs", "f"),
    "_coord": ("coord", "coords", "coordinates"),
    "_nullspace": ("nullspace", "near_nullspace"),
    "_fields": ("fields",),
    "_gradient": ("gradient",),
}
_MOST_LISTED = 6


@dataclasses.dataclass(frozen=True)
class Request:
    role: str = "matrix"  # a system is a matrix with any right-hand side that the file holds
    part: str = ""
    name: str | None = None
    symmetry: str | None = None

    def __post_init__(self) -> None:
        if self.symmetry is not None and self.symmetry not in SYMMETRIES:
            raise ValueError(f"symmetry is {self.symmetry!r}, not one of {', '.join(SYMMETRIES)}")
        if not isinstance(self.name, str | None):
            raise TypeError(f"name must be a string, not {type(self.name).__name__}")


class Content(NamedTuple):
    matrix: Csr | NDArray[Any]
    rhs: Csr | NDArray[Any] | None = None


class Variable(NamedTuple):
    shape: tuple[int, ...]
    sparse: bool
    load: Callable[[], Csr | NDArray[Any]]


def as_matrix(array: NDArray[Any]) -> NDArray[Any]:
    """2-D, in a type that the library computes in."""
    if array.ndim > 2:
        raise ValueError(f"the array has {array.ndim} dimensions, and a matrix has 2")
    if max(array.shape, default=0) > (most := 2**31 - 1):
        raise ValueError(f"the shape is {array.shape}, but each size must be from 0 to {most}")
    array = array if array.ndim == 2 else array.reshape(-1, 1)
    check_rows(len(array), array.size)
    single = array.dtype.char in "fF"
    with np.errstate(all="ignore"):
        kind = array.dtype.char if single else "D" if array.dtype.kind == "c" else "d"
        return np.require(array, kind, ["C", "W"])


def check_rows(rows: int, entries: int) -> None:
    if rows > max(_core.free_rows, _core.max_rows_per_entry * entries):
        raise ValueError(
            f"there are {rows} rows but only {entries} entries; more than "
            f"{_core.free_rows} rows need an entry for every {_core.max_rows_per_entry}"
        )


def _listing(variables: Mapping[str, Variable], names: Iterable[str]) -> str:
    each = [
        f"{ascii(n)[1:-1][:64]} ({' x '.join(map(str, variables[n].shape)) or 1})" for n in names
    ]
    return ", ".join(each[:_MOST_LISTED]) + (", ..." if each[_MOST_LISTED:] else "")


def _called(variables: Mapping[str, Variable], part: str) -> list[str]:
    """B is left out, since it is more often a second matrix."""
    for usual in _USUAL_NAMES.get(part, ()):
        lasts = {name: name.rpartition(".")[2] for name in variables}
        if names := [name for name, last in lasts.items() if last.lower() == usual and last != "B"]:
            return [name for name in names if lasts[name] == usual] or names
    return []


def _candidates(variables: Mapping[str, Variable], request: Request) -> list[str]:
    if request.name is not None:
        if request.name in variables:
            return [request.name]
        return [name for name in variables if name.endswith(f".{request.name}")]
    arrays = [name for name, each in variables.items() if math.prod(each.shape) != 1]
    matrices = [
        name
        for name in arrays
        if len(shape := variables[name].shape) == 2
        and min(shape) > 1
        and (variables[name].sparse or shape[0] == shape[1])
    ]
    if request.role in ("matrix", "system"):
        likely = ["Problem.A"] if "Problem.A" in variables else matrices
    else:
        likely = [name for name in arrays if name not in matrices]
    return _called(variables, request.part) or likely or arrays or list(variables)


def choose(variables: Mapping[str, Variable], request: Request) -> Content:
    """Where it is not clear which is meant, a ValueError says what to state."""
    if not variables:
        raise ValueError("it holds no array of numbers")
    names = _candidates(variables, request)
    if not names:
        raise ValueError(f"it holds no {request.name!r}, but {_listing(variables, variables)}")
    if len(names) > 1:
        first = ascii(names[0])[1:-1][:64]
        raise ValueError(
            f"it holds {_listing(variables, names)}; say which, as in FILE:{first} on the command "
            f'line or name="{first}" in Python'
        )
    matrix = variables[names[0]].load()
    if request.role == "system":
        rows, owner = matrix.shape[0], names[0].rpartition(".")[0]
        alone = sum(each.shape == matrix.shape for each in variables.values()) == 1
        # One in another structure may be another system's, and a square one is a second matrix.
        fitting = {
            name: each
            for name, each in variables.items()
            if name != names[0]
            and (alone or name.rpartition(".")[0] == owner)
            and len(each.shape) <= 2
            and (each.shape[:1] == (rows,) or each.shape == (1, rows))
            and (each.shape != (rows, rows) or rows == 1)
        }
        for name in _called(fitting, "_b"):
            return Content(matrix, variables[name].load())
    return Content(matrix)
