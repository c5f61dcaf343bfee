"""The caller's operators, in place of a solver's matrix or its preconditioner."""

from __future__ import annotations

import contextlib
import copy
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

from .. import _core
from .._arrays.cuda_interface import lends_memory
from .._arrays.dense import Vector
from .._arrays.operand import Operand, Operands
from .._arrays.result import copy_like
from .._matrices.algebra import norm
from .._matrices.sparse import Csr, as_csr, is_sparse
from .._runtime.device import CPU, device_index, device_name, device_word
from .._support.types import CODES, Dtype, as_dtype, matrix_shape, promote, storage_type
from .inverse import NativeOperator, solves_as_operator

_RHS: ContextVar[Operand] = ContextVar("rhs")
# With fewer entries, the host checks a matrix sooner than kernels are launched.
_CHECKED_ON_GPU = 1 << 17


@contextlib.contextmanager
def solving_for(rhs: Operand) -> Iterator[None]:
    """Within it, this thread's operators get arrays of b's kind, if they have none of their own."""
    token = _RHS.set(rhs)
    try:
        yield
    finally:
        _RHS.reset(token)


def is_operator(source: Any) -> bool:
    return hasattr(source, "matvec") and not is_sparse(source)


def _is_ours(source: Any) -> bool:
    """Whether it is a Preconditioner, a Solver or a Factorization."""
    return hasattr(type(source), "_as_operator")


def _is_linear_operator_of(package: str, source: Any) -> bool:
    # Whoever holds such an operator has imported its library.
    return isinstance(source, getattr(sys.modules.get(package), "LinearOperator", ()))


def _check_size(name: str, shape: Any, rows: int) -> None:
    if matrix_shape(shape) != (rows, rows):
        raise ValueError(f"{name} must have shape {(rows, rows)}, not {tuple(shape)}")


def _check_type(name: str, given: Dtype | None, dtype: Dtype) -> None:
    if given is not None and given.kind == "c" and dtype.kind != "c":
        raise TypeError(f"{name} is {given}, but the matrix is {dtype}")


class GivenFunction:
    """An object with `shape` and `matvec`, or a plain callable.

    `rows`, `dtype` and `device` are None where it does not say them. Its `rmatvec`, if it has one,
    is the product with its adjoint. The binding only borrows this object, so it must outlive the
    solver that is made from `bound`.
    """

    _adjoint: GivenFunction | None = None

    def __init__(self, source: Any, name: str) -> None:
        self._name = name
        self._function: Callable[[Any], Any] = getattr(source, "matvec", source)
        if not callable(self._function):
            raise TypeError(f"{name}'s matvec must be callable")
        self.rows = self._rows_of(source) if hasattr(source, "matvec") else None
        self.dtype = self._dtype_of(source)
        self._like: Operand | None = None
        self.device: int | None = None
        self._hermitian = getattr(source, "hermitian", None) is True
        if (example := self._example_for(source)) is not None:
            self._like = Operand(example, name, 1)
            self.device = self._like.array.device
        elif isinstance(getattr(source, "device", None), str):
            self.device = device_index(source.device)
        if callable(adjoint := getattr(source, "rmatvec", None)):
            self._take_adjoint(adjoint)

    def _take_adjoint(self, function: Callable[[Any], Any]) -> None:
        self._adjoint = copy.copy(self)
        self._adjoint._function, self._adjoint._name = function, f"{self._name}'s rmatvec"

    def _shape_of(self, source: Any) -> tuple[int, int]:
        if not hasattr(source, "shape"):
            raise TypeError(f"{self._name} has matvec, but no shape")
        return matrix_shape(source.shape)

    def _rows_of(self, source: Any) -> int:
        rows, cols = self._shape_of(source)
        if rows != cols:
            raise ValueError(f"{self._name} must be square, not {rows} x {cols}")
        return rows

    def _dtype_of(self, source: Any) -> Dtype | None:
        stated = getattr(source, "dtype", None)
        return None if stated is None else promote(storage_type(as_dtype(stated), self._name))

    @staticmethod
    def _example_for(source: Any) -> Any:
        """An array of the kind that the operator's library works on, if that is known."""
        if getattr(source, "_takes_any_array", False):  # ours, though it derives from SciPy's
            return None
        if _is_linear_operator_of("cupyx.scipy.sparse.linalg", source):
            return sys.modules["cupy"].empty(1)
        if _is_linear_operator_of("scipy.sparse.linalg", source):
            return np.empty(1)
        return Vector.zeros(1, device=source.device) if _is_ours(source) else None

    def bound(self, rows: int, dtype: Dtype, device: int) -> _core.LinearOperator:
        if self.rows is not None:
            _check_size(self._name, (self.rows, self.rows), rows)
        _check_type(self._name, self.dtype, dtype)
        if self._adjoint is not None and not self._hermitian:
            return self._bound_both((rows, rows), dtype, device)
        self._working_type = dtype
        return _core.LinearOperator.calling(rows, CODES[dtype], device, self, self._hermitian)

    def _bound_both(
        self, shape: tuple[int, int], dtype: Dtype, device: int
    ) -> _core.LinearOperator:
        assert self._adjoint is not None
        self._working_type = self._adjoint._working_type = dtype
        return _core.LinearOperator.calling_both(*shape, CODES[dtype], device, self, self._adjoint)

    def __call__(self, x: _core.Array, y: _core.Array) -> None:
        # Column by column, since many a matvec goes wrong in silence on a 2-D array.
        for column in range(x.shape[1]):
            self._apply(x.columns(column, 1), y.columns(column, 1))

    def _apply(self, x: _core.Array, y: _core.Array) -> None:
        rows, dtype, like = y.shape[0], self._working_type, self._like or _RHS.get(None)
        if like is None:  # within a Preconditioner that another method applies
            like = Operand(Vector.zeros(1, device=device_name(x.device)), "r", 1)
        # A copy, which the function may keep or overwrite.
        argument = copy_like(like, x, x.shape[:1], dtype)
        if isinstance(argument, Vector) and like.array.device == CPU:
            argument = np.asarray(argument)
        returned = self._function(argument)
        name = f"what {self._name} returns"
        with Operands() as operands:
            result = operands.take(returned, name, 1, 2)
            if result.array.shape != (rows, 1):
                result.require_shape((rows,))
            if result.dtype.kind == "c" and dtype.kind != "c":
                raise TypeError(f"{name} is {result.dtype}, but the system is {dtype}")
            _core.copy(result.array, y)


