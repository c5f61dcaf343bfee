"""One set-up for the matrices that another package's loop hands over."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from .._matrices.sparse import as_csr
from .solver import Solver


class RenewedSolver:
    """Keeps a Solver for each type, and updates it while the pattern stays the same."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = dict(options)
        self._solvers: dict[Any, Solver] = {}

    def solver_for(self, A: Any) -> Solver:
        matrix = as_csr(A)
        if (solver := self._solvers.get(matrix.dtype)) is not None:
            # The pattern is another, or a new solver fails as well.
            with contextlib.suppress(ValueError):
                solver.update(matrix)
                return solver
        solver = self._solvers[matrix.dtype] = Solver(matrix, **self._options)
        return solver
