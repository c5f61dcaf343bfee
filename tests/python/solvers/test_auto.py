"""What auto foresees of a matrix, when it leaves a choice, and the hints that it asks for."""

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from edge_elements import edge_elements
from support import poisson, tridiagonal
from treacherous import error


def waves(n):
    """Ten points to a wavelength, with a little damping."""
    return sp.csr_array(poisson(n) - (0.4 + 0.004j) * sp.eye(n * n))


def plate(n):
    """A beam's deflections and slopes, in each of two directions."""
    h = 1 / n
    lengths = np.outer([1, h, 1, h], [1, h, 1, h])
    rows, columns = np.broadcast_arrays(
        *(2 * np.arange(n)[:, None, None] + i for i in np.ogrid[:4, :4])
    )

    def line(local):
        values = np.broadcast_to(np.array(local) * lengths, rows.shape)
        return sp.csr_array((values.ravel(), (rows.ravel(), columns.ravel())))[2:-2, 2:-2]

    bend = line([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
    mass = line([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]])
    return sp.csr_array(sp.kron(bend, mass) + sp.kron(mass, bend))


def solved(solver, A):
    """The attempts of a solve whose answer has been checked."""
    x = np.linspace(1, 2, A.shape[0]).astype(A.dtype)
    assert error(solver.solve(A @ x), x) < 1e-5
    return [f"{each.method} {each.preconditioner}" for each in solver.report.attempts]


@pytest.mark.parametrize("make, n", [(waves, 200), (plate, 64)])
def test_waves_and_plates_go_straight_to_factors_and_stay_there(make, n, device):
    A = make(n)
    solver = sparsa.Solver(A, device=device)
    assert solved(solver, A) == ["direct none"]
    assert "should be quicker than" in solver.report.rationale
    solver.update(2 * A)
    assert solved(solver, 2 * A) == ["direct none"]


def test_a_stated_method_may_have_the_factors_as_its_preconditioner(device):
    A = plate(64)
    for method in "cg", "bicgstab", "gmres":
        assert solved(sparsa.Solver(A, method=method, device=device), A) == [f"{method} direct"]


@pytest.mark.parametrize("method", ["cg", "bicgstab"])
def test_a_stated_method_gets_no_factors_of_a_singular_matrix(method, device, rng):
    A = edge_elements(8).system(0, 0)[0]
    b = (A @ rng.random(A.shape[0])).astype(np.float32)
    solver = sparsa.Solver(A.astype(np.float32), method=method, device=device)
    x = solver.solve(b)
    assert np.linalg.norm(b - A @ x) <= 2 * solver.report.tolerance * np.linalg.norm(b)
    assert "direct" not in [each.preconditioner for each in solver.report.attempts]


def test_stated_settings_of_multigrid_put_it_first(device):
    solver = sparsa.Solver(plate(64), coarsening="aggregation", device=device)
    assert solver.report.preconditioner == "amg"


def test_units_do_not_make_diffusion_a_plate(device, rng):
    A = sparsa.gallery.poisson((40, 40, 40)).to_scipy()
    units = sp.diags(10 ** rng.uniform(-3, 3, A.shape[0]))
    assert sparsa.Solver(units @ A @ units, device=device).report.preconditioner == "amg"


def test_a_mass_matrix_needs_no_hierarchy():
    line = abs(tridiagonal(30)) + 2 * sp.eye(30)
    A = sp.csr_array(sp.kron(sp.kron(line, line), line))
    assert solved(sparsa.Solver(A, device="cpu"), A) == ["cg jacobi"]


def test_no_choice_is_tried_twice_and_an_update_starts_from_the_last(device):
    # Waves in a third of the square, which only a solve shows.
    A = sp.csr_array(poisson(150) - sp.diags((0.4 + 0.001j) * (np.arange(150**2) < 7500)))
    solver = sparsa.Solver(A, device=device, precision="double")
    attempts = solved(solver, A)
    assert attempts[0] == "cocg amg" and attempts[-1] == "direct none"
    assert len(set(attempts)) == len(attempts) and solver.report.iterations < 1000
    solver.update(3 * A)
    assert solved(solver, 3 * A) == ["direct none"]


def rationale(A, device, **options):
    solver = sparsa.Solver(A, device=device, **options)
    solved(solver, A)
    return solver.report.rationale


def test_the_rationale_asks_for_a_gradient(device):
    A, _, hints = edge_elements(8).system()
    assert "give gradient and coordinates" in rationale(A, device)
    assert "give" not in rationale(A, device, **hints)


def test_the_rationale_asks_for_coordinates(device):
    A, nodes = sparsa.gallery.elasticity((40, 6, 6))
    assert "elasticity, give coordinates" in rationale(A.to_scipy(), device)
    assert "give" not in rationale(A.to_scipy(), device, coordinates=nodes)


@pytest.mark.parametrize("make", [poisson, waves, plate])
def test_the_rationale_asks_for_no_hint_that_would_not_help(make, device):
    assert "give" not in rationale(sp.csr_array(make(40)), device)


def test_plane_elasticity_is_factored_on_the_cpu_even_with_coordinates():
    nodes = np.indices((100, 100), dtype=float).reshape(2, -1).T.copy()
    near = sp.csr_array(sp.kron(abs(tridiagonal(100)), abs(tridiagonal(100))))
    near.eliminate_zeros()
    first, second = sp.triu(near, 1).nonzero()
    along = nodes[first] - nodes[second]
    along *= (along**2).sum(axis=1, keepdims=True)
    columns = np.column_stack([2 * first, 2 * first + 1, 2 * second, 2 * second + 1]).ravel()
    bars = sp.csr_array(
        (np.hstack([along, -along]).ravel(), columns, 4 * np.arange(len(along) + 1))
    )
    A = sp.csr_array(bars.T @ bars)[200:, 200:]
    assert solved(sparsa.Solver(A, coordinates=nodes[100:], device="cpu"), A) == ["direct none"]
