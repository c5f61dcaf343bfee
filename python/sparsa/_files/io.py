"""Matrix files. The core reads and writes text; .npz files and archives are the package's.

Their modules are imported on first use, since they would double the time of `import sparsa`.
"""

from __future__ import annotations

import contextlib
import os
import re
import threading
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays.dense import Dense
from .._arrays.memory import to_numpy
from .._arrays.operand import Operands
from .._matrices.sparse import Coo, Csr, is_sparse
from .._support.progress import reading
from .streams import replacing

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_HEAD_BYTES = 1 << 12
_PIECE_BYTES = 1 << 20

_OTHER_FORMAT = re.compile(
    r"\.(npy|mat|h5|hdf5|csv|rb|hb|[rc][suhz]a|tar|tgz|zip|bz2|xz|zst|npz(?=\.gz))(\.gz)?\Z",
    re.IGNORECASE,
)


def _decoded(path: _Path) -> str:
    name = os.fsdecode(path)
    if "\0" in name:
        raise ValueError(f"the path {path!r} holds a null byte")
    return name


def _read_text(path: str) -> Csr | NDArray[Any]:
    matrix = _core.read(os.fsencode(path))
    if isinstance(matrix, _core.Csr):
        return Csr._adopt(matrix)
    return np.asarray(Dense._adopt(matrix))


def _read_text_stream(stream: IO[bytes], name: str, head: bytes) -> Csr | NDArray[Any]:
    """Feed `head` and then `stream` to the core through a pipe, so that no copy is stored."""
    import shutil

    outlet, inlet = os.pipe()
    path = f"/dev/fd/{outlet}"
    outcome: list[Any] = []

    def parse() -> None:
        try:
            outcome.append(_read_text(path))
        except (ValueError, MemoryError) as error:
            outcome.append(type(error)(str(error).replace(path, name, 1)))
        except Exception as error:
            outcome.append(error)
        finally:
            os.close(outlet)

    parser = threading.Thread(target=parse)
    try:
        try:
            parser.start()
        except RuntimeError:
            os.close(outlet)
            raise MemoryError(f"cannot read {name}: there is no room for a thread") from None
        # The parser hangs up when it meets a fault.
        with contextlib.suppress(BrokenPipeError), open(inlet, "wb", closefd=False) as pipe:
            pipe.write(head)
            shutil.copyfileobj(stream, pipe, _PIECE_BYTES)
    finally:
        os.close(inlet)
    parser.join()
    if isinstance(outcome[0], Exception):
        raise outcome.pop()
    matrix: Csr | NDArray[Any] = outcome[0]
    return matrix


def read_part(path: _Path, part: str) -> Csr | NDArray[Any]:
    """As `read`, but from an archive it takes NAME<part>.mtx."""
    import shutil
    import tempfile

    from .archive import is_tar, read_member
    from .npz import is_zip, read_npz

    name = _decoded(path)
    with contextlib.ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(reading(name))
        except OSError:
            # The core says why, or reads a descriptor that cannot be opened by its name.
            return _read_text(name)
        head = file.read(_HEAD_BYTES)
        if not is_zip(head) and not is_tar(head):
            return _read_text(name) if file.seekable() else _read_text_stream(file, name, head)
        if not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            file.write(head)
            shutil.copyfileobj(pipe, file, _PIECE_BYTES)
        if is_zip(head):
            return read_npz(file, name)
        return read_member(file, name, part, _read_text_stream)


def read(path: _Path) -> Csr | NDArray[Any]:
    """Read a matrix file, whose content decides the format.

    It is Matrix Market, Rutherford-Boeing or Harwell-Boeing, plain or gzipped; a .tar.gz of the
    SuiteSparse Matrix Collection; or an .npz of SciPy's. A sparse file gives a Csr on the host, and
    a dense one a 2-D NumPy array. Text gives float64 or complex128; an .npz keeps its precision.
    """
    return read_part(path, "")


def _as_sparse(array: _core.Array) -> Csr:
    dense = to_numpy(array)
    return Csr(dense[:, None] if dense.ndim == 1 else dense)


def check_output_name(name: str) -> None:
    """Refuse a name under which other programs would expect another format."""
    if ending := _OTHER_FORMAT.search(name):
        raise ValueError(
            f"cannot write {name}: sparsa writes no {ending[0]} files; use .mtx, .mtx.gz or .npz"
        )


def write(path: _Path, matrix: Any) -> None:
    """Write a sparse matrix or a dense array, in the format that the name calls for.

    A name that ends in ".npz" gives a file for `scipy.sparse.load_npz`, which is always sparse. One
    that promises another format, such as ".npy" or ".bz2", is refused. Any other gives Matrix
    Market, gzipped if it ends in ".gz". Values read back to the same bits. An existing file is
    replaced only once the new one is whole.
    """
    name = _decoded(path)
    check_output_name(name)
    npz = name.lower().endswith(".npz")
    if is_sparse(matrix):
        sparse = matrix if isinstance(matrix, Coo) else Csr(matrix)
    else:
        with Operands() as operands:
            dense = operands.take(matrix, "the matrix", 1, 2).values()
            if not npz:
                _core.write(os.fsencode(name), dense)
                return
            sparse = _as_sparse(dense)
    if npz:
        from .npz import write_npz

        with replacing(name) as file:
            write_npz(file, sparse)
    else:
        sparse._stored.write(os.fsencode(name))
