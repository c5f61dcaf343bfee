"""cg, bicgstab, gmres and minres of sparsa.linalg, beside SciPy's."""

import doctest
import inspect

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as theirs

import sparsa
from sparsa import linalg
from support import (
    assert_close,
    neumann,
    poisson,
    random_array,
    random_definite,
    residual,
    run_python,
    tridiagonal,
)

METHODS = ["cg", "bicgstab", "gmres", "minres"]


@pytest.fixture(autouse=True)
def on_each_device(device, monkeypatch):
    monkeypatch.setenv("SPARSA_DEVICE", device)


@pytest.fixture(params=METHODS)
def method(request):
    return getattr(linalg, request.param)


def iterates(function, *arguments, **options):
    seen = []
    if function.__name__ == "gmres":
        options["callback_type"] = "x"
    x, info = function(*arguments, callback=lambda x: seen.append(x.copy()), **options)
    return x, info, seen


@pytest.mark.parametrize(
    "name", [*METHODS, "spsolve", "splu", "factorized", "spsolve_triangular", "norm"]
)
def test_signatures_are_scipys(name):
    def parameters(function):
        return [
            (x.name, x.kind, x.default) for x in inspect.signature(function).parameters.values()
        ]

    if "tol" in inspect.signature(getattr(theirs, name)).parameters:
        pytest.skip("this SciPy still has tol")
    assert parameters(getattr(linalg, name)) == parameters(getattr(theirs, name))


def test_the_iterates_are_scipys(method, rng):
    A, b, x0 = poisson(9), random_array(rng, 81), random_array(rng, 81)
    options = {"rtol": 1e-14, "maxiter": 5, **({"restart": 3} if method is linalg.gmres else {})}
    x, info, seen = iterates(method, A, b, x0, **options)
    expected = iterates(getattr(theirs, method.__name__), A, b, x0, **options)
    assert info == expected[1] == 5
    assert_close(x, expected[0], 1e4)
    assert_close(seen, expected[2], 1e4)


def test_a_callback_changes_nothing_and_ends_on_the_answer(method, dtype, rng):
    A, b = random_definite(rng, 30, dtype), random_array(rng, 30, dtype)
    x, info, seen = iterates(method, A, b)
    assert (info, x.dtype, residual(A, x, b) <= 1e-5) == (0, dtype, True)
    np.testing.assert_array_equal(seen[-1], x)
    np.testing.assert_array_equal(method(A, b)[0], x)


def test_an_exception_in_a_callback_reaches_the_caller(method):
    def fail(x):
        raise KeyError("mine")

    options = {"callback_type": "pr_norm"} if method is linalg.gmres else {}
    with pytest.raises(KeyError, match="mine"):
        method(poisson(5), np.ones(25), callback=fail, **options)


def test_gmres_reports_residuals_and_counts_as_scipy_does():
    A, b = poisson(9), np.arange(81.0)
    for kind, count in (("pr_norm", 12), ("legacy", 3)):
        ours, expected = [], []
        options = {"restart": 4, "maxiter": 3, "callback_type": kind}
        assert linalg.gmres(A, b, callback=ours.append, **options)[1] == 3
        theirs.gmres(A, b, callback=expected.append, **options)
        assert len(ours) == count
        assert_close(ours, expected, 1e4)
    with pytest.warns(DeprecationWarning, match="callback_type"):
        linalg.gmres(A, b, callback=ours.append)


@pytest.mark.parametrize(
    "of_A, of_b, of_x",
    ["lld", "fld", "fbd", "fff", "fdd", "fFF", "dFD", "FdD", "FfF"],
)
def test_types_promote_as_in_scipy(method, of_A, of_b, of_x):
    A, b = tridiagonal(4).astype(of_A), np.array([[1], [0], [0], [1]], of_b)
    x, info = method(A, b, x0=np.zeros((4, 1), int), rtol=1e-5)
    assert (info, x.shape, x.dtype) == (0, (4,), np.dtype(of_x))
    np.testing.assert_allclose(x, 1, rtol=1e-4)


def test_success_is_verified(method):
    # SciPy's cg returns 0 here, for a true residual far above the tolerance.
    A, b = poisson(48).astype(np.float32), np.ones(48**2, np.float32)
    x, info = method(A, b, rtol=1e-6, maxiter=500)
    assert (info, residual(A, x, b) > 1e-6) == (500, True)
    assert method(A, b, maxiter=0)[1] == 1
    assert method(A, 0 * b, b, maxiter=0)[1] == 0


def test_small_systems(method):
    x, info = method(sp.csr_array((0, 0)), np.empty(0))
    assert (x.shape, info) == ((0,), 0)
    assert method([[4]], [2]) == (0.5, 0)


