"""Arguments as scipy.sparse.linalg takes them, and warnings and errors as it gives them."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Iterator
from typing import Any, TypeVar

from .._arrays.operand import Operand, Operands
from .._matrices.sparse import Csr, as_csr, is_sparse
from .._solvers.inverse import solves_as_operator
from ._linear_operator import LinearOperator, MatrixOperator, aslinearoperator

_Raised = TypeVar("_Raised", bound=Exception)


def unwrapped(A: Any) -> Any:
    """The matrix in what any library's aslinearoperator made of one; for factors, an operator."""
    wraps = isinstance(A, MatrixOperator) or type(A).__name__ == "MatrixLinearOperator"
    return A.A if wraps else solves_as_operator(A)


def is_matrix_free(A: Any) -> bool:
    return hasattr(unwrapped(A), "matvec") and not is_sparse(unwrapped(A))


def matrix_or_operator(A: Any) -> Csr | LinearOperator:
    """A Csr wherever the entries are known, so that no product calls back into Python."""
    return aslinearoperator(A) if is_matrix_free(A) else as_csr(unwrapped(A))


def square_size(A: Any, name: str = "A") -> int:
    shape = tuple(A.shape)
    if len(shape) != 2:
        raise ValueError(f"{name} is {len(shape)}-D, but expected 2-D")
    if shape[0] != shape[1]:
        raise ValueError(f"expected a square matrix, but {name} is {shape[0]} x {shape[1]}")
    return int(shape[0])


def take_vector(operands: Operands, source: Any, name: str, size: int) -> Operand:
    """Of shape (size,) or (size, 1). The binding takes either for a vector."""
    vector = operands.take(source, name, 1, 2)
    if vector.array.shape != (size, 1):
        vector.require_shape((size,))
    return vector


@contextlib.contextmanager
def renaming(**names: str) -> Iterator[None]:
    """For the core's messages, which start with sparsa's own names for the arguments."""
    try:
        yield
    except (ValueError, TypeError) as error:
        name, _, rest = str(error).partition(" ")
        if name not in names or type(error) not in (ValueError, TypeError):
            raise
        raise type(error)(f"{names[name]} {rest}") from None


@functools.cache
def _joined(ours: type, theirs: type) -> Any:
    def as_ours(self: Any) -> tuple[Any, ...]:
        return ours, *super(joined, self).__reduce__()[1:]

    # It pickles as the class that its name stands for.
    members = {"__module__": ours.__module__, "__reduce__": as_ours}
    joined: Any = type(ours.__name__, (ours, theirs), members)
    return joined


def also_scipys(ours: type[_Raised]) -> type[_Raised]:
    """A warning or an exception that a filter or handler of SciPy's namesake catches too.

    Whoever has written one has imported SciPy, so this never does.
    """
    theirs = getattr(sys.modules.get("scipy.sparse.linalg"), ours.__name__, None)
    base: type = ours
    joined: type[_Raised] = ours if theirs is None or theirs is ours else _joined(base, theirs)
    return joined
