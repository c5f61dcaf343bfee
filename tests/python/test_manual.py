"""The Python examples of the README and of every page of docs/.

A page's blocks run in order and share their names, in a folder that holds `data/` and `a.mtx`.
"""

import importlib.util
import re
import shutil
import textwrap

import pytest

import sparsa
from support import ROOT, poisson

# mpi_cases.py runs the page that needs mpirun.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/**/*.md")) - {ROOT / "docs/mpi.md"})]
OPTIONAL = ["cffi", "petsc4py", "cupy", "fipy", "jax", "sklearn", "torch"]
BLOCK = re.compile(r"^( *)```(?:python|py)\b.*\n((?s:.*?))^\1```", re.MULTILINE)


def examples(text):
    """The line at which each block starts, and its source, padded to that line for tracebacks."""
    for block in BLOCK.finditer(text):
        before = text.count("\n", 0, block.start(2))
        yield before + 1, "\n" * before + textwrap.dedent(block[2])


def obstacle(source):
    """Why this machine cannot run a block, or None."""
    code = re.sub(r"#.*", "", source)
    for package in OPTIONAL:
        if re.search(rf"\b{package}x?\b", code) and not importlib.util.find_spec(package):
            return f"{package} is not installed"
    if re.search(r"\bcupyx?\b|[\"'.]cuda\b", code) and sparsa.why_no_gpu():
        return "there is no GPU"
    return None


def run(text, file):
    """Runs a page, and returns a note for each block that was left out."""
    names, left_out = {"__name__": "__main__"}, []
    for line, source in examples(text):
        reason = obstacle(source)
        try:
            if not reason:
                exec(compile(source, file, "exec"), names)
        except NameError:
            if not left_out:
                raise
            reason = "it continues a block that was left out"
        if reason:
            left_out.append(f"line {line}: {reason}")
    return left_out


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    shutil.copytree(ROOT / "data", "data")
    sparsa.write("a.mtx", poisson(8))
    if left_out := run(page.read_text(), str(page)):
        pytest.skip(f"{page.name} passed, but for the blocks at " + "; ".join(left_out))


def test_a_broken_example_fails_at_its_line():
    page = "# Title\n```python\nx = 1\n```\n- A list\n  ```python\n  print(x + y)\n  ```\n"
    with pytest.raises(NameError, match="'y'") as caught:
        run(page, "page.md")
    assert caught.traceback[-1].lineno + 1 == 7


def test_the_table_of_preconditioners_has_each_type_and_its_parameters():
    def choices(preconditioner):
        with pytest.raises(ValueError) as refusal:
            sparsa.Solver([[1.0]], preconditioner=preconditioner)
        return set(re.findall(r"\w+", str(refusal.value).partition("choices are")[2]))

    page = (ROOT / "docs/preconditioners.md").read_text()
    rows = dict(re.findall(r"(?m)^\| \[?`(\w+)`.*\|(.*)\|$", page))
    assert set(rows) == choices("?") - {"auto", "none"}
    for name, parameters in rows.items():
        assert set(re.findall(r"\w+", parameters)) == choices({"type": name, "?": 1}), name
