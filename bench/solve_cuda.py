"""solve.py on a GPU: beside CuPy, and what a loop with new values costs."""

import dataclasses
import inspect
import statistics
from collections.abc import Callable
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg as cupy_linalg
from pool_watermark import PoolWatermark
from run import write_missing
from solve_support import (
    RTOL,
    Plan,
    Run,
    System,
    Table,
    checked_residual,
    chosen,
    load,
    split,
    timed,
)

import sparsa

# Set-up plus solve in milliseconds, at scale 1 on an H100 80GB HBM3 with CUDA 13.0. They come from
# other runs: AMGX 2.5 at the best of seven settings for each problem, and amgcl's smoothed
# aggregation, set up on 16 CPU cores, at the better of two.
LISTED_MS = {
    "poisson2d": {"AMGX": 74 + 60, "amgcl": 1287 + 36},
    "poisson3d": {"AMGX": 163 + 89, "amgcl": 4567 + 111},
    "stencil27": {"AMGX": 34 + 101, "amgcl": 838 + 192},
    "porous3d": {"AMGX": 95 + 63, "amgcl": 2206 + 179},
    "aniso2d": {"AMGX": 97 + 83, "amgcl": 683 + 188},
    "cloud3d": {"AMGX": 15 + 73, "amgcl": 1077 + 51},
    "convection3d": {"AMGX": 20 + 152, "amgcl": 2730 + 149},
    "elasticity3d": {"AMGX": 14 + 471, "amgcl": 6295 + 156},
}
CUPY_MAXITER = 20_000


def on_gpu(system: System) -> System:
    host = system.matrix
    arrays = tuple(cupy.asarray(each) for each in (host.data, host.indices, host.indptr))
    return dataclasses.replace(
        system,
        matrix=cupyx.scipy.sparse.csr_matrix(arrays, shape=host.shape),
        b=cupy.asarray(system.b),
        coordinates=None if system.coordinates is None else cupy.asarray(system.coordinates),
    )


def textbook_bicgstab(
    A: Any, b: Any, *, rtol: float, maxiter: int, M: Any, callback: Callable[[Any], None]
) -> tuple[Any, int]:
    """For a CuPy that has none."""
    x, r, p = cupy.zeros_like(b), b.copy(), b.copy()
    rho, goal = cupy.dot(b, r), rtol * float(cupy.linalg.norm(b))
    for _ in range(maxiter):
        y = M.matvec(p)
        v = A @ y
        alpha = rho / cupy.dot(b, v)
        r -= alpha * v
        z = M.matvec(r)
        t = A @ z
        omega = cupy.dot(t, r) / cupy.dot(t, t)
        x += alpha * y + omega * z
        r -= omega * t
        callback(x)
        if float(cupy.linalg.norm(r)) <= goal:
            return x, 0
        previous, rho = rho, cupy.dot(b, r)
        p = r + (rho / previous * alpha / omega) * (p - omega * v)
    return x, maxiter


def cupy_solve(plan: Plan, system: System) -> Run:
    matrix = system.matrix
    bicgstab = getattr(cupy_linalg, "bicgstab", textbook_bicgstab)
    method = cupy_linalg.cg if system.symmetric else bicgstab
    tolerance = "rtol" if "rtol" in inspect.signature(method).parameters else "tol"

    def solve(maxiter: int) -> tuple[Any, int]:
        inverse, steps = 1 / matrix.diagonal(), []
        jacobi = cupy_linalg.LinearOperator(matrix.shape, lambda r: inverse * r, dtype=float)
        options = {tolerance: RTOL, "maxiter": maxiter, "M": jacobi}
        x, _ = method(matrix, system.b, callback=lambda _: steps.append(None), **options)
        return x, len(steps)

    solve(3)  # compiles its kernels
    total_ms, (x, iterations) = timed(lambda: solve(CUPY_MAXITER), plan.wait)
    return Run(iterations, system.residual(x), total_ms)


