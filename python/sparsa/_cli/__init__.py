"""The `sparsa` command.

Each command is a module whose docstring is its help, with `add_arguments`, `run`, which returns
the result as a dictionary, and `describe`, which turns that into text.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import DeviceError, __version__
from .._support.spelling import suggestion
from . import bench, convert, devices, eigen, info, multiply, solve
from .output import as_json, map_leaves, visible
from .ranks import Team, launched

COMMANDS = {
    "solve": solve,
    "eigen": eigen,
    "info": info,
    "multiply": multiply,
    "convert": convert,
    "devices": devices,
    "bench": bench,
}
DONE, FAILED, BAD_INPUT = 0, 1, 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        raise ValueError(message)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Each command refuses the flags that it lacks, since it knows which were meant."""
        for word in args or ():
            if word.startswith("-") and word.endswith("=--"):  # argparse would make it a list
                self.error(f"argument {word[:-3]}: expected one argument")
        # The keys of a preconditioner's tree are too many to list, so those given become flags.
        known = self._option_string_actions
        for flag in (word.partition("=")[0] for word in args or ()):
            if (
                flag.startswith("--preconditioner.")
                and self.prog.endswith(" solve")
                and flag not in known
            ):
                self.add_argument(flag, dest=flag[2:], help=argparse.SUPPRESS)
        arguments, unknown = super().parse_known_args(args, namespace)
        for flag in (word.partition("=")[0] for word in unknown if word.startswith("-")):
            self.error(f"unknown flag {flag}{suggestion(flag, known)}")
        return arguments, unknown

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        try:
            super()._check_value(action, value)
        except argparse.ArgumentError as error:
            error.message += suggestion(str(value), action.choices or ())
            raise


def _parser() -> argparse.ArgumentParser:
    # Without abbreviations, a new flag cannot break a script.
    parser = _Parser(
        prog="sparsa",
        description="Sparse linear algebra on GPUs and CPUs.",
        epilog="Exit status: 0 done, 1 not converged or a check failed, 2 bad input.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"sparsa {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def _run(words: Sequence[str]) -> tuple[str | None, int]:
    """What to print, and the exit status."""
    try:
        team = Team() if list(words[:1]) == ["solve"] and launched() > 1 else None
        if team is not None and team.rank > 0:
            team.follow(words)
            return None, DONE
        with contextlib.nullcontext() if team is None else team.leading(words):
            arguments = _parser().parse_args(words, argparse.Namespace(team=team))
            command = COMMANDS[arguments.command]
            result = command.run(arguments)
    except (ValueError, TypeError, OSError, MemoryError, ImportError, DeviceError) as error:
        message = str(error) or type(error).__name__
        if isinstance(error, OSError) and error.filename is None:
            message = error.strerror or message
        print(f"sparsa: {visible(message)}", file=sys.stderr)
        return as_json({"error": message}) if "--json" in words else None, BAD_INPUT
    text = as_json(result) if arguments.json else command.describe(map_leaves(visible, result))
    succeeded = result.get("converged", True) and (result.get("check") or {}).get("passed", True)
    return text, DONE if succeeded else FAILED


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may be any bytes
    try:
        text, status = _run(sys.argv[1:] if argv is None else argv)
        if text is not None:
            print(text, flush=True)
    except KeyboardInterrupt:
        print("sparsa: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except OSError as error:
        # Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        print(f"sparsa: cannot write the output: {error.strerror}", file=sys.stderr)
        return BAD_INPUT
    return status
