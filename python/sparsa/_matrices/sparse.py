"""Sparse matrices, and their operators."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np

from .. import _core
from .._arrays.dense import Dense
from .._arrays.libraries import library_for
from .._arrays.memory import open_contexts, to_numpy
from .._arrays.operand import Operand, Operands
from .._arrays.printing import entry_lines
from .._arrays.result import Accumulation, hand_over
from .._runtime.device import CPU, device_for_pickle, device_index, device_name
from .._support.forking import kept
from .._support.types import (
    CODES,
    COMPLEX64,
    DTYPES,
    OPS,
    Dtype,
    integer,
    matrix_shape,
    promote,
    promote_for,
    refuse_comparison,
    scalar_type,
    storage_type,
)
from . import export
from .assemble import assemble, expand_offsets, is_foreign_sparse, is_sparse_tensor
from .indexing import select
from .quick import QuickProduct

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_Stored = TypeVar("_Stored", _core.Csr, _core.Coo)
_Self = TypeVar("_Self", bound="_Matrix[Any]")


def _stored_form(
    matrix: Any, shape: Any, name: str = "the matrix", device: int | None = None
) -> _core.Csr | _core.Coo:
    ours = isinstance(matrix, _Matrix)
    stored = matrix._stored if ours else assemble(matrix, shape, name, device)
    if shape is not None and matrix_shape(shape) != stored.shape:
        raise ValueError(f"shape is {shape}, but the matrix has shape {stored.shape}")
    return stored


def is_sparse(matrix: Any) -> bool:
    return isinstance(matrix, _Matrix) or is_foreign_sparse(matrix)


def is_scalar(value: Any) -> bool:
    return isinstance(value, numbers.Number) or getattr(value, "ndim", None) == 0


class _Matrix(Generic[_Stored]):
    _stored: _Stored
    # The latest copy that a product needed in another type or on another device, so that a loop of
    # such products converts and plans once.
    _converted: _Stored | None = None
    # Conversions that are never dropped, since a caller's graph may hold them.
    _in_contexts: tuple[Any, ...] = ()
    # NumPy's operators then leave the matrix alone, rather than treat it as one element.
    __array_ufunc__ = None

    @classmethod
    def _adopt(cls: type[_Self], stored: Any) -> _Self:
        self = cls.__new__(cls)
        self._stored = stored
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return self._stored.shape

    @property
    def nnz(self) -> int:
        """Stored entries, explicit zeros included."""
        return self._stored.nnz

    @property
    def dtype(self) -> Dtype:
        return DTYPES[self._stored.dtype]

    @property
    def device(self) -> str:
        return device_name(self._stored.device)

    def to(self: _Self, device: str) -> _Self:
        """Return this matrix on `device`."""
        return self._adopt(self._stored.to(device_index(device)))

    def astype(self: _Self, dtype: DTypeLike) -> _Self:
        """Return this matrix with another scalar type."""
        return self._adopt(self._stored.astype(CODES[scalar_type(dtype)]))

    def transpose(self) -> Csr:
        """Return the transpose. It is built once, and kept."""
        return Csr._adopt(self._compressed()._stored.transpose())

    def adjoint(self) -> Csr:
        """Return the conjugate transpose. It is built once, and kept."""
        return Csr._adopt(self._compressed()._stored.adjoint())

    @property
    def T(self) -> Csr:
        return self.transpose()

    @property
    def H(self) -> Csr:
        return self.adjoint()

    def diagonal(self, offset: int = 0) -> Any:
        """Return the elements (i, i + offset): a NumPy array on the host, and a Vector on a GPU.

        >>> Csr([[1, 2, 0], [0, 3, 4]]).diagonal(1)
        array([2., 4.])
        """
        rows, cols = self.shape
        within = min(max(integer(offset, "offset"), -rows), cols)
        return hand_over(_core.diagonal(self._compressed()._stored, within))

    def to_dense(self) -> Dense:
        """Return every element, on this matrix's device."""
        return Dense._adopt(self._compressed()._stored.to_dense())

    def to_scipy(self) -> Any:
        """Return a copy as a `csr_array` or a `coo_array`, with its entries in the stored order."""
        return export.to_scipy(self._stored)

    def to_cupy(self) -> Any:
        """Return a copy as CuPy's `csr_matrix` or `coo_matrix`, on this GPU or the current one."""
        return export.to_cupy(self._stored)

    def to_torch(self) -> Any:
        """Return a copy as a sparse CSR or COO tensor, on this matrix's device."""
        return export.to_torch(self._stored)

    def __getitem__(self, key: Any) -> Any:
        part = select(self._compressed()._stored, key)
        return Csr._adopt(part) if isinstance(part, _core.Csr) else part

    def __matmul__(self, other: Any) -> Any:
        if is_sparse(other):
            a, b = alike(self, other)
            return Csr._adopt(_core.spgemm(a, b, 0))
        with Operands() as operands:
            return self._multiply(operands, operands.take(other, "x", 1, 2))

    def matvec(self, x: Any) -> Any:
        """Return `A @ x`. With `rmatvec`, it lets SciPy's and CuPy's solvers take this matrix."""
        return self @ x

    def rmatvec(self, x: Any) -> Any:
        """Return `A.H @ x`."""
        with Operands() as operands:
            return self._multiply(operands, operands.take(x, "x", 1, 2), op=OPS.index("adjoint"))

    def __rmatmul__(self, other: Any) -> Any:
        if is_sparse(other):
            return Csr(other) @ self
        transpose = OPS.index("transpose")
        with Operands() as operands:
            x = operands.take(other, "x", 1, 2)
            if x.array.ndim == 1:
                return self._multiply(operands, x, op=transpose)
            count = x.array.shape[0]
            x.require_shape((count, self.shape[0]))
            call = Accumulation(operands, (x,), None, (count, self.shape[1]), 1, 0, self._stored)
            matrix = self._compressed()._stored_as(call.dtype, call.device)
            block, target = call.input(x).transposed(), call.target.transposed()
            _core.spmm(1, matrix, block, 0, target, transpose, 0)
            return call.finish()

    def __add__(self, other: Any) -> Csr:
        return self._combine(1, 1, other)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Csr:
        return self._combine(1, -1, other)

    def __rsub__(self, other: Any) -> Csr:
        return self._combine(-1, 1, other)

    def __pos__(self: _Self) -> _Self:
        return self

    def __neg__(self) -> Csr:
        return self * -1

    def __mul__(self, factor: Any) -> Csr:
        dtype = self._type_with(factor)
        return self._scaled(complex(factor), dtype)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Csr:
        dtype = self._type_with(divisor)
        number = complex(divisor)
        # A complex division would give a real NaN an imaginary part.
        return self._scaled(1 / (number if number.imag else number.real), dtype)

    def __eq__(self, other: object) -> bool:
        return refuse_comparison(self, other, "compare sparsa.norm(A - B) with 0")

    __hash__ = object.__hash__

    # A matrix never changes, so its copies share its memory.
    def __copy__(self: _Self) -> _Self:
        return self._adopt(self._stored)

    def __deepcopy__(self: _Self, memo: object) -> _Self:
        return self._adopt(self._stored)

    def __getstate__(self) -> dict[str, Any]:
        return {"arrays": self._as_given(), "shape": self.shape, "device": self.device}

    def __setstate__(self, state: dict[str, Any]) -> None:
        form = Coo if isinstance(self, Coo) else Csr
        matrix: Any = form(state["arrays"], state["shape"])
        self._stored = matrix.to(device_for_pickle(state["device"]))._stored

    def __repr__(self) -> str:
        rows, cols = self.shape
        return (
            f"<sparsa.{type(self).__name__} {rows} x {cols}, {self.nnz} entries, "
            f"{self.dtype}, on {self.device}>"
        )

    def __str__(self) -> str:
        return "\n".join([repr(self), *entry_lines(self._stored)])

    def _host_arrays(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        values, first, second = map(to_numpy, export.arrays_of(self._stored))
        return values, first, second

    def _stored_as(self, dtype: Dtype, device: int) -> _Stored:
        known: Any = self._stored, self._converted, *self._in_contexts
        for stored in known:
            if stored is not None and stored.dtype == CODES[dtype] and stored.device == device:
                break
        else:
            stored = self._stored.to(device).astype(CODES[dtype])
            if open_contexts:  # another may read it at once
                _core.synchronize(device)
            self._converted = stored
        if open_contexts and not any(stored is each for each in (self._stored, *self._in_contexts)):
            self._in_contexts = (*self._in_contexts, stored)
        return cast(_Stored, stored)

    def _compressed(self) -> Csr:
        raise NotImplementedError

    def _as_given(self) -> tuple[Any, ...]:
        """Host arrays from which the constructor makes this matrix again."""
        raise NotImplementedError

    def _multiply(
        self,
        operands: Operands,
        x: Operand,
        y: Operand | None = None,
        alpha: complex = 1,
        beta: complex = 0,
        op: int = 0,
        algorithm: int = 0,
    ) -> Any:
        """alpha op(A) x + beta y, for a vector or a block."""
        rows, cols = self.shape[::-1] if op else self.shape
        width: tuple[int, ...] = x.array.shape[1:]
        x.require_shape((cols, *width))
        call = Accumulation(operands, (x,), y, (rows, *width), alpha, beta, self._stored)
        if width:
            matrix = self._compressed()._stored_as(call.dtype, call.device)
            _core.spmm(call.alpha, matrix, call.input(x), call.beta, call.target, op, algorithm)
        else:
            self._stored_as(call.dtype, call.device).spmv(
                call.alpha, call.input(x), call.beta, call.target, op, algorithm
            )
        return call.finish()

    def _combine(self, alpha: int, beta: int, other: Any) -> Csr:
        """alpha self + beta other."""
        if is_sparse(other):
            a, b = alike(self, other)
            return Csr._adopt(_core.add(alpha, a, beta, b))
        if is_scalar(other) and other == 0:  # with which `sum` starts
            return self * alpha
        raise TypeError(
            f"the sum of a sparse matrix and {type(other).__name__} would be dense; "
            "convert one of them with Csr or to_dense"
        )

    def _type_with(self, scalar: Any) -> Dtype:
        """As in NumPy, whose own scalars count with their precision while Python's do not."""
        if not is_scalar(scalar):
            raise TypeError(
                f"* and / take a number, not {type(scalar).__name__}; "
                "for products use @, scale_rows or scale_columns"
            )
        if isinstance(getattr(scalar, "dtype", None), np.dtype):
            storage_type(scalar.dtype, "the scalar")
            return promote(self.dtype, scalar.dtype)
        if isinstance(scalar, complex):
            return promote(self.dtype, COMPLEX64)
        return promote_for(self.dtype, complex(scalar))

    def _scaled(self, factor: complex, dtype: Dtype) -> Csr:
        return Csr._adopt(_core.scale(factor, self._compressed()._stored.astype(CODES[dtype])))


class Csr(_Matrix[_core.Csr]):
    """Compressed sparse rows. A Csr copies its input, lives where that lived, and never changes.

    `matrix` is a SciPy or CuPy sparse matrix, a Csr, a Coo or a dense 2-D array. With `shape` it
    may also be `(values, columns, offsets)` or `(values, (rows, cols))`. Entries may come in any
    order, and duplicates are summed.

    >>> Csr(([2, 1, 3], [0, 1, 1], [0, 2, 3]), shape=(2, 2)) @ [1, 10]
    array([12., 30.])
    """

    def __init__(self, matrix: Any, shape: tuple[int, int] | None = None) -> None:
        stored = _stored_form(matrix, shape)
        self._stored = stored if isinstance(stored, _core.Csr) else stored.to_csr()

    @kept
    def _quick(self) -> QuickProduct:
        return QuickProduct(self._stored)

    def __matmul__(self, other: Any) -> Any:
        result = None if is_sparse_tensor(other) else self._quick(0, other, None, 1, 0, 0, 0)
        return super().__matmul__(other) if result is None else result

    def with_values(self, values: Any) -> Csr:
        """Return this pattern with other values, converted to this matrix's type and device.

        They come in the order, and the number, in which the constructor got them. For a matrix
        that sparsa made (read, computed, from dense) that is the order of `to_scipy().data`.
        """
        with Operands() as operands:
            return self._adopt(self._stored.with_values(operands.take(values, "values", 1).array))

    def _compressed(self) -> Csr:
        return self

    def _as_given(self) -> tuple[Any, ...]:
        values, columns, offsets = self._host_arrays()
        positions = to_numpy(self._stored.stored_positions())
        if len(positions) == 0:
            return values, columns, offsets
        # One duplicate carries an entry's value. Adding -0 changes nothing, not even a zero.
        given = -np.zeros(len(positions), self.dtype)
        given[np.unique(positions, return_index=True)[1]] = values
        rows = expand_offsets(offsets, self.shape[0], self.nnz).astype(columns.dtype)
        return given, (rows[positions], columns[positions])


class Coo(_Matrix[_core.Coo]):
    """Triplets, kept in the order given; duplicates stand for their sum. It takes what Csr takes.

    Its operators give a Csr.

    >>> Coo(([1, 2, 4], ([0, 0, 1], [1, 1, 0])), shape=(2, 2)) @ [1, 10]
    array([30.,  4.])
    """

    _csr: Csr | None = None

    def __init__(self, matrix: Any, shape: tuple[int, int] | None = None) -> None:
        stored = _stored_form(matrix, shape)
        self._stored = stored if isinstance(stored, _core.Coo) else stored.to_coo()

    def _compressed(self) -> Csr:
        if self._csr is None:
            self._csr = Csr(self)
        return self._csr

    def _as_given(self) -> tuple[Any, ...]:
        values, rows, cols = self._host_arrays()
        return values, (rows, cols)


def as_csr(matrix: Any, name: str = "A", device: int | None = None) -> Csr:
    """For the argument `name`. Unlike the constructor, it keeps what a Csr or Coo has learnt."""
    if isinstance(matrix, _Matrix):
        return matrix._compressed()
    library_for(type(matrix)).refuse_tangent(matrix, name)
    stored = _stored_form(matrix, None, f"the matrix {name}", device)
    return Csr._adopt(stored if isinstance(stored, _core.Csr) else stored.to_csr())


def alike(
    *matrices: Any,
    names: str = "ABC",
    coefficients: tuple[complex, ...] = (),
    device: int | None = None,
) -> list[_core.Csr]:
    """The operands of one call in their common type, by default on the first GPU that holds one."""
    given = [as_csr(matrix, name) for matrix, name in zip(matrices, names, strict=False)]
    dtype = promote_for(promote(*[matrix.dtype for matrix in given]), *coefficients)
    if device is None:
        device = next((each._stored.device for each in given if each._stored.device != CPU), CPU)
    return [matrix._stored_as(dtype, device) for matrix in given]
