"""Solving by a sparse factorisation."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _core
from .._arrays.dense import Dense
from .._arrays.memory import borrow, to_numpy
from .._arrays.operand import Operands
from .._matrices.sparse import Csr, as_csr
from .._rebuilt import Rebuilt
from .._support.types import INT64, OPS, choice, flag
from .reusable import apply_linear, give_values

if TYPE_CHECKING:
    from numpy.typing import NDArray

KINDS = ("auto", "cholesky", "ldlt", "lu")


class Inertia(NamedTuple):
    """How many eigenvalues of a Hermitian matrix have each sign."""

    positive: int
    negative: int
    zero: int


class LogDeterminant(NamedTuple):
    """The determinant is `sign * exp(logabsdet)`."""

    sign: complex
    logabsdet: float


def _order(permutation: Any, size: int) -> NDArray[Any]:
    with Operands() as operands:
        given = operands.take(permutation, "permutation", 1)
        given.require_shape((size,))
        return np.array(to_numpy(given.indices()), INT64)


class Factorization(Rebuilt):
    """Order and factor `A` once, in double precision, then solve any number of times.

    `kind` is "cholesky", "ldlt", "lu", or "auto" for one that suits. A matrix that is singular to
    working precision is a ValueError unless `allow_singular`; a consistent system then gets one of
    its solutions. With `refine`, each solve is refined and checked. Without `reorder`, columns are
    eliminated in the order given; `permutation` lists the column for each step. A matrix on a GPU
    is factored there. Threads may share one.

    >>> Factorization([[0, 2], [4, 1]]).solve([2, 5])
    array([1., 1.])
    """

    def __init__(
        self,
        A: Any,
        *,
        kind: str = "auto",
        allow_singular: bool = False,
        refine: bool = True,
        reorder: bool = True,
        permutation: Any = None,
    ) -> None:
        wish = choice(kind, KINDS, "kind")
        switches = flag(allow_singular, "allow_singular"), flag(refine, "refine")
        matrix = as_csr(A)
        order = None if permutation is None else _order(permutation, matrix.shape[1])
        listed = borrow(np.empty(0, INT64) if order is None else order)
        self._factors = _core.Factorization.make(
            matrix._stored, wish, *switches, flag(reorder, "reorder"), listed
        )
        self._options = dict(
            kind=kind,
            allow_singular=allow_singular,
            refine=refine,
            reorder=reorder,
            permutation=order,
        )
        self._rows, self._dtype, self._device = matrix.shape[0], matrix.dtype, matrix.device

    @property
    def kind(self) -> str:
        """Which it is: "cholesky", "ldlt" or "lu"."""
        return self._factors.kind()

    @property
    def entries(self) -> int:
        """Those of L, and of U if that differs."""
        return self._factors.entries()

    @property
    def engine(self) -> str:
        """Where it ran: "host", "gpu", or "streamed" if a GPU keeps its factors on the host."""
        return self._factors.engine()

    @property
    def singular(self) -> bool:
        """Whether the matrix is singular to working precision."""
        return self._factors.singular()

    @property
    def rank_deficiency(self) -> int:
        """The rows less the rank, to working precision."""
        return self._factors.rank_deficiency()

    @property
    def inertia(self) -> Inertia:
        """The numbers of `positive`, `negative` and `zero` eigenvalues of a Hermitian matrix."""
        return Inertia(*self._factors.inertia())

    def slogdet(self) -> LogDeterminant:
        """Return `sign, logabsdet`, as NumPy's function does.

        >>> Factorization([[0, 1], [1, 0]]).slogdet()
        LogDeterminant(sign=-1.0, logabsdet=0.0)
        """
        sign, logarithm = self._factors.slogdet()
        return LogDeterminant(sign if self._dtype.kind == "c" else sign.real, logarithm)

    def selected_inverse(self) -> Csr:
        """Return the inverse's entries where the matrix stores one, and on the diagonal."""
        return Csr._adopt(self._factors.selected_inverse())

    def solve(self, b: Any, *, op: str = "none") -> Any:
        """Solve op(A) x = b, where `op` is "none", "transpose" or "adjoint".

        x is of b's kind and lives where b lives. Each column of a 2-D `b` is a system.
        """
        into = partial(self._factors.solve_into, choice(op, OPS, "op"))
        return apply_linear(into, self._rows, self._dtype, b, "b")

    def solve_half(self, b: Any, *, op: str = "none") -> Any:
        """Solve op(G) x = b, unrefined, where `G @ G.conj().T` is a definite A or its negative.

        With "adjoint", white noise gives an x whose covariance is the inverse of A.
        """
        into = partial(self._factors.solve_half_into, choice(op, OPS, "op"))
        return apply_linear(into, self._rows, self._dtype, b, "b")

    def lu(self) -> tuple[Csr, Csr, NDArray[Any], NDArray[Any]]:
        """Return copies of the factors, whatever their kind, as `L, U, row_steps, column_steps`.

        `A[i, j]` is `(L @ U)[row_steps[i], column_steps[j]]`, and L has a diagonal of ones.
        """
        lower, upper, rows, columns = self._factors.lu()
        return Csr._adopt(lower), Csr._adopt(upper), to_numpy(rows), to_numpy(columns)

    def update(self, values: Any) -> None:
        """Factor new values, or a matrix of the same pattern, in the order already found."""
        give_values(self._factors, values)

    def _as_operator(self) -> _core.LinearOperator:
        return self._factors.as_operator()

    def _arguments(self) -> dict[str, Any]:
        return {"A": Csr._adopt(self._factors.matrix()), **self._options}

    def __repr__(self) -> str:
        return (
            f"<sparsa.Factorization {self.kind}, {self._rows} rows, "
            f"{self.entries} entries, {self._dtype}, on {self._device}>"
        )


def schur_complement(A: Any, keep: Any) -> Any:
    """Return the dense matrix that is left for the unknowns `keep` once all others are eliminated.

    It is in the order of `keep`, and a NumPy array unless `A` is on a GPU, where it is a Dense.

    >>> schur_complement([[2, 1], [1, 2]], [1])
    array([[1.5]])
    """
    with Operands() as operands:
        indices = operands.take(keep, "keep", 1).indices()
        found = _core.schur_complement(as_csr(A)._stored, indices)
    return to_numpy(found) if found.device < 0 else Dense._adopt(found)
