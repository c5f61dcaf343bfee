"""An approximate inverse on its own, for an iteration of the caller's."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from .. import _core
from .._arrays.operand import Operands
from .._hierarchy import Hierarchy, hierarchy_from
from .._matrices.sparse import Csr, as_csr
from .._rebuilt import Rebuilt
from .._runtime.device import device_name
from .._support.spelling import suggesting
from .._support.types import Dtype
from .inverse import NativeOperator
from .operator import solving_for, working_device
from .options import Options, word
from .reusable import apply_linear, give_values


class Preconditioner(Rebuilt):
    """An operator M that stands for the inverse of `A`. Of most types it is Hermitian if `A` is.

    `kind` is a type, such as "amg" or "ilu", or a dict, as Solver's `preconditioner` is; and the
    options are those of Solver. `M @ r` is of r's kind and lives where r lives. A Solver takes it
    as its `preconditioner`, and SciPy's solvers as their `M`. Threads may share one.
    """

    # NumPy's operators then leave it alone, rather than treat it as one element.
    __array_ufunc__ = None

    @suggesting
    def __init__(
        self,
        A: Any,
        kind: str | Mapping[str, Any] = "amg",
        *,
        device: str = "auto",
        nullspace: Any = None,
        near_nullspace: Any = None,
        coordinates: Any = None,
        fields: Any = None,
        gradient: Any = None,
        block_size: int | None = None,
        coarsening: str = "auto",
        smoother: str = "auto",
        precision: str = "auto",
        reuse: str = "auto",
    ) -> None:
        given = {name: each for name, each in locals().items() if name not in ("self", "A", "kind")}
        self._kind = word(kind.get("type", "") if isinstance(kind, Mapping) else kind, "kind")
        self._options = Options(
            **given, **{"preconditioner": kind} if isinstance(kind, Mapping) else {}
        )
        matrix = as_csr(A)
        self._rows, self._dtype = matrix.shape[0], matrix.dtype
        if operators := self._options.tree.operators.values():
            self._options.bind(self._rows, self._dtype, working_device(device, matrix, operators))
        self._operator = _core.Preconditioner.make(matrix._stored, self._kind, self._options.core)

    @property
    def shape(self) -> tuple[int, int]:
        return self._rows, self._rows

    @property
    def dtype(self) -> Dtype:
        return self._dtype

    @property
    def device(self) -> str:
        return device_name(self._operator.device())

    @property
    def hierarchy(self) -> Hierarchy:
        """That of its first multigrid. Without one it has no levels."""
        return hierarchy_from(self._operator.hierarchy().fields())

    def matvec(self, r: Any) -> Any:
        """Return `M @ r`, for a vector or for each column of a 2-D `r`."""
        with self._serving(r):
            return apply_linear(self._operator.apply_into, self._rows, self._dtype, r, "r")

    __matmul__ = matvec

    def rmatvec(self, r: Any) -> Any:
        """As `matvec`, for the adjoint of M. SciPy's `bicg` and `qmr` need it."""
        with self._serving(r):
            return NativeOperator(self).rmatvec(r)

    def _serving(self, r: Any) -> AbstractContextManager[None]:
        if not self._options.tree.operators:
            return nullcontext()
        with Operands() as operands:
            return solving_for(operands.take(r, "r", 1, 2))

    def _as_operator(self) -> _core.LinearOperator:
        return self._operator.as_operator()

    def update(self, values: Any, residual: Any = None) -> None:
        """Take new values, or a matrix of the same pattern, as a Solver does.

        Having no iteration counts to go by, reuse="auto" refreshes or rebuilds, and never keeps.
        A call with an iterate and its `residual`, as from SciPy's `newton_krylov`, does nothing.
        """
        if residual is None:
            give_values(self._operator, values)

    def _arguments(self) -> dict[str, Any]:
        matrix = Csr._adopt(self._operator.matrix())
        options = self._options.given()
        return {"A": matrix, "kind": options.pop("preconditioner", self._kind), **options}

    def __repr__(self) -> str:
        facts = f"{self._rows} rows, {self._dtype}, {self._kind}, on {self.device}"
        return f"<sparsa.Preconditioner {facts}>"


def preconditioner(A: Any, kind: str | Mapping[str, Any] = "amg", **options: Any) -> Preconditioner:
    """Return an operator that stands for the inverse of `A`. `options` are Preconditioner's.

    >>> preconditioner([[4, 1], [1, 2]], "jacobi") @ [2, 2]
    array([0.5, 1. ])
    """
    return Preconditioner(A, kind, **options)
