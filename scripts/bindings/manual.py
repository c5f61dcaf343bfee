"""The C reference of the manual."""

import re
from collections.abc import Callable

from api import NOTICE, Item, by_name, markdown, wrapped

OPENING = f"""\
<!-- {NOTICE} -->

# C reference

All of `<sparsa/sparsa.h>`. [The rules](c.md#rules) on errors, ownership and threads hold for each
function, beside what it says here.
"""


def declarator(item: Item) -> str:
    type, bracket, length = item["type"].partition("[")
    return f"{type} {item['name']}{bracket}{length}"


def signature(opening: str, item: Item) -> list[str]:
    return wrapped(opening, [declarator(each) for each in item["parameters"]] or ["void"], ");")


def member(code: str, item: Item) -> list[str]:
    if not item["comment"]:
        return [f"  {code}"]
    beside = f"  {code} /* {item['comment']} */"
    if "\n" not in beside and len(beside) <= 100:
        return [beside]
    return ["  /* " + item["comment"].replace("\n", "\n   * ") + " */", f"  {code}"]


def enum(item: Item) -> list[str]:
    values = [
        line for each in item["values"] for line in member("{name} = {value},".format(**each), each)
    ]
    return [f"typedef {declarator(item)};", *(["enum {", *values, "};"] if values else [])]


def struct(item: Item) -> list[str]:
    fields = [line for each in item["fields"] for line in member(declarator(each) + ";", each)]
    return [f"typedef struct {item['name']} {{", *fields, f"}} {item['name']};"]


DECLARATIONS: dict[str, Callable[[Item], list[str]]] = {
    "enums": enum,
    "handles": lambda item: [f"typedef struct {item['name']} {item['name']};"],
    "structs": struct,
    "callbacks": lambda item: signature(f"typedef {item['returns']} (*{item['name']})(", item),
    "functions": lambda item: signature(f"{item['returns']} {item['name']}(", item),
}


def write(api: Item) -> str:
    known = by_name(item for kind in DECLARATIONS for item in api[kind])

    def link(match: re.Match[str]) -> str:
        if name := match[2]:
            if name not in known:
                raise ValueError(f"a comment speaks of {name}, which is not declared")
            return f"[`{name}`](#{name})"
        return match[0]

    def prose(item: Item) -> list[str]:
        text = re.sub(r"(?s)(```.*?```|`.*?`)|\b(sparsa_\w+)", link, markdown(item["comment"]))
        return ["", text] if text else []

    lines = OPENING.splitlines()
    for section in api["sections"]:
        lines += ["", f"## {section['title']}", *prose(section)]
        for kind, declaration in DECLARATIONS.items():
            for item in api[kind]:
                if item["section"] == section["title"]:
                    lines += ["", f"### `{item['name']}`", "", "```c", *declaration(item), "```"]
                    lines += prose(item)
    return "\n".join(lines) + "\n"
