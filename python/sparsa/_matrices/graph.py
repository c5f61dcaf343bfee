"""A square matrix as a graph, in which i and j are joined if (i, j) or (j, i) is stored."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import _core
from .._arrays.memory import to_numpy
from .sparse import as_csr

if TYPE_CHECKING:
    from numpy.typing import NDArray


def reverse_cuthill_mckee(A: Any) -> NDArray[Any]:
    """Return an order, as a NumPy array, for which `permute(A, order, order)` has a narrow band."""
    return to_numpy(_core.reverse_cuthill_mckee(as_csr(A)._stored))


def connected_components(A: Any) -> tuple[int, NDArray[Any]]:
    """Return the number of weakly connected components, and each vertex's as a NumPy array.

    They are numbered in the order of their lowest vertices.

    >>> connected_components([[0, 0, 1], [0, 1, 0], [0, 0, 0]])
    (2, array([0, 1, 0]))
    """
    count, labels = _core.connected_components(as_csr(A)._stored)
    return count, to_numpy(labels)
