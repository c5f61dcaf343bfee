"""Triplets, columns of text and NumPy's dense files, by `read` and on the command line."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import sparsa
from exports import GENERAL, SYMMETRIC, B, amgx, dense, petsc, read, same, triplets, write_hypre
from sparsa._cli import main
from sparsa._cli.solve import read_option
from support import write_archive

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

X = np.linalg.solve(GENERAL.toarray(), B)


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("", "{} {} {}"),
        ("", "{:.18e} {:.18e} {:.18e}"),
        ("% a comment\n\n", "\t{}\t{}\t{:+E}  # more\r\n\r"),
        ("\ufeffROW,COL,VALUE\r\n", "{},{},{},,\r"),
        ("A title, 2 words\n\ni;j;v\n", '"{}";"{}";"{}"'),
        ("value, column, row\n", "{2}, {1}, {0}"),
        ('column index,"row index",the value\n', "{1},{0},{2}"),
        ("column index\trow index\tvalue\n", "{1}\t{0}\t{2}"),
        ("# j i x\n", "{1} {0} {2}"),
        (",row,col,data\n", "7,{},{},{}"),
        ('"i" "j" "x"\n', '"7" {} {} {}'),
        ("0,1,2\n", "{:.1f},{:.1f},{}"),
        ("6 6 16\n", "{} {} {}"),
        ("6 16\n", "{} {} {}"),
        ("6 6\n", "{} {} {}"),
        ("16\n", "{} {} {}"),
        ("% rows cols entries\n6 6 16\n", "{} {} {}"),
        ("i,j,v\n6,6,16\n", "{},{},{}"),
    ],
)
def test_triplets_as_people_save_them(head, line, base):
    text = head + triplets(GENERAL, base, line)
    same(read(text), GENERAL)
    same(read(text.removeprefix("\ufeff").encode("utf-16")), GENERAL)


def test_triplets_of_other_kinds():
    wide = sp.csr_array(GENERAL[:4])
    same(read(triplets(wide)), wide[:, :5])
    same(read(triplets(wide) + "4 6 0\n"), wide)
    same(read(triplets(GENERAL) * 2), 2 * GENERAL)
    same(read("1 1 4\n2 2 5\n3 3 6\n"), np.diag([4.0, 5, 6]))
    same(read("".join(reversed(triplets(2 * GENERAL).splitlines(True)))), 2 * GENERAL)
    a = GENERAL * (1 - 2e-9j)
    for line in ("{} {} {}", "{0} {1} {2.real} {2.imag}", "{0},{1},{2.real}{2.imag:+}i"):
        same(read(triplets(a, 1, line)), a)


def test_a_fourth_column_is_not_always_imaginary():
    numbered = "".join(
        f"{k},{line}\n" for k, line in enumerate(triplets(GENERAL, 0, "{},{},{}").split())
    )
    for head in ("Unnamed: 0,row,col,val\n", "k,i,j,v\n"):
        same(read(head + numbered), GENERAL)
    with pytest.raises(ValueError, match="line 1: the first column may only number the lines"):
        read(numbered)
    a = GENERAL * (1 - 2j)
    same(read("i j re im\n" + triplets(a, 1, "{0} {1} {2.real} {2.imag}")), a)
    same(read("row,col,imag,real\n" + triplets(a, 1, "{0},{1},{2.imag},{2.real}")), a)
    same(read("1 1 2 3\n2 2 4 5\n3 3 6 7\n"), np.diag([2 + 3j, 4 + 5j, 6 + 7j]))


@pytest.mark.parametrize("columns", range(1, 7))
def test_whole_numbers_that_are_dense_read_back(columns, rng):
    for array in (rng.integers(1, 9, (9, columns)) * 1.0, np.zeros((4, columns))):
        sparsa.write("a.csv", array)
        np.testing.assert_array_equal(sparsa.read("a.csv"), array, strict=True)
        same(np.loadtxt("a.csv", delimiter=",", ndmin=2), array)
    sparsa.write("a.csv", rng.random((9, columns)))
    assert "#" not in Path("a.csv").read_text()


def test_coordinates_of_a_grid_are_dense():
    grid = read("X,Y,Z\n0,0,0\n1,0,0\n0,1,0\n1,1,2\n")
    np.testing.assert_array_equal(grid, [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 2]])


@pytest.mark.parametrize(
    "array",
    [
        10 * np.indices((3, 4, 2)).reshape(3, -1).T,
        np.c_[-4:5, 3:12, 0:9],
        np.c_[np.tile(np.eye(2), (4, 1)), np.linspace(0, 1, 8)],
        np.ones((7, 4)),
        np.ones((7, 5)),
        np.eye(7, 5),
    ],
    ids=["grid", "line", "rigid modes", "4 vectors", "5 vectors", "unit vectors"],
)
def test_whole_numbers_that_make_no_likely_matrix_are_refused(array):
    np.savetxt("a.txt", array)
    with pytest.raises(ValueError, match=r'could be a dense.*"# dense".*symmetry='):
        sparsa.read("a.txt")
    np.savetxt("a.txt", array, header="dense")
    np.testing.assert_array_equal(sparsa.read("a.txt"), array)


def test_more_triplets_than_places_are_summed_once_that_is_stated():
    same(read(triplets(GENERAL) * 3, symmetry="general"), 3 * GENERAL)
    same(read("i j v\n" + triplets(GENERAL) * 3), 3 * GENERAL)


@pytest.mark.parametrize("half", [sp.tril, sp.triu])
def test_one_triangle_needs_its_symmetry(half):
    text = triplets(half(SYMMETRIC))
    with pytest.raises(ValueError, match=r"one triangle.*--symmetry.*symmetry="):
        read(text)
    same(read(text, symmetry="symmetric"), SYMMETRIC)
    same(read(text, symmetry="general"), half(SYMMETRIC))
    hermitian = sp.csr_array(SYMMETRIC + 1j * (GENERAL - GENERAL.T))
    same(read(triplets(half(hermitian)), symmetry="hermitian"), hermitian)
    banner = "%%MatrixMarket matrix coordinate real {}\n6 6 11\n"
    same(read(banner.format("general") + text, symmetry="symmetric"), SYMMETRIC)
    with pytest.raises(ValueError, match="states another symmetry"):
        read(banner.format("symmetric") + text, symmetry="general")
    with pytest.raises(ValueError, match=r"line 3: entry \(2, 1\) contradicts .* on line 2"):
        read(triplets(GENERAL), symmetry="symmetric")
    with pytest.raises(ValueError, match="not one of general"):
        read(text, symmetry="lower")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (triplets(GENERAL) + "\n1 2\n", "line 18: expected 3 numbers.*truncated"),
        (triplets(GENERAL) + "1.5 2 3\n", "line 17: the row index 1.5 is not a whole"),
        (triplets(GENERAL) + "1 -2 3\n", "line 17: the column index -2 is out of range"),
        (triplets(GENERAL) + "1 3e9 3\n", "line 17: .*to 2147483647"),
        (triplets(GENERAL) + "2e9 1 3\n", "an entry for every 1024"),
        ("l 1 4\n" + triplets(GENERAL), 'line 1: the value "l" is not a number'),
        ("5 5\n" + triplets(GENERAL), "line 15: the column index 6 is out of range"),
        ("6 6 16\n" + triplets(GENERAL[:3]), "line 1: .*of a truncated file"),
        ("6 6 16\n" + triplets(GENERAL).removesuffix("6 6 4.5\n"), "line 1: .*of a truncated file"),
        ("6 6 11\n" + triplets(GENERAL), "line 1: .*too low a count"),
        ("0,1,2\n" + triplets(GENERAL, 0, "{},{},{}"), "line 1: .*as pandas writes"),
        ("0,1,2\n" + triplets(GENERAL, 1, "{},{},{}"), "line 1: .*as pandas writes"),
        ("block,i,j,v\n" + triplets(GENERAL, 1, "7,{},{},{}"), '"block" or "v" could be the value'),
        ("4 1 0\n1 4 1\n0 1 4\n", "could be a dense 3 x 3"),
        ("1;1;4,5\n", "decimal comma"),
        ("1 1 4,5\n", "decimal comma"),
        ("1,5\n-2,25E-3\n", "decimal comma"),
        ("1\n2\n3,5\n", "line 3: .*decimal comma"),
        ("1\n2,5\n3,5\n", "decimal comma"),
        ("b\nN/A\n2\n", "line 2: a value is missing"),
        ("1\n#DIV/0!\n2\n", "line 2: a value is missing"),
        ("x,y\n,0.5\n1,2\n", "line 2: expected numbers"),
        ("i,j,v\n1,1,\n2,2,1\n", "line 2: this line has 2 numbers"),
        ("\uff11.5\n2\n3\n", "line 1: "),
        ("1,,3\n", "a cell is empty"),
        ("Dear reader,\n" * 99, "line 1: this is no format that sparsa reads"),
        ("1 " * (1 << 20), "longer than the limit"),
    ],
    ids=lambda each: each[-24:],
)
def test_bad_tables(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize("columns", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("kind", [1, 1 + 1j])
def test_what_numpy_saves(columns, kind, rng):
    array = rng.standard_normal((7, columns)) * kind
    for options in (
        {},
        {"delimiter": ",", "header": ",".join("abcdefgh"[:columns]), "comments": ""},
    ):
        np.savetxt("a.txt", array, **options)
        same(sparsa.read("a.txt"), array)
    np.save("a.npy", np.asfortranarray(array))
    np.savez_compressed("a.npz", array, note="text")
    sparsa.write("b.npy", array)
    sparsa.write("b.CSV", array)
    for name in ("a.npy", "a.npz", "b.npy", "b.CSV"):
        same(sparsa.read(name), array)
    same(np.load("b.npy"), array)
    same(np.loadtxt("b.CSV", array.dtype, delimiter=",", ndmin=2), array)


def test_numpys_types_and_faults():
    def npy(array):
        np.save(file := io.BytesIO(), array)
        return file.getvalue()

    same(read(npy(np.arange(3, dtype=">i2"))), np.arange(3.0))
    same(read(npy(np.arange(3, dtype=">f4"))), np.arange(3, dtype="f4"))
    for content, cause in [
        (npy(np.array([GENERAL], object)), "must hold numbers, not object"),
        (npy(np.ones((2, 2, 2))), "3 dimensions"),
        (npy(B)[:-1], "do not fit its shape"),
        (npy(np.ones((2**30, 0))), "an entry for every 1024"),
    ]:
        with pytest.raises(ValueError, match=f"^file: .*{cause}"):
            read(content)
    with pytest.raises(ValueError, match="the matrix is sparse"):
        sparsa.write("a.npy", GENERAL)


@pytest.fixture
def solve(capsys):
    def run(*words, status=0):
        assert main(["solve", *words, "--out", "x.npy", "--json"]) == status
        result = json.loads(capsys.readouterr().out)
        return result["error"] if status else (np.load("x.npy"), result["rhs"])

    sparsa.write("a.mtx", GENERAL)
    return run


def boeing_with_b():
    csc = sp.csc_array(GENERAL)
    sections = [(csc.indptr + 1, "{:3}"), (csc.indices + 1, "{:3}"), (csc.data, "{:5.1f}")]
    head = "title\n 5 1 1 1 2\nRUA 6 6 16 0\n(7I3) (16I3) (16F5.1) (6F5.1)\nFNX 1 0\n"
    lines = [*sections, (B, "{:5.1f}"), (0 * B, "{:5.1f}")]
    return head + "".join("".join(map(form.format, each)) + "\n" for each, form in lines)


def test_solve_uses_the_b_that_a_file_holds(solve, capsys):
    Path("a.petsc").write_bytes(petsc(GENERAL, B[:3], B, X))
    Path("a.amgx").write_text(amgx(GENERAL, "rhs solution", 6, *B, 6, *X))
    Path("a.rua").write_text(boeing_with_b())
    scipy.io.savemat("a.mat", {"Problem": {"A": GENERAL, "b": B[:, None], "x": X}})
    scipy.io.savemat("k.mat", {"K": GENERAL, "f": B})
    np.savez("a.npz", A=GENERAL.toarray(), rhs=B, x=X)
    sparsa.write("b.mtx", B)
    members = {"a/a_b.mtx": Path("b.mtx").read_bytes(), "a/a.mtx": Path("a.mtx").read_bytes()}
    write_archive("a.tar.gz", members)
    for name in ("a.petsc", "a.amgx", "a.rua", "a.mat", "k.mat", "a.npz", "a.tar.gz"):
        for words in ([name], ["a.mtx", "--rhs", name]):
            x, source = solve(*words)
            np.testing.assert_allclose(x, X)
            assert source == name
        x, source = solve(name, "--rhs", "ones")
        np.testing.assert_allclose(x, np.ones(6))
        assert source is None
    assert main(["solve", "a.amgx"]) == 0
    assert "the right-hand side in a.amgx" in capsys.readouterr().out
    write_archive("lone.tar.gz", {"a/a.mtx": members["a/a.mtx"]})
    assert solve("lone.tar.gz")[1] is None


def test_solve_takes_no_b_of_another_system(solve):
    systems = {"one": {"A": SYMMETRIC, "b": 3 * B}, "two": {"A": GENERAL, "b": B}}
    scipy.io.savemat("a.mat", {**systems, "three": {"A": GENERAL}})
    Path("a.petsc").write_bytes(petsc(B, GENERAL, 3 * B, GENERAL))
    scipy.io.savemat("k.mat", {"model": {"K": GENERAL}, "f": B})
    for name, factor in (("a.mat:two.A", 1), ("k.mat", 1), ("a.petsc:A1", 1), ("a.petsc:A2", 3)):
        np.testing.assert_allclose(solve(name)[0], factor * X)
    assert "say which" in solve("a.mtx", "--rhs", "a.mat", status=2)
    scipy.io.savemat("f.mat", {"K": GENERAL, "F": SYMMETRIC})
    matrix = Path("a.mtx").read_bytes()
    write_archive("a.tar.gz", {"a/a_B.mtx": matrix, "a/a.mtx": matrix})
    for name in ("a.mat:three.A", "f.mat:K", "a.tar.gz"):
        x, source = solve(name)
        assert source is None
        np.testing.assert_allclose(x, np.ones(6))


def test_a_spoilt_right_side_can_be_passed_over(solve):
    Path("a.rua").write_text(boeing_with_b().replace("FNX 1", "FNN 3"))
    assert "give --rhs FILE or ones" in solve("a.rua", status=2)
    np.testing.assert_allclose(solve("a.rua", "--rhs", "ones")[0], np.ones(6))


def test_a_right_side_with_its_row_numbers(solve):
    for line in ("{} {}\n", "{} 1 {}\n"):
        Path("b.txt").write_text("".join(line.format(*each) for each in enumerate(B, 1)))
        assert "may only number the lines" in solve("a.mtx", "--rhs", "b.txt", status=2)
    pairs = "".join(f"{k},{each}\n" for k, each in enumerate(B))
    Path("b.csv").write_text("row,value\n" + pairs)
    np.testing.assert_allclose(solve("a.mtx", "--rhs", "b.csv")[0], X)
    Path("b.csv").write_text("row,col,value\n" + pairs.replace(",", ",0,"))
    np.testing.assert_allclose(solve("a.mtx", "--rhs", "b.csv")[0], X)
    Path("b.csv").write_text("ramp,load\n" + pairs)
    np.testing.assert_allclose(
        GENERAL @ solve("a.mtx", "--rhs", "b.csv")[0], np.c_[0:6, B], atol=1e-7
    )


def test_right_sides_from_any_file(solve):
    column = "".join(f"{each}\n" for each in B)
    texts = [
        column,
        "\ufeffb\r\n" + column.replace("\n", "\r\n\r\n"),
        "6\n" + column,
        "Vec Object: 1 MPI process\n  type: seq\n" + column,
        ",".join(map(str, B)),
        ",0\n" + "".join(f"{k},{each}\n" for k, each in enumerate(B)),
        "Index;Load\n" + "".join(f"{k};{each}\n" for k, each in enumerate(B)),
    ]
    for number, text in enumerate(texts):
        Path(f"{number}.csv").write_text(text)
    np.save("b.npy", B)
    np.savez("b.npz", B)
    np.savez("two.npz", u=X, v=B)
    Path("b.petsc").write_bytes(petsc(B))
    write_hypre("IJ.b", B)
    others = ["b.npy", "b.npz", "two.npz:v", "b.petsc", "IJ.b", "IJ.b.00000"]
    for name in [f"{number}.csv" for number in range(len(texts))] + others:
        np.testing.assert_allclose(solve("a.mtx", "--rhs", name)[0], X)
    assert "say which, as in FILE:u" in solve("a.mtx", "--rhs", "two.npz", status=2)
    assert main(["solve", "a.mtx", "--rhs", "two.npz:v", "--out", "two.npz"]) == 2


def test_whole_numbers_in_an_options_file_are_not_triplets():
    grid = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 2]], float)
    for width in (2, 3):
        np.savetxt("nodes.csv", grid[:, :width], "%d", ",")
        same(read_option("coordinates", "nodes.csv", 4 * width), grid[:, :width])
    np.savetxt("nodes.csv", np.c_[1:5, grid[:, ::-1]], "%d", ",", header="Node,Z,Y,X", comments="")
    same(read_option("coordinates", "nodes.csv", 12), grid)
    heading = "Node Number\tX (m)\tY (m)\tZ (m)"
    np.savetxt("nodes.txt", np.c_[1:5, grid], "%d", "\t", header=heading, comments="")
    same(read_option("coordinates", "nodes.txt", 12), grid)
    np.savez("mesh.npz", coords=grid, fields=np.arange(4) % 2)
    same(read_option("coordinates", "mesh.npz", 12), grid)
    same(read_option("fields", "mesh.npz", 4), np.arange(4.0) % 2)


def test_labels_and_results_are_not_coordinates(rng):
    points = rng.random((4, 2))
    for name, labels in (("coordinates", [11, 12, 20, 21]), ("near_nullspace", [1, 2, 3, 4])):
        np.savetxt("a.txt", np.c_[labels, points])
        with pytest.raises(ValueError, match="may only number the lines"):
            read_option(name, "a.txt", 4)
    np.savetxt("a.txt", np.c_[1:5, points], header="nid x y")
    same(read_option("coordinates", "a.txt", 4), points)
    np.savetxt("a.txt", np.c_[points, 1:5, 5:9], header="x y z T")
    same(read_option("coordinates", "a.txt", 4), np.c_[points, 1:5])
    np.savetxt("a.txt", np.c_[points, 1:5], header="x y T")
    with pytest.raises(ValueError, match='"t" may be a coordinate'):
        read_option("coordinates", "a.txt", 4)


@pytest.mark.parametrize("factor", [1, 1j])
def test_answers_as_text(factor):
    Path("a.txt").write_text(triplets(sp.tril(SYMMETRIC)))
    b = np.c_[B, -2 * B] * factor
    np.save("b.npy", b)
    for name, separator in (("x.txt", None), ("x.csv", ","), ("x.TSV", "\t")):
        assert main(f"solve a.txt --symmetry symmetric --rhs b.npy --out {name}".split()) == 0
        x = np.loadtxt(name, b.dtype, delimiter=separator)
        np.testing.assert_allclose(SYMMETRIC @ x, b, atol=1e-7)
        same(dense(sparsa.read(name)), x)
    assert main(["solve", "a.txt", "--symmetry", "symmetric", "--out", "x.dat"]) == 0
    assert Path("x.dat").read_text().startswith("%%MatrixMarket")
    flags = "--symmetry symmetric -k 2 --out v.npy --out-values w.txt"
    assert main(f"eigen a.txt {flags}".split()) == 0
    v, w = np.load("v.npy"), np.loadtxt("w.txt")
    np.testing.assert_allclose(SYMMETRIC @ v, v * w, atol=1e-6)
