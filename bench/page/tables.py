"""Markdown tables, as the benchmarks print them and as the page holds them."""

import re
from dataclasses import dataclass
from itertools import groupby

MEAN = "Geometric mean"


@dataclass
class Table:
    headings: list[str]
    rows: list[list[str]]

    def column(self, heading: str) -> list[str]:
        if heading not in self.headings:
            raise LookupError(f"no column {heading!r} among {self.headings}")
        index = self.headings.index(heading)
        return [row[index] for row in self.rows]

    def labels(self) -> list[str]:
        """Without the remarks in square brackets, and the count of a mean."""
        return [MEAN if row[0].startswith(MEAN) else row[0].split(" [")[0] for row in self.rows]

    def figures(self, heading: str) -> dict[str, float]:
        cells = zip(self.labels(), self.column(heading), strict=True)
        return {label: float(cell.replace(",", "")) for label, cell in cells if cell}

    def __str__(self) -> str:
        numeric = [
            index > 0 and all(re.fullmatch(r"[-+\d.,e%]*", row[index]) for row in self.rows)
            for index in range(len(self.headings))
        ]
        rule = "|" + "".join("--:|" if right else "---|" for right in numeric)
        lines = [
            "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)
            for cells in (self.headings, *self.rows)
        ]
        return "".join(f"{line}\n" for line in (lines[0], rule, *lines[1:]))


def tables_in(text: str) -> list[Table]:
    tables = []
    for inside, lines in groupby(text.splitlines(), lambda line: line.startswith("|")):
        if inside:
            cells = [[cell.strip() for cell in line.strip()[1:-1].split("|")] for line in lines]
            table = Table(cells[0], cells[2:])
            if ragged := [row for row in table.rows if len(row) != len(table.headings)]:
                raise ValueError(f"a row does not fit its table: {' | '.join(ragged[0])}")
            tables.append(table)
    return tables


def _marked(page: str, name: str) -> re.Match[str]:
    found = re.search(rf"<!-- measured: {re.escape(name)} -->\n\n((?:\|.*\n)+)", page)
    if found is None:
        raise LookupError(f"the page has no table marked {name!r}")
    return found


def marked_table(page: str, name: str) -> Table:
    return tables_in(_marked(page, name)[1])[0]


def with_table(page: str, name: str, table: Table) -> str:
    start, end = _marked(page, name).span(1)
    return f"{page[:start]}{table}{page[end:]}"
