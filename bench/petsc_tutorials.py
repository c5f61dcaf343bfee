"""Times PETSc's tutorials with sparsa's plug-in, GAMG and BoomerAMG, for docs/petsc.md.

    python bench/petsc_tutorials.py libsparsa_petsc.so PETSC_SOURCES/src

Each runs on one rank and one thread. A time is the least CPU time of some runs, less that of the
same program with a solver that does nothing, so it covers set-up and solve on a shared machine too.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests/petsc"))
from tutorials import TUTORIALS  # noqa: E402

# The size, the Krylov method, and BoomerAMG's threshold, which hypre advises to raise in 3-D.
PROBLEMS = {
    "2-D Poisson": (700, "cg", 0.25),
    "3-D Poisson": (80, "cg", 0.5),
    "Elasticity": (29, "cg", 0.5),
    "Taylor-Hood Stokes": (80, "minres", 0.25),
}
IDLE = "-ksp_type preonly -pc_type none"


def solvers(name: str, threshold: float) -> dict[str, str]:
    hypre = f"-pc_type hypre -pc_hypre_boomeramg_strong_threshold {threshold}"
    if threshold > 0.25:
        hypre += " -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i"
        hypre += " -pc_hypre_boomeramg_P_max 4"
    others = {"GAMG": "-pc_type gamg", "BoomerAMG": hypre}
    if "Stokes" in name:
        split = (
            "-pc_type fieldsplit -pc_fieldsplit_type additive -fieldsplit_pressure_pc_type jacobi"
        )
        others = {
            key: f"{split} {options.replace('-pc_', '-fieldsplit_velocity_pc_')}"
            for key, options in others.items()
        }
    return {"sparsa": "-pc_type sparsa", **others}


def measure(command: list[str]) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(command, env=os.environ | threads, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin")
    parser.add_argument("sources", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    print("| Tutorial | Rows | sparsa | GAMG | BoomerAMG |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (size, method, threshold) in PROBLEMS.items():
            tutorial = TUTORIALS[name]
            start = [
                str(tutorial.compile(given.sources, Path(folder))),
                "-dll_append",
                given.plugin,
            ]
            # MINRES has only the preconditioned norm.
            norm = "-ksp_norm_type unpreconditioned" if method == "cg" else ""
            krylov = f"-ksp_type {method} -ksp_rtol 1e-8 {norm}"
            stated = [IDLE, *(f"{krylov} {each}" for each in solvers(name, threshold).values())]
            commands = [
                start + tutorial.arguments(size, f"{each} -ksp_converged_reason -ksp_view")
                for each in stated
            ]
            rounds = [[measure(command) for command in commands] for _ in range(given.runs)]
            (idle, shown), *timed = (min(runs) for runs in zip(*rounds, strict=True))
            cells = []
            for seconds, output in timed:
                count = re.search(r"solve converged due to \w+ iterations (\d+)", output)
                cells.append(f"{seconds - idle:.2f} ({count[1]})" if count else "failed")
            rows = int(re.findall(r"rows=(\d+)", shown)[0])
            program = tutorial.source.partition("/")[0] + " " + Path(tutorial.source).name
            print(f"| {name}, {program} | {rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
