"""The record of what compiled programs rely on. It only grows; the tests hold the library to it."""

from collections.abc import Iterator

from api import Item

PREFACE = """\
# What programs that were compiled against sparsa.h and sparsa_mpi.h rely on. scripts/bindings adds
# lines, and a test fails if one stops being true. Removing a line of a release takes a new soname.
"""
# The library hands these out in callbacks and arrays, where the caller cannot state a size.
FIXED = ("sparsa_view", "sparsa_batch_outcome")


def facts(api: Item) -> Iterator[str]:
    for enum in api["enums"]:
        yield f"type {enum['name']} is {enum['type']}"
        for each in enum["values"]:
            yield f"constant {each['name']} is {each['value']}"
    for struct in api["structs"]:
        yield f"size {struct['name']} may be {struct['size']}"
        for field in struct["fields"]:
            yield f"field {struct['name']}.{field['name']} is {field['type']} at {field['offset']}"
    for kind in ("callback", "function"):
        for each in api[kind + "s"]:
            types = ", ".join(parameter["type"] for parameter in each["parameters"])
            yield f"{kind} {each['name']} is {each['returns']} ({types})"


def extend(record: str, api: Item) -> str:
    """Adds what is new. Only a struct that opens with its size may grow, and nothing may change."""
    recorded = {line for line in record.splitlines() if line[:1].islower()}
    current = set(facts(api))
    growing = tuple(
        f"size {struct['name']} "
        for struct in api["structs"]
        if struct["fields"][0]["name"] == "struct_size" and struct["name"] not in FIXED
    )
    if broken := sorted(line for line in recorded - current if not line.startswith(growing)):
        raise ValueError("\n  ".join(["these lines of tests/c_abi.txt no longer hold:", *broken]))
    return PREFACE + "".join(line + "\n" for line in sorted(recorded | current))
