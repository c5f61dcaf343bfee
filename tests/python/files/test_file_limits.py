"""Small files that state or expand to great sizes, each read by a process with little memory."""

import gzip
import io
import json
import struct
import tarfile
import zipfile
import zlib

import numpy as np

from support import run_python

READ_UNDER_A_CAP = """
import json, resource, sys
import sparsa, sparsa._files.archive, sparsa._files.npz

with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + (384 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        outcome = str(sparsa.read(path).shape)
    except (ValueError, MemoryError) as error:
        outcome = f"{type(error).__name__}: {error}"
    print(json.dumps(outcome), flush=True)
"""
MIB = 1 << 20
MOST = 2**31 - 1
COMMENT = b"%" * (MIB - 1) + b"\n"
EXPANDS = "expands more than 500 times"


def market(size, kind="coordinate real general", entry="1 1 1"):
    return f"%%MatrixMarket matrix {kind}\n{size}\n{entry}\n".encode()


def boeing(rows, cols, count):
    return f"title\n3 1 1 1\npua {rows} {cols} {count}\n(2I20) (1I2)\n1 {count + 1}\n1\n".encode()


def packed(content, times=1, level=9):
    return gzip.compress(content, level) * times


def header(name, size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def tar(name, content):
    return header(name, len(content)) + content + bytes(-len(content) % 512)


def sparse_tar():
    """Its member is an empty gzip stream and then a hole, which reads as gzip's padding."""
    member = tarfile.TarInfo("m/m.mtx")
    member.size = len(content := packed(b""))
    member.pax_headers = {"GNU.sparse.map": f"0,{member.size}", "GNU.sparse.realsize": f"{2**60}"}
    return member.tobuf() + content.ljust(512, b"\0")


def npz(method=zipfile.ZIP_DEFLATED, **arrays):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
    return file.getvalue()


def zip_of_zeros(mebibytes, stated):
    """One member, made of a repeated piece since deflating it all would take seconds."""
    packer = zlib.compressobj(9, wbits=-15)
    data = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)) * mebibytes + b"\3\0"
    name = b"format.npy"
    common = struct.pack("<5H3L2H", 20, 0, 8, 0, 33, 0, len(data), stated, len(name), 0)
    local, listed = b"PK\3\4" + common + name + data, b"PK\1\2\24\0" + common + bytes(14) + name
    return (
        local + listed + b"PK\5\6" + struct.pack("<4H2LH", 0, 0, 1, 1, len(listed), len(local), 0)
    )


def no_blocks(height, width):
    arrays = dict(data=np.ones((0, height, width)), indices=np.zeros(0, int), indptr=[0, 0])
    return npz(format="bsr", shape=(height, width), **arrays)


