"""For each table of the page, the commands that measure it and the columns that it shows."""

from collections.abc import Callable
from dataclasses import dataclass

from .tables import MEAN, Table, tables_in

# Gives what a command printed.
Output = Callable[[str], str]


@dataclass(frozen=True)
class Printed:
    """One table of a command's output."""

    command: str
    index: int = 0

    def read(self, output: Output) -> Table:
        return tables_in(output(self.command))[self.index]


class Columns:
    """Columns side by side, from tables with the same rows.

    Each is "printed heading" or "printed heading -> the page's"; with none named, it takes all.
    `labelled` renames the first column.
    """

    def __init__(self, *parts: Printed | str, labelled: str | None = None) -> None:
        self._parts = parts
        self._labelled = labelled

    def __call__(self, output: Output) -> Table:
        tables = {part: part.read(output) for part in self._parts if isinstance(part, Printed)}
        first = source = next(iter(tables.values()))
        labels = first.labels()
        corner = self._labelled or first.headings[0]
        if len(self._parts) == 1:
            rows = [[label, *row[1:]] for label, row in zip(labels, first.rows, strict=True)]
            return Table([corner, *first.headings[1:]], rows)
        table = Table([corner], [[label] for label in labels])
        for part in self._parts:
            if isinstance(part, Printed):
                source = tables[part]
                if source.labels() != labels:
                    raise ValueError(f"{part.command} has other rows: {source.labels()}")
                continue
            printed, _, shown = part.partition(" -> ")
            table.headings.append(shown or printed)
            for row, cell in zip(table.rows, source.column(printed), strict=True):
                row.append(cell)
        return table


class Means:
    """A row for each job, from a column of speed-ups."""

    def __init__(self, *jobs: tuple[str, str, Printed, str]) -> None:
        self._jobs = jobs

    def __call__(self, output: Output) -> Table:
        table = Table(["Job", "Against", "Speed-up, geometric mean", "Least"], [])
        for job, peer, printed, heading in self._jobs:
            figures = printed.read(output).figures(heading)
            table.rows.append([job, peer, f"{figures[MEAN]:.2f}", f"{min(figures.values()):.2f}"])
        return table


PYTHON = "{python} bench/"
RUN = PYTHON + "run.py --build {build} --keep {raw} "
ON_GPU = " --device cuda --keep {raw}"
TWO_THREADS = "env OMP_NUM_THREADS=2 "

SOLVE = PYTHON + "solve.py" + ON_GPU
FIRST_CALL = PYTHON + "first_call.py --keep {raw}"
SPMV = RUN + "gpu_spmv --values both"
CG = RUN + "gpu_cg --values both"
ITERATE = PYTHON + "iterate.py" + ON_GPU
COLLECTION = PYTHON + "collection.py {matrices}"
SCALING = (
    "env OMP_NUM_THREADS=1 mpirun --use-hwthread-cpus --bind-to hwthread -n 16 "
    "{python} -m mpi4py bench/scaling.py --scale 0.45 --ranks 1,4,16"
)

PRODUCT = "cuSPARSE, µs", "sparsa, µs", "Speed-up"
CG_STEP = (
    "cuSPARSE + cuBLAS, µs -> Textbook, µs",
    "sparsa whole, µs -> sparsa, µs",
    "Speed-up, whole -> Speed-up",
)
RANKS = "Ranks", "Rows", "Iterations", "Set-up, ms", "Solve, ms"
HYPRE = "hypre: iterations", "hypre: set-up, ms", "hypre: solve, ms", "× hypre"
BLOCKS = [f"{width}, by {order}" for order in ("rows", "columns") for width in (8, 32)]

