"""Sparse matrices, and their product with a vector."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _core
from ._assemble import assemble, is_foreign_sparse
from ._dense import Dense
from ._device import device_index, device_name
from ._memory import to_numpy
from ._operand import Operands
from ._result import Accumulation, take_output
from ._types import ALGORITHMS, CODES, DTYPES, OPS, Dtype, choice, matrix_shape, scalar_type

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_Stored = TypeVar("_Stored", _core.Csr, _core.Coo)
_Self = TypeVar("_Self", bound="_Matrix[Any]")


def _scipy_sparse() -> Any:
    try:
        import scipy.sparse
    except ImportError as error:
        raise ImportError("to_scipy needs SciPy: pip install scipy") from error
    return scipy.sparse


def _stored_form(matrix: Any, shape: Any) -> _core.Csr | _core.Coo:
    stored = matrix._stored if isinstance(matrix, _Matrix) else assemble(matrix, shape)
    if shape is not None and matrix_shape(shape) != stored.shape:
        raise ValueError(f"shape is {shape}, but the matrix has shape {stored.shape}")
    return stored


def is_sparse(matrix: Any) -> bool:
    return isinstance(matrix, _Matrix) or is_foreign_sparse(matrix)


class _Matrix(Generic[_Stored]):
    _stored: _Stored
    # The latest copy that a product needed in another type or on another device, so that a loop of
    # such products converts and plans once.
    _converted: _Stored | None = None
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

    def __matmul__(self, x: Any) -> Any:
        return NotImplemented if is_sparse(x) else spmv(self, x)

    def __repr__(self) -> str:
        rows, cols = self.shape
        return (
            f"<sparsa.{type(self).__name__} {rows} x {cols}, {self.nnz} entries, "
            f"{self.dtype}, on {self.device}>"
        )

    def _stored_as(self, dtype: Dtype, device: int) -> _Stored:
        for stored in (self._stored, self._converted):
            if stored is not None and stored.dtype == CODES[dtype] and stored.device == device:
                return stored
        self._converted = converted = self._stored.to(device).astype(CODES[dtype])
        return converted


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

    @property
    def T(self) -> Csr:
        """The transpose, as a new matrix."""
        return self._adopt(self._stored.transpose())

    @property
    def H(self) -> Csr:
        """The conjugate transpose, as a new matrix."""
        return self._adopt(self._stored.adjoint())

    def with_values(self, values: Any) -> Csr:
        """Return this pattern with other values, converted to this matrix's type and device.

        They come in the order, and the number, in which the constructor got them. For a matrix
        that sparsa made (read, transposed, from dense) that is the order of `to_scipy().data`.
        """
        with Operands() as operands:
            return self._adopt(self._stored.with_values(operands.take(values, "values", 1).array))

    def to_dense(self) -> Dense:
        """Return every element, on this matrix's device."""
        return Dense._adopt(self._stored.to_dense())

    def to_scipy(self) -> Any:
        """Return a copy as a `scipy.sparse.csr_array`, with sorted columns and no duplicates."""
        values, columns, offsets = self._host_arrays()
        if self.nnz < 2**31:
            offsets = offsets.astype(columns.dtype)
        return _scipy_sparse().csr_array((values, columns, offsets), shape=self.shape)

    def _host_arrays(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        stored = self._stored
        return to_numpy(stored.values()), to_numpy(stored.columns()), to_numpy(stored.offsets())


class Coo(_Matrix[_core.Coo]):
    """Triplets, kept in the order given; duplicates stand for their sum. It takes what Csr takes.

    >>> Coo(([1, 2, 4], ([0, 0, 1], [1, 1, 0])), shape=(2, 2)) @ [1, 10]
    array([30.,  4.])
    """

    def __init__(self, matrix: Any, shape: tuple[int, int] | None = None) -> None:
        stored = _stored_form(matrix, shape)
        self._stored = stored if isinstance(stored, _core.Coo) else stored.to_coo()

    def to_scipy(self) -> Any:
        """Return a copy as a `scipy.sparse.coo_array`, in the same order."""
        values, rows, cols = self._host_arrays()
        return _scipy_sparse().coo_array((values, (rows, cols)), shape=self.shape)

    def _host_arrays(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        stored = self._stored
        rows, cols = to_numpy(stored.row_indices()), to_numpy(stored.col_indices())
        return to_numpy(stored.values()), rows, cols


def spmv(
    A: Any,
    x: Any,
    y: Any = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    op: str = "none",
    algorithm: str = "auto",
) -> Any:
    """Return `alpha * op(A) @ x + beta * y`, in `y` if it is given.

    `op` is "none", "transpose" or "adjoint". `algorithm` is "auto", the fastest route that repeats
    bit for bit, or "vendor", which is cuSPARSE on a GPU. A new result is of x's kind, and lives
    where x lives. A Csr or Coo keeps the plan of its first product; any other matrix is converted
    at every call.

    >>> spmv(Csr([[1, 2], [0, 3]]), [1, 1], op="transpose")
    array([1., 5.])
    """
    op_code, algorithm_code = choice(op, OPS, "op"), choice(algorithm, ALGORITHMS, "algorithm")
    matrix: _Matrix[Any] = A if isinstance(A, _Matrix) else Csr(A)
    rows, cols = matrix.shape[::-1] if op_code else matrix.shape
    with Operands() as operands:
        vector = operands.take(x, "x", 1)
        vector.require_shape((cols,))
        output = None if y is None else take_output(operands, y, "y", 1)
        call = Accumulation(operands, (vector,), output, (rows,), alpha, beta, matrix._stored)
        matrix._stored_as(call.dtype, call.device).spmv(
            call.alpha, call.input(vector), call.beta, call.target, op_code, algorithm_code
        )
        return call.finish()
