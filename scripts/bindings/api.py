"""What the writers share for reading the description."""

import itertools
import re
from collections.abc import Iterable
from typing import Any

Item = dict[str, Any]

NOTICE = "Made from sparsa.h by scripts/bindings. Do not edit."


class Type:
    """A C type, from a spelling such as "const char*" or "char[32]"."""

    def __init__(self, spelling: str) -> None:
        element, _, length = spelling.removesuffix("]").partition("[")
        levels = element.split("*")
        self.base = levels[0].removeprefix("const ")
        self.pointers = len(levels) - 1
        # For the base, and then for each pointer from the innermost.
        self.const = ["const" in level.split() for level in levels]
        self.length = int(length) if length else None


def by_name(items: Iterable[Item]) -> dict[str, Item]:
    return {item["name"]: item for item in items}


def markdown(comment: str) -> str:
    """A comment with its indented lines fenced, and the marks in its prose escaped."""
    blocks = []
    for indented, lines in itertools.groupby(comment.splitlines(), lambda line: line[:1] == " "):
        text = "\n".join(lines)
        escaped = re.sub(r"(`[^`]*`)|[*\[\]]", lambda mark: mark[1] or "\\" + mark[0], text)
        blocks.append(f"```text\n{text}\n```" if indented else escaped)
    return "\n\n".join(blocks)


def prefixed(prefix: str, text: str) -> list[str]:
    return [(prefix + line).rstrip() for line in text.splitlines()]


def wrapped(opening: str, parts: list[str], closing: str, continuation: str = "") -> list[str]:
    """A list with commas, on lines of at most 100 columns that align after `opening`."""
    lines = [opening]
    for position, part in enumerate(parts):
        part += closing if position == len(parts) - 1 else ","
        if position == 0:
            lines[-1] += part
        elif len(f"{lines[-1]} {part}{continuation}") <= 100:
            lines[-1] += " " + part
        else:
            lines[-1] += continuation
            lines.append(" " * len(opening) + part)
    return lines if parts else [opening + closing]