RECIPES: dict[str, Callable[[Output], Table]] = {
    "machine": Columns(Printed(PYTHON + "machine.py")),
    "solve": Columns(
        Printed(SOLVE),
        *("Iterations", "Set-up, ms", "Solve, ms", "CuPy, ms", "× CuPy"),
        *("× AMGX, listed -> × AMGX", "× amgcl, listed -> × amgcl"),
    ),
    "update": Columns(
        Printed(SOLVE, 1),
        *("Refresh, ms", "Over set-up", "Keep, ms", "Peak in set-up -> Peak memory over CSR"),
        "Growth -> Growth in iterations",
    ),
    "first call": Columns(
        Printed(FIRST_CALL),
        *("Entries", "auto takes", "First call on cpu, ms", "First call on cuda, ms"),
        *("Later call on cpu, ms", "Later call on cuda, ms"),
    ),
    "start": Columns(Printed(FIRST_CALL, 1)),
    "growth": Columns(Printed(PYTHON + "growth.py")),
    "collection": Columns(
        Printed(COLLECTION + " --device cuda --no-scipy"),
        *("Rows", "Choice", "Iterations", "Total, ms -> H100, ms"),
        Printed(TWO_THREADS + COLLECTION + " --no-scipy-on cage11"),
        *("Total, ms -> CPU, ms", "spsolve, ms"),
    ),
    "spmv": Columns(
        *(Printed(SPMV), *PRODUCT),
        *(Printed(SPMV, 1), "Speed-up -> Rescaled"),
        *(Printed(SPMV), "Plan, in sparsa SpMVs -> Plan, in products"),
        "Plan / CSR bytes -> Plan over CSR bytes",
    ),
    "spmv shuffled": Columns(Printed(RUN + "gpu_spmv --shuffled"), *PRODUCT),
    "spmv real": Columns(Printed(RUN + "gpu_spmv --matrices {matrices}"), "Entries", *PRODUCT),
    "cg": Columns(Printed(CG), *CG_STEP, Printed(CG, 1), "Speed-up, whole -> Rescaled"),
    "cg small": Columns(Printed(CG, 2), *CG_STEP, Printed(CG, 3), "Speed-up, whole -> Rescaled"),
    "iterate": Columns(
        *(Printed(ITERATE), "Iteration, µs -> GMRES, µs", "× CuPy"),
        *(Printed(ITERATE, 1), "Iteration, µs -> BiCGSTAB, µs", "× CuPy"),
    ),
    "spgemm": Columns(
        Printed(RUN + "gpu_spgemm"),
        *("cuSPARSE, ms", "sparsa, ms", "Speed-up", "Values only, ms"),
        *("Result, MB", "cuSPARSE scratch, MB", "sparsa scratch, MB"),
    ),
    "spmm": Columns(Printed(RUN + "gpu_spmm"), *BLOCKS),
    "columns": Columns(
        Printed(PYTHON + "columns.py" + ON_GPU), "One by one, ms", "Together, ms", "Speed-up"
    ),
    "batch": Columns(
        Printed(PYTHON + "batch.py"),
        *("Method", "Iterations -> Mean iterations", "Batch", "Loop", "Loop / batch -> Speed-up"),
        *("PyTorch", "Its residual", "Batch at that", "PyTorch / that -> Speed-up"),
    ),
    "lstsq": Columns(
        Printed(PYTHON + "lstsq.py" + ON_GPU),
        *("Iteration, µs -> sparsa, µs", "CuPy, µs", "× CuPy -> Speed-up", "Set-up, ms"),
        "Whole call, × CuPy -> Speed-up of a whole call",
    ),
    "eigenvalues": Columns(
        Printed(PYTHON + "eigenvalues.py --cap 2" + ON_GPU), "Way", "ms", "Over sparsa", "Outcome"
    ),
    "calls": Columns(
        Printed(PYTHON + "calls.py --build {build}"),
        *("spmv(A, x, y), µs", "Over C++ -> More than C++, µs"),
        *("A @ x, µs", "More than C++ -> More than C++, µs"),
    ),
    "launch": Columns(Printed("{build}/bin/sparsa_bench_gpu_launch"), labelled="Time"),
    "launch from Python": Columns(Printed(PYTHON + "launch.py")),
    "sort": Columns(
        Printed("{build}/bin/sparsa_bench_gpu_sort"),
        *("Keys -> Count", "sparsa", "CUB"),
        labelled="Keys",
    ),
    "cpu": Means(
        (
            *("Solve to 1e-8", "PyAMG's smoothed aggregation, one thread"),
            *(Printed(TWO_THREADS + PYTHON + "solve.py --device cpu"), "× PyAMG"),
        ),
        (
            *("Matrix times vector", "Eigen"),
            *(Printed(TWO_THREADS + RUN + "cpu_spmv --scale 0.35"), "Speed-up"),
        ),
        (
            *("One iteration of CG", "Eigen"),
            *(Printed(TWO_THREADS + RUN + "cpu_cg --scale 0.35"), "Speed-up, whole"),
        ),
        ("Matrix times matrix", "Eigen", Printed(TWO_THREADS + RUN + "cpu_spgemm"), "Speed-up"),
        ("Matrix times matrix", "SciPy", Printed(TWO_THREADS + PYTHON + "spgemm.py"), "Speed-up"),
    ),
    "read": Columns(Printed("taskset -c 0,1 " + PYTHON + "read.py"), "Speed-up"),
    "strong scaling": Columns(Printed(SCALING), *RANKS, *HYPRE),
    "weak scaling": Columns(Printed(SCALING, 1), *RANKS, *HYPRE),
    "model": Columns(Printed(SCALING, 2)),
    "waiting": Columns(Printed("taskset -c 0,1 " + PYTHON + "interactive.py --seconds 4")),
}
