"""A sparse solve and determinant that JAX can differentiate, compile and map.

>>> import jax, sparsa.jax
>>> solver = sparsa.jax.Solver([[2, 0], [0, 4]])
>>> def loss(values):
...     return solver.solve(jax.numpy.array([2.0, 8]), values=values).sum()
>>> jax.jit(jax.grad(loss))(jax.numpy.array([2.0, 4])).tolist()
[-0.5, -0.5]
"""

from .. import _public
from ._solver import Solver, slogdet, solve

__all__ = ["Solver", "slogdet", "solve"]
_public.publish(globals())
