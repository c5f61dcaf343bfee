"""Print the hardware and the versions that the benchmarks run on."""

import platform
import re
import subprocess
from importlib import import_module

from solve_support import Table

import sparsa

PACKAGES = {"CuPy": "cupy", "PyTorch": "torch", "SciPy": "scipy"}


def version_of(package: str) -> str:
    try:
        return str(import_module(package).__version__)
    except ImportError:
        return "absent"


def version_from(*command: str) -> str:
    try:
        printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    except OSError:
        return "absent"
    found = re.search(r"\d+\.\d+(\.\d+)?", printed)
    return found[0] if found else "absent"


table = Table({"Used": "s"}, first="Part")
cpu = sparsa.device_properties("cpu")
table.add("GPU", sparsa.why_no_gpu() or sparsa.device_properties("cuda").model)
table.add("CPU", f"{cpu.model}, {cpu.processors} threads")
table.add("CUDA", version_from("nvcc", "--version"))
table.add("Python", platform.python_version())
for name, package in PACKAGES.items():
    table.add(name, version_of(package))
table.add("MPI", version_from("mpirun", "--version"))