def test_bicgstab_names_a_breakdown():
    assert linalg.bicgstab([[0, 1], [-1, 0]], [1, 0])[1] in (0, -10)
    assert linalg.bicgstab(np.ones((2, 2)), [1, -1])[1] == -10


def test_cg_takes_what_scipys_takes():
    b = np.arange(64.0)
    nearly_symmetric = poisson(8) + 1e-7 * sp.eye(64, k=1)
    for A in (nearly_symmetric, poisson(8) - 1.3 * sp.eye(64), -poisson(8)):
        x, info = linalg.cg(A, b)
        assert (info, residual(A, x, b) <= 1e-5) == (0, True)
    with pytest.raises(ValueError, match="not symmetric"):
        linalg.cg(nearly_symmetric, b, M="amg")


def test_the_guess_keeps_its_part_in_the_null_space():
    x, info = linalg.cg(neumann(4), [1, 0, 0, -1], x0=np.full(4, 10))
    assert info == 0
    assert_close(x, [11.5, 10.5, 9.5, 8.5])


@pytest.mark.parametrize("wrap", [sp.csr_array, lambda A: theirs.LinearOperator(A.shape, A.dot)])
def test_minres_shifts(wrap):
    A, b = poisson(6).astype(np.float32), np.arange(36.0)
    x, info = linalg.minres(wrap(A), b, shift=1.1, rtol=1e-10, check=True)
    assert (info, residual(A - 1.1 * sp.eye(36), x, b) <= 1e-10) == (0, True)


def test_minres_checks_and_shows(capsys):
    A, b = poisson(4), np.arange(16.0)
    linalg.minres(A, b)
    assert capsys.readouterr().out == ""
    linalg.minres(A, b, show=True)
    assert "minres" in capsys.readouterr().out
    with pytest.raises(ValueError, match="non-symmetric matrix"):
        linalg.minres(sp.triu(A), b, check=True)
    with pytest.raises(ValueError, match="non-symmetric preconditioner"):
        linalg.minres(A, b, M=sp.triu(A), check=True)
    with pytest.raises(ValueError, match="indefinite preconditioner"):
        linalg.minres(A, b, M=sp.diags((-1.0) ** np.arange(16)))


def pyamg_cycle(A):
    return pytest.importorskip("pyamg").smoothed_aggregation_solver(A).aspreconditioner()


def incomplete_lu(A):
    return theirs.LinearOperator(A.shape, theirs.spilu(A.tocsc(), 1e-9, 50).solve)


@pytest.mark.parametrize(
    "make",
    [
        lambda A: "amg",
        lambda A: "auto",
        sparsa.Preconditioner,
        lambda A: linalg.aslinearoperator(sparsa.Preconditioner(A)),
        linalg.factorized,
        lambda A: np.linalg.inv(A.toarray()),
        incomplete_lu,
        pyamg_cycle,
    ],
)
def test_preconditioners(method, make):
    A, b = poisson(33), np.ones(33**2)
    limits = {"maxiter": 1, "restart": 12} if method is linalg.gmres else {"maxiter": 12}
    x, info = method(A, b, "Mb", M=make(A), **limits)
    assert (info, residual(A, x, b) <= 1e-5) == (0, True)
    assert method(A, b, **limits)[1] > 0


@pytest.mark.parametrize("name", METHODS)
def test_scipys_solvers_take_ours(name):
    A, b = poisson(33), np.ones(33**2)
    limits = {"rtol": 1e-9, "maxiter": 3 if name == "gmres" else 25}
    for system in (sparsa.Csr(A), 2 * linalg.aslinearoperator(A / 2)):
        x, info = getattr(theirs, name)(system, b, M=sparsa.Preconditioner(A), **limits)
        assert (info, residual(A, x, b) < 1e-3) == (0, True)


def test_the_guess_Mb():
    A, b = tridiagonal(5), np.arange(1.0, 6)
    assert_close(linalg.cg(A, b, "Mb", M=0.5 * sp.eye(5), maxiter=0)[0], b / 2)
    assert_close(linalg.cg(A, b, "Mb", maxiter=0)[0], b)


def test_a_wrapped_matrix_is_solved_as_a_matrix():
    for wrap in (linalg.aslinearoperator, theirs.aslinearoperator):
        assert linalg.cg(wrap(poisson(5)), np.ones(25), M="amg")[1] == 0


