"""Systems whose unknowns are numbered at random, and large enough to be renumbered inside."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import assert_near, neumann, poisson, random_array

EDGE = 450
ROWS = EDGE**2


def shuffled(matrix):
    order = np.random.default_rng(1).permutation(ROWS)
    return sp.csr_matrix(matrix)[order][:, order]


@pytest.fixture(scope="module")
def plain():
    return sp.csr_matrix(poisson(EDGE)) + 0.01 * sp.identity(ROWS)


@pytest.fixture(scope="module")
def scattered(plain):
    return shuffled(plain)


def test_it_takes_the_iterations_of_the_meshs_order_and_repeats(plain, scattered, device, rng):
    x = rng.random(ROWS)
    ordered = sparsa.solve(plain, plain @ x, device=device, return_report=True)[1]
    solver = sparsa.Solver(scattered, device=device, warm_start="none")
    found = solver.solve(scattered @ x)
    assert_near(found, x, 1e-6)
    assert solver.report.iterations <= ordered.iterations + 3
    assert solver.report.hierarchy.bytes > ordered.hierarchy.bytes + 10 * plain.nnz
    assert np.array_equal(pickle.loads(pickle.dumps(solver)).solve(scattered @ x), found)


@pytest.mark.parametrize("reuse", ["keep", "refresh", "rebuild"])
def test_blocks_follow_an_update(scattered, reuse, device, rng):
    solver = sparsa.Solver(scattered, device=device, reuse=reuse)
    solver.solve(np.ones(ROWS))
    later = scattered + sp.diags(0.01 * rng.random(ROWS))
    solver.update(later)
    x = rng.random((ROWS, 3))
    assert_near(solver.solve(later @ x), x, 1e-6)
    assert (solver.report.reuse, solver.report.iterations < 25) == (reuse, True)


@pytest.mark.parametrize("method", ["bicgstab", "gmres"])
def test_a_complex_flow_and_its_adjoint(plain, method, device, rng):
    matrix = shuffled(plain + sp.diags([0.3 + 0.01j, -0.3], [0, -1], plain.shape))
    x = random_array(rng, ROWS, np.complex128)
    solver = sparsa.Solver(matrix, device=device, method=method, preconditioner="amg")
    assert_near(solver.solve(matrix @ x), x, 1e-6)
    assert_near(solver.solve(matrix.conj().T @ x, op="adjoint"), x, 1e-6)
    assert solver.report.iterations < 40


def test_a_given_mode_has_the_callers_numbering(scattered, device, rng):
    signs = rng.choice([-1.0, 1.0], ROWS)
    matrix = sp.diags(signs) @ scattered @ sp.diags(signs)
    x = rng.random(ROWS)
    solver = sparsa.Solver(matrix, device=device, near_nullspace=signs[:, None])
    assert_near(solver.solve(matrix @ x), x, 1e-6)
    assert solver.report.iterations < 25


def test_the_preconditioner_alone_is_close_to_the_inverse(scattered, device, rng):
    x = 1 + rng.random(ROWS)
    assert_near(sparsa.preconditioner(scattered, device=device) @ (scattered @ x), x, 0.5)


def test_a_singular_system_gets_the_answer_without_a_mean(device, rng):
    matrix = shuffled(sp.kronsum(neumann(EDGE), neumann(EDGE)))
    x = rng.random(ROWS)
    assert_near(sparsa.solve(matrix, matrix @ x, device=device), x - x.mean(), 1e-3)
