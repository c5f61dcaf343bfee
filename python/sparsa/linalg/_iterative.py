"""Krylov methods for square systems. Each is one call of a Solver."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._arrays.blas import axpy, dot, nrm2
from .._arrays.dense import adopt
from .._arrays.memory import allocate
from .._arrays.operand import Operands
from .._arrays.result import copy_like
from .._matrices.algebra import add, norm
from .._matrices.sparse import Csr, as_csr
from .._runtime.device import device_name
from .._solvers.operator import GivenFunction, take_preconditioner, working_device
from .._solvers.preconditioner import Preconditioner
from .._solvers.report import Report
from .._solvers.solver import Solver
from .._solvers.tree import Tree
from .._support.types import extent, promote, real_number
from ._arguments import is_matrix_free, square_size, take_vector, unwrapped
from ._arrays import as_array, reshaped
from ._linear_operator import FunctionOperator, aslinearoperator

Callback = Callable[[Any], object]
# Gets the iterations so far, the relative residual, and a function that copies the iterate.
_Observer = Callable[[int, float, Callable[[], Any]], object]

_LONGEST_RESTART = 1000
_MOST_ITERATIONS = 2**62
_BREAKDOWN = -10


class _Trusted(GivenFunction):
    """A matrix as an operator, which no method refuses. Its products need no Python."""

    def __init__(self, matrix: Csr) -> None:
        super().__init__(aslinearoperator(matrix), "A")
        self._matrix = matrix

    def bound(self, rows: int, dtype: Any, device: int) -> _core.LinearOperator:
        return _core.LinearOperator.multiplying(self._matrix._stored_as(dtype, device), False)


def _tolerance(value: Any, name: str) -> float:
    if value is None or isinstance(value, str) or not real_number(value, name) >= 0:
        raise ValueError(f"{name} must be a number that is not negative, not {value!r}")
    return min(float(value), sys.float_info.max)


def _as_vector(source: Any, name: str, size: int) -> tuple[Any, Any, int]:
    """A 1-D array of the same kind, with its type as a scalar type, and its device."""
    with Operands() as operands:
        vector = take_vector(operands, source, name, size)
    flat = source if vector.array.ndim == 1 else reshaped(as_array(source), (size,))
    return flat, promote(vector.dtype), vector.array.device


class _System:
    """A x = b, with its guess and its preconditioner, checked and in one type."""

    def __init__(self, A: Any, b: Any, x0: Any, M: Any, callback: Callback | None) -> None:
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be callable, not {type(callback).__name__}")
        if hasattr(A := unwrapped(A) if is_matrix_free(A) else A, "shape"):
            square_size(A)
        if is_matrix_free(A) and not hasattr(A, "shape"):
            raise TypeError("A has matvec, but no shape")
        self.A = A if is_matrix_free(A) else as_csr(unwrapped(A))
        self.size = square_size(self.A)
        self.b, dtype, self._b_device = _as_vector(b, "b", self.size)
        self.M: Any = getattr(A, "psolve", None) if M is None else unwrapped(M)
        square = (self.size, self.size)
        if (shape := tuple(getattr(self.M, "shape", square))) != square:
            raise ValueError(f"M must have shape {square}, not {shape}")
        self._named = isinstance(self.M, str | dict)
        self._inverse: Any = "none" if self.M is None else self.M
        if not self._named:
            self._inverse = take_preconditioner(self._inverse, "the preconditioner M")

        stated = self.A.dtype if isinstance(self.A, Csr) else GivenFunction(self.A, "A").dtype
        self.dtype = dtype if stated is None else promote(dtype, stated)
        inverse_type = getattr(self._inverse, "dtype", None)
        if inverse_type is not None and inverse_type.kind == "c":
            self.dtype = promote(self.dtype, np.dtype(np.complex64))
        self.x0 = self._guess(x0)

    def _guess(self, x0: Any) -> Any:
        if isinstance(x0, str):
            if x0 != "Mb":
                raise ValueError(f"x0 must be an array or 'Mb', not {x0!r}")
            if self._named:  # the first iteration finds the best multiple of M b
                return None
            x0 = self.b if self.M is None else self.preconditioned(self.b)
        if x0 is None:
            return None
        guess, dtype, _ = _as_vector(x0, "x0", self.size)
        if dtype.kind == "c" and self.dtype.kind != "c":
            raise TypeError("x0 is complex, but A and b are real")
        # Zeros need no product.
        return None if nrm2(guess) == 0 else guess

    def preconditioned(self, r: Any) -> Any:
        r = self.copy_of(r)
        if hasattr(self.M, "matvec") or not callable(self.M):
            return aslinearoperator(as_array(self.M) if isinstance(self.M, list) else self.M) @ r
        return self.M(r)

    def copy_of(self, vector: Any) -> Any:
        """Of b's kind and the system's type."""
        with Operands() as operands:
            if not isinstance(vector, _core.Array):
                vector = operands.take(vector, "the vector", 1, 2).array
            return copy_like(operands.take(self.b, "b", 1), vector, (self.size,), self.dtype)

    def own_copy(self, source: Any, name: str) -> Any:
        """In the system's type and on b's device, and writable whatever b's library."""
        with Operands() as operands:
            copy = allocate((self.size,), self.dtype, self._b_device)
            _core.copy(take_vector(operands, source, name, self.size).array, copy)
        return adopt(copy)

    def step_to(self, x: Any) -> Any:
        """From the guess."""
        step = self.own_copy(x, "x")
        if self.x0 is not None:
            axpy(-1, self.own_copy(self.x0, "x0"), step)
        return step

    def solve(
        self, method: str, maxiter: int, observer: _Observer | None, **options: Any
    ) -> tuple[Any, Report]:
        solver = self._solver(method=method, maxiter=min(maxiter, _MOST_ITERATIONS), **options)

        def observe(iterations: int, residual: float, x: Any) -> None:
            assert observer is not None
            observer(iterations, residual, lambda: self.copy_of(x))

        if observer is not None:
            solver._solver.observe(observe)
        x, report = solver._outcome(self.b, self.x0)
        # A diagonal matrix needs no iteration of ours, but a callback must see the answer.
        unseen = observer is not None and report.iterations == 0 < maxiter and report.converged
        if unseen and nrm2(self.b) > 0 and nrm2(self.step_to(x)) > 0:
            observe(0, report.residual, x)
        return x, report

    def _solver(self, **options: Any) -> Solver:
        # SciPy's iterates keep the guess's part in the null space. Our preconditioners do better
        # with it taken out.
        ours = self._named or isinstance(self.M, Preconditioner)
        options.update(preconditioner=self._inverse, nullspace="auto" if ours else "none")
        options["verify"] = "residual"
        system: Csr | GivenFunction
        if isinstance(self.A, Csr):
            system = self.A if self.A.dtype == self.dtype else self.A.astype(self.dtype)
        else:
            system = GivenFunction(self.A, "A")
            system.dtype = self.dtype
        operators = Tree(self._inverse).operators.values()
        device = working_device("auto", system, operators, self._b_device)
        options["device"] = device_name(device)
        try:
            return Solver(system, **options)
        except ValueError:
            # As SciPy does, cg and minres take a matrix that is only nearly what they need.
            if not isinstance(system, Csr) or self._named:
                raise
            if options["method"] not in ("cg", "minres") or not math.isfinite(norm(system, "max")):
                raise
        return Solver(_Trusted(system), **options)


