"""Solving A x = b."""

from __future__ import annotations

import dataclasses
import math
import threading
from typing import Any

from . import _core
from ._memory import allocate
from ._operand import Operand, Operands
from ._options import solver_options
from ._report import ConvergenceError, Outcome, Report, report_from
from ._result import deliver, empty_like
from ._reusable import give_values
from ._sparse import Csr
from ._types import COMPLEX64, FLOAT64, promote


def _joined(real: Outcome, imaginary: Outcome, norms: tuple[float, float]) -> Outcome:
    """The outcome of a complex column from those of its parts, whose b had these norms."""
    worst = max(real, imaginary, key=lambda part: (not part.converged, part.residual))
    whole = math.hypot(*norms) or 1
    return dataclasses.replace(
        worst,
        iterations=max(real.iterations, imaginary.iterations),
        residual=math.hypot(
            real.residual * (norms[0] / whole), imaginary.residual * (norms[1] / whole)
        ),
    )


class Solver:
    """Set up once for a matrix, then solve any number of times. Threads may share one.

    `A` is anything that Csr takes; the solver works in its precision. `method` is "auto", "cg" or
    "bicgstab", `preconditioner` is "auto", "none", "jacobi" or "amg", and `device` is "auto",
    "cpu", "cuda" or "cuda:N". Converged means |b - A x| <= max(rtol |b|, atol), with the residual
    recomputed in double precision. `rtol` defaults to 1e-8, or 1e-5 in single precision, and
    `maxiter` to ten times the number of rows, at least 1,000.

    For a singular matrix, `nullspace` is "constant", a vector, or up to 16 as columns; x is then
    orthogonal to them. The other options concern amg:

    near_nullspace  Up to 16 vectors, as columns, that A nearly annihilates.
    coordinates     In its place: a row of 2 or 3 for each node, which gives the rigid-body modes.
    block_size      Unknowns for each node, which are numbered together. By default it is detected.
    coarsening      "auto", "aggregation", "unsmoothed" or "classical".
    smoother        "auto", "chebyshev" or "l1_jacobi".
    precision       Of the cycle: "single", "double", or "auto": single until a solve stagnates.
    reuse           What `update` does with the hierarchy: "auto", "keep", "refresh" or "rebuild".

    >>> solver = Solver([[4, 1], [1, 3]])
    >>> solver.solve([5, 4]).round(6)
    array([1., 1.])
    >>> solver.update([8, 2, 2, 6])
    >>> solver.solve([5, 4]).round(6)
    array([0.5, 0.5])
    """

    def __init__(
        self,
        A: Any,
        method: str = "auto",
        preconditioner: str = "auto",
        device: str = "auto",
        rtol: float | None = None,
        atol: float = 0,
        maxiter: int | None = None,
        nullspace: Any = None,
        near_nullspace: Any = None,
        coordinates: Any = None,
        *,
        block_size: int | None = None,
        coarsening: str = "auto",
        smoother: str = "auto",
        precision: str = "auto",
        reuse: str = "auto",
    ) -> None:
        options = solver_options(
            method=method,
            preconditioner=preconditioner,
            device=device,
            rtol=rtol,
            atol=atol,
            maxiter=maxiter,
            nullspace=nullspace,
            near_nullspace=near_nullspace,
            coordinates=coordinates,
            block_size=block_size,
            coarsening=coarsening,
            smoother=smoother,
            precision=precision,
            reuse=reuse,
        )
        matrix = Csr(A)
        self._solver = _core.Solver.make(matrix._stored, options)
        self._rows, self._dtype, self._has_atol = matrix.shape[0], matrix.dtype, atol > 0
        self._report = report_from(self._solver.report())

    @property
    def report(self) -> Report:
        """Of the latest solve. Before the first, only the set-up's fields are filled."""
        return self._report

    def solve(self, b: Any, x0: Any = None) -> Any:
        """Return x, of b's kind and where b lives, starting from `x0` or zero.

        A 2-D `b` has one right-hand side in each column. Raises ConvergenceError if any of them
        misses the tolerance.
        """
        with Operands() as operands:
            rhs = operands.take(b, "b", 1, 2)
            shape = (self._rows, *rhs.array.shape[1:])
            rhs.require_shape(shape)
            guess = None if x0 is None else operands.take(x0, "x0", 1, 2)
            if guess is not None:
                guess.require_shape(shape)
            dtype = promote(self._dtype, COMPLEX64) if rhs.dtype.kind == "c" else self._dtype
            if guess is not None and guess.dtype.kind == "c" and dtype.kind != "c":
                raise TypeError("x0 is complex, but the matrix and b are real")
            result = empty_like(operands, rhs, shape, dtype)
            if dtype == self._dtype:
                report = self._run(rhs.array, result.array, None if guess is None else guess.array)
            else:
                report = self._run_by_parts(rhs, result.array, guess)
            x = deliver(result, rhs)
        self._report = report
        if not report.converged:
            raise ConvergenceError(report, x)
        return x

    def update(self, values: Any) -> None:
        """Take new values for the same pattern, or a matrix that has it.

        Values come in the order, and the number, in which the matrix was given: that of `A.data`
        for a SciPy or CuPy matrix in CSR, CSC or COO form. If they are refused, the solver keeps
        the old ones.
        """
        give_values(self._solver, values)
        setup = report_from(self._solver.report())
        self._report = dataclasses.replace(
            self._report,
            method=setup.method,
            preconditioner=setup.preconditioner,
            setup_seconds=setup.setup_seconds,
            hierarchy=setup.hierarchy,
            reuse=setup.reuse,
        )

    def __repr__(self) -> str:
        report = self._report
        return (
            f"<sparsa.Solver {self._rows} rows, {self._dtype}, {report.method} with "
            f"{report.preconditioner}, on {report.device}>"
        )

    def _run(self, b: _core.Array, x: _core.Array, x0: _core.Array | None) -> Report:
        on_main_thread = threading.current_thread() is threading.main_thread()
        return report_from(self._solver.solve_into(b, x, x0, on_main_thread))

    def _run_by_parts(self, rhs: Operand, x: _core.Array, guess: Operand | None) -> Report:
        """Complex b with a real matrix: its real and imaginary parts are separate columns."""
        count = x.shape[1] if x.ndim == 2 else 1
        shape, device = (self._rows, 2 * count), self._solver.device()
        # If both parts just met atol, the whole would miss it. Doubling the system is exact, and
        # holds each part to half of it.
        scale = 2 if self._has_atol else 1

        def split(operand: Operand) -> _core.Array:
            array = operand.array
            parts = [array.part(0), array.part(1)] if operand.dtype.kind == "c" else [array]
            columns = allocate(shape, FLOAT64, device, cleared=True)
            for index, part in enumerate(parts):
                _core.copy(part, columns.columns(index * count, count))
            _core.scal(scale, columns)
            return columns

        b, solution = split(rhs), allocate(shape, self._dtype, device)
        report = self._run(b, solution, None if guess is None else split(guess))
        _core.scal(1 / scale, solution)
        for index in (0, 1):
            _core.copy(solution.columns(index * count, count), x.part(index))

        norms = [_core.nrm2(b.columns(column, 1)) for column in range(2 * count)]
        columns = [
            _joined(report.columns[i], report.columns[count + i], (norms[i], norms[count + i]))
            for i in range(count)
        ]
        worst = max(columns, key=lambda each: (not each.converged, each.residual), default=report)
        return dataclasses.replace(
            report,
            reason=worst.reason,
            residual=worst.residual,
            message=f"{report.message}; the columns are the real parts of b, then the imaginary",
            columns=columns,
        )


def solve(A: Any, b: Any, x0: Any = None, **options: Any) -> Any:
    """Return x with A x = b, of b's kind and where b lives. `options` are Solver's.

    The types of `A` and `b` promote as in NumPy. Raises ConvergenceError on failure.

    >>> solve([[4, 1], [1, 3]], [5, 4], rtol=1e-12).round(6)
    array([1., 1.])
    """
    matrix = Csr(A)
    with Operands() as operands:
        dtype = promote(matrix.dtype, operands.take(b, "b", 1, 2).dtype)
    return Solver(matrix if dtype == matrix.dtype else matrix.astype(dtype), **options).solve(b, x0)
