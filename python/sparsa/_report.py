"""How a solve went."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._hierarchy import Hierarchy, hierarchy_from


@dataclass(frozen=True)
class Outcome:
    """How one right-hand side ended.

    `reason` is "tolerance" or "precision_limit" on success, and "precision_limit", "maxiter",
    "indefinite", "breakdown", "diverged", "stagnation" or "inconsistent" on failure. `residual` is
    |b - A x| / |b|, recomputed in double precision.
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

    `hierarchy` has no levels unless the preconditioner is amg. `reuse` is what the latest update,
    or a solve after it, did with the preconditioner: "keep", "refresh" or "rebuild"; at first "".
    """

    message: str
    method: str
    preconditioner: str
    device: str
    setup_seconds: float
    solve_seconds: float
    history: list[float] = field(repr=False)
    columns: list[Outcome] = field(repr=False)
    hierarchy: Hierarchy = field(repr=False)
    reuse: str


def report_from(report: _core.Report) -> Report:
    fields = report.fields()
    fields["columns"] = [Outcome(**column) for column in fields["columns"]]
    fields["hierarchy"] = hierarchy_from(fields["hierarchy"])
    return Report(**fields)


class ConvergenceError(RuntimeError):
    """A solve that did not meet its tolerance. `report` says why, and `x` is the best iterate."""

    def __init__(self, report: Report, x: Any) -> None:
        super().__init__(report.message)
        self.report = report
        self.x = x

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report, self.x), self.__dict__
