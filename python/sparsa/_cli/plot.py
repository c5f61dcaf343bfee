"""The picture of a solve's convergence."""

from __future__ import annotations

import math
from pathlib import Path

from .. import Report
from .._streams import replacing


def _format_of(path: str) -> str:
    return Path(path).suffix[1:].lower()


def check_can_plot(path: str) -> None:
    try:
        from matplotlib.backend_bases import FigureCanvasBase
    except ImportError as error:
        raise ImportError("--plot needs matplotlib: pip install 'sparsa[plot]'") from error
    # PGF would need a TeX installation, and would read the title as TeX.
    formats = set(FigureCanvasBase.get_supported_filetypes()) - {"pgf"}
    if _format_of(path) not in formats:
        raise ValueError(f"--plot {path}: the name must end in a format such as .png, .svg or .pdf")


def plot_history(path: str, report: Report, matrix_file: str) -> None:
    from matplotlib.figure import Figure

    def drawable(residual: float) -> float:
        return residual if 0 < residual < math.inf else math.nan

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.set_yscale("log")
    points = [drawable(residual) for residual in report.history]
    last = drawable(report.residual)
    if all(math.isnan(point) for point in (*points, last)):
        axes.set_ylim(1e-16, 1)
    axes.plot(points, marker="." if len(points) < 50 else "", label="estimate")
    axes.plot([report.iterations], [last], "o", label=f"recomputed: {report.residual:.2e}")
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="iteration", ylabel="relative residual")
    axes.grid(alpha=0.3)
    axes.legend()
    name = "".join(c if c.isprintable() else "?" for c in Path(matrix_file).name)
    outcome = "converged" if report.converged else f"not converged ({report.reason})"
    axes.set_title(
        f"{name}\n{report.method}, preconditioner {report.preconditioner}: {outcome}",
        parse_math=False,
        usetex=False,
    )
    with replacing(path) as file:
        figure.savefig(file, format=_format_of(path), dpi=150)