class GivenMap(GivenFunction):
    """An operator of any shape, whose `rmatvec` is the product with its conjugate transpose.

    One whose `hermitian` is True needs no `rmatvec`.
    """

    def __init__(self, source: Any, name: str = "the operator") -> None:
        super().__init__(source, name)
        self.shape = self._shape_of(source)
        if self._adjoint is None:
            if not self._hermitian:
                raise TypeError(f"{name} needs rmatvec, the product with its conjugate transpose")
            self._take_adjoint(self._function)

    def _rows_of(self, source: Any) -> int:
        return self._shape_of(source)[0]

    def bound_with_adjoint(self, dtype: Dtype, device: int) -> _core.LinearOperator:
        return self._bound_both(self.shape, dtype, device)


class GivenPreconditioner(GivenFunction):
    """One of ours, which needs no Python if it has the solver's type and device."""

    def __init__(self, source: Any, name: str = "the preconditioner") -> None:
        super().__init__(source, name)
        self._native: _core.LinearOperator = source._as_operator()
        self._hermitian = self._native.hermitian

    def bound(self, rows: int, dtype: Dtype, device: int) -> _core.LinearOperator:
        if (self.rows, self.device) == (rows, device) and self.dtype == dtype:
            return self._native
        return super().bound(rows, dtype, device)


class GivenMatrix:
    """A matrix that stands for the inverse. It goes where the solver works."""

    device = None

    def __init__(self, source: Any, name: str = "the preconditioner") -> None:
        if not is_sparse(source):
            with Operands() as operands:
                operands.take(source, name, 2)
        self._name, self.matrix = name, Csr(source)
        self.dtype = self.matrix.dtype

    def bound(self, rows: int, dtype: Dtype, device: int) -> _core.LinearOperator:
        _check_size(self._name, self.matrix.shape, rows)
        _check_type(self._name, self.dtype, dtype)
        self.matrix = matrix = Csr._adopt(self.matrix._stored_as(dtype, device))
        size = norm(matrix)
        if not math.isfinite(size):
            raise ValueError(f"{self._name} has a value that is not finite")
        hermitian = norm(matrix - matrix.H) <= 16 * float(np.finfo(dtype).eps) * size
        return _core.LinearOperator.multiplying(matrix._stored, hermitian)


