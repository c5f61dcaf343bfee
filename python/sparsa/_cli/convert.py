"""Write a matrix file in another format."""

from __future__ import annotations

import argparse

from .. import Csr
from .._support.text import table
from .files import (
    INPUT_HELP,
    add_symmetry_flag,
    check_outputs,
    facts,
    load_matrix,
    save,
    storage_of,
)
from .output import Result, matrix_summary

_ENDINGS = ".mtx, .mtx.gz or .npz; if dense, also .npy or .csv"
_FORMATS = {
    ".mtx": "Matrix Market",
    ".mtx.gz": "Matrix Market, gzipped",
    ".npz": "SciPy's npz",
    ".npy": "NumPy's npy",
    ".csv": "CSV",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN", help=INPUT_HELP)
    parser.add_argument("out", metavar="OUT", help=f"its name gives the format: {_ENDINGS}")
    add_symmetry_flag(parser)


def run(arguments: argparse.Namespace) -> Result:
    check_outputs([arguments.file], {"OUT": arguments.out})
    ending = next(filter(arguments.out.lower().endswith, _FORMATS), None)
    if ending is None:
        raise ValueError(f"OUT {arguments.out}: the name must end in {_ENDINGS}")
    matrix = load_matrix(arguments.file, arguments.symmetry)
    if ending == ".npz":
        matrix = Csr(matrix)
    save(arguments.out, matrix)
    return {
        "file": arguments.file,
        "out": arguments.out,
        "format": ending[1:],
        "storage": storage_of(matrix),
        **facts(matrix),
    }


def describe(result: Result) -> str:
    return table(
        [
            ("matrix", f"{result['file']}: {matrix_summary(result)}"),
            ("written", f"{result['out']}: {_FORMATS['.' + result['format']]}"),
        ]
    )
