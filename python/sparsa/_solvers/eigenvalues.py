"""A few eigenvalues or singular values of a large matrix."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._support.spelling import suggesting
from .._support.types import flag
from .report import ConvergenceError, Report
from .search import Search


class EigenConvergenceError(ConvergenceError):
    """Some pairs did not converge, or the search for better ones did not end.

    `result` is what the call would have returned, with only those that did converge. `x` is its
    last array.
    """

    def __init__(self, report: Report, result: tuple[Any, ...]) -> None:
        super().__init__(report, result[-1])
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report, self.result), self.__dict__


def _find(function: str, A: Any, x0: Any, return_report: bool, **options: Any) -> Any:
    with_report = flag(return_report, "return_report")
    search = Search(function, A, x0)
    found = search.run(**options)
    result = search.result_of(found)
    if not found.report.converged:
        raise EigenConvergenceError(found.report, result)
    return (*result, found.report) if with_report else result


@suggesting
def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    which: str = "smallest",
    *,
    sigma: float | None = None,
    inverse: Any = None,
    preconditioner: Any = "auto",
    near_nullspace: Any = None,
    coordinates: Any = None,
    method: str = "auto",
    device: str = "auto",
    rtol: float | None = None,
    maxiter: int | None = None,
    basis: int | None = None,
    x0: Any = None,
    time_limit: float | None = None,
    callback: Callable[[int, float], object] | None = None,
    return_report: bool = False,
) -> Any:
    """Return `w, V`: k eigenvalues of A x = w M x, rising, and their vectors as columns.

    `A` is real symmetric or complex Hermitian, and `M` positive semidefinite too. Each is anything
    that Csr takes, or an operator with `shape` and `matvec`. A repeated value comes as often as it
    occurs, and an infinite one of a singular `M` never. V is orthonormal, under `M` if there is
    one. The arrays are of A's library and precision, and live where it does.

    A pair has converged if |A x - w M x| <= rtol |w| |M x|, recomputed in double precision, or if
    that residual is only rounding. Raises EigenConvergenceError, which has those that did, if any
    other did not.

    which          "smallest", "largest", or "magnitude" for the largest of those.
    sigma          Asks for the nearest to this instead; with `which` "above" or "below", for the
                   nearest on that side, which may be fewer than k. It may be an eigenvalue.
    method         "auto", "dense", "krylov", "shift_invert" or "lobpcg".
    device         "auto", "cpu", "cuda", "cuda:N", "vulkan" or "vulkan:N".
    rtol           By default 1e-8, or 1e-5 in single precision.
    maxiter        Steps of a Krylov method, each with one product or solve, or of lobpcg.
    basis          The most vectors in a Krylov basis. By default 2 k + 20, and at least 32.
    x0             A guess at a vector, or guesses as columns.
    inverse        The inverse of A - sigma M, or without `sigma` that of `M`: a function, an
                   operator, factors or a Solver. One that is not exact preconditions our solves.
    return_report  If True, the result is `w, V, report`, and `report.residuals` has each residual.

    `time_limit` and `callback` are as a Solver's. So are `preconditioner`, `near_nullspace` and
    `coordinates`, which concern lobpcg.

    >>> w, V = eigsh([[2, -1, 0], [-1, 2, -1], [0, -1, 2]], k=2)
    >>> w.round(6)
    array([0.585786, 2.      ])
    """
    return _find("eigsh", **locals())


@suggesting
def eigs(
    A: Any,
    k: int = 6,
    M: Any = None,
    which: str = "magnitude",
    *,
    sigma: complex | None = None,
    inverse: Any = None,
    method: str = "auto",
    device: str = "auto",
    rtol: float | None = None,
    maxiter: int | None = None,
    basis: int | None = None,
    x0: Any = None,
    time_limit: float | None = None,
    callback: Callable[[int, float], object] | None = None,
    return_report: bool = False,
) -> Any:
    """Return `w, V` as `eigsh` does, for any square matrix. They are complex, the best first.

    Each vector has unit norm. `M` is any matrix; if it is singular, only finite values count.
    `which` is "magnitude", "smallest" or "largest" by real part, "smallest_imaginary" or
    "largest_imaginary". The options are those of `eigsh` that do not concern lobpcg.

    >>> w, V = eigs([[0, -2, 0], [2, 0, 0], [0, 0, 1]], k=2)
    >>> w.round(6)
    array([0.+2.j, 0.-2.j])
    """
    return _find("eigs", **locals())


@suggesting
def svds(
    A: Any,
    k: int = 6,
    *,
    which: str = "largest",
    method: str = "auto",
    device: str = "auto",
    rtol: float | None = None,
    maxiter: int | None = None,
    basis: int | None = None,
    x0: Any = None,
    time_limit: float | None = None,
    callback: Callable[[int, float], object] | None = None,
    return_report: bool = False,
) -> Any:
    """Return `u, s, vh`: the k "largest" or "smallest" singular values, falling, and their vectors.

    `A` has any shape. An operator needs `rmatvec` too. A triplet has converged if the norm of
    (A v - s u, A^H u - s v) is at most rtol s, or is only rounding. The options are those of `eigs`
    but `inverse`; `x0` is of A's lesser dimension, and `method` is "auto" or "krylov".

    >>> u, s, vh = svds([[3, 0], [0, 0], [0, -4]], k=2)
    >>> s.round(6)
    array([4., 3.])
    """
    return _find("svds", **locals())
