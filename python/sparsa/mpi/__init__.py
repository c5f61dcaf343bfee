"""Solves whose rows are divided among the ranks of MPI. They need mpi4py, the extra `mpi`."""

from .. import _public
from ._solver import Solver, Traffic

__all__ = ["Solver", "Traffic"]
_public.publish(globals())
