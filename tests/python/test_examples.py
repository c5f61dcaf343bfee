"""Users' jobs from examples/, at a small size."""

import gc
import importlib
import json

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg

import sparsa
from sparsa import _core
from sparsa._runtime.device import device_index
from support import ROOT, assert_close, residual, run_python


@pytest.fixture
def pressure(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module("pressure_loop")


@pytest.fixture
def cantilever(monkeypatch):
    pytest.importorskip("skfem")
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module("cantilever")


def test_the_tank_is_the_stated_problem(pressure):
    values, b = pressure.assemble(10, 0.5, 0.1)
    matrix = sp.coo_array((values, pressure.pattern(10))).toarray()
    np.testing.assert_array_equal(matrix, matrix.T)
    eigenvalues = np.linalg.eigvalsh(matrix)
    assert abs(eigenvalues[-1]) < 1e-14 and eigenvalues[-2] < -1e-6
    assert abs(matrix.sum(axis=1)).max() < 1e-15
    assert abs(b.sum()) < 1e-14 * abs(b).sum()
    couplings = pressure.assemble(24, 0.5, 0.1)[0][24**3 :]
    assert couplings.max() / couplings.min() == pytest.approx(1000)


def test_pressure_loop(pressure, device):
    size, steps = 24, 12
    pattern = pressure.pattern(size)
    first = sp.coo_array((pressure.assemble(size, 0, 1 / steps)[0], pattern))
    solver = sparsa.Solver(first, device=device, rtol=1e-6, nullspace="constant")

    def most_memory_in_a_rise():
        held = []
        for step in range(steps):
            values, b = pressure.assemble(size, step / steps, 1 / steps)
            solver.update(values)
            p = solver.solve(b)
            assert solver.report.preconditioner == "amg"
            if step == 0:
                assert (b.any(), p.any(), solver.report.iterations) == (False, False, 0)
            else:
                assert solver.report.iterations <= 30
                assert residual(sp.coo_array((values, pattern)), p, b) <= 1e-6
                assert abs(p.mean()) < 1e-10 * abs(p).max()
            held.append(_core.memory_in_use(device_index(device)))
        return max(held)

    gc.collect()
    early, _, late = (most_memory_in_a_rise() for _ in range(3))
    # Hierarchies differ a little in size. One lost vector a step would be 24 of them.
    assert late - early < 8 * (8 * size**3)


def test_the_pressure_loop_in_cupy_keeps_its_data_on_the_gpu(pressure, cuda, tmp_path):
    cupy, profiler = pytest.importorskip("cupy"), pytest.importorskip("torch.profiler")
    size, steps = 64, 12
    first = pressure.assemble(size, 0, 1 / steps, cupy)[0]
    matrix = sparsa.Csr((first, pressure.pattern(size, cupy)), shape=(size**3, size**3))
    solver = sparsa.Solver(matrix, rtol=1e-6, nullspace="constant")

    def step(number):
        values, b = pressure.assemble(size, number / steps, 1 / steps, cupy)
        solver.update(values)
        return solver.solve(b)

    def bytes_across(work):
        """As the driver's profiler saw them, in either direction."""
        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as run:
            work()
            cupy.cuda.Device().synchronize()
        run.export_chrome_trace(str(tmp_path / "trace.json"))
        events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
        copies = [each for each in events if each.get("cat") == "gpu_memcpy"]
        return sum(each["args"]["bytes"] for each in copies if "DtoD" not in each["name"])

    pressure_field = step(1)
    assert bytes_across(lambda: np.asarray(sparsa.Vector(pressure_field))) >= 8 * size**3
    moved = [bytes_across(lambda number=number: step(number)) for number in range(2, 8)]
    print("bytes between host and device in each step:", moved)
    assert max(moved) < 8 * size**3 / 50
    assert solver.report.iterations > 0


def test_cantilever(cantilever, device):
    beam = cantilever.assemble(8)
    assert beam.matrix.shape[0] == 3 * 64 * 9 * 9
    solver = sparsa.Solver(beam.matrix, device=device, coordinates=beam.coordinates)
    displacement = solver.solve(beam.load)
    assert solver.report.iterations <= 35
    assert residual(beam.matrix, displacement, beam.load) <= 1e-8
    # Trilinear elements, and a clamp that also stops the section from warping, are a little stiff.
    assert 0.97 < cantilever.tip_deflection(beam, displacement) / cantilever.beam_theory() < 1


def test_the_cantilevers_modes_are_those_of_scipys_shift_invert(cantilever, device):
    beam = cantilever.assemble(4)
    squares, shapes, report = cantilever.vibration_modes(beam, device=device, return_report=True)
    expected = scipy.sparse.linalg.eigsh(beam.matrix, 10, beam.mass, sigma=0, rng=0)[0]
    np.testing.assert_allclose(squares, np.sort(expected), rtol=1e-6)
    np.testing.assert_allclose(shapes.T @ beam.mass @ shapes, np.eye(10), atol=1e-10)
    assert report.method == "lobpcg" and report.iterations <= 70


def test_one_element_gives_scikit_fems_matrix(cantilever, monkeypatch):
    monkeypatch.setattr(cantilever, "MOST_ELEMENTS_AT_ONCE", 25)
    mesh = cantilever.make_mesh(2)
    assert_close(
        cantilever.stiffness_from_one_element(mesh).toarray(), cantilever.stiffness(mesh).toarray()
    )


def test_the_pressure_program(device):
    result = run_python(ROOT / "examples/pressure_loop.py", 12, "--steps", 3, SPARSA_DEVICE=device)
    assert result.returncode == 0, result.stderr
    assert f"cg with amg, on {device}" in result.stdout
    rows = [line.split() for line in result.stdout.splitlines()[-5:-2]]
    assert [(row[0], int(row[1]) > 0) for row in rows] == [("0", False), ("1", True), ("2", True)]


def test_the_cantilever_program(cantilever, device):
    result = run_python(ROOT / "examples/cantilever.py", 4, SPARSA_DEVICE=device)
    assert result.returncode == 0, result.stderr
    tip, _, lowest = (line.split() for line in result.stdout.splitlines()[-3:])
    assert float(tip[2]) == pytest.approx(float(tip[-2]), rel=0.06)
    assert float(lowest[1]) == pytest.approx(float(lowest[-2]), rel=0.03)


def example(name, monkeypatch):
    pytest.importorskip("skfem")
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module(name)


def test_the_cavity_has_the_published_backflow(monkeypatch, device):
    cavity = example("navier_stokes", monkeypatch)
    basis = cavity.make_basis(16)
    state, reports = cavity.newton(basis, device=device, preconditioner="schur")
    assert cavity.backflow(basis, state) == pytest.approx(cavity.BACKFLOW, rel=2e-3)
    assert len(reports) <= 6 and max(report.iterations for report in reports) <= 100
    np.testing.assert_allclose(cavity.newton(basis, device=device)[0], state, atol=1e-5)


@pytest.mark.parametrize("preconditioner", ["auto", "ams"])
def test_the_sphere_has_the_exact_loss(preconditioner, monkeypatch, device):
    """On so small a mesh auto may turn to factors."""
    eddies = example("eddy_currents", monkeypatch)
    steps = list(eddies.sweep(eddies.assemble(3), device=device, preconditioner=preconditioner))
    assert steps[0][2].attempts[0].preconditioner == "ams"
    for frequency, loss, report in steps:
        assert loss == pytest.approx(eddies.exact_loss(frequency), rel=0.07 + frequency / 500)
        assert report.iterations <= 100


@pytest.mark.parametrize("name, size", [("navier_stokes", 4), ("eddy_currents", 1)])
def test_the_coupled_programs(name, size, monkeypatch, device):
    example(name, monkeypatch)
    result = run_python(ROOT / f"examples/{name}.py", size, SPARSA_DEVICE=device)
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.splitlines()) >= 6
