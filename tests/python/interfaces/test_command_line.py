"""The `sparsa` command. Most cases call it in this process, which is quicker than starting one."""

import functools
import json
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse as sp

import sparsa
from sparsa._cli import main, multiply
from sparsa._cli.output import as_json
from support import (
    assert_close,
    files_limited_to,
    finish,
    neumann,
    poisson,
    random_array,
    random_sparse,
    residual,
    rigid_body_modes,
    run_python,
    start_python,
    write_archive,
)


def parse(text):
    return json.loads(text, parse_constant=lambda token: pytest.fail(f"{token} is not JSON"))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scipy.io.mmwrite("a.mtx", poisson(10))
    scipy.io.mmwrite("wide.mtx", sp.coo_array(np.ones((2, 3))))


@pytest.fixture
def command(capsys):
    def run(*words, status=0):
        assert main(words) == status
        out, err = capsys.readouterr()
        assert bool(err) == (status == 2)
        return parse(out) if "--json" in words else out + err

    return run


@pytest.mark.parametrize(
    ("flags", "status"), [((), 0), (("--maxiter", "0"), 1), (("--rhs", "absent.mtx"), 2)]
)
def test_exit_status_of_the_program(flags, status):
    result = run_python("-m", "sparsa", "solve", "a.mtx", "--json", *flags)
    assert result.returncode == status
    assert parse(result.stdout).get("converged") == [True, False, None][status]
    assert "Traceback" not in result.stderr


def test_a_closed_pipe_is_quiet():
    process = start_python("-m", "sparsa", "info", "a.mtx")
    process.stdout.close()
    process.stdout = None
    assert finish(process).stderr == ""


def test_help_and_version(capsys):
    for words, expected in [(["--version"], sparsa.__version__), (["solve", "-h"], "--rtol")]:
        with pytest.raises(SystemExit, match="0"):
            main(words)
        assert expected in capsys.readouterr().out


def test_solve(command, device):
    flags = f"--device {device} --method cg --preconditioner none --rtol 1e-12 --out x.mtx".split()
    report = command("solve", "a.mtx", "--json", *flags)
    assert (report["converged"], report["preconditioner"]) == (True, "none")
    assert (report["device"], report["rows"], report["nnz"]) == (device, 100, 460)
    assert report["residual"] <= 1e-12
    assert len(report["history"]) == report["iterations"] + 1
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), np.ones((100, 1)))
    lines = dict(line.split(maxsplit=1) for line in command("solve", "a.mtx", *flags).splitlines())
    assert lines["result"] == "converged (tolerance)"
    assert lines["iterations"] == str(report["iterations"])


@pytest.mark.parametrize("form", [np.asarray, sp.coo_array])
@pytest.mark.parametrize(
    ("shape", "kind"), [((100, 1), float), ((1, 100), float), ((100, 3), complex)]
)
def test_right_hand_sides(form, shape, kind, command, rng):
    b = random_array(rng, shape, kind)
    scipy.io.mmwrite("b.mtx", form(b), precision=17)
    command("solve", "a.mtx", "--rhs", "b.mtx", "--out", "x.mtx.gz")
    assert residual(poisson(10), scipy.io.mmread("x.mtx.gz"), b.reshape(100, -1)).max() < 1e-8


@pytest.mark.parametrize(
    "choice", ["direct none", "gmres ilu", "minres chebyshev", "bicgstab block_jacobi", "cg ic"]
)
def test_methods_and_preconditioners(choice, command, device):
    method, preconditioner = choice.split()
    flags = f"--device {device} --method {method} --preconditioner {preconditioner} --restart 10"
    report = command("solve", "a.mtx", "--json", "--out", "x.mtx", *flags.split())
    assert [(each["method"], each["preconditioner"]) for each in report["attempts"]] == [
        (method, preconditioner)
    ]
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), np.ones((100, 1)), rtol=1e-6)


def test_attempts_and_the_rationale_are_shown(command):
    scipy.io.mmwrite("indefinite.mtx", poisson(40) - sp.diags([1.0] * 400 + [0.0] * 1200))
    report, text = command("solve", "indefinite.mtx", "--json"), command("solve", "indefinite.mtx")
    assert len(report["attempts"]) > 1
    assert "symmetric" in report["rationale"] and report["rationale"] in text
    lines = [line for line in text.splitlines() if line.startswith("attempt")]
    for line, attempt in zip(lines, report["attempts"], strict=True):
        assert attempt["method"] in line and attempt["reason"] in line


