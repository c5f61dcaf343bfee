"""sparsa.torch, against finite differences and dense algebra."""

import copy
import doctest
import gc
import runpy
import weakref

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from gradient_support import exact_gradients, flow, shuffled_triplets
from support import ROOT, files_limited_to, neumann, random_array, require_sharing, run_python

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
from torch.autograd import gradcheck, gradgradcheck  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Sparse (CSR|invariant):UserWarning")


@pytest.fixture
def leaf(device):
    require_sharing(device)
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return lambda array, grad=True: torch.tensor(array, device=device, requires_grad=grad)


def close(tensor, expected, tolerance=1e-7):
    actual = tensor.detach().cpu().resolve_conj().numpy()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def count_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(k) or original(*a, **k))
    return calls


@pytest.mark.parametrize("layout", ["coo", "csr"])
def test_the_gradient_of_a_diagonal_system(layout, leaf, dtype):
    dense = leaf(np.diag([2, 4]).astype(dtype), grad=False)
    A = getattr(dense, f"to_sparse_{layout}")().requires_grad_()
    b = leaf(np.array([2, 8], dtype))
    x = sparsa.torch.solve(A, b)
    assert (x.dtype, x.device) == (b.dtype, b.device)
    x.sum().real.backward()
    close(b.grad, [0.5, 0.25])
    assert A.grad.layout == A.layout
    close(A.grad.to_dense(), np.diag([-0.5, -0.5]))


@pytest.mark.parametrize("kind", ["float64", "complex128"])
@pytest.mark.parametrize(
    ("shape", "options"),
    [((5,), {}), ((5, 2), {"method": "gmres", "preconditioner": "ilu", "rtol": 1e-13})],
    ids=["direct", "block"],
)
def test_gradcheck_on_a_nonsymmetric_system(kind, shape, options, leaf, device, rng):
    values, rows, cols = shuffled_triplets(rng, kind)
    pattern = sparsa.Csr((np.ones(len(rows)), (rows, cols)), shape=(5, 5))
    solver = sparsa.torch.Solver(pattern, device=device, **options)
    inputs = leaf(values), leaf(random_array(rng, shape, kind))

    def solve(values, b):
        return solver.solve(b, values=values)

    dense = sp.coo_array((values, (rows, cols))).toarray()
    close(solve(*inputs), np.linalg.solve(dense, inputs[1].detach().cpu().numpy()))
    assert gradcheck(solve, inputs)
    assert gradgradcheck(solve, inputs, fast_mode=True, nondet_tol=1e-14)


@pytest.mark.parametrize("kind", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(4,), (4, 3)])
def test_gradcheck_on_products(kind, shape, leaf, rng):
    values, rows, cols = shuffled_triplets(rng, kind, (6, 4))
    pattern = sparsa.Csr((values, (rows, cols)), shape=(6, 4))
    product = sparsa.torch.spmv if len(shape) == 1 else sparsa.torch.spmm
    x = random_array(rng, shape, kind)
    inputs = leaf(2 * values), leaf(x)

    def multiply(values, x):
        return product(pattern, x, values=values)

    close(multiply(*inputs), 2 * (pattern.to_scipy() @ x))
    assert gradcheck(multiply, inputs)
    assert gradgradcheck(multiply, inputs, fast_mode=True, nondet_tol=1e-14)
    assert gradcheck(lambda x: product(pattern, x), inputs[1:], fast_mode=True)


# PyTorch cannot make a complex CSR tensor from values that require a gradient.
@pytest.mark.parametrize(
    ("layout", "kind"), [("coo", "float64"), ("coo", "complex128"), ("csr", "float64")]
)
def test_a_tensor_made_from_unsorted_values_with_duplicates(layout, kind, leaf, rng):
    values, rows, cols = shuffled_triplets(rng, kind)
    by_row = np.argsort(rows, kind="stable")
    offsets = leaf(np.searchsorted(rows[by_row], np.arange(6)), grad=False)

    def solve(values, b):
        if layout == "coo":
            A = torch.sparse_coo_tensor(leaf(np.stack([rows, cols]), grad=False), values, (5, 5))
        else:
            columns = leaf(cols[by_row], grad=False)
            A = torch.sparse_csr_tensor(offsets, columns, values[by_row], (5, 5))
        return sparsa.torch.solve(A, b)

    b = random_array(rng, 5, kind)
    dense = sp.coo_array((values, (rows, cols))).toarray()
    close(solve(leaf(values), leaf(b)), np.linalg.solve(dense, b))
    assert gradcheck(solve, (leaf(values), leaf(b)), fast_mode=True)


