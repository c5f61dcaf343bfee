"""Rewrites all that is made from sparsa.h. Run it as `python scripts/bindings`; it needs pycparser.

With --check it writes nothing, and fails if a file is stale.
"""

import argparse
import json
import re
import sys
from pathlib import Path

import abi
import fortran
import lua
import manual
import rust
from header import describe

ROOT = Path(__file__).resolve().parents[2]
ABI_RECORD = "tests/c_abi.txt"


def to_json(description: object) -> str:
    """Indented, but with each parameter, field and constant on one line."""
    innermost = re.compile(r'^ {8}\{\n((?: {10}".*\n)+) {8}\}', re.MULTILINE)

    def on_one_line(match: re.Match[str]) -> str:
        return " " * 8 + "{" + " ".join(line.strip() for line in match[1].splitlines()) + "}"

    return innermost.sub(on_one_line, json.dumps(description, indent=2)) + "\n"


def read(path: Path) -> str:
    return path.read_text("utf-8") if path.exists() else ""


def generate(root: Path) -> dict[str, str]:
    header = read(root / "include/sparsa/sparsa.h")
    text = to_json(describe(header))
    # Each MPI has its own type for a communicator, so its header is only recorded.
    with_mpi = describe(header + read(root / "include/sparsa/sparsa_mpi.h"))
    api = json.loads(text)
    return {
        "bindings/sparsa.json": text,
        "bindings/sparsa_sys.rs": rust.write(api),
        "bindings/sparsa.f90": fortran.write(api),
        "bindings/sparsa.d.lua": lua.write(api),
        "docs/c-reference.md": manual.write(api),
        ABI_RECORD: abi.extend(read(root / ABI_RECORD), with_mpi),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only look for stale files")
    parser.add_argument("--root", type=Path, default=ROOT, help="the source tree")
    arguments = parser.parse_args()
    try:
        files = generate(arguments.root)
    except ValueError as error:
        sys.exit(f"sparsa.h: {error}")
    stale = [name for name, text in files.items() if read(arguments.root / name) != text]
    if stale and arguments.check:
        sys.exit(f"stale: {', '.join(stale)}; run `python scripts/bindings`")
    for name in stale:
        (arguments.root / name).write_text(files[name], "utf-8")
        print("wrote", name)


main()
