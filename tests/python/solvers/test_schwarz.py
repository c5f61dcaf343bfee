"""Overlapping subdomains on one device. tests/internal/ranks.cpp has them across ranks."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

import sparsa
from support import assert_near, poisson, random_array, random_sparse


def schwarz(subdomains, **parameters):
    return {"type": "schwarz", "subdomains": subdomains, **parameters}


def by_definition(matrix, count, overlap, additive):
    size, dense = matrix.shape[0], matrix.toarray().astype(complex)
    inverse = np.zeros_like(dense)
    for k in range(count):
        run = np.isin(np.arange(size), np.arange(size * k // count, size * (k + 1) // count))
        rows = run
        for _ in range(overlap):
            rows = rows | (dense[rows] != 0).any(axis=0)
        taken = np.ones(rows.sum()) if additive else run[rows]
        inverse[np.ix_(rows, rows)] += taken[:, None] * np.linalg.inv(dense[np.ix_(rows, rows)])
    return inverse


def control_problem(m):
    """Its rows are by field, so a run of the multipliers alone has a block of zeros."""
    jacobian = sp.hstack([poisson(m), -0.1 * sp.identity(m * m)])
    return sp.csr_array(sp.bmat([[sp.identity(2 * m * m), jacobian.T], [jacobian, None]]))


@pytest.mark.parametrize("form", ["restricted", "additive"])
@pytest.mark.parametrize("overlap", [0, 1, 2])
def test_it_and_its_adjoint_are_as_defined(form, overlap, device, dtype, rng):
    matrix = sp.diags([1, 0.5, 9, -2, 1], [-7, -1, 0, 1, 3], (90, 90), "csr").astype(dtype)
    tree, r = schwarz(4, overlap=overlap, form=form), random_array(rng, (90, 3), dtype)
    inverse = sparsa.preconditioner(matrix, tree, device=device)
    for _ in range(2):
        expected = by_definition(matrix, 4, overlap, form == "additive")
        error = 100 * np.finfo(dtype).eps
        assert_near(inverse @ r, expected @ r, error)
        assert_near(inverse.rmatvec(r[:, 0]), expected.conj().T @ r[:, 0], error)
        matrix.data *= 1 + 0.1 * random_array(rng, matrix.nnz, dtype)
        inverse.update(matrix)


def test_one_subdomain_is_the_whole_and_there_may_be_one_for_each_row(device, rng):
    matrix = sp.csr_array(random_sparse(rng, (30, 30)) + 9 * sp.identity(30))
    r = rng.random(30)
    assert_near(
        sparsa.preconditioner(matrix, "schwarz", device=device) @ r, spsolve(matrix, r), 1e-13
    )
    singly = sparsa.preconditioner(matrix, schwarz(1000, overlap=0), device=device)
    assert_near(singly @ r, r / matrix.diagonal(), 1e-13)


@pytest.mark.parametrize("method", ["auto", "cg", "minres", "cocg", "gmres"])
@pytest.mark.parametrize("solver", ["auto", "ic", "amg"])
def test_each_method_gets_the_form_that_it_needs(method, solver, device, rng):
    matrix, x = poisson(30), rng.standard_normal(900)
    made = sparsa.Solver(matrix, method, schwarz(5, solver=solver), device)
    for factor in (1, 3):
        made.update(factor * matrix)
        assert_near(made.solve(matrix @ x), x / factor, 1e-6)
        assert len(made.report.attempts) == 1
        assert made.report.iterations < 120


@pytest.mark.parametrize("overlap", [1, 2, 3])
def test_subdomains_that_would_be_singular_are_harmless(overlap, device, rng):
    matrix, x = control_problem(16), rng.standard_normal(768)
    solver = sparsa.Solver(
        matrix, "gmres", schwarz(6, overlap=overlap), device, maxiter=1500 // overlap**2
    )
    assert_near(solver.solve(matrix @ x), x, 1e-6)


def test_a_long_row_does_not_draw_in_the_whole_matrix(device, rng):
    ones = np.ones((1, 1600))
    matrix = sp.csr_array(sp.bmat([[poisson(40), ones.T], [ones, None]]))
    inverse = sparsa.preconditioner(matrix, schwarz(8), device=device)
    assert not (inverse @ np.eye(1601)[0])[400:].any()
    x = rng.standard_normal(1601)
    solved = sparsa.solve(matrix, matrix @ x, preconditioner=schwarz(8), device=device)
    assert_near(solved, x, 1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_waves_leave_their_subdomains(sign, device, rng):
    edge = np.isin(np.indices((60, 60)), [0, 59]).sum(axis=0).ravel()
    matrix = sp.csr_array(poisson(60) - sp.diags(0.36 + edge * (1 + sign * 0.6j)))
    b = random_array(rng, (3600,), np.complex128)
    solver = sparsa.Solver(matrix, "gmres", schwarz(5), device, verify="residual")
    assert_near(solver.solve(b), spsolve(matrix, b), 1e-6)
    # With cuts that reflect, it takes over 130.
    assert solver.report.iterations < 60


@pytest.mark.parametrize(
    ("method", "tree", "message"),
    [
        ("cg", schwarz(2, form="restricted"), "no form may be triangular or restricted"),
        ("gmres", schwarz(0), r"preconditioner\.subdomains"),
        ("gmres", schwarz(2, overlap=-1), r"preconditioner\.overlap"),
        ("gmres", schwarz(2, solver=np.eye(16)), "in the subdomains of schwarz: .* has 16 rows"),
    ],
)
def test_what_does_not_suit_is_refused(method, tree, message, device):
    with pytest.raises(ValueError, match=message):
        sparsa.Solver(poisson(4), method, tree, device)
