"""SciPy's classes do their linear algebra through the attributes `lu` and `solve_lu`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

try:
    import scipy.integrate
    import scipy.sparse
except ImportError as error:
    raise ImportError("sparsa.integrate needs SciPy: pip install scipy") from error

from .._solvers.renewal import RenewedSolver
from .._solvers.solver import Solver


def _solve(solver: Solver, b: Any) -> Any:
    # A step that overflows is for the integrator to shorten, as after SciPy's own solve.
    return solver.solve(b) if np.isfinite(b).all() else np.full_like(b, np.nan)


def _take_over(method: Any, options: Mapping[str, Any] | None) -> None:
    if not scipy.sparse.issparse(method.J):
        raise ValueError(
            f"sparsa.integrate.{type(method).__name__} needs a sparse `jac`, or `jac_sparsity`"
        )
    # A method uses only its latest matrix of each type, so an update spoils none that it holds.
    renewed = RenewedSolver(options or {})

    def set_up(A: Any) -> Solver:
        method.nlu += 1
        return renewed.solver_for(A)

    method.lu, method.solve_lu = set_up, _solve


class BDF(scipy.integrate.BDF):  # type: ignore[misc]
    """SciPy's BDF, for `solve_ivp(..., method=BDF)` with a sparse `jac` or with `jac_sparsity`.

    `solver_options` are those of `sparsa.Solver`, and a failed solve raises ConvergenceError.
    """

    def __init__(
        self, *arguments: Any, solver_options: Mapping[str, Any] | None = None, **keywords: Any
    ) -> None:
        super().__init__(*arguments, **keywords)
        _take_over(self, solver_options)


class Radau(scipy.integrate.Radau):  # type: ignore[misc]
    """SciPy's Radau, as `BDF` is. It keeps a real and a complex solver."""

    def __init__(
        self, *arguments: Any, solver_options: Mapping[str, Any] | None = None, **keywords: Any
    ) -> None:
        super().__init__(*arguments, **keywords)
        _take_over(self, solver_options)
