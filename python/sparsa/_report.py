"""How a solve went."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._hierarchy import Hierarchy, hierarchy_from
from ._text import duration, table


@dataclass(frozen=True)
class Outcome:
    """How one right-hand side ended.

    `reason` is "tolerance" or "precision_limit" on success, and "precision_limit", "maxiter",
    "time_limit", "indefinite", "breakdown", "diverged", "stagnation", "inconsistent" or "cancelled"
    on failure. `residual` is |b - A x| / |b|, recomputed in double precision.
    """

    converged: bool
    reason: str
    iterations: int
    residual: float


@dataclass(frozen=True)
class Attempt:
    """One method and preconditioner that a solve tried, from the best answer of those before it.

    `preconditioner` is "operator" for the caller's own. `residual` is that of the best answer at
    its end. `reason` is as an Outcome's; or "slow" if it was left for a cheaper one, or "refused"
    if it could not be set up. `seconds` includes any set-up that the solve did for it.
    """

    method: str
    preconditioner: str
    iterations: int
    residual: float
    reason: str
    seconds: float

    def __str__(self) -> str:
        steps = f"{self.iterations:,} iteration{'' if self.iterations == 1 else 's'}"
        return (
            f"{choice_text(self.method, self.preconditioner)}: {self.reason}, {steps}, "
            f"residual {self.residual:.2e}, {duration(self.seconds)}"
        )


def choice_text(method: str, preconditioner: str) -> str:
    return method if method == "direct" else f"{method} with {preconditioner}"


def attempt_rows(attempts: Iterable[Attempt]) -> list[tuple[str, str]]:
    return [(f"attempt {number}", str(each)) for number, each in enumerate(attempts, 1)]


@dataclass(frozen=True)
class Report(Outcome):
    """A solve's outcome, method and cost. `print` shows it as a table.

    `method` and `preconditioner` are those of the last of `attempts`, and `rationale` says why they
    were chosen. There are no attempts if the starting guess was good enough.

    `history` is the method's estimate of the relative residual, at the start and after each
    iteration, and `tolerance` the relative residual that rtol and atol came to. With several
    right-hand sides, `columns` has the outcome of each; the other fields describe the worst, except
    that `iterations` is the most that any took.

    `hierarchy` has no levels unless the preconditioner is amg. `reuse` is what the latest update,
    or a solve after it, did with the preconditioner: "keep", "refresh" or "rebuild"; at first "".
    """

    message: str
    method: str
    preconditioner: str
    rationale: str = field(repr=False)
    attempts: list[Attempt] = field(repr=False)
    device: str
    setup_seconds: float
    solve_seconds: float
    history: list[float] = field(repr=False)
    columns: list[Outcome] = field(repr=False)
    hierarchy: Hierarchy = field(repr=False)
    reuse: str
    tolerance: float = field(default=0.0, repr=False)

    def __str__(self) -> str:
        rows = [
            ("result", self.message or "nothing has been solved yet"),
            ("device", self.device),
            ("method", self.method),
            ("preconditioner", self.preconditioner),
            ("rationale", self.rationale),
            *attempt_rows(self.attempts),
            ("set-up", duration(self.setup_seconds)),
        ]
        return table([*rows, ("solve", duration(self.solve_seconds))] if self.reason else rows)


def report_from(report: _core.Report) -> Report:
    fields = report.fields()
    fields["columns"] = [Outcome(**column) for column in fields["columns"]]
    fields["attempts"] = [Attempt(**attempt) for attempt in fields["attempts"]]
    fields["hierarchy"] = hierarchy_from(fields["hierarchy"])
    return Report(**fields)


class ConvergenceError(RuntimeError):
    """A solve that did not meet its tolerance. `report` says why, and `x` is the best iterate.

    The report is of the call's own kind, such as a Report or a BatchReport.
    """

    def __init__(self, report: Any, x: Any) -> None:
        super().__init__(report.message)
        self.report = report
        self.x = x

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report, self.x), self.__dict__
