"""The three pictures, drawn by matplotlib."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._arrays.memory import to_numpy
from .._hierarchy import Hierarchy
from .._matrices.sparse import as_csr
from .._solvers.report import Report, choice_text
from .._support.text import counted
from .._support.types import integer

try:
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.colors import ListedColormap, LogNorm
    from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter
except ImportError as error:
    raise ImportError("plots need matplotlib: pip install 'sparsa[plot]'") from error

_MOST_CELLS = 4096  # along a side
_MOST_OUTLINED = 64  # rows or columns, for a gap to be left around each entry
_MOST_LABELLED = 10  # reports, as many as matplotlib has colours
_MOST_MARKED = 50  # iterations
_UNLABELLED = "_child", "_nolegend_"  # matplotlib's own marks
_GREY = "0.5"  # shows on a light or a dark ground


def _axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(figsize=size, layout="compressed").add_subplot()
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be a matplotlib Axes, not {type(ax).__name__}")
    return ax


def _cell_sizes(ax: Axes, shape: tuple[int, int], resolution: int | None) -> tuple[int, int]:
    """The rows and columns of one cell. Whole numbers, or a regular pattern would shimmer."""
    # A cell that got less than a pixel could vanish, and the layout may yet shrink the axes.
    aspect = _box_aspect(shape)
    pixels = 0.75 * min(ax.bbox.width, ax.bbox.height / aspect) * max(aspect, 1)
    longer = resolution or min(max(int(pixels), 1), _MOST_CELLS)
    down, across = longer * min(aspect, 1), longer * min(1 / aspect, 1)
    return math.ceil(shape[0] / max(down, 1) - 1e-9), math.ceil(shape[1] / max(across, 1) - 1e-9)


def _box_aspect(shape: tuple[int, int]) -> float:
    """True to the shape, unless that would be a sliver."""
    return min(max(shape[0] / shape[1], 1 / 4), 4)


def _draw_entries(ax: Axes, counts: Any, extent: tuple[float, float, float, float]) -> None:
    ax.imshow(counts, cmap=ListedColormap(["C0"]), extent=extent, interpolation="nearest")
    rows, cols = counts.shape
    if max(rows, cols) <= _MOST_OUTLINED:
        gaps: dict[str, Any] = {"colors": [ax.get_facecolor()], "linewidths": 0.8}
        ax.hlines(np.arange(1, rows) - 0.5, -0.5, cols - 0.5, **gaps)
        ax.vlines(np.arange(1, cols) - 0.5, -0.5, rows - 0.5, **gaps)


def _draw_density(
    ax: Axes, counts: Any, extent: tuple[float, float, float, float], cell: tuple[int, int]
) -> None:
    # Without its ends, one of which is lost on a light ground and the other on a dark one.
    colours = ListedColormap(matplotlib.colormaps["plasma_r"](np.linspace(0.25, 0.97, 256)))
    norm = LogNorm(1, max(int(counts.max()), 2))
    image = ax.imshow(counts, cmap=colours, norm=norm, extent=extent, interpolation="nearest")
    tallness = ax.get_box_aspect() or 1
    bar = ax.figure.colorbar(
        image,
        ax=ax,
        pad=0.02 * max(tallness, 1),
        fraction=0.05,
        aspect=25 * tallness,
        label=f"entries per {cell[0]:,} × {cell[1]:,} cell",
        ticks=LogLocator(subs=(1, 2, 5) if counts.max() < 1000 else (1,)),
        format=EngFormatter(sep=""),
    )
    bar.minorticks_off()


def pattern(A: Any, ax: Axes | None = None, *, resolution: int | None = None) -> Axes:
    """Draw where `A`, which is anything that Csr takes, has stored entries.

    A small matrix gets a square for each. A large one is cut into cells, at most `resolution` along
    its longer side and by default about one for each pixel, and a cell's colour gives its entries.
    They are counted on the matrix's device.
    """
    if resolution is not None and not 1 <= integer(resolution, "resolution") <= _MOST_CELLS:
        raise ValueError(f"resolution must be from 1 to {_MOST_CELLS}, not {resolution}")
    matrix = as_csr(A)
    ax = _axes(ax, (6.8, 6))
    rows, cols = matrix.shape
    shape = max(rows, 1), max(cols, 1)
    ax.set_box_aspect(_box_aspect(shape))
    if matrix.nnz:
        height, width = cell = _cell_sizes(ax, shape, resolution)
        down, across = -(-rows // height), -(-cols // width)
        found = to_numpy(matrix._stored.count_in_cells(height, width)).reshape(down, across)
        counts = np.ma.MaskedArray(found, mask=found == 0)
        extent = -0.5, across * width - 0.5, down * height - 0.5, -0.5
        if cell == (1, 1):
            _draw_entries(ax, counts, extent)
        else:
            _draw_density(ax, counts, extent, cell)
    # Without a margin, the first and last rows and columns would be under the frame.
    side, top = (0.5 + 0.012 * size for size in (shape[1], shape[0]))
    ax.set(xlim=(-side, shape[1] - 1 + side), ylim=(shape[0] - 1 + top, -top), aspect="auto")
    ax.set(xlabel="column", ylabel="row")
    for axis, size in ((ax.yaxis, rows), (ax.xaxis, cols)):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5], min_n_ticks=1))
        if size >= 10_000:
            axis.set_major_formatter(EngFormatter(sep=""))
    ax.grid(False)
    ax.set_title(f"{rows:,} × {cols:,}, {counted(matrix.nnz, 'entry', 'entries')}")
    return ax


def _labelled_reports(reports: Any) -> list[tuple[str | None, Report]]:
    pairs: list[tuple[str | None, Any]]
    if isinstance(reports, Mapping):
        pairs = [(str(label), each) for label, each in reports.items()]
    else:
        several = isinstance(reports, Iterable) and not hasattr(reports, "report")
        pairs = [(None, each) for each in (reports if several else [reports])]
    pairs = [(label, getattr(each, "report", each)) for label, each in pairs]
    if not pairs:
        raise ValueError("reports is empty")
    for _, report in pairs:
        if not isinstance(report, Report):
            raise TypeError(f"reports must be Reports or Solvers, not {type(report).__name__}")
        if not report.reason:
            raise ValueError("reports has one of a solver that has solved nothing yet")
    return pairs


def _residuals(values: Iterable[float]) -> Any:
    """Zero stays, and takes the line off the foot of the axes."""
    array = np.array(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def _ends_of_attempts(report: Report) -> list[int]:
    """In the history. With several right-hand sides, the worst may have taken fewer iterations."""
    last = max(len(report.history) - 1, 0)
    ends = np.cumsum([attempt.iterations for attempt in report.attempts[:-1]], dtype=int)
    return [*np.minimum(ends, last).tolist(), last]


def _draw_stretch(ax: Axes, report: Report, first: int, last: int, **style: Any) -> Any:
    points = _residuals(report.history[first : last + 1])
    marker = "." if len(report.history) < _MOST_MARKED else ""
    return ax.plot(first + np.arange(len(points)), points, marker=marker, **style)[0]


def _draw_answer(ax: Axes, report: Report, **style: Any) -> Any:
    """The recomputed residual, which the method's estimate may have drifted from."""
    if report.residual == 0:  # below any logarithm, so at the foot of the axes
        style |= {"transform": ax.get_xaxis_transform(), "clip_on": False}
    place = [max(len(report.history) - 1, 0)], _residuals([report.residual])
    return ax.plot(*place, "o" if report.converged else "X", markersize=7, zorder=3, **style)[0]


