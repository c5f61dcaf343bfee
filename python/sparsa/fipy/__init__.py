"""A solver for FiPy's equations."""

from .. import _public
from ._solver import Solver

__all__ = ["Solver"]
_public.publish(globals())
