"""An extension of Griffe that turns the docstrings, written for `help`, into Markdown."""

import re

import griffe

# The start of a list of options in two columns, up to the second.
FIRST_COLUMN = re.compile(r"\w+(?:, \w+)* {2,}(?=\S)")


def as_markdown(paragraph: str) -> str:
    if paragraph.startswith(">>>"):
        return f"```pycon\n{paragraph}\n```"
    if not (first := FIRST_COLUMN.match(paragraph)):
        return paragraph
    entries: list[str] = []
    for line in paragraph.splitlines():
        if names := line[: first.end()].strip():
            entries.append(f"`{names}`\n:  ")
        entries[-1] += f" {line[first.end() :]}"
    return "\n\n".join(entries)


class PlainDocstrings(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: object) -> None:
        self.on_object(obj=pkg)

    def on_object(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring:
            obj.docstring.value = "\n\n".join(map(as_markdown, obj.docstring.value.split("\n\n")))
        elif "property" in obj.labels:  # Otherwise `shape` and its like would be left out.
            obj.docstring = griffe.Docstring("", parent=obj)
        if isinstance(obj, griffe.Class) and "dataclass" in obj.labels:
            for field in list(obj.parameters):
                if field.name.startswith("_"):
                    del obj.parameters[field.name]
