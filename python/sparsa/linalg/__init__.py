"""The functions of scipy.sparse.linalg, with their names, parameters and return values.

They take SciPy, CuPy, PyTorch and sparsa matrices, and give arrays of the caller's kind where the
caller's live. SciPy need not be installed.
"""

from .. import _public
from ._direct import MatrixRankWarning, SuperLU, factorized, inv, splu, spsolve, spsolve_triangular
from ._eigenvalues import ArpackError, ArpackNoConvergence, eigs, eigsh, svds
from ._exponential import expm_multiply
from ._incomplete import spilu
from ._iterative import bicgstab, cg, gmres, minres
from ._least_squares import lsmr, lsqr
from ._linear_operator import LinearOperator, aslinearoperator
from ._lobpcg import lobpcg
from ._norm import norm
from ._norm_estimate import onenormest
from ._stand_ins import bicg, cgs, gcrotmk, lgmres, qmr, tfqmr

__all__ = [
    "ArpackError",
    "ArpackNoConvergence",
    "LinearOperator",
    "MatrixRankWarning",
    "SuperLU",
    "aslinearoperator",
    "bicgstab",
    "cg",
    "eigs",
    "eigsh",
    "factorized",
    "gmres",
    "lobpcg",
    "minres",
    "norm",
    "spilu",
    "splu",
    "spsolve",
    "spsolve_triangular",
    "expm_multiply",
    "lsmr",
    "lsqr",
    "svds",
    "bicg",
    "cgs",
    "qmr",
    "tfqmr",
    "lgmres",
    "gcrotmk",
    "inv",
    "onenormest",
]
_public.publish(globals())
