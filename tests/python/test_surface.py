"""The public surface against its records in tests/surface. test_c_interface.py does the same for C.

`pytest tests/python/test_surface.py --record-surface` adds what is new. It removes nothing.
"""

import pkgutil
import re
import shutil

import pytest

import sparsa
from c_api import STRUCTS
from sparsa import _cli
from support import ROOT
from surface import command_line, cpp, options, python

PARTS = {"cpp": cpp, "python": python, "command_line": command_line, "options": options}
MODULES = [each.name for each in pkgutil.iter_modules(sparsa.__path__) if each.name[0] != "_"]
PREFACE = "# The public surface: test_surface.py adds lines, and fails if one stops holding.\n"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARSA_DEVICE", "cpu")
    (tmp_path / "data").symlink_to(ROOT / "data")


def check(part, root=ROOT, record=False):
    file = root / f"tests/surface/{part}.txt"
    recorded = set(file.read_text().splitlines()[1:])
    current = set(PARTS[part].facts(root))
    if gone := sorted(recorded - current):
        pytest.fail("\n  ".join([f"these lines of {file.name} no longer hold:", *gone]))
    if record:
        file.write_text(PREFACE + "".join(f"{line}\n" for line in sorted(current)))
    elif new := sorted(current - recorded):
        pytest.fail("\n  ".join(["these are new; hide them, or give --record-surface:", *new]))


def assert_gone(part, line, root=ROOT):
    with pytest.raises(pytest.fail.Exception, match="no longer hold") as failure:
        check(part, root)
    assert line in str(failure.value)


@pytest.fixture
def edited(tmp_path):
    """Makes a copy of the sources and the records, with one change."""

    def copy(name, old, new):
        for folder in ("include", "python/sparsa", "tests/surface"):
            shutil.copytree(ROOT / folder, tmp_path / folder)
        text = (ROOT / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new, 1))
        return tmp_path

    return copy


@pytest.mark.parametrize("part", PARTS)
def test_the_surface_is_as_recorded(part, request):
    check(part, record=request.config.getoption("record_surface"))


@pytest.mark.parametrize("name", ["sparsa", *(f"sparsa.{each}" for each in MODULES)])
def test_a_module_shows_only_its_public_names(name):
    module = pytest.importorskip(name, exc_type=ImportError)
    shown = {each for each in dir(module) if not each.startswith("_")}
    assert shown - set(MODULES) == set(module.__all__) - set(MODULES)


def recorded(part, pattern):
    return set(re.findall(pattern, (ROOT / f"tests/surface/{part}.txt").read_text()))


def cpp_fields(struct):
    return recorded("cpp", rf"::{struct}: field \d+ is .*?(\w+)(?: =.*|{{}})?\n")


@pytest.mark.parametrize(
    "struct, call, others",
    [
        ("SolverOptions", "Solver.__init__", {"A", "tree"}),
        ("EigenOptions", "eigsh", {"A", "M", "m", "return_report"}),
        ("LstsqOptions", "lstsq", {"A", "b", "x0", "return_report"}),
        ("ExpmOptions", "expm_multiply", {"A", "B", "t"}),
        ("FactorizationOptions", "Factorization.__init__", {"A"}),
        ("TriangularOptions", "TriangularSolver.__init__", {"A"}),
    ],
)
def test_options_have_one_name_in_cpp_and_python(struct, call, others):
    assert cpp_fields(struct) ^ recorded("python", rf"sparsa\.{call}\((\w+)") == others


def test_the_command_has_the_options_of_a_solver():
    flags = {each.replace("-", "_") for each in recorded("command_line", r"solve --(\S+) takes")}
    # The command solves once, so it has no earlier answers.
    assert cpp_fields("SolverOptions") - flags == {"callback", "tree", "warm_start"}


