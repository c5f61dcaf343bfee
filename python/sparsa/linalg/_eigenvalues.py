"""Eigenvalues and singular values, by ARPACK's names for what is wanted."""

from __future__ import annotations

import contextlib
import numbers
from typing import Any

import numpy as np

from .. import _core
from .._arrays.operand import Operands
from .._solvers.operator import take_inverse
from .._solvers.search import Found, Search
from .._support.types import choice, coefficient, integer, real_number
from ._arguments import also_scipys, is_matrix_free, renaming, unwrapped
from ._linear_operator import aslinearoperator

_HERMITIAN = {"LM": "magnitude", "SM": "", "LA": "largest", "SA": "smallest", "BE": ""}
_GENERAL = {
    "LM": "magnitude",
    "SM": "",
    "LR": "largest",
    "SR": "smallest",
    "LI": "largest_imaginary",
    "SI": "smallest_imaginary",
}
_SIDES = {"largest": "above", "smallest": "below"}


class ArpackError(RuntimeError):
    """The base of ArpackNoConvergence, as in SciPy."""


class ArpackNoConvergence(ArpackError):
    """`eigenvalues` and `eigenvectors` are those that did converge."""

    def __init__(self, msg: str, eigenvalues: Any, eigenvectors: Any) -> None:
        RuntimeError.__init__(self, msg)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.eigenvalues, self.eigenvectors)


def _operand(source: Any) -> Any:
    """An operator keeps its own class if it has a type, since that tells what arrays it takes."""
    untyped = is_matrix_free(source) and getattr(source, "dtype", None) is None
    return aslinearoperator(source) if untyped else unwrapped(source)


