"""PyTorch's and JAX's arrays, on each device."""

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa
from support import (
    assert_close,
    assert_matrix,
    random_array,
    random_sparse,
    require_sharing,
    tridiagonal,
)

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* (beta state|invariant checks)")

B, X = [0, 0, 0, 0, 6], [1, 2, 3, 4, 5]


@pytest.fixture
def torch(device):
    require_sharing(device)
    torch = pytest.importorskip("torch")
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return torch


@pytest.fixture
def jax(device):
    require_sharing(device)
    jax = pytest.importorskip("jax")
    try:
        where = jax.devices("cpu" if device == "cpu" else "gpu")[0]
    except RuntimeError:
        pytest.skip("this JAX has no CUDA")
    with jax.default_device(where):
        yield jax


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr"])
def test_pytorch_matrices(layout, torch, device, dtype, rng):
    dense = random_sparse(rng, (8, 6), dtype).toarray()
    given = torch.tensor(dense, device=device).to_sparse(
        layout=getattr(torch, f"sparse_{layout}"), blocksize=(2, 2) if layout == "bsr" else None
    )
    matrix = sparsa.Csr(given)
    assert matrix.dtype == dtype
    assert_matrix(matrix, dense, device)
    assert_matrix(sparsa.Csr(dense.T).to(device) @ given, dense.T @ dense, device)
    if layout != "bsr":
        assert_matrix(matrix.with_values(2 * given.values()), 2 * dense, device)


@pytest.mark.parametrize("width", ["int32", "int64"])
def test_a_pytorch_matrix_may_be_unsorted_and_need_a_gradient(width, torch, device):
    def indices(*numbers):
        return torch.tensor(numbers, dtype=getattr(torch, width), device=device)

    values = torch.tensor([1.0, 1, 3, 2, 1], device=device, requires_grad=True)
    columns, b = indices(1, 0, 0, 1, 0), torch.tensor([6.0, 5], device=device)
    for given in [
        torch.sparse_coo_tensor(torch.stack([indices(0, 0, 0, 1, 1), columns]), values),
        torch.sparse_csr_tensor(indices(0, 3, 5), columns, values, (2, 2), check_invariants=False),
    ]:
        solver = sparsa.Solver(given, device=device)
        assert solver.solve(b).tolist() == pytest.approx([1, 2], rel=1e-4)
        solver.update(2 * values.detach())
        assert solver.solve(b).tolist() == pytest.approx([0.5, 1], rel=1e-4)


def test_pytorch_types_and_strides(torch, device):
    matrix = sparsa.Csr(tridiagonal(4)).to(device)
    grid = torch.arange(12.0, dtype=torch.float64, device=device).reshape(4, 3)
    output = torch.full_like(grid, 7)
    sparsa.spmv(matrix, grid[:, 1], output[:, 1])
    assert output.tolist() == [[7, y, 7] for y in (-2, 0, 0, 13)]
    assert (grid.T @ matrix)[1].tolist() == [-2, 0, 0, 13]
    assert (matrix @ grid[1, :1].expand(4)).tolist() == [3, 0, 0, 3]
    for name in ("bool", "int8", "uint8", "int32", "int64", "float16", "bfloat16", "float32"):
        y = matrix @ torch.ones(4, dtype=getattr(torch, name), device=device)
        assert (y.dtype, str(y.device), y.tolist()) == (torch.float64, device, [1, 0, 0, 1])
    # PyTorch conjugates and negates lazily, by a flag beside the memory.
    z = torch.full((4,), 1 + 2j, dtype=torch.complex128, device=device)
    assert (matrix.astype(complex) @ z.conj())[0].item() == 1 - 2j
    assert (matrix @ z.conj().imag)[0].item() == -2
    assert (sparsa.Csr(np.ones((0, 4))).to(device) @ grid).shape == (0, 3)


def test_a_result_lives_where_the_tensor_does(torch, device):
    for solving_on in sparsa.devices()[:2]:
        x = sparsa.solve(tridiagonal(5), torch.tensor(B, device=device), device=solving_on)
        assert (type(x), str(x.device), x.dtype) == (torch.Tensor, device, torch.float64)
        assert sparsa.scal(0.5, 2 * x).tolist() == pytest.approx(X)
    matrix = sparsa.Csr(tridiagonal(5)).to(x.device).astype(torch.float32)
    assert (matrix.device, matrix.dtype) == (device, np.float32)
    assert sparsa.Solver(matrix, device=x.device).report.device == device


