"""lsmr and lsqr, with the stopping rules of their authors."""

from __future__ import annotations

import math
import numbers
from typing import Any, NamedTuple

from .. import _core
from .._arrays.memory import allocate
from .._arrays.operand import Operands
from .._arrays.result import deliver, empty_like
from .._solvers.lstsq import Problem
from .._solvers.operator import solving_for, take_map
from .._support.types import FLOAT64, real_number
from ._arguments import matrix_or_operator, take_vector
from ._arrays import as_array

_REASONS = (
    "x0, or zero, is the answer",
    "A x = b holds within atol and btol",
    "x is a least-squares answer within atol",
    "the condition number exceeds conlim",
    "A x = b holds to the precision of the arithmetic",
    "x is a least-squares answer to the precision of the arithmetic",
    "the condition number is too large for the arithmetic",
    "the iteration limit was reached",
)


class _Outcome(NamedTuple):
    istop: int
    iterations: int
    undamped: float
    residual: float
    normal: float
    norm_x: float
    norm_a: float
    condition: float


def _run(
    A: Any,
    b: Any,
    x0: Any,
    rules: dict[str, float],
    show: bool,
    gather_variances: bool = False,
    **options: Any,
) -> tuple[Any, _Outcome, Any]:
    """Returns x, the outcome, and the variances, which are zero unless they are gathered."""
    if len(getattr(A, "shape", ())) > 2:
        raise ValueError(f"A is {len(A.shape)}-D, but expected 2-D")
    system = take_map(matrix_or_operator(A))
    rows, cols = system.shape
    atol, btol, conlim = (real_number(value, name) for name, value in rules.items())
    if options["maxiter"] is None:
        options["maxiter"] = min(rows, cols) if options["method"] == "lsmr" else 2 * cols
    elif isinstance(options["maxiter"], numbers.Real):
        options["maxiter"] = math.ceil(min(max(float(options["maxiter"]), 0), 2**62))
    options["damp"] = abs(real_number(options["damp"], "damp"))

    with Operands() as operands:
        given = as_array(b)
        rhs = take_vector(operands, given if given.shape else given.reshape(1), "b", rows)
        guess = None if x0 is None else take_vector(operands, x0, "x0", cols)
        problem = Problem(operands, system, rhs, guess, (cols,), **options)
        variances = empty_like(
            operands, rhs, (cols if options["method"] == "lsqr" else 0,), FLOAT64
        )
        _core.copy(
            allocate(variances.array.shape, FLOAT64, rhs.array.device, True), variances.array
        )
        sums = variances.array if gather_variances else None
        with solving_for(rhs):
            outcome = _Outcome(*_core.lstsq_classic(*problem.arguments, atol, btol, conlim, sums))
        results = deliver(problem.x, rhs), outcome, deliver(variances, rhs)
    if show:
        print(
            f"{options['method']}: {_REASONS[outcome.istop]} after {outcome.iterations} iterations;"
            f" |r| = {outcome.residual:.3e}, |A^H r| = {outcome.normal:.3e}"
        )
    return results


def lsmr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Any = None,
) -> tuple[Any, int, int, float, float, float, float, float]:
    """Minimise |b - A x|^2 + damp^2 |x - x0|^2 by LSMR.

    Returns `x, istop, itn, normr, normar, norma, conda, normx`. It stops when the estimates meet
    |r| <= btol |b| + atol |A| |x| (istop 1) or |A^H r| <= atol |A| |r| (2), or the condition number
    reaches `conlim` (3); at the arithmetic's limit for those (4 to 6); or after `maxiter`
    iterations (7), by default the lesser dimension. `sparsa.lstsq` checks its answer instead.

    >>> lsmr([[1, 0], [1, 1], [1, 2]], [1, 2, 4])[0].round(6)
    array([0.833333, 1.5     ])
    """
    rules = {"atol": atol, "btol": btol, "conlim": conlim}
    x, o, _ = _run(A, b, x0, rules, show, method="lsmr", damp=damp, maxiter=maxiter)
    return x, o.istop, o.iterations, o.residual, o.normal, o.norm_a, o.condition or 1.0, o.norm_x


def lsqr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Any = None,
) -> tuple[Any, int, int, float, float, float, float, float, float, Any]:
    """Minimise |b - A x|^2 + damp^2 |x - x0|^2 by LSQR, stopping as `lsmr` does.

    Returns `x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var`. `iter_lim` is by
    default twice the number of columns. With `calc_var`, var estimates the diagonal of the inverse
    of A^H A + damp^2 I; otherwise it is zero.

    >>> lsqr([[1, 0], [1, 1], [1, 2]], [1, 2, 4])[0].round(6)
    array([0.833333, 1.5     ])
    """
    rules = {"atol": atol, "btol": btol, "conlim": conlim}
    x, o, var = _run(A, b, x0, rules, show, calc_var, method="lsqr", damp=damp, maxiter=iter_lim)
    norms = o.undamped, o.residual, o.norm_a, o.condition, o.normal, o.norm_x
    return x, o.istop, o.iterations, *norms, var
