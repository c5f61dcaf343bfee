"""Runs PETSc's tutorials and FEniCSx's demos with only their solvers' options changed.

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
# For each demo: patterns of the options that it sets in its code, what replaces them, and the
# answers to compare. {pc} and {context} stand for the values of -pc_type and -pc_python_type.
PREONLY = r'"pc_type": "lu"', '"pc_type": "{pc}", "pc_python_type": "{context}", "ksp_view": None'
NEWTON = """opts[option_prefix + "pc_type"] = "{pc}"
opts[option_prefix + "pc_python_type"] = "{context}"
opts[option_prefix + "ksp_view"] = None"""
DEMOS = {
    "poisson": ([PREONLY], "uh.x.norm()"),
    "helmholtz": ([PREONLY], "uh.x.norm()"),
    "elasticity": (
        [(r'opts\["pc_type"\] = "gamg"', 'opts["pc_type"] = "{pc}"')],
        "unorm",
    ),
    "stokes": (
        [
            (r'ksp\.getPC\(\)\.setType\("lu"\)\n.*superlu_dist"\)', "ksp.setFromOptions()"),
        ],
        "norm_u_0, norm_p_0, norm_u_1, norm_p_1, norm_u_2, norm_u_3",
    ),
    "cahn-hilliard": ([(r'opts\[f"\{option_prefix\}pc_type"\] = "lu"', NEWTON)], "u.x.norm()"),
}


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
    edits, answers = DEMOS[name]
    original = (given.demos / f"demo_{name}.py").read_text()
    # Meshes are divided differently in each run, so a seed would not repeat a random start.
    original = original.replace("np.random.rand(x.shape[1])", "np.sin(1e4 * x[0] * x[1]) ** 2")

    def solve(text, options=""):
        file = folder / "demo.py"
        file.write_text(f"{text}\nprint('answers:', {answers}, flush=True)\n")
        # With CI set, the demos take fewer time steps.
        output = run(ranks, [sys.executable, file], folder, PETSC_OPTIONS=options, CI="1")
        return np.array(re.findall(r"answers: (.*)", output)[0].split(), float), output

    wanted, _ = solve(original)
    if name == "stokes":  # All four solves have one velocity, and SuperLU may fail at the last two.
        wanted[4:] = wanted[0]
    for pc in ("sparsa", "python"):
        text, context = original, "sparsa.petsc.PC"
        for pattern, replacement in edits:
            text, count = re.subn(pattern, replacement.format(pc=pc, context=context), text)
            assert count > 0, f"demo_{name}.py no longer has {pattern}"
        options = f"-dll_append {given.plugin} -pc_type {pc} -pc_python_type {context} -ksp_view"
        found, output = solve(text, options)
        error = np.abs(found / wanted - 1).max()
        print(f"demo_{name}, {ranks} ranks, -pc_type {pc}: difference {error:.0e}")
        assert "taken from PETSc" in output and error < 1e-5, output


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
