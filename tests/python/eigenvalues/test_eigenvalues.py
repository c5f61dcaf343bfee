"""eigsh, eigs and svds by Krylov methods, against LAPACK and closed forms."""

import pickle

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator, splu

import sparsa
import sparsa.linalg
from support import DATA, listed


def chain(n, free=False):
    A = sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n)).tolil()
    if free:
        A[0, 0] = A[-1, -1] = 1
    return A.tocsr()


def chain_values(n):
    return 2 - 2 * np.cos(np.arange(1, n + 1) * np.pi / (n + 1))


def grid(m, dimensions):
    values = sum(np.meshgrid(*[chain_values(m)] * dimensions, sparse=True))
    return sparsa.gallery.poisson((m,) * dimensions).to_scipy(), np.sort(values.ravel())


def scattered(rows, cols, dtype="float64", seed=0):
    rng = np.random.default_rng(seed)
    A = sp.random_array((rows, cols), density=8 / min(rows, cols), rng=rng, format="csr")
    values = rng.standard_normal((A.nnz, 2)) @ [1, 1j]
    return sp.csr_array(
        ((values if np.dtype(dtype).kind == "c" else values.real), A.indices, A.indptr), A.shape
    ).astype(dtype)


def hermitian(n, dtype="float64", seed=0):
    A = scattered(n, n, dtype, seed)
    return (A + A.conj().T).tocsr()


def mass(n):
    weights = sp.diags_array(np.random.default_rng(1).uniform(0.3, 3, n))
    return (weights @ abs(chain(n) + 2 * sp.eye_array(n)) @ weights).tocsr()


def slack(array):
    return 1e-4 if np.finfo(array.dtype).bits == 32 else 2e-8


def check_pairs(A, result, expected, M=None, orthonormal=True):
    w, V = result[:2]
    size = np.max(abs(np.asarray(expected)))
    np.testing.assert_allclose(w, expected, rtol=slack(w), atol=1e-3 * slack(w) * size + 1e-13)
    MV = V if M is None else M @ V
    limit = slack(w) * abs(w) * np.linalg.norm(MV, axis=0) + 1e-4 * slack(w) * abs(A).max()
    assert np.all(np.linalg.norm(A @ V - MV * w, axis=0) <= limit)
    if orthonormal:
        np.testing.assert_allclose(V.conj().T @ MV, np.eye(len(w)), atol=slack(w) / 100)
    else:
        np.testing.assert_allclose(np.linalg.norm(V, axis=0), 1, atol=slack(w) / 100)
        assert np.linalg.svd(V, compute_uv=False)[-1] > 1e-3


def best(values, k, merit):
    # Of a conjugate pair, the one above the axis comes first.
    return values[np.lexsort((-values.imag, -merit(values).astype("float32")))[:k]]


MERITS = {
    "smallest": lambda w: -w.real,
    "largest": lambda w: w.real,
    "magnitude": abs,
}


@pytest.mark.parametrize("which", MERITS)
def test_eigsh_finds_each_end(device, dtype, which):
    A = hermitian(260, dtype)
    expected = np.sort(best(np.linalg.eigvalsh(A.toarray().astype(complex)), 5, MERITS[which]))
    w, V, report = sparsa.eigsh(A, 5, which=which, device=device, return_report=True)
    check_pairs(A, (w, V), expected)
    assert (w.dtype, V.dtype, report.method) == (np.finfo(dtype).dtype, dtype, "lanczos")
    wide = V.astype(complex)
    recomputed = np.linalg.norm(A @ wide - wide * w, axis=0) / abs(w)
    np.testing.assert_allclose(report.residuals, recomputed, rtol=0.01, atol=slack(w) / 1e3)


@pytest.mark.parametrize("method", ["krylov", "shift_invert", "dense"])
@pytest.mark.parametrize("which", ["smallest", "largest"])
def test_eigsh_with_a_mass_matrix(device, method, which):
    A, M = hermitian(220, "complex128"), mass(220)
    values = scipy.linalg.eigvalsh(A.toarray(), M.toarray())
    result = sparsa.eigsh(A, 4, M, which, method=method, device=device)
    check_pairs(A, result, np.sort(best(values, 4, MERITS[which])), M)


