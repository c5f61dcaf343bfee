"""Times a batch of small systems on a GPU, beside a loop of Solver and PyTorch's dense solve.

    python bench/batch.py [--systems 10000] [--side 16] [--looped 100]

Each system has side^2 unknowns and its own values. All arrays are on the GPU, in float64. The loop
is one Solver with `update`, under the quickest of three choices; it runs on `--looped` systems, and
its time is scaled to all. PyTorch is given dense matrices, whose making is not timed. Every
residual is recomputed here.
"""

import argparse
import contextlib
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from scipy.spatial import Delaunay
from solve_support import RTOL, Table, WrongAnswer, timed

import sparsa

Edges = tuple[np.ndarray, np.ndarray]


def chain(side: int) -> Edges:
    nodes = np.arange(side * side)
    return nodes[:-1], nodes[1:]


def grid(side: int) -> Edges:
    nodes = np.arange(side * side).reshape(side, side)
    return np.r_[nodes[:-1].flat, nodes[:, :-1].flat], np.r_[nodes[1:].flat, nodes[:, 1:].flat]


def mesh(side: int) -> Edges:
    """The triangulation of random points, numbered as they came."""
    offsets, ends = Delaunay(np.random.default_rng(0).random((side**2, 2))).vertex_neighbor_vertices
    starts = np.repeat(np.arange(side**2), np.diff(offsets))
    return starts[starts < ends], ends[starts < ends]


PATTERNS = {"tridiagonal": chain, "five-point": grid, "irregular": mesh}
KINDS = ("symmetric", "nonsymmetric", "indefinite")


class Family:
    """Implicit steps of diffusion on a graph, with random conductances and masses.

    "nonsymmetric" adds a random upwind flow. "indefinite" has standard normal entries instead.
    """

    def __init__(self, edges: Edges, rows: int, count: int, kind: str) -> None:
        torch.manual_seed(0)
        on_gpu: dict[str, Any] = {"device": "cuda", "dtype": torch.float64}
        start, end = (torch.as_tensor(each, device="cuda").long() for each in edges)
        nodes = torch.arange(rows, device="cuda")
        forth = back = 0.5 + torch.rand(count, len(start), **on_gpu)
        if kind == "nonsymmetric":
            forth = back + torch.rand_like(back)
        diagonal = 0.01 + 0.1 * torch.rand(count, rows, **on_gpu)
        diagonal.index_add_(1, start, forth).index_add_(1, end, back)

        row, column = torch.cat([start, end, nodes]), torch.cat([end, start, nodes])
        order = torch.argsort(row * rows + column)
        self.row, self.column = row[order], column[order]
        self.values = torch.cat([-forth, -back, diagonal], 1)[:, order].contiguous()
        if kind == "indefinite":
            self.values = torch.randn_like(self.values)
        self.b = torch.randn(count, rows, **on_gpu)
        places = self.row.cpu().numpy(), self.column.cpu().numpy()
        self.pattern = sp.csr_array((self.values[0].cpu().numpy(), places))
        self.krylov = "cg" if kind == "symmetric" else "bicgstab"

    def worst_residual(self, x: torch.Tensor) -> float:
        """Of the first systems, as many as x has.

        The worst hundred are recomputed in long double, since near the rounding floor the sums'
        own errors are as large as the residual.
        """
        b, terms = self.b[: len(x)], self.values[: len(x)] * x[:, self.column]
        rough = b.index_add(1, self.row, terms, alpha=-1).norm(dim=1) / b.norm(dim=1)
        worst = rough.nan_to_num(np.inf).argsort()[-100:]
        values, found, wanted = (
            each[worst].cpu().numpy().astype(np.longdouble) for each in (self.values, x, b)
        )
        products = values * found[:, self.pattern.indices]
        r = wanted - np.add.reduceat(products, self.pattern.indptr[:-1], axis=1)
        return float((np.linalg.norm(r, axis=1) / np.linalg.norm(wanted, axis=1)).max())

    def check(self, x: torch.Tensor, limit: float) -> None:
        if not (residual := self.worst_residual(x)) <= limit:
            raise WrongAnswer(f"a solve was reported converged, with a residual of {residual:.2e}")


def median_ms(call: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """After a run that warms up."""
    runs = [timed(call, torch.cuda.synchronize) for _ in range(1 + repeats)][1:]
    return statistics.median(ms for ms, _ in runs), runs[-1][1]


def time_batch(family: Family, rtol: float | None) -> tuple[float, sparsa.BatchReport]:
    solver = sparsa.BatchSolver(family.pattern, device="cuda", rtol=rtol)
    ms, x = median_ms(lambda: solver.solve(family.values, family.b), 5)
    assert solver.report is not None
    at_floor = "precision_limit" in solver.report.reasons
    family.check(x, (1000 if at_floor else 1.01) * (rtol or RTOL))
    return ms, solver.report


def time_loop(family: Family, looped: int, **options: str) -> float:
    solver = sparsa.Solver(sparsa.Csr(family.pattern), device="cuda", **options)
    systems = list(zip(family.values[:looped], family.b[:looped], strict=True))

    def solve(values: torch.Tensor, b: torch.Tensor) -> Any:
        solver.update(values)
        return solver.solve(b)

    solve(*systems[-1])
    ms, answers = timed(lambda: [solve(*each) for each in systems], torch.cuda.synchronize)
    family.check(torch.stack(answers), 1.001 * RTOL)
    return ms / len(systems) * len(family.b)


def time_torch(family: Family) -> tuple[float, float]:
    count, rows = family.b.shape
    dense = family.b.new_zeros(count, rows, rows)
    dense[:, family.row, family.column] = family.values
    ms, x = median_ms(lambda: torch.linalg.solve(dense, family.b), 3)
    return ms, family.worst_residual(x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--systems", type=int, default=10_000)
    parser.add_argument("--side", type=int, default=16)
    parser.add_argument("--looped", type=int, default=100)
    given = parser.parse_args()
    rows = given.side**2
    print(f"{torch.cuda.get_device_name()}: {given.systems:,} systems of {rows} unknowns, in ms")
    table = Table(
        {
            "Method": "s",
            "Iterations": ".0f",
            "Batch": ".2f",
            "Loop": ",.0f",
            "Loop's choice": "s",
            "Loop / batch": ",.0f",
            "PyTorch": ".0f",
            "Its residual": ".0e",
            "Batch at that": ".2f",
            "PyTorch / that": ".1f",
        },
        first="Family",
    )
    for kind in KINDS:
        for name, edges in PATTERNS.items():
            family = Family(edges(given.side), rows, given.systems, kind)
            batch_ms, report = time_batch(family, None)
            loops = {
                each: time_loop(family, given.looped, method=each) for each in ("auto", "direct")
            }
            if kind != "indefinite":
                jacobi = {"method": family.krylov, "preconditioner": "jacobi"}
                loops[f"{family.krylov} + jacobi"] = time_loop(family, given.looped, **jacobi)
            choice = min(loops, key=loops.__getitem__)
            torch_ms, residual = time_torch(family)
            tight_ms = None
            # By luck, PyTorch may land under the rounding floor of a nearly singular system.
            with contextlib.suppress(sparsa.ConvergenceError):
                tight_ms, _ = time_batch(family, residual)
            table.add(
                f"{name}, {kind}",
                ", ".join(np.unique(report.methods)),
                report.iterations.mean(),
                batch_ms,
                loops[choice],
                choice,
                loops[choice] / batch_ms,
                torch_ms,
                residual,
                tight_ms,
                tight_ms and torch_ms / tight_ms,
            )


if __name__ == "__main__":
    main()
