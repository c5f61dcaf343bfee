"""Solving to working precision, and the factors themselves."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._arrays.blas import axpy, nrm2
from .._arrays.dense import adopt
from .._arrays.memory import borrow
from .._arrays.operand import Operand, Operands, library_of
from .._arrays.result import copy_like
from .._matrices.sparse import Csr, as_csr, is_sparse
from .._solvers.direct import Factorization
from .._solvers.solver import Solver
from .._solvers.triangular import TriangularSolver
from .._support.forking import kept
from .._support.types import FLOAT64, OPS, Dtype, choice, promote
from ._arguments import also_scipys
from ._arrays import as_array, reshaped
from ._matrices import exporter_like

_ORDERINGS = ("NATURAL", "MMD_ATA", "MMD_AT_PLUS_A", "COLAMD")
# From this size on, and for up to so many columns, iterating may be far cheaper than factoring.
_FEWEST_ROWS_TO_ITERATE = 10_000
_MOST_COLUMNS_TO_ITERATE = 8
# The elements of a sparse b that are made dense at a time.
_PANEL_ELEMENTS = 1 << 22


class MatrixRankWarning(UserWarning):
    """The matrix is singular. A filter for SciPy's warning of this name takes this one too."""


class _Singular(Exception):
    pass


def _square(A: Any) -> Csr:
    matrix = as_csr(A)
    rows, cols = matrix.shape
    if rows != cols:
        raise ValueError(f"can only factor square matrices, but A is {rows} x {cols}")
    return matrix


def _right_side(b: Any, rows: int, name: str = "b", real: bool = False) -> Operand:
    """Only for its type, shape and kind."""
    with Operands() as operands:
        rhs = operands.take(b, name, 1, 2)
    if real and rhs.dtype.kind == "c":
        raise TypeError(f"Cannot cast array data: {name} is complex, but the matrix is real")
    if rhs.array.shape[0] != rows:
        raise ValueError(f"{name} is of incompatible size: {rhs.array.shape[0]} rows, not {rows}")
    return rhs


def _in_type(matrix: Csr, dtype: Dtype) -> Csr:
    return matrix if matrix.dtype == dtype else matrix.astype(dtype)


def _reorders(permc_spec: Any) -> bool:
    """The library chooses its own order, unless it is asked to keep the given one."""
    name = permc_spec.upper() if isinstance(permc_spec, str) else permc_spec
    return name is None or _ORDERINGS[choice(name, _ORDERINGS, "permc_spec")] != "NATURAL"


def _factor(matrix: Csr, reorder: bool, checked: bool) -> Factorization:
    """Raises _Singular only where SciPy gives up too: at a pivot that is exactly zero.

    Unless `checked`, a matrix that is singular to within rounding takes any b, as inverse iteration
    needs.
    """
    try:
        return Factorization(matrix, reorder=reorder)
    except ValueError as error:
        if "is singular" not in str(error):
            raise
        if "rounding" not in str(error):
            raise _Singular(str(error)) from None
    return Factorization(matrix, allow_singular=True, refine=checked, reorder=reorder)


def _by_solver(matrix: Csr, rhs: Operand) -> Any:
    """x, if a Solver's own choice of method brings its error down to rounding; else None."""
    wide, epsilon = promote(matrix.dtype, FLOAT64), float(np.finfo(matrix.dtype).eps)
    # A Solver aims at an error of a hundred times its tolerance.
    x, report = Solver(_in_type(matrix, wide), rtol=epsilon / 25)._outcome(rhs.source)
    at_floor = ("tolerance", "precision_limit")
    if not all(each.reason in at_floor and each.error <= 4 * epsilon for each in report.columns):
        return None
    if wide == matrix.dtype:
        return x
    with Operands() as operands:
        return copy_like(rhs, operands.take(x, "x", 1, 2).array, rhs.array.shape, matrix.dtype)


def _solve_dense(matrix: Csr, rhs: Operand, reorder: bool) -> Any:
    rows, *width = rhs.array.shape
    large = rows >= _FEWEST_ROWS_TO_ITERATE and math.prod(width) <= _MOST_COLUMNS_TO_ITERATE
    if large and (x := _by_solver(matrix, rhs)) is not None:
        return x
    factors = _factor(matrix, reorder, checked=True)
    try:
        return _checked_solve(factors, rhs.source)
    except _Singular:
        if (x := _despite_rounding(matrix, rhs.source, reorder)) is None:
            raise
    text = "Matrix is singular to within rounding, so x may be inaccurate"
    warnings.warn(text, also_scipys(MatrixRankWarning), stacklevel=3)
    return x


