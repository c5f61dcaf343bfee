"""A target for atheris: the readers of .npz files and tar archives.

Checksums would stop nearly every mutation at the door. So the first byte says how to wrap the rest:
not at all, as the arrays of a sound zip, as a tar archive whose checksums are put right, or as
choices from which sound arrays are made.
"""

import gzip
import io
import math
import os
import resource
import sys
import warnings

import atheris
import numpy as np

with atheris.instrument_imports(include=["sparsa", "tarfile", "zipfile"]):
    import zipfile

    import sparsa
    from sparsa._files import archive, npz


def as_zip(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        members = dict(piece.partition(b"=")[::2] for piece in content.split(b"@@"))
        for name, array in members.items():
            zipped.writestr(f"{ascii(name)[2:-1]}.npy", array)
    return file.getvalue()


def as_tar(content):
    blocks = [bytearray(content[at : at + 512]) for at in range(0, len(content), 512)]
    for block in blocks:
        if block[257:262] == b"ustar":
            block[148:156] = b" " * 8
            block[148:156] = b"%06o\0 " % sum(block)
    return b"".join(blocks)


def as_gzipped_tar(content):
    return gzip.compress(as_tar(content), 1, mtime=0)


def as_arrays(content):
    choices = iter(content)

    def pick(*options):
        return options[next(choices, 0) % len(options)]

    def array(shape, *types):
        shape = pick(*[shape] * 12, shape[1:], (0, *shape[1:]), (3, *shape[1:]))
        numbers = [
            pick(0, 1, 2, 3, -1, 2**31 - 1, 2**31, -(2**63)) for _ in range(math.prod(shape))
        ]
        with np.errstate(all="ignore"):
            return np.array(numbers, np.int64).reshape(shape).astype(pick(*types), pick("C", "F"))

    def indices(*shape):
        return array(shape, "i4", "i8", ">i4", "i1", "u2", "u4", "u8")

    form, count = pick("csr", "csc", "coo", "bsr", "dia"), pick(0, 1, 2, 3)
    arrays = {"format": form, "shape": indices(pick(2, 1))}
    further = [pick(1, 2, 0) for _ in range({"bsr": 2, "dia": 1}.get(form, 0))]
    arrays["data"] = array((count, *further), "f8", ">f4", "f2", "g", "c8", ">c16", "G", "?", "u8")
    index_names = {"coo": pick(["row", "col"], ["coords"]), "dia": ["offsets"]}
    for name in index_names.get(form, ["indices"]):
        arrays[name] = indices(pick(2, 1), count) if name == "coords" else indices(count)
    arrays["indptr"] = indices(pick(1, 2, 3, 4))
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


WRAPPERS = [bytes, as_zip, as_tar, as_gzipped_tar, as_arrays]
DESCRIPTOR = os.memfd_create("archive")
PATH = f"/dev/fd/{DESCRIPTOR}"


def read(content):
    os.ftruncate(DESCRIPTOR, 0)
    os.pwrite(DESCRIPTOR, content, 0)
    return sparsa.read(PATH)


def check_matrix(matrix):
    values, columns, offsets = arrays = matrix._host_arrays()
    rows, cols = matrix.shape
    assert (len(offsets), offsets[0], offsets[-1]) == (rows + 1, 0, len(values))
    places = np.repeat(np.arange(rows), np.diff(offsets)) * cols + columns
    assert (np.diff(places) > 0).all() and ((columns >= 0) & (columns < cols)).all()
    file = io.BytesIO()
    npz.write_npz(file, matrix)
    again = read(file.getvalue())
    assert again.shape == matrix.shape
    assert [a.tobytes() for a in again._host_arrays()] == [a.tobytes() for a in arrays]


def check(data):
    content = WRAPPERS[data[0] % len(WRAPPERS)](data[1:]) if data else b""
    if not npz.is_zip(content) and not archive.is_tar(content):
        return
    try:
        matrix = read(content)
    except ValueError as error:
        assert str(error).startswith(PATH), error
        return
    except MemoryError as error:
        assert ", member " in str(error), error  # only text keeps the real limit on rows
        return
    if isinstance(matrix, sparsa.Csr) and matrix.shape[0] < 1000:
        check_matrix(matrix)


if __name__ == "__main__":
    warnings.simplefilter("error")
    # So that a sound file of many rows takes no time.
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    sparsa._core.free_rows = 1 << 16
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
