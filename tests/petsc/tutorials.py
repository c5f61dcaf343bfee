"""PETSc's tutorials, compiled as they are. bench/petsc_tutorials.py uses this too."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Tutorial:
    """`problem` has a {} for each count of points or cells. `prefix` is that of its KSP."""

    source: str
    problem: str
    prefix: str = ""

    def compile(self, sources: Path, folder: Path) -> Path:
        program = folder / self.source.replace("/", "_")
        if not program.exists():
            flags = subprocess.check_output(
                ["pkg-config", "--cflags", "--libs", "PETSc"], text=True
            )
            command = ["mpicc", "-O1", "-w", str(sources / f"{self.source}.c"), "-o", str(program)]
            subprocess.run([*command, *shlex.split(flags), "-lm"], check=True)
        return program

    def arguments(self, size: int, solver: str) -> list[str]:
        words = [f"-{self.prefix}{w[1:]}" if w[0] == "-" else w for w in solver.split()]
        return self.problem.replace("{}", str(size)).split() + words


CUBE = "-da_grid_x {} -da_grid_y {} -da_grid_z {}"
TAYLOR_HOOD = "-sol trig -dm_plex_simplex 0 -vel_petscspace_degree 2 -pres_petscspace_degree 1"
TUTORIALS = {
    "2-D Poisson": Tutorial("ksp/ksp/tutorials/ex2", "-m {} -n {}"),
    "3-D Poisson": Tutorial("ksp/ksp/tutorials/ex45", CUBE),
    "3-D Neumann": Tutorial("ksp/ksp/tutorials/ex34", CUBE),
    "Elasticity, coordinates": Tutorial("ksp/ksp/tutorials/ex56", "-ne {} -two_solves"),
    "Elasticity": Tutorial("ksp/ksp/tutorials/ex56", "-ne {} -use_mat_nearnullspace"),
    "Stabilised Stokes": Tutorial("ksp/ksp/tutorials/ex43", "-mx {} -my {}", "stokes_"),
    "Taylor-Hood Stokes": Tutorial(
        "snes/tutorials/ex62",
        TAYLOR_HOOD + " -dm_plex_box_faces {},{} -petscpartitioner_type simple -snes_type ksponly",
    ),
    "Driven cavity": Tutorial(
        "snes/tutorials/ex19", "-da_grid_x {} -da_grid_y {} -lidvelocity 10 -snes_max_it 2"
    ),
}