@pytest.mark.parametrize("layout", ["coo", "csr"])
def test_gradients_make_nothing_dense(layout, leaf):
    size = 300_000  # As a dense matrix it would take 720 GB.
    values, places = leaf(np.full(size, 2.0)), leaf(np.arange(size + 1), grad=False)
    if layout == "coo":
        A = torch.sparse_coo_tensor(places[:-1].expand(2, size), values, (size, size))
    else:
        A = torch.sparse_csr_tensor(places, places[:-1], values, (size, size))
    sparsa.torch.solve(A, leaf(np.ones(size), grad=False)).sum().backward()
    close(values.grad, np.full(size, -0.25))


def test_backward_reuses_the_set_up(leaf, device, rng, monkeypatch):
    matrix = flow(32)
    b, weights = rng.standard_normal((2, 1024))
    set_ups = count_calls(monkeypatch, sparsa.Solver, "__init__")
    updates = count_calls(monkeypatch, sparsa.Solver, "update")
    solver = sparsa.torch.Solver(matrix, device=device, rtol=1e-10)
    for step, factor in enumerate([1, 1.1, 3]):
        values, rhs = leaf(factor * matrix.data), leaf(b)
        x = solver.solve(rhs, values=values)
        forward = solver.report
        x.backward(leaf(weights, grad=False))
        assert (len(set_ups), len(updates)) == (1, step)
        assert (solver.report.method, solver.report.preconditioner) == ("bicgstab", "amg")
        assert 0 < solver.report.iterations <= forward.iterations + 3
    of_values, of_b = exact_gradients(3 * matrix, b, weights)
    close(values.grad, of_values)
    close(rhs.grad, of_b)
    solver.solve(rhs, x, values=values)
    assert solver.report.history[0] <= 1e-10


@pytest.mark.parametrize("shuffled", [False, True])
def test_backward_is_right_after_updates_and_changes_in_place(shuffled, leaf, device, rng):
    given, rows, cols = shuffled_triplets(rng, "float64")
    matrix = sp.coo_array((given, (rows, cols)))
    matrix = matrix if shuffled else matrix.tocsr().tocoo()
    solver = sparsa.torch.Solver(matrix, device=device)
    b, weights = rng.standard_normal((2, 5))
    values, rhs = leaf(matrix.data), leaf(b)
    x = solver.solve(rhs, values=values)
    y = sparsa.torch.spmv(matrix, rhs, values=values)
    with torch.no_grad():
        values.mul_(torch.linspace(1, 2, len(values), device=device))
    solver.solve(rhs, values=values)
    close(torch.autograd.grad(y, rhs, leaf(weights))[0], matrix.T @ weights)
    x.backward(leaf(weights))
    of_values, of_b = exact_gradients(matrix, b, weights)
    close(values.grad, of_values)
    close(rhs.grad, of_b)


@pytest.mark.parametrize("form", ["values", "matrix"])
def test_each_solve_has_the_gradient_of_its_own_update(form, leaf, device, rng):
    given, rows, cols = shuffled_triplets(rng, "float64")
    matrix, places = sp.coo_array((given, (rows, cols))), leaf(np.stack([rows, cols]), grad=False)
    solver, (b, weights) = sparsa.torch.Solver(matrix, device=device), rng.standard_normal((2, 5))
    steps = []
    for factor in (2, -3):
        values = leaf(factor * given)
        solver.update(values if form == "values" else torch.sparse_coo_tensor(places, values))
        steps.append((factor, values, solver.solve(leaf(b))))
    for factor, values, x in steps:
        x.backward(leaf(weights, grad=False))
        close(values.grad, exact_gradients(factor * matrix, b, weights)[0])


