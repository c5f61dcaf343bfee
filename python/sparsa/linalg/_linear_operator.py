"""Linear maps that are known by their products, and their algebra."""

from __future__ import annotations

import contextlib
import math
import numbers
import sys
import types
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays.cuda_interface import lends_memory
from .._arrays.operand import library_of
from .._matrices.sparse import Csr, as_csr, is_scalar, is_sparse
from .._solvers.inverse import solves_as_operator
from .._support.types import INT64, as_dtype, matrix_shape
from ._arrays import (
    as_array,
    column,
    conjugate,
    reshaped,
    scaled,
    side_by_side,
    summed,
    transposed,
)

Product = Callable[[Any], Any]

# Some of SciPy's functions, such as expm_multiply and least_squares, know an operator by its class.
_Base = object
if not TYPE_CHECKING:
    with contextlib.suppress(ImportError):
        from scipy.sparse.linalg import LinearOperator as _Base

# From 1.18, SciPy asks an operator for its array namespace.
_NAMESPACE = np if _Base is object else getattr(_Base((0, 0), None, dtype=float), "_xp", np)  # type: ignore[call-arg]


def _is_operator(x: Any) -> bool:
    return hasattr(x, "matvec") and hasattr(x, "shape") and not is_sparse(x)


def _common_type(*operators: LinearOperator, factor: Any = False) -> Any:
    dtypes = [each.dtype for each in operators]
    return None if any(each is None for each in dtypes) else np.result_type(*dtypes, factor)


