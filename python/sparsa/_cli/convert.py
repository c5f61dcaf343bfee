"""Write a matrix file in another format."""

from __future__ import annotations

import argparse

from .. import Csr, read, write
from .._support.text import table
from .files import INPUT_HELP, OUTPUT_HELP, check_outputs, facts, storage_of
from .output import Result, matrix_summary

_FORMATS = {".mtx": "Matrix Market", ".mtx.gz": "Matrix Market, gzipped", ".npz": "SciPy's npz"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="IN", help=INPUT_HELP)
    parser.add_argument("out", metavar="OUT", help=f"its name gives the format: {OUTPUT_HELP}")


def run(arguments: argparse.Namespace) -> Result:
    check_outputs([arguments.file], {"OUT": arguments.out})
    ending = next(filter(arguments.out.lower().endswith, _FORMATS), None)
    if ending is None:
        raise ValueError(f"OUT {arguments.out}: the name must end in {OUTPUT_HELP}")
    matrix = read(arguments.file)
    if ending == ".npz":
        matrix = Csr(matrix)
    write(arguments.out, matrix)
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
