"""Time whole solves with the nodes in the mesh's order and at random, and print a Markdown table.

python bench/numbering.py --device cuda --keep /tmp/raw
"""

import dataclasses
import sys
from typing import Any

import numpy as np
from arguments import planned, solve_parser
from solve_support import System, Table, load


def shuffled(system: System, xp: Any) -> System:
    """`xp` is NumPy or CuPy. A node's unknowns stay together."""
    rows = system.b.size
    size = 1 if system.coordinates is None else rows // len(system.coordinates)
    nodes = xp.asarray(np.random.default_rng(5).permutation(rows // size))
    old = (size * nodes[:, None] + xp.arange(size)).ravel()
    new = xp.argsort(old).astype("int32")
    entries = system.matrix.tocoo()
    matrix = type(entries)((entries.data, (new[entries.row], new[entries.col])), entries.shape)
    coordinates = None if system.coordinates is None else system.coordinates[nodes]
    return dataclasses.replace(
        system, matrix=matrix.tocsr(), b=system.b[old], coordinates=coordinates
    )


def main() -> int:
    with planned(solve_parser(__doc__).parse_args()) as plan:
        columns = {"In order, ms": ".1f", "At random, ms": ".1f", "Iterations": "d", "Ratio": ".2f"}
        table = Table(columns, means=("Ratio",))
        for spec in plan.specs:
            system, xp = load(plan.folder, spec), np
            if plan.device != "cpu":
                import cupy as xp  # type: ignore[no-redef]
                from solve_cuda import on_gpu

                system = on_gpu(system)
            with plan.surviving(spec):
                ordered, run = plan.measure(system).total_ms, plan.measure(shuffled(system, xp))
                table.add(spec, ordered, run.total_ms, run.iterations, run.total_ms / ordered)
        table.finish()
    return int(bool(plan.failures))


if __name__ == "__main__":
    sys.exit(main())
