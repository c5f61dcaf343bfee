"""A sparse solve that JAX can differentiate, compile and map.

>>> import jax, sparsa.jax
>>> solver = sparsa.jax.Solver([[2, 0], [0, 4]])
>>> def loss(values):
...     return solver.solve(jax.numpy.array([2.0, 8]), values=values).sum()
>>> jax.jit(jax.grad(loss))(jax.numpy.array([2.0, 4])).tolist()
[-0.5, -0.5]
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

try:
    import jax
    import jax.numpy as jnp
    from jax.experimental import sparse
    from jax.experimental.buffer_callback import buffer_callback
except ImportError as error:
    raise ImportError('sparsa.jax needs JAX 0.6.2 or later: pip install "sparsa[jax]"') from error

import numpy as np

from . import _core
from ._dense import adopt
from ._device import CPU, device_name
from ._gradients import FollowingSolver, check_block, check_square, check_values
from ._memory import signal_stream, wait_for_stream
from ._rebuilt import Rebuilt
from ._report import Report
from ._sparse import Coo, Csr, as_csr

__all__ = ["Solver", "solve"]


def _borrow(buffer: Any) -> _core.Array:
    array = _core.borrow_dlpack(buffer.__dlpack__(max_version=(1, 0)))
    assert array is not None  # The types are promoted, and XLA aligns its buffers.
    return array


class _Callback:
    """What XLA calls, with its own buffers. It gets indices only if there is no fixed `pattern`."""

    def __init__(self, solver: FollowingSolver, pattern: Csr | None) -> None:
        self.solver, self.pattern = solver, pattern

    def __call__(self, adjoint: bool, context: Any, out: Any, *buffers: Any) -> None:
        x = _borrow(out)
        stream = None if x.device == CPU else int(context.stream)
        wait_for_stream(x.device, stream)
        try:
            b, values, *indices = (adopt(_borrow(buffer)) for buffer in buffers)
            if self.pattern is None:
                matrix = Csr((values, indices), shape=(len(b), len(b)))
            else:
                self.pattern = self.pattern.to(device_name(x.device))
                matrix = self.pattern.astype(values.dtype).with_values(values)
            if adjoint:
                answer = self.solver.differentiate(matrix, b, adjoint)
            else:
                answer = self.solver.solve(matrix, b)
            _core.copy(answer._array, x)
        finally:
            if stream is not None:
                signal_stream(x.device, stream)


def _mappable(callback: Callable[..., None]) -> Any:
    """A function of b and the matrix's arrays. Under vmap, many b for one matrix are one block."""

    def call(b: jax.Array, *matrix: jax.Array) -> jax.Array:
        if b.size == 0:
            return b
        return buffer_callback(callback, jax.ShapeDtypeStruct(b.shape, b.dtype))(b, *matrix)

    function = jax.custom_batching.custom_vmap(call)

    def mapped(size: int, batched: list[bool], *arrays: jax.Array) -> tuple[jax.Array, bool]:
        if any(batched[1:]):

            def one(i: jax.Array) -> jax.Array:
                pairs = zip(arrays, batched, strict=True)
                return function(*(array[i] if many else array for array, many in pairs))

            return jax.lax.map(one, jnp.arange(size)), True
        block = jnp.moveaxis(arrays[0], 0, -1)
        flat = block.reshape(len(block), int(np.prod(block.shape[1:])))
        return jnp.moveaxis(function(flat, *arrays[1:]).reshape(block.shape), -1, 0), True

    function.def_vmap(mapped)
    return function


def _differentiable(callback: _Callback) -> Any:
    forward, backward = (_mappable(partial(callback, adjoint)) for adjoint in (False, True))

    def linear_solve(b: jax.Array, values: jax.Array, rows: jax.Array, cols: jax.Array) -> Any:
        matrix = (values,) if callback.pattern is not None else (values, rows, cols)

        # Only derivatives use this. It takes a column at a time, and the checkpoint keeps x for
        # them in place of x at every entry, so that they need no room for nnz x columns numbers.
        multiply = jax.checkpoint(lambda x: jax.ops.segment_sum(values * x[cols], rows, len(x)))
        return jax.lax.custom_linear_solve(
            multiply if b.ndim == 1 else lambda block: jax.lax.map(multiply, block.T).T,
            b,
            solve=lambda _, rhs: forward(rhs, *matrix),
            transpose_solve=lambda _, rhs: backward(rhs.conj(), *matrix).conj(),
        )

    return jax.jit(linear_solve)


