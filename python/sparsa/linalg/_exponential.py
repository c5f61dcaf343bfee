"""expm_multiply."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._matrices.sparse import as_csr, is_sparse
from .._solvers import expm
from ._arguments import matrix_or_operator, square_size, unwrapped
from ._arrays import as_array


def expm_multiply(
    A: Any,
    B: Any,
    start: Any = None,
    stop: Any = None,
    num: int | None = None,
    endpoint: bool | None = None,
    traceA: Any = None,
) -> Any:
    """Return exp(A) B, or exp(t A) B along a first axis for the times of numpy.linspace.

    `traceA` is not needed, and is ignored. `sparsa.expm_multiply` takes any times.

    >>> expm_multiply([[0, 1], [0, 0]], [1, 1])
    array([2., 1.])
    """
    if hasattr(A, "shape"):
        square_size(A)
    # An operator that says that it is Hermitian must not be wrapped in one that does not.
    system = unwrapped(A) if getattr(A, "hermitian", None) is True else matrix_or_operator(A)
    block = as_array(as_csr(B).to_dense()) if is_sparse(B) else B
    if all(each is None for each in (start, stop, num, endpoint)):
        return expm.expm_multiply(system, block)
    if start is None or stop is None:
        raise TypeError("a range of times needs both start and stop")
    times = np.linspace(start, stop, 50 if num is None else num, endpoint is None or endpoint)
    return expm.expm_multiply(system, block, times)
