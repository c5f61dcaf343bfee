"""Find a few eigenvalues or singular values, and their vectors."""

from __future__ import annotations

import argparse
import dataclasses
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import Attempt, Csr, EigenConvergenceError, eigs, eigsh, svds
from .._solvers.report import attempt_rows
from .._support.text import duration, table
from .files import (
    INPUT_HELP,
    OUTPUT_HELP,
    add_symmetry_flag,
    check_outputs,
    facts,
    load_matrix,
    write_together,
)
from .info import symmetry_of
from .output import Result, matrix_summary
from .solve import ARRAY_FLAGS, flag_for, read_option

_USUAL_COUNT = 6
_FLAGS: dict[str, tuple[type, str]] = {
    "k": (int, f"how many (default {_USUAL_COUNT})"),
    "which": (
        str,
        "smallest, largest or magnitude; with --sigma, above or below (default: smallest if A is "
        "Hermitian, else magnitude; largest with --singular)",
    ),
    "sigma": (complex, "find those nearest to this, such as 0.5 or 1+2j"),
    "method": (str, "auto, dense, krylov, shift_invert or lobpcg"),
    "preconditioner": (str, "lobpcg: auto, none, jacobi, block_jacobi, chebyshev, ic or amg"),
    "device": (str, "auto, cpu, cuda[:N] or vulkan[:N]"),
    "rtol": (float, "the relative tolerance (default 1e-8)"),
    "maxiter": (int, "the most iterations"),
    "basis": (int, "the most vectors in a Krylov basis"),
    "time_limit": (float, "the most seconds for the search"),
}
_MODES = ("near_nullspace", "coordinates")
_FUNCTIONS: dict[str, Callable[..., Any]] = {"eigsh": eigsh, "eigs": eigs, "svds": svds}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # argparse would take the value in --sigma -1e-3 for a flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.add_argument("file", metavar="FILE", help=f"A: {INPUT_HELP}")
    parser.add_argument("--mass", metavar="FILE", help="M, for A x = lambda M x")
    parser.add_argument("--singular", action="store_true", help="find singular values instead")
    parser.add_argument("--out", metavar="FILE", help=f"write the vectors here: {OUTPUT_HELP}")
    parser.add_argument("--out-values", metavar="FILE", help="write the values here")
    parser.add_argument("--out-left", metavar="FILE", help="write the left singular vectors here")
    for name, (kind, text) in _FLAGS.items():
        short = ["-k"] if name == "k" else []
        parser.add_argument(*short, flag_for(name), type=kind, help=text)
    for name in _MODES:
        parser.add_argument(flag_for(name), metavar="FILE", help=ARRAY_FLAGS[name][1])
    add_symmetry_flag(parser)


def _refuse(arguments: argparse.Namespace, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if getattr(arguments, name) is not None:
            raise ValueError(f"{flag_for(name)} {reason}")


def _is_hermitian(matrix: Csr) -> bool:
    return symmetry_of(matrix) == ("hermitian" if matrix.dtype.kind == "c" else "symmetric")


def _function_for(arguments: argparse.Namespace, matrix: Csr, mass: Csr | None) -> str:
    rows, cols = matrix.shape
    if arguments.singular:
        return "svds"
    if rows != cols:
        raise ValueError(f"the matrix is {rows} x {cols}, so has no eigenvalues; try --singular")
    if _is_hermitian(matrix) and (mass is None or _is_hermitian(mass)):
        return "eigsh"
    _refuse(arguments, ("preconditioner", *_MODES), "is only for a symmetric or Hermitian problem")
    return "eigs"


def run(arguments: argparse.Namespace) -> Result:
    if arguments.singular:
        _refuse(arguments, ("mass", "sigma", "preconditioner", *_MODES), "is not for --singular")
    else:
        _refuse(arguments, ("out_left",), "needs --singular")
    outputs = {name: getattr(arguments, name) for name in ("out", "out_values", "out_left")}
    files = {name: path for name in _MODES if (path := getattr(arguments, name)) is not None}
    check_outputs(
        [arguments.file, arguments.mass, *files.values()],
        {flag_for(name): path for name, path in outputs.items()},
    )
    matrix = Csr(load_matrix(arguments.file, arguments.symmetry))
    mass = None if arguments.mass is None else Csr(load_matrix(arguments.mass, arguments.symmetry))
    function = _function_for(arguments, matrix, mass)
    rows, cols = matrix.shape

    options: dict[str, Any] = {"k": max(1, min(_USUAL_COUNT, rows, cols))}
    options |= {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}
    options |= {name: read_option(name, path, rows) for name, path in files.items()}
    if mass is not None:
        options["M"] = mass
    try:
        *arrays, report = _FUNCTIONS[function](matrix, return_report=True, **options)
    except EigenConvergenceError as error:
        arrays, report = list(error.result), error.report

    if function == "svds":
        found = {"out_left": arrays[0], "out_values": arrays[1], "out": arrays[2].conj().T}
    else:
        found = {"out_values": arrays[0], "out": arrays[1]}
    values = found["out_values"]
    if not len(values):
        outputs = dict.fromkeys(outputs)  # an empty result replaces no file
    write_together({path: found[name] for name, path in outputs.items() if path is not None})
    return {
        **dataclasses.asdict(report),
        "file": arguments.file,
        **facts(matrix),
        "mass": arguments.mass,
        "function": function,
        "k": options["k"],
        "values": values.real.tolist(),
        "imaginary": values.imag.tolist() if np.iscomplexobj(values) else None,
        **outputs,
    }


def _value_lines(result: Result) -> str:
    texts = [f"{value: .12g}" for value in result["values"]]
    for index, part in enumerate(result["imaginary"] or ()):
        texts[index] += f" {'-' if part < 0 else '+'} {abs(part):.12g}j" if part else ""
    heading = " singular value" if result["function"] == "svds" else " eigenvalue"
    residuals = [f"{residual:.1e}" for residual in result["residuals"]]
    return table([(heading, "residual"), *zip(texts, residuals, strict=True)])


def describe(result: Result) -> str:
    outcome = "converged" if result["converged"] else "NOT converged"
    written = {"out": "vectors", "out_values": "values", "out_left": "left vectors"}
    rows = [
        ("matrix", f"{result['file']}: {matrix_summary(result)}"),
        *([("mass", result["mass"])] if result["mass"] else []),
        ("device", result["device"]),
        ("method", f"{result['function']} by {result['method']}"),
        *attempt_rows(Attempt(**attempt) for attempt in result["attempts"]),
        ("result", f"{outcome} ({result['reason']})"),
        ("iterations", f"{result['iterations']:,}"),
        ("time", duration(result["setup_seconds"] + result["solve_seconds"])),
        *((label, result[name]) for name, label in written.items() if result[name]),
    ]
    parts = [table(rows)]
    if result["values"]:
        parts.append(_value_lines(result))
    if result["reason"] != "tolerance":
        parts.append(result["message"])
    return "\n\n".join(parts)