def _triplets(matrix: Csr) -> tuple[Any, Any, Any]:
    """On the host, in the order in which the matrix was given them."""
    arrays = matrix._as_given()
    if len(arrays) == 3:
        return Coo(matrix)._host_arrays()
    values, (rows, cols) = arrays
    return values, rows, cols


def _dense(array: Any, name: str) -> jax.Array:
    try:
        return jnp.asarray(array)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be a dense array of numbers: {error}") from None


class Solver(Rebuilt):
    """Solves with one pattern again and again: set up by the first solve, and updated by the rest.

    `A` is a BCOO or BCSR matrix, or a constant one: anything that `sparsa.Csr` takes. `options` are
    those of `sparsa.Solver`, but for `atol`.
    """

    def __init__(self, A: Any, **options: Any) -> None:
        self._solver = FollowingSolver(options)
        if isinstance(A, sparse.BCOO | sparse.BCSR):
            if A.ndim != 2 or A.n_batch or A.n_dense:
                raise ValueError("A must be 2-D and sparse along both axes; use vmap for a batch")
            pattern, self._shape = None, A.shape
            coo = A.to_bcoo() if isinstance(A, sparse.BCSR) else A
            self._triplets = coo.data, coo.indices[:, 0], coo.indices[:, 1]
        elif isinstance(A, jax.core.Tracer):
            raise TypeError("A is traced, so it must be a BCOO or BCSR matrix, not a dense one")
        else:
            pattern = as_csr(A)
            self._shape = pattern.shape
            with jax.ensure_compile_time_eval():
                values, rows, cols = (jnp.asarray(each) for each in _triplets(pattern))
            self._triplets = values, rows, cols
        check_square(self._shape)
        self._padded = pattern is None
        self._matrix = A if pattern is None else pattern
        self._solve = _differentiable(_Callback(self._solver, pattern))

    @property
    def report(self) -> Report | None:
        """Of the latest solve that has run, which may be a derivative's. None before the first."""
        return self._solver.report

    def solve(self, b: Any, *, values: Any = None) -> jax.Array:
        """Return x with A x = b. Each column of a 2-D `b` is a system.

        `values` stand in for A's own, in the order in which A was given them. A solve that fails
        raises `jax.errors.JaxRuntimeError` with the reason, at the latest when its result is read.
        """
        own, rows, cols = self._triplets
        b, size = _dense(b, "b"), self._shape[0]
        values = own if values is None else _dense(values, "values")
        check_block(b.shape, "b", size, (1, 2))
        check_values(values.shape, len(own))
        least = jnp.complex64 if jnp.iscomplexobj(own) else jnp.float32
        dtype = jnp.result_type(b, values, least)
        if self._padded:
            # JAX fills a matrix up with entries that lie outside it.
            inside = (rows < size) & (cols < size)
            values, rows, cols = (jnp.where(inside, each, 0) for each in (values, rows, cols))
            rows, cols = rows.astype(jnp.int32), cols.astype(jnp.int32)
        return self._solve(b.astype(dtype), values.astype(dtype), rows, cols)

    def _arguments(self) -> dict[str, Any]:
        return {"A": self._matrix, **self._solver.options}

    def __repr__(self) -> str:
        return f"<sparsa.jax.Solver {self._shape[0]} rows>"


def solve(A: Any, b: Any, *, values: Any = None, **options: Any) -> jax.Array:
    """Return `Solver(A, **options).solve(b, values=values)`. Outside jit, each call compiles."""
    return Solver(A, **options).solve(b, values=values)
