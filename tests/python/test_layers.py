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

    def layer(path):
        return max((each for each in depth if path.startswith(f"{each}/")), key=len, default=None)

    return [
        f"{name} includes {header}"
        for name, text in sources.items()
        for header in re.findall(r'#include "(.*)"', text)
        if (other := layer(f"src/{header}")) not in (None, layer(name))
        and depth[other] <= depth[layer(name)]
    ]


def test_every_folder_is_in_the_table():
    folders = {f"src/{each.parent.name}" for each in (ROOT / "src").glob("*/*.[ch]pp")}
    assert set(depths()) == folders | {"src/mpi/shim", "src/petsc/plugin", "python"}


def test_no_folder_uses_one_above_or_beside_it():
    files = [file for folder in depths() for file in (ROOT / folder).rglob("*")]
    sources = {
        str(file.relative_to(ROOT)): file.read_text() for file in files if file.suffix in SUFFIXES
    }
    assert upward_includes(sources) == []


def test_an_include_from_above_is_caught():
    sources = {"src/sparse/a.cpp": '#include "device/a.hpp"\n#include "solve/verify/a.hpp"'}
    assert upward_includes(sources) == ["src/sparse/a.cpp includes solve/verify/a.hpp"]


def test_no_two_types_share_a_name():
    """The linker would keep the inline members of one, such as its destructor, for both."""
    homes = {}
    for path in sorted(ROOT.glob("src/**/*.[hc]pp")):
        spaces = []
        for line in path.read_text().splitlines():
            if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
                spaces.append(opened[1])
            elif line.startswith("}  // namespace"):
                spaces.pop()
            elif (found := re.match(r"(?:class|struct) (\w+)( final)? [:{]", line)) and all(spaces):
                name = "::".join([*spaces, found[1]])
                assert homes.setdefault(name, path) == path, name
    assert "sparsa::detail::Engine" in homes