def test_time_limit(command):
    text = command("solve", "a.mtx", "--method", "cg", "--time-limit", "0", status=1)
    assert "NOT converged (time_limit)" in text


def test_a_b_of_zero_is_pointed_out(command, rng):
    scipy.io.mmwrite("n.mtx", neumann(50))
    report, text = command("solve", "n.mtx", "--json"), command("solve", "n.mtx")
    assert (report["rhs_is_zero"], report["iterations"]) == (True, 0)
    assert "b is zero" in text and "--rhs" in text

    weights = sp.diags(rng.random(49), 1) + sp.diags(rng.random(48), 2)
    laplacian = sp.csr_array(sp.diags(np.ravel((weights + weights.T).sum(0))) - weights - weights.T)
    assert (sparsa.Csr(laplacian) @ np.ones(50)).any()
    scipy.io.mmwrite("w.mtx", laplacian, precision=17)
    assert "b is zero" in command("solve", "w.mtx")

    scipy.io.mmwrite("zero.mtx", np.zeros((100, 1)))
    assert "b is zero, so x = 0" in command("solve", "a.mtx", "--rhs", "zero.mtx")
    scipy.io.mmwrite("b.mtx", neumann(50) @ rng.random((50, 1)))
    scipy.io.mmwrite("uneven.mtx", sp.block_diag([2.0**70 * neumann(4), sp.identity(2)]))
    for words in (["a.mtx"], ["n.mtx", "--rhs", "b.mtx"], ["uneven.mtx"]):
        assert "b is zero" not in command("solve", *words)


def test_multigrid(command, device):
    scipy.io.mmwrite("p.mtx", poisson(48))
    line = (
        f"solve p.mtx --device {device} --method bicgstab --preconditioner amg --block-size 1 "
        "--coarsening classical --smoother l1_jacobi --precision double --reuse keep"
    )
    report = command(*line.split(), "--json")
    assert (report["method"], report["preconditioner"], report["reuse"]) == ("bicgstab", "amg", "")
    hierarchy = report["hierarchy"]
    first = {"rows": 2304, "nnz": report["nnz"], "block_size": 1, "method": "classical"}
    assert hierarchy["levels"][0] == first
    assert (hierarchy["smoother"], hierarchy["precision"]) == ("l1_jacobi", "double")
    assert f"operator complexity {hierarchy['operator_complexity']:.2f}" in command(*line.split())


def test_modes_from_files(command):
    matrix, coordinates = sparsa.gallery.elasticity((24, 5, 5))
    sparsa.write("e.mtx", matrix)
    scipy.io.mmwrite("xyz.mtx", coordinates)
    sp.save_npz("modes.npz", sp.csr_array(rigid_body_modes(coordinates)))
    members = {"e/e.mtx": Path("e.mtx"), "e/e_coord.mtx": Path("xyz.mtx")}
    write_archive("e.tar.gz", {name: path.read_bytes() for name, path in members.items()})
    for flags in ["--coordinates xyz.mtx", "--coordinates e.tar.gz", "--near-nullspace modes.npz"]:
        levels = command("solve", "e.mtx", "--json", *flags.split())["hierarchy"]["levels"]
        assert [level["block_size"] for level in levels[:2]] == [3, 6]


@pytest.mark.parametrize("nullspace", ["constant", "column.mtx", "row.mtx"])
def test_a_singular_system(nullspace, command):
    scipy.io.mmwrite("n.mtx", neumann(4))
    scipy.io.mmwrite("b.mtx", [[1.0], [1], [0], [-2]])
    scipy.io.mmwrite("column.mtx", np.ones((4, 1)))
    scipy.io.mmwrite("row.mtx", np.ones((1, 4)))
    words = "solve", "n.mtx", "--nullspace", nullspace, "--rhs"
    command(*words, "b.mtx", "--out", "x.mtx")
    np.testing.assert_allclose(scipy.io.mmread("x.mtx")[:, 0], [2.25, 1.25, -0.75, -2.75])
    assert "NOT converged (inconsistent)" in command(*words, "column.mtx", status=1)


