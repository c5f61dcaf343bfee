"""The figures that --plot writes."""

from __future__ import annotations

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from .. import Csr, Report
from .._files.streams import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 150


def add_plot_flag(parser: argparse.ArgumentParser, subject: str) -> None:
    parser.add_argument("--plot", metavar="FILE", help=f"draw {subject}: .png, .svg or .pdf")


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


def _figure(size: tuple[float, float], matrix_file: str) -> Figure:
    """Not one of pyplot's, which would look for a display."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, dpi=_DPI, layout="compressed")
    name = "".join(c if c.isprintable() else "?" for c in Path(matrix_file).name)
    figure.suptitle(name, fontweight="bold", parse_math=False, usetex=False)
    return figure


def _save(figure: Figure, path: str) -> None:
    with replacing(path) as file, warnings.catch_warnings():
        # The title is a file's name, which may be in a script that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=_format_of(path), dpi=_DPI, bbox_inches="tight")


def plot_pattern(path: str, matrix: Csr, matrix_file: str) -> None:
    from .. import plot

    rows, cols = matrix.shape
    figure = _figure((7, 1.2 + 5.3 * min(max(rows / max(cols, 1), 1 / 4), 1)), matrix_file)
    plot.pattern(matrix, figure.add_subplot())
    _save(figure, path)


def plot_solve(path: str, report: Report, matrix_file: str) -> None:
    from .. import plot

    panels = 2 if report.hierarchy.levels else 1
    figure = _figure((6.5 * panels, 4.6), matrix_file)
    plot.history(report, figure.add_subplot(1, panels, 1))
    if report.hierarchy.levels:
        plot.hierarchy(report, figure.add_subplot(1, panels, 2))
    _save(figure, path)
