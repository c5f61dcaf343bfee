"""Describe a matrix: shape, entries, type, symmetry, diagonal and row lengths."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import Csr
from .._support.text import table
from .files import INPUT_HELP, add_symmetry_flag, check_outputs, facts, load_matrix, storage_of
from .output import Result
from .plot import add_plot_flag, check_can_plot, plot_pattern

if TYPE_CHECKING:
    from numpy.typing import NDArray

# As for the solver, mirrored entries count as equal to within this, relative to their own size or
# that of the two diagonal entries that they join.
_ROUNDING = 1e-12
_MIRRORS = {"hermitian": np.conjugate, "symmetric": np.positive, "skew-symmetric": np.negative}
_PIECE = 1 << 18  # entries at a time, since Ctrl-C waits for NumPy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=INPUT_HELP)
    add_plot_flag(parser, "the pattern")
    add_symmetry_flag(parser)


def _agree(values: NDArray[Any], expected: NDArray[Any], slack: NDArray[Any]) -> bool:
    return bool(np.all((values == expected) | (abs(values - expected) <= slack)))


def _entries(matrix: Csr) -> tuple[NDArray[Any], ...]:
    """The value, row and column of each, and the length of each row."""
    values, cols, offsets = matrix._host_arrays()
    lengths = np.diff(offsets)
    return values, np.repeat(np.arange(len(lengths), dtype=cols.dtype), lengths), cols, lengths


def symmetry_of(matrix: Csr) -> str:
    shape = matrix.shape
    if shape[0] != shape[1]:
        return "general"
    values, rows, cols, _ = _entries(matrix)
    places = rows.astype(np.int64) * shape[1] + cols
    on_diagonal = rows == cols
    roots = np.zeros(shape[0])
    roots[rows[on_diagonal]] = np.sqrt(abs(values[on_diagonal]))
    kinds = [kind for kind in _MIRRORS if kind != "hermitian" or np.iscomplexobj(values)]
    for start in range(0, len(values), _PIECE):
        i, j, own = (each[start : start + _PIECE] for each in (rows, cols, values))
        wanted = j.astype(np.int64) * shape[1] + i
        found = np.minimum(np.searchsorted(places, wanted), len(places) - 1)
        mirrored = np.where(places[found] == wanted, values[found], 0)
        with np.errstate(all="ignore"):
            slack = np.nan_to_num(_ROUNDING * np.fmax(abs(own), roots[i] * roots[j]), posinf=0)
            kinds = [kind for kind in kinds if _agree(own, _MIRRORS[kind](mirrored), slack)]
        if not kinds:
            return "general"
    return kinds[0]


def _diagonal(size: int, stored: NDArray[Any]) -> dict[str, int]:
    real = stored.real[stored.imag == 0]
    counts = {
        "positive": int((real > 0).sum()),
        "negative": int((real < 0).sum()),
        "zero": size - len(stored) + int((real == 0).sum()),
    }
    return {**counts, "other": size - sum(counts.values())}


def run(arguments: argparse.Namespace) -> Result:
    if arguments.plot is not None:
        check_outputs([arguments.file], {"--plot": arguments.plot})
        check_can_plot(arguments.plot)
    stored = load_matrix(arguments.file, arguments.symmetry)
    matrix = Csr(stored)
    if arguments.plot is not None:
        plot_pattern(arguments.plot, matrix, arguments.file)
    values, rows, cols, lengths = _entries(matrix)
    return {
        "file": arguments.file,
        "storage": storage_of(stored),
        **facts(matrix),
        "not_finite": int((~np.isfinite(values)).sum()),
        "symmetry": symmetry_of(matrix),
        "diagonal": _diagonal(min(matrix.shape), values[rows == cols]),
        "row_lengths": {
            "min": int(lengths.min(initial=matrix.nnz)),
            "mean": matrix.nnz / max(len(lengths), 1),
            "max": int(lengths.max(initial=0)),
            "empty": int((lengths == 0).sum()),
        },
        "plot": arguments.plot,
    }


def describe(result: Result) -> str:
    entries = f"{result['nnz']:,}" + (" that are not zero" if result["storage"] == "dense" else "")
    if result["not_finite"]:
        entries += f", of which {result['not_finite']:,} are infinite or NaN"
    diagonal = [
        f"{count:,} {'complex or NaN' if kind == 'other' else kind}"
        for kind, count in result["diagonal"].items()
        if count
    ]
    lengths = result["row_lengths"]
    spread = f"{lengths['min']:,} to {lengths['max']:,}, mean {lengths['mean']:,.1f}"
    return table(
        [
            ("file", result["file"]),
            ("shape", f"{result['rows']:,} x {result['cols']:,}, {result['storage']}"),
            ("entries", entries),
            ("type", result["dtype"]),
            ("symmetry", result["symmetry"]),
            ("diagonal", ", ".join(diagonal) or "none"),
            ("row lengths", spread + (f", {lengths['empty']:,} empty" if lengths["empty"] else "")),
            *([("plot", result["plot"])] if result["plot"] else []),
        ]
    )
