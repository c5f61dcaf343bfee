"""SciPy's further Krylov methods, each run by the nearest of ours."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._arrays.blas import axpy, dot, nrm2, scal
from .._matrices.algebra import norm
from .._matrices.sparse import Csr
from .._solvers.report import Report
from .._support.types import choice, extent
from ._iterative import (
    _LONGEST_RESTART,
    Callback,
    _each_iterate,
    _info,
    _limit,
    _System,
    _tolerance,
)
from ._linear_operator import aslinearoperator

_MOST_DEFLATED = 8
# Where BiCGSTAB fails, short cycles of GMRES often do too.
_FALLBACK_RESTART = 100
# A vector, and A times it or None.
_Pair = tuple[Any, Any]


def _nearest_method(system: _System) -> str:
    """On a symmetric matrix, BiCG and QMR converge as these do, and often where BiCGSTAB fails."""
    A = system.A
    if isinstance(A, Csr) and system.M is None:
        if norm(A - A.H, "max") == 0:
            return "minres"
        if A.dtype.kind == "c" and norm(A - A.T, "max") == 0:
            return "cocg"
    return "bicgstab"


def _by_short_recurrence(
    system: _System, rtol: float, atol: float, limit: int, stated: bool, callback: Callback | None
) -> tuple[Any, Report]:
    """Only a `stated` limit is shared with the fallback."""
    options = {"rtol": _tolerance(rtol, "rtol"), "atol": _tolerance(atol, "atol")}
    observer = _each_iterate(callback)
    x, report = system.solve(_nearest_method(system), limit, observer, **options)
    left = limit - report.iterations if stated else limit
    if report.reason in ("breakdown", "diverged", "stagnation", "maxiter") and left > 0:
        # The method that was asked for need not fail where this one does.
        system.x0 = x
        restart = min(system.size, _FALLBACK_RESTART)
        x, report = system.solve("gmres", left, observer, restart=restart, **options)
    return x, report


def bicg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Any, int]:
    """Solve A x = b by BiCGSTAB in place of BiCG, and by GMRES if that fails. Return `x, info`.

    Without `M`, a Hermitian matrix gets MINRES, and a complex symmetric one COCG. The parameters
    are those of `cg`. No product with the adjoint is needed.

    >>> x, info = bicg([[4, 1], [2, 3]], [5, 5])
    >>> x.round(4), info
    (array([1., 1.]), 0)
    """
    system = _System(A, b, x0, M, callback)
    limit = _limit(maxiter, 10 * system.size)
    x, report = _by_short_recurrence(system, rtol, atol, limit, maxiter is not None, callback)
    return x, _info(report, limit)


def cgs(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Any, int]:
    """Solve A x = b as `bicg` does, by BiCGSTAB in place of CGS. Return `x, info`."""
    return bicg(A, b, x0, rtol=rtol, atol=atol, maxiter=maxiter, M=M, callback=callback)


def qmr(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M1: Any = None,
    M2: Any = None,
    callback: Callback | None = None,
) -> tuple[Any, int]:
    """Solve A x = b as `bicg` does, by BiCGSTAB in place of QMR. Return `x, info`.

    The preconditioner is `M2 @ M1`. If only one is given, it may be any `M` that `cg` takes.
    """
    M = M2 if M1 is None else M1
    if M1 is not None and M2 is not None:
        M = aslinearoperator(M2) @ aslinearoperator(M1)
    elif M is None and (psolve := getattr(A, "psolve", None)) is not None:

        def M(r: Any) -> Any:
            return psolve(psolve(r, "left"), "right")

    return bicg(A, b, x0, rtol=rtol, atol=atol, maxiter=maxiter, M=M, callback=callback)


def tfqmr(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    show: bool = False,
) -> tuple[Any, int]:
    """Solve A x = b as `bicg` does, by BiCGSTAB in place of TFQMR. Return `x, info`.

    `maxiter` is at most 10,000 by default, and `show` prints SciPy's last line and the report.
    """
    system = _System(A, b, x0, M, callback)
    limit = _limit(maxiter, min(10_000, 10 * system.size))
    x, report = _by_short_recurrence(system, rtol, atol, limit, maxiter is not None, callback)
    if show:
        how = (
            "converged due to reach TOL" if report.converged else "not converged due to reach MAXIT"
        )
        print(f"TFQMR: Linear solve {how} iterations {report.iterations}\n{report}")
    return x, _info(report, limit)


def _product(system: _System, x: Any) -> Any:
    return system.own_copy(aslinearoperator(system.A) @ system.copy_of(x), "A's product")


def _improve_guess(system: _System, pairs: Sequence[_Pair]) -> None:
    """Adds to the guess that combination of the vectors which leaves the least residual."""
    residual = system.own_copy(system.b, "b")
    x = system.own_copy(system.b if system.x0 is None else system.x0, "x0")
    if system.x0 is None:
        axpy(-1, residual, x)
    else:
        axpy(-1, _product(system, x), residual)
    basis: list[tuple[Any, Any]] = []
    for vector, known in pairs:
        u = system.own_copy(vector, "a kept vector")
        c = _product(system, u) if known is None else system.own_copy(known, "a kept vector")
        length = nrm2(c)
        for earlier, image in basis:
            part = dot(image, c)
            axpy(-part, image, c)
            axpy(-part, earlier, u)
        if not nrm2(c) > math.sqrt(np.finfo(system.dtype).eps) * length:
            continue
        scal(factor := 1 / nrm2(c), c)
        scal(factor, u)
        basis.append((u, c))
        axpy(part := dot(c, residual), u, x)
        axpy(-part, c, residual)
    system.x0 = system.copy_of(x)


def _direction(system: _System, x: Any, with_product: bool) -> list[_Pair]:
    """The step from the guess to x, of length 1; none if there was no step."""
    step = system.step_to(x)
    if not 0 < (length := nrm2(step)) < math.inf:
        return []
    scal(1 / length, step)
    return [
        (system.copy_of(step), system.copy_of(_product(system, step)) if with_product else None)
    ]


def _by_deflated_gmres(
    system: _System,
    rtol: float,
    atol: float,
    maxiter: int | None,
    callback: Callback | None,
    new: int,
    kept: int,
) -> tuple[Any, int]:
    options = {"rtol": _tolerance(rtol, "rtol"), "atol": _tolerance(atol, "atol")}
    limit = _limit(maxiter, 1000)
    restart = min(new + kept, max(system.size, 1), _LONGEST_RESTART)
    deflation = min(kept, _MOST_DEFLATED, max(restart - new, 0), restart // 2)
    cycle = restart - deflation

    def observer(iterations: int, residual: float, iterate: Callable[[], Any]) -> None:
        assert callback is not None
        if iterations % cycle == 0:
            callback(iterate())

    try:
        x, report = system.solve(
            "gmres",
            limit * cycle,
            None if callback is None else observer,
            restart=restart,
            deflation=deflation,
            **options,
        )
    except ValueError as error:
        # SciPy's returns the guess as a failure, on which a caller may retry with a shorter step.
        if not isinstance(system.A, Csr) or math.isfinite(norm(system.A, "max")):
            raise
        warnings.warn(str(error), RuntimeWarning, stacklevel=3)
        return system.copy_of(np.zeros(system.size) if system.x0 is None else system.x0), 1
    if callback is not None and report.iterations % cycle != 0:
        callback(system.copy_of(x))
    return x, _info(report, limit)


def _positive(count: int, name: str) -> int:
    if extent(count, name) == 0:
        raise ValueError(f"{name} must be at least 1")
    return int(count)


def lgmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int = 1000,
    M: Any = None,
    callback: Callback | None = None,
    inner_m: int = 30,
    outer_k: int = 3,
    outer_v: list[_Pair] | None = None,
    store_outer_Av: bool = True,
    prepend_outer_v: bool = False,
) -> tuple[Any, int]:
    """Solve A x = b by GMRES with deflated restarts, in place of LGMRES. Return `x, info`.

    The parameters are those of `cg`, but `maxiter` and `callback` count cycles, of `inner_m` new
    vectors and `outer_k` kept ones.

    `outer_v` is a list of pairs `(v, A @ v)`, whose second may be None. They improve the guess, and
    this solve's step joins the latest `outer_k` of them. `prepend_outer_v` has no effect.

    >>> x, info = lgmres([[4, 1], [2, 3]], [5, 5])
    >>> x.round(4), info
    (array([1., 1.]), 0)
    """
    system = _System(A, b, x0, M, callback)
    new, kept = _positive(inner_m, "inner_m"), extent(outer_k, "outer_k")
    if outer_v:
        _improve_guess(system, outer_v)
    x, info = _by_deflated_gmres(system, rtol, atol, maxiter, callback, new, kept)
    if outer_v is not None:
        outer_v += _direction(system, x, store_outer_Av)
        del outer_v[: max(len(outer_v) - kept, 0)]
    return x, info


def gcrotmk(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int = 1000,
    M: Any = None,
    callback: Callback | None = None,
    m: int = 20,
    k: int | None = None,
    CU: list[_Pair] | None = None,
    discard_C: bool = False,
    truncate: str = "oldest",
) -> tuple[Any, int]:
    """Solve A x = b as `lgmres` does, in place of GCROT(m, k). Return `x, info`.

    A cycle has `m + k` vectors, where k is m by default. `CU` is as `outer_v`, with each pair
    reversed. Whatever `truncate`, the oldest pairs go.
    """
    choice(truncate, ("oldest", "smallest"), "truncate")
    pairs = None if CU is None else [(u, c) for c, u in CU]
    new = _positive(m, "m")
    x, info = lgmres(
        A,
        b,
        x0,
        rtol=rtol,
        atol=atol,
        maxiter=maxiter,
        M=M,
        callback=callback,
        inner_m=new,
        outer_k=new if k is None else extent(k, "k"),
        outer_v=pairs,
        store_outer_Av=not discard_C,
    )
    if CU is not None and pairs is not None:
        CU[:] = [(None if discard_C else c, u) for u, c in pairs]
    return x, info
