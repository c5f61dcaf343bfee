"""Matrix files. Those of NumPy and MATLAB and archives are the package's, and the rest the core's.

Their modules are imported on first use, since they would double the time of `import sparsa`.
"""

from __future__ import annotations

import contextlib
import functools
import os
import re
import threading
import types
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays.dense import Dense
from .._arrays.memory import to_numpy
from .._arrays.operand import Operands
from .._matrices.sparse import Coo, Csr, is_sparse
from .._support.progress import reading
from .request import ROLES, SYMMETRIES, Content, Request
from .streams import replacing

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_HEAD_BYTES = 1 << 12
_PIECE_BYTES = 1 << 20

_OTHER_FORMAT = re.compile(
    r"\.(mat|h5|hdf5|rb|hb|[rc][suhz]a|tar|tgz|zip|bz2|xz|zst|(np[yz]|csv)(?=\.gz))(\.gz)?\Z",
    re.IGNORECASE,
)


def _decoded(path: _Path) -> str:
    name = os.fsdecode(path)
    if "\0" in name:
        raise ValueError(f"the path {path!r} holds a null byte")
    return name


def _read_text(path: str, request: Request) -> Content:
    symmetry = None if request.symmetry is None else SYMMETRIES.index(request.symmetry)
    name = os.fsencode(request.name or "")
    matrix, rhs = _core.read(os.fsencode(path), ROLES.index(request.role), name, symmetry)
    b = None if rhs is None else np.asarray(Dense._adopt(rhs))
    if isinstance(matrix, _core.Csr):
        return Content(Csr._adopt(matrix), b)
    return Content(np.asarray(Dense._adopt(matrix)), b)


def _read_text_stream(request: Request, stream: IO[bytes], name: str, head: bytes) -> Content:
    """Feed `head` and then `stream` to the core through a pipe, so that no copy is stored."""
    import shutil

    outlet, inlet = os.pipe()
    path = f"/dev/fd/{outlet}"
    outcome: list[Any] = []

    def parse() -> None:
        try:
            outcome.append(_read_text(path, request))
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
    content: Content = outcome[0]
    return content


def _read_archive(file: IO[bytes], name: str, request: Request) -> Content:
    from .archive import MissingPart, read_member

    content = read_member(file, name, request.part, functools.partial(_read_text_stream, request))
    if request.role == "system" and content.rhs is None:
        parse = functools.partial(_read_text_stream, Request("right_side"))
        with contextlib.suppress(MissingPart):
            return Content(content.matrix, read_member(file, name, "_b", parse, True).matrix)
    return content


def read_content(path: _Path, request: Request) -> Content:
    """As `read`, but for any role."""
    import shutil
    import tempfile

    from .archive import is_tar
    from .matlab import is_matlab, read_matlab
    from .npz import is_npy, is_zip, read_npy, read_npz

    name = _decoded(path)
    with contextlib.ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(reading(name))
        except OSError:
            # The core says why, finds hypre's parts, or reads a descriptor that cannot be opened.
            return _read_text(name, request)
        head = file.read(_HEAD_BYTES)
        readers = (is_zip, read_npz), (is_npy, read_npy), (is_matlab, read_matlab)
        reader = next((reader for is_its, reader in readers if is_its(head)), None)
        if reader is None and not is_tar(head):
            if file.seekable():
                return _read_text(name, request)
            return _read_text_stream(request, file, name, head)
        if not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            file.write(head)
            shutil.copyfileobj(pipe, file, _PIECE_BYTES)
        if reader is None:
            return _read_archive(file, name, request)
        try:
            if request.symmetry not in (None, "general"):
                raise ValueError("this format stores the whole matrix, so takes no symmetry")
            return reader(file, request)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        except MemoryError as error:
            raise MemoryError(f"cannot read {name}: {error}") from None


def read(
    path: _Path, *, name: str | None = None, symmetry: str | None = None
) -> Csr | NDArray[Any]:
    """Read a matrix file, whose content decides the format.

    It is Matrix Market, Rutherford-Boeing or Harwell-Boeing; what PETSc, hypre, AMGX, Abaqus,
    MATLAB, NumPy or SciPy saved; triplets or columns of text; or a .tar.gz of the SuiteSparse
    Matrix Collection. A sparse file gives a Csr on the host, and a dense one a 2-D NumPy array.
    Both are float64 or complex128, unless NumPy or MATLAB stored single precision.

    `name` picks one array of a file that holds several. `symmetry` says what a file of one
    triangle means: "symmetric", "hermitian", "skew-symmetric", or "general" if it is all there is.
    """
    return read_content(path, Request(name=name, symmetry=symmetry)).matrix


def _as_sparse(array: _core.Array) -> Csr:
    dense = to_numpy(array)
    return Csr(dense[:, None] if dense.ndim == 1 else dense)


def check_output_name(name: str) -> None:
    """Refuse a name under which other programs would expect another format."""
    if ending := _OTHER_FORMAT.search(name):
        raise ValueError(
            f"cannot write {name}: sparsa writes no {ending[0]} files; "
            "use .mtx, .mtx.gz, .npz, .npy or .csv"
        )


def _starts_like_indices(columns: NDArray[Any]) -> bool:
    """Whether the reader, which allows for a few bad indices, might take these for a list."""
    rows, width = columns.shape
    if width < 2:
        return False
    fractions = np.count_nonzero(columns[:, 0] != np.floor(columns[:, 0].real))
    return bool(fractions < rows and fractions <= 1 + rows // 100)


def write_plain(name: str, array: NDArray[Any]) -> None:
    """As .npy, or as columns of text, under the comment "# dense" only if they need it."""
    with replacing(name) as file:
        if name.lower().endswith(".npy"):
            # Given a real file, NumPy would ask for its position, which a pipe lacks.
            np.save(types.SimpleNamespace(write=file.write), array)
            return
        columns = array if array.ndim == 2 else array[:, None]
        cell = "%.16e%+.16ej" if array.dtype.kind == "c" else "%.16e"
        separator = {".csv": ",", ".tsv": "\t"}.get(name[-4:].lower(), " ")
        header = "dense" if _starts_like_indices(columns) else ""
        np.savetxt(file, columns, [cell] * columns.shape[1], separator, header=header)


def write(path: _Path, matrix: Any) -> None:
    """Write a sparse matrix or a dense array, in the format that the name calls for.

    A name that ends in ".npz" gives a file for `scipy.sparse.load_npz`, which is always sparse.
    ".npy" and ".csv" are for dense arrays. A name that promises another format, such as ".bz2", is
    refused. Any other gives Matrix Market, gzipped if it ends in ".gz". Values read back to the
    same bits. An existing file is replaced only once the new one is whole.
    """
    name = _decoded(path)
    check_output_name(name)
    npz = name.lower().endswith(".npz")
    plain = name.lower().endswith((".npy", ".csv"))
    if is_sparse(matrix):
        if plain:
            raise ValueError(f"cannot write {name}: the matrix is sparse; use .mtx or .npz")
        sparse = matrix if isinstance(matrix, Coo) else Csr(matrix)
    else:
        with Operands() as operands:
            dense = operands.take(matrix, "the matrix", 1, 2).values()
            if plain:
                write_plain(name, to_numpy(dense))
                return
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
