"""Comparing a product with Eigen's."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import Csr, _core
from .._arrays.memory import borrow, to_numpy
from .output import Result

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _reference(a: Csr, b: Csr | NDArray[Any]) -> Csr | NDArray[Any]:
    if isinstance(b, Csr):
        return Csr._adopt(_core.reference_spgemm(a._stored, b._stored))
    return to_numpy(_core.reference_spmm(a._stored, borrow(b)))


def _split(matrix: Csr | NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """The values, then the arrays of the pattern."""
    return matrix._host_arrays() if isinstance(matrix, Csr) else (matrix,)


def magnitudes(matrix: Csr) -> Csr:
    values, columns, offsets = matrix._host_arrays()
    return Csr((abs(values), columns, offsets), matrix.shape)


def compare_with_eigen(a: Csr, b: Csr | NDArray[Any], product: Csr | NDArray[Any]) -> Result:
    """Each element's difference counts relative to the same element of |A| |B|.

    That is what bounds its rounding, so cancellation raises no alarm and a small row hides nothing.
    """
    values, *pattern = _split(product)
    expected, *expected_pattern = _split(_reference(a, b))
    limits = np.finfo(values.dtype)
    terms = int(np.diff(to_numpy(a._stored.offsets())).max(initial=0))
    tolerance = 2 * (terms + 2) * float(limits.eps)
    same_pattern = values.shape == expected.shape and all(
        map(np.array_equal, pattern, expected_pattern)
    )
    difference = math.inf
    if same_pattern:
        with np.errstate(all="ignore"):
            bound = _reference(magnitudes(a), magnitudes(b) if isinstance(b, Csr) else abs(b))
            scales = np.minimum(_split(bound)[0], limits.max) + limits.tiny
            relative = abs(values - expected) / scales
            finite, expected_finite = (
                np.isfinite(values),
                np.isfinite(expected.astype(values.dtype)),
            )
        # Whether an overflow ends as an infinity or as NaN depends on the order of the sum.
        otherwise = np.where(finite == expected_finite, 0, math.inf)
        difference = float(np.where(finite & expected_finite, relative, otherwise).max(initial=0))
    return {
        "passed": difference <= tolerance,
        "same_pattern": same_pattern,
        "difference": difference,
        "tolerance": tolerance,
    }
