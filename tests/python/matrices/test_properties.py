"""Seeded properties over arbitrary triplets."""

import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import sparsa
from support import OPS, random_definite, residual

seeds = st.integers(0, 2**32 - 1)


@st.composite
def triplets(draw, values=None):
    """Unsorted, with duplicates. By default small integers, whose sums and products are exact."""
    rows, cols = draw(st.integers(1, 40)), draw(st.integers(1, 40))
    value = st.integers(-9, 9) if values is None else values
    entries = st.lists(
        st.tuples(value, st.integers(0, rows - 1), st.integers(0, cols - 1)),
        max_size=80,
        unique_by=None if values is None else lambda entry: entry[1:],
    )
    data, i, j = np.array(draw(entries), float).reshape(-1, 3).T
    return sp.coo_array((data.copy(), (i.astype(int), j.astype(int))), shape=(rows, cols))


@given(triplets())
def test_csr_is_scipys_canonical_form(device, matrix):
    made = sparsa.Csr(sparsa.Coo(matrix).to(device))
    for ours, theirs in [(made.to_scipy(), matrix.tocsr()), (made.T.to_scipy(), matrix.T.tocsr())]:
        np.testing.assert_equal(
            (ours.data, ours.indices, ours.indptr), (theirs.data, theirs.indices, theirs.indptr)
        )


@given(triplets(), st.sampled_from(list(OPS)), st.sampled_from([-3, -1, 1, 2]), seeds)
def test_products_of_integers_are_exact(device, matrix, op, step, seed):
    reference = OPS[op](matrix.toarray())
    size = reference.shape[1]
    x = np.random.default_rng(seed).integers(-9, 9, 3 * size).astype(float)[::step][:size]
    for form in (sparsa.Csr, sparsa.Coo):
        np.testing.assert_array_equal(sparsa.spmv(form(matrix).to(device), x, op=op), reference @ x)


@given(triplets(st.floats(allow_nan=False)), st.sampled_from(["a.mtx", "a.mtx.gz"]))
def test_files_keep_every_bit(tmp_path_factory, matrix, name):
    path = tmp_path_factory.getbasetemp() / name
    sparsa.write(path, matrix)
    order = np.lexsort((matrix.col, matrix.row))
    assert sparsa.read(path).to_scipy().data.tobytes() == matrix.data[order].tobytes()


@given(st.integers(1, 50), st.integers(2, 12), st.integers(-60, 60), seeds)
def test_a_stated_tolerance_is_met_at_any_scale(device, n, digits, exponent, seed):
    rng = np.random.default_rng(seed)
    matrix, b = random_definite(rng, n) * 10.0**exponent, rng.standard_normal(n)
    x = sparsa.solve(matrix, b, rtol=10.0**-digits, device=device)
    assert residual(matrix, x, b) <= 1.001 * 10.0**-digits
