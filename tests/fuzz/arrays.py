"""A target for atheris: .npy files, those of numpy.savez, and our own pass over a .mat file.

The first byte says how to wrap the rest, and the second what it is read for.
"""

import io
import os
import resource
import struct
import sys
import warnings
import zlib

import atheris

with atheris.instrument_imports(include=["sparsa", "zipfile"]):
    from sparsa._files import matlab, npz
    from sparsa._files.io import read_content
    from sparsa._files.request import ROLES, Request

from archives import DESCRIPTOR, PATH, as_zip

MATLAB_HEADER = b"MATLAB 5.0".ljust(124) + b"\0\1IM"


def check_matlab(elements):
    """Only our own pass, and not SciPy's reader."""
    try:
        matlab._check_elements(io.BytesIO(MATLAB_HEADER + elements))
    except ValueError as error:
        assert str(error).isprintable(), error


def check(data):
    if len(data) < 2:
        return
    wrapper, choice, rest = data[0] % 4, data[1], data[2:]
    if wrapper == 2:
        return check_matlab(rest)
    if wrapper == 3:
        packed = zlib.compress(rest, 1)
        return check_matlab(struct.pack("<II", 15, len(packed)) + packed)
    content = as_zip(rest) if wrapper else rest
    if not npz.is_zip(content) and not npz.is_npy(content):
        return
    os.ftruncate(DESCRIPTOR, 0)
    os.pwrite(DESCRIPTOR, content, 0)
    role = ROLES[choice % 5]
    request = Request(role, "_b" if role == "right_side" else "", "b" if choice // 5 % 2 else None)
    try:
        matrix, b = read_content(PATH, request)
    except ValueError as error:
        assert str(error).startswith(PATH), error
        return
    assert len(matrix.shape) == 2 and matrix.dtype.char in "fdFD" and matrix.dtype.isnative
    assert b is None or matrix.shape[0] in b.shape


if __name__ == "__main__":
    warnings.simplefilter("error")
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