class _Problem:
    def __init__(
        self, function: str, A: Any, k: Any, v0: Any, ncv: Any, maxiter: Any, tol: Any
    ) -> None:
        with Operands() as operands:
            guess = None if v0 is None else operands.take(v0, "v0", 1, 2).array.shape
        self.search = Search(function, _operand(A), v0)
        self.k = integer(k, "k")
        self.size = min(self.search.shape)
        if not 0 < self.k <= self.size:
            raise ValueError(f"k must be from 1 to {self.size}, but is {self.k}")
        if guess is not None and guess[0] != self.size:
            raise ValueError(f"v0 must have {self.size} rows, but has {guess[0]}")
        if not 0 <= (tol := real_number(tol, "tol")) < np.inf:
            raise ValueError(f"tol must be finite and not negative, but is {tol}")
        # The work is in double precision, which a result in single need not exhaust.
        floor = 1e-8 if np.finfo(self.search.dtype).bits == 32 else 0
        self.options: dict[str, Any] = {"rtol": max(tol, floor)}
        self.buckling = False
        if ncv is not None:
            if not self.k < integer(ncv, "ncv"):
                raise ValueError(f"ncv must be over k, which is {k}, but is {ncv}")
            self.options["basis"] = ncv
        if maxiter is not None:
            if integer(maxiter, "maxiter") < 1:
                raise ValueError(f"maxiter must be positive, but is {maxiter}")
            # ARPACK counts restarts.
            self.options["maxiter"] = min(int(maxiter) * int(ncv or max(2 * k + 1, 20)), 2**62)

    def take_operands(self, M: Any, sigma: Any, Minv: Any, OPinv: Any) -> None:
        if Minv is not None and (M is None or sigma is not None):
            raise ValueError("Minv is only for a problem with M and without sigma")
        if OPinv is not None and sigma is None:
            raise ValueError("OPinv is only for a problem with sigma")
        self.options["M"] = None if M is None else _operand(M)
        given, name = (Minv, "Minv") if sigma is None else (OPinv, "OPinv")
        self.options["inverse"] = None if given is None else take_inverse(unwrapped(given), name)

    def find(self, which: str, sigma: Any = None, zero: Any = None, **changes: Any) -> Found:
        """`which` ranks (w - zero) / (w - sigma), where either factor may be absent."""
        options = {"k": self.k, **self.options, **changes}
        options["mode"] = _core.ArpackMode(True, zero, self.buckling)
        options["which"] = which if sigma is None else _SIDES.get(which, which)
        with renaming(x0="v0", inverse="Minv" if sigma is None else "OPinv"):
            found = self.search.run(sigma=sigma, **options)
        if options["rtol"] == 0 and found.report.reason == "stagnation":
            # Solves that iterate, or a function that hides one, do not get down to rounding.
            found = self.search.run(sigma=sigma, **{**options, "rtol": 1e-8})
        return found

    def least_magnitude(self, sigma: Any, zero: Any) -> Found:
        """The least of a ranking are the greatest of its reciprocal, with another inverse."""
        if sigma is None:
            return self.find("magnitude", 0, inverse=None)
        return self.find("magnitude", zero, coefficient(sigma, "sigma"), inverse=None)

    def both_ends(self, sigma: Any, zero: Any) -> Found:
        high = self.find("largest", sigma, zero, k=self.k - self.k // 2)
        if self.k == 1 or not high.report.converged:
            return high
        low = self.find("smallest", sigma, zero, k=self.k // 2)
        # Where the ends meet in a repeated value, only one search gives it orthogonal vectors.
        room = 1e-12 * abs(high.values).max()
        shared = np.isclose(low.values[:, None], high.values, rtol=1e-10, atol=room).any(axis=1)
        if shared.any() and low.report.converged:
            low = low.at(np.flatnonzero(~shared))
            high = self.find("largest", sigma, zero, k=self.k - len(low.values))
        return high.joined(low)

    def pairs(self, found: Found, with_vectors: Any) -> Any:
        w = self.search.values_of(found)
        if not found.report.converged:
            vectors = self.search.vectors_of(found, -1)
            raise also_scipys(ArpackNoConvergence)(found.report.message, w, vectors)
        return (w, self.search.vectors_of(found)) if with_vectors else w


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """Return `w, v`, or `w` alone: k eigenvalues of a Hermitian matrix, rising, and their vectors.

    `which` is "LM", "SM", "LA", "SA" or "BE", and with `sigma` it ranks 1 / (w - sigma), or
    w / (w - sigma) in buckling mode and (w + sigma) / (w - sigma) in Cayley's. `tol=0` asks for a
    residual that is only rounding. Raises ArpackNoConvergence on failure.
    `sparsa.eigsh` has further options and a report.

    >>> eigsh(np.diag([1.0, -5, 2, 4]), k=2, return_eigenvectors=False)
    array([-5.,  4.])
    """
    choice(which, tuple(_HERMITIAN), "which")
    choice(mode, ("normal", "buckling", "cayley"), "mode")
    problem = _Problem("eigsh", A, k, v0, ncv, maxiter, tol)
    problem.take_operands(M, sigma, Minv, OPinv)
    zero = None
    if sigma is not None and mode != "normal":
        if sigma == 0 and mode == "buckling":
            raise ValueError("sigma must not be 0 in buckling mode")
        problem.buckling = mode == "buckling"
        # At a sigma of 0 Cayley's transform is constant, and its limit ranks 1 / w.
        zero = 0 if problem.buckling else -coefficient(sigma, "sigma") or None
    if which == "BE":
        found = problem.both_ends(sigma, zero)
    elif which == "SM":
        found = problem.least_magnitude(sigma, zero)
    else:
        found = problem.find(_HERMITIAN[which], sigma, zero)
    return problem.pairs(found.at(np.argsort(found.values, kind="stable")), return_eigenvectors)


def eigs(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: complex | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    OPpart: str | None = None,
    rng: Any = None,
) -> Any:
    """As `eigsh`, for any square matrix. The results are complex, and the best comes first.

    `which` is "LM", "SM", "LR", "SR", "LI" or "SI".

    >>> eigs(np.triu(np.ones((4, 4))) * [1, 2, 3, 4], k=1, return_eigenvectors=False).real
    array([4.])
    """
    choice(which, tuple(_GENERAL), "which")
    problem = _Problem("eigs", A, k, v0, ncv, maxiter, tol)
    if OPpart is not None:
        choice(OPpart.lower(), ("r", "i"), "OPpart")
        if sigma is None or problem.search.dtype.kind == "c":
            raise ValueError("OPpart is only for a real matrix with sigma")
    problem.take_operands(M, sigma, Minv, OPinv)
    found = (
        problem.least_magnitude(sigma, None)
        if which == "SM"
        else problem.find(_GENERAL[which], sigma)
    )
    return problem.pairs(found, return_eigenvectors)


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: Any = None,
    *,
    random_state: Any = None,
) -> Any:
    """Return `u, s, vh`: the k largest ("LM") or smallest ("SM") singular values, rising.

    `return_singular_vectors` is False for `s` alone, or "u" or "vh" for None in the other's place.
    Every `solver` is the same method. Raises ArpackNoConvergence on failure.

    >>> svds(np.array([[3.0, 0, 0], [0, 1, 0], [0, 0, -4], [0, 0, 0]]), k=2)[1].round(6)
    array([3., 4.])
    """
    choice(which, ("LM", "SM"), "which")
    choice(str(solver).lower(), ("arpack", "lobpcg", "propack"), "solver")
    wanted = return_singular_vectors
    if wanted not in (True, False, "u", "vh"):
        raise ValueError(
            f"return_singular_vectors must be True, False, 'u' or 'vh', not {wanted!r}"
        )
    with contextlib.suppress(ValueError, OverflowError):
        k = int(k) if isinstance(k, numbers.Real) and int(k) == k else k
    problem = _Problem("svds", A, k, v0, ncv, maxiter, tol)
    found = problem.find("largest" if which == "LM" else "smallest")
    found = found.at(range(len(found.values))[::-1])
    s = problem.pairs(found, with_vectors=False)
    if not wanted:
        return s
    u = None if wanted == "vh" else problem.search.vectors_of(found)
    return u, s, None if wanted == "u" else problem.search.vectors_of(found, 1, adjoint=True)
