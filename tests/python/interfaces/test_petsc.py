"""sparsa.petsc.PC and the plug-in, by petsc_cases.py. scripts/test-petsc runs this with PETSc."""

import importlib.util
import os
import re
import shutil
from pathlib import Path

import pytest

from support import ROOT, run_python

VARIABLES = dict(re.findall(r"(\w+)=(.*)", (ROOT / "tests/mpi/variables.txt").read_text()))


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("kind", ["python", "plugin"])
def test_the_cases(kind, ranks, device, tmp_path):
    if not importlib.util.find_spec("petsc4py"):
        pytest.skip("petsc4py is not installed")
    variables = {"TMPDIR": str(tmp_path), **VARIABLES}
    if kind == "plugin":
        # One that is found by looking may be for another PETSc than petsc4py's.
        if not (library := os.environ.get("SPARSA_PETSC_PLUGIN")):
            pytest.skip("SPARSA_PETSC_PLUGIN does not name a libsparsa_petsc.so")
        variables["PETSC_OPTIONS"] = f"-dll_append {library}"
    arguments = [Path(__file__).with_name("petsc_cases.py"), kind, device]
    if ranks == 1:
        done = run_python(*arguments, **variables)
    elif shutil.which("mpirun") and importlib.util.find_spec("mpi4py"):
        # Under mpi4py's runner, a failed assertion ends all ranks.
        launcher = ["mpirun", "-n", ranks]
        done = run_python("-m", "mpi4py", *arguments, launcher=launcher, **variables)
    else:
        pytest.skip("mpirun or mpi4py is not installed")
    assert done.returncode == 0, done.stderr
    assert re.search(r"^[1-9]\d+ cases passed", done.stdout, re.MULTILINE)
