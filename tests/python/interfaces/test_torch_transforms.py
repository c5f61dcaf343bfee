"""Forward mode, vmap and slogdet in sparsa.torch, against PyTorch's dense algebra."""

import numpy as np
import pytest

import sparsa
from gradient_support import shuffled_triplets
from support import neumann, random_array, require_sharing

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
from torch.func import hessian, jacfwd, jacrev, jvp, vmap  # noqa: E402
from torch.testing import assert_close  # noqa: E402

pytestmark = pytest.mark.filterwarnings(
    "ignore:Sparse (CSR|invariant):UserWarning", "ignore::DeprecationWarning"
)
KINDS = pytest.mark.parametrize("kind", ["float64", "complex128"])


@pytest.fixture
def tensor(device):
    require_sharing(device)
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return lambda array: torch.tensor(array, device=device)


class System:
    """Each call as a function of the values and a dense operand, sparsa's way and densely."""

    def __init__(self, kind, tensor, rng):
        values, rows, cols = shuffled_triplets(rng, kind)
        self.values = tensor(values)
        self.pattern = sparsa.Csr((np.ones(len(rows)), (rows, cols)), shape=(5, 5))
        self.solver = sparsa.torch.Solver(self.pattern)
        self._scatter = tensor(np.eye(25, dtype=kind)[:, rows * 5 + cols])

    def dense(self, values):
        return (self._scatter @ values).reshape(5, 5)

    def both(self, call):
        def multiply(values, x):
            product = sparsa.torch.spmv if x.ndim == 1 else sparsa.torch.spmm
            return product(self.pattern, x, values=values)

        def solve(values, b):
            return self.solver.solve(b, values=values)

        if call == "product":
            return multiply, lambda values, x: self.dense(values) @ x
        return solve, lambda values, b: torch.linalg.inv(self.dense(values)) @ b


@KINDS
@pytest.mark.parametrize("shape", [(5,), (5, 2)])
@pytest.mark.parametrize("call", ["solve", "product"])
def test_forward_mode(call, shape, kind, tensor, rng):
    system = System(kind, tensor, rng)
    ours, theirs = system.both(call)
    point = system.values, tensor(random_array(rng, shape, kind))
    change = tuple(tensor(random_array(rng, tuple(each.shape), kind)) for each in point)
    assert_close(jvp(ours, point, change), jvp(theirs, point, change))
    leaves = [each.clone().requires_grad_() for each in point]
    assert torch.autograd.gradcheck(ours, leaves, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(
        ours, leaves, check_fwd_over_rev=True, fast_mode=True, nondet_tol=1e-14
    )


@pytest.mark.parametrize("axes", [(None, 0), (None, 1), (0, None), (1, 0)])
@pytest.mark.parametrize("shape", [(5,), (5, 2)])
@pytest.mark.parametrize("call", ["solve", "product"])
def test_vmap(call, shape, axes, tensor, rng):
    system = System("float64", tensor, rng)
    point = system.values, tensor(random_array(rng, shape, "float64"))
    results = []
    for function in system.both(call):
        inputs = [
            each.clone() if axis is None else torch.stack([each, each + 1, each**2 + 3], axis)
            for each, axis in zip(point, axes, strict=True)
        ]
        y = vmap(function, axes)(*(each.requires_grad_() for each in inputs))
        results.append((y, torch.autograd.grad(y.square().sum(), inputs)))
    assert_close(*results)


def test_vmap_solves_many_right_sides_as_one_block(tensor, rng):
    system = System("float64", tensor, rng)
    b = tensor(rng.random((2, 3, 5)))
    expected = b @ torch.linalg.inv(system.dense(system.values)).T

    def solve(b, x0):
        return system.solver.solve(b, x0, values=system.values)

    assert_close(vmap(vmap(solve))(b, expected), expected)
    assert [each.iterations for each in system.solver.report.columns] == [0] * 6
    assert_close(vmap(solve, (0, None))(b[0], b[0, 0]), expected[0])


@pytest.mark.parametrize("inner", [jacfwd, jacrev])
@pytest.mark.parametrize("outer", [jacfwd, jacrev])
@pytest.mark.parametrize("call", ["solve", "product"])
def test_second_derivatives_in_either_mode(call, outer, inner, tensor, rng):
    system = System("float64", tensor, rng)
    point = torch.cat([system.values, tensor(rng.random(5))])
    ours, theirs = (
        lambda z, function=function: function(z[:-5], z[-5:]).sin().sum()
        for function in system.both(call)
    )
    assert_close(outer(inner(ours))(point), hessian(theirs)(point))


def test_a_tangent_in_a_null_space_is_dropped(tensor, rng):
    matrix = neumann(16)
    b, change = matrix @ rng.random(16), rng.random(16)
    solver = sparsa.torch.Solver(matrix, rtol=1e-11)
    _, found = jvp(solver.solve, (tensor(b),), (tensor(change),))
    assert_close(found, tensor(np.linalg.pinv(matrix.toarray(), 1e-10) @ change))


@KINDS
def test_slogdet(kind, tensor, rng):
    system = System(kind, tensor, rng)

    def ours(values):
        return system.solver.slogdet(values=values)

    def theirs(values):
        return tuple(torch.linalg.slogdet(system.dense(values)))

    many = torch.stack([system.values, -system.values, 2 * system.values])
    assert_close(vmap(ours)(many), vmap(theirs)(many))
    leaf = system.values.clone().requires_grad_()
    assert torch.autograd.gradcheck(ours, leaf, check_forward_ad=True)

    # Each backward pass finds the factors of a later matrix.
    def loss(function):
        return sum(i * (sign.real + size) for i in (1, 2) for sign, size in [function(leaf + i)])

    assert_close(torch.autograd.grad(loss(ours), leaf), torch.autograd.grad(loss(theirs), leaf))


def test_slogdet_of_a_sparse_tensor_and_of_a_constant(tensor, dtype):
    dense = tensor(np.array([[0, 2], [4, 1]], dtype))
    A = dense.to_sparse().requires_grad_()
    found = sparsa.torch.slogdet(A)
    assert_close(found, tuple(torch.linalg.slogdet(dense)))
    assert_close(sparsa.torch.slogdet(sparsa.Csr(dense)), found)
    found[1].backward()
    assert_close(A.grad.to_dense(), tensor(np.array([[0, 0.5], [0.25, 0]], dtype)))


def test_what_slogdet_cannot_differentiate(tensor):
    pattern = sparsa.Csr(np.ones((2, 2)))
    sign, size = sparsa.torch.slogdet(pattern, values=tensor(np.ones(4)).requires_grad_())
    assert (sign.item(), size.item()) == (0, -np.inf)
    with pytest.raises(ValueError, match="singular"):
        size.backward()
    for outer in (jacfwd, jacrev):
        for inner in (jacfwd, jacrev):
            second = outer(inner(lambda v: sparsa.torch.slogdet(pattern, values=v)[1]))
            with pytest.raises(NotImplementedError, match="second derivative"):
                second(tensor(np.arange(4.0)))
