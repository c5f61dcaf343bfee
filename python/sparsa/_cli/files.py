"""What the commands that read and write matrices share."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .. import Csr, write
from .._files.io import check_output_name
from .._files.streams import drafting, naming_failures
from .output import Result

if TYPE_CHECKING:
    from numpy.typing import NDArray

INPUT_HELP = "Matrix Market, Rutherford-Boeing, .npz, or a SuiteSparse .tar.gz"
OUTPUT_HELP = ".mtx, .mtx.gz or .npz"


def check_outputs(inputs: Iterable[str | None], outputs: dict[str, str | None]) -> None:
    """Refuse now what would overwrite an input, or fail after long work. Keys are flags."""
    taken = {os.path.realpath(path) for path in inputs if path}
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
                write(path, content)
                continue
            # The name's ending decides the format.
            output = drafts.enter_context(drafting(path, f"-{os.path.basename(path)[-8:]}"))
            with naming_failures(path):
                write(output.draft(), content)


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