def _limit(maxiter: int | None, default: int) -> int:
    if isinstance(maxiter, float) and maxiter.is_integer():
        maxiter = int(maxiter)
    return default if maxiter is None else extent(maxiter, "maxiter")


def _info(report: Report, maxiter: int) -> int:
    """SciPy goes on to `maxiter` where we give up early, and callers compare with that."""
    return 0 if report.converged else max(maxiter, 1)


def _each_iterate(callback: Callback | None) -> _Observer | None:
    if callback is None:
        return None
    return lambda iterations, residual, iterate: callback(iterate())


def cg(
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
    """Solve A x = b by conjugate gradients, for a Hermitian definite `A`. Return `x, info`.

    A           A sparse or dense matrix, or an operator.
    b, x0       Of shape (n,) or (n, 1). x0="Mb" starts from `M @ b`.
    rtol, atol  `info` is 0 only if |b - A x| <= max(rtol |b|, atol), recomputed from x.
    maxiter     By default 10 n. It is `info` after a failure, and x is then the best iterate.
    M           None for no preconditioner. Or a matrix, an operator or a function that stands for
                the inverse of `A`; or a name or a dict that Solver takes, such as "amg".
    callback    Called after each iteration with a copy of the iterate.

    x is of b's kind and lives where b lives. If `A` proves indefinite, minres takes over.

    >>> cg([[4, 1], [1, 3]], [5, 4], M="auto")
    (array([1., 1.]), 0)
    """
    options = {"rtol": _tolerance(rtol, "rtol"), "atol": _tolerance(atol, "atol")}
    system = _System(A, b, x0, M, callback)
    limit, observer = _limit(maxiter, 10 * system.size), _each_iterate(callback)
    x, report = system.solve("cg", limit, observer, **options)
    if report.reason == "indefinite" and report.iterations < limit:
        # SciPy's steps through negative curvature, and often gets there.
        system.x0 = x
        x, report = system.solve("minres", limit - report.iterations, observer, **options)
    return x, _info(report, limit)


def bicgstab(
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
    """Solve A x = b by BiCGSTAB, for any square `A`. Return `x, info`.

    The parameters are those of `cg`. `info` is -10 after a breakdown that a restart did not cure.

    >>> x, info = bicgstab([[4, 1], [2, 3]], [5, 5])
    >>> x.round(4), info
    (array([1., 1.]), 0)
    """
    options = {"rtol": _tolerance(rtol, "rtol"), "atol": _tolerance(atol, "atol")}
    system = _System(A, b, x0, M, callback)
    limit = _limit(maxiter, 10 * system.size)
    x, report = system.solve("bicgstab", limit, _each_iterate(callback), **options)
    return x, _BREAKDOWN if report.reason == "breakdown" else _info(report, limit)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    callback_type: str | None = None,
) -> tuple[Any, int]:
    """Solve A x = b by restarted GMRES, for any square `A`. Return `x, info`.

    The parameters are those of `cg`, but `maxiter` counts cycles of `restart` iterations, by
    default 20. `M` is applied on the right. `callback_type` says what `callback` gets:

    "x"        The iterate, after each cycle.
    "pr_norm"  |b - A x| / |b|, as the method estimates it, after each iteration.
    "legacy"   The same, and `maxiter` counts iterations. It is the default, with a warning.

    >>> x, info = gmres([[4, 1], [2, 3]], [5, 5])
    >>> x.round(4), info
    (array([1., 1.]), 0)
    """
    if callback is not None and callback_type is None:
        text = (
            "sparsa.linalg.gmres called without specifying `callback_type`: it is taken as "
            "'legacy', under which maxiter counts iterations; give 'x', 'pr_norm' or 'legacy'"
        )
        warnings.warn(text, DeprecationWarning, stacklevel=2)
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"callback_type must be 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    options = {"rtol": _tolerance(rtol, "rtol"), "atol": _tolerance(atol, "atol")}
    system = _System(A, b, x0, M, callback)
    limit = _limit(maxiter, 10 * system.size)
    cycle = min(20 if restart is None else extent(restart, "restart"), max(system.size, 1))
    legacy = callback is not None and callback_type in (None, "legacy")
    steps = limit if legacy else limit * cycle
    cycle = min(cycle, _LONGEST_RESTART)

    def observer(iterations: int, residual: float, iterate: Callable[[], Any]) -> None:
        assert callback is not None
        if callback_type != "x":
            callback(np.float64(residual))
        elif iterations % cycle == 0:
            callback(iterate())

    x, report = system.solve(
        "gmres",
        steps,
        None if callback is None else observer,
        restart=cycle,
        deflation=0,
        **options,
    )
    if callback is not None and callback_type == "x" and report.iterations % cycle != 0:
        callback(system.copy_of(x))
    return x, _info(report, limit)


def _minus_identity(A: Any, shift: float) -> Any:
    if not isinstance(A, Csr):
        identity = FunctionOperator(A.shape, lambda x: x, dtype=np.float32)
        return aslinearoperator(A) - shift * identity
    steps = np.arange(A.shape[0] + 1)
    return add(A, Csr((np.ones(A.shape[0], A.dtype), steps[:-1], steps), A.shape), beta=-shift)


def _require_hermitian(product: Callable[[Any], Any], system: _System, name: str) -> None:
    """For such an operator, <A b, A b> is <b, A A b>."""
    image = product(system.copy_of(system.b))
    direct, mirrored = dot(image, image), dot(system.b, product(image))
    if abs(direct - mirrored) > abs(direct) * np.finfo(system.dtype).eps ** (1 / 3):
        raise ValueError(f"non-symmetric {name}")


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Any, int]:
    """Solve (A - shift I) x = b by MINRES, for a Hermitian `A`. Return `x, info`.

    The parameters are those of `cg`, but `maxiter` is 5 n by default and `M` must be definite.
    `check` first tests that `A` and `M` are Hermitian, and `show` prints the report.

    >>> x, info = minres([[0, 2], [2, 1]], [2, 3])
    >>> x.round(4), info
    (array([1., 1.]), 0)
    """
    tolerance = _tolerance(rtol, "rtol")
    system = _System(A, b, x0, M, callback)
    limit = _limit(maxiter, 5 * system.size)
    if not math.isfinite(shift := real_number(shift, "shift")):
        raise ValueError(f"shift must be finite, not {shift}")
    if check:
        _require_hermitian(aslinearoperator(system.A).matvec, system, "matrix A")
        if system.M is not None and not system._named:
            _require_hermitian(system.preconditioned, system, "preconditioner M")
    if shift:
        # In the system's precision, which may be more than the matrix's.
        stored = isinstance(system.A, Csr)
        system.A = _minus_identity(system.A.astype(system.dtype) if stored else system.A, shift)
    x, report = system.solve("minres", limit, _each_iterate(callback), rtol=tolerance)
    if show:
        print(report)
    if report.reason == "indefinite":
        raise ValueError("indefinite preconditioner: minres needs an M that is definite")
    return x, _info(report, limit)
