"""Solving A x = b."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import _core
from .._arrays.memory import allocate
from .._arrays.operand import Operand, Operands
from .._arrays.result import deliver, empty_like
from .._matrices.sparse import Csr
from .._rebuilt import Rebuilt
from .._runtime.device import CPU, device_name, device_word
from .._support.spelling import check_keywords, keywords_of, suggesting
from .._support.text import counted
from .._support.types import COMPLEX64, FLOAT64, OPS, Dtype, choice, flag, promote
from .operator import (
    Given,
    GivenFunction,
    one_solve_stays,
    solving_for,
    take_system,
    working_device,
)
from .options import Options
from .report import ConvergenceError, Outcome, Report, choice_text, report_from
from .reusable import give_values
from .tree import Tree


def _joined(real: Outcome, imaginary: Outcome, norms: tuple[float, float], rtol: float) -> Outcome:
    """The outcome of a complex column from those of its parts, whose b had these norms."""
    better, worse = sorted((real, imaginary), key=lambda part: (not part.converged, part.residual))
    whole = math.hypot(*norms) or 1
    residual = math.hypot(
        real.residual * (norms[0] / whole), imaginary.residual * (norms[1] / whole)
    )
    # A part that is only rounding, as after an FFT, need not be consistent with a singular matrix.
    excused = better.converged and worse.reason == "inconsistent" and residual <= rtol
    return dataclasses.replace(
        better if excused else worse,
        iterations=max(real.iterations, imaginary.iterations),
        residual=residual,
        error=better.error if excused else max(real.error, imaginary.error),
    )


def going_on(
    callback: Callable[[int, float], object] | None,
) -> Callable[[int, float], bool] | None:
    if callback is None:
        return None
    if not callable(callback):
        raise TypeError(f"callback must be callable, not {type(callback).__name__}")

    def goes_on(iterations: int, residual: float) -> bool:
        answer = callback(iterations, residual)
        return answer is not False and answer is not np.False_

    return goes_on


def after_update(latest: Report, setup: Report) -> Report:
    """The latest solve's outcome with the new set-up."""
    return dataclasses.replace(
        latest,
        method=setup.method,
        preconditioner=setup.preconditioner,
        rationale=setup.rationale,
        setup_seconds=setup.setup_seconds,
        hierarchy=setup.hierarchy,
        reuse=setup.reuse,
        tree=setup.tree,
    )


