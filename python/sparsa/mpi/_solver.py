"""The solver across ranks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .. import _core
from .._arrays.operand import Operands
from .._arrays.result import deliver, empty_like
from .._matrices.assemble import is_foreign_sparse
from .._matrices.export import arrays_of
from .._matrices.sparse import Csr, is_sparse
from .._solvers import solver as _solver
from .._solvers.options import Options
from .._solvers.report import ConvergenceError, Report, choice_text, report_from
from .._support.spelling import check_keywords, keywords_of
from .._support.types import DTYPES, matrix_shape
from ._ranks import Deferring, ranks_of, together

_KEYWORDS = [name for name in keywords_of(_solver.Solver.__init__) if name != "A"]


@dataclass(frozen=True, kw_only=True)
class Traffic:
    """What one rank has sent.

    `exchanges` are the rounds in which it traded `messages` and `bytes` with its neighbours.
    `reductions` are over all ranks, and their messages are not counted.
    """

    exchanges: int
    messages: int
    bytes: int
    reductions: int


class Solver:
    """As `sparsa.Solver`, for a matrix of which each rank has consecutive rows.

    `local_rows` is anything that Csr takes, of shape (this rank's rows, the rows of all ranks). The
    ranks' rows follow one another in their order, and a rank may have none. `comm` is a
    communicator of mpi4py, by default `MPI.COMM_WORLD`. `options` are those of `sparsa.Solver`,
    except an operator as the preconditioner. They are the same on all ranks, but for `device`,
    `callback`, and the arrays and matrices, which have this rank's rows. The columns of `gradient`
    are the ranks' rows of `coordinates`, in turn. `method="direct"` factors on rank 0.

    All ranks call the constructor, `solve` and `update` together. What fails on one rank raises on
    all, with a message that names it.
    """

    def __init__(self, local_rows: Any, comm: Any = None, **options: Any) -> None:
        self._ranks = ranks_of(comm)
        with Operands() as operands:
            with together(self._ranks):
                check_keywords(options, _KEYWORDS)
                goes_on = _solver.going_on(options.pop("callback", None))
                # The binding only borrows it.
                self._goes_on = None if goes_on is None else Deferring(goes_on)
                taken = Options(**options)
                if taken.tree.operators:
                    raise TypeError("across ranks the preconditioner takes no operator of yours")
                (self._rows, self._cols), arrays = self._take(operands, local_rows)
                self._dtype = DTYPES[arrays[0].dtype]
            self._solver = _core.DistributedSolver.make(
                self._ranks, self._rows, self._cols, *arrays, taken.core, self._goes_on
            )
        self._report = report_from(self._solver.report())

    def _take(
        self, operands: Operands, matrix: Any
    ) -> tuple[tuple[int, int], tuple[_core.Array, _core.Array, _core.Array]]:
        """Compressed rows go as they are, so their columns may pass 2^31."""
        self._compressed: _core.Csr | None = None
        by_rows = is_foreign_sparse(matrix) and getattr(matrix, "format", None) == "csr"
        if by_rows and len(matrix.data) == len(matrix.indices) == matrix.nnz:
            return matrix_shape(matrix.shape), (
                operands.take(matrix.data, "values", 1).values(),
                operands.take(matrix.indices, "columns", 1).indices(),
                operands.take(matrix.indptr, "offsets", 1).indices(),
            )
        # It is kept, since it knows the order in which `update` gets the values.
        self._compressed = Csr(matrix)._stored
        values, columns, offsets = arrays_of(self._compressed)
        return self._compressed.shape, (values, columns, offsets)

    @property
    def report(self) -> Report:
        """Of the latest solve: the same on all ranks, but for the device and the times."""
        return self._report

    @property
    def traffic(self) -> Traffic:
        """What this rank has sent for this solver so far, the set-up included."""
        exchanges, messages, sent, reductions = self._ranks.traffic()
        return Traffic(exchanges=exchanges, messages=messages, bytes=sent, reductions=reductions)

    def solve(self, b: Any, x0: Any = None) -> Any:
        """Return this rank's rows of x, of b's kind and where b lives, from its rows of b.

        A 2-D `b` has as many columns on every rank, and all ranks or none give `x0`. A
        ConvergenceError is raised on all, each with its own rows of the best iterate.
        """
        with Operands() as operands:
            with together(self._ranks):
                rhs = operands.take(b, "b", 1, 2)
                rhs.require_rows(self._rows)
                guess = None if x0 is None else operands.take(x0, "x0", 1, 2)
                if guess is not None:
                    guess.require_shape(rhs.array.shape)
                for operand in (rhs, guess or rhs):
                    if operand.dtype.kind == "c" and self._dtype.kind != "c":
                        raise TypeError(f"{operand.name} is complex, so the matrix must be too")
                result = empty_like(operands, rhs, rhs.array.shape, self._dtype)
            solved = self._solver.solve_into(
                rhs.array, result.array, guess.array if guess else None
            )
            with together(self._ranks):
                if self._goes_on is not None:
                    self._goes_on.raise_deferred()
                x = deliver(result, rhs)
        self._report = report_from(solved)
        if not self._report.converged:
            raise ConvergenceError(self._report, x)
        return x

    def update(self, values: Any) -> None:
        """Take new values for this rank's rows, in the order and number of `local_rows.data`.

        If they are refused on any rank, all keep the old ones.
        """
        with Operands() as operands:
            with together(self._ranks):
                if is_sparse(values):
                    raise TypeError("values must be an array, such as A.data, not a sparse matrix")
                array = operands.take(values, "values", 1).array
                if self._compressed is not None:
                    array = arrays_of(self._compressed.with_values(array))[0]
            self._solver.update(array)
        self._report = _solver.after_update(self._report, report_from(self._solver.report()))

    def __reduce__(self) -> Any:
        raise TypeError("a sparsa.mpi.Solver belongs to its ranks, and cannot be copied or pickled")

    def __repr__(self) -> str:
        report = self._report
        return (
            f"<sparsa.mpi.Solver {self._rows} of {self._cols} rows, {self._dtype}, "
            f"{choice_text(report.method, report.preconditioner)}, on {report.device}>"
        )
