"""Tar archives, in which the SuiteSparse Matrix Collection ships its matrices.

A member is only ever read as a stream. Nothing is written under a name that an archive gives.
"""

from __future__ import annotations

import gzip
import os
import re
import tarfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import IO, Any, TypeVar

from ._streams import check_expansion

_Matrix = TypeVar("_Matrix")

_GZIP_MARK = b"\x1f\x8b"
_MATRIX_FILE = re.compile(r"([^.].*)\.(mtx|mm|rb|hb|[rcipq][suhzr][ae])(\.gz)?", re.IGNORECASE)


def is_tar(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a tar archive, plain or gzipped."""
    if head.startswith(_GZIP_MARK):
        try:
            head = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head, tarfile.BLOCKSIZE)
        except zlib.error:
            return False
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


class _Content:
    """An archive's bytes after gunzipping. It refuses to go past the limit on expansion."""

    def __init__(self, file: IO[bytes]) -> None:
        self._packed_size = file.seek(0, os.SEEK_END)
        file.seek(0)
        packed = file.read(2) == _GZIP_MARK
        file.seek(0)
        self._stream = gzip.GzipFile(fileobj=file, mode="rb") if packed else file

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, position: int) -> int:
        check_expansion(self._packed_size, position)
        return self._stream.seek(position)

    def seekable(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        check_expansion(self._packed_size, self.tell() + size)
        return self._stream.read(size)


def _find(archive: tarfile.TarFile, part: str) -> tarfile.TarInfo:
    """NAME/NAME<part>.mtx, as soon as it comes; else the one file that can be meant."""
    found: list[tuple[str, tarfile.TarInfo]] = []
    for member in archive:
        path = PurePosixPath(member.name)
        if member.isfile() and (match := _MATRIX_FILE.fullmatch(path.name)):
            if match[1].casefold() == (path.parent.name + part).casefold():
                return member
            found.append((match[1].casefold(), member))
    if not found:
        raise ValueError("the archive holds no matrix file, such as NAME/NAME.mtx or NAME/NAME.rb")

    # A folder that was renamed or left out: NAME is then what the other files' names extend.
    name, first = min(found, key=lambda each: len(each[0]))
    others = [stem for stem, member in found if member is not first]
    if all(stem.startswith(f"{name}_") for stem in others):
        # A lone file is meant, unless its folder's name shows that it is another part.
        folder = PurePosixPath(first.name).parent.name.casefold()
        if not others and not f"{name}_".startswith(f"{folder}_"):
            return first
        for stem, member in found:
            if others and stem == name + part:
                return member
    names = ", ".join(repr(member.name) for _, member in found[:5])
    raise ValueError(
        f"the archive holds no NAME/NAME{part}.mtx, but {names}{', ...' if found[5:] else ''}"
    )


def read_member(
    file: IO[bytes], name: str, part: str, parse: Callable[[IO[bytes], str], _Matrix]
) -> _Matrix:
    """The archive's matrix, or with a `part` such as "_b" that companion of it.

    `parse` gets the member's content and a name for its messages.
    """
    content: Any = _Content(file)
    label = None
    try:
        with tarfile.open(fileobj=content, mode="r:") as archive:
            member = _find(archive, part)
            stream = archive.extractfile(member)
            assert stream is not None
            label = f"{name}, member {member.name!r}"
            matrix = parse(stream, label)
        # gzip's checksum is at the very end.
        while content.read(1 << 20):
            pass
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{name}: the archive is damaged or truncated: {error}") from None
    except ValueError as error:
        if label is not None and str(error).startswith(label):
            raise
        raise ValueError(f"{name}: {error}") from None
    return matrix
