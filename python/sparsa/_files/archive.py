"""Tar archives, in which the SuiteSparse Matrix Collection ships its matrices.

A member is only ever read as a stream. Nothing is written under a name that an archive gives.
"""

from __future__ import annotations

import contextlib
import gzip
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO, Any, TypeVar

from .streams import check_expansion

_Matrix = TypeVar("_Matrix")

_GZIP_MARK = b"\x1f\x8b"
_MAX_HEADER_BYTES = 1 << 24  # docs/files.md states it
_PIECE_BYTES = 1 << 20
_MATRIX_FILE = re.compile(r"([^.].*)\.(mtx|mm|rb|hb|[rcipq][suhzr][ae])(\.gz)?", re.IGNORECASE)


class MissingPart(ValueError):
    """The archive is sound, but lacks the member."""


def is_tar(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a tar archive, plain or gzipped."""
    if head.startswith(_GZIP_MARK):
        try:
            head = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head, tarfile.BLOCKSIZE)
        except zlib.error:
            return False
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def _is_gzip(file: IO[bytes]) -> bool:
    mark = file.read(len(_GZIP_MARK))
    file.seek(0)
    return mark == _GZIP_MARK


def _check_size(size: int) -> None:
    """tarfile takes any, and may then go round in circles."""
    if size < 0:
        raise tarfile.ReadError("a member has a negative size")


class _Content:
    """A file's bytes after gunzipping. Their expansion counts from the bytes of `archive`."""

    def __init__(self, file: IO[bytes], archive: IO[bytes]) -> None:
        self._archive = archive
        self._stream = gzip.GzipFile(fileobj=file, mode="rb") if _is_gzip(file) else file
        self._header_bytes: int | None = None

    @contextlib.contextmanager
    def searching(self) -> Iterator[None]:
        """Meanwhile only headers are read, and tarfile keeps them all."""
        self._header_bytes = 0
        yield
        self._header_bytes = None

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, position: int) -> int:
        if self._header_bytes is not None:
            _check_size(position + 1 - self.tell())  # tarfile reads again the byte before a header
        if self._stream is self._archive:
            return self._stream.seek(min(position, self._stream.seek(0, os.SEEK_END)))
        if position < self.tell():
            return self._stream.seek(position)
        while self._take(min(position - self.tell(), _PIECE_BYTES)):
            pass
        return self.tell()

    def seekable(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        _check_size(size)
        if self._header_bytes is not None:
            self._header_bytes += size
            if self._header_bytes > _MAX_HEADER_BYTES:
                raise ValueError(
                    f"the archive's headers are past the limit of {_MAX_HEADER_BYTES >> 20} MiB; "
                    "unpack it first"
                )
        return self._take(size)

    def _take(self, size: int) -> bytes:
        content = self._stream.read(size)
        check_expansion(self._archive.tell(), self.tell())
        return content


def _find(archive: tarfile.TarFile, part: str, optional: bool) -> tarfile.TarInfo:
    """NAME/NAME<part>.mtx, as soon as it comes; else the one file that can be meant."""
    found: list[tuple[str, tarfile.TarInfo]] = []
    for member in archive:
        _check_size(member.size)
        path = PurePosixPath(member.name)
        # The holes of a sparse member are zeros that take no room, and text has none.
        plain = member.isfile() and not member.issparse()
        if plain and (match := _MATRIX_FILE.fullmatch(path.name)):
            # The collection's NAME_B is another matrix of the problem, and not its b.
            if optional and match[1].endswith(part.upper()):
                continue
            if match[1].casefold() == (path.parent.name + part).casefold():
                return member
            found.append((match[1].casefold(), member))
    if not found:
        raise MissingPart("the archive holds no matrix file, such as NAME/NAME.mtx or NAME/NAME.rb")

    # A folder that was renamed or left out: NAME is then what the other files' names extend.
    name, first = min(found, key=lambda each: len(each[0]))
    others = [stem for stem, member in found if member is not first]
    if all(stem.startswith(f"{name}_") for stem in others):
        # A lone file is meant, unless its folder's name shows that it is another part.
        folder = PurePosixPath(first.name).parent.name.casefold()
        if not others and not f"{name}_".startswith(f"{folder}_") and not (part and optional):
            return first
        for stem, member in found:
            if others and stem == name + part:
                return member
    names = ", ".join(repr(member.name) for _, member in found[:5])
    raise MissingPart(
        f"the archive holds no NAME/NAME{part}.mtx, but {names}{', ...' if found[5:] else ''}"
    )


def _open_member(content: Any, part: str, optional: bool) -> tuple[IO[bytes], str]:
    """Its bytes, and its name."""
    try:
        with content.searching():
            archive = tarfile.TarFile(fileobj=content)
            member = _find(archive, part, optional)
    except (IndexError, OverflowError, RecursionError) as error:  # tarfile lets these through
        raise tarfile.ReadError(f"a header makes no sense ({error})") from None
    stream = archive.extractfile(member)
    assert stream is not None
    return stream, member.name


def read_member(
    file: IO[bytes],
    name: str,
    part: str,
    parse: Callable[[IO[bytes], str, bytes], _Matrix],
    optional: bool = False,
) -> _Matrix:
    """The archive's matrix, or with a `part` such as "_b" that companion of it.

    `parse` gets the member's content, a name for its messages, and the bytes that came before.
    An `optional` part must have its own name: a lone file is not taken for it.
    """
    file.seek(0)
    content = _Content(file, file)
    label = None
    try:
        stream, member = _open_member(content, part, optional)
        label = f"{name}, member {member!r}"
        # A gzipped member is undone here, or each layer would have the whole limit to itself.
        text: Any = _Content(stream, file)
        head = text.read(len(_GZIP_MARK))
        if head == _GZIP_MARK:
            raise ValueError(f"{label}: it is compressed with gzip twice; unpack it first")
        matrix = parse(text, label, head)
        # gzip's checksum is at the very end.
        while content.read(_PIECE_BYTES):
            pass
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{name}: the archive is damaged or truncated: {error}") from None
    except ValueError as error:
        if label is not None and str(error).startswith(label):
            raise
        kind = MissingPart if isinstance(error, MissingPart) else ValueError
        raise kind(f"{name}: {error}") from None
    return matrix
