"""The solve as a JAX function."""

from __future__ import annotations

import math
import sys
import traceback
import weakref
from functools import partial
from typing import Any

try:
    import jax
    import jax.numpy as jnp
    from jax.experimental import sparse
    from jax.experimental.buffer_callback import buffer_callback
except ImportError as error:
    raise ImportError('sparsa.jax needs JAX 0.6.2 or later: pip install "sparsa[jax]"') from error

from .. import _core
from .._arrays.dense import adopt
from .._arrays.libraries import Jax
from .._arrays.memory import signal_stream, wait_for_stream
from .._matrices.sparse import Coo, Csr
from .._rebuilt import Rebuilt
from .._runtime.device import CPU, device_name
from .._solvers.determinant import FollowingFactors
from .._solvers.gradients import (
    FollowingSolver,
    check_block,
    check_square,
    check_values,
    take_matrix,
)
from .._solvers.report import ConvergenceError, Report
from ._determinant import log_determinant


def _borrow(buffer: Any) -> _core.Array:
    array = _core.borrow_dlpack(buffer.__dlpack__(max_version=(1, 0)))
    assert array is not None  # The types are promoted, and XLA aligns its buffers.
    return array


def _raise_behind_xla(interrupt: KeyboardInterrupt) -> None:
    """XLA turns Ctrl-C into an ordinary error, which the caller might catch and pass over.

    So the frame that called XLA raises it again, at its next step. A debugger's hook stays.
    """
    frame = sys._getframe(2).f_back  # above the callback, and JAX's wrapper of it
    if frame is None or sys.gettrace() is not None:
        return

    def hook(*event: Any) -> None:
        raise interrupt  # which also ends the tracing

    frame.f_trace = hook
    sys.settrace(lambda *event: None)


class _Callback:
    """What XLA calls, with its own buffers. It gets indices only if there is no fixed `pattern`."""

    def __init__(self, solver: FollowingSolver, pattern: Csr | None) -> None:
        self.solver, self.pattern = solver, pattern
        # XLA passes on only the text of an exception.
        self.failure: BaseException | None = None

    def __call__(self, role: str, *arguments: Any) -> None:
        try:
            self._run(role, *arguments)
        except BaseException as error:
            # It outlives XLA's buffers, so its frames let go of them.
            del arguments
            traceback.clear_frames(error.__traceback__)
            self.failure = error
            if isinstance(error, KeyboardInterrupt):
                _raise_behind_xla(error)
            raise

    def _run(self, role: str, context: Any, out: Any, *buffers: Any) -> None:
        """`role` is "none", "adjoint", or "guessed" if x0 follows b."""
        x = _borrow(out)
        stream = None if x.device == CPU else int(context.stream)
        wait_for_stream(x.device, stream)
        try:
            b, *arrays = (adopt(_borrow(buffer)) for buffer in buffers)
            x0 = arrays.pop(0) if role == "guessed" else None
            values, *indices = arrays
            if self.pattern is None:
                matrix = Csr((values, indices), shape=(len(b), len(b)))
            else:
                self.pattern = self.pattern.to(device_name(x.device))
                matrix = self.pattern.astype(values.dtype).with_values(values)
            if role == "adjoint":
                answer = self.solver.differentiate(matrix, b, adjoint=True)
            else:
                answer = self.solver.solve(matrix, b, x0)
            _core.copy(answer._array, x)
        finally:
            if stream is not None:
                signal_stream(x.device, stream)


def _mappable(callback: _Callback, role: str) -> Any:
    """A function of b, any x0, and the matrix's arrays. Under vmap, many b are one block."""
    run, blocks = partial(callback, role), 2 if role == "guessed" else 1

    def call(b: jax.Array, *others: jax.Array) -> jax.Array:
        if b.size == 0:
            return b
        return buffer_callback(run, jax.ShapeDtypeStruct(b.shape, b.dtype))(b, *others)

    function = jax.custom_batching.custom_vmap(call)

    def mapped(size: int, batched: list[bool], *arrays: jax.Array) -> tuple[jax.Array, bool]:
        pairs = list(zip(arrays, batched, strict=True))
        if any(batched[blocks:]):

            def one(i: jax.Array) -> jax.Array:
                return function(*(array[i] if many else array for array, many in pairs))

            return jax.lax.map(one, jnp.arange(size)), True
        dense = [
            jnp.moveaxis(array, 0, -1) if many else jnp.repeat(array[..., None], size, -1)
            for array, many in pairs[:blocks]
        ]
        shape = dense[0].shape
        flat = [block.reshape(shape[0], math.prod(shape[1:])) for block in dense]
        return jnp.moveaxis(function(*flat, *arrays[blocks:]).reshape(shape), -1, 0), True

    function.def_vmap(mapped)
    return function


def _product(values: jax.Array, rows: jax.Array, cols: jax.Array, x: jax.Array) -> jax.Array:
    """Only derivatives use this.

    It takes a column at a time, and the checkpoint keeps x for them in place of x at every entry,
    so that they need no room for nnz x columns numbers.
    """
    multiply = jax.checkpoint(lambda x: jax.ops.segment_sum(values * x[cols], rows, len(x)))
    return multiply(x) if x.ndim == 1 else jax.lax.map(multiply, x.T).T


