"""Fetches from petsc4py what the library's adapter takes, as src/petsc/plugin does from C."""

from __future__ import annotations

import atexit
import ctypes
import importlib
from typing import Any

import numpy as np

from .. import _core
from .._arrays.memory import borrow
from ..mpi._ranks import described, load_mpi

# The handles of the PCs that have one of our contexts, under petsc4py 3.18.
_LIVING: set[int] = set()


def _petsc() -> Any:
    return importlib.import_module("petsc4py.PETSc")


@atexit.register
def _detach() -> None:
    """petsc4py 3.18 crashes if a PC of type "python" outlives the interpreter."""
    while _LIVING and not _petsc().Sys.isFinalized():
        ctypes.CDLL(_petsc().__file__).PCSetType(ctypes.c_void_p(_LIVING.pop()), b"none")


def _set_failure(pc: Any, failure: int) -> None:
    """By the adapter's numbers: none, in the set-up, or in a solve."""
    if hasattr(pc, "setFailedReason"):
        reasons = _petsc().PC.FailedReason
        pc.setFailedReason((reasons.NOERROR, reasons.SETUP_ERROR, reasons.SUBPC_ERROR)[failure])
    else:  # petsc4py 3.18 does not wrap it.
        function = ctypes.CDLL(_petsc().__file__).PCSetFailedReason
        function(ctypes.c_void_p(pc.handle), (0, -1, 6)[failure])


def _has_entries(matrix: Any) -> bool:
    kind = matrix.getType()
    if kind == "nest":
        places = np.ndindex(*matrix.getNestSize())
        return all(_has_entries(each) for at in places if (each := matrix.getNestSubMatrix(*at)))
    return kind == "is" or any(word in kind for word in ("aij", "dense", "sell", "diagonal"))


def _rows_of(matrix: Any) -> list[_core.Array]:
    kind = matrix.getType()
    # PETSc would convert it by a product for each column.
    if not _has_entries(matrix):
        raise TypeError(
            f"a matrix of type {kind} has no entries; "
            "give KSP.setOperators an assembled one as the second"
        )
    if kind.startswith(("seqaij", "mpiaij")):
        return [borrow(array) for array in matrix.getValuesCSR()]
    converted = matrix.convert("aij", _petsc().Mat())
    try:
        return _rows_of(converted)
    finally:
        converted.destroy()


def _first_space(*spaces: Any) -> tuple[bool, list[_core.Array]]:
    for space in spaces:
        if space:
            return space.hasConstant(), [borrow(each.array_r.copy()) for each in space.getVecs()]
    return False, []


def _fields_of(pc: Any, matrix: Any) -> list[Any]:
    if matrix.getType() == "nest":
        return list(matrix.getNestISs()[0])
    dm = pc.getDM()
    return list(dm.createFieldDecomposition()[1]) if dm else []


class PC:
    """The context of a PC of type "python". PETSc calls the methods that have its own names.

    Under the KSP "preonly" it is the whole solve, and under any other one application of a
    preconditioner. `-sparsa_NAME` sets the option NAME of `sparsa.Solver`. Several ranks need
    mpi4py. petsc4py does not pass on a PC's coordinates or fields, so give them to this.
    """

    def __init__(self) -> None:
        self._made: _core.PetscAdapter | None = None
        self._coordinates: _core.Array | None = None
        self._fields: list[Any] = []
        # Whether it has the KSP's own matrix, in place of another meant for preconditioners.
        self._takes_amat = False
        # Whether the KSP was to start from a guess, for after the solve.
        self._guessed = False

    def set_coordinates(self, coordinates: Any) -> None:
        """Take a row of 2 or 3 for each of this rank's nodes, for the next set-up."""
        points = np.array(coordinates, np.float64, order="C")
        if points.ndim != 2:
            raise ValueError(f"coordinates must be 2-D, not {points.ndim}-D")
        self._coordinates = borrow(points)

    def set_fields(self, *index_sets: Any) -> None:
        """Take an IS for each field, for the next set-up. The rows in none form one more."""
        self._fields = list(index_sets)

    def _adapter(self, pc: Any) -> _core.PetscAdapter:
        if self._made is None and pc.comm.size > 1:
            load_mpi()
            self._made = _core.PetscAdapter(*described(pc.comm.tompi4py()))
        elif self._made is None:
            self._made = _core.PetscAdapter()
        return self._made

    def create(self, pc: Any) -> None:
        if _petsc().Sys.getVersion() < (3, 19):
            _LIVING.add(pc.handle)

    def setFromOptions(self, pc: Any) -> None:
        options = _petsc().Options((pc.getOptionsPrefix() or "") + "sparsa_")
        # getString marks each as used, for -options_left.
        found = {name.lower(): options.getString(name, "") for name in options.getAll()}
        self._adapter(pc).set_options(found)

    def setUp(self, pc: Any) -> None:
        _set_failure(pc, 0)
        applied, other = pc.getOperators()
        matrix = applied if self._takes_amat and _has_entries(applied) else other
        holders = matrix, applied, other
        offsets, columns, values = _rows_of(matrix)
        self._adapter(pc).take(
            matrix.getOwnershipRange()[0],
            matrix.getSize()[1],
            offsets,
            columns,
            values,
            matrix.getBlockSize(),
            _first_space(*(each.getNullSpace() for each in holders)),
            _first_space(*(each.getNearNullSpace() for each in holders)),
            self._coordinates,
            [borrow(each.getIndices()) for each in self._fields or _fields_of(pc, matrix)],
        )

    def preSolve(self, pc: Any, ksp: Any, b: Any, x: Any) -> None:
        # A failure for one right-hand side says nothing of the next.
        _set_failure(pc, 0)
        with _petsc().Log.Event("PCSetUp"):
            adapter, (applied, other) = self._adapter(pc), pc.getOperators()
            took = self._takes_amat
            self._takes_amat = (
                applied != other and adapter.replaces(ksp.getType()) and _has_entries(applied)
            )
            # PETSc watches only the other matrix for changes.
            if took or self._takes_amat:
                self.setUp(pc)
            adapter.serve(ksp.getType())
        self._guessed = ksp.getInitialGuessNonzero()
        ksp.setInitialGuessNonzero(adapter.start(borrow(b.array_r), borrow(x.array), self._guessed))

    def postSolve(self, pc: Any, ksp: Any, b: Any, x: Any) -> None:
        ksp.setInitialGuessNonzero(self._guessed)

    def _apply(self, pc: Any, b: Any, x: Any, transposed: bool) -> None:
        if failure := self._adapter(pc).apply(borrow(b.array_r), borrow(x.array_w), transposed):
            _set_failure(pc, failure)

    def apply(self, pc: Any, b: Any, x: Any) -> None:
        self._apply(pc, b, x, False)

    def applyTranspose(self, pc: Any, b: Any, x: Any) -> None:
        self._apply(pc, b, x, True)

    def view(self, pc: Any, viewer: Any) -> None:
        if self._made is not None and viewer.getType() == "ascii":
            for line in self._made.description().splitlines():
                # Older releases take the text for a format.
                viewer.printfASCII(f"  {line.replace('%', ' per cent')}\n")

    def reset(self, pc: Any) -> None:
        self._coordinates, self._fields = None, []
        if self._made is not None:
            self._made.release()

    def destroy(self, pc: Any) -> None:
        _LIVING.discard(pc.handle)
        self._made = None
