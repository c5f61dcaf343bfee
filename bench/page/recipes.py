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
    """

    def __init__(self, *parts: Printed | str) -> None:
        self._parts = parts

    def __call__(self, output: Output) -> Table:
        tables = {part: part.read(output) for part in self._parts if isinstance(part, Printed)}
        first = source = next(iter(tables.values()))
        labels = first.labels()
        corner = first.headings[0]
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


class Ratios:
    """A row for each job, from a table of two times and their ratio."""

    def __init__(self, *jobs: tuple[str, Printed]) -> None:
        self._jobs = jobs

    def __call__(self, output: Output) -> Table:
        table = Table(["Job", "CUDA", "Vulkan", "Ratio", "Worst ratio"], [])
        for job, printed in self._jobs:
            times = printed.read(output)
            worst = max(times.figures("Ratio").values())
            # The last row is the mean, or the only one.
            table.rows.append([job, *times.rows[-1][1:], f"{worst:.2f}"])
        return table


PYTHON = "{python} bench/"
RUN = PYTHON + "run.py --build {build} --keep {raw} "
ON_GPU = " --device cuda --keep {raw}"
TWO_THREADS = "env OMP_NUM_THREADS=2 "

SOLVE = PYTHON + "solve.py" + ON_GPU
FIRST_CALL = PYTHON + "first_call.py --keep {raw}"
SPMV = RUN + "gpu_spmv --values both"
VULKAN = PYTHON + "vulkan.py --keep {raw}"
SPMM = RUN + "gpu_spmm"
ITERATE = PYTHON + "iterate.py" + ON_GPU
COLLECTION = PYTHON + "collection.py {matrices}"
DIRECT = PYTHON + "direct.py --keep {raw}"
BESIDE_CUDSS = DIRECT + " --device cuda --cudss {cudss}"
UNAIDED = PYTHON + "unaided.py --cudss {cudss}" + ON_GPU
MPIRUN = "env OMP_NUM_THREADS=1 mpirun --use-hwthread-cpus --bind-to hwthread "
SCALING = MPIRUN + "-n 16 {python} -m mpi4py bench/scaling.py --scale 0.45 --ranks 1,4,16 --no-weak"

PRODUCT = "cuSPARSE, µs", "sparsa, µs", "Speed-up"
FACTORS = "Speed-up", "Refactor speed-up", "Entries over the peer's", "Backward error"
RANKS = "Ranks", "Rows", "Iterations", "Set-up, ms", "Solve, ms"
HYPRE = "hypre: iterations", "hypre: set-up, ms", "hypre: solve, ms", "× hypre"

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
    "numbering": Columns(Printed(PYTHON + "numbering.py" + ON_GPU)),
    "growth": Columns(Printed(PYTHON + "growth.py")),
    "unaided": Columns(
        Printed(UNAIDED),
        *("Rows", "Choice", "Attempts", "Iterations", "sparsa, ms", "cuDSS, ms", "Speed-up"),
    ),
    "unaided, growth": Columns(Printed(UNAIDED, 1)),
    "fieldsplit": Columns(Printed("env OMP_NUM_THREADS=1 " + PYTHON + "fieldsplit.py")),
    "first call": Columns(
        Printed(FIRST_CALL),
        *("Entries", "auto takes", "First call on cpu, ms", "First call on cuda, ms"),
        *("Later call on cpu, ms", "Later call on cuda, ms"),
    ),
    "collection": Columns(
        Printed(COLLECTION + " --device cuda --no-scipy"),
        *("Rows", "Choice", "Iterations", "Total, ms -> H100, ms"),
        Printed(TWO_THREADS + COLLECTION + " --no-scipy-on cage11"),
        *("Total, ms -> CPU, ms", "spsolve, ms"),
    ),
    "direct": Columns(Printed(BESIDE_CUDSS), "Rows", "sparsa, ms", "cuDSS, ms", *FACTORS),
    "direct, real": Columns(
        Printed(BESIDE_CUDSS + " {hard}"),
        *("Rows", "sparsa, ms", "cuDSS, ms", *FACTORS, "Peer's backward error -> cuDSS's"),
    ),
    "direct, cpu": Columns(
        Printed(TWO_THREADS + DIRECT + " --hard {hard}"),
        *("Rows", "sparsa, ms", "PARDISO, ms", "MUMPS, ms", "CHOLMOD, ms", "Speed-up"),
    ),
    "spmv": Columns(
        *(Printed(SPMV), *PRODUCT),
        *(Printed(SPMV, 1), "Speed-up -> Rescaled"),
        *(Printed(SPMV), "Plan, in sparsa SpMVs -> Plan, in products"),
        "Plan / CSR bytes -> Plan over CSR bytes",
    ),
    "gpu": Means(
        (
            *("Matrix times vector, real matrices", "cuSPARSE"),
            *(Printed(RUN + "gpu_spmv --matrices {matrices}"), "Speed-up"),
        ),
        (
            *("Matrix times vector, unknowns numbered at random", "cuSPARSE"),
            *(Printed(RUN + "gpu_spmv --shuffled"), "Speed-up"),
        ),
        ("Matrix times matrix", "cuSPARSE", Printed(RUN + "gpu_spgemm"), "Speed-up"),
        ("Matrix times 8 columns, row-major", "cuSPARSE", Printed(SPMM), "8, by rows"),
        ("Matrix times 32 columns, row-major", "cuSPARSE", Printed(SPMM), "32, by rows"),
        (
            *("One iteration of CG", "A loop on cuSPARSE and cuBLAS"),
            *(Printed(RUN + "gpu_cg --values both"), "Speed-up, whole"),
        ),
        ("One iteration of GMRES(30)", "CuPy", Printed(ITERATE), "× CuPy"),
        ("One iteration of BiCGSTAB", "CuPy", Printed(ITERATE, 1), "× CuPy"),
        ("One iteration of LSMR", "CuPy", Printed(PYTHON + "lstsq.py" + ON_GPU), "× CuPy"),
        (
            *("16 right-hand sides together", "One by one"),
            *(Printed(PYTHON + "columns.py" + ON_GPU), "Speed-up"),
        ),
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
    "vulkan, solve": Columns(Printed(VULKAN, 1)),
    "vulkan": Ratios(
        ("Matrix times vector, µs", Printed(VULKAN)),
        ("Factor and solve, ms", Printed(VULKAN, 3)),
        ("A first solve with a warm cache, ms", Printed(VULKAN, 2)),
    ),
    "streams": Columns(Printed(PYTHON + "contexts.py")),
    "strong scaling": Columns(
        Printed(SCALING), *RANKS, *HYPRE, "On threads, ms", "× hypre, on threads"
    ),
    "shared gpu": Columns(Printed(MPIRUN + "-n 4 {python} -m mpi4py bench/shared_gpu.py")),
}
