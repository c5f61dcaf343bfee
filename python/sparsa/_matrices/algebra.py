"""Sums, scalings, norms and parts of sparse matrices. Each takes anything that Csr takes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._arrays.memory import borrow, convert
from .._arrays.operand import Operands, common_device
from .._rebuilt import Rebuilt
from .._support.types import INT64, NORMS, choice, coefficient, promote
from .plan import plan_arguments, plan_text
from .sparse import Csr, alike, as_csr


def _terms(
    alpha: complex, A: Any, beta: complex, B: Any, device: int | None = None
) -> tuple[complex, _core.Csr, complex, _core.Csr]:
    alpha, beta = coefficient(alpha, "alpha"), coefficient(beta, "beta")
    a, b = alike(A, B, coefficients=(alpha, beta), device=device)
    return alpha, a, beta, b


def add(A: Any, B: Any, *, alpha: complex = 1, beta: complex = 1) -> Csr:
    """Return `alpha * A + beta * B` on the union of the patterns, with any zeros that come out."""
    return Csr._adopt(_core.add(*_terms(alpha, A, beta, B)))


class SumPlan(Rebuilt):
    """The pattern of `A + B`, found once, so that new values cost only the arithmetic.

    Threads may share a plan.

    >>> M, K = Csr(np.eye(2)), Csr([[2, -1], [-1, 2]])
    >>> SumPlan(M, K).compute(M, K, beta=0.5).diagonal()
    array([2., 2.])
    """

    def __init__(self, A: Any, B: Any) -> None:
        a, b = alike(A, B)
        self._plan, self._device = _core.SumPlan.make(a, b), a.device
        self._operands = [a, b]

    def compute(self, A: Any, B: Any, *, alpha: complex = 1, beta: complex = 1) -> Csr:
        """Return `alpha * A + beta * B`, on the plan's device, for the planned patterns."""
        return Csr._adopt(self._plan.compute(*_terms(alpha, A, beta, B, self._device)))

    def _arguments(self) -> dict[str, Any]:
        return plan_arguments(self._operands)

    def __repr__(self) -> str:
        return plan_text("SumPlan", "+", self._operands)


def _scale(
    scale: Callable[[_core.Csr, _core.Array], _core.Csr], A: Any, factors: Any, axis: int
) -> Csr:
    matrix = as_csr(A)
    with Operands() as operands:
        vector = operands.take(factors, "factors", 1)
        vector.require_shape((matrix.shape[axis],))
        dtype = promote(matrix.dtype, vector.dtype)
        device = common_device(vector, first=matrix._stored.device)
        stored = matrix._stored_as(dtype, device)
        return Csr._adopt(scale(stored, convert(vector.array, dtype, device)))


def scale_rows(A: Any, factors: Any) -> Csr:
    """Return `diag(factors) @ A`."""
    return _scale(_core.scale_rows, A, factors, 0)


def scale_columns(A: Any, factors: Any) -> Csr:
    """Return `A @ diag(factors)`."""
    return _scale(_core.scale_columns, A, factors, 1)


def diagonal(A: Any, offset: int = 0) -> Any:
    """Return the elements (i, i + offset): a NumPy array on the host, and a Vector on a GPU."""
    return as_csr(A).diagonal(offset)


def norm(A: Any, kind: str = "frobenius") -> float:
    """Return a norm, computed in double precision.

    `kind` is "frobenius", "one" (the largest sum of magnitudes in a column), "infinity" (the
    largest in a row) or "max" (the largest magnitude of an entry).

    >>> norm([[1, -2], [0, 3]], "one")
    5.0
    """
    code = choice(kind, NORMS, "kind")
    return _core.norm(as_csr(A)._stored, code)


def _pick(
    pick: Callable[[_core.Csr, _core.Array, _core.Array], _core.Csr],
    A: Any,
    rows: Any,
    columns: Any,
) -> Csr:
    stored = as_csr(A)._stored
    with Operands() as operands:
        lists = [
            borrow(np.arange(size, dtype=INT64))
            if given is None
            else operands.take(given, name, 1).indices()
            for given, name, size in zip(
                (rows, columns), ("rows", "columns"), stored.shape, strict=True
            )
        ]
        return Csr._adopt(pick(stored, *lists))


def submatrix(A: Any, rows: Any = None, columns: Any = None) -> Csr:
    """Return B with `B[i, j] = A[rows[i], columns[j]]`.

    The lists count from 0, may repeat an index, and may be on any device. None stands for all.
    """
    return _pick(_core.submatrix, A, rows, columns)


def permute(A: Any, rows: Any = None, columns: Any = None) -> Csr:
    """Return `submatrix(A, rows, columns)` for lists that must each hold every index once."""
    return _pick(_core.permute, A, rows, columns)
