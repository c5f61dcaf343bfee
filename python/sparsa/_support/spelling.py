"""The nearest right name for a wrong one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar, cast

from .. import _core

_Function = TypeVar("_Function", bound=Callable[..., Any])


def suggestion(given: str, choices: Iterable[str]) -> str:
    """The end of an error's message, or "" if no choice is near enough to be what was meant."""
    return _core.suggestion(given.encode(errors="replace"), list(choices))


def keywords_of(function: Callable[..., Any]) -> list[str]:
    code = getattr(function, "__wrapped__", function).__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [name for name in names if name != "self"]


def check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            advice = suggestion(name, known) or f": the choices are {', '.join(known)}"
            raise TypeError(f'unknown keyword "{name}"{advice}')


def suggesting(function: _Function) -> _Function:
    """Makes a function answer a misspelt keyword with the nearest of its own."""
    known = keywords_of(function)

    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        check_keywords(keywords, known)
        return function(*arguments, **keywords)

    return cast(_Function, checked)