@pytest.mark.parametrize("M", [None, mass(240)], ids=["standard", "generalised"])
def test_eigsh_near_sigma(device, M):
    A = hermitian(240)
    values = scipy.linalg.eigvalsh(A.toarray(), None if M is None else M.toarray())
    for sigma in (0.3, values[100]):
        nearest = np.sort(best(values, 6, lambda w, s=sigma: -abs(w - s)))
        check_pairs(A, sparsa.eigsh(A, 6, M, sigma=sigma, device=device), nearest, M)
    check_pairs(
        A, sparsa.eigsh(A, 3, M, "above", sigma=0.3, device=device), values[values > 0.3][:3], M
    )
    check_pairs(
        A, sparsa.eigsh(A, 3, M, "below", sigma=0.3, device=device), values[values < 0.3][-3:], M
    )


@pytest.mark.parametrize("options", [{}, {"sigma": 0}, {"method": "krylov"}], ids=str)
def test_repeated_and_zero_eigenvalues(device, options):
    eye = sp.eye_array(100).tocsr()
    check_pairs(eye, sparsa.eigsh(eye, device=device, **options), np.ones(6))
    A = sp.block_diag([chain(100, free=True)] * 3, format="csr")
    expected = np.repeat([0, 2 - 2 * np.cos(np.pi / 100)], 3)
    check_pairs(A, sparsa.eigsh(A, device=device, **options), expected)
    zero = sp.csr_array((300, 300))
    check_pairs(zero, sparsa.eigsh(zero, device=device, **options), np.zeros(6))


@pytest.mark.parametrize(("m", "dimensions", "k"), [(40, 2, 6), (14, 3, 17)])
def test_multiplicities_of_a_grid(device, m, dimensions, k):
    A, values = grid(m, dimensions)
    check_pairs(A, sparsa.eigsh(A, k, which="largest", device=device), values[-k:])
    check_pairs(A, sparsa.eigsh(A, k, sigma=0, device=device), values[:k])
    w, V = sparsa.eigs(A, k, device=device)
    check_pairs(A, (w, V), values[::-1][:k], orthonormal=False)


@pytest.mark.parametrize("seed", range(4))
def test_disjoint_copies_of_a_graph(device, seed):
    part = abs(hermitian(150, seed=seed))
    A = sp.block_diag([part] * (seed + 2), format="csr")
    values = np.repeat(np.linalg.eigvalsh(part.toarray()), seed + 2)
    check_pairs(A, sparsa.eigsh(A, 9, which="largest", device=device), values[-9:])
    s = sparsa.svds(A, 9, device=device)[1]
    np.testing.assert_allclose(s, np.sort(abs(values))[::-1][:9], rtol=1e-8)


@pytest.mark.parametrize("copies", [1, 2, 3])
def test_a_copy_hides_behind_a_cluster(device, copies):
    values = np.r_[np.linspace(0, 1, 900), np.linspace(2, 2.1, 12), [2.2] * copies, 50]
    A = sp.diags_array(values).tocsr()
    check_pairs(A, sparsa.eigsh(A, 5, which="largest", device=device), values[-5:])


def test_both_ends_that_meet_in_a_repeated_value():
    A = sp.diags_array(np.r_[-1.0, np.ones(20), 3]).tocsr()
    check_pairs(A, sparsa.linalg.eigsh(A, 6, which="BE"), [-1, 1, 1, 1, 1, 3])
    with pytest.raises(ValueError, match="k must be from 1 to 22"):
        sparsa.linalg.eigsh(A, 23, which="BE")
    with pytest.raises(ValueError, match="v0 must have 22 rows"):
        sparsa.linalg.eigsh(A, v0=np.ones(3))


@pytest.mark.parametrize("k", [1, 6])
@pytest.mark.parametrize("m", [20, 40])
def test_sigma_on_an_eigenvalue_with_more_copies_than_are_wanted(device, m, k):
    A = grid(m, 2)[0]
    *pairs, report = sparsa.eigsh(A, k, sigma=4, device=device, return_report=True)
    check_pairs(A, pairs, [4] * k)
    assert report.method == "shift_invert"
    check_pairs(A, sparsa.eigsh(A, k, sigma=4, rtol=0, device=device), [4] * k)