class LinearOperator(_Base):
    """A linear map that is known by its products, as SciPy's and CuPy's class of this name.

    Give `LinearOperator(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None)` its
    functions, or derive a class that defines `_matvec` or `_matmat` and, for the adjoint,
    `_rmatvec`, `_rmatmat` or `_adjoint`. They get arrays of the kind that the operator is applied
    to, be it NumPy's, CuPy's, PyTorch's or JAX's. Without `dtype`, `matvec` is tried on zeros.

    `+`, `-`, `*`, `/`, `@`, `**`, `.T` and `.H` make further operators.

    >>> A = LinearOperator((2, 2), matvec=lambda x: np.array([2 * x[0], x[1]]), dtype=float)
    >>> (A @ A + 3 * A) @ np.ones(2)
    array([10.,  4.])
    """

    shape: tuple[int, int]
    dtype: Any
    ndim = 2
    _xp = _NAMESPACE
    _takes_any_array = True
    # NumPy's operators then leave it alone, rather than treat it as one element.
    __array_ufunc__ = None
    __class_getitem__: Any = classmethod(types.GenericAlias)

    def __new__(cls, *arguments: Any, **keywords: Any) -> LinearOperator:
        if cls is LinearOperator:
            return object.__new__(FunctionOperator)
        self = object.__new__(cls)
        if not self._defines("_matvec") and not self._defines("_matmat"):
            text = f"{cls.__name__} should implement at least one of _matvec and _matmat"
            warnings.warn(text, RuntimeWarning, stacklevel=2)
        return self

    def __init__(self, dtype: Any, shape: Any, *others: Any, **keywords: Any) -> None:
        # The further parameters are those that __new__ passes to FunctionOperator, and SciPy's xp.
        if unknown := [name for name in keywords if name != "xp"]:
            raise TypeError(f"LinearOperator.__init__ has no parameter {unknown[0]!r}")
        if hasattr(shape, "__len__") and len(shape) != 2:
            raise ValueError(f"shape is {tuple(shape)}, but expected 2-D")
        self.shape = matrix_shape(shape)
        self.dtype = None if dtype is None else as_dtype(dtype)

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def matvec(self, x: Any) -> Any:
        """Return A x, for x of shape (n,) or (n, 1)."""
        return self._on_vector(self._matvec, x, *self.shape)

    def rmatvec(self, x: Any) -> Any:
        """Return the adjoint times x."""
        return self._on_vector(self._rmatvec, x, *self.shape[::-1])

    def matmat(self, X: Any) -> Any:
        """Return A X, for a 2-D X."""
        return self._on_block(self._matmat, X, self.shape[1])

    def rmatmat(self, X: Any) -> Any:
        """Return the adjoint times a 2-D X."""
        return self._on_block(self._rmatmat, X, self.shape[0])

    def dot(self, x: Any) -> Any:
        """Return the product with an array, or the operator that is that with a number or one."""
        if _is_operator(x):
            return ProductOperator(self, aslinearoperator(x))
        return ScaledOperator(self, x) if is_scalar(x) else self._times(as_array(x))

    def rdot(self, x: Any) -> Any:
        """As `dot`, with x on the left."""
        if _is_operator(x):
            return ProductOperator(aslinearoperator(x), self)
        if is_scalar(x):
            return ScaledOperator(self, x)
        return transposed(self.T._times(transposed(as_array(x))))

    def adjoint(self) -> LinearOperator:
        """Return the conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        """Return the transpose."""
        return self._transpose()

    @property
    def H(self) -> LinearOperator:
        return self.adjoint()

    @property
    def T(self) -> LinearOperator:
        return self.transpose()

    def __mul__(self, x: Any) -> Any:
        return self.dot(x)

    __call__ = __mul__

    def __rmul__(self, x: Any) -> Any:
        return self.rdot(x)

    def __matmul__(self, x: Any) -> Any:
        return self.dot(_unless_scalar(x))

    def __rmatmul__(self, x: Any) -> Any:
        return self.rdot(_unless_scalar(x))

    def __truediv__(self, divisor: Any) -> LinearOperator:
        if not is_scalar(divisor):
            raise ValueError(f"an operator is divided by a number, not {type(divisor).__name__}")
        return ScaledOperator(self, 1 / divisor)

    def __pow__(self, exponent: Any) -> LinearOperator:
        return PowerOperator(self, exponent) if is_scalar(exponent) else NotImplemented

    def __neg__(self) -> LinearOperator:
        return ScaledOperator(self, -1)

    def __add__(self, other: Any) -> LinearOperator:
        return SumOperator(self, aslinearoperator(other)) if _is_operator(other) else NotImplemented

    __radd__ = __add__

    def __sub__(self, other: Any) -> LinearOperator:
        return self + -aslinearoperator(other) if _is_operator(other) else NotImplemented

    def __rsub__(self, other: Any) -> LinearOperator:
        return (-self).__add__(other)

    def __repr__(self) -> str:
        dtype = "unspecified dtype" if self.dtype is None else f"dtype={self.dtype}"
        return f"<{self.shape[0]}x{self.shape[1]} {type(self).__name__} with {dtype}>"

    # What a derived class defines. Each has a default in terms of the others.

    def _matvec(self, x: Any) -> Any:
        if not self._defines("_matmat"):
            raise NotImplementedError(f"{self!r} defines neither _matvec nor _matmat")
        return self._matmat(reshaped(x, (self.shape[1], 1)))

    def _matmat(self, X: Any) -> Any:
        return self._by_columns(self.matvec, X, self.shape[0])

    def _rmatvec(self, x: Any) -> Any:
        if self._defines("_adjoint"):
            return self.H._matvec(x)
        if self._defines("_rmatmat"):
            return self._rmatmat(reshaped(x, (self.shape[0], 1)))
        raise NotImplementedError(f"{self!r} has no adjoint: rmatvec is not defined")

    def _rmatmat(self, X: Any) -> Any:
        if self._defines("_adjoint"):
            return self.H._matmat(X)
        return self._by_columns(self.rmatvec, X, self.shape[1])

    def _adjoint(self) -> LinearOperator:
        return MirroredOperator(self, conjugated=True)

    def _transpose(self) -> LinearOperator:
        return MirroredOperator(self, conjugated=False)

    def _defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(LinearOperator, method)

    def _times(self, x: Any, adjoint: bool = False) -> Any:
        """For a vector or a block."""
        if adjoint:
            return self.rmatvec(x) if x.ndim == 1 else self.rmatmat(x)
        return self.matvec(x) if x.ndim == 1 else self.matmat(x)

    def _on_vector(self, product: Product, x: Any, rows: int, cols: int) -> Any:
        x = as_array(x)
        if tuple(x.shape) not in ((cols,), (cols, 1)):
            raise ValueError(f"dimension mismatch: x must have shape ({cols},), not {x.shape}")
        y = as_array(product(reshaped(x, (cols,))))
        if math.prod(y.shape) != rows:
            raise ValueError(f"the product by {self!r} must have shape ({rows},), not {y.shape}")
        return reshaped(y, (rows, *x.shape[1:]))

    @staticmethod
    def _on_block(product: Product, X: Any, cols: int) -> Any:
        X = as_array(X)
        if len(X.shape) != 2 or X.shape[0] != cols:
            raise ValueError(f"dimension mismatch: X must have shape ({cols}, k), not {X.shape}")
        return as_array(product(X))

    def _by_columns(self, product: Product, X: Any, rows: int) -> Any:
        if is_sparse(X):
            raise TypeError(f"{self!r} takes no sparse matrix; wrap that with aslinearoperator")
        if X.shape[1] == 0:
            return np.empty((rows, 0), np.result_type(self.dtype, as_dtype(X.dtype)))
        return side_by_side([product(column(X, index)) for index in range(X.shape[1])])

    def _init_dtype(self, xp: Any = None) -> None:
        """Sets a missing dtype from a product. It stays None if no library's zeros will do."""
        if self.dtype is not None:
            return
        for zeros in _trial_vectors(self.shape[1], xp):
            try:
                product = self._matvec(zeros)
            except OverflowError:
                self.dtype = INT64
                return
            except Exception:  # a function of another library's arrays may fail in any way
                continue
            self.dtype = as_dtype(as_array(product).dtype)
            return