def test_failure_is_plain_and_keeps_the_best_iterate(command):
    text = command("solve", "a.mtx", "--method", "cg", "--maxiter", "3", "--out", "x.mtx", status=1)
    assert "NOT converged (maxiter)" in text
    assert scipy.io.mmread("x.mtx").shape == (100, 1)


def test_plot_keeps_a_files_name_as_text(command):
    matplotlib = pytest.importorskip("matplotlib")
    name = r"$\frac$ <b>&.mtx"
    os.rename("a.mtx", name)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        command("solve", name, "--plot", "history.svg")
    assert name in ElementTree.parse("history.svg").getroot().itertext()
    scipy.io.mmwrite("b.mtx", np.zeros((100, 1)))
    command("solve", name, "--rhs", "b.mtx", "--plot", "nothing.PNG")
    assert Path("nothing.PNG").read_bytes().startswith(b"\x89PNG")


def test_plots_of_the_pattern_and_the_hierarchy(command):
    matplotlib = pytest.importorskip("matplotlib")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert command("info", "a.mtx", "--plot", "a.svg", "--json")["plot"] == "a.svg"
        command("solve", "a.mtx", "--preconditioner", "amg", "--plot", "b.svg")
    pattern, solve = (set(ElementTree.parse(f"{x}.svg").getroot().itertext()) for x in "ab")
    assert {"a.mtx", f"100 × 100, {poisson(10).nnz} entries"} <= pattern
    assert {"cg with amg", "tolerance", "level", "entries"} <= solve
    assert "overwrite" in command("info", "a.mtx", "--plot", "a.mtx", status=2)
    assert ".png" in command("info", "a.mtx", "--plot", "a.txt", status=2)


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_a_plot_that_fails_keeps_the_old_one(name, command):
    pytest.importorskip("matplotlib")
    command("solve", "a.mtx", "--plot", name)
    old, listing = Path(name).read_bytes(), sorted(os.listdir())
    with files_limited_to(1000):
        assert f"cannot write {name}" in command("solve", "a.mtx", "--plot", name, status=2)
    assert (Path(name).read_bytes(), sorted(os.listdir())) == (old, listing)


def test_plot_without_matplotlib_names_the_extra(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.backend_bases", None)
    assert "sparsa[plot]" in command("solve", "a.mtx", "--plot", "a.png", status=2)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "COMMAND"),
        ("solve", "FILE"),
        ("solve absent.mtx", "absent.mtx"),
        ("info broken.mtx", "broken.mtx"),
        ("solve wide.mtx", "square"),
        ("solve a.mtx --rhs wide.mtx", "has 2 rows, but the matrix has 100"),
        ("solve a.mtx --rtol small", "--rtol"),
        ("solve a.mtx --atol=-1", "atol"),
        ("solve a.mtx --rhs=--", "--rhs: expected one argument"),
        ("solve a.mtx --maxiter 99999999999999999999", "maxiter"),
        ("solve a.mtx --method magic", "magic"),
        ("solve absent.mtx --method gmers", 'did you mean "gmres"'),
        ("solve --methd cg a.mtx", 'did you mean "--method"'),
        ("solve a.mtx --time_limit=3", 'did you mean "--time-limit"'),
        ("solve a.mtx --tol 1e-3", 'did you mean "--rtol"'),
        ("solve a.mtx --nullspace constnt", 'did you mean "constant"'),
        ("slove a.mtx", 'did you mean "solve"'),
        ("solve a.mtx --restart 0", "restart"),
        ("solve a.mtx --device cuda:999", "cuda"),
        ("solve a.mtx --out ./a.mtx", "would overwrite"),
        ("solve a.mtx --out absent/x.mtx", "no folder absent"),
        ("solve absent.mtx --out x.h5", "writes no .h5"),
        ("solve absent.mtx --out results/", "needs the name of a file"),
        ("solve a.mtx --nullspace ones", "--nullspace ones is not auto, none, constant or a file"),
        ("solve a.mtx --near-nullspace wide.mtx", "has 2 rows, but the matrix has 100"),
        ("solve a.mtx --near-nullspace a.mtx", "has 100 columns, and the most is 16"),
        ("solve a.mtx --coordinates wide.mtx", "coordinates is 2 x 3"),
        ("solve a.mtx --coordinates absent.mtx", "absent.mtx"),
        ("solve a.mtx --coordinates wide.mtx --out wide.mtx", "would overwrite"),
        ("solve a.mtx --block-size 3", "block_size"),
        ("solve a.mtx --plot a.xyz", "--plot"),
        ("multiply a.mtx wide.mtx", "a.mtx has 100 columns, but wide.mtx has 2 rows"),
        ("multiply a.mtx --algorithm fast", "--algorithm"),
        ("multiply a.mtx --device cuda:999", "cuda"),
        ("multiply a.mtx wide.mtx --out wide.mtx", "would overwrite"),
        ("convert a.mtx", "OUT"),
        ("convert a.mtx a.rb", "must end in .mtx, .mtx.gz or .npz"),
        ("convert a.mtx ./a.mtx", "would overwrite"),
        ("convert a.mtx absent/a.npz", "no folder absent"),
        ("bench --grid 0", "--grid"),
        ("bench a.mtx --grid 5", "--grid"),
    ],
)
def test_bad_input(line, words, command):
    Path("broken.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n")
    assert words in command(*line.split(), status=2)
    assert words in command(*line.split(), "--json", status=2)["error"]


