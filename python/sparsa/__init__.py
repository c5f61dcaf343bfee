"""Sparse linear algebra on GPUs and CPUs.

>>> import sparsa
>>> A = sparsa.Csr([[2, -1], [-1, 2]])
>>> sparsa.solve(A, [1, 1]).round(6)
array([1., 1.])
"""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from . import _core, _public, gallery
from ._arrays.blas import axpy, dot, gemm, gemv, nrm2, scal
from ._arrays.dense import Buffer, Dense, Vector
from ._core import DeviceError
from ._files.io import read, write
from ._hierarchy import Hierarchy
from ._matrices.algebra import (
    SumPlan,
    add,
    diagonal,
    norm,
    permute,
    scale_columns,
    scale_rows,
    submatrix,
)
from ._matrices.graph import connected_components, reverse_cuthill_mckee
from ._matrices.products import ProductPlan, sddmm, spgemm, spmm, spmv, triple_product
from ._matrices.sparse import Coo, Csr
from ._paths import include_path, library_path
from ._runtime.device import (
    DeviceProperties,
    device_properties,
    devices,
    memory_in_use,
    release_memory,
    synchronize,
    why_no_gpu,
)
from ._runtime.module import Kernel, LaunchConfig, Module
from ._runtime.queues import Context, Event, Stream, copy
from ._runtime.sort import sort
from ._solvers.batch import BatchReport, BatchSolver, solve_batch
from ._solvers.direct import Factorization, schur_complement
from ._solvers.eigenvalues import EigenConvergenceError, eigs, eigsh, svds
from ._solvers.expm import expm_multiply
from ._solvers.lstsq import LstsqReport, lstsq
from ._solvers.preconditioner import Preconditioner, preconditioner
from ._solvers.report import Attempt, ConvergenceError, Outcome, Report
from ._solvers.search import EigenReport
from ._solvers.solver import Solver, solve
from ._solvers.triangular import TriangularSolver

__version__ = _core.version

__all__ = [
    "Attempt",
    "BatchReport",
    "BatchSolver",
    "Buffer",
    "Context",
    "ConvergenceError",
    "Coo",
    "Csr",
    "Dense",
    "DeviceError",
    "DeviceProperties",
    "EigenConvergenceError",
    "EigenReport",
    "Event",
    "Factorization",
    "Hierarchy",
    "Kernel",
    "LaunchConfig",
    "LstsqReport",
    "Module",
    "Outcome",
    "Preconditioner",
    "ProductPlan",
    "Report",
    "Solver",
    "Stream",
    "SumPlan",
    "TriangularSolver",
    "Vector",
    "add",
    "axpy",
    "connected_components",
    "copy",
    "device_properties",
    "devices",
    "diagonal",
    "dot",
    "eigs",
    "eigsh",
    "expm_multiply",
    "gallery",
    "gemm",
    "gemv",
    "include_path",
    "library_path",
    "lstsq",
    "memory_in_use",
    "norm",
    "nrm2",
    "permute",
    "preconditioner",
    "read",
    "release_memory",
    "reverse_cuthill_mckee",
    "scal",
    "scale_columns",
    "scale_rows",
    "schur_complement",
    "sddmm",
    "solve",
    "solve_batch",
    "sort",
    "spgemm",
    "spmm",
    "spmv",
    "submatrix",
    "svds",
    "synchronize",
    "triple_product",
    "why_no_gpu",
    "write",
]
_public.publish(globals())


def __getattr__(name: str) -> _ModuleType:
    """These modules load on first use, so that `import sparsa` stays quick."""
    if name in ("linalg", "torch", "jax", "mpi", "petsc", "plot", "integrate", "fipy"):
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
