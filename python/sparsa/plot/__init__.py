"""Pictures of a matrix's pattern, a solve's convergence and a multigrid hierarchy.

Each function draws in the matplotlib Axes `ax`, or in a new figure of pyplot's, and returns it.
"""

from .. import _public
from ._figures import hierarchy, history, pattern

__all__ = ["hierarchy", "history", "pattern"]
_public.publish(globals())
