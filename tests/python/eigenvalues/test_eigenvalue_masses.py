"""Pencils whose M is singular, nearly so, or indefinite, against LAPACK and closed forms."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp

import sparsa
import sparsa.linalg
from support import poisson


def condensed_values(K, masses):
    """Those of the problem that is left when the massless unknowns are eliminated."""
    K, heavy = K.toarray(), masses > 1e-10
    coupling = K[~heavy][:, heavy]
    left = K[heavy][:, heavy] - coupling.T @ np.linalg.solve(K[~heavy][:, ~heavy], coupling)
    return scipy.linalg.eigvalsh(left, np.diag(masses[heavy]))


@pytest.mark.parametrize("light", [0, 1e-20])
@pytest.mark.parametrize("m", [8, 18])
def test_massless_unknowns(device, m, light):
    K, masses = poisson(m), np.where(np.arange(m * m) % 3 == 0, 2.0, light)
    M, values = sp.diags_array(masses), condensed_values(K, masses)
    for w, V in [
        sparsa.eigsh(K, 4, M, device=device),
        sparsa.eigsh(K, 4, M, sigma=0, device=device),
        sparsa.eigs(K, 4, M, "smallest", device=device),
        sparsa.linalg.eigsh(K, 4, M, sigma=0),
        sparsa.linalg.eigsh(K, 4, M, which="SM"),
        sparsa.linalg.eigs(K, 4, M, sigma=0),
    ]:
        np.testing.assert_allclose(w, values[:4], rtol=1e-10)
        np.testing.assert_allclose(K @ V, M @ V * w, atol=1e-8)
    np.testing.assert_allclose(sparsa.eigsh(K - 3 * M, 4, M, device=device)[0], values[:4] - 3)
    if light == 0:
        np.testing.assert_allclose(sparsa.eigsh(K, 3, M, "largest", device=device)[0], values[-3:])
        np.testing.assert_allclose(sparsa.eigs(K, 3, M, device=device)[0], values[:-4:-1])


@pytest.mark.parametrize("light", [0, 1e-20])
def test_the_least_stable_modes_of_a_descriptor_system(device, rng, light):
    A = (
        -sparsa.gallery.convection((12, 12), 0.3).to_scipy()
        - sp.random_array((144, 144), density=0.02, rng=rng) / 10
    )
    M = sp.diags_array(np.where(np.arange(144) % 2, 1.0, light))
    reciprocals = np.linalg.eigvals(np.linalg.solve(A.toarray(), M.toarray()))
    values = 1 / reciprocals[abs(reciprocals) > 1e-10]
    w, _ = sparsa.eigs(A, 3, M, "largest", device=device)
    np.testing.assert_allclose(w.real, np.sort(values.real)[:-4:-1])


def test_lobpcg_with_massless_unknowns(device):
    K, masses = poisson(18), np.arange(324) % 2.0
    w, _ = sparsa.eigsh(K, 4, sp.diags_array(masses), method="lobpcg", device=device)
    np.testing.assert_allclose(w, condensed_values(K, masses)[:4])


@pytest.mark.parametrize("light", [0, 1e-20])
def test_a_few_point_masses_in_a_large_model(device, light):
    K, places = sp.csc_array(poisson(96)), [1001, 5003, 7777]
    masses = np.full(96 * 96, light, float)
    masses[places] = 1
    flexibility = sp.linalg.splu(K).solve(sp.eye_array(96 * 96).tocsc()[:, places].toarray())
    w, _ = sparsa.eigsh(K, 3, sp.diags_array(masses), device=device)
    np.testing.assert_allclose(w, 1 / np.linalg.eigvalsh(flexibility[places])[::-1])
    if light == 0:
        with pytest.raises(ValueError, match="k is 4, but M is singular, and only 3 eigenvalues"):
            sparsa.eigsh(K, 4, sp.diags_array(masses), device=device)


def test_constraints_by_multipliers(device):
    K, ties = poisson(15), sp.eye_array(40, 225, k=5) - sp.eye_array(40, 225, k=120)
    A = sp.block_array([[K, ties.T], [ties, None]])
    M = sp.diags_array(1.0 * (np.arange(265) < 225))
    free = scipy.linalg.null_space(ties.toarray())
    values = np.linalg.eigvalsh(free.T @ (K @ free))
    for find, sigma in [(sparsa.eigsh, None), (sparsa.eigsh, 0), (sparsa.eigs, 0)]:
        np.testing.assert_allclose(find(A, 4, M, sigma=sigma, device=device)[0], values[:4])


@pytest.mark.parametrize("scale", [1e-12, 1e-24])
def test_parts_in_unlike_units(device, scale):
    K, M = poisson(24), abs(poisson(24)) + sp.eye_array(576)
    values = scipy.linalg.eigvalsh(K.toarray(), M.toarray())
    values = np.sort(np.r_[values, 0.7 * values])
    K, M = sp.block_diag([K, 0.7 * scale * K]), sp.block_diag([M, scale * M])
    for sigma in (None, 0):
        np.testing.assert_allclose(sparsa.eigsh(K, 4, M, sigma=sigma, device=device)[0], values[:4])
    np.testing.assert_allclose(sparsa.eigs(K, 4, M, device=device)[0], values[:-5:-1])


def column(elements, length, forces=1):
    """Bending and geometric stiffness of a clamped column of unit rigidity, by Hermite cubics."""
    h = length / elements
    t, weights = np.polynomial.legendre.leggauss(3)
    t, weights = (t + 1) / 2, h * weights / 2
    slopes = np.array(
        [6 * t * (t - 1) / h, (t - 1) * (3 * t - 1), 6 * t * (1 - t) / h, t * (3 * t - 2)]
    )
    curvatures = np.array([(12 * t - 6) / h, 6 * t - 4, (6 - 12 * t) / h, 6 * t - 2]) / h
    unknowns = (2 * np.arange(elements)[:, None] + np.arange(4)).ravel()
    gather = sp.eye_array(2 * elements + 2).tocsr()[unknowns][:, 2:]
    return [
        sp.csr_array(
            gather.T
            @ sp.kron(sp.diags_array(factors * np.ones(elements)), shapes * weights @ shapes.T)
            @ gather
        )
        for shapes, factors in [(curvatures, 1), (slopes, forces)]
    ]


@pytest.mark.parametrize("length", [0.003, 3, 3000])
@pytest.mark.parametrize(("elements", "rtol"), [(60, 1e-6), (400, 1e-4)])
def test_eulers_loads(device, elements, length, rtol):
    K, G = column(elements, length)
    loads = (np.array([1, 3, 5]) * np.pi / 2 / length) ** 2
    for mode in ("normal", "buckling", "cayley"):
        w = sparsa.linalg.eigsh(K, 3, G, sigma=loads[0] / 20, mode=mode)[0]
        np.testing.assert_allclose(w, loads, rtol=rtol)
    np.testing.assert_allclose(sparsa.eigsh(K, 3, G, device=device)[0], loads, rtol=rtol)
    reciprocals = sparsa.eigsh(G, 3, K, "largest", device=device)[0]
    np.testing.assert_allclose(1 / reciprocals[::-1], loads, rtol=rtol)


@pytest.mark.parametrize("upper_force", [0, -2])
@pytest.mark.parametrize(("sigma", "which"), [(0.01, "LM"), (0.01, "SA"), (30, "LA"), (1, "SM")])
def test_buckling_with_a_part_unloaded_or_in_tension(upper_force, sigma, which):
    K, G = column(30, 3, np.repeat([1, upper_force], 15))
    reciprocals = scipy.linalg.eigvalsh(G.toarray(), K.toarray())
    loads = 1 / reciprocals[abs(reciprocals) > 1e-9]
    ranks = loads / (loads - sigma)
    order = np.argsort({"LM": -abs(ranks), "SM": abs(ranks), "LA": -ranks, "SA": ranks}[which])
    w, V = sparsa.linalg.eigsh(K, 3, G, sigma, which, mode="buckling")
    np.testing.assert_allclose(w, np.sort(loads[order[:3]]), rtol=1e-7)
    np.testing.assert_allclose(V.T @ (K @ V), np.eye(3), atol=1e-8)
    with pytest.raises(ValueError, match="A is not positive definite"):
        sparsa.linalg.eigsh(-K, 3, G, sigma, which, mode="buckling")
