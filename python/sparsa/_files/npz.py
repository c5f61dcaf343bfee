"""NumPy's .npy, and the zips of them that it and SciPy write.

SciPy is not needed, and nothing is unpickled.
"""

from __future__ import annotations

import contextlib
import functools
import io
import math
import os
import warnings
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._matrices.assemble import expand_offsets, without_spare_room
from .._matrices.sparse import Coo, Csr
from .._support.progress import Bar
from .request import Content, Request, Variable, as_matrix, check_rows, choose
from .streams import check_expansion

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Shape = tuple[int, int]

_NUMBERS = "biufc"
_MAX_SIZE = 2**31 - 1
_PIECE_BYTES = 1 << 20
_MAX_HEADER_BYTES = 1 << 12  # one of a plain array takes 128
_MAX_DEFLATION = 1032  # which no deflate stream can pass


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_npy(head: bytes) -> bool:
    return head.startswith(np.lib.format.MAGIC_PREFIX)


def _read_header(stream: IO[bytes], name: str) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether columns come first, and the type."""
    head = io.BytesIO(stream.read(_MAX_HEADER_BYTES))
    try:
        first_version = np.lib.format.read_magic(head) == (1, 0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if first_version:
                shape, by_columns, dtype = np.lib.format.read_array_header_1_0(head)
            else:
                shape, by_columns, dtype = np.lib.format.read_array_header_2_0(head)
    except Exception:  # NumPy evaluates it as Python, which can fail in any way
        raise ValueError(f"{name} does not start with the header of a NumPy array") from None
    stream.seek(0)
    stream.read(head.tell())
    return tuple(map(int, shape)), by_columns, dtype


def _read_array(
    stream: IO[bytes], length: int, name: str, ndim: int | None, kinds: str, content: str
) -> NDArray[Any]:
    """From a stream of `length` bytes. It is checked before memory is taken for it."""
    shape, by_columns, dtype = _read_header(stream, name)
    if dtype.kind not in kinds:
        raise ValueError(f"{name} must hold {content}, not {dtype}")
    if ndim is not None and len(shape) != ndim:
        raise ValueError(f"{name} must be {ndim}-D, not {len(shape)}-D")
    size = length - stream.tell()
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != size:
        raise ValueError(f"the bytes of {name} do not fit its shape {shape}")
    raw = np.empty(size, np.uint8)
    for start in range(0, size, _PIECE_BYTES):
        piece = stream.read(_PIECE_BYTES)
        if len(piece) < min(_PIECE_BYTES, size - start):
            raise EOFError(f"{name} ends early")
        raw[start : start + len(piece)] = np.frombuffer(piece, np.uint8)
    return raw.view(dtype).reshape(shape, order="F" if by_columns else "C")


class _Arrays:
    """The arrays of an open zip file."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._archive.namelist()

    def get(self, name: str, ndim: int | None, kinds: str, content: str) -> NDArray[Any]:
        if name not in self:
            raise ValueError(f"it lacks the array {name!r} that scipy.sparse.save_npz writes")
        member = self._archive.getinfo(f"{name}.npy")
        with self._archive.open(member) as stream:
            return _read_array(stream, member.file_size, name, ndim, kinds, content)

    def variables(self) -> dict[str, Variable]:
        """Those of numbers, as numpy.savez stores them."""
        found = {}
        for member in self._archive.infolist():
            name, _, ending = member.filename.rpartition(".")
            if ending != "npy":
                continue
            with self._archive.open(member) as stream:
                shape, _, dtype = _read_header(stream, ascii(name))
            if dtype.kind in _NUMBERS:
                found[name] = Variable(shape, False, functools.partial(self._matrix, name))
        return found

    def _matrix(self, name: str) -> NDArray[Any]:
        return as_matrix(self.get(name, None, _NUMBERS, "numbers"))

    def indices(self, name: str, ndim: int = 1) -> NDArray[Any]:
        array = self.get(name, ndim, "iu", "integers")
        return array if array.dtype == np.int32 else array.astype(np.int64, copy=False)

    def values(self, ndim: int = 1) -> NDArray[Any]:
        array = self.get("data", ndim, _NUMBERS, "numbers")
        widest = np.dtype(np.complex128 if array.dtype.kind == "c" else np.float64)
        with np.errstate(all="ignore"):
            return array.astype(widest) if array.itemsize > widest.itemsize else array