def _despite_rounding(matrix: Csr, b: Any, reorder: bool) -> Any:
    """x, if the factors of a nearly singular matrix find its first digit again from A x."""
    factors = _factor(matrix, reorder, checked=False)
    x = factors.solve(b)
    with Operands() as operands:
        found = adopt(operands.take(x, "x", 1, 2).array).to(matrix.device)
        again = factors.solve(matrix @ found)
        axpy(-1, found, again)
        return x if nrm2(again) < 0.1 * nrm2(found) else None


def _checked_solve(factors: Factorization, b: Any) -> Any:
    try:
        return factors.solve(b)
    except ValueError as error:
        if "is singular" in str(error):
            raise _Singular(str(error)) from None
        raise


def _solve_sparse(factors: Factorization, b: Csr) -> Csr:
    rows, cols = b.shape
    width = max(1, _PANEL_ELEMENTS // max(rows, 1))
    panels = []
    for first in range(0, max(cols, 1), width):
        x = Csr(_checked_solve(factors, b[:, first : first + width].to_dense()))
        values, columns, offsets = x._host_arrays()
        panels.append((values, np.repeat(np.arange(rows), np.diff(offsets)), columns + first))
    values, row_list, column_list = map(np.concatenate, zip(*panels, strict=True))
    return Csr((values, (row_list, column_list)), b.shape).to(b.device)


def _dense_column(b: Any) -> Any:
    """A sparse vector or column, as an array of its own library's."""
    return reshaped(as_array(b.to_dense() if hasattr(b, "to_dense") else b.toarray()), b.shape[:1])


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Return x with A x = b, to working precision, of b's kind and where b lives.

    `b` is a vector or a matrix, dense or sparse; one column gives a vector. A singular `A` gives a
    MatrixRankWarning and NaN. A large system goes to a Solver, which iterates if that is cheaper
    than factoring, until the error is that of rounding. `use_umfpack` has no effect.

    >>> spsolve(Csr([[0, 2], [4, 1]]), [2, 5])
    array([1., 1.])
    """
    matrix, reorder = _square(A), _reorders(permc_spec)
    rows = matrix.shape[0]
    if is_sparse(b) and tuple(b.shape[1:]) in ((), (1,)):
        b = _dense_column(b)
    try:
        if not is_sparse(b):
            if _right_side(b, rows).array.shape[1:] == (1,):
                b = reshaped(as_array(b), (rows,))
            rhs = _right_side(b, rows)
            dtype = promote(matrix.dtype, rhs.dtype)
            return _solve_dense(_in_type(matrix, dtype), rhs, reorder)
        columns = as_csr(b, "b")
        if columns.shape[0] != rows:
            raise ValueError(f"b is of incompatible size: {columns.shape[0]} rows, not {rows}")
        dtype = promote(matrix.dtype, columns.dtype)
        x = _solve_sparse(_factor(_in_type(matrix, dtype), reorder, checked=True), columns)
    except _Singular as cause:
        text = f"Matrix is exactly singular ({cause})"
        if is_sparse(b):  # as in SciPy; an x of NaN would be dense
            raise RuntimeError(text) from None
        warnings.warn(text, also_scipys(MatrixRankWarning), stacklevel=2)
        shape = rhs.array.shape
        return copy_like(rhs, borrow(np.full(shape, np.nan, dtype)), shape, dtype)
    # SciPy gives A's class, on which the meaning of * depends.
    example = A if is_sparse(A) and library_of(A) == library_of(b) else b
    return exporter_like(example, "csr" if getattr(A, "format", None) == "csr" else "csc")(x)


def inv(A: Any) -> Any:
    """Return the inverse of a sparse matrix, as a sparse one of the kind that `spsolve` gives.

    It is usually full, so prefer to solve. A singular `A` is a RuntimeError.

    >>> inv(Csr([[2, 0], [0, 4]])).nnz
    2
    """
    if not is_sparse(A):
        raise TypeError(f"A is not sparse but {type(A).__name__}; use numpy.linalg.inv")
    matrix = _square(A)
    steps = np.arange(matrix.shape[0] + 1)
    identity = Csr((np.ones(matrix.shape[0], matrix.dtype), steps[:-1], steps), matrix.shape)
    try:
        x = _solve_sparse(_factor(matrix, True, checked=True), identity.to(matrix.device))
    except _Singular as cause:
        raise RuntimeError(f"Matrix is exactly singular ({cause})") from None
    return exporter_like(A, "csr" if getattr(A, "format", None) == "csr" else "csc")(x)


class SuperLU:
    """The factors that `splu` returns: `A[i, j]` is `(L @ U)[perm_r[i], perm_c[j]]`.

    `L` and `U` are in CSC form for a SciPy or CuPy matrix, CSR tensors for PyTorch's, and otherwise
    each a Csr. They are made when first read.
    """

    def __init__(self, A: Any, reorder: bool = True) -> None:
        matrix = _square(A)
        try:
            self._factors = _factor(matrix, reorder, checked=False)
        except _Singular as cause:
            raise RuntimeError(f"Factor is exactly singular ({cause})") from None
        self._describe(A, matrix)

    def _describe(self, A: Any, matrix: Csr) -> None:
        self.shape, self._dtype = matrix.shape, matrix.dtype
        self._export, self._for_cupy = exporter_like(A, "csc"), library_of(A) == "cupyx"

    @property
    def nnz(self) -> int:
        """The entries that L and U store."""
        entries = self._factors.entries
        return entries + self.shape[0] if self._factors.kind == "lu" else 2 * entries

    @property
    def L(self) -> Any:
        return self._parts[0]

    @property
    def U(self) -> Any:
        return self._parts[1]

    @property
    def perm_r(self) -> Any:
        return self._parts[2]

    @property
    def perm_c(self) -> Any:
        return self._parts[3]

    def solve(self, rhs: Any, trans: str = "N") -> Any:
        """Solve A x = rhs, or with `trans` "T" or "H" that for the transpose or the adjoint."""
        op = OPS[choice(trans.upper() if isinstance(trans, str) else trans, tuple("NTH"), "trans")]
        _right_side(rhs, self.shape[0], "rhs", real=self._dtype.kind != "c")
        return self._solve(rhs, op)

    def _solve(self, rhs: Any, op: str) -> Any:
        return self._factors.solve(rhs, op=op)

    def _lu(self) -> tuple[Any, ...]:
        return self._factors.lu()

    def __repr__(self) -> str:
        return f"<sparsa.linalg.SuperLU {self.shape[0]} rows, {self.nnz} entries, {self._dtype}>"

    @kept
    def _parts(self) -> list[Any]:
        lower, upper, *steps = self._lu()
        arrays = sys.modules["cupy"] if self._for_cupy else np
        orders = [arrays.asarray(order, np.int32) for order in steps]
        return [self._export(lower), self._export(upper), *orders]


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Mapping[str, Any] | None = None,
) -> SuperLU:
    """Factor a square matrix, for `solve(rhs, trans)`, `L`, `U`, `perm_r` and `perm_c`.

    permc_spec="NATURAL" keeps the columns' order, unless pivoting moves one. The pivots are those
    of Factorization, and SuperLU's tuning has no effect. A singular matrix is a RuntimeError.

    >>> splu(Csr([[0, 2], [4, 1]])).solve([4, 3], "T")
    array([1., 1.])
    """
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must be a dictionary, not {type(options).__name__}")
    return SuperLU(A, _reorders((options or {}).get("ColPerm", permc_spec)))


def factorized(A: Any) -> Callable[[Any], Any]:
    """Factor a square matrix, and return the function that solves with it.

    >>> factorized(Csr([[0, 2], [4, 1]]))([2, 5])
    array([1., 1.])
    """
    return splu(A).solve


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Any:
    """Return x with T x = b, for the lower or the upper triangle T of `A`.

    A zero on the diagonal is a LinAlgError, unless `unit_diagonal`. Neither `A` nor `b` is ever
    overwritten. To solve many times, keep a TriangularSolver.

    >>> spsolve_triangular(Csr([[2, 0], [1, 1]]), [2, 3])
    array([1., 2.])
    """
    matrix = _square(A)
    matrix = _in_type(matrix, promote(matrix.dtype, _right_side(b, matrix.shape[0]).dtype))
    try:
        solver = TriangularSolver(matrix, lower=bool(lower), unit_diagonal=bool(unit_diagonal))
    except ValueError as error:
        if "is singular" not in str(error):
            raise
        raise np.linalg.LinAlgError(f"A is singular: {error}") from None
    return solver.solve(b)
