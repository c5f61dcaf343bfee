"""Solving with one triangle of a sparse matrix."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._matrices.sparse import Csr, as_csr
from .._rebuilt import Rebuilt
from .._support.types import OPS, choice, flag
from .reusable import apply_linear, give_values


class TriangularSolver(Rebuilt):
    """Analyse a triangle T of `A` once, then solve op(T) x = b any number of times.

    Entries of the other triangle are ignored, and with `unit_diagonal` the diagonal is taken as
    ones. `op` is "none", "transpose" or "adjoint". The solver works on the matrix's device and in
    its precision. Threads may share one.

    >>> TriangularSolver([[2, 9], [1, 1]]).solve([2, 3])
    array([1., 2.])
    """

    def __init__(
        self, A: Any, *, lower: bool = True, unit_diagonal: bool = False, op: str = "none"
    ) -> None:
        options = flag(lower, "lower"), flag(unit_diagonal, "unit_diagonal"), choice(op, OPS, "op")
        matrix = as_csr(A)
        self._solver = _core.TriangularSolver.make(matrix._stored, *options)
        self._options = dict(lower=lower, unit_diagonal=unit_diagonal, op=op)
        self._rows, self._dtype, self._device = matrix.shape[0], matrix.dtype, matrix.device

    @property
    def levels(self) -> int:
        """The longest chain of rows that each need the one before. A GPU is fast if it is short."""
        return self._solver.levels()

    def solve(self, b: Any) -> Any:
        """Return x, of b's kind and where b lives. Each column of a 2-D `b` is a system."""
        return apply_linear(self._solver.solve_into, self._rows, self._dtype, b, "b")

    def update(self, values: Any) -> None:
        """Take new values for the whole of `A`, or a matrix of its pattern, as a Solver does."""
        give_values(self._solver, values)

    def _arguments(self) -> dict[str, Any]:
        return {"A": Csr._adopt(self._solver.matrix()), **self._options}

    def __repr__(self) -> str:
        return f"<sparsa.TriangularSolver {self._rows} rows, {self._dtype}, on {self._device}>"
