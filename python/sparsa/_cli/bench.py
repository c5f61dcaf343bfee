"""Time the product with a vector, beside the vendor's, and an iteration of Jacobi-CG."""

from __future__ import annotations

import argparse
import contextlib
import math
import statistics
import time
from collections.abc import Callable

import numpy as np

from .. import ConvergenceError, Csr, Solver, Vector, _core, gallery
from .._runtime.device import device_index, device_name
from .._support.text import duration, table
from .._support.types import ALGORITHMS
from .files import add_symmetry_flag, facts, load_matrix
from .output import Result, matrix_summary, memory

_BATCHES = 5
_BATCH_SECONDS = 0.02
_CG_ITERATIONS = 100
_LARGEST_GRID = math.isqrt(2**31 - 1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="matrix files (default: a Poisson problem)"
    )
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda[:N] or vulkan[:N]")
    parser.add_argument(
        "--grid", type=int, metavar="M", help="the Poisson problem's edge (default 1000)"
    )
    add_symmetry_flag(parser)


def _seconds(work: Callable[[], object], device: int, repeats: int = 1) -> float:
    _core.synchronize(device)
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    _core.synchronize(device)
    return (time.perf_counter() - start) / repeats


def _time_spmv(host: Csr, x: Vector, algorithm: str) -> Result:
    device, code = device_index(x.device), ALGORITHMS.index(algorithm)
    y = Vector.zeros(host.shape[0], host.dtype, x.device)

    def unplanned() -> _core.Csr:
        return Csr(host._host_arrays(), host.shape).to(x.device)._stored

    # The first plan of a process also pays for loading libraries and kernels.
    unplanned().prepare_spmv(code)
    matrix = unplanned()
    plan_seconds = _seconds(lambda: matrix.prepare_spmv(code), device)
    route, plan_bytes = matrix.prepare_spmv(code)

    # The binding is called directly, to keep the checks of arguments out of the time.
    def product() -> None:
        matrix.spmv(1, x._array, 0, y._array, 0, code)

    product()
    repeats = math.ceil(_BATCH_SECONDS / _seconds(product, device, 3))
    seconds = statistics.median(_seconds(product, device, repeats) for _ in range(_BATCHES))
    return {
        "route": route,
        "seconds": seconds,
        "plan_seconds": plan_seconds,
        "plan_bytes": plan_bytes,
    }


def _time_cg(host: Csr, b: Vector) -> Result:
    try:
        solver = Solver(host, "cg", "jacobi", b.device, maxiter=_CG_ITERATIONS)
    except ValueError as error:
        return {"skipped": str(error)}
    reports = []
    for _ in range(3):
        with contextlib.suppress(ConvergenceError):
            solver.solve(b)
        reports.append(solver.report)
    report = min(reports, key=lambda each: each.solve_seconds)
    if report.iterations == 0 or not (report.converged or report.reason == "maxiter"):
        return {"skipped": report.message}
    return {
        "iterations": report.iterations,
        "seconds_per_iteration": report.solve_seconds / report.iterations,
    }


def _measure(name: str, host: Csr, device: str) -> Result:
    x = Vector(np.random.default_rng(0).random(host.shape[1]), host.dtype, device)
    ours, vendor = _time_spmv(host, x, "auto"), _time_spmv(host, x, "vendor")
    return {
        "name": name,
        **facts(host),
        "spmv": ours,
        "vendor_spmv": vendor,
        "speedup": vendor["seconds"] / ours["seconds"],
        "cg": _time_cg(host, x),
    }


def run(arguments: argparse.Namespace) -> Result:
    index = device_index(arguments.device)
    device = device_name(index)
    edge = 1000 if arguments.grid is None else arguments.grid
    if arguments.files and arguments.grid is not None:
        raise ValueError("--grid sizes the Poisson problem, so it cannot go with files")
    if not 1 <= edge <= _LARGEST_GRID:
        raise ValueError(f"--grid must be from 1 to {_LARGEST_GRID}, not {edge}")
    matrices = [
        _measure(path, Csr(load_matrix(path, arguments.symmetry)), device)
        for path in arguments.files
    ]
    if not matrices:
        matrices.append(
            _measure(f"Poisson, {edge} x {edge}", gallery.poisson((edge, edge)), device)
        )
    return {
        "device": device,
        "description": _core.description(index),
        "matrices": matrices,
    }


def _describe_matrix(result: Result) -> str:
    ours, vendor, cg = result["spmv"], result["vendor_spmv"], result["cg"]
    plan = (
        f"{duration(ours['plan_seconds'])}, or {ours['plan_seconds'] / ours['seconds']:,.1f} "
        f"products; {memory(ours['plan_bytes'])}"
    )
    if "skipped" in cg:
        iteration = f"not timed: {cg['skipped']}"
    else:
        iteration = f"{duration(cg['seconds_per_iteration'])} an iteration, over {cg['iterations']}"
    return table(
        [
            ("matrix", f"{result['name']}: {matrix_summary(result)}"),
            ("SpMV", f"{duration(ours['seconds'])} ({ours['route']})"),
            ("vendor SpMV", f"{duration(vendor['seconds'])} ({vendor['route']})"),
            ("speed-up", f"{result['speedup']:.2f}"),
            ("plan", plan),
            ("Jacobi-CG", iteration),
        ]
    )


def describe(result: Result) -> str:
    heading = f"{result['device']}: {result['description']}"
    return "\n\n".join([heading, *map(_describe_matrix, result["matrices"])])
