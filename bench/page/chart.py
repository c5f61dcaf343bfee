"""The headline chart, drawn from the page's own tables."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .tables import MEAN, marked_table

OURS, AMGX, CUPY, CUDSS = "#1f6fb2", "#e08a1e", "#8c8c8c", "#3f8f4f"


def _tidy(ax: Any, names: list[str], title: str, unit: str) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_title(title, loc="left", fontweight="bold")
    ax.set_xlabel(unit)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)


def _finish_times(ax: Any, names: list[str], title: str, ticks: list[int]) -> None:
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.grid(color="#e6e6e6")
    ax.legend(ncols=3, frameon=False, loc="upper center", bbox_to_anchor=(0.45, -0.16))
    _tidy(ax, names, title, "Milliseconds with set-up (less is better)")


def _draw_hard(ax: Any, page: str) -> None:
    table = marked_table(page, "unaided")
    names = [name for name in table.labels() if name != MEAN]
    for label, colour, marker in (("sparsa", OURS, "o"), ("cuDSS", CUDSS, "^")):
        times = table.figures(f"{label}, ms")
        ax.plot(
            [times[name] for name in names], range(len(names)), marker, color=colour, label=label
        )
    _finish_times(ax, names, "Hard systems, with no tuning", [30, 100, 300, 1000, 3000, 10000])


def _draw_solves(ax: Any, page: str) -> None:
    table = marked_table(page, "solve")
    setup, solve = table.figures("Set-up, ms"), table.figures("Solve, ms")
    names = list(setup)
    ours = [setup[name] + solve[name] for name in names]
    over_ours, cupy = table.figures("× AMGX"), table.figures("CuPy, ms")
    amgx = [over_ours[name] * ms for name, ms in zip(names, ours, strict=True)]
    for label, colour, marker, times in (
        ("sparsa", OURS, "o", ours),
        ("AMGX, best setting", AMGX, "s", amgx),
        ("CuPy, Jacobi", CUPY, "D", [cupy[name] for name in names]),
    ):
        size = 8 if marker == "s" else 6  # so that a square shows behind a diamond
        ax.plot(times, range(len(names)), marker, color=colour, markersize=size, label=label)
    _finish_times(ax, names, "Diffusion and elasticity", [10, 30, 100, 300, 1000, 3000])


def draw(page: str, path: Path) -> None:
    # The same figures then give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "sparsa", "svg.fonttype": "none", "font.size": 9}):
        figure = Figure((9.6, 4), layout="constrained")
        hard, solves = figure.subplots(1, 2)
        _draw_hard(hard, page)
        _draw_solves(solves, page)
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
