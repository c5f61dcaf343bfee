"""MATLAB's .mat files, versions 5 to 7. SciPy reads them; this sets the limits and chooses."""

from __future__ import annotations

import functools
import os
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from .._matrices.assemble import expand_offsets
from .._matrices.sparse import Csr
from .npz import from_triplets, in_stored_order
from .request import Content, Request, Variable, as_matrix, choose
from .streams import check_expansion

_HEADER_BYTES = 128
_COMPRESSED = 15
_PIECE_BYTES = 1 << 12  # which inflates to 4 MiB at most
_DEEPEST = 3  # as Problem.aux.coord is


def is_matlab(head: bytes) -> bool:
    return head.startswith(b"MATLAB") and head[124:128] in (b"\0\1IM", b"\1\0MI")


def _check_elements(file: IO[bytes]) -> None:
    """SciPy inflates whatever it is given, and checks a sum only once it has used the data."""
    size = file.seek(0, os.SEEK_END)
    file.seek(_HEADER_BYTES - 2)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    inflated = 0
    while len(head := file.read(tag.size)) == tag.size:
        kind, length = tag.unpack(head)
        end = file.tell() + length
        if end > size:
            raise ValueError("the .mat file ends within a variable: it is truncated")
        stream = zlib.decompressobj()
        while kind == _COMPRESSED and not stream.eof and file.tell() < end:
            try:
                inflated += len(stream.decompress(file.read(min(_PIECE_BYTES, end - file.tell()))))
            except zlib.error as error:
                raise ValueError(f"the .mat file is damaged: {error}") from None
            check_expansion(file.tell(), inflated)
        file.seek(end)
    file.seek(0)


def _from_columns(matrix: Any) -> Csr:
    cols = expand_offsets(matrix.indptr, matrix.shape[1], len(matrix.indices))
    values = matrix.data.astype(np.result_type(matrix.dtype, float), copy=False)
    return in_stored_order(from_triplets(matrix.shape, values, matrix.indices, cols))


def _variables(name: str, value: Any, depth: int = 1) -> Iterator[tuple[str, Variable]]:
    """The arrays of numbers in it, which is one itself or a structure."""
    if getattr(value, "format", None) == "csc":
        yield name, Variable(value.shape, True, functools.partial(_from_columns, value))
    elif type(value) is not np.ndarray:
        return
    elif value.dtype.kind in "biufc":
        yield name, Variable(value.shape, False, functools.partial(as_matrix, value))
    elif value.size == 1 and depth < _DEEPEST:
        for field in value.dtype.names or ():
            yield from _variables(f"{name}.{field}", value[field].item(), depth + 1)


def _load(file: IO[bytes]) -> dict[str, Any]:
    try:
        import scipy.io
    except ImportError:
        raise ImportError("reading a .mat file needs SciPy: pip install scipy") from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            wanted = [name for name, _, kind in scipy.io.whosmat(file) if kind != "cell"]
            return dict(scipy.io.loadmat(file, variable_names=wanted))
    except MemoryError:
        raise
    except Exception as error:  # SciPy's are of many types
        cause = ascii(str(error)[:100])
        raise ValueError(f"the .mat file is damaged: SciPy's reader says {cause}") from None


def read_matlab(file: IO[bytes], request: Request) -> Content:
    _check_elements(file)
    loaded = {name: value for name, value in _load(file).items() if not name.startswith("__")}
    return choose(dict(each for pair in loaded.items() for each in _variables(*pair)), request)
