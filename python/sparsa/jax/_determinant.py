"""The logarithm of a determinant as a JAX function."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .._matrices.sparse import Csr
from .._solvers.determinant import FollowingFactors


def log_determinant(factors: FollowingFactors, shape: tuple[int, int]) -> Any:
    """A function of values, rows and columns, which gives the real and the imaginary part.

    The entries pass through the host, which costs little beside factoring them.
    """

    def logarithm(*entries: Any) -> Any:
        values, rows, cols = map(np.asarray, entries)
        return np.array(factors.logarithm(Csr((values, (rows, cols)), shape)), values.real.dtype)

    def derivative(*entries: Any) -> Any:
        values, rows, cols = map(np.asarray, entries)
        return factors.derivative(Csr((values, (rows, cols)), shape), rows, cols)

    def parts(*entries: jax.Array) -> Any:
        result = jax.ShapeDtypeStruct((2,), jnp.finfo(entries[0].dtype).dtype)
        return jax.pure_callback(logarithm, result, *entries, vmap_method="sequential")

    def with_tangent(entries: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
        result = jax.ShapeDtypeStruct(entries[0].shape, entries[0].dtype)
        slopes = jax.pure_callback(derivative, result, *entries, vmap_method="sequential")
        change = jnp.sum(slopes * tangents[0])
        return function(*entries), jnp.stack([change.real, change.imag])

    function = jax.custom_jvp(parts)
    function.defjvp(with_tangent)
    return jax.jit(function)
