"""Copies and pickles of the objects that hold a set-up."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator

import sparsa
import sparsa.linalg

# Out of order, and with a duplicate: [[4, 1], [1, 3]].
TRIPLETS = np.array([3.0, 1, 1, 1, 3]), ([1, 0, 1, 0, 0], [1, 1, 0, 0, 0])


@pytest.mark.parametrize(
    ("make", "call", "part"),
    [
        (lambda A: sparsa.Solver(A, "cg", "jacobi", A.device, 1e-6), "solve", np.asarray),
        (lambda A: sparsa.Factorization(A, kind="lu"), "solve", np.asarray),
        (lambda A: sparsa.TriangularSolver(A, lower=False), "solve", np.triu),
        (
            lambda A: sparsa.Preconditioner(A, "jacobi", device=A.device),
            "matvec",
            lambda dense: np.diag(np.diag(dense)),
        ),
    ],
)
def test_a_copy_has_the_latest_values_and_a_life_of_its_own(make, call, part, clone, device, dtype):
    values, places = TRIPLETS
    original = make(sparsa.Csr((values.astype(dtype), places), shape=(2, 2)).to(device))
    original.update(2 * values)
    twin = clone(original)
    assert repr(twin) == repr(original)

    def check(solver, given):
        x = getattr(solver, call)(np.array([1, 2], dtype))
        assert x.dtype == dtype
        assert_allclose(part(sp.coo_array((given, places)).toarray()) @ x, [1, 2], rtol=1e-5)

    check(twin, 2 * values)
    twin.update([5, 2, 2, 6, 1])
    check(twin, [5, 2, 2, 6, 1])
    check(original, 2 * values)


def test_options_are_kept_as_they_were_given(clone, device):
    modes = np.array([1.0, 1, 0])
    A = np.array([[1.0, -1, 0], [-1, 1, 0], [0, 0, 2]])
    solver = sparsa.Solver(A, "minres", "none", device, nullspace=modes, maxiter=7)
    modes[:] = [1, 0, 0]
    twin = clone(solver)
    assert_allclose(twin.solve([1, -1, 4]), [0.5, -0.5, 2])
    assert (twin.report.method, twin.report.device) == ("minres", device)

    limited = clone(sparsa.Solver(sparsa.gallery.poisson((50,)), "cg", "none", device, maxiter=3))
    with pytest.raises(sparsa.ConvergenceError) as caught:
        limited.solve(np.ones(50))
    assert caught.value.report.iterations == 3


def test_an_operator_and_a_given_preconditioner_come_along(clone, device):
    A = sp.coo_array(TRIPLETS).tocsr()
    for system in (A, aslinearoperator(A)):
        exact = np.linalg.inv(A.toarray())
        for inverse in (exact, sparsa.Preconditioner(A, "ilu", device=device)):
            solver = sparsa.Solver(system, "gmres", inverse, device)
            exact[:] = 0
            twin = clone(solver)
            assert_allclose(twin.solve([5, 4]), [1, 1])
            assert twin.report.iterations == 1


def test_batches_plans_and_scipys_factors(clone, device):
    A = sparsa.Csr(TRIPLETS, shape=(2, 2)).to(device)
    dense = sp.coo_array(TRIPLETS).toarray()
    batch = clone(sparsa.BatchSolver(A, method="direct", device=device))
    assert_allclose(batch.solve([TRIPLETS[0]], [[5, 4]]), [[1, 1]])
    assert list(batch.report.methods) == ["direct"]

    product, total = clone(sparsa.ProductPlan(A, A, A)), clone(sparsa.SumPlan(A, A))
    assert repr(product) == f"<sparsa.ProductPlan 2 x 2 @ 2 x 2 @ 2 x 2, on {device}>"
    assert repr(total) == f"<sparsa.SumPlan 2 x 2 + 2 x 2, on {device}>"
    assert_allclose(product.compute(A, A, A).to_dense(), dense @ dense @ dense)
    assert_allclose(total.compute(A, A, beta=2).to_dense(), 3 * dense)
    assert_allclose(clone(sparsa.linalg.splu(sp.csc_array(dense))).solve(np.array([5, 4])), [1, 1])


class Named(sparsa.Solver):
    def __init__(self, name):
        super().__init__([[2.0]])
        self.name = name


def test_a_subclass_keeps_its_attributes(clone):
    twin = clone(Named("half"))
    assert (type(twin), twin.name) == (Named, "half")
    assert_allclose(twin.solve([1]), [0.5])


class Stored:
    """Pickles as a release stored an object of `kind`. Every later one must open that."""

    def __init__(self, kind, state):
        self.kind, self.state = kind, state

    def __reduce__(self):
        return object.__new__, (self.kind,), self.state


def stored_matrix(device):
    return Stored(sparsa.Csr, {"arrays": TRIPLETS, "shape": (2, 2), "device": device})


def stored(kind, **arguments):
    return pickle.dumps(Stored(kind, {"arguments": arguments, "attributes": {}}))


@pytest.mark.parametrize("kind", [sparsa.Solver, sparsa.Factorization])
def test_the_stored_form_opens(kind):
    assert_allclose(pickle.loads(stored(kind, A=stored_matrix("cpu"))).solve([5, 4]), [1, 1])


def test_what_was_pickled_on_an_absent_gpu_opens_with_a_warning():
    text = stored(sparsa.Solver, A=stored_matrix("cuda:63"), device="cuda:63")
    with pytest.warns(UserWarning, match="pickled on cuda:63, which is not here"):
        solver = pickle.loads(text)
    assert_allclose(solver.solve([5, 4]), [1, 1])
    assert solver.report.device == sparsa.devices()[:2][-1]