def from_triplets(shape: _Shape, values: Any, rows: Any, cols: Any) -> Csr:
    check_rows(shape[0], len(values))
    return Csr((values, (rows, cols)), shape)


def _compressed(arrays: _Arrays, ndim: int = 1) -> tuple[Any, Any, Any]:
    values, indices, offsets = arrays.values(ndim), *map(arrays.indices, ("indices", "indptr"))
    if len(values) != len(indices):
        raise ValueError(f"data has length {len(values)}, but indices has {len(indices)}")
    return *without_spare_room(values, indices, offsets), offsets


def _read_csr(arrays: _Arrays, shape: _Shape) -> Csr:
    return Csr(_compressed(arrays), shape)


def _read_csc(arrays: _Arrays, shape: _Shape) -> Csr:
    values, rows, offsets = _compressed(arrays)
    return from_triplets(shape, values, rows, expand_offsets(offsets, shape[1], len(rows)))


def _read_coo(arrays: _Arrays, shape: _Shape) -> Csr:
    if "coords" not in arrays:
        return from_triplets(shape, arrays.values(), arrays.indices("row"), arrays.indices("col"))
    coords = arrays.indices("coords", 2)
    if len(coords) != 2:
        raise ValueError(f"coords must have 2 rows, not {len(coords)}")
    return from_triplets(shape, arrays.values(), *coords)


