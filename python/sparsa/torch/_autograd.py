"""The insides of sparsa.torch.

Its functions take a pattern and a tensor of the stored values: sorted, with duplicates summed. Each
derivative is made of the same functions, so that it has a derivative and can be mapped too.
"""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

import torch
from torch.autograd import forward_ad

from .._arrays.memory import to_numpy
from .._arrays.operand import Operands
from .._arrays.result import copy_like
from .._matrices.products import sddmm
from .._matrices.sparse import Coo, Csr
from .._solvers.determinant import FollowingFactors, rows_and_columns
from .._solvers.gradients import FollowingSolver, check_values, multiply, take_matrix
from .._support.forking import kept

_jit_trace = getattr(torch._C, "_get_tracing_state", lambda: None)


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """Hides work from torch.jit.trace, which records each function here as one call of Python."""
    trace = _jit_trace()
    if trace is not None:
        torch._C._set_tracing_state(None)
    try:
        yield
    finally:
        if trace is not None:
            torch._C._set_tracing_state(trace)


def _values_of(matrix: Csr, like: torch.Tensor) -> torch.Tensor:
    with Operands() as operands:
        model = operands.take(like, "the model", like.ndim)
        return copy_like(model, matrix._stored.values(), (matrix.nnz,), matrix.dtype)


class Pattern:
    """A matrix in one type and on one device, and what its pattern needs to take other values."""

    def __init__(self, given: Csr) -> None:
        self.given = given

    def __repr__(self) -> str:
        """Without an address, since torch.jit.trace compares the texts of two traces."""
        return repr(self.given)

    @kept
    def in_stored_order(self) -> Csr:
        return self.given * 1

    @kept
    @untraced()
    def positions(self) -> torch.Tensor | None:
        """The stored place of each given value; None if the two orders are one."""
        places = to_numpy(self.given._stored.stored_positions())
        # It is kept: a later call may have to record it, and it outlives any transform.
        with torch.inference_mode(False), torch._C._DisableFuncTorch():
            return torch.from_numpy(places).to(self.given.device) if len(places) else None

    @property
    def count(self) -> int:
        """Of the given values."""
        return self.given.nnz if self.positions is None else len(self.positions)

    def holding(self, stored: torch.Tensor | None) -> Csr:
        return self.given if stored is None else self.in_stored_order.with_values(stored.detach())


# For as long as the caller keeps a Csr, by type and device.
_PATTERNS: weakref.WeakKeyDictionary[Csr, dict[tuple[Any, Any], Pattern]]
_PATTERNS = weakref.WeakKeyDictionary()


def _tracked_values(tensor: torch.Tensor) -> torch.Tensor:
    """The values of a CSR tensor, or the tensor of values that it was made from.

    PyTorch's way back from the first to the second makes the matrix dense.
    """
    maker = tensor.grad_fn
    if maker is not None and "SparseCompressedTensor" in maker.name() and not tensor.retains_grad:
        with contextlib.suppress(AttributeError, RuntimeError):
            source = maker._saved_values
            if source.data_ptr() == tensor.detach().values().data_ptr():
                return source
    return tensor.values()


class Matrix:
    """The argument `A`."""

    def __init__(self, A: Any) -> None:
        self.tensor = A if isinstance(A, torch.Tensor) else None
        if self.tensor is not None and A.layout not in (torch.sparse_coo, torch.sparse_csr):
            if A.requires_grad:
                raise TypeError(
                    f"A requires a gradient, so it must be a COO or CSR tensor, not {A.layout}"
                )
            self.tensor = None
        if isinstance(A, torch.Tensor) and _jit_trace() is not None:
            raise TypeError("A is being traced, which would freeze it; give a Csr and its values")
        self.csr = take_matrix(A)
        self.shape = self.csr.shape
        self._patterns = _PATTERNS.setdefault(self.csr, {}) if isinstance(A, Csr | Coo) else {}

    def pattern(self, dtype: torch.dtype, device: torch.device) -> Pattern:
        if (dtype, device) not in self._patterns:
            converted = self.csr.to(str(device)).astype(str(dtype).removeprefix("torch."))
            self._patterns[dtype, device] = Pattern(converted)
        return self._patterns[dtype, device]

    @property
    def count(self) -> int:
        """Of the values that it was given."""
        return next(iter(self._patterns.values()), Pattern(self.csr)).count


