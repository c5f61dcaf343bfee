"""What a multigrid hierarchy says of itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Hierarchy:
    """The levels of a multigrid preconditioner, from the finest; any other kind has none.

    The complexities are the entries, and the rows, of all levels over those of the first.
    `precision` is the cycle's, and `bytes` what the hierarchy holds on its device. `stages` has the
    seconds of each stage of the latest set-up or refresh. `str` gives all of it as a table.
    """

    @dataclass(frozen=True)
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
            return "no multigrid hierarchy"
        row = "{:>5}{:>14}{:>16}{:>7}  {}".format
        times = ", ".join(f"{name} {1e3 * seconds:.2f}" for name, seconds in self.stages.items())
        lines = [
            row("level", "rows", "entries", "block", "method"),
            *(
                row(depth, f"{level.rows:,}", f"{level.nnz:,}", level.block_size, level.method)
                for depth, level in enumerate(self.levels)
            ),
            f"operator complexity {self.operator_complexity:.2f}, "
            f"grid complexity {self.grid_complexity:.2f}",
            f"{self.smoother} smoother, {self.precision} precision, {self.bytes / 1e6:.2f} MB",
            f"milliseconds: {times}",
        ]
        return "\n".join(lines)


def hierarchy_from(fields: dict[str, Any]) -> Hierarchy:
    levels = [Hierarchy.Level(**level) for level in fields["levels"]]
    return Hierarchy(**{**fields, "levels": levels})