@pytest.mark.parametrize(
    "arguments, error, words",
    [
        ({"A": np.ones((3, 2))}, ValueError, "square"),
        ({"A": sp.diags([1, np.nan, 1])}, ValueError, "not finite"),
        ({"A": "text"}, TypeError, "matrix"),
        ({"b": np.ones((3, 2))}, ValueError, "b must have shape"),
        ({"b": [1, np.inf, 1]}, ValueError, "b has a value that is not finite"),
        ({"x0": np.ones(2)}, ValueError, "x0 must have shape"),
        ({"x0": [0, np.nan, 0]}, ValueError, "x0 has a value that is not finite"),
        ({"x0": "zero"}, ValueError, "x0"),
        ({"x0": [1j, 0, 0]}, TypeError, "x0"),
        ({"M": np.eye(2)}, ValueError, "M must have shape"),
        ({"M": "amgx"}, ValueError, 'did you mean "amg"'),
        ({"rtol": -1}, ValueError, "rtol"),
        ({"maxiter": 2.5}, TypeError, "maxiter"),
        ({"callback": 3}, TypeError, "callback"),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_bad_arguments(method, arguments, error, words):
    with pytest.raises(error, match=words):
        method(**{"A": tridiagonal(3), "b": np.ones(3), **arguments})


def test_it_loads_on_first_use_and_needs_no_scipy():
    result = run_python(
        "-c",
        "import sys; sys.modules['scipy'] = None\n"
        "import sparsa\n"
        "assert 'sparsa.linalg' not in sys.modules\n"
        "linalg, A = sparsa.linalg, sparsa.Csr([[2, 1], [1, 2]])\n"
        "print(*linalg.cg(linalg.aslinearoperator(A) ** 2, [9, 9])[0].round(6))\n"
        "print(linalg.splu(A).U.nnz, linalg.norm(A, 1), *linalg.spsolve(0 * A, [1, 1]))",
    )
    assert result.stdout.split() == ["1.0", "1.0", "3", "3.0", "nan", "nan"], result.stderr


def test_docstring_examples():
    failed, tried = doctest.testmod(linalg, extraglobs={"np": np, "Csr": sparsa.Csr})
    assert (failed, tried > 10) == (0, True)


@pytest.mark.parametrize("role", ["M", "callback"])
def test_the_failure_of_an_inner_solve_is_not_taken_for_its_own(method, role):
    A, b = poisson(6), np.ones(36)

    def inner(_):
        return sparsa.solve(A, b, method="cg", preconditioner="none", maxiter=1)

    options = {"callback_type": "x"} if method is linalg.gmres else {}
    with pytest.raises(sparsa.ConvergenceError, match="after 1 iteration"):
        method(A, b, **{role: inner}, **options)


@pytest.mark.parametrize("name", ["bicg", "qmr"])
def test_scipys_solvers_that_need_the_adjoint_take_our_preconditioners(name):
    A, b = sparsa.gallery.convection((20, 20), 2).to_scipy(), np.ones(400)
    M, identity = sparsa.Preconditioner(A, "ilu"), theirs.aslinearoperator(sp.eye(400))
    options = {"M": M} if name == "bicg" else {"M1": identity, "M2": M}
    x, info = getattr(theirs, name)(A, b, rtol=1e-8, **options)
    assert (info, residual(A, x, b) < 2e-8) == (0, True)


def test_a_number_may_be_an_array_without_axes():
    A, b = tridiagonal(5), np.ones(5)
    x, _ = linalg.minres(A, b, rtol=np.array(1e-9), shift=np.array(-1.0))
    assert_close(sparsa.solve(A + sp.eye(5), b, atol=np.array(1e-9)), x, 1e8)


@pytest.mark.parametrize("bad", [None, "text", np.ones(2), sp.coo_array(np.ones(2)), [[1], []]])
def test_an_error_names_the_argument_that_is_no_matrix(bad):
    good, b = np.eye(2), np.ones(2)
    for name, call in [
        ("A", lambda: linalg.cg(bad, b)),
        ("A", lambda: linalg.spsolve(bad, b)),
        ("A", lambda: sparsa.solve(bad, b)),
        ("A", lambda: sparsa.spmv(bad, b)),
        ("A", lambda: sparsa.Preconditioner(bad)),
        ("B", lambda: sparsa.add(good, bad)),
        ("P", lambda: sparsa.triple_product(good, good, bad)),
        ("M", lambda: linalg.cg(good, b, M=3 if bad is None or isinstance(bad, str) else bad)),
    ]:
        with pytest.raises((TypeError, ValueError), match=rf"\b{name} (must|is)"):
            call()


@pytest.mark.parametrize("method", ["gmres", "minres"])
def test_the_rows_beside_one_of_zeros_are_solved(method):
    A = np.diag([2.0, -4, 0])
    x, info = getattr(linalg, method)(A, np.ones(3))
    assert info > 0
    np.testing.assert_allclose(x[:2], [0.5, -0.25])