@pytest.mark.parametrize("weight", [1e6, 1e9, 1e11])
@pytest.mark.parametrize("lowest", [0, -1])
def test_a_small_value_on_heavy_rows_is_not_skipped(device, weight, lowest):
    light, values = grid(18, 2)
    A = sp.block_diag([light, weight * chain(2, free=True) + lowest * sp.eye_array(2)])
    w, _ = sparsa.eigsh(A, 4, device=device)
    np.testing.assert_allclose(w, [lowest, *values[:3]], atol=1e-4)


def test_a_moderate_matrix_that_defeats_arnoldi_is_solved_whole(device):
    turn = sp.eye_array(150, k=1) + sp.eye_array(150, k=-149)
    w, V, report = sparsa.eigs(turn, 6, device=device, return_report=True)
    assert [each.method for each in report.attempts] == ["arnoldi", "dense"]
    np.testing.assert_allclose(turn @ V, V * w, atol=1e-10)


def test_a_matrix_of_low_rank(device):
    star = sp.lil_array((400, 400))
    star[0, 1:] = star[1:, 0] = 1
    result = sparsa.eigsh(star, 4, which="magnitude", device=device)
    check_pairs(star.tocsr(), result, [-np.sqrt(399), 0, 0, np.sqrt(399)])


def test_a_guess_that_lacks_the_wanted_vector(device):
    A = sp.diags_array(np.arange(1.0, 301)).tocsr()
    result = sparsa.eigsh(A, 1, which="largest", x0=np.eye(300)[5], device=device)
    check_pairs(A, result, [300])


def test_slow_lanczos_gives_way_to_factors(device):
    n = 3000
    w, _, report = sparsa.eigsh(chain(n), 3, which="magnitude", device=device, return_report=True)
    np.testing.assert_allclose(w, chain_values(n)[-3:], rtol=1e-12)
    assert [each.method for each in report.attempts] == ["lanczos", "shift_invert"]


@pytest.mark.parametrize("n", [50, 400])
def test_penalty_rows_do_not_excuse_a_residual(device, n):
    A = chain(n + 2).tolil()
    A[0, 0] = A[-1, -1] = 1e30
    w, _ = sparsa.eigsh(A, 3, sigma=0, device=device)
    np.testing.assert_allclose(w, chain_values(n)[:3], rtol=1e-9)


def clamped(m, penalty):
    """A grid whose whole edge is penalised, and the values of its inside."""
    edge = np.ones((m, m))
    edge[1:-1, 1:-1] = 0
    return (grid(m, 2)[0] + sp.diags_array(penalty * edge.ravel())).tocsr(), grid(m - 2, 2)[1]


@pytest.mark.parametrize("penalty", [1e10, 1e14, 1e30])
@pytest.mark.parametrize("m", [8, 20])
def test_a_penalised_edge_leaves_the_values_of_the_inside(device, m, penalty):
    A, values = clamped(m, penalty)
    for find, sigma in [(sparsa.eigsh, None), (sparsa.eigsh, 0), (sparsa.eigs, 0)]:
        w = find(A, 3, sigma=sigma, device=device)[0]
        np.testing.assert_allclose(np.sort(w.real), values[:3], rtol=1e-8)


@pytest.mark.parametrize("penalty", [1e12, 1e30])
@pytest.mark.parametrize("m", [8, 16])
def test_penalty_rows_leave_the_smallest_of_svds_and_of_operators(device, m, penalty):
    A, values = clamped(m, penalty)
    wrapped = aslinearoperator(A)
    for s in (
        sparsa.svds(A, 3, which="smallest", device=device),
        sparsa.svds(wrapped, 3, which="smallest"),
    ):
        np.testing.assert_allclose(s[1][::-1], values[:3], rtol=1e-8)
    np.testing.assert_allclose(sparsa.eigsh(wrapped, 3)[0], values[:3], rtol=1e-8)


def test_rows_that_decay_leave_zero_a_value(device):
    s = np.linspace(-10, 10, 150)
    U = np.linalg.qr(np.exp(-((s[:, None] - [-1, 0, 1]) ** 2)))[0]
    for A in (np.outer(np.exp(-(s**2)), np.exp(-(s**2))), U @ np.diag([1.0, 2, 3]) @ U.T):
        np.testing.assert_allclose(sparsa.eigsh(aslinearoperator(A), 2)[0], 0, atol=1e-12)
        least = sparsa.svds(A, 2, which="smallest", device=device)[1]
        np.testing.assert_allclose(least, 0, atol=1e-12)