def test_an_archive_gives_the_matrix_and_its_right_hand_side(command):
    sparsa.write("b.mtx", poisson(10) @ np.arange(100.0))
    members = {"a/a_b.mtx": Path("b.mtx").read_bytes(), "a/a.mtx": Path("a.mtx").read_bytes()}
    write_archive("a.tar.gz", members)
    assert command("info", "a.tar.gz", "--json")["nnz"] == 460
    command("solve", "a.tar.gz", "--rhs", "a.tar.gz", "--out", "x.npz", "--rtol", "1e-12")
    np.testing.assert_allclose(sp.load_npz("x.npz").toarray()[:, 0], np.arange(100), atol=1e-8)
    write_archive("a.tar.gz", {"a/a.mtx": members["a/a.mtx"]})
    assert "no NAME/NAME_b.mtx" in command("solve", "a.tar.gz", "--rhs", "a.tar.gz", status=2)


@pytest.mark.parametrize("algorithm", ["auto", "vendor"])
def test_multiply(algorithm, command, device, dtype, rng):
    square, wide = random_sparse(rng, (9, 9), dtype), random_sparse(rng, (9, 14), dtype)
    block = random_array(rng, (14, 2))
    sp.save_npz("square.npz", square)
    sp.save_npz("wide.npz", wide)
    scipy.io.mmwrite("block.mtx", block, precision=17)
    flags = f"--device {device} --algorithm {algorithm} --check --out c.mtx".split()
    for files, formula, expected in [
        (["square.npz"], "A A", square @ square),
        (["wide.npz"], "A A^T", wide @ wide.T),
        (["square.npz", "wide.npz"], "A B", square @ wide),
        (["wide.npz", "block.mtx"], "A B", wide @ block),
    ]:
        result = command("multiply", *files, *flags, "--json")
        assert (result["product"], result["device"]) == (formula, device)
        assert (result["dtype"], result["check"]["passed"]) == (expected.dtype.name, True)
        written = scipy.io.mmread("c.mtx")
        assert sp.issparse(written) == sp.issparse(expected) == (result["storage"] == "sparse")
        written, expected = sp.coo_array(written).toarray(), sp.coo_array(expected).toarray()
        assert_close(written.astype(expected.dtype), expected)
        assert result["norm"] == pytest.approx(np.linalg.norm(written))
        assert "passed: differs from Eigen's by" in command("multiply", *files, *flags)


@pytest.mark.parametrize(
    "matrix",
    [
        np.zeros((0, 0)),
        np.zeros((2, 3)),
        [[1, 1], [-1, -1]],
        [[np.inf, 1], [np.nan, 1e200]],
        [[1e-160, 3e-162], [1e200, 1]],
    ],
)
def test_the_check_passes_awkward_products(matrix, command, device):
    sparsa.write("b.mtx", sparsa.Csr(matrix))
    assert command("multiply", "b.mtx", "--check", "--device", device, "--json")["check"]["passed"]


