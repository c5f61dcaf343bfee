"""hypre's CG with BoomerAMG, through ctypes. It needs libHYPRE.so, 2.29 or later."""

import ctypes
import time
from typing import Any

import numpy as np
from mpi4py import MPI

PARCSR = 5555
# hypre's advice for 3-D problems: HMIS, extended+i interpolation with four entries a row, and l1
# Gauss-Seidel forward then backward, which is its default.
COMMON = {"CoarsenType": 10, "InterpType": 6, "PMaxElmts": 4, "Tol": 0.0, "MaxIter": 1}
SETTINGS = {
    "plain": {"StrongThreshold": 0.25},
    "strict": {"StrongThreshold": 0.5},
    "aggressive": {"StrongThreshold": 0.25, "AggNumLevels": 1},
}


def _argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    return ctypes.c_double(value) if isinstance(value, float) else value


class Hypre:
    def __init__(self) -> None:
        """Raises OSError if it is not installed."""
        self._library = ctypes.CDLL("libHYPRE.so")
        self._call("Initialize")

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._library, f"HYPRE_{name}")(*map(_argument, arguments)):
            raise RuntimeError(f"HYPRE_{name} returned {status}")

    def _made(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        result = ctypes.c_void_p()
        self._call(name, *arguments, ctypes.byref(result))
        return result

    def _assembled(self, kind: str, ranges: tuple[Any, ...], *values: Any) -> tuple[Any, Any]:
        whole = self._made(f"IJ{kind}Create", *ranges)
        self._call(f"IJ{kind}SetObjectType", whole, PARCSR)
        self._call(f"IJ{kind}Initialize", whole)
        self._call(f"IJ{kind}SetValues", whole, *values)
        self._call(f"IJ{kind}Assemble", whole)
        return whole, self._made(f"IJ{kind}GetObject", whole)

    def solve(
        self, comm: Any, first: int, matrix: Any, b: Any, rtol: float, block: int, setting: str
    ) -> tuple[Any, int, float, float]:
        """x, the iterations, and the seconds of set-up and solve, which leave out the assembly."""
        count, handle = len(b), ctypes.c_void_p(MPI._handleof(comm))
        span, rows = (first, first + count - 1), np.arange(first, first + count, dtype=np.int32)
        lengths, x = np.diff(matrix.indptr).astype(np.int32), np.zeros(count)
        entries = lengths, rows, matrix.indices.astype(np.int32), matrix.data
        whole_a, a = self._assembled("Matrix", (handle, *span, *span), count, *entries)
        whole_b, rhs = self._assembled("Vector", (handle, *span), count, rows, b)
        whole_x, answer = self._assembled("Vector", (handle, *span), count, rows, x)

        cg, amg = self._made("ParCSRPCGCreate", handle), self._made("BoomerAMGCreate")
        for name, value in (COMMON | SETTINGS[setting] | {"NumFunctions": block}).items():
            self._call(f"BoomerAMGSet{name}", amg, value)
        for name, value in {"Tol": rtol, "TwoNorm": 1, "MaxIter": 1000}.items():
            self._call(f"PCGSet{name}", cg, value)
        cycle = self._library.HYPRE_BoomerAMGSolve, self._library.HYPRE_BoomerAMGSetup
        self._call("PCGSetPrecond", cg, *cycle, amg)
        seconds = []
        for stage in ("Setup", "Solve"):
            comm.Barrier()
            start = time.perf_counter()
            self._call(f"ParCSRPCG{stage}", cg, a, rhs, answer)
            seconds.append(time.perf_counter() - start)

        iterations = ctypes.c_int()
        self._call("PCGGetNumIterations", cg, ctypes.byref(iterations))
        self._call("IJVectorGetValues", whole_x, count, rows, x)
        self._call("ParCSRPCGDestroy", cg)
        self._call("BoomerAMGDestroy", amg)
        self._call("IJMatrixDestroy", whole_a)
        self._call("IJVectorDestroy", whole_b)
        self._call("IJVectorDestroy", whole_x)
        return x, iterations.value, seconds[0], seconds[1]