@pytest.mark.parametrize("penalty", [1e12, 1e30])
@pytest.mark.parametrize("m", [8, 18])
def test_values_under_the_rounding_of_the_largest(device, m, penalty):
    A, values = clamped(m, penalty)
    edge = 4 * m - 4
    for find in (sparsa.eigsh, sparsa.eigs, sparsa.svds):
        w = find(A, edge + 2, which="largest", device=device)[find is sparsa.svds]
        np.testing.assert_allclose(np.sort(w.real), [*values[-2:], *[penalty] * edge], rtol=1e-8)


def test_rows_of_the_identity_in_a_stiff_matrix(device):
    inside = sp.diags_array(1.0 * (np.arange(900) >= 30))
    A = 2e11 * (inside @ grid(30, 2)[0] @ inside) + (sp.eye_array(900) - inside)
    w, _, report = sparsa.eigsh(A, 4, device=device, return_report=True)
    np.testing.assert_allclose(w, 1, rtol=1e-10)
    assert [each.method for each in report.attempts] == ["lobpcg"]


def test_a_crowded_end_beats_a_lone_value_at_the_other(device):
    values = np.r_[-np.linspace(0.01, 1.001, 1200), 1]
    for find in (sparsa.eigsh, sparsa.eigs):
        w = find(sp.diags_array(values), 1, which="magnitude", device=device)[0]
        np.testing.assert_allclose(w, [-1.001])
        w = find(sp.diags_array(1 / values), 1, sigma=0, device=device)[0]
        np.testing.assert_allclose(w, [-1 / 1.001])


def test_a_lone_value_does_not_hide_a_better_one_in_a_crowd(device):
    values = np.r_[np.linspace(-1, 1, 2100) - 0.1j * np.linspace(-1, 1, 2100) ** 2, 6 - 1e-3j]
    values[1050] += 0.05j
    w, _, report = sparsa.eigs(
        sp.diags_array(values), 1, None, "largest_imaginary", device=device, return_report=True
    )
    np.testing.assert_allclose(w, [values[1050]])
    assert [each.method for each in report.attempts] == ["arnoldi"]


def test_a_small_pair_off_a_real_spectrum(device):
    A = sp.block_diag([sp.diags_array(np.geomspace(1, 1e4, 250)), [[5, 0.1], [-0.1, 5]]])
    np.testing.assert_allclose(
        sparsa.eigs(A, 1, None, "largest_imaginary", device=device)[0], [5 + 0.1j]
    )


@pytest.mark.parametrize("row", listed("matrices", lambda row: row["name"] == "qc324"))
def test_the_least_damped_state_of_a_molecule(device, row):
    A = sparsa.read(DATA / "matrices" / f"{row['name']}.mtx.gz")
    w = sparsa.eigs(A, 1, which="largest_imaginary", device=device)[0]
    assert w.imag == pytest.approx(np.linalg.eigvals(A.to_scipy().toarray()).imag.max(), abs=1e-12)


@pytest.mark.parametrize(("m", "dimensions"), [(80, 1), (400, 1), (24, 2)])
def test_convection_does_not_move_the_values(device, m, dimensions):
    line = sp.diags_array([-1.6, 2, -0.4], offsets=[-1, 0, 1], shape=(m, m))
    A, values = line, 2 - 0.8 * (2 - chain_values(m))
    if dimensions == 2:
        A, values = sp.kronsum(line, line), np.sort((values[:, None] + values).ravel())
    for options, expected in [({}, values[:-4:-1]), ({"sigma": 0}, values[:3])]:
        w, V = sparsa.eigs(A, 3, device=device, **options)
        np.testing.assert_allclose(w, expected, rtol=1e-10)
        np.testing.assert_allclose(A @ V, V * w, atol=1e-8)


@pytest.mark.parametrize("n", [60, 150])
def test_an_upwind_matrix_has_the_values_of_its_diagonal(device, n):
    values = np.linspace(1, 2, n)
    A = sp.diags_array([values, np.full(n - 1, -0.5)], offsets=[0, -1])
    for options, expected in [({}, values[:-3:-1]), ({"sigma": 0}, values[:2])]:
        w, V = sparsa.eigs(A, 2, device=device, **options)
        np.testing.assert_allclose(w, expected, rtol=1e-10)
        np.testing.assert_allclose(A @ V, V * w, atol=1e-8)


