"""Solving by a sparse factorisation."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from .. import _core
from .._arrays.memory import to_numpy
from .._matrices.sparse import Csr, as_csr
from .._rebuilt import Rebuilt
from .._support.types import OPS, choice, flag
from .reusable import apply_linear, give_values

if TYPE_CHECKING:
    from numpy.typing import NDArray

KINDS = ("auto", "cholesky", "ldlt", "lu")


class Factorization(Rebuilt):
    """Order and factor `A` once, in double precision, then solve any number of times.

    `kind` is "cholesky", "ldlt", "lu", or "auto" for one that suits. A matrix that is singular to
    working precision is a ValueError unless `allow_singular`; a consistent system then gets one of
    its solutions. With `refine`, each solve is refined and checked. Without `reorder`, columns are
    eliminated in the order given. A matrix on a GPU is factored there if `sparsa[direct]` is
    installed, and otherwise on the host. Threads may share one.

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
    ) -> None:
        wish = choice(kind, KINDS, "kind")
        switches = flag(allow_singular, "allow_singular"), flag(refine, "refine")
        matrix = as_csr(A)
        self._factors = _core.Factorization.make(
            matrix._stored, wish, *switches, flag(reorder, "reorder")
        )
        self._options = dict(
            kind=kind, allow_singular=allow_singular, refine=refine, reorder=reorder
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
        """What factored it: "eigen" on the host, or "cudss" on a GPU."""
        return self._factors.engine()

    @property
    def singular(self) -> bool:
        """Whether the matrix is singular to working precision."""
        return self._factors.singular()

    def solve(self, b: Any, *, op: str = "none") -> Any:
        """Solve op(A) x = b, where `op` is "none", "transpose" or "adjoint".

        x is of b's kind and lives where b lives. Each column of a 2-D `b` is a system.
        """
        into = partial(self._factors.solve_into, choice(op, OPS, "op"))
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
            f"<sparsa.Factorization {self.kind} by {self.engine}, {self._rows} rows, "
            f"{self.entries} entries, {self._dtype}, on {self._device}>"
        )
