"""Solve A x = b, and report how it went."""

from __future__ import annotations

import argparse
import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import ConvergenceError, Csr, Solver, read, write
from .._io import read_part
from .files import INPUT_HELP, OUTPUT_HELP, check_outputs
from .output import Result, duration, matrix_summary, table
from .plot import check_can_plot, plot_history

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SOLVER_FLAGS: dict[str, tuple[type, str]] = {
    "method": (str, "auto or cg"),
    "preconditioner": (str, "auto, none or jacobi"),
    "device": (str, "auto, cpu, cuda or cuda:N"),
    "rtol": (float, "the relative tolerance (default 1e-8)"),
    "atol": (float, "the absolute tolerance (default 0)"),
    "maxiter": (int, "the most iterations (default 10 for each row, at least 1000)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=f"A: {INPUT_HELP}")
    parser.add_argument("--rhs", metavar="FILE", help="b, one to a column (default: A times ones)")
    parser.add_argument("--out", metavar="FILE", help=f"write x here: {OUTPUT_HELP}")
    parser.add_argument("--plot", metavar="FILE", help="draw the convergence: .png, .svg or .pdf")
    for name, (kind, text) in _SOLVER_FLAGS.items():
        parser.add_argument(f"--{name}", type=kind, help=text)


def _read_rhs(path: str, rows: int) -> NDArray[Any]:
    stored = read_part(path, "_b")
    if stored.shape[0] != rows and stored.shape != (1, rows):
        raise ValueError(f"--rhs {path} has {stored.shape[0]} rows, but the matrix has {rows}")
    b = np.asarray(stored.to_dense()) if isinstance(stored, Csr) else stored
    return b if len(b) == rows else b.T


def run(arguments: argparse.Namespace) -> Result:
    outputs = {"--out": arguments.out, "--plot": arguments.plot}
    check_outputs([arguments.file, arguments.rhs], outputs)
    if arguments.plot is not None:
        check_can_plot(arguments.plot)
    matrix = Csr(read(arguments.file))
    rows, cols = matrix.shape
    b = None if arguments.rhs is None else _read_rhs(arguments.rhs, rows)
    given = {name: getattr(arguments, name) for name in _SOLVER_FLAGS}
    solver = Solver(matrix, **{name: value for name, value in given.items() if value is not None})
    try:
        x = solver.solve(matrix @ np.ones(cols) if b is None else b)
    except ConvergenceError as error:
        x = error.x
    if arguments.out is not None:
        write(arguments.out, x)
    if arguments.plot is not None:
        plot_history(arguments.plot, solver.report, arguments.file)
    return {
        **dataclasses.asdict(solver.report),
        "file": arguments.file,
        "rows": rows,
        "cols": cols,
        "nnz": matrix.nnz,
        "dtype": matrix.dtype.name,
        "rhs": arguments.rhs,
        "out": arguments.out,
        "plot": arguments.plot,
    }


def describe(result: Result) -> str:
    outcome = "converged" if result["converged"] else "NOT converged"
    count = len(result["columns"])
    rhs = result["rhs"] or "A times ones"
    rows = [
        ("matrix", f"{result['file']}: {matrix_summary(result)}"),
        ("b", rhs if count == 1 else f"{rhs}: {count} columns, of which the worst is reported"),
        ("device", result["device"]),
        ("method", result["method"]),
        ("preconditioner", result["preconditioner"]),
        ("result", f"{outcome} ({result['reason']})"),
        ("iterations", f"{result['iterations']:,}"),
        ("residual", f"{result['residual']:.2e}"),
        ("set-up", duration(result["setup_seconds"])),
        ("solve", duration(result["solve_seconds"])),
    ]
    if result["out"]:
        rows.append(("x" if result["converged"] else "best iterate", result["out"]))
    if result["plot"]:
        rows.append(("plot", result["plot"]))
    return table(rows) + ("" if result["reason"] == "tolerance" else f"\n\n{result['message']}")
