"""FiPy assembles a SciPy matrix for any subclass of its ScipySolver."""

from __future__ import annotations

from typing import Any

import numpy as np

try:
    from fipy.solvers.scipy.scipySolver import ScipySolver
except ImportError as error:
    raise ImportError('sparsa.fipy needs FiPy 4 or later: pip install "sparsa[fipy]"') from error

from .._solvers.renewal import RenewedSolver
from .._solvers.report import Report


class Solver(ScipySolver):  # type: ignore[misc]
    """For the `solver` of an equation's `solve` or `sweep`, in one process.

    `options` are those of `sparsa.Solver`, which stand in for FiPy's tolerance and criterion. Each
    solve starts from the variable's value, and keeps the last set-up if the pattern is the same. A
    failure raises ConvergenceError and leaves the variable as it was.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self._renewed = RenewedSolver(options)
        self._report: Report | None = None

    @property
    def report(self) -> Report | None:
        """Of the latest solve that succeeded. None before the first."""
        return self._report

    def _solve_(self, L: Any, x: Any, b: Any) -> Any:
        solver = self._renewed.solver_for(L)
        x = solver.solve(b, x)
        report = self._report = solver.report
        residual = report.residual * np.linalg.norm(b)
        self._setConvergence(suite="scipy", code=0, iterations=report.iterations, residual=residual)
        return x

    def __repr__(self) -> str:
        return "<sparsa.fipy.Solver>"
