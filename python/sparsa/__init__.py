"""Sparse linear algebra on GPUs and CPUs.

>>> import sparsa
>>> A = sparsa.Csr([[2, -1], [-1, 2]])
>>> sparsa.solve(A, [1, 1]).round(6)
array([1., 1.])
"""

from . import _core
from ._blas import axpy, dot, gemm, gemv, nrm2, scal
from ._core import DeviceError
from ._dense import Dense, Vector
from ._device import devices, why_no_gpu
from ._io import read, write
from ._report import ConvergenceError, Outcome, Report
from ._solver import Solver, solve
from ._sparse import Coo, Csr, spmv

__version__ = _core.version

__all__ = [
    "ConvergenceError",
    "Coo",
    "Csr",
    "Dense",
    "DeviceError",
    "Outcome",
    "Report",
    "Solver",
    "Vector",
    "axpy",
    "devices",
    "dot",
    "gemm",
    "gemv",
    "nrm2",
    "read",
    "scal",
    "solve",
    "spmv",
    "why_no_gpu",
    "write",
]

# Tracebacks and pickles then use the public names, which outlast the private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__
