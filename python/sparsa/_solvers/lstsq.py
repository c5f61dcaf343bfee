"""Least squares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .. import _core
from .._arrays.operand import Operand, Operands
from .._arrays.result import deliver, empty_like
from .._matrices.sparse import Csr
from .._support.spelling import suggesting
from .._support.types import flag
from .operator import GivenMap, bound_for, result_type, solving_for, take_map
from .options import set_scalars
from .report import ConvergenceError, Report, report_from


@dataclass(frozen=True, kw_only=True, repr=False)
class LstsqReport(Report):
    """How `lstsq` went.

    `residual` is |b - A x| / |b|, which need not be small. `normal_residual` is relative to |r|, as
    `lstsq` defines both. `preconditioner` is "columns" or "none", and `rationale` says why.
    `method` is "direct" if factors took over from the iteration.
    """

    normal_residual: float


class Problem:
    """The arguments of a call, in the type that they promote to, and room for x."""

    def __init__(
        self,
        operands: Operands,
        system: Csr | GivenMap,
        rhs: Operand,
        guess: Operand | None,
        shape: tuple[int, ...],
        **options: Any,
    ) -> None:
        dtype = result_type(system, *(each.dtype for each in (rhs, guess) if each is not None))
        self.options = _core.LstsqOptions()
        set_scalars(self.options, options)
        stored = bound_for(system, dtype, options.get("device", "auto"), rhs)
        self.x = empty_like(operands, rhs, shape, dtype)
        start = None if guess is None else guess.array
        self.arguments = stored, rhs.array, self.x.array, self.options, start


@suggesting
def lstsq(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    damp: float = 0,
    method: str = "lsmr",
    scaling: str = "auto",
    device: str = "auto",
    rtol: float | None = None,
    maxiter: int | None = None,
    return_report: bool = False,
) -> Any:
    """Return the x that minimises |r|^2 = |b - A x|^2 + damp^2 |x|^2; of many, the least.

    `A` has any shape and rank. It is anything that Csr takes, or an operator with `shape`, `matvec`
    and `rmatvec`. A 2-D `b` has a problem in each column. x is of b's kind and lives where b lives.

    By default x is within 1e-5 of the true one, or 2e-3 in single precision, or as near as the data
    decide, for any weights of the rows and units of the unknowns. Where the iteration cannot show
    that, sparse factors take over. Raises ConvergenceError, which has the best x, on failure.

    x0             A starting guess. Its part in the null space of `A` stays in x.
    method         "lsmr" (Fong and Saunders, 2011) or "lsqr" (Paige and Saunders, 1982).
    scaling        "columns" iterates on columns of unit norm, and so of many x finds the least in a
                   weighted norm. "auto" does that only where it pays and x is unique; "none" never.
    rtol           For |r| / |b|, or else the normal residual over |r|: A^H r with each element
                   divided by its column's norm. By default 1e-8, or 1e-5 in single precision.
    maxiter        By default ten times the lesser dimension, and at least 100,000.
    return_report  If True, the result is `x, report`.

    >>> lstsq([[1, 0], [1, 1], [1, 2]], [1, 2, 4]).round(6)
    array([0.833333, 1.5     ])
    """
    flag(return_report, "return_report")
    system = take_map(A)
    rows, cols = system.shape
    with Operands() as operands:
        rhs = operands.take(b, "b", 1, 2)
        rhs.require_rows(rows)
        shape = (cols, *rhs.array.shape[1:])
        guess = None if x0 is None else operands.take(x0, "x0", 1, 2)
        if guess is not None:
            guess.require_shape(shape)
        options = {"damp": damp, "method": method, "scaling": scaling, "device": device}
        problem = Problem(
            operands, system, rhs, guess, shape, **options, rtol=rtol, maxiter=maxiter
        )
        with solving_for(rhs):
            common, normal_residual = _core.lstsq(*problem.arguments)
        x = deliver(problem.x, rhs)
    report = LstsqReport(**vars(report_from(common)), normal_residual=normal_residual)
    if not report.converged:
        raise ConvergenceError(report, x)
    return (x, report) if return_report else x