class Solver(Rebuilt):
    """Set up once for a matrix, then solve any number of times. Threads may share one.

    `A` is anything that Csr takes, or an operator: an object with `shape` and `matvec`. The solver
    works in its precision. Converged means that |b - A x| <= max(rtol |b|, atol), recomputed in
    double precision, and that x's estimated error is small too: by default under 1e-5.

    method          "auto", "cg", "bicgstab", "gmres", "minres", "cocg" or "direct". "auto" moves on
                    from a choice that fails or is too slow. A stated choice is never changed.
    preconditioner  "auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg" or
                    "direct"; or an operator, a callable or a matrix that stands for the inverse of
                    `A`; or a dict of a "type" and its parameters, which may be preconditioners too.
    device          "auto", "cpu", "cuda", "cuda:N", "vulkan" or "vulkan:N".
    rtol, atol      By default 1e-8, or 1e-5 in single precision, and 0.
    maxiter         Over all attempts. By default ten times the number of rows, at least 1,000.
    restart         The length of a cycle of gmres. By default at most 30.
    deflation       How many of its vectors are kept from the last cycle: from 0 to 8.
    time_limit      Seconds for each solve, checked between batches of iterations and attempts.
    callback        Called as `callback(iterations, residual)` every few iterations. If it returns
                    False, the solve fails with the reason "cancelled".
    nullspace       Of a singular matrix: "auto", "none", "constant", a vector, or up to 16 as
                    columns. x is orthogonal to them.
    verify          "error", or "residual" to call x converged by its residual alone.
    warm_start      "auto" improves a solve's start by the last answers where that pays; or "none".
    fields          An integer label for each unknown: the same for those of one physical field.
    gradient        For edge elements: a sparse matrix of edges by vertices, with -1 at each edge's
                    start and 1 at its end. `coordinates` then has a row for each vertex.

    The other options concern amg:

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

    @suggesting
    def __init__(
        self,
        A: Any,
        method: str = "auto",
        preconditioner: Any = "auto",
        device: str = "auto",
        rtol: float | None = None,
        atol: float = 0,
        maxiter: int | None = None,
        nullspace: Any = None,
        near_nullspace: Any = None,
        coordinates: Any = None,
        *,
        restart: int | None = None,
        deflation: int | None = None,
        time_limit: float | None = None,
        callback: Callable[[int, float], object] | None = None,
        block_size: int | None = None,
        coarsening: str = "auto",
        smoother: str = "auto",
        precision: str = "auto",
        reuse: str = "auto",
        verify: str = "error",
        fields: Any = None,
        gradient: Any = None,
        warm_start: str = "auto",
    ) -> None:
        given = {name: each for name, each in locals().items() if name in _OPTIONS}
        self._options = Options(**given)
        operators, goes_on = self._options.tree.operators.values(), going_on(callback)
        system = take_system(A, None if operators else device)
        self._rows: int = system.shape[0] if isinstance(system, Csr) else system.rows or 0
        self._dtype: Dtype = FLOAT64 if system.dtype is None else system.dtype
        self._has_atol = atol > 0
        self._given = {"callback": callback} | ({} if isinstance(system, Csr) else {"A": A})
        # The binding only borrows these, so that the garbage collector sees a cycle through them.
        self._borrowed = [goes_on, system if isinstance(system, GivenFunction) else None]
        if isinstance(system, Csr) and not operators:
            self._solver = _core.Solver.make(system._stored, self._options.core, goes_on)
        else:
            place = self._rows, self._dtype, working_device(device, system, operators)
            self._options.bind(*place)
            stored = system._stored if isinstance(system, Csr) else system.bound(*place)
            self._solver = _core.Solver.make(stored, self._options.core, goes_on)
        self._report = report_from(self._solver.report())

    @property
    def report(self) -> Report:
        """Of the latest solve. Before the first, only the set-up's fields are filled."""
        return self._report

    def solve(self, b: Any, x0: Any = None, *, op: str = "none") -> Any:
        """Return x, of b's kind and where b lives, starting from `x0` or zero (see `warm_start`).

        A 2-D `b` has one right-hand side in each column. Raises ConvergenceError if any of them
        misses the tolerance. With `op` "transpose" or "adjoint" it solves op(A) x = b, on the same
        set-up.
        """
        x, report = self._outcome(b, x0, op)
        if not report.converged and report.reason != "captured":
            raise ConvergenceError(report, x)
        return x

    def _outcome(self, b: Any, x0: Any = None, op: str = "none") -> tuple[Any, Report]:
        """For callers that go on after a failure. A ConvergenceError from here is a callback's."""
        code = choice(op, OPS, "op")
        with Operands() as operands:
            rhs = operands.take(b, "b", 1, 2)
            rhs.require_rows(self._rows)
            shape = rhs.array.shape
            guess = None if x0 is None else operands.take(x0, "x0", 1, 2)
            if guess is not None:
                guess.require_shape(shape)
            dtype = promote(self._dtype, COMPLEX64) if rhs.dtype.kind == "c" else self._dtype
            if guess is not None and guess.dtype.kind == "c" and dtype.kind != "c":
                raise TypeError("x0 is complex, but the matrix and b are real")
            result = empty_like(operands, rhs, shape, dtype)
            with solving_for(rhs):
                if dtype == self._dtype:
                    report = self._run(
                        rhs.array, result.array, guess.array if guess else None, code
                    )
                else:
                    report = self._run_by_parts(rhs, result.array, guess, code)
            x = deliver(result, rhs)
        if report.reason != "captured":
            self._report = report
        return x, report

    def update(self, values: Any) -> None:
        """Take new values for the same pattern, or a matrix that has it.

        Values come in the order, and the number, in which the matrix was given: that of `A.data`
        for a SciPy or CuPy matrix in CSR, CSC or COO form. If they are refused, the solver keeps
        the old ones.
        """
        give_values(self._solver, values)
        self._report = after_update(self._report, report_from(self._solver.report()))

    def __repr__(self) -> str:
        return f"<sparsa.Solver {self._facts()}>"

    def _facts(self) -> str:
        report = self._report
        chosen = choice_text(report.method, report.preconditioner)
        return f"{self._rows} rows, {self._dtype}, {chosen}, on {report.device}"

    def _as_operator(self) -> _core.LinearOperator:
        return self._solver.as_operator()

    def _arguments(self) -> dict[str, Any]:
        matrix = {} if "A" in self._given else {"A": Csr._adopt(self._solver.matrix())}
        return self._options.given() | self._given | matrix

    def _run(self, b: _core.Array, x: _core.Array, x0: _core.Array | None, op: int) -> Report:
        return report_from(self._solver.solve_into(b, x, x0, op))

    def _run_by_parts(self, rhs: Operand, x: _core.Array, guess: Operand | None, op: int) -> Report:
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
        report = self._run(b, solution, None if guess is None else split(guess), op)
        _core.scal(1 / scale, solution)
        for index in (0, 1):
            _core.copy(solution.columns(index * count, count), x.part(index))

        norms = [_core.nrm2(b.columns(column, 1)) for column in range(2 * count)]
        rtol = 0 if self._has_atol else report.tolerance
        columns = [
            _joined(
                report.columns[i], report.columns[count + i], (norms[i], norms[count + i]), rtol
            )
            for i in range(count)
        ]
        worst = max(columns, key=lambda each: (not each.converged, each.residual), default=report)
        message = f"{report.message}; the columns are the real parts of b, then the imaginary"
        if worst.converged and not report.converged:
            steps = counted(report.iterations, "iteration")
            message = f"converged in {steps} to a relative residual of {worst.residual:.2g}"
        return dataclasses.replace(
            report,
            converged=worst.converged,
            reason=worst.reason,
            residual=worst.residual,
            error=max((each.error for each in columns), default=report.error),
            message=message,
            columns=columns,
        )


