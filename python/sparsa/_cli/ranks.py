"""`sparsa solve` under mpirun. Rank 0 runs the command, and hands the others their rows."""

from __future__ import annotations

import contextlib
import importlib
import math
import os
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import ConvergenceError, Csr, Report, mpi
from .._solvers.tree import gathered
from ..mpi._ranks import SHARED_ERRORS, load_mpi

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Of Open MPI, and of MPICH and its kin.
_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE")
# Rows are cut between nodes. Where their size is not stated, this covers any from 2 to 6.
_COMMON_BLOCK = 60


def launched() -> int:
    """The number of ranks that mpirun started; 1 without it."""
    sizes = (os.environ.get(name, "") for name in _SIZE_VARIABLES)
    return next((int(size) for size in sizes if size.isdecimal()), 1)


def _node_size(rows: int, options: dict[str, Any]) -> int:
    """The unknowns for each row of the coordinates; 0 if there are none, or those of vertices."""
    options = {key.rpartition(".")[2]: value for key, value in options.items()}
    if "gradient" in options or not len(nodes := options.get("coordinates", ())):
        return 0
    axes: int = nodes.shape[1]
    with_rotations = 3 if axes == 2 else 6
    return with_rotations if rows == with_rotations * len(nodes) else axes


def _cuts(offsets: NDArray[Any], parts: int, options: dict[str, Any]) -> list[int]:
    """Rows at which the parts begin, and the end, for about as many entries in each."""
    rows = len(offsets) - 1
    stated = next((each for key, each in options.items() if key.endswith("block_size")), 0)
    block = _node_size(rows, options) or math.gcd(rows, int(stated) or _COMMON_BLOCK)
    starts = offsets[::block]
    inner = np.searchsorted(starts, offsets[-1] * np.arange(1, parts) / parts)
    inner = block * inner.clip(max=len(starts) - 1)
    return [0, *map(int, inner), rows]


def _share(options: dict[str, Any], first: int, end: int, rows: int) -> dict[str, Any]:
    """The options of the rank that has these of so many rows."""
    size, own = _node_size(rows, options), dict(options)
    for name, each in options.items():
        if isinstance(each, Csr):
            if each.shape[0] != rows:
                raise ValueError(f"under mpirun {name} must have {rows} rows, not {each.shape[0]}")
            own[name] = each[first:end]
        elif size and name.endswith("coordinates"):
            # Any multipliers come last, and have no nodes.
            own[name] = each[first // size : end // size if end < rows else None]
        elif isinstance(each, np.ndarray):
            own[name] = each[len(each) * first // max(rows, 1) : len(each) * end // max(rows, 1)]
    return own


@contextlib.contextmanager
def _or_end_all() -> Iterator[None]:
    """For a transfer, whose other end would wait for ever. The error is still printed first."""
    try:
        yield
    except BaseException:
        importlib.import_module("mpi4py.run").set_abort_status(2)
        raise


class Team:
    def __init__(self) -> None:
        self._world = load_mpi().COMM_WORLD
        # It sends arrays of any size.
        self._post = importlib.import_module("mpi4py.util.pkl5").Intracomm(self._world)
        self.rank: int = self._world.rank
        self.size: int = self._world.size
        self._waiting = list(range(1, self.size))
        if self.size != launched():
            raise ImportError(
                f"mpirun started {launched()} ranks, but mpi4py sees {self.size}; "
                "it has loaded another MPI than mpirun's"
            )

    @contextlib.contextmanager
    def leading(self, words: Sequence[str]) -> Iterator[None]:
        """On rank 0. However it ends, the others stop waiting."""
        try:
            for rank, theirs in enumerate(self._world.gather(list(words))):
                if theirs != list(words):
                    raise ValueError(f"rank {rank}: its arguments are not those of rank 0")
            yield
        finally:
            while self._waiting:
                self._post.send(None, self._waiting.pop())

    def follow(self, words: Sequence[str]) -> None:
        """On the other ranks."""
        self._world.gather(list(words))
        while not self._world.iprobe(source=0):
            time.sleep(0.002)  # which leaves the cores to the reader
        with _or_end_all():
            if (part := self._post.recv(source=0)) is None:
                return
            try:
                x, _ = self._solve_part(*part)
            except SHARED_ERRORS:
                return  # rank 0 has the same error, and prints it
            self._post.send(x, 0)

    def solve(
        self, matrix: Csr, b: NDArray[Any], options: dict[str, Any]
    ) -> tuple[NDArray[Any], Report]:
        """On rank 0, for the whole system."""
        rows = matrix.shape[0]
        values, columns, offsets = matrix._host_arrays()
        values = values.astype(np.result_type(values, 1j if b.dtype.kind == "c" else 1), copy=False)
        cuts = _cuts(offsets, self.size, options)

        def part(rank: int) -> tuple[Any, ...]:
            first, end = cuts[rank : rank + 2]
            entries = slice(offsets[first], offsets[end])
            arrays = values[entries], columns[entries], offsets[first : end + 1] - offsets[first]
            own = _share(options, first, end, rows)
            return Csr(arrays, (end - first, rows)), b[first:end], own

        # All are made first, so that a failure here leaves no rank inside the solve.
        parts = [part(rank) for rank in range(self.size)]
        with _or_end_all():
            while self._waiting:
                self._post.send(parts.pop(), self._waiting.pop())
        x, report = self._solve_part(*parts.pop())
        with _or_end_all():
            others = [self._post.recv(source=rank) for rank in range(1, self.size)]
        return np.concatenate([x, *others]), report

    def _solve_part(
        self, matrix: Csr, b: NDArray[Any], options: dict[str, Any]
    ) -> tuple[NDArray[Any], Report]:
        solver = mpi.Solver(matrix, self._world, **gathered(options))
        try:
            return solver.solve(b), solver.report
        except ConvergenceError as error:
            return error.x, solver.report
