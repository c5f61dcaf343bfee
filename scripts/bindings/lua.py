"""Annotations from which the Lua language server completes the library that LuaJIT has loaded."""

import re

from api import NOTICE, Item, Type, by_name, markdown, prefixed

KEYWORDS = {"and", "end", "function", "in", "local", "nil", "not", "or", "repeat", "then", "until"}
NUMBERS = {"double", "float"}

OPENING = """\
-- This file is for editors, and is never run. Add its folder to `workspace.library`, and write
--     local lib = ffi.load("sparsa") --[[@as sparsa]]
"""


class Writer:
    def __init__(self, api: Item) -> None:
        self.classes = by_name([*api["handles"], *api["structs"]])
        self.aliases = by_name([*api["enums"], *api["callbacks"]])

    def type_of(self, spelling: str, is_argument: bool = False) -> str:
        """The FFI takes nil for a pointer and a string for text, but gives neither back."""
        type = Type(spelling)
        if type.length:
            return "ffi.cdata*"
        if not type.pointers:
            if type.base in self.classes or type.base in self.aliases:
                return type.base
            return "number" if type.base in NUMBERS else "integer"
        if type.pointers == 1 and type.base in self.classes:
            return type.base + "?" * is_argument
        if spelling == "const char*" and is_argument:
            return "string?"
        return "ffi.cdata*" + "?" * is_argument

    def callback(self, item: Item) -> str:
        parameters = [
            f"{name_of(each)}: {self.type_of(each['type'])}" for each in item["parameters"]
        ]
        returns = "" if item["returns"] == "void" else ": " + self.type_of(item["returns"])
        return f"---@alias {item['name']} nil|ffi.cdata*|fun({', '.join(parameters)}){returns}"

    def function(self, item: Item) -> list[str]:
        lines = documentation(item)
        for each in item["parameters"]:
            type = self.type_of(each["type"], is_argument=True)
            lines.append(f"---@param {name_of(each)} {type} # `{each['type']}`")
        if item["returns"] != "void":
            lines.append(f"---@return {self.type_of(item['returns'])}")
        names = ", ".join(name_of(each) for each in item["parameters"])
        return [*lines, f"function sparsa.{item['name']}({names}) end"]


def name_of(parameter: Item) -> str:
    return str(parameter["name"] + "_" * (parameter["name"] in KEYWORDS))


def documentation(item: Item) -> list[str]:
    # A line that opens with a bar would continue the type above it.
    return prefixed("--- ", re.sub(r"(?m)^\|", r"\\|", markdown(item["comment"])))


def write(api: Item) -> str:
    writer = Writer(api)
    lines = ["---@meta _", f"-- {NOTICE}", *OPENING.splitlines(), ""]
    lines += ["--- ```text", *prefixed("--- ", api["comment"]), "--- ```"]
    lines += ["---@class sparsa", "local sparsa = {}"]
    for enum in api["enums"]:
        lines += ["", *documentation(enum), f"---@alias {enum['name']} integer", ""]
        for each in enum["values"]:
            lines += [*documentation(each), f"sparsa.{each['name']} = {each['value']}"]
    for item in writer.classes.values():
        lines += ["", *documentation(item), f"---@class {item['name']}: ffi.cdata*"]
        for field in item.get("fields", []):
            lines += documentation(field)
            lines.append(f"---@field {field['name']} {writer.type_of(field['type'])}")
    for item in api["callbacks"]:
        lines += ["", *documentation(item), writer.callback(item)]
    for item in api["functions"]:
        lines += ["", *writer.function(item)]
    return "\n".join(lines) + "\n"
