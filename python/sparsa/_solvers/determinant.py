"""The logarithm of a determinant and its derivative, for sparsa.torch and sparsa.jax."""

from __future__ import annotations

import cmath
import contextlib
from typing import Any

import numpy as np

from .._matrices.algebra import add, norm
from .._matrices.sparse import Csr
from .._runtime.device import device_name, device_word
from .._support.forking import Lock
from .direct import Factorization
from .operator import working_device


def rows_and_columns(matrix: Csr) -> tuple[Any, Any]:
    """Of the stored entries, on the host."""
    _, columns, offsets = matrix._host_arrays()
    return np.repeat(np.arange(matrix.shape[0]), np.diff(offsets)), columns


class FollowingFactors:
    """As FollowingSolver: each call names its matrix, which is factored only if it is new."""

    def __init__(self, device: Any) -> None:
        self._device = device_word(device)
        self._lock = Lock()
        self._held: tuple[Csr, Factorization] | None = None

    def __repr__(self) -> str:
        """Without an address, since torch.jit.trace compares the texts of two traces."""
        return "<factors of sparsa's>"

    def logarithm(self, matrix: Csr) -> tuple[float, float]:
        """The real and imaginary parts of the determinant's logarithm."""
        with self._lock:
            sign, size = self._for(matrix).slogdet()
        return size, cmath.phase(sign)

    def derivative(self, matrix: Csr, rows: Any, columns: Any) -> Any:
        """That of the logarithm by each of these stored entries, on the host."""
        with self._lock:
            inverse = self._for(matrix).selected_inverse().to("cpu")
        size, (down, across) = matrix.shape[0], rows_and_columns(inverse)
        # It is the inverse's entry at the mirrored place.
        places = np.searchsorted(down * size + across, columns.astype(np.int64) * size + rows)
        return inverse._host_arrays()[0][places]

    def forget(self) -> None:
        self._held = None

    def _for(self, matrix: Csr) -> Factorization:
        held, self._held = self._held, None
        matrix = matrix.to(device_name(working_device(self._device, matrix, "none")))
        if held is not None and (held[0].dtype, held[0].device) != (matrix.dtype, matrix.device):
            held = None
        # The selected inverse has the pattern of what is factored, so that needs the transpose's.
        padded, factors = add(matrix, 0 * matrix.T), None
        if held is not None:
            change = padded - held[0]
            if change.nnz == padded.nnz == held[0].nnz:
                with contextlib.suppress(ValueError):  # new factors say why
                    if norm(change, "max") != 0:
                        held[1].update(padded)
                    factors = held[1]
        del held
        if factors is None:
            factors = Factorization(padded, allow_singular=True)
        self._held = padded, factors
        return factors
