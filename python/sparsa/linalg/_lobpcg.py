"""LOBPCG with the caller's own block, preconditioner and constraints."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np

from .. import _core
from .._arrays.dense import Dense
from .._arrays.memory import borrow, convert
from .._arrays.operand import Operand, Operands
from .._arrays.result import deliver, empty_like
from .._matrices.sparse import Csr, as_csr
from .._runtime.device import CPU
from .._solvers.operator import GivenFunction, GivenMatrix, GivenPreconditioner, working_device
from .._solvers.preconditioner import Preconditioner
from .._support.types import COMPLEX64, FLOAT32, FLOAT64, Dtype, extent, promote, real_number
from ._arguments import is_matrix_free, renaming, unwrapped
from ._linear_operator import aslinearoperator


class _BlockFunction(GivenFunction):
    """An operator or a plain function, which gets whole blocks of X's kind."""

    def __init__(self, source: Any, name: str, like: Operand) -> None:
        super().__init__(source, name)
        if is_matrix_free(source):
            self._function = aslinearoperator(source).matmat
        self._blocks_like = self._like or like

    def __call__(self, x: _core.Array, y: _core.Array) -> None:
        with Operands() as operands:
            fresh = empty_like(operands, self._blocks_like, x.shape, self._working_type)
            _core.copy(x, fresh.array)
        block = deliver(fresh, self._blocks_like)
        if isinstance(block, Dense) and x.device == CPU:
            block = np.asarray(block)
        returned = self._function(block)
        with Operands() as operands:
            result = operands.take(returned, f"what {self._name} returns", 2)
            result.require_shape(y.shape)
            if result.dtype.kind == "c" and self._working_type.kind != "c":
                raise TypeError(f"{result.name} is {result.dtype}, so X must be complex too")
            _core.copy(result.array, y)


def _take(source: Any, name: str, x: Operand) -> Csr | GivenFunction:
    taken: Csr | GivenFunction
    if isinstance(source := unwrapped(source), Preconditioner):
        taken = GivenPreconditioner(source, name)
    elif is_matrix_free(source) or callable(source):
        taken = _BlockFunction(source, name, x)
    else:
        taken = as_csr(source, name)
    rows = x.array.shape[0]
    shape = tuple(getattr(source, "shape", None) or getattr(taken, "shape", (rows, rows)))
    if shape != (rows, rows):
        raise ValueError(f"X has {rows} rows, so {name} must be {rows} x {rows}, not {shape}")
    return taken


def _bound(taken: Csr | GivenFunction, rows: int, dtype: Dtype, device: int) -> Any:
    if isinstance(taken, GivenPreconditioner) and taken.dtype is not None:
        dtype = taken.dtype
    if isinstance(taken, GivenFunction):
        return taken.bound(rows, dtype, device)
    return taken._stored_as(promote(taken.dtype, dtype), device)


def _copy_like(operands: Operands, like: Operand, source: _core.Array, dtype: Dtype) -> Operand:
    result = empty_like(operands, like, source.shape, dtype)
    _core.copy(source, result.array)
    return result


def _print_history(generalised: bool, values: Any, norms: Any) -> None:
    print(f"Solving {'generalized' if generalised else 'standard'} eigenvalue problem")
    for iteration, (some_values, some_norms) in enumerate(zip(values, norms, strict=True)):
        print(f"iteration {iteration}: eigenvalues {some_values}, residual norms {some_norms}")


