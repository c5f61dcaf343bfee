"""For scaling.py: time one solve in a process of its own, and print the figures as JSON.

python bench/on_threads.py FOLDER NAME@SCALE REPEATS
"""

import json
import sys
from pathlib import Path

from solve_support import RTOL, checked_residual, load, timed

import sparsa


def main() -> None:
    folder, spec, repeats = sys.argv[1:]
    system = load(Path(folder), spec)

    def run() -> tuple[int, float, float]:
        options = {"device": "cpu", "rtol": RTOL, "coordinates": system.coordinates}
        setup_ms, solver = timed(lambda: sparsa.Solver(system.matrix, **options))
        solve_ms, x = timed(lambda: solver.solve(system.b))
        checked_residual(system, x)
        return solver.report.iterations, setup_ms / 1e3, solve_ms / 1e3

    print(json.dumps(min((run() for _ in range(int(repeats))), key=lambda run: sum(run[1:]))))


if __name__ == "__main__":
    main()
