"""The commands and their flags, from the parser; their statuses and JSON keys, by running them."""

import argparse
import contextlib
import io
import json

from sparsa import _cli

# Between them they show every key. Each is also run with --json.
RUNS = [
    "solve data/poisson2d.mtx --preconditioner amg",
    "solve data/poisson2d.mtx --method cg --maxiter 1",
    "solve absent.mtx",
    "eigen data/heat.mtx --k 1",
    "eigen data/poisson2d.mtx --which largest --method krylov --maxiter 1",
    "info data/heat.mtx",
    "multiply data/heat.mtx data/heat_rhs.mtx --check",
    "convert data/heat.mtx out.mtx",
    "devices",
    "bench --grid 4",
    "bench data/heat_rhs.mtx",
    "absent",
]


def flag_facts(parser, command):
    position = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, each in action.choices.items():
                yield f"{command} {name}"
                yield from flag_facts(each, f"{command} {name}")
            continue
        value = "nothing" if action.nargs == 0 else (action.type or str).__name__
        for flag in action.option_strings:
            yield f"{command} {flag} takes {value}"
            yield from (f"{command} {flag} may be {each}" for each in action.choices or ())
        if not action.option_strings:
            count = {None: "required", "?": "optional", "*": "any number"}[action.nargs]
            yield f"{command} argument {position} is {action.metavar}, {count}"
            position += 1


def keys(value, path=""):
    if isinstance(value, list):
        yield from (key for item in value for key in keys(item, f"{path}[]"))
    elif isinstance(value, dict):
        for name, item in value.items():
            yield f"{path}.{name}"
            if name != "stages":  # whose keys are data
                yield from keys(item, f"{path}.{name}")


def facts(root):
    """The working folder is a scratch one that holds data/."""
    yield from flag_facts(_cli._parser(), "sparsa")
    for run in RUNS:
        words, printed = run.split(), io.StringIO()
        with contextlib.redirect_stdout(printed):
            status = _cli.main([*words, "--json"])
        yield f"sparsa {run} exits with {status}"
        command = "an error" if status == _cli.BAD_INPUT else f"sparsa {words[0]}"
        yield from (f"{command} prints {key}" for key in keys(json.loads(printed.getvalue())))
