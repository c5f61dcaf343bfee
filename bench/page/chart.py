"""The headline chart, drawn from the page's own tables."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .tables import MEAN, marked_table

OURS, AMGX, CUPY = "#1f6fb2", "#e08a1e", "#8c8c8c"


def _tidy(ax: Any, names: list[str], title: str, unit: str) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_title(title, loc="left", fontweight="bold")
    ax.set_xlabel(unit)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)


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
    ax.set_xscale("log")
    ticks = [10, 30, 100, 300, 1000, 3000]
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.grid(color="#e6e6e6")
    ax.legend(ncols=3, frameon=False, loc="upper center", bbox_to_anchor=(0.45, -0.16))
    _tidy(ax, names, "Solve to 1e-8, set-up included", "Milliseconds (less is better)")


def _draw_products(ax: Any, page: str) -> None:
    speedups = marked_table(page, "spmv").figures("Speed-up")
    del speedups[MEAN]
    bars = ax.barh(range(len(speedups)), list(speedups.values()), 0.65, color=OURS)
    ax.bar_label(bars, fmt="%.2f", padding=3)
    ax.axvline(1, color="#333333", linewidth=0.8)
    ax.margins(x=0.12)
    _tidy(ax, list(speedups), "Matrix times vector", "Times as fast as cuSPARSE")


def draw(page: str, path: Path) -> None:
    # The same figures then give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "sparsa", "svg.fonttype": "none", "font.size": 9}):
        figure = Figure((9, 3.6), layout="constrained")
        solves, products = figure.subplots(1, 2, width_ratios=(3, 2))
        _draw_solves(solves, page)
        _draw_products(products, page)
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
