"""Model problems, built on the device that is named.

Points of a grid are numbered with the last axis running fastest, as in a NumPy array.
"""

from .. import _public
from ._problems import Elasticity, convection, elasticity, poisson

__all__ = ["Elasticity", "convection", "elasticity", "poisson"]
_public.publish(globals())
