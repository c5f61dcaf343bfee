"""Files that PETSc, hypre, AMGX, Abaqus and MATLAB save, and formats that are not read."""

import gzip
import os
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import sparsa
from exports import GENERAL, SYMMETRIC, B, amgx, dense, petsc, read, same, triplets, write_hypre
from support import DATA, listed

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


@pytest.mark.parametrize("row", listed("exports"))
def test_what_the_programs_themselves_wrote(row):
    matrix = dense(sparsa.read(DATA / "exports" / row["file"]))
    assert "{}x{}".format(*matrix.shape) == row["shape"]
    assert matrix.sum() == pytest.approx(float(row["sum"]))
    if "abaqus" in row["file"]:
        assert matrix[0, 1] == matrix[1, 0] == 9.397926741520725e12
    if "amgx" in row["file"]:
        b = sparsa.read(DATA / "exports" / row["file"], name="b")
        assert b.sum() == pytest.approx(24.14213562373095)


@pytest.mark.parametrize("integer", [">i4", ">i8"])
@pytest.mark.parametrize("factor", [1.0, 1 + 2j])
def test_petsc(integer, factor):
    a, b, block = GENERAL * factor, B * factor, np.arange(6).reshape(3, 2) * factor
    indices = np.array([1211218, 2, 5, 7], integer).tobytes()
    same(read(petsc(a, integer=integer)), a)
    same(read(petsc(b, integer=integer)), b)
    same(read(petsc(block, integer=integer)), block)
    both = petsc(b, a, integer=integer) + indices + petsc(2 * b, integer=integer)
    same(read(gzip.compress(both)), a)
    same(read(both, name="v2"), 2 * b)


def test_petsc_asks_which_of_several():
    content = petsc(GENERAL, SYMMETRIC, B)
    with pytest.raises(ValueError, match=r"A1 \(6 x 6\), A2 \(6 x 6\), v1 \(6 x 1\); say which"):
        read(content)
    same(read(content, name="A2"), SYMMETRIC)
    with pytest.raises(ValueError, match='holds no "K", but A1'):
        read(content, name="K")


@pytest.mark.parametrize("block", [1, 2, 3])
def test_petscs_symmetric_storage_is_not_taken_for_a_triangular_matrix(block):
    nodes = np.arange(6) // block
    upper = sp.csr_array(SYMMETRIC.toarray() * (nodes[:, None] <= nodes))
    upper = upper.tobsr((block, block)).tocsr()  # PETSc stores the zeros of a block
    with pytest.raises(ValueError, match=r"one triangle.*--symmetry"):
        read(petsc(upper))
    same(read(petsc(upper), symmetry="symmetric"), SYMMETRIC)
    same(read(petsc(upper), symmetry="general"), upper)


def test_a_petsc_file_cut_anywhere_is_refused():
    content = petsc(GENERAL)
    for size in range(4, len(content)):
        with pytest.raises(ValueError, match="truncated"):
            read(content[:size])


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        ([1211216, 2**31, 1, 0], "rows, 2147483648, is past the limit"),
        ([1211216, 9, 9, 2**41], "entries, 2199023255552, is past the limit"),
        ([1211216, 2**31 - 1, 9, 1], "an entry for every 1024"),
        ([1211216, 2**30, 2**30, -1], r"limit of 2\^40"),
        ([1211216, 2**30, 2**30, 2**39], "truncated"),
        ([1211214, 2**31 - 1], "truncated"),
        ([1211216, 1, 1, 1, 2], "rows hold 2 entries"),
        ([1211216, 1, 1, 1, 1, 1], "column index 1 in row 0"),
        ([1211216, 1, -1, 1], "negative"),
        ([1211219, 1], "no matrix or vector"),
    ],
)
def test_bad_petsc(numbers, cause):
    with pytest.raises(ValueError, match=f"^file: .*{cause}"):
        read(np.array(numbers, ">i8").tobytes())


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("cuts", [(0, 6), (0, 3, 3, 6), (0, 0, 1, 6, 6)])
def test_hypre_by_any_part_or_by_the_stem(base, cuts):
    for stem, content in (("IJ.A", GENERAL), ("IJ.b", B)):
        write_hypre(stem, content, cuts, base)
        for name in (stem, *(f"{stem}.{rank:05}" for rank in range(len(cuts) - 1))):
            same(sparsa.read(name), content)


