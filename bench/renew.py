"""Run the benchmarks, and renew the tables of docs/performance.md and its chart.

    python bench/renew.py --matrices FOLDER --hard FOLDER --cudss FOLDER    all of them
    python bench/renew.py solve spmv       the tables that the page marks with these names

It builds the C++ benchmarks, and needs sparsa, CuPy, PyTorch, SciPy, PyAMG, mpi4py and matplotlib,
and the peers that direct.py names.
A table whose command fails is left as it was, and the exit status is then 1.
"""

import argparse
import functools
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from page import chart
from page.recipes import RECIPES
from page.tables import with_table

ROOT = Path(__file__).resolve().parents[1]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(RECIPES))
    parser.add_argument("--matrices", type=Path, help="real matrices, as for collection.py")
    parser.add_argument("--hard", type=Path, help="the same, of those that need a direct solver")
    parser.add_argument("--cudss", type=Path, help="the folder of libcudss.so.1")
    parser.add_argument("--build", type=Path, help="a CMake folder with the benchmarks built")
    parser.add_argument("--keep", type=Path, help="keep the raw files (8 GB) here, and reuse them")
    parser.add_argument(
        "--logs", type=Path, help="keep each command's output here, and use what is there already"
    )
    parser.add_argument("--page", type=Path, default=ROOT / "docs/performance.md")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.tables if name not in RECIPES]:
        parser.error(f"no table {unknown[0]!r}; there are {', '.join(RECIPES)}")
    return arguments


class Commands:
    """Runs each command once."""

    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self._arguments = arguments
        self._raw = (arguments.keep or scratch / "raw").resolve()
        self._logs = arguments.logs or scratch / "logs"
        self._logs.mkdir(parents=True, exist_ok=True)
        self._failures: dict[str, Exception] = {}

    @functools.cached_property
    def _build(self) -> Path:
        if self._arguments.build:
            return Path(self._arguments.build.resolve())
        build = ROOT / "build/bench"
        subprocess.run(["cmake", "-S", ROOT, "-B", build, "-DSPARSA_BENCH=ON"], check=True)
        subprocess.run(["cmake", "--build", build, "-j", "16", "-t", "sparsa_bench"], check=True)
        return build

    def _words(self, command: str) -> list[str]:
        places = {"python": sys.executable, "raw": self._raw}
        if "{build}" in command:
            places["build"] = self._build
        for name in ("matrices", "hard", "cudss"):
            if f"{{{name}}}" in command:
                if (folder := getattr(self._arguments, name)) is None:
                    raise LookupError(f"it needs --{name}")
                places[name] = folder.resolve()
        return [word.format(**places) for word in shlex.split(command)]

    def output(self, command: str) -> str:
        log = self._logs / (re.sub(r"[^A-Za-z0-9]+", "-", command).strip("-") + ".md")
        if command in self._failures:
            raise self._failures[command]
        if not log.exists():
            words = self._words(command)
            print("$", shlex.join(words), flush=True)
            done = subprocess.run(words, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
            print(done.stdout, flush=True)
            if done.returncode != 0:
                self._failures[command] = subprocess.CalledProcessError(done.returncode, words)
                raise self._failures[command]
            log.write_text(done.stdout)
        return log.read_text()


def main() -> int:
    arguments = parse_arguments()
    page, left = arguments.page, []
    with tempfile.TemporaryDirectory(prefix="sparsa-bench-") as scratch:
        commands = Commands(arguments, Path(scratch))
        for name in arguments.tables or RECIPES:
            try:
                renewed = with_table(page.read_text(), name, RECIPES[name](commands.output))
            except (subprocess.CalledProcessError, OSError, LookupError, ValueError) as error:
                left.append(f"{name}: {error}")
                continue
            draft = page.with_suffix(".draft")
            draft.write_text(renewed)
            draft.replace(page)
    chart.draw(page.read_text(), page.with_suffix(".svg"))
    for failure in left:
        print(f"Not renewed: {failure}", file=sys.stderr)
    return int(bool(left))


if __name__ == "__main__":
    sys.exit(main())
