"""Sparse results, in the library of the caller's matrix."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from .._arrays.operand import library_of
from .._matrices.sparse import Csr, is_sparse


def _exported(library: str, kind: str, form: str, matrix: Csr) -> Any:
    if library == "scipy":
        return getattr(sys.modules["scipy.sparse"], f"{form}_{kind}")(matrix.to_scipy())
    if library == "cupyx":
        return matrix.to_cupy().asformat(form)
    return matrix.to_torch() if library == "torch" else matrix


def exporter_like(example: Any, form: str) -> Callable[[Csr], Any]:
    """Gives SciPy's and CuPy's users the `form` "csr" or "csc", and PyTorch's a CSR tensor."""
    library = library_of(example) if is_sparse(example) else "sparsa"
    kind = "matrix" if type(example).__name__.endswith("_matrix") else "array"
    return functools.partial(_exported, library, kind, form)
