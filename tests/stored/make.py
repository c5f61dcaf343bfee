"""Writes a pickle with one object of each kind that pickles: python make.py RELEASE.pickle

Run it once under each release, with PyTorch and JAX installed, and never again for that release.
Name the file in test_stored.py. The matrix is gallery.poisson((5, 4)), and b is A @ RIGHT.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

import sparsa
from sparsa import linalg

RIGHT = np.arange(1.0, 21)


def raised(kind, call, *arguments, **options):
    try:
        call(*arguments, **options)
    except kind as error:
        return error
    raise AssertionError(f"{call} raised no {kind}")


def objects():
    A = sparsa.gallery.poisson((5, 4))
    b, values, large = A @ RIGHT, A.to_scipy().data, sparsa.gallery.poisson((40, 40))
    multigrid = sparsa.Solver(large, "cg", "amg", "cpu")
    multigrid.solve(np.ones((1600, 2)))
    batch = sparsa.BatchSolver(A, device="cpu")
    batch.solve([values, 2 * values], [b, b])
    operator = linalg.aslinearoperator(A)
    failure, few = sparsa.ConvergenceError, {"maxiter": 1, "method": "krylov"}
    return {
        "Csr": A,
        "Coo": sparsa.Coo(A),
        "unsorted Csr": sparsa.Csr(([3.0, 1, 1j], ([1, 0, 1], [1, 0, 1])), shape=(2, 2)),
        "Vector": sparsa.Vector(RIGHT),
        "Dense": sparsa.Dense(RIGHT.reshape(5, 4), "float32"),
        "Buffer": sparsa.Buffer(range(1, 21), "int32"),
        "LaunchConfig": sparsa.LaunchConfig((2, 3), 64, 128),
        "DeviceProperties": sparsa.DeviceProperties(
            model="a GPU", memory=2**30, processors=4, compute_capability=90
        ),
        "Traffic": sparsa.mpi.Traffic(exchanges=1, messages=2, bytes=3, reductions=4),
        "Solver": sparsa.Solver(A, "gmres", "ilu", rtol=1e-12, restart=7),
        "Solver with arrays": sparsa.Solver(A, "cg", "amg", near_nullspace=np.ones(20)),
        "Solver of an operator": sparsa.Solver(operator, "cg", sparsa.Preconditioner(A, "ic")),
        "Factorization": sparsa.Factorization(A, kind="lu"),
        "SuperLU": linalg.splu(A),
        "TriangularSolver": sparsa.TriangularSolver(A, lower=False),
        "Preconditioner": sparsa.Preconditioner(A, "jacobi"),
        "BatchSolver": batch,
        "ProductPlan": sparsa.ProductPlan(A, A, A),
        "SumPlan": sparsa.SumPlan(A, A),
        "LinearOperator": 2 * operator @ operator.H + operator**2,
        "Report": multigrid.report,
        "Outcome": multigrid.report.columns[0],
        "Attempt": multigrid.report.attempts[0],
        "Hierarchy": multigrid.report.hierarchy,
        "BatchReport": batch.report,
        "EigenReport": sparsa.eigsh(A, 2, return_report=True)[-1],
        "LstsqReport": sparsa.lstsq(A, b, return_report=True)[-1],
        "ConvergenceError": raised(failure, sparsa.solve, A, b, method="cg", maxiter=1),
        "ConvergenceError of a batch": raised(failure, batch.solve, [values, 0 * values], [b, b]),
        "ConvergenceError of lstsq": raised(failure, sparsa.lstsq, A, b, maxiter=1),
        "EigenConvergenceError": raised(failure, sparsa.eigsh, large, 2, **few),
        "ConvergenceError of svds": raised(failure, sparsa.svds, large, 2, **few),
        "ArpackNoConvergence": raised(linalg.ArpackError, linalg.eigs, large, 2, maxiter=1),
        "DeviceError": raised(sparsa.DeviceError, A.to, "cuda:63"),
        # As bytes, so that the file loads without those libraries.
        "torch.Solver": pickle.dumps(sparsa.torch.Solver(A, rtol=1e-6)),
        "jax.Solver": pickle.dumps(sparsa.jax.Solver(A, method="gmres")),
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(objects()))
