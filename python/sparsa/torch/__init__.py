"""A sparse solve, determinant and products that PyTorch can differentiate.

>>> import torch, sparsa.torch
>>> A = torch.tensor([[2.0, 0], [0, 4]]).to_sparse().requires_grad_()
>>> b = torch.tensor([2.0, 8], requires_grad=True)
>>> sparsa.torch.solve(A, b).sum().backward()
>>> b.grad, A.grad.coalesce().values()
(tensor([0.5000, 0.2500]), tensor([-0.5000, -0.5000]))
"""

from .. import _public
from ._operations import Solver, slogdet, solve, spmm, spmv

__all__ = ["Solver", "slogdet", "solve", "spmm", "spmv"]
_public.publish(globals())