def _read_bsr(arrays: _Arrays, shape: _Shape) -> Csr:
    blocks, block_cols, offsets = _compressed(arrays, 3)
    count, height, width = blocks.shape
    if height * width == 0 or shape[0] % height or shape[1] % width:
        raise ValueError(f"blocks of {height} x {width} do not tile the shape {shape}")
    outside = (block_cols < 0) | (block_cols >= shape[1] // width)
    if outside.any():
        position = int(outside.argmax())
        raise ValueError(f"indices[{position}] is {block_cols[position]}, which is out of range")
    block_rows = expand_offsets(offsets, shape[0] // height, count)
    if count == 0:  # the size of a block is then only the header's word
        return from_triplets(shape, blocks.ravel(), block_rows, block_cols)
    rows = block_rows[:, None, None] * height + np.arange(height)[:, None]
    cols = block_cols[:, None, None] * width + np.arange(width)
    rows, cols = (np.broadcast_to(each, blocks.shape).ravel() for each in (rows, cols))
    return from_triplets(shape, blocks.ravel(), rows, cols)


def _read_dia(arrays: _Arrays, shape: _Shape) -> Csr:
    diagonals, offsets = arrays.values(2), arrays.indices("offsets")
    if len(offsets) != len(diagonals):
        raise ValueError(f"data has {len(diagonals)} diagonals, but offsets has {len(offsets)}")
    # Zeros are padding in this form, and SciPy drops them too.
    which, cols = np.nonzero(diagonals[:, : shape[1]])
    rows = cols - offsets[which]
    inside = (rows >= 0) & (rows < shape[0])
    return from_triplets(shape, diagonals[which, cols][inside], rows[inside], cols[inside])


def _read_column(arrays: _Arrays, form: str, size: int) -> Csr:
    """A 1-D sparse array, which SciPy stores as it would one row."""
    if form == "coo" and "coords" in arrays:
        rows = arrays.indices("coords", 2).ravel()
    else:
        rows = arrays.indices("col" if form == "coo" else "indices")
    return from_triplets((size, 1), arrays.values(), rows, np.zeros_like(rows))


_READERS: dict[str, Callable[[_Arrays, _Shape], Csr]] = {
    "csr": _read_csr,
    "csc": _read_csc,
    "coo": _read_coo,
    "bsr": _read_bsr,
    "dia": _read_dia,
}


def _check_members(members: list[zipfile.ZipInfo], size: int) -> None:
    names = [member.filename for member in members if not member.filename.endswith("/")]
    if "xl/workbook.xml" in names or "content.xml" in names:
        raise ValueError("the file is a spreadsheet; save it as CSV")
    if any(name.endswith("/data.pkl") for name in names):
        raise ValueError("the file is PyTorch's; save it with scipy.sparse.save_npz or numpy.save")
    if names and not any(name.endswith(".npy") for name in names):
        raise ValueError(f"this is no .npz but a zip archive of {names[0]!r}; unpack it first")
    check_expansion(size, sum(member.file_size for member in members))
    for member in members:
        # zipfile would undo any other method in one piece, whatever size the member states.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{member.filename!r} has a compression that NumPy does not write")
        if not 0 <= member.header_offset < size - member.compress_size:
            raise zipfile.BadZipFile("a member lies outside the file")
        if member.file_size > _MAX_DEFLATION * member.compress_size:
            raise zipfile.BadZipFile("a member is too short for the size that it states")


def _read_matrix(arrays: _Arrays) -> Csr:
    # Not by item(), which trusts the code points.
    letters = arrays.get("format", 0, "SU", "text").tobytes()
    form = letters.replace(b"\0", b"").decode("ascii", "replace")
    if form not in _READERS:
        raise ValueError(f"the format is {form[:20]!r}, not one of {', '.join(_READERS)}")
    sizes = arrays.indices("shape")
    if len(sizes) not in (1, 2):
        raise ValueError(f"the array has {len(sizes)} dimensions, and a matrix has 2")
    shape = tuple(sizes.tolist())
    if not all(0 <= size <= _MAX_SIZE for size in shape):
        raise ValueError(f"the shape is {shape}, but each size must be from 0 to {_MAX_SIZE}")
    if len(shape) == 1:
        return _read_column(arrays, form, shape[0])
    return _READERS[form](arrays, shape)


def in_stored_order(matrix: Csr) -> Csr:
    """As for any file, with_values then takes the stored order, not the file's."""
    stored = matrix._stored
    arrays = stored.values(), stored.columns(), stored.offsets()
    return Csr._adopt(_core.Csr.from_arrays(*stored.shape, *arrays, None))


def _holds_sparse(arrays: _Arrays) -> bool:
    marks = ("format", "indptr", "offsets", "row", "coords")
    return "format" in arrays or ("data" in arrays and any(name in arrays for name in marks))


def read_npz(file: IO[bytes], request: Request) -> Content:
    try:
        size = file.seek(0, os.SEEK_END)
        with zipfile.ZipFile(file) as archive:
            _check_members(archive.infolist(), size)
            arrays = _Arrays(archive)
            if request.name is None and _holds_sparse(arrays):
                return Content(in_stored_order(_read_matrix(arrays)))
            return choose(arrays.variables(), request)
    except (zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise ValueError(f"the zip archive is damaged or truncated: {error}") from None
    except RuntimeError as error:  # a password, or a later version
        raise ValueError(str(error)) from None


def read_npy(file: IO[bytes], request: Request) -> Content:
    if request.name is not None:
        raise ValueError(f"it holds no {request.name!r}, but one array without a name")
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return Content(as_matrix(_read_array(file, size, "the array", None, _NUMBERS, "numbers")))


def _write_arrays(file: IO[bytes], given: dict[str, Any]) -> None:
    """As numpy.savez_compressed, but in pieces so small that Ctrl-C need not wait for one."""
    arrays = {name: np.asarray(array, order="C") for name, array in given.items()}
    done, total = 0, sum(array.nbytes for array in arrays.values())
    with contextlib.closing(Bar()) as bar, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as npz:
        for name, array in arrays.items():
            with npz.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = np.lib.format.header_data_from_array_1_0(array)
                np.lib.format.write_array_header_1_0(member, header)
                content = array.reshape(-1).view(np.uint8)
                for start in range(0, len(content), _PIECE_BYTES):
                    done += member.write(content[start : start + _PIECE_BYTES].data)
                    bar.show("writing", done, total)


def write_npz(file: IO[bytes], matrix: Csr | Coo) -> None:
    values, first, second = matrix._host_arrays()
    if isinstance(matrix, Coo):
        arrays: dict[str, Any] = {"format": b"coo", "row": first, "col": second}
    else:
        offsets = second.astype(first.dtype) if matrix.nnz < 2**31 else second
        arrays = {"format": b"csr", "indices": first, "indptr": offsets}
    _write_arrays(file, {**arrays, "shape": matrix.shape, "data": values, "_is_array": True})