@pytest.mark.parametrize("layout", ["coo", "csr"])
@pytest.mark.parametrize("call", ["solve", "spmv"])
def test_gradcheck_on_a_sparse_tensor_itself(layout, call, leaf):
    dense = leaf(np.array([[4.0, 1, 0], [2, 5, 1], [0, -1, 3]]), grad=False)
    A = getattr(dense, f"to_sparse_{layout}")().requires_grad_()
    assert gradcheck(getattr(sparsa.torch, call), (A, leaf(np.arange(3.0))), masked=True)


def test_a_sparse_gradient_for_the_answer(leaf):
    b = leaf(np.eye(2))
    x = sparsa.torch.solve([[2.0, 0], [0, 4]], b)
    torch.nn.functional.embedding(leaf([1], grad=False), x, sparse=True).sum().backward()
    close(b.grad, [[0, 0], [0.25, 0.25]])


def test_a_solver_first_used_for_inference_still_has_gradients(leaf):
    solver, b = sparsa.torch.Solver(sp.coo_array(([1, 1], ([1, 0], [1, 0])))), leaf([2.0, 4])
    values = leaf([4.0, 2])
    with torch.inference_mode():
        solver.solve(b, values=values)
    (slope,) = torch.autograd.grad(solver.solve(b, values=values).sum(), values, create_graph=True)
    close(torch.autograd.grad(slope.sum(), values)[0], [0.125, 0.5])


def test_the_backward_pass_takes_the_adjoint_of_a_given_preconditioner(leaf, device, rng):
    matrix, (b, weights) = flow(8), rng.standard_normal((2, 64))
    inverse, rhs = sparsa.Preconditioner(matrix, "ilu", device=device), leaf(b)
    sparsa.torch.solve(matrix, rhs, preconditioner=inverse, rtol=1e-10).backward(leaf(weights))
    close(rhs.grad, exact_gradients(matrix, b, weights)[1])


def test_a_solver_follows_the_tensor_that_it_was_given(leaf):
    A = leaf(np.diag([2.0, 4]), grad=False).to_sparse_csr().requires_grad_()
    solver, b = sparsa.torch.Solver(A), leaf([2.0, 8], grad=False)
    close(solver.solve(b), [1, 2])
    A.detach().values().mul_(2)
    solver.solve(b).sum().backward()
    close(A.grad.values(), [-0.125, -0.125])


def test_no_work_is_done_for_gradients_that_are_not_needed(leaf, monkeypatch):
    from sparsa.torch import _autograd

    outer = count_calls(monkeypatch, _autograd, "sddmm")
    products = count_calls(monkeypatch, _autograd, "multiply")
    A = sparsa.Csr([[2.0, 1], [0, 4]])
    constant = leaf([2.0, 1, 4], grad=False)
    sparsa.torch.solve(A, leaf([1.0, 1]), values=constant).sum().backward()
    sparsa.torch.spmv(A, leaf([1.0, 1]), values=constant).sum().backward()
    assert (len(outer), len(products)) == (0, 2)
    sparsa.torch.spmv(A, leaf([1.0, 1], grad=False), values=leaf([2.0, 1, 4])).sum().backward()
    assert (len(outer), len(products)) == (1, 3)


@pytest.mark.parametrize("weights", [np.eye(8)[0], np.ones(8)], ids=["one", "all null"])
@pytest.mark.parametrize(("kind", "tolerance"), [("float64", 1e-7), ("float32", 1e-3)])
def test_a_singular_system_has_the_gradient_of_its_pseudo_inverse(
    weights, kind, tolerance, leaf, device, rng
):
    matrix = sp.coo_array(0.3 * neumann(8))
    b = np.arange(8) - 3.5
    values, rhs = leaf(matrix.data.astype(kind)), leaf(b.astype(kind))
    x = sparsa.torch.solve(matrix, rhs, values=values, device=device, method="cg")
    x.backward(leaf(weights.astype(kind)))
    of_values, of_b = exact_gradients(matrix, b, weights)
    np.testing.assert_allclose(rhs.grad.cpu(), of_b, atol=10 * tolerance)
    np.testing.assert_allclose(values.grad.cpu(), of_values, atol=1000 * tolerance)