@pytest.mark.parametrize(
    "wrong",
    [
        sp.diags([1e-40 * (1 + 1e-12), 1]),
        sp.diags([np.nan, 1]),
        sp.coo_array([[0, 1e-40], [0, 1]]),
        sp.coo_array([[0.0, 0], [0, 1]]),
    ],
)
def test_the_check_fails_a_wrong_product_which_is_not_written(wrong, command, monkeypatch):
    sparsa.write("b.mtx", sp.diags([1e-20, 1]))
    monkeypatch.setattr(multiply, "spgemm", lambda *_, **__: sparsa.Csr(wrong))
    assert "FAILED" in command("multiply", "b.mtx", "--check", "--out", "c.mtx", status=1)
    assert not command("multiply", "b.mtx", "--check", "--json", status=1)["check"]["passed"]
    assert not os.path.exists("c.mtx")


def test_the_check_fails_a_wrong_dense_product(command, monkeypatch):
    sparsa.write("x.mtx", np.ones(3))
    monkeypatch.setattr(multiply, "spmm", lambda *_, **__: sparsa.Dense([[3], [3 + 1e-12]]))
    assert "FAILED" in command("multiply", "wide.mtx", "x.mtx", "--check", status=1)


def test_convert(command):
    assert command("convert", "a.mtx", "b.npz", "--json") == {
        "file": "a.mtx",
        "out": "b.npz",
        "format": "npz",
        "storage": "sparse",
        "rows": 100,
        "cols": 100,
        "nnz": 460,
        "dtype": "float64",
    }
    assert "c.MTX.gz: Matrix Market, gzipped" in command("convert", "b.npz", "c.MTX.gz")
    assert (sp.load_npz("b.npz") != poisson(10)).nnz == 0
    assert (scipy.io.mmread("c.MTX.gz") != poisson(10)).nnz == 0
    scipy.io.mmwrite("dense.mtx", np.array([[1j, 0, 2]]))
    assert command("convert", "dense.mtx", "d.mtx", "--json")["storage"] == "dense"
    assert scipy.io.mmread("d.mtx").tolist() == [[1j, 0, 2]]


@pytest.mark.parametrize("name", ["old.mtx", "old.npz"])
def test_a_failed_conversion_keeps_the_old_output(name, command):
    Path(name).write_text("old")
    Path("broken.mtx").write_bytes(Path("a.mtx").read_bytes()[:-20])
    assert "broken.mtx" in command("convert", "broken.mtx", name, status=2)
    assert Path(name).read_text() == "old"


def test_json_has_no_nan():
    assert parse(as_json({"a": [np.nan, {"b": -np.inf}, 1.5]})) == {"a": [None, {"b": None}, 1.5]}


def test_info(command):
    scipy.io.mmwrite("b.mtx", sp.coo_array([[4, 1, 0, np.inf], [0, -2, 0, 0], [0, 0, 0, 0]]))
    assert command("info", "b.mtx", "--json") == {
        "file": "b.mtx",
        "plot": None,
        "storage": "sparse",
        "rows": 3,
        "cols": 4,
        "nnz": 4,
        "dtype": "float64",
        "not_finite": 1,
        "symmetry": "general",
        "diagonal": {"positive": 1, "negative": 1, "zero": 1, "other": 0},
        "row_lengths": {"min": 0, "mean": 4 / 3, "max": 3, "empty": 1},
    }
    assert "0 to 3, mean 1.3, 1 empty" in command("info", "b.mtx")


@pytest.mark.parametrize(
    ("matrix", "symmetry"),
    [
        ([[1, 2], [2, 0]], "symmetric"),
        ([[1, 1], [1 + 2e-16, 0]], "symmetric"),
        (sp.coo_array(([1.0, 0.0], ([0, 0], [0, 1])), shape=(2, 2)), "symmetric"),
        (sp.coo_array((0, 0)), "symmetric"),
        ([[1, 2j], [2j, 0]], "symmetric"),
        ([[1, 2j], [-2j, 0]], "hermitian"),
        ([[0, 2], [-2, 0]], "skew-symmetric"),
        ([[1, 1e-17], [0, 1]], "symmetric"),
        ([[1e-30, 2e-30], [3e-30, 1e-30]], "general"),
        (np.roll(np.eye(3), 1, axis=0), "general"),
    ],
)
def test_info_finds_symmetry_from_the_values(matrix, symmetry, command):
    sparsa.write("b.mtx", matrix)
    assert command("info", "b.mtx", "--json")["symmetry"] == symmetry


