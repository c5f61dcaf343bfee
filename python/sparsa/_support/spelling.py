"""The nearest right name for a wrong one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

# What other libraries call the same thing.
_SYNONYMS = {
    "iter_lim": "maxiter",
    "m": "preconditioner",
    "max_iterations": "maxiter",
    "ncv": "basis",
    "opinv": "inverse",
    "progress": "callback",
    "scale_columns": "scaling",
    "solver": "method",
    "timeout": "time_limit",
    "tol": "rtol",
    "tolerance": "rtol",
    "v0": "x0",
}


def _plain(name: str) -> str:
    return name[:64].lower().lstrip("-").replace("-", "_")


def suggestion(given: str, choices: Iterable[str]) -> str:
    """The end of an error's message, or "" if no choice is near enough to be what was meant."""
    import difflib

    word, known = _plain(given), {_plain(choice): choice for choice in choices}
    meant = [_SYNONYMS[word]] if _SYNONYMS.get(word) in known else []
    meant += [name for name in known if len(word) >= 3 and name.startswith(word)]
    meant += difflib.get_close_matches(word, known, 1)
    return f'; did you mean "{known[meant[0]]}"?' if meant else ""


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
