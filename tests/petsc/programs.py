"""Runs PETSc's tutorials and FEniCSx's demos as they are, with options that choose sparsa.

Each answer is compared with that of MUMPS, or of the demo's own solver. scripts/test-petsc runs it.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tutorials import TUTORIALS

MUMPS = "-pc_type lu -pc_factor_mat_solver_type mumps -mat_mumps_icntl_24 1"
REFERENCE = f"-ksp_type gmres -ksp_rtol 1e-13 -ksp_max_it 500 -ksp_gmres_restart 200 {MUMPS}"
# A size that needs several levels, the Krylov methods, and the most iterations that they may take.
RUNS = {
    "2-D Poisson": (100, ["cg", "gmres"], 25),
    "3-D Poisson": (20, ["cg", "gmres"], 25),
    "3-D Neumann": (20, ["cg"], 25),
    "Elasticity, coordinates": (11, ["cg"], 45),
    "Elasticity": (11, ["cg"], 45),
    "Stabilised Stokes": (40, ["gmres"], 100),
    "Taylor-Hood Stokes": (20, ["minres"], 160),
    "Driven cavity": (33, ["gmres"], 60),
}
# The demos name their preconditioners in their code. For each: those to replace, and its answers.
DEMOS = {
    "poisson": ("lu", "norm(uh)"),
    "helmholtz": ("lu", "norm(uh)"),
    "elasticity": ("gamg", "unorm"),
    # Its newer versions ask MUMPS for the factors, so its direct solves stay.
    "stokes": ("gamg", "norm_u_0, norm_p_0, norm_u_1, norm_p_1, norm_u_2, norm_u_3"),
    "cahn-hilliard": ("lu", "norm(u)"),
}
# Runs the demo in the first argument, and saves the answers in the second.
RUNNER = """
import runpy, sys
import numpy as np
from mpi4py import MPI

def norm(f):
    dofs = f.function_space.dofmap
    own = f.x.array[: dofs.index_map.size_local * dofs.index_map_bs]
    return f.function_space.mesh.comm.allreduce(np.vdot(own, own).real) ** 0.5

demo, answers = sys.argv.pop(1), sys.argv.pop(1)
found = eval(f"[{answers}]", runpy.run_path(demo, run_name="__main__") | {"norm": norm})
if MPI.COMM_WORLD.rank == 0:
    np.save("answers.npy", found)
"""
RANDOM_START = r"(np\.random\.rand|rng\.random)\(x\.shape\[1\]\)"
# The other way in is to edit a demo's options. PC stands for the value of -pc_type.
EDITS = {
    r'"pc_type": "(lu|fieldsplit)"': '"pc_type": "PC", "pc_python_type": CONTEXT, "ksp_view": None',
    r'(opts\[f?"[^"]*)pc_type"] = "(lu|gamg)"': (
        r'\1pc_type"] = "PC"; \1pc_python_type"] = CONTEXT; \1ksp_view"] = None'
    ),
    r'ksp\.getPC\(\)\.setType\("lu"\)\n.*superlu_dist"\)': "ksp.setFromOptions()",
}
CONTEXT = "sparsa.petsc.PC"


def run(ranks, command, folder, **variables):
    done = subprocess.run(
        ["mpirun", "-n", str(ranks), *map(str, command)],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def check_tutorial(name, ranks, given, folder):
    tutorial, (size, methods, most) = TUTORIALS[name], RUNS[name]
    program = tutorial.compile(given.tutorials, folder)

    def solve(options):
        options += " -ksp_converged_reason -ksp_view -ksp_view_solution binary:x.bin"
        words = tutorial.arguments(size, options)
        output = run(ranks, [program, "-dll_append", given.plugin, *words], folder)
        assert "solve did not converge" not in output, output
        counts = re.findall(r"solve converged due to \w+ iterations (\d+)", output)
        # A header of two integers comes before the values.
        x = np.fromfile(folder / "x.bin", ">f8", offset=8)
        if name == "Stabilised Stokes":  # It does not say that the pressure's mean is free.
            x[2::3] -= x[2::3].mean()
        return x, max(map(int, counts)), output

    wanted, _, _ = solve(REFERENCE)
    for method in [*methods, "preonly"]:
        x, iterations, output = solve(f"-ksp_type {method} -ksp_rtol 1e-10 -pc_type sparsa")
        error = np.abs(x - wanted).max() / np.abs(wanted).max()
        print(f"{name}, {ranks} ranks, {method}: {iterations} iterations, error {error:.0e}")
        assert "type: sparsa" in output and iterations <= most and error < 1e-5, output


def check_demo(name, ranks, given, folder):
    replaced, answers = DEMOS[name]
    # Meshes are divided differently in each run, so a seed would not repeat a random start.
    original = (given.demos / f"demo_{name}.py").read_text()
    original = re.sub(RANDOM_START, "np.sin(1e4 * x[0] * x[1]) ** 2", original)

    def solve(text, options=""):
        (file := folder / "demo.py").write_text(text)
        (folder / "answers.npy").unlink(missing_ok=True)
        command = [sys.executable, "-c", RUNNER, file, answers]
        # With CI set, the demos take fewer time steps.
        output = run(ranks, command, folder, PETSC_OPTIONS=options, CI="1")
        return np.load(folder / "answers.npy"), output

    def check(way, text, options, sign, compared=None):
        found, output = solve(text, f"-dll_append {given.plugin} {options}")
        error = np.abs(found / wanted - 1)[:compared].max()
        print(f"demo_{name}, {ranks} ranks, {way}: difference {error:.0e}")
        assert sign in output and error < 1e-5, output

    wanted, _ = solve(original)
    if name == "stokes":  # Its solves have one velocity, and SuperLU may fail at the last two.
        wanted[4:] = wanted[0]
    # Those two stay as they are in an unedited run.
    check("unedited", original, f"-pc_sparsa_replaces {replaced} -info :pc", "sparsa takes", 4)
    for pc in ("sparsa", "python"):
        text = original
        for pattern, edit in EDITS.items():
            text = re.sub(pattern, edit.replace("PC", pc).replace("CONTEXT", repr(CONTEXT)), text)
        options = f"-pc_type {pc} -pc_python_type {CONTEXT} -ksp_view"
        check(f"-pc_type {pc}", text, options, "taken from PETSc")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin", type=Path, required=True)
    parser.add_argument("--tutorials", type=Path, help="the folder src of PETSc's sources")
    parser.add_argument("--demos", type=Path, help="the folder of FEniCSx's Python demos")
    parser.add_argument("--only", default="", help="a part of a program's name")
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        for option, names, check in (
            ("tutorials", RUNS, check_tutorial),
            ("demos", DEMOS, check_demo),
        ):
            if getattr(given, option) is None:
                print(f"skipped: there are no {option}")
                continue
            for name in (each for each in names if given.only in each):
                # That tutorial needs a cube of ranks.
                for ranks in (1, 8 if name.startswith("Elasticity") else 4):
                    check(name, ranks, given, Path(folder))


if __name__ == "__main__":
    main()