@pytest.mark.parametrize("m", [8, 20])
def test_one_side_of_sigma_may_have_fewer_than_k(device, m):
    A, values = grid(m, 2)
    for find in (sparsa.eigsh, sparsa.eigs):
        for side, sigma, expected in [
            ("above", values[-3] - 1e-3, values[-3:]),
            ("below", values[0] + 1e-3, values[:1]),
            ("above", 9, []),
        ]:
            w, V = find(A, 5, None, side, sigma=sigma, device=device)
            assert V.shape == (m * m, len(expected))
            np.testing.assert_allclose(np.sort(w.real), expected)
    arpacks = sparsa.linalg.eigsh(A, 4, sigma=values[-3] - 1e-3, which="LA")[0]
    np.testing.assert_allclose(arpacks, [values[0], *values[-3:]])


def test_factors_and_solvers_serve_as_inverses_and_operators():
    A, values = grid(16, 2)
    eye, b = sp.eye_array(256), np.ones(256)
    exact = [
        sparsa.Factorization(A),
        sparsa.linalg.splu(A),
        splu(A.tocsc()),
        sparsa.Solver(A, rtol=1e-13),
    ]
    rough = [
        sparsa.Preconditioner(A, device="cpu"),
        sparsa.Factorization(A.astype("f")),
        splu(A.astype("f").tocsc()),
    ]
    for inverse in exact + rough:
        for w in (
            sparsa.eigsh(aslinearoperator(A), 3, sigma=0, inverse=inverse)[0],
            sparsa.eigsh(A, 3, preconditioner=inverse)[0],
            sparsa.linalg.eigsh(A, 3, sigma=0, OPinv=inverse)[0],
            1 / sparsa.linalg.eigsh(eye, 3, A, Minv=inverse)[0][::-1],
        ):
            np.testing.assert_allclose(w, values[:3], rtol=1e-10)
        np.testing.assert_allclose(A @ sparsa.solve(A, b, preconditioner=inverse), b, atol=1e-6)
        np.testing.assert_allclose(A @ sparsa.linalg.gmres(A, b, M=inverse)[0], b, atol=1e-3)
    for inverse in exact:
        np.testing.assert_allclose(sparsa.svds(inverse, 3)[1], 1 / values[:3])
        np.testing.assert_allclose(
            sparsa.eigs(A.astype(complex), 1, sigma=0, inverse=inverse)[0], values[:1]
        )
        np.testing.assert_allclose(A @ (sparsa.linalg.aslinearoperator(inverse).H @ b), b)
        np.testing.assert_allclose(sparsa.linalg.cg(inverse, b, rtol=1e-10)[0], A @ b, atol=1e-6)


@pytest.mark.parametrize(
    "wrong",
    [3, np.eye(3), sparsa.Factorization(np.eye(3)), 1j * np.eye(300)],
    ids=lambda each: type(each).__name__,
)
def test_a_wrong_inverse_is_named(wrong):
    A = chain(300)
    for name, call in {
        "inverse": lambda: sparsa.eigsh(A, sigma=0, inverse=wrong),
        "OPinv": lambda: sparsa.linalg.eigsh(A, sigma=0, OPinv=wrong),
        "Minv": lambda: sparsa.linalg.eigs(A, M=A, Minv=wrong),
    }.items():
        with pytest.raises((TypeError, ValueError), match=f"^{name} "):
            call()


def test_the_ends_of_the_range(device):
    A, values = grid(20, 2)
    w = sparsa.eigsh(1e-310 * A, 2, device=device)[0]
    np.testing.assert_allclose(w, 1e-310 * values[:2], rtol=1e-8)
    np.testing.assert_allclose(sparsa.eigsh(4e307 * A, 2, device=device)[0], 4e307 * values[:2])
    for huge in (4e307 * A, (5e37 * A).astype("float32")):
        for find in (sparsa.eigsh, sparsa.eigs, sparsa.svds):
            with pytest.raises(ValueError, match=f"overflows {huge.dtype}"):
                find(huge, 2, which="largest", device=device)


@pytest.mark.parametrize(("sigma", "end"), [(1e17, slice(-2, None)), (-1e17, slice(2))])
def test_the_nearest_to_a_distant_sigma(device, sigma, end):
    A, values = grid(10, 2)
    np.testing.assert_allclose(sparsa.eigsh(A, 2, sigma=sigma, device=device)[0], values[end])


