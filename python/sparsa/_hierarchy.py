"""What a multigrid hierarchy says of itself. Pickles name this module, so it cannot move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ._support import html
from ._support.text import counted

_HEADINGS = "level", "rows", "entries", "block", "method"
_ABSENT = "no multigrid hierarchy"


@dataclass(frozen=True, kw_only=True, repr=False)
class Hierarchy:
    """The levels of a multigrid preconditioner, from the finest; any other kind has none.

    The complexities are the entries, and the rows, of all levels over those of the first.
    `precision` is the cycle's, and `bytes` what the hierarchy holds on its device. `stages` has the
    seconds of each stage of the latest set-up or refresh. `print` and notebooks show a table.
    """

    @dataclass(frozen=True, kw_only=True)
    class Level:
        """`method` made the next level. In the last it is "dense" or "smoother": its solver."""

        rows: int
        nnz: int
        block_size: int
        method: str

    levels: list[Level]
    operator_complexity: float
    grid_complexity: float
    smoother: str
    precision: str
    bytes: int
    stages: dict[str, float]

    def __repr__(self) -> str:
        sizes = ", ".join(str(level.rows) for level in self.levels)
        return f"<sparsa.Hierarchy with {f'levels of {sizes} rows' if sizes else 'no levels'}>"

    def __str__(self) -> str:
        if not self.levels:
            return _ABSENT
        lines = ["{:>5}{:>14}{:>16}{:>7}  {}".format(*row) for row in (_HEADINGS, *self._cells())]
        return "\n".join([*lines, self._complexities(), self._cycle(), self._times()])

    def _repr_html_(self) -> str:
        if not self.levels:
            return html.card(_ABSENT, "")
        return html.card(f"multigrid: {self._summary()}", self._html_tables())

    def _html_tables(self) -> str:
        notes = [
            ("size", self._complexities()),
            ("cycle", self._cycle()),
            ("set-up", self._times()),
        ]
        return html.grid(_HEADINGS, self._cells(), _HEADINGS[:4]) + html.facts(notes)

    def _cells(self) -> list[tuple[str, ...]]:
        return [
            (str(depth), f"{level.rows:,}", f"{level.nnz:,}", str(level.block_size), level.method)
            for depth, level in enumerate(self.levels)
        ]

    def _summary(self) -> str:
        levels = counted(len(self.levels), "level")
        return f"{levels}, operator complexity {self.operator_complexity:.2f}"

    def _complexities(self) -> str:
        operator, grid = self.operator_complexity, self.grid_complexity
        return f"operator complexity {operator:.2f}, grid complexity {grid:.2f}"

    def _cycle(self) -> str:
        return f"{self.smoother} smoother, {self.precision} precision, {self.bytes / 1e6:.2f} MB"

    def _times(self) -> str:
        times = ", ".join(f"{name} {1e3 * seconds:.2f}" for name, seconds in self.stages.items())
        return f"milliseconds: {times}"


def hierarchy_from(fields: dict[str, Any]) -> Hierarchy:
    levels = [Hierarchy.Level(**level) for level in fields["levels"]]
    return Hierarchy(**{**fields, "levels": levels})
