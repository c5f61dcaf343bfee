"""Files as streams of bytes, for the formats that the package itself reads and writes."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import IO

from .. import _core


def check_expansion(packed_bytes: int, inflated_bytes: int) -> None:
    if inflated_bytes > max(_core.free_inflated_bytes, _core.max_expansion * packed_bytes):
        raise ValueError(
            f"the data expands more than {_core.max_expansion} times, which is the limit past "
            f"{_core.free_inflated_bytes >> 20} MiB; if it is sound, store it without compression"
        )


@contextlib.contextmanager
def naming_failures(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise OSError(error.errno, f"cannot write {path}: {cause}") from None


@contextlib.contextmanager
def drafting(path: str, suffix: str = ".tmp") -> Iterator[_core.OutputFile]:
    """A draft, which takes the place of `path` only if the block ends well."""
    output = _core.OutputFile(os.fsencode(path), os.fsencode(suffix))
    try:
        yield output
        output.finish()
    finally:
        output.discard()


@contextlib.contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """Such a draft, as a Python file."""
    with (
        naming_failures(path),
        drafting(path) as output,
        open(output.descriptor(), "wb", closefd=False) as file,
    ):
        yield file
