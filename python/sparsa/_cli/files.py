"""What the commands that read and write matrices share."""

from __future__ import annotations

import argparse
import contextlib
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import Csr, write
from .._files.io import check_output_name, read_content, write_plain
from .._files.request import SYMMETRIES, Content, Request
from .._files.streams import drafting, naming_failures
from .output import Result

if TYPE_CHECKING:
    from numpy.typing import NDArray

INPUT_HELP = (
    "Matrix Market, Rutherford-Boeing, triplets, a SuiteSparse .tar.gz, or a file of PETSc, hypre, "
    "AMGX, Abaqus, MATLAB, NumPy or SciPy; FILE:NAME picks one of several"
)
OUTPUT_HELP = ".mtx, .mtx.gz or .npz; if dense, also .npy, .txt or .csv"


def add_symmetry_flag(parser: argparse.ArgumentParser) -> None:
    text = "what a file of one triangle means: general if that is all there is"
    parser.add_argument("--symmetry", choices=SYMMETRIES, help=text)


def _split_name(word: str) -> tuple[str, str | None]:
    """FILE:NAME, unless a file is called that."""
    path, _, name = word.rpartition(":")
    return (path, name) if os.path.exists(path) and not os.path.exists(word) else (word, None)


def exists(word: str) -> bool:
    return os.path.exists(_split_name(word)[0]) or os.path.exists(f"{word}.00000")


def load(word: str, role: str, part: str = "", symmetry: str | None = None) -> Content:
    path, name = _split_name(word)
    return read_content(path, Request(role, part, name, symmetry))


def load_matrix(word: str, symmetry: str | None) -> Csr | NDArray[Any]:
    return load(word, "matrix", symmetry=symmetry).matrix


def save(path: str, content: Any) -> None:
    """As `write`, but a dense array in a .txt is plain columns, and one column in a .npy is 1-D."""
    if isinstance(content, Csr) or not path.lower().endswith((".txt", ".tsv", ".npy")):
        write(path, content)
    else:
        array = np.asarray(content)
        write_plain(path, array[:, 0] if array.shape[1:] == (1,) else array)


def check_outputs(inputs: Iterable[str | None], outputs: dict[str, str | None]) -> None:
    """Refuse now what would overwrite an input, or fail after long work. Keys are flags."""
    taken = {os.path.realpath(_split_name(path)[0]) for path in inputs if path}
    for flag, path in outputs.items():
        if path is None:
            continue
        if not os.path.basename(path):
            raise ValueError(f"{flag} needs the name of a file, not {path!r}")
        target = os.path.realpath(path)
        if target in taken:
            raise ValueError(f"{flag} {path} would overwrite another file of this command")
        if os.path.isdir(target):
            raise ValueError(f"{flag} {path} is a folder")
        if not os.path.isdir(os.path.dirname(target)):
            raise ValueError(f"{flag} {path}: there is no folder {os.path.dirname(path)}")
        if flag.startswith("--out"):
            check_output_name(path)
        taken.add(target)


def _is_stream(path: str) -> bool:
    if os.path.abspath(path).startswith(("/dev/fd/", "/dev/std", "/proc/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def write_together(outputs: dict[str, NDArray[Any]]) -> None:
    """No file is replaced until all are whole, so a failure leaves no mixture of old and new."""
    with contextlib.ExitStack() as drafts:
        for path, content in outputs.items():
            if _is_stream(path):
                save(path, content)
                continue
            # The name's ending decides the format.
            output = drafts.enter_context(drafting(path, f"-{os.path.basename(path)[-8:]}"))
            with naming_failures(path):
                save(os.fsdecode(output.draft()), content)


def storage_of(matrix: Csr | NDArray[Any]) -> str:
    return "sparse" if isinstance(matrix, Csr) else "dense"


def facts(matrix: Csr | NDArray[Any]) -> Result:
    """Of a dense matrix, every element counts as an entry."""
    rows, cols = matrix.shape
    return {
        "rows": rows,
        "cols": cols,
        "nnz": matrix.nnz if isinstance(matrix, Csr) else rows * cols,
        "dtype": matrix.dtype.name,
    }
