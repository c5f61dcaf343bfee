"""The command that renews the performance page."""

import re
import sys

import pytest

from support import ROOT, run_python

sys.path.append(str(ROOT / "bench"))
from page.recipes import RECIPES, Columns, Means, Printed  # noqa: E402
from page.tables import marked_table  # noqa: E402

PAGE = (ROOT / "docs/performance.md").read_text()
PRINTED = """A title

| Problem | ms | Speed-up |
|---|--:|--:|
| a [slices] | 1,500 | 2.00 |
| b [csr] | 3 | 8.00 |
| Geometric mean of 2 |  | 4.00 |

| Problem | Speed-up |
|---|--:|
| a [csr] | 1.00 |
| b [csr] | 9.00 |
| Geometric mean | 3.00 |
"""


def test_every_table_of_the_page_has_a_recipe():
    assert re.findall("<!-- measured: (.*) -->", PAGE) == list(RECIPES)
    assert len(re.findall(r"^\|---", PAGE, re.MULTILINE)) == len(RECIPES)


def test_columns_of_two_tables_stand_side_by_side():
    recipe = Columns(Printed("x"), "ms", Printed("x", 1), "Speed-up -> Rescaled")
    assert str(recipe({"x": PRINTED}.get)).splitlines() == [
        "| Problem | ms | Rescaled |",
        "|---|--:|--:|",
        "| a | 1,500 | 1.00 |",
        "| b | 3 | 9.00 |",
        "| Geometric mean | | 3.00 |",
    ]
    means = Means(("job", "peer", Printed("x"), "Speed-up"))
    assert means({"x": PRINTED}.get).rows == [["job", "peer", "4.00", "2.00"]]


def test_tables_with_other_rows_are_not_joined():
    outputs = {"x": PRINTED, "y": PRINTED.replace("| b ", "| c ")}
    with pytest.raises(ValueError, match="y has other rows"):
        Columns(Printed("x"), "ms", Printed("y"), "ms")(outputs.get)


def test_the_command_renews_what_it_can_and_draws_the_chart(tmp_path):
    pytest.importorskip("matplotlib")
    page = tmp_path / "page.md"
    page.write_text(PAGE)
    result = run_python(ROOT / "bench/renew.py", "machine", "collection", "--page", page)
    assert result.returncode == 1
    assert "Not renewed: collection: it needs --matrices" in result.stderr
    renewed = page.read_text()
    assert ["Python", sys.version.split()[0]] in marked_table(renewed, "machine").rows
    assert renewed.partition("## Solving")[2] == PAGE.partition("## Solving")[2]
    assert "elasticity3d" in page.with_suffix(".svg").read_text()