def test_a_failure_in_either_pass_is_an_error(leaf):
    A = sp.diags_array(np.arange(1.0, 9)) + sp.eye_array(8, k=1)
    solver = sparsa.torch.Solver(A, method="gmres", preconditioner="none", maxiter=1)
    with pytest.raises(sparsa.ConvergenceError, match="maxiter"):
        solver.solve(leaf(np.ones(8)))
    x = solver.solve(leaf(np.eye(8)[0]))  # an eigenvector
    with pytest.raises(sparsa.ConvergenceError, match="maxiter"):
        x.backward(leaf(np.arange(8.0) ** 2))

    # x is one of many answers here, so x[0] has no derivative.
    x = sparsa.torch.solve([[1.0, 2], [2, 4]], leaf([1.0, 2]))
    with pytest.raises(sparsa.ConvergenceError, match="inconsistent"):
        x[0].backward()


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_no_change_of_the_values_goes_unnoticed(scale, leaf):
    solver, b = sparsa.torch.Solver(np.eye(2)), leaf(np.full(2, float(scale)))
    for factor in (1.0, 2.0):
        close(solver.solve(b, values=leaf(scale * np.array([1, factor]))), [1, 1 / factor])
    for bad in (np.nan, np.inf):
        with pytest.raises(ValueError, match="not finite"):
            solver.solve(b, values=leaf(np.array([scale, bad])))
        close(solver.solve(b, values=leaf(scale * np.array([1, 2.0]))), [1, 0.5])


def test_types_promote(leaf, rng):
    values, rows, cols = shuffled_triplets(rng, "float64")
    solver = sparsa.torch.Solver(sp.coo_array((values, (rows, cols))))
    b = leaf(random_array(rng, 5, "complex128"))
    assert gradcheck(lambda v, b: solver.solve(b.conj(), values=v), (leaf(values), b))
    single = leaf(values.astype("float32"))
    assert solver.solve(leaf([1, 2, 3, 4, 5], grad=False), values=single).dtype == torch.float32
    assert solver.solve(torch.ones_like(single[:5])).dtype == torch.float64


def test_empty_operands(leaf):
    values = leaf([2.0, 4])
    for call in (sparsa.torch.solve, sparsa.torch.spmm):
        result = call(np.eye(2), leaf(np.ones((2, 0))), values=values)
        assert result.shape == (2, 0)
        assert torch.autograd.grad(result.sum(), values)[0].tolist() == [0, 0]
    b = leaf(np.ones(0))
    sparsa.torch.solve(sp.csr_array((0, 0)), b, values=leaf(np.ones(0))).sum().backward()
    assert b.grad.shape == (0,)


def test_torch_func(leaf):
    solver, b = sparsa.torch.Solver(sp.coo_array(([1, 1], ([1, 0], [1, 0])))), leaf([2.0, 4])
    gradient = torch.func.grad(lambda values: solver.solve(b, values=values).sum())
    for _ in range(2):
        close(gradient(leaf([4.0, 2])), [-0.25, -0.5])


@pytest.mark.filterwarnings("error:.*Dynamo")
def test_inside_a_compiled_function(leaf):
    A, b, values = sparsa.Csr(np.eye(2)), leaf([2.0, 8], grad=False), leaf([1.0, 2])

    @torch.compile(backend="eager")
    def loss(values):
        return sparsa.torch.solve(A, sparsa.torch.spmv(A, b), values=2 * values).sum()

    loss(values).backward()
    close(values.grad, [-1, -1])


@pytest.mark.parametrize("layout", ["coo", "csr"])
@pytest.mark.parametrize("computed", [False, True])
def test_a_solver_is_copied_with_its_options_and_latest_values(
    layout, computed, clone, leaf, device
):
    A = getattr(leaf(np.diag([2.0, 4]), computed), f"to_sparse_{layout}")()
    solver, b = sparsa.torch.Solver(A, method="gmres", device=device), leaf([2.0, 8])
    close(clone(solver).solve(b), [1, 2])
    solver.update(2 * leaf([2.0, 4], computed))
    twin = clone(solver)
    solver.update(A)
    assert repr(twin) == "<sparsa.torch.Solver 2 rows, not set up yet>"
    close(twin.solve(b), [0.5, 1])
    assert repr(twin).startswith("<sparsa.torch.Solver 2 rows, float32, gmres")


