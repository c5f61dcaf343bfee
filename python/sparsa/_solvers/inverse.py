"""Factors and solvers, as the operators that their solves apply."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._arrays.memory import allocate, convert
from .._runtime.device import device_name
from .direct import Factorization
from .reusable import apply_linear


class _Solves:
    """A Factorization's or a Solver's. They take any kind of array, on any device."""

    def __init__(self, source: Any) -> None:
        self.shape, self.dtype = (source._rows, source._rows), source._dtype
        self.hermitian = isinstance(source, Factorization) and source._as_operator().hermitian
        self.matvec = self.matmat = source.solve
        self.rmatvec = self.rmatmat = partial(source.solve, op="adjoint")


class NativeOperator:
    """What one of ours applies as a preconditioner, on arrays of any kind, type and device."""

    def __init__(self, source: Any) -> None:
        self._source, self._native = source, source._as_operator()
        self.shape, self.dtype = (source._rows, source._rows), source._dtype
        self.device = device_name(self._native.device)

    def _as_operator(self) -> Any:
        return self._native

    def matvec(self, r: Any) -> Any:
        return self._apply(self._native.apply_into, r)

    def rmatvec(self, r: Any) -> Any:
        return self._apply(self._native.adjoint_into, r)

    def _apply(self, product: Callable[[_core.Array, _core.Array], None], r: Any) -> Any:
        def into(x: _core.Array, y: _core.Array) -> None:
            kind = self.dtype, self._native.device
            result = allocate(x.shape, *kind)
            product(convert(x, *kind), result)
            _core.copy(result, y)

        return apply_linear(into, self.shape[0], self.dtype, r, "r")


def _of_superlu(source: Any, library: str) -> Any:
    """SciPy's or CuPy's, as a LinearOperator of that library, which tells what arrays it takes."""
    # SciPy's L is a copy, made when it is read. An empty solve tells the type for nothing.
    nothing = np.zeros((source.shape[0], 0), np.float32)
    dtype = (source.solve(nothing) if library == "scipy" else source.L).dtype

    def solve(b: Any, trans: str) -> Any:
        if b.dtype.kind == "c" and dtype.kind != "c":
            return solve(b.real, trans) + 1j * solve(b.imag, trans)
        return source.solve(b.astype(dtype, copy=False), trans)

    return sys.modules[f"{library}.sparse.linalg"].LinearOperator(
        source.shape, partial(solve, trans="N"), partial(solve, trans="H"), dtype=dtype
    )


def solves_as_operator(source: Any) -> Any:
    """For a Factorization, a Solver or a SuperLU, its matrix's inverse; anything else as it is."""
    if not hasattr(source, "solve") or hasattr(source, "matvec"):
        return source
    ours = getattr(source, "_factors", None)
    for each in (source, ours):
        if hasattr(each, "_rows") and hasattr(each, "_dtype"):
            return _Solves(each)
    if type(source).__name__ != "SuperLU":
        return source
    return _of_superlu(source, "cupyx" if type(source).__module__.startswith("cupyx") else "scipy")
