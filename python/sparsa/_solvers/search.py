"""A search for eigenvalues: its operands on their way to the core, and its results."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._arrays.memory import allocate, to_numpy
from .._arrays.operand import Operand, Operands, library_of
from .._arrays.result import deliver, empty_like, hand_over
from .._matrices.sparse import Csr, as_csr, is_sparse
from .._runtime.device import CPU, device_name, device_word
from .._support.types import DTYPES, FLOAT64, Dtype, coefficient, promote
from .inverse import solves_as_operator
from .operator import (
    GivenFunction,
    GivenMap,
    is_operator,
    solving_for,
    take_inverse,
    take_map,
    take_preconditioner,
    working_device,
)
from .options import set_scalars
from .report import Report, report_from
from .solver import going_on

_ARRAYS = ("x0", "near_nullspace", "coordinates")


@dataclass(frozen=True, kw_only=True, repr=False)
class EigenReport(Report):
    """How `eigsh`, `eigs` or `svds` went.

    `residuals` has the relative residual of each pair in the result, recomputed in double
    precision, and `columns` the outcome of each that was asked for. `iterations` counts the steps
    of a Krylov method, each with one product or solve, or those of lobpcg. `error` is NaN.
    """

    residuals: list[float]


@dataclass
class Found:
    """The values on the host, and for each side a list of their vectors."""

    values: Any
    sides: list[list[_core.Array]]
    report: EigenReport
    blocks: list[_core.Array]
    # Whether the lists are just the columns of those blocks.
    whole: bool = False

    def at(self, positions: Iterable[int]) -> Found:
        order = list(positions)
        if order == list(range(len(self.values))):
            return self
        sides = [[side[i] for i in order] for side in self.sides]
        return Found(self.values[order], sides, self.report, self.blocks)

    def joined(self, other: Found) -> Found:
        sides = [ours + theirs for ours, theirs in zip(self.sides, other.sides, strict=True)]
        report = other.report if self.report.converged else self.report
        return Found(np.concatenate([self.values, other.values]), sides, report, self.blocks)


def _taken(source: Any, name: str) -> Csr | GivenFunction:
    if is_operator(source := solves_as_operator(source)):
        return GivenFunction(source, name)
    if callable(source) and not hasattr(source, "shape"):
        raise TypeError(f"{name} is only a function; an operator needs shape and matvec")
    return as_csr(source, name)


def _example_for(matrix: Any) -> Any:
    """An array of the matrix's library, where it lives; None for the host's and for ours."""
    if library_of(matrix) == "torch":
        return sys.modules["torch"].empty(1, device=matrix.device)
    stored = getattr(matrix, "data", None) if is_sparse(matrix) else matrix
    foreign = hasattr(stored, "__dlpack__") and library_of(stored) not in ("numpy", "sparsa")
    return stored if foreign else None


class Search:
    """A matrix or an operator, for calls of one function, and the kind of array to give back."""

    def __init__(self, function: str, A: Any, x0: Any = None) -> None:
        self._function, self._x0 = function, x0
        A = solves_as_operator(A)
        self.system = take_map(A) if function == "svds" and is_operator(A) else _taken(A, "A")
        with Operands() as operands:
            guess = None if x0 is None else operands.take(x0, "x0", 1, 2)
            self._like: Operand | None
            if isinstance(self.system, GivenFunction):
                self._like = self.system._like or guess
            else:
                example = _example_for(A)
                self._like = None if example is None else operands.take(example, "A", 1, 2)
        stated = self.system.dtype
        self.dtype: Dtype = promote(guess.dtype if guess else FLOAT64) if stated is None else stated
        if isinstance(self.system, Csr | GivenMap):
            self.shape = self.system.shape
        else:
            self.shape = (self.system.rows or 0, self.system.rows or 0)

    def run(
        self,
        M: Any = None,
        sigma: Any = None,
        callback: Any = None,
        mode: _core.ArpackMode | None = None,
        **given: Any,
    ) -> Found:
        options = _core.EigenOptions()
        operators: dict[str, Any] = {} if M is None else {"M": _taken(M, "M")}
        if (inverse := given.pop("inverse", None)) is not None:
            operators["inverse"] = take_inverse(inverse, "inverse")
        if not isinstance(given.get("preconditioner", ""), str):
            operators["preconditioner"] = take_preconditioner(given.pop("preconditioner"))
        for name in _ARRAYS:
            if (array := self._x0 if name == "x0" else given.pop(name, None)) is not None:
                with Operands() as operands:
                    getattr(options, f"set_{name}")(operands.take(array, name, 1, 2).array)
        if sigma is not None:
            shift = coefficient(sigma, "sigma")
            options.set("sigma", f"{shift.real!r}{shift.imag:+}j")
        set_scalars(options, given)

        like = self._like or Operand(np.empty(1), "A", 1)
        device = self._device(given.get("device", "auto"), like, list(operators.values()))
        if operators or not isinstance(self.system, Csr):
            options.set("device", device_name(device))
        for name, each in operators.items():
            getattr(options, f"set_{name}")(self._bound(each, device))
        goes_on, mode = going_on(callback), mode or _core.ArpackMode(False, None, False)
        with solving_for(like):
            values, blocks, residuals, report = _core.find_spectrum(
                self._function, self._bound(self.system, device), options, goes_on, mode
            )
        sides = [[block.columns(j, 1) for j in range(block.shape[1])] for block in blocks]
        outcome = EigenReport(**vars(report_from(report)), residuals=residuals)
        return Found(to_numpy(values), sides, outcome, blocks, whole=True)

    def _device(self, asked: Any, like: Operand, others: list[Any]) -> int:
        functions = [each for each in (self.system, *others) if isinstance(each, GivenFunction)]
        leader = max(functions, key=lambda each: each.device is not None, default=self.system)
        where = self.system._stored.device if isinstance(self.system, Csr) else like.array.device
        return working_device(
            device_word(asked), leader, "none", where, _core.solves_in_eigenproblem
        )

    def _bound(self, operand: Any, device: int) -> Any:
        if isinstance(operand, Csr):
            return operand._stored
        dtype = self.dtype if operand.dtype is None else operand.dtype
        if isinstance(operand, GivenMap):
            return operand.bound_with_adjoint(dtype, device)
        return operand.bound(self.shape[0], dtype, device)

    def _made(self, shape: tuple[int, ...], dtype: Dtype, fill: Callable[[Any], object]) -> Any:
        if self._like is None:
            home = self.system._stored.device if isinstance(self.system, Csr) else CPU
            array = allocate(shape, dtype, home)
            fill(array)
            return hand_over(array)
        with Operands() as operands:
            result = empty_like(operands, self._like, shape, dtype)
            fill(result.array)
        return deliver(result, self._like)

    def values_of(self, found: Found) -> Any:
        values = Operand(np.ascontiguousarray(found.values), "the values", 1)
        return self._made(values.array.shape, values.dtype, lambda to: _core.copy(values.array, to))

    def vectors_of(self, found: Found, side: int = 0, adjoint: bool = False) -> Any:
        block, columns = found.blocks[side], found.sides[side]
        shape, dtype = (block.shape[0], len(columns)), DTYPES[block.dtype]

        def fill(array: _core.Array) -> None:
            target = array.transposed() if adjoint else array
            if found.whole:
                _core.copy(block, target)
            else:
                for j, column in enumerate(columns):
                    _core.copy(column, target.columns(j, 1))
            if adjoint and dtype.kind == "c":
                _core.scal(-1, array.part(1))

        return self._made(shape[::-1] if adjoint else shape, dtype, fill)

    def result_of(self, found: Found) -> tuple[Any, ...]:
        if self._function != "svds":
            return self.values_of(found), self.vectors_of(found)
        return self.vectors_of(found), self.values_of(found), self.vectors_of(found, 1, True)