def check_dense(tensor: Any, name: str) -> None:
    if not isinstance(tensor, torch.Tensor) or tensor.layout is not torch.strided:
        kind = tensor.layout if isinstance(tensor, torch.Tensor) else type(tensor).__name__
        raise TypeError(f"{name} must be a dense torch.Tensor, not {kind}")


def prepare(
    matrix: Matrix, values: Any, x: torch.Tensor, name: str
) -> tuple[Pattern, torch.Tensor | None, torch.Tensor]:
    """The pattern, its stored values, and x, in one type. The values are None for a constant."""
    if values is not None:
        check_dense(values, "values")
    source = matrix.tensor if values is None else values
    if source is not None and source.device != x.device:
        owner = "A is" if values is None else "values are"
        raise ValueError(f"{name} is on {x.device}, but {owner} on {source.device}")
    if x.device.type not in ("cpu", "cuda"):
        raise ValueError(f"{name} is on {x.device}, not on the CPU or a CUDA GPU")

    own = getattr(torch, matrix.csr.dtype.name) if source is None else source.dtype
    least = torch.complex64 if matrix.csr.dtype.kind == "c" else torch.float32
    dtype = torch.promote_types(torch.promote_types(own, x.dtype), least)
    pattern = matrix.pattern(dtype, x.device)
    if source is None:
        stored = None
    elif source.layout is torch.sparse_coo:
        stored = source.coalesce().values().to(dtype, copy=True)
    else:
        given = source if values is not None else _tracked_values(source)
        check_values(given.shape, pattern.count)
        stored = Assemble.apply(pattern, given.to(dtype))
    return pattern, stored, x.to(dtype)