def _differentiable(callback: _Callback) -> Any:
    """A function of b, x0 or None, and the matrix's values, rows and columns."""
    forward, backward, guessed = (_mappable(callback, x) for x in ("none", "adjoint", "guessed"))
    needed = 3 if callback.pattern is None else 1

    def from_zero(b: jax.Array, *matrix: jax.Array) -> Any:
        return jax.lax.custom_linear_solve(
            partial(_product, *matrix),
            b,
            solve=lambda _, rhs: forward(rhs, *matrix[:needed]),
            transpose_solve=lambda _, rhs: backward(rhs.conj(), *matrix[:needed]).conj(),
        )

    # Within custom_linear_solve, the guess would start the solves of derivatives too.
    def start_at(b: jax.Array, x0: jax.Array, *matrix: jax.Array) -> Any:
        return guessed(b, x0, *matrix[:needed])

    def with_tangent(given: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
        _, _, values, rows, cols = given
        x = from_guess(*given)
        _, change = jax.jvp(lambda each: _product(each, rows, cols, x), (values,), (tangents[2],))
        return x, from_zero(tangents[0] - change, values, rows, cols)

    from_guess = jax.custom_jvp(start_at)
    from_guess.defjvp(with_tangent)
    return jax.jit(
        lambda b, x0, *matrix: from_zero(b, *matrix) if x0 is None else from_guess(b, x0, *matrix)
    )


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
            pattern = take_matrix(A)
            self._shape = pattern.shape
            with jax.ensure_compile_time_eval():
                values, rows, cols = (jnp.asarray(each) for each in _triplets(pattern))
            self._triplets = values, rows, cols
        check_square(self._shape)
        self._padded = pattern is None
        self._matrix = A if pattern is None else pattern
        self._callback = _Callback(self._solver, pattern)
        self._solve = _differentiable(self._callback)
        # JAX's caches keep the callback long after, and a compiled program may still call it.
        weakref.finalize(self, self._solver.forget)
        factors = FollowingFactors(options.get("device", "auto"))
        self._log_determinant = log_determinant(factors, self._shape)
        weakref.finalize(self, factors.forget)

    @property
    def report(self) -> Report | None:
        """Of the latest solve that has run, which may be a derivative's. None before the first."""
        return self._solver.report

    def solve(self, b: Any, x0: Any = None, *, values: Any = None) -> jax.Array:
        """Return x with A x = b. Each column of a 2-D `b` is a system.

        `values` stand in for A's own, in the order in which A was given them. `x0` is a starting
        guess, and gets no gradient. A solve that fails raises ConvergenceError. Under jit, grad or
        vmap, JAX raises its own error with that text, at the latest when the result is read.
        """
        b = _dense(b, "b")
        check_block(b.shape, "b", self._shape[0], (1, 2))
        values, rows, cols = self._entries(values, b)
        dtype = values.dtype
        if x0 is not None:
            x0 = _dense(x0, "x0")
            if x0.shape != b.shape:
                raise ValueError(f"x0 must have shape {b.shape}, not {x0.shape}")
            if jnp.iscomplexobj(x0) and dtype.kind != "c":
                raise TypeError("x0 is complex, but the matrix and b are real")
            x0 = x0.astype(dtype)
        arrays = b.astype(dtype), x0, values, rows, cols
        if any(isinstance(each, jax.core.Tracer) for each in arrays):
            return self._solve(*arrays)
        return self._solve_now(arrays)

    def slogdet(self, *, values: Any = None) -> tuple[jax.Array, jax.Array]:
        """Return the determinant's sign and the logarithm of its size, as `jnp.linalg.slogdet`.

        It factors A, and keeps the analysis. Of the options, only `device` counts.
        """
        entries = self._entries(values)
        size, angle = self._log_determinant(*entries)
        sign = jnp.exp(1j * angle) if jnp.iscomplexobj(entries[0]) else jnp.cos(angle).round()
        return sign * jnp.isfinite(size), size

    def _entries(self, values: Any, *others: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        """Values, rows and columns. The values have the type of a call with the `others`."""
        own, rows, cols = self._triplets
        values, size = own if values is None else _dense(values, "values"), self._shape[0]
        check_values(values.shape, len(own))
        least = jnp.complex64 if jnp.iscomplexobj(own) else jnp.float32
        dtype = jnp.result_type(*others, values, least)
        if self._padded:
            # JAX fills a matrix up with entries that lie outside it.
            inside = (rows < size) & (cols < size)
            values, rows, cols = (jnp.where(inside, each, 0) for each in (values, rows, cols))
            rows, cols = rows.astype(jnp.int32), cols.astype(jnp.int32)
        return values.astype(dtype), rows, cols

    def _solve_now(self, arrays: tuple[Any, ...]) -> jax.Array:
        """Waits, so that it can raise the solve's own exception, or a KeyboardInterrupt."""
        self._callback.failure = None
        try:
            return jax.block_until_ready(self._solve(*arrays))
        except (jax.errors.JaxRuntimeError, ValueError):  # the latter if it has run before
            failure, self._callback.failure = self._callback.failure, None
            if failure is None:
                raise
        if isinstance(failure, ConvergenceError) and failure.report is self.report:
            failure.x = Jax().adopt(failure.x, None)
        raise failure

    def _arguments(self) -> dict[str, Any]:
        return {"A": self._matrix, **self._solver.options}

    def __repr__(self) -> str:
        return f"<sparsa.jax.Solver {self._solver.describe(self._shape[0])}>"


def solve(A: Any, b: Any, x0: Any = None, *, values: Any = None, **options: Any) -> jax.Array:
    """Return `Solver(A, **options).solve(b, x0, values=values)`. Outside jit, it compiles."""
    return Solver(A, **options).solve(b, x0, values=values)


def slogdet(A: Any, *, values: Any = None) -> tuple[jax.Array, jax.Array]:
    """Return `Solver(A).slogdet(values=values)`."""
    return Solver(A).slogdet(values=values)
