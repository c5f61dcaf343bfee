"""sparsa as a preconditioner of petsc4py's: `-pc_type python -pc_python_type sparsa.petsc.PC`."""

from .. import _public
from ._pc import PC

__all__ = ["PC"]
_public.publish(globals())
