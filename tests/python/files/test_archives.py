"""The .tar.gz files of the SuiteSparse Matrix Collection, and pipes."""

import gzip
import os
import tarfile

import numpy as np
import pytest

import sparsa
from support import piped, poisson, write_archive

BOEING = """\
a title                                                                 key
             3             1             1             1
rua                        1             1             1             0
(2I2)           (1I2)           (1F4.1)
 1 2
 1
 7.0
"""


def market(value):
    return f"%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 {value}\n"


def element(path):
    return np.asarray(sparsa.read(path).to_dense()).item()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "download"


@pytest.mark.parametrize("mode", ["w:gz", "w"])
@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT])
@pytest.mark.parametrize(
    "members",
    [
        {"m/m_b.mtx": market(1), "m/m_coord.mtx": market(2), "m/m.mtx": market(7)},
        {"m_b/m_b.mtx": market(7), "m_b/m_b_b.mtx": market(1), "m_b/m_b_names.txt": "text"},
        {"./HB/m.1/m.1_b.mtx": market(1), "./HB/m.1/m.1.rb": BOEING},
        {"m/._m.mtx": "a Mac's resource fork", "m/M.MTX": market(7)},
        {"renamed/m_b.mtx": market(1), "renamed/m.mtx": market(7)},
        {"README": "text", "only.mtx.gz": gzip.compress(market(7).encode())},
    ],
)
def test_the_matrix_is_found(members, form, mode, path):
    write_archive(path, members, mode, format=form)
    assert element(path) == 7


def test_more_than_a_pipe_holds_at_once(path):
    sparsa.write(path, poisson(150))
    text = path.read_bytes()
    write_archive(path, {"p/p.mtx": text})
    assert (sparsa.read(path).to_scipy() != poisson(150)).nnz == 0
    for content in (text, gzip.compress(text, 1), path.read_bytes()):
        with piped(content) as pipe:
            assert (sparsa.read(pipe).to_scipy() != poisson(150)).nnz == 0
    broken = text.replace(b"\n1 1 ", b"\n0 1 ") * 4
    with piped(broken) as pipe, pytest.raises(ValueError, match=f"^{pipe}, line 3"):
        sparsa.read(pipe)
    write_archive(path, {"p/p.mtx": broken}, "w")
    with pytest.raises(ValueError, match="download, member 'p/p.mtx', line 3: row index 0"):
        sparsa.read(path)


def test_nothing_is_extracted_and_no_link_is_followed(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    write_archive("a.tgz", {"../m/m.mtx": market(7)})
    assert element("a.tgz") == 7
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["a.tgz", "work"]
    sparsa.write("other.mtx", np.eye(1))
    link = tarfile.TarInfo("m/m.mtx")
    link.type, link.linkname = tarfile.SYMTYPE, os.path.abspath("other.mtx")
    with tarfile.open("a.tgz", "w:gz") as archive:
        archive.addfile(link)
    with pytest.raises(ValueError, match="no matrix file"):
        sparsa.read("a.tgz")


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"m/notes.txt": "text"}, "no matrix file"),
        ({"a.mtx": market(1), "b.mtx": market(2)}, "'a.mtx', 'b.mtx'"),
        ({"m/m_b.mtx": market(1)}, "no NAME/NAME.mtx, but 'm/m_b.mtx'"),
        ({"m/m.rb": BOEING.replace("rua", "rse")}, "elemental"),
    ],
)
def test_bad_content_is_named(members, words, path):
    write_archive(path, members)
    with pytest.raises(ValueError, match=f"download.*{words}"):
        sparsa.read(path)


def test_damage_is_noticed(path, rng):
    write_archive(path, {"m/m.mtx": market(7), "m/m_more": rng.bytes(50_000)}, compresslevel=0)
    whole = path.read_bytes()
    for content in (whole.replace(b"1 1 7", b"1 1 8"), whole[:-9000], whole[:700]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="download: the archive is damaged or truncated"):
            sparsa.read(path)


def test_the_limit_on_expansion(path, monkeypatch):
    monkeypatch.setattr(sparsa._core, "free_inflated_bytes", 1 << 20)
    write_archive(path, {"m/zeros": bytes(1 << 23), "m/m.mtx": market(7)})
    with pytest.raises(ValueError, match="download: the data expands more than 500 times"):
        sparsa.read(path)


def test_a_comment_that_looks_like_an_archive(path):
    banner, rest = market(7).split("\n", 1)
    path.write_text(f"{banner}\n%".ljust(257) + f"ustar  \n{rest}")
    assert element(path) == 7
