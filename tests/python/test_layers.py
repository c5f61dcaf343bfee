"""A folder uses only those in lower rows of the table in docs/architecture.md."""

import re

from support import ROOT

SUFFIXES = (".c", ".h", ".cpp", ".hpp", ".cu", ".cuh")


def depths():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"(?m)^\| (`[\w/]+/`[^|]*)\|", page)
    return {name: depth for depth, row in enumerate(rows) for name in re.findall(r"`(.*?)/`", row)}


def upward_includes(sources):
    depth = depths()
    return [
        f"{name} includes {header}"
        for (folder, name), text in sources.items()
        for header, other in re.findall(r'#include "((\w+)/.*)"', text)
        if f"src/{other}" != folder and depth.get(f"src/{other}", len(depth)) <= depth[folder]
    ]


def test_every_folder_is_in_the_table():
    folders = {f"src/{each.name}" for each in (ROOT / "src").iterdir() if each.is_dir()}
    assert set(depths()) == folders | {"cuda", "mpi", "python"}


def test_no_folder_uses_one_above_or_beside_it():
    files = [(folder, file) for folder in depths() for file in (ROOT / folder).rglob("*")]
    sources = {
        (folder, str(file.relative_to(ROOT))): file.read_text()
        for folder, file in files
        if file.suffix in SUFFIXES
    }
    assert upward_includes(sources) == []


def test_an_include_from_above_is_caught():
    sources = {("src/matrix", "a.cpp"): '#include "device/a.hpp"\n#include "solve/a.hpp"'}
    assert upward_includes(sources) == ["a.cpp includes solve/a.hpp"]