def _draw_attempts(ax: Axes, report: Report) -> None:
    ends = _ends_of_attempts(report)
    names = [
        choice_text(each.method, each.preconditioner)
        + ("" if each.reason == "tolerance" else f": {each.reason}")
        for each in report.attempts
    ]
    for first, last, name in zip([0, *ends], ends, names or ["start"], strict=False):
        line = _draw_stretch(ax, report, first, last, label=name)
    _draw_answer(ax, report, color=line.get_color(), label=f"recomputed: {report.residual:.3g}")
    ax.set_title(f"{report._verdict()} after {counted(report.iterations, 'iteration')}")


def _draw_reports(ax: Axes, reports: list[tuple[str | None, Report]]) -> None:
    shades = matplotlib.colormaps["viridis"](np.linspace(0.05, 0.9, len(reports)))
    for number, (label, report) in enumerate(reports):
        style: dict[str, Any] = {}
        if len(reports) > _MOST_LABELLED:
            style = {"color": shades[number], "linewidth": 1}
            if number in (0, len(reports) - 1):
                style["label"] = label or f"solve {number}"
        else:
            failure = "" if report.converged else f": {report.reason}"
            style["label"] = (label or choice_text(report.method, report.preconditioner)) + failure
        *turns, last = _ends_of_attempts(report)
        colour = _draw_stretch(ax, report, 0, last, **style).get_color()
        points = _residuals([report.history[turn] for turn in turns])
        ax.plot(turns, points, "s", color=colour, fillstyle="none")
        _draw_answer(ax, report, color=colour)


