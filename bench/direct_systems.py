"""The matrices of direct.py."""

import os
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import hard
import problems
import scipy.sparse as sp
from collection import square_matrices
from run import BYTES_PER_WORKER
from solve_support import split

import sparsa

ON_GPU = [
    *hard.NAMES,
    *("poisson2d", "poisson3d@0.5", "convection3d@0.5", "elasticity3d@0.75", "cloud3d@0.6"),
]
ON_CPU = [
    *("CONT-201_kkt", "CVXQP3_L_kkt", "circuit@0.5", "kkt2d@0.5", "mark3jac140", "maxwell3d@0.35"),
    *("oseen2d@0.35", "plate2d@0.4", "poisson2d@0.35", "poisson3d@0.2", "rubber3d@0.5"),
    "stokes3d@0.4",
]


def make(spec: str) -> problems.Sparse:
    name, scale = split(spec)
    return hard.make(name, scale).a if name in hard.NAMES else problems.make(name, scale)


def _generate(file: Path) -> None:
    """The file appears only once it is whole."""
    partial = file.with_suffix(".partial.npz")
    sp.save_npz(partial, make(file.stem), compressed=False)
    partial.replace(file)


def files_for(items: Iterable[str], keep: Path, real: Path | None) -> dict[str, Path]:
    """By name. Those of problems are in `keep`, and may not exist yet."""
    files = {}
    for item in items:
        path, name = Path(item), item.partition("@")[0]
        if name in hard.NAMES or name in problems.NAMES or (keep / f"{item}.npz").exists():
            files[item] = keep / f"{item}.npz"
        elif path.is_dir():
            files |= {each: path / f"{each}.mtx.gz" for each in square_matrices(path)}
        elif path.exists():
            files[path.name.removesuffix(".gz").rsplit(".", 1)[0]] = path
        elif real is not None and (real / f"{item}.mtx.gz").exists():
            files[item] = real / f"{item}.mtx.gz"
        else:
            raise LookupError(f"{item} is no problem, file or folder, and is not in --hard")
    return files


def generate_missing(files: Iterable[Path]) -> None:
    if missing := [file for file in files if file.suffix == ".npz" and not file.exists()]:
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        workers = min(len(missing), len(os.sched_getaffinity(0)), memory // BYTES_PER_WORKER)
        with ProcessPoolExecutor(max(1, workers)) as pool:
            list(pool.map(_generate, missing))


def read(file: Path) -> problems.Sparse:
    """In double precision, sorted, and without duplicates."""
    a = sp.csr_matrix(sp.load_npz(file) if file.suffix == ".npz" else sparsa.read(file).to_scipy())
    a = a.astype(complex if a.dtype.kind == "c" else float)
    a.sum_duplicates()
    return a