Given = GivenFunction | GivenMatrix


def _gpu_for(source: Any, asked: Any) -> int | None:
    """The GPU to which a large SciPy matrix is bound. It is then checked and sorted there."""
    sparse = sys.modules.get("scipy.sparse")
    if sparse is None or not sparse.issparse(source) or source.nnz < _CHECKED_ON_GPU:
        return None
    device = _core.device_for_solve(source.nnz, CPU, device_word(asked))
    return None if device == CPU else device


def one_solve_stays(source: Any, columns: int) -> bool:
    """Whether "auto" keeps a single solve with this large matrix on the host. Ask only once."""
    if isinstance(source, Csr):
        on_host = source._stored.device == CPU
    else:
        sparse = sys.modules.get("scipy.sparse")
        on_host = sparse is not None and sparse.issparse(source)
    return on_host and _core.one_solve_stays(source.nnz, columns)


def take_system(source: Any, device: Any = None) -> Csr | GivenFunction:
    """`device` is a solver's option, if only that and the matrix decide where it works."""
    if isinstance(source, GivenFunction):
        return source
    if is_operator(source := solves_as_operator(source)):
        return GivenFunction(source, "the operator")
    if callable(source) and not hasattr(source, "shape"):
        raise TypeError("A is only a function; an operator needs shape and matvec")
    return as_csr(source, device=None if device is None else _gpu_for(source, device))


def take_map(source: Any) -> Csr | GivenMap:
    """A matrix, or an operator with an adjoint, of any shape."""
    if is_operator(source := solves_as_operator(source)):
        return GivenMap(source)
    if callable(source) and not hasattr(source, "shape"):
        raise TypeError("A is only a function; an operator needs shape, matvec and rmatvec")
    return as_csr(source)


def take_preconditioner(source: Any, name: str = "the preconditioner") -> str | Given:
    if _is_ours(source) and not is_operator(source):
        source = NativeOperator(source)
    return source if isinstance(source, str) else take_inverse(source, name, "a string, a matrix")


def take_inverse(source: Any, name: str, kinds: str = "a matrix") -> Given:
    """What stands for an inverse, exactly or not. `kinds` starts the list of those in a message."""
    if isinstance(source, Given):
        return source
    if _is_ours(source) and is_operator(source):
        return GivenPreconditioner(source, name)
    if is_operator(source := solves_as_operator(source)) or callable(source):
        return GivenFunction(source, name)
    dense = isinstance(source, list) or hasattr(source, "__array__") or lends_memory(source)
    if dense or is_sparse(source):
        return GivenMatrix(source, name)
    raise TypeError(
        f"{name} must be {kinds}, a callable, factors, a Solver, or an object with shape and "
        f"matvec, not {type(source).__name__}"
    )


def working_device(
    asked: str,
    system: Csr | GivenFunction,
    inverse: str | Given | Iterable[Given],
    rhs_device: int | None = None,
    solves: int = 1,
) -> int:
    """Under "auto", a solver stays where the caller's code works, so that no vector moves."""
    if asked != "auto":
        return device_index(asked)
    inverses = [inverse] if isinstance(inverse, str | Given) else inverse
    functions = [each for each in (system, *inverses) if isinstance(each, GivenFunction)]
    for function in functions:
        if function.device is not None:
            return function.device
    where = system._stored.device if isinstance(system, Csr) else CPU
    if isinstance(system, Csr) and not functions:
        return _core.device_for_solve(solves * system.nnz, where, asked)
    return where if rhs_device is None else rhs_device


def result_type(system: Csr | GivenFunction, *dense: Dtype) -> Dtype:
    return promote(*dense) if system.dtype is None else promote(system.dtype, *dense)


def bound_for(
    system: Csr | GivenFunction, dtype: Dtype, device: Any, rhs: Operand
) -> _core.Csr | _core.LinearOperator:
    """For one call whose result is of type `dtype`. A real operator gets only real vectors."""
    if isinstance(system, Csr):
        return system._stored
    if system.dtype is not None and system.dtype.kind != "c":
        dtype = np.finfo(dtype).dtype
    where = working_device(device_word(device), system, "none", rhs.array.device)
    if isinstance(system, GivenMap):
        return system.bound_with_adjoint(dtype, where)
    return system.bound(system.rows or 0, dtype, where)
