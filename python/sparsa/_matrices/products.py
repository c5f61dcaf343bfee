"""Products of a sparse matrix with vectors, blocks and other sparse matrices."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._arrays.memory import convert
from .._arrays.operand import Operands, common_device
from .._arrays.result import take_output
from .._rebuilt import Rebuilt
from .._support.types import ALGORITHMS, OPS, choice, coefficient, promote, promote_for
from .plan import plan_arguments, plan_text
from .sparse import Coo, Csr, alike, as_csr


def spmv(
    A: Any,
    x: Any,
    y: Any = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    op: str = "none",
    algorithm: str = "auto",
) -> Any:
    """Return `alpha * op(A) @ x + beta * y`, in `y` if it is given.

    `op` is "none", "transpose" or "adjoint". `algorithm` is "auto", the fastest route that repeats
    bit for bit, or "vendor", which is cuSPARSE with CUDA. A new result is of x's kind, and lives
    where x lives. A Csr or Coo keeps the plan of its first product; any other matrix is converted
    at every call.

    >>> spmv(Csr([[1, 2], [0, 3]]), [1, 1], op="transpose")
    array([1., 5.])
    """
    codes = choice(op, OPS, "op"), choice(algorithm, ALGORITHMS, "algorithm")
    if type(A) is Csr and (result := A._quick(1, x, y, alpha, beta, *codes)) is not None:
        return result
    matrix = A if isinstance(A, Coo) else as_csr(A)
    with Operands() as operands:
        vector = operands.take(x, "x", 1)
        output = None if y is None else take_output(operands, y, "y", 1)
        return matrix._multiply(operands, vector, output, alpha, beta, *codes)


def spmm(
    A: Any,
    X: Any,
    Y: Any = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    op: str = "none",
    algorithm: str = "auto",
) -> Any:
    """Return `alpha * op(A) @ X + beta * Y` for a 2-D `X`; otherwise as `spmv`.

    >>> spmm(Csr([[1, 2]]), [[1, 0], [1, 10]])
    array([[ 3., 20.]])
    """
    codes = choice(op, OPS, "op"), choice(algorithm, ALGORITHMS, "algorithm")
    matrix = as_csr(A)
    if (result := matrix._quick(2, X, Y, alpha, beta, *codes)) is not None:
        return result
    with Operands() as operands:
        block = operands.take(X, "X", 2)
        output = None if Y is None else take_output(operands, Y, "Y", 2)
        return matrix._multiply(operands, block, output, alpha, beta, *codes)


def sddmm(
    X: Any,
    Y: Any,
    A: Any,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    op_x: str = "none",
    op_y: str = "none",
) -> Csr:
    """Return `alpha * op_x(X) @ op_y(Y) + beta * A`, computed only where `A` stores an entry.

    >>> np.asarray(sddmm([[1], [2]], [[3, 4]], Csr([[1, 0], [1, 1]])).to_dense())
    array([[3., 0.],
           [6., 8.]])
    """
    ops = choice(op_x, OPS, "op_x"), choice(op_y, OPS, "op_y")
    alpha, beta = coefficient(alpha, "alpha"), coefficient(beta, "beta")
    matrix = as_csr(A)
    with Operands() as operands:
        left, right = operands.take(X, "X", 2), operands.take(Y, "Y", 2)
        dtype = promote_for(promote(left.dtype, right.dtype, matrix.dtype), alpha, beta)
        device = common_device(left, right, first=matrix._stored.device)
        x, y = convert(left.array, dtype, device), convert(right.array, dtype, device)
        return Csr._adopt(_core.sddmm(alpha, x, y, beta, matrix._stored_as(dtype, device), *ops))


def spgemm(A: Any, B: Any, *, algorithm: str = "auto") -> Csr:
    """Return the sparse product `A @ B`. Entries that cancel stay, as explicit zeros.

    `algorithm` is "auto", or "vendor", which is cuSPARSE with CUDA.
    """
    code = choice(algorithm, ALGORITHMS, "algorithm")
    a, b = alike(A, B)
    return Csr._adopt(_core.spgemm(a, b, code))


def triple_product(R: Any, A: Any, P: Any) -> Csr:
    """Return `R @ (A @ P)`."""
    return Csr._adopt(_core.triple_product(*alike(R, A, P, names="RAP")))


def _factors(
    A: Any, B: Any, C: Any, device: int | None = None
) -> tuple[_core.Csr, _core.Csr, _core.Csr | None]:
    a, b, *rest = alike(A, B, *([] if C is None else [C]), device=device)
    return a, b, rest[0] if rest else None


class ProductPlan(Rebuilt):
    """The pattern of `A @ B` or `A @ B @ C`, found once, so that new values cost only arithmetic.

    Threads may share a plan.

    >>> A = Csr([[1, 2], [0, 3]])
    >>> plan = ProductPlan(A, A)
    >>> plan.compute(A.with_values([1, 1, 1]), A).diagonal(1)
    array([5.])
    """

    def __init__(self, A: Any, B: Any, C: Any = None) -> None:
        factors = _factors(A, B, C)
        self._plan, self._device = _core.ProductPlan.make(*factors), factors[0].device
        self._operands = [each for each in factors if each is not None]

    def compute(self, A: Any, B: Any, C: Any = None) -> Csr:
        """Return the product, on the plan's device, of matrices that have the planned patterns."""
        return Csr._adopt(self._plan.compute(*_factors(A, B, C, self._device)))

    def _arguments(self) -> dict[str, Any]:
        return plan_arguments(self._operands)

    def __repr__(self) -> str:
        return plan_text("ProductPlan", "@", self._operands)