def _trial_vectors(size: int, xp: Any) -> Iterator[Any]:
    """Of the narrowest types, so that the product's is the operator's own."""
    for library in (np, sys.modules.get("cupy")) if xp is None else (xp,):
        if library is not None:
            yield library.zeros(size, dtype=library.int8)
            yield library.zeros(size, dtype=library.float32)


def _unless_scalar(x: Any) -> Any:
    if is_scalar(x):
        raise ValueError("@ takes no scalar operand; use *")
    return x


class FunctionOperator(LinearOperator):
    args = ()

    def __init__(
        self,
        shape: Any,
        matvec: Product | None,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: Any = None,
        rmatmat: Product | None = None,
        xp: Any = None,
    ) -> None:
        super().__init__(dtype, shape)
        given = {"matvec": matvec, "rmatvec": rmatvec, "matmat": matmat, "rmatmat": rmatmat}
        self._functions = {name: each for name, each in given.items() if each is not None}
        for name, function in self._functions.items():
            if not callable(function):
                raise TypeError(f"{name} must be callable, not {type(function).__name__}")
        self._init_dtype(xp)

    def _vector_product(self, prefix: str, x: Any) -> Any:
        if function := self._functions.get(prefix + "matvec"):
            return function(x)
        if function := self._functions.get(prefix + "matmat"):
            return function(reshaped(x, (x.shape[0], 1)))
        raise NotImplementedError(f"{prefix}matvec is not defined for {self!r}")

    def _matvec(self, x: Any) -> Any:
        return self._vector_product("", x)

    def _rmatvec(self, x: Any) -> Any:
        return self._vector_product("r", x)

    def _matmat(self, X: Any) -> Any:
        return self._functions.get("matmat", super()._matmat)(X)

    def _rmatmat(self, X: Any) -> Any:
        return self._functions.get("rmatmat", super()._rmatmat)(X)


class _Derived(LinearOperator):
    """Made of `args`, by one rule for vectors and blocks."""

    args: tuple[Any, ...]

    def _product(self, x: Any, adjoint: bool) -> Any:
        raise NotImplementedError

    def _matvec(self, x: Any) -> Any:
        return self._product(x, False)

    def _rmatvec(self, x: Any) -> Any:
        return self._product(x, True)

    def _matmat(self, X: Any) -> Any:
        return self._product(X, False)

    def _rmatmat(self, X: Any) -> Any:
        return self._product(X, True)


class MirroredOperator(_Derived):
    """The adjoint, or the transpose."""

    def __init__(self, A: LinearOperator, conjugated: bool) -> None:
        super().__init__(A.dtype, A.shape[::-1])
        self.args, self._conjugated = (A,), conjugated

    def _product(self, x: Any, adjoint: bool) -> Any:
        if self._conjugated:
            return self.args[0]._times(x, not adjoint)
        return conjugate(self.args[0]._times(conjugate(x), not adjoint))