def test_the_copy_of_a_module_solves_with_its_own_parameter(leaf):
    module = torch.nn.Module()
    module.values = torch.nn.Parameter(leaf([2.0, 4]))
    module.solver = sparsa.torch.Solver(np.eye(2))
    module.solver.update(module.values)
    twin = copy.deepcopy(module)
    twin.solver.solve(leaf([2.0, 8])).sum().backward()
    close(twin.values.grad, [-0.5, -0.5])
    assert module.values.grad is None


def test_a_solver_is_freed(leaf):
    A = sparsa.Csr(np.diag([2.0, 4]))
    solver = sparsa.torch.Solver(A)
    x = solver.solve(leaf([2.0, 8]), values=leaf([2.0, 4]))
    watched = [weakref.ref(each) for each in (A, solver._solver, x.grad_fn.pattern)]
    del A, solver, x
    gc.collect()
    assert [each() for each in watched] == [None] * 3


def test_bad_arguments_are_named():
    A, b = torch.eye(2).to_sparse(), torch.ones(2)
    for error, words, call in [
        (TypeError, "b must be a dense", lambda: sparsa.torch.solve(A, np.ones(2))),
        (ValueError, r"b must have shape \(2,\)", lambda: sparsa.torch.solve(A, torch.ones(3))),
        (ValueError, "x0 must be 1-D", lambda: sparsa.torch.solve(A, b, torch.ones(2, 1))),
        (ValueError, "values must have shape", lambda: sparsa.torch.solve(A, b, values=b[:1])),
        (TypeError, "values must be a dense", lambda: sparsa.torch.solve(A, b, values=[1, 2])),
        (ValueError, "b is on meta", lambda: sparsa.torch.solve(A, b.to("meta"))),
        (ValueError, "square", lambda: sparsa.torch.Solver(np.ones((2, 3)))),
        (TypeError, 'did you mean "rtol"', lambda: sparsa.torch.Solver(A, tol=1)),
        (ValueError, "unknown method", lambda: sparsa.torch.Solver(A, method="qr")),
        (TypeError, "callback must be", lambda: sparsa.torch.Solver(A, callback=1)),
        (TypeError, "sparsa.torch.Solver", lambda: sparsa.torch.solve(sparsa.Solver(A), b)),
        (ValueError, "values must have shape", lambda: sparsa.torch.Solver(A).update(b[:1])),
        (ValueError, "values is a matrix", lambda: sparsa.torch.Solver(A).update(np.eye(3))),
        (ValueError, "atol", lambda: sparsa.torch.Solver(A, atol=1e-3)),
        (TypeError, "COO or CSR", lambda: sparsa.torch.solve(torch.eye(2, requires_grad=True), b)),
        (ValueError, "X must be 2-D", lambda: sparsa.torch.spmm(A, b)),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_work_is_ordered_on_the_current_stream(cuda):
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    solver = sparsa.torch.Solver(sp.coo_array(([1.0, 1], ([1, 0], [1, 0]))))
    with torch.cuda.stream(torch.cuda.Stream()):
        for factor in (1, 2):
            values = torch.tensor([4.0, 2], device=cuda, requires_grad=True)
            b = torch.tensor([2.0, 4], device=cuda)
            torch.cuda._sleep(100_000_000)
            solver.solve(b * factor, values=values * 1).sum().backward()
            close(values.grad, [-0.25 * factor, -0.5 * factor])


def test_docstring_examples():
    failed, tried = doctest.testmod(sparsa.torch)
    assert (failed, tried > 5) == (0, True)


def test_the_conductivity_picture_is_replaced_only_once_whole(tmp_path):
    pytest.importorskip("matplotlib")
    draw = runpy.run_path(str(ROOT / "examples/fit_conductivity.py"))["draw"]
    picture = tmp_path / "fit.png"
    picture.write_text("old")
    with files_limited_to(1000), pytest.raises(OSError, match="too large"):
        draw(str(picture), torch.eye(16), torch.eye(16))
    assert (picture.read_text(), list(tmp_path.iterdir())) == ("old", [picture])


def test_the_conductivity_program(leaf, device, tmp_path):
    pytest.importorskip("matplotlib")
    picture = tmp_path / "fit.png"
    program = ROOT / "examples/fit_conductivity.py"
    result = run_python(program, "--steps", 4, "--device", device, "--plot", picture)
    assert result.returncode == 0, result.stderr
    first, *_, last = np.loadtxt(result.stdout.splitlines()[1:6])
    assert last[1] < first[1] / 10 and last[2] < 0.3 * first[2]
    assert "amg" in result.stdout and device in result.stdout
    assert picture.stat().st_size > 10_000


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_tangent_is_never_dropped(leaf):
    dense, b = leaf(np.diag([2.0, 4]), grad=False), leaf(np.array([2.0, 8]), grad=False)
    A, forward = sparsa.Csr(dense), torch.autograd.forward_ad
    with forward.dual_level():
        dual, dual_matrix = forward.make_dual(b, b), forward.make_dual(dense, dense)
        for call in (
            lambda: sparsa.solve(A, dual),
            lambda: sparsa.solve(dual_matrix, b),
            lambda: sparsa.torch.solve(dual_matrix, b),
            lambda: sparsa.Factorization(A).solve(dual),
            lambda: sparsa.linalg.cg(A, dual),
            lambda: A @ dual,
            lambda: A.with_values(dual),
        ):
            with pytest.raises(ValueError, match="forward-mode tangent"):
                call()
        close(sparsa.solve(A, b), [1, 2])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", ["jit", "make_fx"])
def test_a_trace_never_misses_a_call(tracer, leaf):
    from torch.fx.experimental.proxy_tensor import make_fx

    if tracer == "jit" and not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch has no jit.trace")
    A = sparsa.Csr(([4.0, 2], ([1, 0], [1, 0])), shape=(2, 2))
    b, values = leaf(np.array([2.0, 8]), grad=False), leaf(np.array([1.0, 2]), grad=False)

    def traced(function):
        return torch.jit.trace(function, b) if tracer == "jit" else make_fx(function)(b)

    for plain in (lambda b: sparsa.solve(A, b), lambda b: A @ b):
        with pytest.raises(TypeError, match="being traced"):
            traced(plain)
    with pytest.raises(TypeError, match="being traced"):
        traced(lambda b: sparsa.torch.solve(b.diag(), b))
    for function, expected in [
        (lambda b: sparsa.torch.solve(A, b), [3, 6]),
        (lambda b: sparsa.torch.solve(A, b, values=values * b[0]), [0.5, 4]),
        (lambda b: sparsa.torch.spmv(A, b), [12, 96]),
    ]:
        if tracer == "jit":
            close(traced(function)(3 * b), expected)
        else:
            with pytest.raises(TypeError, match="being traced"):
                traced(function)


@pytest.mark.parametrize("call", ["solve", "spmv"])
def test_double_backward_through_abs(call, leaf, rng):
    """The derivative of a sign is a tensor of zeros that has no memory."""
    given, rows, cols = shuffled_triplets(rng, "float64")
    pattern, b = sparsa.Csr((given, (rows, cols)), shape=(5, 5)), rng.standard_normal(5)
    places = tuple(leaf(np.asarray(each, np.int64), grad=False) for each in (rows, cols))

    def ours(values, b):
        return getattr(sparsa.torch, call)(pattern, b, values=values)

    def dense(values, b):
        A = values.new_zeros(5, 5).index_put(places, values, accumulate=True)
        return torch.linalg.solve(A, b) if call == "solve" else A @ b

    def second(function):
        inputs = leaf(given), leaf(b)
        first = torch.autograd.grad(function(*inputs).abs().sum(), inputs, create_graph=True)
        return torch.autograd.grad(sum(each.abs().sum() for each in first), inputs)

    for found, expected in zip(second(ours), second(dense), strict=True):
        close(found, expected.cpu().numpy(), 1e-6)
    zeros = torch._efficientzerotensor(5, dtype=torch.float64, device=places[0].device)
    assert ours(leaf(given), zeros).tolist() == (pattern @ zeros).tolist() == [0] * 5