def files():
    """Each one's content, and words of what reading it gives."""
    small, comments = market("1 1 1"), packed(COMMENT, 1000)
    one = dict(format="coo", data=[1.0], row=[0], col=[0])
    return {
        "rows": (market(f"{MOST} 1 1"), "an entry for every 1024"),
        "columns": (market(f"1 {MOST + 1} 1"), "limit of 2^31 - 1"),
        "the most columns": (market(f"1 {MOST} 1"), f"(1, {MOST})"),
        "the most empty rows": (market(f"{2**27} 1 1"), "MemoryError: cannot read"),
        "entries": (market(f"{MOST} {MOST} {2**40 + 1}"), "limit of 2^40"),
        "absent entries": (market(f"{MOST} {MOST} {2**40}"), "ends after 1 of"),
        "array": (market(f"{MOST} {MOST}", "array real general", "1"), "limit of 2^40"),
        "absent array": (market(f"{MIB} {MIB}", "array real symmetric", "1"), "ends after 1 of"),
        "empty array": (market(f"0 {MOST}", "array real general", ""), f"(0, {MOST})"),
        "line": (packed(small) + packed(b"1" * MIB, 4000), "longer than the limit"),
        "UTF-16 line": (packed(b"%\0" * MIB, 2000), "longer than the limit"),
        "gzip": (packed(small) + comments, EXPANDS),
        "Boeing rows": (boeing(MOST, 1, 1), "an entry for every 1024"),
        "Boeing entries": (boeing(1, 1, 2**40 + 1), "limit of 2^40"),
        "Boeing absent columns": (boeing(1, MOST, 1), "column pointers"),
        "Boeing absent entries": (boeing(MOST, 1, 2**40), "ends after 1 of"),
        "Boeing gzip": (packed(boeing(1, 1, 1)) + packed(b" " * MIB + b"\n", 4000), EXPANDS),
        "tar rows": (tar("m/m.mtx", market(f"{MOST} 1 1")), "an entry for every 1024"),
        "tar line": (tar("m/m.mtx", small + b"1" * 2 * MIB), "longer than the limit"),
        "tar member": (packed(header("m/m.mtx", 2**40) + small) + comments, EXPANDS),
        "tar other member": (packed(header("m/notes", 2**40)) + comments, EXPANDS),
        "tar gzipped member": (packed(tar("m/m.mtx", packed(COMMENT, 2000, 1))), EXPANDS),
        "tar member gzipped twice": (tar("m/m.mtx", packed(comments)), "gzip twice"),
        "tar absent member": (header("m/notes", 2**80), "damaged or truncated"),
        "tar cut short": (packed(header("m/notes", 2**40)), "damaged or truncated"),
        # A patched tarfile takes this header for the end, and then the archive lacks a matrix.
        "tar negative size": (tar("a", b"") + header("m/notes", -512), "archive"),
        "tar matrix of negative size": (header("m/m.mtx", -1) + bytes(1024), "damaged"),
        "tar long name": (header("name", 200 * MIB, tarfile.GNUTYPE_LONGNAME), "limit of 16 MiB"),
        "tar many members": (packed(header("a", 0) * 2048, 250), "limit of 16 MiB"),
        "tar chain of names": (header("a", 0, tarfile.GNUTYPE_LONGNAME) * 2000, "damaged"),
        "tar hole": (sparse_tar(), "no matrix file"),
        "npz rows": (npz(shape=(MOST, 1), **one), "an entry for every 1024"),
        "npz vector": (npz(shape=(MOST,), **one), "an entry for every 1024"),
        "npz columns": (npz(shape=(1, MOST + 1), **one), f"from 0 to {MOST}"),
        "npz the most empty rows": (npz(shape=(2**27, 1), **one), "MemoryError: cannot read"),
        "npz tall blocks": (no_blocks(MOST, 1), "an entry for every 1024"),
        "npz wide blocks": (no_blocks(1, MOST), f"(1, {MOST})"),
        "npz zip": (zip_of_zeros(4000, 4000 * MIB), EXPANDS),
        "npz understated": (zip_of_zeros(4000, 100), "damaged"),
        "npz overstated": (zip_of_zeros(1, 200 * MIB), "too short for the size"),
        "npz bzip2": (npz(zipfile.ZIP_BZIP2, shape=(1, 1), **one), "NumPy does not write"),
    }


def test_no_file_takes_more_than_it_holds(tmp_path):
    cases = files()
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    paths = [tmp_path / name for name in cases]
    result = run_python("-c", READ_UNDER_A_CAP, *paths, OMP_NUM_THREADS="2", MALLOC_ARENA_MAX="1")
    assert (result.returncode, result.stderr) == (0, "")
    outcomes = dict(zip(cases, map(json.loads, result.stdout.splitlines()), strict=True))
    assert {name: text for name, text in outcomes.items() if cases[name][1] not in text} == {}
    assert all(text.startswith("(") or name in text for name, text in outcomes.items())


def test_an_archive_that_leaves_no_room_for_a_thread(tmp_path):
    (tmp_path / "m.tar").write_bytes(tar("m/m.mtx", market("1 1 1")) + bytes(1024))
    script = "import threading; threading.stack_size(1 << 30)" + READ_UNDER_A_CAP
    result = run_python("-c", script, tmp_path / "m.tar")
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout).startswith(f"MemoryError: cannot read {tmp_path}/m.tar")
