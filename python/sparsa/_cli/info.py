"""Describe a matrix: shape, entries, type, symmetry, diagonal and row lengths."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import Csr, read
from .._text import table
from .files import INPUT_HELP
from .output import Result

if TYPE_CHECKING:
    from numpy.typing import NDArray

# As for the solver, mirrored entries count as equal to within this, relative to their own size or
# that of the two diagonal entries that they join.
_ROUNDING = 1e-12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=INPUT_HELP)


def _symmetry(
    shape: tuple[int, int], values: NDArray[Any], rows: NDArray[Any], cols: NDArray[Any]
) -> str:
    if shape[0] != shape[1]:
        return "general"
    places = rows.astype(np.int64) * shape[1] + cols
    wanted = cols.astype(np.int64) * shape[1] + rows
    found = np.minimum(np.searchsorted(places, wanted), len(places) - 1)
    mirrored = np.where(places[found] == wanted, values[found], 0)
    roots = np.zeros(shape[0])
    roots[rows[rows == cols]] = np.sqrt(abs(values[rows == cols]))
    kinds = [("hermitian", mirrored.conj())] if np.iscomplexobj(values) else []
    with np.errstate(all="ignore"):
        slack = np.nan_to_num(_ROUNDING * np.fmax(abs(values), roots[rows] * roots[cols]), posinf=0)
        for kind, expected in [*kinds, ("symmetric", mirrored), ("skew-symmetric", -mirrored)]:
            if np.all((values == expected) | (abs(values - expected) <= slack)):
                return kind
    return "general"


def _diagonal(size: int, stored: NDArray[Any]) -> dict[str, int]:
    real = stored.real[stored.imag == 0]
    counts = {
        "positive": int((real > 0).sum()),
        "negative": int((real < 0).sum()),
        "zero": size - len(stored) + int((real == 0).sum()),
    }
    return {**counts, "other": size - sum(counts.values())}


def run(arguments: argparse.Namespace) -> Result:
    stored = read(arguments.file)
    matrix = Csr(stored)
    values, cols, offsets = matrix._host_arrays()
    lengths = np.diff(offsets)
    rows = np.repeat(np.arange(len(lengths), dtype=cols.dtype), lengths)
    return {
        "file": arguments.file,
        "storage": "sparse" if isinstance(stored, Csr) else "dense",
        "rows": matrix.shape[0],
        "cols": matrix.shape[1],
        "nnz": matrix.nnz,
        "dtype": matrix.dtype.name,
        "not_finite": int((~np.isfinite(values)).sum()),
        "symmetry": _symmetry(matrix.shape, values, rows, cols),
        "diagonal": _diagonal(min(matrix.shape), values[rows == cols]),
        "row_lengths": {
            "min": int(lengths.min(initial=matrix.nnz)),
            "mean": matrix.nnz / max(len(lengths), 1),
            "max": int(lengths.max(initial=0)),
            "empty": int((lengths == 0).sum()),
        },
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
        ]
    )
