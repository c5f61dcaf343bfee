"""Solve A x = b, and report how it went."""

from __future__ import annotations

import argparse
import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import Attempt, ConvergenceError, Csr, Report, Solver, _core, norm
from .._hierarchy import hierarchy_from
from .._solvers.options import Options
from .._solvers.report import attempt_rows
from .._solvers.tree import dotted, gathered
from .._support.spelling import suggestion
from .._support.text import duration, table
from .check import magnitudes
from .files import (
    INPUT_HELP,
    OUTPUT_HELP,
    add_symmetry_flag,
    check_outputs,
    exists,
    facts,
    load,
    save,
)
from .output import Result, matrix_summary
from .plot import add_plot_flag, check_can_plot, plot_solve

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SOLVER_FLAGS: dict[str, tuple[type, str]] = {
    "method": (str, "auto, cg, bicgstab, gmres, minres, cocg or direct"),
    "preconditioner": (
        str,
        "auto, none, jacobi, block_jacobi, chebyshev, ilu, ic, amg, direct, solver, product or "
        "sum; its parameters have flags such as --preconditioner.degree",
    ),
    "device": (str, "auto, cpu, cuda[:N] or vulkan[:N]"),
    "rtol": (float, "the relative tolerance (default 1e-8)"),
    "atol": (float, "the absolute tolerance (default 0)"),
    "maxiter": (int, "the most iterations (default 10 for each row, at least 1000)"),
    "restart": (int, "gmres: the length of a cycle (default at most 30)"),
    "deflation": (int, "gmres: the vectors kept from the last cycle, 0 to 8"),
    "time_limit": (float, "the most seconds for the solve"),
    "verify": (str, "error (the default), or residual to judge x by its residual alone"),
    "block_size": (int, "amg: unknowns for each node (default: detected)"),
    "coarsening": (str, "amg: auto, aggregation, unsmoothed or classical"),
    "smoother": (str, "amg: auto, chebyshev or l1_jacobi"),
    "precision": (str, "amg: auto, single or double, for the cycle"),
    "reuse": (str, "amg: auto, keep, refresh or rebuild; refresh adds to the set-up"),
}
# Each with the part that an archive gives for it.
ARRAY_FLAGS = {
    "nullspace": ("_nullspace", "of a singular A: auto, none, constant, or a file of columns"),
    "near_nullspace": ("_nullspace", "amg: vectors that A nearly annihilates, one to a column"),
    "coordinates": ("_coord", "amg: a row of 2 or 3 for each node, for the rigid-body modes"),
    "fields": ("_fields", "an integer label for each unknown, which names its physical field"),
    "gradient": ("_gradient", "ams: edges by vertices, whose places --coordinates gives"),
}
_NULLSPACE_WORDS = ("auto", "none", "constant")
_MOST_VECTORS = 16
_ZERO_GIVEN = "b is zero, so x = 0 solves the system."
_ZERO_DEFAULT = (
    "b is zero: each row of A sums to zero within rounding, as in a graph Laplacian. So x = 0,\n"
    "and nothing had to be solved. Give another b with --rhs FILE."
)


