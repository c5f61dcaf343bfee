"""SciPy's .npz files."""

import io
import os
import pickle
import zipfile

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import files_limited_to, piped, random_sparse, run_python, tridiagonal

FORMS = {
    "csr": sp.csr_array,
    "csr_matrix": sp.csr_matrix,
    "csc": sp.csc_array,
    "coo": sp.coo_array,
    "dia": sp.dia_array,
    "bsr": lambda a: sp.bsr_array(a, blocksize=(2, 3)),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.npz"


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_we_read_what_scipy_saves(form, compressed, dtype, rng, path):
    for matrix in (random_sparse(rng, (8, 6), dtype), random_sparse(rng, (2, 9), dtype) * 0):
        given = FORMS[form](matrix)
        sp.save_npz(path, given, compressed)
        ours = sparsa.read(path)
        assert (type(ours), ours.dtype, ours.nnz) == (sparsa.Csr, dtype, given.tocsr().nnz)
        np.testing.assert_array_equal(ours.to_dense(), matrix.toarray())
        again = ours.with_values(ours.to_scipy().data)
        np.testing.assert_array_equal(again.to_dense(), matrix.toarray())


@pytest.mark.parametrize("kind", ["bool", "int8", "uint64", "longdouble"])
def test_other_types_become_float64(kind, path):
    sp.save_npz(path, sp.csr_array(np.array([[0, 1], [1, 1]], kind)))
    matrix = sparsa.read(path)
    assert (matrix.dtype, np.asarray(matrix.to_dense()).tolist()) == (float, [[0, 1], [1, 1]])


def test_padding_duplicates_and_no_entries(path):
    for given in [
        sp.dia_array((np.arange(1.0, 19).reshape(3, 6), [-2, 1, 9]), shape=(3, 4)),
        sp.dia_array(([[1.0, 2]], [0]), shape=(4, 4)),
        sp.coo_array(([1.0, 2, 4], ([1, 0, 1], [2, 0, 2])), shape=(2, 3)),
        sp.csr_array(([1.0, 2, 4], [2, 0, 2], [0, 3]), shape=(1, 3)),
        *(form((0, 3)) for form in (sp.csr_array, sp.csc_array, sp.coo_array, sp.dia_array)),
        sp.bsr_array((4, 2)),
    ]:
        sp.save_npz(path, given)
        np.testing.assert_array_equal(sparsa.read(path).to_dense(), given.toarray())


@pytest.mark.skipif(not hasattr(sp.coo_array((1, 1)), "tensordot"), reason="needs SciPy 1.15")
@pytest.mark.parametrize("form", [sp.coo_array, sp.csr_array])
def test_a_vector_is_a_column(form, path):
    sp.save_npz(path, form(np.array([0.0, 5, 7])))
    assert np.asarray(sparsa.read(path).to_dense()).tolist() == [[0], [5], [7]]


def test_scipy_loads_what_we_write(device, dtype, rng, tmp_path):
    path, matrix = tmp_path / "a.NPZ", random_sparse(rng, (5, 7), dtype)
    for given, form in [
        (sparsa.Csr(matrix).to(device), sp.csr_array),
        (sparsa.Coo(matrix).to(device), sp.coo_array),
        (matrix.tocsc(), sp.csr_array),
        (sparsa.Dense(matrix.toarray(), device=device), sp.csr_array),
    ]:
        sparsa.write(path, given)
        loaded = sp.load_npz(path)
        assert (type(loaded), loaded.dtype) == (form, dtype)
        np.testing.assert_array_equal(loaded.toarray(), matrix.toarray())
    sparsa.write(path, [0, 2])
    assert sp.load_npz(path).toarray().tolist() == [[0], [2]]
    assert os.listdir(tmp_path) == ["a.NPZ"]


def test_the_content_decides_and_scipy_is_not_needed(path):
    sp.save_npz(path, tridiagonal(3))
    with piped(path.read_bytes()) as pipe:
        assert sparsa.read(pipe).nnz == 7
    misnamed = path.rename(path.with_name("a.mtx"))
    script = (
        "import sys; sys.modules['scipy'] = None; import sparsa;"
        "sparsa.write(sys.argv[2], sparsa.read(sys.argv[1]))"
    )
    assert run_python("-c", script, misnamed, path).stderr == ""
    assert (sp.load_npz(path) != tridiagonal(3)).nnz == 0
    sparsa.write(misnamed, np.eye(2))
    assert sparsa.read(misnamed.replace(path)).tolist() == [[1, 0], [0, 1]]


def test_objects_are_not_unpickled(path, monkeypatch):
    np.savez(path, format="csr", shape=(1, 1), data=np.array([1.0], object))
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    with pytest.raises(ValueError, match="data must hold numbers, not object"):
        sparsa.read(path)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format": None}, "lacks the array 'format'"),
        ({"indptr": None}, "lacks the array 'indptr'"),
        ({"format": "lil"}, "'lil', not one of"),
        ({"format": np.array(2**30, "<u4").view("<U1")}, "not one of"),
        ({"shape": (2, 2, 2)}, "3 dimensions"),
        ({"shape": (2, 2**31 + 9)}, "2147483647"),
        ({"shape": (-2, 2)}, "from 0"),
        ({"indices": [0, 7]}, "7"),
        ({"indices": [0.0, 1]}, "indices must hold integers"),
        ({"data": [[1.0, 2]]}, "data must be 1-D"),
        ({"format": "csc", "indptr": [0, 10**12, 2]}, "indptr falls at position 2"),
        ({"format": "coo", "row": [0, 1], "col": [0, 1], "shape": (2**31 - 1, 2)}, "2 entries"),
        ({"format": "bsr", "data": np.ones((2, 3, 1))}, "do not tile"),
        ({"format": "bsr", "data": np.ones((3, 1, 1))}, "data has length 3"),
        ({"format": "bsr", "data": np.ones((2, 1, 1)), "indices": [0, 2]}, r"indices\[1\] is 2"),
        ({"format": "dia", "data": np.ones((2, 2)), "offsets": [0]}, "2 diagonals"),
    ],
)
def test_bad_content_is_named(changes, words, path):
    good = dict(format="csr", shape=(2, 2), data=[1.0, 2], indices=[0, 1], indptr=[0, 1, 2])
    np.savez(path, **{key: value for key, value in (good | changes).items() if value is not None})
    with pytest.raises(ValueError, match=f"a.npz: .*{words}"):
        sparsa.read(path)


