"""How a solve went."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from . import _core


@dataclass(frozen=True)
class Outcome:
    """How one right-hand side ended.

    `reason` is "tolerance" or "precision_limit" on success, and "precision_limit", "maxiter",
    "indefinite", "diverged" or "stagnation" on failure. `residual` is |b - A x| / |b|, recomputed
    in double precision.
    """

    converged: bool
    reason: str
    iterations: int
    residual: float


@dataclass(frozen=True)
class Report(Outcome):
    """A solve's outcome, method and cost.

    `history` is the method's estimate of the relative residual, at the start and after each
    iteration. With several right-hand sides, `columns` has the outcome of each; the other fields
    describe the worst, except that `iterations` is the most that any took.
    """

    message: str
    method: str
    preconditioner: str
    device: str
    setup_seconds: float
    solve_seconds: float
    history: list[float] = field(repr=False)
    columns: list[Outcome] = field(repr=False)


def report_from(report: _core.Report) -> Report:
    fields = report.fields()
    fields["columns"] = [Outcome(**column) for column in fields["columns"]]
    return Report(**fields)


class ConvergenceError(RuntimeError):
    """A solve that did not meet its tolerance. `report` says why, and `x` is the best iterate."""

    def __init__(self, report: Report, x: Any) -> None:
        super().__init__(report.message)
        self.report = report
        self.x = x

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report, self.x), self.__dict__
