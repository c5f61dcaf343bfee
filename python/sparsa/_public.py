"""The public names of a package, whose code lies in private modules."""

from typing import Any


def publish(package: dict[str, Any]) -> None:
    """Tracebacks and pickles then use the public names, which outlast the private modules."""
    for name in package["__all__"]:
        if callable(package[name]):
            package[name].__module__ = package["__name__"]