def lobpcg(
    A: Any,
    X: Any,
    B: Any = None,
    M: Any = None,
    Y: Any = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
) -> tuple[Any, ...]:
    """Return `(w, V)`: as many extreme eigenpairs of A x = w B x as X has columns, the best first.

    A is Hermitian and B positive definite. M stands for the inverse of A. Each is a matrix, an
    operator, or a function of an n x k block. The search starts from X, and keeps orthogonal under
    B to the columns of Y. It ends when each |A x - w B x| is within `tol`, by default n sqrt(eps),
    or else after `maxiter` iterations, by default 20, with a warning. The histories that are asked
    for follow V, as lists of NumPy arrays. `restartControl` is not needed, and is ignored.

    `sparsa.eigsh` chooses the block and the preconditioner itself, and raises if it fails.

    >>> A = np.diag(np.arange(1.0, 101))
    >>> X = np.random.default_rng(0).random((100, 2))
    >>> lobpcg(A, X, M=np.linalg.inv(A), Y=np.eye(100, 3), largest=False)[0].round(6)
    array([4., 5.])
    """
    if X is None:
        raise ValueError("X, the starting block, must not be None")
    # SciPy's takes one step more than it is asked to.
    steps = 1 + (20 if maxiter is None else extent(maxiter, "maxiter"))
    with Operands() as operands:
        x = operands.take(X, "X", 2)
        y = None if Y is None else operands.take(Y, "Y", 2)
        rows, count = x.array.shape
        if count == 0:
            raise ValueError("X must have at least one column")
        a = _take(A, "A", x)
        b = None if B is None else _take(B, "B", x)
        m = None if M is None else _take(M, "M", x)
        given = [each for each in (a, b, m) if each is not None]

        block_type = x.dtype if x.dtype.kind in "fc" else FLOAT32
        types = [each.dtype for each in (*given, y) if each is not None and each.dtype is not None]
        block_type = promote(block_type, *[COMPLEX64 for each in types if each.kind == "c"])
        stated = [each.dtype for each in (a, b) if each is not None and each.dtype is not None]
        dtype = promote(block_type, *stated)
        limit = 0 if tol is None else real_number(tol, "tol")
        if not limit > 0:
            limit = rows * math.sqrt(np.finfo(block_type).eps)

        functions = [each for each in given if isinstance(each, GivenFunction)]
        placed = [each for each in functions if each.device is not None] or functions
        leader, solves = placed[0] if placed else "none", _core.solves_in_eigenproblem
        device = working_device("auto", a, leader, x.array.device, solves)
        wide = promote(dtype, FLOAT64)
        inverse = GivenMatrix(m, "M") if isinstance(m, Csr) else m

        start = convert(x.array, wide, device)
        free = rows - (0 if y is None else y.array.shape[1])
        if 0 < free < 5 * count:
            # A block that spans everything is exact at once. Its zero columns get replaced.
            start, count = borrow(np.zeros((rows, free), wide)), min(count, free)
        if inverse is None:
            bound = None
        elif isinstance(inverse, GivenMatrix):
            bound = inverse.bound(rows, wide, device)
        else:
            bound = _bound(inverse, rows, dtype, device)
        with renaming(M="B", x0="X", preconditioner="M"):
            values, norms, vectors = _core.lobpcg(
                _bound(a, rows, dtype, device),
                None if b is None else _bound(b, rows, dtype, device),
                bound,
                start,
                None if y is None else y.array,
                bool(largest),
                steps,
                limit,
                device,
            )
        real = np.finfo(dtype).dtype
        histories = [np.array(each)[:, :count].astype(real) for each in (values, norms)]
        w = _copy_like(operands, x, borrow(histories[0][-1]), real)
        v = _copy_like(operands, x, vectors.columns(0, count), dtype)

    if verbosityLevel:
        _print_history(b is not None, *histories)
    if (worst := max(norms[-1][:count])) > limit:
        text = f"a residual norm of {worst:.3g}, which is above the tolerance of {limit:.3g}"
        warnings.warn(f"Exited at iteration {len(norms) - 1} with {text}", stacklevel=2)
    wanted = (retLambdaHistory, retResidualNormsHistory)
    # SciPy's histories end with a row for its postprocessing.
    lists = [[*each, each[-1]] for each, want in zip(histories, wanted, strict=True) if want]
    return deliver(w, x), deliver(v, x), *lists
