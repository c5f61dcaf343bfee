"""sparsa.h as cffi reads it, beside its description in bindings/sparsa.json."""

import json
import re
from pathlib import Path

import cffi

import sparsa

ROOT = Path(__file__).resolve().parents[2]
API = json.loads((ROOT / "bindings/sparsa.json").read_text())
FUNCTIONS = {function["name"]: function for function in API["functions"]}
STRUCTS = {struct["name"]: struct for struct in API["structs"]}
# For each struct that opens with its size, the sizes that it has had.
SIZES = {
    name: [] for name, struct in STRUCTS.items() if struct["fields"][0]["name"] == "struct_size"
}
for name, size in re.findall(r"size (\w+) may be (\d+)", (ROOT / "tests/c_abi.txt").read_text()):
    SIZES.get(name, []).append(int(size))

ffi = cffi.FFI()
with open(f"{sparsa.include_path()}/sparsa/sparsa.h") as header:
    ffi.cdef("".join(line for line in header if not line.startswith("#")))
lib = ffi.dlopen(sparsa.library_path())
