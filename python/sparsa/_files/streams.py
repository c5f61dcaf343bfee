"""Files as streams of bytes, for the formats that the package itself reads and writes."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from typing import IO

# The limits of the core's readers. docs/files.md states them.
_FREE_INFLATED_BYTES = 1 << 28
_MAX_EXPANSION = 500


def check_expansion(packed_bytes: int, inflated_bytes: int) -> None:
    if inflated_bytes > max(_FREE_INFLATED_BYTES, _MAX_EXPANSION * packed_bytes):
        raise ValueError(
            f"the data expands more than {_MAX_EXPANSION} times, which is the limit past "
            f"{_FREE_INFLATED_BYTES >> 20} MiB; if it is sound, store it without compression"
        )


def require_writable(path: str) -> None:
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def take_permissions(file: int | str, old: os.stat_result) -> None:
    """Where the system allows it: not every user or file system can."""
    for user in (-1, old.st_uid):
        with contextlib.suppress(OSError):
            os.chown(file, user, old.st_gid)
    with contextlib.suppress(OSError):
        os.chmod(file, old.st_mode & 0o777)


@contextlib.contextmanager
def naming_failures(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise OSError(error.errno, f"cannot write {path}: {cause}") from None


@contextlib.contextmanager
def _draft_for(target: str, old: os.stat_result | None) -> Iterator[IO[bytes]]:
    if old is not None:
        require_writable(target)
    draft = os.path.join(os.path.dirname(target), f".sparsa-{os.urandom(8).hex()}.tmp")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            if old is not None:
                take_permissions(descriptor, old)
                os.fsync(descriptor)  # or a power cut could lose the old content and the new
        os.replace(draft, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


@contextlib.contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `path` only if the block ends well."""
    with naming_failures(path):
        old = os.stat(path) if os.path.exists(path) else None
        if old is None or stat.S_ISREG(old.st_mode):
            with _draft_for(os.path.realpath(path), old) as file:
                yield file
        else:
            with open(path, "wb") as file:
                yield file
