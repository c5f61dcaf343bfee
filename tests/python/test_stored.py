"""Pickles that earlier releases wrote load, and what they hold works."""

import dataclasses
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import sparsa
from sparsa import linalg
from support import DATA, ROOT, tridiagonal

RELEASES = ["5c46fbe"]
DENSE = sp.kronsum(tridiagonal(4), tridiagonal(5)).toarray()
RIGHT = np.arange(1.0, 21)


@pytest.fixture(params=RELEASES)
def stored(request):
    return pickle.loads((ROOT / f"tests/stored/{request.param}.pickle").read_bytes())


def check_solves(solver, dense):
    right = 1.5 + np.sin(np.arange(len(dense)))
    assert_allclose(solver.solve(dense @ right), right, rtol=1e-5)


def check_report(report):
    """A field that it was stored without has a value, so that all of its methods work."""
    fields = dataclasses.asdict(report)
    assert fields.keys() == {field.name for field in dataclasses.fields(report)}
    for twin in (pickle.loads(pickle.dumps(report)), dataclasses.replace(report)):
        assert (repr(twin), str(twin)) == (repr(report), str(report))
    if isinstance(report, sparsa.Report):
        assert report.method in str(report) and report.method in report._repr_html_()
        for part in (*report.columns, *report.attempts, report.hierarchy):
            check_report(part)


def test_matrices_and_arrays(stored):
    for name in ("Csr", "Coo"):
        assert type(stored[name]).__name__ == name
        assert_array_equal(stored[name].to_dense(), DENSE)
    assert_array_equal(stored["unsorted Csr"].to_dense(), np.diag([1, 3 + 1j]))
    assert_array_equal(stored["unsorted Csr"].with_values([1, 2, 4]).to_dense(), np.diag([2, 5]))
    for name, dtype in {"Vector": "float64", "Dense": "float32", "Buffer": "int32"}.items():
        assert (type(stored[name]).__name__, stored[name].dtype) == (name, dtype)
        assert_array_equal(np.asarray(stored[name]).ravel(), RIGHT)
    config = stored["LaunchConfig"]
    assert (config.grid, config.block, config.shared_bytes) == ((2, 3, 1), (64, 1, 1), 128)
    assert (stored["DeviceProperties"].memory, stored["Traffic"].reductions) == (2**30, 4)


def test_solvers_and_plans(stored):
    A, values = stored["Csr"], stored["Csr"].to_scipy().data
    for name in ("Solver", "Solver with arrays", "Solver of an operator", "SuperLU"):
        check_solves(stored[name], DENSE)
    report = stored["Solver"].report
    assert (report.method, report.preconditioner, report.tolerance) == ("gmres", "ilu", 1e-12)
    for name, part in {"Factorization": np.asarray, "TriangularSolver": np.triu}.items():
        check_solves(stored[name], part(DENSE))
        stored[name].update(2 * values)
        check_solves(stored[name], part(2 * DENSE))
    assert_allclose(stored["Preconditioner"] @ RIGHT, RIGHT / 4)
    assert_allclose(stored["BatchSolver"].solve([2 * values], [DENSE @ RIGHT]), [RIGHT / 2])
    assert_allclose(stored["ProductPlan"].compute(A, A, A).to_dense(), DENSE @ DENSE @ DENSE)
    assert_allclose(stored["SumPlan"].compute(A, A, beta=2).to_dense(), 3 * DENSE)
    assert_allclose(stored["LinearOperator"] @ RIGHT, 3 * DENSE @ DENSE @ RIGHT)


def test_reports(stored):
    for name in ("Report", "EigenReport", "LstsqReport", "BatchReport", "Outcome"):
        assert type(stored[name]) is getattr(sparsa, name) and stored[name].converged
        check_report(stored[name])
    assert stored["Report"].columns[0] == stored["Outcome"]
    assert stored["Report"].attempts == [stored["Attempt"]]
    assert stored["Hierarchy"].levels[0].rows == 1600
    assert len(stored["BatchReport"].reasons) == len(stored["BatchReport"].methods) == 2


def test_errors(stored):
    failures = [each for each in stored.values() if isinstance(each, sparsa.ConvergenceError)]
    assert len(failures) >= 5
    for error in failures:
        assert str(error) == error.report.message and not error.report.converged
        assert isinstance(error.x, np.ndarray)
        check_report(error.report)
    assert stored["EigenConvergenceError"].result[1].shape[0] == 1600
    assert isinstance(stored["ArpackNoConvergence"], linalg.ArpackError)
    assert stored["ArpackNoConvergence"].eigenvectors.shape[0] == 1600
    assert isinstance(stored["DeviceError"], sparsa.DeviceError)


@pytest.mark.parametrize(("library", "maker"), [("torch", "torch"), ("jax", "jax.numpy")])
def test_solvers_with_gradients(library, maker, stored):
    b = pytest.importorskip(maker).asarray(DENSE @ RIGHT)
    assert_allclose(pickle.loads(stored[f"{library}.Solver"]).solve(b), RIGHT, rtol=1e-3)


def test_the_pickle_among_the_test_data():
    path = DATA / "stored/5c46fbe.pickle"
    if not path.exists():
        pytest.skip(f"{path} is absent; SPARSA_TEST_DATA names the data folder")
    stored = pickle.loads(path.read_bytes())
    dense = sp.kronsum(tridiagonal(12), tridiagonal(12)).toarray()
    A, counting = stored["csr"], np.arange(144.0)
    for name in ("csr", "coo", "complex64"):
        assert_array_equal(stored.pop(name).to_dense(), dense)
    for name in ("vector", "dense"):
        assert_array_equal(np.asarray(stored.pop(name)).ravel(), counting)
    check_solves(stored.pop("solver"), dense)
    check_solves(stored.pop("factorization"), dense)
    check_solves(stored.pop("triangular"), np.tril(dense))
    stiffness = stored["elastic"].__getstate__()["arguments"]["A"]
    check_solves(stored.pop("elastic"), np.asarray(stiffness.to_dense()))
    x = sparsa.solve(A, dense @ counting, preconditioner=stored.pop("preconditioner"), rtol=1e-12)
    assert_allclose(x, counting, atol=1e-7)
    x = stored.pop("batch").solve([A.to_scipy().data], [dense @ counting])
    assert_allclose(x, [counting], atol=1e-3)
    assert_allclose(stored.pop("product").compute(A, A).to_dense(), dense @ dense)
    assert_allclose(stored.pop("sum").compute(A, A).to_dense(), 2 * dense)
    report, error = stored.pop("report"), stored.pop("error")
    assert (report.iterations, error.report.iterations, error.x.shape) == (10, 3, (144,))
    check_report(report)
    check_report(error.report)
    assert not stored
