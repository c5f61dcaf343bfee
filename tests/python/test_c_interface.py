"""sparsa.h as a whole: what is made from it, what the library exports, and every call's guards."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sparsa
from c_api import API, FUNCTIONS, ROOT, STRUCTS, ffi, lib

HEADERS = "include/sparsa/sparsa.h", "include/sparsa/sparsa_mpi.h"


def generate(root, *flags):
    command = [sys.executable, ROOT / "scripts/bindings", "--root", root, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def binutils(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def exports(version):
    listed = binutils("nm", "--dynamic", "--demangle", "--defined-only", sparsa.library_path())
    symbols = (line[19:].partition("@@") for line in listed.splitlines())
    return {name for name, _, its in symbols if its == version}


def test_nothing_made_from_the_header_is_stale():
    result = generate(ROOT, "--check")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("/* alpha A. */", "/* A, scaled. */", "stale: bindings/sparsa.json"),
        ("/* alpha A. */", "", "sparsa_csr_scale has no comment"),
        ("sparsa_nrm2(", "sparsa_length(", "function sparsa_nrm2"),
        ("int64_t offset,", "int32_t offset,", "function sparsa_csr_diagonal"),
        ("SPARSA_NORM_MAX = 3", "SPARSA_NORM_MAX = 4", "constant SPARSA_NORM_MAX is 3"),
        ("  int64_t row_stride;", "  int64_t more, row_stride;", "field sparsa_view.row_stride"),
        ("  double imag;", "  double imag, more;", "size sparsa_scalar"),
        ("  int64_t col_stride;", "  int64_t col_stride, more;", "size sparsa_view"),
        ("sparsa_mpi_ranks_free(", "sparsa_mpi_free(", "function sparsa_mpi_ranks_free"),
        ("SPARSA_CPU = 0", "SPARSA_CPU = 0, SPARSA_COPY = 9", "in Fortran: SPARSA_COPY"),
    ],
)
def test_a_change_to_the_header_is_caught(tmp_path, old, new, complaint):
    shutil.copytree(ROOT / "bindings", tmp_path / "bindings")
    for name in (*HEADERS, "docs/c-reference.md", "tests/c_abi.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        text = (ROOT / name).read_text()
        (tmp_path / name).write_text(text.replace(old, new, 1) if name in HEADERS else text)
    result = generate(tmp_path, "--check")
    assert result.returncode == 1 and complaint in result.stderr


def test_the_description_agrees_with_cffi():
    for enum in API["enums"]:
        assert ffi.typeof(enum["name"]) == ffi.typeof(enum["type"])
        assert all(getattr(lib, each["name"]) == each["value"] for each in enum["values"])
    for name, struct in STRUCTS.items():
        fields = [(field, at.type, at.offset) for field, at in ffi.typeof(name).fields]
        assert fields == [(f["name"], ffi.typeof(f["type"]), f["offset"]) for f in struct["fields"]]
        assert ffi.sizeof(name) == struct["size"]
    assert set(FUNCTIONS) == {name for name in dir(lib) if name.islower()}
    for name, function in FUNCTIONS.items():
        types = ", ".join(each["type"] for each in function["parameters"])
        assert ffi.typeof(getattr(lib, name)) == ffi.typeof(f"{function['returns']} (*)({types})")


def test_the_soname_has_the_major_version():
    major = sparsa.__version__.partition(".")[0]
    assert f"soname: [libsparsa.so.{major}]" in binutils("readelf", "-d", sparsa.library_path())


def test_the_library_exports_what_the_headers_declare():
    exported = exports(f"SPARSA_{sparsa.__version__.partition('.')[0]}")
    assert {name for name in exported if "::" not in name} == set(FUNCTIONS)

    code = "".join(file.read_text() for file in Path(sparsa.include_path()).glob("sparsa/*.hpp"))
    code = re.sub(r"//.*|\b(struct|class) \w+;", "", code)  # What is only named is private.
    words = set(re.findall(r"\w+", code))

    def is_declared(symbol):
        name = re.sub(
            r"^(typeinfo name|typeinfo|vtable) for |\[abi:\w+\]|(\boperator\b|\().*", "", symbol
        )
        return name.startswith("sparsa::") and set(re.findall(r"\w+", name)) <= words

    assert sorted(name for name in exported - set(FUNCTIONS) if not is_declared(name)) == []
    assert any(name.startswith("sparsa::detail::run_portable(") for name in exported)


def test_what_else_it_exports_is_private_to_its_release_and_needed():
    private = exports(f"SPARSA_PRIVATE_{sparsa.__version__}")
    needed = binutils("nm", "--dynamic", "--demangle", "--undefined-only", sparsa._core.__file__)
    unneeded = {name for name in private if f" {name}@SPARSA_PRIVATE_" not in needed}
    assert private - unneeded
    assert all(name.startswith("sparsa::capi::") for name in unneeded)  # libsparsa_mpi's


def test_each_field_of_the_cpp_structs_is_reached_from_c():
    """By its name alone. tests/install/c_coverage.cmake does the same for functions."""
    headers = Path(sparsa.include_path(), "sparsa")
    umbrella = re.findall(r"<sparsa/(.*)>", (headers / "sparsa.hpp").read_text().partition("\n")[2])
    code = re.sub(r"//.*", "", "".join((headers / name).read_text() for name in umbrella))
    bodies = "".join(re.findall(r"(?ms)^struct [^;]*?\{$(.*?)^\};", code))
    fields = set(re.findall(r"(?m)^ +(?!return|using)\w[^=;]*[\w>*] (\w+)(?: = .*)?;$", bodies))
    assert {"history", "normal_residual", "callback", "shared_bytes", "nnz"} <= fields

    glue = "".join(file.read_text() for file in (ROOT / "src/capi").iterdir())
    options = " ".join(f["comment"] for name, f in FUNCTIONS.items() if "options_set" in name)
    reached = {*re.findall(r"(?:\.|->)(\w+)", glue), *re.findall(r"\w+", options)}
    # Some structs are made whole, from parameters of these names.
    reached |= {each["name"] for function in FUNCTIONS.values() for each in function["parameters"]}
    assert sorted(fields - reached) == []


def test_null_pointers_and_wrong_struct_sizes_get_a_status_and_a_message(tmp_path):
    command = [sys.executable, Path(__file__).with_name("c_guards.py")]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    last_words = "\n".join(result.stderr.splitlines()[-8:])
    assert result.returncode == 0, result.stdout or last_words