def test_devices(command):
    result = command("devices", "--json")
    assert [device["name"] for device in result["devices"]] == sparsa.devices()
    hidden = run_python("-m", "sparsa", "devices", CUDA_VISIBLE_DEVICES="")
    cpu, cuda, *vulkan = hidden.stdout.strip().split("\n")
    assert cpu.startswith("cpu")
    assert cuda.startswith("cuda") and "cannot be used: " in cuda
    assert vulkan[0].startswith("vulkan") and "CUDA_VISIBLE_DEVICES is set" in vulkan[-1]


def test_bench(command, device):
    square, wide = command("bench", "a.mtx", "wide.mtx", "--device", device, "--json")["matrices"]
    assert square["speedup"] == square["vendor_spmv"]["seconds"] / square["spmv"]["seconds"]
    assert square["vendor_spmv"]["route"] == ("cusparse" if "cuda" in device else "csr")
    assert min(square["spmv"]["plan_seconds"], square["cg"]["seconds_per_iteration"]) > 0
    assert "square" in wide["cg"]["skipped"]
    assert "100 x 100, 460 entries" in command("bench", "--grid", "10", "--device", device)


STIFFNESS = poisson(16)
MASS = sp.diags_array(np.linspace(1, 2, 256))


@pytest.fixture
def eigen(command):
    scipy.io.mmwrite("k.mtx", STIFFNESS)
    scipy.io.mmwrite("m.mtx", MASS)
    scipy.io.mmwrite("turn.mtx", sp.coo_array([[0.0, -2, 0], [2, 0, 0], [0, 0, 1]]))
    return functools.partial(command, "eigen")


def test_eigen_finds_the_smallest_pairs_with_a_mass_matrix(eigen, device):
    flags = ("--mass", "m.mtx", "--out", "v.mtx", "--out-values", "w.mtx", "--device", device)
    result = eigen("k.mtx", "--k", "4", "--json", *flags)
    expected = scipy.linalg.eigvalsh(STIFFNESS.toarray(), MASS.toarray())[:4]
    np.testing.assert_allclose(result["values"], expected)
    assert (result["function"], result["method"], result["imaginary"]) == ("eigsh", "lobpcg", None)
    w, v = sparsa.read("w.mtx").ravel(), sparsa.read("v.mtx")
    assert w.tolist() == result["values"]
    np.testing.assert_allclose(STIFFNESS @ v, MASS @ v * w, atol=1e-8)


def test_eigen_takes_which_and_sigma(eigen):
    every = scipy.linalg.eigvalsh(STIFFNESS.toarray())
    largest = eigen("k.mtx", "--which", "largest", "--json")["values"]
    np.testing.assert_allclose(largest, every[-6:])
    nearest = eigen("k.mtx", "-k", "1", "--sigma", "-1e-3", "--json")["values"]
    np.testing.assert_allclose(nearest, every[:1])


def test_eigen_of_a_nonsymmetric_matrix_gives_complex_values(eigen):
    result = eigen("turn.mtx", "--json")
    assert (result["function"], result["k"]) == ("eigs", 3)
    np.testing.assert_allclose(result["values"], [0, 0, 1], atol=1e-14)
    np.testing.assert_allclose(result["imaginary"], [2, -2, 0], atol=1e-14)
    assert " - 2j" in eigen("turn.mtx", "--k", "1", "--sigma", "0.1-2j")


def test_eigen_finds_singular_values(eigen, rng):
    a = random_sparse(rng, (30, 20), np.complex128)
    scipy.io.mmwrite("c.mtx", a)
    flags = ("--singular", "--k", "2", "--out", "v.mtx", "--out-left", "u.mtx", "--json")
    s = eigen("c.mtx", *flags)["values"]
    np.testing.assert_allclose(s, scipy.linalg.svdvals(a.toarray())[:2])
    np.testing.assert_allclose(a @ sparsa.read("v.mtx"), sparsa.read("u.mtx") * s, atol=1e-7)