class _Function(torch.autograd.Function):  # type: ignore[misc]
    """A subclass has `forward`, `keep` to save what it needs, `derivative` and `tangent`."""

    # The places of the arguments of which each column gives one column of the result.
    blocks: tuple[int, ...] = ()

    # Apart from `forward`, as torch.func needs.
    @classmethod
    def setup_context(cls, ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        ctx.set_materialize_grads(False)
        cls.keep(ctx, inputs, output)

    @classmethod
    def backward(cls, ctx: Any, gradient: torch.Tensor | None) -> tuple[Any, ...]:
        if gradient is None:
            return (None,) * len(ctx.needs_input_grad)
        # That of an embedding or a gather may be sparse.
        dense = gradient if gradient.layout is torch.strided else gradient.to_dense()
        gradients: tuple[Any, ...] = cls.derivative(ctx, dense)
        return gradients

    @classmethod
    def jvp(cls, ctx: Any, *tangents: torch.Tensor | None) -> torch.Tensor:
        # PyTorch turns forward mode off here, so an outer jvp would take the result for a constant.
        # With it on, the saved tensors must shed this level's tangents.
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [
                x if x is None else forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors
            ]
            return cls.tangent(ctx, saved, *tangents)

    @classmethod
    def vmap(cls, info: Any, axes: tuple[int | None, ...], *inputs: Any) -> tuple[Any, int]:
        """Many vectors for one matrix are one block. Anything else is done in turn."""
        count, given = info.batch_size, list(zip(inputs, axes, strict=True))
        if any(axis is not None and i not in cls.blocks for i, axis in enumerate(axes)):
            turns = (
                [x if axis is None else x.select(axis, i) for x, axis in given]
                for i in range(count)
            )
            return torch.stack([cls.apply(*turn) for turn in turns]), 0
        arguments, widths = list(inputs), ()
        for place in cls.blocks:
            block, axis = given[place]
            if block is not None:
                block = (
                    block[..., None].expand(*block.shape, count)
                    if axis is None
                    else block.movedim(axis, -1)
                )
                arguments[place], widths = block.flatten(1), block.shape[1:]
        result = cls.apply(*arguments)
        return result.reshape(len(result), *widths), len(widths)

    @staticmethod
    def keep(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        ctx.pattern = inputs[0]


def _sum(first: torch.Tensor | None, second: torch.Tensor | None) -> torch.Tensor | None:
    """None stands for zero."""
    return second if first is None else first if second is None else first + second


class Assemble(_Function):
    """From values in the given order. The result is a copy, so the caller may overwrite them."""

    @staticmethod
    @untraced()
    def forward(pattern: Pattern, values: torch.Tensor) -> torch.Tensor:
        if pattern.positions is None:
            return values.clone()
        return _values_of(pattern.given.with_values(values), values)

    @staticmethod
    def derivative(ctx: Any, gradient: torch.Tensor) -> tuple[Any, ...]:
        positions = ctx.pattern.positions
        return None, gradient if positions is None else gradient[positions]

    @staticmethod
    def tangent(ctx: Any, saved: list[Any], _: None, of_values: torch.Tensor) -> torch.Tensor:
        return Assemble.apply(ctx.pattern, of_values)


class Outer(_Function):
    """u v^H, at the stored entries."""

    @staticmethod
    @untraced()
    def forward(pattern: Pattern, u: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        left, right = (each if each.ndim == 2 else each[:, None] for each in (u, v))
        return _values_of(sddmm(left, right, pattern.given, op_y="adjoint"), u)

    @staticmethod
    def keep(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        ctx.pattern, u, v = inputs
        ctx.save_for_backward(u, v)
        ctx.save_for_forward(u, v)

    @staticmethod
    def derivative(ctx: Any, gradient: torch.Tensor) -> tuple[Any, ...]:
        u, v = ctx.saved_tensors
        _, wants_u, wants_v = ctx.needs_input_grad
        return (
            None,
            Product.apply(ctx.pattern, gradient, v, False) if wants_u else None,
            Product.apply(ctx.pattern, gradient, u, True) if wants_v else None,
        )

    @staticmethod
    def tangent(ctx: Any, saved: list[Any], _: None, of_u: Any, of_v: Any) -> torch.Tensor:
        u, v = saved
        return _sum(
            None if of_u is None else Outer.apply(ctx.pattern, of_u, v),
            None if of_v is None else Outer.apply(ctx.pattern, u, of_v),
        )


def _outer(pattern: Pattern, u: torch.Tensor, v: torch.Tensor, adjoint: bool) -> torch.Tensor:
    """The gradient for A's values, where that for op(A) is u v^H."""
    return Outer.apply(pattern, v, u) if adjoint else Outer.apply(pattern, u, v)


class Product(_Function):
    """A x, or A^H x."""

    blocks = (2,)

    @staticmethod
    @untraced()
    def forward(pattern: Pattern, stored: Any, x: torch.Tensor, adjoint: bool) -> torch.Tensor:
        return multiply(pattern.holding(stored), x, adjoint)

    @staticmethod
    def keep(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        ctx.pattern, stored, x, ctx.adjoint = inputs
        _, wants_values, wants_x, _ = ctx.needs_input_grad
        ctx.save_for_backward(stored if wants_x else None, x if wants_values else None)
        ctx.save_for_forward(stored, x)

    @staticmethod
    def derivative(ctx: Any, gradient: torch.Tensor) -> tuple[Any, ...]:
        stored, x = ctx.saved_tensors
        _, wants_values, wants_x, _ = ctx.needs_input_grad
        return (
            None,
            _outer(ctx.pattern, gradient, x, ctx.adjoint) if wants_values else None,
            Product.apply(ctx.pattern, stored, gradient, not ctx.adjoint) if wants_x else None,
            None,
        )

    @staticmethod
    def tangent(
        ctx: Any, saved: list[Any], _: None, of_values: Any, of_x: Any, *__: None
    ) -> torch.Tensor:
        stored, x = saved
        return _sum(
            None if of_values is None else Product.apply(ctx.pattern, of_values, x, ctx.adjoint),
            None if of_x is None else Product.apply(ctx.pattern, stored, of_x, ctx.adjoint),
        )


class Solve(_Function):
    """A^-1 b. For a derivative, `role` is "adjoint", or "again" for the adjoint of that."""

    blocks = (3, 4)

    @staticmethod
    @untraced()
    def forward(
        solver: FollowingSolver, pattern: Pattern, stored: Any, b: torch.Tensor, x0: Any, role: str
    ) -> torch.Tensor:
        matrix = pattern.holding(stored)
        if role == "none":
            return solver.solve(matrix, b, x0)
        return solver.differentiate(matrix, b, role == "adjoint")

    @staticmethod
    def keep(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        ctx.solver, ctx.pattern, stored, _, _, ctx.role = inputs
        ctx.save_for_backward(stored, output if ctx.needs_input_grad[2] else None)
        ctx.save_for_forward(stored, output)

    @staticmethod
    def derivative(ctx: Any, gradient: torch.Tensor) -> tuple[Any, ...]:
        stored, x = ctx.saved_tensors
        adjoint = ctx.role == "adjoint"
        role = "again" if adjoint else "adjoint"
        y = Solve.apply(ctx.solver, ctx.pattern, stored, gradient, None, role)
        wants_values, wants_b = ctx.needs_input_grad[2:4]
        of_values = _outer(ctx.pattern, -y, x, adjoint) if wants_values else None
        return None, None, of_values, y if wants_b else None, None, None

    @staticmethod
    def tangent(ctx: Any, saved: list[Any], *tangents: Any) -> torch.Tensor:
        stored, x = saved
        adjoint, (of_values, of_b) = ctx.role == "adjoint", tangents[2:4]
        if of_values is not None:
            of_b = _sum(of_b, -Product.apply(ctx.pattern, of_values, x, adjoint))
        role = "adjoint" if adjoint else "again"
        return Solve.apply(ctx.solver, ctx.pattern, stored, of_b, None, role)


class LogDeterminant(_Function):
    """The real and imaginary parts of the logarithm of the determinant."""

    @staticmethod
    @untraced()
    def forward(factors: FollowingFactors, pattern: Pattern, stored: torch.Tensor) -> torch.Tensor:
        return stored.real.new_tensor(factors.logarithm(pattern.holding(stored)))

    @staticmethod
    def keep(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        ctx.factors, ctx.pattern, stored = inputs
        ctx.save_for_backward(stored)
        ctx.save_for_forward(stored)

    @staticmethod
    def derivative(ctx: Any, gradient: torch.Tensor) -> tuple[Any, ...]:
        slopes = InverseEntries.apply(ctx.factors, ctx.pattern, *ctx.saved_tensors)
        weight = gradient[0] + 1j * gradient[1] if slopes.is_complex() else gradient[0]
        return None, None, weight * slopes.conj()

    @staticmethod
    def tangent(
        ctx: Any, saved: list[Any], _: None, __: None, of_values: torch.Tensor
    ) -> torch.Tensor:
        slopes = InverseEntries.apply(ctx.factors, ctx.pattern, *saved)
        change = (slopes * of_values).sum()
        return torch.stack(
            [change.real, change.imag if change.is_complex() else torch.zeros_like(change)]
        )


class InverseEntries(_Function):
    """A^-T, at the stored entries."""

    @staticmethod
    @untraced()
    def forward(factors: FollowingFactors, pattern: Pattern, stored: torch.Tensor) -> torch.Tensor:
        matrix = pattern.holding(stored)
        return stored.new_tensor(factors.derivative(matrix, *rows_and_columns(matrix)))

    @staticmethod
    def derivative(*_: Any) -> Any:
        raise NotImplementedError("slogdet has no second derivative, which needs the whole inverse")

    tangent = derivative
