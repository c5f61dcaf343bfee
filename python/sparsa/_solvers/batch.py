"""Solving many small systems that share a pattern."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays.operand import Operands
from .._arrays.result import deliver, empty_like
from .._matrices.sparse import as_csr
from .._rebuilt import Rebuilt
from .._runtime.device import device_name
from .._support.spelling import check_keywords, keywords_of, suggesting
from .._support.text import duration, table
from .._support.types import DTYPES, promote
from .options import Options
from .report import ConvergenceError

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The words that occur, and for each member a byte that counts among them.
_Words = tuple[list[str], bytes]


def _spelt_out(words: _Words) -> NDArray[np.str_]:
    return np.array(words[0], str)[np.frombuffer(words[1], np.uint8)]


@dataclass(frozen=True, kw_only=True, eq=False)
class BatchReport:
    """How a batch went. `converged` says whether every member did, and `failed` lists the others.

    `iterations`, `residuals`, `errors`, `reasons` and `methods` are NumPy arrays with an element
    for each member. A residual is |b - A x| / |b|, recomputed in double precision, and an error an
    estimate of x's, relative to its largest element.
    """

    converged: bool
    message: str
    device: str
    solve_seconds: float
    failed: NDArray[np.intp] = field(repr=False)
    iterations: NDArray[np.int64] = field(repr=False)
    residuals: NDArray[np.float64] = field(repr=False)
    errors: NDArray[np.float64] = field(repr=False)
    _reasons: _Words = field(repr=False)
    _methods: _Words = field(repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Release 0.1 stored no errors."""
        self.__dict__.update({"errors": np.full(len(state["residuals"]), np.nan)} | state)

    @cached_property
    def reasons(self) -> NDArray[np.str_]:
        """On success "tolerance" or "precision_limit". On failure "singular", "not_finite",
        "precision_limit", "maxiter", "indefinite", "breakdown", "diverged" or "stagnation".
        """
        return _spelt_out(self._reasons)

    @cached_property
    def methods(self) -> NDArray[np.str_]:
        """The last that each had: "cg", "bicgstab", "direct", "solver" or "none"."""
        return _spelt_out(self._methods)

    def __str__(self) -> str:
        words, codes = self._methods
        tally = ", ".join(f"{codes.count(code):,} {word}" for code, word in enumerate(words))
        return table(
            [
                ("result", self.message),
                ("device", self.device),
                ("methods", tally),
                ("iterations", f"at most {self.iterations.max(initial=0):,}"),
                ("solve", duration(self.solve_seconds)),
            ]
        )


def _report_from(report: _core.BatchReport) -> BatchReport:
    fields = report.fields()
    failed = np.flatnonzero(~np.frombuffer(fields["converged"], bool))
    return BatchReport(
        converged=failed.size == 0,
        message=fields["message"],
        device=fields["device"],
        solve_seconds=fields["solve_seconds"],
        failed=failed,
        iterations=np.frombuffer(fields["iterations"], np.int64),
        residuals=np.frombuffer(fields["residuals"], np.float64),
        errors=np.frombuffer(fields["errors"], np.float64),
        _reasons=fields["reasons"],
        _methods=fields["methods"],
    )


class BatchSolver(Rebuilt):
    """Set up once for a pattern, then solve any number of batches. Threads may share one.

    `pattern` is anything that Csr takes; its values and type are ignored. `method` is "auto", "cg",
    "bicgstab" or "direct". The other options are as Solver's, and hold for each member.

    >>> solver = BatchSolver([[1, 1], [0, 1]])
    >>> solver.solve([[2, 1, 4], [1, 0, 2]], [[3, 4], [5, 6]])
    array([[1., 1.],
           [5., 3.]])
    """

    @suggesting
    def __init__(
        self,
        pattern: Any,
        *,
        method: str = "auto",
        device: str = "auto",
        rtol: float | None = None,
        atol: float = 0,
        maxiter: int | None = None,
    ) -> None:
        self._options = Options(method=method, device=device, rtol=rtol, atol=atol, maxiter=maxiter)
        self._pattern = as_csr(pattern, "pattern")
        self._solver = _core.BatchSolver.make(self._pattern._stored, self._options.core)
        self._rows = self._pattern.shape[0]
        self._report: BatchReport | None = None

    @property
    def report(self) -> BatchReport | None:
        """Of the latest solve; None before the first."""
        return self._report

    def solve(self, values: Any, b: Any, x0: Any = None) -> Any:
        """Return x, of b's shape and kind and where b lives. Its type holds `values` and `b`.

        `values`, `b` and `x0` have a row for each member. A row of `values` is in the order in
        which the pattern was given: that of `pattern.data` for a SciPy or CuPy matrix in CSR, CSC
        or COO form. If any member fails, the ConvergenceError has every answer as `x` and every
        outcome in `report`.
        """
        with Operands() as operands:
            members = operands.take(values, "values", 2)
            count = members.array.shape[0]
            if members.array.shape[1] != (given := self._solver.value_count()):
                raise ValueError(
                    f"values must have shape (members, {given}), not {members.array.shape}: "
                    f"a row for each member, since the pattern was given {given} values"
                )
            rhs = operands.take(b, "b", 2)
            rhs.require_shape((count, self._rows))
            guess = None if x0 is None else operands.take(x0, "x0", 2)
            if guess is not None:
                guess.require_shape(rhs.array.shape)
            dtype = promote(DTYPES[members.array.dtype], DTYPES[rhs.array.dtype])
            result = empty_like(operands, rhs, rhs.array.shape, dtype)
            start = None if guess is None else guess.array
            ended = self._solver.solve_into(members.array, rhs.array, result.array, start)
            x = deliver(result, rhs)
        self._report = report = _report_from(ended)
        if not report.converged:
            raise ConvergenceError(report, x)
        return x

    def _arguments(self) -> dict[str, Any]:
        return {"pattern": self._pattern, **self._options.given()}

    def __repr__(self) -> str:
        return (
            f"<sparsa.BatchSolver {self._rows} rows, {self._solver.value_count()} values, "
            f"on {device_name(self._solver.device())}>"
        )


_KEYWORDS = [*keywords_of(BatchSolver.__init__), "values", "b", "x0"]


def solve_batch(pattern: Any, values: Any, b: Any, x0: Any = None, **options: Any) -> Any:
    """Return `BatchSolver(pattern, **options).solve(values, b, x0)`.

    >>> solve_batch([[1, 0], [0, 1]], [[1, 2], [4, 8]], [[1, 1], [1, 1]])
    array([[1.   , 0.5  ],
           [0.25 , 0.125]])
    """
    check_keywords(options, _KEYWORDS)
    return BatchSolver(pattern, **options).solve(values, b, x0)