def flag_for(option: str) -> str:
    return "--" + option.replace("_", "-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=f"A: {INPUT_HELP}")
    add_symmetry_flag(parser)
    parser.add_argument(
        "--rhs",
        metavar="FILE",
        help="b, one to a column; ones means A times ones (default: any b in A's file, or ones)",
    )
    parser.add_argument("--out", metavar="FILE", help=f"write x here: {OUTPUT_HELP}")
    add_plot_flag(parser, "the convergence and any hierarchy")
    for name, (kind, text) in _SOLVER_FLAGS.items():
        parser.add_argument(flag_for(name), type=kind, help=text)
    for name, (_, text) in ARRAY_FLAGS.items():
        parser.add_argument(flag_for(name), metavar="FILE", help=text)


def _as_array(stored: Csr | NDArray[Any]) -> NDArray[Any]:
    return np.asarray(stored.to_dense()) if isinstance(stored, Csr) else stored


def _as_columns(stored: Csr | NDArray[Any], rows: int, source: str) -> NDArray[Any]:
    """A single row also serves as a column, and a column may start with its length."""
    if isinstance(stored, np.ndarray) and stored.shape == (rows + 1, 1):
        if stored[0, 0] == rows:
            return stored[1:]
        if stored[0, 0] == 0:
            raise ValueError(
                f"{source} has {rows + 1} rows, but the matrix has {rows}; if its first 0 is a "
                "heading, as pandas writes one, remove it"
            )
    if stored.shape[0] != rows and stored.shape != (1, rows):
        raise ValueError(f"{source} has {stored.shape[0]} rows, but the matrix has {rows}")
    array = _as_array(stored)
    return array if len(array) == rows else array.T


def _read_system(arguments: argparse.Namespace) -> tuple[Csr, NDArray[Any] | None, str | None]:
    """A, any b, and the file that b came from."""
    source = arguments.rhs
    role = "system" if source is None else "matrix"
    stored, b = load(arguments.file, role, symmetry=arguments.symmetry)
    matrix = Csr(stored)
    rows = matrix.shape[0]
    if b is not None:
        return matrix, _as_columns(b, rows, f"the b in {arguments.file}"), arguments.file
    if source is None or (source == "ones" and not exists(source)):
        return matrix, None, None
    b = load(source, "right_side", "_b").matrix
    return matrix, _as_columns(b, rows, f"--rhs {source}"), source


def read_option(name: str, path: str, rows: int) -> Csr | NDArray[Any]:
    source = f"{'--' + name if '.' in name else flag_for(name)} {path}"
    name = name.rpartition(".")[2]
    if name == "nullspace" and not exists(path):
        words, advice = ", ".join(_NULLSPACE_WORDS), suggestion(path, _NULLSPACE_WORDS)
        raise ValueError(f"{source} is not {words} or a file that exists{advice}")
    part = ARRAY_FLAGS[name][0] if name in ARRAY_FLAGS else ""
    if name == "gradient" or _core.kind_of_parameter(name) == "matrix":
        return Csr(load(path, "matrix", part).matrix)
    stored = load(path, "points" if name == "coordinates" else "vectors", part).matrix
    # A sparse file given by mistake would fill the memory once it is dense.
    if min(stored.shape) > _MOST_VECTORS:
        raise ValueError(f"{source} has {stored.shape[1]} columns, and the most is {_MOST_VECTORS}")
    return _as_array(stored) if name == "coordinates" else _as_columns(stored, rows, source)


def _names_file(key: str) -> bool:
    return _core.kind_of_parameter(key.rpartition(".")[2]) in ("array", "matrix")


def _rows_sum_to_zero(matrix: Csr, sums: NDArray[Any]) -> bool:
    """To within rounding, as those of a graph Laplacian with any weights do."""
    tolerance = 64 * float(np.finfo(matrix.dtype).eps)
    if abs(sums).max(initial=0) > tolerance * norm(matrix, "infinity"):
        return False
    return bool(np.all(abs(sums) <= tolerance * (magnitudes(matrix) @ np.ones(matrix.shape[1]))))


def _solve_alone(
    matrix: Csr, b: NDArray[Any], options: dict[str, Any]
) -> tuple[NDArray[Any], Report]:
    solver = Solver(matrix, **gathered(options))
    try:
        return solver.solve(b), solver.report
    except ConvergenceError as error:
        return error.x, solver.report


def run(arguments: argparse.Namespace) -> Result:
    outputs = {"--out": arguments.out, "--plot": arguments.plot}
    given = {name: getattr(arguments, name) for name in (*_SOLVER_FLAGS, *ARRAY_FLAGS)}
    options = {name: value for name, value in given.items() if value is not None}
    files = {name: options[name] for name in ARRAY_FLAGS if name in options}
    if files.get("nullspace") in _NULLSPACE_WORDS:
        del files["nullspace"]
    tree = {key: value for key, value in vars(arguments).items() if "." in key}
    if "preconditioner.type" in tree:
        if "preconditioner" in options:
            raise ValueError("give only one of --preconditioner and --preconditioner.type")
        options["preconditioner"] = tree.pop("preconditioner.type")
    files |= {key: path for key, path in tree.items() if _names_file(key)}
    options |= tree
    Options(**gathered({name: each for name, each in options.items() if name not in files}))
    check_outputs([arguments.file, arguments.rhs, *files.values()], outputs)
    if arguments.plot is not None:
        check_can_plot(arguments.plot)
    matrix, b, rhs = _read_system(arguments)
    rows, cols = matrix.shape
    options.update({name: read_option(name, path, rows) for name, path in files.items()})
    if rows != cols:
        raise ValueError(
            f"the matrix must be square, but is {rows} x {cols}; lstsq takes any shape"
        )
    if b is None:
        b = matrix @ np.ones(cols)
        if _rows_sum_to_zero(matrix, b):
            b[:] = 0  # what rounding left would be an inconsistent system
    team = arguments.team
    x, report = _solve_alone(matrix, b, options) if team is None else team.solve(matrix, b, options)
    if arguments.out is not None:
        save(arguments.out, x)
    if arguments.plot is not None:
        plot_solve(arguments.plot, report, arguments.file)
    return {
        **dataclasses.asdict(report),
        "file": arguments.file,
        **facts(matrix),
        "ranks": 1 if team is None else team.size,
        "rhs": rhs,
        "rhs_is_zero": not b.any(),
        "out": arguments.out,
        "plot": arguments.plot,
    }


def describe(result: Result) -> str:
    outcome = "converged" if result["converged"] else "NOT converged"
    count = len(result["columns"])
    rhs = result["rhs"] or "A times ones"
    if result["rhs"] == result["file"]:
        rhs = f"the right-hand side in {rhs}"
    flags = [f"--{word}" for word in dotted(result["tree"])]
    rows = [
        ("matrix", f"{result['file']}: {matrix_summary(result)}"),
        ("b", rhs if count == 1 else f"{rhs}: {count} columns, of which the worst is reported"),
        ("device", result["device"]),
        *([("ranks", str(result["ranks"]))] if result["ranks"] > 1 else []),
        ("method", result["method"]),
        ("preconditioner", result["preconditioner"]),
        *([("tree", " ".join(flags))] if len(flags) > 1 else []),
        ("rationale", result["rationale"]),
        *attempt_rows(Attempt(**attempt) for attempt in result["attempts"]),
        ("result", f"{outcome} ({result['reason']})"),
        ("iterations", f"{result['iterations']:,}"),
        ("residual", f"{result['residual']:.2e}"),
        ("estimated error", f"{result['error']:.0e}"),
        ("set-up", duration(result["setup_seconds"])),
        ("solve", duration(result["solve_seconds"])),
    ]
    if result["out"]:
        rows.append(("x" if result["converged"] else "best iterate", result["out"]))
    if result["plot"]:
        rows.append(("plot", result["plot"]))
    parts = [table(rows)]
    if result["hierarchy"]["levels"]:
        parts.append(str(hierarchy_from(result["hierarchy"])))
    if result["reason"] != "tolerance":
        parts.append(result["message"])
    if result["rhs_is_zero"]:
        parts.append(_ZERO_GIVEN if result["rhs"] else _ZERO_DEFAULT)
    return "\n\n".join(parts)
