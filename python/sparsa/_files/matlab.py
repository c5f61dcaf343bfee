"""MATLAB's .mat files, versions 5 to 7. SciPy reads them; this sets the limits and chooses."""

from __future__ import annotations

import functools
import math
import os
import re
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
# The types of elements, and the classes of arrays.
_ARRAY, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCTURE, _SPARSE = 1, 2, 5
_PLAIN_CLASSES = range(4, 16)
_COMPLEX = 0x800
_PIECE_BYTES = 1 << 12  # which inflates to 4 MiB at most
_DEEPEST = 3  # as Problem.aux.coord is
# It has no mark, but starts with a type, a shape, whether it is complex, and a counted name.
_VERSION_4 = re.compile(rb"[\0-4]\0{3}.{8}[\0\1]\0{3}[\2-@]\0{3}[A-Za-z]\w*\0", re.DOTALL)


def is_matlab(head: bytes) -> bool:
    marked = head.startswith(b"MATLAB") and head[124:128] in (b"\0\1IM", b"\1\0MI")
    return marked or _VERSION_4.match(head) is not None


def _parts(file: IO[bytes], order: str, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The type, start and end of each element between two places."""
    while start < end:
        file.seek(start)
        kind, length = struct.unpack(f"{order}II", file.read(8))
        if kind >> 16:  # a small element, with its length and data within the tag
            yield kind & 0xFFFF, start + 4, start + 4 + min(kind >> 16, 4)
            length = 0
        elif start + 8 + length > end:
            raise ValueError
        else:
            yield kind, start + 8, start + 8 + length
        start += 8 + length + -length % 8


def _check_array(file: IO[bytes], order: str, start: int, end: int) -> None:
    """SciPy trusts the types and counts of an array's parts, and crashes if they are wrong."""
    if not (parts := list(_parts(file, order, start, end))):
        return

    def integers(number: int) -> tuple[int, ...]:
        _, first, last = parts[number]
        file.seek(first)
        return struct.unpack(f"{order}{(last - first) // 4}I", file.read(last - first))

    inner = [part for part in parts if part[0] == _ARRAY]
    plain = sum(kind in _PLAIN_TYPES for kind, _, _ in parts[: len(parts) - len(inner)])
    flags = integers(0)[0]
    form, imaginary = flags & 0xFF, bool(flags & _COMPLEX)
    expected = len(parts) - len(inner), len(inner)
    if len(integers(0)) != 2 or (form in _PLAIN_CLASSES and len(integers(1)) < 2):
        raise ValueError
    if form in _PLAIN_CLASSES:
        expected = (6 if form == _SPARSE else 4) + imaginary, 0
    elif form == _CELL:
        expected = 3, math.prod(integers(1)[:32])
    elif form == _STRUCTURE:
        fields = (parts[4][2] - parts[4][1]) // max(integers(3)[0], 1)
        expected = 5, fields * math.prod(integers(1)[:32])
    if (plain, len(inner)) != expected or plain + len(inner) != len(parts):
        raise ValueError
    for _, first, last in inner:
        _check_array(file, order, first, last)


def _check_elements(file: IO[bytes]) -> None:
    """SciPy inflates whatever it is given, and checks a sum only once it has used the data."""
    size = file.seek(0, os.SEEK_END)
    file.seek(_HEADER_BYTES - 2)
    order = "<" if file.read(2) == b"IM" else ">"
    tag = struct.Struct(f"{order}II")
    inflated = 0
    while len(head := file.read(tag.size)) == tag.size:
        kind, length = tag.unpack(head)
        end = file.tell() + length
        if end > size:
            raise ValueError("the .mat file ends within a variable: it is truncated")
        if kind == _ARRAY:  # without a checksum, which shows any damage to the others
            try:
                _check_array(file, order, end - length, end)
            except (ValueError, IndexError, RecursionError, struct.error):
                raise ValueError(f"the .mat file is damaged before byte {end}") from None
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
    file.seek(0)
    if _VERSION_4.match(file.read(_HEADER_BYTES)):
        raise ValueError("the file is MATLAB's .mat of version 4; save it with -v7")
    _check_elements(file)
    loaded = {name: value for name, value in _load(file).items() if not name.startswith("__")}
    return choose(dict(each for pair in loaded.items() for each in _variables(*pair)), request)
