"""The functions of scipy.sparse.linalg, with their names, parameters and return values.

They take SciPy, CuPy, PyTorch and sparsa matrices, and give arrays of the caller's kind where the
caller's live. SciPy need not be installed.
"""

from ._linear_operator import LinearOperator, aslinearoperator

__all__ = [
    "LinearOperator",
    "aslinearoperator",
]

# Tracebacks and pickles then use the public names, which outlast the private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__