def test_wrong_tensors_are_named(torch, device):
    matrix = sparsa.Csr(np.eye(2, dtype=complex)).to(device)
    ones = torch.ones(2, dtype=torch.complex128, device=device)
    needy = ones.clone().requires_grad_()
    with pytest.raises(ValueError, match="b requires a gradient.*sparsa.torch"):
        sparsa.solve(matrix, needy)
    with torch.no_grad():
        assert (matrix @ needy).tolist() == [1, 1]
    with pytest.raises(ValueError, match="x is on meta"):
        matrix @ torch.ones(2, device="meta")
    with pytest.raises(TypeError, match="b must be a dense array"):
        sparsa.solve(matrix, ones.to_sparse())
    with pytest.raises(ValueError, match=r"x must have shape \(2,\)"):
        matrix @ ones[:1]
    with pytest.raises(ValueError, match="x must be 1-D, not 2-D"):
        sparsa.spmv(matrix, ones[:, None])
    with pytest.raises(ValueError, match="x must be 1-D or 2-D, not 3-D"):
        matrix @ ones[:, None, None]
    with pytest.raises(TypeError, match="y is written to"):
        sparsa.spmv(matrix, ones, ones.clone().conj())
    with pytest.raises(ValueError, match="y is written to, but it is read-only"):
        sparsa.spmv(matrix, ones, ones[:1].expand(2))
    with pytest.raises(ValueError, match="2-D, not 3-D"):
        sparsa.Csr(torch.ones(2, 2, 2).to_sparse())
    with pytest.raises(ValueError, match="dense one"):
        sparsa.Csr(torch.ones(2, 2).to_sparse(1))


def test_autograd_learns_that_a_tensor_was_overwritten(torch, device):
    weights = torch.ones(2, dtype=torch.float64, device=device, requires_grad=True)
    saved = torch.ones_like(weights)
    loss = weights @ saved
    sparsa.spmv(sparsa.Csr(2 * np.eye(2)).to(device), saved.clone(), saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        assert sparsa.scal(2, torch.ones(1, device=device)).item() == 2


def test_a_matrix_goes_back_to_pytorch(torch, device, dtype, rng):
    reference = random_sparse(rng, (7, 5), dtype)
    for form, layout in [(sparsa.Csr, torch.sparse_csr), (sparsa.Coo, torch.sparse_coo)]:
        tensor = form(reference).to(device).to_torch()
        assert (tensor.layout, str(tensor.device)) == (layout, device)
        assert_close(tensor.to_dense().cpu().numpy(), reference.toarray())
    assert sparsa.Csr(sp.csr_array((0, 3))).to(device).to_torch().shape == (0, 3)


@pytest.mark.parametrize("wide", [False, True])
def test_jax_arrays(wide, jax, device):
    with jax.enable_x64(wide):
        jnp, matrix = jax.numpy, sparsa.Csr(tridiagonal(5)).to(device)
        for name in ("int8", "uint32", "int32", "bfloat16", "float16", "float32", "complex64"):
            b = jnp.array(B, name)
            x = sparsa.solve(matrix, b, device=b.device)
            assert isinstance(x, jax.Array)
            assert (x.devices(), x.real.dtype.itemsize) == (b.devices(), 8 if wide else 4)
            np.testing.assert_allclose(x, X, rtol=1e-6)
        arrays = jnp.array([2, 3], "f"), jnp.array([1, 0], "uint8"), jnp.arange(3)
        assert_matrix(sparsa.Csr(arrays, shape=(2, 2)), np.array([[0, 2], [3, 0]], "f"), device)
        assert (jnp.ones((2, 5)) @ matrix).tolist() == [[1, 0, 0, 0, 1]] * 2


def test_jax_arrays_are_never_written_or_traced(jax, device, rng):
    matrix, x = sparsa.Csr(np.eye(3, dtype="f")), jax.numpy.asarray(random_array(rng, 3))
    with pytest.raises(TypeError, match="y is written to.*JAX"):
        sparsa.spmv(matrix, x, x + 1)
    with pytest.raises(TypeError, match="b is being traced.*sparsa.jax"):
        jax.jit(lambda b: sparsa.solve(matrix, b))(x)