def test_hypres_one_part_under_another_name():
    for content in (GENERAL, B):
        write_hypre("IJ", content, (0, 6))
        same(read(Path("IJ.00000").read_text()), content)
    write_hypre("IJ", GENERAL)
    for rank in (0, 2):
        with pytest.raises(ValueError, match="one of hypre's parts"):
            read(Path(f"IJ.0000{rank}").read_text())


def test_hypres_parts_must_fit():
    for rank in (0, 1, 2):
        write_hypre("A", GENERAL, (0, 2, 4, 6))
        os.remove(f"A.0000{rank}")
        with pytest.raises(ValueError, match=f"the part A.0000{rank} is missing"):
            sparsa.read(f"A.0000{(rank + 1) % 3}")
    write_hypre("A", GENERAL, (0, 2, 4, 6))
    write_hypre("A", GENERAL, (0, 3, 6))
    with pytest.raises(ValueError, match=r"A.00002, line 1: .*another run"):
        sparsa.read("A")
    Path("A.00001").write_text("3 5 3 5\n3 3 1\n1 1 1\n")
    with pytest.raises(ValueError, match=r"A.00001, line 3: the row index 1 is out of range"):
        sparsa.read("A")
    Path("A.00001").write_text("")
    with pytest.raises(ValueError, match=r"A.00001, line 1: expected the range"):
        sparsa.read("A")
    with pytest.raises(ValueError, match="an entry for every 1024"):
        read("0 2000000000 0 2000000000\n0 0 1\n")


@pytest.mark.parametrize("lengths", [[], [6]])
@pytest.mark.parametrize("end", ["\n", "\r\n\r\n", "\r"])
def test_amgx(lengths, end):
    text = amgx(GENERAL, "1 1 sorted RHS solution", *lengths, *B, *lengths, *-B).replace("\n", end)
    same(read(text), GENERAL)
    same(read(text, name="b"), B)
    same(read(text, name="x"), -B)


def test_amgx_from_zero_and_with_its_diagonal_apart():
    same(read(amgx(GENERAL, "base0", base=0)), GENERAL)
    blocks = [GENERAL[k : k + 2, k : k + 2].toarray() for k in (0, 2, 4)]
    rest = sp.csr_array(GENERAL - sp.block_diag(blocks))
    lines = [" ".join(map(str, block.ravel())) for block in blocks]
    text = amgx(rest, "2 2 diagonal rhs", *lines, 6, *B)
    same(read(text), GENERAL)
    same(read(text, name="b"), B)
    same(read(amgx(GENERAL, "rhs")), GENERAL)


def test_amgx_of_many_blocks_of_text():
    a, b = sp.csr_array(sp.diags(np.arange(1.0, 150_001))), np.arange(150_000) / 2
    Path("file").write_text(text := amgx(a, "rhs", len(b), *b))
    assert (sparsa.read("file").to_scipy() != a).nnz == 0
    same(sparsa.read("file", name="b"), b)
    with pytest.raises(ValueError, match=r"line 300005: .*\"x\""):
        read(text + "x\n")


@pytest.mark.parametrize("kept", [1, 5, 6])
def test_amgx_with_b_cut_short(kept):
    with pytest.raises(ValueError, match="truncated"):
        read(amgx(GENERAL, "rhs", *[6, *B][:kept]))


def test_abaqus():
    labels = ["3,1", "3,2", "3,6", "10,1", "10,2", "-1,1"]

    def text(matrix):
        coo = sp.coo_array(matrix)
        entries = zip(coo.row, coo.col, coo.data, strict=True)
        return "".join(f"{labels[i]}, {labels[j]}, {v:.15e}\r\n" for i, j, v in entries)

    same(read(text(GENERAL)), GENERAL)
    same(read(text(sp.tril(SYMMETRIC))), SYMMETRIC)
    mixed = sp.lil_array(sp.tril(SYMMETRIC))
    mixed[0, 1], mixed[1, 0] = mixed[1, 0], 0
    same(read(text(mixed)), SYMMETRIC)
    same(read(text(sp.tril(GENERAL)), symmetry="general"), sp.tril(GENERAL))
    with pytest.raises(ValueError, match="line 17: the degree of freedom 0 is out of range"):
        read(text(GENERAL) + "3,0, 3,1, 1\n")


