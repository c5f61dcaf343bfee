"""Seeded hard eigenproblems against LAPACK, which gets each in units that suit it."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator

import sparsa
import sparsa.linalg

SEEDS = range(25)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def diagonal(entries):
    return sp.diags_array(entries).tocsr()


def scattered(rng, rows, cols, complex_too=False):
    A = sp.random_array((rows, cols), density=5 / min(rows, cols), rng=rng, format="csr")
    A.data = rng.standard_normal(A.nnz)
    return A @ diagonal(np.exp(2j * np.pi * rng.random(cols))) if complex_too else A


def springs(rng, n):
    """A chain with some longer links, and no support."""
    ends = np.c_[[np.arange(n - 1), np.arange(1, n)], rng.integers(n, size=(2, pick(rng, 0, n)))]
    links = sp.coo_array((rng.uniform(0.5, 2, ends.shape[1]), tuple(ends)), shape=(n, n))
    links = links + links.T
    return diagonal(links.sum(axis=1)) - links


def magnitudes(rng, n, decades):
    """Even, a few large, half of them large, graded, or at random."""
    share = pick(rng, 0 * np.arange(n), rng.random(n) < 0.03, np.arange(n) < n // 2)
    return 10.0 ** (decades * pick(rng, share, share, np.linspace(0, 1, n), rng.random(n)))


def congruent(A, units):
    scaled = diagonal(units) @ A @ diagonal(units)
    return ((scaled + scaled.T) / 2).tocsr()


def relative_singular_values(A):
    """By LAPACK's Jacobi method, which keeps the digits of small ones. They rise."""
    tall = A if A.shape[0] >= A.shape[1] else A.T
    values, _, _, scales, _, _ = scipy.linalg.lapack.dgejsv(tall, joba=2, jobu=3, jobv=3, jobr=0)
    return np.sort(values * scales[0] / scales[1])


def check_backward_error(A, w, V, M=None):
    M = diagonal(np.ones(len(V))) if M is None else M
    size = (abs(A).max() + abs(w) * abs(M).max()) * np.linalg.norm(V, axis=0)
    assert np.all(np.linalg.norm(A @ V - M @ V * w, axis=0) <= 2e-6 * size)