class SumOperator(_Derived):
    def __init__(self, A: LinearOperator, B: LinearOperator) -> None:
        if A.shape != B.shape:
            raise ValueError(f"cannot add {A!r} and {B!r}: shape mismatch")
        super().__init__(_common_type(A, B), A.shape)
        self.args = A, B

    def _product(self, x: Any, adjoint: bool) -> Any:
        return summed(self.args[0]._times(x, adjoint), self.args[1]._times(x, adjoint))


class ProductOperator(_Derived):
    def __init__(self, A: LinearOperator, B: LinearOperator) -> None:
        if A.shape[1] != B.shape[0]:
            raise ValueError(f"cannot multiply {A!r} and {B!r}: shape mismatch")
        super().__init__(_common_type(A, B), (A.shape[0], B.shape[1]))
        self.args = A, B

    def _product(self, x: Any, adjoint: bool) -> Any:
        first, second = self.args if adjoint else self.args[::-1]
        return second._times(first._times(x, adjoint), adjoint)


class ScaledOperator(_Derived):
    def __init__(self, A: LinearOperator, alpha: Any) -> None:
        dtype = _common_type(A, factor=alpha if isinstance(alpha, numbers.Number) else alpha.item())
        super().__init__(dtype, A.shape)
        # A Python number, which every library's arrays take.
        alpha = alpha.item() if hasattr(alpha, "item") else alpha
        self.args = (A.args[0], alpha * A.args[1]) if isinstance(A, ScaledOperator) else (A, alpha)

    def _product(self, x: Any, adjoint: bool) -> Any:
        A, alpha = self.args
        return scaled(alpha.conjugate() if adjoint else alpha, A._times(x, adjoint))


class PowerOperator(_Derived):
    def __init__(self, A: LinearOperator, exponent: Any) -> None:
        if A.shape[0] != A.shape[1]:
            raise ValueError(f"only a square operator has powers, not {A!r}")
        if not hasattr(exponent, "__index__") or exponent < 0:
            raise ValueError(f"the exponent must be an integer of at least 0, not {exponent!r}")
        super().__init__(A.dtype, A.shape)
        self.args = A, int(exponent)

    def _product(self, x: Any, adjoint: bool) -> Any:
        A, exponent = self.args
        for _ in range(exponent):
            x = A._times(x, adjoint)
        return x if exponent else scaled(1, x)


def _array_library(x: Any) -> str:
    """For a sparse matrix, that of the arrays that it multiplies."""
    return {"scipy": "numpy", "cupyx": "cupy"}.get(library_of(x), library_of(x))


class MatrixOperator(_Derived):
    """A matrix, `A`. Solvers take that out again, and so never call back."""

    _converted: Csr | None = None

    def __init__(self, A: Any) -> None:
        super().__init__(A.dtype, A.shape)
        self.A, self.args = A, (A,)

    def _product(self, x: Any, adjoint: bool) -> Any:
        matrix = self.A
        # NumPy's and CuPy's own products need no copy, and see later changes to the matrix.
        if not _array_library(matrix) == _array_library(x) in ("numpy", "cupy"):
            if self._converted is None:
                self._converted = as_csr(matrix)
            matrix = self._converted
            return (matrix.H if adjoint else matrix) @ x
        return conjugate(matrix.T @ conjugate(x)) if adjoint else matrix @ x


def aslinearoperator(A: Any) -> LinearOperator:
    """Return `A` as a LinearOperator.

    It is a sparse or dense matrix, or an object with `shape` and `matvec`, such as SciPy's and
    CuPy's operators and a Preconditioner. Factors and a Solver stand for their matrix's inverse.

    >>> aslinearoperator(np.array([[1, 2], [3, 4]])).H @ np.ones(2)
    array([4., 6.])
    """
    if isinstance(A, LinearOperator):
        return A
    if _is_operator(A := solves_as_operator(A)):
        further = {name: getattr(A, name, None) for name in ("rmatvec", "matmat", "rmatmat")}
        return FunctionOperator(A.shape, A.matvec, dtype=getattr(A, "dtype", None), **further)
    if not is_sparse(A) and not lends_memory(A):
        raise TypeError(f"A must be a matrix or have shape and matvec, not {type(A).__name__}")
    matrix = as_array(A)
    return MatrixOperator(matrix.reshape(1, -1) if len(matrix.shape) < 2 else matrix)