@pytest.mark.parametrize("compressed", [False, True])
def test_matlab(compressed):
    def saved(**variables):
        scipy.io.savemat("a.mat", variables, do_compression=compressed)
        return "a.mat"

    same(sparsa.read(saved(K=GENERAL * 1j, b=B, n=6, note="text", cell=[[], "a"])), GENERAL * 1j)
    same(sparsa.read("a.mat", name="b").T, B)
    same(sparsa.read(saved(K=GENERAL.toarray().astype(int), b=B)), np.trunc(GENERAL.toarray()))
    same(sparsa.read(saved(K=GENERAL != 0)), 1.0 * (GENERAL != 0))
    problem = {"name": "a/b", "A": GENERAL, "Zeros": SYMMETRIC, "aux": {"coord": np.ones((6, 2))}}
    same(sparsa.read(saved(Problem=problem)), GENERAL)
    same(sparsa.read("a.mat", name="coord"), np.ones((6, 2)))
    with pytest.raises(ValueError, match=r"a.mat: it holds K \(6 x 6\), M \(6 x 6\); say which"):
        sparsa.read(saved(K=GENERAL, M=SYMMETRIC, b=B))
    same(sparsa.read("a.mat", name="M"), SYMMETRIC)
    with pytest.raises(ValueError, match="holds no 'Q', but K"):
        sparsa.read("a.mat", name="Q")
    with pytest.raises(ValueError, match="truncated"):
        read(Path("a.mat").read_bytes()[:-9])
    with pytest.raises(ValueError, match="no array of numbers"):
        sparsa.read(saved(note="text"))
    with pytest.raises(ValueError, match="an entry for every 1024"):
        sparsa.read(saved(K=sp.csc_array((2**31 - 1, 2))))


def test_a_damaged_mat_file_does_not_crash_scipy():
    scipy.io.savemat("a.mat", {"Problem": {"A": GENERAL, "name": "a", "b": B}})
    content, refused = Path("a.mat").read_bytes(), 0
    for position in range(128, len(content), 4):
        for offset, byte in ((0, 0), (0, 5), (0, 255), (1, 9)):
            damaged = bytearray(content)
            damaged[position + offset] = byte
            try:
                assert read(bytes(damaged)).ndim == 2
            except ValueError:
                refused += 1
    assert refused > 100


def test_a_mat_file_that_expands_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(sparsa._core, "free_inflated_bytes", 1 << 20)
    packed = zlib.compress(bytes(8 << 20))
    head = b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed))
    with pytest.raises(ValueError, match="expands more than 500 times"):
        read(head + packed)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "7.3.*-v7"),
        (pickle.dumps([1.5]), "pickle"),
        (b"%PDF-1.7\n%\xe2\xe3\n1 0 obj\n", "PDF"),
        (b"%%NVAMGBinary\n\1\0\0\0", "AMGX's binary"),
        (struct.pack("<3q", 1, 4, 8), "hypre's binary"),
        (b"Mat Object: 1 MPI process\n  type: seqaij\nrow 0: (0, 4.)\n", "PETSc's text.*binary"),
        (b"**\n** ELEMENT NUMBER 1\n*USER ELEMENT, NODES=2\n1, 2\n", "Abaqus's element"),
        (b"# Created by Octave 8\n# name: A\n1 1 1\n", "Octave"),
        (b"<!DOCTYPE html>\n<p>Not found", "web page"),
        (gzip.compress(b"\x93NUMPY\1\0"), "NumPy's .npy"),
        (np.arange(99.0).tobytes(), "binary"),
        (np.arange(1, 99, dtype="<i4").tobytes(), "binary"),
        pytest.param(b"\xc8\1" * (1 << 20), "binary", id="long"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_format_that_is_not_read_is_named(content, name):
    with pytest.raises(ValueError, match=f"^file: the file is .*{name}") as caught:
        read(content)
    assert "\\x" not in str(caught.value)


def test_matlabs_oldest_format_is_named():
    for matrix in (GENERAL, 1j * B):
        scipy.io.savemat("a.mat", {"stiffness": matrix}, format="4")
        with pytest.raises(ValueError, match="version 4.*-v7"):
            sparsa.read("a.mat")


def test_a_comment_may_name_another_format():
    head = "%PDF <html\n%%MatrixMarket matrix coordinate real general\n% AMGX base0\n6 6 16\n"
    same(read(head + triplets(GENERAL)), GENERAL)