def test_the_largest_are_not_sought_near_a_sigma():
    for find in (sparsa.eigsh, sparsa.eigs):
        with pytest.raises(ValueError, match='sigma asks for the nearest.*"above"'):
            find(chain(9), 2, which="largest", sigma=1)


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e12, 1e200])
def test_units(device, scale):
    A, M = hermitian(230), mass(230)
    for find in (sparsa.eigsh, sparsa.eigs):
        w = find(A, 3, which="largest", device=device)[0]
        np.testing.assert_allclose(find(scale * A, 3, None, "largest", device=device)[0], scale * w)
    w = sparsa.eigsh(A, 3, M, sigma=1, device=device)[0]
    scaled, V = sparsa.eigsh(A, 3, scale * M, sigma=1 / scale, device=device)
    np.testing.assert_allclose(scaled * scale, w)
    np.testing.assert_allclose(V.T @ (scale * (M @ V)), np.eye(3), atol=1e-10)
    s = sparsa.svds(A, 3, device=device)[1]
    np.testing.assert_allclose(sparsa.svds(scale * A, 3, device=device)[1], scale * s)


def test_operators(dtype):
    A, M = hermitian(210, dtype), mass(210)
    wrapped = aslinearoperator(A)
    values = np.linalg.eigvalsh(A.toarray().astype(complex))
    check_pairs(A, sparsa.eigsh(wrapped, 3, which="largest"), values[-3:])
    check_pairs(A, sparsa.eigs(wrapped, 2, which="smallest"), values[:2], orthonormal=False)
    np.testing.assert_allclose(sparsa.svds(wrapped, 1)[1], abs(values).max(), rtol=1e-5)
    values = scipy.linalg.eigvalsh(A.toarray().astype(complex), M.toarray())
    check_pairs(A, sparsa.eigsh(wrapped, 2, aslinearoperator(M), "largest"), values[-2:], M)


def test_shift_invert_of_an_operator():
    A = chain(210)
    wrapped, nearest = aslinearoperator(A), chain_values(210)[:2]
    check_pairs(A, sparsa.eigsh(wrapped, 2, sigma=0, inverse=splu(A.tocsc()).solve), nearest)
    A = A + sp.diags_array(np.arange(210.0))
    nearest = np.linalg.eigvalsh(A.toarray())[:1]
    check_pairs(A, sparsa.eigsh(aslinearoperator(A), 1, sigma=0.5), nearest)


@pytest.mark.parametrize("n", [40, 220])
@pytest.mark.parametrize("which", [*MERITS, "largest_imaginary"])
def test_eigs_finds_each_edge(device, dtype, which, n):
    A = scattered(n, n, dtype)
    imaginary = np.imag if dtype.kind == "c" else lambda w: abs(w.imag)
    values = np.linalg.eigvals(A.toarray().astype(np.result_type(dtype, float)))
    w, V = sparsa.eigs(A, 5, which=which, device=device)
    check_pairs(A, (w, V), best(values, 5, MERITS.get(which, imaginary)), orthonormal=False)
    assert w.dtype == V.dtype == np.result_type(dtype, "complex64")


@pytest.mark.parametrize("n", [12, 200])
def test_eigs_with_sigma_and_a_general_mass_matrix(device, n):
    A, M = scattered(n, n), scattered(n, n, seed=1) + 9 * sp.diags_array((-1.0) ** np.arange(n))
    values = scipy.linalg.eigvals(A.toarray(), M.toarray())
    check_pairs(A, sparsa.eigs(A, 4, M, device=device), best(values, 4, abs), M, False)
    for sigma in (0.1, 0.1 + 0.05j):
        nearest = best(values, 4, lambda w, s=sigma: -abs(w - s))
        check_pairs(A, sparsa.eigs(A, 4, M, sigma=sigma, device=device), nearest, M, False)


