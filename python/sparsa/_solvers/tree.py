"""A preconditioner as nested dicts, and as the dotted keys that the core takes."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import Any

from .. import _core
from .operator import Given, GivenMatrix, take_preconditioner

ROOT = "preconditioner"


def _kind(key: str) -> str:
    name = key.rpartition(".")[2]
    return "node" if name.isdigit() else _core.kind_of_parameter(name)


class Tree:
    """The entries of a name, an operator or a nested dict. The core checks keys and values."""

    def __init__(self, source: Any) -> None:
        self.words: dict[str, str] = {}
        self.arrays: dict[str, Any] = {}
        self.matrices: dict[str, Any] = {}
        self.operators: dict[str, Given] = {}
        self._sources: dict[str, Any] = {}
        self._room = _core.most_tree_entries
        self._add(ROOT, source)

    def _add(self, key: str, value: Any) -> None:
        key = key.removesuffix(".type")
        kind = _kind(key)
        if isinstance(value, Mapping) and not (callable(value) or hasattr(value, "shape")):
            return self._add_node(key, value)
        self._room -= 1
        if self._room < 0:
            most = _core.most_tree_entries
            raise ValueError(
                f"a preconditioner's tree may have at most {most} types and parameters"
            )
        if isinstance(value, str):
            self.words[key] = value
        elif kind == "node":
            given = take_preconditioner(value, f"the {key}" if key == ROOT else key)
            assert not isinstance(given, str)
            self.operators[key] = given
            self._sources[key] = value
        elif kind == "array":
            self.arrays[key] = value
        elif kind == "matrix":
            self.matrices[key] = value
        elif kind == "nodes" and isinstance(value, list | tuple):
            self._room += 1
            for index, part in enumerate(value):
                self._add(f"{key}.{index}", part)
        elif isinstance(value, numbers.Real) and not isinstance(value, bool):
            self.words[key] = str(
                int(value) if isinstance(value, numbers.Integral) else float(value)
            )
        elif kind:
            wanted = {"nodes": "a list", "word": "a string"}.get(kind, "a number")
            raise TypeError(f"{key} must be {wanted}, not {type(value).__name__}")
        else:
            self.words[key] = ""  # for the core to name the keys that there are
        return None

    def _add_node(self, key: str, node: Mapping[Any, Any]) -> None:
        if node.get("type") is None:
            raise ValueError(f"{key}.type is missing")
        if isinstance(node["type"], Mapping):
            raise TypeError(f"{key}.type must be a string, not {type(node['type']).__name__}")
        self._add(key, node["type"])
        for name, value in node.items():
            if name != "type" and value is not None:
                self._add(f"{key}.{name}", value)

    def sources(self) -> dict[str, Any]:
        """What the operators were made from. A matrix is the copy that was taken of it."""
        return {
            key: each.matrix if isinstance(each, GivenMatrix) else self._sources[key]
            for key, each in self.operators.items()
        }


def gathered(entries: dict[str, Any]) -> dict[str, Any]:
    """Options with the dotted keys among them moved into one dict, which Tree takes."""
    below = {key[len(ROOT) + 1 :]: each for key, each in entries.items() if "." in key}
    options = {key: each for key, each in entries.items() if "." not in key}
    return options | {ROOT: {"type": options.get(ROOT)} | below} if below else options


def nested(lines: str) -> dict[str, Any] | None:
    """From the core's lines of "key=value", in which a node comes before those under it."""
    places: dict[str, Any] = {}
    entries = (line.split("=", 1) for line in lines.splitlines())
    for key, text in sorted(entries, key=lambda entry: len(entry[0].removesuffix(".type"))):
        key = key.removesuffix(".type")
        parent, _, name = key.rpartition(".")
        reading: Any = {"node": lambda x: {"type": x}, "integer": int, "real": float}
        places[key] = value = reading.get(_kind(key), str)(text)
        if name.isdigit():
            owner, _, parts = parent.rpartition(".")
            places[owner].setdefault(parts, []).append(value)
        elif parent:
            places[parent][name] = value
    return places.get(ROOT)


def dotted(node: Any, key: str = ROOT) -> list[str]:
    """A report's tree as words of the form "key=value"."""
    if not isinstance(node, dict | list):
        return [f"{key}={node}"]
    items = node.items() if isinstance(node, dict) else enumerate(node)
    return [word for name, each in items for word in dotted(each, f"{key}.{name}")]
