"""Solve a positive definite system. Usage: python solve.py MATRIX.mtx"""

import sys

import numpy as np

import sparsa

if len(sys.argv) != 2:
    sys.exit(__doc__)

A = sparsa.Csr(sparsa.read(sys.argv[1]))
b = A @ np.ones(A.shape[1])

solver = sparsa.Solver(A, rtol=1e-10)  # on a GPU, if there is one and A is large enough
x = solver.solve(b)
print(A)
print(f"{solver.report.iterations} iterations on {solver.report.device}")
print(f"residual {sparsa.nrm2(b - A @ x) / sparsa.nrm2(b):.1e}")
