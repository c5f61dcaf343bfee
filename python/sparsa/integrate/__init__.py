"""The implicit methods of SciPy's `solve_ivp`, with their sparse systems solved by sparsa."""

from .. import _public
from ._methods import BDF, Radau

__all__ = ["BDF", "Radau"]
_public.publish(globals())
