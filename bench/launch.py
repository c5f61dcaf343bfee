"""What a launch costs from Python, in microseconds, beside CuPy's RawKernel."""

import statistics
import time
from collections.abc import Callable

import cupy
import numpy as np
from cupy.cuda import nvrtc
from solve_support import Table

import sparsa

SOURCE = """extern "C" __global__ void add(double* total, double* unused, double term, int size) {
    atomicAdd(total, term);
}"""
BURST = 200


def microseconds(launch: Callable[[], object]) -> float:
    bursts = []
    for _ in range(51):
        sparsa.synchronize("cuda")
        start = time.perf_counter()
        for _ in range(BURST):
            launch()
        bursts.append(time.perf_counter() - start)
    return 1e6 * statistics.median(bursts) / BURST


def main() -> None:
    program = nvrtc.createProgram(SOURCE, "add.cu", (), ())
    nvrtc.compileProgram(program, [])
    ours = sparsa.Module(nvrtc.getPTX(program)).kernel("add")
    theirs = cupy.RawKernel(SOURCE, "add")
    config, size = sparsa.LaunchConfig(1, 1), np.int32(1)
    buffer, array = sparsa.Buffer.zeros(1, device="cuda"), cupy.zeros(1)
    table = Table({"To queue it, µs": ".1f"}, first="From Python")
    for name, launch in {
        "sparsa, on a Buffer": lambda: ours.launch(config, buffer, buffer, 1.0, 1),
        "sparsa, on a CuPy array": lambda: ours.launch(config, array, array, 1.0, 1),
        "CuPy": lambda: theirs((1,), (1,), (array, array, 1.0, size)),
    }.items():
        table.add(name, microseconds(launch))
    if array[0] != 2 * np.asarray(buffer)[0] or array[0] == 0:
        raise SystemExit("some launches did not run")


if __name__ == "__main__":
    main()
