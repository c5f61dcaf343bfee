"""NVIDIA's cuDSS 1.0 at its defaults, with threaded ordering and two steps of refinement."""

import ctypes as c
import functools
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from direct_solvers import Array, NotDefinite, Problem, Solver, Symmetry

# The numbers of cudss.h.
MATRIX_TYPES = {Symmetry.GENERAL: 0, Symmetry.SYMMETRIC: 1, Symmetry.DEFINITE: 3}
ORDER, SYMBOLIC, FACTOR, SOLVE = 1, 2, 4, 1008
FULL, UPPER = 0, 2
FLOAT64, COMPLEX128, INT32 = 1, 5, 10
INFO, FACTOR_ENTRIES = 0, 1
REFINEMENT_STEPS = 5


@functools.cache
def load(folder: Path) -> tuple[c.CDLL, c.c_void_p]:
    """The library and its handle."""
    from cuda.pathfinder import load_nvidia_dynamic_lib

    for name in ("cublas", "nvrtc"):
        load_nvidia_dynamic_lib(name)
    library, handle = c.CDLL(f"{folder}/libcudss.so.1"), c.c_void_p()
    layer = f"{folder}/libcudss_mtlayer_gomp.so.1".encode()
    if library.cudssCreate(c.byref(handle)) or library.cudssSetThreadingLayer(handle, layer):
        raise OSError(f"the cuDSS in {folder} did not start")
    return library, handle


class Cudss(Solver):
    def __init__(self, problem: Problem, folder: Path) -> None:
        import cupy

        self._library, self._handle = load(folder.resolve())
        self.wait = cupy.cuda.runtime.deviceSynchronize
        self._definite = problem.symmetry is Symmetry.DEFINITE
        general = problem.symmetry is Symmetry.GENERAL
        a = problem.a if general else sp.triu(problem.a, format="csr")
        self._x = cupy.zeros(len(problem.b), a.dtype)
        given = a.indptr.astype(np.int32), a.indices.astype(np.int32), a.data, problem.b
        self._arrays = [self._x, *map(cupy.asarray, given)]
        x, offsets, columns, values, b = (c.c_void_p(each.data.ptr) for each in self._arrays)
        n, scalar = c.c_int64(len(problem.b)), FLOAT64 if a.dtype.kind == "f" else COMPLEX128

        self._config, self._data, *self._operands = (c.c_void_p() for _ in range(5))
        matrix, left, right = map(c.byref, self._operands)
        self._call("ConfigCreate", c.byref(self._config))
        self._call("DataCreate", self._handle, c.byref(self._data))
        self._call(
            *("MatrixCreateCsr", matrix, n, n, c.c_int64(a.nnz), offsets, None, columns, values),
            *(INT32, INT32, scalar, MATRIX_TYPES[problem.symmetry], FULL if general else UPPER, 0),
        )
        for wrapper, array in ((left, x), (right, b)):
            self._call("MatrixCreateDn", wrapper, n, c.c_int64(1), n, array, scalar, 0)
        self._call("ConfigSet", self._config, REFINEMENT_STEPS, c.byref(c.c_int(2)), c.c_size_t(4))

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._library, f"cudss{name}")(*arguments):
            raise RuntimeError(f"cudss{name} gave {status}")

    def _run(self, phase: int) -> None:
        self._call("Execute", self._handle, phase, self._config, self._data, *self._operands)

    def _fact(self, parameter: int, value: Any) -> int:
        size, written = c.c_size_t(c.sizeof(value)), c.byref(c.c_size_t())
        self._call("DataGet", self._handle, self._data, parameter, c.byref(value), size, written)
        return int(value.value)

    def factor(self) -> None:
        for phase in (ORDER, SYMBOLIC, FACTOR):
            self._run(phase)
        if self._definite:
            self.wait()
            if self._fact(INFO, c.c_int()):
                raise NotDefinite

    def refactor(self) -> None:
        self._run(FACTOR)

    def solve(self) -> Any:
        self._run(SOLVE)
        return self._x

    def entries(self) -> int:
        return self._fact(FACTOR_ENTRIES, c.c_int64())

    def on_host(self, x: Any) -> Array:
        return np.asarray(x.get())

    def close(self) -> None:
        self._call("DataDestroy", self._handle, self._data)