def test_stationary_distributions(device):
    moves = abs(scattered(200, 200)) + sp.eye_array(200, k=1) + sp.eye_array(200, k=-199)
    part = (moves / moves.sum(axis=1)[:, None]).T
    A = sp.block_diag([part] * 2, format="csr")
    values = np.repeat(np.linalg.eigvals(part.toarray()), 2)
    for options in ({}, {"sigma": 1}):
        w, V = sparsa.eigs(A, 2, device=device, **options)
        check_pairs(A, (w, V), [1, 1], orthonormal=False)
        assert not V.imag.any()
    w, V = sparsa.eigs(A, 6, sigma=1, device=device)
    np.testing.assert_allclose(abs(w - 1), np.sort(abs(values - 1))[:6], atol=1e-8)


def check_triplets(A, result, expected):
    u, s, vh = result
    room = slack(s) * s + 1e-4 * slack(s) * abs(A).max()
    assert np.all(abs(s - expected) <= room)
    assert np.all(np.linalg.norm(A @ vh.conj().T - u * s, axis=0) <= room)
    assert np.all(np.linalg.norm(A.conj().T @ u - vh.conj().T * s, axis=0) <= room)
    for gram in (u.conj().T @ u, vh @ vh.conj().T):
        np.testing.assert_allclose(gram, np.eye(len(s)), atol=slack(s) / 100)


@pytest.mark.parametrize("shape", [(260, 130), (130, 260), (130, 130), (9, 20)], ids=str)
def test_svds(device, dtype, shape):
    A = scattered(*shape, dtype)
    values = scipy.linalg.svdvals(A.toarray().astype(complex))
    check_triplets(A, sparsa.svds(A, 4, device=device), values[:4])
    check_triplets(A, sparsa.svds(A, 4, which="smallest", device=device), values[-4:])


def test_svds_of_graded_and_deficient_matrices(device, rng):
    left, right = (np.linalg.qr(rng.standard_normal((n, 120)))[0] for n in (150, 120))
    values = np.concatenate([10.0 ** -np.arange(0, 12, 2), np.zeros(114)])
    A = left * values @ right.T
    check_triplets(A, sparsa.svds(A, 8, device=device), values[:8])
    values = np.concatenate([np.linspace(1, 0.1, 116), [1e-4, 1e-8, 0, 0]])
    A = left * values @ right.T
    smallest = sparsa.svds(A, 5, which="smallest", device=device)
    check_triplets(A, smallest, values[-5:])
    np.testing.assert_allclose(smallest[2] @ smallest[2].T, np.eye(5), atol=1e-13)
    check_triplets(A, sparsa.linalg.svds(A, 5, which="SM"), values[:-6:-1])
    zero = sp.csr_array((150, 120))
    check_triplets(zero, sparsa.svds(zero, 2, device=device), np.zeros(2))


@pytest.mark.parametrize("tail", [[1e-10, 1e-12, 1e-13], [1e-4, 1e-11, 0]], ids=str)
def test_tiny_singular_values_beside_ordinary_ones(device, rng, tail):
    left, right = (np.linalg.qr(rng.standard_normal((n, 110)))[0] for n in (130, 110))
    values = np.r_[np.linspace(1, 0.1, 107), tail]
    A = left * values @ right.T
    for given, place in [(A, device), (aslinearoperator(A), "cpu")]:
        u, s, vh = sparsa.svds(given, 5, which="smallest", rtol=1e-13, device=place)
        np.testing.assert_allclose(s, values[-5:], rtol=0, atol=1e-15)
        np.testing.assert_allclose(A.T @ u, vh.T * s, atol=1e-13)


def test_each_copy_of_a_singular_value_takes_few_steps(device):
    A = sp.diags_array(np.r_[np.full(80, 2.0), np.linspace(0, 1, 500)])
    *triplets, report = sparsa.svds(A, 60, device=device, return_report=True)
    check_triplets(A.tocsr(), triplets, np.full(60, 2))
    assert report.iterations < 60 * 20


@pytest.mark.parametrize("k", [1, 6])
def test_svds_finds_a_few_of_many_zeros(device, rng, k):
    left, right = (sp.random_array((n, 3), density=0.3, rng=rng) for n in (400, 300))
    A = (left @ right.T).tocsr()
    check_triplets(A, sparsa.svds(A, k, which="smallest", device=device), np.zeros(k))


def test_a_failure_advises_a_sigma_only_where_one_can_be_given(device):
    A = hermitian(1500)
    for find, advised in [(sparsa.eigsh, True), (sparsa.svds, False)]:
        with pytest.raises(sparsa.EigenConvergenceError) as failure:
            find(A, which="largest", maxiter=3, device=device)
        assert ("sigma" in str(failure.value)) == advised
        assert "inf" not in str(failure.value)