_OPTIONS = set(keywords_of(Solver.__init__)) - {"A", "callback"}
_KEYWORDS = [*keywords_of(Solver.__init__), "b", "x0", "return_report"]


def _working_type(system: Csr | GivenFunction, operators: Iterable[Given], rhs: Dtype) -> Dtype:
    """As NumPy promotes A and b, except that the caller's real code gets only real vectors."""
    if system.dtype is None:
        return promote(rhs)
    dtype = promote(system.dtype, rhs)
    everything = system, *operators
    calls_back = any(isinstance(each, GivenFunction) for each in everything)
    stated = (each.dtype for each in everything)
    if calls_back and not any(each is not None and each.kind == "c" for each in stated):
        return np.finfo(dtype).dtype
    return dtype


def solve(A: Any, b: Any, x0: Any = None, *, return_report: bool = False, **options: Any) -> Any:
    """Return x with A x = b, of b's kind and where b lives. `options` are Solver's.

    The types of `A` and `b` promote as in NumPy. Raises ConvergenceError on failure. With
    `return_report` the result is `x, report`.

    >>> solve([[4, 1], [1, 3]], [5, 4], rtol=1e-12).round(6)
    array([1., 1.])
    """
    check_keywords(options, _KEYWORDS)
    with_report = flag(return_report, "return_report")
    choices = (options.get(name, "auto") for name in ("device", "method", "preconditioner"))
    unstated = all(isinstance(each, str) and each == "auto" for each in choices)
    tree = Tree(options.pop("preconditioner", "auto"))
    operators = tree.operators.values()
    with Operands() as operands:
        rhs = operands.take(b, "b", 1, 2)
    if unstated and rhs.array.device == CPU and one_solve_stays(A, math.prod(rhs.array.shape[1:])):
        options["device"] = "cpu"
    system = take_system(A, None if operators else options.get("device", "auto"))
    dtype = _working_type(system, operators, rhs.dtype)
    if isinstance(system, GivenFunction):
        system.dtype = dtype
    elif dtype != system.dtype:
        system = system.astype(dtype)
    if any(isinstance(each, GivenFunction) for each in (system, *operators)):
        asked = device_word(options.get("device", "auto"))
        options["device"] = device_name(working_device(asked, system, operators, rhs.array.device))
    solver = Solver(system, preconditioner=tree, **options)
    x = solver.solve(b, x0)
    return (x, solver.report) if with_report else x