def test_eigen_that_fails_lists_no_values_and_replaces_no_file(eigen, tmp_path):
    (tmp_path / "v.mtx").write_text("old")
    flags = ("--maxiter", "1", "--out", "v.mtx")
    assert eigen("k.mtx", *flags, "--json", status=1)["values"] == []
    assert "NOT converged (maxiter)" in eigen("k.mtx", *flags, status=1)
    assert (tmp_path / "v.mtx").read_text() == "old"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("wide.mtx", "try --singular"),
        ("k.mtx --k 257", "k must be from 1 to 256"),
        ("k.mtx --which smalest", "smallest"),
        ("k.mtx --sigma near", "--sigma"),
        ("k.mtx --mass a.mtx", "M is 100 x 100"),
        ("k.mtx --mass m.mtx --out-values m.mtx", "would overwrite"),
        ("k.mtx --out-values w.rb", ".mtx"),
        ("k.mtx --singular --mass m.mtx", "--mass is not for --singular"),
        ("k.mtx --out-left u.mtx", "needs --singular"),
        ("turn.mtx --preconditioner amg", "only for a symmetric"),
    ],
)
def test_eigen_refuses_bad_input(eigen, words, message):
    assert message in eigen(*words.split(), status=2)


@pytest.mark.parametrize("name", ["old.mtx", "old.mtx.gz", "old.npz"])
@pytest.mark.parametrize(
    "line",
    [
        "solve a.mtx --out",
        "multiply a.mtx --out",
        "convert a.mtx",
        "eigen a.mtx --out",
        "eigen a.mtx --out-values",
        "eigen a.mtx --singular --out-left",
    ],
)
def test_a_full_disk_keeps_the_old_output(line, name, command):
    Path(name).write_text("old")
    listing = sorted(os.listdir())
    with files_limited_to(60):
        assert f"cannot write {name}" in command(*line.split(), name, status=2)
    assert (Path(name).read_text(), sorted(os.listdir())) == ("old", listing)


@pytest.mark.parametrize("name", ["v.mtx", "v.mtx.gz", "v.npz"])
def test_eigen_replaces_its_files_together_or_not_at_all(name, eigen, tmp_path):
    for old in ("w.mtx", name):
        (tmp_path / old).write_text("old")
        (tmp_path / old).chmod(0o640)
    before, words = set(tmp_path.iterdir()), ("k.mtx", "--singular", "--out-values", "w.mtx")
    # The values come first and fit; the vectors do not.
    with files_limited_to(2000):
        assert f"cannot write {name}" in eigen(*words, "--out-left", name, status=2)
    assert (tmp_path / "w.mtx").read_text() == (tmp_path / name).read_text() == "old"
    eigen(*words, "--out-left", name)
    assert (sparsa.read("w.mtx").shape, sparsa.read(name).shape) == ((6, 1), (256, 6))
    assert set(tmp_path.iterdir()) == before and (tmp_path / name).stat().st_mode & 0o777 == 0o640


def test_dotted_flags_compose_a_preconditioner(command):
    sparsa.write("modes.mtx", np.ones((100, 1)))
    flags = ["--preconditioner.type=product", "--preconditioner.parts.0", "chebyshev"]
    flags += ["--preconditioner.parts.0.degree=2", "--preconditioner.parts.1.type", "amg"]
    parts = [{"type": "chebyshev", "degree": 2}, {"type": "amg"}]
    result = command("solve", "a.mtx", *flags, "--out", "x.mtx", "--json")
    assert result["tree"] == {"type": "product", "parts": parts}
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), 1, rtol=1e-6)
    (shown,) = (x for x in command("solve", "a.mtx", *flags).splitlines() if x.startswith("tree"))
    assert command("solve", "a.mtx", *shown.split()[1:], "--json")["history"] == result["history"]
    modes = "--preconditioner.parts.1.near_nullspace", "modes.mtx"
    assert "near_nullspace=<array>" in command("solve", "a.mtx", *flags, *modes)
    wrong = "--preconditioner.parts.0.degre=2"
    assert 'did you mean "degree"' in command("solve", "a.mtx", *flags, wrong, status=2)
