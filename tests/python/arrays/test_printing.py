"""What `print` shows of arrays and matrices."""

import numpy as np
import pytest
import scipy.sparse as sp

import sparsa


@pytest.mark.parametrize("shape", [(0,), (3,), (5000,), (2, 3), (900, 2), (2, 900), (80, 70)])
def test_dense_objects_print_as_numpy_does(shape, device):
    array = np.arange(float(np.prod(shape))).reshape(shape) % 7
    ours = (sparsa.Vector if len(shape) == 1 else sparsa.Dense)(array, device=device)
    assert str(ours) == f"{ours!r}\n{array}"


@pytest.mark.parametrize("form", [sparsa.Csr, sparsa.Coo])
def test_a_matrix_prints_its_first_and_last_entries(form, device):
    def entries(matrix):
        head, *lines = str(form(matrix).to(device)).splitlines()
        assert head.startswith(f"<sparsa.{form.__name__}")
        return [" ".join(line.split()) for line in lines]

    assert entries(np.array([[0, 0], [0, 1.5j], [0, 0], [2, 0]])) == [
        "(1, 1) 0+1.5j",
        "(3, 0) 2+0j",
    ]
    assert entries(sp.csr_array((3, 0))) == []
    ends = [f"({i}, {i}) {i + 1}" for i in (0, 1, 2, 3, 4, 95, 96, 97, 98, 99)]
    assert entries(np.diag(np.arange(1.0, 101))) == [*ends[:5], "...", *ends[5:]]