def test_the_smallest_sizes(device):
    for method in ("auto", "krylov"):
        assert sparsa.eigsh([[3.0]], 1, method=method, device=device)[0] == [3]
        assert sparsa.eigs([[3.0]], 1, method=method, device=device)[0] == [3]
        A = chain(5)
        check_pairs(A, sparsa.eigsh(A, 5, method=method, device=device), chain_values(5))
    assert sparsa.svds([[3.0, 4]], 1, device=device)[1] == pytest.approx([5])


def test_only_converged_pairs_come_with_the_error(device):
    A = sp.diags_array(np.r_[np.linspace(0, 1, 998), 50, 100]).tocsr()
    for find in (sparsa.eigsh, sparsa.eigs, sparsa.svds):
        with pytest.raises(sparsa.ConvergenceError, match=r"2 of 4 converged.*maxiter") as caught:
            find(A, 4, which="largest", maxiter=30, device=device)
        error = pickle.loads(pickle.dumps(caught.value))
        values = error.result[find is sparsa.svds]
        np.testing.assert_allclose(np.sort(values.real), [50, 100])
        assert len(error.report.residuals) == 2
        assert sorted(each.converged for each in error.report.columns) == [False] * 2 + [True] * 2


def test_callbacks_end_a_search():
    A = chain(500)
    with pytest.raises(sparsa.EigenConvergenceError, match="cancelled"):
        sparsa.eigsh(A, which="largest", callback=lambda iterations, residual: iterations < 50)
    with pytest.raises(ZeroDivisionError):
        sparsa.eigs(A, callback=lambda iterations, residual: 1 / 0)
    with pytest.raises(sparsa.EigenConvergenceError, match="time_limit"):
        sparsa.svds(A, time_limit=0)


def test_results_repeat(device):
    A = hermitian(3000)
    first, second = (sparsa.eigsh(A, which="largest", device=device)[1] for _ in range(2))
    assert first.tobytes() == second.tobytes()


def test_bad_input(device):
    A = chain(300)
    dirichlet = A.tolil()
    dirichlet[0, 1] = 0
    indefinite = abs(A) - 0.5 * sp.eye_array(300)
    for arguments, message in [
        ((A, 0), "k must be from 1 to 300"),
        ((A, 301), "k must be from 1 to 300"),
        ((scattered(300, 300),), "A is not symmetric: the entry at row"),
        ((dirichlet,), "A is not symmetric: the entry at row 1, column 0"),
        ((1j * A,), "A is not Hermitian"),
        ((np.nan * A,), "A has a value that is not finite"),
        ((scattered(300, 20),), "A must be square"),
        ((A, 6, chain(10)), "M is 10 x 10 but A is 300 x 300"),
        ((A, 6, -A), "M is not positive definite"),
        ((A, 6, indefinite), "M is not positive definite"),
        ((A, 6, indefinite, "magnitude", 0.5), "M is not positive definite"),
        ((A, 6, None, "largets"), 'did you mean "largest"'),
        ((A, 6, None, "SA"), 'give "smallest"'),
        ((A, 6, None, "nearest", 1), "sigma alone"),
        ((A, 6, None, "above"), "no sigma"),
        ((A, 6, None, "smallest", 1j), "sigma must be real"),
        ((A, 6, None, "smallest", np.inf), "sigma must be finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            named = zip(("A", "k", "M", "which", "sigma"), arguments, strict=False)
            sparsa.eigsh(**dict(named), device=device)
    with pytest.raises(ValueError, match="A is not symmetric"):
        sparsa.eigsh(aslinearoperator(scattered(300, 300)))
    with pytest.raises(ValueError, match="M is singular"):
        sparsa.eigs(A, M=chain(300, free=True), method="krylov", device=device)
    with pytest.raises(ValueError, match="k must be from 1 to 20"):
        sparsa.svds(scattered(300, 20), 21, device=device)
    with pytest.raises(ValueError, match="x0 must have 300 rows"):
        sparsa.eigs(A, x0=np.ones(3))
    with pytest.raises(TypeError, match="k must be an integer"):
        sparsa.eigsh(A, 2.5)
    with pytest.raises(TypeError, match="rtol"):
        sparsa.eigsh(A, tol=1e-3)
