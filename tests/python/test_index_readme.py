"""The README as a package index shows it."""

import re
import runpy

from support import ROOT

with_full_links = runpy.run_path(str(ROOT / "scripts/index_readme.py"))["with_full_links"]


def test_each_link_of_the_readme_leads_to_a_file_of_the_release():
    readme = (ROOT / "README.md").read_text()
    page = with_full_links(readme, "me/sparsa", "abc")
    links = re.findall(r"(!?)\[[^\]]*\]\(([^)]*)\)", re.sub(r"(?s)```.*?```", "", page))
    assert {mark for mark, _ in links} == {"", "!"}
    for is_picture, address in links:
        start = "raw.githubusercontent.com/me/sparsa" if is_picture else "github.com/me/sparsa/blob"
        path = address.removeprefix(f"https://{start}/abc/")
        if path == address:
            assert address.startswith(("https://", "#"))
        else:
            assert (ROOT / path.partition("#")[0]).exists()


def test_code_and_full_links_stay():
    text = "```c\nf[0](x);\n```\n`g[1](y)` [a](https://example.org) [b](#limits)\n"
    assert with_full_links(text, "me/sparsa", "abc") == text
