"""What sparsa.torch and sparsa.jax share: a solver that serves whichever values it is handed."""

from __future__ import annotations

from typing import Any

from .._matrices.algebra import norm
from .._matrices.products import spmm, spmv
from .._matrices.sparse import Csr, as_csr
from .._support.forking import Lock
from .._support.spelling import check_keywords, keywords_of
from .options import Options
from .report import ConvergenceError, Report
from .solver import Solver, going_on

_OPTIONS = [name for name in keywords_of(Solver.__init__) if name != "A"]


def multiply(matrix: Csr, x: Any, adjoint: bool) -> Any:
    return (spmv if x.ndim == 1 else spmm)(matrix, x, op="adjoint" if adjoint else "none")


def take_matrix(A: Any) -> Csr:
    if isinstance(A, Solver):
        raise TypeError(
            "A must be a matrix, not a sparsa.Solver; sparsa.torch.Solver and sparsa.jax.Solver "
            "keep a set-up and have gradients"
        )
    return as_csr(A)


def check_square(shape: tuple[int, ...]) -> None:
    if shape[0] != shape[1]:
        raise ValueError(f"the matrix A must be square, but is {shape[0]} x {shape[1]}")


def check_block(shape: tuple[int, ...], name: str, rows: int, ndims: tuple[int, ...]) -> None:
    if len(shape) not in ndims:
        wanted = " or ".join(f"{ndim}-D" for ndim in ndims)
        raise ValueError(f"{name} must be {wanted}, not {len(shape)}-D")
    if shape[0] != rows:
        raise ValueError(f"{name} must have shape {(rows, *shape[1:])}, not {tuple(shape)}")


def check_values(shape: tuple[int, ...], count: int) -> None:
    if tuple(shape) != (count,):
        raise ValueError(
            f"values must have shape ({count},), one for each entry that A was given, "
            f"not {tuple(shape)}"
        )


def _unless_inconsistent(solver: Solver, b: Any, x0: Any, op: str) -> tuple[Any, Report]:
    """Raises on any other failure."""
    x, report = solver._outcome(b, x0, op)
    if not all(each.converged or each.reason == "inconsistent" for each in report.columns):
        raise ConvergenceError(report, x)
    return x, report


def _check_options(options: dict[str, Any]) -> None:
    """At once, since the set-up waits for the first solve, which may be inside a compiled one."""
    check_keywords(options, _OPTIONS)
    rest = dict(options)
    going_on(rest.pop("callback", None))
    Options(**rest)
    if options.get("atol"):
        raise ValueError(
            "atol would also end the solve for a gradient, whose scale is another, and could "
            "turn it into zero; give rtol"
        )


class FollowingSolver:
    """Each solve names its matrix, and the set-up is updated only if that differs from the last.

    So a backward pass is right whatever was solved in between, and usually finds its set-up ready.
    """

    def __init__(self, options: dict[str, Any]) -> None:
        _check_options(options)
        # To a framework a solve is a function of its arguments, which it may call again or reorder.
        self.options: dict[str, Any] = {"warm_start": "none"} | options
        self._lock = Lock()
        self._solver: Solver | None = None
        self._matrix: Csr | None = None

    @property
    def report(self) -> Report | None:
        return None if self._solver is None else self._solver.report

    def __repr__(self) -> str:
        """Without an address, since torch.jit.trace compares the texts of two traces."""
        return "<a solver of sparsa's>"

    def describe(self, rows: int) -> str:
        return f"{rows} rows, not set up yet" if self._solver is None else self._solver._facts()

    def solve(self, matrix: Csr, b: Any, x0: Any = None) -> Any:
        with self._lock:
            return self._for(matrix).solve(b, x0)

    def differentiate(self, matrix: Csr, b: Any, adjoint: bool) -> Any:
        """As `solve`, with A or its adjoint, but it drops b's part in a known null space.

        An answer has no such part, so that of a gradient stands for nothing.
        """
        op, other = ("adjoint", "none") if adjoint else ("none", "adjoint")
        with self._lock:
            solver = self._for(matrix)
            nearly, report = _unless_inconsistent(solver, b, None, op)
            if report.converged:
                return nearly
            # b already solves this, and the solver only takes the null part out of its guess. It is
            # inconsistent if b is nearly all null, so that its product is mostly rounding.
            b, _ = _unless_inconsistent(solver, multiply(matrix, b, not adjoint), b, other)
            return solver.solve(b, nearly, op=op)

    def forget(self) -> None:
        """Frees the set-up, which a later solve makes anew. Any thread may call it at any time."""
        self._solver = self._matrix = None

    def _for(self, matrix: Csr) -> Solver:
        # Until the new values are known to hold, no values are.
        solver, held, self._matrix = self._solver, self._matrix, None
        kind = matrix.dtype, matrix.device
        if solver is None or held is None or (held.dtype, held.device) != kind:
            solver = Solver(matrix, **self.options)
        elif held._stored is not matrix._stored and norm(matrix - held) != 0:
            try:
                solver.update(matrix)
            except ValueError:
                # The pattern is another, or this fails as well.
                solver = Solver(matrix, **self.options)
        self._solver, self._matrix = solver, matrix
        return solver
