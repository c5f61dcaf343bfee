"""How a solve went."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .. import _core
from .._hierarchy import Hierarchy, hierarchy_from
from .._support import html
from .._support.text import counted, duration, table
from .tree import nested


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How one right-hand side ended.

    `reason` is "tolerance" or "precision_limit" on success, and "precision_limit", "maxiter",
    "time_limit", "indefinite", "breakdown", "diverged", "stagnation", "inconsistent" or "cancelled"
    on failure. `residual` is |b - A x| / |b|, recomputed in double precision. `error` estimates x's
    largest error over its largest element, in the field where that is worst; NaN if none was made.
    """

    converged: bool
    reason: str
    iterations: int
    residual: float
    error: float = math.nan


@dataclass(frozen=True, kw_only=True)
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
        steps = counted(self.iterations, "iteration")
        return (
            f"{choice_text(self.method, self.preconditioner)}: {self.reason}, {steps}, "
            f"residual {self.residual:.2e}, {duration(self.seconds)}"
        )


def choice_text(method: str, preconditioner: str) -> str:
    return method if method == "direct" else f"{method} with {preconditioner}"


def _attempt_cells(attempt: Attempt) -> list[str]:
    figures = f"{attempt.iterations:,}", f"{attempt.residual:.2e}", duration(attempt.seconds)
    return [choice_text(attempt.method, attempt.preconditioner), attempt.reason, *figures]


def attempt_rows(attempts: Iterable[Attempt]) -> list[tuple[str, str]]:
    return [(f"attempt {number}", str(each)) for number, each in enumerate(attempts, 1)]


@dataclass(frozen=True, kw_only=True, repr=False)
class Report(Outcome):
    """A solve's outcome, method and cost. `print` and notebooks show it as a table.

    `method` and `preconditioner` are those of the last of `attempts`, and `rationale` says why they
    were chosen. There are no attempts if the starting guess was good enough.

    `history` is the method's estimate of the relative residual, at the start and after each
    iteration, and `tolerance` the relative residual that rtol and atol came to. With several
    right-hand sides, `columns` has the outcome of each; the other fields describe the worst, except
    that `iterations` and `error` are the greatest of any.

    `tree` is the preconditioner as a dict, which a Solver takes back once any "<array>" and
    "<operator>" in it are filled in.

    `hierarchy` has no levels unless the preconditioner has amg. `reuse` is what the latest update,
    or a solve after it, did with the preconditioner: "keep", "refresh" or "rebuild"; at first "".
    """

    message: str
    method: str
    preconditioner: str
    rationale: str
    attempts: list[Attempt]
    device: str
    setup_seconds: float
    solve_seconds: float
    history: list[float]
    columns: list[Outcome]
    hierarchy: Hierarchy
    reuse: str
    tolerance: float
    tree: dict[str, Any] | None = None

    def __repr__(self) -> str:
        facts = [f"{choice_text(self.method, self.preconditioner)} on {self.device}"]
        if self.reason:
            steps = counted(self.iterations, "iteration")
            facts += [steps, f"residual {self.residual:.2e}", duration(self.solve_seconds)]
        return f"<sparsa.{type(self).__name__} {self._verdict()}: {', '.join(facts)}>"

    def __str__(self) -> str:
        levels = [("hierarchy", self.hierarchy._summary())] if self.hierarchy.levels else []
        return table(
            [
                ("result", self._sentence()),
                *self._choice_rows(),
                *levels,
                *attempt_rows(self.attempts),
                *self._time_rows(),
            ]
        )

    def _repr_html_(self) -> str:
        parts = [html.facts([*self._choice_rows(), *self._time_rows()])]
        if len(self.attempts) > 1:
            headings = "attempt", "reason", "iterations", "residual", "time"
            parts.append(html.grid(headings, map(_attempt_cells, self.attempts), headings[2:]))
        if self.hierarchy.levels:
            summary = f"hierarchy: {self.hierarchy._summary()}"
            parts.append(html.folded(summary, self.hierarchy._html_tables()))
        return html.card(self._sentence(), "".join(parts), self.converged if self.reason else None)

    def _verdict(self) -> str:
        if not self.reason:
            return "before any solve"
        verdict = "converged" if self.converged else "not converged"
        return verdict if self.reason == "tolerance" else f"{verdict} ({self.reason})"

    def _sentence(self) -> str:
        return self.message or "nothing has been solved yet"

    def _choice_rows(self) -> list[tuple[str, str]]:
        return [
            ("device", self.device),
            ("method", self.method),
            ("preconditioner", self.preconditioner),
            *([("tree", repr(self.tree))] if len(self.tree or ()) > 1 else []),
            ("rationale", self.rationale),
        ]

    def _time_rows(self) -> list[tuple[str, str]]:
        setup = "set-up", duration(self.setup_seconds) + (f" ({self.reuse})" if self.reuse else "")
        return [setup, ("solve", duration(self.solve_seconds))] if self.reason else [setup]


def report_from(report: _core.Report) -> Report:
    fields = report.fields()
    fields["columns"] = [Outcome(**column) for column in fields["columns"]]
    fields["attempts"] = [Attempt(**attempt) for attempt in fields["attempts"]]
    fields["hierarchy"] = hierarchy_from(fields["hierarchy"])
    fields["tree"] = nested(fields["tree"])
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