def compare_totals(plan: Plan, systems: list[System]) -> dict[str, Run]:
    table = Table(
        {
            "Took": "s",
            "Iterations": "d",
            "Set-up, ms": ".1f",
            "Solve, ms": ".1f",
            "Total, ms": ".1f",
            "Residual": ".1e",
            "CuPy, ms": ",.0f",
            "Its iterations": ",d",
            "Its residual": ".1e",
            "× CuPy": ".2f",
            "× AMGX, listed": ".2f",
            "× amgcl, listed": ".1f",
        },
        means=("Total, ms", "CuPy, ms", "× CuPy", "× AMGX, listed", "× amgcl, listed"),
    )
    runs = {}
    for system in systems:
        with plan.surviving(system.name):
            ours = runs[system.name] = plan.measure(system)
            baseline: list[Any] = [None] * 4
            if plan.baseline:
                run = cupy_solve(plan, system)
                speedup = run.total_ms / ours.total_ms
                baseline = [run.total_ms, run.iterations, run.residual, speedup]
            name, scale = split(system.name)
            listed = [ms / ours.total_ms if scale == 1 else None for ms in LISTED_MS[name].values()]
            times = ours.setup_ms, ours.total_ms - ours.setup_ms, ours.total_ms
            table.add(
                system.name,
                *(chosen(ours), ours.iterations, *times, ours.residual),
                *baseline,
                *listed,
            )
    table.finish()
    print("\nEach × is the other's total over sparsa's. Residuals are recomputed by CuPy.")
    print("AMGX and amgcl were not run here: their times are listed, for an H100 at scale 1.")
    if plan.baseline:
        print("CuPy ran once, with Jacobi under cg, or under BiCGSTAB for convection3d.")
        if not hasattr(cupy_linalg, "bicgstab"):
            print("This CuPy has no bicgstab, so that is the textbook loop on its arrays.")
    return runs


def steady_step(plan: Plan, system: System, reuse: str) -> tuple[float, float]:
    """Milliseconds of `update`, and of it and the solve after it, once two steps have passed."""
    # The answers are multiples of one another, so a warm start would leave nothing to solve.
    solver = plan.solver(sparsa.Csr(system.matrix), system, reuse=reuse, warm_start="none")

    def step(factor: float) -> tuple[float, float]:
        values = factor * system.matrix.data
        update_ms, _ = timed(lambda: solver.update(values), plan.wait)
        solve_ms, x = timed(lambda: solver.solve(system.b), plan.wait)
        checked_residual(system, x, factor)
        if solver.report.hierarchy.levels and solver.report.reuse != reuse:
            raise ValueError(f"reuse={reuse} led to a {solver.report.reuse}")
        return update_ms, update_ms + solve_ms

    updates, wholes = zip(
        *[step(1.01 + 0.01 * k) for k in range(2 + plan.repeats)][2:], strict=True
    )
    return statistics.median(updates), statistics.median(wholes)


def peaks(plan: Plan, system: System) -> list[float | None]:
    """After the set-up and after a solve, over the bytes of float64 CSR with 32-bit indices."""
    csr_bytes = 12 * system.matrix.nnz + 4 * (system.matrix.shape[0] + 1)
    try:
        watermark = PoolWatermark(plan.device)
        solver = plan.solver(sparsa.Csr(system.matrix), system)
        in_setup = watermark.peak()
        solver.solve(system.b)
        return [in_setup / csr_bytes, watermark.peak() / csr_bytes]
    except OSError as error:
        plan.failures.append(f"{system.name}: the peak of memory is unknown: {error}")
        return [None, None]


def halved(spec: str) -> str:
    name, scale = split(spec)
    return f"{name}@{scale / 2}"


def compare_reuse(plan: Plan, systems: list[System], runs: dict[str, Run]) -> None:
    table = Table(
        {
            "Refresh, ms": ".1f",
            "Over set-up": ".2f",
            "Refresh + solve, ms": ".1f",
            "Keep, ms": ".1f",
            "Keep + solve, ms": ".1f",
            "Peak in set-up": ".2f",
            "Peak with solve": ".2f",
            "Iterations, half scale": "d",
            "Iterations": "d",
            "Growth": "+.0%",
            "Import, ms": ".1f",
        },
        means=("Over set-up",),
    )
    for system in (system for system in systems if system.name in runs):
        with plan.surviving(system.name):
            run = runs[system.name]
            refresh_ms, step_ms = steady_step(plan, system, "refresh")
            small = plan.solve(on_gpu(load(plan.folder, halved(system.name)))).iterations
            table.add(
                system.name,
                *(refresh_ms, refresh_ms / run.setup_ms, step_ms),
                *steady_step(plan, system, "keep"),
                *peaks(plan, system),
                *(small, run.iterations, run.iterations / small - 1, run.import_ms),
            )
    table.finish()
    print("\nRefresh and keep are steady calls of `update`, with scaled values on the device.")
    print("Peaks are the driver's, for sparsa's pool, over the bytes of the float64 CSR matrix.")
    print("They include sparsa's copy of the matrix, and with the solve its Krylov vectors.")
    print("Import is Csr(CuPy's matrix), which copies and checks it; no total includes that.")


def run(plan: Plan, reuse: bool) -> None:
    # Before CUDA starts, since the workers are forked.
    if reuse:
        write_missing(plan.folder, set(map(halved, plan.specs)))
    model = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    print(f"{model}, float64, CuPy {cupy.__version__}; {plan.describe_options()}")
    systems = [on_gpu(load(plan.folder, spec)) for spec in plan.specs]
    runs = compare_totals(plan, systems)
    if reuse:
        compare_reuse(plan, systems, runs)
