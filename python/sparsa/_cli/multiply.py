"""Multiply a sparse matrix by another, by a dense one, or by itself."""

from __future__ import annotations

import argparse
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import Csr, Dense, _core, norm, nrm2, spgemm, spmm
from .._runtime.device import device_index, device_name
from .._support.text import duration, table
from .._support.types import ALGORITHMS, promote
from .check import compare_with_eigen
from .files import (
    INPUT_HELP,
    OUTPUT_HELP,
    add_symmetry_flag,
    check_outputs,
    facts,
    load_matrix,
    save,
    storage_of,
)
from .output import Result, matrix_summary

if TYPE_CHECKING:
    from numpy.typing import NDArray


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=INPUT_HELP)
    parser.add_argument(
        "b", metavar="B", nargs="?", help="sparse or dense (default: A if it is square, else A^T)"
    )
    parser.add_argument("--out", metavar="FILE", help=f"write the product here: {OUTPUT_HELP}")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda[:N] or vulkan[:N]")
    parser.add_argument(
        "--algorithm", default="auto", choices=ALGORITHMS, help="vendor is cuSPARSE with CUDA"
    )
    parser.add_argument(
        "--check", action="store_true", help="compare with Eigen; exit with 1 on a mismatch"
    )
    add_symmetry_flag(parser)


def _timed_product(
    a: Csr, b: Csr | NDArray[Any], device: int, algorithm: str
) -> tuple[Csr | Dense, float]:
    """The operands are converted and moved before the clock starts."""
    dtype, name = promote(a.dtype, b.dtype), device_name(device)
    left = a.astype(dtype).to(name)
    right: Csr | Dense = left
    if b is not a:
        right = b.astype(dtype).to(name) if isinstance(b, Csr) else Dense(b, dtype, name)
    multiply: Any = spgemm if isinstance(right, Csr) else spmm
    _core.synchronize(device)
    start = time.perf_counter()
    product = multiply(left, right, algorithm=algorithm)
    _core.synchronize(device)
    return product, time.perf_counter() - start


def run(arguments: argparse.Namespace) -> Result:
    check_outputs([arguments.a, arguments.b], {"--out": arguments.out})
    device = device_index(arguments.device)
    a = Csr(load_matrix(arguments.a, arguments.symmetry))
    b: Csr | NDArray[Any]
    if arguments.b is not None:
        formula, b = "A B", load_matrix(arguments.b, arguments.symmetry)
    else:
        formula, b = ("A A", a) if a.shape[0] == a.shape[1] else ("A A^T", a.T)
    if a.shape[1] != b.shape[0]:
        raise ValueError(
            f"{arguments.a} has {a.shape[1]} columns, but {arguments.b} has {b.shape[0]} rows"
        )
    made, seconds = _timed_product(a, b, device, arguments.algorithm)
    product = made if isinstance(made, Csr) else np.asarray(made)
    check = compare_with_eigen(a, b, product) if arguments.check else None
    out = arguments.out if check is None or check["passed"] else None
    if out is not None:
        save(out, product)
    return {
        "a": {"file": arguments.a, "storage": storage_of(a), **facts(a)},
        "b": None
        if arguments.b is None
        else {"file": arguments.b, "storage": storage_of(b), **facts(b)},
        "product": formula,
        "storage": storage_of(product),
        **facts(product),
        "norm": norm(made) if isinstance(made, Csr) else nrm2(made),
        "device": device_name(device),
        "algorithm": arguments.algorithm,
        "seconds": seconds,
        "check": check,
        "out": out,
    }


def _describe_check(check: Result) -> str:
    if not check["same_pattern"]:
        return "FAILED: Eigen's product has another pattern"
    return (
        f"{'passed' if check['passed'] else 'FAILED'}: differs from Eigen's by "
        f"{check['difference']:.1e}, where rounding allows {check['tolerance']:.1e}"
    )


def describe(result: Result) -> str:
    rows = [
        (name.upper(), f"{result[name]['file']}: {matrix_summary(result[name])}")
        for name in ("a", "b")
        if result[name]
    ]
    rows += [
        (result["product"], f"{matrix_summary(result)}, {result['storage']}"),
        ("norm", f"{result['norm']:.12g} (Frobenius)"),
        ("device", result["device"]),
        ("algorithm", result["algorithm"]),
        ("time", duration(result["seconds"])),
    ]
    if result["check"]:
        rows.append(("check", _describe_check(result["check"])))
    if result["out"]:
        rows.append(("written", result["out"]))
    return table(rows)