@pytest.mark.parametrize(
    "name, c_name, only_in_c, not_in_c",
    [
        ("Outcome", "outcome", set(), set()),
        ("Attempt", "attempt", set(), set()),
        ("Report", "report", {"normal_residual"}, {"hierarchy", "history", "tree"}),
        ("Hierarchy", "hierarchy", {"description"}, set()),
        ("Hierarchy.Level", "level", set(), set()),
        ("DeviceProperties", "device_properties", set(), set()),
    ],
)
def test_fields_have_one_name_in_all_languages(name, c_name, only_in_c, not_in_c):
    fields = cpp_fields(name.replace(".", "::"))
    if name == "Report":
        fields |= cpp_fields("Outcome")
    assert recorded("python", rf"sparsa\.{name}\.(\w+) is an attribute") == fields
    in_c = {each["name"] for each in STRUCTS[f"sparsa_{c_name}"]["fields"]} - {"struct_size"}
    assert (in_c - fields, fields - in_c) == (only_in_c, not_in_c)


@pytest.mark.parametrize(
    "header, old, new, line",
    [
        ("blas.hpp", "double nrm2(", "double length(", "double nrm2(ConstView)"),
        ("blas.hpp", "Op op = Op::none);", "Op op);", "void gemv("),
        ("sparse.hpp", "Csr adjoint() const;", "Csr adjoint();", "Csr adjoint() const"),
        ("sparse.hpp", "  Csr to(Device", " private:\n  Csr to(Device", "Csr to(Device) const"),
        ("solver.hpp", "  double atol = 0;", "  int more;\n  double atol = 0;", "double atol"),
        ("solver.hpp", "Index restart = 30", "Index restart = 20", "Index restart = 30"),
        ("solver.hpp", "Report : Outcome", "Report", "struct Report : Outcome"),
        ("types.hpp", "transpose, adjoint", "adjoint, transpose", "value 1 is transpose"),
        ("portable.hpp", "double maximum(", "double most(", "double maximum("),
        ("sparsa.hpp", "#include <sparsa/io.hpp>", "", "includes io.hpp"),
    ],
)
def test_a_loss_from_cpp_is_caught(edited, header, old, new, line):
    assert_gone("cpp", line, edited(f"include/sparsa/{header}", old, new))


@pytest.mark.parametrize(
    "file, old, new, line",
    [
        ("__init__.py", '    "nrm2",\n', "", "sparsa.nrm2 is a function"),
        (
            "_matrices/algebra.py",
            "offset: int = 0",
            "*, offset: int = 0",
            "sparsa.diagonal(offset=0)",
        ),
        (
            "_solvers/solver.py",
            "atol: float = 0",
            "atol: float = 1",
            "sparsa.Solver.__init__(atol=0)",
        ),
        ("_matrices/sparse.py", "def to_cupy(", "def _to_cupy(", "sparsa.Coo.to_cupy"),
        ("torch/_operations.py", "def spmm(A", "def spmm(B", "sparsa.torch.spmm(A)"),
    ],
)
def test_a_loss_from_python_is_caught(edited, file, old, new, line):
    assert_gone("python", line, edited(f"python/sparsa/{file}", old, new))


@pytest.mark.parametrize(
    "owner, name, value, line",
    [
        (_cli, "FAILED", 3, "--maxiter 1 exits with 1"),
        (_cli.multiply, "ALGORITHMS", ("auto",), "--algorithm may be vendor"),
        (_cli.info, "add_plot_flag", lambda p, _: p.set_defaults(plot=None), "info --plot takes"),
        (_cli.convert, "facts", lambda matrix: {}, "convert prints .nnz"),
    ],
)
def test_a_loss_from_the_command_line_is_caught(monkeypatch, owner, name, value, line):
    monkeypatch.setattr(owner, name, value)
    assert_gone("command_line", line)


def test_the_loss_of_a_choice_is_caught(monkeypatch):
    monkeypatch.setattr(sparsa._solvers.direct, "KINDS", ("auto", "cholesky", "ldlt"))
    assert_gone("options", "Factorization kind may be lu")


def test_an_addition_fails_until_it_is_recorded(edited):
    root = edited("include/sparsa/sort.hpp", "descending }", "descending, shuffled }")
    with pytest.raises(pytest.fail.Exception, match="(?s)are new.*value 2 is shuffled"):
        check("cpp", root)
    check("cpp", root, record=True)
    check("cpp", root)


def test_recording_removes_nothing(edited):
    root = edited("include/sparsa/sort.hpp", ", descending }", " }")
    with pytest.raises(pytest.fail.Exception, match="no longer hold"):
        check("cpp", root, record=True)
