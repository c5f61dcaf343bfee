"""The calls that PyTorch's users make."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, TypeVar

try:
    import torch
except ImportError as error:
    raise ImportError('sparsa.torch needs PyTorch: pip install "sparsa[torch]"') from error

from .._matrices.sparse import is_sparse
from .._rebuilt import Rebuilt
from .._solvers.determinant import FollowingFactors
from .._solvers.gradients import FollowingSolver, check_block, check_square, check_values
from .._solvers.report import Report
from ._autograd import LogDeterminant, Matrix, Product, Solve, check_dense, prepare

_Call = TypeVar("_Call", bound=Callable[..., Any])


def _uncompiled(function: _Call) -> _Call:
    """torch.compile then ends its graph at the call, and does not try to trace it."""
    disabled: _Call = torch.compiler.disable(function)
    return disabled


def _check_tensor(tensor: Any, name: str, rows: int, *ndims: int) -> None:
    check_dense(tensor, name)
    check_block(tensor.shape, name, rows, ndims)


class Solver(Rebuilt):
    """Solves with one pattern again and again: set up by the first solve, and updated by the rest.

    `A` is a sparse tensor, or anything else that `sparsa.Csr` takes. `options` are those of
    `sparsa.Solver`, but for `atol`.

    >>> import torch, sparsa.torch
    >>> solver = sparsa.torch.Solver(sparsa.Csr(([1, 1], ([1, 0], [1, 0])), shape=(2, 2)))
    >>> values = torch.tensor([4.0, 2], requires_grad=True)
    >>> solver.solve(torch.tensor([2.0, 4]), values=values).sum().backward()
    >>> values.grad
    tensor([-0.2500, -0.5000])
    """

    @_uncompiled
    def __init__(self, A: Any, **options: Any) -> None:
        self._solver = FollowingSolver(options)
        self._factors = FollowingFactors(options.get("device", "auto"))
        self._matrix = Matrix(A)
        self._values: torch.Tensor | None = None
        check_square(self._matrix.shape)

    @property
    def report(self) -> Report | None:
        """Of the latest solve, which may be that of a backward pass. None before the first."""
        return self._solver.report

    @_uncompiled
    def solve(
        self, b: torch.Tensor, x0: torch.Tensor | None = None, *, values: torch.Tensor | None = None
    ) -> torch.Tensor:
        """Return x with A x = b. Each column of a 2-D `b` is a system.

        `values` stand in for A's own, in the order in which A was given them. `x0` is a starting
        guess, and gets no gradient. Either pass raises ConvergenceError if its solve fails.
        """
        rows = self._matrix.shape[0]
        _check_tensor(b, "b", rows, 1, 2)
        if x0 is not None:
            _check_tensor(x0, "x0", rows, b.ndim)
            x0 = x0.detach()
        pattern, stored, b = prepare(
            self._matrix, self._values if values is None else values, b, "b"
        )
        return Solve.apply(self._solver, pattern, stored, b, x0, "none")

    @_uncompiled
    def slogdet(self, *, values: torch.Tensor | None = None) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the determinant's sign and the logarithm of its size, as `torch.linalg.slogdet`.

        It factors A, and keeps the analysis. Of the options, only `device` counts.
        """
        matrix, values = self._matrix, self._values if values is None else values
        if values is not None:
            check_dense(values, "values")
        source = matrix.tensor if values is None else values
        device = matrix.csr.device if source is None else source.device
        if str(device).startswith("vulkan"):  # whose memory PyTorch does not reach
            device = "cpu"
        nothing = torch.empty(0, dtype=torch.float32, device=device)
        pattern, stored, _ = prepare(matrix, values, nothing, "A")
        if stored is None:
            stored = torch.tensor(pattern.given._host_arrays()[0], device=device)
        size, angle = LogDeterminant.apply(self._factors, pattern, stored)
        sign = torch.exp(1j * angle) if stored.is_complex() else angle.cos().round()
        return sign * size.isfinite(), size

    @_uncompiled
    def update(self, values: Any) -> None:
        """Take a tensor of values for the later solves, or a matrix that takes A's place.

        Their gradients go to it. Those of earlier solves are not affected.
        """
        if not is_sparse(values) and getattr(values, "ndim", 1) != 2:
            check_dense(values, "values")
            check_values(values.shape, self._matrix.count)
            self._values = values
            return
        matrix = Matrix(values)
        if matrix.shape != self._matrix.shape:
            raise ValueError(
                f"values is a matrix of shape {matrix.shape}, not {self._matrix.shape}"
            )
        self._matrix, self._values = matrix, None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"values": self._values}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._values = state["values"]

    def __deepcopy__(self, memo: dict[int, Any]) -> Solver:
        for tensor in (self._matrix.tensor, self._values):
            if tensor is None or isinstance(tensor, torch.nn.Parameter):
                continue
            # PyTorch's own copy fails for a CSR tensor, and for one that was computed.
            if tensor.is_sparse_csr or not tensor.is_leaf:
                memo.setdefault(
                    id(tensor), tensor.detach().clone().requires_grad_(tensor.requires_grad)
                )
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin

    def _arguments(self) -> dict[str, Any]:
        matrix = self._matrix
        return {"A": matrix.csr if matrix.tensor is None else matrix.tensor, **self._solver.options}

    def __repr__(self) -> str:
        return f"<sparsa.torch.Solver {self._solver.describe(self._matrix.shape[0])}>"


def solve(
    A: Any,
    b: torch.Tensor,
    x0: torch.Tensor | None = None,
    *,
    values: torch.Tensor | None = None,
    **options: Any,
) -> torch.Tensor:
    """Return `Solver(A, **options).solve(b, x0, values=values)`."""
    return Solver(A, **options).solve(b, x0, values=values)


def slogdet(A: Any, *, values: torch.Tensor | None = None) -> tuple[torch.Tensor, torch.Tensor]:
    """Return `Solver(A).slogdet(values=values)`."""
    return Solver(A).slogdet(values=values)


@_uncompiled
def _multiply(A: Any, x: torch.Tensor, values: Any, name: str, ndim: int) -> torch.Tensor:
    matrix = Matrix(A)
    _check_tensor(x, name, matrix.shape[1], ndim)
    return Product.apply(*prepare(matrix, values, x, name), False)


def spmv(A: Any, x: torch.Tensor, *, values: torch.Tensor | None = None) -> torch.Tensor:
    """Return `A @ x` for a vector. `A` and `values` are as for Solver.

    A `sparsa.Csr` keeps what a product learns of its pattern; any other `A` is converted each time.
    """
    return _multiply(A, x, values, "x", 1)


def spmm(A: Any, X: torch.Tensor, *, values: torch.Tensor | None = None) -> torch.Tensor:
    """Return `A @ X` for a 2-D `X`; otherwise as `spmv`."""
    return _multiply(A, X, values, "X", 2)