@pytest.mark.parametrize("seed", SEEDS)
def test_modes_with_any_masses_in_any_units(device, seed):
    rng = np.random.default_rng(seed)
    n, k = pick(rng, 30, 120, 260), int(rng.integers(1, 7))
    K = springs(rng, n) + diagonal(np.eye(1, n)[0] * pick(rng, 0, 1, 1))
    light = rng.random(n) < pick(rng, 0.1, 0.5)
    lumped = diagonal(np.where(light, pick(rng, 0, 0, 1e-12, 1e-20, 1e-40), rng.uniform(1, 2, n)))
    pairs = sp.kron(sp.eye_array(n // 2), np.ones((2, 2)))
    M = pick(rng, lumped, lumped, pairs, abs(K) + sp.eye_array(n))
    reciprocals = scipy.linalg.eigvalsh(M.toarray(), (K + M).toarray())[::-1]
    values = 1 / reciprocals[reciprocals > 1e-8] - 1
    units = magnitudes(rng, n, pick(rng, 0, 6, -12))
    K, M = congruent(K, units), congruent(M, units)

    sigma = pick(rng, None, None, 0, 0.6 * values[3] + 0.4 * values[4])
    expected = np.sort(values[np.argsort(abs(values - (sigma or 0)))[:k]])
    find = pick(rng, sparsa.eigsh, sparsa.eigsh, sparsa.eigs)
    w, V = find(K, k, M, "smallest", sigma=sigma, device=device)
    np.testing.assert_allclose(np.sort(w.real), expected, rtol=1e-6, atol=1e-12)
    check_backward_error(K, w, V, M)
    if find is sparsa.eigsh:
        np.testing.assert_allclose(V.T @ (M @ V), np.eye(k), atol=1e-8)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_ends_beside_heavy_rows(device, seed):
    rng = np.random.default_rng(seed)
    n, k = pick(rng, 30, 120, 260), int(rng.integers(1, 13))
    K = springs(rng, n) + sp.eye_array(n) / 100
    heavy = magnitudes(rng, n, pick(rng, 12, 16, 30))
    A = pick(rng, (K + diagonal(heavy - 1)).tocsr(), congruent(K, np.sqrt(heavy)))
    values = relative_singular_values(scipy.linalg.cholesky(A.toarray())) ** 2

    which = pick(rng, "smallest", "largest")
    find = pick(rng, sparsa.eigsh, sparsa.eigs, sparsa.svds)
    given, place = pick(rng, (A, device), (A, device), (aslinearoperator(A), "cpu"))
    w = find(given, k, which=which, device=place)[find is sparsa.svds]
    expected = values[:k] if which == "smallest" else values[-k:]
    np.testing.assert_allclose(np.sort(w.real), expected, rtol=1e-6)


MERITS = {
    "magnitude": abs,
    "largest": np.real,
    "smallest": lambda w: -w.real,
    "largest_imaginary": np.imag,
    "smallest_imaginary": lambda w: -w.imag,
}


@pytest.mark.parametrize("seed", SEEDS)
def test_no_value_is_skipped(device, seed):
    rng = np.random.default_rng(seed)
    n, k = pick(rng, 40, 130, 180), int(rng.integers(1, 5))
    # Values that stand apart converge first, and here they are just short of a crowd's edge.
    crowd = np.exp(2j * np.pi * rng.random()) * (1 - rng.random(n) ** 2 * (1 + 1j * rng.random(n)))
    crowd[:4] = 0.98 * np.array([1, 1j, -1, -1j])
    crowded = diagonal(crowd) + 0.01 * scattered(rng, n, n)
    A = pick(rng, scattered(rng, n, n), scattered(rng, n, n, True), crowded, crowded)
    values = np.linalg.eigvals(A.toarray())
    units = magnitudes(rng, n, pick(rng, 0, 0, 10))
    A = diagonal(units) @ A @ diagonal(1 / units)

    which = pick(rng, *MERITS, "sigma")
    sigma = 0.3 + 0.4j if which == "sigma" else None
    w, V = sparsa.eigs(A, k, which="magnitude" if sigma else which, sigma=sigma, device=device)
    folded = (lambda z: z) if A.dtype.kind == "c" or sigma else lambda z: z.real + 1j * abs(z.imag)
    merit = MERITS.get(which, lambda z: -abs(z - sigma))
    best = np.sort(merit(folded(values)))[::-1][:k]
    np.testing.assert_allclose(merit(folded(w)), best, atol=1e-7)
    check_backward_error(A, w, V)


@pytest.mark.parametrize("seed", SEEDS)
def test_singular_values_of_weighted_rows_and_columns(device, seed):
    rng = np.random.default_rng(seed)
    cols = pick(rng, 30, 110, 150)
    rows, k = cols + pick(rng, 0, 1, 40), int(rng.integers(1, 7))
    B = (scattered(rng, rows, cols) + 3 * sp.eye_array(rows, cols)).tocsc()
    # Each column that is left out comes back as a zero.
    zeros = pick(rng, 0, 0, 2)
    B = B[:, : cols - zeros]
    decades = pick(rng, 0, 8, 20)
    if rng.random() < 0.5:
        B = diagonal(magnitudes(rng, rows, decades)) @ B
    else:
        B = B @ diagonal(magnitudes(rng, cols - zeros, decades))
    values = np.r_[np.zeros(zeros), relative_singular_values(B.toarray())]
    A = sp.hstack([B, sp.csr_array((rows, zeros))]).tocsr()
    A = pick(rng, A, A.T)

    which = pick(rng, "smallest", "largest")
    given, place = pick(rng, (A, device), (A, device), (aslinearoperator(A), "cpu"))
    u, s, vh = sparsa.svds(given, k, which=which, device=place)
    expected = values[:k] if which == "smallest" else values[-k:]
    np.testing.assert_allclose(s[::-1], expected, rtol=1e-6, atol=1e-9 * values[zeros])
    for gram in (u.T @ u, vh @ vh.T):
        np.testing.assert_allclose(gram, np.eye(k), atol=1e-8)
    assert abs(A @ vh.T - u * s).max() <= 1e-8 * values[-1]


@pytest.mark.parametrize("seed", SEEDS)
def test_arpacks_modes(seed):
    rng = np.random.default_rng(seed)
    n, k = pick(rng, 30, 220), int(rng.integers(1, 5))
    mode = pick(rng, "normal", "cayley", "buckling")
    K, M = springs(rng, n) + sp.eye_array(n) / 10, diagonal(rng.uniform(1, 2, n))
    if mode == "buckling":
        M = pick(rng, M, M @ diagonal(rng.choice([-1.0, 1], n)))
    values = 1 / scipy.linalg.eigvalsh(M.toarray(), K.toarray())
    units = magnitudes(rng, n, pick(rng, 0, 6))
    K, M = congruent(K, units), congruent(M, units)

    sigma, which = pick(rng, 0.01, -0.3, 0.7, 20), pick(rng, "LM", "SM", "LA", "SA", "BE")
    ranks = {"normal": 1, "cayley": values + sigma, "buckling": values}[mode] / (values - sigma)
    order = np.argsort(abs(ranks) if which[1] == "M" else ranks)
    low = {"S": k, "L": 0, "B": k // 2}[which[0]]
    expected = np.sort(values[np.r_[order[:low], order[n - k + low :]]])
    w, V = sparsa.linalg.eigsh(K, k, M, sigma, which, mode=mode)
    np.testing.assert_allclose(w, expected, rtol=1e-8)
    np.testing.assert_allclose(V.T @ ((K if mode == "buckling" else M) @ V), np.eye(k), atol=1e-8)
    check_backward_error(K, w, V, M)