def history(reports: Any, ax: Axes | None = None) -> Axes:
    """Draw the residual against the iteration, with the tolerance as a dashed line.

    `reports` is a Report or a Solver, a list of them, or a dictionary whose keys label them. One
    report has a colour for each attempt. Several have a colour each, and a square where an attempt
    gave way. The last mark is the recomputed residual: a dot if it converged, otherwise a cross.
    """
    labelled = _labelled_reports(reports)
    ax = _axes(ax, (7, 4.4))
    ax.set_yscale("log", nonpositive="clip")
    tolerances = sorted({report.tolerance for _, report in labelled if report.tolerance > 0})
    if not any(0 < each < math.inf for _, report in labelled for each in report.history):
        ax.set_ylim(1e-16, 1)
    if len(labelled) == 1 and labelled[0][0] is None:
        _draw_attempts(ax, labelled[0][1])
    else:
        _draw_reports(ax, labelled)
    for tolerance in tolerances:
        label = None if any(line.get_label() == "tolerance" for line in ax.lines) else "tolerance"
        ax.axhline(tolerance, color=_GREY, linestyle="--", linewidth=1, zorder=1, label=label)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5], min_n_ticks=1))
    ax.set(xlabel="iteration", ylabel="relative residual")
    ax.grid(alpha=0.25)
    lines = [line for line in ax.lines if not str(line.get_label()).startswith(_UNLABELLED)]
    # Unless "best" is stated, matplotlib warns that it is slow on a long history.
    legend = ax.legend(lines, [""] * len(lines), loc="best")
    # Set afterwards, since a legend may drop a label that starts with "_".
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), parse_math=False, usetex=False)
    return ax


def hierarchy(multigrid: Any, ax: Axes | None = None) -> Axes:
    """Draw the rows and entries of each level, and name the method that coarsened or solved it.

    `multigrid` is a Hierarchy, or a Report, Solver or Preconditioner that has one.
    """
    holder = getattr(multigrid, "report", multigrid)
    found = getattr(holder, "hierarchy", holder)
    if not isinstance(found, Hierarchy):
        kinds = "a Hierarchy, Report, Solver or Preconditioner"
        raise TypeError(f"multigrid must be {kinds}, not {type(multigrid).__name__}")
    levels = found.levels
    if not levels:
        raise ValueError("multigrid has no levels: the preconditioner is not amg")
    ax = _axes(ax, (7, 2 + 0.5 * len(levels)))
    depths = np.arange(len(levels))
    rows = ax.barh(depths - 0.19, [each.rows for each in levels], 0.36, label="rows")
    entries = ax.barh(depths + 0.19, [each.nnz for each in levels], 0.36, label="entries")
    style: dict[str, Any] = {"padding": 3, "fontsize": "small"}
    ax.bar_label(rows, [f"{each.rows:,}" for each in levels], **style)
    widths = [f"{each.nnz:,} ({each.nnz / max(each.rows, 1):,.0f} a row)" for each in levels]
    ax.bar_label(entries, widths, **style)
    # The bars take two thirds of the width, and their labels the rest.
    ax.set(xscale="log", xlim=(1, max(10, *(each.nnz for each in levels)) ** 1.5), ylabel="level")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_yticks(depths, [f"{depth}: {each.method}" for depth, each in enumerate(levels)])
    ax.set_ylim(len(levels) - 0.4, -0.6)
    ax.legend(loc="lower right")
    ax.set_title(found._summary())
    return ax
