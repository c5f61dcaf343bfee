"""Dense operations. On a GPU, gemv and gemm need cuBLAS."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._support.types import OPS, choice
from .memory import convert
from .operand import Operand, Operands, common_device, common_type
from .result import Accumulation, take_output


def axpy(alpha: complex, x: Any, y: Any) -> Any:
    """Add `alpha * x` to `y` in place, and return `y`. They are vectors or matrices."""
    with Operands() as operands:
        source = operands.take(x, "x", 1, 2)
        output = take_output(operands, y, "y", 1, 2)
        call = Accumulation(operands, (source,), output, source.array.shape, alpha, 1)
        _core.axpy(call.alpha, call.input(source), call.target)
        return call.finish()


def scal(alpha: complex, x: Any) -> Any:
    """Multiply the vector or matrix `x` by `alpha` in place, and return it."""
    with Operands() as operands:
        output = take_output(operands, x, "x", 1, 2)
        call = Accumulation(operands, (), output, output.array.shape, alpha, 1)
        _core.scal(call.alpha, call.target)
        return call.finish()


def dot(x: Any, y: Any) -> float | complex:
    """Return the sum of `conj(x) * y`, as `numpy.vdot` does.

    >>> dot([1, 2], [3, 4])
    11.0
    """
    with Operands() as operands:
        left, right = operands.take(x, "x", 1, 2), operands.take(y, "y", 1, 2)
        right.require_shape(left.array.shape)
        dtype, device = common_type(left, right), common_device(left, right)
        total = _core.dot(convert(left.array, dtype, device), convert(right.array, dtype, device))
        return total if dtype.kind == "c" else total.real


def nrm2(x: Any) -> float:
    """Return a vector's 2-norm or a matrix's Frobenius norm, without overflow in its squares."""
    with Operands() as operands:
        return _core.nrm2(operands.take(x, "x", 1, 2).values())


def _shape_after(op: int, matrix: Operand) -> tuple[int, ...]:
    return matrix.array.shape[::-1] if op else matrix.array.shape


def gemv(
    A: Any, x: Any, y: Any = None, *, alpha: complex = 1, beta: complex = 0, op: str = "none"
) -> Any:
    """Return `alpha * op(A) @ x + beta * y` for a dense `A`, in `y` if it is given.

    `op` is "none", "transpose" or "adjoint". A new result is of x's kind, and lives where x lives.
    """
    op_code = choice(op, OPS, "op")
    with Operands() as operands:
        matrix, vector = operands.take(A, "A", 2), operands.take(x, "x", 1)
        rows, cols = _shape_after(op_code, matrix)
        vector.require_shape((cols,))
        output = None if y is None else take_output(operands, y, "y", 1)
        call = Accumulation(operands, (matrix, vector), output, (rows,), alpha, beta)
        _core.gemv(
            call.alpha, call.input(matrix), call.input(vector), call.beta, call.target, op_code
        )
        return call.finish()


def gemm(
    A: Any,
    B: Any,
    C: Any = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    op_a: str = "none",
    op_b: str = "none",
) -> Any:
    """Return `alpha * op_a(A) @ op_b(B) + beta * C` for dense matrices, in `C` if it is given.

    Each op is "none", "transpose" or "adjoint". A new result is of B's kind, and lives where B
    lives.
    """
    ops = choice(op_a, OPS, "op_a"), choice(op_b, OPS, "op_b")
    with Operands() as operands:
        left, right = operands.take(A, "A", 2), operands.take(B, "B", 2)
        (rows, width), (height, cols) = _shape_after(ops[0], left), _shape_after(ops[1], right)
        if width != height:
            raise ValueError(f"op_a(A) has {width} columns, but op_b(B) has {height} rows")
        output = None if C is None else take_output(operands, C, "C", 2)
        call = Accumulation(operands, (left, right), output, (rows, cols), alpha, beta)
        _core.gemm(call.alpha, call.input(left), call.input(right), call.beta, call.target, *ops)
        return call.finish()
