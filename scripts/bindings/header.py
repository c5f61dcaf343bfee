"""Reads sparsa.h into the description that is stored as JSON."""

import re
from collections.abc import Iterator
from typing import Any

from api import Item, Type
from pycparser import c_ast, c_generator, c_parser

COMMENT = re.compile(r"/\*(.*?)\*/", re.DOTALL)
HEADING = re.compile(r"---- (.*) ----\n?((?s:.*))")
SIZES = {
    "char": 1,
    "float": 4,
    "double": 8,
    "int32_t": 4,
    "uint32_t": 4,
    "int64_t": 8,
    "uint64_t": 8,
}
POINTER_SIZE = 8


class Comments:
    """A comment belongs to the code before it on its line, or else to the line below it."""

    def __init__(self, header: str) -> None:
        self.by_line: dict[int, str] = {}
        self.sections: dict[int, Item] = {}
        self.first = ""
        for match in COMMENT.finditer(header):
            text = re.sub(r"\n *\* ?", "\n", match[1]).strip()
            line = header.count("\n", 0, match.end()) + 1
            if match.start() == 0:
                self.first = text
            elif heading := HEADING.fullmatch(text):
                self.sections[line] = {"title": heading[1], "comment": heading[2]}
            elif header[: match.start()].rpartition("\n")[2].strip():
                self.by_line[header.count("\n", 0, match.start()) + 1] = text
            else:
                self.by_line[line + 1] = text

    def of(self, node: c_ast.Node) -> str:
        return self.by_line.pop(min(lines_of(node)), "")

    def section_of(self, node: c_ast.Node) -> str:
        start = max(line for line in self.sections if line < min(lines_of(node)))
        return str(self.sections[start]["title"])


def lines_of(node: c_ast.Node) -> Iterator[int]:
    if node.coord and node.coord.line:
        yield node.coord.line
    for child in node:
        yield from lines_of(child)


def parse(header: str) -> list[c_ast.Node]:
    """The declarations, at the lines that they have in the header."""
    code = COMMENT.sub(lambda match: "\n" * match[0].count("\n"), header)
    code = re.sub(r'(?m)^(#.*|extern "C" \{|\})$', "", code)
    foreign = ["MPI_Comm", *(name for name in SIZES if name.endswith("_t"))]
    integers = [f"typedef int {name};" for name in foreign]
    try:
        return list(c_parser.CParser().parse("".join(integers) + code).ext[len(integers) :])
    except c_parser.ParseError as error:
        raise ValueError(str(error)) from None


def number(node: c_ast.Node | None, owner: str) -> int:
    try:
        return int(c_generator.CGenerator().visit(node), 0)
    except ValueError:
        raise ValueError(f"{owner} needs a plain number") from None


def spelling(node: c_ast.Node) -> str:
    if isinstance(node, c_ast.PtrDecl):
        return " ".join([spelling(node.type) + "*", *node.quals])
    if isinstance(node, c_ast.ArrayDecl):
        return f"{spelling(node.type)}[{number(node.dim, 'an array')}]"
    if isinstance(node, c_ast.TypeDecl) and isinstance(node.type, c_ast.IdentifierType):
        return " ".join([*node.quals, *node.type.names])
    raise ValueError(f"the type on line {min(lines_of(node))} needs a typedef")


def is_list(parameter: Item, following: Item | None) -> bool:
    """Whether a pointer is to several elements, by the header's conventions."""
    type = Type(parameter["type"])
    return type.pointers == 1 and (
        (following is not None and following["name"] == "capacity")
        or (type.base in SIZES and type.const[0])
        or parameter["name"] == type.base.rpartition("_")[2] + "s"
    )


def signature(node: c_ast.FuncDecl) -> Item:
    parameters: list[Item] = [
        {"name": each.name, "type": spelling(each.type)} for each in node.args.params if each.name
    ]
    for parameter, following in zip(parameters, [*parameters[1:], None], strict=False):
        if is_list(parameter, following):
            parameter["list"] = True
    return {"returns": spelling(node.type), "parameters": parameters}


def layout(node: c_ast.Struct, comments: Comments, sizes: dict[str, int]) -> Item:
    """The header has no padding, so each field starts where the last one ends."""
    fields, offset = [], 0
    for field in node.decls:
        text = spelling(field.type)
        fields.append(
            {"name": field.name, "type": text, "offset": offset, "comment": comments.of(field)}
        )
        type = Type(text)
        offset += (POINTER_SIZE if type.pointers else sizes[type.base]) * (type.length or 1)
    return {"size": offset, "fields": fields}


def describe(header: str) -> dict[str, Any]:
    comments = Comments(header)
    sizes = dict(SIZES)
    items: dict[str, list[Item]] = {
        kind: [] for kind in ("enums", "handles", "structs", "callbacks", "functions")
    }
    for node in parse(header):
        if isinstance(node.type, c_ast.Enum):  # It lists the values of the typedef before it.
            for each in node.type.values.enumerators:
                value = number(each.value, each.name)
                items["enums"][-1]["values"].append(
                    {"name": each.name, "value": value, "comment": comments.of(each)}
                )
            continue
        item = {
            "name": node.name,
            "section": comments.section_of(node),
            "comment": comments.of(node),
        }
        inner = node.type.type
        if isinstance(node.type, c_ast.FuncDecl):
            if not item["comment"]:
                raise ValueError(f"{node.name} has no comment")
            items["functions"].append(item | signature(node.type))
        elif isinstance(inner, c_ast.FuncDecl):
            items["callbacks"].append(item | signature(inner))
            sizes[node.name] = POINTER_SIZE
        elif not isinstance(inner, c_ast.Struct):
            items["enums"].append(item | {"type": spelling(node.type), "values": []})
            sizes[node.name] = sizes[spelling(node.type)]
        elif inner.decls is None:
            items["handles"].append(item)
        else:
            items["structs"].append(item | layout(inner, comments, sizes))
            sizes[node.name] = items["structs"][-1]["size"]
    return {"comment": comments.first, "sections": list(comments.sections.values()), **items}
