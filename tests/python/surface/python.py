"""The package's names and their parameters. It is read, not imported, so it needs no PyTorch."""

import griffe

POSITIONAL = (griffe.ParameterKind.positional_only, griffe.ParameterKind.positional_or_keyword)
PLUMBING = ("__slots__", "__getstate__", "__setstate__", "__reduce__")
MADE_BY_THE_LIBRARY = ("Kernel", "SuperLU")  # and every dataclass


def is_public(owner, name):
    if name == "__init__":
        return "dataclass" not in owner.labels and owner.name not in MADE_BY_THE_LIBRARY
    return not name.startswith("_") or (name.endswith("__") and name not in PLUMBING)


def parameter_facts(function, path):
    parameters = [each for each in function.parameters if each.name not in ("self", "cls")]
    for position, each in enumerate(parameters):
        place = f" at {position}" if each.kind in POSITIONAL else ""
        default = (
            "" if "variadic" in each.kind.value or each.default is None else f"={each.default}"
        )
        if not each.name.startswith("_"):
            yield f"{path}({each.name}{default}) is {each.kind.value}{place}"


def object_facts(member, path):
    found = member.final_target if member.is_alias else member
    yield f"{path} is {'an' if found.is_attribute else 'a'} {found.kind.value}"
    # Python alone calls the other special methods.
    if found.is_function and (found.name == "__init__" or not found.name.startswith("_")):
        yield from parameter_facts(found, path)
    if found.is_class:
        for base in (str(base) for each in (found, *found.mro()) for base in each.bases):
            if base.endswith(("Error", "Warning", "NamedTuple", "Report", "Outcome")):
                yield f"{path} derives from {base}"
        if "NamedTuple" in map(str, found.bases):
            yield f"{path} unpacks as {', '.join(found.attributes)}"
        for name, each in found.all_members.items():
            if is_public(found, name):
                yield from object_facts(each, f"{path}.{name}")


def facts(root):
    package = griffe.load("sparsa", search_paths=[root / "python"], allow_inspection=False)
    modules = [each for each in package.members.values() if not each.is_alias and each.is_module]
    yield from object_facts(package["__version__"], "sparsa.__version__")
    for module in (package, *(each for each in modules if not each.name.startswith("_"))):
        for name in module.exports:
            yield from object_facts(module[name], f"{module.path}.{name}")
