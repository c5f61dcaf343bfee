"""Tables for notebooks. They inherit the page's colours, and so suit a light or a dark theme."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence

_CELL = "padding:0.2em 0.7em;border:0;vertical-align:top;"
_LABEL = "font-weight:normal;opacity:0.7;white-space:nowrap;"
_RULE = "border-bottom:1px solid #8888;"


def _cell(tag: str, text: str, style: str = "", right: bool = False) -> str:
    align = "right" if right else "left"
    return f'<{tag} style="{_CELL}text-align:{align};{style}">{html.escape(text)}</{tag}>'


def _table(rows: Iterable[Iterable[str]]) -> str:
    body = "".join(f'<tr style="background:none">{"".join(row)}</tr>' for row in rows)
    style = "border-collapse:collapse;border:0;margin:0.3em 0;color:inherit;table-layout:auto"
    return f'<table style="{style}">{body}</table>'


def facts(rows: Iterable[tuple[str, str]]) -> str:
    return _table([_cell("th", label, _LABEL), _cell("td", text)] for label, text in rows)


def grid(headings: Sequence[str], rows: Iterable[Sequence[str]], figures: Sequence[str]) -> str:
    """The columns whose headings are among `figures` are aligned to the right."""
    right = [heading in figures for heading in headings]

    def cells(tag: str, texts: Sequence[str], style: str) -> list[str]:
        return [_cell(tag, text, style, side) for text, side in zip(texts, right, strict=True)]

    return _table([cells("th", headings, _LABEL + _RULE), *(cells("td", row, "") for row in rows)])


def folded(summary: str, markup: str) -> str:
    label = f'<summary style="cursor:pointer;padding:0.2em 0.7em">{html.escape(summary)}</summary>'
    return f"<details>{label}{markup}</details>"


def card(title: str, markup: str, good: bool | None = None) -> str:
    colour = {True: "#2da44e", False: "#e5534b", None: "#888"}[good]
    heading = f'<div style="font-weight:bold;padding:0.2em 0.7em">{html.escape(title)}</div>'
    return f'<div style="border-left:4px solid {colour};max-width:60em">{heading}{markup}</div>'