def test_a_header_is_not_taken_at_its_word(path):
    np.savez(path, format="csr", shape=(2, 2))
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
    )
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("data.npy", header.getvalue())
    with pytest.raises(ValueError, match="bytes of data do not fit"):
        sparsa.read(path)


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f8', 'fortran_order': False, 'shape': (1,",
        "{'descr': (), 'fortran_order': False, 'shape': (1,)}",
        "{'descr': 'f8,,', 'fortran_order': False, 'shape': (1,)}",
        "{'descr': '<f8', b'fortran_order': False, 'shape': (1,)}",
        "{[]: 1}",
        "-" * 3000 + "1",
    ],
    ids=range(6),
)
def test_a_header_that_numpy_cannot_parse(header, path):
    start = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format.npy", start + header.encode())
    with pytest.raises(ValueError, match="a.npz: format does not start with the header"):
        sparsa.read(path)


def test_arrays_in_either_order_of_elements_and_of_bytes(path):
    data = np.asfortranarray([[1, 2, 3], [4, 5, 6]], ">f8")
    np.savez(path, format="dia", shape=(3, 3), data=data, offsets=np.array([0, -1], ">i4"))
    assert np.asarray(sparsa.read(path).to_dense()).tolist() == [[1, 0, 0], [4, 2, 0], [0, 5, 3]]


def test_the_limit_on_expansion(path, monkeypatch):
    monkeypatch.setattr(sparsa._core, "free_inflated_bytes", 1 << 20)
    np.savez_compressed(path, format="dia", shape=(2, 2), offsets=[0], data=np.zeros((1, 1 << 21)))
    with pytest.raises(ValueError, match="expands more than 500 times"):
        sparsa.read(path)


def test_damage_anywhere_is_an_error_or_harmless(path):
    sp.save_npz(path, tridiagonal(3))
    whole = path.read_bytes()
    for position in range(0, len(whole), 3):
        flipped = whole[:position] + bytes([whole[position] ^ 0x15]) + whole[position + 1 :]
        for content in (whole[:position], flipped):
            path.write_bytes(content)
            try:
                assert (sparsa.read(path).to_scipy() != tridiagonal(3)).nnz == 0
            except ValueError as error:
                assert "a.npz" in str(error)


def test_a_zip_archive_of_other_files_is_named_as_such(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("web/", "")
        archive.writestr("web/web.mtx", "%%MatrixMarket")
    with pytest.raises(ValueError, match="zip archive of 'web/web.mtx'; unpack it first"):
        sparsa.read(path)


def test_a_failed_write_keeps_the_old_file(path, rng):
    path.write_text("old")
    with files_limited_to(1000), pytest.raises(OSError, match="cannot write .*a.npz"):
        sparsa.write(path, random_sparse(rng, (90, 90)))
    assert (path.read_text(), os.listdir(path.parent)) == ("old", ["a.npz"])
    with pytest.raises(FileNotFoundError, match="absent/a.npz"):
        sparsa.write(path.parent / "absent" / "a.npz", np.eye(2))


def test_writing_follows_a_link_and_keeps_permissions(path):
    path.touch()
    path.chmod(0o640)
    link = path.with_name("link.npz")
    link.symlink_to(path.name)
    sparsa.write(link, np.eye(2))
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)
    assert sp.load_npz(path).nnz == 2
