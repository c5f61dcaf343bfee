"""sparsa's direct solver and its peers on the CPU, behind one interface."""

import enum
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from problems import Sparse
from scipy.sparse.linalg import spsolve

import sparsa

Array = NDArray[Any]


class Symmetry(enum.Enum):
    GENERAL = enum.auto()
    SYMMETRIC = enum.auto()
    DEFINITE = enum.auto()

    @staticmethod
    def guess(a: Sparse) -> "Symmetry":
        """A positive diagonal passes for definite, until a solver raises NotDefinite."""
        if abs(a - a.T).max() > 1e-13 * abs(a).max():
            return Symmetry.GENERAL
        positive = a.dtype.kind == "f" and a.diagonal().min() > 0
        return Symmetry.DEFINITE if positive else Symmetry.SYMMETRIC


class NotDefinite(Exception):
    pass


class Unsuitable(Exception):
    """The solver takes no matrix of this kind."""


@dataclass(frozen=True)
class Problem:
    a: Sparse
    b: Array
    symmetry: Symmetry


class Solver:
    """For one run. Making it puts the data in its form and on its device, and is not timed."""

    def factor(self) -> None:
        """Orders too."""

    def refactor(self) -> None:
        """In the order found."""

    def solve(self) -> Any:
        raise NotImplementedError

    def entries(self) -> int | None:
        """Those of L, and of U if that differs."""
        return None

    def on_host(self, x: Any) -> Array:
        return np.array(x)

    def wait(self) -> None:
        """For its device."""

    def close(self) -> None:
        """Frees the factors."""


class Sparsa(Solver):
    def __init__(self, problem: Problem, device: str, allow_singular: bool = False) -> None:
        self._device, self._allow_singular = device, allow_singular
        self._a = sparsa.Csr(problem.a).to(device)
        self._values = sparsa.Vector(problem.a.data, device=device)
        self._b = sparsa.Vector(problem.b, device=device)

    def factor(self) -> None:
        self._factors = sparsa.Factorization(self._a, allow_singular=self._allow_singular)

    def refactor(self) -> None:
        self._factors.update(self._values)

    def solve(self) -> Any:
        return self._factors.solve(self._b)

    def entries(self) -> int:
        return self._factors.entries

    def on_host(self, x: Any) -> Array:
        return np.array(x.to("cpu"))

    def wait(self) -> None:
        sparsa.synchronize(self._device)


class Spsolve(Solver):
    def __init__(self, problem: Problem) -> None:
        self._a, self._b = problem.a.tocsc(), problem.b

    def solve(self) -> Any:
        return spsolve(self._a, self._b)


class Pardiso(Solver):
    """By its phases, since pypardiso's own calls hash the matrix."""

    def __init__(self, problem: Problem) -> None:
        import pypardiso

        if problem.a.dtype.kind == "c":
            raise Unsuitable
        self._a, self._b = problem.a, problem.b
        if problem.symmetry is not Symmetry.GENERAL:
            # Every diagonal entry must be stored.
            self._a = sp.csr_matrix(sp.triu(problem.a, 1) + sp.identity(len(problem.b)))
            self._a.sort_indices()
            self._a.data[self._a.indptr[:-1]] = problem.a.diagonal()
        types = {Symmetry.GENERAL: 11, Symmetry.SYMMETRIC: -2, Symmetry.DEFINITE: 2}
        self._solver = pypardiso.PyPardisoSolver(mtype=types[problem.symmetry])
        self._failure = pypardiso.pardiso_wrapper.PyPardisoError
        self._definite = problem.symmetry is Symmetry.DEFINITE

    def _run(self, phase: int) -> Any:
        self._solver.set_phase(phase)
        try:
            return self._solver._call_pardiso(self._a, self._b)
        except self._failure as error:
            raise (NotDefinite if self._definite else RuntimeError)(str(error)) from error

    def factor(self) -> None:
        self._run(12)

    def refactor(self) -> None:
        self._run(22)

    def solve(self) -> Any:
        return self._run(33)

    def entries(self) -> int:
        return int(self._solver.get_iparm(18))

    def close(self) -> None:
        self._solver.free_memory(everything=True)


class Mumps(Solver):
    def __init__(self, problem: Problem) -> None:
        import mumps

        self._context, self._b = mumps.Context(), problem.b
        self._context.set_matrix(problem.a, symmetric=problem.symmetry is not Symmetry.GENERAL)

    def factor(self) -> None:
        self._context.factor()

    def refactor(self) -> None:
        self._context.factor(reuse_analysis=True)

    def solve(self) -> Any:
        return self._context.solve(self._b)

    def entries(self) -> int:
        return int(self._context.factor_stats.nonzeros)


class Cholmod(Solver):
    def __init__(self, problem: Problem) -> None:
        from sksparse import cholmod

        if problem.symmetry is not Symmetry.DEFINITE:
            raise Unsuitable
        self._cholmod, self._a, self._b = cholmod, problem.a.tocsc(), problem.b

    def factor(self) -> None:
        try:
            self._factors = self._cholmod.cholesky(self._a)
        except self._cholmod.CholmodNotPositiveDefiniteError as error:
            raise NotDefinite from error

    def refactor(self) -> None:
        self._factors.cholesky_inplace(self._a)

    def solve(self) -> Any:
        return self._factors(self._b)

    def entries(self) -> int:
        return int(self._factors.copy().L().nnz)
