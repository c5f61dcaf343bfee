"""Incomplete factors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._arrays.memory import to_numpy
from .._matrices.sparse import Csr
from .._solvers.triangular import TriangularSolver
from .._support.types import real_number
from ._direct import SuperLU, _reorders, _square


class _IncompleteLU(SuperLU):
    """`A[i, j]` is near `(L @ U)[perm_r[i], perm_c[j]]`."""

    def __init__(self, A: Any, drop: float, fill: float, pivot: float, reorder: bool) -> None:
        matrix = _square(A)
        try:
            lower, upper, *steps = _core.incomplete_lu(matrix._stored, drop, fill, pivot, reorder)
        except ValueError as error:
            if "is singular" not in str(error):
                raise
            raise RuntimeError(f"Factor is exactly singular ({error})") from None
        self._describe(A, matrix)
        self._lower, self._upper = Csr._adopt(lower), Csr._adopt(upper)
        self._steps = [to_numpy(each) for each in steps]
        self._solvers: dict[str, tuple[TriangularSolver, TriangularSolver, Csr, Csr]] = {}

    @property
    def nnz(self) -> int:
        return self._lower.nnz + self._upper.nnz

    def _solve(self, rhs: Any, op: str) -> Any:
        if op not in self._solvers:
            triangles = [
                TriangularSolver(self._lower, unit_diagonal=True, op=op),
                TriangularSolver(self._upper, lower=False, op=op),
            ]
            turn = 1 if op == "none" else -1
            first, second = triangles[::turn]
            entering, leaving = self._steps[::turn]
            self._solvers[op] = (
                first,
                second,
                self._picking(np.argsort(entering)),
                self._picking(leaving),
            )
        first, second, enter, leave = self._solvers[op]
        return leave @ second.solve(first.solve(enter @ rhs))

    def _picking(self, rows: Any) -> Csr:
        arrays = np.ones(len(rows), self._dtype), rows, np.arange(len(rows) + 1)
        return Csr(arrays, self.shape).to(self._lower.device)

    def _lu(self) -> tuple[Any, ...]:
        return self._lower, self._upper, *self._steps


def _setting(value: Any, name: str, default: float, least: float, most: float) -> float:
    number = default if value is None else real_number(value, name)
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def spilu(
    A: Any,
    drop_tol: float | None = None,
    fill_factor: float | None = None,
    drop_rule: str | None = None,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Mapping[str, Any] | None = None,
) -> SuperLU:
    """Return incomplete factors of a square matrix, with the attributes of `splu`'s.

    Entries under `drop_tol` (1e-4) of their scaled row are dropped, and the factors keep at most
    `fill_factor` (10) times the entries of `A`. The diagonal may have zeros; a structurally
    singular matrix is a RuntimeError. `drop_rule`, `relax` and `panel_size` have no effect.

    >>> spilu(Csr([[0, 2], [4, 1]])).solve([2, 5])
    array([1., 1.])
    """
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must be a dictionary, not {type(options).__name__}")
    given = options or {}
    return _IncompleteLU(
        A,
        _setting(given.get("ILU_DropTol", drop_tol), "drop_tol", 1e-4, 0, np.inf),
        max(_setting(given.get("ILU_FillFactor", fill_factor), "fill_factor", 10, 0, np.inf), 1),
        _setting(given.get("DiagPivotThresh", diag_pivot_thresh), "diag_pivot_thresh", 0.1, 0, 1),
        _reorders(given.get("ColPerm", permc_spec)),
    )
